"""The argument detector: which role, if any, joins a trigger to each mention near it."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, find, join, ranks
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.hints import NO_HINTS, Hints
from eventmine_dsl.detectors.loop import Answer, Judge, Question
from eventmine_dsl.features.pairs import Ends
from eventmine_dsl.features.scene import Links, Pairs, Scene
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.task import Task
from eventmine_dsl.text.symbols import Symbols, mix

GoldKeys = Callable[[Gold], Symbols]
FLOOR = -0.6
COST = 1.0
MAX_PAIRS = 60  # for one trigger: the nearest are kept


def lookup_table(
    task: Task, names: Sequence[str], triples: Iterable[tuple[str, str, str]]
) -> Bools:
    """By source type, target type and name: whether the graph has that edge."""
    type_, name = ({s: i for i, s in enumerate(strings)} for strings in (task.types, names))
    table = np.zeros((len(type_), len(type_), len(name)), bool)
    for source, middle, target in triples:
        table[type_[source], type_[target], name[middle]] = True
    return table


def pairs_in_sentences(scene: Scene, judge: Judge, allowed: Bools) -> Pairs:
    """Every two mentions of a sentence whose types the table allows."""
    mentions = scene.mentions
    sentence = scene.tokens.sentence[mentions.head]
    sources = np.flatnonzero(allowed.any(axis=(1, 2))[mentions.type])
    rows, target = join(sentence[sources], sentence)
    pairs = Pairs(sources[rows], target)
    is_allowed = allowed.any(axis=2)[mentions.type[pairs.source], mentions.type[pairs.target]]
    pairs = pairs[is_allowed & (pairs.source != pairs.target)]
    a, b = mentions.head[pairs.source], mentions.head[pairs.target]
    distance = scene.paths.distance(a, b)
    near = distance <= judge.options.longest_path
    is_kept = ranks(pairs.source[near], (distance * 256 + np.abs(a - b))[near]) < MAX_PAIRS
    judge.count(f"pairs dropped beyond a mention's nearest {MAX_PAIRS}", (~is_kept).sum())
    return pairs[near][is_kept]


def detect_arguments(
    scene: Scene, judge: Judge, graph: EventGraph, proposed: Links, hints: Hints
) -> Links:
    """Links that rules have `proposed` are candidates too, and are left to the ranker if any."""
    task, type_ = scene.task, scene.mentions.type
    allowed = lookup_table(task, task.roles, graph.pairs)
    pairs = pairs_in_sentences(scene, judge, allowed)
    row, role = np.nonzero(allowed[type_[pairs.source], type_[pairs.target]])
    if len(proposed):
        pairs, row, role = _with_proposed(pairs, row, role, proposed)
        allowed[type_[proposed.source], type_[proposed.target], proposed.role] = True
    names, label_of = _labels(task, allowed)
    label = label_of[type_[pairs.source[row]], type_[pairs.target[row]], role]
    links = Links(pairs.source[row], pairs.target[row], role, np.zeros(len(row), np.float32))
    answer = ask_about_links(
        "argument", scene, judge, pairs, links, row, label, names, lambda g: g.link_keys, hints
    )
    links = Links(links.source, links.target, role, answer.margins[row, label])
    keys = (mix(each.source, each.target, each.role) for each in (links, proposed))
    goes_on = np.isin(*keys) & np.isfinite(links.margin) & judge.options.ranker
    return links[answer.selected[row, label] | goes_on]


def _with_proposed(pairs: Pairs, row: Ints, role: Ints, more: Links) -> tuple[Pairs, Ints, Ints]:
    pairs += Pairs(more.source, more.target)
    pairs = pairs[ranks(mix(pairs.source, pairs.target)) == 0]
    row = np.append(row, find(mix(more.source, more.target), mix(pairs.source, pairs.target)))
    role = np.append(role, more.role)
    is_first = ranks(mix(row, role)) == 0
    return pairs, row[is_first], role[is_first]


def link_truth(scene: Scene, links: Links, gold: Gold, gold_keys: GoldKeys) -> Bools:
    referent = gold.identify(scene.mentions, len(scene.names))
    return np.isin(mix(referent[links.source], links.role, referent[links.target]), gold_keys(gold))


def ask_about_links(
    stage: str,
    scene: Scene,
    judge: Judge,
    pairs: Pairs,
    links: Links,
    row: Ints,
    label: Ints,
    names: Sequence[str],
    gold_keys: GoldKeys,
    hints: Hints = NO_HINTS,
) -> Answer:
    """Each possible link is one (row of `pairs`, label)."""

    def cells(chosen: Bools | slice) -> Bools:
        table = np.zeros((len(pairs), len(names)), bool)
        table[row[chosen], label[chosen]] = True
        return table

    def truth(gold: Gold) -> Bools:
        return cells(link_truth(scene, links, gold, gold_keys))

    ends = Ends.of(scene, pairs)
    place = mix(scene.tokens.start[ends.a], scene.tokens.start[ends.b])
    legal = cells(slice(None))
    return judge.ask(
        Question(
            stage,
            "pair",
            scene,
            ends,
            ends.a,
            names,
            legal,
            truth,
            None,
            FLOOR,
            COST,
            place,
            ends.a_kind,
            hints.features(mix(pairs.source, pairs.target)),
        )
    )


def _labels(task: Task, allowed: Bools) -> tuple[list[str], Ints]:
    """The labels, and the index of each (trigger type, argument type, role)'s."""
    triggers, roles, arguments = (
        task.generalised(s, "labels") for s in ("triggers", "roles", "arguments")
    )
    index: dict[str, int] = {}
    label_of = np.full(allowed.shape, -1)
    for source, target, role in np.argwhere(allowed).tolist():
        owner, name, filler = task.types[source], task.roles[role], task.types[target]
        label = roles.get(name, name)
        if task.options.labels == "typed":
            label = f"{triggers.get(owner, owner)}:{label}-{arguments.get(filler, filler)}"
        label_of[source, target, role] = index.setdefault(label, len(index))
    return list(index), label_of
