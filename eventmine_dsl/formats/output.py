"""A folder of results, which never mixes two runs and never erases a person's corrections."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from filelock import FileLock, Timeout

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.files import write_atomically, writing
from eventmine_dsl.formats.brat_conf import CONF, format_conf
from eventmine_dsl.formats.checksums import CHECKSUMS, Checksums, digest, digest_of_file
from eventmine_dsl.formats.corpus import SUFFIXES, visible_files
from eventmine_dsl.formats.jsonl import JSONL_SUFFIXES, read_jsonl
from eventmine_dsl.formats.rendering import Format, Rendered, render
from eventmine_dsl.task import Task

PREDICTIONS = "predictions.jsonl"
EXTRAS = (CONF, "model.emdsl", "report.html", "scores.tsv")
UNFINISHED = ".emdsl-unfinished"  # a folder for what a broken run needs to go on

_UNSAFE = re.compile(r"^\.|[\x00-\x1f\\]|(?<=^[A-Za-z]):")
_LONGEST_NAME = 251  # bytes, leaving room for a suffix
_MOST_LISTED = 10


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder and keeps other runs out. The system frees it if the process is killed."""
    lock = FileLock(folder / ".emdsl-lock", timeout=0)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            hint = "wait for it to end, or choose another output folder"
            raise DataError("another run is writing here", hint, Location(str(folder))) from None
    try:
        yield
    finally:
        lock.release()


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
        self._staged: dict[str, list[str]] = {}  # each file's digest
        self._has_standoff = False

    def check(self, leaving: Collection[str] = ()) -> None:
        """Raises DataError if writing here would lose a file, mix runs or touch the input.

        `leaving` names files that the caller is about to remove.
        """
        with writing(self.path):
            self._replaceable(self._extras, leaving)

    def __enter__(self) -> Self:
        self.check()
        with writing(self.path), ExitStack() as cleanup:
            cleanup.enter_context(locked(self.path))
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

    def add(self, document: Document | Rendered) -> None:
        if isinstance(document, Document):
            document = render(document, self.format)
        if document.files:
            stem = file_stem(document.id)
            for suffix, content in document.files.items():
                self.add_file(f"{stem}.{suffix}", content)
            self._has_standoff = True
        with writing(self.path):
            self._jsonl.write(document.line)

    def add_file(self, name: str, data: bytes) -> None:
        if any(not part or _UNSAFE.search(part) for part in name.split("/")):
            raise ValueError(f"{name!r} is not the name of a file in the folder")
        with writing(self.path):
            if "/" in name:
                (self._staging / name).parent.mkdir(parents=True, exist_ok=True)
            try:
                with open(f"{self._staging}/{name}", "xb") as stream:  # noqa: PTH123 - quicker
                    stream.write(data)
            except FileExistsError:
                message = f"two documents are called `{name.rpartition('.')[0]}`"
                hint = "give them different names, or write them as JSONL"
                raise DataError(message, hint, self._here) from None
        self._staged[name] = [digest(data)]

    def documents(self) -> Iterator[Document]:
        """Those added so far, so that they can be judged before they are published."""
        with writing(self.path):
            self._jsonl.flush()
        return read_jsonl(self._staging / PREDICTIONS)

    def clear(self) -> None:
        """Removes the last run's files. The caller holds the lock."""
        with writing(self.path):
            old = self._replaceable(())
            Checksums(complete=False, sha256=old).save(self.path)
            self._remove(old)
            (self.path / CHECKSUMS).unlink()

    @property
    def _here(self) -> Location:
        return Location(str(self.path))

    def _publish(self) -> None:
        new = self._staged | {PREDICTIONS: [digest_of_file(self._staging / PREDICTIONS)]}
        old = self._replaceable(new)  # someone may have corrected a file meanwhile
        either = {name: [*old.get(name, ()), *new.get(name, ())] for name in old | new}
        Checksums(complete=False, sha256=either).save(self.path)
        # All the old go before any of the new come, so that even a crash mixes nothing.
        self._remove(old)
        for name in new:
            if "/" in name:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(f"{self._staging}/{name}", f"{self.path}/{name}")  # noqa: PTH105 - quicker
        Checksums(sha256=new).save(self.path)
        shutil.rmtree(self.path / UNFINISHED, ignore_errors=True)

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self.path / name).unlink()
            for parent in Path(name).parents[:-1] if "/" in name else ():
                with suppress(OSError):
                    (self.path / parent).rmdir()

    def _replaceable(
        self, coming: Iterable[str], leaving: Collection[str] = ()
    ) -> dict[str, list[str]]:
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
                if _is_annotation_file(name) and name not in leaving:
                    foreign.append(name)
            elif not self._is_linked(name) and digest_of_file(self.path / name) in written[name]:
                ours[name] = written[name]
            else:
                edited.append(name)
        unknown = {*coming} - {*ours, *edited, *foreign, *leaving}
        present = {name.casefold() for name in os.listdir(self.path)} if self.path.exists() else ()  # noqa: PTH208
        foreign += (
            name
            for name in sorted(unknown)
            if name.partition("/")[0].casefold() in present or not name.isascii()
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
        folder = name.rpartition("/")[0]
        return (self.path / name).is_symlink() or (bool(folder) and self._is_linked(folder))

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


def add_missing(folder: Path, name: str, data: bytes) -> None:
    """Adds a file beside bulk output. That folder holds one run only, so none is replaced."""
    if not (folder / name).exists():
        Checksums(sha256=Checksums.load(folder).sha256 | {name: [digest(data)]}).save(folder)
        write_atomically(folder / name, data)


def file_stem(document_id: str) -> str:
    """The path of a document's files, which stays inside the folder whatever the id is."""
    parts = []
    for part in document_id.split("/"):
        safe = _UNSAFE.sub(lambda sign: f"%{ord(sign[0]):02X}", part) or "%"
        if len(safe.encode()) > _LONGEST_NAME:
            safe = f"{safe[:50]}-{digest(safe.encode())[:16]}"
        parts.append(safe)
    return "/".join(parts)


def _names_in(folder: Path) -> Iterator[str]:
    depth = len(folder.parts)
    return ("/".join(file.parts[depth:]) for file in visible_files(folder))


def _is_annotation_file(name: str) -> bool:
    return name.lower().endswith(SUFFIXES + JSONL_SUFFIXES)
