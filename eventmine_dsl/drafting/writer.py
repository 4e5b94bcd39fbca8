"""The text of a drafted task, with comments for a reader who is new to the language."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from eventmine_dsl.annotations import Document
from eventmine_dsl.drafting.groups import Groups
from eventmine_dsl.drafting.inventory import Inventory, by_frequency
from eventmine_dsl.drafting.layout import comment, counted_list, separated, spelt, statement, unused
from eventmine_dsl.drafting.roles import CONVENTIONS
from eventmine_dsl.drafting.sets import Sets
from eventmine_dsl.formats.brat_conf import CONF, BratConf
from eventmine_dsl.task import Slot, Task

Lines = Iterator[str]

_COUNTS = {(1, 1): "", (0, 1): "?", (0, None): "*", (1, None): "+"}


class Writer:
    def __init__(
        self,
        task: Task,
        conventions: Task | None,
        documents: Sequence[Document],
        inventory: Inventory,
        groups: Groups,
        conf: BratConf,
    ) -> None:
        self.task, self.conventions, self.documents = task, conventions, documents
        self.inventory, self.groups = inventory, groups
        self.sets = Sets(task, inventory, groups, conf)

    def text(self) -> str:
        sets = self.sets
        sections = (
            self._heading(),
            self._types(),
            self._roles(),
            self._sets(sets.inherited, f"Sets name groups of types. These follow {CONF}."),
            self._sets(sets.shorthands, "Lists of types that several roles below have in common."),
            self._signatures(),
            self._relations(),
            self._hedges(),
            self._sets(sets.proposed, "Sets of types that the corpus uses in much the same way."),
            self._generalisations(),
            self._scores(),
        )
        return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"

    def _heading(self) -> Lines:
        yield from comment(
            f"Drafted by `emdsl init` (documents read: {len(self.documents):,}). It trains as it "
            "is, and is yours to edit. To check your changes against the corpus, run "
            "`emdsl compile FILE --corpus DIR`. A number in a comment says how often the corpus "
            "has that thing. Indented lines continue a statement. @Entity is every entity type, "
            "@Event every event type, and @Any both."
        )
        if self.conventions:
            yield ""
            yield "# The roles fit the BioNLP Shared Tasks, so scoring follows their rules."
            yield f"import {CONVENTIONS}"

    def _types(self) -> Lines:
        inventory, counts = self.inventory, self.inventory.counts
        gold = set(inventory.gold)
        if gold:
            yield "# Given: new text must come with these already annotated. To have a type found"
            yield "# instead, move it to PREDICTION. `emdsl init --raw` moves them all."
            yield from counted_list("GOLD", inventory.gold, counts)
            yield ""
        if wanted := [name for name in inventory.entities if name not in gold]:
            yield "# The entity types to find."
            yield from counted_list("PREDICTION", wanted, counts)
        if inventory.triggers:
            yield from [""] * bool(wanted)
            yield "# The event types. A trigger is the word or phrase that states an event."
            yield from counted_list("TRIGGERS", inventory.triggers, counts)
            if wanted := [name for name in inventory.triggers if name not in gold]:
                refs = ["@Event"] if gold.isdisjoint(inventory.triggers) else self.sets.refs(wanted)
                yield from statement(["PREDICTION", *separated(refs, ",")])

    def _roles(self) -> Lines:
        task = self.task
        counts = Counter(
            task.split_role(role, event.type)[0]
            for document in self.documents
            for event in document.events
            if event.type in task.signatures
            for role, _ in event.arguments
        )
        taken = {slot.role for slots in task.signatures.values() for slot in slots}
        if taken:
            yield "# The parts that an event's arguments play."
            yield from counted_list("ROLES", by_frequency(counts, taken), counts)
        if numbered := by_frequency(counts, taken.intersection(task.numbered)):
            yield ""
            yield from comment(f"A second {numbered[0]} of an event is written {numbered[0]}2.")
            yield from statement(["numbered", *separated(map(spelt, numbered), ",")])

    def _sets(self, names: Sequence[str], heading: str) -> Lines:
        yield from comment(heading) if names else ()
        for name in names:
            refs = self.sets.definition(name)
            yield from statement([f"@{name} =", *separated(refs, ",")])

    def _slots(self, head: list[str], slots: Sequence[Slot], note: str = "") -> list[str]:
        parts = [
            [
                f"{spelt(slot.role)}{_COUNTS[slot.least, slot.most]}:",
                *separated(self.sets.refs(slot.types), " |", after=mark),
            ]
            for slot, mark in zip(slots, "," * (len(slots) - 1) + ")", strict=False)
        ]
        return statement(head, *parts or [[")"]], note=note)

    def _signatures(self) -> Lines:
        owners: defaultdict[tuple[Slot, ...], list[str]] = defaultdict(list)
        for name, slots in self.task.signatures.items():
            owners[slots].append(name)
        if owners:
            yield from comment(
                "What each event may take: exactly one of a role, or `?` at most one, `+` one or "
                "more, `*` any number. `|` means or. These accept what the corpus has, slips "
                "included: remove a role or a type here, and it is no longer learned or predicted."
            )
        for slots, names in owners.items():
            count = sum(self.inventory.counts[name] for name in names)
            head = ["event", *separated(self.sets.refs(names), " |", after="(")]
            yield from self._slots(head, slots, f"{count:,}")

    def _relations(self) -> Lines:
        counts = Counter(r.type for document in self.documents for r in document.relations)
        if self.task.relations:
            yield "# Relations join two annotations directly, with no trigger."
        for name, ends in self.task.relations.items():
            yield from self._slots(["relation", f"{spelt(name)}("], ends, f"{counts[name]:,}")

    def _hedges(self) -> Lines:
        counts = Counter(a.name for document in self.documents for a in document.attributes)
        if self.task.hedges:
            yield "# Hedges are brat's attributes: flags, or choices among values in parentheses."
        for name, hedge in self.task.hedges.items():
            head = [spelt(name)]
            if hedge.values:
                head = separated(map(spelt, hedge.values), " |", f"{spelt(name)}(", ")")
            words = ["hedges", *head, "on", *separated(self.sets.refs(hedge.targets), ",")]
            yield from statement(words, note=f"{counts[name]:,}")

    def _generalisations(self) -> Lines:
        groups, ref = self.groups, self.sets.ref
        events = ["@Event"] if groups.nested and len(self.inventory.triggers) > 1 else []
        scopes = [
            ("triggers", [*map(ref, groups.triggers)], "take the same arguments"),
            ("arguments", [*events, *map(ref, groups.entities)], "fill the same roles"),
            ("instances", [*map(ref, groups.instances)], "what one takes is tried with all"),
        ]
        if any(refs for _, refs, _ in scopes):
            yield from comment(
                "Similar types pool their examples, which helps the rare ones. They stay apart in "
                "the results. These are proposals: `emdsl cv` measures a change to them."
            )
        for scope, refs, why in scopes:
            if refs:
                yield from statement(["generalise", scope, *separated(refs, ",")], note=why)

    def _scores(self) -> Lines:
        task, sets, events = self.task, self.sets, self.sets.members["Event"]
        rows: dict[str, list[str]] = {}
        taken = {"TOTAL", *task.types, *task.hedges, *task.relations}

        def add(name: str, refs: list[str]) -> None:
            rows[unused(name.upper(), taken | rows.keys())] = refs

        left = set(events)
        for name in sets.largest_first(sets.inherited) + sets.proposed:
            members = sets.members[name]
            if 1 < len(members) < len(events) and members <= left:
                add(name, [f"@{name}"])
                left -= members
        kinds = {
            "events": ["@Event"] if events else [],
            "relations": [*map(spelt, task.relations)],
            "hedges": [*map(spelt, task.hedges)],
        }
        if sum(map(bool, kinds.values())) > 1:
            for name in filter(kinds.get, kinds):
                add(name, kinds[name])
        if rows:
            yield "# Rows of the score table, beside one for each type and the total."
        for name, refs in rows.items():
            yield from statement([f"score {name} =", *separated(refs, ",")])
