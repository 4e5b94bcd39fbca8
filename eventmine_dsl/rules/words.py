"""Where the checks on spelling, tags and labels hold in a batch."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from eventmine_dsl.annotations import Document
from eventmine_dsl.arrays import Bools, Ints, ints, spread
from eventmine_dsl.patterns import Check
from eventmine_dsl.text.parse import Parse
from eventmine_dsl.text.parsers import Column
from eventmine_dsl.text.tokens import tokenise

_SPELLINGS = ("word", "text", "lemma", "stem")
_TAKES_ES = re.compile(r"..([sxz]|[cs]h|[^aeiou]o)$")


@dataclass(frozen=True)
class Hits:
    """A value that the tokeniser splits, such as "up-regulate", is a phrase."""

    alone: Bools  # the tokens that pass by themselves
    covered: Bools  # those, and the tokens in phrases
    first: Ints  # of each phrase
    last: Ints


@dataclass(frozen=True)
class _Entries:
    words: frozenset[str]
    participles: frozenset[str]
    plurals: frozenset[str]  # and third persons
    phrases: frozenset[tuple[str, ...]]
    beginnings: frozenset[tuple[str, ...]]
    openers: frozenset[str]


class Words:
    def __init__(self, parse: Parse, dictionaries: Mapping[str, tuple[str, ...]]) -> None:
        self.parse, self._dictionaries = parse, dictionaries
        self._columns: dict[str, tuple[dict[str, int], Column]] = {}
        self._labelled: dict[str, Bools] = {}
        self._hits: dict[int, Hits] = {}  # by identity, as a check may hold a long list of values

    def hits(self, check: Check) -> Hits:
        """For any check but one on `type`."""
        if id(check) not in self._hits:
            hits = self._positive(check)
            if check.negated:
                hits = Hits(~hits.covered, ~hits.covered, hits.first[:0], hits.last[:0])
            self._hits[id(check)] = hits
        return self._hits[id(check)]

    def has_label(self, label: str) -> Bools:
        if label not in self._labelled:
            self._labelled[label] = self._among("dep", frozenset([label]))
        return self._labelled[label]

    def _inflected(self, entries: _Entries) -> Bools:
        """By spelling, since lemmatisers leave an unknown word as it is, or cut it wrongly."""
        participles = self._among("word", entries.participles) & self._is_participle
        return participles | (self._among("word", entries.plurals) & self._is_plural)

    @cached_property
    def _is_participle(self) -> Bools:
        return self._among("tag", frozenset(["VBD", "VBN", "VBG"]))

    @cached_property
    def _is_plural(self) -> Bools:
        return self._among("tag", frozenset(["NNS", "NNPS", "VBZ"]))

    def _among(self, attribute: str, values: frozenset[str]) -> Bools:
        number, column = self._column(attribute)
        wanted = np.zeros(len(number), bool)
        wanted[[number[value] for value in values if value in number]] = True
        return wanted.take(column.index)

    def _positive(self, check: Check) -> Hits:
        none = ints([])
        if check.regex is not None:
            column = self._column(check.attribute)[1]
            found = map(bool, map(re.compile(check.regex).search, column.values))
            alone = np.fromiter(found, bool, len(column.values))
            return Hits(alone[column.index], alone[column.index], none, none)
        values = check.values if check.dictionary is None else self._dictionaries[check.dictionary]
        entries = _entries(check.attribute, values)
        alone = self._among(check.attribute, entries.words)
        if check.attribute == "lemma":
            alone |= self._inflected(entries)
            if check.dictionary is not None:  # a list may spell its words as they are written
                alone |= self._among("word", entries.words)
        if not entries.phrases:
            return Hits(alone, alone, none, none)
        first, last = ints(self._phrases(check.attribute, entries)).reshape(-1, 2).T
        covered = alone.copy()
        covered[spread(first, last + 1)[1]] = True
        return Hits(alone, covered, first, last)

    def _phrases(self, attribute: str, entries: _Entries) -> list[tuple[int, int]]:
        """Phrases are listed as people write them, so a word also stands for its own lemma."""
        attributes = ("lemma", "word") if attribute == "lemma" else (attribute,)
        columns, tokens = [self._column(name)[1] for name in attributes], self.parse.tokens
        starts = np.flatnonzero(np.any([self._among(a, entries.openers) for a in attributes], 0))
        ends = tokens.bounds[tokens.sentence[starts] + 1]
        found = []
        for first, end in zip(starts.tolist(), ends.tolist(), strict=True):
            readings: set[tuple[str, ...]] = {()}
            for last in range(first, end):
                readings = {(*r, c.values[c.index[last]]) for r in readings for c in columns}
                if not readings.isdisjoint(entries.phrases):
                    found.append((first, last))
                if not (readings := readings & entries.beginnings):
                    break
        return found

    def _column(self, attribute: str) -> tuple[dict[str, int], Column]:
        """The attribute with each of its values once, and those values' numbers."""
        if attribute not in self._columns:
            column = column_of(self.parse, attribute)
            number: dict[str, int] = {}
            index = ints([number.setdefault(value, len(number)) for value in column.values])
            self._columns[attribute] = number, Column(list(number), index[column.index])
        return self._columns[attribute]


def column_of(parse: Parse, attribute: str) -> Column:
    tokens = parse.tokens
    if attribute == "stem":
        return Column(tokens.stems, tokens.word)
    return {
        "text": Column(tokens.words, tokens.word),
        "word": Column(tokens.lowered, tokens.word),
        "lemma": parse.lemmas,
        "tag": parse.tags,
        "pos": parse.coarse_tags,
        "dep": parse.deps,
    }[attribute]


@lru_cache(maxsize=4096)
def _entries(attribute: str, values: tuple[str, ...]) -> _Entries:
    split: set[tuple[str, ...]] = {(value,) for value in values}
    if attribute in _SPELLINGS:
        tokens = tokenise([Document("", "\n\n".join(values))])
        edges = np.cumsum([0, *(len(value) + 2 for value in values)])
        spans = list(zip(*tokens.covering(edges[:-1], edges[1:] - 2), strict=True))
        forms = [tokens.words if attribute == "text" else tokens.lowered]
        forms += [tokens.stems] * (attribute == "stem")
        split = {tuple(f[w] for w in tokens.word[a : b + 1]) for f in forms for a, b in spans}
    phrases = frozenset(entry for entry in split if len(entry) > 1)
    words = frozenset(entry[0] for entry in split if len(entry) == 1)
    lemmas = words if attribute == "lemma" else ()
    if attribute == "lemma":
        phrases |= {(*start, _plural(last)) for *start, last in phrases}
    return _Entries(
        words,
        frozenset(verb.removesuffix("e") + end for verb in lemmas for end in ("ed", "ing")),
        frozenset(map(_plural, lemmas)),
        phrases,
        frozenset(phrase[:size] for phrase in phrases for size in range(1, len(phrase))),
        frozenset(phrase[0] for phrase in phrases),
    )


def _plural(word: str) -> str:
    return word + ("es" if _TAKES_ES.search(word) else "s")
