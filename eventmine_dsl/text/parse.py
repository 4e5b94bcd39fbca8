"""Dependency trees over a batch's tokens, with each name shown to the parser as one word."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, ranks, spread
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.parsers import Column, Parser
from eventmine_dsl.text.symbols import Symbols, symbols
from eventmine_dsl.text.tokens import Tokens

_PLAIN_NAME = "Abc1"
_LONGEST_NAME = 12
# A mention with one of these is a phrase or a clause, whose syntax the parser should see.
_CLAUSE_WORD = re.compile(
    "[Tt]h(e|is|ey)|an|to|that|is|are|was|were|be|been|has|have|had|not|[Ww]e|[Ii]t|you|s?he"
)


@dataclass(frozen=True)
class Parse:
    tokens: Tokens
    head: Ints  # a root is its own head
    deps: Column
    tags: Column
    coarse_tags: Column
    lemmas: Column
    name_head: Ints  # the token that stood for each token's name; itself if it is in none

    @cached_property
    def dep(self) -> Symbols:
        return symbols(self.deps.values)[self.deps.index]

    @cached_property
    def tag(self) -> Symbols:
        return symbols(self.tags.values)[self.tags.index]

    @cached_property
    def pos(self) -> Symbols:
        return symbols(self.coarse_tags.values)[self.coarse_tags.index]

    @cached_property
    def lemma(self) -> Symbols:
        return symbols(self.lemmas.values)[self.lemmas.index]

    @cached_property
    def depth(self) -> Ints:
        ancestor = self.head
        depth = (ancestor != np.arange(len(ancestor))).astype(np.int64)
        for _ in range(8):  # each round doubles the reach
            depth, ancestor = depth + depth[ancestor], ancestor[ancestor]
        return depth  # type: ignore[no-any-return]

    @cached_property
    def is_content(self) -> Bools:
        """Nouns, verbs, adjectives and adverbs, and every word if the parser has no such tags."""
        tags = self.coarse_tags
        kinds = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "X", "")
        is_open = np.array([tag in kinds for tag in tags.values], bool)[tags.index]
        return is_open & self.tokens.is_word & ~self.has_dep("aux", "auxpass")  # type: ignore[no-any-return]

    def has_dep(self, *labels: str) -> Bools:
        return np.array([label in labels for label in self.deps.values], bool)[self.deps.index]

    def heads_of(self, first: Ints, last: Ints) -> Ints:
        """The word of each span that is nearest the root; the last, if several are."""
        rows, inside = spread(first, last + 1)
        return inside[ranks(rows, ~self.tokens.is_word[inside], self.depth[inside], -inside) == 0]  # type: ignore[no-any-return]

    def with_heads(self, mentions: Mentions) -> Mentions:
        return replace(mentions, head=self.heads_of(mentions.first, mentions.last))


def is_name(tokens: Tokens, mentions: Mentions) -> Bools:
    clause_words = np.cumsum(np.append(0, tokens.test(_CLAUSE_WORD.fullmatch)))
    is_short = mentions.last - mentions.first < _LONGEST_NAME
    return is_short & (clause_words[mentions.last + 1] == clause_words[mentions.first])  # type: ignore[no-any-return]


def parse(parser: Parser, tokens: Tokens, names: Mentions) -> Parse:
    """The other words of a name become dependents of its last."""
    own = np.arange(len(tokens))
    name_head = _name_heads(tokens, names[is_name(tokens, names)])
    shown = np.flatnonzero(name_head == own)
    is_plain = tokens.test(lambda word: word.isalpha() and word.islower() and len(word) > 3)
    is_renamed = (np.bincount(name_head, minlength=len(own)) > 1) & ~is_plain
    vocabulary = np.array([*tokens.words, _PLAIN_NAME], object)
    words = vocabulary[np.where(is_renamed, -1, tokens.word)[shown]].tolist()
    edges = np.unique(np.searchsorted(shown, tokens.bounds)).tolist()
    trees = parser.parse([words[start:end] for start, end in pairwise(edges)])

    head = name_head.copy()
    head[shown] = shown[np.arange(len(shown)) + trees.head]

    def widened(column: Column, for_words: str, for_marks: str) -> Column:
        index = len(column.values) + (~tokens.is_word).astype(np.int64)
        index[shown] = column.index
        return Column([*column.values, for_words, for_marks], index)

    deps = widened(trees.dep, "compound", "punct")
    roots = shown[head[shown] == shown]
    main_root = roots[np.searchsorted(tokens.sentence[roots], tokens.sentence[roots])]
    head[roots] = main_root  # the parser may see two sentences where we see one
    deps.index[roots[roots != main_root]] = len(deps.values)
    deps.values.append("dep")

    has_lemma = (
        ~is_renamed[shown] & np.array([*map(bool, trees.lemma.values)], bool)[trees.lemma.index]
    )
    lemma = tokens.word.copy()
    lemma[shown[has_lemma]] = len(tokens.words) + trees.lemma.index[has_lemma]
    lemmas = Column([*tokens.lowered, *(value.lower() for value in trees.lemma.values)], lemma)
    tags, coarse = widened(trees.tag, "NN", "HYPH"), widened(trees.pos, "NOUN", "PUNCT")
    return Parse(tokens, head, deps, tags, coarse, lemmas, name_head)


def _name_heads(tokens: Tokens, names: Mentions) -> Ints:
    """Overlapping names merge, and the last word of each run of tokens stands for it."""
    continues = np.zeros(len(tokens), bool)
    continues[spread(names.first + 1, names.last + 1)[1]] = True
    continues[tokens.bounds[:-1]] = False
    run, own = np.cumsum(~continues) - 1, np.arange(len(tokens))
    return own[ranks(run, ~tokens.is_word, -own) == 0][run]  # type: ignore[no-any-return]
