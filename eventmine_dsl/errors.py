"""Diagnostics with source positions, and the exceptions that users see."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a file. Lines and columns count from 1; 0 means unknown."""

    path: str
    line: int = 0
    column: int = 0
    length: int = 0
    source_line: str = ""

    def __str__(self) -> str:
        return ":".join([self.path, *(str(n) for n in (self.line, self.column) if n)])


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One finding. `cause` is a short fixed phrase, under which summaries count findings."""

    message: str
    location: Location | None = None
    hint: str | None = None
    severity: Literal["error", "warning"] = "error"
    related: tuple[Location, ...] = ()
    cause: str = ""

    def __str__(self) -> str:
        lines = [f"{self.severity}: {self.message}"]
        for place in filter(None, (self.location, *self.related)):
            lines.append(f"  {place}")
            if place.source_line:
                lines.append(f"  {place.line} | {place.source_line.expandtabs(1)}")
                if place.column:
                    marks = " " * (place.column - 1) + "^" * max(place.length, 1)
                    lines.append(f"  {' ' * len(str(place.line))} | {marks}")
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n".join(lines)


class EmdslError(Exception):
    """The user's task, data or model is at fault. The command line prints it and exits 1."""

    def __init__(
        self,
        problem: str | Iterable[Diagnostic],
        hint: str | None = None,
        location: Location | None = None,
    ) -> None:
        self.diagnostics = (
            (Diagnostic(problem, location, hint),) if isinstance(problem, str) else tuple(problem)
        )
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


class TaskError(EmdslError):
    """A task does not compile, or does not fit what it is used with."""


class DataError(EmdslError):
    """A corpus, an input or an output folder cannot be used."""


class ModelError(EmdslError):
    """A model or a parser cannot be loaded or used."""


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """A hint that names the closest known name, if one is close."""
    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f"did you mean `{by_folded[close[0]]}`?" if close else None
