from collections import Counter
from dataclasses import replace

import pytest

from eventmine_dsl.annotations import Argument, Event
from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.structure.validate import conform, validate
from eventmine_dsl.task import Hedge, Slot, Task

SPOT = Slot("Spot", ("Part",), 0, None)
GRAPH = compile_graph(
    Task(
        "t",
        gold=("Gene", "Part"),
        prediction=("Bind", "Alter", "Stop"),
        triggers=("Bind", "Alter", "Stop"),
        roles=("What", "Spot", "By"),
        numbered=("What", "Spot"),
        paired={"Spot": "What"},
        signatures={
            "Bind": (Slot("What", ("Gene",), 1, 2), SPOT),
            "Alter": (Slot("What", ("Gene",), 0, 1), SPOT),
        },
        relations={"In": (Slot("Arg1", ("Part",)), Slot("Arg2", ("Gene",)))},
        hedges={"Denied": Hedge(("Bind",)), "Degree": Hedge(("Bind",), ("low", "high"))},
    )
)
VALID = """\
T1\tGene 0 1\ta
T2\tGene 1 2\tb
T3\tPart 2 3\tc
T4\tBind 3 4\td
T5\tAlter 4 5\te
T6\tStop 5 6\tf
E1\tBind:T4 What:T1 What2:T2 Spot2:T3
E2\tAlter:T5 Spot:T3
E3\tStop:T6 What:E1 By:T1
E4\tBind:T4 What:T1 What2:T2 Spot:T3
R1\tIn Arg2:T1 Arg1:T3
M1\tDenied E1
A1\tDegree E1 low
"""


def read(folder, ann):
    (folder / "d.txt").write_text("abcdefg")
    (folder / "d.ann").write_text(ann)
    corpus = read_corpus(folder)
    assert not corpus.diagnostics
    return corpus.documents[0]


def test_a_valid_document_has_no_findings(tmp_path):
    document = read(tmp_path, VALID)
    assert validate(GRAPH, document) == []
    assert conform(GRAPH, document) == (document, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T9\tGnee 6 7\tg", "unknown entity type"),
        ("E9\tGene:T1", "unknown event type"),
        ("E9\tStop:T6 By2:T1", "unknown role"),
        ("E9\tBind:T4 What:T1 By:T2", "role not in signature"),
        ("E9\tBind:T4 What:T3", "argument type not in signature"),
        ("E9\tBind:T4", "too few arguments"),
        ("E9\tAlter:T5 What:T1 What:T2", "too many arguments"),
        ("E9\tBind:T4 What:T1 Spot2:T3", "unpaired role"),
        ("E9\tStop:T6 What:T4", "trigger in place of an event"),
        ("M9\tDenied T4", "trigger in place of an event"),
        ("R9\tOut Arg1:T3 Arg2:T1", "undeclared relation"),
        ("R9\tIn From:T3 To:T1", "role not in relation"),
        ("R9\tIn Arg1:T1 Arg2:T3", "argument type not in relation"),
        ("A9\tUnsure E1", "undeclared attribute"),
        ("A9\tDenied E2", "attribute on the wrong type"),
        ("A9\tDegree E4", "wrong attribute value"),
        ("A9\tDenied E4 yes", "wrong attribute value"),
        ("A9\tDegree E1 high", "conflicting values"),
    ],
)
def test_what_is_outside_the_task_is_reported_and_dropped(tmp_path, line, cause):
    document = read(tmp_path, VALID + line)
    (found,) = validate(GRAPH, document)
    assert (found.cause, found.severity, found.location.line) == (cause, "error", 14)
    assert found.hint
    assert conform(GRAPH, document) == (read(tmp_path, VALID), [found])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T9\tGene 0 1\ta", "duplicate mention"),
        ("E9\tBind:T4 What:T2 What2:T1 Spot:T3", "duplicate event"),
        ("A9\tDenied E1", "duplicate attribute"),
        ("E9\tBind:T4 What:T1 What:T1", "duplicate argument"),
        ("E9\tStop:T6 What:T1 What:T2 Spot:T3", "ambiguous pairing"),
    ],
)
def test_repeats_are_warnings(tmp_path, line, cause):
    found = validate(GRAPH, read(tmp_path, VALID + line))
    assert [(d.cause, d.severity) for d in found] == [(cause, "warning")]


def test_a_document_built_in_memory_is_checked_too(tmp_path):
    loop = Event("E1", "Stop", "T6", (Argument("What", "E1"),))
    document = replace(read(tmp_path, VALID), events=(loop,), attributes=())
    assert [d.cause for d in validate(GRAPH, document)] == ["cycle"]


def test_conforming_counts_all_that_is_not_learned(tmp_path):
    more = "#1\tNote T1\thm\nN1\tReference T1 a:1\t\n*\tEquiv T1 T2\n"
    document, found = conform(GRAPH, read(tmp_path, VALID.replace("What2:T2 Spot2", "By") + more))
    assert Counter(d.cause for d in found) == {
        "role not in signature": 1,
        "depends on a skipped annotation": 3,
        "note not learned": 1,
        "normalisation not learned": 1,
        "equivalence not learned": 1,
    }
    assert [event.id for event in document.events] == ["E2", "E4"]
    assert document.notes and document.normalisations and document.equivalences
    assert validate(GRAPH, document) == []
