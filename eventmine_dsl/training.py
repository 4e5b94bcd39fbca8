"""Training: one walk through the pipeline, with a learner in place of the judge."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from eventmine_dsl import scoring, storage
from eventmine_dsl.annotations import Document
from eventmine_dsl.arrays import Ints
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.loop import Knowledge, Learner
from eventmine_dsl.detectors.losses import count_losses
from eventmine_dsl.errors import DataError, TaskError, did_you_mean
from eventmine_dsl.features import TEMPLATES
from eventmine_dsl.formats.given import given_in_answers
from eventmine_dsl.pipeline import Model, given_part
from eventmine_dsl.records import Adaptation, CurvePoint, TrainingRecord, fingerprint
from eventmine_dsl.rules.fit import require_known_labels
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.structure.validate import conform
from eventmine_dsl.task import Task
from eventmine_dsl.text.parsers import load_parser
from eventmine_dsl.text.tokens import Tokens, tokenise

_THRESHOLDS = np.round(np.arange(0.05, 0.96, 0.025), 3)
_LOWEST_THRESHOLD = 0.2  # below it, a poor model's output would be mostly wrong
_SMALLEST_TARGET_SAMPLE = 200


def train(
    task: Task,
    documents: Iterable[Document],
    target: Iterable[Document] | None = None,
    target_name: str = "",
    progress: Callable[[str], None] = lambda stage: None,
    tally: Counter[str] | None = None,
) -> Model:
    """Learn the task from annotated documents. Annotations outside the task are left out.

    `target` is the unlabelled text for covariate shift. `progress` is told each stage's name.
    """
    bare = compile_graph(task)
    gold = [conform(bare, document)[0] for document in documents]
    stacked = tuple(storage.load(name) for name in task.options.stacking)
    _check(task, gold, stacked, target)
    sample, adaptation = _sample(
        task, target or (), target_name, max(len(gold), _SMALLEST_TARGET_SAMPLE)
    )
    model = Model(
        compile_graph(task, gold),
        load_parser(task.options.parser),
        Knowledge(),
        TrainingRecord(),
        stacked,
    )

    require_known_labels(task, model.parser)
    progress("parsing")
    # A model with OPTIONAL types must know both kinds of input, so half the documents go without.
    without = replace(task, optional=())
    inputs = [given_part(without if i % 2 else task, d) for i, d in enumerate(gold)]
    tokens = tokenise([*inputs, *sample], model.parser.token_edges, tally)
    known = Gold(task, tokens, [*gold, *(Document(d.id, d.text) for d in sample)])
    learner = Learner(known, _folds(task, tokens, len(gold)), progress, tally)
    with threadpool_limits(1):  # so that the result does not depend on the number of cores
        findings = model.walk(tokens, learner)

    progress("threshold")
    answers = findings.documents(0)[: len(gold)]
    # Numbered, because the ids of documents from several folders may clash.
    expected, found = ([replace(d, id=str(i)) for i, d in enumerate(s)] for s in (gold, answers))
    rows = scoring.curve(task, expected, found, _THRESHOLDS.tolist())
    curve = tuple(CurvePoint(t, row.recall, row.precision, row.f) for t, row in rows)
    threshold = _best_threshold(curve) if task.options.ranker else 0.0
    record = TrainingRecord(
        threshold,
        sum(len(document.events) for document in gold),
        tuple(fingerprint(document.text) for document in gold),
        curve,
        count_losses(findings, learner, threshold),
        adaptation,
        given_in_answers(task, gold),
    )
    return replace(model, knowledge=learner.knowledge, record=record)


def _check(task: Task, gold: Sequence[Document], stacked: Sequence[Model], target: object) -> None:
    """Find what is wrong before the slow work starts."""
    options = task.options
    if options.covariate_shift and target is None:
        raise TaskError(
            f"task `{task.name}` uses covariate shift, which needs the unlabelled text to adapt to",
            hint="give it with --target PATH, or train without it: --set covariate_shift=false",
        )
    if options.selection == "loose" and not options.ranker:
        raise TaskError(
            "loose selection passes on doubtful events, which only the ranker removes",
            hint="also set selection = best",
        )
    for name in options.without_features:
        if name not in TEMPLATES:
            raise TaskError(
                f"there is no feature template `{name}`", hint=did_you_mean(name, TEMPLATES)
            )
    learnable = any(
        d.events or d.relations or d.attributes or any(m.type not in task.gold for m in d.mentions)
        for d in gold
    )
    if not learnable:
        raise DataError(
            f"the training corpus has no annotation that task `{task.name}` could learn",
            hint="it needs .ann or .a2 files; `emdsl compile --corpus` shows what is rejected",
        )
    ours = {*task.gold, *task.optional}
    theirs = {name for model in stacked for name in (*model.task.gold, *model.task.optional)}
    renamed = [pair.partition("=")[::2] for pair in options.stacking_types]
    for pair in renamed:
        for name, known in zip(pair, (ours, theirs), strict=True):
            if not name or (stacked and name not in known):
                raise TaskError(
                    f"stacking_types: `{name}` is not a given type there, in `{'='.join(pair)}`",
                    hint=did_you_mean(name, known) or 'write each as "Ours=Theirs"',
                )
    for path, model in zip(options.stacking, stacked, strict=True):
        if model.task.gold and {*ours, *(name for _, name in renamed)}.isdisjoint(model.task.gold):
            raise TaskError(
                f"the stacked model `{path}` needs entities that this task does not give it",
                hint=f'say which are which: set stacking_types = "OurType={model.task.gold[0]}"',
            )


def _sample(
    task: Task, target: Iterable[Document], name: str, size: int
) -> tuple[list[Document], Adaptation | None]:
    """A uniform sample in one pass, which does not depend on the documents' order."""
    if not task.options.covariate_shift:
        return [], None
    seen: Counter[str] = Counter()

    def lot(document: Document) -> str:
        seen["documents"] += 1
        return fingerprint(f"{task.options.seed}{document.text}")

    sample = heapq.nsmallest(size, (given_part(task, d) for d in target if d.text.strip()), key=lot)
    if not sample:
        raise DataError("the target for covariate shift has no text")
    if task.gold and not any(document.mentions for document in sample):
        raise DataError(
            "the target for covariate shift has none of the task's GOLD entities",
            hint="give it their .a1 or .ann files, as the training corpus has",
        )
    digest = fingerprint("".join(document.text for document in sample))
    return sample, Adaptation(name, seen["documents"], len(sample), digest)


def _folds(task: Task, tokens: Tokens, documents: int) -> Ints:
    """By document; in a corpus of a few, by sentence, so that every fold has something to learn."""
    folds = task.options.folds
    unit = tokens.document if documents >= folds else tokens.sentence
    units = unit[tokens.document < documents].max(initial=0) + 1
    order = np.random.default_rng(task.options.seed).permutation(units)
    return np.where(tokens.document < documents, order[np.minimum(unit, units - 1)] % folds, -1)


def _best_threshold(curve: Sequence[CurvePoint]) -> float:
    """Half the best F, which is where F peaks when confidences are calibrated.

    The curve's top is flat, so the place of its highest point is mostly noise.
    """
    half = np.clip(max(point.f for point in curve) / 200, _LOWEST_THRESHOLD, None)
    return float(_THRESHOLDS[np.abs(_THRESHOLDS - half).argmin()])
