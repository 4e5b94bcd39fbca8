"""Places to write to, checked before the slow work."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from eventmine_dsl.errors import DataError, Location
from eventmine_dsl.files import writing
from eventmine_dsl.formats.corpus import SUFFIXES

_COSTLY = {".task": "a task", ".emdsl": "a model"} | dict.fromkeys(
    (".ann", ".a1", ".a2"), "annotations"
)


def check_writable(
    path: Path, inputs: Iterable[str | os.PathLike[str] | None] = (), suffix: str = ""
) -> None:
    """Raises DataError if the file could not be written, or would replace a file of the input.

    Nor may it replace a task, a model or annotations, unless `suffix` says that it is one itself.
    """
    place = Location(str(path))
    with writing(path):
        if path.is_dir():
            raise DataError("this is a folder, not a file", "name a file for the output", place)
        if path.is_char_device() or path.is_fifo():
            return
        for source in map(Path, filter(None, inputs)):
            is_read = source.is_file() or path.suffix.lower() in (
                *SUFFIXES,
                ".jsonl",
                ".gz",
                ".conf",
            )
            if is_read and path.resolve().is_relative_to(source.resolve()):
                hint = "choose an output file that is apart from the input"
                raise DataError(f"writing here would change the input {source}", hint, place)
        if path.is_file() and (other := path.suffix.lower()) in _COSTLY.keys() - {suffix}:
            hint = "choose another name for the output"
            raise DataError(f"writing here would replace {_COSTLY[other]}", hint, place)
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()
