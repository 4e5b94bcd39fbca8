"""Applies the rules' verdicts to each stage's candidates: signature > veto > force > SVM."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints, Table, find, ints, join, pick, ranks
from eventmine_dsl.detectors.combinations import keys_of
from eventmine_dsl.detectors.hints import NO_HINTS, Hints
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.features.scene import Combinations, Links, Scene
from eventmine_dsl.rules.referee import Referee, binding_rules
from eventmine_dsl.rules.verdicts import NO_VERDICTS, Verdicts
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import CERTAIN
from eventmine_dsl.text.symbols import mix


@dataclass(frozen=True)
class Marks(Table):
    """What the rules say about each combination."""

    rule: Ints  # the rule that it comes from, or -1
    is_forced: Bools
    is_proposed: Bools
    is_unaided: Bools  # proposed, with no mention in it that only an SVM found
    is_vetoed: Bools


class Rulings:
    """Its methods are called in the order of the stages. With no rules, none changes anything."""

    def __init__(self, graph: EventGraph, scene: Scene, judge: Judge) -> None:
        self._graph, self._scene, self._judge, self._task = graph, scene, judge, graph.task
        rules = graph.task.rules
        self.verdicts, self.binding = NO_VERDICTS, binding_rules(graph.task, judge.has_svms)
        self._vetoes = np.array([rule.action == "veto" for rule in rules], bool)
        self._on_events = np.array([rule.kind == "event" for rule in rules], bool)
        self._has_roles = np.array([bool(rule.captures) for rule in rules], bool)
        self._adds = ~self.binding & ~self._vetoes

    @cached_property
    def _referee(self) -> Referee:
        return Referee(self._graph, self._scene.parse, self.binding, self._judge.tally)

    def trigger_hints(self) -> Hints:
        if not self._adds.any():
            return NO_HINTS
        said = self._referee.proposals(self._scene.names)
        return Hints.of(self._task, mix(said.head), said.rule, self._scene.types[said.type])

    def settle_mentions(self) -> None:
        """Run the rules on the detected mentions, which they may add to and drop."""
        if self._task.rules:
            scene = self._scene
            settled = self._referee.settle(scene.mentions, len(scene.names), self._score)
            scene.mentions, names, self.verdicts = settled
            scene.names = scene.mentions[np.arange(names)]

    def _score(self, heads: Ints, types: Ints) -> Floats:
        """The margins of proposed mentions. With a ranker to come, even a low one goes on."""
        margin = np.full(len(heads), -np.inf)
        if not self._adds.any():
            return margin
        question, answer = self._judge.asked["trigger"]
        known = self._judge.knowledge.detectors["trigger"].classifier.labels
        labels = [question.labels.index(s) if s in known else -1 for s in self._task.types]
        row, label = find(heads, question.anchor), ints(labels)[types]
        is_scored, goes_on = (row >= 0) & (label >= 0), self._judge.options.ranker
        # A word is unscored if its rule needed a trigger that was only found since.
        margin[(label >= 0) & goes_on] = question.floor
        cells = row[is_scored], label[is_scored]
        scores = np.maximum(answer.margins[cells], -CERTAIN)
        margin[is_scored] = np.where(answer.selected[cells] | goes_on, scores, -np.inf)
        return margin

    def _is_vetoed(self, triggers: Ints, roles: Ints, arguments: Ints) -> Bools:
        """Whether each event has all the arguments that a veto on its trigger names."""
        vetoes = self.verdicts[(self._vetoes & self._has_roles)[self.verdicts.rule]]
        event, veto = join(triggers, vetoes.on)
        named = vetoes[veto]
        same = named.arguments[:, :, None] == arguments[event, None]
        same &= named.roles[:, :, None] == roles[event, None]
        has_all = (same.any(axis=2) | (named.arguments < 0)).all(axis=1)
        return np.bincount(event[has_all], minlength=len(triggers)) > 0

    @cached_property
    def _events(self) -> Verdicts:
        """Forced ones first. A trigger in no rule's event may be one by itself.

        That is forced if no SVM knows its type, and proposed if training saw it with no arguments.
        """
        said, graph = self.verdicts, self._graph
        said = said[(self._on_events & ~self._vetoes)[said.rule] & (said.on >= 0)]
        if not len(said):
            return said
        has_roles, binds = self._has_roles[said.rule], self.binding[said.rule]
        types, seen = self._task.types, graph.structures
        is_unknown = np.array([t not in seen and graph.accepts(t, ()) for t in types])[said.type]
        was_bare = np.array([() in seen.get(t, ()) for t in types])[said.type]
        stands = np.where(binds, is_unknown, was_bare) & ~np.isin(said.on, said.on[has_roles])
        is_kept = (has_roles | stands) & ~self._is_vetoed(said.on, said.roles, said.arguments)
        return said[is_kept & binds] + said[is_kept & ~binds]

    def _links(self, rules: Bools) -> tuple[Links, Ints]:
        """The links of those rules' events, and the rule of each."""
        events = self._events
        row, place = np.nonzero((events.arguments >= 0) & rules[events.rule, None])
        ends = events.on[row], events.arguments[row, place]
        margin = np.full(len(row), CERTAIN, np.float32)
        return Links(*ends, events.roles[row, place], margin), events.rule[row]

    def link_proposals(self) -> tuple[Links, Hints]:
        links, rule = self._links(self._adds)
        role = self._scene.exact_roles[links.role]
        return links, Hints.of(self._task, mix(links.source, links.target), rule, role)

    def with_forced_links(self, links: Links) -> Links:
        forced, _ = self._links(self.binding)
        if not len(forced):
            return links
        both = forced + links
        return both[ranks(both.key) == 0]

    def with_combinations(self, x: Combinations) -> tuple[Combinations, Marks, Hints]:
        """With the rules' own events, whether or not training saw their structures."""
        marks, hints = Marks(np.full(len(x), -1), *np.zeros((4, len(x)), bool)), NO_HINTS
        if len(self._events):
            own, rule = self._combinations()
            width = max(x.links.shape[1], own.links.shape[1])
            x = _widened(x, width) + _widened(own, width)
            keys = keys_of(self._scene, x, np.arange(len(self._scene.mentions)))
            is_first, own_keys = ranks(keys) == 0, keys[len(x) - len(own) :]
            x, keys, binds = x[is_first], keys[is_first], self.binding[rule]
            hints = Hints.of(self._task, mix(find(own_keys[~binds], keys)), rule[~binds])
            is_forced, is_proposed = (np.isin(keys, own_keys[some]) for some in (binds, ~binds))
            is_unaided = is_proposed & ~is_forced & self._needs_no_svm(x)
            said = is_forced, is_proposed, is_unaided, np.zeros(len(x), bool)
            marks = Marks(pick(rule, find(keys, own_keys), -1), *said)
        if (self._vetoes & self._has_roles).any():
            links = self._scene.links
            fillers = (pick(column, x.links, -1) for column in (links.role, links.target))
            marks = replace(marks, is_vetoed=self._is_vetoed(x.trigger, *fillers))
        return x, marks, hints

    def _needs_no_svm(self, x: Combinations) -> Bools:
        scene = self._scene
        is_known = (scene.mentions.rule >= 0) | (np.arange(len(scene.mentions)) < len(scene.names))
        return is_known[x.trigger] & pick(is_known[scene.links.target], x.links, True).all(axis=1)

    def _combinations(self) -> tuple[Combinations, Ints]:
        """The rules' events whose links have all come this far, and the rule of each."""
        events, links = self._events, self._scene.links
        is_filled = events.arguments >= 0
        link = find(mix(events.on[:, None], events.arguments, events.roles), links.key)
        is_whole = ((link >= 0) == is_filled).all(axis=1)
        order = np.argsort(np.where(is_filled, link, len(links)), axis=1, kind="stable")
        order = order[is_whole, : is_filled.sum(axis=1).max()]
        link, numbers = (np.take_along_axis(c[is_whole], order, 1) for c in (link, events.numbers))
        partners = _partners(self._task, pick(links.role, link, -1), numbers)
        return Combinations(events.on[is_whole], link, partners), events.rule[is_whole]

    def evidence(self, values: Floats, x: Combinations, marks: Marks) -> Floats:
        """For the rankers: whether `add` rules propose the event, a rival, or only its trigger."""
        if not (is_adding := self._adds & self._on_events).any():
            return values
        has_proposal = np.isin(x.trigger, x.trigger[marks.is_proposed])
        is_trigger = np.isin(x.trigger, self.verdicts.on[is_adding[self.verdicts.rule]])
        return np.column_stack(
            [values, marks.is_proposed, marks.is_unaided, has_proposal, is_trigger]
        )


def _widened(x: Combinations, width: int) -> Combinations:
    padding = np.full((len(x), width - x.links.shape[1]), -1)
    return Combinations(x.trigger, np.hstack([x.links, padding]), np.hstack([x.partners, padding]))


def _partners(task: Task, roles: Ints, numbers: Ints) -> Ints:
    """A paired role goes with the partner that has its number, or else with the next free one."""
    partners = np.full(roles.shape, -1)
    for taker, giver in task.paired.items():
        takes, gives = (pick(np.array(task.roles) == s, roles, False) for s in (taker, giver))
        for row, place in np.argwhere(takes & (gives.sum(axis=1) > 1)[:, None]):
            partners[row, place] = min(
                (numbers[row, i] != numbers[row, place], i in partners[row], i)
                for i in np.flatnonzero(gives[row])
            )[-1]
    return partners
