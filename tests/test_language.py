"""The .task language: what statements mean, and what users are told when they are wrong."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Lark
from pydantic import TypeAdapter

from eventmine_dsl.errors import TaskError
from eventmine_dsl.language import compile_task, load_task
from eventmine_dsl.patterns import Chain, Either, Repeat
from eventmine_dsl.resources import GRAMMAR, TASKS
from eventmine_dsl.task import Alias, EdgeMapping, Hedge, Slot, Subtask, Task

BASE = """\
GOLD Gene, Drug
PREDICTION @Event, Spot
TRIGGERS Bind, Up, Down
ROLES Theme, Cause, Site
numbered Theme
@Control = Up, Down
hedges Negation, Certainty(L1|L2)
event Bind(Theme+: Gene, Site?: Spot)
event @Control(Theme: @Any, Cause?: @Any)
"""
RULES = """\
dictionary cues = bind, "take  up"
rule path: force Bind
  trigger = ["Co"]? [lemma in cues, tag=/^v/i, pos!=NOUN, dep=acl:relcl]
  Theme+: @Entity = >nsubj:pass >conj* | <_ (>obj | >obl){1,2}
  unless >advmod ["not"]
  example "The {Akt|Gene} binds."
rule sequence: add Up
  tokens = Cause:[type=Drug] trigger:[stem=induc] []? Theme2:[type=@Event]
rule sure: force Certainty(L2)
  trigger = [type=@Event]
"""


def errors(source, **options):
    with pytest.raises(TaskError) as raised:
        compile_task(source, **options)
    return raised.value.diagnostics


def test_the_grammar_has_no_conflicts():
    Lark(GRAMMAR.read_text(encoding="utf-8"), parser="lalr", strict=True)


def test_four_lists_are_enough_and_digits_stay_unless_numbered():
    lists = "gold A\nPrediction E\nTRIGGERS E\nroles Theme, Theme2, Theme3\n"
    task = compile_task(lists)
    assert (task.entities, task.split_role("Theme2")) == (("A",), ("Theme2", ""))
    task = compile_task(lists + "numbered Theme\n@T = Theme, Theme2\ngeneralize roles @T")
    assert (task.roles, task.split_role("Theme2")) == (("Theme",), ("Theme", "2"))
    assert task.generalisations[0].members == ("Theme",)


def test_names_may_be_keywords_or_in_any_script():
    task = compile_task('GOLD gold, event, on, 5-HT2A, α-Helix, 遺伝子, "GO:1"\nhedges on on on')
    assert task.gold == ("gold", "event", "on", "5-HT2A", "α-Helix", "遺伝子", "GO:1")
    assert task.hedges == {"on": Hedge(("on",))}


def test_the_order_of_statements_is_irrelevant():
    assert compile_task("\n".join(reversed(BASE.splitlines()))) == compile_task(BASE)


def test_own_signature_beats_that_of_a_set():
    task = compile_task(BASE + "event Up(Theme{2,}: Gene | Drug)")
    assert task.signatures["Up"] == (Slot("Theme", ("Gene", "Drug"), 2, None),)
    assert task.signatures["Down"][1] == Slot("Cause", task.sets["Any"], 0, 1)


def test_conventions_relations_and_networks():
    task = compile_task(
        BASE
        + """
relation Near(From: Gene, To: @Entity)
score LINKS = Near, Negation
pair Site with Theme
nested Theme
alias Theme = Cause on Up
subtask core = Theme, Cause for events
SUBTASK full = ALL
edge @Control: Cause increases Theme
edge Down: Cause decreases Theme indra Activation, Inhibition
edge Bind: binding between Theme
mark Negation as negated
generalise triggers @Control for features
"""
    )
    assert task.relations["Near"][0] == Slot("From", ("Gene",))
    assert task.categories == {"LINKS": ("Near", "Negation")}
    assert (task.paired, task.nested_roles) == ({"Site": "Theme"}, ("Theme",))
    assert task.aliases == (Alias("Theme", "Cause", ("Up",)),)
    assert task.subtasks == (Subtask("core", ("Theme", "Cause"), ("events",)), Subtask("full"))
    assert [task.edges[name].sign for name in ("Up", "Down")] == [1, -1]
    assert task.edges["Bind"] == EdgeMapping("interaction", ("Theme",), label="binding")
    assert task.marks == {"Negation": "negated"}
    assert task.generalised("triggers", "labels") == {}
    assert task.generalised("triggers", "features")["Up"] == "@Control"


def test_an_importer_extends_moves_and_overrides(tmp_path):
    (tmp_path / "base.task").write_text(BASE + "set seed = 1\ngeneralise arguments @Control")
    (tmp_path / "later.task").write_text('import "base.task"\nset seed = 2\nset folds = 2')
    source = """
