"""The model file: a zip of JSON and plain arrays, safe to receive from a stranger."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy.sparse import csr_array

from eventmine_dsl import archive, resources
from eventmine_dsl.annotations import Document
from eventmine_dsl.detectors.loop import Detector, Knowledge
from eventmine_dsl.errors import ModelError, did_you_mean
from eventmine_dsl.features import TEMPLATES
from eventmine_dsl.features.templates import COLUMN_BITS
from eventmine_dsl.files import write_atomically
from eventmine_dsl.learning.networks import Network
from eventmine_dsl.learning.ranker import Ranker
from eventmine_dsl.learning.svm import Classifier
from eventmine_dsl.learning.trees import Forest
from eventmine_dsl.pipeline import Model
from eventmine_dsl.records import TrainingRecord
from eventmine_dsl.structure.graph import EventGraph, Structure
from eventmine_dsl.task import Task
from eventmine_dsl.text.parsers import (
    Column,
    Parser,
    StoredParser,
    Trees,
    load_parser,
    stored_parser,
)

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
    parser: str | None  # a spaCy pipeline's name or folder; None for one that the package builds
    parser_version: str
    detectors: dict[str, _StoredDetector]
    rankers: list[str]
    tables: list[str]
    record: TrainingRecord
    stacked: list["_Manifest"]
    arrays: dict[str, str] = field(default_factory=dict)  # each one's type and shape


class _NoParser(Parser):
    """Parses an empty text, without waiting for spaCy."""

    name = version = ""
    nlp: Any = None

    def parse(self, sentences: Sequence[list[str]]) -> Trees:
        none = np.empty(0, np.int64)
        return Trees(none, *[Column([], none)] * 4)


def bundled_models() -> list[str]:
    return sorted(path.stem for path in resources.MODELS.glob("*.emdsl"))


def save(model: Model, path: Path | str) -> None:
    write_atomically(Path(path), dumps(model, home=Path(path).resolve().parent))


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
    return loads(data, f"the model `{model}`", path.resolve().parent)


def dumps(model: Model, with_bundled_parser: bool = True, home: Path | None = None) -> bytes:
    """Only a model that ships beside the bundled parser may leave that parser out.

    `home` is the folder that the file will be in. A parser's folder is named relative to it.
    """
    members: dict[str, Any] = {}
    manifest = replace(_describe(model, "", members, home), arrays=_forms(members))
    if not with_bundled_parser:
        del members[f"parsers/{load_parser().version}.zip"]
    return archive.pack({"model.json": TypeAdapter(_Manifest).dump_json(manifest), **members})


def loads(data: bytes, what: str = "the model", home: Path | None = None) -> Model:
    with archive.reading(what):
        members = archive.unpack(data)
        if (number := json.loads(members["model.json"])["format"]) != FORMAT:
            raise ModelError(f"{what} has format {number}, and this version reads {FORMAT}", _NEWER)
        manifest = TypeAdapter(_Manifest).validate_json(members["model.json"])
        forms = _forms(members)
        for name, form in manifest.arrays.items():
            if forms[name] != form:
                raise ValueError(f"{name} holds {forms[name]}, not {form}")
        return _restore(manifest, "", members, home)


def _forms(members: dict[str, Any]) -> dict[str, str]:
    arrays = ((name, values) for name, values in members.items() if name.endswith(".npy"))
    return {name: f"{values.dtype.name} {list(values.shape)}" for name, values in arrays}


def _describe(model: Model, folder: str, members: dict[str, Any], home: Path | None) -> _Manifest:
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
        for part, values in (vars(ranker.network) | vars(ranker.forest)).items():
            members[f"{folder}rankers/{name}/{part}.npy"] = values
    members |= {f"{folder}tables/{name}.npy": table for name, table in knowledge.tables.items()}
    if isinstance(parser, StoredParser):
        members[f"parsers/{parser.version}.zip"] = parser.data
    return _Manifest(
        FORMAT,
        _without_folders(model.task),
        [(*key, count) for key, count in model.graph.observed.items()],
        [(*key, count) for key, count in model.graph.observed_relations.items()],
        None if isinstance(parser, StoredParser) else _as_seen_from(home, parser.name),
        parser.version,
        {
            s: _StoredDetector(d.templates, d.classifier.labels)
            for s, d in knowledge.detectors.items()
        },
        list(knowledge.rankers),
        list(knowledge.tables),
        model.record,
        [
            _describe(other, f"{folder}stacked/{i}/", members, home)
            for i, other in enumerate(model.stacked)
        ],
    )


def _as_seen_from(home: Path | None, parser: str) -> str:
    if home is None or not Path(parser).is_dir():
        return parser
    folder, home = Path(parser).resolve(), home.resolve()
    is_reachable = folder.anchor == home.anchor  # not from one Windows drive to another
    return Path(os.path.relpath(folder, home) if is_reachable else folder).as_posix()


def _without_folders(task: Task) -> Task:
    """What the paths named is inside the model, and they would show the owner's folders."""
    options = replace(
        task.options,
        train=None,
        input=None,
        parser=Path(task.options.parser).name,
        stacking=tuple(Path(path).name for path in task.options.stacking),
        dictionaries=tuple(Path(path).name for path in task.options.dictionaries),
    )
    return replace(task, options=options)


def _restore(manifest: _Manifest, folder: str, members: dict[str, Any], home: Path | None) -> Model:
    def array(name: str) -> Any:
        return members[f"{folder}{name}.npy"]

    knowledge = Knowledge(tables={name: array(f"tables/{name}") for name in manifest.tables})
    for name in manifest.rankers:
        network = Network(array(f"rankers/{name}/hidden"), array(f"rankers/{name}/output"))
        forest = Forest(array(f"rankers/{name}/column"), array(f"rankers/{name}/value"))
        if not np.isin(forest.column, np.arange(len(network.hidden) - 1)).all():
            raise ValueError(f"the trees of its {name} ranker are out of range")
        knowledge.rankers[name] = Ranker(network, forest)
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
        _restore(m, f"{folder}stacked/{i}/", members, home) for i, m in enumerate(manifest.stacked)
    )
    model = Model(graph, _NoParser(), knowledge, manifest.record)
    model.predict([Document("", "")])  # every stage runs, so parts that do not fit fail now
    return replace(model, parser=_parser(manifest, members, home), stacked=tuple(stacked))


def _parser(manifest: _Manifest, members: dict[str, Any], home: Path | None) -> Parser:
    data = members.get(f"parsers/{manifest.parser_version}.zip")
    if data or not manifest.parser:
        parser = stored_parser(data) if data else load_parser()
    else:
        parser = _named_parser(manifest.parser, home or Path())
    if parser.version != manifest.parser_version:
        raise ModelError(
            f"the model was trained with the parser `{parser.name}` {manifest.parser_version}, "
            f"but this is {parser.version}",
            hint="install that version, or train the model again",
        )
    return parser


def _named_parser(place: str, home: Path) -> Parser:
    """Where it was, or beside the model, or in the working folder, or installed."""
    name = Path(place).name
    for folder in (home / place, home / name, Path(name)):
        if (folder / "config.cfg").is_file():
            return load_parser(str(folder.resolve()))
    try:
        return load_parser(name)
    except ModelError as error:
        hint = f"install it, or put its folder `{name}` beside the model file"
        raise ModelError(error.diagnostics[0].message, hint) from error
