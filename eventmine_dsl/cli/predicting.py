"""The commands that use a model: predict and explain."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eventmine_dsl.cli import arguments as given
from eventmine_dsl.cli.arguments import OutputFormat, output_option, path_argument

if TYPE_CHECKING:
    from eventmine_dsl.annotations import Document
    from eventmine_dsl.pipeline import Model

_TEXT = typer.Option("--text", metavar="TEXT", help="One text. {words|Type} marks a given entity.")


def predict(
    name: given.ModelName,
    inputs: Annotated[
        list[Path] | None, path_argument("INPUT...", "Files and folders, in any format.")
    ] = None,
    output: Annotated[Path | None, output_option("DIR", "The folder for the predictions.")] = None,
    text: Annotated[str | None, _TEXT] = None,
    format: given.Format = None,
    threshold: given.Threshold = None,
    mappings: given.Mappings = None,
    rules: given.Rules = None,
    keep_references: Annotated[
        bool, typer.Option("--keep-references", help="Read BioC's references and peer review too.")
    ] = False,
    jobs: given.Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    restart: given.Restart = False,
) -> None:
    """Extract events from files, or from one text."""
    from eventmine_dsl import api

    type_map = given.type_map(mappings)
    if text is not None:
        if inputs or output or scheduler:
            raise typer.BadParameter("--text prints its events: give no INPUT, -o or --scheduler")
        document = _document(text)
        _predict_text(api.load_model(name, rules), document, threshold, type_map, format)
        return
    if not (inputs and output):
        raise typer.BadParameter('give INPUT and -o DIR, or --text "..."')

    from eventmine_dsl.cli import console, summaries

    model = api.load_model(name, rules) if rules else name
    with console.progress() as progress:
        summary = api.predict_files(
            model,
            inputs,
            output,
            format=format.value if format else None,
            threshold=threshold,
            type_map=type_map,
            keep_references=keep_references,
            jobs=jobs,
            scheduler=scheduler,
            restart=restart,
            progress=lambda done, _: progress(f"documents predicted: {done.documents:,}"),
        )
    summaries.show_prediction(summary, output)
    if not summary.ok:
        raise typer.Exit(1)


def _predict_text(
    model: "Model",
    document: "Document",
    threshold: float | None,
    type_map: dict[str, str],
    format: OutputFormat | None,
) -> None:
    from eventmine_dsl import api
    from eventmine_dsl.cli import console, trees
    from eventmine_dsl.formats import jsonl, standoff

    tally: Counter[str] = Counter()
    found = api.predict(model, document, threshold, type_map=type_map, tally=tally)
    marked = {type_map.get(mention.type, mention.type) for mention in document.mentions}
    _warn_of_ignored(marked & {*model.task.prediction} - {*model.task.optional})
    if +tally:
        console.warn(f"dropped or ignored: {console.listing(+tally)}")
    if format is OutputFormat.jsonl:
        typer.echo(jsonl.dump_line(found), nl=False)
    elif format:
        found = standoff.with_shared_task_ids(found) if format is OutputFormat.a2 else found
        console.show_verbatim(standoff.format_ann(found))
    else:
        if (model.task.triggers or model.task.relations) and not (found.events or found.relations):
            cut = model.record.threshold if threshold is None else threshold
            lower = f" at a confidence of {cut:g} or more; a lower --threshold shows doubtful ones"
            console.show(f"No events found{lower if cut else ''}.")
        for tree in trees.draw(found):
            console.show(tree)


def explain(
    name: given.ModelName,
    text: Annotated[str, _TEXT],
    threshold: given.Threshold = None,
    rules: given.Rules = None,
) -> None:
    """Show a text's parse, candidates, scores and reasons."""
    from eventmine_dsl import api
    from eventmine_dsl.api.models import check_given
    from eventmine_dsl.cli import console
    from eventmine_dsl.reports.explain import explain

    document, model = _document(text), api.load_model(name, rules)
    try:
        check_given(model.task, [document], {})
    except api.DataError as error:  # the parse is still worth seeing, to write a rule
        console.warn(error.diagnostics[0].message, f"mark them as {{words|{model.task.gold[0]}}}")
    _warn_of_ignored({m.type for m in document.mentions} - {*model.task.gold, *model.task.optional})
    for part in explain(model, document, threshold):
        console.show(part)


def _warn_of_ignored(types: set[str]) -> None:
    from eventmine_dsl.cli import console

    if names := ", ".join(sorted(types)):
        console.warn(f"the model takes no given {names}, so those marks are ignored")


def _document(text: str) -> "Document":
    from eventmine_dsl import api

    if text.encode(errors="replace").decode() != text:
        raise api.DataError("the text is not UTF-8", "set the terminal's encoding to UTF-8")
    return api.parse_markup(text)
