"""A trained model, and prediction with it. A stacked model is just another model."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from threadpoolctl import threadpool_limits

from eventmine_dsl.annotations import MAX_DOCUMENT_CHARACTERS, Document
from eventmine_dsl.detectors import flow
from eventmine_dsl.detectors.findings import Findings
from eventmine_dsl.detectors.loop import Judge, Knowledge
from eventmine_dsl.errors import DataError
from eventmine_dsl.records import TrainingRecord, fingerprint
from eventmine_dsl.rules.fit import require_known_labels, with_rules_of
from eventmine_dsl.structure.graph import EventGraph
from eventmine_dsl.task import Task
from eventmine_dsl.text.parse import Parse
from eventmine_dsl.text.parsers import Parser, StoredParser
from eventmine_dsl.text.tokens import Tokens, tokenise

_CHARACTERS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Model:
    graph: EventGraph
    parser: Parser
    knowledge: Knowledge = field(repr=False)
    record: TrainingRecord = field(repr=False)
    stacked: tuple["Model", ...] = ()

    @property
    def task(self) -> Task:
        return self.graph.task

    @property
    def is_self_contained(self) -> bool:
        """Whether its file holds all of its parsers, and so opens from any folder."""
        is_stored = isinstance(self.parser, StoredParser)
        return is_stored and all(model.is_self_contained for model in self.stacked)

    def with_rules(self, task: Task) -> "Model":
        """This model with the task's `force` and `veto` rules in place of its own.

        It keeps the `add` rules that it was trained with, and takes no others.
        """
        ruled = with_rules_of(self.task, task, has_svms=bool(self.knowledge.detectors))
        require_known_labels(ruled, self.parser)
        graph = EventGraph(ruled, self.graph.observed, self.graph.observed_relations)
        return replace(self, graph=graph)

    def predict(
        self,
        documents: Iterable[Document],
        threshold: float | None = None,
        tally: Counter[str] | None = None,
        supplied: Collection[str] = (),
    ) -> list[Document]:
        """The documents with their given mentions, and what the model finds in place of the rest.

        `tally` counts what was ignored or dropped. An OPTIONAL type is looked for only in
        documents that have no mention of it, and never if it is named in `supplied`.
        """
        cut = self.record.threshold if threshold is None else threshold
        batches = in_batches(given_part(self.task, document, tally) for document in documents)
        return [
            d for batch in batches for d in self.analyse(batch, tally, supplied)[0].documents(cut)
        ]

    def analyse(
        self,
        documents: Sequence[Document],
        tally: Counter[str] | None = None,
        supplied: Collection[str] = (),
    ) -> tuple[Findings, Judge]:
        """Every candidate with its scores, for documents that hold only what is given."""
        judge = Judge(self.task.options, self.knowledge, tally)
        tokens = tokenise(documents, self.parser.token_edges, tally)
        with threadpool_limits(1):  # more threads gain nothing here, and sums would round otherwise
            return self.walk(tokens, judge, supplied), judge

    def walk(
        self,
        tokens: Tokens,
        judge: Judge,
        supplied: Collection[str] = (),
        parses: dict[str, Parse] | None = None,
    ) -> Findings:
        """Run the stages. `parses` holds this text's trees so far, by their parser's version."""
        parses = {} if parses is None else parses
        names = flow.find_names(self.task, tokens, judge, supplied)
        if self.parser.version not in parses:
            parses[self.parser.version] = flow.parse_with_names(
                self.task, self.parser, tokens, names
            )
        pairs = [pair.split("=", 1) for pair in self.task.options.stacking_types]
        for model in self.stacked:
            renamed = {ours: name for ours, name in pairs if name in model.task.types}
            documents = [
                _as_given_to(model.task, document, renamed) for document in tokens.documents
            ]
            if known := parses.get(model.parser.version):
                theirs = replace(known.tokens, documents=documents)
            else:
                theirs = tokenise(documents, model.parser.token_edges)
            their_judge = Judge(model.task.options, model.knowledge, None)
            model.walk(theirs, their_judge, parses=parses)
            judge.stacked.append(their_judge.scores())
        parsed = replace(parses[self.parser.version], tokens=tokens)
        return flow.find_events(self.graph, parsed, names, judge)

    def trained_on(self, documents: Iterable[Document]) -> list[str]:
        """The ids of the documents that this model, or one that it is stacked on, learned from."""
        seen = self._fingerprints()
        return [d.id for d in documents if d.text.strip() and fingerprint(d.text) in seen]

    def _fingerprints(self) -> set[str]:
        return set(self.record.fingerprints).union(*(m._fingerprints() for m in self.stacked))


def given_part(task: Task, document: Document, tally: Counter[str] | None = None) -> Document:
    """The text and the mentions that the task calls given. Prediction sees nothing else."""
    if len(document.text) > MAX_DOCUMENT_CHARACTERS:
        raise DataError(
            f"document `{document.id}` has over {MAX_DOCUMENT_CHARACTERS:,} characters",
            hint="split it",
        )
    given = {*task.gold, *task.optional}
    mentions = tuple(mention for mention in document.mentions if mention.type in given)
    for mention in mentions:
        if not (mention.spans and all(0 <= a < b <= len(document.text) for a, b in mention.spans)):
            raise DataError(
                f"`{mention.id}` is empty, or outside the text of document `{document.id}`",
                hint="offsets count characters from 0, and ends are exclusive",
            )
    ids = {mention.id for mention in mentions}
    if tally is not None:
        unknown = (
            m.type
            for m in document.mentions
            if m.type not in given and m.type not in task.prediction
        )
        tally.update(f"entities of the unknown type {name}" for name in unknown)
    return replace(
        document,
        mentions=mentions,
        events=(),
        relations=(),
        attributes=(),
        equivalences=(),
        normalisations=tuple(item for item in document.normalisations if item.target in ids),
        notes=tuple(item for item in document.notes if item.target in ids),
    )


def _as_given_to(task: Task, document: Document, renamed: dict[str, str]) -> Document:
    """A type keeps its name where the stacked model knows it."""
    known = {*task.gold, *task.optional}
    mentions = (
        m if m.type in known else replace(m, type=renamed.get(m.type, ""))
        for m in document.mentions
    )
    return given_part(task, replace(document, mentions=tuple(mentions)))


def in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text) + 1
        if size >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
