"""Whether annotated documents have what each of the rules' verdicts is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eventmine_dsl.annotations import Document
from eventmine_dsl.arrays import ints, pick
from eventmine_dsl.detectors.findings import Findings
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.rules.verdicts import Verdict
from eventmine_dsl.text.mentions import Mentions


class Audit:
    """A trigger need only share its head, and a nested event counts by its trigger."""

    def __init__(self, findings: Findings, documents: Sequence[Document]) -> None:
        scene, mentions = findings.scene, findings.scene.mentions
        self._task, gold = scene.task, Gold(scene.task, scene.tokens, documents)
        rows = gold.rows_of(mentions, scene.is_trigger[mentions.type])
        self._referent = pick(gold.referent, rows, -1).tolist()

        places = [(v.first, v.last, v.head, type_) for v in findings.verdicts for type_ in v.types]
        first, last, head, type_ = ints(places).reshape(-1, 4).T
        claimed = replace(Mentions.found(first, last, type_, np.zeros(len(first))), head=head)
        exact, loose = (gold.rows_of(claimed, loosely) >= 0 for loosely in (False, True))
        self._exact = {place for place, found in zip(places, exact, strict=True) if found}
        self._loose = {place for place, found in zip(places, loose, strict=True) if found}

        self._events: defaultdict[int, list[set[tuple[str, int]]]] = defaultdict(list)
        for trigger, roles, targets in zip(*(c.tolist() for c in gold.events[:3]), strict=True):
            arguments = zip(roles, targets, strict=True)
            self._events[trigger].append({(self._task.roles[r], t) for r, t in arguments if r >= 0})
        self._hedges: defaultdict[int, set[tuple[str, str | None]]] = defaultdict(set)
        for d, document in enumerate(documents):
            for attribute in document.attributes:
                self._hedges[gold.referent_of(d, attribute.target)].add(
                    (attribute.name, attribute.value)
                )

    def has_mention(self, verdict: Verdict) -> bool:
        return any(self._referent[mention] >= 0 for mention in verdict.on)

    def has(self, verdict: Verdict) -> bool:
        rule, on = self._task.rules[verdict.rule], [self._referent[m] for m in verdict.on]
        if rule.kind == "hedge":
            hedges = (hedge for referent in on for hedge in self._hedges[referent])
            return any(
                name in rule.targets and rule.value in (None, value) for name, value in hedges
            )
        if not rule.captures:
            is_exact = rule.kind == "entity" and rule.action != "veto"
            places = self._exact if is_exact else self._loose
            return any((*verdict[1:4], type_) in places for type_ in verdict.types)
        ours = {(role, self._referent[mention]) for role, mention in verdict.arguments}
        events = (theirs for referent in on for theirs in self._events[referent])
        return any(ours <= theirs if rule.action == "veto" else ours == theirs for theirs in events)
