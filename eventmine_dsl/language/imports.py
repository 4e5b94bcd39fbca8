"""Finds task files, and gathers the statements of a task and all that it imports."""

from collections import defaultdict
from collections.abc import Iterator
from os.path import expanduser, isfile, normpath, realpath
from pathlib import Path

from eventmine_dsl.errors import Location
from eventmine_dsl.language.source import Phrase, Report, Source, Word
from eventmine_dsl.language.syntax import parse
from eventmine_dsl.resources import TASKS

MAX_TASK_BYTES = 10 * 2**20
TOO_LARGE = "the task is larger than the limit of 10 MB"
TOO_LARGE_HINT = 'keep long word lists in files of their own: `dictionary d = file("d.txt")`'

# By kind. Imported statements come before their importer's.
Statements = dict[str, list[Phrase]]


def bundled_tasks() -> tuple[str, ...]:
    """The names that `load_task` and `import` know."""
    return tuple(sorted(path.stem for path in TASKS.glob("*.task")))


def path_of(word: Word) -> Path:
    """A path, taken relative to the file that wrote it."""
    return word.source.folder / expanduser(word.text.replace("\0", "\ufffd"))  # noqa: PTH111


def read_text(path: Path, report: Report, wanted_at: Word | None) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        at = Location(str(path), error.object.count(b"\n", 0, error.start) + 1)
        report.error("the file is not UTF-8 text", at, "save it as UTF-8", also=wanted_at)
    except OSError as error:
        report.error(f"cannot read `{path}`: {error.strerror}", wanted_at)
    return None


def is_file(path: Path, what: str, report: Report, wanted_at: Word) -> bool:
    """Only ordinary files are read: a device or a pipe might never end."""
    if isfile(path):  # noqa: PTH113 (Path.is_file raises on names that are too long)
        return True
    hint = f"paths are relative to the file that writes them; this one means `{path}`"
    report.error(f"cannot find the {what} {wanted_at}", wanted_at, hint)
    return False


def source_of(text: str, label: str, folder: Path) -> Source:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Source(label, folder, text.split("\n"))


def read_source(path: Path, report: Report, wanted_at: Word | None = None) -> Source | None:
    if path.suffix == ".emdsl":
        hint = "give the .task file that it was trained with"
        report.error("this is a model, and a task is needed", Location(str(path)), hint, wanted_at)
        return None
    if path.stat().st_size > MAX_TASK_BYTES:
        report.error(TOO_LARGE, Location(str(path)), TOO_LARGE_HINT, also=wanted_at)
        return None
    text = read_text(path, report, wanted_at)
    label = path.name if path.parent == TASKS else normpath(path)
    return None if text is None else source_of(text, label, path.parent)


def gather(root: Source, root_path: Path | None, report: Report) -> Statements:
    """Loads each file once. A file outranks what it imports, and a later import an earlier one."""
    gathered: Statements = defaultdict(list)
    done: set[str] = set()
    loading: dict[str, tuple[Source, list[Phrase], Iterator[Word]]] = {}

    def enter(key: str, source: Source) -> None:
        statements = list(parse(source, report))
        loading[key] = source, statements, (s[0] for s in statements if s.kind == "import_")

    enter(realpath(root_path) if root_path else "", root)
    while loading:
        key, (source, statements, imports) = next(reversed(loading.items()))
        word = next(imports, None)
        if word is None:
            del loading[key]
            done.add(key)
            source.rank = len(done)
            for statement in statements:
                gathered[statement.kind].append(statement)
        elif not (path := _locate(word, report)):
            report.unread_import = True
        elif (target := realpath(path)) in loading:
            chain = [loading[k][0].label for k in (*loading, target)][[*loading].index(target) :]
            hint = "move what they share to a file that both import"
            report.error(f"imports form a cycle: {' -> '.join(chain)}", word, hint)
        elif target not in done:
            if imported := read_source(path, report, word):
                enter(target, imported)
            else:
                report.unread_import = True
    return gathered


def _locate(word: Word, report: Report) -> Path | None:
    if word.kind == "STRING":
        path = path_of(word)
        return path if is_file(path, "task file", report, word) else None
    if word.text in bundled_tasks():
        return TASKS / f"{word.text}.task"
    quoted = f'to import a file, put its path in quotes: `import "{word.text}"`'
    close = None if word.text.endswith(".task") else report.suggest(word.text, bundled_tasks())
    report.error(f"there is no bundled task {word}", word, close or quoted)
    return None
