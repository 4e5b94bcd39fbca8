"""Text with its entities marked in line: `{Akt|Kinase} was activated.`"""

import re
from itertools import accumulate

from eventmine_dsl.annotations import MAX_DOCUMENT_CHARACTERS, Document, Mention
from eventmine_dsl.errors import DataError, Location
from eventmine_dsl.formats.reading import too_long

# An escaped sign, an opening brace, the end of a mark, a plain closing brace.
_SIGN = re.compile(r"\\([{}|])|(\{)|\|([^{}|]*)\}|\}")


def parse_markup(marked: str, id: str = "text") -> Document:
    """Marks may nest. Braces with no `|` are text, and so is a sign after a backslash."""
    if len(marked) > MAX_DOCUMENT_CHARACTERS:
        raise too_long(Location(id))
    pieces: list[str] = []
    opened: list[int] = []  # the piece that holds each open brace
    marks: list[tuple[int, int, str]] = []  # first piece, piece after the last, type
    position = 0
    for sign in _SIGN.finditer(marked):
        pieces.append(marked[position : sign.start()])
        position = sign.end()
        if sign[3] is not None:
            if not opened:
                raise _faulty(f"`{sign[0]}` closes a mark that was never opened")
            if not sign[3].strip():
                raise _faulty("a mark has no type")
            first = opened.pop()
            pieces[first] = ""
            marks.append((first, len(pieces), sign[3].strip()))
            continue
        if sign[2]:
            opened.append(len(pieces))
        elif not sign[1] and opened:
            opened.pop()
        pieces.append(sign[1] or sign[0])
    pieces.append(marked[position:])
    if opened and any("|" in piece for piece in pieces[opened[0] :] if len(piece) > 1):
        raise _faulty("a mark is never closed")
    text = "".join(pieces)
    starts = [0, *accumulate(map(len, pieces))]
    mentions = []
    for number, (first, after, kind) in enumerate(sorted(marks), 1):
        inner = text[starts[first] : starts[after]]
        if not inner.strip():
            raise _faulty(f"the mark of type `{kind}` has no text")
        start = starts[after] - len(inner.lstrip())
        mentions.append(Mention(f"T{number}", kind, ((start, start + len(inner.strip())),)))
    return Document(id, text, tuple(mentions))


def _faulty(problem: str) -> DataError:
    return DataError(
        problem, r"mark an entity as {text|Type}; write \{, \| or \} for the sign itself"
    )
