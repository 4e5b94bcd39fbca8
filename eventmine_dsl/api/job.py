"""The main job: train, predict, validate, score, and leave it all in one folder."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from eventmine_dsl import scoring
from eventmine_dsl.annotations import Document
from eventmine_dsl.api import models
from eventmine_dsl.api.corpora import (
    Documents,
    PathLike,
    TaskLike,
    as_corpus,
    as_task,
    predictions_in,
)
from eventmine_dsl.api.outputs import RecordingFolder, check_writable
from eventmine_dsl.errors import DataError, Diagnostic, Location, TaskError
from eventmine_dsl.files import write_atomically
from eventmine_dsl.formats.corpus import Source, read_document
from eventmine_dsl.formats.jsonl import JSONL_SUFFIXES, read_jsonl, scan_jsonl
from eventmine_dsl.formats.output import PREDICTIONS, Format, OutputFolder
from eventmine_dsl.formats.reading import Corpus, Reading
from eventmine_dsl.task import Task

if TYPE_CHECKING:
    from eventmine_dsl.batch import BatchSettings, Summary
    from eventmine_dsl.pipeline import Model
    from eventmine_dsl.structure.summary import CorpusSummary

MODEL, REPORT, SCORES = "model.emdsl", "report.html", "scores.tsv"
DOCUMENTS_DRAWN = 2_000
_THRESHOLDS = [step / 20 for step in range(20)]


@dataclass
class Run:
    model: "Model"
    corpus: "CorpusSummary | None"  # what training made of its corpus; None for rules alone
    summary: "Summary"  # the counts of the prediction
    gold: Corpus  # the annotated part of the input, less any faulty lines; it may be empty
    tally: Counter[str]  # what caps dropped in training
    invalid: list[Diagnostic] = field(default_factory=list)  # errors in the predictions
    scored: list[Document] = field(default_factory=list)  # the predictions that have gold
    scores: scoring.Scores | None = None
    seen: list[str] = field(default_factory=list)  # scored documents that training saw too


def run(
    task: TaskLike,
    output: PathLike,
    train: Documents | None = None,
    input: PathLike | None = None,
    *,
    format: Format | None = None,
    threshold: float | None = None,
    type_map: Mapping[str, str] | None = None,
    jobs: int | None = None,
    progress: models.Progress = models.silent,
) -> Run:
    """Trains on `train` and predicts `input`, which default to the task's own corpora.

    With no training corpus from either place, the task's rules extract alone.
    """
    from eventmine_dsl import batch, storage
    from eventmine_dsl.batch.inputs import find_inputs
    from eventmine_dsl.structure.summary import summarise_corpus

    task, output = as_task(task), Path(output)
    source = _input_of(task, input)
    train = task.options.train if train is None else train
    settings = batch.BatchSettings(
        format, models.checked_threshold(threshold), type_map or {}, jobs=jobs
    )
    found = find_inputs([source])
    in_parts = any(isinstance(entry, Path) for entry in found) and format in (None, "jsonl")
    read = [source, *([Path(train)] if isinstance(train, str | Path) else [])]
    folder = RecordingFolder(output, format, inputs=read, task=task)
    _check(task, found, settings, folder, in_parts)
    gold = _gold_among(task, found)

    tally: Counter[str] = Counter()
    target = batch.read_documents([source], lambda problem: None, type_map=settings.type_map)
    name = source.resolve().name
    corpus = None if train is None else as_corpus(train)
    learned = None if corpus is None else summarise_corpus(task, corpus)
    model = models.train(task, corpus, target, target_name=name, progress=progress, tally=tally)
    saved = storage.dumps(model)
    model = storage.loads(saved)  # so that `predict` with the file gives just the same

    def tell(summary: "Summary", problems: object) -> None:
        if in_parts:  # days of work may follow, and the folder is now known to be this model's
            _add_missing(output, {MODEL: saved})
        progress(f"documents predicted: {summary.documents:,}")

    progress("predicting")
    if in_parts:
        summary = batch.predict_files(model, [source], output, settings, tell)
        result = Run(model, learned, summary, gold, tally)
        written = (d for part in sorted(output.glob("*.jsonl.gz")) for d in read_jsonl(part))
        files = _review(result, written, source, settings, progress)
        _add_missing(output, {MODEL: saved, **files})
        return result
    with folder:
        summary = batch.predict_files(model, [source], folder, settings, tell)
        result = Run(model, learned, summary, gold, tally)
        files = _review(result, folder.documents, source, settings, progress)
        for name, content in {MODEL: saved, **files}.items():
            folder.add_file(name, content)
    return result


def _input_of(task: Task, input: PathLike | None) -> Path:
    if (path := task.options.input if input is None else input) is None:
        raise TaskError(
            f"task `{task.name}` names no input to predict",
            'give it with --input PATH, or add `set input = "PATH"` to the task',
        )
    return Path(path)


def _check(
    task: Task,
    found: Sequence[Source | Path],
    settings: "BatchSettings",
    folder: OutputFolder,
    in_parts: bool,
) -> None:
    """Whatever would stop the prediction is found before the training."""
    from eventmine_dsl.batch import fit, journal

    fit.check_map(task, settings.type_map)
    if not in_parts:
        journal.refuse_unfinished(folder.path)
    if not (in_parts and (folder.path / journal.STATE).exists()):  # that has checks of its own
        folder.check()
    if in_parts and (folder.path / PREDICTIONS).exists():
        hint, place = "choose another output folder", Location(str(folder.path))
        raise DataError("this folder holds a run on input of another format", hint, place)
    check_writable(folder.path / MODEL)
    fit.check_gold_is_supplied(task, found, settings)


def _add_missing(folder: Path, files: Mapping[str, bytes]) -> None:
    """A folder of bulk output only ever holds one run, so a file that is there already stays."""
    for name, content in files.items():
        if not (folder / name).exists():
            write_atomically(folder / name, content)


def _gold_among(task: Task, found: Iterable[Source | Path]) -> Corpus:
    """Empty if the annotations are only what the task calls given."""
    readings = [reading for entry in found for reading in _annotated(entry)]
    corpus = Corpus.of(readings)
    predicted = set(task.prediction)
    if any(
        d.events or d.relations or d.attributes or predicted & {m.type for m in d.mentions}
        for d in corpus
    ) or any(r.answered and not r.document for r in readings):
        return corpus.require_all()
    return Corpus()


def _annotated(entry: Source | Path) -> list[Reading]:
    """An earlier run's predictions are not gold."""
    if isinstance(entry, Source):
        is_annotated = entry.a2 or entry.ann
        return [read_document(entry)] if is_annotated else []
    readings = []
    for reading in scan_jsonl(entry) if entry.name.lower().endswith(JSONL_SUFFIXES) else ():
        if not reading.answered or (reading.document and any(predictions_in(reading.document))):
            return []
        readings.append(reading)
    return readings


