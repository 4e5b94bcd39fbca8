"""Merging the events of many documents into one network, and writing it."""

import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import TaskError
from eventmine_dsl.files import write_atomically
from eventmine_dsl.reports.claims import Claim, End, Reading, greatest
from eventmine_dsl.reports.edges import Edge, Effect, Evidence, Network, Node
from eventmine_dsl.reports.indra import to_indra
from eventmine_dsl.reports.markup import writer_for
from eventmine_dsl.reports.network_files import network_to_graphml, network_to_tsv
from eventmine_dsl.reports.nodes import NodeKey, tidy
from eventmine_dsl.task import Task
from eventmine_dsl.text.sentences import split_sentences

__all__ = [
    "Edge",
    "Evidence",
    "Network",
    "Node",
    "build_network",
    "check_network_path",
    "write_network",
]

_WRITERS = {".tsv": network_to_tsv, ".graphml": network_to_graphml, ".json": to_indra}
_EFFECTS: dict[int, Effect] = {1: "increases", -1: "decreases", 0: "regulates"}
_PAPER = re.compile(r"(?:^|/)(PMID|PMC)[-_: ]?(\d+)(?![^\W_])[^/]*$", re.IGNORECASE)


class _Side(NamedTuple):
    node: NodeKey
    process: str
    partners: tuple[NodeKey, ...]


class _EdgeKey(NamedTuple):
    source: _Side
    target: _Side
    effect: Effect
    negated: bool
    speculated: bool


def _key(claim: Claim) -> _EdgeKey:
    def side(end: End) -> _Side:
        if not end.process:
            return _Side(end.node, "", ())
        return _Side(end.node, tidy(end.process.label) or end.process.kind, end.partners)

    marks = claim.source.marks | claim.target.marks
    effect = _EFFECTS[claim.sign] if claim.directed else "interacts"
    return _EdgeKey(
        side(claim.source), side(claim.target), effect, "negated" in marks, "speculated" in marks
    )


class _Quotes:
    """Evidence from one document."""

    def __init__(self, document: Document) -> None:
        self._document = document
        protected = [(mention.start, mention.end) for mention in document.mentions]
        spans = split_sentences(document.text, protected) or [(0, 0)]
        self._starts = [start for start, _ in spans]
        self._sentences = [tidy(document.text[start:end]) for start, end in spans]
        known = {"PMID": document.metadata.get("pmid"), "PMC": document.metadata.get("pmcid")}
        if match := _PAPER.search(document.id):
            kind = match[1].upper()
            known[kind] = known[kind] or match[2]
        pmid, pmc = (tidy(value or "") for value in known.values())
        paper = f"PMID:{pmid}" if pmid else pmc and f"PMC{pmc.removeprefix('PMC')}"
        self._blank = Evidence(
            tidy(document.id), paper or tidy(document.id), pmid or None, "", None
        )

    def quote(self, names: Iterable[str]) -> Evidence:
        """The sentences that hold these annotations."""
        starts = (self._document.mention_of(name).start for name in names)
        places = sorted({max(bisect_right(self._starts, start) - 1, 0) for start in starts})
        return replace(self._blank, sentence=" … ".join(self._sentences[n] for n in places))


class _Builder:
    def __init__(self, task: Task) -> None:
        self._task = task
        # Evidence is kept without its confidence, so that a claim repeated in a sentence is one.
        self._evidence: dict[_EdgeKey, dict[Evidence, float | None]] = defaultdict(dict)
        self._names: dict[NodeKey, Counter[str]] = defaultdict(Counter)
        self._unmapped: Counter[str] = Counter()
        self._unlinked: Counter[str] = Counter()
        self._documents = self._events = 0

    def add(self, document: Document) -> None:
        self._documents += 1
        self._events += len(document.events)
        self._unmapped.update(e.type for e in document.events if e.type not in self._task.edges)
        mapped = [event for event in document.events if event.type in self._task.edges]
        reading, quotes, linked = Reading(self._task, document), None, set[str]()
        for event in mapped:
            if claims := list(reading.claims(event)):
                quotes = quotes or _Quotes(document)
                parts = reading.parts(event)
                linked |= parts
                quote = quotes.quote(parts)
                for claim in claims:
                    state = claim.source.process.indra_up if claim.source.process else ""
                    item = replace(quote, indra_type=claim.indra_type, indra_source=state)
                    found = self._evidence[_key(claim)]
                    found[item] = greatest((claim.confidence, found.get(item)))
        self._unlinked.update(event.type for event in mapped if event.id not in linked)
        for key, names in reading.names.items():
            self._names[key].update(names.values())

    def _name(self, key: NodeKey) -> str:
        return min(self._names[key].items(), key=lambda pair: (-pair[1], pair[0]))[0]

    def _process(self, side: _Side) -> str:
        partners = " and ".join(map(self._name, side.partners))
        return f"{side.process} (with {partners})" if partners else side.process

    def finish(self) -> Network:
        keys = sorted({side.node for key in self._evidence for side in (key.source, key.target)})
        nodes = {
            key: Node(tidy(key.id), self._name(key), key.type, key.identifiers) for key in keys
        }
        edges = []
        for key, found in sorted(self._evidence.items(), key=lambda pair: pair[0]):
            evidence = [replace(item, confidence=value) for item, value in found.items()]
            evidence.sort(key=lambda item: (-(item.confidence or 0), item.document, item.sentence))
            edges.append(
                Edge(
                    source=nodes[key.source.node],
                    source_process=self._process(key.source),
                    effect=key.effect,
                    process=self._process(key.target),
                    target=nodes[key.target.node],
                    negated=key.negated,
                    speculated=key.speculated,
                    confidence=greatest(found.values()),
                    evidence=tuple(evidence),
                )
            )
        edges.sort(key=lambda edge: (-edge.papers, -(edge.confidence or 0)))
        return Network(
            self._task.name,
            tuple(nodes.values()),
            tuple(edges),
            self._documents,
            self._events,
            dict(sorted(self._unmapped.items())),
            dict(sorted(self._unlinked.items())),
        )


def build_network(task: Task, documents: Iterable[Document]) -> Network:
    """Reads the documents one at a time, and keeps only the edges and their sentences."""
    if not task.edges:
        raise TaskError(
            f"the task `{task.name}` does not say what its events mean in a network",
            "add a line such as `edge TYPE: ROLE increases ROLE` for each event type to export",
        )
    builder = _Builder(task)
    for document in documents:
        builder.add(document)
    return builder.finish()


def check_network_path(path: str | os.PathLike[str]) -> None:
    """Refuses a suffix that `write_network` would refuse, before any slow work."""
    writer_for(Path(path), _WRITERS, "a network")


def write_network(network: Network, path: str | os.PathLike[str]) -> int:
    """Writes `.tsv`, `.graphml` or INDRA's `.json`. Returns how many edges the file holds.

    That is all of them, except in `.json`: INDRA has no statement for some.
    """
    content, written = writer_for(Path(path), _WRITERS, "a network")(network)
    write_atomically(path, content)
    return written
