"""The graph as SVG: cards of event types on both sides, and what fills their roles between them."""

import colorsys
import math
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from xml.etree import ElementTree

from eventmine_dsl.reports.markup import legal
from eventmine_dsl.reports.outline import Card, Filler, Outline
from eventmine_dsl.structure.graph import EventGraph

# A fixed-pitch font lets the text be wrapped without measuring it.
_FONT = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace"
_PITCH, _LINE, _PAD, _GAP, _TOP = 7.3, 16, 8, 10, 84
_CARD, _FILLER, _LANE, _EDGE = 410, 290, 130, 20
_MIDDLE = _EDGE + _CARD + _LANE
_WIDTH = 2 * _MIDDLE + _FILLER
_HEADERS = {"event": "#dfe6f2", "relation": "#dff0e2", "hedge": "#f5ead6"}
_INK, _GREY = "#1c2330", "#556074"


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    """Breaks lines at spaces, but keeps a count with its name."""
    columns = int((width - 2 * _PAD) / _PITCH)
    glued = text.replace(" (", "\xa0(")
    lines = textwrap.wrap(glued, columns, subsequent_indent=indent, break_on_hyphens=False)
    return [line.replace("\xa0", " ") for line in lines]


@dataclass
class _Box:
    """A heading over rows of wrapped text."""

    width: int
    heading: list[str]
    rows: list[list[str]]
    x: float = 0
    y: float = 0

    def row_top(self, row: int) -> float:
        return self.y + _PAD + _LINE * (len(self.heading) + sum(map(len, self.rows[:row])))

    @property
    def height(self) -> float:
        return self.row_top(len(self.rows)) - self.y + (_PAD if self.rows else 0)


def _card_box(card: Card, counted: bool) -> _Box:
    rows = []
    for role in card.roles:
        names = (f"{f.name} ({n})" if counted else f.name for f, n in role.fillers.items())
        rows.append(_wrapped(f"{role.label}: {' | '.join(names)}", _CARD, "  "))
    if card.remark:
        rows.append([card.remark])
    return _Box(_CARD, _wrapped(", ".join(card.names), _CARD), rows)


def _arrange(cards: list[tuple[Card, _Box]], fillers: dict[Filler, _Box]) -> float:
    """Moves each box towards its neighbours, a few times over. Returns the height."""
    for number, box in enumerate(fillers.values()):
        box.x, box.y = _MIDDLE, number
    bottom = 0.0
    for _ in range(6):
        cards.sort(
            key=lambda pair: fmean(
                [fillers[f].y for role in pair[0].roles for f in role.fillers] or [math.inf]
            )
        )
        columns = [float(_TOP), float(_TOP)]
        users = defaultdict(list)
        for card, box in cards:
            side = columns.index(min(columns))
            box.x, box.y = (_EDGE, _WIDTH - _EDGE - _CARD)[side], columns[side]
            columns[side] += box.height + _GAP
            for row, role in enumerate(card.roles):
                for filler in role.fillers:
                    users[filler].append(box.row_top(row))
        spare = max(columns) - _TOP - sum(box.height for box in fillers.values())
        gap = max(_GAP, spare / max(len(fillers), 1))
        y = _TOP + (gap - _GAP) / 2
        for filler in sorted(fillers, key=lambda filler: fmean(users[filler] or [math.inf])):
            fillers[filler].y = y
            y += fillers[filler].height + gap
        bottom = max(*columns, y - gap / 2)
    return bottom + _EDGE


def _colour(number: int, lightness: float) -> str:
    channels = colorsys.hls_to_rgb((0.6 + number * 0.382) % 1, lightness, 0.62)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _add(
    parent: ElementTree.Element, tag: str, text: str = "", **attributes: str | float
) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag)
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), value if isinstance(value, str) else f"{value:.1f}")
    element.text = legal(text) or None
    return element


