"""The two kinds of parser: one that the package builds from weights, and any spaCy pipeline."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from eventmine_dsl import archive, resources
from eventmine_dsl.arrays import Ints
from eventmine_dsl.errors import ModelError, did_you_mean
from eventmine_dsl.text.lemmas import Rules, lemma_of

if TYPE_CHECKING:
    from spacy.language import Language

_SENTENCES_AT_ONCE = 256  # larger batches fall out of the processor's cache


@dataclass(frozen=True)
class Column:
    """A string for each token, as indices into the distinct strings."""

    values: list[str]
    index: Ints


@dataclass(frozen=True)
class Trees:
    """A parser's answer for a run of sentences. `head` counts from each token to its head."""

    head: Ints
    dep: Column
    tag: Column
    pos: Column
    lemma: Column


class Parser(ABC):
    name: str
    version: str

    @property
    @abstractmethod
    def nlp(self) -> "Language": ...

    @property
    def dependency_labels(self) -> frozenset[str]:
        return frozenset(self.nlp.pipe_labels["parser"])

    @property
    def tags(self) -> frozenset[str]:
        return frozenset(self.nlp.pipe_labels.get("tagger", ()))

    def token_edges(self, text: str) -> Iterable[int]:
        """Where this parser needs tokens cut, besides at spaces and punctuation."""
        return ()

    def parse(self, sentences: Sequence[list[str]]) -> Trees:
        from spacy.tokens import Doc

        nlp, attributes = self.nlp, ["HEAD", "DEP", "TAG", "POS", "LEMMA", "ORTH"]
        with nlp.memory_zone():  # or the vocabulary would grow with the input
            docs = (Doc(nlp.vocab, words) for words in sentences)
            parsed = nlp.pipe(docs, batch_size=_SENTENCES_AT_ONCE)
            empty = np.empty((0, len(attributes)), np.uint64)
            table = np.concatenate([empty, *(doc.to_array([*attributes]) for doc in parsed)])
            dep, tag, pos, lemma, word = (self._column(keys) for keys in table.T[1:])
        return self._completed(Trees(table[:, 0].astype(np.int64), dep, tag, pos, lemma), word)

    def _column(self, keys: NDArray[np.uint64]) -> Column:
        distinct, index = np.unique(keys, return_inverse=True)
        return Column([self.nlp.vocab.strings[key] for key in distinct.tolist()], index)

    def _completed(self, trees: Trees, word: Column) -> Trees:
        return trees


@dataclass(frozen=True)
class Description:
    """All of a stored parser but its weights."""

    sizes: dict[str, int]
    labels: dict[str, Any]
    coarse_tags: dict[str, str]
    lemma_rules: Rules


def pack_parser(description: Description, weights: Sequence[NDArray[Any]]) -> bytes:
    arrays = {f"{i}.npy": values for i, values in enumerate(weights)}
    return archive.pack({"parser.json": TypeAdapter(Description).dump_json(description), **arrays})


class StoredParser(Parser):
    """The bundled parser, or the one inside a model file. Its version is its checksum."""

    name = "bundled"

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.version = hashlib.sha256(data).hexdigest()
        self._lemma_of = lru_cache(1 << 16)(
            lambda word, tag: lemma_of(word, tag, self._contents[0].lemma_rules)
        )

    @cached_property
    def _contents(self) -> tuple[Description, list[NDArray[Any]]]:
        with archive.reading("the parser"):
            members = archive.unpack(self.data)
            description = TypeAdapter(Description).validate_json(members.pop("parser.json"))
            return description, [members[f"{i}.npy"] for i in range(len(members))]

    @cached_property
    def nlp(self) -> "Language":
        from eventmine_dsl.text import network

        description, weights = self._contents
        with archive.reading("the parser"):
            return network.restore(network.Sizes(**description.sizes), description.labels, weights)

    @property
    def dependency_labels(self) -> frozenset[str]:
        moves = self._contents[0].labels["parser"].values()
        return frozenset(part for labels in moves for s in labels for part in s.split("||") if part)

    @property
    def tags(self) -> frozenset[str]:
        return frozenset(self._contents[0].labels["tagger"])

    def _completed(self, trees: Trees, word: Column) -> Trees:
        tags, coarse = trees.tag.values, self._contents[0].coarse_tags
        keys, index = np.unique(word.index * len(tags) + trees.tag.index, return_inverse=True)
        pairs = (divmod(key, len(tags)) for key in keys.tolist())
        lemma = Column([self._lemma_of(word.values[w], tags[t]) for w, t in pairs], index)
        pos = Column([coarse.get(tag, "X") for tag in tags], trees.tag.index)
        return Trees(trees.head, trees.dep, trees.tag, pos, lemma)


class SpacyParser(Parser):
    def __init__(self, name: str) -> None:
        import spacy

        self.name = name
        try:
            self._nlp = spacy.load(Path(name) if Path(name).is_dir() else name, exclude=["ner"])
        except (OSError, ValueError, ImportError) as error:
            raise ModelError(f"the spaCy pipeline `{name}` does not load: {error}") from error
        if "parser" not in self._nlp.pipe_names:
            raise ModelError(f"the spaCy pipeline `{name}` has no dependency parser")
        self.version = "{lang}_{name} {version}".format(**self._nlp.meta)

    @property
    def nlp(self) -> "Language":
        return self._nlp

    def token_edges(self, text: str) -> Iterable[int]:
        with self.nlp.memory_zone():
            return [token.idx for token in self.nlp.tokenizer(text)]


@lru_cache(maxsize=4)
def stored_parser(data: bytes) -> StoredParser:
    return StoredParser(data)


@cache
def load_parser(name: str = "bundled") -> Parser:
    """The bundled parser, a stored parser's .zip, or a spaCy pipeline by folder or by name."""
    path = resources.PARSER if name == "bundled" else Path(name)
    if path.suffix == ".zip" and path.is_file():
        return stored_parser(path.read_bytes())
    # spacy.load would import any package of that name.
    installed = entry_points(group="spacy_models").names
    if name not in installed and not (path / "config.cfg").is_file():
        raise ModelError(
            f"the parser `{name}` is neither an installed spaCy pipeline nor a pipeline's folder",
            hint=did_you_mean(name, installed) or "install it, or give its folder",
        )
    return SpacyParser(name)
