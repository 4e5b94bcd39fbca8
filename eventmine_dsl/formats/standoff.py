"""The lines of .a1, .a2 and .ann files."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count

from eventmine_dsl.annotations import (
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
    annotations_of,
    references_of,
)
from eventmine_dsl.errors import Diagnostic, Location
from eventmine_dsl.formats.offsets import BOM, Quote

ID_TAIL = r"[A-Za-z]*[0-9][^\s:]*"

_ID = re.compile(rf"([TERAMN#]{ID_TAIL}|\*)(?:\s+|$)")
_SPAN = r"[0-9]{1,18} +[0-9]{1,18}"
_PAIR = r"\S+:[^\s:]+"
_ATTRIBUTE = (re.compile(r"(\S+)\s+(\S+)(?:\s+(.+))?"), "Name target [value]")
# By an id's first character: the rest of the line, and how to describe it.
_FORMS = {
    "T": (
        re.compile(rf"(\S+)\s+({_SPAN}(?: *; *{_SPAN})*)(?: *\t(.*)| +(.*))?"),
        "Type start end<tab>text",
    ),
    "E": (re.compile(rf"{_PAIR}(?:\s+{_PAIR})*+"), "Type:trigger Role:id Role:id ..."),
    "R": (re.compile(rf"(\S+)\s+({_PAIR}\s+{_PAIR})"), "Type Role:id Role:id"),
    "A": _ATTRIBUTE,
    "M": _ATTRIBUTE,
    "N": (
        re.compile(r"(\S+) +(?:Annotation:)?(\S+) +(?:Referent:)?([^\t]+)(?:\t(.*))?"),
        "Type target database:key<tab>text",
    ),
    "#": (re.compile(r"(\S+)\s+(\S+)(?:\s+(.*))?"), "Type target<tab>text"),
    "*": (re.compile(r"(\S+)((?:\s+\S+){2,})"), "Type id id ..."),
}
_WITHIN_A_LINE = re.compile(r"[^\r\n]+")


@dataclass
class Lines:
    """What a document's annotation files say, before it is checked."""

    annotations: list[Annotation] = field(default_factory=list)
    quotes: list[Quote] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)  # the ids of malformed lines

    def parse(self, content: str, path: str, only: Collection[str] | None = None) -> None:
        """With `only`, all is passed over but the mentions of those types."""
        for number, line in enumerate(content.split("\n" if "\n" in content else "\r"), 1):
            line = line.removeprefix(BOM).strip()
            if line and (only is None or _is_mention_of(line, only)):
                self._parse_line(line, Location(path, number, source_line=line[:200]))

    def _parse_line(self, line: str, location: Location) -> None:
        head = _ID.match(line)
        if not head:
            hint = "start it with an id such as T1, E1, R1, A1, M1, N1, #1 or *, or remove it"
            self._reject("this line is not an annotation", location, hint)
            return
        name = head[1]
        pattern, form = _FORMS[name[0]]
        match = pattern.fullmatch(line, head.end())
        if not match:
            self.unread.add(name)
            self._reject(f"{name} is malformed", location, f"the form is `{name}<tab>{form}`")
        elif name[0] == "T":
            numbers = map(int, match[2].replace(";", " ").split())
            spans = tuple(zip(numbers, numbers, strict=True))
            mention = Mention(name, match[1], tuple(sorted(spans)), location=location)
            self.annotations.append(mention)
            if quoted := match[3] or match[4]:
                self.quotes.append(Quote(mention, spans, quoted))
        else:
            self.annotations.append(_annotation(name, match, location))

    def _reject(self, message: str, location: Location, hint: str) -> None:
        self.diagnostics.append(Diagnostic(message, location, hint, cause="malformed line"))


def _is_mention_of(line: str, types: Collection[str]) -> bool:
    return line[0] == "T" and any(name in types for name in line.split(maxsplit=2)[1:2])


def _annotation(name: str, match: re.Match[str], location: Location) -> Annotation:
    match name[0]:
        case "E":
            (event_type, trigger), *arguments = _arguments(match[0])
            return Event(name, event_type, trigger, tuple(arguments), location=location)
        case "R":
            return Relation(name, match[1], _arguments(match[2]), location=location)
        case "N":
            text = (match[4] or "").strip()
            return Normalisation(name, match[1], match[2], match[3].strip(), text, location)
        case "#":
            return Note(name, match[1], match[2], match[3] or "", location)
        case "*":
            return Equivalence(match[1], tuple(match[2].split()), location)
        case _:
            return Attribute(name, match[1], match[2], match[3], location=location)


