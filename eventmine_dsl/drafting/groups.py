"""Finding the types that a corpus uses alike, so that they can pool their examples."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from math import fsum, sqrt

from eventmine_dsl.drafting.inventory import Inventory
from eventmine_dsl.structure.graph import Observed, ObservedRelations

Group = tuple[str, ...]  # the most frequent type first
Profile = Counter[Hashable]

_ALIKE_ENTITIES = 0.7
_ALIKE_EVENTS = 0.65
_INTERCHANGEABLE = 0.9
_USUAL = 0.05  # the share of a type's events that makes a role a usual one
_EXPECTED = 4  # how often a role would have been seen, for its absence to mean something
# Fewer examples than this do not show that a type takes whatever the others take.
_ENOUGH_EVENTS = 20


@dataclass(frozen=True)
class Groups:
    entities: tuple[Group, ...]  # they fill the same roles
    triggers: tuple[Group, ...]  # they take the same arguments
    instances: tuple[Group, ...]  # those of `triggers` that can safely share structures
    nested: bool  # whether events are arguments


def find_groups(inventory: Inventory, events: Observed, relations: ObservedRelations) -> Groups:
    places: defaultdict[str, Profile] = defaultdict(Counter)
    for (event_type, structure), count in events.items():
        for role, filler in structure:
            places[filler][event_type, role] += count
    nested = not places.keys().isdisjoint(inventory.triggers)
    for (name, *ends), count in relations.items():
        for end, filler in enumerate(ends):
            places[filler][name, end] += count
    entities = _cluster(
        (name for name in inventory.entities if places[name]),
        lambda a, b: _likeness(places[a], places[b]) >= _ALIKE_ENTITIES,
    )

    kinds = dict.fromkeys(inventory.triggers, "")
    kinds.update((member, group[0]) for group in entities for member in group)
    shapes: defaultdict[str, Profile] = defaultdict(Counter)
    roles: defaultdict[str, Profile] = defaultdict(Counter)  # None counts all the type's events
    for (event_type, structure), count in events.items():
        shapes[event_type][tuple(sorted((r, kinds.get(f, f)) for r, f in structure))] += count
        repeats = Counter(role for role, _ in structure)
        roles[event_type].update(dict.fromkeys([None, *repeats.items()], count))

    def take_the_same(a: str, b: str) -> bool:
        differ = _lacks_a_role(roles[a], roles[b]) or _lacks_a_role(roles[b], roles[a])
        return not differ and _likeness(shapes[a], shapes[b]) >= _ALIKE_EVENTS

    # Types that never take an argument have nothing to pool.
    triggers = _cluster((name for name in inventory.triggers if any(shapes[name])), take_the_same)
    safe = tuple(group for group in triggers if _are_interchangeable(group, shapes))
    return Groups(entities, triggers, safe, nested)


def _cluster(names: Iterable[str], are_alike: Callable[[str, str], bool]) -> tuple[Group, ...]:
    """Each type in turn joins a group whose leader is like it, or leads a new one.

    A rare type is like many, so among those it goes by its name.
    """
    groups: dict[str, list[str]] = {}
    for name in names:
        close = {
            leader: max(SequenceMatcher(None, name, m).ratio() for m in groups[leader])
            for leader in groups
            if are_alike(name, leader)
        }
        groups.setdefault(max(close, key=close.__getitem__, default=name), []).append(name)
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)


def _lacks_a_role(own: Profile, other: Profile) -> bool:
    """Whether a usual role of the other type is missing from this one, beyond chance."""
    shares = ((role, count / other[None]) for role, count in other.items())
    return any(
        share >= _USUAL and not own[role] and share * own[None] >= _EXPECTED
        for role, share in shares
    )


def _are_interchangeable(group: Group, shapes: Mapping[str, Profile]) -> bool:
    return all(
        shapes[name].total() >= _ENOUGH_EVENTS
        and _likeness(shapes[name], shapes[group[0]]) >= _INTERCHANGEABLE
        for name in group
    )


def _likeness(a: Profile, b: Profile) -> float:
    """The Bhattacharyya coefficient: 1 for the same proportions, 0 for nothing in common."""
    return fsum(sqrt(count * b[key]) for key, count in a.items()) / sqrt(a.total() * b.total())
