"""BioC documents. XML is first put in the shape of BioC JSON, so the two share one reader."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import IO, TYPE_CHECKING, Any

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import Diagnostic, Location
from eventmine_dsl.formats.bulk import markup
from eventmine_dsl.formats.bulk.records import (
    BadRecord,
    Entity,
    Record,
    assemble,
    check_length,
    split_identifiers,
    warning,
)

if TYPE_CHECKING:
    from lxml import etree

Node = Mapping[str, Any]

ROOTS = (b"collection", b"document")
_ELLIPSIS = re.compile(r"\.\.\.|…")
_BACK_MATTER = {"ref", "references", "review_info"}
_IDENTIFIER_KEYS = ("identifier", "cui", "concept_id", "mesh", "ncbi gene", "ncbi taxonomy")


def split_xml(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    return markup.split(stream, b"document")


def from_xml(record: Record) -> Node:
    return _node(markup.parse(record))


def _node(element: "etree._Element") -> Node:
    node: dict[str, Any] = {name: element.get(name) for name in ("offset", "length")}
    node["infons"] = {}
    for child in element:
        if child.tag == "infon":
            node["infons"][child.get("key", "")] = child.text
        elif child.tag in ("id", "offset", "text"):
            node[child.tag] = markup.text_of(child)
        elif child.tag in ("passage", "sentence", "annotation", "location"):
            node.setdefault(f"{child.tag}s", []).append(_node(child))
    return node


def parse(
    document: Node, location: Location, keep_references: bool, problems: list[Diagnostic]
) -> Document:
    try:
        return _document(document, location, keep_references, problems)
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        hint = "each passage and each sentence needs a whole-number offset and a text"
        raise BadRecord(f"this is not a BioC document ({error!r})", hint) from None


def _document(
    document: Node, location: Location, keep_references: bool, problems: list[Diagnostic]
) -> Document:
    id = _string(document.get("id")) or _string(document.get("pmid"))
    if not id:
        raise BadRecord("the document has no id")

    def entities_of(node: Node) -> Iterator[Entity]:
        for annotation in node.get("annotations") or ():
            if entity := _entity(annotation, location):
                yield entity
            else:
                message = f"document {id}: left out an annotation of {annotation.get('text')!r}"
                hint = "give it a `type` infon and a location with an offset and a length"
                problems.append(warning(message, location, "malformed annotation", hint))

    pieces: list[str] = []
    length = 0
    entities: list[Entity] = []
    skipped: list[range] = []
    for passage in document.get("passages") or ():
        sentences = passage.get("sentences") or ()
        parts = [passage] if (passage.get("text") or "").strip() else sentences
        stretches = [(int(part["offset"]), part.get("text") or "") for part in parts]
        if not stretches:
            continue
        origin = stretches[0][0]
        text = _join(stretches, location)
        if not keep_references and _is_back_matter(passage):
            skipped.append(range(origin, origin + len(text)))
            continue
        # Offsets are the file's, unless a passage claims a place that is taken.
        start = origin if origin >= length else length + 1
        check_length(start + len(text), location)
        pieces += ["\n".ljust(start - length) if start > length else "", text]
        length = start + len(text)
        for node in (passage, *sentences):
            for entity in entities_of(node):
                entities.append(_moved(_in_characters(entity, stretches), start - origin))
    for entity in entities_of(document):
        if not any(entity.spans[0][0] in stretch for stretch in skipped):
            entities.append(entity)
    return assemble(id, "".join(pieces), entities, _metadata(id, document), location, problems)


def _join(stretches: list[tuple[int, str]], location: Location) -> str:
    """A passage's text, with each sentence at its offset."""
    pieces = []
    origin = end = stretches[0][0]
    for offset, text in stretches:
        check_length(offset - origin, location)
        pieces += [" " * (offset - end), text]
        end = max(offset, end) + len(text)
    return "".join(pieces)


def _in_characters(entity: Entity, stretches: list[tuple[int, str]]) -> Entity:
    """Some tools count UTF-8 bytes. Believe that only if the mention's own string proves it."""
    holder = bisect_right(stretches, entity.spans[0][0], key=itemgetter(0)) - 1
    offset, text = stretches[holder]
    local = _moved(entity, -offset)
    if text.isascii() or not entity.text or _fits(local, text):
        return entity
    encoded = text.encode()
    spans = tuple(
        (len(encoded[:a].decode(errors="ignore")), len(encoded[:b].decode(errors="ignore")))
        for a, b in local.spans
    )
    recounted = local._replace(spans=spans)
    return _moved(recounted, offset) if _fits(recounted, text) else entity


def _fits(entity: Entity, text: str) -> bool:
    return " ".join(text[start:end] for start, end in entity.spans).split() == entity.text.split()


def _moved(entity: Entity, by: int) -> Entity:
    return entity._replace(spans=tuple((start + by, end + by) for start, end in entity.spans))


def _entity(annotation: Node, location: Location) -> Entity | None:
    infons = _infons(annotation)
    try:
        places = [(int(p["offset"]), int(p["length"])) for p in annotation["locations"]]
    except (KeyError, TypeError, ValueError):
        return None
    if not places or not infons.get("type"):
        return None
    spans = tuple(sorted((offset, offset + length) for offset, length in places))
    field = next(filter(None, map(infons.get, _IDENTIFIER_KEYS)), "")
    text = _string(annotation.get("text"))
    if len(spans) > 1:
        text = _ELLIPSIS.sub(" ", text)
    return Entity(infons["type"], spans, text, split_identifiers(field), location)


def _is_back_matter(passage: Node) -> bool:
    infons = _infons(passage)
    return any(infons.get(key, "").lower() in _BACK_MATTER for key in ("section_type", "type"))


def _metadata(id: str, document: Node) -> dict[str, str]:
    passages = document.get("passages") or [{}]
    infons = _infons(passages[0]) | _infons(document)
    pmc = _string(document.get("pmcid")) or infons.get("article-id_pmc", "")
    pmc = (id if id.startswith("PMC") else pmc).removeprefix("PMC")
    pmid = infons.get("article-id_pmid") or _string(document.get("pmid")) or infons.get("pmid")
    # In full text the id is the PMC number, which looks like a PMID.
    if not pmid and id.isdecimal() and id != pmc and "section_type" not in infons:
        pmid = id
    return {key: value for key, value in (("pmid", pmid), ("pmcid", pmc and f"PMC{pmc}")) if value}


def _infons(node: Node) -> dict[str, str]:
    return {key.lower(): _string(value) for key, value in (node.get("infons") or {}).items()}


def _string(value: object) -> str:
    if isinstance(value, list):
        return ";".join(map(_string, value))
    return str(value).strip() if isinstance(value, str | int) else ""
