"""Zip files of JSON and plain arrays: the container of parsers and models. Nothing is pickled."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eventmine_dsl.errors import ModelError

MAX_UNPACKED_BYTES = 2 << 30

Members = Mapping[str, bytes | NDArray[Any]]


def pack(members: Members) -> bytes:
    """Arrays go under names that end in .npy. The same members give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            if not isinstance(content, bytes):
                np.save(array := io.BytesIO(), content, allow_pickle=False)
                content = array.getvalue()
            method = zipfile.ZIP_STORED if name.endswith(".zip") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
        members = {name: archive.read(name) for name in archive.namelist()}
    return {
        name: np.load(io.BytesIO(content), allow_pickle=False) if name.endswith(".npy") else content
        for name, content in members.items()
    }


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turn whatever damaged content raises into a message."""
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        ArithmeticError,
        AttributeError,
        OSError,
        EOFError,
        LookupError,
        MemoryError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ModelError(
            f"{what} is damaged, or is not a file that emdsl wrote: {cause.partition(chr(10))[0]}",
            hint="copy or download it again, or train it again",
        ) from error
