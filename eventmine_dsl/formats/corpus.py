"""Finding and reading the documents of a standoff or brat folder."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from eventmine_dsl.annotations import (
    MAX_DOCUMENT_CHARACTERS,
    Document,
    Equivalence,
    Layout,
    with_annotations,
)
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.formats.integrity import in_file_order
from eventmine_dsl.formats.reading import Corpus, Reading, checked, too_long, unreadable, unusable
from eventmine_dsl.formats.standoff import Lines

__all__ = [
    "SUFFIXES",
    "Corpus",
    "Reading",
    "Source",
    "find_documents",
    "read_corpus",
    "read_document",
    "read_text",
    "visible_files",
]

SUFFIXES = (".txt", ".a1", ".a2", ".ann")


class Source(NamedTuple):
    """Where one document's files are."""

    id: str
    txt: Path | None = None
    a1: Path | None = None
    a2: Path | None = None
    ann: Path | None = None


def read_corpus(path: Path | str, *, given: Path | None = None, answers: bool = True) -> Corpus:
    """Reads a folder, or the document of one file. With `answers=False` no .a2 is opened.

    `given` is where the .txt and .a1 files are, if not beside the answers.
    """
    sources = find_documents(path, given)
    if not answers:
        sources = [source for source in sources if source.txt or source.a1 or source.ann] or sources
    return Corpus.of(read_document(source, answers) for source in sources)


def find_documents(path: Path | str, given: Path | None = None) -> list[Source]:
    """The documents under `path`, by id, with those that only `given` has. Opens no file."""
    path = Path(path)
    found = _files_by_id(path)
    if not found:
        hint = "a document is a .txt file, with an .ann, or an .a1 and an .a2, of the same name"
        raise DataError("there are no documents here", hint, Location(str(path)))
    if given is not None:
        supplied = _files_by_id(Path(given))
        for name in list(supplied if path.is_dir() else found):
            for kind, file in supplied.get(name, {}).items():
                if kind in ("txt", "a1") and not (kind == "a1" and "ann" in found[name]):
                    found[name].setdefault(kind, file)
    return [Source(name, **files) for name, files in sorted(found.items()) if files]


def read_document(source: Source, answers: bool | Collection[str] = True) -> Reading:
    """`answers` may name types. Their mentions are then all that is taken from the .a2."""
    if not answers:
        source = source._replace(a2=None)
    answered = bool(source.a2 or source.ann)
    try:
        document, diagnostics = _read(source, None if isinstance(answers, bool) else answers)
    except DataError as error:
        return Reading(source.id, None, error.diagnostics, answered)
    return Reading(source.id, document, tuple(diagnostics), answered)


def read_text(path: Path) -> str:
    """A UTF-8 file exactly as stored, since offsets count its line ends and byte-order mark."""
    try:
        return path.read_bytes().decode()
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeDecodeError as error:
        raise unusable(
            "not UTF-8",
            f"this file is not UTF-8: it has the byte 0x{error.object[error.start]:02x}",
            Location(str(path), error.object.count(b"\n", 0, error.start) + 1),
            "save it as UTF-8",
        ) from error


def visible_files(folder: Path) -> Iterator[Path]:
    """Every file under a folder, in a fixed order, less hidden files and hidden folders."""

    def refuse(error: OSError) -> None:
        raise unreadable(error.filename, error)

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        if (real := here.resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (here / name for name in sorted(files) if not name.startswith("."))


def _files_by_id(path: Path) -> defaultdict[str, dict[str, Path]]:
    found: defaultdict[str, dict[str, Path]] = defaultdict(dict)
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises when permission is denied
        depth = len(path.parts)
        for file in visible_files(path):
            if (suffix := file.suffix.lower()) in SUFFIXES:
                found["/".join([*file.parts[depth:-1], file.stem])][suffix[1:]] = file
        return found
    _size(path)
    named = path.suffix.lower()
    if named not in SUFFIXES:
        hint = "give a folder, or a .txt, .ann, .a1 or .a2 file"
        raise DataError("this is not a standoff or brat file", hint, Location(str(path)))
    partners = {".txt": SUFFIXES, ".ann": (".txt",)}.get(named, (".txt", ".a1", ".a2"))
    for suffix in partners:
        for file in (path.with_suffix(suffix.upper()), path.with_suffix(suffix)):
            if file.exists():
                found[path.stem][suffix[1:]] = file
    found[path.stem][named[1:]] = path
    return found


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError as error:
        raise unreadable(path, error) from error


def _read(source: Source, only: Collection[str] | None) -> tuple[Document, list[Diagnostic]]:
    text = _read_txt(source)
    lines = Lines()
    layout: Layout = "a2" if source.a1 or source.a2 else "text"
    a1_ids: frozenset[str] = frozenset()
    # An empty .ann, made so that brat lists the document, must not hide its .a1 and .a2.
    if source.ann and (layout == "text" or _size(source.ann)):
        if hidden := source.a1 or source.a2:
            lines.diagnostics.append(
                Diagnostic(
                    f"this file is not read, because there is also {source.ann.name}",
                    Location(str(hidden)),
                    "keep either the .ann, or the .a1 and .a2",
                    "warning",
                    cause="both .ann and .a1 or .a2",
                )
            )
        layout = "ann"
        lines.parse(read_text(source.ann), str(source.ann))
    else:
        if source.a1:
            lines.parse(read_text(source.a1), str(source.a1))
            a1_ids = frozenset(a.id for a in lines.annotations if not isinstance(a, Equivalence))
        if source.a2:
            lines.parse(read_text(source.a2), str(source.a2), only)
    document = Document(source.id, text, layout=layout, a1_ids=a1_ids)
    document, found = checked(
        with_annotations(document, lines.annotations), lines.quotes, lines.unread
    )
    return document, in_file_order(lines.diagnostics + found)


def _read_txt(source: Source) -> str:
    if source.txt is None:
        orphan = source.ann or source.a1 or source.a2
        raise unusable(
            "no .txt file",
            f"there is no {source.id}.txt for these annotations",
            Location(str(orphan or source.id)),
            "put the text beside them, under the same name; `validate`, `view` and `export` also "
            "take its folder as --given",
        )
    location = Location(str(source.txt))
    if source.id.encode(errors="replace").decode() != source.id:
        raise unusable("not UTF-8", "this file's name is not UTF-8", location, "rename it")
    if _size(source.txt) > 4 * MAX_DOCUMENT_CHARACTERS:
        raise too_long(location)
    text = read_text(source.txt)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise too_long(location)
    return text
