"""Working with a task's rules: extracting by them alone, checking them, and measuring them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from eventmine_dsl.annotations import Document, Mention
from eventmine_dsl.detectors.audit import Audit
from eventmine_dsl.detectors.entity_hints import needs_parse
from eventmine_dsl.detectors.loop import Judge, Knowledge
from eventmine_dsl.errors import Diagnostic, TaskError
from eventmine_dsl.patterns import Example, Rule
from eventmine_dsl.pipeline import Model, given_part, in_batches
from eventmine_dsl.records import TrainingRecord
from eventmine_dsl.reports.rule_table import RuleRow, RuleTable
from eventmine_dsl.rules.fit import require_known_labels, unknown_labels
from eventmine_dsl.rules.notation import spelled_out
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.structure.validate import conform
from eventmine_dsl.task import Task
from eventmine_dsl.text.parse import Parse
from eventmine_dsl.text.parsers import load_parser
from eventmine_dsl.text.tokens import tokenise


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
    parse, document = findings.scene.parse, findings.scene.tokens.document
    fired = {(v.rule, int(document[v.head])) for v in findings.verdicts}
    for place, (i, example) in enumerate(examples):
        if (i, place) not in fired:
            yield Diagnostic(
                f"rule `{rules[i].name}` does not match its example",
                example.location,
                f"rules see it as: {spelled_out(parse, np.flatnonzero(document == place))}. "
                "Mark the mentions that the rule needs as {text|Type}, triggers too",
            )


def _document(example: Example) -> Document:
    mentions = (
        Mention(f"T{i}", type_, ((start, end),))
        for i, (start, end, type_) in enumerate(example.mentions, 1)
    )
    return Document("example", example.text, tuple(mentions))


def rule_warnings(model: Model) -> list[Diagnostic]:
    """A warning for each `add` rule that proposes what the model's SVMs cannot accept."""
    return [
        Diagnostic(
            f"the `add` rule `{rule.name}` cannot help where {reason}",
            rule.location,
            "annotate some examples, or make it a `force` rule",
            "warning",
            cause="add rule without a label",
        )
        for rule in model.task.rules
        if (reason := _obstacle(model, rule))
    ]


def _obstacle(model: Model, rule: Rule) -> str:
    labels = {s: set(d.classifier.labels) for s, d in model.knowledge.detectors.items()}
    if rule.action != "add" or not labels:
        return ""
    known = {*model.task.gold, *labels["trigger"], *labels.get("entity_span", ())}
    wanted = list(rule.targets)
    if rule.kind == "hedge":
        known = labels["hedge"]
        wanted = [name if rule.value is None else f"{name}={rule.value}" for name in wanted]
    missing = [name for name in wanted if name not in known]
    roles = {role for _, role, _ in model.graph.pairs}
    missing += sorted({capture.role for capture in rule.captures} - roles)
    if missing:
        return f"no SVM has the label: {', '.join(missing)}"
    if needs_parse(rule) and (early := labels.get("entity_span", set()) & {*rule.targets}):
        return f"it needs the parse, and {', '.join(sorted(early))} is found before parsing"
    return ""


def rule_table(model: Model, gold_documents: Iterable[Document]) -> RuleTable:
    """How often each rule matched, was right, and changed what the SVMs would have said."""
    counts: Counter[tuple[int, str]] = Counter()
    for batch in in_batches(conform(model.graph, document)[0] for document in gold_documents):
        counts.update(_outcomes(model, batch) if model.task.rules else ())
    rows = []
    for i, rule in enumerate(model.task.rules):
        can_overrule = rule.action != "add" and bool(model.knowledge.detectors)
        overruled, rightly = (
            counts[i, s] if can_overrule else None for s in ("overruled", "rightly")
        )
        remark = _obstacle(model, rule) if counts[i, "fired"] else "never matched"
        fired, right = counts[i, "fired"], counts[i, "right"]
        rows.append(RuleRow(rule.name, rule.action, fired, right, overruled, rightly, remark))
    return RuleTable(tuple(rows))


def _outcomes(model: Model, gold: Sequence[Document]) -> Iterator[tuple[int, str]]:
    task, threshold = model.task, model.record.threshold
    tokens = tokenise([given_part(task, d) for d in gold], model.parser.token_edges)
    parses: dict[str, Parse] = {}
    findings = unruled = model.walk(tokens, Judge(task.options, model.knowledge, None), (), parses)
    if model.knowledge.detectors and any(rule.action != "add" for rule in task.rules):
        svms = model.with_rules(replace(task, rules=()))
        unruled = svms.walk(tokens, Judge(task.options, model.knowledge, None), (), parses)
    expected, output, by_svms = (
        Audit(findings, documents)
        for documents in (gold, findings.documents(threshold), unruled.documents(threshold))
    )
    for verdict in findings.verdicts:
        rule = task.rules[verdict.rule]
        if rule.kind == "hedge" and not output.has_mention(verdict):
            continue
        wanted = rule.action != "veto"
        right, overruled = expected.has(verdict) == wanted, by_svms.has(verdict) != wanted
        holds = {
            "fired": True,
            "right": right,
            "overruled": overruled,
            "rightly": right and overruled,
        }
        yield from ((verdict.rule, outcome) for outcome in holds if holds[outcome])
