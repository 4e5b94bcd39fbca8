"""Working with a task's rules: extracting by them alone, checking them, and measuring them."""

from collections.abc import Iterator
from dataclasses import replace

from eventmine_dsl.annotations import Document, Mention
from eventmine_dsl.detectors.loop import Knowledge
from eventmine_dsl.errors import Diagnostic, TaskError
from eventmine_dsl.patterns import Example
from eventmine_dsl.pipeline import Model
from eventmine_dsl.records import TrainingRecord
from eventmine_dsl.rules.fit import require_known_labels, unknown_labels
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.task import Task
from eventmine_dsl.text.parsers import load_parser


def rules_only(task: Task) -> Model:
    """A model that was never trained. What its `add` rules propose is accepted."""
    if not any(rule.action != "veto" for rule in task.rules):
        has = "only `veto` rules" if task.rules else "no rules"
        raise TaskError(
            f"task `{task.name}` has {has}, so it finds nothing without training",
            hint="give an annotated corpus with --train DIR, or write `force` or `add` rules",
        )
    model = _untrained(task)
    require_known_labels(task, model.parser)
    return model


def _untrained(task: Task) -> Model:
    task = replace(task, options=replace(task.options, stacking=(), covariate_shift=False))
    parser = load_parser(task.options.parser)
    return Model(compile_graph(task), parser, Knowledge(), TrainingRecord())


def check_rules(task: Task) -> list[Diagnostic]:
    """Labels and tags that the task's parser never gives; if there are none, examples that fail."""
    if not task.rules:
        return []
    model = _untrained(task)
    return unknown_labels(task, model.parser) or list(_failed_examples(model))


def _failed_examples(model: Model) -> Iterator[Diagnostic]:
    """All the rules run on each example, whose marked mentions are given whatever their types."""
    rules = model.task.rules
    examples = [(i, example) for i, rule in enumerate(rules) for example in rule.examples]
    if not examples:
        return
    findings, _ = model.analyse([_document(example) for _, example in examples])
    assert findings.verdicts is not None
    document = findings.scene.tokens.document
    fired = {(v.rule, int(document[v.head])): v for v in findings.verdicts.items}
    for place, (i, example) in enumerate(examples):
        if (i, place) not in fired:
            yield Diagnostic(
                f"rule `{rules[i].name}` does not match its example",
                example.location,
                "mark the mentions that it needs as {text|Type}, triggers too; "
                "`emdsl explain` shows the words, lemmas and paths that rules see",
            )


def _document(example: Example) -> Document:
    mentions = (
        Mention(f"T{i}", type_, ((start, end),))
        for i, (start, end, type_) in enumerate(example.mentions, 1)
    )
    return Document("example", example.text, tuple(mentions))
