"""The commands that judge annotations: validate, evaluate and compare."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eventmine_dsl.cli import arguments as given
from eventmine_dsl.cli.arguments import ScoreFormat, path_argument, path_option

if TYPE_CHECKING:
    from eventmine_dsl.formats.reading import Corpus


def validate(name: given.TaskName, path: given.Annotations, texts: given.Given = None) -> None:
    """Check any system's annotations against the format and the task."""
    from eventmine_dsl import api
    from eventmine_dsl.cli import console

    task, corpus = api.load_task(name), api.read_corpus(path, texts)
    findings = api.validate(task, corpus)
    console.show_verbatim("".join(f"{finding}\n\n" for finding in findings))
    causes = Counter((finding.cause or "other", finding.severity) for finding in findings)
    if causes:
        rows = ((*key, count) for key, count in causes.most_common())
        console.show(console.table(("Cause", "severity", "count"), rows))
    errors = sum(finding.severity == "error" for finding in findings)
    counts = {
        "document": len(corpus) + len(corpus.skipped),
        "event": sum(len(document.events) for document in corpus),
        "error": errors,
        "warning": len(findings) - errors,
    }
    figures = ", ".join(console.counted(count, noun) for noun, count in counts.items())
    console.show(f"{'Not valid' if errors else 'Valid'}: {figures}", "bold")
    if errors:
        raise typer.Exit(1)


def evaluate(
    name: given.TaskName,
    gold: given.Gold,
    predicted: Annotated[
        Path, path_option("--predicted", metavar="DIR", help="The answers to score.")
    ],
    format: given.Scoring = ScoreFormat.table,
    entities: Annotated[
        bool, typer.Option("--entities", help="Add the rows of entities to TSV.")
    ] = False,
) -> None:
    """Score predictions against gold."""
    from eventmine_dsl import api, scoring
    from eventmine_dsl.api.corpora import answers_of, gold_of, read_answers
    from eventmine_dsl.cli.scores import show_scores

    task, expected = api.load_task(name), api.read_corpus(gold)
    answers = read_answers(predicted, gold)
    scores, calibration = api.evaluate(task, expected, answers), None
    if any(event.confidence is not None for answer in answers for event in answer.events):
        calibration = scoring.calibration_error(task, gold_of(expected), answers_of(answers))
    show_scores(scores, calibration, format, entities)
    report_reading(expected, answers)


def compare(
    name: given.TaskName,
    a: Annotated[Path, path_argument("A", "One system's answers.")],
    b: Annotated[Path, path_argument("B", "The other's.")],
    gold: given.Gold,
    rounds: Annotated[int, typer.Option(metavar="N", min=1, help="Random rounds.")] = 10_000,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seeds the rounds.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Test whether two systems' scores differ by more than chance."""
    from eventmine_dsl import api
    from eventmine_dsl.api.corpora import read_answers
    from eventmine_dsl.cli import console
    from eventmine_dsl.formats.terminal import some

    task, expected = api.load_task(name), api.read_corpus(gold)
    first, second = read_answers(a, gold), read_answers(b, gold)
    result = api.compare(task, expected, first, second, rounds, seed)
    for path, missing in ((a, result.missing_a), (b, result.missing_b)):
        if missing:
            console.warn(
                f"{path} has no answer for {console.counted(len(missing), 'document')}, "
                f"whose gold counts as missed: {some(missing)}"
            )
    if as_json:
        typer.echo(json.dumps(asdict(result), indent=2))
    else:
        sides = ((f"A: {a}", result.a), (f"B: {b}", result.b))
        rows = [(label, row.recall, row.precision, row.f) for label, row in sides]
        console.show(console.table(("System", "recall", "precision", "F"), rows))
        method = f"two-sided approximate randomisation over documents, {rounds:,} rounds"
        console.show(f"B - A = {result.difference:+.2f} F, p = {result.p_value:.4g} ({method})")
    report_reading(expected, first, second)


def report_reading(*corpora: "Corpus") -> None:
    """Comes after the result, which stands but is short of whatever could not be read."""
    from eventmine_dsl.cli import console

    findings = [finding for corpus in corpora for finding in corpus.diagnostics]
    console.show_findings(findings, console.SEE_VALIDATE)
    if errors := sum(finding.severity == "error" for finding in findings):
        console.log(
            f"error: the result leaves out what was unreadable: {console.counted(errors, 'fault')}"
        )
        raise typer.Exit(1)
