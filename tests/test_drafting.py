import shutil
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventmine_dsl.drafting import draft_task
from eventmine_dsl.errors import DataError
from eventmine_dsl.formats.brat_conf import format_conf
from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.language import compile_task, load_task
from eventmine_dsl.resources import TASKS
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.structure.validate import NOT_LEARNED, conform
from eventmine_dsl.task import Hedge, Slot
from eventmine_dsl.training import train

EXAMPLE = TASKS / "example" / "train"


def write(folder, name="doc", **files):
    """Lines are separated by `;`, and a T line has only its type: T3 covers the third word."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.txt").write_text("w " * 20)
    for suffix, lines in files.items():
        content = ""
        for line in filter(None, lines.split(";")):
            key, rest = line.split(maxsplit=1)
            start = 2 * int(key[1:])
            content += f"{key}\t{rest}" + (f" {start} {start + 1}\tw\n" if key[0] == "T" else "\n")
        (folder / f"{name}.{suffix}").write_text(content, encoding="utf-8")
    return folder


def drafted(folder, raw=False):
    draft = draft_task(folder, raw)
    return compile_task(draft.text), " ".join(draft.remarks)


def rejected(task, folder):
    graph = compile_graph(task)
    findings = (f for document in read_corpus(folder) for f in conform(graph, document)[1])
    return Counter(f.cause for f in findings if f.cause not in NOT_LEARNED)


def groups(task, scope):
    return [set(group.members) for group in task.generalisations if group.scope == scope]


COOKING = "T1 Food; T2 Food; T3 Mix; E1 Mix:T3 Item:T1 Item2:T2"


def test_the_example_corpus_gives_the_example_task():
    task, _ = drafted(EXAMPLE)
    bundled = load_task("example")
    for field in ("gold", "prediction", "triggers", "roles", "numbered", "hedges", "paired"):
        assert set(getattr(task, field)) == set(getattr(bundled, field)), field
    assert set(task.triggers) in groups(task, "arguments")
    assert not rejected(task, EXAMPLE)


def test_a_draft_trains_with_types_that_only_the_conf_has(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "train")
    (tmp_path / "annotation.conf").write_text(
        "[entities]\nProtein\nOrgan\n[relations]\nIn Arg1:Protein, Arg2:Organ\n"
        "[events]\nGrowth Theme:Organ, Place?:Organ\n[attributes]\nPace Arg:Growth, Value:Low|High"
    )
    task, remarks = drafted(tmp_path / "train")
    assert "will not be found: Growth." in remarks
    assert train(task, read_corpus(tmp_path / "train")).record.curve[10].f > 0


def test_ann_entities_are_gold_unless_raw(tmp_path):
    task, remarks = drafted(write(tmp_path, ann=COOKING))
    assert (task.gold, task.prediction) == (("Food",), ("Mix",))
    assert "GOLD" in remarks and "--raw" in remarks
    task, remarks = drafted(tmp_path, raw=True)
    assert (task.gold, task.prediction) == ((), ("Food", "Mix"))
    assert "--raw" not in remarks


def test_a_type_in_both_a1_and_a2_is_gold_only_if_the_a2_ones_are_strays(tmp_path):
    write(tmp_path, a1="T1 Food; T2 Pan", a2="T3 Food; T4 Pan; T5 Oil; T6 Mix; E1 Mix:T6 Item:T1")
    for number in range(30):
        write(tmp_path, f"more{number}", a1="T1 Food", a2="")
    task, remarks = drafted(tmp_path)
    assert (task.gold, set(task.prediction)) == (("Food",), {"Pan", "Oil", "Mix"})
    assert "`Pan` is in both" in remarks and "`Food` is in both" in remarks


@pytest.mark.parametrize(
    ("events", "roles", "numbered"),
    [
        ("E1 Mix:T3 Item:T1 Item2:T2", {"Item"}, ("Item",)),
        ("E1 Mix:T3 Item:T1 Item:T2", {"Item"}, ()),
        ("E1 Mix:T3 Arg0:T1 Arg1:T2", {"Arg0", "Arg1"}, ()),
        ("E1 Mix:T3 CO:T1; E2 Mix:T3 CO2:T2", {"CO", "CO2"}, ()),
        ("E1 Mix:T3 Cause:T1 Food:T2", {"Cause", "Food"}, ()),
    ],
)
def test_roles_are_numbered_only_where_the_data_says_so(tmp_path, events, roles, numbered):
    task, _ = drafted(write(tmp_path, ann=f"T1 Food; T2 Food; T3 Mix; {events}"))
    assert (set(task.roles), task.numbered) == (roles, numbered)
    assert not rejected(task, tmp_path)


@pytest.mark.parametrize(("site", "imports"), [("Site", True), ("Site2", False)])
def test_the_shared_conventions_are_imported_only_if_the_gold_keeps_them(tmp_path, site, imports):
    task, _ = drafted(write(tmp_path, ann=f"T1 A; T2 A; T3 B; E1 B:T3 Theme:T1 {site}:T2"))
    assert bool(task.paired) == imports
    assert not rejected(task, tmp_path)


def test_the_conf_above_gives_sets_and_widens_but_never_narrows(tmp_path):
    (tmp_path / "annotation.conf").write_text(
        "[entities]\n!Entity\n Food\n !Drink\n  Tea\n  Milk\nPan\n[relations]\n"
        "[events]\nMix Item:Tea, Tool:Pan\n[attributes]\nHeat Arg:Tea, Value:Low|High\n"
    )
    task, _ = drafted(write(tmp_path / "batch", ann=f"{COOKING}; A1 Heat T1 Mild"))
    assert set(task.sets["Drink"]) == {"Tea", "Milk"}
    assert set(task.sets["Entity_"]) == {"Food", "Tea", "Milk"}
    assert task.signatures["Mix"] == (
        Slot("Item", ("Food", "Tea"), 1, None),
        Slot("Tool", ("Pan",), 0, 1),
    )
    assert task.hedges == {"Heat": Hedge(("Food", "Tea"), ("Mild", "High", "Low"))}


@pytest.mark.parametrize("content", [b"[entities]\nPlanet\n", b"[entities]\nFood\nCaf\xe9\n"])
def test_an_unrelated_or_unreadable_conf_is_set_aside(tmp_path, content):
    (tmp_path / "annotation.conf").write_bytes(content)
    task, remarks = drafted(write(tmp_path, ann=COOKING))
    assert task.types == ("Food", "Mix")
    assert "is not used" in remarks


@pytest.mark.parametrize(("documents", "shared"), [(3, []), (30, [{"Boil", "Fry"}])])
def test_alike_types_pool_but_share_structures_only_on_evidence(tmp_path, documents, shared):
    lines = (
        "T1 Food; T2 Pan; T3 Boil; T4 Fry; T5 Wash;"
        "E1 Boil:T3 Item:T1 In:T2; E2 Fry:T4 Item:T1 In:T2; E3 Wash:T5 Tool:T2"
    )
    for number in range(documents):
        write(tmp_path, f"doc{number}", ann=lines)
    task, _ = drafted(tmp_path)
    assert groups(task, "triggers") == [{"Boil", "Fry"}]
    assert groups(task, "instances") == shared


def test_editing_a_proposed_set_leaves_the_signatures_alone(tmp_path):
    lines = "T1 Egg; T2 Ham; T3 Pan; T4 Fry; E1 Fry:T4 Item:T1; E2 Fry:T4 Item:T2"
    text = draft_task(write(tmp_path, ann=lines)).text
    before, after = compile_task(text), compile_task(text.replace("= Egg, Ham", "= Egg"))
    assert groups(before, "arguments") == [{"Egg", "Ham"}] != groups(after, "arguments")
    assert before.signatures == after.signatures


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("T4 Mix; E2 Mix:T3 Item:T4", "trigger in place of an event"),
        ("A1 Hot E1; A2 Hot T1; A3 Hot T2 Very", "wrong attribute value"),
        ("R1 In a:T1 b:T2; R2 In b:T1 a:T2; R3 In x:T1 y:T2", "role not in relation"),
        ("R1 In a:T1 b:T2; A1 Hot R1", "undeclared attribute"),
    ],
)
def test_what_no_task_could_accept_is_the_rarer_use_and_is_reported(tmp_path, lines, cause):
    draft = draft_task(write(tmp_path, ann=f"{COOKING}; {lines}"))
    (finding,) = draft.diagnostics
    assert finding.cause == cause
    assert finding.location.line == f"{COOKING}; {lines}".count(";") + 1
    assert [finding.cause for finding in draft.diagnostics].count(cause) == 1
    assert cause not in " ".join(draft.remarks)


def test_a_type_that_is_mostly_an_entity_stays_one(tmp_path):
    lines = "T1 Mix; T2 Mix; T3 Mix; R1 In a:T1 b:T2; E1 Mix:T3 Item:T1"
    task, remarks = drafted(write(tmp_path, ann=lines))
    assert (task.entities, task.triggers, [*task.relations]) == (("Mix",), (), ["In"])
    assert "`Mix` is used both" in remarks


def test_entities_alone_are_what_is_learned(tmp_path):
    task, remarks = drafted(write(tmp_path, ann="T1 Food; #1 AnnotatorNotes T1 check"))
    assert (task.gold, task.prediction) == ((), ("Food",))
    assert "not learned: notes (1)" in remarks


def test_a_folder_with_nothing_to_draft_from_is_an_error(tmp_path):
    with pytest.raises(DataError, match="no documents"):
        draft_task(tmp_path)
    with pytest.raises(DataError, match="no usable annotations"):
        draft_task(write(tmp_path, ann=""))


def test_a_stray_line_is_reported_and_changes_nothing(tmp_path):
    clean = draft_task(write(tmp_path, ann=COOKING))
    draft = draft_task(write(tmp_path, ann=f"{COOKING}; E2 Stir:T9"))
    assert draft.text == clean.text
    assert [finding.cause for finding in draft.diagnostics] == ["dangling id"]


NAMES = st.sampled_from(
    [
        *("Theme", "Theme2", "Site", "Cause2", "Arg1", "A", "A2", "A0", "7", "Event", "Any"),
        *("on", "all", "GOLD", "TOTAL", "EVENTS", "遺伝子", "GO:1", 'a"b\\', "-x", "@A", "#(|"),
        "A_rather_long_name_" * 2,
    ]
)


@st.composite
def corpora(draw):
    """Annotations that some task accepts whole, with awkward names; and perhaps a conf."""
    types = draw(st.lists(NAMES, min_size=2, max_size=8, unique=True))
    cut = draw(st.integers(1, len(types)))
    lines = [f"T{i} {name}" for i, name in enumerate(types)]
    ids = [f"T{i}" for i in range(cut)]
    for i in [*range(cut, len(types))] * draw(st.integers(1, 3)):
        arguments = draw(st.lists(st.tuples(NAMES, st.sampled_from(ids)), max_size=4))
        ids.append(f"E{len(ids)}")
        lines.append(" ".join([ids[-1], f"{types[i]}:T{i}", *map(":".join, arguments)]))
    targets = st.sampled_from(ids)
    for i, name in enumerate(draw(st.lists(NAMES, max_size=3, unique=True))):
        first, second = draw(st.lists(NAMES, min_size=2, max_size=2, unique=True))
        lines.append(f"R{i} {name} {first}:{draw(targets)} {second}:{draw(targets)}")
    for i, name in enumerate(draw(st.lists(NAMES, max_size=3, unique=True))):
        value = draw(st.sampled_from(["", "two words"]) | NAMES)
        lines.append(f"A{i} {name} {draw(targets)} {value}")
    conf = ""
    for section in draw(st.sets(st.sampled_from(range(4)))):
        conf += f"[{('entities', 'relations', 'events', 'attributes')[section]}]\n"
        for i, name in enumerate(draw(st.lists(NAMES, max_size=4))):
            role = st.tuples(NAMES | st.just("Arg"), st.sampled_from(["", "?", "+"]))
            slots = draw(st.lists(st.tuples(role, NAMES | st.just("<ANY>")), max_size=2))
            written = ", ".join(f"{role}{count}:{filler}" for (role, count), filler in slots)
            conf += f"{' ' * min(i, 1)}{name}\t{written}\n"
    return ";".join(lines), conf


@given(corpora(), st.booleans())
def test_any_corpus_gives_a_draft_that_accepts_it(tmp_path_factory, corpus, raw):
    folder = write(tmp_path_factory.mktemp("corpus"), ann=corpus[0])
    (folder / "annotation.conf").write_text(corpus[1], encoding="utf-8")
    assert not read_corpus(folder).diagnostics
    text = draft_task(folder, raw).text
    assert max(map(len, text.splitlines())) <= 100
    assert not rejected(compile_task(text), folder)


@pytest.mark.parametrize("name", ["cg", "pc", "ge11", "epi", "mspt", "because"])
def test_real_corpora_are_accepted_whole(data, name):
    folder = data / "corpora" / name / "train"
    task, _ = drafted(folder)
    assert not rejected(task, folder)
    assert bool(task.paired) == (name not in ("mspt", "because"))
    if name in ("cg", "pc", "ge11"):
        bundled = load_task(name)
        assert set(task.gold) == set(bundled.gold)
        for scope in ("triggers", "instances"):
            assert set(bundled.sets["Regulation"]) in groups(task, scope)


def test_the_conf_of_an_output_folder_adds_no_respelled_names(tmp_path):
    write(tmp_path, ann="T1 食材; T2 Erwärmen; E1 Erwärmen:T2 Item:T1; A1 Heat E1 Very high")
    first, _ = drafted(tmp_path)
    (tmp_path / "annotation.conf").write_text(format_conf(first), encoding="utf-8")
    again, remarks = drafted(tmp_path)
    assert "also allows" in remarks
    assert (again.types, again.hedges) == (first.types, first.hedges)
