"""The sets that a draft defines, and shortening lists of types with them."""

from collections import defaultdict
from collections.abc import Iterable

from eventmine_dsl.drafting.groups import Group, Groups
from eventmine_dsl.drafting.inventory import Inventory, by_frequency
from eventmine_dsl.drafting.layout import spelt, unused
from eventmine_dsl.formats.brat_conf import BratConf
from eventmine_dsl.task import Task

Members = frozenset[str]

_LONG_LIST = 4


class Sets:
    def __init__(self, task: Task, inventory: Inventory, groups: Groups, conf: BratConf) -> None:
        self._counts = inventory.counts
        self._names: dict[Members, str] = {}  # of all but the built-in sets
        self.members = {
            "Entity": frozenset(inventory.entities),
            "Event": frozenset(inventory.triggers),
            "Any": frozenset(inventory.types),
        }
        parents = dict.fromkeys(t.parent for t in conf.entities + conf.events if t.parent)
        self.inherited = self._define(
            (parent, self.members["Any"].intersection(conf.family(parent))) for parent in parents
        )
        self._usable = self.largest_first(self.members)
        self.shorthands = self._define(self._repeated_lists(task))
        self._usable = self.largest_first(self.members)
        # Lists never use the proposals, so that editing one changes nothing but what is pooled.
        self.proposed = self._define(
            (f"Like_{group[0]}", frozenset(group)) for group in (*groups.entities, *groups.triggers)
        )

    def _define(self, candidates: Iterable[tuple[str, Members]]) -> list[str]:
        """Adds the sets that say something new, and returns their names."""
        before = len(self.members)
        for name, members in candidates:
            if len(members) > 1 and members not in self._names:
                self._names[members] = unused(name, self.members)
                self.members[self._names[members]] = members
        return [*self.members][before:]

    def _repeated_lists(self, task: Task) -> list[tuple[str, Members]]:
        places = defaultdict(list)
        for owner, slots in (*task.signatures.items(), *task.relations.items()):
            for slot in slots:
                places[frozenset(slot.types)].append(f"{slot.role}_of_{owner}")
        return [
            (names[0], members)
            for members, names in places.items()
            if len(names) > 1 and len(self.refs(members)) >= _LONG_LIST
        ]

    def largest_first(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=lambda name: -len(self.members[name]))

    def ref(self, group: Group) -> str:
        return f"@{self._names[frozenset(group)]}"

    def refs(self, types: Iterable[str]) -> list[str]:
        """The types, with a set's name in place of its members wherever one fits."""
        return self._shortened(set(types), self._usable)

    def definition(self, name: str) -> list[str]:
        members = self.members[name]
        parts = () if name in self.proposed else self.largest_first(self.inherited)
        return self._shortened(set(members), (p for p in parts if self.members[p] < members))

    def _shortened(self, left: set[str], sets: Iterable[str]) -> list[str]:
        refs = []
        for name in sets:
            if len(self.members[name]) > 1 and self.members[name] <= left:
                refs.append(f"@{name}")
                left -= self.members[name]
        return [*refs, *map(spelt, by_frequency(self._counts, left))]
