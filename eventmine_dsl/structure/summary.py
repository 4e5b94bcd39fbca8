"""What a task makes of a corpus, in numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import Diagnostic, Location
from eventmine_dsl.formats.reading import Corpus
from eventmine_dsl.records import fingerprint
from eventmine_dsl.structure.graph import compile_graph, structure_of
from eventmine_dsl.structure.labels import describe
from eventmine_dsl.structure.validate import NOT_LEARNED, conform
from eventmine_dsl.task import Task

_NEARLY_ALL = 0.9


@dataclass
class CorpusSummary:
    """Training sees what `kept` counts, and nothing else."""

    documents: list[Document] = field(default_factory=list)  # less what is outside the task
    read: Counter[str] = field(default_factory=Counter)  # by kind of annotation
    kept: Counter[str] = field(default_factory=Counter)
    not_learned: Counter[str] = field(default_factory=Counter)  # as `count_unlearned` has it
    unreachable: Counter[str] = field(default_factory=Counter)  # gold events, by cause
    unreachable_signatures: Counter[str] = field(default_factory=Counter)  # by their structure
    findings: list[Diagnostic] = field(default_factory=list)  # one for each thing left out
    warnings: list[Diagnostic] = field(default_factory=list)  # about the corpus as a whole


def summarise_corpus(task: Task, corpus: Corpus) -> CorpusSummary:
    """Documents with no .ann or .a2 are left out: nobody has said that they hold no events."""
    graph, summary = compile_graph(task), CorpusSummary(findings=list(corpus.diagnostics))
    for document in corpus.documents:
        if document.id not in corpus.answered:
            message, hint = "nobody has annotated this", "an empty .ann or .a2 says it has nothing"
            place, cause = Location(document.id), "document with no .ann or .a2"
            summary.findings.append(Diagnostic(message, place, hint, "warning", cause=cause))
            continue
        kept, found = conform(graph, document)
        summary.documents.append(kept)
        summary.read.update(_kinds(task, document))
        summary.kept.update(_kinds(task, kept))
        summary.not_learned.update(count_unlearned(task, document))
        summary.findings += (d for d in found if d.cause not in NOT_LEARNED)
        causes = {d.message.partition(": ")[0]: d.cause for d in reversed(found)}
        for event in document.events:
            if event.id not in kept.by_id:
                structure = structure_of(task, document, event)
                summary.unreachable[causes[event.id]] += 1
                summary.unreachable_signatures[describe(event.type, structure)] += 1
    summary.warnings += (*_duplicate_texts(summary.documents), *_bare_events(summary.documents))
    return summary


def count_unlearned(task: Task, document: Document) -> Counter[str]:
    """What training reads and does not learn, by a name in the plural."""
    used = {event.trigger for event in document.events}
    found = [mention for mention in document.mentions if mention.type in task.prediction]
    return +Counter(
        {
            "notes": len(document.notes),
            "normalisations": len(document.normalisations),
            "equivalences": len(document.equivalences),
            "triggers with no event": sum(
                mention.type in task.triggers and mention.id not in used for mention in found
            ),
            "gaps in discontinuous spans": sum(len(mention.spans) - 1 for mention in found),
        }
    )


def _kinds(task: Task, document: Document) -> dict[str, int]:
    triggers = {event.trigger for event in document.events}
    entities = (m.id not in triggers and m.type not in task.triggers for m in document.mentions)
    return {
        "entities": sum(entities),
        "events": len(document.events),
        "relations": len(document.relations),
        "hedges and attributes": len(document.attributes),
    }


def _duplicate_texts(documents: Iterable[Document]) -> Iterable[Diagnostic]:
    by_text = defaultdict(list)
    for document in documents:
        if document.text.strip():
            by_text[fingerprint(document.text)].append(document.id)
    for first, *others in by_text.values():
        if others:
            yield Diagnostic(
                f"{len(others) + 1} documents have the same text",
                Location(first),
                "keep one: copies count twice in training, and flatter its out-of-fold figures",
                "warning",
                tuple(map(Location, others)),
                "duplicate text",
            )


def _bare_events(documents: Iterable[Document]) -> Iterable[Diagnostic]:
    bare = [not event.arguments for document in documents for event in document.events]
    if bare and sum(bare) >= _NEARLY_ALL * len(bare):
        yield Diagnostic(
            f"{sum(bare):,} of the {len(bare):,} events have no arguments, so a model will learn "
            "little but their triggers",
            hint="if the links were drawn as relations (R lines), declare those in the task",
            severity="warning",
            cause="events without arguments",
        )
