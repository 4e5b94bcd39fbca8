"""Templates for the hedge detector, whose instances are events, or entities with no links."""

from collections.abc import Iterator

import numpy as np

from eventmine_dsl.arrays import join
from eventmine_dsl.features.context import neighbours, window
from eventmine_dsl.features.dictionaries import dictionary_features
from eventmine_dsl.features.scene import Combinations, Scene
from eventmine_dsl.features.spelling import character_ngrams
from eventmine_dsl.features.templates import Feature, feature, template


@template("hedge.trigger", in_paper=True, weight=0.7)
def trigger(scene: Scene, x: Combinations) -> Iterator[Feature]:
    head = scene.mentions.head[x.trigger]
    yield feature("word", scene.tokens.lower[head])
    yield feature("stem", scene.tokens.stem[head])
    yield feature("type", scene.types[scene.mentions.type[x.trigger]])
    yield feature("tag and edge", scene.tag[head], scene.parse.dep[head])
    yield feature(
        "first letters", scene.tokens.per_token(w[:2] for w in scene.tokens.lowered)[head]
    )


@template("hedge.letters", in_paper=True, weight=0.5)
def letters(scene: Scene, x: Combinations) -> Iterator[Feature]:
    yield from character_ngrams(scene.tokens, scene.mentions.head[x.trigger], 4)


@template("hedge.window", in_paper=True, weight=0.7)
def surroundings(scene: Scene, x: Combinations) -> Iterator[Feature]:
    yield from window(scene, scene.mentions.head[x.trigger], 3, "trigger")


@template("hedge.neighbours", in_paper=True)
def dependencies(scene: Scene, x: Combinations) -> Iterator[Feature]:
    rows, label, other = neighbours(scene, scene.mentions.head[x.trigger])
    yield feature("edge", label, rows=rows)
    yield feature("neighbour", scene.stem[other], rows=rows)
    yield feature("edge to word", label, scene.stem[other], rows=rows)


@template("hedge.governors", in_paper=True)
def governors(scene: Scene, x: Combinations) -> Iterator[Feature]:
    """The words that the trigger hangs from, and their own small words: "did not seem to"."""
    head = scene.mentions.head[x.trigger]
    for reach in (1, 2):
        head = scene.parse.head[head]
        head = np.where(scene.parse.is_content[head], head, scene.parse.head[head])
        yield feature("governor", scene.stem[head], reach)
        rows, label, other = neighbours(scene, head)
        small = scene.parse.has_dep("neg", "aux", "mark", "det", "advmod", "cc", "preconj")[other]
        small &= scene.parse.head[other] == head[rows]
        yield feature(
            "governor's word", reach, label[small], scene.stem[other[small]], rows=rows[small]
        )


@template("hedge.sentence", in_paper=True, weight=0.7)
def earlier_words(scene: Scene, x: Combinations) -> Iterator[Feature]:
    head = scene.mentions.head[x.trigger]
    rows, other = scene.tokens.sentence_mates(head)
    near = (other < head[rows] + 3) & (other > head[rows] - 15) & (scene.name_type[other] < 0)
    rows, other = rows[near], other[near]
    yield feature("word nearby", scene.stem[other], rows=rows)
    yield feature(
        "ends its text",
        np.append(scene.tokens.document, -1)[scene.tokens.bounds[scene.tokens.sentence[head] + 1]]
        != scene.tokens.document[head],
    )


@template("hedge.arguments", in_paper=True)
def arguments(scene: Scene, x: Combinations) -> Iterator[Feature]:
    """Cues can sit on an argument, or on the way to it: "A but not B"."""
    owner, link = x.slots
    head, links = scene.mentions.head, scene.links
    argument = head[links.target[link]]
    yield feature("argument's role", scene.roles[links.role[link]], rows=owner)
    for by in (-1, -2):
        yield feature("word before argument", scene.stem[scene.beside(argument, by)], rows=owner)
    steps = scene.paths.steps(head[links.source[link]], argument)
    passed, owner = scene.paths.edges.target[steps.edge], owner[steps.row]
    yield feature("word on the way to argument", scene.stem[passed], rows=owner)
    rows, dependent = join(
        passed,
        np.where(
            scene.parse.has_dep("neg", "det", "cc", "preconj", "advmod"), scene.parse.head, -1
        ),
    )
    yield feature("small word on the way to argument", scene.stem[dependent], rows=owner[rows])


@template("hedge.parents")
def parents(scene: Scene, x: Combinations) -> Iterator[Feature]:
    links = scene.links[scene.links.margin > 0]
    rows, link = join(x.trigger, links.target)
    yield feature("is an argument", np.bincount(rows, minlength=len(x)) > 0)
    stem = scene.tokens.stem[scene.mentions.head[links.source[link]]]
    yield feature("argument of", scene.roles[links.role[link]], stem, rows=rows)


@template("hedge.dictionaries", in_paper=True)
def dictionaries(scene: Scene, x: Combinations) -> Iterator[Feature]:
    head = scene.mentions.head[x.trigger]
    yield from dictionary_features(scene.task, scene.tokens, head, "trigger")
    rows, _, other = neighbours(scene, head)
    for values, among in dictionary_features(scene.task, scene.tokens, other, "neighbour"):
        yield Feature(values, rows[among])
