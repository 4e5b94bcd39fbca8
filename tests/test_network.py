import csv
import json
from dataclasses import replace

import networkx as nx
import pytest
from report_samples import GENE, Sketch

from eventmine_dsl.annotations import Equivalence
from eventmine_dsl.errors import DataError, TaskError
from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.language import load_task
from eventmine_dsl.reports.network import build_network, write_network

UP, DOWN, ANY = "Positive_regulation", "Negative_regulation", "Regulation"


@pytest.fixture(scope="module")
def cg():
    return load_task("cg")


def inhibition(a="A", b="B", id="doc", references=(), type=GENE, metadata=None, **event):
    s = Sketch(f"First things first. Then {a} stops phosphorylation of {b}.", id, **metadata or {})
    inner = s.event("Phosphorylation", "phosphorylation", Theme=s.entity(b))
    s.event(DOWN, "stops", Cause=s.entity(a, type, references), Theme=inner, **event)
    return s.document()


def said(task, *documents):
    return sorted(edge.statement for edge in build_network(task, iter(documents)).edges)


def exported(task, path, *documents):
    write_network(build_network(task, documents), path)
    if path.suffix == ".graphml":
        return nx.read_graphml(path, force_multigraph=True)
    with path.open(encoding="utf-8-sig", newline="") as stream:
        is_json = path.suffix == ".json"
        return json.load(stream) if is_json else list(csv.DictReader(stream, delimiter="\t"))


def test_an_edge_carries_its_evidence(cg):
    documents = [
        inhibition(id="folder/PMID-12", confidence=0.4),
        inhibition(id="x", metadata={"pmid": "7"}, confidence=0.9),
        inhibition(id="PMC-55-01-Results"),
        inhibition(id="PMC-55-02-Discussion"),
    ]
    (edge,) = build_network(cg, documents).edges
    assert edge.statement == "A decreases phosphorylation of B"
    assert (edge.confidence, edge.papers, edge.pmids) == (0.9, 3, ("7", "12"))
    assert [item.sentence for item in edge.evidence] == ["Then A stops phosphorylation of B."] * 4


def test_confidence_is_that_of_the_weakest_part(cg):
    s = Sketch("A x y B")
    inner = s.event("Growth", "y", 0.3, Theme=s.entity("B"))
    s.event(UP, "x", 0.8, Cause=s.entity("A"), Theme=inner)
    assert build_network(cg, [s.document()]).edges[0].confidence == 0.3


@pytest.mark.parametrize(
    ("outer", "inner", "effect"),
    [(DOWN, DOWN, "increases"), (DOWN, UP, "decreases"), (UP, ANY, "regulates")],
)
def test_signs_multiply(cg, outer, inner, effect):
    s = Sketch("A x y B")
    s.event(outer, "x", Cause=s.entity("A"), Theme=s.event(inner, "y", Theme=s.entity("B")))
    assert said(cg, s.document()) == [f"A {effect} B"]


@pytest.mark.parametrize(
    ("cause", "statement", "indra"),
    [
        ("Gene_expression", "A decreases B", ["Inhibition"]),
        (DOWN, "A increases B", ["Activation"]),
        ("Catabolism", "A increases B", ["Activation"]),
        (ANY, "A regulates B", []),
        ("Mutation", "mutation of A decreases B", []),
        ("Phosphorylation", "phosphorylation of A decreases B", ["Inhibition"]),
    ],
)
def test_an_event_as_cause_stands_for_its_subject(cg, tmp_path, cause, statement, indra):
    s = Sketch("x A y B")
    s.event(DOWN, "y", Cause=s.event(cause, "x", Theme=s.entity("A")), Theme=s.entity("B"))
    assert said(cg, s.document()) == [statement]
    found = exported(cg, tmp_path / "n.json", s.document())
    assert [item["type"] for item in found] == indra
    assert any("mods" in item["subj"] for item in found) == (cause == "Phosphorylation")


def test_hedged_claims_stay_apart(cg):
    documents = [inhibition(hedge=hedge) for hedge in (None, "Negation", "Speculation")]
    plain = "A decreases phosphorylation of B"
    assert said(cg, *documents) == [plain, f"{plain} [negated]", f"{plain} [speculated]"]


