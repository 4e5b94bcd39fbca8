"""brat's annotation.conf: reading one, and writing one for a task."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from eventmine_dsl.errors import Diagnostic, Location, did_you_mean
from eventmine_dsl.formats.corpus import read_text
from eventmine_dsl.formats.offsets import BOM
from eventmine_dsl.task import Slot, Task

CONF = "annotation.conf"

_SECTIONS = ("entities", "relations", "events", "attributes")
_RESERVED = {
    *("ANY", "ENTITY", "EVENT", "RELATION", "NONE", "EMPTY", "REL-TYPE", "OVERLAP", "OVL-TYPE"),
    *("INHERIT", "DEFAULT", "NORM", "URL", "URLBASE", "UNICODE", "GLYPH-POS"),
}
_OVERLAPS = ("ENTITY-NESTING", "<OVERLAP>")
_UNUSUAL = re.compile(r"[^A-Za-z0-9_-]")
_MACRO = re.compile(r"<([A-Za-z_-]+)>")
_ARGUMENT = re.compile(r"([^\s:?*+{]+)(?:([?*+]?)|\{(\d{1,9})(?:-(\d{1,9}))?\})\s*:\s*(\S.*)")
_COUNTS: dict[str, tuple[int, int | None]] = {
    "": (1, 1),
    "?": (0, 1),
    "*": (0, None),
    "+": (1, None),
}
_LONGEST_LINE = 1_000_000  # macros that use macros can double at every line


@dataclass(frozen=True)
class ConfType:
    """An entity, event or relation type. Its arguments may name wildcards: see `expand`."""

    name: str
    parent: str | None = None
    abstract: bool = False  # it only groups others, and cannot be annotated
    aliases: tuple[str, ...] = ()
    arguments: tuple[Slot, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)  # such as "<REL-TYPE>"

    @property
    def is_equivalence(self) -> bool:
        """Whether this relation is stored as `*` lines."""
        kinds = self.options.get("<REL-TYPE>", "")
        return self.name == "Equiv" or ("symmetric" in kinds and "transitive" in kinds)


@dataclass(frozen=True)
class ConfAttribute:
    name: str
    targets: tuple[str, ...]
    values: tuple[str, ...] = ()  # none for a flag
    default: str | None = None


@dataclass(frozen=True)
class BratConf:
    path: Path
    entities: tuple[ConfType, ...] = ()
    events: tuple[ConfType, ...] = ()
    relations: tuple[ConfType, ...] = ()  # those of one name are alternatives
    attributes: tuple[ConfAttribute, ...] = ()
    overlaps: tuple[ConfType, ...] = ()  # which entities may overlap
    diagnostics: tuple[Diagnostic, ...] = ()  # a faulty line is reported here, and skipped

    def expand(self, types: Iterable[str]) -> tuple[str, ...]:
        """The types, with each wildcard replaced by all that it stands for."""
        wildcards = {
            "<ENTITY>": self.entities,
            "<EVENT>": self.events,
            "<ANY>": self.entities + self.events,
            "<RELATION>": self.relations,
        }
        members = {key: [t.name for t in of if not t.abstract] for key, of in wildcards.items()}
        return tuple(dict.fromkeys(name for t in types for name in members.get(t, [t])))

    def family(self, name: str) -> tuple[str, ...]:
        """An entity or event type and all below it, less those that cannot be annotated."""
        below: dict[str, ConfType] = {}
        for item in self.entities + self.events:
            if item.name == name or item.parent in below:
                below[item.name] = item
        return tuple(item.name for item in below.values() if not item.abstract)


def find_conf(path: Path | str) -> Path | None:
    """The annotation.conf that applies to a folder or a file: the nearest, here or above."""
    path = Path(path).resolve()
    return next((at / CONF for at in (path, *path.parents) if (at / CONF).is_file()), None)


def read_conf(path: Path | str, used: Iterable[str] = ()) -> BratConf:
    """brat stores names with `_` for unusual characters. If those `used` have any, none change."""
    reader = _Reader(keeps_names=any(map(_UNUSUAL.search, used)))
    for number, line in enumerate(read_text(Path(path)).removeprefix(BOM).splitlines(), 1):
        reader.read(line.rstrip(), Location(str(path), number, source_line=line[:200]))
    for section in _SECTIONS:
        if section not in reader.types:
            reader.report(f"there is no [{section}] section", Location(str(path)), None, "warning")
    entities, relations, events, attributes = (reader.types.get(s, []) for s in _SECTIONS)
    return BratConf(
        Path(path),
        tuple(entities),
        tuple(events),
        tuple(r for r in relations if r.name not in _OVERLAPS),
        tuple(map(_attribute, attributes)),
        tuple(r for r in relations if r.name in _OVERLAPS),
        tuple(reader.diagnostics),
    )


def _attribute(item: ConfType) -> ConfAttribute:
    parts = {slot.role: slot.types for slot in item.arguments}
    targets, values = parts.get("Arg", ()), parts.get("Value", ())
    return ConfAttribute(item.name, targets, values, item.options.get("<DEFAULT>"))


class _Faulty(Exception):
    """A line's problem, and its fix."""


