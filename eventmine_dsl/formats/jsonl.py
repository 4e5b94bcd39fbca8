"""JSON Lines: one document a line, with its text, confidences, provenance and identifiers."""

import codecs
import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from eventmine_dsl.annotations import (
    MAX_DOCUMENT_CHARACTERS,
    Annotation,
    Argument,
    Attribute,
    Document,
    Equivalence,
    Event,
    Mention,
    Normalisation,
    Note,
    Relation,
    with_annotations,
)
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.formats import records
from eventmine_dsl.formats.identifiers import REFERENCE
from eventmine_dsl.formats.offsets import Quote
from eventmine_dsl.formats.reading import Reading, checked, too_long, unreadable

JSONL_SUFFIXES = (".jsonl", ".jsonl.gz")
SCHEMA = Path(__file__).with_name("document.schema.json")

Record = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
# JSON allows these unescaped, but many programs would end the line at them.
_LINE_ENDS = {ending: f"\\u{ord(ending):04x}" for ending in "\x85\u2028\u2029"}


def dump_line(document: Document) -> bytes:
    """The document as one line of UTF-8, with its newline."""
    line = _encode(to_record(document))
    for ending, escape in _LINE_ENDS.items():
        line = line.replace(ending, escape)
    return f"{line}\n".encode()


def to_record(document: Document) -> Record:
    by_id = document.by_id
    texts = {mention.id: document.text_of(mention) for mention in document.mentions}
    texts |= {event.id: texts[event.trigger] for event in document.events}
    identifiers, attributes = defaultdict(list), defaultdict[str, Record](dict)
    for normalisation in document.normalisations:
        identifiers[normalisation.target].append(normalisation.reference)
    for attribute in document.attributes:
        attributes[attribute.target][attribute.name] = attribute.value or True

    def mention(item: Mention) -> Record:
        record = {"id": item.id, "type": item.type, "start": item.start, "end": item.end}
        record["text"] = texts[item.id]
        if len(item.spans) > 1:
            record["spans"] = [list(span) for span in item.spans]
        if item.id in identifiers:
            record["identifiers"] = identifiers[item.id]
        return _with_provenance(record, item)

    def link(item: Event | Relation) -> Record:
        record: Record = {"id": item.id, "type": item.type}
        if isinstance(item, Event):
            record |= {"trigger": item.trigger, "text": texts[item.id]}
        record["arguments"] = [
            {"role": role, "target": target, "type": by_id[target].type, "text": texts[target]}
            for role, target in item.arguments
        ]
        if item.id in attributes:
            record["attributes"] = attributes[item.id]
        return _with_provenance(record, item)

    optional = {
        "relations": [link(relation) for relation in document.relations],
        "attributes": [
            _with_provenance(_fields(a, "id", "name", "target", "value"), a)
            for a in document.attributes
        ],
        "normalisations": [
            _fields(n, "id", "type", "target", "reference", "text") for n in document.normalisations
        ],
        "notes": [_fields(note, "id", "type", "target", "text") for note in document.notes],
        "equivalences": [
            {"type": e.type, "members": list(e.members)} for e in document.equivalences
        ],
    }
    return {
        "id": document.id,
        "text": document.text,
        "metadata": dict(document.metadata),
        "mentions": [mention(item) for item in document.mentions],
        "events": [link(event) for event in document.events],
        **{key: items for key, items in optional.items() if items},
    }


def _fields(item: Annotation, *names: str) -> Record:
    return {name: value for name in names if (value := getattr(item, name))}


def _with_provenance(record: Record, item: Mention | Event | Relation | Attribute) -> Record:
    if item.confidence is not None:
        record["confidence"] = float(item.confidence)
    if item.source is not None:
        record["source"] = item.source
    return record


def from_record(record: Mapping[str, Any]) -> Document:
    """The document of a full or a simple record. Raises DataError on any fault."""
    return _faultless(read_record(record, Location("record")))


def read_jsonl(path: Path | str) -> Iterator[Document]:
    """The documents of a plain or gzipped file. Raises DataError at the first fault."""
    return map(_faultless, scan_jsonl(path))


