"""The multi-argument detector: which combinations of a trigger's links are events."""

from collections.abc import Iterator
from itertools import islice, permutations

import numpy as np

from eventmine_dsl.arrays import (
    Bools,
    Floats,
    Ints,
    any_in_row,
    find,
    ints,
    padded,
    pick,
    ranks,
    spread,
)
from eventmine_dsl.detectors.gold import Gold, event_keys
from eventmine_dsl.detectors.hints import Hints
from eventmine_dsl.detectors.links import are_right
from eventmine_dsl.detectors.loop import Aside, Judge, Question
from eventmine_dsl.features.scene import Combinations, Scene
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.structure.labels import Labeller
from eventmine_dsl.text.symbols import Symbols, mix

_FLOOR = -0.9
_COST = 0.4
MAX_COMBINATIONS = 40  # of one size, for one trigger: those with the best links are kept
_MOST_NUMBERINGS = 6
_LIKELY_VARIANT = 0.4


def keys_of(scene: Scene, x: Combinations, identity: Ints) -> Symbols:
    """Symbols that are equal where events are, given a number for each mention."""
    roles, targets = (
        pick(scene.links.role, x.links, -1),
        pick(identity[scene.links.target], x.links, -1),
    )
    return event_keys(identity[x.trigger], roles, targets, x.partners)


def gold_keys_of(scene: Scene, x: Combinations, gold: Gold) -> Symbols:
    return keys_of(scene, x, gold.identify(scene.mentions, len(scene.names)))


def are_in_gold(scene: Scene, x: Combinations, gold: Gold) -> Bools:
    return np.isin(gold_keys_of(scene, x, gold), gold.event_keys)


def score_combinations(
    scene: Scene, judge: Judge, x: Combinations, hints: Hints
) -> tuple[Floats, Bools]:
    """Each combination's margin, and under a ranker also its margin given that its links are
    right, in columns; and whether it is selected."""
    names, label = _labels(scene, x)
    legal = label[:, None] == np.arange(len(names))
    head, start = scene.mentions.head[x.trigger], scene.tokens.start[scene.mentions.head]
    place = mix(start[x.trigger], pick(mix(start[scene.links.target]), x.links, 0).sum(axis=1))

    def truth(gold: Gold) -> Bools:
        return legal & are_in_gold(scene, x, gold)[:, None]  # type: ignore[no-any-return]

    def has_wrong_part(gold: Gold) -> Bools:
        is_right = pick(are_right(scene, scene.links, gold, gold.link_keys), x.links, True)
        is_trigger = gold.identify(scene.mentions, len(scene.names))[x.trigger] >= 0
        return ~(is_right.all(axis=1) & is_trigger)

    grouping = Aside("(given its links)", lambda gold: any_in_row(truth(gold)), has_wrong_part)
    kind = scene.types[scene.mentions.type[x.trigger]]
    rows = np.arange(len(x))
    question = Question(
        "event",
        "event",
        scene,
        x,
        head,
        names,
        legal,
        truth,
        floor=_FLOOR,
        cost=_COST,
        place=place,
        kind=kind,
        extra=hints.features(mix(rows)),
        asides=[grouping] * judge.options.ranker,
    )
    answer = judge.ask(question)
    margins = np.column_stack([answer.margins[rows, label], answer.asides])
    return margins, answer.selected[rows, label]


def is_weak_variant(scene: Scene, x: Combinations, likelihood: Floats) -> Bools:
    """Whether a likelier combination differs only in roles that the headline score ignores.

    The last ranker learns from that score, so it could not tell such variants apart.
    """
    task, links = scene.task, scene.links
    counts = np.isin(task.roles, task.subtasks[0].roles or task.roles)[links.role]
    core = pick(mix(links.role, mix(links.target)) * counts, x.links, 0).sum(axis=1)
    is_variant = ranks(mix(x.trigger, core), -likelihood) > 0
    return is_variant & (likelihood < _LIKELY_VARIANT)


def _labels(scene: Scene, x: Combinations) -> tuple[list[str], Ints]:
    task, links, type_ = scene.task, scene.links, scene.mentions.type
    if task.options.labels == "shared":
        return ["event"], np.zeros(len(x), np.int64)
    labeller = Labeller(task)
    parts = [
        (task.roles[r], task.types[t])
        for r, t in zip(links.role.tolist(), type_[links.target].tolist(), strict=True)
    ]
    index: dict[str, int] = {}
    labels = []
    for trigger, row in zip(type_[x.trigger].tolist(), x.links.tolist(), strict=True):
        name = labeller.structure(task.types[trigger], (parts[i] for i in row if i >= 0))
        labels.append(index.setdefault(name, len(index)))
    return list(index), ints(labels)


