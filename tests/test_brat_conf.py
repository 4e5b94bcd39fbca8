import pytest

from eventmine_dsl.formats.brat_conf import ConfAttribute, find_conf, format_conf, read_conf
from eventmine_dsl.task import Hedge, Slot, Task

CONF = """\
[spans]
!Thing
\tGene|GO:1
\t\tGene.part
  # a comment
Place
[relations]
Same\tArg1:Gene, Arg2:Gene, <REL-TYPE>:symmetric-transitive
In\tArg1:Gene, Arg2:Place
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>
[attributes]
Degree\tArg:<EVENT>, Value:low|high, <DEFAULT>:low
[events]
<WHAT>=Gene|<EVENT>
Move\tWhat+:<WHAT>, Via{0-2}:Place
-----
 Enter\t<INHERIT>, To:Place
"""


def read(folder, content):
    (folder / "annotation.conf").write_bytes(content.encode())
    return read_conf(folder / "annotation.conf")


@pytest.mark.parametrize("content", [CONF, "\ufeff" + CONF.replace("\n", " \r\n")])
def test_hierarchies_arguments_and_attributes_are_read(tmp_path, content):
    conf = read(tmp_path, content)
    assert not conf.diagnostics
    assert conf.family("Thing") == ("Gene", "Gene_part")
    assert conf.events[1].arguments == (
        Slot("What", ("Gene", "<EVENT>"), 1, None),
        Slot("Via", ("Place",), 0, 2),
        Slot("To", ("Place",)),
    )
    assert conf.expand(["Gene", "<EVENT>"]) == ("Gene", "Move", "Enter")
    assert [(r.name, r.is_equivalence) for r in conf.relations] == [("Same", True), ("In", False)]
    assert conf.attributes == (ConfAttribute("Degree", ("<EVENT>",), ("low", "high"), "low"),)


@pytest.mark.parametrize(
    "line", ["Go A:<NO>", "\t\t\t\tGo", "Go A", "Go A:x, A:y", "Go A{3-2}:x", "<ANY>=x", "[odd]"]
)
def test_a_faulty_line_is_reported_and_skipped(tmp_path, line):
    conf = read(tmp_path, CONF + line)
    assert [d.location.line for d in conf.diagnostics] == [18]
    assert len(conf.events) == 2


def test_the_nearest_file_applies(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    read(tmp_path, CONF)
    assert find_conf(tmp_path / "a" / "b") == tmp_path / "annotation.conf"
    read(tmp_path / "a", CONF)
    assert find_conf(tmp_path / "a" / "b" / "d.txt") == tmp_path / "a" / "annotation.conf"


def test_a_task_is_written_as_a_conf_that_means_the_same(tmp_path):
    slots = (Slot("What", ("Gene",), 2, 3), Slot("To", ("Place",), 0, 1))
    ends = (Slot("Arg1", ("Gene",)), Slot("Arg2", ("Place",)))
    task = Task(
        "t",
        gold=("Gene", "Place"),
        prediction=("Move", "Free"),
        triggers=("Move", "Free"),
        roles=("What", "To"),
        signatures={"Move": slots},
        relations={"In": ends},
        hedges={"Degree": Hedge(("Move",), ("low", "high"))},
    )
    conf = read(tmp_path, format_conf(task))
    assert not conf.diagnostics
    assert (conf.events[0].arguments, conf.relations[0].arguments) == (slots, ends)
    assert conf.events[1].arguments[0] == Slot("What", ("<ANY>",), 0, None)
    assert conf.attributes == (ConfAttribute("Degree", ("Move",), ("low", "high")),)


def test_the_published_files_load(data):
    paths = sorted((data / "corpora").glob("*/*.conf"))
    assert len(paths) == 5
    for conf in map(read_conf, paths):
        assert conf.entities and conf.events and conf.attributes
        assert not conf.diagnostics
