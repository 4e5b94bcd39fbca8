"""The commands that turn annotations into something to look at: view and export."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from eventmine_dsl.cli import arguments as given
from eventmine_dsl.cli.arguments import output_option, path_option
from eventmine_dsl.cli.judging import report_reading


def view(
    path: given.Annotations,
    output: Annotated[Path, output_option("FILE.html", "The page to write.")],
    name: Annotated[
        str | None, typer.Option("--task", metavar="TASK", help="The task; --gold needs it.")
    ] = None,
    gold: Annotated[
        Path | None, path_option("--gold", metavar="DIR", help="Show errors and scores against it.")
    ] = None,
    texts: given.Given = None,
) -> None:
    """Draw annotations over their text, in one HTML file."""
    if gold and not name:
        raise typer.BadParameter("scoring needs the task: add --task TASK", param_hint="--gold")

    from eventmine_dsl import api
    from eventmine_dsl.api.corpora import answers_of, gold_of, read_answers
    from eventmine_dsl.api.outputs import check_writable
    from eventmine_dsl.cli import console
    from eventmine_dsl.files import write_atomically
    from eventmine_dsl.reports.view import render_page

    check_writable(output, [path, gold, texts, name])
    task = api.load_task(name) if name else None
    expected = api.read_corpus(gold) if gold else api.Corpus()
    corpus = api.read_corpus(path, texts) if texts else read_answers(path, gold)
    documents = answers_of(corpus) if gold else corpus.documents
    if not documents:
        corpus.require_all()
    page = render_page(documents, task, gold_of(expected) if gold else None, path.resolve().name)
    write_atomically(output, page.encode())
    console.log(f"Drew {console.counted(len(documents), 'document')} in {output}")
    report_reading(expected, corpus)


def export(
    name: given.TaskName,
    path: given.Annotations,
    output: Annotated[Path, output_option("FILE", ".tsv, .graphml, or INDRA statements: .json.")],
    texts: given.Given = None,
) -> None:
    """Merge events into a network, with the evidence for each edge."""
    from eventmine_dsl import api
    from eventmine_dsl.api.outputs import check_writable
    from eventmine_dsl.cli import console
    from eventmine_dsl.formats.annotated import scan_annotated
    from eventmine_dsl.reports.network import build_network, check_network_path, write_network

    check_network_path(output)
    check_writable(output, [path, texts, name])
    findings: list[api.Diagnostic] = []

    def documents() -> Iterator[api.Document]:
        for reading in scan_annotated(path, texts):
            findings.extend(reading.diagnostics)
            if reading.document:
                yield reading.document

    network = build_network(api.load_task(name), documents())
    if not network.documents:
        raise api.DataError(findings or f"there are no documents in {path}")
    written = write_network(network, output)
    events = console.counted(network.events, "event")
    source = f"{events} in {console.counted(network.documents, 'document')}"
    console.show(f"Wrote {console.counted(written, 'edge')} to {output}, from {source}", "bold")
    if rest := len(network.edges) - written:
        console.show(f"INDRA has no statement for {console.counted(rest, 'more edge')}")
    if network.unmapped:
        console.show(f"Events that the task gives no `edge`: {console.listing(network.unmapped)}")
    if network.unlinked:
        console.show(f"Events that join no two entities: {console.listing(network.unlinked)}")
    report_reading(api.Corpus(diagnostics=tuple(findings)))
