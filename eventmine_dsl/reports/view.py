"""Annotations drawn over their text: a self-contained HTML page, or a piece for a notebook."""

import base64
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from html import escape
from importlib.resources import files
from string import Template

from eventmine_dsl import scoring
from eventmine_dsl.annotations import Document
from eventmine_dsl.errors import TaskError
from eventmine_dsl.reports.markup import legal
from eventmine_dsl.reports.view_data import describe_document, describe_types
from eventmine_dsl.reports.view_scores import Curve, render_scores
from eventmine_dsl.task import Task

_THRESHOLDS = [step / 20 for step in range(20)]
_MOST_TYPES_IN_OPEN_LEGEND = 24


@cache
def _assets(*names: str) -> str:
    folder = files("eventmine_dsl.reports") / "assets"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def _policy_hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _json(data: object) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def render_page(
    documents: Iterable[Document],
    task: Task | None = None,
    gold: Iterable[Document] | None = None,
    title: str = "Events",
    curve: Curve | None = None,
) -> str:
    """One HTML file, to be saved as UTF-8. With `gold` and its task, errors and scores too.

    `curve` is a result of `scoring.curve`; by default it comes from the documents' confidences.
    """
    answers = list(documents)
    confidences = any(
        item.confidence is not None for document in answers for item in document.by_id.values()
    )
    scores, expected = "", {}
    if gold is not None:
        if task is None:
            raise TaskError("comparing with gold needs a task", "name the task that gold follows")
        gold = list(gold)
        expected = {document.id: document for document in gold}
        if curve is None:
            curve = scoring.curve(task, gold, answers, _THRESHOLDS) if confidences else ()
        result = scoring.evaluate(task, gold, answers)
        scores = legal(render_scores(result, curve))
        answers += [Document(name, expected[name].text) for name in result.missing]
    described = [describe_document(answer, task, expected.get(answer.id)) for answer in answers]
    types = describe_types(described, task)
    data = {"documents": described, "types": types}
    script = '"use strict";\n' + _assets("layout.js", "draw.js", "page.js")
    style = _assets("draw.css", "page.css")
    return Template(_assets("page.html")).substitute(
        title=escape(legal(title)),
        scores=scores,
        legend_open=" open" if len(types) <= _MOST_TYPES_IN_OPEN_LEGEND else "",
        data=_json(data | {"confidences": confidences, "judged": gold is not None}),
        script=script,
        script_hash=_policy_hash(script),
        style=style,
        style_hash=_policy_hash(style),
    )


def render_fragment(document: Document) -> str:
    """HTML for `_repr_html_`. Where a notebook runs no scripts, it shows the plain text."""
    described = describe_document(document)
    data = _json({"documents": [described], "types": describe_types([described])})
    script, style = _assets("layout.js", "draw.js", "notebook.js"), _assets("draw.css")
    # A saved notebook may hold output from several releases, each with its own script.
    name = f"emdsl-document-{hashlib.sha256((script + style).encode()).hexdigest()[:8]}"
    return (
        f'<{name} data-view="{escape(data)}"><p>{escape(legal(document.text))}</p></{name}>'
        f'<script>((ELEMENT, STYLE) => {{\n"use strict";\n'
        f"if (customElements.get(ELEMENT)) return;\n"
        f"{script}}})({_json(name)}, {_json(style)});</script>"
    )
