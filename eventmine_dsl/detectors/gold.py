"""A training batch's annotations as arrays, and which of them the candidates stand for."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from eventmine_dsl.annotations import Document, Event
from eventmine_dsl.arrays import Bools, Ints, find, ints, padded, pick
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import Mentions, place
from eventmine_dsl.text.symbols import Symbols, mix
from eventmine_dsl.text.tokens import Tokens


def event_keys(trigger: Ints, roles: Ints, targets: Ints, partners: Ints) -> Symbols:
    """One symbol for each event, whatever the order of its arguments. A role of -1 is padding."""
    partner = np.where(partners >= 0, np.take_along_axis(targets, partners, axis=1), -2)
    return mix(trigger, (mix(roles, mix(targets), partner) * (roles >= 0)).sum(axis=1))


class Gold:
    """A `referent` numbers gold mentions, with one number for all that are interchangeable."""

    def __init__(self, task: Task, tokens: Tokens, documents: Sequence[Document]) -> None:
        self.task, self.tokens, self.documents = task, tokens, documents
        self.mentions = place(tokens, documents, task.types)
        self._span_keys = self.mentions.key
        self.referent = find(self._span_keys, self._span_keys)
        places = zip(
            tokens.document[self.mentions.first].tolist(),
            self.mentions.origin.tolist(),
            strict=True,
        )
        self._rows = {(d, documents[d].mentions[i].id): row for row, (d, i) in enumerate(places)}
        for d, document in enumerate(documents):
            for equivalence in document.equivalences:
                if equivalence.type.casefold() == "equiv":
                    rows = [row for m in equivalence.members if (row := self._row(d, m)) >= 0]
                    self.referent[rows] = self.referent[rows[:1]]

    def _row(self, d: int, target: str) -> int:
        item = self.documents[d].by_id[target]
        return self._rows.get((d, item.trigger if isinstance(item, Event) else target), -1)

    def referent_of(self, d: int, target: str) -> int:
        row = self._row(d, target)
        return int(self.referent[row]) if row >= 0 else -3

    def rows_of(self, mentions: Mentions, loosely: Bools | bool = False) -> Ints:
        """The gold mention of the same type and span, or `loosely` one over its head; or -1."""
        exact = find(mentions.key, self._span_keys)
        owner, inside = self.mentions.inside()
        over = find(mix(mentions.head, mentions.type), mix(inside, self.mentions.type[owner]))
        return np.where((exact < 0) & loosely, pick(owner, over, -1), exact)

    def identify(self, mentions: Mentions, names: int) -> Ints:
        """Each mention's referent, or -1. Those after the first `names` were found by head."""
        return pick(self.referent, self.rows_of(mentions, np.arange(len(mentions)) >= names), -1)

    @cached_property
    def is_annotated(self) -> Bools:
        """By document. Target text has no mentions, and must not count as negative evidence."""
        return np.array([bool(document.mentions) for document in self.documents], bool)

    def _events(self) -> Iterator[tuple[int, Event]]:
        return ((d, event) for d, doc in enumerate(self.documents) for event in doc.events)

    @cached_property
    def events(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The arguments of `event_keys`, for the documents' events in order."""
        task, role_index = self.task, {role: i for i, role in enumerate(self.task.roles)}
        triggers, roles, targets, partners = [], [], [], []
        for d, event in self._events():
            arguments = list(dict.fromkeys(event.arguments))
            names = [task.split_role(role, event.type) for role, _ in arguments]
            wanted = [(task.paired.get(role, ""), number) for role, number in names]
            # Numbers say something only where there are several partners to choose from.
            has_choice = [sum(role == name for role, _ in names) > 1 for name, _ in wanted]
            triggers.append(self.referent_of(d, event.trigger))
            roles.append([role_index[role] for role, _ in names])
            targets.append([self.referent_of(d, target) for _, target in arguments])
            partners.append(
                [
                    names.index(w) if w in names and c else -1
                    for w, c in zip(wanted, has_choice, strict=True)
                ]
            )
        width = max(map(len, roles), default=0) or 1
        return ints(triggers), padded(roles, width), padded(targets, width), padded(partners, width)

    @cached_property
    def event_keys(self) -> Symbols:
        return event_keys(*self.events)

    @cached_property
    def link_keys(self) -> Symbols:
        """Of (trigger, role, argument)."""
        trigger, roles, targets, _ = self.events
        return mix(trigger[:, None], roles, targets)[roles >= 0]

    @cached_property
    def relations(self) -> Ints:
        """Rows of (first end, index into the task's relations, second end)."""
        rows, index = [], {name: i for i, name in enumerate(self.task.relations)}
        for d, document in enumerate(self.documents):
            for relation in document.relations:
                ends = dict(relation.arguments)
                first, second = (ends[slot.role] for slot in self.task.relations[relation.type])
                rows.append(
                    (self.referent_of(d, first), index[relation.type], self.referent_of(d, second))
                )
        return ints(rows).reshape(-1, 3)

    def hedged(self, name: str, value: str | None) -> Symbols:
        """The keys of what has this attribute. An entity's is that of an event with no links."""
        keys = dict(zip(((d, e.id) for d, e in self._events()), self.event_keys, strict=True))
        found = [
            keys[d, a.target] if (d, a.target) in keys else mix(self.referent_of(d, a.target), 0)[0]
            for d, document in enumerate(self.documents)
            for a in document.attributes
            if (a.name, a.value) == (name, value)
        ]
        return np.array(found, np.uint64)
