"""What the measuring scripts share: corpora, Markdown tables, and a folder of finished work."""

import argparse
import hashlib
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

import eventmine_dsl as emdsl
from eventmine_dsl import Document, Task, resources
from eventmine_dsl.files import write_atomically
from eventmine_dsl.formats.jsonl import dump_line, read_jsonl
from eventmine_dsl.scoring import Row

EMDSL = (sys.executable, "-m", "eventmine_dsl")
RPF = ("Recall", "Precision", "F")
Documents = Sequence[Document]


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as soon as it is ready. Floats get two decimals."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def note(text: str) -> None:
    print(f"\n{text}", flush=True)


def rpf(row: Row) -> tuple[float, float, float]:
    return row.recall, row.precision, row.f


def difference(task: Task, gold: Documents, base: Documents, other: Documents) -> tuple[str, str]:
    """The change in F, and its approximate randomisation p-value."""
    if other is base:
        return "", ""
    comparison = emdsl.compare(task, gold, base, other)
    p = comparison.p_value
    return f"{comparison.difference:+.2f}", "<0.001" if p < 0.001 else f"{p:.3f}"


def bare(documents: Documents) -> list[Document]:
    return [Document(document.id, document.text) for document in documents]


def jsonl(documents: Iterable[Document]) -> bytes:
    return b"".join(map(dump_line, documents))


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


@cache
def _read(folder: Path) -> Documents:
    return emdsl.read_corpus(folder).require_all().documents


@dataclass(frozen=True)
class Data:
    root: Path
    most: int | None = None  # documents of each corpus

    def path(self, name: str, split: str) -> Path:
        return self.root / "corpora" / name / split

    def corpus(self, name: str, split: str, id_prefix: str = "") -> Documents:
        return [d for d in _read(self.path(name, split)) if d.id.startswith(id_prefix)][: self.most]


def data_arguments(description: str | None) -> argparse.ArgumentParser:
    cli = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cli.add_argument("data", type=Path, help="the folder that holds corpora/")
    cli.add_argument("--documents", type=int, metavar="N", help="cut each corpus, for a trial")
    return cli


def once(path: Path, make: Callable[[], bytes], wait: bool = True) -> Path:
    """The file, made by whichever process asks first. Only without `wait` may it be missing."""
    with suppress(Timeout), FileLock(f"{path}.lock", timeout=-1 if wait else 0):
        if not path.exists():
            write_atomically(path, make())
    return path


@dataclass
class System:
    """A model file, and the folder that keeps its predictions."""

    path: Path
    folder: Path

    @cached_property
    def model(self):
        return emdsl.load_model(self.path)

    def predictions(self, documents: Documents, threshold: float | None = None) -> Path:
        key = digest(self.path.read_bytes(), jsonl(documents), repr(threshold).encode())
        path = self.folder / f"{self.path.stem}-{key}.jsonl"
        return once(path, lambda: jsonl(emdsl.predict(self.model, documents, threshold)))

    def predict(self, documents: Documents, threshold: float | None = None) -> Documents:
        if seen := self.model.trained_on(documents):
            print(f"warning: {self.path.stem} was trained on {', '.join(seen)}", file=sys.stderr)
        return list(read_jsonl(self.predictions(documents, threshold)))


@dataclass(frozen=True)
class Work:
    """Keeps each model under a digest of its task and documents, so none is trained twice."""

    data: Data
    folder: Path
    arguments: argparse.Namespace

    def model_path(self, task: Task, corpus: Documents, target: Documents = ()) -> Path:
        key = digest(TypeAdapter(Task).dump_json(task), jsonl(corpus), jsonl(target))
        return self.folder / f"{task.name}-{key}.emdsl"

    def train(
        self, task: Task, corpus: Documents, target: Documents = (), wait: bool = True
    ) -> System:
        from eventmine_dsl.storage import dumps

        target = target if task.options.covariate_shift else ()
        path = self.model_path(task, corpus, target)
        once(path, lambda: dumps(emdsl.train(task, corpus, target or None)), wait)
        return System(path, self.folder)

    def default(self, name: str) -> System:
        return self.train(emdsl.load_task(name), self.data.corpus(name, "train"))

    def ready(self, name: str) -> System:
        path = self.arguments.ready / f"{name}.emdsl"
        if not path.is_file():
            sys.exit(f"there is no {path}: build it with scripts/build_models.py")
        return System(path, self.folder)

    def corpus_folder(self, name: str, split: str, most: int | None = None) -> Path:
        """The corpus for the command line: where it is, or a copy of its first documents."""
        data = replace(self.data, most=min(filter(None, (most, self.data.most)), default=None))
        source = data.path(name, split)
        if data.most is None:
            return source
        copy = self.folder / f"first-{data.most}" / name / split
        ids = {document.id for document in data.corpus(name, split)}

        def make() -> bytes:
            for file in source.rglob("*.*"):
                if file.relative_to(source).with_suffix("").as_posix() in ids:
                    write_atomically(copy / file.relative_to(source), file.read_bytes())
            for conf in source.parent.glob("*.conf"):
                shutil.copyfile(conf, copy.parent / conf.name)
            return b""

        once(copy.with_suffix(".done"), make)
        return copy


def run_parts(
    cli: argparse.ArgumentParser,
    parts: Mapping[str, Callable[[Work], None]],
    on_request: Collection[str] = (),
) -> None:
    cli.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    cli.add_argument("--work", type=Path, default=Path("out/work"), help="keeps what is finished")
    cli.add_argument("--reuse", action="store_true", help="accept work done by other code")
    cli.add_argument(
        "--ready", type=Path, default=resources.MODELS, help="holds cg.emdsl, pc.emdsl"
    )
    arguments = cli.parse_intermixed_args()
    if unknown := [name for name in arguments.parts if name not in parts]:
        cli.error(f"there is no part `{unknown[0]}`; the parts are {', '.join(parts)}")

    sources = [*sorted(Path(emdsl.__file__).parent.rglob("*.py")), resources.PARSER]
    code = digest(*(path.read_bytes() for path in sources)).encode()
    if once(arguments.work / "code", lambda: code).read_bytes() != code and not arguments.reuse:
        cli.error(
            f"the package has changed since {arguments.work} was begun. "
            "Name another --work folder, or pass --reuse if no result can have changed"
        )

    if arguments.documents:
        note(f"A trial on {arguments.documents} documents of each corpus: not for publication.")
    work = Work(Data(arguments.data, arguments.documents), arguments.work.resolve(), arguments)
    for name in arguments.parts or [name for name in parts if name not in on_request]:
        parts[name](work)
