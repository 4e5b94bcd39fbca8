"""The pipeline's stages in order. Training and prediction both take this one path."""

from collections.abc import Collection
from functools import cache

import numpy as np

from eventmine_dsl import scoring
from eventmine_dsl.arrays import Bools, Floats, Ints, ranks
from eventmine_dsl.detectors import evidence
from eventmine_dsl.detectors.arguments import detect_arguments
from eventmine_dsl.detectors.combinations import (
    are_in_gold,
    canonical_order,
    enumerate_combinations,
    is_weak_variant,
    score_combinations,
)
from eventmine_dsl.detectors.entities import detect_entities
from eventmine_dsl.detectors.entity_hints import entity_hints
from eventmine_dsl.detectors.findings import Findings, Sources, Writer
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.hedge_rulings import hedge_hints, settle_hedges
from eventmine_dsl.detectors.hedges import detect_hedges
from eventmine_dsl.detectors.lexicon import precedents
from eventmine_dsl.detectors.loop import Judge, Truth
from eventmine_dsl.detectors.nesting import Events, nest
from eventmine_dsl.detectors.relations import detect_relations
from eventmine_dsl.detectors.rulings import Marks, Rulings
from eventmine_dsl.detectors.track_record import tempered
from eventmine_dsl.detectors.triggers import detect_triggers
from eventmine_dsl.features.events import patterns
from eventmine_dsl.features.scene import Combinations, Scene
from eventmine_dsl.learning.ranker import as_margin, from_margin, log_odds_of, probability
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import CERTAIN, Mentions, place
from eventmine_dsl.text.parse import Parse, parse
from eventmine_dsl.text.parsers import Parser
from eventmine_dsl.text.tokens import Tokens

_MOSTLY_ARGUMENTS = 0.88
_FORCED_LOG_ODDS = 5.0
_LOWEST_CALIBRATED = 0.15


def find_names(task: Task, tokens: Tokens, judge: Judge, supplied: Collection[str]) -> Mentions:
    """The mentions known before parsing: those given, and the entities that stand on their own."""
    given = place(tokens, tokens.documents, task.types)
    given = given[ranks(given.key) == 0]
    if not judge.has_svms:
        return given
    types = _types_to_find(task, judge, early=True)
    present = [{*supplied, *(mention.type for mention in d.mentions)} for d in tokens.documents]
    wanted = np.array([[name not in has for name in types] for has in present], bool)
    if not wanted.any():
        return given
    judge.hints |= entity_hints(task, tokens, given, types)
    return given + detect_entities(task, tokens, judge, types, given, wanted)


def parse_with_names(task: Task, parser: Parser, tokens: Tokens, names: Mentions) -> Parse:
    is_entity = np.array([name in task.entities for name in task.types], bool)
    return parse(parser, tokens, names[is_entity[names.type] & task.options.collapse_entities])


def find_events(graph: EventGraph, parsed: Parse, names: Mentions, judge: Judge) -> Findings:
    """Each stage is its SVM, if the model has any, and then the rules' verdicts."""
    task = graph.task
    scene = Scene(task, parsed, parsed.with_heads(names))
    rules = Rulings(graph, scene, judge)
    if judge.has_svms:
        types = _types_to_find(task, judge, early=False)
        scene.mentions += detect_triggers(scene, judge, types, rules.trigger_hints())
    rules.settle_mentions()

    if judge.has_svms:
        scene.links = detect_arguments(scene, judge, graph, *rules.link_proposals())
    scene.links = rules.with_forced_links(scene.links)
    scene.links = scene.links[canonical_order(scene)]

    x, marks, margin = _combinations(scene, judge, graph, rules)
    if judge.has_svms and judge.options.ranker:
        values = rules.evidence(evidence.about_combinations(scene, x, margin), x, marks)
        events = _ranked(scene, judge, x, values, marks)
    else:
        events = nest(scene, judge, x, np.where(marks.is_forced, 1, from_margin(margin[:, 0])))
    events = events.with_forced(marks.is_forced[events.combination])

    hedges = hedge_rules = relations = None
    if judge.has_svms and task.hedges:
        hedges = detect_hedges(scene, judge, graph, x, events, hedge_hints(task, rules.verdicts))
    if any(rule.kind == "hedge" for rule in task.rules):
        hedges, hedge_rules = settle_hedges(scene, rules, x, events, hedges)
    if judge.has_svms and task.relations:
        relations = detect_relations(scene, judge, graph, x, events)
    sources = Sources(rules.verdicts, rules.binding, marks.rule, hedge_rules)
    return Findings(scene, x, events, hedges, relations, sources)


