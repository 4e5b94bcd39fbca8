"""Scores as TSV, as JSON and for the terminal."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, fields

from rich.console import Group, RenderableType
from rich.table import Table

from eventmine_dsl.formats.terminal import plain, some, table
from eventmine_dsl.scoring.scores import TOTAL, Row, Scores

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_tsv(scores: Scores, entities: bool = False) -> str:
    """Events and hedges, then relations if the task has any, then entities if asked for.

    Entities come unasked if they are all that the task finds.
    """
    entities = entities or scores.headline in scores.entities
    output = io.StringIO()
    writer = csv.writer(output, delimiter="\t", lineterminator="\n")
    writer.writerow(field.name for field in fields(Row))
    for row in (*scores.rows, *scores.relations, *(scores.entities if entities else ())):
        writer.writerow(map(_cell, asdict(row).values()))
    return output.getvalue()


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        # A spreadsheet would run such a name as a formula.
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def to_json(scores: Scores) -> str:
    """Every field of `scores`, with the headline first."""

    def rounded(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
        return {key: round(value, 2) if isinstance(value, float) else value for key, value in pairs}

    content = asdict(scores, dict_factory=rounded)
    content = {"headline": content.pop("headline"), **content}
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def to_table(scores: Scores) -> Group:
    """For `Console.print`: primary scores beside strict F, any remarks, and the headline last."""
    parts: list[RenderableType] = []
    if any(row.gold or row.answer for row in scores.entities):
        parts.append(_table("Entities (exact span and type)", scores.entities, ()))
    if scores.relations:
        parts.append(_two_criteria("Relations", scores.relations))
    subtasks = list(dict.fromkeys(row.subtask for row in scores.rows))
    top = scores.headline
    for subtask in (*subtasks[1:], subtasks[0]) if top.name == TOTAL else ():
        title = f"Subtask {subtask}" if len(subtasks) > 1 else "Events"
        parts.append(_two_criteria(title, [r for r in scores.rows if r.subtask == subtask]))
    parts += [plain(remark, "yellow") for remark in remarks(scores)]
    view = f"{top.criterion}, subtask {top.subtask}" if len(subtasks) > 1 else top.criterion
    figures = f"recall {top.recall:.2f}, precision {top.precision:.2f}, F {top.f:.2f}"
    if not (top.gold or top.answer):
        figures = "nothing to score"
    return Group(*parts, plain(f"{top.name} ({view}): {figures}", "bold"))


def remarks(scores: Scores) -> Iterator[str]:
    """What a reader of the scores must know, and the TSV has no place for."""
    if not scores.headline.gold:
        yield f"Gold holds nothing that {scores.headline.name} counts, so that score says nothing."
    if scores.missing:
        yield (
            f"No answer for {len(scores.missing)} of {scores.documents} documents, "
            f"whose gold counts as missed: {some(scores.missing)}"
        )
    if scores.unexpected:
        yield (
            f"No gold for {len(scores.unexpected)} of the answer documents, "
            f"which are not scored: {some(scores.unexpected)}"
        )
    for side, counts in scores.undeclared.items():
        if counts:
            named = some([f"{name} ({count})" for name, count in counts.items()])
            yield f"In the {side} but not in the task, so not scored: {named}"
    if scores.supplied:
        named = ", ".join(f"{name} ({count})" for name, count in scores.supplied.items())
        yield f"Supplied rather than predicted, so not in the entity scores: {named}"
    if scores.note:
        yield scores.note


def _two_criteria(title: str, rows: Sequence[Row]) -> Table:
    primary = [row for row in rows if row.criterion == "primary"]
    return _table(title, primary, [row for row in rows if row.criterion == "strict"])


def _table(title: str, rows: Sequence[Row], strict: Sequence[Row]) -> Table:
    headings = ["gold", "answer", "recall", "prec.", "F", *(["strict F"] if strict else [])]
    grid = table([title, *(f">{heading}" for heading in headings)], ())
    for column in grid.columns[1:]:
        column.no_wrap = True
    for index, row in enumerate(rows):
        if not (row.gold or row.answer):
            continue
        figures = [row.gold, row.answer, row.recall, row.precision, row.f]
        figures += [strict[index].f] if strict else []
        style = "bold" if row.kind.endswith("category") else ""
        grid.add_row(plain(row.name), *map(_cell, figures), style=style)
    return grid