def test_a_hedge_marks_the_edges_through_its_event_only(cg):
    s = Sketch("A x B y C z D")
    inner = s.event(UP, "y", Cause=s.entity("B"), Theme=s.entity("C"))
    middle = s.event(DOWN, "x", hedge="Negation", Cause=s.entity("A"), Theme=inner)
    s.event(UP, "z", Cause=s.entity("D"), Theme=middle)
    assert said(cg, s.document()) == [
        "A decreases C [negated]",
        "B increases C",
        "D decreases C [negated]",
    ]


def test_interactions_have_no_direction_and_can_be_controlled(cg):
    one, other = Sketch("B y C x A"), Sketch("C y B")
    bound = one.event("Binding", "y", Theme=one.entity("B"), Theme2=one.entity("C"))
    one.event(DOWN, "x", Cause=one.entity("A"), Theme=bound)
    other.event("Binding", "y", Theme=other.entity("C"), Theme2=other.entity("B"))
    assert said(cg, one.document(), other.document()) == [
        "A decreases binding (with B) of C",
        "A decreases binding (with C) of B",
        "binding of B and C",
    ]


def test_a_process_can_be_a_node_or_have_its_own_source(cg):
    s = Sketch("A x y")
    s.event(UP, "x", Cause=s.entity("A"), Theme=s.event("Blood_vessel_development", "y"))
    assert said(cg, s.document()) == ["A increases angiogenesis"]
    s = Sketch("A x B")
    s.event("Phosphorylation", "x", Cause=s.entity("A"), Theme=s.entity("B"))
    assert said(load_task("pc"), s.document()) == ["A increases phosphorylation of B"]


@pytest.mark.parametrize(
    ("first", "second", "sources"),
    [
        ({"a": "Akt", "references": ["G:1"]}, {"a": "PKB", "references": ["G:1"]}, 1),
        ({"a": "Akt", "references": ["G:1"]}, {"a": "Akt", "references": ["G:2"]}, 2),
        ({"references": ["G:1"]}, {"references": ["H:1"]}, 2),
        ({"references": ["9606"]}, {"references": ["9606"], "type": "Organism"}, 2),
        ({"a": "Akt"}, {"a": "AKT"}, 1),
        ({"a": "CO"}, {"a": "Co"}, 2),
        ({"a": "2", "id": "one"}, {"a": "2", "id": "other"}, 2),
        ({"a": "ERK1/2", "references": ["G:1", "G:2"]}, {"a": "ERK1", "references": ["G:1"]}, 2),
    ],
)
def test_nodes_merge_on_identifier_else_on_name(cg, first, second, sources):
    network = build_network(cg, [inhibition(**first), inhibition(**second)])
    assert len({edge.source.id for edge in network.edges}) == len(network.edges) == sources


def test_an_identifier_passes_to_an_equivalent_mention(cg):
    s = Sketch("long name (A) x B")
    names = s.entity("long name", references=["G:1"]), s.entity("A")
    s.event(UP, "x", Cause=names[1], Theme=s.entity("B"))
    (edge,) = build_network(cg, [s.document(equivalences=(Equivalence("Equiv", names),))]).edges
    assert edge.source.identifiers == ("G:1",)


def test_events_without_an_edge_are_counted(cg):
    s = Sketch("x A y B")
    cause = s.event("Planned_process", "x", Theme=s.entity("A"))
    s.event(DOWN, "y", Cause=cause, Theme=s.entity("B"))
    network = build_network(cg, [s.document(), inhibition()])
    assert (network.events, len(network.edges)) == (4, 1)
    assert (network.unmapped, network.unlinked) == ({"Planned_process": 1}, {DOWN: 1})


def test_deep_nesting_with_shared_arguments_stays_small(cg):
    s = Sketch("A x B")
    inner = s.entity("B")
    for _ in range(49):
        inner = s.event(DOWN, "x", Theme=inner, Theme2=inner)
    s.event(DOWN, "x", Cause=s.entity("A"), Theme=inner)
    assert said(cg, s.document()) == ["A increases B"]


def test_mistakes_are_named(cg, tmp_path):
    with pytest.raises(TaskError, match="edge TYPE"):
        build_network(replace(cg, edges={}), [])
    with pytest.raises(DataError, match=r"\.tsv, \.graphml or \.json"):
        write_network(build_network(cg, []), tmp_path / "n.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name", ["=1+1", "@SUM(1)", "-x", "+x", "SEPT2", "MARCH1", "Oct-4", "2310009E13", "1/2", "007"]
)
def test_a_spreadsheet_keeps_names_as_text(cg, tmp_path, name):
    (row,) = exported(cg, tmp_path / "n.tsv", inhibition(name))
    assert row["source"] == f"'{name}"


