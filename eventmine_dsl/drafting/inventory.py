"""The types of a corpus: which are events, and which come with the input."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from eventmine_dsl.annotations import Document, Mention
from eventmine_dsl.formats.brat_conf import BratConf

# A few strays in the .a2 files do not make a type one to find.
_GIVEN_SHARE = 0.95


@dataclass(frozen=True)
class Inventory:
    """Types are in order of frequency. Those that only annotation.conf has come last."""

    counts: Counter[str]  # of an entity type's mentions, and of an event type's events
    entities: tuple[str, ...]
    triggers: tuple[str, ...]
    gold: tuple[str, ...]
    remarks: tuple[str, ...]

    @property
    def types(self) -> tuple[str, ...]:
        return self.entities + self.triggers


def by_frequency(counts: Counter[str], names: Iterable[str] | None = None) -> tuple[str, ...]:
    return tuple(sorted(set(counts if names is None else names), key=lambda n: (-counts[n], n)))


def take_inventory(documents: Sequence[Document], conf: BratConf, raw: bool) -> Inventory:
    mentions = Counter(m.type for d in documents for m in d.mentions)
    events = Counter(e.type for d in documents for e in d.events)
    used_as_entity = Counter(m.type for d in documents for m in _linked_mentions(d))
    # A type cannot be both, so it becomes whichever keeps more of the annotations.
    triggers = {name for name in events if events[name] >= used_as_entity[name]}
    remarks = [
        f"`{name}` is used both as an event type (events: {events[name]:,}) and as an entity type "
        f"(links: {used_as_entity[name]:,}). The draft makes it "
        f"{'an event' if name in triggers else 'an entity'} type; to learn both, rename one."
        for name in by_frequency(events)
        if used_as_entity[name]
    ]
    triggers.update(name for name in conf.expand(["<EVENT>"]) if name not in mentions)
    entities = {*mentions, *conf.expand(["<ENTITY>"])} - triggers
    counts = Counter({n: events[n] if n in triggers else mentions[n] for n in mentions})

    gold: set[str] = set()
    if raw:
        remarks.append("Every type is a PREDICTION, so the model will work on plain text.")
    elif not any(d.events or d.relations or d.attributes for d in documents):
        remarks.append(
            "The corpus has no events, relations or attributes, so its entities are what there is "
            "to learn: every type is a PREDICTION."
        )
    else:
        gold, reasons = _given(documents, entities)
        remarks += reasons
    return Inventory(
        counts,
        by_frequency(counts, entities),
        by_frequency(counts, triggers),
        by_frequency(counts, gold),
        tuple(remarks),
    )


def _linked_mentions(document: Document) -> list[Mention]:
    """The mentions that an argument or an attribute points at, once for each."""
    links = (*(e.arguments for e in document.events), *(r.arguments for r in document.relations))
    targets = [target for arguments in links for _, target in arguments]
    targets += (attribute.target for attribute in document.attributes)
    return [item for target in targets if isinstance(item := document.by_id[target], Mention)]


def _given(documents: Sequence[Document], entities: set[str]) -> tuple[set[str], list[str]]:
    """The GOLD types, and why. Where a type occurs in .a1 and .a2 files, those decide."""
    split = [(m.type, m.id in d.a1_ids) for d in documents if d.layout == "a2" for m in d.mentions]
    everywhere = Counter(name for name, _ in split)
    in_a1 = Counter(name for name, is_given in split if is_given)
    gold = {name for name in in_a1 if in_a1[name] >= _GIVEN_SHARE * everywhere[name]}
    remarks = [
        f"`{name}` is in both .a1 files ({in_a1[name]:,}) and .a2 files "
        f"({everywhere[name] - in_a1[name]:,}). "
        + (
            "It is GOLD, so those in .a2 files count as given too."
            if name in gold
            else "It is a PREDICTION, because GOLD would give away the answers in the .a2 files."
        )
        for name in by_frequency(in_a1)
        if in_a1[name] < everywhere[name]
    ]
    sources = ["The types in .a1 files"] if gold else []
    in_ann = {m.type for d in documents if d.layout == "ann" for m in d.mentions}
    if unsplit := (entities & in_ann) - everywhere.keys():
        sources.append("The entity types in .ann files")
    remarks += (
        f"{source} are GOLD: new text must come with them annotated. "
        "To have them found in plain text, draft again with --raw."
        for source in sources
    )
    if gold or unsplit:
        gold |= entities - everywhere.keys()
    return gold, remarks
