"""The dense values from which typed spans are ranked. Stored rankers depend on their order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eventmine_dsl.arrays import Bools, Floats, Ints, best_rival, find, greatest, pick
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.lexicon import look_up
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.features.entities import Page
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.spans import Spans, overlapping
from eventmine_dsl.text.symbols import Symbols, mix

LOWEST = -1.5  # margins are cut off here
OUTSIDE = -1.0  # the margin of a token that was passed over, or is beyond the sentence
_LINKS = frozenset([",", "and", "or", "/", "("])


@dataclass(frozen=True)
class Guesses(Spans):
    """Spans, each with one type that it may have."""

    type: Ints  # index into the task's types
    row: Ints  # of the span stage's margins
    label: Ints  # their column

    def are_right(self, gold: Gold) -> Bools:
        return gold.rows_of(self.as_mentions(np.zeros(len(self)))) >= 0

    def as_mentions(self, margin: Floats) -> Mentions:
        return Mentions.found(self.first, self.last, self.type, margin)


def table(*columns: ArrayLike) -> Floats:
    return np.array(columns, np.float32).T


def about_margins(x: Guesses, margins: Floats, strings: Symbols) -> Iterator[Floats]:
    """One span classifier's view, here and over the same string's places in the document."""
    for values in (margins, _means(strings, margins)):
        own = values[x.row, x.label]
        yield from (own, values[x.row, -1], values[:, :-1].max(axis=1)[x.row])
        yield best_rival(x.row, own, LOWEST)


def about_edges(page: Page, x: Guesses, edges: Floats) -> Iterator[Floats]:
    begins, ends, joins = edges.T
    rows, inside = Spans(x.first + 1, x.last).inside()
    yield from (begins[x.first], ends[x.last], greatest(rows, -joins[inside], len(x), OUTSIDE))
    yield np.where(page.before[x.first] < 0, OUTSIDE, joins[x.first])
    yield pick(joins, page.after[x.last], OUTSIDE)


def about_tokens(page: Page, x: Guesses, margins: Floats) -> Iterator[Floats]:
    """What the token stage thought of this type, in the span and on each side of it."""
    (rows, inside), length = x.inside(), x.last - x.first + 1
    for values in (margins, _means(mix(page.tokens.document, page.stem[:-1]), margins)):
        own, best = values[inside, x.label[rows]], values.max(axis=1)
        yield from (np.bincount(rows, v, len(x)) / length for v in (own, best[inside]))
        yield greatest(rows, -own, len(x), LOWEST)
        yield from (values[x.first, x.label], values[x.last, x.label], best[x.last])
    for near in (page.before[x.first], page.after[x.last]):
        yield np.where(near < 0, OUTSIDE, margins[near, x.label])
        yield np.where(near < 0, OUTSIDE, margins[near].max(axis=1))


def _means(keys: Symbols, values: Floats) -> Floats:
    """For each row, the mean of the rows with its key."""
    _, group, count = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(values[np.argsort(group, kind="stable")], np.cumsum(count) - count)
    return (sums / count[:, None].astype(np.float32))[group]


def about_form(page: Page, x: Guesses, strings: Symbols) -> Iterator[ArrayLike]:
    _, string, count = np.unique(strings, return_inverse=True, return_counts=True)
    yield from (np.log(count[string[x.row]]), np.log1p(x.last - x.first), x.first == x.last)
    yield from (page.tokens.test(str.islower)[x.last], page.is_balanced(x))
    yield from (page.familiarity[x.first], page.familiarity[x.last], page.definition_of(x) >= 0)
    yield from page.long_form_fit(x) == np.arange(1, 4)[:, None]


def about_training(page: Page, judge: Judge, x: Guesses) -> Iterator[Floats]:
    """How often this guess was right for the same string, and for the same last word."""
    keys = {
        "entity strings": x.phrase(page.tokens.lower),
        "entity heads": mix(page.stem[x.last], x.first == x.last),
    }
    document = page.tokens.document[x.first]
    for name, key in keys.items():
        seen, right = look_up(judge, name, mix(key, x.type), document, x.are_right)
        yield from (np.log1p(seen), (2 * right - seen) / (seen + 0.5))


def about_rivals(found: Mentions, chance: Floats, nests: Bools) -> Iterator[Floats]:
    """The best chance of another type, a longer span, another clash, and a span that can stay."""
    a, b = overlapping(found.first, found.last)
    clash, is_held = clashes(found[a], found[b], nests), is_within(found[a], found[b])
    same = is_held & is_within(found[b], found[a])
    for kind in (same, clash & is_held & ~same, clash & ~is_held, ~clash):
        yield greatest(a[kind], chance[b[kind]], len(found), 0)


def about_document(page: Page, x: Guesses, chance: Floats) -> Iterator[ArrayLike]:
    """How each guess's repeats, its long or short form and its mates in a list fared."""
    document, string = page.tokens.document[x.first], page.in_document(x)

    def support(theirs: Ints | Symbols, ours: Ints | Symbols) -> Iterator[Floats]:
        """The best chance among the guesses whose key is ours: of our type, and of any."""
        for type_ in (x.type, 0):
            keys, group = np.unique(mix(theirs, type_), return_inverse=True)
            yield pick(greatest(group, chance, len(keys), 0), find(mix(ours, type_), keys), 0)

    for key in (string, mix(document, page.stem[x.last]), mix(document, page.stem[x.first])):
        yield best_rival(mix(key, x.type), chance, 0)
        yield from support(key, key)
    long, short = page.definitions
    defines = find(string, page.in_document(long))
    yield from support(x.last, pick(long.last, page.definition_of(x), -1))
    yield from support(string, pick(page.in_document(short), defines, 0))
    yield defines >= 0
    is_link = np.append(page.tokens.test(_LINKS.__contains__), False)
    for step, ours, theirs in ((page.before, x.first, x.last), (page.after, x.last, x.first)):
        near, far = step[ours], step[step[ours]]
        mate = np.where(is_link[far], step[far], far)
        yield from support(theirs, np.where(is_link[near], mate, -1))
    _, kind = np.unique(mix(document, x.type), return_inverse=True)
    sure = chance * (chance > 0.5)
    yield np.log1p(np.maximum(np.bincount(kind, sure)[kind] - sure, 0))


def is_within(inner: Mentions, outer: Mentions) -> Bools:
    return (outer.first <= inner.first) & (inner.last <= outer.last)


def clashes(a: Mentions, b: Mentions, nests: Bools) -> Bools:
    """Which overlapping pairs cannot both stand. `nests` is by [same span, inner, outer type]."""
    a_in_b, b_in_a = is_within(a, b), is_within(b, a)
    same = (a_in_b & b_in_a).astype(np.int64)
    return ~((a_in_b & nests[same, a.type, b.type]) | (b_in_a & nests[same, b.type, a.type]))