def _draw_box(root: ElementTree.Element, box: _Box, header: str, border: str) -> None:
    group = _add(root, "g")
    frame = {"x": box.x, "y": box.y, "width": box.width, "rx": 4}
    _add(group, "rect", "", **frame, height=box.height, fill="#fff")
    _add(group, "rect", "", **frame, height=box.row_top(0) - box.y, fill=header)
    _add(group, "rect", "", **frame, height=box.height, fill="none", stroke=border)
    for number, line in enumerate(box.heading):
        _add(group, "text", line, x=box.x + _PAD, y=box.y + _LINE * (number + 1), font_weight="700")
    for row, lines in enumerate(box.rows):
        for number, line in enumerate(lines):
            x = box.x + _PAD + _PITCH * (len(line) - len(line.lstrip()))
            _add(group, "text", line.lstrip(), x=x, y=box.row_top(row) + _LINE * (number + 1))


def _draw_arrow(
    root: ElementTree.Element, card: _Box, row: int, filler: _Box, colour: str, count: int | None
) -> None:
    from_left = card.x < filler.x
    x1, x2 = (card.x + _CARD, filler.x - 7) if from_left else (card.x, filler.x + _FILLER + 7)
    y1, y2, bend = card.row_top(row) + _LINE - 4, filler.y + 12, (x1 + x2) / 2
    line = _add(
        root,
        "path",
        d=f"M{x1} {y1}C{bend} {y1} {bend} {y2:.1f} {x2} {y2:.1f}",
        fill="none",
        stroke=colour,
        stroke_opacity=0.7,
        stroke_width=1.3 if count is None else 0.8 + math.log10(1 + count) * 0.8,
    )
    if count == 0:
        line.set("stroke-dasharray", "3 4")
    _add(root, "circle", cx=x1, cy=y1, r=3, fill=colour)
    _add(root, "path", d=f"M{x2} {y2 - 4.5:.1f}v9l{7 if from_left else -7} -4.5z", fill=colour)


def draw_graph(graph: EventGraph) -> bytes:
    task, outline = graph.task, Outline(graph)
    counted = {"event", "relation"} if outline.has_corpus else set()
    cards = [(card, _card_box(card, card.kind in counted)) for card in outline.cards]
    fillers = {}
    for filler in outline.fillers():
        contents = _wrapped(outline.contents(filler), _FILLER)
        fillers[filler] = _Box(_FILLER, _wrapped(filler.name, _FILLER), [contents] * bool(contents))
    height = math.ceil(_arrange(cards, fillers))

    root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", fill=_INK)
    root.attrib |= {"width": str(_WIDTH), "height": str(height), "font-family": _FONT}
    root.attrib |= {"viewBox": f"0 0 {_WIDTH} {height}", "font-size": "12"}
    title = f"{task.name}: {len(task.triggers)} event types, {len(task.entities)} entity types"
    _add(root, "title", title)
    _add(root, "rect", width="100%", height="100%", fill="#fff")
    _add(root, "text", title, x=_EDGE, y=30, font_size="18", font_weight="700")
    key = "Types on one card share a signature. An arrow runs from a role to what may fill it."
    _add(root, "text", f"{key} ? optional, * any number, + one or more.", x=_EDGE, y=51, fill=_GREY)
    if outline.has_corpus:
        key = "In brackets: counts in the corpus. A dashed arrow is allowed but was never seen."
        _add(root, "text", key, x=_EDGE, y=68, fill=_GREY)

    numbers = {filler: number for number, filler in enumerate(fillers)}
    for card, box in cards:
        _draw_box(root, box, _HEADERS[card.kind], "#8994a8")
        for row, role in enumerate(card.roles):
            for filler, count in role.fillers.items():
                seen = count if card.kind in counted else None
                _draw_arrow(root, box, row, fillers[filler], _colour(numbers[filler], 0.4), seen)
    for filler, box in fillers.items():
        _draw_box(root, box, _colour(numbers[filler], 0.88), _colour(numbers[filler], 0.4))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode").encode() + b"\n"
