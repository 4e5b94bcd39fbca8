"""What the detectors found in a batch, and how that becomes annotated documents."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from eventmine_dsl.annotations import Argument, Attribute, Document, Event, Mention, Relation
from eventmine_dsl.arrays import Bools, Floats, Ints, greatest, pick
from eventmine_dsl.detectors.hedges import Hedges, hedge_labels
from eventmine_dsl.detectors.nesting import Events
from eventmine_dsl.detectors.relations import Relations
from eventmine_dsl.features.scene import Combinations, Scene
from eventmine_dsl.learning.ranker import from_margin
from eventmine_dsl.rules.verdicts import NO_VERDICTS, Verdict, Verdicts
from eventmine_dsl.task import Task

MODEL = "model"
_NUMBER = re.compile(r"\d{1,18}")


@dataclass(frozen=True)
class Sources:
    """The rules' part in the findings."""

    verdicts: Verdicts = NO_VERDICTS
    binding: Bools | None = None  # by rule: whether it was obeyed without asking an SVM
    combinations: Ints | None = None  # the rule that each comes from, or -1
    hedges: Ints | None = None


@dataclass(frozen=True)
class Findings:
    scene: Scene
    combinations: Combinations
    events: Events
    hedges: Hedges | None = None
    relations: Relations | None = None
    sources: Sources = field(default_factory=Sources)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return self.sources.verdicts.listed(self.scene.task.roles)

    def documents(self, threshold: float) -> list[Document]:
        return Writer(self, threshold).documents()


def rounded(confidence: Floats) -> Floats:
    """As written, so that a threshold cuts the same before and after saving."""
    return np.round(confidence.astype(np.float64), 4)


