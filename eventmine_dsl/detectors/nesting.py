"""From combinations, whose arguments are mentions, to events, whose arguments may be events."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from eventmine_dsl.annotations import MAX_NESTING
from eventmine_dsl.arrays import Bools, Floats, Ints, Table, ints, padded, pick, ranks
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.features.scene import Combinations, Scene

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
    trigger_of, likely, blank = x.trigger.tolist(), likelihood.tolist(), [-1] * inner.shape[1]

    combination: list[int] = order[is_flat].tolist()
    children, depth = [blank] * len(combination), [0] * len(combination)
    chance = [likely[c] for c in combination]
    triggers_in = [{trigger_of[c]} for c in combination]
    on_trigger: defaultdict[int, list[int]] = defaultdict(list, {-1: [-1]})
    waiting = list(zip(order[~is_flat].tolist(), inner[order[~is_flat]].tolist(), strict=True))
    nested_on: defaultdict[int, int] = defaultdict(int)
    newest = 0
    for level in range(1, MAX_NESTING):
        grown = set()
        for event in range(newest, len(combination)):
            on_trigger[trigger_of[combination[event]]].append(event)
            grown.add(trigger_of[combination[event]])
        if not grown:
            break
        previous, newest = newest, len(combination)
        for c, arguments in waiting:
            if grown.isdisjoint(arguments):
                continue
            trigger = trigger_of[c]
            for choice in islice(product(*(on_trigger[a] for a in arguments)), MAX_EVENTS**2):
                inside = [event for event in choice if event >= 0]
                joint = likely[c] * min(chance[event] for event in inside) ** 0.5
                if (
                    max(inside) < previous
                    or joint < UNLIKELY
                    or any(trigger in triggers_in[e] for e in inside)
                ):
                    continue
                if nested_on[trigger] >= MAX_EVENTS:
                    judge.count(
                        f"triggers with more than {MAX_EVENTS} nested events to choose from",
                        nested_on[trigger] == MAX_EVENTS,
                    )
                    nested_on[trigger] += 1
                    break
                nested_on[trigger] += 1
                combination.append(c)
                children.append(list(choice))
                depth.append(level)
                chance.append(joint)
                triggers_in.append({trigger}.union(*(triggers_in[event] for event in inside)))
    rows = ints(combination)
    events = Events(rows, padded(children, len(blank)), ints(depth), likelihood[rows])
    return events.no_surer_than_children(events.confidence)
