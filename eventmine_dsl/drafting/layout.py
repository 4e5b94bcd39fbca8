"""How names, statements and comments are spelt and wrapped in a .task file."""

import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence

WIDTH = 100
_BARE = re.compile(r"\w[\w.\-]*")


def spelt(name: str) -> str:
    return name if _BARE.fullmatch(name) else '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'


def unused(name: str, taken: Collection[str]) -> str:
    """A name like this one that needs no quotes, and is not taken."""
    name = re.sub(r"^\W|[^\w.\-]", "_", name)[:60]
    while name in taken:
        name += "_"
    return name


def comment(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent="# ", subsequent_indent="# ")


def separated(names: Iterable[str], mark: str, before: str = "", after: str = "") -> list[str]:
    """Words for `statement`: the names with a mark between them."""
    *others, last = names
    words = [*(name + mark for name in others), last + after]
    return [before + words[0], *words[1:]]


def statement(head: Sequence[str], *parts: Sequence[str], note: str = "") -> list[str]:
    """One line if it fits. Otherwise each part starts a line, and wraps between its words."""
    line = " ".join(head) + " ".join(word for part in parts for word in part)
    fits = len(line) + len(f"  # {note}") * bool(note) <= WIDTH
    return _noted([line] if fits else _wrapped([head, *parts]), note)


def _wrapped(phrases: Sequence[Sequence[str]]) -> list[str]:
    lines: list[str] = []
    for first, *words in phrases:
        lines.append(f"  {first}" if lines else first)
        for word in words:
            if len(lines[-1]) + len(word) < WIDTH:
                lines[-1] += f" {word}"
            else:
                lines.append(f"    {word}")
    return lines


def _noted(lines: list[str], note: str) -> list[str]:
    if not note:
        return lines
    for i, line in enumerate(lines):
        if len(noted := f"{line}  # {note}") <= WIDTH:
            return [*lines[:i], noted, *lines[i + 1 :]]
    return [*lines, f"    # {note}"]


def counted_list(keyword: str, names: Sequence[str], counts: Mapping[str, int]) -> list[str]:
    """One name a line, beside its count. An empty list is left out."""
    if not names:
        return []
    words = separated(map(spelt, names), ",")
    width = min(max(map(len, words)), WIDTH // 2)
    lines = [keyword]
    for name, word in zip(names, words, strict=True):
        lines += _noted([f"  {word:{width}}"], f"{counts[name]:>6,}")
    return lines
