"""The candidates of one sentence at each stage, what became of them, and the rules on them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import nan
from typing import NamedTuple

import numpy as np

from eventmine_dsl.arrays import Floats, Ints
from eventmine_dsl.detectors.findings import Findings, rounded
from eventmine_dsl.detectors.hedges import hedge_labels
from eventmine_dsl.detectors.loop import Judge
from eventmine_dsl.features.scene import Combinations
from eventmine_dsl.rules.notation import ancestors, path_between
from eventmine_dsl.rules.verdicts import Verdict
from eventmine_dsl.structure.graph import EventGraph

Cell = tuple[str, int, int]  # a stage, and a row and a label of its question
Arguments = frozenset[tuple[str, int]]
_NEAR_MISS = -0.7  # a word's best type is listed above this margin
_MOST_LOSERS = 3  # events listed for one trigger, besides those found or ruled on
_MOST_GOVERNORS = 2


class Candidate(NamedTuple):
    name: str
    outcome: str = ""
    score: float = nan  # the SVM's margin
    cell: Cell | None = None
    path: str = ""


class Sentence:
    """Of a batch of one document."""

    def __init__(
        self, graph: EventGraph, findings: Findings, judge: Judge, threshold: float, number: int
    ) -> None:
        self._graph, self._task, self._threshold = graph, graph.task, threshold
        self._findings, self._asked, self._scene = findings, judge.asked, findings.scene
        self.tokens = range(*findings.scene.tokens.bounds[number : number + 2])
        self._m = m = findings.scene.mentions
        self._rows = sorted(self._here(m.head), key=lambda row: m.head[row])
        here = [v for v in findings.verdicts if v.head in self.tokens]
        self._on_hedges = [v for v in here if self._task.rules[v.rule].kind == "hedge"]
        self._on_types = [v for v in here if self._task.rules[v.rule].kind != "hedge"]

    def text(self, first: int, last: int) -> str:
        tokens = self._scene.tokens
        return " ".join(tokens.documents[0].text[tokens.start[first] : tokens.end[last]].split())

    def _here(self, tokens: Ints) -> list[int]:
        return np.flatnonzero((tokens >= self.tokens.start) & (tokens < self.tokens.stop)).tolist()

    def _marked(self, first: int, last: int, type_: int) -> str:
        return f"{{{self.text(first, last)}|{self._task.types[type_]}}}"

    def _name(self, row: int) -> str:
        return self._marked(self._m.first[row], self._m.last[row], self._m.type[row])

    def _candidate(
        self, name: str, outcome: str, verdicts: Iterable[Verdict], cell: Cell | None
    ) -> Candidate:
        rules = (self._task.rules[i] for i in sorted({verdict.rule for verdict in verdicts}))
        said = [f"{rule.action} by rule {rule.name}" for rule in rules]
        return Candidate(name, "; ".join([outcome, *said]), self._margin(cell), cell)

    def _margin(self, cell: Cell | None) -> float:
        return float(self._asked[cell[0]][1].margins[cell[1:]]) if cell else -np.inf

    def _best(self, stage: str, row: int | None) -> Cell | None:
        if row is None:
            return None
        question, answer = self._asked[stage]
        legal = np.flatnonzero(question.legal[row])
        return stage, row, int(legal[answer.margins[row, legal].argmax()])

    def _drops_events(self, verdict: Verdict) -> bool:
        rule = self._task.rules[verdict.rule]
        return rule.action == "veto" and bool(rule.captures)

    def mentions(self) -> Iterator[Candidate]:
        m, said = self._m, [v for v in self._on_types if not self._drops_events(v)]
        kept = {(int(m.head[row]), int(m.type[row])): row for row in self._rows}
        shown = {key for key, row in kept.items() if not m.given[row]}
        shown |= {(v.head, v.types[0]) for v in said if not v.on and len(v.types) == 1}
        cells: dict[tuple[int, int], Cell] = {}
        if self._asked:
            question, answer = self._asked["trigger"]
            for row in self._here(question.anchor):
                for label, margin in enumerate(answer.margins[row]):
                    key = int(question.anchor[row]), self._task.types.index(question.labels[label])
                    cells[key] = "trigger", row, label
                    if margin > 0 or _NEAR_MISS < margin == answer.margins[row].max():
                        shown.add(key)
        for head, type_ in sorted(shown):
            row = kept.get((head, type_), -1)
            yield self._candidate(
                self._name(row) if row >= 0 else self._marked(head, head, type_),
                "passed on" if row >= 0 else "dropped",
                (
                    v
                    for v in said
                    if row in v.on or (v.first <= head <= v.last and type_ in v.types)
                ),
                cells.get((head, type_)),
            )

    def arguments(self) -> Iterator[Candidate]:
        """Doubtful mentions are listed only with the links that were likely or ruled on."""
        m, links, scored = self._m, self._scene.links, {}
        if self._asked:
            pairs = self._asked["argument"][0].instances.pairs
            scored = {
                (pairs.source[i], pairs.target[i]): i for i in self._here(m.head[pairs.source])
            }
        triggers = [row for row in self._rows if self._scene.is_trigger[m.type[row]]]
        for a, b in ((a, b) for a in triggers for b in self._rows if a != b):
            own = links[(links.source == a) & (links.target == b)]
            said = [v for v in self._on_types if a in v.on and b in (row for _, row in v.arguments)]
            if not (said or (own.margin > 0).any() or min(m.margin[a], m.margin[b]) > 0):
                continue
            roles = " or ".join(
                self._task.roles[role] for role in own.role[np.argsort(-own.margin)]
            )
            outcome = f"passed on as {roles}" if roles else self._unlinked(a, b, (a, b) in scored)
            cell = self._best("argument", scored.get((a, b)))
            found = self._candidate(f"{self._name(a)} to {self._name(b)}", outcome, said, cell)
            yield found._replace(path=path_between(self._scene.parse, m.head[a], m.head[b]))

    def _unlinked(self, a: int, b: int, was_scored: bool) -> str:
        if was_scored or not self._asked:
            return "dropped" if was_scored else "in no event"
        owner, filler = (self._task.types[self._m.type[row]] for row in (a, b))
        if any((owner, role, filler) in self._graph.pairs for role in self._task.roles):
            return "no candidate: too far away"
        return "no candidate: training never joins these types"

    def other_paths(self) -> Iterator[Candidate]:
        """From the words above each entity, where a missed trigger is most likely to be."""
        m, parse = self._m, self._scene.parse
        sure = [row for row in self._rows if m.margin[row] > 0]
        taken = {token for row in sure for token in range(m.first[row], m.last[row] + 1)}
        for row in (row for row in sure if not self._scene.is_trigger[m.type[row]]):
            above = [
                token for token in ancestors(parse, m.head[row])[1:] if parse.is_content[token]
            ]
            for token in (token for token in above[:_MOST_GOVERNORS] if token not in taken):
                name = f"{self.text(token, token)} to {self._name(row)}"
                yield Candidate(name, path=path_between(parse, token, m.head[row]))

    def _keys(self, x: Combinations) -> dict[tuple[int, Arguments], int]:
        found = {}
        for row in self._here(self._m.head[x.trigger]):
            own = self._scene.links[x.links[row][x.links[row] >= 0]]
            roles = (self._task.roles[role] for role in own.role)
            found[int(x.trigger[row]), frozenset(zip(roles, own.target.tolist(), strict=True))] = (
                row
            )
        return found

    def events(self) -> Iterator[Candidate]:
        events, kept = self._findings.events, self._keys(self._findings.combinations)
        scored = self._keys(self._asked["event"][0].instances) if self._asked else {}
        ruled = [
            (trigger, v.arguments, v)
            for v in self._on_types
            for trigger in (v.on if self._task.rules[v.rule].captures else ())
        ]
        made = {(trigger, ours) for trigger, ours, v in ruled if not self._drops_events(v)}
        cells = {key: self._best("event", scored.get(key)) for key in {*kept, *scored, *made}}
        losers: Counter[int] = Counter()
        for key in sorted(
            cells, key=lambda k: (self._m.head[k[0]], k[0], -self._margin(cells[k]), sorted(k[1]))
        ):
            trigger, arguments = key
            said = [
                v
                for on, ours, v in ruled
                if on == trigger
                and (ours <= arguments if self._drops_events(v) else ours == arguments)
            ]
            confidence = events.confidence[events.combination == kept.get(key, -1)]
            if not said and not (rounded(confidence) >= self._threshold).any():
                losers[trigger] += 1
                if losers[trigger] > (_MOST_LOSERS if self._m.margin[trigger] > 0 else 1):
                    continue
            listed = ", ".join(f"{role} {self._name(row)}" for role, row in sorted(arguments))
            lost = "dropped: unlikely, or no event to nest in it" if key in kept else "dropped"
            name = f"{self._name(trigger)} with {listed or 'no argument'}"
            yield self._candidate(name, self._outcome(confidence, lost), said, cells[key])

    def _outcome(self, confidence: Floats, otherwise: str) -> str:
        if not len(confidence):
            return otherwise
        if (best := rounded(confidence).max()) >= self._threshold:
            return f"found, with confidence {best:.2f}"
        return f"confidence {best:.2f} is below the threshold, {self._threshold:g}"

    def relations(self) -> Iterator[Candidate]:
        """Those that start here. Doubtful mentions are listed only with likely relations."""
        if (found := self._findings.relations) is None or "relation" not in self._asked:
            return
        m, names = self._m, list(self._task.relations)
        pairs = self._asked["relation"][0].instances.pairs
        for row in self._here(m.head[pairs.source]):
            a, b = pairs.source[row], pairs.target[row]
            own = found[(found.source == a) & (found.target == b)]
            outcomes = [
                f"{names[role]}: {self._outcome(own.confidence[own.role == role], '')}"
                for role in own.role[np.argsort(-own.confidence)]
            ]
            if outcomes or min(m.margin[a], m.margin[b]) > 0:
                name, cell = f"{self._name(a)} to {self._name(b)}", self._best("relation", row)
                yield self._candidate(name, "; ".join(outcomes) or "dropped", (), cell)

    def hedges(self) -> Iterator[Candidate]:
        if (hedges := self._findings.hedges) is None:
            return
        rules = self._task.rules
        scored = self._asked["hedge"][0].instances.trigger if self._asked else self._m.head[:0]
        for row in self._rows:
            for label, (name, value) in enumerate(hedge_labels(self._task)):
                said = [
                    v
                    for v in self._on_hedges
                    if row in v.on and name in rules[v.rule].targets
                    if rules[v.rule].value in (None, value)
                ]
                confidence = hedges.confidence[(hedges.mention == row) & (hedges.label == label)]
                if said or len(confidence):
                    cells = (("hedge", i, label) for i in np.flatnonzero(scored == row).tolist())
                    yield self._candidate(
                        f"{name}{'' if value is None else f'({value})'} on {self._name(row)}",
                        self._outcome(confidence, "dropped"),
                        said,
                        max(cells, key=self._margin, default=None),
                    )
