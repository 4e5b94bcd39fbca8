"""A network: merged nodes, and edges with their evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Effect = Literal["increases", "decreases", "regulates", "interacts"]


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    name: str  # the commonest spelling
    type: str
    identifiers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Evidence:
    document: str
    paper: str  # the same for all the sections of one paper
    pmid: str | None
    sentence: str
    confidence: float | None
    indra_type: str = ""  # the statement type that the task gives for this sign, if any
    indra_source: str = ""  # and that of the source's process


@dataclass(frozen=True, slots=True)
class Edge:
    """Reads as "[source_process of] source, effect, [process of] target"."""

    source: Node
    source_process: str
    effect: Effect
    process: str
    target: Node
    negated: bool
    speculated: bool
    confidence: float | None  # that of the best evidence
    evidence: tuple[Evidence, ...]

    @property
    def papers(self) -> int:
        return len({item.paper for item in self.evidence})

    @property
    def pmids(self) -> tuple[str, ...]:
        found = {item.pmid for item in self.evidence if item.pmid}
        return tuple(sorted(found, key=lambda pmid: (len(pmid), pmid)))

    @property
    def hedges(self) -> str:
        marks = ["negated"] * self.negated + ["speculated"] * self.speculated
        return f" [{', '.join(marks)}]" if marks else ""

    @property
    def statement(self) -> str:
        source, target = self.source.name, self.target.name
        if self.effect == "interacts":
            return f"{self.process or 'interaction'} of {source} and {target}{self.hedges}"
        source = " of ".join(filter(None, (self.source_process, source)))
        target = " of ".join(filter(None, (self.process, target)))
        return f"{source} {self.effect} {target}{self.hedges}"


@dataclass(frozen=True)
class Network:
    task: str
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    documents: int
    events: int
    unmapped: Mapping[str, int]  # by type, the events that the task gives no mapping
    unlinked: Mapping[str, int]  # by type, mapped events that are part of no edge
