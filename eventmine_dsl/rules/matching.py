"""One rule on one batch: its triggers, and for each the arguments of its events."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, Table, find, ints, join, ranks
from eventmine_dsl.patterns import Capture, Check, Path, RoleLine, Rule, leaves_of
from eventmine_dsl.rules.paths import Walker
from eventmine_dsl.rules.sequences import (
    ANCHOR,
    CAPTURES,
    FIRST,
    LAST,
    match_sequence,
    within_limit,
)
from eventmine_dsl.rules.view import View
from eventmine_dsl.rules.words import Words
from eventmine_dsl.text.symbols import mix


@dataclass(frozen=True)
class Matches(Table):
    first: Ints
    last: Ints
    head: Ints
    anchor: Ints  # the mention that the trigger's test took, or -1
    arguments: Ints  # a row of mentions, with -1 in any empty place
    roles: Ints  # for each of those places, an index into the task's roles
    numbers: Ints  # and the number that the rule writes after the role, or 1


class Sight(NamedTuple):
    """The mentions that each part of a rule sees."""

    trigger: View
    captures: View
    others: View


class _Partial(NamedTuple):
    """Matches so far: the row of each one's trigger, and its mentions for each capture."""

    site: Ints
    blocks: list[Ints]

    def only(self, rows: Ints | Bools) -> "_Partial":
        return _Partial(self.site[rows], [block[rows] for block in self.blocks])


class Matcher:
    """Remembers whatever does not depend on mentions, since rules run again as those change."""

    def __init__(self, words: Words, roles: Sequence[str], tally: Counter[str]) -> None:
        self._parse, self._walker, self._tally = words.parse, Walker(words), tally
        self._roles = roles
        self._sequences: dict[int, tuple[Ints, Ints]] = {}
        self._reached: dict[int, tuple[Ints, tuple[Ints, Ints]]] = {}

    def matches(self, rule: Rule, sight: Sight) -> Matches:
        rows, heads = self._sequence(rule, sight)
        for guard in rule.guards:
            holds = np.zeros(len(rows), bool)
            holds[self._reach(guard.path, heads, sight.others)[0]] = True
            rows, heads = rows[holds != guard.negated], heads[holds != guard.negated]
        found = self._captured([item.capture for item in rule.items if item.capture], rows)
        for line in rule.lines:
            row, mention = self._fillers(rule, line, heads, sight)
            found = self._capped(_with_line(found, line.capture, row, mention, len(rows)))
        widths = [block.shape[1] for block in found.blocks]
        roles = np.repeat(ints([self._roles.index(c.role) for c in rule.captures]), widths)
        numbers = np.repeat(ints([int(c.number[-9:] or 1) for c in rule.captures]), widths)
        site, arguments = found.site, np.hstack([rows[found.site, :0], *found.blocks])
        if len(widths) > len({capture.role for capture in rule.captures}):
            is_new = _is_new(
                site, np.where(arguments < 0, -1, arguments * len(self._roles) + roles)
            )
            site, arguments = site[is_new], arguments[is_new]
        per_place = (np.broadcast_to(column, arguments.shape) for column in (roles, numbers))
        first, last, anchor = (rows[site, column] for column in (FIRST, LAST, ANCHOR))
        return Matches(first, last, heads[site], anchor, arguments, *per_place)

    def _sequence(self, rule: Rule, sight: Sight) -> tuple[Ints, Ints]:
        if id(rule) in self._sequences:
            return self._sequences[id(rule)]
        rows = match_sequence(rule.items, *sight, self._tally)
        heads, is_known = rows[:, FIRST].copy(), rows[:, ANCHOR] >= 0
        if (is_long := (rows[:, LAST] > heads) & ~is_known).any():
            heads[is_long] = self._parse.heads_of(rows[is_long, FIRST], rows[is_long, LAST])
        heads[is_known] = sight.trigger.mentions.head[rows[is_known, ANCHOR]]
        if not any(item.capture or _tests_types(item.test) for item in rule.items):
            self._sequences[id(rule)] = rows, heads
        return rows, heads

    def _reach(self, path: Path, heads: Ints, view: View) -> tuple[Ints, Ints]:
        known = self._reached.get(id(path))
        if known and np.array_equal(known[0], heads):
            return known[1]
        reached = self._walker.reach(path, heads, view)
        if not _tests_types(path):
            self._reached[id(path)] = heads, reached
        return reached

    def _captured(self, captures: Sequence[Capture], rows: Ints) -> _Partial:
        """Repeated captures gather, and an optional one is left empty only if it must be."""
        if not captures:
            return _Partial(np.arange(len(rows)), [])
        trigger, taken = mix(*rows[:, [FIRST, LAST, ANCHOR]].T), rows[:, CAPTURES:]
        is_single = [capture.most == 1 for capture in captures]
        key = mix(trigger, *taken[:, is_single].T)
        one, group = np.unique(find(key, key), return_inverse=True)
        blocks = [_gathered(*_distinct_pairs(group, column), len(one)) for column in taken.T]
        found = self._capped(_Partial(find(trigger[one], trigger), blocks))
        if any(capture.least == 0 and capture.most == 1 for capture in captures):
            singles = np.hstack([b for b, s in zip(found.blocks, is_single, strict=True) if s])
            a, b = join(found.site, found.site)
            is_within = ((singles[a] == singles[b]) | (singles[a] < 0)).all(axis=1) & (a != b)
            found = found.only(np.bincount(a[is_within], minlength=len(singles)) == 0)
        return found

    def _fillers(self, rule: Rule, line: RoleLine, heads: Ints, sight: Sight) -> tuple[Ints, Ints]:
        """Every (row, mention) once, in order. No event is its own argument."""
        row, token = self._reach(line.path, heads, sight.others)
        at, mention = sight.captures.containing(token, line.capture.types)
        row, mentions = row[at], sight.captures.mentions
        is_own = sight.captures.has_type(rule.targets)[mention]
        is_own &= (mentions.first[mention] <= heads[row]) & (heads[row] <= mentions.last[mention])
        return _distinct_pairs(row, np.where(is_own, -1, mention))

    def _capped(self, found: _Partial) -> _Partial:
        return found.only(within_limit(found.site, self._tally))


