"""The shard function: the one piece of work that this process, a pool or a cluster runs."""

import gzip
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from eventmine_dsl.annotations import Document
from eventmine_dsl.batch.inputs import Shard, is_skipped, read_item, renamed
from eventmine_dsl.batch.settings import BatchSettings, Summary
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.formats.integrity import without
from eventmine_dsl.formats.jsonl import dump_line
from eventmine_dsl.formats.rendering import pack, render

if TYPE_CHECKING:
    from eventmine_dsl.pipeline import Model


@dataclass
class ShardResult:
    counts: Summary = field(default_factory=Summary)
    problems: list[Diagnostic] = field(default_factory=list)  # an error is a skipped record
    documents: list[Document] = field(default_factory=list)
    packed: bytes = b""  # in place of the documents, what is to be saved of them

    @property
    def log(self) -> bytes:
        text = "".join(f"{problem}\n\n" for problem in self.problems)
        return text.encode(errors="backslashreplace")


Work = Callable[["Model", Shard], ShardResult]


def work(model: "Model", shard: Shard, settings: BatchSettings, in_parts: bool) -> ShardResult:
    """Predicts a shard and packs the result, to spare the main process that work."""
    result = predict_shard(model, shard, settings)
    documents, result.documents = result.documents, []
    if not in_parts:
        result.packed = b"".join(pack(render(d, settings.format)) for d in documents)
    elif documents:
        result.packed = gzip.compress(b"".join(map(dump_line, documents)), 5, mtime=0)
    return result


def predict_shard(model: "Model", shard: Shard, settings: BatchSettings) -> ShardResult:
    result = ShardResult()
    counts = result.counts
    known, taken = set(model.task.types), {*model.task.gold, *model.task.optional}
    documents = _read(shard, settings, result.problems)
    # A tagger that found anything in a document has looked for all of its types there.
    groups: dict[frozenset[str], dict[int, Document]] = {}
    for place, document in enumerate(documents):
        counts.mapped.update(m.type for m in document.mentions if m.type in settings.type_map)
        document = renamed(document, settings.type_map)
        types = [mention.type for mention in document.mentions]
        counts.given.update(name for name in types if name in taken)
        counts.unmapped.update(name for name in types if name not in known)
        counts.without_entities += taken.isdisjoint(types)
        supplied = frozenset(settings.type_map.values() if types else ())
        unknown = {mention.id for mention in document.mentions if mention.type not in known}
        groups.setdefault(supplied, {})[place] = without(document, unknown)[0]

    predicted: dict[int, Document | None] = {}
    # One thread everywhere: sums then round alike, however many workers there are.
    with threadpool_limits(1):
        for supplied, group in groups.items():
            answers = _predict(model, list(group.values()), supplied, settings, result)
            predicted.update(zip(group, answers, strict=True))
    result.documents = [answer for _, answer in sorted(predicted.items()) if answer]
    counts.documents = len(result.documents)
    counts.events = sum(len(document.events) for document in result.documents)
    counts.relations = sum(len(document.relations) for document in result.documents)
    found = (m.type for document in result.documents for m in document.mentions if m.source)
    counts.entities = sum(name in model.task.entities for name in found)
    return result


def _read(shard: Shard, settings: BatchSettings, problems: list[Diagnostic]) -> list[Document]:
    documents = []
    for item in shard:
        reading = read_item(item, settings.keep_references)
        if is_skipped(reading):
            problems.append(next(d for d in reading.diagnostics if d.severity == "error"))
            continue
        problems += (replace(problem, severity="warning") for problem in reading.diagnostics)
        if document := reading.document:
            # An earlier run's output can be input, but what it predicted was not given.
            earlier = {mention.id for mention in document.mentions if mention.source}
            documents.append(without(document, earlier)[0])
    return documents


def _predict(
    model: "Model",
    documents: Sequence[Document],
    supplied: Collection[str],
    settings: BatchSettings,
    result: ShardResult,
) -> Sequence[Document | None]:
    """If the model refuses a document, halving finds it, and the others are still done."""
    tally: Counter[str] = Counter()
    try:
        answers = model.predict(documents, settings.threshold, tally, supplied=supplied)
    except DataError as error:
        if half := len(documents) // 2:
            parts = documents[:half], documents[half:]
            return [a for part in parts for a in _predict(model, part, supplied, settings, result)]
        problem = error.diagnostics[0]
        location = problem.location or Location(documents[0].id)
        cause = problem.cause or "refused by the model"
        result.problems.append(replace(problem, location=location, severity="error", cause=cause))
        return [None]
    result.counts.tally += tally
    return answers
