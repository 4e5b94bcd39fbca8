"""The main job: train, predict, validate, score, and leave it all in one folder."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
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
from eventmine_dsl.api.outputs import check_writable
from eventmine_dsl.errors import Diagnostic, TaskError
from eventmine_dsl.formats.checksums import Checksums, digest_of_file
from eventmine_dsl.formats.corpus import Source, read_document, visible_files
from eventmine_dsl.formats.given import given_in_answers
from eventmine_dsl.formats.jsonl import JSONL_SUFFIXES, read_jsonl, scan_jsonl
from eventmine_dsl.formats.output import add_missing
from eventmine_dsl.formats.reading import Corpus, Reading
from eventmine_dsl.formats.rendering import Format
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
    restart: bool = False,
    progress: models.Progress = models.silent,
) -> Run:
    """Trains on `train` and predicts `input`, which default to the task's own corpora.

    With no training corpus from either place, the task's rules extract alone.
    """
    from eventmine_dsl import batch, storage
    from eventmine_dsl.batch.run import Batch
    from eventmine_dsl.structure.summary import summarise_corpus

    task, output = as_task(task), Path(output)
    source = _input_of(task, input)
    train = task.options.train if train is None else train
    settings = batch.BatchSettings(
        format, models.checked_threshold(threshold), type_map or {}, jobs=jobs, restart=restart
    )
    corpus = None if train is None else as_corpus(train)
    learned = None if corpus is None else summarise_corpus(task, corpus)
    in_answers = given_in_answers(task, learned.documents if learned else ())
    also_read = [Path(train)] if isinstance(train, str | Path) else []
    job = Batch(task, [source], output, settings, in_answers, also_read, (MODEL, REPORT, SCORES))
    check_writable(output / MODEL, suffix=".emdsl")
    gold = Corpus() if _is_uncorrected_output(source) else _gold_among(task, job.inputs)

    def inputs(type_map: Mapping[str, str]) -> Iterator[Document]:
        return batch.read_documents(
            [source], lambda problem: None, type_map=type_map, from_answers=job.from_answers
        )

    tally: Counter[str] = Counter()
    target, name = inputs(settings.type_map), source.resolve().name
    model = models.train(task, corpus, target, target_name=name, progress=progress, tally=tally)
    saved = storage.dumps(model, home=output.resolve())
    for_workers = saved if model.is_self_contained else storage.dumps(model)
    model = storage.loads(for_workers)  # so that `predict` with the file gives just the same

    def tell(summary: "Summary", problems: object) -> None:
        if job.in_parts:  # days of work may follow, and the folder is now known to be this model's
            add_missing(output, MODEL, saved)
        progress(f"documents predicted: {summary.documents:,}")

    progress("predicting")
    with job.writing():
        result = Run(model, learned, job.predict(model, for_workers, tell), gold, tally)
        if job.in_parts:
            parts = sorted(output.glob("*.jsonl.gz"))
            written: Iterable[Document] = (d for part in parts for d in read_jsonl(part))
        else:
            written = job.folder.documents()
        files = {MODEL: saved, **_review(result, written, inputs({}), settings, progress)}
        add = partial(add_missing, output) if job.in_parts else job.folder.add_file
        for name, content in files.items():
            add(name, content)
    return result


def _input_of(task: Task, input: PathLike | None) -> Path:
    if (path := task.options.input if input is None else input) is None:
        raise TaskError(
            f"task `{task.name}` names no input to predict",
            'give it with --input PATH, or add `set input = "PATH"` to the task',
        )
    return Path(path)


def _is_uncorrected_output(source: Path) -> bool:
    """An earlier run's standoff files are gold only once someone has worked on them."""
    if not (source.is_dir() and (written := Checksums.load(source).sha256)):
        return False
    return all(
        digest_of_file(file) in written.get(file.relative_to(source).as_posix(), ())
        for file in visible_files(source)
        if file.suffix.lower() in (".ann", ".a2")
    )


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
    inputs: Iterable[Document],
    settings: "BatchSettings",
    progress: models.Progress,
) -> dict[str, bytes]:
    """Validates and scores the predictions. Returns the files that say so."""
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
    candidates = result.scored
    if model.record.threshold if settings.threshold is None else settings.threshold:
        # The curve needs what the threshold has cut, which the output does not hold.
        again = (document for document in inputs if document.id in expected)
        candidates = models.predict_documents(model, again, 0.0, settings.type_map)
    curve = scoring.curve(task, gold, candidates, _THRESHOLDS)
    if not task.options.ranker:
        title += " (confidences are not calibrated)"
    page = render_page(drawn, task, gold, title, curve)
    return {REPORT: page.encode(), SCORES: to_tsv(result.scores).encode()}
