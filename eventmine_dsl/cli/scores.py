"""Printing scores."""

import json

import typer

from eventmine_dsl.cli import console
from eventmine_dsl.cli.arguments import ScoreFormat
from eventmine_dsl.scoring import Scores, tables


def show_scores(
    scores: Scores,
    calibration: float | None,
    format: ScoreFormat = ScoreFormat.table,
    entities: bool = False,
    **more: object,
) -> None:
    """`entities` adds their rows to TSV, and `more` goes into JSON."""
    note = ""
    if calibration is not None:
        note = f"Expected calibration error of event confidences: {calibration:.3f}"
        calibration = round(calibration, 4)
    if format is ScoreFormat.table:
        *parts, headline = tables.to_table(scores).renderables
        for part in (*parts, *filter(None, [note]), headline):
            console.show(part)
    elif format is ScoreFormat.json:
        content = json.loads(tables.to_json(scores)) | {"calibration_error": calibration} | more
        typer.echo(json.dumps(content, indent=2))
    else:
        for remark in filter(None, (*tables.remarks(scores), note)):
            console.log(remark)
        typer.echo(tables.to_tsv(scores, entities).encode(), nl=False)
