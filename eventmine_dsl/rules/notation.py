"""Writes the parse in the rule language, so that it can be pasted into a rule."""

import re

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
