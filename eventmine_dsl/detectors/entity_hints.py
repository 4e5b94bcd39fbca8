"""What `add` rules tell the detector of entities, which runs before there is a parse."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eventmine_dsl.arrays import spread
from eventmine_dsl.detectors.hints import Hints
from eventmine_dsl.patterns import Check, Rule
from eventmine_dsl.rules.referee import Referee
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.parse import Parse
from eventmine_dsl.text.parsers import Column
from eventmine_dsl.text.symbols import mix, symbols
from eventmine_dsl.text.tokens import Tokens


def needs_parse(rule: Rule) -> bool:
    plain = ("word", "text", "stem", "type")
    return not all(isinstance(leaf, Check) and leaf.attribute in plain for leaf in rule.leaves())


def entity_hints(
    task: Task, tokens: Tokens, given: Mentions, types: Sequence[str]
) -> dict[str, Hints]:
    """For the stages that score tokens and spans, by their places in the text."""
    rules = tuple(
        rule
        for rule in task.rules
        if (rule.action, rule.kind) == ("add", "entity") and not needs_parse(rule)
        if not set(types).isdisjoint(rule.targets)
    )
    if not rules:
        return {}
    own, blank = np.arange(len(tokens)), Column([""], np.zeros(len(tokens), np.int64))
    unparsed = Parse(tokens, own, blank, blank, blank, blank, own)
    task = replace(task, rules=rules)
    referee = Referee(compile_graph(task), unparsed, np.zeros(len(rules), bool), Counter())
    # Supplied answers to this very question must not show in its features.
    said = referee.proposals(given[~np.isin(given.type, [*map(task.types.index, types)])])
    row, token = spread(said.first, said.last + 1)
    edges = token == said.first[row], token == said.last[row]
    span = mix(tokens.start[said.first], tokens.end[said.last])
    return {
        "entity_token": Hints.of(task, mix(tokens.start[token]), said.rule[row], *edges),
        "entity_span": Hints.of(task, span, said.rule, symbols(task.types)[said.type]),
    }