class Writer:
    """Gives ids, in the order of the text, to what reaches the threshold."""

    def __init__(self, findings: Findings, threshold: float) -> None:
        self._findings, self._threshold, self._scene = findings, threshold, findings.scene
        self._task, self._inputs = findings.scene.task, findings.scene.tokens.documents
        self._document = self._scene.tokens.document[self._scene.mentions.head].tolist()
        self._sources = [*(f"rule:{rule.name}" for rule in self._task.rules), MODEL]
        self._mention_ids: dict[int, str] = {}
        self.event_ids: dict[int, str] = {}

    def documents(self) -> list[Document]:
        events, relations = self._findings.events, self._findings.relations
        kept = rounded(events.confidence) >= self._threshold
        if relations is not None:
            relations = relations[rounded(relations.confidence) >= self._threshold]
        mentions = self._mentions(kept, relations)
        parts = (
            self._inputs,
            mentions,
            self._events(kept),
            self._relations(relations),
            self._attributes(),
        )
        return [
            replace(d, mentions=(*d.mentions, *m), events=(*e,), relations=(*r,), attributes=(*a,))
            for d, m, e, r, a in zip(*parts, strict=True)
        ]

    def _mentions(self, kept: Bools, relations: Relations | None) -> list[list[Mention]]:
        """Triggers are written if an event uses them, and entities also on their own merit."""
        scene, x, events = self._scene, self._findings.combinations, self._findings.events[kept]
        mentions, tokens = scene.mentions, scene.tokens
        used = np.column_stack([x.trigger, pick(scene.links.target, x.links, -1)])[
            events.combination
        ]
        support = np.broadcast_to(events.confidence[:, None], used.shape)[used >= 0]
        support = greatest(used[used >= 0], support, len(mentions), -1)
        is_entity = ~scene.is_trigger[mentions.type]
        stands = is_entity & ((np.arange(len(mentions)) < len(scene.names)) | (mentions.margin > 0))
        if relations is not None:
            stands[relations.source] = stands[relations.target] = True
        confidence = np.maximum(support, np.where(is_entity, from_margin(mentions.margin), -1))
        if (binding := self._findings.sources.binding) is not None:
            confidence[pick(binding, mentions.rule, False)] = 1
        rows = np.flatnonzero(stands | (support >= 0) | mentions.given)
        rows = rows[np.lexsort((mentions.type[rows], mentions.last[rows], mentions.first[rows]))]
        chosen, origin = mentions[rows], tokens.origins[tokens.document[mentions.head[rows]]]
        columns = (
            rows,
            tokens.start[chosen.first] - origin,
            tokens.end[chosen.last] - origin,
            chosen.type,
            chosen.origin,
            rounded(confidence[rows]),
            chosen.rule,
        )
        ids = [_free_ids(document, "T") for document in self._inputs]
        found: list[list[Mention]] = [[] for _ in self._inputs]
        for row, start, end, type_, given, sure, rule in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            d = self._document[row]
            if given >= 0:
                self._mention_ids[row] = self._inputs[d].mentions[given].id
            else:
                name = self._mention_ids[row] = next(ids[d])
                spans = _within_lines(self._inputs[d].text, start, end)
                source = self._sources[rule]
                found[d].append(Mention(name, self._task.types[type_], spans, sure, source))
        return found

    def _events(self, kept: Bools) -> list[list[Event]]:
        scene, events, task = self._scene, self._findings.events, self._task
        x = self._findings.combinations[events.combination]
        rows = np.flatnonzero(kept)
        rows = rows[np.argsort(scene.mentions.head[x.trigger[rows]], kind="stable")]
        x, events = x[rows], events[rows]
        ids = [_free_ids(document, "E") for document in self._inputs]
        for row, trigger in zip(rows.tolist(), x.trigger.tolist(), strict=True):
            self.event_ids[row] = next(ids[self._document[trigger]])
        roles, targets = scene.links.role.tolist(), scene.links.target.tolist()
        columns = (
            rows,
            x.trigger,
            scene.mentions.type[x.trigger],
            x.links,
            x.partners,
            events.children,
            rounded(events.confidence),
            _rules(self._findings.sources.combinations, events.combination),
        )
        found: list[list[Event]] = [[] for _ in self._inputs]
        for row, trigger, type_, links, partners, children, sure, rule in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            names = _numbered(
                task, [task.roles[roles[link]] for link in links if link >= 0], partners
            )
            arguments = tuple(
                Argument(name, self._id(child, targets[link]))
                for name, link, child in zip(names, links, children, strict=False)
            )
            event = Event(
                self.event_ids[row],
                task.types[type_],
                self._mention_ids[trigger],
                arguments,
                sure,
                self._sources[rule],
            )
            found[self._document[trigger]].append(event)
        return found

    def _id(self, event: int, mention: int) -> str:
        return self.event_ids[event] if event >= 0 else self._mention_ids[mention]

    def _relations(self, relations: Relations | None) -> list[list[Relation]]:
        found: list[list[Relation]] = [[] for _ in self._inputs]
        if relations is not None:
            declared, r = list(self._task.relations.items()), relations
            ids = [_free_ids(document, "R") for document in self._inputs]
            columns = (
                r.source,
                r.source_event,
                r.target,
                r.target_event,
                r.role,
                rounded(r.confidence),
            )
            for a, a_event, b, b_event, role, sure in zip(
                *(c.tolist() for c in columns), strict=True
            ):
                (name, (first, second)), d = declared[role], self._document[a]
                ends = (
                    Argument(first.role, self._id(a_event, a)),
                    Argument(second.role, self._id(b_event, b)),
                )
                found[d].append(Relation(next(ids[d]), name, ends, sure, MODEL))
        return found

    def _attributes(self) -> list[list[Attribute]]:
        found: list[list[Attribute]] = [[] for _ in self._inputs]
        if (hedges := self._findings.hedges) is not None:
            rows = np.flatnonzero(rounded(hedges.confidence) >= self._threshold)
            hedges, labels = hedges[rows], hedge_labels(self._task)
            rules = _rules(self._findings.sources.hedges, rows)
            ids = [_free_ids(d, "M" if d.layout == "a2" else "A") for d in self._inputs]
            columns = hedges.event, hedges.mention, hedges.label, rounded(hedges.confidence), rules
            for event, mention, label, sure, rule in zip(
                *(c.tolist() for c in columns), strict=True
            ):
                if mention in self._mention_ids:
                    (name, value), d = labels[label], self._document[mention]
                    own = next(ids[d]) if value is None else f"A{next(ids[d])[1:]}"
                    target, source = self._id(event, mention), self._sources[rule]
                    found[d].append(Attribute(own, name, target, value, sure, source))
        return found


def _rules(rules: Ints | None, rows: Ints) -> Ints:
    return np.full(len(rows), -1) if rules is None else rules[rows]


def _free_ids(document: Document, letter: str) -> Iterator[str]:
    """Above every given id, even of entities that the model did not take."""
    taken = (*document.a1_ids, *(mention.id for mention in document.mentions))
    numbers = (int(s[1:]) for s in taken if s[:1] == letter and _NUMBER.fullmatch(s, 1))
    return (f"{letter}{number}" for number in count(1 + max(numbers, default=0)))


def _within_lines(text: str, start: int, end: int) -> tuple[tuple[int, int], ...]:
    """A standoff span cannot cover a line end, so a wrapped mention has one span for each line."""
    if "\n" not in text[start:end]:
        return ((start, end),)
    return tuple(m.span() for m in re.compile(r"\S(?:[^\n]*\S)?").finditer(text, start, end))


def _numbered(task: Task, roles: list[str], partners: list[int]) -> list[str]:
    """Repeats of a numbered role count up, and a paired role takes its partner's number."""
    if len(set(roles)) == len(roles):
        return roles
    seen: Counter[str] = Counter()
    numbers = []
    for role in roles:
        seen[role] += 1
        is_repeat = seen[role] > 1 and task.paired.get(role) not in roles
        numbers.append(str(seen[role]) if is_repeat else "")
    return [
        role + numbers[partner if partner >= 0 else place] * (role in task.numbered)
        for place, (role, partner) in enumerate(zip(roles, partners, strict=False))
    ]
