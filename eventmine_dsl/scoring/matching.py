"""Matches one answer document with its gold, and counts the result."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import DataError, Diagnostic
from eventmine_dsl.scoring.equality import Equality, Repetition
from eventmine_dsl.scoring.items import Item, ItemReader, Kind, Label, Roles
from eventmine_dsl.scoring.scores import Counts, Criterion
from eventmine_dsl.scoring.spans import GoldSpans
from eventmine_dsl.task import Task

# For each answer item that repeats no other, the gold items that it equals.
Matches = dict[Item, frozenset[Item]]


@dataclass(frozen=True)
class Pairing:
    pairs: list[tuple[Document, Document]]  # gold and answer, in the order of the ids
    missing: tuple[str, ...]
    unexpected: tuple[str, ...]


def pair_documents(gold: Sequence[Document], answers: Sequence[Document]) -> Pairing:
    """Pairs by id. A gold document with no answer gets an empty one."""
    expected, given = _by_id(gold, "gold"), _by_id(answers, "answer")
    pairs = [(d, given.get(name) or Document(name, d.text)) for name, d in sorted(expected.items())]
    check_texts(pairs)
    missing, unexpected = expected.keys() - given.keys(), given.keys() - expected.keys()
    return Pairing(pairs, tuple(sorted(missing)), tuple(sorted(unexpected)))


def _by_id(documents: Sequence[Document], side: str) -> dict[str, Document]:
    repeated = [name for name, n in Counter(d.id for d in documents).items() if n > 1]
    if repeated:
        raise DataError(
            Diagnostic(f"several {side} documents have the id {name}", hint="keep one of them")
            for name in repeated
        )
    return {document.id: document for document in documents}


def check_texts(pairs: Iterable[tuple[Document, Document]]) -> None:
    problems = [
        Diagnostic(
            f"the text of answer {answer.id} differs from gold's, "
            f"first at offset {len(commonprefix([gold.text, answer.text]))}",  # noqa: RUF071
            hint="offsets are comparable only in the same text: predict from gold's .txt files",
            cause="text differs from gold",
        )
        for gold, answer in pairs
        if gold.text != answer.text and _layout_of(gold) != _layout_of(answer)
    ]
    if problems:
        raise DataError(problems)


def _layout_of(document: Document) -> str:
    """Editors change the kind of a space, and what ends a file. Neither moves an offset."""
    return re.sub(r"\s", " ", document.text.rstrip())


def is_skipped(task: Task, gold: Document) -> bool:
    """Positional scoring leaves out a document in which nothing is given and nothing happens."""
    return (
        task.options.matching == "positional"
        and bool(task.gold)
        and not gold.events
        and not any(mention.type in task.gold for mention in gold.mentions)
    )


class Alignment:
    """A gold document and its answer, as one subtask sees them.

    `gold` and `answers` map each id to its item; a repeat maps to the item that it repeats.
    """

    def __init__(
        self, roles: Roles, spans: GoldSpans, answer: Document, kinds: Collection[Kind]
    ) -> None:
        self._spans = spans
        self.gold = ItemReader(roles, spans, spans.document).read(kinds)
        self.answers = ItemReader(roles, spans, answer).read(kinds)
        if not spans.positional:
            self.answers = self._merge_repeats(self.answers)
            if roles.subtask.roles is not None:  # leaving roles out makes gold events coincide
                self.gold = self._merge_repeats(self.gold)

    def _merge_repeats(self, items: dict[str, Item]) -> dict[str, Item]:
        repetition = Repetition(self._spans)
        earlier: dict[int, list[Item]] = defaultdict(list)
        originals: dict[str, Item] = {}
        for name, item in items.items():
            originals[name] = item
            for other in earlier[item.digest]:
                if repetition.equal(item, other):
                    originals[name] = originals[other.id]
                    break
            earlier[item.digest].append(item)
        return originals

    def match(self, criterion: Criterion = "primary") -> Matches:
        equality = Equality(self._spans, relaxed=criterion == "primary")
        index: dict[Hashable, list[Item]] = defaultdict(list)
        for item in self.gold.values():
            for place in equality.gold_places(item):
                index[place].append(item)
        matches: Matches = {}
        for answer in dict.fromkeys(self.answers.values()):
            near = {g for place in equality.answer_places(answer) for g in index.get(place, ())}
            matches[answer] = frozenset([gold for gold in near if equality.equal(answer, gold)])
        return matches

    def count(self, matches: Matches) -> dict[Label, Counts]:
        gold = Counter(item.label for item in set(self.gold.values()))
        groups: dict[Label, list[frozenset[Item]]] = {label: [] for label in gold}
        for answer, equals in matches.items():
            groups.setdefault(answer.label, []).append(equals)
        return {label: self._count(gold[label], sets) for label, sets in groups.items()}

    def _count(self, gold: int, sets: list[frozenset[Item]]) -> Counts:
        right = [equals for equals in sets if equals]
        found = len(frozenset().union(*right))
        if self._spans.positional:
            matched = min(len(right), found)
        else:
            matched = sum(min(n, len(equals)) for equals, n in Counter(right).items())
        return Counts(gold, found, matched + len(sets) - len(right), matched)
