"""Reading annotations in whatever form they were saved: standoff, JSONL, or an output folder."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from eventmine_dsl.annotations import (
    Annotation,
    Attribute,
    Document,
    Event,
    Mention,
    Relation,
    annotations_of,
    with_annotations,
)
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.formats.checksums import Checksums
from eventmine_dsl.formats.corpus import find_documents, read_document, visible_files
from eventmine_dsl.formats.integrity import without
from eventmine_dsl.formats.jsonl import JSONL_SUFFIXES, scan_jsonl
from eventmine_dsl.formats.output import PREDICTIONS, file_stem
from eventmine_dsl.formats.reading import Corpus, Reading
from eventmine_dsl.formats.standoff import format_line

Predictable = Mention | Event | Relation | Attribute


def read_annotated(path: Path | str, given: Path | None = None) -> Corpus:
    """Reads a standoff folder or file, a .jsonl or .jsonl.gz file, or a folder of those."""
    location = Location(str(path))
    corpus = Corpus.of(_noting_repeats(scan_annotated(path, given), location))
    if not corpus.documents and not corpus.skipped:
        raise DataError("there are no documents here", "check that it was saved whole", location)
    return corpus


def scan_annotated(path: Path | str, given: Path | None = None) -> Iterator[Reading]:
    """As `read_annotated`, one document at a time."""
    path = Path(path)
    if not path.is_dir():
        if path.name.lower().endswith(JSONL_SUFFIXES):
            return scan_jsonl(path)
        return map(read_document, find_documents(path, given))
    checksums = Checksums.load(path)
    if not checksums.complete:
        message = "the run that wrote this folder was stopped before it had put all its files here"
        raise DataError(message, "run it again", Location(str(path)))
    files = list(visible_files(path))
    if not any(file.suffix.lower() in (".ann", ".a1", ".a2") for file in files):
        for ending in (".jsonl.gz", ".jsonl"):
            if chosen := [file for file in files if file.name.lower().endswith(ending)]:
                return (reading for file in chosen for reading in scan_jsonl(file))
    standoff = map(read_document, find_documents(path, given))
    if not (path / PREDICTIONS).exists():
        return standoff
    return _with_records(standoff, scan_jsonl(path / PREDICTIONS), checksums)


def _with_records(
    standoff: Iterable[Reading], records: Iterable[Reading], checksums: Checksums
) -> Iterator[Reading]:
    readings = {reading.id: reading for reading in standoff}
    for record in records:
        stem = file_stem(record.id)
        if stem in readings and record.document:
            if document := readings[stem].document:
                document = _with_provenance(document, record.document)
                readings[stem] = readings[stem]._replace(id=document.id, document=document)
        elif not record.document or (checksums.sha256 and f"{stem}.txt" not in checksums.sha256):
            yield record  # unreadable, or never written as standoff
    yield from readings.values()


def _with_provenance(document: Document, predicted: Document) -> Document:
    """Adds what standoff cannot hold to the annotations that nobody has changed."""
    document = replace(document, id=predicted.id, metadata=predicted.metadata)
    if document.text != predicted.text:
        return document
    lines = {format_line(document.text, item) for item in annotations_of(document)}
    changed = {
        item.id
        for item in annotations_of(predicted)
        if isinstance(item, Predictable) and format_line(document.text, item) not in lines
    }
    predicted, _ = without(predicted, changed)
    unchanged = {a.id: a for a in annotations_of(predicted) if isinstance(a, Predictable)}
    annotations: list[Annotation] = []
    for item in annotations_of(document):
        if isinstance(item, Predictable) and (was := unchanged.get(item.id)):
            item = replace(item, confidence=was.confidence, source=was.source)
        annotations.append(item)
    if document.layout == "a2":  # an .ann holds its own identifiers
        taken = {normalisation.id for normalisation in document.normalisations}
        annotations += (n for n in predicted.normalisations if n.id not in taken)
    return with_annotations(document, annotations)


def _noting_repeats(readings: Iterable[Reading], location: Location) -> Iterator[Reading]:
    seen = set()
    for reading in readings:
        if reading.id in seen:
            message, hint = f"there is more than one document `{reading.id}`", "keep one, or rename"
            repeat = Diagnostic(message, location, hint, "warning", cause="duplicate document id")
            reading = reading._replace(diagnostics=(*reading.diagnostics, repeat))
        seen.add(reading.id)
        yield reading
