"""The bundled parser's network: a spaCy tagger and parser over one small shared encoder.

This code builds the network from a few sizes, so stored weights are plain arrays and never
a spaCy configuration, which could name any registered function.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import mmh3
import numpy as np
from numpy.typing import NDArray
from spacy.lang.lex_attrs import word_shape
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab
from thinc import api as thinc

from eventmine_dsl.text.recurrent import bidirectional_lstm

_ENCODER = "eventmine_dsl.Encoder.v1"
# Rows of the hash table for each of a word's spelling features.
_ROWS = (12000, 1500, 500, 2000, 3000, 500)
_FORGOTTEN_WORDS = 0.15  # in training, so that it learns to parse unknown ones


@dataclass(frozen=True)
class Sizes:
    width: int  # of a word's vector, and of each direction of an LSTM
    depth: int
    hidden: int


def build(sizes: Sizes) -> Language:
    """An untrained pipeline, on NumPy's BLAS: it is over twice as fast as Thinc's default."""
    # A bare vocabulary computes no lexical attributes; the encoder has its own.
    nlp = Language(Vocab(), create_tokenizer=lambda nlp: lambda text: Doc(nlp.vocab, text.split()))
    encoder = {"width": sizes.width, "depth": sizes.depth}
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 2 * sizes.width}
    tagger = {"@architectures": "spacy.Tagger.v2", "tok2vec": listener}
    parser = {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "state_type": "parser",
        "extra_state_tokens": False,
        "hidden_width": sizes.hidden,
        "maxout_pieces": 2,
        "use_upper": True,
        "tok2vec": listener,
    }
    nlp.add_pipe("tok2vec", config={"model": {"@architectures": _ENCODER, **encoder}})
    nlp.add_pipe("tagger", config={"model": tagger})
    nlp.add_pipe("parser", config={"model": parser})
    ops = thinc.NumpyOps(use_blis=False)
    for node in _nodes(nlp):
        node.ops = ops
    return nlp


def labels_of(nlp: Language) -> dict[str, Any]:
    """The tags and parser moves, in the order of the network's outputs."""
    return {name: pipe.label_data for name, pipe in nlp.pipeline if name != "tok2vec"}  # type: ignore[attr-defined]


def weights_of(nlp: Language) -> list[NDArray[np.float16]]:
    return [np.asarray(node.get_param(name), np.float16) for node, name in _parameters(nlp)]


def restore(sizes: Sizes, labels: dict[str, Any], weights: Sequence[NDArray[Any]]) -> Language:
    """The pipeline that `labels_of` and `weights_of` were taken from."""
    nlp = build(sizes)
    sample = [Example(Doc(nlp.vocab, ["a"]), Doc(nlp.vocab, ["a"]))]
    for name, pipe in nlp.pipeline:
        given = {"labels": labels[name]} if name in labels else {}
        pipe.initialize(lambda: sample, **given)  # type: ignore[attr-defined]
    for (node, name), values in zip(_parameters(nlp), weights, strict=True):
        shaped: Any = values.astype(np.float32).reshape(node.get_param(name).shape)
        node.set_param(name, shaped)
    return nlp


def _nodes(nlp: Language) -> Iterator[thinc.Model[Any, Any]]:
    for _, pipe in nlp.pipeline:
        yield from pipe.model.walk()  # type: ignore[attr-defined]


def _parameters(nlp: Language) -> list[tuple[thinc.Model[Any, Any], str]]:
    return [(node, name) for node in _nodes(nlp) for name in sorted(node.param_names)]


@lru_cache(maxsize=1 << 16)
def _spelling(word: str) -> tuple[int, ...]:
    lower = word.lower()
    parts = (lower, lower[:3], lower[-2:], lower[-3:], lower[-5:], word_shape(word))
    return tuple(mmh3.hash(part, signed=False) for part in parts)


def _embed_distinct_words(
    model: thinc.Model[Any, Any], docs: Sequence[Doc], is_train: bool
) -> tuple[thinc.Ragged, Callable[[thinc.Ragged], list[Doc]]]:
    """A word's vector does not depend on its context, so compute it once for the batch."""
    words = np.concatenate([doc.to_array("ORTH") for doc in docs])
    distinct, inverse = np.unique(words, return_inverse=True)
    strings = docs[0].vocab.strings
    keys = np.array([_spelling(strings[word]) for word in distinct.tolist()], np.uint64)
    if is_train:
        is_rare = np.bincount(inverse) < 3
        keys[is_rare & (np.random.random(len(keys)) < _FORGOTTEN_WORDS), 0] = 0
    vectors, backprop_vectors = model.layers[0](keys, is_train)

    def backprop(gradient: thinc.Ragged) -> list[Doc]:
        summed = np.zeros_like(vectors)
        model.ops.scatter_add(summed, inverse.astype(np.int32), gradient.dataXd)  # type: ignore[arg-type]
        backprop_vectors(summed)
        return []

    lengths = np.array([len(doc) for doc in docs], np.int32)
    return thinc.Ragged(vectors[inverse], lengths), backprop  # type: ignore[arg-type]


@registry.architectures(_ENCODER)  # type: ignore[untyped-decorator]
def _encoder(width: int, depth: int) -> thinc.Model[Any, Any]:
    tables: list[Any] = [
        thinc.HashEmbed(width, rows, column=i, seed=i + 1) for i, rows in enumerate(_ROWS)
    ]
    mixer = thinc.Maxout(width, len(tables) * width, 2, normalize=True)
    layers: list[Any] = [
        thinc.Model(
            "embed_distinct_words",
            _embed_distinct_words,
            layers=[thinc.chain(thinc.concatenate(*tables), thinc.Dropout(), mixer)],
            init=lambda model, X=None, Y=None: model.layers[0].initialize(),
        )
    ]
    for inputs in [width, *[2 * width] * (depth - 1)]:
        layers += [thinc.Dropout(), bidirectional_lstm(inputs, width)]
    model: Any = thinc.chain(*layers, thinc.Dropout(), thinc.ragged2list())
    return model  # type: ignore[no-any-return]
