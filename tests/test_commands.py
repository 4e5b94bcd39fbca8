"""The commands that need no model, and the conventions that all commands share."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

from eventmine_dsl import api
from eventmine_dsl.resources import TASKS

TRAIN, INPUT = TASKS / "example" / "train", TASKS / "example" / "input"
SMALL = "GOLD Thing\nPREDICTION Act\nTRIGGERS Act\nROLES Of\nevent Act(Of: Thing | Act)\n"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("small.task").write_text(SMALL)


def small_corpus(*annotations):
    Path("corpus").mkdir()
    for number, lines in enumerate(annotations):
        Path(f"corpus/{number}.txt").write_text("cats run and stop")
        mentions = "T1\tThing 0 4\tcats\nT2\tAct 5 8\trun\nT3\tAct 13 17\tstop\n"
        Path(f"corpus/{number}.ann").write_text(mentions + lines)
    return "corpus"


def append(path, line):
    Path(path).write_text(Path(path).read_text() + line)


def in_a_process(*arguments, options=(), **keywords):
    command = [sys.executable, *options, "-m", "eventmine_dsl", *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **keywords)


@pytest.mark.parametrize(
    ("arguments", "also_unused"),
    [
        (["--help"], {"numpy", "networkx", "lark", "rich"}),
        (["--version"], {"numpy", "networkx", "lark", "rich"}),
        (["compile", "cg"], {"numpy", "networkx"}),
        (["validate", "example", INPUT], {"numpy"}),
        (["evaluate", "example", "--gold", INPUT, "--predicted", INPUT], {"numpy", "networkx"}),
    ],
)
def test_light_commands_load_no_heavy_library(arguments, also_unused):
    done = in_a_process(*arguments, options=["-X", "importtime"], stdout=subprocess.PIPE)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, bool(done.stdout), "typer" in imported) == (0, True, True)
    assert not imported & {"spacy", "scipy", "sklearn", *also_unused}


@pytest.mark.parametrize(
    "arguments",
    [
        ["frobnicate"],
        ["run", "example"],
        ["predict", "model"],
        ["predict", "model", "in", "--text", "both"],
        ["predict", "model", "--text", "a", "--threshold", "nan"],
        ["predict", "model", "--text", "a", "--map", "Gene"],
        ["cv", "example", "--folds", "1"],
        ["view", INPUT, "-o", "a.html", "--gold", INPUT],
    ],
)
def test_a_wrong_call_exits_2(emdsl, arguments):
    assert "Usage" in emdsl(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["compile", "exampel"], "did you mean `example`"),
        (["compile", "cg", "--set", "fold=2"], "did you mean `folds`"),
        (["compile", "cg", "-o", "graph.png"], ".svg"),
        (["validate", "cg", "nowhere"], "no such file"),
        (["train", "cg", "-o", "model"], "--train DIR"),
        (["train", "example", "-o", "small.task/model"], "cannot write here"),
        (["train", "example", "-o", "."], "a folder, not a file"),
        (["train", "small.task", "--train", TRAIN, "-o", "small.task"], "change the input"),
        (["train", "example", "-o", "model", "--target", INPUT], "covariate_shift=true"),
        (["run", "example", "-o", "small.task"], "a file, not a folder"),
        (["run", "example", "-o", "small.task/out"], "cannot write here"),
        (["run", "example", "--input", "nowhere", "-o", "out"], "no such file"),
        (["run", "cg", "-o", "out"], "--input PATH"),
        (["predict", "small.task", "--text", "a"], "`small.task` is a task"),
    ],
)
def test_a_mistake_is_named_before_any_slow_work(emdsl, arguments, said):
    result = emdsl(*arguments, status=1)
    assert said in result.stderr
    assert "parsing" not in result.stderr
    assert os.listdir() == ["small.task"]  # noqa: PTH208
    assert Path("small.task").read_text() == SMALL


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = in_a_process("compile", "cg", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


def test_ctrl_c_ends_quietly(emdsl, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(api, "read_corpus", interrupt)
    assert emdsl("validate", "example", INPUT, status=130).output == "interrupted\n"


def words(text):
    return " ".join(text.split())


def test_compile_counts_labels_before_and_after_generalisation(emdsl):
    append("small.task", "generalise arguments @Any\n")
    shown = words(emdsl("compile", "small.task", "-o", "graph.graphml").stdout)
    assert "argument 2 1" in shown
    assert "Act Of: @Any" in shown
    assert {"Thing", "Act"} <= set(nx.read_graphml("graph.graphml"))


def test_compile_says_which_gold_is_unreachable(emdsl):
    corpus = small_corpus("E1\tAct:T2 Of:T1\n", "E1\tAct:T2 By:T1\nE2\tAct:T3 Of:E1\n")
    result = emdsl("compile", "small.task", "--corpus", corpus)
    shown = words(result.stdout)
    for row in ("Act(Of: Thing) 1", "unknown role 1", "Act(By: Thing) 1", "Act(Of: Act) 1"):
        assert row in shown
    assert "makes 2 of 3 gold events unreachable" in shown
    assert "1.ann:4" in result.stderr
    assert "2 documents have the same text" in result.stderr


def test_compile_warns_of_events_without_arguments(emdsl):
    Path("small.task").write_text(SMALL.replace("Of:", "Of?:"))
    result = emdsl("compile", "small.task", "--corpus", small_corpus("E1\tAct:T2\nE2\tAct:T3\n"))
    assert "2 of the 2 events have no arguments" in result.stderr


def test_many_findings_are_summarised_but_validate_lists_all(emdsl):
    corpus = small_corpus("".join(f"E{n}\tAct:T2 Of:T{n}\n" for n in range(10, 40)) + "junk\n")
    brief = emdsl("compile", "small.task", "--corpus", corpus).stderr
    assert brief.count("error:") == 8
    assert "31 findings in all" in brief
    assert "0.ann:34" in brief  # the only one of its cause
    assert emdsl("validate", "small.task", corpus, status=1).stdout.count("error:") == 31


def test_users_text_reaches_the_terminal_as_text(emdsl):
    corpus = small_corpus("T4\t[/red]\x1b[2J 0 4\tcats\n")
    shown = emdsl("validate", "small.task", corpus, status=1).stdout
    assert "[/red]\\x1b[2J" in shown
    assert "\x1b" not in shown


@pytest.fixture
def answers():
    """Gold's .a2 files alone, less one."""
    shutil.copytree(INPUT, "answers", ignore=shutil.ignore_patterns("*.txt", "*.a1", "*01.a2"))
    return "answers"


