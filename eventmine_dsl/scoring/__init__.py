"""Scores answers against gold, by the rules of the BioNLP shared tasks. See docs/scoring.md."""

from eventmine_dsl.scoring.evaluation import evaluate, headline
from eventmine_dsl.scoring.scores import Counts, Row, Scores
from eventmine_dsl.scoring.significance import Comparison, compare
from eventmine_dsl.scoring.verdicts import Judgement, calibration_error, curve, judge

__all__ = [
    "Comparison",
    "Counts",
    "Judgement",
    "Row",
    "Scores",
    "calibration_error",
    "compare",
    "curve",
    "evaluate",
    "headline",
    "judge",
]
