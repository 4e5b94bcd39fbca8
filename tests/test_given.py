"""The task's lists alone decide what is given, and given identifiers reach every output."""

import gzip
import json
import re
import shutil
from pathlib import Path

import networkx as nx
import pytest

from eventmine_dsl import api
from eventmine_dsl.formats.standoff import format_ann
from eventmine_dsl.resources import TASKS

TRAIN, INPUT = TASKS / "example" / "train", TASKS / "example" / "input"
QUICK = ("--set", "folds=2")
PUBTATOR = """123|t|MAPK1 phosphorylates TP53 in human cells given aspirin.
123|a|
123\t0\t5\tMAPK1\tGene\t5594
123\t21\t25\tTP53\tGene\t7157
123\t29\t34\thuman\tSpecies\t9606
123\t35\t40\tcells\tTissue\t77
123\t47\t54\taspirin\tChemical\tD001241
"""
RULED = """OPTIONAL Gene_product, Species, Tissue, Small_chemical
PREDICTION Phosphorylation
TRIGGERS Phosphorylation
ROLES Theme, Cause
edge Phosphorylation: "phosphorylation" of Theme by Cause indra Phosphorylation
rule active: force Phosphorylation
  tokens = Cause:[type=Gene_product] trigger:["phosphorylates" | ","] Theme:[type=Gene_product]
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ruled():
    Path("t.task").write_text(RULED)
    Path("in.pubtator").write_text(PUBTATOR)
    api.save_model(api.train("t.task"), "m")
    return "m"


def task_with(line):
    Path("t.task").write_text(f"import example\n{line}\n")
    return "t.task"


def residues(documents):
    return [(d.id, m.spans, m.source) for d in documents for m in d.mentions if m.type == "Residue"]


def test_a_gold_type_is_taken_from_the_a2_and_nothing_else_is(emdsl):
    task = task_with("GOLD Residue")
    emdsl("run", task, *QUICK, "-o", "out")
    assert residues(api.read_corpus("out")) == residues(api.read_corpus(INPUT)) != []
    for file in Path(shutil.copytree(INPUT, "in")).glob("*.a2"):
        lines = file.read_text().splitlines(keepends=True)
        file.write_text("".join(line for line in lines if "\tResidue " in line) + "junk\n")
    assert "junk" not in emdsl("predict", "out/model.emdsl", "in", "-o", "again").output
    assert api.read_corpus("again").documents == api.read_corpus("out").documents
    result = api.cross_validate(api.load_task(task, ["folds=2"]), folds=2)
    assert residues(result.predictions) == residues(api.read_corpus(TRAIN))


def test_an_optional_type_is_never_taken_from_the_a2():
    result = api.run(api.load_task(task_with("OPTIONAL Residue"), ["folds=2"]), "out")
    assert {source for *_, source in residues(result.scored)} == {"model"}
    assert not result.scores.supplied


def test_scores_say_what_an_ann_supplied(emdsl):
    Path("brat").mkdir()
    gold = [*api.read_corpus(INPUT), api.parse_markup("{Serine|Residue}")]
    for number, document in enumerate(gold):
        Path(f"brat/{number}.txt").write_text(document.text)
        Path(f"brat/{number}.ann").write_text(format_ann(document))
    task = api.load_task(task_with("OPTIONAL Residue"), ["folds=2"])
    supplied = {"Residue": len(residues(gold))}
    assert api.run(task, "out", input="brat").scores.supplied == supplied
    assert api.evaluate(task, "brat", "out").supplied == supplied
    assert api.cross_validate(task, "brat", folds=2).scores.supplied == supplied


def test_the_summary_suggests_a_map(emdsl, ruled):
    Path("in.pubtator").write_text(re.sub(r".*\t(Species|Tissue)\t.*\n", "", PUBTATOR))
    said = emdsl("predict", ruled, "in.pubtator", "-o", "out").stderr
    assert "add --map Chemical=Small_chemical --map Gene=Gene_product\n" in said


@pytest.mark.parametrize("format", ["jsonl", "brat", "a2"])
def test_identifiers_reach_the_networks(emdsl, ruled, format):
    maps = ("--map", "Gene=Gene_product", "--map", "Chemical=Small_chemical")
    emdsl("predict", ruled, "in.pubtator", "-o", "out", *maps, "--format", format)
    (file,) = Path("out").glob("*.jsonl*")
    record = json.loads((gzip.decompress if format == "jsonl" else bytes)(file.read_bytes()))
    written = [key for m in record["mentions"] for key in m.get("identifiers", ())]
    assert written == ["5594", "7157", "9606", "77", "D001241"]
    if format == "brat":
        assert re.findall(r"\tReference T\d (\S+)\t", Path("out/123.ann").read_text()) == [
            *("NCBIGene:5594", "NCBIGene:7157", "NCBITaxon:9606", "ID:77", "MESH:D001241")
        ]
    for suffix in ("graphml", "json"):
        emdsl("export", "t.task", "out", "-o", f"network.{suffix}")
    graph = nx.read_graphml("network.graphml")
    ((source, target, edge),) = graph.edges(data=True)
    ends = [graph.nodes[node]["identifiers"] for node in (source, target)]
    assert (ends, edge["pmids"]) == (["NCBIGene:5594", "NCBIGene:7157"], "123")
    (statement,) = json.loads(Path("network.json").read_text())
    assert [statement[end]["db_refs"]["EGID"] for end in ("enz", "sub")] == ["5594", "7157"]
    assert statement["evidence"][0]["pmid"] == "123"


@pytest.mark.parametrize(
    "name", ["pubtator/pubtator3_37026113.pubtator", "bioc_json/pubtator3_37026113.json"]
)
def test_a_pubtator3_sample_becomes_a_network(emdsl, ruled, data, name):
    emdsl("predict", ruled, data / "inputs" / name, "-o", "out", "--map", "Gene=Gene_product")
    emdsl("export", "t.task", "out", "-o", "network.graphml")
    graph = nx.read_graphml("network.graphml")
    known = {node["name"]: node["identifiers"] for node in graph.nodes.values()}
    assert (known["MAPK1"], known["TP53"]) == ("NCBIGene:5594", "NCBIGene:7157")
    assert {pmids for *_, pmids in graph.edges(data="pmids")} == {"37026113"}