set folds = 3
import "base.task"
import "later.task"
OPTIONAL Drug
TRIGGERS Tune
@Control += Tune
generalise arguments only @Event
"""
    task = compile_task(source, folder=tmp_path)
    assert (task.gold, task.optional) == (("Gene",), ("Drug",))
    assert task.signatures["Tune"] == task.signatures["Up"]
    assert (task.options.seed, task.options.folds) == (2, 3)
    assert [group.name for group in task.generalisations] == ["Event"]


def test_an_import_cycle_is_named(tmp_path):
    (tmp_path / "a.task").write_text('import "b.task"\nGOLD A')
    (tmp_path / "b.task").write_text('import "a.task"')
    with pytest.raises(TaskError, match=r"cycle: .*a.task -> .*b.task -> .*a.task"):
        load_task(tmp_path / "a.task")


def test_paths_are_relative_to_whoever_sets_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cg").mkdir()
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/words.txt").write_bytes(b"\xef\xbb\xbfone\r\n\r\n# no\r\ntwo  words \r\none")
    (tmp_path / "sub/t.task").write_text(
        'import cg\nset train = "x"\nset dictionaries = "words.txt"\n'
        'dictionary d = file("words.txt")'
    )
    task = load_task("sub/t.task", ["input=y", "stacking=cg, pc", "weighting=False"])
    assert task.options.train == str(tmp_path / "sub/x")
    assert task.options.input == str(tmp_path / "y")
    assert task.options.stacking == (str(tmp_path / "cg"), "pc")
    assert task.options.weighting is False
    assert task.dictionaries == {"d": ("one", "two words"), "words": ("one", "two words")}
    assert len(load_task("cg").triggers) == 40


def test_bad_overrides_are_all_reported():
    with pytest.raises(TaskError) as raised:
        load_task("cg", ["fold=2", "seed=x", "weighting"])
    assert len(raised.value.diagnostics) == 3
    assert "did you mean `folds`?" in str(raised.value)


def test_rules_are_resolved():
    path, sequence, sure = compile_task(BASE + RULES).rules
    (line,) = path.lines
    assert (line.capture.types, line.capture.least, line.capture.most) == (("Gene",), 1, None)
    assert isinstance(line.path, Either)
    assert isinstance(line.path.options[0], Chain)
    assert isinstance(line.path.options[0].steps[1], Repeat)
    labels = [leaf.label for leaf in path.leaves() if hasattr(leaf, "label")]
    assert labels == ["nsubj:pass", "conj", None, "obj", "obl", "advmod"]
    lookup, regex, negated, label = path.items[1].test.checks
    assert (lookup.dictionary, negated.negated, label.values) == ("cues", True, ("acl:relcl",))
    assert re.search(regex.regex, "VBZ")
    assert path.guards[0].negated
    assert (path.examples[0].text, path.examples[0].mentions) == (
        "The Akt binds.",
        ((4, 7, "Gene"),),
    )
    assert [(c.role, c.number, c.types) for c in sequence.captures] == [
        ("Cause", "", ("Drug",)),
        ("Theme", "2", ("Bind", "Up", "Down")),
    ]
    assert (sure.kind, sure.targets, sure.value) == ("hedge", ("Certainty",), "L2")


def test_a_task_survives_json_and_does_not_tell_its_folder(tmp_path):
    deep = "rule deep: veto Up\n trigger = []\n if " + "(>a >b | >c " * 20 + ">d" + ")*" * 20
    (tmp_path / "t.task").write_text(BASE + RULES + deep)
    task, adapter = load_task(tmp_path / "t.task"), TypeAdapter(Task)
    stored = adapter.dump_json(task)
    assert adapter.validate_json(stored) == task
    assert tmp_path.name.encode() not in stored


def test_a_diagnostic_shows_the_place_and_the_fix():
    (error,) = errors(BASE + "event Up(Them+: Gene)")
    assert str(error) == (
        "error: unknown role `Them`\n"
        "  task.task:10:10\n"
        "  10 | event Up(Them+: Gene)\n"
        "     |          ^^^^\n"
        "hint: did you mean `Theme`?"
    )


def test_one_run_reports_each_mistake_once():
    source = BASE + "GOLD Cell Organ\nevent Up(Theme: Cell | Gen)\nset fold = 2\n@Control = Up"
    found = errors(source)
    assert [error.location.line for error in found] == [10, 11, 12, 13]
    assert found[-1].related[0].line == 6


RULE = "rule r: force Bind\n  trigger = []\n  "


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("rolesTheme", "cannot start with `rolesTheme`"),
        ("TRIGERS Up", "did you mean `triggers`"),
        ("GOLD Cell,\n# note", "ends too early"),
        ("  GOLD Cell", "starts in column one"),
        ("import “x.task”", "curly quote"),
        ("set train = data/train", "double quotes"),
        ('import "x.task', "close the quotes"),
        ('import "x.task"', "cannot find the task file"),
        ("import cgg", "did you mean `cg`"),
        ("GOLD Spot", "in both PREDICTION and GOLD"),
        ('GOLD "a b"', "has a space"),
        ("@A = @B\n@B = @A", "cycle"),
        ("@Event = Up", "built in"),
        ("@Contrl += Bind", "did you mean `@Control`"),
        ("@A = Gen\nscore S = @A", "did you mean `Gene`"),
        ("score S = Control", "the set `@Control`"),
        ("event Gene()", "an entity type, not an event type"),
        ("event Bind()", "defined twice"),
        ("@A = Up\nevent @A()", "both `@Control` and `@A`"),
        ("event Up(Theme{3,1}: Gene)", "allows nothing"),
        ("event Up(Theme2: Gene)", "give it a count"),
        ("generalise triggers @Control, @Event", "overlap"),
        ("generalise triggers Up", "a set such as"),
        ("generalise roles @Control", "not a role"),
        ("relation R(A: Gene)", "two different roles"),
        ("hedges Certainty", "with and without values"),
        ("mark Certainty as negated", "only a flag"),
        ("edge Bind: Cause increases Theme", "takes no `Cause`"),
        ("set folds = -1", "at least 1"),
        ("set folds = 1, 2", "one value"),
        ("set structures = exat", "did you mean `exact`"),
        ("set seed = 1\nset seed = 2", "defined twice"),
        ('dictionary d = file("none.txt")', "cannot find the word list"),
        (RULE + "Cause = >obj\n  Theme = >obj", "takes no `Cause`"),
        (RULE + "Them = >obj", "did you mean `Theme`"),
        (RULE + "Theme: Drug = >obj", "takes no `Drug`"),
        (RULE + "Theme: Gene | Drug = >obj", "takes no `Drug`"),
        (RULE + "Site = >obj", "needs at least 1 `Theme`"),
        (RULE + "Theme = >obj\n  Site+ = >obl", "at most 1 `Site`"),
        (RULE + "if [lema=x]", "did you mean `lemma`"),
        (RULE + "if [pos=verb]", "did you mean `VERB`"),
        (RULE + "if [tag=/(/]", "bad regular expression"),
        (RULE + "if [lemma in d]", "unknown dictionary"),
        (RULE + "if [lemma=@Control]", "only `type`"),
        (RULE + 'if ["a b"]', "not one token"),
        (RULE + "if >obj{9999}", "count up to"),
        (RULE + 'example "{a|Gen}"', "did you mean `Gene`"),
        (RULE + 'example "{a|Gene"', "never closed"),
        pytest.param(RULE + "if " + "(" * 3000 + ">a" + ")" * 3000, "nested more", id="deep"),
        ("rule r: add Up\n  tokens = []", "exactly one"),
        ("rule r: add Up\n  trigger = []?", "can be empty"),
        ("rule r: add Gene\n  trigger = []", "is GOLD"),
        ("rule r: add Negaton\n  trigger = []", "did you mean `Negation`"),
        ("rule r: add Spot\n  trigger = []\n  Theme = >obj", "no arguments"),
        ("rule r: force Certainty\n  trigger = []", "needs a value"),
        ("rule r: force Certainty(L3)\n  trigger = []", "has no value `L3`"),
    ],
)
def test_a_mistake_gets_one_message(statement, expected, tmp_path):
    (error,) = errors(BASE + statement, folder=tmp_path)
    assert expected in str(error)
    assert error.location.line >= 10


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace(",", "\u200b,\n# why\n\n "),
        lambda text: "\n \n" + text.rstrip(),
    ],
)
def test_files_as_people_save_them(save, tmp_path):
    (tmp_path / "task.task").write_bytes(save(BASE).encode())
    assert load_task(tmp_path / "task.task") == compile_task(save(BASE)) == compile_task(BASE)


@pytest.mark.parametrize(
    ("content", "expected"),
    [(BASE.encode("utf-16"), "not UTF-8"), (b"", "no types"), (b"#" * (11 << 20), "10 MB")],
    ids=["utf-16", "empty", "huge"],
)
def test_unusable_files_are_refused(content, expected, tmp_path):
    (tmp_path / "t.task").write_bytes(content)
    with pytest.raises(TaskError, match=expected):
        load_task(tmp_path / "t.task")


def test_a_flood_of_errors_is_cut_short():
    assert len(errors("x\n" * 5000)) == 101


def test_sets_nest_to_any_depth():
    sets = "".join(f"@S{n} = @S{n + 1}\n" for n in range(3000))
    assert compile_task(f"GOLD @S0\n{sets}@S3000 = A").gold == ("A",)


PIECES = re.findall(r"\s+|[@\w]+|.", (TASKS / "example.task").read_text() + "\n" + BASE + RULES)


@settings(max_examples=300)
@given(
    st.sampled_from([BASE + RULES, re.sub("#.*", "", (TASKS / "example.task").read_text())]),
    st.lists(
        st.tuples(st.integers(0, 10**4), st.sampled_from(PIECES) | st.text(max_size=3)), max_size=4
    ),
)
def test_any_text_compiles_or_gets_a_diagnostic(source, edits):
    pieces = re.findall(r"\s+|[@\w]+|.", source)
    for place, replacement in edits:
        pieces[place % len(pieces)] = replacement
    try:
        task = compile_task("".join(pieces))
    except TaskError as error:
        assert all(diagnostic.location for diagnostic in error.diagnostics)
        assert not re.search(r"\b(LPAR|RSQB|VBAR|COMMA|STRING|__ANON)|\$END", str(error))
    else:
        adapter = TypeAdapter(Task)
        assert adapter.validate_json(adapter.dump_json(task)) == task
