"""Relations, found by the argument detector's machinery between any two mentions."""

from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Bools, Floats, Ints, pick, ranks
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.links import Choices, judge_links, lookup_table, pairs_in_sentences
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.detectors.nesting import UNLIKELY, Events
from eventmine_dsl.features.scene import Combinations, Links, Pairs, Scene
from eventmine_dsl.learning.ranker import from_margin
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.text.symbols import Symbols, mix

_OFTEN_ACROSS = 0.1  # a relation that leaves its sentence this often is looked for outside it
_NEAREST_OUTSIDE = 3


@dataclass(frozen=True)
class Relations(Links):
    source_event: Ints  # the event that stands for an end that is a trigger; otherwise -1
    target_event: Ints
    confidence: Floats


def detect_relations(
    scene: Scene, judge: Judge, graph: EventGraph, x: Combinations, events: Events
) -> Relations:
    task, mentions = scene.task, scene.mentions
    surest = np.flatnonzero(ranks(x.trigger[events.combination], -events.confidence) == 0)
    event = np.full(len(mentions), -1)
    event[x.trigger[events.combination[surest]]] = surest
    sure = np.where(scene.is_trigger[mentions.type], pick(events.confidence, event, 0), 1)

    allowed = lookup_table(task, list(task.relations), graph.related)
    across = allowed & judge.recall("relations across sentences", _often_across)
    pairs = pairs_in_sentences(scene, judge, allowed) + _neighbours_outside(
        scene, across, sure > 0.2
    )
    pairs = pairs[np.minimum(sure[pairs.source], sure[pairs.target]) > 0]
    row, role = np.nonzero(allowed[mentions.type[pairs.source], mentions.type[pairs.target]])
    choices = Choices(pairs, row, role, role, list(task.relations), len(mentions), _gold_keys)
    links = judge_links("relation", scene, judge, choices)
    least = np.minimum(sure[links.source], sure[links.target])
    confidence = np.minimum(from_margin(links.margin), least)
    found = Relations(
        links.source,
        links.target,
        links.role,
        links.margin,
        event[links.source],
        event[links.target],
        confidence,
    )
    return found[confidence >= UNLIKELY]


def _gold_keys(gold: Gold) -> Symbols:
    return mix(*gold.relations.T)


def _often_across(gold: Gold) -> Bools:
    first, name, second = gold.relations[(gold.relations >= 0).all(axis=1)].T
    sentence, size = gold.tokens.sentence[gold.mentions.first], len(gold.task.relations)
    leaving = np.bincount(name, sentence[first] != sentence[second], size)
    return leaving > _OFTEN_ACROSS * np.bincount(name, minlength=size)


def _neighbours_outside(scene: Scene, allowed: Bools, usable: Bools) -> Pairs:
    """For each relation, pairs in different sentences with few mentions of its types between."""
    mentions, tokens = scene.mentions, scene.tokens
    in_order = np.argsort(mentions.head, kind="stable")
    found = [np.empty((0, 2), np.int64)]
    for table in allowed.transpose(2, 0, 1):
        rows = in_order[((table | table.T).any(axis=1)[mentions.type] & usable)[in_order]]
        for step in range(1, _NEAREST_OUTSIDE + 1):
            for ends in (
                np.stack([rows[:-step], rows[step:]], 1),
                np.stack([rows[step:], rows[:-step]], 1),
            ):
                (a, b), (a_type, b_type) = mentions.head[ends].T, mentions.type[ends].T
                apart = (tokens.sentence[a] != tokens.sentence[b]) & (
                    tokens.document[a] == tokens.document[b]
                )
                found.append(ends[apart & table[a_type, b_type]])
    return Pairs(*np.unique(np.concatenate(found), axis=0).T)