def enumerate_combinations(scene: Scene, judge: Judge, graph: EventGraph) -> Combinations:
    """Grow each trigger's combinations a link at a time, while the graph has one that starts so.

    `scene.links` must be in `canonical_order`.
    """
    mentions, links = scene.mentions, scene.links
    steps, complete, item_of, width = _automaton(graph)
    item = item_of[links.role, mentions.type[links.target]]
    trigger = np.flatnonzero(scene.is_trigger[mentions.type])
    state = mentions.type[trigger]
    worth: Floats = np.zeros(len(trigger))
    chosen, after = np.full((len(trigger), width), -1), np.searchsorted(links.source, trigger)
    found = [(trigger[complete[state]], chosen[complete[state]])]
    for size in range(width):
        row, link = spread(after, np.searchsorted(links.source, trigger, "right"))
        step = find(state[row] * item_of.size + item[link], steps)
        repeats = pick(links.target, chosen[row, :size], -1) == links.target[link, None]
        fits = np.flatnonzero((step >= 0) & ~repeats.any(axis=1))
        worth = worth[row[fits]] + links.margin[link[fits]]
        best = ranks(trigger[row[fits]], -worth) < MAX_COMBINATIONS
        judge.count(
            f"combinations dropped beyond a trigger's best {MAX_COMBINATIONS} of a size",
            (~best).sum(),
        )
        fits, worth = fits[best], worth[best]
        trigger, chosen, after = trigger[row[fits]], chosen[row[fits]], link[fits] + 1
        state, chosen[:, size] = len(scene.types) + step[fits], link[fits]
        found.append((trigger[complete[state]], chosen[complete[state]]))
    trigger, chosen = (np.concatenate(column) for column in zip(*found, strict=True))
    return _numbered(scene, Combinations(trigger, chosen, np.full_like(chosen, -1)))


def canonical_order(scene: Scene) -> Ints:
    """Links by trigger, then as in the graph's structures, then by place in the text."""
    links, mentions = scene.links, scene.mentions
    role = np.argsort(np.argsort(scene.task.roles))[links.role]
    type_ = mentions.type[links.target] * (scene.task.options.structures == "exact")
    return np.lexsort((links.target, mentions.head[links.target], type_, role, links.source))


def _automaton(graph: EventGraph) -> tuple[Ints, Bools, Ints, int]:
    """The graph's structures as a trie: its steps, its final states, its alphabet and its depth.

    An event type's index is its first state, and step i leads to the state after all those plus i.
    """
    task = graph.task
    is_exact = task.options.structures == "exact"
    item_of = (
        np.arange(len(task.roles))[:, None] * len(task.types)
        + np.arange(len(task.types)) * is_exact
    )
    role, type_ = ({name: i for i, name in enumerate(s)} for s in (task.roles, task.types))
    items = item_of.tolist()
    steps: dict[int, int] = {}
    complete, depth = [], 1
    for event_type, structures in graph.structures.items():
        for structure in structures:
            state = type_[event_type]
            for name, filler in structure:
                step = state * item_of.size + items[role[name]][type_[filler]]
                state = steps.setdefault(step, len(task.types) + len(steps))
            complete.append(state)
            depth = max(depth, len(structure))
    return (
        ints(list(steps)),
        np.isin(np.arange(len(task.types) + len(steps)), complete),
        item_of,
        depth,
    )


def _numbered(scene: Scene, x: Combinations) -> Combinations:
    """Where a paired role has several partners to choose from, one combination for each choice."""
    task, width = scene.task, x.links.shape[1]
    for role, partner in task.paired.items():
        if role not in task.roles or partner not in task.roles:
            continue
        roles = pick(scene.links.role, x.links, -1)
        takers, givers = roles == task.roles.index(role), roles == task.roles.index(partner)
        has_choice = takers.any(axis=1) & (givers.sum(axis=1) > 1)
        choices = [
            (row, partners)
            for row in np.flatnonzero(has_choice).tolist()
            for partners in _numberings(x.partners[row], takers[row], givers[row])
        ]
        varied = x[ints([row for row, _ in choices])]
        x = x[~has_choice] + Combinations(
            varied.trigger, varied.links, padded([p for _, p in choices], width)
        )
    return x


def _numberings(partners: Ints, takers: Bools, givers: Bools) -> Iterator[list[int]]:
    for choice in islice(permutations(np.flatnonzero(givers), int(takers.sum())), _MOST_NUMBERINGS):
        numbered = partners.copy()
        numbered[takers] = choice
        yield numbered.tolist()
