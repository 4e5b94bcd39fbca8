"""All the rules of a task together: the mentions that they make and drop, and their verdicts.

In a round every rule sees the same mentions, so the rules' order cannot matter.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from eventmine_dsl.arrays import Bools
from eventmine_dsl.patterns import Check, Rule
from eventmine_dsl.rules.matching import Fillers, Match, Matcher, Sight
from eventmine_dsl.rules.sequences import is_anchored
from eventmine_dsl.rules.stock import Claim, Score, Stock
from eventmine_dsl.rules.view import View
from eventmine_dsl.rules.words import Words
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.parse import Parse


class Verdict(NamedTuple):
    """One match of a rule. Mentions are rows of `Verdicts.mentions`."""

    rule: int  # index into the task's rules
    first: int
    last: int
    head: int
    types: tuple[int, ...]  # what the rule says that those tokens are, or are not
    on: tuple[int, ...]  # the mentions there that it applies to, if they survive
    arguments: Fillers


@dataclass(frozen=True)
class Verdicts:
    mentions: Mentions
    names: int  # how many of the mentions, from the first, were known before parsing
    items: list[Verdict]
    binding: Bools  # by rule: whether what it makes is accepted without an SVM


class Referee:
    """Runs the rules on one batch. Without SVMs, `add` is as good as `force`."""

    def __init__(
        self, graph: EventGraph, parse: Parse, has_svms: bool, tally: Counter[str]
    ) -> None:
        self._task, self._rules = graph.task, graph.task.rules
        self._words = Words(parse, graph.task.dictionaries)
        self._matcher = Matcher(self._words, tally)
        self._accepts: Callable[..., bool] = cache(graph.accepts)
        self._type = {name: i for i, name in enumerate(graph.task.types)}
        actions = ("force",) if has_svms else ("force", "add")
        self._binding = np.array([rule.action in actions for rule in self._rules], bool)
        self._reads = [_types_read(rule) for rule in self._rules]
        self._matches: dict[int, tuple[bytes, list[Match]]] = {}
        self._views: tuple[Mentions, dict[str, View]] | None = None

    def proposals(self, names: Mentions) -> list[Claim]:
        """The mentions that `add` rules propose before any trigger is detected."""
        stock = self._grown(names, len(names), lambda head, type_: 0.0, set())
        adding = (i for i in self._makers() if self._rules[i].action == "add")
        return [claim for i in adding for claim, _ in self._claims(i, stock)]

    def verdicts(self, mentions: Mentions, names: int, score: Score) -> Verdicts:
        """Start again whenever a veto drops a mention, so that nothing is left resting on it."""
        banned: set[tuple[int, int]] = set()
        vetoes: dict[Verdict, None] = {}
        dropping = [i for i, rule in enumerate(self._rules) if _drops_mentions(rule)]
        while True:
            stock = self._grown(mentions, names, score, banned)
            found = [verdict for i in dropping for verdict in self._remarks(i, stock)]
            vetoes |= dict.fromkeys(verdict._replace(on=()) for verdict in found)
            if not (hit := stock.cells(row for verdict in found for row in verdict.on)):
                break
            banned |= hit
        items, claims = list(vetoes), []
        for i, rule in enumerate(self._rules):
            if _makes(rule):
                for claim, arguments in self._claims(i, stock):
                    on = (row,) if (row := stock.row_of(claim)) >= 0 else ()
                    items.append(Verdict(*claim[:4], (claim.type,), on, arguments))
                    claims += [claim] * (claim.anchor >= 0 and claim.is_binding)
            elif i not in dropping:
                items += self._remarks(i, stock)
        stock.take(claims, score)
        return self._compacted(stock, items)

    def _makers(self, *kinds: str) -> list[int]:
        """The rules that may make a new mention."""
        return [
            i
            for i, rule in enumerate(self._rules)
            if _makes(rule) and rule.kind in (kinds or [rule.kind]) and not _only_completes(rule)
        ]

    def _grown(
        self, mentions: Mentions, names: int, score: Score, banned: set[tuple[int, int]]
    ) -> Stock:
        """Until nothing new appears. Entities come first, as triggers often depend on them."""
        stock = Stock(mentions, names, self._binding, banned)
        groups, taken = [self._makers("entity"), self._makers("event")], dict[int, object]()

        def news(group: Iterable[int]) -> Iterator[Claim]:
            for i in group:
                if taken.get(i) is not (matches := self._matched(i, stock)):
                    taken[i] = matches
                    yield from (claim for claim, _ in self._claims(i, stock))

        while any(stock.take(news(group), score) for group in groups):
            pass
        return stock

    def _claims(self, index: int, stock: Stock) -> Iterator[tuple[Claim, Fillers]]:
        """What a rule would make, as far as the signatures allow."""
        rule, names, type_of = self._rules[index], self._task.types, stock.type_of
        is_binding, has_roles = bool(self._binding[index]), bool(rule.captures)
        for first, last, head, anchor, arguments in self._matched(index, stock):
            own = anchor if anchor >= 0 and names[type_of[anchor]] in rule.targets else -1
            structure = tuple((role, names[type_of[row]]) for role, row, _ in arguments)
            for name in (names[type_of[own]],) if own >= 0 else rule.targets:
                if not has_roles or self._accepts(name, structure):
                    may_be_new = name not in self._task.gold
                    type_ = self._type[name]
                    yield (
                        Claim(index, first, last, head, type_, own, is_binding, may_be_new),
                        arguments,
                    )

    def _remarks(self, index: int, stock: Stock) -> Iterator[Verdict]:
        """The verdicts of a veto or a hedge's rule, which are about mentions that exist."""
        rule, hedges = self._rules[index], self._task.hedges
        names: Iterable[str] = rule.targets
        if rule.kind == "hedge":
            names = (name for hedge in rule.targets for name in hedges[hedge].targets)
        types = tuple(sorted({self._type[name] for name in names}))
        for first, last, head, anchor, arguments in self._matched(index, stock):
            if anchor >= 0 and stock.type_of[anchor] in types:
                own, on = (stock.type_of[anchor],), (anchor,)
                yield Verdict(index, first, last, head, own, on, arguments)
            elif anchor < 0 or rule.kind != "hedge":
                there = stock.at(first, last, head, types)
                yield Verdict(index, first, last, head, types, there, arguments)

    def _matched(self, index: int, stock: Stock) -> list[Match]:
        """A rule is matched again only if the mentions that it looks at have changed."""
        rule, state = self._rules[index], b""
        sight = self._sight(index, stock)
        if self._reads[index]:
            rows = np.flatnonzero(sight.others.has_type(self._reads[index]) & stock.alive)
            seen = sight.others.visible[rows] + 2 * sight.trigger.visible[rows]
            state = np.concatenate([rows, seen, stock.places[rows]]).tobytes()
        if index not in self._matches or self._matches[index][0] != state:
            self._matches[index] = state, self._matcher.matches(rule, sight)
        return self._matches[index][1]

    def _sight(self, index: int, stock: Stock) -> Sight:
        """Tests see accepted mentions, and an `add` rule also what such rules propose.

        A doubtful candidate may yet be output, so vetoes and hedges must be able to apply to it.
        """
        rule, mentions = self._rules[index], stock.mentions
        if self._views is None or self._views[0] is not mentions:
            every = View(self._words, self._task.types, mentions, stock.alive)
            accepted, proposed = every.within(stock.accepted), every.within(stock.proposed)
            self._views = mentions, {"all": every, "accepted": accepted, "proposed": proposed}
        views = self._views[1]
        usual = views["proposed" if rule.action == "add" else "accepted"]
        checks = [c for item in rule.items if item.is_trigger for c in item.test.checks]
        excluded = {
            name for c in checks if c.attribute == "type" and c.negated for name in c.values
        }
        if not _makes(rule):
            return Sight(views["all"] if is_anchored(rule.items) else usual, views["all"], usual)
        if excluded.isdisjoint(rule.targets):
            return Sight(usual, usual, usual)
        # `type!=` must not undo the rule once it has made its mention.
        is_own = usual.has_type(rule.targets) & (mentions.rule >= 0)
        return Sight(usual.within(usual.visible & ~is_own), usual, usual)

    def _compacted(self, stock: Stock, items: list[Verdict]) -> Verdicts:
        if not stock.alive.all():
            row = (np.cumsum(stock.alive) - 1).tolist()
            items = [
                verdict._replace(
                    on=tuple(row[mention] for mention in verdict.on),
                    arguments=tuple(f._replace(mention=row[f.mention]) for f in verdict.arguments),
                )
                for verdict in items
            ]
        names = int(stock.alive[: stock.names].sum())
        return Verdicts(stock.mentions[stock.alive], names, items, self._binding)


def _makes(rule: Rule) -> bool:
    return rule.action != "veto" and rule.kind != "hedge"


def _drops_mentions(rule: Rule) -> bool:
    return rule.action == "veto" and rule.kind != "hedge" and not rule.captures


def _only_completes(rule: Rule) -> bool:
    """Whether its trigger is always a mention of one of its own types."""
    checks = (check for item in rule.items if item.is_trigger for check in item.test.checks)
    return is_anchored(rule.items) and any(
        check.attribute == "type" and not check.negated and {*check.values} <= {*rule.targets}
        for check in checks
    )


def _types_read(rule: Rule) -> set[str]:
    checks = (leaf for leaf in rule.leaves() if isinstance(leaf, Check))
    tested = {name for check in checks if check.attribute == "type" for name in check.values}
    return tested.union(*(capture.types for capture in rule.captures))