def _with_line(found: _Partial, capture: Capture, row: Ints, mention: Ints, sites: int) -> _Partial:
    """One match for each mention that a role line finds, or one with all of them."""
    count = np.bincount(row, minlength=sites)
    if capture.most != 1:
        fits = (count >= capture.least) & (count <= (capture.most or count))
        found = found.only(fits[found.site])
        return _Partial(found.site, [*found.blocks, _gathered(row, mention, sites)[found.site]])
    if capture.least == 0:
        empty = np.flatnonzero(count == 0)
        row, mention = np.append(row, empty), np.append(mention, np.full(len(empty), -1))
    kept, chosen = join(found.site, row)
    found = found.only(kept)
    return _Partial(found.site, [*found.blocks, mention[chosen, None]])


def _distinct_pairs(row: Ints, mention: Ints) -> tuple[Ints, Ints]:
    size = mention.max(initial=0) + 1
    return np.divmod(np.unique((row * size + mention)[mention >= 0]), size)


def _gathered(row: Ints, mention: Ints, size: int) -> Ints:
    """Each row's mentions side by side. The rows must be in order."""
    place = np.arange(len(row)) - np.searchsorted(row, row)
    block = np.full((size, place.max(initial=0) + 1), -1)
    block[row, place] = mention
    return block


def _is_new(site: Ints, fillers: Ints) -> Bools:
    """Which rows repeat neither a filler of their own nor, in another order, an earlier row."""
    fillers = np.sort(fillers, axis=1)
    repeats = ((fillers[:, 1:] == fillers[:, :-1]) & (fillers[:, 1:] >= 0)).any(axis=1)
    return ~repeats & (ranks(mix(site, *fillers.T)) == 0)  # type: ignore[no-any-return]


def _tests_types(path: Path) -> bool:
    return any(isinstance(leaf, Check) and leaf.attribute == "type" for leaf in leaves_of(path))
