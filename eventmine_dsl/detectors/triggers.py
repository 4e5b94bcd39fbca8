"""The trigger/entity detector: which words head a mention, and how far each mention reaches."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from eventmine_dsl.arrays import Bools, Ints, ints, pick, ranks, spread
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.hints import NO_HINTS, Hints
from eventmine_dsl.detectors.loop import Judge, Question
from eventmine_dsl.features.scene import Scene
from eventmine_dsl.features.triggers import Extensions
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.symbols import Symbols, mix

_FLOOR = -0.6
_COST = 1.4
_MOST_TYPES = 3  # on one word
_COMMON = 4  # a word seen this often, and never as a head, is no candidate
_RAREST_SHARE = 0.005
_LONGEST_REACH = 12


def detect_triggers(
    scene: Scene, judge: Judge, types: Sequence[str], hints: Hints = NO_HINTS
) -> Mentions:
    """Mentions of the given types."""
    type_index = ints([scene.task.types.index(name) for name in types])
    is_proposed = hints.covers(mix(np.arange(len(scene.tokens))))
    at = np.flatnonzero(_is_candidate(scene, judge, type_index) | is_proposed)
    cells = mix(at[:, None], type_index)

    def truth(gold: Gold) -> Bools:
        heads = _gold_heads(scene, gold, type_index)
        return np.isin(cells, mix(heads.head, heads.type))

    def unsure(gold: Gold) -> Bools:
        """The other words of a mention are neither its head nor wrong."""
        owner, inside = gold.mentions.inside()
        return np.isin(cells, mix(inside, gold.mentions.type[owner])) & ~truth(gold)

    legal = np.ones(cells.shape, bool)
    place = mix(scene.tokens.start[at])
    question = Question(
        "trigger",
        "trigger",
        scene,
        at,
        at,
        types,
        legal,
        truth,
        unsure=unsure,
        floor=_FLOOR,
        cost=_COST,
        place=place,
        extra=hints.features(mix(at)),
    )
    answer = judge.ask(question)
    rows, labels = np.nonzero(answer.selected)
    found = Mentions.found(at[rows], at[rows], type_index[labels], answer.margins[rows, labels])
    found = found[ranks(found.head, -found.margin) < _MOST_TYPES]
    return _without_overlaps(_extended(scene, judge, found))


def with_missed_mentions(scene: Scene, judge: Judge) -> Scene:
    """In training under a ranker, also the gold mentions that were missed: their links teach."""
    if judge.gold is None or not judge.options.ranker:
        return scene
    gold, task, fuller = judge.gold, scene.task, copy(scene)
    types = ints([i for i, name in enumerate(task.types) if name not in task.gold])
    heads = _gold_heads(scene, gold, types)
    found = gold.identify(scene.mentions, len(scene.names))
    missed = heads[~np.isin(gold.identify(heads, 0), found)]
    unfound = Mentions.found(missed.first, missed.last, missed.type, np.full(len(missed), -1))
    fuller.mentions += replace(unfound, head=missed.head)
    return fuller


def _gold_heads(scene: Scene, gold: Gold, types: Ints) -> Mentions:
    """A trigger's head is its word that is most often in triggers: "role" in "plays a role"."""
    mentions = scene.parse.with_heads(gold.mentions[np.isin(gold.mentions.type, types)])
    rows, inside = mentions.inside()
    _, stem, count = np.unique(scene.tokens.stem, return_inverse=True, return_counts=True)
    weight = 1 / (mentions.last - mentions.first + 1)[rows]
    share = np.bincount(stem[inside], weight, len(count)) / (count + 2)
    typical = np.where(scene.is_trigger[mentions.type[rows]], share[stem[inside]], 0)
    is_head = inside == mentions.head[rows]
    best = ranks(rows, ~scene.parse.is_content[inside], -typical * (1 + is_head), ~is_head) == 0
    return replace(mentions, head=inside[best])


def _is_candidate(scene: Scene, judge: Judge, types: Ints) -> Bools:
    """Words whose form, lemma or stem headed a mention in training; and rare words, if allowed."""
    tokens, in_name = scene.tokens, scene.name_type[:-1] >= 0
    stem, lemma = mix(tokens.stem, in_name), mix(scene.parse.lemma, in_name)

    def heads(gold: Gold) -> Symbols:
        at = _gold_heads(scene, gold, types).head
        return np.union1d(stem[at], lemma[at])

    seen = np.isin(stem, known := judge.recall("heads", heads)) | np.isin(lemma, known)
    if not judge.options.unseen_triggers:
        return seen

    def hopeless(gold: Gold) -> Symbols:
        distinct, index = np.unique(stem, return_inverse=True)
        count = np.bincount(index, gold.is_annotated[tokens.document])
        as_head = np.bincount(index[_gold_heads(scene, gold, types).head], minlength=len(count))
        return distinct[(count >= _COMMON) & (as_head < _RAREST_SHARE * count)]

    could_be = scene.parse.is_content & ~in_name
    return (seen | could_be) & ~np.isin(stem, judge.recall("hopeless words", hopeless))


def _extended(scene: Scene, judge: Judge, found: Mentions) -> Mentions:
    """Grow each mention outwards from its head, for as long as the next word belongs."""
    tokens = scene.tokens

    def reaches(gold: Gold) -> Ints:
        reach = np.zeros(len(scene.types), np.int64)
        np.maximum.at(reach, gold.mentions.type, gold.mentions.last - gold.mentions.first)
        return np.minimum(reach, np.where(scene.is_trigger, 3, _LONGEST_REACH))

    reach, sentence = judge.recall("reach", reaches)[found.type], tokens.sentence[found.head]
    start = np.maximum(found.head - reach, tokens.bounds[sentence])
    end = np.minimum(found.head + reach + 1, tokens.bounds[sentence + 1])
    owner, token = spread(start, end)
    owner, token = owner[token != found.head[owner]], token[token != found.head[owner]]

    def within(gold: Gold, slack: int) -> Bools:
        row = gold.rows_of(found, loosely=True)[owner]
        first, last = pick(gold.mentions.first, row, -9), pick(gold.mentions.last, row, -9)
        return ((token >= first - slack) & (token <= last + slack))[:, None]  # type: ignore[no-any-return]

    x = Extensions(found.head[owner], found.type[owner], token)
    legal = np.ones((len(x), 1), bool)
    question = Question(
        "extent",
        "extent",
        scene,
        x,
        token,
        ["inside"],
        legal,
        lambda gold: within(gold, 0),
        unsure=lambda gold: ~within(gold, 1),
    )
    # Too short a trigger still marks its event; too long a one may not.
    outside = judge.ask(question).margins[:, 0] <= np.where(scene.is_trigger[x.type], 0.3, 0.1)
    np.maximum.at(start, owner[outside & (token < x.head)], token[outside & (token < x.head)] + 1)
    np.minimum.at(end, owner[outside & (token > x.head)], token[outside & (token > x.head)])
    return replace(found, first=start, last=end - 1)


def _without_overlaps(found: Mentions) -> Mentions:
    """Of mentions of one type that share a word, the surest."""
    owner, inside = found.inside()
    beaten = ranks(mix(inside, found.type[owner]), -found.margin[owner]) > 0
    return found[np.bincount(owner[beaten], minlength=len(found)) == 0]
