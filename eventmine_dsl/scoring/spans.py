"""What a gold document says about spans: which mentions are interchangeable, and their windows."""

from collections.abc import Sequence
from functools import cached_property

from eventmine_dsl.annotations import Document, Mention
from eventmine_dsl.task import Task

# A mention without its id. Two mentions with one key are the same mention.
Key = tuple[str, tuple[tuple[int, int], ...]]

_STOPS = frozenset(".!?,\"' ")


def key_of(mention: Mention) -> Key:
    spans = mention.spans
    return mention.type, spans if len(spans) == 1 else tuple(sorted(spans))


def extent(key: Key) -> tuple[int, int]:
    return key[1][0][0], key[1][-1][1]


class GoldSpans:
    def __init__(self, task: Task, gold: Document) -> None:
        self.task = task
        self.document = gold
        self.positional = task.options.matching == "positional"
        self._windows: dict[Key, tuple[int, int]] = {}
        self._classes: dict[Key, list[Key]] = {}
        for line in gold.equivalences:
            members = (gold.by_id.get(member) for member in line.members)
            self._join([key_of(member) for member in members if isinstance(member, Mention)])

    def _join(self, keys: list[Key]) -> None:
        """Lines that share a member make one class. The smaller class moves into the larger."""
        for key in keys:
            classes = (self._classes.setdefault(k, [k]) for k in (keys[0], key))
            large, small = sorted(classes, key=len, reverse=True)
            if large is not small:
                large.extend(small)
                self._classes.update(dict.fromkeys(small, large))

    def class_of(self, key: Key) -> Sequence[Key]:
        """The mentions that may stand for this one. The first names the class."""
        return self._classes.get(key) or (key,)

    def rank(self, key: Key) -> tuple[float, Key]:
        """Positional order: by the number in gold's id, which an answer's own ids cannot change."""
        return self._numbers.get(key, float("inf")), key

    @cached_property
    def _numbers(self) -> dict[Key, int]:
        return {
            key_of(mention): int(mention.id[1:])
            for mention in self.document.mentions
            if mention.id[1:].isdecimal()
        }

    def window(self, key: Key) -> tuple[int, int]:
        """The gold span, widened by about a word on each side."""
        if key not in self._windows:
            start, end = extent(key)
            self._windows[key] = (self._widen(start, -1), self._widen(end - 1, 1) + 1)
        return self._windows[key]

    def _widen(self, edge: int, step: int) -> int:
        text, taken = self.document.text, self._taken
        at = edge + step
        if not 0 <= at < len(text) or (taken[at] and not self.positional):
            return edge
        at += step
        while 0 <= at < len(text) and not taken[at] and text[at] not in _STOPS:
            if text[at].isspace() and not self.positional:
                break
            at += step
        return at - step

    @cached_property
    def _taken(self) -> bytearray:
        taken = bytearray(len(self.document.text))
        for mention in self.document.mentions:
            for start, end in mention.spans:
                taken[start:end] = b"\1" * (end - start)
        return taken
