"""Templates for the multi-argument detector, whose instances are combinations of links."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from eventmine_dsl.arrays import Ints, join, ranks
from eventmine_dsl.features.context import neighbours, path_ngrams
from eventmine_dsl.features.scene import Combinations, Scene
from eventmine_dsl.features.templates import Feature, bucket, feature, template
from eventmine_dsl.text.symbols import Symbols, mix, symbol

_MARGINS = (-0.5, -0.25, 0, 0.25, 0.5, 0.8)


def _summary(x: Combinations, per_link: Symbols) -> Symbols:
    """One symbol for each combination's links, whose order is canonical."""
    summary = np.full(len(x), symbol(""))
    for column in x.links.T:
        filled = column >= 0
        summary[filled] = mix(summary[filled], per_link[column[filled]])
    return summary


def _roles(scene: Scene, x: Combinations) -> Symbols:
    """The trigger's kind, with the roles that it fills."""
    kind = scene.trigger_kinds[scene.mentions.type[x.trigger]]
    return mix(kind, _summary(x, scene.exact_roles[scene.links.role]))


def _link_paths(scene: Scene) -> Symbols:
    head, links = scene.mentions.head, scene.links
    return mix(
        scene.exact_roles[links.role], scene.paths.shape(head[links.source], head[links.target])
    )


def left_out(scene: Scene, x: Combinations) -> tuple[Ints, Ints]:
    """Every (row, link) with the link among the trigger's best and not in the combination."""
    best = np.flatnonzero(ranks(scene.links.source, -scene.links.margin) < 8)
    rows, link = join(x.trigger, scene.links.source[best])
    unused = (x.links[rows] != best[link][:, None]).all(axis=1)
    return rows[unused], best[link[unused]]


def patterns(scene: Scene, x: Combinations) -> Iterator[Symbols]:
    """Whole descriptions of a combination, whose records in training the ranker looks up."""
    mentions, roles, paths = scene.mentions, _roles(scene, x), _summary(x, _link_paths(scene))
    trigger = mix(scene.tokens.stem[mentions.head], scene.types[mentions.type])[x.trigger]
    yield from (mix(trigger, roles), mix(roles, paths), mix(trigger, paths))


@template("event.structure", in_paper=True)
def structure(scene: Scene, x: Combinations) -> Iterator[Feature]:
    mentions, links = scene.mentions, scene.links
    head, type_, roles = (
        mentions.head[x.trigger],
        scene.types[mentions.type[x.trigger]],
        _roles(scene, x),
    )
    role, argument = scene.exact_roles[links.role], mentions.type[links.target]
    kinds = _summary(x, mix(role, scene.argument_kinds[argument]))
    yield feature("roles", roles)
    yield feature("type and structure", type_, kinds)
    yield feature("stem and roles", scene.tokens.stem[head], roles)
    yield feature("word and structure", scene.tokens.lower[head], kinds)
    yield feature("tag and roles", scene.tag[head], scene.parse.dep[head], roles)
    after = mentions.head[links.target] > mentions.head[links.source]
    yield feature("order of roles", roles, scene.tag[head], _summary(x, mix(role, after)))


@template("event.arguments", in_paper=True)
def arguments(scene: Scene, x: Combinations) -> Iterator[Feature]:
    rows, link = x.slots
    mentions, links, paths = scene.mentions, scene.links, _link_paths(scene)
    role, target = scene.exact_roles[links.role[link]], links.target[link]
    trigger, roles = x.trigger[rows], _roles(scene, x)[rows]
    yield feature("all paths", _summary(x, paths))
    yield feature("argument's path", paths[link], rows=rows)
    yield feature("roles and argument's path", roles, paths[link], rows=rows)
    yield feature(
        "stem and argument's path",
        scene.tokens.stem[mentions.head[trigger]],
        paths[link],
        rows=rows,
    )
    types = scene.types[mentions.type]
    yield feature("argument's type", types[trigger], role, types[target], rows=rows)
    yield feature("argument's word", roles, role, scene.stem[mentions.head[target]], rows=rows)


@template("event.path_ngrams", in_paper=True, weight=0.7)
def ngrams(scene: Scene, x: Combinations) -> Iterator[Feature]:
    rows, link = x.slots
    head, links = scene.mentions.head, scene.links
    source, target = head[links.source[link]], head[links.target[link]]
    yield from path_ngrams(
        scene, source, target, "to argument", scene.roles[links.role[link]], rows=rows
    )


