"""Cross-validation by document, and the learning curve."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from eventmine_dsl import scoring
from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import DataError
from eventmine_dsl.formats.given import as_input, given_in_answers
from eventmine_dsl.records import fingerprint
from eventmine_dsl.task import Task

_SHARES = (0.125, 0.25, 0.5)  # of each fold's training documents, for the learning curve


class Fold(NamedTuple):
    held_out: tuple[str, ...]  # document ids
    score: scoring.Row


class LearningPoint(NamedTuple):
    documents: int  # trained on, in an average fold
    score: scoring.Row  # pooled over the folds


@dataclass(frozen=True)
class CrossValidation:
    scores: scoring.Scores  # pooled: each document is scored once, by a model that never saw it
    folds: tuple[Fold, ...]
    predictions: tuple[Document, ...]
    learning_curve: tuple[LearningPoint, ...]  # empty unless asked for
    seen: tuple[str, ...]  # held-out documents that a stacked model was trained on


def cross_validate(
    task: Task,
    documents: Sequence[Document],
    folds: int,
    learning_curve: bool,
    progress: Callable[[str], None],
    tally: Counter[str] | None,
) -> CrossValidation:
    splits = _splits(documents, folds, task.options.seed)
    answers: list[Document] = []
    seen: list[str] = []
    results = []
    for number, (training, held_out) in enumerate(splits, 1):
        progress(f"fold {number} of {folds}")
        predicted, known = _train_and_predict(task, training, held_out, tally)
        answers += predicted
        seen += known
        ids = tuple(sorted(document.id for document in held_out))
        results.append(Fold(ids, scoring.headline(task, held_out, predicted)))
    scores = scoring.evaluate(task, documents, answers)
    points = {}
    if learning_curve:
        for share in _SHARES:
            progress(f"learning curve: {share:.1%} of the training documents")
            if point := _learning_point(task, documents, splits, share):
                points[point.documents] = point
        size = round(sum(len(training) for training, _ in splits) / folds)
        points[size] = LearningPoint(size, scores.headline)
    answers.sort(key=lambda document: document.id)
    curve = tuple(points.values())
    return CrossValidation(scores, tuple(results), tuple(answers), curve, tuple(sorted(seen)))


_Split = tuple[list[Document], list[Document]]  # to train on, in random order, and held out


def _splits(documents: Sequence[Document], folds: int, seed: int) -> list[_Split]:
    """Copies of a text share a fold, or one would be tested on what the other taught."""
    keyed = sorted(((fingerprint(d.text), d) for d in documents), key=lambda p: (p[0], p[1].id))
    texts = list(dict.fromkeys(key for key, _ in keyed))
    if not 2 <= folds <= len(texts):
        raise DataError(
            f"cannot make {folds} folds of {len(texts)} different texts",
            "cross-validation needs at least 2 folds, and a document for each",
        )
    random.Random(seed).shuffle(texts)
    place = {key: number for number, key in enumerate(texts)}
    keyed.sort(key=lambda pair: place[pair[0]])
    return [
        (
            [d for key, d in keyed if place[key] % folds != fold],
            [d for key, d in keyed if place[key] % folds == fold],
        )
        for fold in range(folds)
    ]


def _learning_point(
    task: Task, documents: Sequence[Document], splits: Sequence[_Split], share: float
) -> LearningPoint | None:
    """None if so few documents leave some fold with nothing to learn."""
    parts = [(training[: ceil(share * len(training))], held_out) for training, held_out in splits]
    try:
        answers = [d for part in parts for d in _train_and_predict(task, *part, None)[0]]
    except DataError:
        return None
    size = round(sum(len(training) for training, _ in parts) / len(parts))
    return LearningPoint(size, scoring.headline(task, documents, answers))


def _train_and_predict(
    task: Task, training: list[Document], held_out: list[Document], tally: Counter[str] | None
) -> tuple[list[Document], list[str]]:
    from eventmine_dsl.training import train

    from_answers = task.gold if given_in_answers(task, training) else ()
    inputs = [as_input(document, from_answers) for document in held_out]
    model = train(task, training, inputs, "the held-out fold")
    return model.predict(inputs, tally=tally), model.trained_on(held_out)
