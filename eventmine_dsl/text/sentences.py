"""Sentence boundaries, by punctuation and by the layout of lines."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

Span = tuple[int, int]

_STOP = re.compile(r"(?:[.!?][\"'”’)\]]*\s+|[。！？]\s*)(?=(\S{1,30}))")
_LAST_WORDS = re.compile(r"(?:(\S+)\s+)?[(\[]?(\S*)$")
_ABBREVIATION = re.compile(
    r"(?i:figs?|eqs?|refs?|tabs?|suppl?|vs|cf|ca|approx|e\.g|i\.e|viz|resp|wt|vol|conc|spp?|subsp"
    r"|var|(?:[a-z]\.)+[a-z])|Drs?|Mrs?|Ms|Prof|St|Nos?|nos?|Inc|Co|Corp|Ltd|Jr|al"
)
_OPENER = re.compile(r"(?:The|This|These|Those|We|In|It|Our|Here|However|Thus|An?|To)\b")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:[-'’][^\W\d_]+)*\W*$")
_LIST_MARKER = re.compile(r"(?:[-*•–]|\(?(?:\d{1,2}|[a-z])[.)])(?:\s|$)")
_ITEM_NUMBER = re.compile(r"[\s\ufeff]*\d+(?=\.)")
_UNFINISHED = re.compile(
    r"(?:[,(/-]|\b(?:a|an|the|of|in|on|to|by|for|with|from|and|or|as|at|that|is|are|was|were))$"
)
_LINE = re.compile(r"[^\n\r\u2028\u2029\f]*(?:\r\n|.|$)", re.DOTALL)
_NARROWEST_WRAP = 30
_WIDEST_WRAP = 200


def split_sentences(text: str, protected: Iterable[Span] = ()) -> list[Span]:
    """The sentences' spans, without the space around them. None cuts a protected span."""
    spans = sorted(protected)
    starts = [start for start, _ in spans]
    reach = [0, *accumulate((end for _, end in spans), max)]
    cuts = set(_after_lines(text))
    item_stops = {number.end() for cut in cuts if (number := _ITEM_NUMBER.match(text, cut))}
    cuts.update(_after_stops(text, set(starts), item_stops))
    allowed = sorted(cut for cut in cuts if reach[bisect_left(starts, cut)] <= cut)
    sentences = []
    for start, end in pairwise([0, *allowed, len(text)]):
        piece = text[start:end]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            sentences.append((first, first + len(stripped)))
    return sentences


def _after_stops(text: str, name_starts: set[int], item_stops: set[int]) -> Iterator[int]:
    for stop in _STOP.finditer(text):
        following = stop[1]
        if following.islower() and _PLAIN_WORD.match(following) and stop.end() not in name_starts:
            continue
        before = text[max(stop.start() - 24, 0) : stop.start()]
        earlier, word = _LAST_WORDS.search(before).groups("")  # type: ignore[union-attr]
        if text[stop.start()] == "." and not _OPENER.match(following):
            is_initial = len(word) == 1 and word.isupper()
            # "protein A. Next" ends a sentence; "E. coli" and "by J. Smith" do not.
            if is_initial and (following[0].islower() or len(earlier) < 4 or earlier[0].isupper()):
                continue
            if _ABBREVIATION.fullmatch(word):
                continue
        if stop.start() not in item_stops:
            yield stop.end()


def _after_lines(text: str) -> Iterator[int]:
    paragraph: list[tuple[int, str]] = []
    for match in _LINE.finditer(text):
        if line := match[0].strip().lstrip("\ufeff"):
            paragraph.append((match.start(), line))
        elif paragraph:
            yield from _unwrapped_line_starts(paragraph)
            paragraph = []


def _unwrapped_line_starts(paragraph: list[tuple[int, str]]) -> Iterator[int]:
    """The lines that do not merely continue a hard-wrapped line."""
    lines = [line for _, line in paragraph]
    is_prose = any(line.endswith(".") or ". " in line[4:] for line in lines)
    # One line alone may start with "22." or "h)" just because the text was wrapped there.
    is_list = sum(bool(_LIST_MARKER.match(line)) for line in lines) > 1
    is_item = [_LIST_MARKER.match(b) and (is_list or a[-1] in ".:") for a, b in pairwise(lines)]
    continued = [
        not item and _plainly_continues(a, b, is_prose)
        for item, (a, b) in zip(is_item, pairwise(lines), strict=True)
    ]
    # A single word, such as a DNA sequence, may overrun the width.
    wrapped = (a for a, goes_on in zip(lines, continued, strict=False) if goes_on and " " in a)
    width = max(map(len, wrapped), default=0)
    yield paragraph[0][0]
    for index, (start, line) in enumerate(paragraph[1:]):
        previous = lines[index]
        # In wrapped text, a line is full when the next word would not have fitted on it.
        was_full = width and width <= len(previous) + 1 + len(line.split()[0]) <= width + 40
        opens = is_item[index] or _OPENER.match(line)
        if not (continued[index] or (was_full and not opens)):
            yield start


def _plainly_continues(line: str, following: str, is_prose: bool) -> bool:
    if len(line) > _WIDEST_WRAP:
        return False
    word = following.split()[0]
    starts_low = word.islower() and _PLAIN_WORD.match(word) is not None
    return bool(_UNFINISHED.search(line)) or (
        starts_low and is_prose and len(line) >= _NARROWEST_WRAP
    )