def test_answers_need_not_lie_beside_their_texts(emdsl, answers):
    assert "no .txt file" in emdsl("validate", "example", answers, status=1).stdout
    assert "Valid: 8 documents" in emdsl("validate", "example", answers, "--given", INPUT).stdout


def test_evaluate_counts_a_missing_answer_as_missed(emdsl, answers):
    command = ("evaluate", "example", "--gold", INPUT, "--predicted", answers, "--format")
    result = emdsl(*command, "tsv")
    total = list(csv.DictReader(io.StringIO(result.stdout), delimiter="\t"))[-1]
    assert (total["name"], total["precision"]) == ("TOTAL", "100.00")
    assert float(total["recall"]) < 100
    assert "No answer for 1 of 8 documents" in result.stderr
    assert json.loads(emdsl(*command, "json").stdout)["headline"]["f"] == float(total["f"])


def test_evaluate_fails_on_gold_that_is_faulty_or_absent(emdsl, answers):
    shutil.copytree(INPUT, "gold")
    append("gold/input-02.a2", "junk\n")
    command = ("evaluate", "example", "--gold", "gold", "--predicted", answers)
    assert "input-02.a2" in emdsl(*command, status=1).stderr
    for file in Path("gold").glob("*.a2"):
        file.unlink()
    assert "no gold annotations" in emdsl(*command, status=1).stderr


