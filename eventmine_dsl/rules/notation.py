"""Writes the parse in the rule language, so that it can be pasted into a rule."""

import re
from collections.abc import Iterable

from eventmine_dsl.text.parse import Parse

_PREPOSITIONS = ("prep", "agent", "dative")


def path_between(parse: Parse, start: int, end: int) -> str:
    """The way through the tree between two tokens of a sentence, naming each preposition."""
    up, down = ancestors(parse, start), ancestors(parse, end)
    while up and down and up[-1] == down[-1]:
        up.pop()
        down.pop()
    steps = [step for token in up for step in (*_word(parse, token), f"<{_label(parse, token)}")]
    for token in reversed(down):
        steps += [f">{_label(parse, token)}", *_word(parse, token)]
    return " ".join(steps) or "[]"


def spelled_out(parse: Parse, tokens: Iterable[int]) -> str:
    """Each word with its lemma, its tag and the edge to its head."""
    words, lemmas, tags = parse.tokens, parse.lemmas, parse.tags

    def one(token: int) -> str:
        text, head = (words.words[words.word[at]] for at in (token, parse.head[token]))
        edge = "" if parse.head[token] == token else f" <{_label(parse, token)} {head}"
        lemma, tag = (column.values[column.index[token]] for column in (lemmas, tags))
        return f"{text} [lemma={lemma}, tag={tag}]{edge}"

    return "; ".join(one(token) for token in tokens if words.is_word[token])


def ancestors(parse: Parse, token: int) -> list[int]:
    line = [token]
    while parse.head[line[-1]] != line[-1]:
        line.append(int(parse.head[line[-1]]))
    return line


def _label(parse: Parse, token: int) -> str:
    label = parse.deps.values[parse.deps.index[token]]
    return label if re.fullmatch(r"\w+(:\w+)*", label) else "_"


def _word(parse: Parse, token: int) -> list[str]:
    word = parse.tokens.lowered[parse.tokens.word[token]]
    return [f'["{word}"]'] if _label(parse, token) in _PREPOSITIONS and word.isalpha() else []
