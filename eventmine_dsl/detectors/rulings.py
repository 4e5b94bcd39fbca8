"""Applies the rules' verdicts to each stage's candidates: signature > veto > force > SVM."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints, Table, find, ints, padded, pick, ranks
from eventmine_dsl.detectors.combinations import keys_of
from eventmine_dsl.detectors.hints import NO_HINTS, Hints
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.features.scene import Combinations, Links, Scene
from eventmine_dsl.rules.matching import Fillers
from eventmine_dsl.rules.stock import Score
from eventmine_dsl.rules.verdicts import Referee, Verdict, Verdicts
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import CERTAIN
from eventmine_dsl.text.symbols import Symbols, mix, symbols


@dataclass(frozen=True)
class Marks(Table):
    """What the rules say about each combination."""

    rule: Ints  # the rule that it comes from, or -1
    is_forced: Bools
    is_proposed: Bools
    is_vetoed: Bools


class Rulings:
    """Its methods are called in the order of the stages. With no rules, none changes anything."""

    def __init__(self, graph: EventGraph, scene: Scene, judge: Judge) -> None:
        self._graph, self._scene, self._judge, self._task = graph, scene, judge, graph.task
        self._rules = graph.task.rules
        self.verdicts = Verdicts(scene.mentions, len(scene.names), [], np.zeros(0, bool))
        self.has_add_rules = judge.has_svms and any(r.action == "add" for r in self._rules)

    @cached_property
    def _referee(self) -> Referee:
        return Referee(self._graph, self._scene.parse, self._judge.has_svms, self._judge.tally)

    def trigger_hints(self) -> Hints:
        if not self.has_add_rules:
            return NO_HINTS
        claims = self._referee.proposals(self._scene.names)
        return Hints.of(((c.head,), self._said(c.rule, self._task.types[c.type])) for c in claims)

    def _said(self, rule: int, label: str) -> str:
        return f"{self._rules[rule].name} says {label}"

    def settle_mentions(self) -> None:
        """Run the rules on the detected mentions, which they may add to and drop."""
        if self._rules:
            scene = self._scene
            self.verdicts = self._referee.verdicts(scene.mentions, len(scene.names), self._score())
            scene.mentions = self.verdicts.mentions
            scene.names = scene.mentions[np.arange(self.verdicts.names)]

    def _score(self) -> Score:
        """The margins of proposed mentions. With a ranker to come, even a low one goes on."""
        if not self.has_add_rules:
            return lambda head, type_: None
        question, answer = self._judge.asked["trigger"]
        row = dict(zip(question.anchor.tolist(), range(len(question.anchor)), strict=True))
        known = self._judge.knowledge.detectors["trigger"].classifier.labels
        label = {self._task.types.index(s): i for i, s in enumerate(question.labels) if s in known}

        def score(head: int, type_: int) -> float | None:
            if type_ not in label:
                return None
            if head not in row:  # the rule needed a trigger that was only found since
                return question.floor if self._judge.options.ranker else None
            margin = float(answer.margins[row[head], label[type_]])
            is_passed = self._judge.options.ranker or answer.selected[row[head], label[type_]]
            return max(margin, -CERTAIN) if is_passed else None

        return score

    def _with(self, action: str) -> Iterator[Verdict]:
        """The verdicts of rules that name roles."""
        wanted = [rule.action == action and bool(rule.captures) for rule in self._rules]
        return (verdict for verdict in self.verdicts.items if wanted[verdict.rule])

    @cached_property
    def _vetoes(self) -> dict[int, list[set[tuple[str, int]]]]:
        found = defaultdict(list)
        for verdict in self._with("veto"):
            for trigger in verdict.on:
                found[trigger].append({filler[:2] for filler in verdict.arguments})
        return dict(found)

    def _is_vetoed(self, trigger: int, arguments: set[tuple[str, int]]) -> bool:
        return any(veto <= arguments for veto in self._vetoes.get(trigger, ()))

    @cached_property
    def _events(self) -> list[Verdict]:
        """A forced trigger of a type that no SVM knows is an event by itself, if it may be."""
        events = [v for action in ("force", "add") for v in self._with(action) if v.on]
        taken, graph, types = {v.on for v in events}, self._graph, self._task.types
        alone = [name not in graph.structures and graph.accepts(name, ()) for name in types]
        events += [
            v
            for v in self.verdicts.items
            if self.verdicts.binding[v.rule] and self._rules[v.rule].kind == "event"
            if v.on and v.on not in taken and alone[v.types[0]]
        ]
        return [v for v in events if not self._is_vetoed(*v.on, {f[:2] for f in v.arguments})]

    def _links(self, binding: bool) -> tuple[Links, list[int]]:
        """The links of the rules' events, and the rule of each."""
        role = {name: i for i, name in enumerate(self._task.roles)}
        rows = [
            (v.on[0], filler.mention, role[filler.role], v.rule)
            for v in self._events
            if self.verdicts.binding[v.rule] == binding
            for filler in v.arguments
        ]
        source, target, roles, rule = ints(rows).reshape(-1, 4).T
        return Links(source, target, roles, np.full(len(rows), CERTAIN, np.float32)), rule.tolist()

    def link_proposals(self) -> tuple[Links, Hints]:
        links, rules = self._links(binding=False)
        roles = (self._task.roles[role] for role in links.role.tolist())
        said = symbols(map(self._said, rules, roles))
        return links, Hints(mix(links.source, links.target), said)

    def with_forced_links(self, links: Links) -> Links:
        forced, _ = self._links(binding=True)
        both = forced + links
        return both[ranks(_link_keys(both)) == 0] if len(forced) else links

    def with_combinations(self, x: Combinations) -> tuple[Combinations, Marks, Hints]:
        """With the rules' own events, whether or not training saw their structures."""
        own, rule = self._combinations(x.links.shape[1])
        marks = Marks(np.full(len(x), -1), *np.zeros((3, len(x)), bool))
        hints = NO_HINTS
        if len(own):
            padding = ((0, 0), (0, own.links.shape[1] - x.links.shape[1]))
            wide = (np.pad(column, padding, constant_values=-1) for column in (x.links, x.partners))
            x = Combinations(x.trigger, *wide) + own
            keys = keys_of(self._scene, x, np.arange(len(self._scene.mentions)))
            is_first, own_keys = ranks(keys) == 0, keys[-len(own) :]
            x, keys, binds = x[is_first], keys[is_first], self.verdicts.binding[rule]
            rows = find(own_keys[~binds], keys)
            hints = Hints(mix(rows), symbols(self._rules[i].name for i in rule[~binds].tolist()))
            marks = Marks(
                pick(rule, find(keys, own_keys), -1),
                np.isin(keys, own_keys[binds]),
                np.isin(keys, own_keys[~binds]),
                np.zeros(len(x), bool),
            )
        return x, replace(marks, is_vetoed=self._vetoed(x)), hints

    def _combinations(self, width: int) -> tuple[Combinations, Ints]:
        links, roles = self._scene.links, self._task.roles
        if not self._events:
            return Combinations(links.source[:0], *np.full((2, 0, width), -1)), ints([])
        columns = links.source.tolist(), links.role.tolist(), links.target.tolist()
        row_of = {(a, roles[r], b): i for i, (a, r, b) in enumerate(zip(*columns, strict=True))}
        kept, chosen, partners = [], [], []
        for verdict in self._events:
            rows = sorted((row_of.get((*verdict.on, *f[:2]), -1), f) for f in verdict.arguments)
            if not rows or rows[0][0] >= 0:
                kept.append(verdict)
                chosen.append([row for row, _ in rows])
                partners.append(partners_of(self._task, tuple(filler for _, filler in rows)))
        width = max([width, *map(len, chosen)])
        triggers = ints([verdict.on[0] for verdict in kept])
        x = Combinations(triggers, padded(chosen, width), padded(partners, width))
        return x, ints([verdict.rule for verdict in kept])

    def _vetoed(self, x: Combinations) -> Bools:
        links, vetoed = self._scene.links, np.zeros(len(x), bool)
        for row in np.flatnonzero(np.isin(x.trigger, list(self._vetoes))).tolist():
            own = x.links[row][x.links[row] >= 0]
            arguments = {(self._task.roles[links.role[i]], int(links.target[i])) for i in own}
            vetoed[row] = self._is_vetoed(int(x.trigger[row]), arguments)
        return vetoed

    def evidence(self, values: Floats, x: Combinations, marks: Marks) -> Floats:
        """For the rankers: whether `add` rules propose the event, its trigger, or a rival."""
        if not self.has_add_rules:
            return values
        has_proposal = np.isin(x.trigger, x.trigger[marks.is_proposed])
        triggers = [v.on[0] for v in self.verdicts.items if v.on and self._proposes(v.rule)]
        columns = marks.is_proposed, has_proposal, np.isin(x.trigger, triggers)
        return np.column_stack([values, *columns])

    def _proposes(self, rule: int) -> bool:
        return self._rules[rule].action == "add" and self._rules[rule].kind == "event"


def _link_keys(links: Links) -> Symbols:
    return mix(links.source, links.target, links.role)


def partners_of(task: Task, arguments: Fillers) -> list[int]:
    """A paired role goes with the partner that has its number, or else with the next free one."""
    partners: list[int] = []
    for filler in arguments:
        givers = [
            i for i, other in enumerate(arguments) if other.role == task.paired.get(filler.role)
        ]
        choices = [
            ((arguments[i].number or "1") != (filler.number or "1"), i in partners, i)
            for i in givers
        ]
        partners.append(min(choices)[-1] if len(givers) > 1 else -1)
    return partners
