"""The model file: a zip of JSON and plain arrays, safe to receive from a stranger."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy.sparse import csr_array

from eventmine_dsl import archive, resources
from eventmine_dsl.detectors.loop import Detector, Knowledge
from eventmine_dsl.errors import ModelError, did_you_mean
from eventmine_dsl.features import TEMPLATES
from eventmine_dsl.features.templates import COLUMN_BITS
from eventmine_dsl.files import write_atomically
from eventmine_dsl.learning.ranker import Ranker
from eventmine_dsl.learning.svm import Classifier
from eventmine_dsl.pipeline import Model
from eventmine_dsl.records import TrainingRecord
from eventmine_dsl.structure.graph import EventGraph, Structure
from eventmine_dsl.task import Task
from eventmine_dsl.text.parsers import Parser, StoredParser, load_parser, stored_parser

FORMAT = 1
_NEWER = "upgrade eventmine-dsl: a later version wrote it"


@dataclass(frozen=True)
class _StoredDetector:
    templates: tuple[str, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True)
class _Manifest:
    format: int
    task: Task
    structures: list[tuple[str, Structure, int]]
    relations: list[tuple[str, str, str, int]]
    parser: str | None  # a spaCy pipeline's name; None for one that the package builds
    parser_version: str
    detectors: dict[str, _StoredDetector]
    rankers: list[str]
    tables: list[str]
    record: TrainingRecord
    stacked: list["_Manifest"]


def bundled_models() -> list[str]:
    return sorted(path.stem for path in resources.MODELS.glob("*.emdsl"))


def save(model: Model, path: Path | str) -> None:
    write_atomically(Path(path), dumps(model))


def load(model: Path | str) -> Model:
    """A model file, or a bundled model by name."""
    path = Path(model)
    if not path.is_file() and str(model) in bundled_models():
        path = resources.MODELS / f"{model}.emdsl"
    try:
        data = path.read_bytes()
    except OSError as error:
        bundled = bundled_models()
        hint = (
            did_you_mean(str(model), bundled)
            or f"give a model file, or a bundled model: {', '.join(bundled)}"
        )
        raise ModelError(f"cannot read the model `{model}`: {error.strerror}", hint) from error
    return loads(data, f"the model `{model}`")


def dumps(model: Model, with_bundled_parser: bool = True) -> bytes:
    """Only a model that ships beside the bundled parser may leave that parser out."""
    members: dict[str, Any] = {}
    manifest = _describe(model, "", members)
    if not with_bundled_parser:
        del members[f"parsers/{load_parser().version}.zip"]
    return archive.pack({"model.json": TypeAdapter(_Manifest).dump_json(manifest), **members})


def loads(data: bytes, what: str = "the model") -> Model:
    with archive.reading(what):
        members = archive.unpack(data)
        if (number := json.loads(members["model.json"])["format"]) != FORMAT:
            raise ModelError(f"{what} has format {number}, and this version reads {FORMAT}", _NEWER)
        return _restore(TypeAdapter(_Manifest).validate_json(members["model.json"]), "", members)


def _describe(model: Model, folder: str, members: dict[str, Any]) -> _Manifest:
    """The model's manifest. Its arrays and its parser are added to `members`."""
    knowledge, parser = model.knowledge, model.parser
    for stage, detector in knowledge.detectors.items():
        classifier = detector.classifier
        arrays = {
            "column_gaps": np.diff(classifier.columns, prepend=0).astype(np.int32),
            "counts": np.diff(classifier.steps.indptr).astype(np.uint16),
            "labels": classifier.steps.indices.astype(np.min_scalar_type(len(classifier.labels))),
            "steps": classifier.steps.data,
            "bias": classifier.bias,
        }
        members |= {f"{folder}{stage}/{name}.npy": values for name, values in arrays.items()}
    for name, ranker in knowledge.rankers.items():
        members[f"{folder}rankers/{name}/hidden.npy"] = ranker.hidden
        members[f"{folder}rankers/{name}/output.npy"] = ranker.output
    members |= {f"{folder}tables/{name}.npy": table for name, table in knowledge.tables.items()}
    if isinstance(parser, StoredParser):
        members[f"parsers/{parser.version}.zip"] = parser.data
    return _Manifest(
        FORMAT,
        _without_folders(model.task),
        [(*key, count) for key, count in model.graph.observed.items()],
        [(*key, count) for key, count in model.graph.observed_relations.items()],
        None if isinstance(parser, StoredParser) else parser.name,
        parser.version,
        {
            s: _StoredDetector(d.templates, d.classifier.labels)
            for s, d in knowledge.detectors.items()
        },
        list(knowledge.rankers),
        list(knowledge.tables),
        model.record,
        [
            _describe(other, f"{folder}stacked/{i}/", members)
            for i, other in enumerate(model.stacked)
        ],
    )


def _without_folders(task: Task) -> Task:
    """What the paths named is inside the model, and they would show the owner's folders."""
    names = {
        key: tuple(Path(path).name for path in getattr(task.options, key))
        for key in ("stacking", "dictionaries")
    }
    parser = Path(task.options.parser).name
    return replace(
        task, options=replace(task.options, train=None, input=None, parser=parser, **names)
    )  # type: ignore[arg-type]


def _restore(manifest: _Manifest, folder: str, members: dict[str, Any]) -> Model:
    def array(name: str) -> Any:
        return members[f"{folder}{name}.npy"]

    knowledge = Knowledge(tables={name: array(f"tables/{name}") for name in manifest.tables})
    for name in manifest.rankers:
        knowledge.rankers[name] = Ranker(
            array(f"rankers/{name}/hidden"), array(f"rankers/{name}/output")
        )
    for stage, stored in manifest.detectors.items():
        if unknown := [name for name in stored.templates if name not in TEMPLATES]:
            raise ModelError(f"the model uses the unknown feature template `{unknown[0]}`", _NEWER)
        columns = np.cumsum(array(f"{stage}/column_gaps"), dtype=np.int32)
        starts = np.append(0, np.cumsum(array(f"{stage}/counts"), dtype=np.int64))
        entries = (
            array(f"{stage}/steps"),
            array(f"{stage}/labels").astype(np.int32),
            starts.astype(np.int32),
        )
        steps = csr_array(entries, shape=(len(columns), len(stored.labels)))
        steps.check_format()  # scipy trusts indices, and would read outside the arrays
        if (columns >> COLUMN_BITS).any():
            raise ValueError(f"the columns of its {stage} detector are out of range")
        bias = array(f"{stage}/bias").reshape(len(stored.labels))
        knowledge.detectors[stage] = Detector(
            stored.templates, Classifier(stored.labels, columns, steps, bias)
        )
    graph = EventGraph(
        manifest.task,
        {(name, structure): count for name, structure, count in manifest.structures},
        {(name, first, second): count for name, first, second, count in manifest.relations},
    )
    stacked = (
        _restore(m, f"{folder}stacked/{i}/", members) for i, m in enumerate(manifest.stacked)
    )
    return Model(graph, _parser(manifest, members), knowledge, manifest.record, tuple(stacked))


def _parser(manifest: _Manifest, members: dict[str, Any]) -> Parser:
    data = members.get(f"parsers/{manifest.parser_version}.zip")
    parser = stored_parser(data) if data else load_parser(manifest.parser or "bundled")
    if parser.version != manifest.parser_version:
        raise ModelError(
            f"the model was trained with the parser `{parser.name}` {manifest.parser_version}, "
            f"but this is {parser.version}",
            hint="install that version, or train the model again",
        )
    return parser
