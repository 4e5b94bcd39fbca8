"""All the rules of a task together: the mentions that they make and drop, and their verdicts.

In a round every rule sees the same mentions, so the rules' order cannot matter.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, pick
from eventmine_dsl.patterns import Check, Rule
from eventmine_dsl.rules.matching import Matcher, Matches, Sight
from eventmine_dsl.rules.sequences import is_anchored
from eventmine_dsl.rules.stock import Score, Stock, cells_of
from eventmine_dsl.rules.verdicts import Verdicts
from eventmine_dsl.rules.view import View
from eventmine_dsl.rules.words import Words
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.parse import Parse
from eventmine_dsl.text.symbols import Symbols, mix, symbols


def binding_rules(task: Task, has_svms: bool) -> Bools:
    """Which rules are obeyed without asking an SVM. With none, `add` is as good as `force`."""
    actions = ("force",) if has_svms else ("force", "add")
    return np.array([rule.action in actions for rule in task.rules], bool)


class Referee:
    """Runs the rules on one batch."""

    def __init__(
        self, graph: EventGraph, parse: Parse, binding: Bools, tally: Counter[str]
    ) -> None:
        self._task, self._rules, self._binding = graph.task, graph.task.rules, binding
        self._words = Words(parse, graph.task.dictionaries)
        self._matcher = Matcher(self._words, graph.task.roles, tally)
        self._accepts = cache(graph.accepts)
        self._may_be_new = np.array([name not in graph.task.gold for name in graph.task.types])
        self._reads = [_types_read(rule) for rule in self._rules]
        self._known: dict[int, tuple[bytes, Verdicts]] = {}
        self._views: tuple[Mentions, dict[str, View]] | None = None
        makers = [i for i, r in enumerate(self._rules) if _makes(r) and not _only_completes(r)]
        self._makers = [
            [i for i in makers if self._rules[i].kind == k] for k in ("entity", "event")
        ]

    def proposals(self, names: Mentions) -> Verdicts:
        """The mentions that `add` rules propose before any trigger is detected."""
        stock = self._grown(names, len(names), lambda head, _: np.zeros(len(head)), symbols([]))
        return self._all(
            (i for group in self._makers for i in group if not self._binding[i]), stock
        )

    def settle(
        self, mentions: Mentions, names: int, score: Score
    ) -> tuple[Mentions, int, Verdicts]:
        """The mentions that stand, how many of the first `names` are among them, and the verdicts.

        It starts again whenever a veto drops a mention, so that nothing is left resting on one.
        """
        banned, vetoes = symbols([]), []
        dropping = [i for i, rule in enumerate(self._rules) if _drops_mentions(rule)]
        while True:
            stock = self._grown(mentions, names, score, banned)
            found = self._about_mentions(self._all(dropping, stock), stock)
            vetoes.append(replace(found, on=np.full(len(found), -1)))
            hit = stock.mentions[found.on[found.on >= 0]]
            if hit.given.all():
                break
            banned = np.append(banned, cells_of(hit[~hit.given])[1])
        vetoed = Verdicts.joined(vetoes)
        vetoed = replace(vetoed, match=vetoed.first, anchor=vetoed.on)
        making = [i for i, rule in enumerate(self._rules) if _makes(rule)]
        claims = stock.placed(self._all(making, stock))
        others = (i for i, rule in enumerate(self._rules) if not (_makes(rule) or i in dropping))
        remarks = self._about_mentions(self._all(others, stock), stock)
        stock.take(
            claims[self._binding[claims.rule] & (claims.on == claims.anchor) & (claims.on >= 0)],
            score,
        )
        verdicts = Verdicts.joined([claims, remarks, vetoed])
        row_of = np.where(stock.alive, np.cumsum(stock.alive) - 1, -1)
        return (
            stock.mentions[stock.alive],
            int(stock.alive[:names].sum()),
            verdicts.renumbered(row_of),
        )

    def _grown(self, mentions: Mentions, names: int, score: Score, banned: Symbols) -> Stock:
        """Until nothing new appears. Entities come first, as triggers often depend on them."""
        stock, taken = Stock(mentions, names, self._binding, banned), dict[int, Verdicts]()

        def grows(group: list[int]) -> bool:
            now = {i: self._said(i, stock) for i in group}
            claims = Verdicts.joined([now[i] for i in group if taken.get(i) is not now[i]])
            taken.update(now)
            return bool(len(claims)) and stock.take(claims[self._may_be_new[claims.type]], score)

        while any(map(grows, self._makers)):
            pass
        return stock

    def _all(self, rules: Iterable[int], stock: Stock) -> Verdicts:
        return Verdicts.joined([self._said(i, stock) for i in rules])

    def _about_mentions(self, said: Verdicts, stock: Stock) -> Verdicts:
        """A row for each mention that has the match's head in it, or its own head in the match."""
        row, mention = stock.overlaps(said)
        ours, theirs = said[row], stock.mentions[mention]
        meets = (theirs.first <= ours.head) & (ours.head <= theirs.last)
        meets |= (ours.first <= theirs.head) & (theirs.head <= ours.last)
        missed = np.bincount(row[meets], minlength=len(said)) == 0
        return replace(ours, on=mention)[meets] + said[missed]

    def _said(self, index: int, stock: Stock) -> Verdicts:
        """A rule is matched again only if the mentions that it looks at have changed."""
        rule, state, sight = self._rules[index], b"", self._sight(index, stock)
        if self._reads[index]:
            rows = np.flatnonzero(sight.others.has_type(self._reads[index]) & stock.alive)
            seen = sight.others.visible[rows] + 2 * sight.trigger.visible[rows]
            state = np.concatenate([rows, seen, stock.places[rows]]).tobytes()
        if index not in self._known or self._known[index][0] != state:
            matches = self._matcher.matches(rule, sight)
            self._known[index] = state, self._typed(index, matches, stock.mentions.type)
        return self._known[index][1]

    def _typed(self, index: int, matches: Matches, type_of: Ints) -> Verdicts:
        """A trigger that was found by one of the rule's own types keeps that type."""
        rule, task = self._rules[index], self._task
        names = {*rule.targets}
        if rule.kind == "hedge":
            names = {name for hedge in names for name in task.hedges[hedge].targets}
        is_target = np.array([name in names for name in task.types], bool)
        found_as = pick(type_of, matches.anchor, -1)
        is_own = pick(is_target, found_as, False)
        is_free = (matches.anchor < 0) if rule.kind == "hedge" else ~is_own
        is_same = found_as[:, None] == np.arange(len(is_target))
        row, type_ = np.nonzero(is_target & (is_free[:, None] | is_same))
        match = np.arange(len(row)) if _makes(rule) else row
        on = np.where(is_own, matches.anchor, -1)[row]
        said = Verdicts.of(index, matches[row], match, type_, on)
        return said[self._is_legal(said, type_of)] if _makes(rule) and rule.captures else said

    def _is_legal(self, events: Verdicts, type_of: Ints) -> Bools:
        task, fillers = self._task, pick(type_of, events.arguments, -1)
        _, one, same = np.unique(mix(events.type, *fillers.T), True, True)
        kinds = (column[one].tolist() for column in (events.type, events.roles, fillers))
        legal = [
            self._accepts(
                task.types[type_],
                tuple(
                    (task.roles[r], task.types[t])
                    for r, t in zip(roles, types, strict=True)
                    if t >= 0
                ),
            )
            for type_, roles, types in zip(*kinds, strict=True)
        ]
        return np.array(legal, bool)[same]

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
        if not _makes(rule):
            return Sight(views["all"] if is_anchored(rule.items) else usual, views["all"], usual)
        excluded = (name for c in _trigger_types(rule) if c.negated for name in c.values)
        if {*rule.targets}.isdisjoint(excluded):
            return Sight(usual, usual, usual)
        # `type!=` must not undo the rule once it has made its mention.
        is_own = usual.has_type(rule.targets) & (mentions.rule >= 0)
        return Sight(usual.within(usual.visible & ~is_own), usual, usual)


def _makes(rule: Rule) -> bool:
    return rule.action != "veto" and rule.kind != "hedge"


def _drops_mentions(rule: Rule) -> bool:
    return rule.action == "veto" and rule.kind != "hedge" and not rule.captures


def _trigger_types(rule: Rule) -> list[Check]:
    checks = (check for item in rule.items if item.is_trigger for check in item.test.checks)
    return [check for check in checks if check.attribute == "type"]


def _only_completes(rule: Rule) -> bool:
    """Whether its trigger is always a mention of one of its own types."""
    return is_anchored(rule.items) and any(
        not check.negated and {*check.values} <= {*rule.targets} for check in _trigger_types(rule)
    )


def _types_read(rule: Rule) -> set[str]:
    checks = (leaf for leaf in rule.leaves() if isinstance(leaf, Check))
    tested = {name for check in checks if check.attribute == "type" for name in check.values}
    return tested.union(*(capture.types for capture in rule.captures))
