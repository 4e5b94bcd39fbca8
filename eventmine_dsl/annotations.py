"""Documents and their annotations: plain, immutable, and linked by id as in standoff files.

Offsets count code points, and ends are exclusive. A predicted annotation has a `confidence`
and a `source`: "model", or "rule:NAME". Annotations read from a file have a `location`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from eventmine_dsl.errors import Location

MAX_DOCUMENT_CHARACTERS = 2_000_000
MAX_NESTING = 50

Layout = Literal["a2", "ann", "text", "bulk"]


class Argument(NamedTuple):
    role: str  # as written, with any number
    target: str  # the id of an entity or an event


@dataclass(frozen=True, slots=True)
class Mention:
    """An entity or a trigger. It has several spans if it is discontinuous."""

    id: str
    type: str
    spans: tuple[tuple[int, int], ...]
    confidence: float | None = None
    source: str | None = None
    location: Location | None = field(default=None, compare=False, repr=False)

    @property
    def start(self) -> int:
        return min(self.spans)[0]

    @property
    def end(self) -> int:
        return max(self.spans)[1]


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    type: str
    trigger: str
    arguments: tuple[Argument, ...] = ()
    confidence: float | None = None
    source: str | None = None
    location: Location | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Relation:
    id: str
    type: str
    arguments: tuple[Argument, ...]  # two, with different roles
    confidence: float | None = None
    source: str | None = None
    location: Location | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Attribute:
    """A hedge, or another attribute. With no value it is a flag."""

    id: str
    name: str
    target: str
    value: str | None = None
    confidence: float | None = None
    source: str | None = None
    location: Location | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Normalisation:
    """A database identifier of an annotation: `reference` is "database:key"."""

    id: str
    type: str
    target: str
    reference: str
    text: str = ""
    location: Location | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Note:
    id: str
    type: str
    target: str
    text: str
    location: Location | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Equivalence:
    type: str
    members: tuple[str, ...]
    location: Location | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Document:
    """A text and its annotations. In a corpus, `id` is its relative path without a suffix."""

    id: str
    text: str
    mentions: tuple[Mention, ...] = ()
    events: tuple[Event, ...] = ()
    relations: tuple[Relation, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    normalisations: tuple[Normalisation, ...] = ()
    notes: tuple[Note, ...] = ()
    equivalences: tuple[Equivalence, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)  # such as "pmid"
    layout: Layout = field(default="text", compare=False)  # how it came; output follows it
    a1_ids: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    # How a notebook draws a document. The API sets it, since drawing is a later room's work.
    renderer: ClassVar[Callable[["Document"], str] | None] = None

    def _repr_html_(self) -> str | None:
        return Document.renderer(self) if Document.renderer else None

    @cached_property
    def by_id(self) -> Mapping[str, Mention | Event | Relation]:
        """Everything that an argument or an attribute can point at."""
        items: tuple[Mention | Event | Relation, ...]
        items = (*self.mentions, *self.events, *self.relations)
        return {item.id: item for item in items}

    def mention_of(self, target: str) -> Mention:
        """The mention with this id, or the trigger of the event with this id."""
        item = self.by_id[target]
        if isinstance(item, Event):
            item = self.by_id[item.trigger]
        if not isinstance(item, Mention):
            raise KeyError(target)
        return item

    def text_of(self, mention: Mention) -> str:
        return " ".join(self.text[start:end] for start, end in mention.spans)


Identified = Mention | Event | Relation | Attribute | Normalisation | Note
Annotation = Identified | Equivalence


def annotations_of(document: Document) -> tuple[Annotation, ...]:
    return (
        *document.mentions,
        *document.events,
        *document.relations,
        *document.attributes,
        *document.normalisations,
        *document.notes,
        *document.equivalences,
    )


def with_annotations(document: Document, annotations: Iterable[Annotation]) -> Document:
    """The document with these annotations in place of its own."""
    by_kind: defaultdict[type, list[Any]] = defaultdict(list)
    for annotation in annotations:
        by_kind[type(annotation)].append(annotation)
    return replace(
        document,
        mentions=tuple(by_kind[Mention]),
        events=tuple(by_kind[Event]),
        relations=tuple(by_kind[Relation]),
        attributes=tuple(by_kind[Attribute]),
        normalisations=tuple(by_kind[Normalisation]),
        notes=tuple(by_kind[Note]),
        equivalences=tuple(by_kind[Equivalence]),
    )


def references_of(annotation: Annotation) -> tuple[str, ...]:
    """The ids that an annotation points at."""
    match annotation:
        case Mention():
            return ()
        case Event():
            return (annotation.trigger, *(target for _, target in annotation.arguments))
        case Relation():
            return tuple(target for _, target in annotation.arguments)
        case Equivalence():
            return annotation.members
        case _:
            return (annotation.target,)
