"""The bundled tasks, against the corpora and score tables that they describe."""

import csv
import json
import re

import pytest

from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.language import bundled_tasks, compile_task, load_task
from eventmine_dsl.resources import GRAMMAR, TASKS
from eventmine_dsl.structure.graph import compile_graph, structure_of
from eventmine_dsl.structure.validate import validate


@pytest.mark.parametrize("name", bundled_tasks())
def test_bundled_tasks_compile(name):
    assert load_task(name).name == name


@pytest.mark.parametrize("name", ["cg", "pc"])
def test_variants_differ_as_they_say(name):
    given, paper = load_task(name), load_task(f"{name}-paper")
    assert load_task(f"{name}-raw").gold == ()
    assert load_task(f"{name}-optional").optional == given.gold
    assert paper.options == load_task("paper").options
    assert paper.generalised("triggers", "labels")["Phosphorylation"] == "@PTM"


def test_the_conventions_suit_a_corpus_with_fewer_roles():
    task = compile_task("import shared-task\nGOLD A\nPREDICTION E\nTRIGGERS E\nROLES Theme")
    assert (task.nested_roles, task.split_role("Theme2")) == (("Theme",), ("Theme", "2"))


@pytest.mark.parametrize("name", ["cg", "pc", "ge11"])
def test_rows_are_in_the_organisers_order(name, data):
    task = load_task(name)
    with (data / "conformance" / name / "1-spans/expected.tsv").open() as table:
        rows = dict.fromkeys((r["kind"], r["name"]) for r in csv.DictReader(table, delimiter="\t"))
    assert [n for kind, n in rows if kind == "type"] == [*task.triggers, *task.hedges]
    assert [n for kind, n in rows if kind == "category" and n != "TOTAL"] == [*task.categories]


@pytest.mark.parametrize(("name", "most"), [("cg", 0), ("pc", 2), ("ge11", 0), ("epi", 0)])
def test_signatures_accept_the_training_gold(name, most, data):
    """PC has one event of a type that its evaluator does not know, inside another event."""
    graph = compile_graph(load_task(name))
    verdicts = [
        graph.accepts(event.type, structure_of(graph.task, document, event))
        for document in read_corpus(data / "corpora" / name / "train").documents
        for event in document.events
    ]
    assert len(verdicts) > 1000
    assert verdicts.count(False) <= most


@pytest.mark.parametrize(("option", "size"), [("train", 40), ("input", 8)])
def test_the_example_corpus_is_valid_nested_and_hedged(option, size):
    task = load_task("example")
    corpus, graph = read_corpus(getattr(task.options, option)), compile_graph(task)
    documents = corpus.documents
    assert (len(documents), list(corpus.diagnostics)) == (size, [])
    assert [finding for document in documents for finding in validate(graph, document)] == []
    assert {hedge.name for d in documents for hedge in d.attributes} == set(task.hedges)
    assert any(a.target[0] == "E" for d in documents for e in d.events for a in e.arguments)


def test_the_manual_s_examples_compile():
    page = (TASKS.parent / "docs/language.md").read_text(encoding="utf-8")
    examples = re.findall(r"```task\n(.*?)```", page, re.DOTALL)
    assert examples
    assert all(compile_task(example).types for example in examples)


def test_editors_know_every_keyword():
    colours = json.dumps(json.loads(GRAMMAR.with_suffix(".tmLanguage.json").read_text()))
    keywords = set(re.findall(r'"(\w+)"i', GRAMMAR.read_text(encoding="utf-8")))
    assert keywords - set(re.findall(r"[a-z]+", colours)) == set()
