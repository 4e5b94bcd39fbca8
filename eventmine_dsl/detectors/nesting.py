"""From combinations, whose arguments are mentions, to events, whose arguments may be events."""

from dataclasses import dataclass, replace

import numpy as np

from eventmine_dsl.annotations import MAX_NESTING
from eventmine_dsl.arrays import Bools, Floats, Ints, Table, find, join, pick, ranks
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.features.scene import Combinations, Scene
from eventmine_dsl.text.symbols import mix

MAX_EVENTS = 64  # nested events on one trigger
UNLIKELY = 0.02  # the least probability that is worth carrying on
LIKELY = 0.5


@dataclass(frozen=True)
class Events(Table):
    """Each event comes after the events in it."""

    combination: Ints
    children: Ints  # for each of the combination's links: an event's row, or -1
    depth: Ints
    confidence: Floats

    def no_surer_than_children(self, confidence: Floats) -> "Events":
        """So that no threshold drops an event and keeps its parent."""
        for _ in range(self.depth.max(initial=0)):
            confidence = np.minimum(confidence, pick(confidence, self.children, 1).min(axis=1))
        return replace(self, confidence=confidence)

    def with_forced(self, is_forced: Bools) -> "Events":
        """Make forced events certain, and with them the events in them.

        A forced combination has one event for each choice of children. Those with likely
        children stay, or else the best.
        """
        if not is_forced.any():
            return self
        is_best = ranks(self.combination, -self.confidence) == 0
        certain, rounds = is_forced & (is_best | (self.confidence >= LIKELY)), self.depth.max() + 1
        for _ in range(rounds):
            inside = self.children[certain]
            certain[inside[inside >= 0]] = True
            certain |= is_forced & pick(certain, self.children, True).all(axis=1)
        kept = certain | ~is_forced
        for _ in range(rounds):
            kept &= pick(kept, self.children, True).all(axis=1)
        children = pick(np.cumsum(kept) - 1, self.children, -1)
        confidence = np.where(certain, np.float32(1), self.confidence)
        return replace(self, children=children, confidence=confidence)[kept]


def nest(scene: Scene, judge: Judge, x: Combinations, likelihood: Floats) -> Events:
    """Build from the innermost events outwards. No event contains one of its own trigger."""
    targets = pick(scene.links.target, x.links, -1)
    inner = np.where(pick(scene.is_trigger[scene.mentions.type], targets, False), targets, -1)
    order = np.argsort(-likelihood, kind="stable")
    order = order[likelihood[order] >= UNLIKELY]
    is_flat = (inner[order] < 0).all(axis=1)
    combination, waiting = order[is_flat], order[~is_flat]
    children, depth = inner[combination], np.zeros(len(combination), np.int64)
    chance = likelihood[combination].astype(np.float64)
    event_in, trigger_in = np.arange(len(combination)), x.trigger[combination]  # at any depth
    room, newest = np.full(len(scene.mentions), MAX_EVENTS), 0
    for level in range(1, MAX_NESTING + 1):
        trigger = x.trigger[combination]
        own = waiting[np.isin(inner[waiting], trigger[newest:]).any(axis=1)]
        chosen, inside = inner[own], mix(event_in, trigger_in)
        for place in np.flatnonzero((chosen >= 0).any(axis=0)):
            row, child = join(chosen[:, place], np.append(-1, trigger))
            own, chosen, child = own[row], chosen[row], child - 1
            chosen[:, place] = child
            fits = likelihood[own] * pick(chance, child, 1) ** 0.5 >= UNLIKELY
            fits &= find(mix(child, x.trigger[own]), inside) < 0
            fits[fits] = ranks(own[fits]) < MAX_EVENTS**2
            own, chosen = own[fits], chosen[fits]
        is_new = chosen.max(axis=1) >= newest
        own, chosen = own[is_new], chosen[is_new]
        spare = room[x.trigger[own]] - ranks(x.trigger[own])
        what = f"triggers with more than {MAX_EVENTS} nested events to choose from"
        judge.count(what, (spare == 0).sum())
        room -= np.bincount(x.trigger[own], minlength=len(room))
        own, chosen, newest = own[spare > 0], chosen[spare > 0], len(combination)
        if not len(own) or level == MAX_NESTING:
            judge.count(f"events nested more than {MAX_NESTING} deep", len(own))
            break
        parent, column = np.nonzero(chosen >= 0)
        slot, deeper = join(chosen[parent, column], event_in)
        event = newest + np.append(np.arange(len(own)), parent[slot])
        held = np.append(x.trigger[own], trigger_in[deeper])
        is_first = ranks(mix(event, held)) == 0
        event_in, trigger_in = (
            np.append(event_in, event[is_first]),
            np.append(trigger_in, held[is_first]),
        )
        chance = np.append(chance, likelihood[own] * pick(chance, chosen, 1).min(axis=1) ** 0.5)
        combination, children = np.append(combination, own), np.vstack([children, chosen])
        depth = np.append(depth, np.full(len(own), level))
    events = Events(combination, children, depth, likelihood[combination])
    return events.no_surer_than_children(events.confidence)