def _combinations(
    scene: Scene, judge: Judge, graph: EventGraph, rules: Rulings
) -> tuple[Combinations, Marks, Floats]:
    """Those that go on, with their margins."""
    x, marks, hints = rules.with_combinations(enumerate_combinations(scene, judge, graph))
    margin, selected = np.zeros((len(x), 1), np.float32), np.zeros(len(x), bool)
    if judge.has_svms:
        margin, selected = score_combinations(scene, judge, x, hints)
        selected |= marks.is_proposed & np.isfinite(margin[:, 0]) & judge.options.ranker
    margin[marks.is_forced] = CERTAIN
    kept = (selected | marks.is_forced) & ~marks.is_vetoed
    return x[kept], marks[kept], margin[kept]


def _ranked(scene: Scene, judge: Judge, x: Combinations, values: Floats, marks: Marks) -> Events:
    """Rank the combinations; nest them; then rank each event, knowing how the others fared."""
    head, is_forced = scene.mentions.head[x.trigger], marks.is_forced

    def ranked(name: str, values: Floats, rows: Ints, rule: Ints, truth: Truth) -> Floats:
        log_odds = judge.rank(name, values, head[rows], truth, lambda gold: is_forced[rows])
        return tempered(scene.task, judge, name, log_odds, rule, head[rows], truth)

    def is_in_gold(gold: Gold) -> Bools:
        return are_in_gold(scene, x, gold)

    document = scene.tokens.document[head]
    known = precedents(judge, "combination", patterns(scene, x), document, is_in_gold)
    values = np.hstack([values, known])
    rule = np.where(marks.is_unaided, marks.rule, -1)
    log_odds = ranked("combination", values, np.arange(len(x)), rule, is_in_gold)
    log_odds[is_forced] = _FORCED_LOG_ODDS
    likelihood = probability(log_odds)
    events = nest(scene, judge, x, likelihood * ~is_weak_variant(scene, x, likelihood))
    own = events.combination

    @cache
    def is_right(gold: Gold) -> Bools:
        writer = Writer(Findings(scene, x, events), 0)
        pairs = zip(gold.documents, writer.documents(), strict=True)
        right = [scoring.judge(scene.task, expected, answer).right for expected, answer in pairs]
        owners = enumerate(document[own].tolist())
        return np.array([writer.event_ids[row] in right[d] for row, d in owners], bool)

    values = evidence.about_events(scene, x, values, log_odds, events)
    throughout = events.no_surer_than_children(marks.is_unaided[own].astype(np.float32)).confidence
    log_odds = ranked("event", values, own, np.where(throughout, rule[own], -1), is_right)
    events = events.no_surer_than_children(np.where(is_forced[own], 1, probability(log_odds)))

    # Rankers are too sure of themselves on a small corpus; a line through their output is not.
    margin = as_margin(log_odds_of(events.confidence))[:, None].astype(np.float32)
    is_extreme = is_forced[own] | (events.confidence < _LOWEST_CALIBRATED)
    log_odds = judge.rank("calibration", margin, head[own], is_right, lambda gold: is_extreme)
    return events.no_surer_than_children(np.where(is_forced[own], 1, probability(log_odds)))


def _types_to_find(task: Task, judge: Judge, early: bool) -> list[str]:
    """Entities are found before parsing, unless they are annotated only as events' arguments."""

    def is_early(gold: Gold) -> Bools:
        type_, size = gold.mentions.type, len(task.types)
        used = np.bincount(type_, np.isin(gold.referent, gold.events[2]), size)
        stands_alone = used < _MOSTLY_ARGUMENTS * np.bincount(type_, minlength=size)
        alone = {name for name, stands in zip(task.types, stands_alone, strict=True) if stands}
        return np.array(
            [t in task.optional or (t in alone and t in task.entities) for t in task.types], bool
        )

    table = judge.recall("found before parsing", is_early)
    return [
        t
        for t, first in zip(task.types, table, strict=True)
        if first == early and t not in task.gold
    ]
