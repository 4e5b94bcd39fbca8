"""Finding the documents among files and folders of any format, and cutting them into shards."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.formats import bulk, corpus
from eventmine_dsl.formats.checksums import digest_of_file
from eventmine_dsl.formats.corpus import Reading, Source
from eventmine_dsl.formats.output import PREDICTIONS
from eventmine_dsl.formats.reading import unreadable

Input = Source | Path  # one standoff document, or one bulk file
Item = bulk.Record | Reading
Shard = list[Item]

# Scores can depend on which documents share a call, so only the input decides where shards end.
SHARD_CHARACTERS = 200_000
SHARD_ITEMS = 1_000
_BYTES_PER_CHARACTER = {"PubTator": 2, "BioC XML": 4, "PubMed XML": 8, "JSON": 4, "JSONL": 1}

_FORMATS = "standoff or brat, .txt, PubTator, BioC XML or JSON, PubMed XML and JSONL"


def find_inputs(paths: Iterable[Path | str]) -> list[Input]:
    """What the paths hold, each thing once."""
    found: dict[str, Input] = {}
    for path in map(Path, paths):
        try:
            inputs = _in_folder(path) if path.is_dir() else _in_file(path)
        except OSError as error:
            raise unreadable(path, error) from error
        for entry in inputs:
            found.setdefault(os.path.abspath(files_of(entry)[0]), entry)  # noqa: PTH100
    if not found:
        raise DataError("there is no input", "name at least one file or folder")
    sources = {file: entry for file, entry in found.items() if isinstance(entry, Source)}
    if len({source.id for source in sources.values()}) < len(sources):
        root = os.path.commonpath([Path(file).parent for file in sources])
        for file, source in sources.items():
            found[file] = source._replace(
                id=Path(file).relative_to(root).with_suffix("").as_posix()
            )
    return list(found.values())


def _in_file(path: Path) -> Sequence[Input]:
    path.stat()
    if not path.is_file():
        hint = "save it to a file: a run reads its input more than once"
        raise DataError("this is not a regular file", hint, Location(str(path)))
    suffix = path.suffix.lower()
    if suffix in corpus.SUFFIXES:
        return [_as_input(source) for source in corpus.find_documents(path)]
    if suffix in bulk.SUFFIXES or bulk.detect_format(path):
        return [path]
    raise DataError(
        "cannot tell this file's format", f"the formats are {_FORMATS}", Location(str(path))
    )


def _in_folder(folder: Path) -> Sequence[Input]:
    files = list(corpus.visible_files(folder))
    inputs: list[Input] = []
    if any(file.suffix.lower() in corpus.SUFFIXES for file in files):
        sources = (s for s in corpus.find_documents(folder) if s.txt or s.a1 or s.ann)
        inputs = [_as_input(source) for source in sources]
    texts = [entry for entry in inputs if isinstance(entry, Source)]
    # Beside annotation files, a JSONL or XML file is another copy of the same documents.
    annotated = {files_of(s)[0].parent for s in texts if s.a1 or s.a2 or s.ann}
    for file in files:
        suffix = file.suffix.lower()
        wanted = suffix in bulk.SUFFIXES and file.parent not in annotated
        if annotated and file.name == PREDICTIONS:
            continue
        if wanted and (not texts or suffix == ".gz" or bulk.detect_format(file)):
            inputs.append(file)
    if not inputs:
        raise DataError(
            "there are no documents here", f"the formats are {_FORMATS}", Location(str(folder))
        )
    # Bulk files go by name, whichever ending they have.
    return [*texts, *sorted(entry for entry in inputs if isinstance(entry, Path))]


def _as_input(source: Source) -> Input:
    if source.txt and not (source.a1 or source.a2 or source.ann) and bulk.detect_format(source.txt):
        return source.txt
    return source


def files_of(entry: Input) -> list[Path]:
    """The files that prediction reads."""
    if isinstance(entry, Path):
        return [entry]
    return [file for file in (entry.txt, entry.a1, entry.ann) if file] or [Path(entry.a2 or "")]


def checksum(inputs: Iterable[Input], from_answers: Collection[str] = ()) -> str:
    """Changes with the content or the order of the input, but not with its place or its dates."""
    total = hashlib.sha256()
    for entry in inputs:
        total.update(os.fsencode(entry.id) if isinstance(entry, Source) else b"")
        files = files_of(entry)
        if from_answers and isinstance(entry, Source) and entry.a2:
            files.append(entry.a2)
        for file in files:
            total.update(file.suffix.lower().encode() if isinstance(entry, Source) else b"\0")
            with suppress(OSError):  # reported when it is read
                total.update(digest_of_file(file).encode())
    return total.hexdigest()


def items_of(inputs: Iterable[Input], from_answers: Collection[str] = ()) -> Iterator[Item]:
    """Of an .a2 file, only the mentions of the types `from_answers` are read."""
    for entry in inputs:
        if isinstance(entry, Source):
            yield corpus.read_document(entry, from_answers)
        else:
            yield from bulk.split_file(entry)


def read_item(item: Item, keep_references: bool) -> Reading:
    return bulk.parse_record(item, keep_references) if isinstance(item, bulk.Record) else item


def shards_of(inputs: Iterable[Input], from_answers: Collection[str] = ()) -> Iterator[Shard]:
    shard: Shard = []
    characters = 0
    for item in items_of(inputs, from_answers):
        shard.append(item)
        if isinstance(item, bulk.Record):
            characters += len(item.data) // _BYTES_PER_CHARACTER[item.format]
        elif item.document:
            characters += len(item.document.text)
        if characters >= SHARD_CHARACTERS or len(shard) >= SHARD_ITEMS:
            yield shard
            shard, characters = [], 0
    if shard:
        yield shard


def read_documents(
    paths: Iterable[Path | str],
    report: Callable[[Diagnostic], object] | None = None,
    *,
    type_map: Mapping[str, str] | None = None,
    keep_references: bool = False,
    from_answers: Collection[str] = (),
) -> Iterator[Document]:
    """The documents of any input, one at a time.

    No .a2 file is opened, except for the mentions of the types `from_answers`.
    Every finding goes to `report`. Without it, a document that cannot be read raises DataError.
    """
    for item in items_of(find_inputs(paths), from_answers):
        reading = read_item(item, keep_references)
        if report:
            for problem in reading.diagnostics:
                report(problem)
        elif is_skipped(reading):
            raise DataError(reading.diagnostics)
        if reading.document:
            yield renamed(reading.document, type_map or {})


def is_skipped(reading: Reading) -> bool:
    return not reading.document and any(d.severity == "error" for d in reading.diagnostics)


def renamed(document: Document, type_map: Mapping[str, str]) -> Document:
    mentions = (
        replace(mention, type=type_map[mention.type]) if mention.type in type_map else mention
        for mention in document.mentions
    )
    return replace(document, mentions=tuple(mentions)) if type_map else document
