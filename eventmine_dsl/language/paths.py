"""Compiles the token tests and dependency paths of rules."""

import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePath
from typing import get_args

from eventmine_dsl.errors import Location
from eventmine_dsl.language.names import Names
from eventmine_dsl.language.source import Phrase, Word
from eventmine_dsl.language.syntax import read_count
from eventmine_dsl.patterns import (
    Chain,
    Check,
    Edge,
    Either,
    Path,
    Repeat,
    TokenAttribute,
    TokenTest,
)

MAX_REPEATS = 100
_ATTRIBUTES = get_args(TokenAttribute)
_UNIVERSAL_TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)


def portable(word: Word) -> Location:
    """A location that can be stored in a model without telling where its author keeps files."""
    return replace(word.location, path=PurePath(word.source.label).name)


class PathCompiler:
    def __init__(self, names: Names, dictionaries: Collection[str]) -> None:
        self.names = names
        self.report = names.report
        self.dictionaries = dictionaries

    def count(self, word: Word | None) -> tuple[int, int | None]:
        least, most = read_count(word, self.report)
        if max(least, most or 0) > MAX_REPEATS:
            self.report.error(f"a rule can count up to {MAX_REPEATS}", word, "use `+` or `*`")
        return least, most

    def path(self, phrase: Phrase) -> Path:
        options = tuple(map(self._chain, phrase))
        return options[0] if len(options) == 1 else Either(options)

    def _chain(self, phrase: Phrase) -> Path:
        steps = tuple(self._step(*step) for step in phrase)
        return steps[0] if len(steps) == 1 else Chain(steps)

    def _step(self, body: Word | Phrase, count: Word | None) -> Path:
        step: Path
        if isinstance(body, Word):
            label = None if body.text[1:] == "_" else body.text[1:]
            step = Edge("down" if body.text[0] == ">" else "up", label, portable(body))
        else:
            step = self.test(body) if body.kind == "test" else self.path(body)
        return Repeat(step, *self.count(count)) if count else step

    def test(self, phrase: Phrase) -> TokenTest:
        return TokenTest(tuple(filter(None, map(self._check, phrase))))

    def _check(self, phrase: Phrase) -> Check | None:
        if phrase.kind == "word":
            return Check("word", portable(phrase[0]), self._values("word", phrase))
        name, operator, operand = phrase
        attribute = name.text.lower()
        if attribute not in _ATTRIBUTES:
            known = f"the attributes are {', '.join(_ATTRIBUTES)}"
            hint = self.report.suggest(attribute, _ATTRIBUTES) or known
            self.report.error(f"unknown token attribute {name}", name, hint)
            return None
        check = Check(attribute, portable(name), negated=bool(operator and operator.kind != "IS"))
        if phrase.kind == "lookup":
            return self._lookup(check, operand)
        if isinstance(operand, Word):
            return self._regex(check, operand)
        return replace(check, values=self._values(attribute, list(map(_joined, operand))))

    def _lookup(self, check: Check, name: Word) -> Check:
        if check.attribute == "type":
            self.report.error("a dictionary holds words, not types", name, "write `type=@Set`")
        elif name.text not in self.dictionaries:
            fix = f"define it with `dictionary {name.text} = ...`"
            self.report.unknown("dictionary", name, self.dictionaries, fix)
        return replace(check, dictionary=name.text)

    def _regex(self, check: Check, word: Word) -> Check | None:
        body, _, flag = word.text[1:].rpartition("/")
        pattern = f"(?i){body}" if flag or check.attribute == "word" else body
        try:
            with warnings.catch_warnings(action="ignore"):
                regex = re.compile(pattern)
        except (re.error, OverflowError, RecursionError, ValueError) as error:
            reason = error.msg if isinstance(error, re.error) else "it is too complex"
            hint = "put `\\` before a character that should stand for itself"
            self.report.error(f"bad regular expression: {reason}", word, hint)
            return None
        if check.attribute != "type":
            return replace(check, regex=pattern)
        types = tuple(filter(regex.search, self.names.types))
        if not types:
            self.report.error(f"no type matches {word}", word)
        return replace(check, values=types)

    def _values(self, attribute: str, words: list[Word]) -> tuple[str, ...]:
        if attribute == "type":
            return tuple(self.names.as_types(words))
        for word in words:
            if word.is_set:
                hint = f"for a list of words, define a dictionary and write `{attribute} in NAME`"
                self.report.error(f"only `type` can be compared with a set like {word}", word, hint)
            elif word.text.split() != [word.text]:
                hint = 'test each token by itself: `["a"] ["b"]`'
                self.report.error(f"{word} is not one token, so it can never match", word, hint)
            elif attribute == "pos" and word.text not in _UNIVERSAL_TAGS:
                known = f"`pos` is one of {', '.join(_UNIVERSAL_TAGS)}; `tag` has the finer tags"
                hint = self.report.suggest(word.text, _UNIVERSAL_TAGS) or known
                self.report.error(f"unknown part of speech {word}", word, hint)
        return tuple(word.text.lower() if attribute == "word" else word.text for word in words)


def _joined(parts: list[Word]) -> Word:
    """A label such as `nsubj:pass` is one value."""
    return replace(parts[0], text=":".join(part.text for part in parts))
