"""Features of words' letters, computed once for each distinct word."""

from collections.abc import Iterator

import numpy as np

from eventmine_dsl.arrays import Ints, join, spread
from eventmine_dsl.features.templates import Feature, feature
from eventmine_dsl.text.symbols import symbols
from eventmine_dsl.text.tokens import Tokens

_LONGEST_WORD = 30


def character_ngrams(tokens: Tokens, chosen: Ints, *sizes: int) -> Iterator[Feature]:
    used, word = np.unique(tokens.word[chosen], return_inverse=True)
    marked = [f"^{tokens.lowered[i][-_LONGEST_WORD:]}$" for i in used.tolist()]
    ends = np.cumsum([0, *map(len, marked)])
    points = np.array(["".join(marked) + "$"]).view(np.uint32)
    alphabet, letters = np.unique(points, return_inverse=True)
    letter = symbols(map(chr, alphabet.tolist()))[letters]
    for size in sizes:
        owner, start = spread(ends[:-1], ends[1:] - size + 1)
        grams = feature("letters", *(letter[start + i] for i in range(size))).values
        rows, gram = join(word, owner)
        yield Feature(grams[gram], rows)
