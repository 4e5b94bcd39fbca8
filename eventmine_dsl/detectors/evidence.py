"""The dense values that the rankers judge by: a candidate's margins, and its competitors'.

Models store weights by column, so a change here needs a new name for the ranker that uses it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eventmine_dsl.arrays import Floats, best_rival, find, greatest, join, pick, ranks
from eventmine_dsl.detectors.nesting import Events
from eventmine_dsl.features.events import left_out
from eventmine_dsl.features.scene import Combinations, Links, Scene
from eventmine_dsl.text.symbols import mix

_ABSENT = -1.0  # the margin of what is not there
_IMPOSSIBLE = -5.0  # the log-odds of what is not there


def _matrix(columns: list[NDArray[Any]]) -> Floats:
    return np.clip(np.column_stack([c.astype(np.float32) for c in columns]), -8, 8)


def about_links(scene: Scene, links: Links, any_link: Floats, are_relations: bool) -> Floats:
    mentions, size = scene.mentions, len(scene.mentions)
    a, b, margin = mentions.head[links.source], mentions.head[links.target], links.margin
    sure, rival = (
        np.minimum(mentions.margin, 1.5),
        best_rival(mentions.head, mentions.margin, _ABSENT),
    )
    strength = np.minimum(margin, np.minimum(sure[links.source], sure[links.target]) + 0.3)
    is_trigger = scene.is_trigger[mentions.type]
    trigger_at = greatest(mentions.head[is_trigger], sure[is_trigger], len(scene.tokens), _ABSENT)
    steps = scene.paths.steps(a, b)
    steps = steps[steps.before >= 0]
    roles = scene.task.relations if are_relations else scene.task.roles
    columns = [
        (margin + any_link) / 2,
        any_link,
        sure[links.source],
        sure[links.target],
        rival[links.source],
        rival[links.target],
        best_rival(mix(links.source, links.target), margin, _ABSENT),
        best_rival(mix(links.source, links.role), strength, _ABSENT),
        best_rival(
            mix(links.target, links.role) if are_relations else links.target, strength, _ABSENT
        ),
        _reverse(links),
        _best_detour(links, strength),
        greatest(steps.row, trigger_at[scene.paths.edges.source[steps.edge]], len(links), _ABSENT),
        greatest(links.source, strength, size, _ABSENT)[links.target],
        greatest(links.target, strength, size, _ABSENT)[links.source],
        is_trigger[links.target],
        scene.paths.distance(a, b) / 2,
        np.log1p(np.abs(a - b)),
        a == b,
        links.role[:, None] == np.arange(len(roles)),
        mentions.type[links.source, None] == np.flatnonzero(scene.is_trigger),
    ]
    return _matrix(columns)


def _reverse(links: Links) -> Floats:
    reverse = find(mix(links.target, links.source), mix(links.source, links.target))
    return pick(links.margin, reverse, _ABSENT)


def _best_detour(links: Links, strength: Floats) -> Floats:
    """A link is suspect if its source also reaches its target through another mention."""
    usable = np.flatnonzero(strength > -0.5)
    first, second = (usable[rows] for rows in join(links.target[usable], links.source[usable]))
    ends = mix(links.source[first], links.target[second])
    direct, detour = join(mix(links.source, links.target), ends)
    weaker = np.minimum(strength[first], strength[second])
    return greatest(direct, weaker[detour], len(links), _ABSENT)


def about_combinations(scene: Scene, x: Combinations, margins: Floats) -> Floats:
    """`margins` has two columns: the event's own, and its margin if its links are right."""
    margin = margins[:, 0]
    return _matrix(
        [
            margins,
            *_of_trigger(scene, x),
            *_of_links(scene, x),
            *_among_others(scene, x, margin, _ABSENT),
            *_kinds(scene, x),
        ]
    )


def about_events(
    scene: Scene, x: Combinations, values: Floats, log_odds: Floats, events: Events
) -> Floats:
    """The first ranker's verdicts on the event, its competitors and its children; and `values`."""
    own, children = events.combination, events.children
    inner = pick(log_odds[own], children, 5)
    deepest = log_odds[own]
    for _ in range(events.depth.max(initial=0)):
        deepest = np.minimum(deepest, pick(deepest, children, 5).min(axis=1))
    lead = log_odds - best_rival(x.trigger, log_odds, _IMPOSSIBLE)
    return _matrix(
        [
            deepest / 3,
            log_odds[own],
            inner.min(axis=1),
            np.minimum(pick(lead[own], children, 3).min(axis=1), 3),
            pick((x.links >= 0).sum(axis=1)[own], children, 0).max(axis=1),
            events.depth,
            np.log(np.bincount(own, minlength=len(x))[own]),
            *(column[own] for column in _among_others(scene, x, log_odds, _IMPOSSIBLE)),
            values[own],
        ]
    )


