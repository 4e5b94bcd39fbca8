"""Templates for the trigger/entity detector, whose instances are tokens, and for its spans."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eventmine_dsl.arrays import Ints, Table, join, pick, ranks, spread
from eventmine_dsl.features.context import neighbours, path_ngrams, window
from eventmine_dsl.features.dictionaries import dictionary_features
from eventmine_dsl.features.scene import Scene
from eventmine_dsl.features.spelling import character_ngrams
from eventmine_dsl.features.templates import Feature, bucket, feature, template
from eventmine_dsl.text.symbols import Symbols, mix, symbol


@template("trigger.word", in_paper=True)
def word(scene: Scene, at: Ints) -> Iterator[Feature]:
    tokens, parse = scene.tokens, scene.parse
    yield feature("word", tokens.lower[at])
    yield feature("stem", tokens.stem[at])
    yield feature("lemma and part of speech", parse.lemma[at], parse.pos[at])
    yield feature("tag and edge", parse.tag[at], parse.dep[at])
    yield feature("shape", tokens.shape[at])
    inside = np.flatnonzero(scene.name_type[at] >= 0)
    yield feature("inside entity", scene.word[at[inside]], rows=inside)
    yield feature("stem inside entity", tokens.stem[at[inside]], rows=inside)
    hyphenated = np.flatnonzero(tokens.glued[at] & tokens.glued[at - 1])
    own = at[hyphenated]
    yield feature("prefix and stem", scene.stem[own - 2], tokens.stem[own], rows=hyphenated)


@template("trigger.letters", in_paper=True, weight=1.5)
def letters(scene: Scene, at: Ints) -> Iterator[Feature]:
    yield from character_ngrams(scene.tokens, at, 3, 4)


@template("trigger.window", in_paper=True)
def surroundings(scene: Scene, at: Ints) -> Iterator[Feature]:
    yield from window(scene, at, 3, "it")
    before, after = scene.beside(at, -1), scene.beside(at, 1)
    yield feature("tags around", scene.tag[before], scene.tag[at], scene.tag[after])


@template("trigger.dependencies", in_paper=True, weight=0.7)
def dependencies(scene: Scene, at: Ints) -> Iterator[Feature]:
    rows, label, other = neighbours(scene, at)
    yield feature("edge", label, rows=rows)
    yield feature("edge to word", label, scene.stem[other], rows=rows)
    onward = scene.parse.name_head[other] != other
    rows, label, other = rows[~onward], label[~onward], other[~onward]
    via, second, far = neighbours(scene, other)
    new = (far != at[rows[via]]) & scene.parse.is_content[far]
    via, second, far = via[new], second[new], far[new]
    yield feature("two edges to word", label[via], second, scene.stem[far], rows=rows[via])


@template("trigger.collocations")
def collocations(scene: Scene, at: Ints) -> Iterator[Feature]:
    stem = scene.tokens.stem[at]
    rows, label, other = neighbours(scene, at)
    yield feature("stem and edge", stem[rows], label, rows=rows)
    yield feature("stem and neighbour", stem[rows], scene.stem[other], rows=rows)
    for side, by in (("before", -1), ("after", 1)):
        yield feature(f"stem and word {side}", stem, scene.stem[scene.beside(at, by)])


@template("trigger.nearby", weight=0.8)
def nearby(scene: Scene, at: Ints) -> Iterator[Feature]:
    """Words and entities near it in the text, which a bad parse cannot hide."""
    stem, is_content = scene.tokens.stem[at], np.append(scene.parse.is_content, False)
    for side, step in (("before", -1), ("after", 1)):
        distance = np.zeros(len(at), np.int64)
        for reach in range(5, 0, -1):
            other = scene.beside(at, step * reach)
            rows = np.flatnonzero(is_content[other])
            yield feature("stem and word nearby", stem[rows], scene.stem[other[rows]], rows=rows)
            distance[scene.name_type[other] >= 0] = min(reach, 4)
        yield feature(f"stem and distance of entity {side}", stem, distance)
        yield feature(f"tag and distance of entity {side}", scene.tag[at], distance)


def _nearest_entities(scene: Scene, at: Ints, count: int) -> tuple[Ints, Ints, Ints]:
    """(row, index into the scene's names, distance), for paths of at most four edges."""
    names, sentence = scene.names, scene.tokens.sentence
    rows, name = join(sentence[at], sentence[names.head])
    distance = scene.paths.distance(names.head[name], at[rows])
    near = np.flatnonzero(distance <= 4)
    gap = np.abs(names.head[name[near]] - at[rows[near]])
    near = near[ranks(rows[near], distance[near] * 256 + gap) < count]
    return rows[near], name[near], distance[near]


@template("trigger.entities", in_paper=True)
def entities(scene: Scene, at: Ints) -> Iterator[Feature]:
    rows, name, distance = _nearest_entities(scene, at, 3)
    head, kind = scene.names.head[name], scene.argument_kinds[scene.names.type[name]]
    yield feature("path from entity", scene.paths.shape(head, at[rows]), rows=rows)
    yield feature("entity at distance", kind, distance, rows=rows)
    nearest = np.full(len(at), 5)
    np.minimum.at(nearest, rows, distance)
    yield feature("distance of nearest entity", nearest)
    first = distance == nearest[rows]
    yield from path_ngrams(scene, head[first], at[rows[first]], "from entity", rows=rows[first])


@template("trigger.entity_types")
def entity_types(scene: Scene, at: Ints) -> Iterator[Feature]:
    rows, name, distance = _nearest_entities(scene, at, 2)
    head, type_ = scene.names.head[name], scene.types[scene.names.type[name]]
    stem, shape = scene.tokens.stem[at[rows]], scene.paths.shape(head, at[rows])
    yield feature("stem and near entity", stem, type_, distance > 1, rows=rows)
    yield feature("stem and path from entity", stem, shape, rows=rows)
    yield feature("type and path from entity", type_, shape, rows=rows)
    yield feature("near entity's word", scene.tokens.stem[head], distance > 1, rows=rows)


@template("trigger.sentence", in_paper=True)
def sentence_words(scene: Scene, at: Ints) -> Iterator[Feature]:
    content = np.flatnonzero(scene.parse.is_content)
    content = content[scene.parse.name_head[content] == content]
    sentence = scene.tokens.sentence
    rows, mate = join(sentence[at], sentence[content])
    yield Feature(feature("word in sentence", scene.stem[content]).values[mate], rows)


@template("trigger.dictionaries", in_paper=True)
def dictionaries(scene: Scene, at: Ints) -> Iterator[Feature]:
    yield from dictionary_features(scene.task, scene.tokens, at, "word")


@dataclass(frozen=True)
class Extensions(Table):
    """A token that may belong to the mention that `head` heads."""

    head: Ints
    type: Ints
    token: Ints


def _side_and_beyond(scene: Scene, x: Extensions) -> tuple[Symbols, Ints]:
    """Which side of what kind of mention each token is on, and the next token outwards."""
    kind = np.where(scene.is_trigger[x.type], symbol("trigger"), scene.types[x.type])
    return mix(kind, x.token > x.head), scene.tokens.shifted(x.token, np.sign(x.token - x.head))


@template("extent.words", in_paper=True)
def extent_words(scene: Scene, x: Extensions) -> Iterator[Feature]:
    offset, stem = x.token - x.head, scene.stem[x.token]
    side, beyond = _side_and_beyond(scene, x)
    yield feature("offset", side, bucket(np.abs(offset), 2, 3, 5))
    yield feature("word", side, stem)
    yield feature("word and head", side, stem, scene.tokens.stem[x.head])
    yield feature("word and the next", side, stem, scene.stem[beyond])
    yield feature("head and the next word", side, scene.tokens.stem[x.head], scene.stem[beyond])
    yield feature("phrase", side, scene.tokens.stem[x.head], _phrase(scene, x))
    yield feature("head", side, scene.tokens.stem[x.head], np.abs(offset) > 1)


@template("extent.syntax", in_paper=True)
def extent_syntax(scene: Scene, x: Extensions) -> Iterator[Feature]:
    offset, shape = x.token - x.head, scene.tokens.shape
    side, beyond = _side_and_beyond(scene, x)
    glued = scene.tokens.glued[x.token + (offset < 0)]
    yield feature("path", side, scene.paths.shape(x.head, x.token))
    yield feature("tags", side, scene.tag[x.token], scene.tag[beyond], glued)
    yield feature("shapes", side, shape[x.head], shape[x.token], pick(shape, beyond, 0), glued)
    yield feature(
        "is in an entity", side, scene.name_type[x.token] >= 0, scene.name_type[beyond] >= 0
    )
    steps = scene.paths.steps(x.head, x.token)
    first = steps[steps.before < 0]
    yield feature(
        "first edge", side[first.row], scene.paths.edges.label[first.edge], rows=first.row
    )


def _phrase(scene: Scene, x: Extensions) -> Symbols:
    rows, inside = spread(np.minimum(x.head, x.token), np.maximum(x.head, x.token) + 1)
    phrase = np.zeros(len(x), np.uint64)
    np.add.at(phrase, rows, mix(scene.stem[inside], inside - x.head[rows]))
    return phrase
