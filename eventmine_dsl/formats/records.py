"""The shape of a JSONL record. `document.schema.json` is this module's `json_schema()`."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from eventmine_dsl.formats.standoff import ID_TAIL

Name = Annotated[str, Field(pattern=r"\S")]
Offset = Annotated[int, Field(ge=0)]


def _id(letters: str) -> Any:
    return Field(pattern=f"^[{letters}]{ID_TAIL}$", description="Unique in the document.")


class _Part(BaseModel):
    model_config = ConfigDict(
        coerce_numbers_to_str=True, use_attribute_docstrings=True, defer_build=True
    )


class _Predictable(_Part):
    confidence: float | None = Field(default=None, allow_inf_nan=False)
    """From 0 to 1. Absent unless predicted."""
    source: str | None = None
    """`model`, or `rule:NAME`. Absent unless predicted."""


class Entity(_Part):
    """A span of the text. Offsets count Unicode code points, and the end is exclusive."""

    type: Name
    start: Offset
    end: Offset
    text: str | None = None
    """Checked against the offsets."""
    identifiers: list[str] | str | None = None
    """Database identifiers. A single string is split at `;` and `,`."""


class Mention(Entity, _Predictable):
    """An entity, or the trigger of events."""

    id: str = _id("T")
    spans: list[tuple[Offset, Offset]] | None = None
    """The fragments, only if there are several."""


class Argument(_Part):
    role: Name
    target: str
    """The id of a mention or of an event."""
    type: str | None = None
    """A copy of the target's type."""
    text: str | None = None
    """A copy of the target's text, or of its trigger's."""


class _Link(_Predictable):
    type: Name
    arguments: list[Argument] = []
    attributes: dict[str, str | bool] | None = None
    """A copy of the attributes that point here: each one's value, or true for a flag."""


class Event(_Link):
    id: str = _id("E")
    trigger: str
    """The id of a mention of the event's type."""
    text: str | None = None
    """A copy of the trigger's text."""


class Relation(_Link):
    id: str = _id("R")


class Attribute(_Predictable):
    """A hedge or another attribute. With no value it is a flag."""

    id: str = _id("AM")
    name: Name
    target: str
    value: Name | None = None


class Normalisation(_Part):
    id: str = _id("N")
    type: Name
    target: str
    reference: Name
    """`database:key`."""
    text: str = ""


class Note(_Part):
    id: str = _id("#")
    type: Name
    target: str
    text: str = ""


class Equivalence(_Part):
    type: Name
    members: list[str] = Field(min_length=2)


class Document(_Part):
    """One line of a JSONL file that eventmine-dsl reads or writes."""

    id: Name
    text: str
    metadata: dict[str, Any] | None = None
    """Such as `pmid`. In output every value is a string."""
    pmid: str | None = None
    """Input only: short for `metadata.pmid`."""
    entities: list[Entity] | None = None
    """Input only: given entities. They become `mentions`."""
    mentions: list[Mention] = []
    events: list[Event] = []
    relations: list[Relation] = []
    attributes: list[Attribute] = []
    normalisations: list[Normalisation] = []
    """If there are any, the `identifiers` of `mentions` are copies of their references."""
    notes: list[Note] = []
    equivalences: list[Equivalence] = []


def json_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **Document.model_json_schema()}
