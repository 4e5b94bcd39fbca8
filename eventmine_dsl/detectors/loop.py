"""The loop that all detectors share: candidates -> features -> margins -> selected labels.

A detector only asks questions. `Judge` answers them from what was learned, and `Learner` learns
each answer first, so training and prediction are the same walk through the pipeline.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from eventmine_dsl.arrays import Bools, Floats, Ints, Table, any_in_row, join
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.hints import Hints
from eventmine_dsl.features import TEMPLATES
from eventmine_dsl.features.templates import Feature, feature, vectorise
from eventmine_dsl.learning import ranker, svm
from eventmine_dsl.options import Options
from eventmine_dsl.text.symbols import Symbols, mix, symbols

Truth = Callable[[Gold], Bools]
_STACKED_STEPS = np.array([-0.8, -0.5, -0.2, 0.0, 0.3, 0.7])


@dataclass(frozen=True)
class Aside:
    """One more yes-or-no question about every instance, whose margin only a ranker reads."""

    label: str  # in brackets, to keep it apart from types and roles
    truth: Truth
    unsure: Truth = lambda gold: np.zeros((), bool)


@dataclass
class Question:
    """Which of these labels does each of these instances have?

    Its functions must not hold the judge, which holds it: a cycle would keep a batch in memory.
    """

    stage: str
    family: str  # of templates, which are called with `context` and `instances`
    context: Any
    instances: Any
    anchor: Ints  # a token of each instance
    labels: Sequence[str]
    legal: Bools  # by instance and label
    truth: Truth
    _: KW_ONLY
    unsure: Truth | None = None  # what to leave out of training
    floor: float = 0.0  # the least margin that loose selection passes on; 0 leaves it to the asker
    cost: float = 1.0  # times the `cost` option, except with the paper's features
    place: Symbols | None = None  # where each instance is in the text, for stacking
    kind: Symbols | None = None  # and what of it a stacked model's labels leave unsaid
    extra: list[Feature] = field(default_factory=list)  # one more group of features
    asides: Sequence[Aside] = ()


@dataclass(frozen=True)
class Answer:
    margins: Floats  # by instance and label; -inf where the label is not legal
    selected: Bools
    asides: Floats  # by instance and aside


@dataclass(frozen=True)
class Scores(Table):
    """A stacked model's margins at one stage."""

    place: Symbols
    label: Symbols
    margin: Floats


@dataclass(frozen=True)
class Detector:
    templates: tuple[str, ...]
    classifier: svm.Classifier


@dataclass
class Knowledge:
    """All that training learns, by name."""

    detectors: dict[str, Detector] = field(default_factory=dict)
    rankers: dict[str, ranker.Ranker] = field(default_factory=dict)
    tables: dict[str, NDArray[Any]] = field(default_factory=dict)


class Judge:
    """Answers the questions about one batch."""

    gold: Gold | None = None

    def __init__(self, options: Options, knowledge: Knowledge, tally: Counter[str] | None) -> None:
        self.options, self.knowledge = options, knowledge
        self.tally = Counter() if tally is None else tally
        self.stacked: list[dict[str, Scores]] = []
        self.hints: dict[str, Hints] = {}  # by stage, for instances by their `place`
        self.asked: dict[str, tuple[Question, Answer]] = {}

    def ask(self, question: Question) -> Answer:
        """The paper's selection is every label above zero, and the highest, which may be none."""
        if question.stage in self.hints and question.place is not None:
            hinted = self.hints[question.stage].features(question.place)
            question = replace(question, extra=[*question.extra, *hinted])
        takes_best = self.options.selection == "best" and question.floor < 0
        asides = [*question.asides, *[_none(question)] * takes_best]
        margins = self._margins(_with_asides(question, asides))
        aside = margins[:, len(question.labels) :][:, : len(question.asides)]
        floor = margins[:, -1:] if takes_best else question.floor
        margins = np.where(question.legal, margins[:, : len(question.labels)], -np.inf)
        selected = margins > floor
        if takes_best:
            is_highest = margins == margins.max(axis=1, keepdims=True, initial=-np.inf)
            selected = (margins > 0) | (selected & is_highest)
        self.asked[question.stage] = question, Answer(margins, selected, np.maximum(aside, -2))
        return self.asked[question.stage][1]

    def rank(
        self, name: str, values: Floats, anchor: Ints, truth: Truth, unsure: Truth | None = None
    ) -> Floats:
        """The log-odds that each row is right."""
        return self.knowledge.rankers[name].log_odds(values)

    def recall(self, name: str, learn: Callable[[Gold], NDArray[Any]]) -> NDArray[Any]:
        """A table that training made from the gold, such as a lexicon."""
        return self.knowledge.tables[name]

    @property
    def has_svms(self) -> bool:
        """A model of rules alone has none, and is asked no questions."""
        return self.gold is not None or bool(self.knowledge.detectors)

    def count(self, what: str, how_many: Any) -> None:
        if how_many:
            self.tally[what] += int(how_many)

    def scores(self) -> dict[str, Scores]:
        """This model's margins, for a model that is stacked on it."""
        found = {}
        for stage, (question, answer) in self.asked.items():
            if question.place is not None:
                rows, labels = np.nonzero(answer.margins > _STACKED_STEPS[0])
                kind = 0 if question.kind is None else question.kind[rows]
                label = mix(kind, symbols(question.labels)[labels])
                found[stage] = Scores(question.place[rows], label, answer.margins[rows, labels])
        return found

    def groups(
        self, question: Question, templates: Iterable[str]
    ) -> list[tuple[float, Iterable[Feature]]]:
        made = ((TEMPLATES[name].weight, TEMPLATES[name].make) for name in templates)
        own = [(weight, make(question.context, question.instances)) for weight, make in made]
        return [*own, (1.0, question.extra), (1.0, self._stacked_features(question))]

    def _stacked_features(self, question: Question) -> Iterator[Feature]:
        for model, by_stage in enumerate(self.stacked):
            if question.place is not None and (scores := by_stage.get(question.stage)):
                rows, found = join(question.place, scores.place)
                step, at = np.nonzero(scores.margin[found] > _STACKED_STEPS[:, None])
                label = scores.label[found[at]]
                yield feature("stacked model's score above step", model, label, step, rows=rows[at])

    def _matrix(self, question: Question, templates: Iterable[str]) -> csr_array:
        return vectorise(
            len(question.anchor), self.groups(question, templates) if len(question.anchor) else []
        )

    def _margins(self, question: Question) -> Floats:
        detector = self.knowledge.detectors[question.stage]
        return detector.classifier.margins(
            self._matrix(question, detector.templates), question.labels
        )


