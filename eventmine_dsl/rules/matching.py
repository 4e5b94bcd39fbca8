"""One rule on one batch: its triggers, and for each the arguments of its events."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np

from eventmine_dsl.arrays import Bools, Ints
from eventmine_dsl.patterns import Capture, Check, Path, Rule, leaves_of
from eventmine_dsl.rules.paths import Walker
from eventmine_dsl.rules.sequences import ANCHOR, CAPTURES, FIRST, LAST, match_sequence
from eventmine_dsl.rules.view import View
from eventmine_dsl.rules.words import Words

MAX_MATCHES = 500  # of one rule on one trigger


class Filler(NamedTuple):
    role: str
    mention: int
    number: str  # as the rule writes it after the role


Fillers = tuple[Filler, ...]


class Match(NamedTuple):
    first: int
    last: int
    head: int
    anchor: int  # the mention that the trigger's test took, or -1
    arguments: Fillers


class Sight(NamedTuple):
    """The mentions that each part of a rule sees."""

    trigger: View
    captures: View
    others: View


class Matcher:
    """Remembers whatever does not depend on mentions, since rules run again as those change."""

    def __init__(self, words: Words, tally: Counter[str]) -> None:
        self._parse, self._walker, self._tally = words.parse, Walker(words), tally
        self._sites: dict[int, tuple[Ints, Ints]] = {}
        self._reached: dict[int, tuple[Ints, tuple[Ints, Ints]]] = {}

    def matches(self, rule: Rule, sight: Sight) -> list[Match]:
        """In the order of the text."""
        rows, heads = self._sequence(rule, sight)
        for guard in rule.guards:
            holds = np.zeros(len(rows), bool)
            holds[self._reach(guard.path, heads, sight.others)[0]] = True
            rows, heads = rows[holds != guard.negated], heads[holds != guard.negated]
        if not len(rows):
            return []
        is_complete, lines = np.ones(len(rows), bool), []
        for line in rule.lines:
            row, mention = self._fillers(rule, line.capture, line.path, heads, sight)
            is_complete &= np.bincount(row, minlength=len(rows)) >= line.capture.least
            lines.append(
                (
                    line.capture,
                    mention.tolist(),
                    np.searchsorted(row, np.arange(len(rows) + 1)).tolist(),
                )
            )
        sites: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
        complete = np.flatnonzero(is_complete)
        places = np.column_stack([rows[:, FIRST], rows[:, LAST], heads, rows[:, ANCHOR]])[complete]
        for row, place in zip(complete.tolist(), places.tolist(), strict=True):
            sites[tuple(place)].append(row)
        in_sequence = [item.capture for item in rule.items if item.capture]
        found = []
        for (first, last, head, anchor), own in sorted(sites.items()):
            choices = [_choices(c, ms[edges[own[0]] : edges[own[0] + 1]]) for c, ms, edges in lines]
            if in_sequence:
                choices.insert(0, _joint_choices(in_sequence, rows[own, CAPTURES:].tolist()))
            found += [Match(first, last, head, anchor, each) for each in self._events(choices)]
        return found

    def _sequence(self, rule: Rule, sight: Sight) -> tuple[Ints, Ints]:
        if id(rule) in self._sites:
            return self._sites[id(rule)]
        rows = match_sequence(rule.items, *sight)
        heads = rows[:, FIRST].copy()
        long, known = rows[:, LAST] > heads, rows[:, ANCHOR] >= 0
        if (long := long & ~known).any():
            heads[long] = self._parse.heads_of(rows[long, FIRST], rows[long, LAST])
        heads[known] = sight.trigger.mentions.head[rows[known, ANCHOR]]
        if not any(item.capture or _tests_types(item.test) for item in rule.items):
            self._sites[id(rule)] = rows, heads
        return rows, heads

    def _reach(self, path: Path, heads: Ints, view: View) -> tuple[Ints, Ints]:
        known = self._reached.get(id(path))
        if known and np.array_equal(known[0], heads):
            return known[1]
        reached = self._walker.reach(path, heads, view)
        if not _tests_types(path):
            self._reached[id(path)] = heads, reached
        return reached

    def _fillers(
        self, rule: Rule, capture: Capture, path: Path, heads: Ints, sight: Sight
    ) -> tuple[Ints, Ints]:
        """Every (row, mention) once, in order. No event is its own argument."""
        row, token = self._reach(path, heads, sight.others)
        at, mention = sight.captures.containing(token, capture.types)
        row, mentions = row[at], sight.captures.mentions
        is_own: Bools = sight.captures.has_type(rule.targets)[mention]
        is_own &= (mentions.first[mention] <= heads[row]) & (heads[row] <= mentions.last[mention])
        size = max(len(mentions), 1)
        return np.divmod(np.unique((row * size + mention)[~is_own]), size)

    def _events(self, choices: Sequence[Sequence[Fillers]]) -> Iterable[Fillers]:
        """One for each combination, in which no mention has the same role twice."""
        if len(choices) < 2 and all(len(fillers) < 2 for options in choices for fillers in options):
            return choices[0] if choices else [()]
        events: dict[frozenset[tuple[str, int]], Fillers] = {}
        combinations = product(*choices)
        for parts in islice(combinations, MAX_MATCHES):
            fillers = tuple(chain.from_iterable(parts))
            if len(key := frozenset(filler[:2] for filler in fillers)) == len(fillers):
                events.setdefault(key, fillers)
        if next(combinations, None):
            self._tally[f"rules cut short at {MAX_MATCHES} matches on one trigger"] += 1
        return events.values()


def _choices(capture: Capture, mentions: Iterable[int]) -> list[Fillers]:
    fillers = tuple(Filler(capture.role, mention, capture.number) for mention in mentions)
    if capture.most == 1:
        return [(filler,) for filler in fillers] or [()]
    return [fillers] if capture.most is None or len(fillers) <= capture.most else []


def _joint_choices(captures: Sequence[Capture], rows: list[list[int]]) -> list[Fillers]:
    """Repeated captures gather, and an optional one is left empty only if it must be."""
    gathered: defaultdict[tuple[int, ...], set[Filler]] = defaultdict(set)
    for row in sorted(rows):
        cells = list(zip(captures, row, strict=True))
        gathered[tuple(mention for capture, mention in cells if capture.most == 1)].update(
            Filler(c.role, mention, c.number) for c, mention in cells if mention >= 0
        )
    options = list(islice(gathered.values(), MAX_MATCHES + 1))
    return [tuple(sorted(own)) for own in options if not any(own < other for other in options)]


def _tests_types(path: Path) -> bool:
    return any(isinstance(leaf, Check) and leaf.attribute == "type" for leaf in leaves_of(path))
