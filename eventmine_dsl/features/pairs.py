"""Templates for the argument detector, whose instances are pairs of mentions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Ints, join, ranks, spread
from eventmine_dsl.features.context import neighbours, path_ngrams, window
from eventmine_dsl.features.dictionaries import dictionary_features
from eventmine_dsl.features.scene import Pairs, Scene
from eventmine_dsl.features.templates import Feature, bucket, feature, template
from eventmine_dsl.text.symbols import Symbols, mix, symbol

_FARTHEST_WORDS = 10


@dataclass(frozen=True)
class Ends:
    """Pairs as templates see them: `a` is the trigger's head and `b` the argument's."""

    pairs: Pairs
    a: Ints
    b: Ints
    a_type: Symbols
    b_type: Symbols
    a_kind: Symbols
    b_kind: Symbols
    nested: Ints
    stem: Symbols
    shape: Symbols
    distance: Ints

    @property
    def gap(self) -> Ints:
        """For sorting by path length, and then by distance in the text."""
        return self.distance * 256 + np.abs(self.a - self.b)  # type: ignore[no-any-return]

    @classmethod
    def of(cls, scene: Scene, pairs: Pairs) -> "Ends":
        a, b = scene.mentions.head[pairs.source], scene.mentions.head[pairs.target]
        a_type, b_type = scene.mentions.type[pairs.source], scene.mentions.type[pairs.target]
        return cls(
            pairs,
            a,
            b,
            scene.types[a_type],
            scene.types[b_type],
            scene.trigger_kinds[a_type],
            scene.argument_kinds[b_type],
            scene.is_trigger[b_type].astype(np.int64),
            scene.tokens.stem[a],
            scene.paths.shape(a, b),
            scene.paths.distance(a, b),
        )


def patterns(scene: Scene, x: Ends, role: Ints) -> Iterator[Symbols]:
    """Whole descriptions of a link, whose records in training the ranker looks up."""
    word, argument = scene.tokens.lower[x.a], scene.tokens.stem[x.b]
    for parts in (
        (x.shape, x.a_kind),
        (x.shape, x.stem),
        (x.shape, word, x.a_type, x.b_kind),
        (x.stem, x.b_type),
        (x.stem, x.a_type, argument),
        (x.a_type, x.b_type),
        (x.a_type, x.b_type, argument),
    ):
        yield mix(*parts, role)


@template("pair.path", in_paper=True)
def path(scene: Scene, x: Ends) -> Iterator[Feature]:
    yield feature("path", x.shape)
    yield feature("path between kinds", x.a_kind, x.shape, x.b_kind)
    yield feature("path from kind", x.a_kind, x.shape)
    yield feature("path from stem", x.stem, x.shape)
    yield feature("path from tag", scene.tag[x.a], x.shape, x.a < x.b)
    yield feature("path's length", x.distance, x.nested)


@template("pair.path_ngrams", in_paper=True)
def ngrams(scene: Scene, x: Ends) -> Iterator[Feature]:
    yield from path_ngrams(scene, x.a, x.b, "on path")


@template("pair.path_ends")
def path_ends(scene: Scene, x: Ends) -> Iterator[Feature]:
    steps, edges = scene.paths.steps(x.a, x.b), scene.paths.edges
    first, last = steps[steps.before < 0], steps[steps.is_last]
    label, rows = edges.label[first.edge], first.row
    yield feature("stem and first edge", x.stem[rows], label, rows=rows)
    yield feature("tag and first edge", scene.tag[x.a[rows]], label, x.a_kind[rows], rows=rows)
    reached = scene.stem[edges.target[first.edge]]
    yield feature("stem and first word", x.stem[rows], reached, rows=rows)
    label, rows = edges.label[last.edge], last.row
    yield feature("last edge and argument", label, scene.stem[x.b[rows]], rows=rows)
    yield feature("last edge and kinds", label, x.a_kind[rows], x.b_kind[rows], rows=rows)


@template("pair.words", in_paper=True)
def words(scene: Scene, x: Ends) -> Iterator[Feature]:
    yield feature("trigger", scene.tokens.lower[x.a], x.a < x.b)
    yield feature("trigger and argument's kind", x.stem, x.b_kind)
    yield feature("trigger and argument", x.stem, scene.stem[x.b])
    yield feature("argument", x.a_kind, scene.stem[x.b])
    yield feature("tags", scene.tag[x.a], scene.tag[x.b], x.a < x.b)
    yield feature("kinds", x.a_kind, x.b_kind, np.sign(x.b - x.a))


@template("pair.types")
def types(scene: Scene, x: Ends) -> Iterator[Feature]:
    yield feature("types", x.a_type, x.b_type)
    yield feature("kind and type", x.a_kind, x.b_type, np.sign(x.b - x.a))
    yield feature("trigger and argument's type", x.stem, x.b_type)
    yield feature("type and argument's word", x.a_type, scene.tokens.stem[x.b])
    yield feature("path between types", x.a_type, x.shape, x.nested)
    yield feature("path to type", x.a_kind, x.shape, x.b_type)
    ending = scene.tokens.per_token(word[-2:] for word in scene.tokens.lowered)[x.a]
    yield feature("path from ending", ending, x.shape)
    yield feature("path from word", scene.tokens.lower[x.a], x.shape)


@template("pair.windows", in_paper=True, weight=0.7)
def windows(scene: Scene, x: Ends) -> Iterator[Feature]:
    for name, end in (("trigger", x.a), ("argument", x.b)):
        for values, _ in window(scene, end, 2, name):
            yield feature("in order", values, x.a < x.b)


@template("pair.neighbours")
def dependencies(scene: Scene, x: Ends) -> Iterator[Feature]:
    marks = scene.marks()
    for name, end, partner in (("trigger", x.a, x.b), ("argument", x.b, x.a)):
        rows, label, other = neighbours(scene, end)
        off = other != partner[rows]
        rows, label, other = rows[off], label[off], other[off]
        yield feature(f"{name}'s other edge", label, marks[other], (x.a < x.b)[rows], rows=rows)
        yield feature(f"{name}'s other neighbour", label, scene.stem[other], rows=rows)
        yield feature(f"path and {name}'s other edge", x.shape[rows], label, rows=rows)


@template("pair.rivals", weight=0.8)
def rivals(scene: Scene, x: Ends) -> Iterator[Feature]:
    """The short paths to the trigger's other arguments, and from the argument's other triggers."""
    mentions, pairs = scene.mentions, x.pairs
    ends = (
        ("argument", pairs.source, pairs.target, x.nested),
        ("trigger", pairs.target, pairs.source, x.a_kind),
    )
    for name, shared, other, kind in ends:
        near = np.flatnonzero((mentions.margin[other] > -0.2) & (x.distance <= 2))
        near = near[ranks(shared[near], x.gap[near]) < 3]
        rows, rival = join(shared, shared[near])
        differs = mentions.head[other[near[rival]]] != mentions.head[other[rows]]
        rows, rival = rows[differs], near[rival[differs]]
        yield feature(f"path and rival {name}'s path", x.shape[rows], x.shape[rival], rows=rows)
        is_farther = np.sign(x.distance[rival] - x.distance[rows])
        parts = x.shape[rival], kind[rival], x.a_kind[rows], is_farther
        yield feature(f"rival {name}", *parts, rows=rows)


@template("pair.outline", weight=0.8)
def outline(scene: Scene, x: Ends) -> Iterator[Feature]:
    """What follows each end towards the other, as classes of words: it survives a bad parse."""
    marks, forward = scene.marks(-0.2), x.a < x.b
    classes = np.where(scene.parse.is_content, scene.parse.pos, scene.stem[:-1])
    mention = np.where(scene.name_type[:-1] >= 0, symbol("entity"), symbol("trigger"))
    classes = np.where(marks[:-1] != marks[-1], mention, classes)[scene.units]
    a, b = scene.unit[x.a], scene.unit[x.b]
    for name, start, end, run in (
        ("trigger", a, b, mix(forward, scene.tag[x.a])),
        ("argument", b, a, mix(forward)),
    ):
        for step in (1, 2, 3):
            is_between = np.abs(end - start) > step
            at = start + np.sign(end - start) * step * is_between
            run = mix(run, np.where(is_between, classes[at], symbol("")))
            yield feature(f"classes from {name}", run)


@template("pair.between", in_paper=True)
def between(scene: Scene, x: Ends) -> Iterator[Feature]:
    left, right = np.sort([scene.unit[x.a], scene.unit[x.b]], axis=0)
    gap, forward = right - left, x.a < x.b
    yield feature("words apart", bucket(gap, 1, 2, 3, 4, 6, 9, 14, 22), forward, x.a_kind)
    rows, unit = spread(left + 1, np.where(gap <= _FARTHEST_WORDS, right, 0))
    stem = scene.stem[scene.units]
    yield feature("word between", stem[unit], forward[rows], rows=rows)
    close = np.flatnonzero(gap <= 4)
    sequence = [
        np.where(gap[close] > i, stem[np.minimum(left + i, right)[close]], 0) for i in (1, 2, 3)
    ]
    phrase = mix(forward[close], *sequence)
    yield feature("all words between", phrase, scene.tag[x.a[close]], rows=close)
    yield feature("trigger and words between", phrase, x.stem[close], rows=close)
    yield feature("kinds and words between", phrase, x.a_kind[close], x.b_kind[close], rows=close)


@template("pair.mentions", in_paper=True)
def other_mentions(scene: Scene, x: Ends) -> Iterator[Feature]:
    marks, edges = scene.marks(-0.2), scene.paths.edges
    steps = scene.paths.steps(x.a, x.b)
    steps = steps[steps.before >= 0]
    rows, mark = steps.row, marks[edges.source[steps.edge]]
    yield feature("mention on path", x.a_kind[rows], mark, x.nested[rows], rows=rows)
    yield feature("mention and next edge", mark, edges.label[steps.edge], rows=rows)
    yield feature("edge and next mention", edges.label[steps.before], mark, rows=rows)
    passed = np.cumsum(marks != marks[-1])
    count = passed[np.maximum(x.a, x.b) - 1] - passed[np.minimum(x.a, x.b)]
    yield feature("mentions between", bucket(count, 0, 1, 2, 3, 5), x.a < x.b, x.nested)
    from_trigger = np.minimum(ranks(x.pairs.source, x.gap), 3)
    from_argument = np.minimum(ranks(x.pairs.target, x.gap), 3)
    yield feature("nearer arguments", from_trigger, x.a_kind, x.nested)
    yield feature("nearer triggers", from_argument, x.a_kind, x.nested)
    yield feature("nearer of both", from_trigger, from_argument)


@template("pair.dictionaries", in_paper=True)
def dictionaries(scene: Scene, x: Ends) -> Iterator[Feature]:
    yield from dictionary_features(scene.task, scene.tokens, x.a, "trigger")
    yield from dictionary_features(scene.task, scene.tokens, x.b, "argument")
