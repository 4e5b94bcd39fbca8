"""Applies the rules' verdicts on hedges. A verdict on a trigger holds for all its events."""

import numpy as np

from eventmine_dsl.arrays import Ints, find, ints, join, pick, ranks
from eventmine_dsl.detectors.hedges import Hedges, hedge_labels
from eventmine_dsl.detectors.hints import Hints
from eventmine_dsl.detectors.nesting import Events
from eventmine_dsl.features.scene import Combinations, Scene
from eventmine_dsl.rules.verdicts import Verdicts
from eventmine_dsl.task import Task
from eventmine_dsl.text.symbols import mix


def _rows(task: Task, verdicts: Verdicts, *actions: str) -> Ints:
    """Columns of mention, label and rule."""
    labels, type_of = list(enumerate(hedge_labels(task))), verdicts.mentions.type
    wanted = [rule.kind == "hedge" and rule.action in actions for rule in task.rules]
    rows = [
        (mention, label, verdict.rule)
        for verdict in verdicts.items
        if wanted[verdict.rule]
        for label, (name, value) in labels
        if name in task.rules[verdict.rule].targets
        and task.rules[verdict.rule].value in (None, value)
        for mention in verdict.on
        if task.types[type_of[mention]] in task.hedges[name].targets
    ]
    return ints(rows).reshape(-1, 3).T


def hedge_hints(task: Task, verdicts: Verdicts) -> Hints:
    mention, _, rule = _rows(task, verdicts, "add").tolist()
    return Hints.of(((m,), task.rules[r].name) for m, r in zip(mention, rule, strict=True))


def settle_hedges(
    scene: Scene, verdicts: Verdicts, x: Combinations, events: Events, detected: Hedges | None
) -> tuple[Hedges, Ints]:
    """The hedges, and the rule of each, or -1. A forced hedge is as sure as its event."""
    task = scene.task
    name = ints([[*task.hedges].index(name) for name, _ in hedge_labels(task)])
    vetoed = mix(*_rows(task, verdicts, "veto")[:2])
    said = _rows(task, verdicts, "force", "add")
    forced = said[:, verdicts.binding[said[2]] & ~np.isin(mix(*said[:2]), vetoed)]
    # Where rules force different values, the one that is declared first stands.
    mention, label, rule = forced[:, ranks(mix(forced[0], name[forced[1]]), forced[1]) == 0]
    entities = np.flatnonzero(~scene.is_trigger[scene.mentions.type])
    rows, owner = join(mention, np.append(x.trigger[events.combination], entities))
    event = np.where(owner < len(events), owner, -1)
    hedges = Hedges(event, mention[rows], label[rows], pick(events.confidence, event, 1))
    if detected is None:
        return hedges, rule[rows]
    is_set = np.isin(mix(detected.mention, name[detected.label]), mix(mention, name[label]))
    detected = detected[~is_set & ~np.isin(mix(detected.mention, detected.label), vetoed)]
    proposer = pick(said[2], find(mix(detected.mention, detected.label), mix(*said[:2])), -1)
    return detected + hedges, np.append(proposer, rule[rows])
