"""The argument detector: which role, if any, joins a trigger to each mention near it."""

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, find, ranks
from eventmine_dsl.detectors.hints import Hints
from eventmine_dsl.detectors.links import Choices, judge_links, lookup_table, pairs_in_sentences
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.detectors.triggers import with_missed_mentions
from eventmine_dsl.features.scene import Links, Pairs, Scene
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.structure.labels import Labeller
from eventmine_dsl.task import Task
from eventmine_dsl.text.symbols import mix


def detect_arguments(
    scene: Scene, judge: Judge, graph: EventGraph, proposed: Links, hints: Hints
) -> Links:
    """Links that rules have `proposed` are candidates too, and are left to the ranker if any."""
    detected, scene = len(scene.mentions), with_missed_mentions(scene, judge)
    task, type_ = scene.task, scene.mentions.type
    allowed = lookup_table(task, task.roles, graph.pairs)
    pairs = pairs_in_sentences(scene, judge, allowed)
    row, role = np.nonzero(allowed[type_[pairs.source], type_[pairs.target]])
    if len(proposed):
        pairs, row, role = _with_proposed(pairs, row, role, proposed)
        allowed[type_[proposed.source], type_[proposed.target], proposed.role] = True
    names, label_of = _labels(task, allowed)
    label = label_of[type_[pairs.source[row]], type_[pairs.target[row]], role]
    choices = Choices(pairs, row, role, label, names, detected, lambda gold: gold.link_keys)
    return judge_links("argument", scene, judge, choices, hints, proposed)


def _with_proposed(pairs: Pairs, row: Ints, role: Ints, more: Links) -> tuple[Pairs, Ints, Ints]:
    pairs += Pairs(more.source, more.target)
    pairs = pairs[ranks(mix(pairs.source, pairs.target)) == 0]
    row = np.append(row, find(mix(more.source, more.target), mix(pairs.source, pairs.target)))
    role = np.append(role, more.role)
    is_first = ranks(mix(row, role)) == 0
    return pairs, row[is_first], role[is_first]


def _labels(task: Task, allowed: Bools) -> tuple[list[str], Ints]:
    """The labels, and the index of each (trigger type, argument type, role)'s."""
    labeller, is_typed = Labeller(task), task.options.labels == "typed"
    index: dict[str, int] = {}
    label_of = np.full(allowed.shape, -1)
    for source, target, role in np.argwhere(allowed).tolist():
        owner, name, filler = task.types[source], task.roles[role], task.types[target]
        label = labeller.pair(owner, name, filler) if is_typed else labeller.role(name)
        label_of[source, target, role] = index.setdefault(label, len(index))
    return list(index), label_of
