"""Entities in raw text, found before parsing so that the parser sees each as one word."""

from collections.abc import Sequence

import numpy as np

from eventmine_dsl.arrays import Bools
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import Mentions
from eventmine_dsl.text.tokens import Tokens


def detect_entities(
    task: Task, tokens: Tokens, judge: Judge, types: Sequence[str], given: Mentions, wanted: Bools
) -> Mentions:
    """Mentions of `types`. `wanted` says, by document and by index into `types`, which to find."""
    return given[np.zeros(len(given), bool)]
