"""The record, kept in an output folder, of the files that emdsl wrote there."""

import hashlib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from eventmine_dsl.errors import DataError, Location
from eventmine_dsl.files import write_atomically
from eventmine_dsl.formats.corpus import read_text

CHECKSUMS = ".emdsl-checksums.json"


class Checksums(BaseModel, defer_build=True):
    # While one run takes another's place, the folder is not complete and a file has two digests.
    complete: bool = True
    sha256: dict[str, list[str]] = {}

    @classmethod
    def load(cls, folder: Path) -> "Checksums":
        path = folder / CHECKSUMS
        try:
            return cls.model_validate_json(read_text(path)) if path.exists() else cls()
        except ValidationError as error:
            raise DataError(
                "the record of what emdsl wrote in this folder is damaged",
                "delete this file to read the folder, and write new results to another folder",
                Location(str(path)),
            ) from error

    def save(self, folder: Path) -> None:
        write_atomically(folder / CHECKSUMS, f"{self.model_dump_json(indent=1)}\n".encode())


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