def _review(
    result: Run,
    predictions: Iterable[Document],
    source: Path,
    settings: "BatchSettings",
    progress: models.Progress,
) -> dict[str, bytes]:
    """Validates and scores the predictions. Returns the files that say so."""
    from eventmine_dsl.batch import read_documents
    from eventmine_dsl.reports.view import render_page
    from eventmine_dsl.scoring.tables import to_tsv
    from eventmine_dsl.structure.validate import validate

    model, gold = result.model, result.gold.documents
    task, expected = model.task, {document.id for document in gold}
    progress("validating")
    drawn: list[Document] = []
    for document in predictions:
        result.invalid += (d for d in validate(model.graph, document) if d.severity == "error")
        if document.id in expected:
            result.scored.append(document)
        if document.id in expected or len(drawn) < DOCUMENTS_DRAWN:
            drawn.append(document)
    title = f"Events by {task.name}"
    if len(drawn) < result.summary.documents:
        title += f", in {len(drawn):,} of {result.summary.documents:,} documents"
    if not gold:
        return {REPORT: render_page(drawn, task, None, title).encode()}

    progress("scoring")
    result.scores = scoring.evaluate(task, gold, result.scored)
    result.seen = model.trained_on(gold)
    inputs = (d for d in read_documents([source], lambda problem: None) if d.id in expected)
    candidates = models.predict_documents(model, inputs, 0.0, settings.type_map)
    curve = scoring.curve(task, gold, candidates, _THRESHOLDS)
    page = render_page(drawn, task, gold, title, curve)
    return {REPORT: page.encode(), SCORES: to_tsv(result.scores).encode()}
