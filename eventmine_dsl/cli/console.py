"""Printing: results to standard output, the rest to standard error, and users' text as text."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from eventmine_dsl.errors import Diagnostic
from eventmine_dsl.reports import terminal

FINDINGS_SHOWN = 8
SEE_VALIDATE = "`emdsl validate` lists each faulty line"
_PIPE_WIDTH = 200
_NAMES_SHOWN = 5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def _console(stderr: bool) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _PIPE_WIDTH
    return _Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def plain(text: str, style: str = "") -> Text:
    """Keeps line ends and tabs, and spells out whatever else would steer a terminal."""
    return Text(_CONTROL.sub(lambda sign: ascii(sign[0])[1:-1], text), style)


def show(result: RenderableType, style: str = "") -> None:
    is_text = isinstance(result, str)
    _console(False).print(plain(str(result), style) if is_text else result, soft_wrap=is_text)


def log(message: str, style: str = "") -> None:
    _console(True).print(plain(message, style), soft_wrap=True)


def warn(message: str, hint: str | None = None) -> None:
    show_finding(Diagnostic(message, hint=hint, severity="warning"))


def show_finding(finding: Diagnostic) -> None:
    text = plain(f"{finding}\n")
    text.stylize("bold red" if finding.severity == "error" else "yellow", 0, len(finding.severity))
    _console(True).print(text, soft_wrap=True)


def show_findings(
    findings: Sequence[Diagnostic], rest: str, counts: Counter[str] | None = None
) -> None:
    """The first few, one of each cause before a second of any, and then the counts by cause.

    `rest` says where to see them all. `counts` is needed if `findings` is itself only a sample.
    """
    counts = counts or Counter(finding.cause or "other" for finding in findings)
    seen: Counter[str] = Counter()
    turns = []
    for place, finding in enumerate(findings):
        seen[finding.cause] += 1
        turns.append((seen[finding.cause], finding.severity != "error", place))
    for place in sorted(place for *_, place in sorted(turns)[:FINDINGS_SHOWN]):
        show_finding(findings[place])
    if counts.total() > FINDINGS_SHOWN:
        log(f"{counts.total():,} findings in all; {rest}:")
        log("".join(f"{count:>9,}  {cause}\n" for cause, count in counts.most_common()))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Text goes to the left and numbers to the right."""
    listed = list(rows)
    sides = ("" if all(isinstance(r[i], str) for r in listed) else ">" for i in range(len(headers)))
    headings = [side + header for side, header in zip(sides, headers, strict=True)]
    return terminal.table(headings, ([*map(_cell, row)] for row in listed))


def _cell(value: object) -> str:
    return format(
        value, ".2f" if isinstance(value, float) else "," if isinstance(value, int) else ""
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.items())


def some(names: Sequence[str]) -> str:
    more = ", ..." if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Shows the stage: as a moving bar on a terminal, and as plain lines elsewhere."""
    if not sys.stderr.isatty():
        yield log
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=_console(True), transient=True, redirect_stdout=False) as bar:
        job = bar.add_task("", total=None)
        yield lambda stage: bar.update(job, description=plain(stage).plain)


def show_verbatim(text: str) -> None:
    """Keeps tabs, which rich would turn into spaces, and is quick for any number of lines."""
    sys.stdout.write(plain(text).plain)
