"""How a task is scored, and what its events mean in a network."""

from dataclasses import replace
from typing import Literal

from eventmine_dsl.language.declarations import by_event_type
from eventmine_dsl.language.names import Named, Names
from eventmine_dsl.language.source import Phrase
from eventmine_dsl.task import Alias, EdgeMapping, Hedge, Slot, Subtask

_SIGNS: dict[str, Literal[-1, 0, 1]] = {"INCREASES": 1, "DECREASES": -1, "AFFECTS": 0}


def categories(statements: list[Phrase], names: Names) -> dict[str, tuple[str, ...]]:
    known = {**names.types, **names.hedges, **names.relations}
    heads: Named = {}
    found = {}
    for name, refs in statements:
        members = tuple(names.resolve(refs, "type, hedge or relation", known))
        if name.text == "TOTAL":
            names.report.error("every score already has a row `TOTAL`", name, "choose another name")
        elif names.report.claim(heads, "the category", name):
            found[name.text] = members
    return found


def paired(statements: list[Phrase], names: Names) -> dict[str, str]:
    heads: Named = {}
    found = {}
    for refs, leader in statements:
        leaders = names.as_roles([leader])
        for role, ref in names.as_roles(refs).items():
            word = replace(ref, kind="NAME", text=role)
            if role in leaders:
                names.report.error(f"{word} cannot pair with itself", word)
            elif names.report.claim(heads, "the partner of", word) and leaders:
                found[role] = next(iter(leaders))
    for role, partner in found.items():
        if partner in found:
            message = f"`{role}` pairs with `{partner}`, which itself pairs with another role"
            names.report.error(message, heads[role], "pair both with one role", heads[partner])
    return found


def aliases(statements: list[Phrase], names: Names) -> tuple[Alias, ...]:
    """General aliases come first, so that those for particular event types override them."""
    heads: dict[tuple[str, ...], Named] = {}
    found = []
    for role, means, on in sorted(statements, key=lambda statement: statement[2] is not None):
        types = tuple(names.as_events(on or ()))
        if names.report.claim(heads.setdefault(types, {}), "the alias", role):
            found += [Alias(role.text, meant, types) for meant in names.as_roles([means])]
    return tuple(found)


def subtasks(statements: list[Phrase], names: Names) -> tuple[Subtask, ...]:
    heads: Named = {}
    found = {}
    for name, refs, counted in statements:
        roles = None if len(refs) == 1 and refs[0].spells("all") else tuple(names.as_roles(refs))
        if names.report.claim(heads, "the subtask", name):
            counts = (counted.kind.lower(),) if counted else Subtask.counts
            found[name.text] = Subtask(name.text, roles, counts)
    return tuple(found.values()) or (Subtask("full"),)


def edges(
    statements: list[Phrase], names: Names, signatures: dict[str, tuple[Slot, ...]]
) -> dict[str, EdgeMapping]:
    definitions = [
        (heads, (heads[0], _mapping(meaning, indra, names))) for heads, meaning, indra in statements
    ]
    chosen = by_event_type(definitions, "edge", names, importer_wins=True)
    for event_type, (head, mapping) in chosen.items():
        taken = {slot.role for slot in signatures.get(event_type, ())}
        for roles in (mapping.source, mapping.target):
            if roles and event_type in signatures and taken.isdisjoint(roles):
                message = f"`{event_type}` takes no `{roles[0]}`, so this edge can never be drawn"
                names.report.error(message, head, "use a role of its signature")
    return {event_type: mapping for event_type, (_, mapping) in chosen.items()}


def _mapping(meaning: Phrase, indra: Phrase | None, names: Names) -> EdgeMapping:
    def roles(refs: Phrase | None) -> tuple[str, ...]:
        return tuple(names.as_roles(refs or ()))

    up, down = (word.text if word else "" for word in indra or (None, None))
    if meaning.kind == "control":
        source, effect, target = meaning
        sign = _SIGNS[effect.kind]
        return EdgeMapping("control", roles(target), roles(source), sign, "", up, down)
    label, target = meaning[0].text, roles(meaning[1])
    if meaning.kind == "process":
        return EdgeMapping("process", target, roles(meaning[2]), 1, label, up, down)
    return EdgeMapping("interaction", target, (), 1, label, up, down)


def marks(
    statements: list[Phrase], names: Names, hedges: dict[str, Hedge]
) -> dict[str, Literal["negated", "speculated"]]:
    heads: Named = {}
    found = {}
    for word, mark in statements:
        for name in names.resolve([word], "hedge", hedges):
            if hedges[name].values:
                names.report.error(f"{word} has values, and only a flag can mark an edge", word)
            elif names.report.claim(heads, "the mark of", word):
                found[name] = mark.kind.lower()
    return found