def test_compare_gives_the_difference_and_its_p_value(emdsl, answers):
    result = emdsl("compare", "example", "--gold", INPUT, answers, INPUT, "--json")
    comparison = json.loads(result.stdout)
    assert comparison["difference"] == 100 - comparison["a"]["f"] > 0
    assert comparison["p_value"] == 1  # one document differs, so every swap is as extreme
    assert "no answer for 1 document" in result.stderr
    assert "B - A = +0.00 F" in emdsl("compare", "example", "--gold", INPUT, INPUT, INPUT).stdout


def test_view_and_export_write_their_files(emdsl, answers):
    emdsl("view", answers, "-o", "page.html", "--task", "example", "--gold", INPUT)
    assert "No answer for 1 of 8" in Path("page.html").read_text()
    said = emdsl("export", "example", INPUT, "-o", "network.graphml").stdout
    assert f"Wrote {nx.read_graphml('network.graphml').number_of_edges()} edges" in said


def test_init_drafts_a_task_and_replaces_a_file_only_if_asked(emdsl):
    assert "--force" in emdsl("init", TRAIN, "-o", "small.task", status=1).stderr
    assert Path("small.task").read_text() == SMALL
    emdsl("init", TRAIN, "-o", "small.task", "--force")
    assert "Valid" in emdsl("validate", "small.task", TRAIN).stdout
    emdsl("init", TRAIN, "-o", "raw.task", "--raw")
    assert api.load_task("small.task").gold
    assert not api.load_task("raw.task").gold


@pytest.mark.parametrize("name", ["other.task", "other.emdsl", "other.ann"])
def test_a_slip_in_the_output_name_loses_no_work(emdsl, name):
    Path(name).write_text("days of work")
    assert "would replace" in emdsl("view", small_corpus(""), "-o", name, status=1).stderr
    if name != "other.emdsl":
        assert "would replace" in emdsl("train", "example", "-o", name, status=1).stderr
    assert Path(name).read_text() == "days of work"


def test_a_task_and_a_model_in_each_others_place_are_named(emdsl):
    Path("my.emdsl").write_bytes(b"PK\xff")
    assert "this is a model" in emdsl("validate", "my.emdsl", INPUT, status=1).stderr
    assert "is a task" in emdsl("predict", "small.task", INPUT, "-o", "out", status=1).stderr


def test_gaps_and_idle_triggers_are_counted_as_not_learned(emdsl):
    corpus = small_corpus("T4\tAct 5 8;13 17\trun stop\nE1\tAct:T4 Of:T1\n")
    said = emdsl("compile", "small.task", "--corpus", corpus).stdout
    assert "triggers with no event (2), gaps in discontinuous spans (1)" in said


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("GOLD: Other", "remove the `:`"),
        ("GOLD = Other", "remove the `=`"),
        ("relation R(A: <ENTITY>, B: Thing)", "`@Entity`"),
        ("relation R(A: Thing, Act)", "with `|`"),
        ("rule r: add Act\ntrigger = []", "indent a line"),
        ("rule r: add Act\n  trigger = run", '`["run"]`'),
        ("rule r: add Act\n  trigger = []\n  Of = nsubj", "`>nsubj` goes down"),
    ],
)
def test_a_newcomers_slip_in_a_task_gets_its_own_hint(emdsl, line, hint):
    append("small.task", line)
    assert hint in emdsl("compile", "small.task", status=1).stderr


def test_the_wrong_task_does_not_read_as_a_perfect_score(emdsl):
    said = emdsl("evaluate", "small.task", "--gold", INPUT, "--predicted", INPUT).stdout
    assert "nothing to score" in said
    assert "100" not in said.splitlines()[-1]
