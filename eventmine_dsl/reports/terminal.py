"""Tables for the terminal, in which users' text stays text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text


def plain(text: str, style: str = "") -> Text:
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in text), style)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """A heading that starts with ">" is over numbers."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    for heading in headings:
        side = heading.startswith(">")
        grid.add_column(heading.lstrip(">"), justify="right" if side else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(plain, row))
    return grid
