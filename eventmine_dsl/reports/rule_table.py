"""What each rule earns on annotated text."""

from dataclasses import dataclass

from rich.table import Table

from eventmine_dsl.formats.terminal import table


@dataclass(frozen=True)
class RuleRow:
    """A match is right if the gold has what it adds or forces, or lacks what it vetoes."""

    rule: str
    action: str
    fired: int
    right: int
    overruled: int | None  # how often the SVMs alone said otherwise; None if they have the say
    rightly_overruled: int | None
    remark: str = ""


@dataclass(frozen=True)
class RuleTable:
    rows: tuple[RuleRow, ...]

    def __rich__(self) -> Table:
        headings = ("rule", "action", ">fired", ">right", ">overruled the SVM", ">rightly", "")
        return table(headings, map(_cells, self.rows))


def _cells(row: RuleRow) -> list[str]:
    counts = (row.right, row.overruled, row.rightly_overruled)
    shown = ("-" if count is None or not row.fired else str(count) for count in counts)
    return [row.rule, row.action, str(row.fired), *shown, row.remark]
