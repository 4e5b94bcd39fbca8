"""Why a model finds what it does in a text: the parse, each candidate, its score and its rules."""

from collections.abc import Iterator, Sequence

import numpy as np
from rich.console import RenderableType
from rich.table import Table

from eventmine_dsl.annotations import Document
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.features.scene import Scene
from eventmine_dsl.formats.terminal import plain, table
from eventmine_dsl.pipeline import Model, given_part
from eventmine_dsl.reports.candidates import Candidate, Sentence
from eventmine_dsl.reports.reasons import Reasons
from eventmine_dsl.rules.words import column_of
from eventmine_dsl.text.symbols import tracing

_WORD_HEADINGS = ("word", "lemma", "tag", "pos", "to its head", "")


def explain(
    model: Model, document: Document, threshold: float | None = None
) -> list[RenderableType]:
    """For `Console.print`, one after another: each sentence, its words, and each stage."""
    cut = model.record.threshold if threshold is None else threshold
    parts: list[RenderableType] = []
    with tracing() as trace:
        findings, judge = model.analyse([given_part(model.task, document)])
        reasons = Reasons(judge, trace)
        for number in range(len(findings.scene.tokens.bounds) - 1):
            sentence = Sentence(model.graph, findings, judge, cut, number)
            parts += [
                plain(sentence.text(sentence.tokens[0], sentence.tokens[-1]), "bold underline"),
                table(_WORD_HEADINGS, _words(findings.scene, judge, sentence)),
            ]
            stages = {
                "Triggers and entities": sentence.mentions(),
                "Arguments": sentence.arguments(),
                "Paths from words that are no trigger": sentence.other_paths(),
                "Events": sentence.events(),
                "Relations": sentence.relations(),
                "Hedges": sentence.hedges(),
            }
            for title, candidates in stages.items():
                if listed := list(candidates):
                    parts += [plain(title, "bold"), _listing(listed, reasons), plain("")]
    return parts or [plain("The text has no words.")]


def _listing(candidates: Sequence[Candidate], reasons: Reasons) -> Table:
    """Scores in the margin, and the rest at full width so that a path stays on its line."""
    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    grid.add_column(justify="right", no_wrap=True)
    grid.add_column(overflow="fold")
    for candidate in candidates:
        score = f"{candidate.score:+.2f}" if np.isfinite(candidate.score) else ""
        grid.add_row(score, plain(candidate.name))
        for line in filter(None, (candidate.path, candidate.outcome)):
            grid.add_row("", plain(f"  {line}"))
        for line in reasons.of(*candidate.cell) if candidate.cell else ():
            grid.add_row("", plain(f"  {line}", "dim"))
    return grid


def _words(scene: Scene, judge: Judge, sentence: Sentence) -> Iterator[list[str]]:
    parse, given = scene.parse, scene.mentions[scene.mentions.given]
    columns = [column_of(parse, name) for name in ("text", "lemma", "tag", "pos", "dep")]
    for token in sentence.tokens:
        *cells, label = (column.values[column.index[token]] for column in columns)
        head = int(parse.head[token])
        edge = "(root)" if head == token else f"<{label} {sentence.text(head, head)}"
        types = given.type[(given.first <= token) & (token <= given.last)]
        notes = ", ".join(f"type={scene.task.types[type_]}" for type_ in types)
        yield [*cells, edge, notes or _as_trigger(scene, judge, token)]


def _as_trigger(scene: Scene, judge: Judge, token: int) -> str:
    """A word's best score as a trigger, or why it has none."""
    if not judge.has_svms or not scene.tokens.is_word[token]:
        return ""
    question, answer = judge.asked["trigger"]
    margins = answer.margins[question.anchor == token].ravel()
    if np.isfinite(margins).any():
        return f"{margins.max():+.2f} {question.labels[margins.argmax()]}"
    if scene.name_type[token] >= 0:
        return "no candidate: inside an entity"
    if not scene.parse.is_content[token]:
        return "no candidate: function word"
    how_often = "hardly ever" if scene.task.options.unseen_triggers else "never"
    return f"no candidate: {how_often} a trigger in training"
