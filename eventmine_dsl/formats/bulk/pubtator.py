"""PubTator: a title line, an abstract line, then mentions and relations in columns."""

import re
from collections.abc import Iterator
from typing import IO

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import Diagnostic, Location
from eventmine_dsl.formats.bulk.records import (
    BadRecord,
    Entity,
    Record,
    assemble,
    check_record_size,
    split_identifiers,
    warning,
)

SIGNATURE = re.compile(rb"\A\s*[^\s|]+\|t\||^([^\s|]+)\|t\|.*\n\1\|a\|", re.MULTILINE)
_TEXT_LINE = re.compile(rb" *([^\s|]+)\|([ta])\|")
_OFFSET = re.compile("[0-9]{1,18}")
_PREFIXED = re.compile(r"[\w#]+:\S+")


def split(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Cut at titles rather than at blank lines, which files joined with `cat` lack."""
    lines: list[bytes] = []
    first = size = 0
    current = b""
    every_line = (line for piece in stream for line in piece.splitlines(keepends=True))  # CR too
    for number, line in enumerate(every_line, 1):
        line = line.removeprefix(b"\xef\xbb\xbf")
        if (head := _TEXT_LINE.match(line)) and (head[2] == b"t" or head[1] != current):
            if lines:
                yield first, b"".join(lines)
            lines, size, current = [], 0, head[1]
        if not lines:
            if not line.strip() or line.startswith(b"#"):
                continue
            first = number
        lines.append(line)
        size += len(line)
        check_record_size(size)
    if lines:
        yield first, b"".join(lines)


def parse(record: Record, problems: list[Diagnostic]) -> Document:
    first, *lines = map(bytes.decode, record.data.splitlines())
    id, is_title, title = first.lstrip(" ").partition("|t|")
    if not is_title:
        raise BadRecord(f"expected a title line, `ID|t|title`, but found {first[:60]!r}")
    abstract = None
    entities: list[Entity] = []
    for number, line in enumerate(lines, record.line + 1):
        if abstract is None and line.lstrip(" ").startswith(f"{id}|a|"):
            abstract = line.partition("|a|")[2]
        elif line.strip() and not line.startswith("#"):
            location = Location(record.path, number)
            columns = [column.strip() for column in line.split("\t")]
            if not line.startswith(id) and not entities and len(columns) == 1:
                raise BadRecord(
                    f"line {number} is neither text nor an annotation: {line[:60]!r}",
                    hint="keep the title and the abstract on one line each, and use tabs below",
                )
            if columns[0] == id and (entity := _entity(columns, location)):
                entities.append(entity)
            elif columns[0] != id or not _is_relation(columns):
                message = f"document {id}: left out a line that is not one of its annotations"
                hint = "a mention is: ID, start, end, text, type, identifier, with tabs between"
                problems.append(warning(message, location, "malformed annotation", hint))
    # Spaces after the title may be counted by the offsets, or have been added since.
    texts = [f"{t}\n{abstract}" if abstract else t for t in dict.fromkeys((title, title.rstrip()))]
    text = max(texts, key=lambda text: sum(text[slice(*e.spans[0])] == e.text for e in entities))
    metadata = {"pmid": id} if id.isdecimal() else {}
    return assemble(id, text, entities, metadata, record.location, problems)


def _entity(columns: list[str], location: Location) -> Entity | None:
    if len(columns) < 5 or not (columns[4] and all(map(_OFFSET.fullmatch, columns[1:3]))):
        return None
    # A seventh column is another identifier, or else the parts of a composite mention.
    fields = columns[5:6] + [column for column in columns[6:] if _PREFIXED.fullmatch(column)]
    identifiers = dict.fromkeys(name for field in fields for name in split_identifiers(field))
    span = (int(columns[1]), int(columns[2]))
    return Entity(columns[4], (span,), columns[3], tuple(identifiers), location)


def _is_relation(columns: list[str]) -> bool:
    return len(columns) >= 3 and not columns[1].isdecimal()
