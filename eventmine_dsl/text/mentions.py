"""Entities and triggers as rows over a batch's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eventmine_dsl.annotations import Document
from eventmine_dsl.arrays import Bools, Floats, Ints, ints
from eventmine_dsl.text.spans import Spans
from eventmine_dsl.text.symbols import Symbols, mix
from eventmine_dsl.text.tokens import Tokens

CERTAIN = 2.0  # the margin of what is given or forced


@dataclass(frozen=True)
class Mentions(Spans):
    head: Ints
    type: Ints  # index into the task's types
    margin: Floats
    origin: Ints  # index into its document's mentions if it was given; otherwise -1
    rule: Ints  # index into the task's rules if one made it; otherwise -1

    @classmethod
    def found(cls, first: Ints, last: Ints, type: Ints, margin: Floats) -> "Mentions":
        unset = np.full(len(first), -1)
        return cls(first, last, last, type, margin.astype(np.float32), unset, unset)

    @property
    def given(self) -> Bools:
        return self.origin >= 0

    @property
    def key(self) -> Symbols:
        """Equal for mentions of one type and span."""
        return mix(self.first, self.last, self.type)


def place(tokens: Tokens, documents: Sequence[Document], types: Sequence[str]) -> Mentions:
    """The documents' mentions of these types. Until parsing, a head is the last token."""
    index = {name: i for i, name in enumerate(types)}
    rows = [
        (origin + mention.start, origin + mention.end, index[mention.type], i)
        for origin, document in zip(tokens.origins.tolist(), documents, strict=False)
        for i, mention in enumerate(document.mentions)
        if mention.type in index
    ]
    start, end, type_, origin = ints(rows).reshape(-1, 4).T
    first, last = tokens.covering(start, end)
    margin = np.full(len(rows), CERTAIN, np.float32)
    mentions = Mentions(first, last, last, type_, margin, origin, np.full(len(rows), -1))
    return mentions[first <= last]  # a mention of white space alone has no token
