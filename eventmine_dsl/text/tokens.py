"""A batch of documents as one run of tokens, in sentences."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import Stemmer

from eventmine_dsl.annotations import Document
from eventmine_dsl.arrays import Bools, Ints, ints, spread
from eventmine_dsl.text.sentences import split_sentences
from eventmine_dsl.text.symbols import Symbols, symbols

MAX_SENTENCE_TOKENS = 200

_MARKS = r"\u0300-\u036f\u0900-\u0963"  # combining marks, which \w leaves out
_TOKEN = re.compile(
    rf"(\d+(?:[.,]\d+)+|(?:e\.g|i\.e|vs|Figs?)\.|[^\W_]+(?:[{_MARKS}]+[^\W_]*)*|['’]s\b"
    r"|[^\s\ufeff\u200b\u00ad])"
)
_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), 0xFFFD)  # which spaCy cannot encode
_LOOKALIKES = str.maketrans("‐‑−’‘“”", "---''\"\"") | _SURROGATES
_REPEATS = re.compile(r"(.)\1+")
_STEMMER = Stemmer.Stemmer("english", 50_000)


@dataclass(frozen=True)
class Tokens:
    """Tokens are numbered across the batch, and so are characters: see `origins`."""

    documents: Sequence[Document]
    origins: Ints  # where each document's text starts among the batch's characters
    words: list[str]  # each distinct spelling once
    word: Ints  # index into `words`
    start: Ints
    end: Ints
    bounds: Ints  # sentence i is the tokens bounds[i] up to bounds[i + 1]

    def __len__(self) -> int:
        return len(self.word)

    @cached_property
    def sentence(self) -> Ints:
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    @cached_property
    def document(self) -> Ints:
        return np.searchsorted(self.origins, self.start, "right") - 1

    @cached_property
    def lowered(self) -> list[str]:
        return [word.lower() for word in self.words]

    @cached_property
    def stems(self) -> list[str]:
        return _STEMMER.stemWords(self.lowered)  # type: ignore[no-any-return]

    @cached_property
    def lower(self) -> Symbols:
        return self.per_token(self.lowered)

    @cached_property
    def stem(self) -> Symbols:
        return self.per_token(self.stems)

    @cached_property
    def shape(self) -> Symbols:
        """Each token's pattern of capitals, small letters and digits, such as "Xxxd"."""
        return self.per_token(map(_shape, self.words))

    @cached_property
    def is_word(self) -> Bools:
        return self.test(lambda word: word[0].isalnum())

    @cached_property
    def glued(self) -> Bools:
        """Whether each token follows the one before with no space."""
        return self.start == np.append(-1, self.end)[:-1]  # type: ignore[no-any-return]

    def per_token(self, per_word: Iterable[str]) -> Symbols:
        return symbols(per_word)[self.word]

    def test(self, holds: Callable[[str], object]) -> Bools:
        return np.array([bool(holds(word)) for word in self.words], bool)[self.word]

    def covering(self, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """The first and last token that each span of the batch's characters touches."""
        return np.searchsorted(self.end, start, "right"), np.searchsorted(self.start, end) - 1

    def shifted(self, tokens: Ints, by: int | Ints) -> Ints:
        """The tokens so many places on, or -1 outside the sentence."""
        moved, sentence = tokens + by, self.sentence[tokens]
        inside = (moved >= self.bounds[sentence]) & (moved < self.bounds[sentence + 1])
        return np.where(inside, moved, -1)

    def sentence_mates(self, tokens: Ints) -> tuple[Ints, Ints]:
        """Every (i, token) with the token in the sentence of `tokens[i]`."""
        sentence = self.sentence[tokens]
        return spread(self.bounds[sentence], self.bounds[sentence + 1])


def tokenise(
    documents: Sequence[Document],
    extra_cuts: Callable[[str], Iterable[int]] = lambda text: (),
    tally: Counter[str] | None = None,
) -> Tokens:
    """Split at spaces, punctuation and the edges of the documents' mentions."""
    origins = np.cumsum([0, *(len(document.text) + 1 for document in documents)])
    pieces: list[str] = []  # gaps and tokens by turns, which together are all the text
    is_token: list[bool] = []
    openings: list[int] = []
    names: list[tuple[int, int]] = []
    for origin, document in zip(origins.tolist(), documents, strict=False):
        text = document.text if document.text.isascii() else document.text.translate(_LOOKALIKES)
        extents = [(mention.start, mention.end) for mention in document.mentions]
        edges = {edge for mention in document.mentions for span in mention.spans for edge in span}
        for start, end in pairwise(sorted({0, len(text) + 1, *edges, *extra_cuts(text)})):
            split = _TOKEN.split(text[start:end] + " " * (end > len(text)))
            pieces += split
            is_token += [False, True] * (len(split) // 2) + [False]
        openings += [origin, *(origin + start for start, _ in split_sentences(text, extents))]
        names += [(origin + start, origin + end) for start, end in extents]
    lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
    chosen = np.flatnonzero(is_token)
    ends = np.cumsum(lengths)[chosen]
    starts = ends - lengths[chosen]
    index: dict[str, int] = {}
    word = ints([index.setdefault(pieces[i], len(index)) for i in chosen.tolist()])
    bounds = np.unique([0, *np.searchsorted(starts, openings), len(word)])
    tokens = Tokens(documents, origins, list(index), word, starts, ends, bounds)
    cuts = _cuts_in_long_sentences(tokens, ints(names).reshape(-1, 2))
    if not cuts:
        return tokens
    if tally is not None:
        tally[f"cuts in sentences of over {MAX_SENTENCE_TOKENS} tokens"] += len(cuts)
    return Tokens(documents, origins, tokens.words, word, starts, ends, np.union1d(bounds, cuts))


def _shape(word: str) -> str:
    if word.isalpha() and word.islower():
        return "xx" if len(word) > 1 else "x"
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return _REPEATS.sub(r"\1\1", "".join(kinds))


def _cuts_in_long_sentences(tokens: Tokens, names: Ints) -> list[int]:
    """Pairs and paths grow with the square of a sentence's length, so that must be bounded."""
    too_long = np.flatnonzero(np.diff(tokens.bounds) > MAX_SENTENCE_TOKENS)
    if not len(too_long):
        return []
    preference = 1 + np.roll(tokens.test(",".__eq__) + 2 * tokens.test(";.".__contains__), 1)
    first, last = tokens.covering(names[:, 0], names[:, 1])
    is_short = last - first < MAX_SENTENCE_TOKENS // 2  # a longer entity must give way
    preference[spread(first[is_short] + 1, last[is_short] + 1)[1]] = 0
    cuts = []
    for start, end in zip(tokens.bounds[too_long], tokens.bounds[too_long + 1], strict=True):
        while end - start > MAX_SENTENCE_TOKENS:
            limit = start + MAX_SENTENCE_TOKENS
            start = limit - np.argmax(preference[limit : limit - MAX_SENTENCE_TOKENS // 2 : -1])
            if preference[start]:
                cuts.append(int(start))
    return cuts
