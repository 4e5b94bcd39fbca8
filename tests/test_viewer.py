import json
import os
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations, count

import lxml.html
import pytest
from report_samples import GENE, Sketch

from eventmine_dsl import scoring
from eventmine_dsl.annotations import Argument, Document, Relation
from eventmine_dsl.errors import TaskError
from eventmine_dsl.language import load_task
from eventmine_dsl.reports.view import render_fragment, render_page

HOSTILE = '</script><!--<script><img src=x onerror="window.ran=1">&amp;\'$title'
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1000,800"
)


class Browser:
    """Chromium, driven over the DevTools pipe, which is its descriptors 3 and 4."""

    def __init__(self, process, folder):
        self.process, self.folder, self.ids, self.session = process, folder, count(1), {}
        self.errors = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self):
        data = bytearray()
        while (byte := self.process.stdout.read(1)) != b"\0":
            assert byte, "Chromium has quit"
            data += byte
        message = json.loads(data)
        if message.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.errors.append(message["params"])
        return message

    def call(self, method, **params):
        request = {"id": next(self.ids), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != request["id"]:
            pass
        return message["result"]

    def run(self, script):
        """The script's value, once the page has caught up with what it did."""
        frames = "for (let n = 0; n < 4; n++) await new Promise(requestAnimationFrame);"
        expression = f"(async () => {{ const value = {script}; {frames} return value; }})()"
        reply = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in reply and not self.errors
        return reply["result"].get("value")

    def open(self, page):
        path = self.folder / f"{next(self.ids)}.html"
        path.write_text(page, encoding="utf-8")
        self.errors.clear()
        self.call("Page.navigate", url=path.as_uri())
        while self.receive().get("method") != "Page.loadEventFired":
            pass
        self.run("0")

    def each(self, selector, value="e.textContent"):
        return self.run(f"[...document.querySelectorAll({selector!r})].map((e) => {value})")

    def enter(self, selector, value):
        self.each(selector, f"(e.value = {value!r}, e.dispatchEvent(new Event('input')))")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    folder = tmp_path_factory.mktemp("browser")
    flags = [*FLAGS.split(), f"--user-data-dir={folder / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", chromium, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process, folder)
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def cg():
    return load_task("cg")


def nested(id="doc", outer="Negative_regulation", hedge=None):
    s = Sketch("🧬🧬 Smad7 blocks growth of tumours.", id)
    inner = s.event("Growth", "growth", 0.9, hedge, Theme=s.entity("tumours", "Cancer"))
    s.event(outer, "blocks", 0.4, Cause=s.entity("Smad7", references=["G:4092"]), Theme=inner)
    return s.document()


def test_scores_and_curve_head_the_page(cg):
    gold, answers = [nested(), nested("unanswered")], [nested(outer="Regulation")]
    page = lxml.html.fromstring(render_page(answers, cg, gold))
    total = page.find_class("total")[0]
    assert [cell.text for cell in total] == ["TOTAL", "4", "2", "25.00", "50.00", "33.33"]
    assert "No answer for 1 of 2" in page.get_element_by_id("scores").text_content()
    assert "0.50: recall 25.00, precision 100.00" in page.get_element_by_id("curve").text_content()
    given = render_page(answers, cg, gold, curve=scoring.curve(cg, gold, answers, [0.33]))
    assert "Threshold 0.33" in given and "Threshold 0.50" not in given


def test_there_is_no_curve_without_confidences(cg):
    plain = replace(nested(), events=tuple(replace(e, confidence=None) for e in nested().events))
    assert 'id="curve"' not in render_page([plain], cg, [plain])


def test_gold_needs_a_task():
    with pytest.raises(TaskError, match="needs a task"):
        render_page([nested()], gold=[nested()])


def test_marks_cover_their_words_after_emoji(browser):
    browser.open(render_page([nested()]))
    under = """(() => {
        const line = e.closest(".row").querySelector(".words"), { x, width } = e.getBBox();
        return line.textContent.split("").filter((_, n) => {
            const box = line.getExtentOfChar(n), middle = box.x + box.width / 2;
            return x < middle && middle < x + width;
        }).join("");
    })()"""
    assert browser.each(".mark rect", under) == ["Smad7", "blocks", "growth", "tumours"]
    assert sorted(browser.each(".role")) == ["Cause", "Theme", "Theme"]
    assert len(browser.each(".head")) == 3


def test_focus_shows_the_details(browser):
    browser.open(render_page([nested(hedge="Speculation")]))
    assert browser.each(".tag") == ["Speculation"]
    tips = browser.each(".box", "(e.focus(), document.querySelector(':popover-open').textContent)")
    assert "G:4092" in tips[0]
    assert "CauseSmad7" in tips[1] and "Confidence0.40Sourcemodel" in tips[1]


def test_errors_are_told_apart_by_sign_and_can_be_picked(browser, cg):
    browser.open(render_page([nested(outer="Regulation")], cg, [nested(hedge="Negation")]))
    labels = browser.each(".event text")
    assert sorted(labels) == ["○ Neg. reg.", "○ Negation", "✓ Growth", "✗ Regulation"]
    assert len(browser.each(".entity.box")) == 2
    browser.enter("#status", "spurious")
    assert browser.each(".event.box:not(.faint)") == ["✗ Regulation"]


def test_filters(browser):
    browser.open(render_page([nested(), Document("other", "Nothing here.")]))
    browser.enter("#least", "0.5")
    assert browser.each(".event.box") == ["Growth"]
    assert browser.each("#count") == ["1 of 2 documents"]
    browser.enter("#least", "0")
    browser.each("input[value=Growth]", "e.click()")
    assert browser.each(".event.box.faint") == ["Growth"]  # still an argument
    browser.each("input[value=Negative_regulation]", "e.click()")
    assert browser.each(".event.box") == []


def test_a_thousand_documents_are_drawn_as_they_are_needed(browser):
    browser.open(render_page([nested(f"doc-{n}") for n in range(1000)]))
    assert 0 < len(browser.each(".passage", "1")) < 60
    browser.enter("#search", "DOC-987")
    assert browser.each("section:has(.box) bdi") == ["doc-987"]


def test_a_long_document_is_drawn_as_it_is_needed(browser):
    browser.open(render_page([Document("long", "The cells grew. " * 20_000 + "The end.")]))
    assert len(browser.each(".row", "1")) < 1000
    for _ in range(2):
        browser.run("scrollTo(0, document.body.scrollHeight)")
    assert browser.each(".words")[-1] == "The end."


def test_a_long_sentence_wraps_with_arcs_across_rows(browser):
    names = [f"g{n}x" for n in range(500)]
    s = Sketch(", ".join(names) + " bind.")
    genes = [s.entity(name) for name in names]
    s.event("Binding", "bind", Theme=genes[0], Theme2=genes[-1])
    browser.open(render_page([s.document()]))
    assert "".join(browser.each(".words")) == s.text
    assert browser.each(".number")[:2] == ["1", "1"]
    boxes = browser.each(".box", "e.getBoundingClientRect().toJSON()")
    assert len(boxes) == 501 and max(box["right"] for box in boxes) < 1000
    for a, b in combinations(boxes, 2):
        assert a["right"] <= b["left"] or a["bottom"] <= b["top"]


def test_relations_and_broken_and_overlapping_spans(browser):
    s = Sketch("alpha- and beta-catenin")
    ends = (
        Argument("Arg1", s.entity(["alpha", "catenin"])),
        Argument("Arg2", s.entity("beta-catenin")),
    )
    browser.open(render_page([s.document(relations=(Relation("R1", "Near", ends),))]))
    assert browser.each(".arc.relation") == ["Near"]
    assert len(browser.each(".arc.fragment")) == 1 and len(browser.each(".mark")) == 3


def hostile():
    s = Sketch(f"{HOSTILE} x", HOSTILE)
    s.event(HOSTILE, " x", hedge=HOSTILE, **{HOSTILE: s.entity(HOSTILE, GENE, [HOSTILE])})
    return s.document()


def test_text_stays_text(browser, cg):
    task = replace(cg, prediction=(HOSTILE,), triggers=(HOSTILE,), roles=(HOSTILE,))
    browser.open(render_page([hostile()], task, [hostile()], title=HOSTILE))
    browser.each(".box", "e.focus()")
    assert browser.each("h1, h2 bdi") == [HOSTILE] * 2
    assert "".join(browser.each(".words")) == hostile().text
    assert HOSTILE in browser.each("th") and browser.each("img") == []


def test_the_page_runs_no_other_script(browser):
    page = render_page([nested()]).replace("</body>", "<script>window.ran = 1</script></body>")
    with pytest.raises(AssertionError):
        browser.open(page)
    assert "Content Security Policy" in str(browser.errors)


def test_fragments_share_a_page(browser):
    documents = [nested(), hostile(), nested()]
    browser.open('<meta charset="utf-8">' + "".join(map(render_fragment, documents)))
    words = "[...e.shadowRoot.querySelectorAll('.words')].map((w) => w.textContent).join('')"
    assert browser.each("[data-view]", words) == [document.text for document in documents]
    assert browser.each("img, style, [id]") == []
