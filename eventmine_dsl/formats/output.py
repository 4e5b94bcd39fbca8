"""A folder of results, which never mixes two runs and never erases a person's corrections."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Literal, Self

from filelock import FileLock, Timeout

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.files import writing
from eventmine_dsl.formats.brat_conf import CONF, format_conf
from eventmine_dsl.formats.checksums import Checksums, digest
from eventmine_dsl.formats.corpus import SUFFIXES, visible_files
from eventmine_dsl.formats.jsonl import JSONL_SUFFIXES, dump_line
from eventmine_dsl.formats.standoff import format_a1_a2, format_ann, with_shared_task_ids
from eventmine_dsl.task import Task

Format = Literal["a2", "brat", "jsonl"]

PREDICTIONS = "predictions.jsonl"
EXTRAS = (CONF, "model.emdsl", "report.html", "scores.tsv")

_FOLLOWING: dict[str, Format] = {"a2": "a2", "ann": "brat", "text": "brat", "bulk": "jsonl"}
_UNSAFE = re.compile(r"^\.|[\x00-\x1f\\]|(?<=^[A-Za-z]):")
_LONGEST_NAME = 251  # bytes, leaving room for a suffix
_MOST_LISTED = 10


class OutputFolder:
    """Call `check` before any slow work, then add the results inside a `with` block.

    They are gathered in a hidden folder, and replace the last run only if the block ends well.
    `inputs` are the files and folders that the run reads; `extras` names the further files that
    it may add. With a `task`, standoff output gets an annotation.conf.
    """

    def __init__(
        self,
        path: Path | str,
        format: Format | None = None,
        *,
        inputs: Iterable[Path | str] = (),
        extras: Iterable[str] = EXTRAS,
        task: Task | None = None,
    ) -> None:
        self.path = Path(path)
        self.format = format
        self._inputs = [Path(item) for item in inputs]
        self._extras = set(extras)
        self._task = task
        self._staging = self.path / ".emdsl-staging"
        self._has_standoff = False

    def check(self) -> None:
        """Raises DataError if writing here would lose a file, mix runs or touch the input."""
        with writing(self.path):
            self._replaceable(self._extras)

    def __enter__(self) -> Self:
        self.check()
        with writing(self.path), ExitStack() as cleanup:
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                cleanup.enter_context(FileLock(self.path / ".emdsl-lock", timeout=0))
            except Timeout as error:
                hint = "wait for it to end, or choose another output folder"
                raise DataError("another run is writing here", hint, self._here) from error
            shutil.rmtree(self._staging, ignore_errors=True)  # what a killed run left
            cleanup.callback(shutil.rmtree, self._staging, ignore_errors=True)
            self._staging.mkdir()
            self._jsonl = cleanup.enter_context((self._staging / PREDICTIONS).open("wb"))
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with writing(self.path), self._cleanup:
            if kind is None:
                self._jsonl.close()
                if self._task and self._has_standoff:
                    self.add_file(CONF, format_conf(self._task).encode())
                self._publish()

    def add(self, document: Document) -> None:
        format = self.format or _FOLLOWING[document.layout]
        files = {}
        if format == "a2":
            document = with_shared_task_ids(document)
            # Evaluators reject N lines, so identifiers that the .a1 lacked go only to the JSONL.
            kept = tuple(n for n in document.normalisations if n.id in document.a1_ids)
            files["a1"], files["a2"] = format_a1_a2(replace(document, normalisations=kept))
        elif format == "brat":
            files["ann"] = format_ann(document)
        with writing(self.path):
            if files:
                stem = file_stem(document.id)
                if (self._staging / f"{stem}.txt").exists():
                    hint = "give them different names, or write them as JSONL"
                    raise DataError(f"two documents are called `{document.id}`", hint, self._here)
                for suffix, content in (files | {"txt": document.text}).items():
                    self.add_file(f"{stem}.{suffix}", content.encode())
                self._has_standoff = True
            self._jsonl.write(dump_line(document))

    def add_file(self, name: str, data: bytes) -> None:
        with writing(self.path / name):
            self.path_for(name).write_bytes(data)

    def path_for(self, name: str) -> Path:
        """Where to write the file that is to be `name` in this folder."""
        if any(not part or _UNSAFE.search(part) for part in name.split("/")):
            raise ValueError(f"{name!r} is not the name of a file in the folder")
        path = self._staging / name
        with writing(self.path / name):
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    @property
    def _here(self) -> Location:
        return Location(str(self.path))

    def _publish(self) -> None:
        new = {name: [digest(self._staging / name)] for name in _names_in(self._staging)}
        old = self._replaceable(new)  # someone may have corrected a file meanwhile
        either = {name: [*old.get(name, ()), *new.get(name, ())] for name in old | new}
        Checksums(complete=False, sha256=either).save(self.path)
        # All the old go before any of the new come, so that even a crash mixes nothing.
        for name in old:
            (self.path / name).unlink()
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self.path / parent).rmdir()
        for name in new:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self._staging / name).replace(self.path / name)
        Checksums(sha256=new).save(self.path)

    def _replaceable(self, coming: Iterable[str]) -> dict[str, list[str]]:
        """The last run's files and their digests, once it is sure that nothing is in the way."""
        if self.path.exists() and not self.path.is_dir():
            raise DataError(
                "this is a file, not a folder", "name a folder for the output", self._here
            )
        written = Checksums.load(self.path).sha256
        self._check_inputs(written)
        ours: dict[str, list[str]] = {}
        edited, foreign = [], []
        for name in _names_in(self.path) if self.path.exists() else ():
            if name not in written:
                if _is_annotation_file(name):
                    foreign.append(name)
            elif not self._is_linked(name) and digest(self.path / name) in written[name]:
                ours[name] = written[name]
            else:
                edited.append(name)
        foreign += (
            name
            for name in sorted({*coming} - {*ours, *edited, *foreign})
            if (self.path / name).exists() or self._is_linked(name)
        )
        findings = [
            *self._refusals(edited, "edited output", "was changed after emdsl wrote it"),
            *self._refusals(foreign, "foreign file", "was not written by emdsl's last run here"),
        ]
        if findings:
            raise DataError(findings)
        return ours

    def _check_inputs(self, written: dict[str, list[str]]) -> None:
        here = self.path.resolve()
        for item in self._inputs:
            place = item.resolve()
            name = place.relative_to(here).as_posix() if place.is_relative_to(here) else None
            if here.is_relative_to(place) or (
                name and (place.is_dir() or name in written or _is_annotation_file(name))
            ):
                hint = "choose an output folder that is apart from the input"
                raise DataError(f"the output folder overlaps the input {item}", hint, self._here)

    def _is_linked(self, name: str) -> bool:
        """Whether the name leads through a link, and so perhaps out of the folder."""
        return any((self.path / p).is_symlink() for p in (Path(name), *Path(name).parents[:-1]))

    def _refusals(self, names: list[str], cause: str, problem: str) -> Iterator[Diagnostic]:
        if names:
            first, *others = (Location(str(self.path / name)) for name in names[:_MOST_LISTED])
            subject = "a file that" if len(names) == 1 else f"{len(names)} files, each of which"
            yield Diagnostic(
                f"nothing was written: the output folder holds {subject} {problem}",
                first,
                "choose another output folder, or move away what you want to keep",
                related=tuple(others),
                cause=cause,
            )


def file_stem(document_id: str) -> str:
    """The path of a document's files, which stays inside the folder whatever the id is."""
    parts = []
    for part in document_id.split("/"):
        safe = _UNSAFE.sub(lambda sign: f"%{ord(sign[0]):02X}", part) or "%"
        if len(safe.encode()) > _LONGEST_NAME:
            safe = f"{safe[:50]}-{hashlib.sha256(safe.encode()).hexdigest()[:16]}"
        parts.append(safe)
    return "/".join(parts)


def _names_in(folder: Path) -> Iterator[str]:
    return (file.relative_to(folder).as_posix() for file in visible_files(folder))


def _is_annotation_file(name: str) -> bool:
    return name.lower().endswith(SUFFIXES + JSONL_SUFFIXES)
