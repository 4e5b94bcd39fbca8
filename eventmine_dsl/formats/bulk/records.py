"""What the bulk readers share: a record cut from a file, and a document made from its parts."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from eventmine_dsl.annotations import MAX_DOCUMENT_CHARACTERS, Document, Mention, Normalisation
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.formats.identifiers import normalisation_type
from eventmine_dsl.formats.integrity import DEPENDENT
from eventmine_dsl.formats.offsets import Quote
from eventmine_dsl.formats.reading import checked, too_long

Format = Literal["PubTator", "BioC XML", "PubMed XML", "JSON", "JSONL"]

MAX_RECORD_BYTES = 256 * 2**20
_NO_IDENTIFIER = {"", "-", "-1", "None"}


class Record(NamedTuple):
    """The bytes of one document, not yet parsed. `line` is 0 where the format gives none."""

    format: Format
    path: str
    number: int
    line: int
    data: bytes

    @property
    def location(self) -> Location:
        return Location(self.path, self.line)


class Entity(NamedTuple):
    """A mention as a file claims it, not yet checked against the text."""

    type: str
    spans: tuple[tuple[int, int], ...]
    text: str
    identifiers: tuple[str, ...]
    location: Location


class BadRecord(DataError):
    """A record cannot be used; the rest of its file can."""

    def __init__(self, message: str, hint: str = "correct the record, or remove it") -> None:
        super().__init__([Diagnostic(message, None, hint, cause="malformed record")])


def check_length(characters: int, location: Location) -> None:
    if characters > MAX_DOCUMENT_CHARACTERS:
        raise too_long(location)


def check_record_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise DataError(f"a record runs on for over {MAX_RECORD_BYTES // 2**20} MB")


def split_identifiers(field: str) -> tuple[str, ...]:
    # In a variant's description, such as "c|DEL|12,14|A", a comma is part of the name.
    parts = (part.strip() for part in re.split(";" if "|" in field else "[;,]", field))
    return tuple(dict.fromkeys(part for part in parts if part not in _NO_IDENTIFIER))


def assemble(
    id: str,
    text: str,
    entities: Sequence[Entity],
    metadata: Mapping[str, str],
    location: Location,
    problems: list[Diagnostic],
) -> Document:
    """A document with the entities that fit its text. The others are reported and left out."""
    check_length(len(text), location)
    # Files converted from full text keep hundreds of these, which are no sign of a shift.
    if outside := [entity for entity in entities if entity.spans[0][0] >= len(text)]:
        message = (
            f"document {id}: left out {len(outside)} mention(s) beyond its {len(text)} "
            f"characters, starting with {outside[0].text!r}"
        )
        hint = "if they belong to the full text, give it as BioC"
        problems.append(warning(message, outside[0].location, "mentions beyond the text", hint))
    mentions: list[Mention] = []
    links: list[Normalisation] = []
    quotes = []
    for entity in entities:
        if entity.spans[0][0] >= len(text):
            continue
        mention = Mention(
            f"T{len(mentions) + 1}", entity.type, entity.spans, None, None, entity.location
        )
        mentions.append(mention)
        if entity.text:
            quotes.append(Quote(mention, entity.spans, entity.text))
        for reference in entity.identifiers:
            kind = normalisation_type(entity.type, reference)
            links.append(Normalisation(f"N{len(links) + 1}", kind, mention.id, reference))
    document = Document(
        id, text, tuple(mentions), normalisations=tuple(links), metadata=metadata, layout="bulk"
    )
    document, found = checked(document, quotes)
    problems += (problem for problem in found if problem.cause != DEPENDENT)
    return document


def warning(message: str, location: Location, cause: str, hint: str | None = None) -> Diagnostic:
    return Diagnostic(message, location, hint, "warning", cause=cause)
