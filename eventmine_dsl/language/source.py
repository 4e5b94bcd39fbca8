"""Source files, the words and phrases read from them, and the report of what is wrong."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from eventmine_dsl.errors import Diagnostic, Location, TaskError, did_you_mean

MAX_DIAGNOSTICS = 100
_LONGEST_LINE_SHOWN = 240
_MAX_COMPARISONS = 200_000


@dataclass(eq=False)
class Source:
    label: str  # what messages call it
    folder: Path  # what its paths are relative to
    lines: list[str] = field(default_factory=list)
    rank: int = 0  # where two files disagree, the higher rank wins

    def at(self, line: int, column: int, length: int = 1) -> Location:
        if not self.lines:
            return Location(self.label)
        shown = self.lines[line - 1][:_LONGEST_LINE_SHOWN] if column < _LONGEST_LINE_SHOWN else ""
        return Location(self.label, line, column, min(length, _LONGEST_LINE_SHOWN), shown)


@dataclass(slots=True, eq=False)
class Word:
    """A token: `kind` is its terminal in the grammar, and `text` has lost its quotes or sigil."""

    kind: str
    text: str
    source: Source
    line: int = 0
    column: int = 0
    length: int = 0

    @property
    def is_set(self) -> bool:
        return self.kind == "GROUP"

    @property
    def location(self) -> Location:
        return self.source.at(self.line, self.column, self.length)

    def spells(self, keyword: str) -> bool:
        return self.kind == "NAME" and self.text.lower() == keyword

    def __str__(self) -> str:
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in self.text[:100])
        return f"`@{text}`" if self.is_set else f"`{text}`"


class Phrase(list[Any]):
    """A rule of the grammar, as its parts: words, phrases, and None for what was left out."""

    def __init__(self, kind: str, parts: Iterable[Any]) -> None:
        super().__init__(parts)
        self.kind = kind


class Report:
    """Collects every mistake, so that one run shows them all."""

    def __init__(self) -> None:
        self._found: dict[Diagnostic, None] = {}
        self._comparisons_left = _MAX_COMPARISONS
        # Names that an unreadable statement or import may have declared draw no second error.
        self.unread_names: set[str] = set()
        self.unread_import = False

    @property
    def is_clean(self) -> bool:
        return not self._found

    def error(
        self,
        message: str,
        at: Word | Location | None,
        hint: str | None = None,
        also: Word | None = None,
    ) -> None:
        if len(self._found) >= MAX_DIAGNOSTICS:
            more = Diagnostic(f"stopped after {MAX_DIAGNOSTICS} errors")
            raise TaskError([*self._in_order(), more])
        location = at.location if isinstance(at, Word) else at
        related = (also.location,) if also else ()
        self._found[Diagnostic(message, location, hint, related=related)] = None

    def suggest(self, name: str, known: Iterable[str]) -> str | None:
        """Searching is slow, so a task with very many names and mistakes gets fewer hints."""
        candidates = list(islice(known, self._comparisons_left))
        self._comparisons_left -= len(candidates)
        return did_you_mean(name[:100], candidates)

    def may_be_declared(self, word: Word) -> bool:
        return self.unread_import or word.text in self.unread_names

    def unknown(self, what: str, word: Word, known: Iterable[str], fix: str | None = None) -> None:
        if not self.may_be_declared(word):
            self.error(f"unknown {what} {word}", word, self.suggest(word.text, known) or fix)

    def twice(self, what: str, word: Word, first: Word, hint: str = "remove one of them") -> None:
        self.error(f"{what} is defined twice", word, hint, also=first)

    def claim(self, owners: dict[str, Word], what: str, word: Word) -> bool:
        """Whether `word` now defines its name: an importer overrides, a repeat is an error."""
        first = owners.get(word.text)
        if first and first.source is word.source:
            self.twice(f"{what} {word}", word, first)
            return False
        owners[word.text] = word
        return True

    def raise_errors(self) -> None:
        if self._found:
            raise TaskError(self._in_order())

    def _in_order(self) -> list[Diagnostic]:
        def position(diagnostic: Diagnostic) -> tuple[str, int, int]:
            place = diagnostic.location or Location("")
            return place.path, place.line, place.column

        return sorted(self._found, key=position)
