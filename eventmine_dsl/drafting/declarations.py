"""Signatures, relations and hedges that accept the gold. annotation.conf only ever widens them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from eventmine_dsl.annotations import Document, Relation
from eventmine_dsl.drafting.groups import Groups
from eventmine_dsl.drafting.inventory import Inventory, by_frequency
from eventmine_dsl.formats.brat_conf import BratConf, conf_spelling
from eventmine_dsl.structure.graph import Observed, Structure
from eventmine_dsl.task import Hedge, Slot, Task

# Fewer examples than this do not show that something always, or only, happens.
_ENOUGH = 10


@dataclass(frozen=True)
class Declarer:
    documents: Sequence[Document]
    inventory: Inventory
    conf: BratConf

    def signatures(
        self, task: Task, observed: Observed, groups: Groups
    ) -> dict[str, tuple[Slot, ...]]:
        """Types that share their structures get one signature."""
        shared = {name: group for group in groups.instances for name in group}
        owners = {name: shared.get(name, (name,)) for name in task.triggers}
        seen: defaultdict[tuple[str, ...], Counter[Structure]] = defaultdict(Counter)
        for (name, structure), count in observed.items():
            seen[owners[name]][structure] += count
        allowed: defaultdict[tuple[str, ...], list[Slot]] = defaultdict(list)
        for item in self.conf.events:
            for slot in item.arguments if item.name in owners else ():
                allowed[owners[item.name]].append(replace(slot, role=task.split_role(slot.role)[0]))
        slots = {
            owner: self._slots(seen[owner], allowed[owner], groups)
            for owner in dict.fromkeys(owners.values())
        }
        return {name: slots[owner] for name, owner in owners.items()}

    def _slots(
        self, seen: Counter[Structure], allowed: list[Slot], groups: Groups
    ) -> tuple[Slot, ...]:
        found = []
        repeats = [Counter(role for role, _ in structure) for structure in seen]
        uses = Counter(role for structure in seen.elements() for role, _ in structure)
        for role in by_frequency(uses, (*uses, *(slot.role for slot in allowed))):
            declared = [slot for slot in allowed if slot.role == role]
            fillers = {filler for structure in seen for r, filler in structure if r == role}
            types = self._known(*(slot.types for slot in declared), fillers)
            if not declared:
                types = self._widened(fillers, groups)
            is_required = all(counts[role] for counts in repeats) and (
                all(slot.least for slot in declared) if declared else seen.total() >= _ENOUGH
            )
            is_single = all(c[role] < 2 for c in repeats) and all(s.most == 1 for s in declared)
            if types:
                found.append(Slot(role, types, int(is_required), 1 if is_single else None))
        return tuple(found)

    def _widened(self, fillers: set[str], groups: Groups) -> tuple[str, ...]:
        """A role that takes most of a group, or several kinds of event, may take the rest."""
        inventory = self.inventory
        families = [
            group
            for group in (*groups.entities, inventory.entities)
            if 2 * len(fillers.intersection(group)) > len(group)
        ]
        if len(fillers.intersection(inventory.triggers)) > 2:
            families.append(inventory.triggers)
        return self._known(fillers, *families)

    def _known(self, *lists: Iterable[str]) -> tuple[str, ...]:
        """The task's types among these, with annotation.conf's wildcards read as the task's."""
        inventory = self.inventory
        names = {name for names in lists for name in names}
        for wildcard, members in (
            ("<ENTITY>", inventory.entities),
            ("<EVENT>", inventory.triggers),
        ):
            if not names.isdisjoint((wildcard, "<ANY>")):
                names.update(members)
        return tuple(name for name in inventory.types if name in names)

    def relations(self) -> dict[str, tuple[Slot, Slot]]:
        """A relation has two roles. If the corpus spells them in several ways, the usual wins."""
        spellings: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        fillers: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for document in self.documents:
            for relation in document.relations:
                spellings[relation.type][tuple(sorted(r for r, _ in relation.arguments))] += 1
                for role, target in relation.arguments:
                    fillers[relation.type, role].add(document.by_id[target].type)
        for item in self.conf.relations:
            roles = tuple(sorted({slot.role for slot in item.arguments}))
            if len(roles) == 2 and not item.is_equivalence:
                spellings[item.name][roles] += 0
                for slot in item.arguments:
                    fillers[item.name, slot.role].update(slot.types)
        found = {}
        for name in by_frequency(Counter({name: c.total() for name, c in spellings.items()})):
            roles = spellings[name].most_common(1)[0][0]
            first, second = (Slot(role, self._known(fillers[name, role])) for role in roles)
            if first.types and second.types:
                found[name] = first, second
        return found

    def hedges(self) -> dict[str, Hedge]:
        """An attribute is a flag or has values. If the corpus has both forms, the usual wins."""
        values: defaultdict[str, Counter[str]] = defaultdict(Counter)
        targets: defaultdict[str, set[str]] = defaultdict(set)
        for document in self.documents:
            for attribute in document.attributes:
                target, value = document.by_id[attribute.target], attribute.value or ""
                if not isinstance(target, Relation) and "\r" not in value:
                    values[attribute.name][value] += 1
                    targets[attribute.name].add(target.type)
        counts = Counter({name: seen.total() for name, seen in values.items()})
        declared = {item.name: item for item in self.conf.attributes}
        found = {}
        for name in by_frequency(counts, (*counts, *declared)):
            item = declared.get(name)
            is_flag = 2 * values[name].pop("", 0) > counts[name]
            spelled = set(map(conf_spelling, values[name]))
            unseen = (value for value in (item.values if item else ()) if value not in spelled)
            choices = by_frequency(values[name], (*values[name], *unseen))
            types = self._known(targets[name], item.targets if item else ())
            events = targets[name].intersection(self.inventory.triggers)
            if not item and events and (counts[name] < _ENOUGH or (is_flag and len(events) > 1)):
                types = self._known(types, self.inventory.triggers)
            if types:
                found[name] = Hedge(types, () if is_flag else choices)
        return found
