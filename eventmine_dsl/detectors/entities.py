"""Entities in raw text, found before parsing so that the parser sees each as one word.

Tokens are scored as parts of entities; the plausible spans are scored by type; and two rankers
weigh each typed span, the second knowing how the rest of its document fared with the first.
"""

from collections.abc import Sequence

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints, find, ints, ranks, spread
from eventmine_dsl.detectors import entity_evidence as evidence
from eventmine_dsl.detectors.entity_evidence import LOWEST, OUTSIDE, Guesses, clashes, is_within
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.lexicon import look_up
from eventmine_dsl.detectors.loop import Judge, Question
from eventmine_dsl.features.entities import Page
from eventmine_dsl.features.templates import bucket
from eventmine_dsl.learning.ranker import as_margin, probability
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import CERTAIN, Mentions
from eventmine_dsl.text.spans import Spans, overlapping
from eventmine_dsl.text.symbols import mix
from eventmine_dsl.text.tokens import Tokens

_EDGES = ("begins one", "ends one", "continues one")  # no type's name has a space
_COMMON = 6  # a word in this many documents, and never in an entity, is passed over
_EDGE_FLOOR = -0.7
_MOST_DOUBT = 1.2  # the sum of a span's margins below zero, at its edges and joins
_MOST_SPANS = 5  # from one token
_TYPE_FLOOR = -0.8
_MOST_TYPES = 3  # for one span
_LEAST_LOG_ODDS = -0.4  # F is highest a little below even odds
_RAREST_NESTING = 0.005  # as a share of the outer type's mentions


def detect_entities(
    task: Task, tokens: Tokens, judge: Judge, types: Sequence[str], given: Mentions, wanted: Bools
) -> Mentions:
    """Mentions of `types`. `wanted` says, by document and by index into `types`, which to find."""
    type_index = ints([task.types.index(name) for name in types])
    is_supplied = np.isin(given.type, type_index)  # these are answers, so never features
    seen, in_entity = look_up(
        judge,
        "entity words",
        tokens.lower,
        tokens.document,
        lambda gold: _token_labels(gold, type_index).sum(axis=1) > 0,
    )
    page = Page(task, tokens, given[~is_supplied], np.append(bucket(seen, 1, 3, 10), -1))
    passed_over = ((seen >= _COMMON) & (in_entity == 0)) | _is_cut_by(tokens, given[is_supplied])
    by_token = _token_margins(page, judge, type_index, np.flatnonzero(~passed_over))
    x, values = _guesses(page, judge, type_index, by_token)

    nests = judge.recall("entity nesting", _nesting)
    log_odds = judge.rank("entity span", values, x.first, x.are_right)
    found, chance = x.as_mentions(as_margin(log_odds)), probability(log_odds)
    others = evidence.table(
        found.margin,
        *evidence.about_rivals(found, chance, nests),
        *evidence.about_document(page, x, chance),
    )
    log_odds = judge.rank("entity", np.hstack([others, values]), x.first, x.are_right)
    found = x.as_mentions(np.minimum(as_margin(log_odds), CERTAIN))
    keep = (log_odds > _LEAST_LOG_ODDS) & wanted[tokens.document[x.first], x.label]
    return _without_clashes(given, found[keep], nests)


def _is_cut_by(tokens: Tokens, supplied: Mentions) -> Bools:
    """Pieces of words that were split only because an answer was supplied."""
    edges = np.append(supplied.first, supplied.last + 1)
    edges = edges[edges < len(tokens)]
    edges = edges[tokens.glued[edges] & tokens.is_word[edges] & tokens.is_word[edges - 1]]
    return np.isin(np.arange(len(tokens)), [edges - 1, edges])


def _token_labels(gold: Gold, types: Ints) -> Bools:
    """Whether each token begins an entity, ends one, continues one, and is in one of each type."""
    label = find(gold.mentions.type, types)
    mentions, label = gold.mentions[label >= 0], label[label >= 0]
    truth = np.zeros((len(gold.tokens), len(_EDGES) + len(types)), bool)
    truth[mentions.first, 0] = truth[mentions.last, 1] = True
    truth[spread(mentions.first + 1, mentions.last + 1)[1], 2] = True
    owner, inside = mentions.inside()
    truth[inside, len(_EDGES) + label[owner]] = True
    return truth


