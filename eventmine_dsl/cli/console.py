"""Printing: results to standard output, the rest to standard error, and users' text as text."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from eventmine_dsl.errors import Diagnostic
from eventmine_dsl.formats import terminal

FINDINGS_SHOWN = 8
SEE_VALIDATE = "`emdsl validate` lists each faulty line"
_PIPE_WIDTH = 200


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def _console(stderr: bool) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _PIPE_WIDTH
    return _Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def _lines(text: str, style: str = "") -> Text:
    return terminal.plain(text, style, lines=True)


def show(result: RenderableType, style: str = "") -> None:
    is_text = isinstance(result, str)
    _console(False).print(_lines(str(result), style) if is_text else result, soft_wrap=is_text)


def log(message: str, style: str = "") -> None:
    _console(True).print(_lines(message, style), soft_wrap=True)


def warn(message: str, hint: str | None = None) -> None:
    show_finding(Diagnostic(message, hint=hint, severity="warning"))


def show_finding(finding: Diagnostic) -> None:
    text = _lines(f"{finding}\n")
    text.stylize("bold red" if finding.severity == "error" else "yellow", 0, len(finding.severity))
    _console(True).print(text, soft_wrap=True)


def show_findings(
    findings: Sequence[Diagnostic], rest: str, counts: Counter[str] | None = None
) -> None:
    """The first few, and then the counts by cause.

    `rest` says where to see them all. `counts` is needed if `findings` is itself only a sample.
    """
    counts = counts or Counter(finding.cause or "other" for finding in findings)
    _show_first(findings)
    if counts.total() > FINDINGS_SHOWN:
        log(f"{counts.total():,} findings in all; {rest}:")
        log("".join(f"{count:>9,}  {cause}\n" for cause, count in counts.most_common()))


def show_skipped(findings: Sequence[Diagnostic]) -> None:
    """The first few findings, and as part of the result, the counts of all by cause."""
    causes = Counter(finding.cause or "other" for finding in findings)
    _show_first(findings)
    if len(findings) > FINDINGS_SHOWN:
        log(f"{len(findings):,} findings in all; {SEE_VALIDATE}")
    if causes:
        show(table(("Skipped or doubtful", "count"), causes.most_common()))


def _show_first(findings: Sequence[Diagnostic]) -> None:
    """One of each cause comes before a second of any."""
    seen: Counter[str] = Counter()
    turns = []
    for place, finding in enumerate(findings):
        seen[finding.cause] += 1
        turns.append((seen[finding.cause], finding.severity != "error", place))
    for place in sorted(place for *_, place in sorted(turns)[:FINDINGS_SHOWN]):
        show_finding(findings[place])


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
        yield lambda stage: bar.update(job, description=terminal.plain(stage).plain)


def show_verbatim(text: str) -> None:
    """Keeps tabs, which rich would turn into spaces, and is quick for any number of lines."""
    sys.stdout.write(_lines(text).plain)
