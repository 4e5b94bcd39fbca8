"""Sequences of token tests, matched outwards from the trigger for a whole batch at once."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, join, ranks
from eventmine_dsl.patterns import Item
from eventmine_dsl.rules.view import Spans, View, takes_mention
from eventmine_dsl.text.symbols import mix
from eventmine_dsl.text.tokens import Tokens

# The columns of a match: the trigger's tokens, the mention that it is (or -1), the gap between
# tokens that matching has come to, and then one mention (or -1) for each capture.
FIRST, LAST, ANCHOR, _GAP, CAPTURES = range(5)
MAX_MATCHES = 500  # of one rule on one trigger
_MAX_UNFINISHED = 2000


def within_limit(trigger: Ints, tally: Counter[str], limit: int = MAX_MATCHES) -> Bools:
    """Which rows to keep, since several roles with many fillers each multiply."""
    if np.bincount(trigger).max(initial=0) <= limit:
        return np.ones(len(trigger), bool)
    is_kept = ranks(trigger) < limit
    tally["matches dropped where a rule has hundreds on one trigger"] += int((~is_kept).sum())
    return is_kept


def is_anchored(items: Sequence[Item]) -> bool:
    """Whether the trigger is one existing mention."""
    trigger, *more = (item for item in items if item.is_trigger)
    return not more and trigger.most == 1 and takes_mention(trigger.test)


def match_sequence(
    items: Sequence[Item], trigger: View, captures: View, others: View, tally: Counter[str]
) -> Ints:
    """One row for each way to match. A repeated capture has a row for each mention in it."""
    tokens = others.words.parse.tokens
    columns = CAPTURES - 1 + np.cumsum([item.capture is not None for item in items])
    inner = [place for place, item in enumerate(items) if item.is_trigger]
    taken = {place: trigger.consumed(items[place].test, None) for place in inner}
    starts = np.zeros(len(tokens), bool)
    for place in inner:
        starts |= taken[place][0]
        starts[taken[place][1].first] = True
        if items[place].least:
            break
    rows = np.full((int(starts.sum()), columns[-1] + 1), -1)
    rows[:, FIRST] = rows[:, _GAP] = np.flatnonzero(starts)
    anchor = ANCHOR if is_anchored(items) else None
    for place in inner:
        rows = _consume(tokens, rows, items[place], *taken[place], anchor, forwards=True)
    rows[:, LAST] = rows[:, _GAP] - 1
    for side in (range(inner[-1] + 1, len(items)), range(inner[0] - 1, -1, -1)):
        for place in side:
            if len(rows):
                item, capture = items[place], items[place].capture
                view, types = (captures, capture.types) if capture else (others, None)
                column = int(columns[place]) if capture else None
                alone, spans = view.consumed(item.test, types)
                rows = _consume(tokens, rows, item, alone, spans, column, side.step > 0)
                if capture:
                    rows = rows[within_limit(rows[:, FIRST], tally, _MAX_UNFINISHED)]
        rows[:, _GAP] = rows[:, FIRST]
    rows = _distinct(rows)
    return rows if anchor else rows[_is_longest(rows[:, FIRST], rows[:, LAST])]


def _consume(
    tokens: Tokens,
    rows: Ints,
    item: Item,
    alone: Bools,
    spans: Spans,
    column: int | None,
    forwards: bool,
) -> Ints:
    found, count = [rows if item.least == 0 else rows[:0]], 0
    near, far = (spans.first, spans.last + 1) if forwards else (spans.last, spans.first)
    while len(rows) and count != item.most:
        token, sentence = rows[:, _GAP] - (not forwards), tokens.sentence[rows[:, FIRST]]
        is_inside = (token >= tokens.bounds[sentence]) & (token < tokens.bounds[sentence + 1])
        rows, token = rows[is_inside], token[is_inside]
        stepped = rows[alone[token]]
        stepped[:, _GAP] += 1 if forwards else -1
        at, span = join(token, near)
        leapt = rows[at]
        leapt[:, _GAP] = far[span]
        earlier = leapt.copy() if count else leapt[:0]
        if column is not None:
            leapt[:, column] = spans.mention[span]
        rows, count = np.concatenate([stepped, leapt, earlier]), count + 1
        rows = _distinct(rows) if len(leapt) else rows
        if count >= item.least:
            found.append(rows)
    return found[-1] if item.least == item.most == count else _distinct(np.concatenate(found))


def _distinct(rows: Ints) -> Ints:
    return rows[ranks(mix(*rows.T)) == 0] if len(rows) > 1 else rows


def _is_longest(first: Ints, last: Ints) -> Bools:
    """Whether each span is inside no longer one."""
    order = np.lexsort((-last, first))
    reach = np.maximum.accumulate(last[order])
    outermost = order[np.searchsorted(reach, last)]  # the first span to reach as far
    return (first[outermost] == first) & (last[outermost] == last)  # type: ignore[no-any-return]
