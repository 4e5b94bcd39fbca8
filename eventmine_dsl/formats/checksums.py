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


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_of_file(path: Path) -> str:
    total = hashlib.sha256()
    # Not hashlib.file_digest, whose buffer costs more than a small file does.
    with path.open("rb", buffering=0) as stream:
        while block := stream.read(2**16):
            total.update(block)
    return total.hexdigest()
