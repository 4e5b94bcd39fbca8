"""Whether two systems differ: approximate randomisation over documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eventmine_dsl.annotations import Document
from eventmine_dsl.scoring.evaluation import document_totals
from eventmine_dsl.scoring.matching import pair_documents
from eventmine_dsl.scoring.scores import Counts, Row, add_up, empty_score, headline_row
from eventmine_dsl.task import Task

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_BATCH_CELLS = 1 << 20  # rounds times documents drawn at once
_TIE = 1e-9  # rounding must not turn a tie into a smaller difference


@dataclass(frozen=True)
class Comparison:
    a: Row
    b: Row
    difference: float  # b's F less a's
    p_value: float  # two-sided
    rounds: int
    missing_a: tuple[str, ...]  # gold documents with no answer, counted as missed
    missing_b: tuple[str, ...]


def compare(
    task: Task,
    gold: Sequence[Document],
    a: Sequence[Document],
    b: Sequence[Document],
    rounds: int = 10_000,
    seed: int = 0,
) -> Comparison:
    """Each round swaps the two systems' answers in a random half of the documents."""
    if rounds < 1:
        raise ValueError("rounds must be at least 1")
    ours, theirs = document_totals(task, gold, a), document_totals(task, gold, b)
    row_a, row_b = headline_row(task, add_up(ours)), headline_row(task, add_up(theirs))
    difference = row_b.f - row_a.f
    extreme = _rounds_as_extreme(ours, theirs, abs(difference), empty_score(task), rounds, seed)
    missing_a, missing_b = (pair_documents(gold, answers).missing for answers in (a, b))
    p_value = (extreme + 1) / (rounds + 1)
    return Comparison(row_a, row_b, difference, p_value, rounds, missing_a, missing_b)


def _rounds_as_extreme(
    a: list[Counts], b: list[Counts], observed: float, empty: float, rounds: int, seed: int
) -> int:
    import numpy as np  # the rest of scoring starts faster without it

    def f(counts: "NDArray[np.float64]") -> "NDArray[np.float64]":
        gold, matched_gold, answer, matched_answer = counts.T
        recall = matched_gold / np.maximum(gold, 1)
        precision = matched_answer / np.maximum(answer, 1)
        harmonic = 200 * recall * precision / np.maximum(recall + precision, np.finfo(float).tiny)
        return np.where(gold + answer > 0, harmonic, empty)

    ours, theirs = (np.array(side, dtype=float).reshape(-1, len(Counts._fields)) for side in (a, b))
    total_a, total_b = ours.sum(axis=0), theirs.sum(axis=0)
    changes = (theirs - ours)[(theirs != ours).any(axis=1)]
    random = np.random.default_rng(seed)
    batch = max(1, _BATCH_CELLS // (len(changes) + len(Counts._fields)))
    extreme = 0
    for done in range(0, rounds, batch):
        moved = (random.random((min(batch, rounds - done), len(changes))) < 0.5) @ changes
        gaps = np.abs(f(total_a + moved) - f(total_b - moved))
        extreme += int(np.count_nonzero(gaps >= observed - _TIE))
    return extreme
