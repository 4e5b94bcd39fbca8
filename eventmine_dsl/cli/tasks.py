"""The commands that work on tasks: init and compile."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eventmine_dsl.cli import arguments as given
from eventmine_dsl.cli.arguments import output_option, path_argument, path_option

if TYPE_CHECKING:
    from eventmine_dsl.structure.graph import EventGraph
    from eventmine_dsl.structure.summary import CorpusSummary
    from eventmine_dsl.task import Slot, Task

_ROWS_SHOWN = 25


def init(
    corpus: Annotated[Path, path_argument("CORPUS", "A folder of brat or standoff annotations.")],
    output: Annotated[Path, output_option("FILE", "The .task file to write.")],
    raw: Annotated[
        bool, typer.Option("--raw", help="Predict every entity type, to work from raw text.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Draft a task from an annotated corpus."""
    from eventmine_dsl import api
    from eventmine_dsl.api.outputs import check_writable
    from eventmine_dsl.cli import console
    from eventmine_dsl.drafting import draft_task
    from eventmine_dsl.files import write_atomically

    check_writable(output, [corpus], ".task")
    if output.is_file() and not force:
        raise api.DataError(f"{output} exists already", "choose another name, or add --force")
    draft = draft_task(corpus, raw)
    write_atomically(output, draft.text.encode())
    console.show_skipped(draft.diagnostics)
    for remark in draft.remarks:
        console.show(remark)
    command = shlex.join(["emdsl", "train", str(output), "--train", str(corpus)])
    console.show(f"Wrote {output}. Read it, then: {command} -o model.emdsl", "bold")


def compile(
    name: given.TaskName,
    corpus: Annotated[
        Path | None, path_option("--corpus", metavar="DIR", help="Check it against this corpus.")
    ] = None,
    output: Annotated[
        Path | None, output_option("FILE", "Write the graph as .json, .graphml or .svg.")
    ] = None,
    settings: given.Settings = None,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List every structure, not the first {_ROWS_SHOWN}.")
    ] = False,
) -> None:
    """Check a task, and print what it compiles to."""
    from eventmine_dsl.cli import console
    from eventmine_dsl.language import load_task

    task = load_task(name, settings or ())
    if output:
        from eventmine_dsl.api.outputs import check_writable
        from eventmine_dsl.reports.graph import check_graph_path, write_graph

        check_graph_path(output)
        check_writable(output, [name, corpus])
    if task.rules:
        from eventmine_dsl.api.rules import check_rules

        check_rules(task)
    graph = summary = None
    if corpus or output:
        from eventmine_dsl import api
        from eventmine_dsl.structure.graph import compile_graph
        from eventmine_dsl.structure.summary import summarise_corpus

        summary = summarise_corpus(task, api.read_corpus(corpus).require_all()) if corpus else None
        graph = compile_graph(task, summary.documents if summary else ())
    _show_task(task)
    _show_labels(task, graph)
    if graph and summary:
        _show_structures(graph, summary, None if everything else _ROWS_SHOWN)
    if graph and output:
        write_graph(graph, output)
        console.show(f"Wrote the graph to {output}")


def _show_task(task: "Task") -> None:
    from eventmine_dsl.cli import console

    console.show(f"Task {task.name} compiles", "bold")
    lists = {
        "GOLD": task.gold,
        "OPTIONAL": task.optional,
        "PREDICTION entities": [name for name in task.prediction if name not in task.triggers],
        "TRIGGERS": task.triggers,
        "ROLES": task.roles,
        "relations": list(task.relations),
        "hedges": list(task.hedges),
        "generalisations": [f"{group.scope} @{group.name}" for group in task.generalisations],
        "rules": [rule.name for rule in task.rules],
    }
    rows = ((title, len(names), ", ".join(names)) for title, names in lists.items() if names)
    console.show(console.table(("Declared", "count", "names"), rows))
    signatures = [
        (name, ", ".join(_slot(task, slot) for slot in slots) or "no arguments")
        for name, slots in (*task.signatures.items(), *task.relations.items())
    ]
    unsigned = (name for name in task.triggers if name not in task.signatures)
    if signatures := signatures + [(name, "whatever the corpus shows") for name in unsigned]:
        console.show(console.table(("Structures of", "take"), signatures))


def _slot(task: "Task", slot: "Slot") -> str:
    """As a task would write it, with the largest sets in place of their members."""
    marks = {(1, 1): "", (0, 1): "?", (0, None): "*", (1, None): "+"}
    bounds = f"{{{slot.least},{'' if slot.most is None else slot.most}}}"
    rest, sets = set(slot.types), []
    for name, members in sorted(task.sets.items(), key=lambda item: -len(item[1])):
        if len(members) > 1 and rest.issuperset(members):
            rest.difference_update(members)
            sets.append(f"@{name}")
    mark = marks.get((slot.least, slot.most), bounds)
    return f"{slot.role}{mark}: {' | '.join([*sorted(rest), *sets])}"


def _show_labels(task: "Task", graph: "EventGraph | None") -> None:
    from eventmine_dsl.cli import console
    from eventmine_dsl.structure.labels import count_labels

    console.show(
        console.table(("Labels", "before", "after generalisation"), count_labels(task, graph))
    )
    if not (graph and graph.observed):
        console.show("These follow the signatures. --corpus counts the structures that occur.")
    if task.options.labels == "shared":
        console.show("With `labels = shared`, types become features: one SVM serves each role.")


def _show_structures(graph: "EventGraph", summary: "CorpusSummary", most: int | None) -> None:
    from eventmine_dsl.cli import console, summaries
    from eventmine_dsl.structure.labels import describe

    def show_counts(title: str, counts: Counter[str]) -> None:
        if counts:
            console.show(console.table((title, "count"), counts.most_common(most)))
        if most and len(counts) > most:
            console.show(f"...and {len(counts) - most:,} more, which --all lists")

    summaries.show_corpus(summary)
    show_counts("Structure", Counter({describe(*key): n for key, n in graph.observed.items()}))
    related = graph.observed_relations.items()
    show_counts("Relation", Counter({"{}({}, {})".format(*key): n for key, n in related}))
    if added := sum(map(len, graph.structures.values())) - len(graph.observed):
        console.show(f"Instance generalisation adds {console.counted(added, 'unseen structure')}.")
    show_counts("Unreachable gold events, by cause", summary.unreachable)
    show_counts("Unreachable gold events, by signature", summary.unreachable_signatures)
    lost, events = summary.unreachable.total(), summary.read["events"]
    console.show(f"The task makes {lost:,} of {events:,} gold events unreachable.", "bold")
