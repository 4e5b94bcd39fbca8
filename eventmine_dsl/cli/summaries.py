"""What the commands say about a corpus, a training and a prediction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from eventmine_dsl.batch import Summary
from eventmine_dsl.cli import console
from eventmine_dsl.cli.console import counted, listing, show, table, warn
from eventmine_dsl.records import TrainingRecord
from eventmine_dsl.structure.summary import CorpusSummary
from eventmine_dsl.task import Task


def show_corpus(summary: CorpusSummary) -> None:
    console.show_findings(summary.findings, console.SEE_VALIDATE)
    console.show_findings(summary.warnings, "they are about the corpus as a whole")
    show(f"Corpus: {counted(len(summary.documents), 'annotated document')}", "bold")
    kinds = [(kind, n, summary.kept[kind]) for kind, n in summary.read.items() if n]
    rows = [(kind, read, kept, read - kept) for kind, read, kept in kinds]
    show(table(("Annotations", "read", "used", "outside the task"), rows))
    causes = Counter(finding.cause or "other" for finding in summary.findings)
    if causes:
        show(table(("Skipped or doubtful", "count"), causes.most_common()))
    if summary.not_learned:
        show(f"Read, but not learned: {listing(summary.not_learned).replace(' not learned', 's')}")


def show_training(task: Task, record: TrainingRecord, tally: Mapping[str, int]) -> None:
    folds = task.options.folds
    if folds > 1:
        show(f"Training figures, out of fold ({folds} folds)", "bold")
    else:
        show("Training figures, in-sample (folds = 1): too good, and not to be trusted", "bold")
    if task.options.ranker:
        points = (
            (f"{p.threshold:.3f}", p.recall, p.precision, p.f, "chosen" * chosen)
            for p in record.curve
            if (chosen := p.threshold == record.threshold) or round(p.threshold * 1000) % 100 == 0
        )
        show(table(("Threshold", "recall", "precision", "F", ""), points))
    elif record.curve:
        first = record.curve[0]
        figures = f"recall {first.recall:.2f}, precision {first.precision:.2f}, F {first.f:.2f}"
        show(f"With no ranker no threshold is chosen. At {first.threshold}: {figures}")
    if total := sum(record.losses.values()):
        fates = ((fate, n, 100 * n / total) for fate, n in record.losses.items())
        show(table(("Where gold events are lost", "events", "%"), fates))
    if target := record.adapted_to:
        sample = f"{target.sampled:,} of its {counted(target.documents, 'document')}"
        show(f"Adapted by covariate shift to {target.name or 'the target'}: {sample}")
    show_tally("in training", tally)


def show_tally(when: str, tally: Mapping[str, int]) -> None:
    if dropped := {what: count for what, count in sorted(tally.items()) if count}:
        show(table((f"Dropped or ignored {when}", "count"), dropped.items()))


def show_prediction(summary: Summary, output: Path) -> None:
    rest = f"all are in {output / 'problems.log'}"
    console.show_findings(summary.problems, rest, summary.skipped + summary.warnings)
    if summary.lacking:
        names = ", ".join(summary.lacking)
        warn(f"the input gives no entity of these GOLD types, so no event has one: {names}")
    if summary.unused_mappings:
        warn(f"--map names types that the input lacks: {', '.join(summary.unused_mappings)}")
    found = f"{counted(summary.events, 'event')} in {counted(summary.documents, 'document')}"
    show(f"Wrote {found} to {output}", "bold")
    if summary.resumed:
        show(f"Done by an earlier attempt: {counted(summary.resumed, 'document')}")
    if summary.given and summary.without_entities:
        show(f"Came with no given entity: {counted(summary.without_entities, 'document')}")
    if summary.unmapped:
        show(f"Entities of types that the model lacks (see --map): {listing(summary.unmapped)}")
    if summary.skipped:
        show(f"Skipped: {listing(summary.skipped)}")
    show_tally("in prediction", summary.tally)


def warn_of_overlap(seen: Sequence[str], scored: int) -> None:
    if seen:
        warn(
            f"{len(seen):,} of the {scored:,} scored documents also occur in the training data of "
            f"this model or of a stacked one, so the scores are too high: {console.some(seen)}",
            "score on documents that no model was trained on",
        )