def _arguments(pairs: str) -> tuple[Argument, ...]:
    return tuple(Argument(*pair.rsplit(":", 1)) for pair in pairs.split())


def format_ann(document: Document) -> str:
    return _format(document, annotations_of(document))


def format_a1_a2(document: Document) -> tuple[str, str]:
    """The given annotations, and all the others."""
    document = with_shared_task_ids(document)
    given = _given_ids(document)
    a1: list[Annotation] = []
    a2: list[Annotation] = []
    for annotation in annotations_of(document):
        if isinstance(annotation, Equivalence):
            from_a1 = annotation.location and annotation.location.path.lower().endswith(".a1")
            in_a1 = (from_a1 or document.layout != "a2") and given.issuperset(annotation.members)
        else:
            in_a1 = annotation.id in given
        (a1 if in_a1 else a2).append(annotation)
    return _format(document, a1), _format(document, a2)


def with_shared_task_ids(document: Document) -> Document:
    """Flags get M ids, the only spelling that the shared tasks' evaluators take; values get A."""
    taken = {attribute.id for attribute in document.attributes}
    numbers = count(1)
    attributes = []
    for attribute in document.attributes:
        letter = "M" if attribute.value is None else "A"
        if attribute.id[0] != letter and attribute.id not in document.a1_ids:
            name = next(f"{letter}{n}" for n in numbers if f"{letter}{n}" not in taken)
            attribute = replace(attribute, id=name)
        attributes.append(attribute)
    return replace(document, attributes=tuple(attributes))


def _given_ids(document: Document) -> set[str]:
    unpredicted = [
        a
        for a in annotations_of(document)
        if not isinstance(a, Equivalence) and getattr(a, "source", None) is None
    ]
    if document.layout == "a2" or document.a1_ids:
        return {a.id for a in unpredicted if a.id in document.a1_ids}
    mentions = {a.id for a in unpredicted if isinstance(a, Mention)}
    return mentions | {
        a.id
        for a in unpredicted
        if isinstance(a, Normalisation | Note | Attribute) and mentions.issuperset(references_of(a))
    }


def _format(document: Document, annotations: Iterable[Annotation]) -> str:
    return "".join(f"{format_line(document.text, annotation)}\n" for annotation in annotations)


def format_line(text: str, annotation: Annotation) -> str:
    return "\t".join(_fields(text, annotation)).replace("\n", " ").replace("\r", " ")


def _fields(text: str, item: Annotation) -> tuple[str, ...]:
    kind = _one_word(item.name if isinstance(item, Attribute) else item.type)
    match item:
        case Mention(spans=[(start, end)]) if (words := text[start:end]).isprintable():
            return item.id, f"{kind} {start} {end}", words
        case Mention():
            spans = list(_fragments(text, item)) or item.spans
            offsets = ";".join(f"{start} {end}" for start, end in spans)
            return item.id, f"{kind} {offsets}", " ".join(text[start:end] for start, end in spans)
        case Event():
            return item.id, " ".join([f"{kind}:{item.trigger}", *_pairs(item.arguments)])
        case Relation():
            return item.id, " ".join([kind, *_pairs(item.arguments)])
        case Attribute():
            return item.id, " ".join(filter(None, (kind, item.target, item.value)))
        case Normalisation():
            return item.id, f"{kind} {item.target} {item.reference}", item.text
        case Note():
            return item.id, f"{kind} {item.target}", item.text
        case Equivalence():
            return "*", " ".join([kind, *item.members])


def _fragments(text: str, mention: Mention) -> Iterator[tuple[int, int]]:
    for start, end in mention.spans:
        yield from (part.span() for part in _WITHIN_A_LINE.finditer(text, start, end))


def _pairs(arguments: Iterable[Argument]) -> Iterator[str]:
    return (f"{_one_word(role)}:{target}" for role, target in arguments)


@lru_cache(maxsize=1024)
def _one_word(name: str) -> str:
    """Other formats allow spaces in the name of a type. Here they separate fields."""
    return "_".join(name.split())
