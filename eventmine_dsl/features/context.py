"""Pieces that several templates use: windows of words, and n-grams along paths."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from eventmine_dsl.arrays import Ints
from eventmine_dsl.features.scene import Scene
from eventmine_dsl.features.templates import Feature, feature
from eventmine_dsl.text.symbols import Symbols


def window(scene: Scene, tokens: Ints, width: int, name: str) -> Iterator[Feature]:
    """The words and word pairs on each side."""
    for side, step in (("before", -1), ("after", 1)):
        words = [scene.stem[scene.beside(tokens, step * i)] for i in range(1, width + 1)]
        yield feature(f"word just {side} {name}", words[0])
        for nearer, word in pairwise(words):
            yield feature(f"word {side} {name}", word)
            yield feature(f"words {side} {name}", nearer, word)


def neighbours(scene: Scene, tokens: Ints) -> tuple[Ints, Symbols, Ints]:
    """Every (row, label, token) one edge away, the inside of a name aside."""
    rows, edge = scene.paths.around(tokens)
    other = scene.paths.edges.target[edge]
    outside = scene.parse.name_head[other] != tokens[rows]
    return rows[outside], scene.paths.edges.label[edge[outside]], other[outside]


def path_ngrams(
    scene: Scene, source: Ints, target: Ints, name: str, *tags: Symbols, rows: Ints | None = None
) -> Iterator[Feature]:
    """Edges, pairs of edges and the words that they pass, each joined with the tags of its path."""
    steps, edges = scene.paths.steps(source, target), scene.paths.edges
    owner = np.arange(len(source)) if rows is None else rows
    label, joined = edges.label[steps.edge], [tag[steps.row] for tag in tags]
    yield feature(
        f"edge {name}", *joined, label, steps.before < 0, steps.is_last, rows=owner[steps.row]
    )
    inner = steps.before >= 0
    at, before = owner[steps.row[inner]], edges.label[steps.before[inner]]
    word, label = scene.stem[edges.source[steps.edge[inner]]], label[inner]
    joined = [tag[inner] for tag in joined]
    yield feature(f"edges {name}", *joined, before, label, rows=at)
    yield feature(f"word {name}", *joined, word, rows=at)
    yield feature(f"word and next edge {name}", *joined, word, label, rows=at)
    yield feature(f"edge and next word {name}", *joined, before, word, rows=at)
