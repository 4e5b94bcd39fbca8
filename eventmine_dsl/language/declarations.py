"""Generalisations, signatures, relations and hedges."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar, cast, get_args

from eventmine_dsl.language.names import Named, Names
from eventmine_dsl.language.source import Phrase, Word
from eventmine_dsl.language.syntax import read_count
from eventmine_dsl.task import Generalisation, Hedge, Scope, Slot, Use

T = TypeVar("T")


def generalisations(statements: list[Phrase], names: Names) -> tuple[Generalisation, ...]:
    resolvers = {"roles": names.as_roles, "arguments": names.as_types}
    # `only` discards what lower-ranking files say about its scope.
    floors = {scope.kind: scope.source.rank for scope, only, *_ in statements if only}
    found: dict[tuple[Scope, str], Generalisation] = {}
    owners: dict[tuple[Scope, Use, str], Word] = {}
    for keyword, _, groups, use in statements:
        if keyword.source.rank < floors.get(keyword.kind, 0):
            continue
        scope = cast(Scope, keyword.kind.lower())
        uses = (use.kind.lower(),) if use else get_args(Use)
        if use and scope == "instances":
            message = "instances are shared whatever the labels and features are"
            names.report.error(message, use, f"remove `for {use.text}`")
        for group in groups:
            members = tuple(resolvers.get(scope, names.as_events)([group]))
            rivals = ((m, owners.setdefault((scope, u, m), group)) for u in uses for m in members)
            if overlap := [(m, rival) for m, rival in rivals if rival.text != group.text]:
                member, rival = overlap[0]
                message = f"{group} and {rival} overlap: both would stand for `{member}`"
                hint = "generalise sets that share no member"
                if rival.source is not group.source:
                    hint = f"`generalise {scope} only ...` replaces the imported sets"
                names.report.error(message, group, hint, also=rival)
            earlier = found[scope, group.text].uses if (scope, group.text) in found else ()
            merged = tuple(u for u in get_args(Use) if u in (*uses, *earlier))
            found[scope, group.text] = Generalisation(scope, group.text, members, merged)
    return tuple(found.values())


def by_event_type(
    definitions: Iterable[tuple[Phrase, T]], what: str, names: Names, *, importer_wins: bool = False
) -> dict[str, T]:
    """Gives each event type its own definition, or else that of the one set that holds it."""
    claims: dict[str, list[tuple[Word, T]]] = {}
    for refs, definition in definitions:
        for ref in refs:
            for event_type in names.as_events([ref]):
                claims.setdefault(event_type, []).append((ref, definition))
    chosen = {}
    reported: set[Word] = set()
    for event_type in filter(claims.__contains__, names.triggers):
        rivals = claims[event_type]
        if importer_wins:
            rivals = [claim for claim in rivals if claim[0].source is rivals[-1][0].source]
        (first, chosen[event_type]), *others = [c for c in rivals if not c[0].is_set] or rivals
        for ref in (ref for ref, _ in others if ref not in reported):
            reported.add(ref)
            if ref.text == first.text:
                names.report.twice(f"the {what} of {ref}", ref, first)
            else:
                message = f"both {first} and {ref} give `{event_type}` its {what}"
                hint = f"give `{event_type}` its own {what}, which beats those of sets"
                names.report.error(message, ref, hint, also=first)
    return chosen


def signatures(statements: list[Phrase], names: Names) -> dict[str, tuple[Slot, ...]]:
    definitions = [(heads, _event_slots(slots or (), names)) for heads, slots in statements]
    return by_event_type(definitions, "signature", names)


def _event_slots(slots: Iterable[Phrase], names: Names) -> tuple[Slot, ...]:
    seen: Named = {}
    found = []
    for role, count, fillers in slots:
        base = names.base_role(role.text)
        if base != role.text:
            hint = f"`{base}` is numbered, so give it a count: `{base}+` or `{base}{{1,2}}`"
            names.report.error(f"a signature cannot number the role {role}", role, hint)
        elif (first := seen.setdefault(base, role)) is not role:
            hint = f"give it a count, such as `{base}+`, and join its types with `|`"
            names.report.twice(f"the role {role}", role, first, hint)
        names.as_roles([role])
        found.append(Slot(base, tuple(names.as_types(fillers)), *read_count(count, names.report)))
    return tuple(found)


def relations(statements: list[Phrase], names: Names) -> dict[str, tuple[Slot, Slot]]:
    heads: Named = {}
    found = {}
    for name, slots in statements:
        names.check_name(name)
        if (first := heads.setdefault(name.text, name)) is not name:
            names.report.twice(f"the relation {name}", name, first, "join its types with `|`")
        ends = [Slot(role.text, tuple(names.as_types(fillers))) for role, _, fillers in slots]
        for role, count, _ in slots:
            names.check_name(role)
            if count:
                message = "each role of a relation is filled exactly once"
                names.report.error(message, count, "remove the count")
        if len(ends) == 2 and ends[0].role != ends[1].role:
            found[name.text] = ends[0], ends[1]
        else:
            hint = f"write `relation {name.text}(Arg1: ..., Arg2: ...)`"
            names.report.error(f"the relation {name} needs two different roles", name, hint)
    return found


def hedges(statements: list[Phrase], names: Names) -> dict[str, Hedge]:
    """Declaring a hedge again adds to its targets and values."""
    heads: Named = {}
    found: dict[str, Hedge] = {}
    for declared, on in statements:
        for name, written in declared:
            targets = names.as_types(on or [replace(name, kind="GROUP", text="Event")])
            names.check_name(name)
            values = tuple(value.text for value in written or ())
            first = heads.setdefault(name.text, name)
            old = found.get(name.text, Hedge((), values))
            if bool(old.values) != bool(values):
                message = f"the hedge {name} is declared both with and without values"
                names.report.error(message, name, "keep one form", also=first)
            found[name.text] = Hedge(_union(old.targets, targets), _union(old.values, values))
    return found


def _union(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))
