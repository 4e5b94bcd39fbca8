"""The commands that train: run, train and cv."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eventmine_dsl.cli import arguments as given
from eventmine_dsl.cli.arguments import ScoreFormat, output_option, path_option

if TYPE_CHECKING:
    from eventmine_dsl.formats.reading import Corpus
    from eventmine_dsl.task import Task


def run(
    name: given.TaskName,
    output: Annotated[Path, output_option("DIR", "The folder for all the results.")],
    train: given.Train = None,
    source: Annotated[
        Path | None,
        path_option("--input", metavar="PATH", help="What to predict. Default: the task's own."),
    ] = None,
    settings: given.Settings = None,
    format: given.Format = None,
    threshold: given.Threshold = None,
    mappings: given.Mappings = None,
    jobs: given.Jobs = None,
    restart: given.Restart = False,
) -> None:
    """Train, predict, validate, and score if the input has gold."""
    from eventmine_dsl import api, rulebook, scoring
    from eventmine_dsl.api import job
    from eventmine_dsl.cli import console, scores, summaries

    type_map = given.type_map(mappings)
    task = api.load_task(name, settings or ())
    with console.progress() as progress:
        result = api.run(
            task,
            output,
            train,
            source,
            format=format.value if format else None,
            threshold=threshold,
            type_map=type_map,
            jobs=jobs,
            restart=restart,
            progress=progress,
        )
    if result.corpus:
        summaries.show_corpus(result.corpus)
        summaries.show_training(result.model, result.tally)
    else:
        console.show("There is no training corpus, so the task's rules extracted alone.")
    summaries.show_prediction(result.summary, output)
    console.show_findings(result.invalid, console.SEE_VALIDATE)
    verdict = console.counted(len(result.invalid), "error") if result.invalid else "passed"
    console.show(
        f"Validation: {verdict}. Model: {output / job.MODEL}. Report: {output / job.REPORT}"
    )
    if result.scores:
        if faults := [d for d in result.gold.diagnostics if d.severity == "error"]:
            console.show_findings(faults, console.SEE_VALIDATE)
            console.warn(f"the scores leave out {console.counted(len(faults), 'faulty gold line')}")
        gold = result.gold.documents
        if task.rules:
            console.show(rulebook.rule_table(result.model, gold))
        scores.show_scores(result.scores, scoring.calibration_error(task, gold, result.scored))
        summaries.warn_of_overlap(result.seen, len(gold))
    else:
        console.show("The input has no gold annotations, so nothing was scored.")
    if result.invalid or not result.summary.ok:
        raise typer.Exit(1)


def train(
    name: given.TaskName,
    output: Annotated[Path, output_option("FILE", "The model file to write.")],
    train: given.Train = None,
    target: Annotated[
        Path | None,
        path_option("--target", metavar="PATH", help="Unlabelled text for covariate shift."),
    ] = None,
    settings: given.Settings = None,
) -> None:
    """Train a model on an annotated corpus."""
    from eventmine_dsl import api
    from eventmine_dsl.api.models import training_corpus
    from eventmine_dsl.api.outputs import check_writable
    from eventmine_dsl.cli import console, summaries

    task = api.load_task(name, settings or ())
    train = train or training_corpus(task)
    check_writable(output, [name, train, target, *task.options.stacking], ".emdsl")
    if target and not task.options.covariate_shift:
        hint = "add --set covariate_shift=true, or leave --target out"
        raise api.TaskError(f"task `{task.name}` does not adapt to a target", hint)
    corpus = _read(task, train, quietly=False)
    tally: Counter[str] = Counter()
    with console.progress() as progress:
        model = api.train(task, corpus, target, progress=progress, tally=tally)
    api.save_model(model, output)
    summaries.show_training(model, tally)
    console.show(f"Wrote the model to {output}", "bold")


def cv(
    name: given.TaskName,
    train: given.Train = None,
    folds: Annotated[int, typer.Option(metavar="N", min=2, help="The number of folds.")] = 5,
    learning_curve: Annotated[
        bool, typer.Option("--learning-curve", help="Also train on 1/8, 1/4 and 1/2 of the data.")
    ] = False,
    settings: given.Settings = None,
    format: given.Scoring = ScoreFormat.table,
) -> None:
    """Cross-validate by document."""
    from eventmine_dsl import api, scoring
    from eventmine_dsl.api.corpora import gold_of
    from eventmine_dsl.api.models import training_corpus
    from eventmine_dsl.cli import console, scores, summaries

    if learning_curve and format is ScoreFormat.tsv:
        raise typer.BadParameter("TSV has no place for it", param_hint="--learning-curve")
    task = api.load_task(name, settings or ())
    corpus = _read(task, train or training_corpus(task), quietly=format is not ScoreFormat.table)
    tally: Counter[str] = Counter()
    with console.progress() as progress:
        result = api.cross_validate(
            task, corpus, folds, learning_curve, progress=progress, tally=tally
        )
    if format is ScoreFormat.table:
        rows = [
            (str(number), len(ids), row.recall, row.precision, row.f)
            for number, (ids, row) in enumerate(result.folds, 1)
        ]
        console.show(console.table(("Fold", "documents", "recall", "precision", "F"), rows))
        if points := [(n, r.recall, r.precision, r.f) for n, r in result.learning_curve]:
            headers = ("Learning curve: training documents", "recall", "precision", "F")
            console.show(console.table(headers, points))
        summaries.show_tally("in prediction", tally)
        console.show(f"Pooled over the {folds} folds", "bold")
        if not task.options.ranker:
            console.show(summaries.UNCALIBRATED)
    scores.show_scores(
        result.scores,
        scoring.calibration_error(task, gold_of(corpus), result.predictions),
        format,
        folds=[{"held_out": ids, **asdict(row)} for ids, row in result.folds],
        learning_curve=[{"documents": n, **asdict(row)} for n, row in result.learning_curve],
    )
    summaries.warn_of_overlap(result.seen, result.scores.documents)


def _read(task: "Task", path: Path, quietly: bool) -> "Corpus":
    from eventmine_dsl import api
    from eventmine_dsl.api.corpora import gold_of
    from eventmine_dsl.cli import console, summaries
    from eventmine_dsl.structure.summary import summarise_corpus

    corpus = api.read_corpus(path).require_all()
    gold_of(corpus)  # one error says more than a warning for every document
    summary = summarise_corpus(task, corpus)
    if quietly:
        console.show_findings(summary.findings + summary.warnings, console.SEE_VALIDATE)
    else:
        summaries.show_corpus(summary)
    return corpus