def _of_trigger(scene: Scene, x: Combinations) -> Iterator[NDArray[Any]]:
    mentions, links, tokens = scene.mentions, scene.links, scene.tokens
    head, size = mentions.head[x.trigger], len(mentions)
    yield mentions.margin[x.trigger]
    yield best_rival(mentions.head, mentions.margin, _ABSENT)[x.trigger]
    same_word = mix(tokens.document[mentions.head], tokens.stem[mentions.head], mentions.type)
    yield best_rival(same_word, mentions.margin, _ABSENT)[x.trigger]
    yield greatest(links.target, links.margin, size, _ABSENT)[x.trigger]
    both = np.minimum(links.margin, mentions.margin[links.source])
    yield greatest(links.target, both, size, _ABSENT)[x.trigger]
    yield np.log1p(np.bincount(links.source[links.margin > 0], minlength=size))[x.trigger]
    yield scene.tokens.test(str.isupper)[head]
    yield (mentions.last > mentions.first)[x.trigger]


def _of_links(scene: Scene, x: Combinations) -> Iterator[NDArray[Any]]:
    mentions, links = scene.mentions, scene.links
    a, b = mentions.head[links.source], mentions.head[links.target]

    def least(values: NDArray[Any], default: float) -> NDArray[Any]:
        return np.minimum(pick(values.astype(np.float32), x.links, default).min(axis=1), default)  # type: ignore[no-any-return]

    def most(values: NDArray[Any], default: float) -> NDArray[Any]:
        return -least(-values.astype(np.float32), -default)

    count = (x.links >= 0).sum(axis=1)
    yield count == 0
    yield np.minimum(count, 4)
    yield least(links.margin, 1.5) * (count > 0)
    yield most(links.margin, _ABSENT) * (count > 0)
    yield least(mentions.margin[links.target], 1.5)
    yield least(
        mentions.margin[links.target]
        - best_rival(mentions.head, mentions.margin, _ABSENT)[links.target],
        1.5,
    )
    yield most(scene.is_trigger[mentions.type[links.target]], 0)
    yield most(scene.paths.distance(a, b), 0) / 2
    yield np.log1p(most(np.abs(a - b), 0))
    yield most(a == b, 0)
    yield most(best_rival(mix(links.source, links.target), links.margin, _ABSENT), _ABSENT)
    yield least(links.margin - best_rival(mix(links.source, links.role), links.margin, _ABSENT), 2)
    yield least(links.margin - best_rival(links.target, links.margin, _ABSENT), 2)
    yield most(_reverse(links), _ABSENT)
    yield most(_best_detour(links, links.margin), _ABSENT)

    rows, link = left_out(scene, x)
    is_filled = (pick(links.role, x.links[rows], -1) == links.role[link, None]).any(axis=1)
    strength = np.minimum(links.margin[link], mentions.margin[links.target[link]] + 0.3)
    for chosen in (is_filled, ~is_filled):
        yield greatest(rows[chosen], links.margin[link[chosen]], len(x), _ABSENT)
        yield greatest(rows[chosen], strength[chosen], len(x), _ABSENT)


def _among_others(
    scene: Scene, x: Combinations, score: Floats, absent: float
) -> Iterator[NDArray[Any]]:
    """How the competing, the enclosing and the enclosed combinations score."""
    mentions, links, (rows, link) = scene.mentions, scene.links, x.slots
    head, count = mentions.head[x.trigger], (x.links >= 0).sum(axis=1)
    best = greatest(x.trigger, score, len(mentions), absent)
    yield best_rival(x.trigger, score, absent)
    yield np.log1p(ranks(x.trigger, -score))
    yield best_rival(mentions.head, best, absent)[x.trigger]
    arguments = pick(mix(mentions.head[links.target]), x.links, 0).sum(axis=1)
    yield best_rival(mix(head, arguments), score, absent)
    kind = scene.trigger_kinds[mentions.type[x.trigger]]
    yield best_rival(mix(scene.tokens.sentence[head], kind, arguments), score, absent)
    words = pick(mix(links.role, scene.tokens.stem[mentions.head[links.target]]), x.links, 0).sum(
        axis=1
    )
    yield best_rival(
        mix(scene.tokens.document[head], mentions.type[x.trigger], words), score, absent
    )

    # The same event with one argument fewer, one more, or another in its place.
    own = mix(links.source, mix(links.role, links.target))
    key = mix(x.trigger) + pick(own, x.links, 0).sum(axis=1)
    shorter = find(key[rows] - own[link], key)
    yield greatest(rows, pick(score, shorter, absent), len(x), absent)
    yield greatest(shorter[shorter >= 0], score[rows[shorter >= 0]], len(x), absent)
    swapped = best_rival(mix(key[rows] - own[link], links.role[link]), score[rows], absent)
    yield greatest(rows, swapped, len(x), absent)

    target = links.target[link]
    yield greatest(target, score[rows], len(mentions), absent)[x.trigger]
    is_nested = scene.is_trigger[mentions.type[target]]
    yield -greatest(rows[is_nested], -best[target[is_nested]], len(x), absent)
    by_link = greatest(link, score[rows], len(links), absent)
    yield greatest(rows, best_rival(links.target, by_link, absent)[link], len(x), absent)
    yield -greatest(rows, -by_link[link], len(x), absent) * (count > 0)


def _kinds(scene: Scene, x: Combinations) -> Iterator[NDArray[Any]]:
    yield scene.mentions.type[x.trigger, None] == np.flatnonzero(scene.is_trigger)
    roles = pick(scene.links.role, x.links, -1)
    for role in range(len(scene.task.roles)):
        yield np.minimum((roles == role).sum(axis=1), 2)