@pytest.mark.parametrize("name", ["p53", "TGF-β", "5-FU", "MARCKS", "SEPTIN2", '"q" r', "4E-BP1"])
def test_other_names_are_written_as_they_are(cg, tmp_path, name):
    (row,) = exported(cg, tmp_path / "n.tsv", inhibition(name, "Z", id="PMID-12"))
    assert (row["source"], row["pmids"]) == (name, "12")


def test_a_cell_fits_a_spreadsheet(cg, tmp_path):
    (row,) = exported(cg, tmp_path / "n.tsv", *(inhibition(id=f"PMID-{n}") for n in range(800)))
    assert row["papers"] == "800"
    assert len(row["sentences"]) < 32_767 and "cut short" in row["sentences"]


def test_graphml_opens_whatever_the_names_hold(cg, tmp_path):
    document = inhibition("<a&\x01>", id="PMID-12", references=["NCBIGene:207"], confidence=0.5)
    graph = exported(cg, tmp_path / "n.graphml", document, inhibition(hedge="Negation"))
    assert len({key for *_, key in graph.edges(keys=True)}) == 2
    source, _, edge = next(e for e in graph.edges(data=True) if not e[2]["negated"])
    assert graph.nodes[source] == {
        "name": "<a&\ufffd>",
        "type": GENE,
        "identifiers": "NCBIGene:207",
    }
    assert (edge["pmids"], edge["confidence"]) == ("12", 0.5)
    assert edge["interaction"] == "decreases phosphorylation"


def test_indra_statements(cg, tmp_path):
    document = inhibition(id="PMID-12", references=["NCBIGene:207"], hedge="Negation")
    (statement,) = exported(cg, tmp_path / "n.json", document)
    assert (statement["type"], statement["belief"]) == ("Dephosphorylation", 0)
    assert statement["enz"]["db_refs"] == {"TEXT": "A", "EGID": "207"}
    (evidence,) = statement["evidence"]
    assert (evidence["pmid"], evidence["epistemics"]["negated"]) == ("12", True)


@pytest.mark.parametrize("suffix", ["tsv", "graphml", "json"])
def test_the_order_of_documents_does_not_matter(cg, data, tmp_path, suffix):
    documents = read_corpus(data / "corpora/cg/devel").documents[:20]
    paths = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    assert write_network(build_network(cg, documents), paths[0]) > 20
    write_network(build_network(cg, reversed(documents)), paths[1])
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize(
    ("type", "trigger", "statement", "indra"),
    [
        ("Acetylation", "deacetylation", "A decreases acetylation of B", ["Deacetylation"]),
        ("Acetylation", "Hypo-acetylated", "A decreases acetylation of B", ["Deacetylation"]),
        ("Acetylation", "hyperacetylation", "A increases acetylation of B", ["Acetylation"]),
        ("DNA_methylation", "hypomethylation", "A decreases DNA methylation of B", []),
        ("DNA_demethylation", "demethylation", "A increases DNA demethylation of B", []),
        ("Development", "development", "A increases development of B", []),
    ],
)
def test_a_trigger_that_names_the_reverse_process(cg, tmp_path, type, trigger, statement, indra):
    s = Sketch(f"A causes {trigger} of B")
    s.event(UP, "causes", Cause=s.entity("A"), Theme=s.event(type, trigger, Theme=s.entity("B")))
    assert said(cg, s.document()) == [statement]
    assert [item["type"] for item in exported(cg, tmp_path / "n.json", s.document())] == indra


def test_pathways_with_no_participant_keep_their_names():
    s = Sketch("A starts apoptosis and stops the cell cycle")
    s.event(UP, "starts", Cause=s.entity("A"), Theme=s.event("Pathway", "apoptosis"))
    s.event(DOWN, "stops", Cause=s.entity("A"), Theme=s.event("Pathway", "cell cycle"))
    assert said(load_task("pc"), s.document()) == [
        "A decreases cell cycle",
        "A increases apoptosis",
    ]


@pytest.mark.parametrize(
    ("type", "process"),
    [("Conversion", "formation or conversion"), ("Dissociation", "dissociation")],
)
def test_a_reaction_keeps_its_product(type, process):
    s = Sketch("A x y B")
    s.event(UP, "x", Cause=s.entity("A"), Theme=s.event(type, "y", Product=s.entity("B")))
    assert said(load_task("pc"), s.document()) == [f"A increases {process} of B"]
