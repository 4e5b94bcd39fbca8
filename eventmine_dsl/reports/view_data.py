"""Documents as the data that the viewer's script draws. With gold, each gains what it missed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import networkx as nx

from eventmine_dsl.annotations import Attribute, Document, Event, Mention, Relation
from eventmine_dsl.scoring import Judgement, judge
from eventmine_dsl.task import Task
from eventmine_dsl.text.sentences import split_sentences

Json = dict[str, Any]

_LONGEST_LABEL = 12
_GOLDEN_STEP = 0.382


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


class _Scene:
    """Nodes are mentions and events; links are relations and equivalences between nodes."""

    def __init__(self) -> None:
        self.nodes: list[Json] = []
        self.links: list[Json] = []
        self.by_span: dict[tuple[str, tuple[tuple[int, int], ...]], int] = {}


class _Layer:
    """Adds one document's annotations to a scene, each with all that it points at."""

    def __init__(self, scene: _Scene, document: Document, status: dict[str, str], label: str = ""):
        self.scene, self.document, self.status, self.label = scene, document, status, label
        self.places: dict[str, int] = {}
        self.drawn: dict[str, Json] = {}

    def _common(self, item: Mention | Event | Relation | Attribute) -> Json:
        return _present(
            id=self.label + item.id,
            status=self.status.get(item.id),
            confidence=item.confidence,
            source=item.source,
        )

    def add_nodes(self, names: Iterable[str]) -> None:
        events: list[Event] = []
        pending = list(names)
        for name in pending:
            item = self.document.by_id.get(name)
            if name in self.places or not isinstance(item, Mention | Event):
                continue
            self.places[name] = len(self.scene.nodes)
            spans = self.document.mention_of(name).spans
            kind = "event" if isinstance(item, Event) else "entity"
            node = {**self._common(item), "kind": kind, "type": item.type, "spans": sorted(spans)}
            self.scene.nodes.append(node)
            self.drawn[name] = node
            if isinstance(item, Event):
                events.append(item)
                pending += [target for _, target in item.arguments]
            else:
                self.scene.by_span.setdefault((item.type, spans), self.places[name])
        for event in events:
            self.drawn[event.id]["arguments"] = [
                (role, self.places[target])
                for role, target in dict.fromkeys(event.arguments)
                if target in self.places
            ]

    def add_relation(self, relation: Relation) -> None:
        roles, targets = zip(*relation.arguments, strict=True)
        self.add_nodes(targets)
        if all(target in self.places for target in targets):
            link = {**self._common(relation), "kind": "relation", "type": relation.type}
            link |= {"roles": roles, "ends": [self.places[target] for target in targets]}
            self.scene.links.append(link)
            self.drawn[relation.id] = link

    def attach(self, target: str, field: str, value: object) -> None:
        self.add_nodes([target])
        if target in self.drawn:
            self.drawn[target].setdefault(field, []).append(value)

    def add_attribute(self, attribute: Attribute) -> None:
        name = ": ".join(filter(None, (attribute.name, attribute.value)))
        self.attach(attribute.target, "tags", {**self._common(attribute), "name": name})

    def add_everything(self) -> None:
        document = self.document
        triggers = {event.trigger for event in document.events}
        self.add_nodes(name for name in document.by_id if name not in triggers)
        for relation in document.relations:
            self.add_relation(relation)
        for equivalence in document.equivalences:
            self.add_nodes(equivalence.members)
            members = (self.places[name] for name in equivalence.members if name in self.places)
            for ends in pairwise(sorted(members, key=lambda n: self.scene.nodes[n]["spans"])):
                self.scene.links.append(
                    {"kind": "equivalence", "type": equivalence.type, "ends": ends}
                )
        for attribute in document.attributes:
            self.add_attribute(attribute)
        for link in document.normalisations:
            self.attach(link.target, "references", f"{link.reference} {link.text}".strip())
        for note in document.notes:
            self.attach(note.target, "notes", note.text)


def _verdicts(judgement: Judgement) -> tuple[dict[str, str], dict[str, str]]:
    answers = dict.fromkeys(judgement.right, "right") | dict.fromkeys(judgement.wrong, "spurious")
    return answers, dict.fromkeys(judgement.missed, "missed")


