"""Writing a file so that it is either whole or as it was."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from eventmine_dsl.errors import DataError, Location


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's refusal to write `path` into a message."""
    try:
        yield
    except OSError as error:
        raise DataError(
            f"cannot write here: {error.strerror or error}",
            "check that the place is writable and that the disk has room",
            Location(str(path)),
        ) from error


@contextmanager
def open_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` if the block ends well. Makes its folder."""
    path = Path(path)
    with writing(path):
        if path.is_char_device() or path.is_fifo():  # /dev/stdout must not be replaced
            with path.open("wb") as stream:
                yield stream
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not tempfile, whose files only their owner can read.
        partial = path.parent / f".emdsl-{secrets.token_hex(8)}.partial"
        try:
            with partial.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            with suppress(OSError):
                partial.unlink()


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    with open_atomically(path) as stream:
        stream.write(data)
