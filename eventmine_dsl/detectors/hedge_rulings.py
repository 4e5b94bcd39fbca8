"""Applies the rules' verdicts on hedges. A verdict on a trigger holds for all its events."""

import numpy as np

from eventmine_dsl.arrays import Ints, find, ints, join, pick, ranks
from eventmine_dsl.detectors.hedges import Hedges, hedge_labels
from eventmine_dsl.detectors.hints import Hints
from eventmine_dsl.detectors.nesting import Events
from eventmine_dsl.detectors.rulings import Rulings
from eventmine_dsl.features.scene import Combinations, Scene
from eventmine_dsl.rules.verdicts import Verdicts
from eventmine_dsl.task import Task
from eventmine_dsl.text.symbols import mix, symbols


def _rows(task: Task, verdicts: Verdicts, *actions: str) -> Ints:
    """Columns of mention, label and rule."""
    labels = hedge_labels(task)
    says = [
        rule.kind == "hedge"
        and rule.action in actions
        and name in rule.targets
        and rule.value in (None, value)
        for rule in task.rules
        for name, value in labels
    ]
    takes = [type_ in task.hedges[name].targets for type_ in task.types for name, _ in labels]
    by_rule, by_type = (np.array(cells, bool).reshape(-1, len(labels)) for cells in (says, takes))
    row, label = np.nonzero(
        by_rule[verdicts.rule] & by_type[verdicts.type] & (verdicts.on >= 0)[:, None]
    )
    return ints([verdicts.on[row], label, verdicts.rule[row]])


def hedge_hints(task: Task, verdicts: Verdicts) -> Hints:
    mention, label, rule = _rows(task, verdicts, "add")
    return Hints.of(
        task, mix(mention), rule, symbols(name for name, _ in hedge_labels(task))[label]
    )


def settle_hedges(
    scene: Scene, rules: Rulings, x: Combinations, events: Events, detected: Hedges | None
) -> tuple[Hedges, Ints]:
    """The hedges, and the rule of each, or -1. A forced hedge is as sure as its event."""
    task, verdicts = scene.task, rules.verdicts
    name = ints([[*task.hedges].index(name) for name, _ in hedge_labels(task)])
    vetoed = mix(*_rows(task, verdicts, "veto")[:2])
    said = _rows(task, verdicts, "force", "add")
    forced = said[:, rules.binding[said[2]] & ~np.isin(mix(*said[:2]), vetoed)]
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
