"""run, train, predict, cv and explain."""

import json
import shutil
from pathlib import Path

import pytest

from eventmine_dsl import api
from eventmine_dsl.formats.jsonl import dump_line
from eventmine_dsl.resources import TASKS

TRAIN, INPUT = TASKS / "example" / "train", TASKS / "example" / "input"
QUICK = ("--set", "folds=2")
NESTED = "Overexpression of {Smad7|Protein} did not inhibit phosphorylation of {Akt|Protein}."
RULES = """GOLD Protein\nPREDICTION Binding\nTRIGGERS Binding\nROLES Theme\nnumbered Theme
rule hugs: force Binding
  tokens = Theme:[type=Protein] trigger:["hugs"] Theme2:[type=Protein]
  example "{A|Protein} hugs {B|Protein}."
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def first_run(emdsl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "out"
    return folder, emdsl("run", "example", "-o", folder)


@pytest.fixture
def few():
    Path("few").mkdir()
    for file in sorted(TRAIN.iterdir())[:36]:
        shutil.copy(file, "few")
    return "few"


def contents(folder, *patterns):
    return {p.name: p.read_bytes() for pattern in patterns for p in Path(folder).glob(pattern)}


def copy_input(name, *without):
    return shutil.copytree(INPUT, name, ignore=shutil.ignore_patterns(*without))


def test_run_leaves_valid_scored_predictions(emdsl, first_run):
    folder, result = first_run
    for said in ("out of fold", "chosen", "Where gold events are lost", "Validation: passed"):
        assert said in result.stdout
    assert "overruled the SVM" in result.stdout
    assert "parsing" in result.stderr
    assert "also occur" not in result.stderr
    assert "\x1b" not in result.output
    emdsl("validate", "example", folder)
    emdsl("validate", "example", folder / "predictions.jsonl")
    command = ("evaluate", "example", "--gold", INPUT, "--predicted", folder, "--format")
    assert emdsl(*command, "tsv").stdout == (folder / "scores.tsv").read_text()
    scores = json.loads(emdsl(*command, "json").stdout)
    assert scores["headline"]["f"] > 80
    assert 0 < scores["calibration_error"] < 0.3
    assert scores["entities"]
    assert 'id="curve"' in (folder / "report.html").read_text()


def test_predict_with_the_saved_model_gives_the_same_bytes(emdsl, first_run):
    folder, _ = first_run
    emdsl("predict", folder / "model.emdsl", INPUT, "-o", "again")
    assert contents("again", "*.a2", "*.jsonl") == contents(folder, "*.a2", "*.jsonl") != {}


def test_a_second_run_changes_nothing_and_never_erases_a_correction(emdsl, first_run):
    shutil.copytree(first_run[0], "out")
    emdsl("run", "example", "-o", "out")
    assert contents("out", "[!.]*") == contents(first_run[0], "[!.]*")
    Path("out/input-01.a2").write_text("")
    refusal = emdsl("run", "example", "-o", "out", status=1).stderr
    assert "input-01.a2" in refusal
    assert "parsing" not in refusal
    assert Path("out/input-01.a2").read_text() == ""


@pytest.mark.parametrize("shift", ["false", "true"])
def test_the_inputs_gold_has_no_effect_on_predictions(emdsl, few, shift):
    command = ("run", "example", "--train", few, *QUICK, "--set", f"covariate_shift={shift}")
    scored = emdsl(*command, "--input", copy_input("with/input"), "-o", "a").stdout
    blind = emdsl(*command, "--input", copy_input("without/input", "*.a2"), "-o", "b").stdout
    patterns = ("*.a2", "*.jsonl", "*.emdsl")
    assert contents("a", *patterns) == contents("b", *patterns)
    assert "TOTAL (primary)" in scored
    assert "nothing was scored" in blind
    assert ("Adapted by covariate shift to input: 8 of its 8" in blind) == (shift == "true")


def test_run_warns_when_it_scores_what_it_trained_on(emdsl, few):
    result = emdsl("run", "example", *QUICK, "--train", few, "--input", few, "-o", "out")
    assert "12 of the 12 scored documents also occur in the training data" in result.stderr


def test_run_takes_bulk_input_twice_over(emdsl, few):
    Path("in.jsonl").write_bytes(b"".join(map(dump_line, api.read_corpus(INPUT))))
    command = ("run", "example", *QUICK, "--train", few, "--input", "in.jsonl", "-o", "out")
    assert "TOTAL (primary)" in emdsl(*command).stdout
    first = contents("out", "[!.]*")
    assert first.keys() == {"events-00000.jsonl.gz", "model.emdsl", "report.html", "scores.tsv"}
    emdsl(*command)
    emdsl(*command, "--set", "cost=0.1", status=1)
    assert contents("out", "[!.]*") == first
    emdsl(*command, "--set", "cost=0.1", "--restart")
    assert api.load_model("out/model.emdsl").task.options.cost == 0.1


def test_predict_never_replaces_the_model_that_it_uses(emdsl, first_run):
    shutil.copytree(first_run[0], "out")
    assert "overlaps" in emdsl("predict", "out/model.emdsl", INPUT, "-o", "out", status=1).stderr
    assert Path("out/model.emdsl").exists()


def test_train_counts_what_it_skips_and_goes_on(emdsl, few):
    first = min(Path(few).glob("*.a2"))
    first.write_text(first.read_text() + "junk\n#1\tAnnotatorNotes T1\tunsure\n")
    Path(few, "new.txt").write_text("Nobody has annotated this yet.")
    result = emdsl("train", "example", "--train", few, "-o", "m", "--set", "folds=1")
    assert first.name in result.stderr
    for said in ("12 annotated documents", "no .ann or .a2", "notes (1)", "not to be trusted"):
        assert said in result.stdout
    assert len(api.load_model("m").record.fingerprints) == 12


def test_train_warns_of_useless_rules_and_of_uncalibrated_confidences(emdsl, few):
    rule = 'rule hint: add Unseen\n  trigger = ["hugs"]\n'
    Path("t.task").write_text(f"import example\nPREDICTION Unseen\nTRIGGERS Unseen\n{rule}")
    plain = ("--set", "ranker=false", "--set", "selection=best")
    result = emdsl("train", "t.task", "--train", few, "-o", "m", *QUICK, *plain)
    assert "`hint` cannot help" in result.stderr
    assert "not calibrated" in result.stdout


def test_shifted_offsets_stop_training(emdsl, few):
    first = min(Path(few).glob("*.txt"))
    first.write_text("A new title. " + first.read_text())
    assert first.stem in emdsl("train", "example", "--train", few, "-o", "m", status=1).stderr
    assert not Path("m").exists()


def test_a_text_is_printed_as_a_tree_or_as_data(emdsl, example_model_file):
    command = ("predict", example_model_file, "--text", NESTED)
    lines = emdsl(*command).stdout.splitlines()
    assert lines[0].startswith('Negative_regulation "inhibit" (0.')
    assert "model)  [Negation" in lines[0]
    assert '└── Theme: Phosphorylation "phosphorylation"' in lines[-2]
    assert lines[-1] == '    └── Theme: Protein "Akt" (given)'
    assert len(json.loads(emdsl(*command, "--format", "jsonl").stdout)["events"]) == 3
    assert "T1\tProtein 18 23\tSmad7\n" in emdsl(*command, "--format", "brat").stdout
    assert "No events found" in emdsl(*command[:-1], "{Akt|Protein} is blue.").stdout


def test_a_model_says_when_it_lacks_its_given_entities(emdsl, example_model_file):
    command = ("predict", example_model_file)
    assert "{words|Protein}" in emdsl(*command, "--text", "Akt is expressed.", status=1).stderr
    foreign = (*command, "--text", "We saw expression of {Akt|Gene}.")
    assert "--map" in emdsl(*foreign, status=1).stderr
    assert "Gene_expression" in emdsl(*foreign, "--map", "Gene=Protein").stdout
    bare = copy_input("bare", "*.a1", "*.a2")
    assert "GOLD" in emdsl(*command, bare, "-o", "out", status=1).stderr
    assert "parsing" not in emdsl("run", "example", "--input", bare, "-o", "out", status=1).stderr


def test_predict_finishes_the_other_documents_and_exits_1(emdsl, example_model_file):
    Path(copy_input("input"), "input-03.txt").write_bytes(b"\xff")
    result = emdsl("predict", example_model_file, "input", "-o", "out", status=1)
    assert "input-03.txt" in result.stderr
    assert len(contents("out", "*.a2")) == 7


def test_cv_holds_each_document_out_once(emdsl, few):
    for file in sorted(Path(few).iterdir())[:3]:
        shutil.copy(file, file.with_stem("copy"))
    options = ("--folds", 2, "--learning-curve", "--set", "covariate_shift=true")
    result = emdsl("cv", "example", "--train", few, *QUICK, *options, "--format", "json")
    report = json.loads(result.stdout)
    folds = [fold["held_out"] for fold in report["folds"]]
    assert sorted(folds[0] + folds[1]) == sorted(file.stem for file in Path(few).glob("*.txt"))
    assert any({"copy", min(TRAIN.iterdir()).stem} <= set(fold) for fold in folds)
    assert sum(fold["gold"] for fold in report["folds"]) == report["headline"]["gold"]
    smallest, *_, whole = report["learning_curve"]
    assert smallest["f"] < whole["f"] == pytest.approx(report["headline"]["f"], abs=0.01)


def test_cv_prints_each_fold_and_needs_a_document_for_each(emdsl, few):
    command = ("cv", "example", "--train", few, *QUICK, "--folds")
    assert "Pooled over the 2 folds" in emdsl(*command, 2).stdout
    assert "13 folds of 12" in emdsl(*command, 13, status=1).stderr


def test_with_no_corpus_the_rules_extract_alone(emdsl):
    Path("rules.task").write_text(RULES)
    Path("a.txt").write_text("Akt hugs Src.")
    Path("a.a1").write_text("T1\tProtein 0 3\tAkt\nT2\tProtein 9 12\tSrc\n")
    assert (
        "rules extracted alone" in emdsl("run", "rules.task", "--input", "a.txt", "-o", "o").stdout
    )
    assert "Binding:T3 Theme:T1 Theme2:T2" in Path("o/a.a2").read_text()


def test_predict_applies_another_tasks_rules(emdsl, example_model_file):
    Path("more.task").write_text("import example\n" + RULES[RULES.index("rule") :])
    command = ("predict", example_model_file, "--text", "{Akt|Protein} hugs {Src|Protein}.")
    assert "rule:hugs" not in emdsl(*command).stdout
    assert "rule:hugs" in emdsl(*command, "--task", "more.task").stdout


def test_compile_runs_the_rules_examples(emdsl):
    Path("rules.task").write_text(RULES.replace("} hugs {", "} shuns {"))
    assert "does not match its example" in emdsl("compile", "rules.task", status=1).stderr


def test_explain_shows_candidates_and_says_what_is_not_given(emdsl, example_model_file):
    command = ("explain", example_model_file, "--text")
    result = emdsl(*command, NESTED)
    assert "Negative_regulation" in result.stdout
    assert not result.stderr
    result = emdsl(*command, "{Akt|Gene} is expressed.")
    assert "lemma" in result.stdout
    assert "{words|Protein}" in result.stderr
    assert "no given Gene" in result.stderr


def test_marks_of_a_type_that_the_model_finds_itself_draw_a_warning(emdsl, example_model_file):
    text = "{Akt|Protein} is phosphorylated on {Ser473|Residue}."
    assert "no given Residue, so" in emdsl("predict", example_model_file, "--text", text).stderr


def test_an_earlier_runs_output_is_gold_only_once_corrected(emdsl, first_run):
    Path("rules.task").write_text(RULES)
    earlier = shutil.copytree(first_run[0], "earlier")
    again = ("run", "rules.task", "--input", earlier, "-o")
    assert "nothing was scored" in emdsl(*again, "first").stdout
    max(Path(earlier).glob("*.a2"), key=lambda file: file.stat().st_size).write_text("")
    assert "TOTAL (primary)" in emdsl(*again, "second").stdout


def test_explain_shows_relations(emdsl):
    Path("owns.task").write_text("GOLD Name\nrelation Owns(Who: Name, What: Name)\n")
    Path("owning").mkdir()
    for n in range(6):
        Path(f"owning/{n}.txt").write_text(f"Ann owns Re{n}.")
        lines = f"T1\tName 0 3\tAnn\nT2\tName 9 12\tRe{n}\nR1\tOwns Who:T1 What:T2\n"
        Path(f"owning/{n}.ann").write_text(lines)
    emdsl("train", "owns.task", "--train", "owning", "-o", "owns.emdsl", *QUICK)
    said = emdsl("explain", "owns.emdsl", "--text", "{Bob|Name} owns {Rex|Name}.").stdout
    forward, _, backward = said.partition("Relations")[2].partition("{Rex|Name} to {Bob|Name}")
    assert "Owns: found" in forward
    assert backward
    assert "Owns: found" not in backward
