"""The outcome of reading annotated documents, and the checks that every format shares."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eventmine_dsl.annotations import (
    MAX_DOCUMENT_CHARACTERS,
    Document,
    annotations_of,
    with_annotations,
)
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.formats.integrity import finding, in_file_order, repair
from eventmine_dsl.formats.offsets import Quote, find_shift, misquoted


class Reading(NamedTuple):
    """One document. It is None if going on would give a wrong result; `diagnostics` say why."""

    id: str
    document: Document | None
    diagnostics: tuple[Diagnostic, ...] = ()
    answered: bool = False  # whether an .a2, an .ann or a record of results was read


@dataclass(frozen=True)
class Corpus:
    """Consistent documents, and all that was found wrong while reading them."""

    documents: tuple[Document, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()  # all findings, the fatal ones included
    skipped: tuple[str, ...] = ()  # the ids of the documents that could not be used
    fatal: tuple[Diagnostic, ...] = ()  # why they could not
    answered: frozenset[str] = frozenset()  # the ids of the documents that have an answer file

    @classmethod
    def of(cls, readings: Iterable[Reading]) -> "Corpus":
        readings = list(readings)
        return cls(
            tuple(r.document for r in readings if r.document),
            tuple(d for r in readings for d in r.diagnostics),
            tuple(r.id for r in readings if not r.document),
            tuple(d for r in readings if not r.document for d in r.diagnostics),
            frozenset(r.id for r in readings if r.answered),
        )

    def __iter__(self) -> Iterator[Document]:
        return iter(self.documents)

    def __len__(self) -> int:
        return len(self.documents)

    def require_all(self) -> "Corpus":
        """For work that would be wrong with a document missing: raises if any was skipped."""
        if self.fatal:
            raise DataError(self.fatal)
        return self


def unusable(cause: str, message: str, location: Location, hint: str | None) -> DataError:
    return DataError([Diagnostic(message, location, hint, cause=cause)])


def unreadable(path: Path, error: Exception) -> DataError:
    if isinstance(error, FileNotFoundError):
        message, hint = "there is no such file or folder", "check the path"
    else:
        message = f"cannot read this: {getattr(error, 'strerror', None) or error}"
        hint = "check that it is whole, and that you may read it"
    return unusable("unreadable file", message, Location(str(path)), hint)


def too_long(location: Location) -> DataError:
    message = f"the text is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters"
    return unusable("document too long", message, location, "split it into several documents")


def checked(
    document: Document, quotes: Sequence[Quote], unread: Iterable[str] = ()
) -> tuple[Document, list[Diagnostic]]:
    """The document less its faulty annotations. Raises DataError if its offsets are shifted."""
    wrong = misquoted(document.text, quotes)
    if not wrong:
        return repair(document, set(unread))
    if shift := find_shift(document.text, quotes, wrong):
        first = wrong[0].mention
        raise unusable(
            shift.cause,
            f"{shift.cause}, so {document.id} is skipped: {len(wrong)} of {len(quotes)} mentions "
            f"are off; {first.id} {_difference(document, wrong[0])}",
            first.location or Location(document.id),
            shift.fix,
        )
    found = []
    for quote in wrong:
        fault = (
            "quoted text differs",
            _difference(document, quote),
            "correct the offsets or the text",
        )
        if quote.mention.end > len(document.text):
            fault = "span outside the text", fault[1], "correct the offsets"
        found.append(finding(document, quote.mention, fault))
    dropped = {id(quote.mention) for quote in wrong}
    document = with_annotations(
        document, (a for a in annotations_of(document) if id(a) not in dropped)
    )
    document, more = repair(document, {*unread, *(quote.mention.id for quote in wrong)})
    return document, in_file_order(found + more)


def _difference(document: Document, quote: Quote) -> str:
    if quote.mention.end > len(document.text):
        return f"ends at {quote.mention.end}, outside the text of {len(document.text)} characters"
    return f"quotes {quote.text[:80]!r}, but the text has {document.text_of(quote.mention)[:80]!r}"