class Learner(Judge):
    """Learns each answer, and gives the training rows their out-of-fold margins.

    `fold` is each token's, and -1 in target text, which goes through the stages unlabelled.
    """

    gold: Gold

    def __init__(
        self, gold: Gold, fold: Ints, report: Callable[[str], None], tally: Counter[str] | None
    ) -> None:
        super().__init__(gold.task.options, Knowledge(), tally)
        self.gold, self._fold, self._report = gold, fold, report

    def rank(
        self, name: str, values: Floats, anchor: Ints, truth: Truth, unsure: Truth | None = None
    ) -> Floats:
        self._report(f"{name} ranker")
        fold = self._fold[anchor]
        own = (fold >= 0) & ~(unsure(self.gold) if unsure else np.False_)
        fitted, out_of_fold = ranker.fit(
            values[own], truth(self.gold)[own], fold[own], self.options.seed
        )
        self.knowledge.rankers[name] = fitted
        log_odds = fitted.log_odds(values)
        log_odds[own] = out_of_fold
        return log_odds

    def recall(self, name: str, learn: Callable[[Gold], NDArray[Any]]) -> NDArray[Any]:
        if name not in self.knowledge.tables:
            self.knowledge.tables[name] = learn(self.gold)
        return self.knowledge.tables[name]

    def _margins(self, question: Question) -> Floats:
        self._report(f"{question.stage} detector")
        options, fold = self.options, self._fold[question.anchor]
        templates = tuple(
            name
            for name, template in TEMPLATES.items()
            if name.startswith(f"{question.family}.")
            and (template.in_paper or options.features == "all")
            and name not in options.without_features
        )
        features, own = self._matrix(question, templates), fold >= 0
        target, features = features[~own], features if own.all() else features[own]
        usable = question.legal & ~_doubted(question, self.gold)
        cost = options.cost * (question.cost if options.features == "all" else 1)
        classifier, out_of_fold = svm.fit(
            features,
            question.labels,
            question.truth(self.gold)[own],
            usable[own],
            fold[own],
            svm.Settings(cost, options.weighting_power * options.weighting, seed=options.seed),
            target if options.covariate_shift else None,
        )
        self.knowledge.detectors[question.stage] = Detector(templates, classifier)
        margins = np.empty(question.legal.shape, np.float32)
        margins[own], margins[~own] = out_of_fold, classifier.margins(target, question.labels)
        return margins


def _doubted(question: Question, gold: Gold) -> Bools:
    return question.legal & (question.unsure(gold) if question.unsure else np.False_)


def _none(question: Question) -> Aside:
    """The paper's negative label."""
    return Aside(
        "(none)",
        lambda gold: ~any_in_row(question.truth(gold) & question.legal),
        lambda gold: any_in_row(_doubted(question, gold)),
    )


def _with_asides(question: Question, asides: Sequence[Aside]) -> Question:
    """The question with each aside as one more label."""
    everywhere = np.ones(len(question.anchor), bool)
    return replace(
        question,
        labels=[*question.labels, *(aside.label for aside in asides)],
        legal=np.column_stack([question.legal, *[everywhere] * len(asides)]),
        truth=lambda gold: np.column_stack(
            [question.truth(gold), *(a.truth(gold) for a in asides)]
        ),
        unsure=lambda gold: np.column_stack(
            [_doubted(question, gold), *(a.unsure(gold) & everywhere for a in asides)]
        ),
    )
