"""The hedge detector: the attributes of events, and of entities where the task has any."""

from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints, Table, best_rival, join, pick, ranks
from eventmine_dsl.detectors.combinations import are_in_gold, gold_keys_of
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.hints import Hints
from eventmine_dsl.detectors.loop import Judge, Question
from eventmine_dsl.detectors.nesting import UNLIKELY, Events
from eventmine_dsl.features.scene import Combinations, Scene
from eventmine_dsl.learning.ranker import from_margin, probability
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.task import Task
from eventmine_dsl.text.symbols import mix, symbols

_FLOOR = -0.9
_COST = 2.0


@dataclass(frozen=True)
class Hedges(Table):
    event: Ints  # or -1, on an entity
    mention: Ints  # the entity, or the event's trigger
    label: Ints  # index into `hedge_labels`
    confidence: Floats  # that the event is right and has the hedge


def hedge_labels(task: Task) -> list[tuple[str, str | None]]:
    return [
        (name, value) for name, hedge in task.hedges.items() for value in hedge.values or [None]
    ]


def detect_hedges(
    scene: Scene, judge: Judge, graph: EventGraph, x: Combinations, events: Events, hints: Hints
) -> Hedges:
    task, mentions, labels = scene.task, scene.mentions, hedge_labels(scene.task)
    allowed = np.array(
        [[graph.accepts_hedge(*label, t) for label in labels] for t in task.types], bool
    )
    entities = np.flatnonzero((allowed.any(axis=1) & ~scene.is_trigger)[mentions.type])
    blank = np.full((len(entities), x.links.shape[1]), -1)
    used, of_event = np.unique(events.combination, return_inverse=True)
    x = x[used] + Combinations(entities, blank, blank)
    head, legal = mentions.head[x.trigger], allowed[mentions.type[x.trigger]]

    def truth(gold: Gold) -> Bools:
        keys = gold_keys_of(scene, x, gold)
        hedged = [np.isin(keys, gold.hedged(*label)) for label in labels]
        return np.array(hedged, bool).reshape(len(labels), len(x)).T

    def is_wrong(gold: Gold) -> Bools:
        """A wrong event says nothing about hedges, if a ranker judges the event itself."""
        is_event = np.arange(len(x)) < len(used)
        unknown = ~are_in_gold(scene, x, gold)
        return (is_event & unknown & task.options.ranker)[:, None]

    names = [name if value is None else f"{name}={value}" for name, value in labels]
    question = Question(
        "hedge",
        "hedge",
        scene,
        x,
        head,
        names,
        legal,
        truth,
        unsure=is_wrong,
        floor=_FLOOR,
        cost=_COST,
        place=mix(scene.tokens.start[head]),
        extra=hints.features(mix(x.trigger)),
    )
    answer = judge.ask(question)
    row, label = np.nonzero(answer.selected)
    margin = answer.margins[row, label]
    chance = from_margin(margin)
    if task.options.ranker:
        is_valued = np.array([value is not None for _, value in labels], bool)[label]
        rivals = (best_rival(group, margin, -1) for group in (row, mix(head[row], label)))
        log_odds = judge.rank(
            "hedge",
            np.column_stack([margin, *rivals, is_valued]).astype(np.float32),
            head[row],
            lambda gold: truth(gold)[row, label],
            lambda gold: is_wrong(gold)[row, 0],
        )
        chance = probability(log_odds)

    attribute = symbols(name for name, _ in labels)[label]
    best = np.flatnonzero(ranks(mix(row, attribute), -margin) == 0)  # one value for each
    owner, found = join(np.append(of_event, len(used) + np.arange(len(entities))), row[best])
    found, event = best[found], np.where(owner < len(events), owner, -1)
    combine = np.multiply if task.options.ranker else np.minimum
    confidence = combine(pick(events.confidence, event, 1), chance[found])
    hedges = Hedges(event, x.trigger[row[found]], label[found], confidence)
    return hedges[confidence >= UNLIKELY]
