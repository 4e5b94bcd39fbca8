"""Whether rules fit a parser, and whether a task's rules fit a model that is already trained."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any

from eventmine_dsl.errors import Diagnostic, Location, TaskError, did_you_mean
from eventmine_dsl.patterns import Check, Edge, Rule
from eventmine_dsl.task import Task
from eventmine_dsl.text.parsers import Parser

# The same constructions in Universal Dependencies, and in the older style of spaCy's English.
_SYNONYMS = (
    ("nsubj:pass", "nsubjpass"),
    ("csubj:pass", "csubjpass"),
    ("aux:pass", "auxpass"),
    ("obj", "dobj"),
    ("iobj", "dative"),
    ("acl:relcl", "relcl"),
    ("acl:relcl", "rcmod"),
    ("relcl", "rcmod"),
    ("nmod:poss", "poss"),
    ("compound:prt", "prt"),
    ("compound", "nn"),
    ("obl:agent", "agent"),
    ("obl", "prep"),
    ("nmod", "prep"),
    ("nmod", "pobj"),
    ("root", "ROOT"),
)
# What `parse` gives the inside of a name and a sentence's second root, whatever the parser.
_OWN = {"dep": {"compound", "punct", "dep"}, "tag": {"NN", "HYPH"}}
_NAMES = {"dep": "dependency label", "tag": "tag"}
_MUST_AGREE = {
    "gold": "GOLD types",
    "prediction": "PREDICTION types",
    "optional": "OPTIONAL types",
    "triggers": "TRIGGERS",
    "roles": "ROLES",
    "numbered": "numbered roles",
    "hedges": "hedges",
    "signatures": "signatures",
    "relations": "relations",
}


def unknown_labels(task: Task, parser: Parser) -> list[Diagnostic]:
    """An error for each dependency label and tag in the rules that the parser never gives."""

    @cache
    def known(attribute: str) -> set[str]:
        if attribute == "dep":
            return _OWN[attribute] | parser.dependency_labels
        return _OWN[attribute].union(parser.tags)

    return [
        Diagnostic(
            f"rule `{rule.name}` uses the {_NAMES[attribute]} `{value}`, "
            "which the parser never gives",
            location,
            _hint(value, known(attribute)),
        )
        for rule in task.rules
        for attribute, value, location in _labels(rule)
        if value not in known(attribute)
    ]


def require_known_labels(task: Task, parser: Parser) -> None:
    if problems := unknown_labels(task, parser):
        raise TaskError(problems)


def _labels(rule: Rule) -> Iterator[tuple[str, str, Location]]:
    for leaf in rule.leaves():
        if isinstance(leaf, Edge) and leaf.label is not None:
            yield "dep", leaf.label, leaf.location
        elif isinstance(leaf, Check) and leaf.attribute in _OWN:
            yield from ((leaf.attribute, value, leaf.location) for value in leaf.values)


def _hint(value: str, known: set[str]) -> str:
    synonyms = (other for pair in _SYNONYMS if value in pair for other in pair if other in known)
    if synonym := next(synonyms, None):
        route = ', as in `>prep ["of"] >pobj`' if synonym == "prep" else ""
        return f"this parser calls it `{synonym}`{route}"
    return did_you_mean(value, known) or f"it gives {', '.join(sorted(known))}"


def with_rules_of(trained: Task, other: Task, has_svms: bool) -> Task:
    """The trained task, with the other's rules in place of all but the `add` rules it learned."""
    problems = list(_differences(trained, other))
    learned = [rule for rule in trained.rules if rule.action == "add" and has_svms]
    meanings = [_meaning(rule, trained) for rule in learned]
    new = [rule for rule in other.rules if rule.action != "add" or not has_svms]
    problems += [
        Diagnostic(
            f"the model was not trained with the `add` rule `{rule.name}` as it is written here",
            rule.location,
            "an SVM must learn what an `add` rule is worth: train again, or make it a `force` rule",
        )
        for rule in other.rules
        if rule.action == "add" and has_svms and _meaning(rule, other) not in meanings
    ]
    if problems:
        raise TaskError(problems)
    # The model's dictionaries are also features, so the other task's go inside its rules.
    rules = [*learned, *(_spelt_out(rule, other, keeps_places=True) for rule in new)]
    return replace(trained, rules=tuple(sorted(rules, key=lambda rule: rule.name)))


def _differences(trained: Task, other: Task) -> Iterator[Diagnostic]:
    for field, what in _MUST_AGREE.items():
        ours, theirs = (_as_mapping(getattr(task, field)) for task in (trained, other))
        if names := sorted(n for n in {*ours, *theirs} if ours.get(n) != theirs.get(n)):
            listed = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
            yield Diagnostic(
                f"task `{other.name}` does not fit the model: their {what} differ in {listed}",
                hint=f"import the task that the model was trained with, `{trained.name}`, "
                "and add only rules and dictionaries; or train a model with this task",
            )
            return


def _as_mapping(declared: Any) -> dict[str, Any]:
    if isinstance(declared, dict):
        return {name: _unordered(value) for name, value in declared.items()}
    return dict.fromkeys(declared, True)


def _unordered(value: Any) -> Any:
    if is_dataclass(value):
        return tuple(_unordered(getattr(value, field.name)) for field in fields(value))
    return frozenset(map(_unordered, value)) if isinstance(value, tuple) else value


def _meaning(rule: Rule, task: Task) -> Rule:
    return _spelt_out(replace(rule, examples=()), task, keeps_places=False)  # type: ignore[no-any-return]


def _spelt_out(part: Any, task: Task, keeps_places: bool) -> Any:
    """A rule, or a part of one, with its dictionaries' entries in place of their names."""
    if isinstance(part, Location):
        return part if keeps_places else Location("")
    if isinstance(part, tuple):
        return tuple(_spelt_out(each, task, keeps_places) for each in part)
    if not is_dataclass(part) or isinstance(part, type):
        return part
    changes = {f.name: _spelt_out(getattr(part, f.name), task, keeps_places) for f in fields(part)}
    if isinstance(part, Check) and part.dictionary is not None:
        changes |= {"dictionary": None, "values": task.dictionaries[part.dictionary]}
    return replace(part, **changes)
