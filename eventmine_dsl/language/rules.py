"""Compiles rules, and rejects those that the declarations make impossible."""

import math
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from eventmine_dsl.errors import DataError
from eventmine_dsl.formats.markup import parse_markup
from eventmine_dsl.language.names import Named, Names
from eventmine_dsl.language.paths import PathCompiler, portable
from eventmine_dsl.language.source import Phrase, Word
from eventmine_dsl.patterns import Capture, Example, Guard, Item, RoleLine, Rule
from eventmine_dsl.task import Slot, Task


def rules(statements: list[Phrase], names: Names, task: Task) -> tuple[Rule, ...]:
    """`task` has everything but its rules."""
    heads: Named = {}
    for name, *_ in statements:
        if (first := heads.setdefault(name.text, name)) is not name:
            names.report.twice(f"the rule {name}", name, first, "rename one of them")
    compiled = (_RuleCompiler(statement, names, task).rule() for statement in statements)
    return tuple(sorted(compiled, key=lambda rule: rule.name))


class _RuleCompiler:
    def __init__(self, statement: Phrase, names: Names, task: Task) -> None:
        self.names, self.task, self.report = names, task, names.report
        self.paths = PathCompiler(names, task.dictionaries)
        self.name, action, self.refs, self.value, self.body, *self.clauses = statement
        self.action = action.kind.lower()
        self.kind, self.targets = self._targets()
        self.captures: list[tuple[Word, Capture]] = []
        self.has_unknown_role = False  # a misspelt role is not also reported as missing

    def rule(self) -> Rule:
        items = tuple(self._items())
        lines = tuple(self._line(*clause) for clause in self._clauses("argument"))
        guards = tuple(
            Guard(self.paths.path(path), keyword.kind == "UNLESS")
            for keyword, path in self._clauses("guard")
        )
        self._check_structure()
        return Rule(
            name=self.name.text,
            action=self.action,
            kind=self.kind,
            targets=tuple(self.targets),
            items=items,
            location=portable(self.name),
            value=self._hedge_value(),
            lines=lines,
            guards=guards,
            examples=tuple(self._example(text) for (text,) in self._clauses("example")),
        )

    def _clauses(self, kind: str) -> Iterator[Phrase]:
        return (clause for clause in self.clauses if clause.kind == kind)

    def _targets(self) -> tuple[Literal["event", "entity", "hedge"], Named]:
        """A name that is both a type and a hedge means the type, unless parentheses follow."""
        names = self.names
        written = [name for ref in self.refs for name in names.members(ref)]
        if self.value is not None or any(
            name in names.hedges and name not in names.types for name in written
        ):
            return "hedge", names.resolve(self.refs, "hedge", names.hedges)
        if any(name in names.triggers for name in written):
            return "event", names.as_events(self.refs)
        return "entity", names.resolve(self.refs, "type", ChainMap(names.types, names.hedges))

    def _hedge_value(self) -> str | None:
        word: Word | None = self.value[0] if self.value else None
        for name, ref in self.targets.items() if self.kind == "hedge" else ():
            values = self.task.hedges[name].values
            if word and not values:
                self.report.error(f"the hedge `{name}` has no values", word, "remove the value")
            elif word and word.text not in values:
                hint = self.report.suggest(word.text, values) or f"it has {', '.join(values)}"
                self.report.error(f"`{name}` has no value {word}", word, hint)
            elif not word and values and self.action != "veto":
                hint = f"write `{self.action} {name}({values[0]})`"
                self.report.error(f"the hedge `{name}` needs a value", ref, hint)
        return word.text if word else None

    def _items(self) -> list[Item]:
        if self.body.kind == "trigger":
            items = [replace(self._counted(*test), is_trigger=True) for test in self.body]
        else:
            items = [self._item(*item) for item in self.body]
            if (triggers := sum(item.is_trigger for item in items)) != 1:
                message = f"`tokens` needs exactly one `trigger:[...]`, and has {triggers}"
                self.report.error(message, self.name, "a count makes it longer: `trigger:[...]+`")
                return items
        if not any(item.least for item in items if item.is_trigger):
            hint = "remove a `?` or `*`, so that it has at least one token"
            self.report.error(f"the trigger of {self.name} can be empty", self.name, hint)
        return items

    def _counted(self, test: Phrase, count: Word | None) -> Item:
        return Item(self.paths.test(test), *self.paths.count(count))

    def _item(self, label: Word | None, counted_test: Phrase) -> Item:
        item = self._counted(*counted_test)
        if label is None:
            return item
        if label.spells("trigger"):
            return replace(item, is_trigger=True)
        types = self.names.all_types(label)
        for check in item.test.checks:
            if check.attribute == "type":
                named = set(check.values)
                types = {name: label for name in types if (name in named) != check.negated}
        return replace(item, capture=self._capture(label, types, item.least, item.most))

    def _line(self, role: Word, count: Word | None, refs: Phrase | None, path: Phrase) -> RoleLine:
        types = self.names.as_types(refs) if refs else self.names.all_types(role)
        capture = self._capture(role, types, *self.paths.count(count))
        return RoleLine(capture, self.paths.path(path))

    def _capture(self, word: Word, types: Named, least: int, most: int | None) -> Capture:
        role = self.names.base_role(word.text)
        capture = Capture(role, word.text[len(role) :], (*types,), least, most, portable(word))
        if not self.names.as_roles([word]):
            self.has_unknown_role = True
            return capture
        self.captures.append((word, capture))
        if not all(target in self.task.signatures for target in self.targets):
            return capture
        slots = [s for target in self.targets for s in self.task.signatures[target]]
        allowed = {name for slot in slots if slot.role == role for name in slot.types}
        fitting = tuple(name for name in types if name in allowed)
        for name, ref in types.items():
            if fitting and name not in allowed and ref is not word and not ref.is_set:
                message = f"`{next(iter(self.targets))}` takes no {ref} as `{role}`"
                self.report.error(message, ref, "remove it, or widen the signature")
        return replace(capture, types=fitting or capture.types)

    def _check_structure(self) -> None:
        if self.kind != "event" and self.captures and self.targets:
            what = "a hedge" if self.kind == "hedge" else "an entity"
            hint = "to test its surroundings, use `if` or `unless`"
            self.report.error(f"{what} has no arguments", self.captures[0][0], hint)
        elif self.captures:
            objections = [list(self._objections(target)) for target in self.targets]
            # A veto of a whole set is useful as long as it can hit one of the members.
            if self.action != "veto" or all(objections):
                for message, word, hint in next(filter(None, objections), []):
                    self.report.error(message, word, hint)
        elif self.kind != "hedge" and not self.has_unknown_role:
            given = [name for name in self.targets if self.names.supply.get(name) == "GOLD"]
            if given and (self.action != "veto" or len(given) == len(self.targets)):
                message = f"`{given[0]}` is GOLD: it comes with the input, and no rule changes it"
                self.report.error(message, self.targets[given[0]], "move it to PREDICTION")

    def _objections(self, target: str) -> Iterator[tuple[str, Word, str]]:
        if target not in self.task.signatures:
            return
        slots = {slot.role: slot for slot in self.task.signatures[target]}
        for word, capture in self.captures:
            slot = slots.get(capture.role)
            if slot is None:
                hint = f"its roles are {', '.join(slots)}" if slots else "it has no roles"
                yield f"`{target}` takes no {word}", word, hint
            elif capture.types and slot.types and set(slot.types).isdisjoint(capture.types):
                message = f"`{target}` takes no `{capture.types[0]}` as `{slot.role}`"
                yield message, word, f"it takes {' | '.join(slot.types[:12])}"
        for slot in slots.values():
            yield from self._count_objections(target, slot)

    def _count_objections(self, target: str, slot: Slot) -> Iterator[tuple[str, Word, str]]:
        filling = [pair for pair in self.captures if pair[1].role == slot.role]
        most = sum(capture.most or math.inf for _, capture in filling)
        least = sum(capture.least for _, capture in filling)
        if slot.most is not None and (least > slot.most or most > slot.most == 1):
            hint = "one role line without a count gives an event for each match"
            yield f"`{target}` takes at most {slot.most} `{slot.role}`", filling[-1][0], hint
        elif most < slot.least and self.action != "veto" and not self.has_unknown_role:
            message = f"`{target}` needs at least {slot.least} `{slot.role}`"
            yield message, self.targets[target], f"make the rule find its `{slot.role}`"

    def _example(self, word: Word) -> Example:
        try:
            document = parse_markup(word.text)
        except DataError as error:
            self.report.error(error.diagnostics[0].message, word, error.diagnostics[0].hint)
            return Example(word.text, (), portable(word))
        self.names.as_types(replace(word, text=mention.type) for mention in document.mentions)
        mentions = tuple(
            (mention.start, mention.end, mention.type) for mention in document.mentions
        )
        return Example(document.text, mentions, portable(word))
