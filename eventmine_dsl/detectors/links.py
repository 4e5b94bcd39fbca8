"""Finding links between two mentions: the machinery of both arguments and relations."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, any_in_row, join, ranks
from eventmine_dsl.detectors import evidence
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.hints import NO_HINTS, Hints
from eventmine_dsl.detectors.lexicon import precedents
from eventmine_dsl.detectors.loop import Aside, Judge, Question
from eventmine_dsl.features.pairs import Ends, patterns
from eventmine_dsl.features.scene import Links, Pairs, Scene
from eventmine_dsl.learning.ranker import as_margin
from eventmine_dsl.task import Task
from eventmine_dsl.text.symbols import Symbols, mix

_FLOOR = -0.6
_COST = 1.4
_RANKED_FLOOR = -1.05  # a probability of 4%
MAX_PAIRS = 60  # for one trigger: the nearest are kept


def lookup_table(
    task: Task, names: Sequence[str], triples: Iterable[tuple[str, str, str]]
) -> Bools:
    """By source type, target type and name: whether the graph has that edge."""
    type_, name = ({s: i for i, s in enumerate(strings)} for strings in (task.types, names))
    table = np.zeros((len(type_), len(type_), len(name)), bool)
    for source, middle, target in triples:
        table[type_[source], type_[target], name[middle]] = True
    return table


def pairs_in_sentences(scene: Scene, judge: Judge, allowed: Bools) -> Pairs:
    """Every two mentions of a sentence whose types the table allows."""
    mentions = scene.mentions
    sentence = scene.tokens.sentence[mentions.head]
    sources = np.flatnonzero(any_in_row(any_in_row(allowed))[mentions.type])
    rows, target = join(sentence[sources], sentence)
    pairs = Pairs(sources[rows], target)
    is_allowed = any_in_row(allowed)[mentions.type[pairs.source], mentions.type[pairs.target]]
    pairs = pairs[is_allowed & (pairs.source != pairs.target)]
    a, b = mentions.head[pairs.source], mentions.head[pairs.target]
    distance = scene.paths.distance(a, b)
    near = distance <= judge.options.longest_path
    is_kept = ranks(pairs.source[near], (distance * 256 + np.abs(a - b))[near]) < MAX_PAIRS
    judge.count(f"pairs dropped beyond a mention's nearest {MAX_PAIRS}", (~is_kept).sum())
    return pairs[near][is_kept]


@dataclass(frozen=True)
class Choices:
    """The links to choose from: each is a row of `pairs`, a role, and the label that scores it."""

    pairs: Pairs
    row: Ints
    role: Ints
    label: Ints
    labels: Sequence[str]
    detected: int  # the scene's later mentions are gold ones that were missed
    gold_keys: Callable[[Gold], Symbols]


def are_right(scene: Scene, links: Links, gold: Gold, gold_keys: Symbols) -> Bools:
    referent = gold.identify(scene.mentions, len(scene.names))
    return np.isin(mix(referent[links.source], links.role, referent[links.target]), gold_keys)


def judge_links(
    stage: str,
    scene: Scene,
    judge: Judge,
    choices: Choices,
    hints: Hints = NO_HINTS,
    proposed: Links | None = None,
) -> Links:
    """The links that go on.

    Under a ranker, each label learns only from pairs of right mentions, so that it learns syntax
    and not the mistakes of the stage before. An aside and the ranker then weigh those mistakes.
    """
    pairs, row, label = choices.pairs, choices.row, choices.label
    links = Links(pairs.source[row], pairs.target[row], choices.role, np.zeros(len(row)))
    is_missed = np.maximum(pairs.source, pairs.target) >= choices.detected

    def cells(chosen: Bools | slice) -> Bools:
        table = np.zeros((len(pairs), len(choices.labels)), bool)
        table[row[chosen], label[chosen]] = True
        return table

    def truth(gold: Gold) -> Bools:
        return cells(are_right(scene, links, gold, choices.gold_keys(gold)))

    def has_wrong_end(gold: Gold) -> Bools:
        is_wrong = gold.identify(scene.mentions, len(scene.names)) < 0
        return (is_wrong[pairs.source] | is_wrong[pairs.target])[:, None]

    ends = Ends.of(scene, pairs)
    question = Question(
        stage,
        "pair",
        scene,
        ends,
        ends.a,
        choices.labels,
        cells(slice(None)),
        truth,
        floor=_FLOOR,
        cost=_COST,
        place=mix(scene.tokens.start[ends.a], scene.tokens.start[ends.b]),
        kind=ends.a_kind,
        extra=hints.features(mix(pairs.source, pairs.target)),
    )
    if judge.options.ranker:
        linked = Aside("(any link)", lambda gold: any_in_row(truth(gold)), lambda gold: is_missed)
        question = replace(question, unsure=has_wrong_end, asides=[linked])
    answer = judge.ask(question)
    links, selected = replace(links, margin=answer.margins[row, label]), answer.selected[row, label]
    if not judge.options.ranker:
        return links[selected]

    is_proposed = np.zeros(len(links), bool)
    if proposed is not None:
        is_proposed = np.isin(links.key, proposed.key) & np.isfinite(links.margin)
    kept = (selected | is_proposed) & ~is_missed[row]
    found = links[kept]
    anchor = ends.a[row[kept]]

    def is_right(gold: Gold) -> Bools:
        return are_right(scene, found, gold, choices.gold_keys(gold))

    keys = patterns(scene, Ends.of(scene, found), found.role)
    values = [
        evidence.about_links(scene, found, answer.asides[row[kept], 0], stage == "relation"),
        precedents(judge, stage, keys, scene.tokens.document[anchor], is_right),
    ]
    log_odds = judge.rank(stage, np.hstack(values), anchor, is_right)
    found = replace(found, margin=as_margin(log_odds))
    return found[(found.margin > _RANKED_FLOOR) | is_proposed[kept]]
