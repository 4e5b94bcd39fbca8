"""When an answer equals a gold item, or repeats another answer."""

from collections.abc import Hashable, Iterator
from itertools import pairwise

from eventmine_dsl.scoring.items import Item, Span, Unit
from eventmine_dsl.scoring.spans import GoldSpans, extent

_BLOCK = 32  # characters; windows are looked up by the blocks that they touch


class Equality:
    """Answer against gold: the primary criterion if `relaxed`, and otherwise the strict one."""

    def __init__(self, spans: GoldSpans, relaxed: bool) -> None:
        self._spans = spans
        self._relaxed = relaxed
        self._nested: dict[tuple[Item, Item], bool] = {}

    def equal(self, answer: Item, gold: Item) -> bool:
        return self._same_head(answer, gold) and self._pair_off(answer.units, gold.units)

    def gold_places(self, gold: Item) -> Iterator[Hashable]:
        """Index keys. An answer that equals `gold` has one of them among its `answer_places`."""
        if not self._relaxed:
            yield gold.digest
            return
        yield gold.label, gold.anchor.canonical
        if gold.anchor.soft:
            for start, end in self._windows(gold.anchor):
                for block in range(start // _BLOCK, end // _BLOCK + 1):
                    yield gold.label, block

    def answer_places(self, answer: Item) -> tuple[Hashable, ...]:
        if not self._relaxed:
            return (answer.digest,)
        block = extent(answer.anchor.key)[0] // _BLOCK
        return (answer.label, answer.anchor.canonical), (answer.label, block)

    def _windows(self, gold: Span) -> Iterator[tuple[int, int]]:
        return map(self._spans.window, self._spans.class_of(gold.key))

    def _same_span(self, answer: Span, gold: Span) -> bool:
        if answer.canonical == gold.canonical:
            return True
        if not (self._relaxed and gold.soft) or answer.given or answer.key[0] != gold.key[0]:
            return False
        start, end = extent(answer.key)
        return any(left <= start and end <= right for left, right in self._windows(gold))

    def _same_head(self, answer: Item, gold: Item) -> bool:
        return (
            answer.label == gold.label
            and answer.value == gold.value
            and self._same_span(answer.anchor, gold.anchor)
        )

    def _same_nested(self, answer: Item, gold: Item) -> bool:
        known = self._nested.get((answer, gold))
        if known is None:
            if self._relaxed:
                known = self._same_head(answer, gold) and self._pair_off(
                    answer.nested_units, gold.nested_units
                )
            else:
                known = answer.digest == gold.digest and self.equal(answer, gold)
            self._nested[answer, gold] = known
        return known

    def _same_unit(self, answer: Unit, gold: Unit) -> bool:
        ours, theirs = answer.value, gold.value
        if answer.role != gold.role:
            return False
        if isinstance(ours, Span) and isinstance(theirs, Span):
            same = self._same_span(ours, theirs)
        elif isinstance(ours, Item) and isinstance(theirs, Item):
            same = self._same_nested(ours, theirs)
        else:
            same = ours is None and theirs is None
        return same and self._pair_off(answer.attached, gold.attached)

    def _pair_off(self, answer: tuple[Unit, ...], gold: tuple[Unit, ...]) -> bool:
        """Whether the units match one to one, with none left over."""
        if len(answer) != len(gold):
            return False
        if all(map(self._same_unit, answer, gold)):
            return True
        if all(first.role != second.role for first, second in pairwise(gold)):
            return False
        choices = []
        for unit in answer:
            choices.append([n for n, other in enumerate(gold) if self._same_unit(unit, other)])
            if not choices[-1]:
                return False
        return _can_all_choose(choices)


class Repetition(Equality):
    """Strict equality within one document. An entity has its class only if it was given."""

    def __init__(self, spans: GoldSpans) -> None:
        super().__init__(spans, relaxed=False)

    def _same_span(self, answer: Span, gold: Span) -> bool:
        if answer.given or gold.given:
            return answer.canonical == gold.canonical
        return answer.key == gold.key


def _can_all_choose(choices: list[list[int]]) -> bool:
    """Whether each list can have a number of its own: a perfect bipartite matching."""
    if len({number for options in choices for number in options}) < len(choices):
        return False
    taken: set[int | None] = set()
    for options in choices:
        taken.add(next((number for number in options if number not in taken), None))
    if None not in taken:
        return True

    import networkx as nx  # seldom reached, and slow to import

    graph = nx.Graph({~index: options for index, options in enumerate(choices)})
    matching = nx.bipartite.hopcroft_karp_matching(graph, range(-len(choices), 0))
    return len(matching) == 2 * len(choices)