@template("event.between_arguments", in_paper=True)
def between_arguments(scene: Scene, x: Combinations) -> Iterator[Feature]:
    head, links = scene.mentions.head, scene.links
    for i, j in combinations(range(min(x.links.shape[1], 5)), 2):
        rows = np.flatnonzero(x.links[:, j] >= 0)
        one, other, trigger = x.links[rows, i], x.links[rows, j], x.trigger[rows]
        a, b, at = head[links.target[one]], head[links.target[other]], head[trigger]
        are_paired = (x.partners[rows, i] == j) | (x.partners[rows, j] == i)
        roles = mix(
            scene.exact_roles[links.role[one]], scene.exact_roles[links.role[other]], are_paired
        )
        kind, shape = scene.trigger_kinds[scene.mentions.type[trigger]], scene.paths.shape(a, b)
        yield feature("path between arguments", roles, shape, rows=rows)
        yield feature("kind and path between arguments", kind, roles, shape, rows=rows)
        yield feature(
            "word and path between arguments", scene.tokens.lower[at], roles, shape, rows=rows
        )
        gap = bucket(np.abs(scene.unit[a] - scene.unit[b]), 1, 2, 3, 5, 9)
        yield feature("places of arguments", kind, roles, a < at, b < at, gap, rows=rows)
        same_path = scene.paths.shape(at, a) == scene.paths.shape(at, b)
        yield feature("arguments alike", scene.tokens.stem[at], roles, same_path, rows=rows)
        word = scene.stem[scene.beside(np.maximum(a, b), -1)]
        yield feature("word before later argument", kind, roles, word, rows=rows)


@template("event.left_out", in_paper=True)
def links_left_out(scene: Scene, x: Combinations) -> Iterator[Feature]:
    rows, link = left_out(scene, x)
    links, head, roles = scene.links, scene.mentions.head, _roles(scene, x)
    role, is_sure = scene.exact_roles[links.role[link]], links.margin[link] > 0
    yield feature("has links left out", roles, np.bincount(rows, minlength=len(x)) > 0)
    yield feature("role left out", roles[rows], role, is_sure, rows=rows)
    yield feature("path left out", roles[rows], _link_paths(scene)[link], rows=rows)
    outside, slot = join(rows, x.slots[0])
    inside, rows = x.slots[1][slot], rows[outside]
    shape = scene.paths.shape(head[links.target[inside]], head[links.target[link[outside]]])
    both = mix(scene.exact_roles[links.role[inside]], role[outside])
    yield feature("path to the one left out", both, shape, rows=rows)


@template("event.outside", in_paper=True, weight=0.7)
def mentions_outside(scene: Scene, x: Combinations) -> Iterator[Feature]:
    """Paths and words between the trigger and the mentions that are not in the event."""
    mentions, roles = scene.mentions, _roles(scene, x)
    head, sure = mentions.head[x.trigger], np.flatnonzero(mentions.margin > 0)
    rows, other = join(scene.tokens.sentence[head], scene.tokens.sentence[mentions.head[sure]])
    near = scene.paths.distance(head[rows], mentions.head[sure[other]]) <= 2
    rows, other = rows[near], sure[other[near]]
    members = np.append(scene.links.target, -1)[x.links[rows]]
    outside = (members != other[:, None]).all(axis=1) & (other != x.trigger[rows])
    rows, other = rows[outside], other[outside]
    shape = scene.paths.shape(head[rows], mentions.head[other])
    kind = scene.argument_kinds[mentions.type[other]]
    yield feature("path to mention outside", roles[rows], shape, kind, rows=rows)
    for side, by in (("before", -1), ("after", 1)):
        yield feature(f"roles and word {side}", roles, scene.stem[scene.beside(head, by)])
    rows, label, _ = neighbours(scene, head)
    yield feature("roles and trigger's edge", roles[rows], label, rows=rows)


@template("event.margins")
def margins(scene: Scene, x: Combinations) -> Iterator[Feature]:
    links, (rows, link) = scene.links, x.slots
    steps = np.array(_MARGINS)[:, None]
    role = scene.exact_roles[links.role]
    step, at = np.nonzero(scene.mentions.margin[x.trigger] < steps)
    yield feature("trigger's margin below step", step, rows=at)
    step, at = np.nonzero(links.margin[link] < steps)
    yield feature("argument's margin below step", role[link[at]], step, rows=rows[at])
    rows, link = left_out(scene, x)
    step, at = np.nonzero(links.margin[link] > steps)
    yield feature("margin left out above step", role[link[at]], step, rows=rows[at])
    yield feature("arguments", (x.links >= 0).sum(axis=1))
