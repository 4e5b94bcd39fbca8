"""A whole run: check, cut into shards, predict, write."""

import hashlib
import io
import json
import os
import platform
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from eventmine_dsl.batch import fit, journal
from eventmine_dsl.batch.inputs import Shard, checksum, find_inputs, shards_of
from eventmine_dsl.batch.settings import BatchSettings, Summary
from eventmine_dsl.batch.shard import work
from eventmine_dsl.batch.workers import Results, run_locally
from eventmine_dsl.errors import DataError, Diagnostic, EmdslError, Location
from eventmine_dsl.files import writing
from eventmine_dsl.formats.brat_conf import CONF
from eventmine_dsl.formats.output import PREDICTIONS, UNFINISHED, OutputFolder, locked
from eventmine_dsl.formats.rendering import unpack
from eventmine_dsl.task import Task

if TYPE_CHECKING:
    from eventmine_dsl.pipeline import Model

Progress = Callable[[Summary, Sequence[Diagnostic]], object]


def predict_files(
    model: "Model",
    inputs: Iterable[Path | str],
    output: Path | str,
    settings: BatchSettings | None = None,
    progress: Progress | None = None,
    *,
    saved: bytes | None = None,
    also_read: Iterable[Path] = (),
) -> Summary:
    """Extracts events from files and folders of any format, and writes them to a folder.

    Bulk input gives gzipped JSONL. A second call resumes a broken run. `progress` is called after
    each shard, with the counts so far and that shard's findings. `saved` is the content of the
    model's file, which spares saving it again, and `also_read` are files that must not be replaced.
    """
    from eventmine_dsl import storage

    settings, from_answers = settings or BatchSettings(), model.record.given_in_answers
    batch = Batch(model.task, inputs, Path(output), settings, from_answers, also_read)
    with batch.writing():
        return batch.predict(model, saved or storage.dumps(model), progress)


class Batch:
    """Making one checks all that can be checked without a model. Then `predict` while `writing`.

    `extras` names the further files that the caller means to add to the output.
    """

    def __init__(
        self,
        task: Task,
        inputs: Iterable[Path | str],
        output: Path,
        settings: BatchSettings,
        given_in_answers: bool = False,
        also_read: Iterable[Path] = (),
        extras: Iterable[str] = (),
    ) -> None:
        if settings.jobs is not None and settings.jobs < 1:
            raise EmdslError(f"cannot run {settings.jobs} jobs", "give 1 or more, or leave it out")
        paths = [Path(path) for path in inputs]
        self._task, self._output, self._settings = task, output, settings
        self.from_answers = task.gold if given_in_answers else ()
        fit.check_map(task, settings.type_map)
        self.inputs = find_inputs(paths)
        fit.check_map_spelling(self.inputs, settings)
        fit.check_gold_is_supplied(task, self.inputs, settings, self.from_answers)
        is_bulk = any(isinstance(entry, Path) for entry in self.inputs)
        self.in_parts = is_bulk and settings.format in (None, "jsonl")
        extras = extras if self.in_parts else (CONF, *extras)
        self.folder = OutputFolder(output, inputs=[*paths, *also_read], extras=extras, task=task)
        self._identity = {
            "format": "parts" if self.in_parts else str(settings.format),
            "input": checksum(self.inputs, self.from_answers),
            "--threshold": str(None if settings.threshold is None else float(settings.threshold)),
            "--map": json.dumps(dict(settings.type_map), sort_keys=True),
            "--keep-references": str(settings.keep_references),
            "version of eventmine-dsl": version("eventmine-dsl"),
        }
        self._check_output()

    def _check_output(self) -> None:
        output = self._output
        if self._settings.restart:
            self.folder.check(leaving=journal.files_of_run(output))
            return
        journal.check_identity(output, self._identity)
        if not (self.in_parts and (output / journal.STATE).exists()):  # that has checks of its own
            self.folder.check()
        if self.in_parts and (output / PREDICTIONS).exists():
            message = "this folder holds a run on input of another format"
            hint = "choose another output folder, or add --restart to discard that run"
            raise DataError(message, hint, Location(str(output)))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Holds the output folder. Output that is not in parts appears if the block ends well."""
        if self._settings.restart:
            self._discard_earlier_run()
        with locked(self._output) if self.in_parts else self.folder:
            yield

    def _discard_earlier_run(self) -> None:
        with locked(self._output), writing(self._output):
            self._check_output()
            for name in journal.files_of_run(self._output):
                (self._output / name).unlink(missing_ok=True)
            shutil.rmtree(self._output / UNFINISHED, ignore_errors=True)
            if self.in_parts:  # other output replaces the last run's files only when it is whole
                self.folder.clear()

    def predict(self, model: "Model", saved: bytes, progress: Progress | None) -> Summary:
        identity = {"model": hashlib.sha256(saved).hexdigest(), **self._identity}
        record = journal.Journal(self._output, identity, self.in_parts)
        summary, unfinished = record.summary, self._output / UNFINISHED
        if not self.in_parts and (unfinished / journal.OPEN_PART).exists():
            with (unfinished / journal.OPEN_PART).open("rb") as stream:
                for rendered in unpack(stream):
                    self.folder.add(rendered)
        if not record.finished:
            shards = islice(shards_of(self.inputs, self.from_answers), record.shards, None)
            with closing(self._results(model, saved, shards)) as results:
                for result in results:
                    for rendered in () if self.in_parts else unpack(io.BytesIO(result.packed)):
                        self.folder.add(rendered)
                    record.append(result)
                    if progress:
                        progress(summary, result.problems)
            if self.in_parts:
                record.finish()
            elif (unfinished / journal.LOG).exists():
                self.folder.add_file(journal.LOG, (unfinished / journal.LOG).read_bytes())
        summary.lacking = tuple(name for name in self._task.gold if not summary.given[name])
        summary.unused_mappings = tuple(n for n in self._settings.type_map if not summary.mapped[n])
        summary.map_advice = fit.map_advice(self._task, summary.unmapped)
        return summary

    def _results(self, model: "Model", saved: bytes, shards: Iterator[Shard]) -> Results:
        settings = self._settings
        job = partial(work, settings=settings, in_parts=self.in_parts)
        if not settings.scheduler:
            return run_locally(model, saved, shards, job, settings.jobs)
        from eventmine_dsl.batch.cluster import run_on_cluster

        place = hashlib.sha256(os.fsencode(f"{platform.node()}:{self._output.resolve()}"))
        name = f"emdsl-{place.hexdigest()[:16]}"
        return run_on_cluster(saved, name, shards, job, settings.scheduler)
