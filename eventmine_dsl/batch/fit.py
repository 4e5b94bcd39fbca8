"""Checks, made before the slow work starts, that the input gives the model what it needs."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice

from eventmine_dsl.batch.inputs import Input, items_of, read_item
from eventmine_dsl.batch.settings import BatchSettings
from eventmine_dsl.errors import DataError, Diagnostic, TaskError, did_you_mean
from eventmine_dsl.formats.bulk import Record
from eventmine_dsl.task import Task

DOCUMENTS_PROBED = 10_000
RECORDS_PROBED_FOR_SPELLING = 200


def check_map(task: Task, type_map: Mapping[str, str]) -> None:
    taken = sorted({*task.gold, *task.optional})
    listing = f"the types that it takes are: {', '.join(taken) or 'none'}"
    problems = []
    for source, target in type_map.items():
        if target in task.prediction and target not in taken:
            message = f"--map {source}={target}: the model finds `{target}` itself"
            problems.append(Diagnostic(f"{message}, and takes none as given", hint=listing))
        elif target not in taken:
            message = f"--map {source}={target}: the model has no type `{target}`"
            problems.append(Diagnostic(message, hint=did_you_mean(target, taken) or listing))
    if problems:
        raise TaskError(problems)


def check_map_spelling(inputs: Iterable[Input], settings: BatchSettings) -> None:
    """A misspelt type would lose the input's entities, and stop the model finding its own."""
    missing, seen = set(settings.type_map), set[str]()
    for item in islice(items_of(inputs), RECORDS_PROBED_FOR_SPELLING):
        if not missing - seen:
            return
        if document := read_item(item, settings.keep_references).document:
            seen.update(mention.type for mention in document.mentions)
    problems = [
        Diagnostic(
            f"--map {source}={target}: the input spells this type `{theirs}`",
            hint=f"write --map {shlex.quote(f'{theirs}={target}')}",
        )
        for source, target in settings.type_map.items()
        for theirs in sorted(seen - {*settings.type_map, *settings.type_map.values()})
        if source not in seen and _spelling(source) == _spelling(theirs)
    ]
    if problems:
        raise DataError(problems)


def _spelling(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold().removesuffix("s")


def check_gold_is_supplied(
    task: Task, inputs: Iterable[Input], settings: BatchSettings, from_answers: Collection[str]
) -> None:
    """Reads up to the first mention of a GOLD type, and raises if there is none."""
    if not task.gold:
        return
    others: Counter[str] = Counter()
    layouts = set()
    annotated = 0
    for entry in inputs:
        for item in items_of([entry], from_answers):
            if isinstance(item, Record) and item.format == "PubMed XML":  # it has no entities
                layouts.add("bulk")
                break
            if document := read_item(item, settings.keep_references).document:
                types = [settings.type_map.get(m.type, m.type) for m in document.mentions]
                if any(name in task.gold for name in types):
                    return
                layouts.add(document.layout)
                others.update(types)
                annotated += bool(types)
            if annotated == DOCUMENTS_PROBED:
                raise _no_gold(task, others, f"the first {annotated:,} annotated documents have")
    # An empty .a1 says that there are no entities, rather than that nobody looked for them.
    if others or (layouts and "a2" not in layouts):
        raise _no_gold(task, others, "the input has")


def map_advice(task: Task, theirs: Collection[str]) -> str:
    """The --map to try for the input's types, by the words of their names."""
    taken = sorted({*task.gold, *task.optional})
    if not (taken and theirs):
        return ""
    options, unmatched = [], []
    for name in sorted(theirs):
        if close := [ours for ours in taken if _suits(name, ours, task)]:
            options += ["--map", f"{name}={min(close, key=len)}"]
        else:
            unmatched.append(name)
    advice = [f"add {shlex.join(options)}"] if options else []
    if unmatched:
        advice.append(
            f"rename {', '.join(unmatched)} with --map THEIRS=MODELS if a type means the same "
            f"(the model takes {', '.join(taken)})"
        )
    return "; ".join(advice)


def _suits(theirs: str, ours: str, task: Task) -> bool:
    """A narrower type, given as an OPTIONAL one, would stop the model finding the rest of it."""
    return _words(theirs) <= _words(ours) or (ours in task.gold and _words(ours) <= _words(theirs))


def _words(name: str) -> set[str]:
    return set(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]", " ", name).lower().split()) or {name}


def _no_gold(task: Task, others: Collection[str], subject: str) -> DataError:
    advice = map_advice(task, [name for name in others if name not in task.types])
    return no_gold(task, others, subject, advice or "give the entities")


def no_gold(task: Task, others: Collection[str], subject: str, fix: str) -> DataError:
    found = f"only {', '.join(sorted(others))}" if others else "no entities"
    return DataError(
        f"the model needs entities of its GOLD types ({', '.join(task.gold)}), "
        f"but {subject} {found}",
        f"{fix}; or use a model that finds entities itself, whose types are OPTIONAL or "
        "PREDICTION: draft its task with `emdsl init --raw`, and train again",
    )