def scan_jsonl(path: Path | str) -> Iterator[Reading]:
    """As `read_jsonl`, but faults are reported and the rest is read."""
    path = Path(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            for number, line in enumerate(stream, 1):
                if line := line.removeprefix(codecs.BOM_UTF8).strip():
                    yield read_record(line, Location(str(path), number))
    except (OSError, EOFError, zlib.error) as error:
        yield Reading(str(path), None, unreadable(path, error).diagnostics)


def read_record(record: bytes | str | Mapping[str, Any], location: Location) -> Reading:
    """Reads one line, parsed already or not."""
    try:
        if isinstance(record, bytes | str):
            parsed = records.Document.model_validate_json(record)
        else:
            parsed = records.Document.model_validate(record)
    except ValidationError as error:
        return Reading(str(location), None, (_malformed(error, location),))
    answered = "events" in parsed.model_fields_set
    try:
        if len(parsed.text) > MAX_DOCUMENT_CHARACTERS:
            raise too_long(location)
        document, diagnostics = checked(*_document(parsed, location))
    except DataError as error:
        return Reading(parsed.id, None, error.diagnostics, answered)
    return Reading(parsed.id, document, tuple(diagnostics), answered)


def _faultless(reading: Reading) -> Document:
    if reading.document is None or reading.diagnostics:
        raise DataError(reading.diagnostics)
    return reading.document


def _malformed(error: ValidationError, location: Location) -> Diagnostic:
    problems = [
        ": ".join(filter(None, (".".join(map(str, problem["loc"])), problem["msg"])))
        for problem in error.errors()[:3]
    ]
    return Diagnostic(
        f"this record cannot be read: {'; '.join(problems).replace('line 1 column', 'column')}",
        location,
        'each line is one object, in UTF-8: {"id": "...", "text": "...", "entities": '
        '[{"type": "...", "start": 0, "end": 3}]}',
        cause="malformed record",
    )


def _document(record: records.Document, at: Location) -> tuple[Document, list[Quote]]:
    found: list[Annotation] = []
    quotes = []
    taken = {m.id for m in record.mentions} | {n.id for n in record.normalisations}
    mention_ids, reference_ids = _free_ids("T", taken), _free_ids("N", taken)
    for entity in (*record.mentions, *(record.entities or ())):
        spans: tuple[tuple[int, int], ...] = ((entity.start, entity.end),)
        identifiers = entity.identifiers or []
        if isinstance(entity, records.Mention):
            spans = tuple(entity.spans or spans)
            ordered = tuple(sorted(spans))
            mention = Mention(entity.id, entity.type, ordered, entity.confidence, entity.source, at)
            identifiers = [] if record.normalisations else identifiers
        else:
            mention = Mention(next(mention_ids), entity.type, spans, location=at)
        found.append(mention)
        if entity.text:
            quotes.append(Quote(mention, spans, entity.text))
        if isinstance(identifiers, str):
            identifiers = re.split("[;,]", identifiers)
        found += (
            Normalisation(next(reference_ids), REFERENCE, mention.id, reference, location=at)
            for reference in filter(None, map(str.strip, identifiers))
        )
    found += (
        Event(e.id, e.type, e.trigger, _arguments(e), e.confidence, e.source, at)
        for e in record.events
    )
    found += (
        Relation(r.id, r.type, _arguments(r), r.confidence, r.source, at) for r in record.relations
    )
    found += (Attribute(**vars(a), location=at) for a in record.attributes)
    found += (Normalisation(**vars(n), location=at) for n in record.normalisations)
    found += (Note(**vars(note), location=at) for note in record.notes)
    found += (Equivalence(e.type, tuple(e.members), at) for e in record.equivalences)
    metadata = {
        key: value if isinstance(value, str) else _encode(value)
        for key, value in ({"pmid": record.pmid} | (record.metadata or {})).items()
        if value is not None
    }
    document = Document(record.id, record.text, metadata=metadata, layout="bulk")
    return with_annotations(document, found), quotes


def _arguments(link: records.Event | records.Relation) -> tuple[Argument, ...]:
    return tuple(Argument(argument.role, argument.target) for argument in link.arguments)


def _free_ids(letter: str, taken: set[str]) -> Iterator[str]:
    return (name for number in count(1) if (name := f"{letter}{number}") not in taken)