def _token_margins(page: Page, judge: Judge, types: Ints, at: Ints) -> Floats:
    labels = [*_EDGES, *(page.task.types[i] for i in types)]
    question = Question(
        "entity_token",
        "entity_token",
        page,
        at,
        at,
        labels,
        np.ones((len(at), len(labels)), bool),
        lambda gold: _token_labels(gold, types)[at],
        place=mix(page.tokens.start[at]),
    )
    margins = np.full((len(page.tokens), len(labels)), OUTSIDE, np.float32)
    margins[at] = np.maximum(judge.ask(question).margins, LOWEST)
    return margins


def _plausible_spans(tokens: Tokens, edges: Floats) -> Spans:
    """The spans within a sentence whose edges and joins are not too doubtful."""
    begins, ends, joins = edges.T
    firsts, lasts = np.flatnonzero(begins > _EDGE_FLOOR), np.flatnonzero(ends > _EDGE_FLOOR)
    doubt = np.cumsum(np.maximum(-joins, 0), dtype=np.float64)
    limit = np.minimum(
        np.searchsorted(doubt, doubt[firsts] + _MOST_DOUBT),
        tokens.bounds[tokens.sentence[firsts] + 1],
    )
    a, b = spread(np.searchsorted(lasts, firsts), np.searchsorted(lasts, limit))
    first, last = firsts[a], lasts[b]
    score = np.minimum(begins[first], 0) + np.minimum(ends[last], 0) - (doubt[last] - doubt[first])
    keep = (score > -_MOST_DOUBT) & (ranks(first, -score, -ends[last]) < _MOST_SPANS)
    return Spans(first, last)[keep]


def _span_margins(page: Page, judge: Judge, family: str, spans: Spans, types: Ints) -> Floats:
    """By span and type, with a last column for being an entity of any type."""

    def truth(gold: Gold) -> Bools:
        typed = np.isin(mix(spans.first[:, None], spans.last[:, None], types), gold.mentions.key)
        return np.column_stack([typed, typed.any(axis=1)])

    labels = [*(page.task.types[i] for i in types), "any type"]
    legal = np.ones((len(spans), len(labels)), bool)
    place = mix(page.tokens.start[spans.first], page.tokens.end[spans.last])
    question = Question(family, family, page, spans, spans.first, labels, legal, truth, place=place)
    return np.maximum(judge.ask(question).margins, LOWEST)


def _guesses(page: Page, judge: Judge, types: Ints, by_token: Floats) -> tuple[Guesses, Floats]:
    """The likeliest types of the plausible spans, and the evidence for each."""
    edges, by_type = np.hsplit(by_token, [len(_EDGES)])
    spans = _plausible_spans(page.tokens, edges)
    margins = _span_margins(page, judge, "entity_span", spans, types)
    by_context = _span_margins(page, judge, "entity_context", spans, types)
    row, label = np.nonzero(margins[:, :-1] > _TYPE_FLOOR)
    x = Guesses(spans.first[row], spans.last[row], types[label], row, label)
    x = x[ranks(row, -margins[row, label]) < _MOST_TYPES]
    strings = page.in_document(spans)
    return x, evidence.table(
        *evidence.about_margins(x, margins, strings),
        *evidence.about_margins(x, by_context, strings),
        *evidence.about_edges(page, x, edges),
        *evidence.about_tokens(page, x, by_type),
        *evidence.about_form(page, x, strings),
        *evidence.about_training(page, judge, x),
    )


def _nesting(gold: Gold) -> Bools:
    """Which types the corpus puts within which, by [same span, inner type, outer type]."""
    mentions, size = gold.mentions, len(gold.task.types)
    mentions = mentions[ranks(mentions.key) == 0]
    inner, outer = (mentions[rows] for rows in overlapping(mentions.first, mentions.last))
    within = is_within(inner, outer)
    same = within & is_within(outer, inner)
    counts = np.zeros((2, size, size))
    np.add.at(counts, (ints(same), inner.type, outer.type), within)
    return counts > _RAREST_NESTING * np.bincount(mentions.type, minlength=size)


def _without_clashes(given: Mentions, found: Mentions, nests: Bools) -> Mentions:
    """The surest first, leaving out each that clashes with one given or already taken."""
    both = given + found
    place = ranks(np.zeros(len(both)), ~both.given, -both.margin)
    a, b = overlapping(both.first, both.last)
    beats = clashes(both[a], both[b], nests) & (place[a] < place[b]) & ~both.given[b]
    a, b = a[beats], b[beats]
    stands = [True] * len(both)
    for winner, loser in np.column_stack([a, b])[np.argsort(place[a])].tolist():
        stands[loser] &= not stands[winner]
    return both[np.array(stands, bool) & ~both.given]
