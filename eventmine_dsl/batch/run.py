"""A whole run: check, cut into shards, predict, write."""

import hashlib
import json
import os
import platform
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from eventmine_dsl.batch import journal
from eventmine_dsl.batch.fit import check_gold_is_supplied, check_map
from eventmine_dsl.batch.inputs import Input, Shard, checksum, find_inputs, shards_of
from eventmine_dsl.batch.settings import BatchSettings, Summary
from eventmine_dsl.batch.workers import Results, run_locally
from eventmine_dsl.errors import Diagnostic, EmdslError
from eventmine_dsl.formats.output import OutputFolder

if TYPE_CHECKING:
    from eventmine_dsl.pipeline import Model

Progress = Callable[[Summary, Sequence[Diagnostic]], object]


def predict_files(
    model: "Model",
    inputs: Iterable[Path | str],
    output: Path | str | OutputFolder,
    settings: BatchSettings | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Extracts events from files and folders of any format, and writes them to a folder.

    Bulk input gives gzipped JSONL, and a second call resumes a broken run. To write further files
    beside the predictions, pass an OutputFolder that is open; it then decides the format.
    `progress` is called after each shard, with the counts so far and that shard's findings.
    """
    settings = settings or BatchSettings()
    if settings.jobs is not None and settings.jobs < 1:
        raise EmdslError(f"cannot run {settings.jobs} jobs", "give 1 or more, or leave it out")
    paths = [Path(path) for path in inputs]
    check_map(model.task, settings.type_map)
    found = find_inputs(paths)
    check_gold_is_supplied(model.task, found, settings)
    progress = progress or (lambda summary, problems: None)
    is_bulk = any(isinstance(entry, Path) for entry in found)
    with ExitStack() as stack:
        if isinstance(output, OutputFolder):
            summary = _into_files(model, found, output, settings, progress)
        elif is_bulk and settings.format in (None, "jsonl"):
            stack.enter_context(journal.claim(Path(output), paths))
            summary = _into_parts(model, found, Path(output), settings, progress)
        else:
            journal.refuse_unfinished(Path(output))
            folder = OutputFolder(output, settings.format, inputs=paths, task=model.task)
            summary = _into_files(model, found, stack.enter_context(folder), settings, progress)
    summary.lacking = tuple(name for name in model.task.gold if not summary.given[name])
    summary.unused_mappings = tuple(name for name in settings.type_map if not summary.mapped[name])
    return summary


def _into_files(
    model: "Model",
    inputs: list[Input],
    folder: OutputFolder,
    settings: BatchSettings,
    progress: Progress,
) -> Summary:
    summary = Summary()
    log = []
    settings = replace(settings, format=None)
    with closing(_results(model, None, shards_of(inputs), folder.path, settings)) as results:
        for result in results:
            for document in result.documents:
                folder.add(document)
            summary.add(result.counts, result.problems)
            log.append(result.log)
            progress(summary, result.problems)
    if any(log):
        folder.add_file(journal.LOG, b"".join(log))
    return summary


def _into_parts(
    model: "Model", inputs: list[Input], folder: Path, settings: BatchSettings, progress: Progress
) -> Summary:
    dumped = _dump(model)
    identity = {
        "model": hashlib.sha256(dumped).hexdigest(),
        "input": checksum(inputs),
        "--threshold": str(None if settings.threshold is None else float(settings.threshold)),
        "--map": json.dumps(dict(settings.type_map), sort_keys=True),
        "--keep-references": str(settings.keep_references),
        "version of eventmine-dsl": version("eventmine-dsl"),
    }
    record = journal.Journal(folder, identity)
    if not record.finished:
        shards = islice(shards_of(inputs), record.shards, None)
        settings = replace(settings, format="jsonl")
        with closing(_results(model, dumped, shards, folder, settings)) as results:
            for result in results:
                record.append(result)
                progress(record.summary, result.problems)
        record.finish()
    return record.summary


def _results(
    model: "Model",
    dumped: bytes | None,
    shards: Iterator[Shard],
    folder: Path,
    settings: BatchSettings,
) -> Results:
    def dump() -> bytes:
        return dumped or _dump(model)

    if not settings.scheduler:
        return run_locally(model, dump, shards, settings)
    from eventmine_dsl.batch.cluster import run_on_cluster

    place = hashlib.sha256(os.fsencode(f"{platform.node()}:{folder.resolve()}")).hexdigest()
    return run_on_cluster(dump(), f"emdsl-{place[:16]}", shards, settings)


def _dump(model: "Model") -> bytes:
    from eventmine_dsl.storage import dumps

    return dumps(model)
