"""Training and prediction. The heavy libraries load when a function is first called."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, overload

from eventmine_dsl import crossvalidation, resources
from eventmine_dsl.annotations import Document
from eventmine_dsl.api.corpora import Documents, PathLike, TaskLike, as_task, gold_of
from eventmine_dsl.api.rules import check_rules
from eventmine_dsl.errors import DataError, Diagnostic, EmdslError, TaskError
from eventmine_dsl.formats.given import given_in_answers
from eventmine_dsl.formats.reading import Reading
from eventmine_dsl.task import Task

if TYPE_CHECKING:
    from eventmine_dsl.batch import Summary
    from eventmine_dsl.formats.rendering import Format
    from eventmine_dsl.pipeline import Model

Progress = Callable[[str], None]
BatchProgress = Callable[["Summary", Sequence[Diagnostic]], object]


def silent(stage: str) -> None:
    """The default for `progress`."""


def train(
    task: TaskLike,
    corpus: Documents | None = None,
    target: PathLike | Iterable[Document] | None = None,
    *,
    target_name: str = "",
    progress: Progress = silent,
    tally: Counter[str] | None = None,
) -> "Model":
    """Learns a task from a corpus, by default the task's own. With neither, its rules do the work.

    `target` is the unlabelled text for covariate shift. `progress` is told each stage's name, and
    `tally` counts what a cap dropped.
    """
    from eventmine_dsl import rulebook, training
    from eventmine_dsl.batch import read_documents

    task = as_task(task)
    check_rules(task)
    if corpus is None and task.options.train is None and task.rules:
        return rulebook.rules_only(task)
    documents = gold_of(training_corpus(task) if corpus is None else corpus)
    if isinstance(target, str | os.PathLike):
        target_name = target_name or Path(target).resolve().name
        # The target is only sampled, so a record that cannot be read costs nothing.
        in_answers = task.gold if given_in_answers(task, documents) else ()
        target = read_documents([Path(target)], lambda problem: None, from_answers=in_answers)
    return training.train(task, documents, target, target_name, progress, tally)


def training_corpus(task: Task) -> Path:
    if task.options.train is None:
        raise TaskError(
            f"task `{task.name}` names no corpus to train on",
            'give one with --train DIR, or add `set train = "DIR"` to the task',
        )
    return Path(task.options.train)


def cross_validate(
    task: TaskLike,
    corpus: Documents | None = None,
    folds: int = 5,
    learning_curve: bool = False,
    *,
    progress: Progress = silent,
    tally: Counter[str] | None = None,
) -> crossvalidation.CrossValidation:
    """Scores each document by a model trained on the other folds."""
    task = as_task(task)
    check_rules(task)
    documents = gold_of(training_corpus(task) if corpus is None else corpus)
    return crossvalidation.cross_validate(task, documents, folds, learning_curve, progress, tally)


def save_model(model: "Model", path: PathLike) -> None:
    from eventmine_dsl import storage

    storage.save(model, Path(path))


def load_model(model: PathLike, rules: TaskLike | None = None) -> "Model":
    """A model file, or a bundled model by name. `rules` is a task whose rules it is to apply."""
    from eventmine_dsl import storage

    if Path(model).suffix == ".task":
        raise DataError(
            f"`{model}` is a task, and a model is needed",
            "make one with `emdsl train`; or extract by the task's rules alone with `emdsl run`",
        )
    if rules is None:
        return storage.load(os.fspath(model))
    task = as_task(rules)
    ruled = storage.load(os.fspath(model)).with_rules(task)
    check_rules(task)
    return ruled


@overload
def predict(  # type: ignore[overload-overlap]  # a string is an iterable of strings too
    model: "Model",
    texts: str | Document,
    threshold: float | None = None,
    *,
    type_map: Mapping[str, str] | None = None,
    tally: Counter[str] | None = None,
) -> Document: ...
@overload
def predict(
    model: "Model",
    texts: Iterable[str | Document],
    threshold: float | None = None,
    *,
    type_map: Mapping[str, str] | None = None,
    tally: Counter[str] | None = None,
) -> list[Document]: ...
def predict(
    model: "Model",
    texts: str | Document | Iterable[str | Document],
    threshold: float | None = None,
    *,
    type_map: Mapping[str, str] | None = None,
    tally: Counter[str] | None = None,
) -> Document | list[Document]:
    """The events of one text or document, or of each of many, in order.

    A string is plain text; `parse_markup` makes a document with given entities. `type_map` renames
    their types to the model's. `tally` counts entities of unknown types, and what a cap dropped.
    """
    if isinstance(texts, str | Document):
        return predict(model, [texts], threshold, type_map=type_map, tally=tally)[0]
    documents = [Document(str(n), t) if isinstance(t, str) else t for n, t in enumerate(texts, 1)]
    check_given(model.task, documents, type_map or {})
    return predict_documents(model, documents, threshold, type_map or {}, tally)


def predict_documents(
    model: "Model",
    documents: Iterable[Document],
    threshold: float | None,
    type_map: Mapping[str, str],
    tally: Counter[str] | None = None,
) -> list[Document]:
    """By the same function as files, so that both take given entities in the same way."""
    from eventmine_dsl.batch import BatchSettings
    from eventmine_dsl.batch.shard import predict_shard

    settings = BatchSettings(threshold=checked_threshold(threshold), type_map=type_map)
    result = predict_shard(model, [Reading(d.id, d) for d in documents], settings)
    if result.problems:
        raise DataError(result.problems)
    if tally is not None:
        tally.update(result.counts.tally)
        unknown = result.counts.unmapped.items()
        tally.update({f"entities of the unknown type {name}": n for name, n in unknown})
    return result.documents


def check_given(task: Task, documents: Collection[Document], type_map: Mapping[str, str]) -> None:
    """A model that needs GOLD entities would find nothing without them, so that is an error."""
    from eventmine_dsl.batch.fit import check_map

    check_map(task, type_map)
    types = {type_map.get(m.type, m.type) for document in documents for m in document.mentions}
    # An empty .a1 says that there are no entities, rather than that nobody looked for them.
    unsearched = any(d.text.strip() and d.layout != "a2" for d in documents)
    if task.gold and types.isdisjoint(task.gold) and (types or unsearched):
        marked = f"mark them as {{words|{task.gold[0]}}} in --text or `parse_markup`"
        raise lacking_gold(task, types, marked, "--map or `type_map`")


def lacking_gold(task: Task, others: Collection[str], give: str, mapping: str) -> DataError:
    from eventmine_dsl.batch.fit import no_gold

    fix = f"rename the types with {mapping}" if others else give
    return no_gold(task, others, "the text has", fix)


def predict_files(
    model: "Model | PathLike",
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    format: "Format | None" = None,
    threshold: float | None = None,
    type_map: Mapping[str, str] | None = None,
    keep_references: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    restart: bool = False,
    progress: BatchProgress | None = None,
) -> "Summary":
    """Extracts events from files and folders of any format and size, into the folder `output`.

    `model` may be a file or a bundled name, which starts sooner than a model in memory does.
    """
    from eventmine_dsl import batch

    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    settings = batch.BatchSettings(
        format,
        checked_threshold(threshold),
        type_map or {},
        keep_references,
        jobs,
        scheduler,
        restart,
    )
    saved, files = None, []
    if isinstance(model, str | os.PathLike):
        name = os.fspath(model)
        files = [f for f in (Path(name), resources.MODELS / f"{name}.emdsl") if f.is_file()][:1]
        model = load_model(name)
        saved = files[0].read_bytes() if model.is_self_contained else None
    return batch.predict_files(
        model, map(Path, paths), Path(output), settings, progress, saved=saved, also_read=files
    )


def checked_threshold(threshold: float | None) -> float | None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise EmdslError(f"the threshold is {threshold}", "give a confidence from 0 to 1")
    return threshold
