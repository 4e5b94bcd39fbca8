"""Turns a task's source into a `Task`, or into every reason why it is not one."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike, fspath
from os.path import isdir, isfile
from pathlib import Path

from eventmine_dsl.errors import Location, TaskError, did_you_mean
from eventmine_dsl.language import conventions, declarations, imports, settings
from eventmine_dsl.language.names import Names
from eventmine_dsl.language.rules import rules
from eventmine_dsl.language.source import Report, Source
from eventmine_dsl.resources import TASKS
from eventmine_dsl.task import Task


def load_task(task: str | PathLike[str], overrides: Sequence[str] = ()) -> Task:
    """Compiles a file, or the bundled task of that name. Each override is `KEY=VALUE`."""
    path = _find(fspath(task))
    report = Report()
    source = imports.read_source(path, report)
    report.raise_errors()
    assert source is not None
    return _compile(source, path, path.stem, overrides, report)


def compile_task(
    source: str,
    name: str = "task",
    folder: str | PathLike[str] = ".",
    overrides: Sequence[str] = (),
) -> Task:
    """Compiles text as if it were the file `name`.task in `folder`."""
    label = f"{name}.task"
    if len(source.encode(errors="replace")) > imports.MAX_TASK_BYTES:
        raise TaskError(imports.TOO_LARGE, imports.TOO_LARGE_HINT, Location(label))
    return _compile(imports.source_of(source, label, Path(folder)), None, name, overrides, Report())


def _find(name: str) -> Path:
    bundled = imports.bundled_tasks()
    if name in bundled:
        return TASKS / f"{name}.task"
    if isfile(name):  # noqa: PTH113 (Path.is_file raises on names that are too long)
        return Path(name)
    listed = f"the bundled tasks are {', '.join(bundled)}"
    if isdir(name):  # noqa: PTH112
        hint = f"`emdsl init {name} -o my.task` drafts a task from a corpus; {listed}"
        raise TaskError(f"`{name}` is a folder, not a task", hint)
    nearby = [str(path) for path in Path().glob("*.task")]
    close = did_you_mean(name, [*bundled, *nearby])
    raise TaskError(f"there is no task file or bundled task `{name}`", close or listed)


def _compile(
    source: Source, path: Path | None, name: str, overrides: Sequence[str], report: Report
) -> Task:
    statements = imports.gather(source, path, report)
    names = Names(statements, report)
    options, written = settings.options(statements["option"], overrides, report)
    signatures = declarations.signatures(statements["signature"], names)
    hedges = declarations.hedges(statements["hedges"], names)
    nested = names.lists["NESTED"]

    def supplied(supply: str) -> tuple[str, ...]:
        return tuple(name for name in names.sets["Any"] if names.supply.get(name) == supply)

    task = Task(
        name=name,
        gold=supplied("GOLD"),
        prediction=supplied("PREDICTION"),
        optional=supplied("OPTIONAL"),
        triggers=tuple(names.triggers),
        roles=tuple(names.roles),
        numbered=tuple(names.numbered),
        sets=names.sets,
        generalisations=declarations.generalisations(statements["generalise"], names),
        signatures=signatures,
        relations=declarations.relations(statements["relation"], names),
        hedges=hedges,
        dictionaries=settings.dictionaries(
            statements["dictionary"], written.get("dictionaries", []), report
        ),
        options=options,
        categories=conventions.categories(statements["score"], names),
        paired=conventions.paired(statements["pair"], names),
        nested_roles=tuple(names.as_roles(nested)) if nested else None,
        aliases=conventions.aliases(statements["alias"], names),
        subtasks=conventions.subtasks(statements["subtask"], names),
        edges=conventions.edges(statements["edge"], names, signatures),
        marks=conventions.marks(statements["mark"], names, hedges),
    )
    task = replace(task, rules=rules(statements["rule"], names, task))
    # Some bundled files only hold conventions or options for others to import.
    if report.is_clean and not (path and path.resolve().parent == TASKS):
        _check_lists(names, source)
    report.raise_errors()
    return task


def _check_lists(names: Names, source: Source) -> None:
    own_roles = [word for word in names.lists["ROLES"] if word.source is source]
    if not names.types:
        hint = "list them after GOLD, PREDICTION, TRIGGERS and ROLES, or draft with `emdsl init`"
        names.report.error("the task declares no types", Location(source.label), hint)
    elif own_roles and not names.triggers and not names.relations:
        hint = "list the event types after TRIGGERS"
        names.report.error("the task has roles but no event types", own_roles[0], hint)
