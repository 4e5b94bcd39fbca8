"""The results of a run's shards, saved so that a broken run can go on where it stopped.

Shards are appended in order to the open part. A state file is replaced after each one and says
how many bytes of which file count. On resuming, the rest is cut off. For bulk output the parts are
the result. For other output there is one part, in a hidden folder, until the result is published.
"""

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from eventmine_dsl.batch.settings import Summary
from eventmine_dsl.batch.shard import ShardResult
from eventmine_dsl.errors import DataError, Location
from eventmine_dsl.files import write_atomically, writing
from eventmine_dsl.formats.output import UNFINISHED

STATE = ".emdsl-run.json"
LOG = "problems.log"
OPEN_PART = "events.partial"
SHARDS_PER_PART = 250

_RESTART = "add --restart to discard the earlier run and start again"


@dataclass
class _Extent:
    size: int = 0
    crc32: int = 0


@dataclass
class _State:
    identity: dict[str, str]
    finished: bool = False
    shards: int = 0
    parts: list[_Extent] = field(default_factory=list)
    open_part: _Extent = field(default_factory=_Extent)
    log: _Extent = field(default_factory=_Extent)
    summary: Summary = field(default_factory=Summary)


_STATE_JSON = TypeAdapter(_State)


def check_identity(folder: Path, identity: Mapping[str, str]) -> None:
    """Raises DataError if the folder holds the work of a run that differs in any of these."""
    for place in (folder, folder / UNFINISHED):
        earlier = _load(place)
        if not (earlier and (earlier.shards or earlier.finished)):
            continue
        if changed := [
            key for key, value in identity.items() if earlier.identity.get(key) != value
        ]:
            kind = "a finished" if earlier.finished else "an unfinished"
            reason = f"it holds {kind} run that differs in its {' and '.join(changed)}"
            raise _refusal(folder, reason, _RESTART)


def files_of_run(folder: Path) -> list[str]:
    """What a run has written for bulk output. Raises DataError if a result was edited since."""
    if not (state := _load(folder)):
        return []
    parts = {_part(number): extent for number, extent in enumerate(state.parts)}
    for name, extent in (parts | {LOG: state.log}).items():
        is_whole = name in parts or state.finished
        if (folder / name).exists() and not _holds(folder / name, extent, exactly=is_whole):
            raise _refusal(folder, f"{name} was changed after it was written")
    return [*parts, OPEN_PART, LOG, STATE]


class Journal:
    """The caller holds the folder's lock. `identity` names all that the output depends on."""

    def __init__(self, output: Path, identity: Mapping[str, str], in_parts: bool) -> None:
        check_identity(output, identity)
        self._folder = folder = output if in_parts else output / UNFINISHED
        self._in_parts = in_parts
        self._state = _State(dict(identity))
        with writing(folder):
            earlier = _load(folder)
            if earlier and (earlier.shards or earlier.finished):
                self._resume(earlier)
            else:
                self._refuse_other_output(*(() if earlier else (LOG, OPEN_PART)))
                self._save()
            self._cut(OPEN_PART, self._state.open_part)
            self._cut(LOG, self._state.log)
            for leftover in folder.glob(".emdsl-*.partial"):
                leftover.unlink()

    @property
    def shards(self) -> int:
        return self._state.shards

    @property
    def finished(self) -> bool:
        return self._state.finished

    @property
    def summary(self) -> Summary:
        return self._state.summary

    def append(self, result: ShardResult) -> None:
        state = self._state
        self._extend(OPEN_PART, state.open_part, result.packed)
        self._extend(LOG, state.log, result.log)
        state.summary.add(result.counts, result.problems)
        state.shards += 1
        self._commit(seal=self._in_parts and state.shards % SHARDS_PER_PART == 0)

    def finish(self) -> None:
        self._state.finished = True
        self._commit(seal=True)

    def _commit(self, seal: bool) -> None:
        state = self._state
        seal = seal and state.open_part.size > 0
        if seal:
            state.parts.append(state.open_part)
            state.open_part = _Extent()
        self._save()
        if seal:
            with writing(self._folder):
                (self._folder / OPEN_PART).replace(self._folder / _part(len(state.parts) - 1))

    def _save(self) -> None:
        # Not pydantic's own JSON, which refuses the names of files that are not UTF-8.
        write_atomically(
            self._folder / STATE, json.dumps(_STATE_JSON.dump_python(self._state)).encode()
        )

    def _refuse_other_output(self, *names: str) -> None:
        for pattern in ("*.jsonl", "*.jsonl.gz", "*.a2", "*.ann", *names):
            for path in self._folder.glob(pattern):
                raise _refusal(
                    self._folder,
                    f"it already holds {path.name}, which is not from this run",
                    _RESTART,
                )

    def _resume(self, earlier: _State) -> None:
        files = {
            self._folder / _part(number): extent for number, extent in enumerate(earlier.parts)
        }
        open_part = self._folder / OPEN_PART
        if files and not (last := max(files)).exists() and _holds(open_part, files[last], True):
            open_part.replace(last)  # stopped between recording a part and naming it
        for path in sorted(self._folder.glob("*.jsonl.gz")):
            if path not in files:
                raise _refusal(self._folder, f"it holds {path.name}, which is not from this run")
        growing = {open_part: earlier.open_part, self._folder / LOG: earlier.log}
        for path, extent in (files | growing).items():
            if not _holds(path, extent, exactly=path in files or earlier.finished):
                raise _refusal(
                    self._folder,
                    f"{path.name} was changed or removed after it was written",
                    _RESTART,
                )
        earlier.summary.resumed = earlier.summary.documents
        self._state = earlier

    def _extend(self, name: str, extent: _Extent, data: bytes) -> None:
        if data:
            path = self._folder / name
            with writing(path), path.open("ab") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            extent.size += len(data)
            extent.crc32 = zlib.crc32(data, extent.crc32)

    def _cut(self, name: str, extent: _Extent) -> None:
        if extent.size:
            os.truncate(self._folder / name, extent.size)
        else:
            (self._folder / name).unlink(missing_ok=True)


def _part(number: int) -> str:
    return f"events-{number:05}.jsonl.gz"


def _load(folder: Path) -> _State | None:
    with writing(folder):
        try:
            return _STATE_JSON.validate_python(json.loads((folder / STATE).read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValueError:
            raise _refusal(folder, f"its {STATE} is not the record of a run") from None


def _refusal(
    folder: Path, reason: str, way_out: str = "delete this one to start again"
) -> DataError:
    hint = f"choose another output folder, or {way_out}"
    return DataError(f"cannot write to this folder: {reason}", hint, Location(str(folder)))


def _holds(path: Path, extent: _Extent, exactly: bool) -> bool:
    """Whether the file starts with the recorded bytes, or consists of them."""
    if not path.exists():
        return not extent.size
    left, crc32 = extent.size, 0
    with path.open("rb") as stream:
        while block := stream.read(min(left, 2**20)):
            left, crc32 = left - len(block), zlib.crc32(block, crc32)
        return not left and crc32 == extent.crc32 and not (exactly and stream.read(1))