def _add_missed(answers: _Layer, gold: _Layer, judgement: Judgement) -> None:
    """Whatever of gold was found is drawn once, as the answer has it."""
    for name, equals in sorted(judgement.matches.items()):
        for gold_name in equals:
            if name in answers.drawn:
                gold.drawn.setdefault(gold_name, answers.drawn[name])
            if name in answers.places:
                gold.places.setdefault(gold_name, answers.places[name])
    for mention in gold.document.mentions:
        if (place := gold.scene.by_span.get((mention.type, mention.spans))) is not None:
            gold.places[mention.id], gold.drawn[mention.id] = place, gold.scene.nodes[place]
        else:
            gold.status[mention.id] = "missed"  # drawn only if something missed points at it
    gold.add_nodes(event.id for event in gold.document.events if event.id in gold.status)
    for relation in gold.document.relations:
        if relation.id in gold.status:
            gold.add_relation(relation)
    for attribute in gold.document.attributes:
        if attribute.id in gold.status:
            gold.add_attribute(attribute)


def _set_depths(nodes: list[Json]) -> None:
    """A box is stacked above the boxes of its arguments."""
    nesting = nx.DiGraph()
    nesting.add_nodes_from(range(len(nodes)))
    nesting.add_edges_from(
        (target, index)
        for index, node in enumerate(nodes)
        for _, target in node.get("arguments", ())
    )
    # Events that stand in for gold's can close a circle.
    acyclic = nx.condensation(nesting)
    for depth, generation in enumerate(nx.topological_generations(acyclic)):
        for component in generation:
            for index in acyclic.nodes[component]["members"]:
                nodes[index]["depth"] = depth + (nodes[index]["kind"] == "event")


def describe_document(
    document: Document, task: Task | None = None, gold: Document | None = None
) -> Json:
    scene = _Scene()
    if task and gold:
        judgement = judge(task, gold, document)
        given, missed = _verdicts(judgement)
        answers = _Layer(scene, document, given)
        answers.add_everything()
        counts = Counter([*given.values(), *missed.values()])
        _add_missed(answers, _Layer(scene, gold, missed, "gold "), judgement)
        summary = " · ".join(f"{counts[name]} {name}" for name in ("right", "missed", "spurious"))
    else:
        _Layer(scene, document, {}).add_everything()
        totals = {"event": len(document.events), "relation": len(document.relations)}
        summary = " · ".join(f"{n} {name}{'s' * (n > 1)}" for name, n in totals.items() if n)
    _set_depths(scene.nodes)
    protected = [span for node in scene.nodes for span in node["spans"]]
    return {
        "id": document.id,
        "text": document.text,
        "summary": summary,
        "breaks": [start for start, _ in split_sentences(document.text, protected)[1:]],
        "nodes": scene.nodes,
        "links": scene.links,
    }


def _clip(word: str, longest: int) -> str:
    """A long word, up to its second group of vowels."""
    start = re.match(r"[^aeiou]*[aeiou]+[^aeiou]+", word, re.IGNORECASE)
    return word if len(word) <= longest or not start or start[0] == word else f"{start[0]}."


def _shorten(name: str) -> str:
    words = re.findall(r"[^\W_]+", name)
    if len(name) <= _LONGEST_LABEL or not words:
        return name
    if len(words) == 1:
        return f"{name[: _LONGEST_LABEL - 4]}."
    if len(words) == 2:
        return f"{_clip(words[0], 7)} {_clip(words[1], 5)}"
    return "".join(word[0] for word in words if len(word) > 2).upper() or name


def describe_types(documents: Sequence[Json], task: Task | None = None) -> list[Json]:
    """Each type's label, colour and count. With a task, colours are the same in every report."""
    counts: Counter[str] = Counter()
    kinds: dict[str, str] = {}
    for document in documents:
        for item in (*document["nodes"], *document["links"]):
            counts[item["type"]] += 1
            if kinds.get(item["type"]) != "event":  # a trigger with no event looks like an entity
                kinds[item["type"]] = item["kind"].replace("equivalence", "relation")
    order = dict.fromkeys([*(task.types if task else ()), *sorted(counts)])
    sharing = defaultdict(list)
    for name in order:
        sharing[_shorten(name)].append(name)
    return [
        {
            "name": name,
            "short": _shorten(name) if len(sharing[_shorten(name)]) == 1 else name,
            "kind": kinds[name],
            "hue": round(30 + 290 * ((0.6 + number * _GOLDEN_STEP) % 1)),  # red is for errors
            "count": counts[name],
        }
        for number, name in enumerate(order)
        if name in counts
    ]
