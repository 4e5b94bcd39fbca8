"""The namespaces of a task: its sets, its types and its roles."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from eventmine_dsl.language.imports import Statements
from eventmine_dsl.language.source import Phrase, Report, Word

SUPPLIES = ("GOLD", "PREDICTION", "OPTIONAL")
BUILT_IN = ("Event", "Entity", "Any")
# Sets that hold sets can multiply a small file into an enormous task.
MAX_EXPANDED_NAMES = 10_000_000

_FIXES = {
    "type": "declare it in GOLD, PREDICTION or OPTIONAL",
    "event type": "declare it in TRIGGERS",
    "role": "declare it in ROLES",
    "hedge": "declare it with `hedges`",
}

# Each name, with the word that brought it in.
Named = dict[str, Word]


class Names:
    def __init__(self, statements: Statements, report: Report) -> None:
        self.report = report
        self.lists: dict[str, list[Word]] = defaultdict(list)
        for keyword, refs in statements["declare"]:
            self.lists[keyword.kind].extend(refs)
        self.hedges: Named = {h[0].text: h[0] for s in statements["hedges"] for h in s[0]}
        self.relations: Named = {s[0].text: s[0] for s in statements["relation"]}
        self._expanded_names = 0
        self._definitions = self._define_sets(statements["group"])
        order = self._order_sets()

        # The lists are written with sets, and the built-in sets are made of the lists. So sets
        # are expanded twice: without the built-in ones to find the names, and then with them.
        self.sets: dict[str, tuple[str, ...]] = dict.fromkeys(BUILT_IN, ())
        self._expand_sets(order)
        self.triggers = self._declare("TRIGGERS")
        self.types = {**self._declare(*SUPPLIES), **self.triggers}
        self.spelled_roles = self._declare("ROLES")
        entities = tuple(name for name in self.types if name not in self.triggers)
        self.sets.update(Event=(*self.triggers,), Entity=entities, Any=(*entities, *self.triggers))
        self._expand_sets(order)

        self.numbered: Named = {}
        self.numbered = self.resolve(self.lists["NUMBERED"], "role", self.spelled_roles)
        self.roles = {r: w for r, w in self.spelled_roles.items() if self.base_role(r) == r}
        self._check_members()
        self.supply = self._assign_supplies()

    def base_role(self, role: str) -> str:
        base = role.rstrip("0123456789")
        return base if base in self.numbered and role not in self.numbered else role

    def members(self, ref: Word) -> tuple[str, ...]:
        """The names that a word stands for."""
        if not ref.is_set:
            return (ref.text,)
        if ref.text not in self.sets:
            fix = f"define it with `@{ref.text} = ...`"
            if ref.text not in self._definitions:
                self.report.unknown("set", ref, (f"@{name}" for name in self.sets), fix)
            return ()
        self._expanded_names += len(self.sets[ref.text])
        if self._expanded_names > MAX_EXPANDED_NAMES:
            message = f"the task's sets expand to more than {MAX_EXPANDED_NAMES:,} names"
            self.report.error(message, ref, "nest large sets less deeply")
            self.report.raise_errors()
        return self.sets[ref.text]

    def resolve(self, refs: Iterable[Word], what: str, known: Collection[str]) -> Named:
        """The names behind `refs`, in order. Those that are not `known` are reported."""
        found: Named = {}
        for ref in refs:
            members: Iterable[str] = self.members(ref)
            if what == "role":
                members = map(self.base_role, members)
            strays = []
            for name in members:
                if name in known:
                    found.setdefault(name, ref)
                else:
                    strays.append(name)
            # A member that is nothing at all is reported once, where the set lists it.
            stray = next((name for name in strays if not ref.is_set or self.kind_of(name)), None)
            if stray is not None:
                self._report_stray(ref, stray, what, known)
        return found

    def as_types(self, refs: Iterable[Word]) -> Named:
        return self.resolve(refs, "type", self.types)

    def all_types(self, at: Word) -> Named:
        return dict.fromkeys(self.members(replace(at, kind="GROUP", text="Any")), at)

    def as_events(self, refs: Iterable[Word]) -> Named:
        return self.resolve(refs, "event type", self.triggers)

    def as_roles(self, refs: Iterable[Word]) -> Named:
        return self.resolve(refs, "role", self.roles)

    def kind_of(self, name: str) -> str | None:
        kinds = (
            ("an event type", self.triggers),
            ("an entity type", self.types),
            ("a hedge", self.hedges),
            ("a relation", self.relations),
        )
        role = "a role" if self.base_role(name) in self.spelled_roles else None
        return next((kind for kind, known in kinds if name in known), role)

    def _report_stray(self, ref: Word, name: str, what: str, known: Collection[str]) -> None:
        kind, wanted = self.kind_of(name), f"{'an' if what[0] == 'e' else 'a'} {what}"
        if self.report.may_be_declared(replace(ref, text=name)):
            return
        if ref.is_set:
            self.report.error(f"{ref} holds `{name}`, which is {kind}, not {wanted}", ref)
        elif kind:
            self.report.error(f"{ref} is {kind}, not {wanted}", ref, _FIXES.get(what))
        elif name in self.sets:
            self.report.error(f"unknown {what} {ref}", ref, f"did you mean the set `@{name}`?")
        else:
            self.report.unknown(what, ref, known, _FIXES.get(what))

    def _define_sets(self, statements: list[Phrase]) -> dict[str, list[Word]]:
        heads: Named = {}
        definitions: dict[str, list[Word]] = {}
        for head, operator, refs in sorted(statements, key=lambda s: s[1].kind == "EXTENDS"):
            if head.text in BUILT_IN:
                hint = "it follows from the lists of types; choose another name"
                self.report.error(f"{head} is built in and cannot be changed", head, hint)
            elif operator.kind == "EXTENDS" and head.text in heads:
                definitions[head.text].extend(refs)
            elif operator.kind == "EXTENDS":
                known = (f"@{name}" for name in heads)
                self.report.unknown("set", head, known, "define it with `=` before extending it")
            elif head.text in heads:
                self.report.twice(f"the set {head}", head, heads[head.text], "`+=` extends a set")
            else:
                heads[head.text], definitions[head.text] = head, list(refs)
        return definitions

    def _order_sets(self) -> list[str]:
        """Each set after those that it holds. There is no recursion, so any depth will do."""
        ordered: dict[str, None] = {}
        for root, refs in self._definitions.items():
            open_sets: dict[str, Iterator[Word]] = {} if root in ordered else {root: iter(refs)}
            stack = [*open_sets]
            while stack:
                ref = next(open_sets[stack[-1]], None)
                if ref is None:
                    del open_sets[stack[-1]]
                    ordered[stack.pop()] = None
                elif ref.is_set and ref.text in open_sets:
                    through = "" if stack[-1] == ref.text else f", through `@{stack[-1]}`"
                    message = f"sets form a cycle: {ref} contains itself{through}"
                    self.report.error(message, ref, "remove it from this list")
                elif ref.is_set and ref.text in self._definitions and ref.text not in ordered:
                    open_sets[ref.text] = iter(self._definitions[ref.text])
                    stack.append(ref.text)
        return list(ordered)

    def _expand_sets(self, order: list[str]) -> None:
        self.sets.update(dict.fromkeys(order, ()))
        for name in order:
            members = chain.from_iterable(map(self.members, self._definitions[name]))
            self.sets[name] = tuple(dict.fromkeys(members))

    def _declare(self, *keywords: str) -> Named:
        declared: Named = {}
        for keyword in keywords:
            for ref in self.lists[keyword]:
                if ref.is_set and ref.text in BUILT_IN and keyword not in SUPPLIES:
                    self.report.error(f"{keyword} cannot use {ref}", ref, "list the names")
                for name in self.members(ref):
                    declared.setdefault(name, ref)
        for name, ref in declared.items():
            self.check_name(replace(ref, kind="NAME", text=name))
        return declared

    def check_name(self, word: Word) -> None:
        """Annotation files separate their fields with white space."""
        if word.text.split() != [word.text]:
            hint = "annotation files cannot hold such a name; join its words with `_`"
            self.report.error(f"the name {word} is empty or has a space in it", word, hint)

    def _check_members(self) -> None:
        known = {**self.types, **self.roles}
        for ref in chain.from_iterable(self._definitions.values()):
            if not ref.is_set and not self.kind_of(ref.text):
                self._report_stray(ref, ref.text, "type", known)

    def _assign_supplies(self) -> dict[str, str]:
        """The list that each type is in. An importer may move a type."""
        placed: dict[str, tuple[str, Word]] = {}
        listed = [(supply, ref) for supply in SUPPLIES for ref in self.lists[supply]]
        for supply, ref in sorted(listed, key=lambda pair: (pair[1].source.rank, pair[1].line)):
            for name in self.members(ref):
                other, first = placed.get(name, (supply, ref))
                if other != supply and first.source is ref.source:
                    hint = "a type is in exactly one of GOLD, PREDICTION and OPTIONAL"
                    self.report.error(f"`{name}` is in both {other} and {supply}", ref, hint, first)
                placed[name] = supply, ref
        for name, ref in self.triggers.items():
            if name in placed and placed[name][0] == "OPTIONAL":
                message = f"`{name}` is an event type, and only entity types can be OPTIONAL"
                self.report.error(message, placed[name][1], "put it in GOLD or PREDICTION")
            elif name not in placed and not self._may_be_placed(name):
                hint = self.report.suggest(name, placed) or "add `PREDICTION @Event`"
                self.report.error(f"`{name}` is in neither GOLD nor PREDICTION", ref, hint)
        return {name: supply for name, (supply, _) in placed.items()}

    def _may_be_placed(self, name: str) -> bool:
        unread = self.report.unread_names
        return self.report.unread_import or not unread.isdisjoint((name, "Event", "Any"))