class _Reader:
    def __init__(self, keeps_names: bool) -> None:
        self._keeps_names = keeps_names
        self.types: dict[str, list[ConfType]] = {}
        self.diagnostics: list[Diagnostic] = []
        self._section = ""
        self._macros: dict[str, str] = {}
        self._latest: dict[int, ConfType] = {}  # by depth

    def report(
        self, message: str, at: Location, hint: str | None, severity: Literal["error", "warning"]
    ) -> None:
        self.diagnostics.append(Diagnostic(message, at, hint, severity, cause=f"fault in {CONF}"))

    def read(self, line: str, at: Location) -> None:
        if not line.strip("- \t") or line.lstrip().startswith("#"):
            return
        if heading := re.fullmatch(r"\s*\[(.*)\]", line):
            self._section = "entities" if heading[1] == "spans" else heading[1]
            self._macros, self._latest = {}, {}
            self.types.setdefault(self._section, [])
            if self._section not in _SECTIONS:
                hint = did_you_mean(self._section, _SECTIONS)
                self.report(f"the section [{self._section}] is ignored", at, hint, "warning")
        elif not self._section:
            self.report("this line is in no section", at, "put it under a heading", "warning")
        elif self._section in _SECTIONS:
            try:
                self._read_definition(line)
            except _Faulty as fault:
                self.report(fault.args[0], at, fault.args[1], "error")

    def _read_definition(self, line: str) -> None:
        if macro := re.fullmatch(rf"{_MACRO.pattern}\s*=\s*(.*)", line):
            if macro[1] in _RESERVED:
                raise _Faulty(f"<{macro[1]}> is reserved", "give the macro another name")
            self._macros[macro[1]] = self._substituted(macro[2])
            return
        depth = len(line) - len(line.lstrip())
        parent = self._latest.get(depth - 1)
        if depth and not parent:
            raise _Faulty("this type has no parent", "indent it one character more than its parent")
        names, *rest = self._substituted(line).split(maxsplit=1) or [""]
        name, *aliases = names.removeprefix("!").split("|")
        if not (self._keeps_names or name in _OVERLAPS):
            name = _UNUSUAL.sub("_", name)
        arguments, options = _arguments("".join(rest), parent)
        item = ConfType(
            name,
            parent.name if parent else None,
            names.startswith("!"),
            tuple(aliases),
            arguments,
            options,
        )
        self._latest[depth] = item
        self.types[self._section].append(item)

    def _substituted(self, text: str) -> str:
        used = [name for name in _MACRO.findall(text) if name not in _RESERVED]
        for name in used:
            if name not in self._macros:
                hint = did_you_mean(name, self._macros) or "define it earlier in this section"
                raise _Faulty(f"the macro <{name}> is not defined", hint)
        if sum(len(self._macros[name]) for name in used) > _LONGEST_LINE:
            raise _Faulty("this line's macros make it too long", "use fewer macros in it")
        return _MACRO.sub(lambda macro: self._macros.get(macro[1], macro[0]), text)


def _arguments(text: str, parent: ConfType | None) -> tuple[tuple[Slot, ...], dict[str, str]]:
    slots: list[Slot] = []
    options = {}
    for part in filter(None, map(str.strip, text.split(","))):
        if part == "<INHERIT>":
            slots += parent.arguments if parent else ()
            continue
        match = _ARGUMENT.fullmatch(part)
        if not match:
            raise _Faulty(f"`{part}` is not an argument", "write it as Role:Type|Type")
        role, mark, least, most, types = match.groups()
        if role.startswith("<"):
            options[role] = types
            continue
        if least and not int(most or least) >= max(int(least), 1):
            raise _Faulty(f"no number of {role} fits this count", "write {n} or {least-most}")
        count = (int(least), int(most or least)) if least else _COUNTS[mark]
        slots.append(Slot(role, tuple(name.strip() for name in types.split("|")), *count))
    if len({slot.role for slot in slots}) < len(slots):
        raise _Faulty("a role is listed twice", "list it once, with a count such as + or {2}")
    return tuple(slots), options


def format_conf(task: Task) -> str:
    """An annotation.conf under which brat shows and edits the task's annotations."""
    anything = tuple(Slot(role, task.types, 0, None) for role in task.roles)
    relations = [_definition(task, name, ends) for name, ends in task.relations.items()]
    if task.entities:
        ends = "Arg1:<ENTITY>, Arg2:<ENTITY>"
        relations.append(f"<OVERLAP>\t{ends}, <OVL-TYPE>:<ANY>")
        if "Equiv" not in task.relations:
            relations.append(f"Equiv\t{ends}, <REL-TYPE>:symmetric-transitive")
    sections = (
        map(conf_spelling, task.entities),
        relations,
        (_definition(task, name, task.signatures.get(name, anything)) for name in task.triggers),
        (
            f"{conf_spelling(name)}\tArg:{_choice(task, hedge.targets)}"
            + (f", Value:{'|'.join(map(conf_spelling, hedge.values))}" if hedge.values else "")
            for name, hedge in task.hedges.items()
        ),
    )
    return "\n".join(
        "".join(f"{line}\n" for line in (f"[{heading}]", *lines))
        for heading, lines in zip(_SECTIONS, sections, strict=True)
    )


def _definition(task: Task, name: str, slots: Iterable[Slot]) -> str:
    arguments = (
        f"{conf_spelling(slot.role)}{_count(slot)}:{_choice(task, slot.types)}" for slot in slots
    )
    return f"{conf_spelling(name)}\t{', '.join(arguments)}".rstrip()


def _count(slot: Slot) -> str:
    if slot.role[-1].isdigit():  # brat lets no such role repeat
        return "" if slot.least else "?"
    least = slot.least if slot.most else min(slot.least, 1)
    marks = {count: mark for mark, count in _COUNTS.items()}
    return marks.get((least, slot.most or None), f"{{{least}-{slot.most}}}")


def _choice(task: Task, types: Iterable[str]) -> str:
    wildcards = {"<ANY>": task.types, "<EVENT>": task.triggers, "<ENTITY>": task.entities}
    whole = (key for key, members in wildcards.items() if set(members) == set(types))
    return next(whole, None) or "|".join(map(conf_spelling, types))


def conf_spelling(name: str) -> str:
    return re.sub(r"[\s,|:<>!#\[\]{}?*+]", "_", name)
