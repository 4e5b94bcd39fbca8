"""Where the gold events are lost: the first stage at which each stops being a candidate."""

import numpy as np

from eventmine_dsl.arrays import Bools, any_in_row
from eventmine_dsl.detectors.combinations import gold_keys_of
from eventmine_dsl.detectors.findings import Findings, rounded
from eventmine_dsl.detectors.loop import Learner
from eventmine_dsl.features.scene import Combinations
from eventmine_dsl.text.symbols import mix


def count_losses(findings: Findings, learner: Learner, threshold: float) -> dict[str, int]:
    """Gold events by fate, in the pipeline's order. A nested argument counts by its trigger."""
    gold, scene, asked = learner.gold, findings.scene, learner.asked
    trigger, roles, targets, _ = gold.events
    referent, links = gold.identify(scene.mentions, len(scene.names)), scene.links

    def each_argument(holds: Bools) -> Bools:
        return ~any_in_row(~holds & (roles >= 0))

    def is_among(combinations: Combinations) -> Bools:
        return np.isin(gold.event_keys, gold_keys_of(scene, combinations, gold))

    sentence = gold.tokens.sentence[gold.mentions.first]
    owner, inside = gold.mentions.inside()
    considered = gold.referent[owner[np.isin(inside, asked["trigger"][0].anchor)]]
    pairs = asked["argument"][0].instances.pairs
    pairs = pairs[np.maximum(pairs.source, pairs.target) < len(referent)]
    selected = findings.combinations[findings.events.combination]
    passed = {
        "an argument is in another sentence": each_argument(
            np.isin(mix(targets, sentence[trigger, None]), mix(gold.referent, sentence))
        ),
        "trigger: its word is no candidate": np.isin(trigger, np.append(considered, referent)),
        "trigger: rejected": np.isin(trigger, referent),
        "trigger: an argument's trigger or entity is missed": each_argument(
            np.isin(targets, referent)
        ),
        "argument: too far away, or not in the graph": each_argument(
            np.isin(
                mix(trigger[:, None], targets), mix(referent[pairs.source], referent[pairs.target])
            )
        ),
        "argument: rejected": each_argument(
            np.isin(
                mix(trigger[:, None], roles, targets),
                mix(referent[links.source], links.role, referent[links.target]),
            )
        ),
        "event: the combination is no candidate": is_among(asked["event"][0].instances),
        "event: rejected, or nothing to nest in it": is_among(selected),
        "ranker: below the threshold": is_among(
            selected[rounded(findings.events.confidence) >= threshold]
        ),
    }
    losses, alive = {}, np.ones(len(trigger), bool)
    for cause, holds in passed.items():
        losses[cause] = int((alive & ~holds).sum())
        alive &= holds
    return {**losses, "found": int(alive.sum())}
