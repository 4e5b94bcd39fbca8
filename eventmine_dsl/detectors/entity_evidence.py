"""The dense values from which typed spans are ranked. Stored rankers depend on their order."""

from collections.abc import Iterator

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints, best_rival, find, greatest, pick
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.lexicon import look_up
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.features.entities import Candidates, Page
from eventmine_dsl.learning.ranker import probability
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.spans import Spans, overlapping
from eventmine_dsl.text.symbols import Symbols, mix

LOWEST = -1.5  # margins are cut off here


def about_spans(
    page: Page,
    judge: Judge,
    x: Candidates,
    margins: Floats,
    rows: Ints,
    labels: Ints,
    found: Mentions,
) -> Floats:
    """`found` is the `rows` of `x` with their `labels`. The last label stands for any type."""
    tokens, own, string = page.tokens, margins[rows, labels], page.in_document(x)
    _, same, count = np.unique(string, return_inverse=True, return_counts=True)
    sums = np.zeros((len(count), margins.shape[1]), np.float32)
    np.add.at(sums, same, margins)
    means = (sums / count[:, None])[same]
    spans = x[rows]
    columns = [
        own,
        margins[rows, -1],
        best_rival(rows, own, LOWEST),
        means[rows, labels],
        means[rows, -1],
        best_rival(rows, means[rows, labels], LOWEST),
        np.log(count[same[rows]]),
        spans.begins,
        spans.ends,
        spans.weakest,
        spans.leaks_left,
        spans.leaks_right,
        np.log1p(spans.last - spans.first),
        spans.first == spans.last,
        tokens.test(str.islower)[spans.last],
        page.definition_of(spans) >= 0,
        *_from_training(page, judge, spans, found),
    ]
    return np.column_stack(columns).astype(np.float32)


def _from_training(page: Page, judge: Judge, spans: Spans, found: Mentions) -> Iterator[Floats]:
    document = page.tokens.document[spans.first]

    def is_right(gold: Gold) -> Bools:
        return gold.rows_of(found) >= 0

    keys = {
        "entity strings": spans.phrase(page.tokens.lower),
        "entity heads": mix(page.stem[spans.last], spans.first == spans.last),
    }
    for name, key in keys.items():
        seen, right = look_up(judge, name, mix(key, found.type), document, is_right)
        yield from (np.log1p(seen), (2 * right - seen) / (seen + 0.5))


def about_others(page: Page, found: Mentions, log_odds: Floats, nests: Bools) -> Floats:
    """How each typed span's rivals, repeats, definitions and list mates fared."""
    tokens, spans, chance = page.tokens, Spans(found.first, found.last), probability(log_odds)
    size, document = len(found), tokens.document[found.first]
    a, b = overlapping(found.first, found.last)
    clash = clashes(found[a], found[b], nests)
    same_span = (found.first[a] == found.first[b]) & (found.last[a] == found.last[b])
    holds = (found.first[b] <= found.first[a]) & (found.last[b] >= found.last[a])
    kinds = (same_span, clash & holds & ~same_span, clash & ~holds, ~clash)
    columns = [log_odds / 3, *(greatest(a[k], chance[b[k]], size, 0) for k in kinds)]

    def support(theirs: Symbols, ours: Symbols) -> Iterator[Floats]:
        """The best chance among those whose key is ours: of our type, and of any."""
        for their_type, our_type in ((found.type, found.type), (0, 0)):
            _, group = np.unique(
                [mix(theirs, their_type), mix(ours, our_type)], return_inverse=True
            )
            their_group, our_group = group.reshape(2, size)
            yield greatest(their_group, chance, 2 * size, 0)[our_group]

    string = page.in_document(spans)
    for key in (
        string,
        mix(document, page.stem[found.last]),
        mix(document, page.stem[found.first]),
    ):
        columns += [best_rival(mix(key, found.type), chance, 0), *support(key, key)]
    long, short = page.definitions
    defined = page.definition_of(spans)
    columns += support(mix(found.last), mix(pick(long.last, defined, -1)))
    is_long = find(page.in_document(spans), page.in_document(long))
    columns += support(string, pick(page.in_document(short), is_long, 0))
    columns.append(is_long >= 0)
    is_link = np.append(tokens.test(_LINKS.__contains__), False)
    before, after = page.before[found.first], page.after[found.last]
    for step, near, theirs in ((page.before, before, found.last), (page.after, after, found.first)):
        mate = np.where(is_link[step[near]], step[step[near]], step[near])
        columns += support(mix(theirs), mix(np.where(is_link[near], mate, -1)))
    _, kind = np.unique(mix(document, found.type), return_inverse=True)
    sure = chance * (chance > 0.5)
    columns.append(np.log1p(np.maximum(np.bincount(kind, sure)[kind] - sure, 0)))
    return np.column_stack(columns).astype(np.float32)


_LINKS = frozenset([",", "and", "or", "/", "("])


def clashes(a: Mentions, b: Mentions, nests: Bools) -> Bools:
    """Which overlapping pairs cannot both stand. `nests` is by [same span, inner, outer type]."""
    a_in_b = (b.first <= a.first) & (a.last <= b.last)
    b_in_a = (a.first <= b.first) & (b.last <= a.last)
    same = (a_in_b & b_in_a).astype(np.int64)
    return ~((a_in_b & nests[same, a.type, b.type]) | (b_in_a & nests[same, b.type, a.type]))  # type: ignore[no-any-return]
