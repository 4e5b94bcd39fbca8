"""Entities in raw text, found before parsing so that the parser sees each as one word.

Tokens are scored as edges of entities; the plausible spans are scored by type; and two rankers
weigh each typed span, the second knowing how the rest of its document fared with the first.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints, greatest, ints, pick, ranks, spread
from eventmine_dsl.detectors.entity_evidence import LOWEST, about_others, about_spans, clashes
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.lexicon import look_up
from eventmine_dsl.detectors.loop import Judge, Question
from eventmine_dsl.features.entities import Candidates, Page
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import CERTAIN, Mentions
from eventmine_dsl.text.spans import overlapping
from eventmine_dsl.text.symbols import mix
from eventmine_dsl.text.tokens import Tokens

_TOKEN_COST = 1.0
_SPAN_COST = 1.0
_COMMON = 6  # a word in this many documents, and never in an entity, is passed over
_EDGE_FLOOR = -0.7
_MOST_DOUBT = 1.2  # the sum of a span's margins below zero
_MOST_SPANS = 5  # from one token
_TYPE_FLOOR = -0.9
_MOST_TYPES = 3
_LEAST_LOG_ODDS = -0.4  # F is highest a little below even odds
_LOG_ODDS_PER_MARGIN = 3.0
_RAREST_NESTING = 0.005  # as a share of the outer type's mentions


def detect_entities(
    task: Task, tokens: Tokens, judge: Judge, types: Sequence[str], given: Mentions, wanted: Bools
) -> Mentions:
    """Mentions of `types`. `wanted` says, by document and by index into `types`, which to find."""
    type_index = ints([task.types.index(name) for name in types])
    is_supplied = np.isin(given.type, type_index)
    page = Page(task, tokens, given[~is_supplied])
    nests = judge.recall("entity nesting", _nesting)
    x = _candidates(page, judge, type_index, _is_cut_by(tokens, given[is_supplied]))
    margins = _type_margins(page, judge, x, type_index)

    rows, labels = np.nonzero(margins[:, :-1] > _TYPE_FLOOR)
    likeliest = ranks(rows, -margins[rows, labels]) < _MOST_TYPES
    rows, labels = rows[likeliest], labels[likeliest]
    found = Mentions.found(x.first[rows], x.last[rows], type_index[labels], margins[rows, labels])

    def is_right(gold: Gold) -> Bools:
        return gold.rows_of(found) >= 0

    values = about_spans(page, judge, x, margins, rows, labels, found)
    log_odds = judge.rank("entity span", values, found.first, is_right)
    values = np.hstack([about_others(page, found, log_odds, nests), values])
    log_odds = judge.rank("entity", values, found.first, is_right)
    margin = np.minimum(log_odds / _LOG_ODDS_PER_MARGIN, CERTAIN).astype(np.float32)
    keep = (log_odds > _LEAST_LOG_ODDS) & wanted[tokens.document[found.first], labels]
    return _without_clashes(given, replace(found, margin=margin)[keep], nests)


def _is_cut_by(tokens: Tokens, supplied: Mentions) -> Bools:
    """Pieces of words that were split only because an answer was supplied."""
    edges = np.append(supplied.first, supplied.last + 1)
    edges = edges[edges < len(tokens)]
    edges = edges[tokens.glued[edges] & tokens.is_word[edges] & tokens.is_word[edges - 1]]
    return np.isin(np.arange(len(tokens)), [edges - 1, edges])


def _token_margins(page: Page, judge: Judge, types: Ints, is_cut: Bools) -> Floats:
    """Whether each token begins an entity, ends one, and is in one with the token before."""
    tokens = page.tokens

    def roles(gold: Gold) -> Bools:
        mentions = gold.mentions[np.isin(gold.mentions.type, types)]
        joined = spread(mentions.first + 1, mentions.last + 1)[1]
        places = (mentions.first, mentions.last, joined)
        return np.column_stack([np.bincount(at, minlength=len(tokens)) > 0 for at in places])

    seen, inside = look_up(
        judge, "entity words", tokens.lower, tokens.document, lambda gold: roles(gold).any(axis=1)
    )
    at = np.flatnonzero(((seen < _COMMON) | (inside > 0)) & ~is_cut)
    question = Question(
        "entity_token",
        "entity_token",
        page,
        at,
        at,
        ["begins", "ends", "continues"],
        np.ones((len(at), 3), bool),
        lambda gold: roles(gold)[at],
        cost=_TOKEN_COST,
        place=mix(tokens.start[at]),
    )
    margins = np.full((len(tokens), 3), -1, np.float32)
    margins[at] = np.maximum(judge.ask(question).margins, LOWEST)
    return margins


def _candidates(page: Page, judge: Judge, types: Ints, is_cut: Bools) -> Candidates:
    """The spans within a sentence whose edges and joins are not too doubtful."""
    tokens = page.tokens
    begins, ends, joins = _token_margins(page, judge, types, is_cut).T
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
    first, last = first[keep], last[keep]
    rows, inside = spread(first + 1, last + 1)
    weakest = -greatest(rows, -joins[inside], len(first), -1)
    left = np.where(page.before[first] < 0, -1, joins[first])
    right = pick(joins, page.after[last], -1)
    return Candidates(first, last, begins[first], ends[last], weakest, left, right)


def _type_margins(page: Page, judge: Judge, x: Candidates, types: Ints) -> Floats:
    """By span and type, with a last column for being an entity of any type."""

    def truth(gold: Gold) -> Bools:
        known = mix(gold.mentions.first, gold.mentions.last, gold.mentions.type)
        typed = np.isin(mix(x.first[:, None], x.last[:, None], types), known)
        return np.column_stack([typed, typed.any(axis=1)])

    question = Question(
        "entity_span",
        "entity_span",
        page,
        x,
        x.first,
        [*(page.task.types[i] for i in types), "any type"],
        np.ones((len(x), len(types) + 1), bool),
        truth,
        cost=_SPAN_COST,
        place=mix(page.tokens.start[x.first], page.tokens.end[x.last]),
    )
    return np.maximum(judge.ask(question).margins, LOWEST)


def _nesting(gold: Gold) -> Bools:
    """Which types the corpus puts within which, by [same span, inner type, outer type]."""
    mentions, size = gold.mentions, len(gold.task.types)
    mentions = mentions[ranks(mix(mentions.first, mentions.last, mentions.type)) == 0]
    inner, outer = (mentions[rows] for rows in overlapping(mentions.first, mentions.last))
    within = (outer.first <= inner.first) & (inner.last <= outer.last)
    same = (outer.first == inner.first) & (inner.last == outer.last)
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
