"""The head of a report with gold: the score table and the precision/recall curve."""

from collections.abc import Iterable, Sequence
from html import escape

from eventmine_dsl.scoring import Row, Scores
from eventmine_dsl.scoring.tables import remarks

Curve = Sequence[tuple[float, Row]]

_LEFT, _TOP, _WIDE, _HIGH = 44, 24, 280, 200


def _table(caption: str, rows: Iterable[Row], headline: Row) -> str:
    lines = []
    for row in rows:
        if row.gold or row.answer or row == headline:
            figures = [f"{figure:.2f}" for figure in (row.recall, row.precision, row.f)]
            cells = "".join(f"<td>{cell}</td>" for cell in (row.gold, row.answer, *figures))
            style = ' class="sum"' if row.kind.endswith("category") else ""
            style = ' class="total"' if row == headline else style
            lines.append(f'<tr{style}><th scope="row">{escape(row.name)}</th>{cells}</tr>')
    names = ("Type", "Gold", "Answer", "Recall", "Precision", "F")
    header = "".join(f"<th>{name}</th>" for name in names)
    return (
        f"<table><caption>{escape(caption)}</caption><thead><tr>{header}</tr></thead>"
        f"<tbody>{''.join(lines)}</tbody></table>"
        if lines
        else ""
    )


def _point(recall: float, precision: float) -> tuple[float, float]:
    return round(_LEFT + recall * _WIDE / 100, 1), round(_TOP + _HIGH - precision * _HIGH / 100, 1)


def _dot(row: Row, title: str, attributes: str) -> str:
    x, y = _point(row.recall, row.precision)
    figures = f"recall {row.recall:.2f}, precision {row.precision:.2f}, F {row.f:.2f}"
    return f'<circle cx="{x}" cy="{y}" {attributes}><title>{title}: {figures}</title></circle>'


def _plot(curve: Curve, headline: Row) -> str:
    # With no answers left there is no precision to plot.
    points = sorted((point for point in curve if point[1].answer), key=lambda point: point[0])
    if not points:
        return ""
    parts = [f'<text x="{_LEFT}" y="13">By confidence threshold; the ring is this output</text>']
    for tick in range(0, 101, 20):
        x, y = _point(tick, tick)
        parts += [
            f'<path class="grid" d="M{x} {_TOP}v{_HIGH}M{_LEFT} {y}h{_WIDE}"/>',
            f'<text x="{x}" y="{_TOP + _HIGH + 14}" text-anchor="middle">{tick}</text>',
            f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{tick}</text>',
        ]
    line = " ".join("{},{}".format(*_point(row.recall, row.precision)) for _, row in points)
    parts += [
        f'<text x="{_LEFT + _WIDE / 2}" y="{_TOP + _HIGH + 30}" text-anchor="middle">Recall</text>',
        f'<text transform="translate(11 {_TOP + _HIGH / 2 + 24}) rotate(-90)">Precision</text>',
        f'<polyline points="{line}"/>',
        *(_dot(row, f"Threshold {threshold:.2f}", 'r="2.5"') for threshold, row in points),
        _dot(headline, "This output", 'r="5" class="here"'),
    ]
    size = f'width="{_LEFT + _WIDE + 14}" height="{_TOP + _HIGH + 36}"'
    label = 'role="img" aria-label="Precision against recall"'
    return f'<svg id="curve" {size} {label}>{"".join(parts)}</svg>'


def render_scores(scores: Scores, curve: Curve) -> str:
    top = scores.headline
    primary = [row for row in scores.rows if row.criterion == "primary"]
    subtasks = list(dict.fromkeys(row.subtask for row in primary))
    relations = [row for row in scores.relations if row.criterion == "primary"]

    def caption(subtask: str) -> str:
        return "Primary criterion" + f", subtask {subtask}" * (len(subtasks) > 1)

    totals = [row for row in primary if row.subtask == top.subtask] + relations
    totals += [top] * (top not in totals)  # the headline of a task with entities alone
    summary = _table(caption(top.subtask), (r for r in totals if r.kind.endswith("category")), top)
    details = [
        *(
            _table(caption(name), (r for r in primary if r.subtask == name), top)
            for name in subtasks
        ),
        _table("Relations", relations, top),
        _table("Entities (exact span and type)", scores.entities, top),
    ]
    notes = "".join(f'<p class="note">{escape(remark)}</p>' for remark in remarks(scores))
    return (
        f'<div class="panel" id="scores"><div>{summary}{notes}'
        f"<details><summary>Scores by type</summary>{''.join(details)}</details></div>"
        f"{_plot(curve, top)}</div>"
    )
