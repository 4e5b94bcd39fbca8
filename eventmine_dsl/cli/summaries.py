"""What the commands say about a corpus, a training and a prediction."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from eventmine_dsl.cli import console
from eventmine_dsl.cli.console import counted, listing, show, table, warn
from eventmine_dsl.formats.terminal import some

if TYPE_CHECKING:
    from eventmine_dsl.batch import Summary
    from eventmine_dsl.pipeline import Model
    from eventmine_dsl.records import CurvePoint
    from eventmine_dsl.structure.summary import CorpusSummary

UNCALIBRATED = "With no ranker, confidences are not calibrated: they only put events in order."


def show_corpus(summary: "CorpusSummary") -> None:
    console.show_findings(summary.warnings, "they are about the corpus as a whole")
    show(f"Corpus: {counted(len(summary.documents), 'annotated document')}", "bold")
    kinds = [(kind, n, summary.kept[kind]) for kind, n in summary.read.items() if n]
    rows = [(kind, read, kept, read - kept) for kind, read, kept in kinds]
    show(table(("Annotations", "read", "used", "outside the task"), rows))
    console.show_skipped(summary.findings)
    if summary.not_learned:
        show(f"Read, but not learned: {listing(summary.not_learned)}")


def show_training(model: "Model", tally: Mapping[str, int]) -> None:
    from eventmine_dsl.rulebook import rule_warnings
    from eventmine_dsl.scoring.scores import ENTITIES, headline_name

    task, record = model.task, model.record
    folds = task.options.folds
    if folds > 1:
        show(f"Training figures, out of fold ({folds} folds)", "bold")
    else:
        show("Training figures, in-sample (folds = 1): too good, and not to be trusted", "bold")
    if headline_name(task) == ENTITIES and record.curve:
        show(f"Entities: {_figures(record.curve[0])}")
    elif task.options.ranker:
        points = (
            (f"{p.threshold:.3f}", p.recall, p.precision, p.f, "chosen" * chosen)
            for p in record.curve
            if (chosen := p.threshold == record.threshold) or round(p.threshold * 1000) % 100 == 0
        )
        show(table(("Threshold", "recall", "precision", "F", ""), points))
    elif record.curve:
        first = record.curve[0]
        show(f"With no ranker no threshold is chosen. At {first.threshold}: {_figures(first)}")
        show(UNCALIBRATED)
    if total := sum(record.losses.values()):
        fates = ((fate, n, 100 * n / total) for fate, n in record.losses.items() if n)
        show(table(("Where gold events are lost", "events", "%"), fates))
    if target := record.adapted_to:
        sample = f"{target.sampled:,} of its {counted(target.documents, 'document')}"
        show(f"Adapted by covariate shift to {target.name or 'the target'}: {sample}")
    show_tally("in training", tally)
    for warning in rule_warnings(model):
        console.show_finding(warning)


def _figures(point: "CurvePoint") -> str:
    return f"recall {point.recall:.2f}, precision {point.precision:.2f}, F {point.f:.2f}"


def show_tally(when: str, tally: Mapping[str, int]) -> None:
    if dropped := {what: count for what, count in sorted(tally.items()) if count}:
        show(table((f"Dropped or ignored {when}", "count"), dropped.items()))


def show_prediction(summary: "Summary", output: Path) -> None:
    rest = f"all are in {output / 'problems.log'}"
    console.show_findings(summary.problems, rest, summary.skipped + summary.warnings)
    if summary.lacking:
        names = ", ".join(summary.lacking)
        warn(f"the input gives no entity of these GOLD types, so no event has one: {names}")
    if summary.unused_mappings:
        warn(f"--map names types that the input lacks: {', '.join(summary.unused_mappings)}")
    found = f"{counted(summary.events, 'event')} in {counted(summary.documents, 'document')}"
    show(f"Wrote {found} to {output}", "bold")
    if summary.entities or summary.relations:
        also = {"entities": summary.entities, "relations": summary.relations}
        show("Also found: " + ", ".join(f"{name} {n:,}" for name, n in also.items() if n))
    if summary.resumed:
        show(f"Done by an earlier attempt: {counted(summary.resumed, 'document')}")
    if summary.given and summary.without_entities:
        show(f"Came with no given entity: {counted(summary.without_entities, 'document')}")
    if summary.unmapped:
        show(f"Entities of types that the model lacks (see --map): {listing(summary.unmapped)}")
    if summary.map_advice and summary.given:
        show(f"To use them, {summary.map_advice}")
    elif summary.map_advice:
        warn("none of the input's entities, or their identifiers, was used", summary.map_advice)
    if summary.skipped:
        show(f"Skipped: {listing(summary.skipped)}")
    show_tally("in prediction", summary.tally)


def warn_of_overlap(seen: Sequence[str], scored: int) -> None:
    if seen:
        warn(
            f"{len(seen):,} of the {scored:,} scored documents also occur in the training data of "
            f"this model or of a stacked one, so the scores are too high: {some(seen)}",
            "score on documents that no model was trained on",
        )
