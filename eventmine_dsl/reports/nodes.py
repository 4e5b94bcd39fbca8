"""Which node of a network a mention stands for."""

import unicodedata
from collections import defaultdict
from typing import NamedTuple

from eventmine_dsl.annotations import Document, Mention
from eventmine_dsl.formats.identifiers import qualified
from eventmine_dsl.reports.markup import legal


class NodeKey(NamedTuple):
    """Equal keys are one node. `name` is set only where there is no identifier."""

    type: str
    identifiers: tuple[str, ...] = ()
    name: str = ""

    @property
    def id(self) -> str:
        return f"{self.type}|" + (";".join(self.identifiers) or f"name={self.name}")


def tidy(text: str) -> str:
    """On one line, and fit for every format that a network is written in."""
    return legal(" ".join(text.split()))


def named(type: str, name: str) -> NodeKey:
    name = unicodedata.normalize("NFC", tidy(name))
    # Case tells very short names apart: CO is not Co.
    return NodeKey(type, name=name.casefold() if len(name) > 2 else name)


def _identified(type: str, references: frozenset[str]) -> tuple[NodeKey, ...]:
    """Several keys in one database are several things ("ERK1/2"); in different ones, one thing."""
    databases = {
        reference.partition(":")[0] if ":" in reference else "" for reference in references
    }
    if len(databases) == 1:
        return tuple(NodeKey(type, (reference,)) for reference in sorted(references))
    return (NodeKey(type, tuple(sorted(references))),)


class Identities:
    """The nodes of one document's mentions."""

    def __init__(self, document: Document) -> None:
        self._document = document
        references = defaultdict(set)
        for link in document.normalisations:
            references[link.target].add(tidy(qualified(link)))
        self._references = {target: frozenset(found) for target, found in references.items()}
        for equivalence in document.equivalences:
            known = {self._references[m] for m in equivalence.members if m in self._references}
            if len(known) == 1:
                self._references |= dict.fromkeys(equivalence.members, known.pop())
        self._by_name: dict[NodeKey, set[frozenset[str]]] = defaultdict(set)
        for mention in document.mentions:
            if mention.id in self._references:
                self._by_name[self._named(mention)].add(self._references[mention.id])

    def _named(self, mention: Mention) -> NodeKey:
        name = self._document.text_of(mention)
        if not any(map(str.isalpha, name)):  # the 2 of "ERK1/2" is not the 2 of "Smad1/2"
            name += f" at {mention.start} in {self._document.id}"
        return named(mention.type, name)

    def of(self, mention: Mention) -> tuple[NodeKey, ...]:
        """With no identifier of its own, a mention takes the one its name has in this document."""
        key = self._named(mention)
        own = self._references.get(mention.id)
        candidates = {own} if own else self._by_name.get(key, set())
        return _identified(mention.type, *candidates) if len(candidates) == 1 else (key,)
