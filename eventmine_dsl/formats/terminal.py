"""Text and tables for the terminal, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

_STEERING = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_IN_LINES = re.compile(f"[{_STEERING}]")
_IN_A_LINE = re.compile(rf"[\t\n{_STEERING}]")
_NAMES_SHOWN = 10


def plain(text: str, style: str = "", *, lines: bool = False) -> Text:
    """Spells out whatever would steer a terminal. With `lines`, line ends and tabs are kept."""
    signs = _IN_LINES if lines else _IN_A_LINE
    return Text(signs.sub(lambda sign: ascii(sign[0])[1:-1], text), style)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """A heading that starts with ">" is over numbers."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    for heading in headings:
        title = plain(heading.lstrip(">"))
        grid.add_column(title, justify="right" if heading[:1] == ">" else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(plain, row))
    return grid


def some(names: Sequence[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
