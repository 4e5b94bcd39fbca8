"""The strongest features of an SVM's decisions, in words."""

import re

import numpy as np
from scipy.sparse import csr_array

from eventmine_dsl.arrays import find
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.features.templates import column_of, vectorise
from eventmine_dsl.learning.svm import STEP
from eventmine_dsl.text.symbols import Trace, spell

_FOR, _AGAINST = 3, 2
_WEAKEST = 0.005
_UNSPELT = re.compile(r"-?\d{10,}")


class Reasons:
    """Use it while the tracing that covered the judge's answers is still on."""

    def __init__(self, judge: Judge, trace: Trace) -> None:
        self._judge, self._trace = judge, trace
        self._stages: dict[str, tuple[csr_array, dict[tuple[int, int], int]]] = {}

    def of(self, stage: str, row: int, label: int) -> list[str]:
        """What each of the strongest features adds to the margin, for and then against."""
        classifier = self._judge.knowledge.detectors[stage].classifier
        name = self._judge.asked[stage][0].labels[label]
        if name not in classifier.labels:
            return [f"training never saw {name}"]
        matrix, symbol_at = self._features(stage)
        features = matrix[[row]]
        features.sum_duplicates()
        known = find(features.indices, classifier.columns)
        steps = classifier.steps[known[known >= 0]].toarray()[:, classifier.labels.index(name)]
        columns, share = features.indices[known >= 0], features.data[known >= 0] * steps * STEP
        lines = []
        for title, sign, most in (("for", 1, _FOR), ("against", -1, _AGAINST)):
            strongest = np.argsort(-sign * share, kind="stable")[:most]
            said = [
                f"{self._words(symbol_at[row, columns[i]])} ({share[i]:+.2f})"
                for i in strongest[sign * share[strongest] >= _WEAKEST]
            ]
            lines += [f"{title}: {'; '.join(said)}"] * bool(said)
        return lines

    def _features(self, stage: str) -> tuple[csr_array, dict[tuple[int, int], int]]:
        if stage not in self._stages:
            question, size = self._judge.asked[stage][0], len(self._judge.asked[stage][0].anchor)
            made = self._judge.groups(question, self._judge.knowledge.detectors[stage].templates)
            groups = [(weight, list(features)) for weight, features in made]
            symbol_at: dict[tuple[int, int], int] = {}
            for values, rows in (feature for _, features in groups for feature in features):
                owners, values = np.broadcast_arrays(
                    np.arange(size) if rows is None else rows, values
                )
                cells = zip(owners.tolist(), column_of(values).tolist(), strict=True)
                symbol_at.update(zip(cells, values.tolist(), strict=True))
            self._stages[stage] = vectorise(size, groups), symbol_at
        return self._stages[stage]

    def _words(self, symbol: int) -> str:
        name, *parts = ("..." if _UNSPELT.fullmatch(s) else s for s in spell(symbol, self._trace))
        details = re.sub(r"([<>]) ", r"\1", " ".join(parts))
        return f"{name} = {details}" if details else name
