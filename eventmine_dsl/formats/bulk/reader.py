"""Telling a file's format, and handing its records to the right reader."""

import gzip
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.formats.bulk import bioc, json_records, markup, pubmed, pubtator
from eventmine_dsl.formats.bulk.records import Format, Record, warning
from eventmine_dsl.formats.jsonl import read_record
from eventmine_dsl.formats.reading import Reading

_BY_SUFFIX: dict[str, Format] = {
    ".pubtator": "PubTator",
    ".jsonl": "JSONL",
    ".ndjson": "JSONL",
}
SUFFIXES = frozenset({*_BY_SUFFIX, ".json", ".biocjson", ".xml", ".biocxml", ".bioc", ".gz"})

_SPLITTERS: dict[Format, Callable[[IO[bytes]], Iterator[tuple[int, bytes]]]] = {
    "PubTator": pubtator.split,
    "BioC XML": bioc.split_xml,
    "PubMed XML": pubmed.split,
    "JSON": json_records.split,
    "JSONL": json_records.split_lines,
}
_HEAD_BYTES = 2**16
_JSON_LINES = re.compile(rb'\s*\{\s*?"[^\n]*\}\s*\n\{')
_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_DOCUMENT_KEY = re.compile(rb'"(?:text|passages|documents|PubTator3)"\s*:')
_COLLECTION_KEY = re.compile(rb'"(?:documents|PubTator3)"\s*:\s*\[\s*\{.*?"passages"', re.DOTALL)
_UNREADABLE = (OSError, EOFError, zlib.error)


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        stream = stack.enter_context(path.open("rb"))
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = cast(BufferedReader, stack.enter_context(gzip.open(stream)))
        if stream.peek(3).startswith(BOM_UTF8):
            stream.read(3)
        yield stream


def detect_format(path: Path) -> Format | None:
    """A file's bulk format, by its content and then by its name. None if it has none."""
    head = b""
    try:
        with _opened(path) as stream:
            # In pieces, to have the start of a truncated gzip; `split_file` reports the damage.
            while len(head) < _HEAD_BYTES and (piece := stream.read(2**9)):
                head += piece
    except _UNREADABLE:
        pass
    root = markup.root_name(head)
    named = _BY_SUFFIX.get(Path(path.name.lower().removesuffix(".gz")).suffix)
    if root in pubmed.ROOTS:
        return "PubMed XML"
    if root in bioc.ROOTS:
        return "BioC XML"
    if _JSON_LINES.match(head) and not _COLLECTION_KEY.search(head):
        return "JSONL"
    if _JSON.match(head) and _DOCUMENT_KEY.search(head):
        wrapped = head.lstrip().startswith(b"[") or _COLLECTION_KEY.search(head)
        return "JSONL" if named == "JSONL" and not wrapped else "JSON"
    return "PubTator" if pubtator.SIGNATURE.search(head) else named


def split_file(path: Path) -> Iterator[Record | Reading]:
    """A file's records. If it cannot be read to its end, the last item says why."""
    number = 0
    hint = "fetch or write the file again"
    try:
        format = detect_format(path)
        with _opened(path) as stream:
            head = cast(BufferedReader, stream).peek(4)[:4]
            if b"\0" in head:
                hint = "save it as UTF-8"
                raise DataError("it is not UTF-8 text")
            if format is None:
                while stream.read(2**20):  # damage would be the better explanation
                    pass
                hint = "the bulk formats are PubTator, BioC XML and JSON, PubMed XML and JSONL"
                raise DataError("its format is not known")
            if not head and path.stat().st_size == 0 and path.suffix == ".gz":
                raise EOFError
            for number, (line, data) in enumerate(_SPLITTERS[format](stream), 1):
                yield Record(format, str(path), number, line, data)
        if not number:
            hint = "if it should have some, fetch or write it again"
            empty = warning("this file has no documents", Location(str(path)), "empty file", hint)
            yield Reading(str(path), None, (empty,))
        return
    except DataError as error:
        reason = error.diagnostics[0].message
    except EOFError:
        reason = "the gzip is truncated"
    except (gzip.BadGzipFile, zlib.error) as error:
        reason = f"the gzip is corrupt ({error})"
    except OSError as error:
        reason, hint = error.strerror or str(error), "check that the file can be read"
    message = f"cannot read the file{f' past record {number}' if number else ''}: {reason}"
    problem = Diagnostic(message, Location(str(path)), hint, cause="unreadable file")
    yield Reading(str(path), None, (problem,))


def parse_record(record: Record, keep_references: bool = False) -> Reading:
    """A bad record has no document, and an error. A list of deleted citations has a warning."""
    try:
        reading = _parse(record, keep_references)
    except UnicodeDecodeError as error:
        message = f"the byte {error.object[error.start]:#x} is not UTF-8"
        problem = Diagnostic(message, hint="save the file as UTF-8", cause="not UTF-8")
        reading = Reading("", None, (problem,))
    except DataError as error:
        reading = Reading("", None, error.diagnostics)
    if reading.document or reading.diagnostics[0].severity == "warning":
        return reading
    placed = (
        replace(
            d,
            message=f"record {record.number}: {d.message}",
            location=d.location or record.location,
        )
        for d in reading.diagnostics
    )
    return Reading(reading.id or str(record.location), None, tuple(placed))


def _parse(record: Record, keep_references: bool) -> Reading:
    problems: list[Diagnostic] = []
    document: Document | None
    if record.format == "PubTator":
        document = pubtator.parse(record, problems)
    elif record.format == "PubMed XML":
        document = pubmed.parse(record, problems)
    elif record.format == "BioC XML":
        document = bioc.parse(bioc.from_xml(record), record.location, keep_references, problems)
    elif b'"passages"' in record.data and "passages" in (node := json_records.load(record)):
        document = bioc.parse(node, record.location, keep_references, problems)
    else:
        return read_record(record.data, record.location)
    return Reading(document.id if document else "", document, tuple(problems))


def scan_file(path: Path, keep_references: bool = False) -> Iterator[Reading]:
    """A bulk file's documents, one at a time, each with what was wrong in it."""
    for item in split_file(path):
        yield parse_record(item, keep_references) if isinstance(item, Record) else item
