"""The models that ship in the package do what the README says."""

import networkx as nx
import pytest

from eventmine_dsl import api, resources

GENE = "Gene_or_gene_product"
MB = 10**6
SMAD7 = "Overexpression of Smad7 inhibited TGF-beta signaling in breast cancer cells."
PUBTATOR = """101|t|Insulin induces phosphorylation of Akt.
101|a|In these cells, MDM2 binds to p53.
101\t0\t7\tInsulin\tGene\t3630
101\t35\t38\tAkt\tGene\t207
101\t56\t60\tMDM2\tGene\t4193
101\t70\t73\tp53\tGene\t7157

102|t|Insulin stimulates phosphorylation of PKB.
102|a|
102\t0\t7\tInsulin\tGene\t3630
102\t38\t41\tPKB\tGene\t207
"""


@pytest.fixture(scope="module", params=["cg", "pc"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name):
    return api.load_model(name)


def links(document):
    """Each argument, as its event's type, its role, and its type and words."""
    return {
        (event.type, role, document.by_id[to].type, document.text_of(document.mention_of(to)))
        for event in document.events
        for role, to in event.arguments
    }


def network_of(emdsl, name, source, folder):
    emdsl("predict", name, source, "-o", folder / "out", "--map", f"Gene={GENE}")
    emdsl("validate", name, folder / "out")
    emdsl("export", name, folder / "out", "-o", folder / "network.graphml")
    return nx.read_graphml(folder / "network.graphml", force_multigraph=True)


@pytest.mark.parametrize(("file", "limit"), [("cg.emdsl", 12), ("pc.emdsl", 12), ("parser.zip", 8)])
def test_the_files_are_small(file, limit):
    assert (resources.MODELS / file).stat().st_size < limit * MB


def test_raw_text_is_enough(model):
    assert not model.task.gold
    document = api.predict(model, "Insulin induces phosphorylation of Akt.")
    assert ("Phosphorylation", "Theme", GENE, "Akt") in links(document)
    assert {mention.source for mention in document.mentions} == {"model"}


def test_given_entities_are_kept_and_used(model):
    given = api.parse_markup(f"We saw phosphorylation of {{hedgehog|{GENE}}} but not of Akt.")
    document = api.predict(model, given)
    genes = [(document.text_of(m), m.source) for m in document.mentions if m.type == GENE]
    assert genes == [("hedgehog", None)]
    assert ("Phosphorylation", "Theme", GENE, "hedgehog") in links(document)


def test_the_first_command_finds_a_nested_cause(emdsl):
    lines = emdsl("predict", "cg", "--text", SMAD7).stdout.splitlines()
    trees = "\n".join(line.partition(" (")[0] for line in lines)
    assert (
        'Negative_regulation "inhibited"\n'
        '├── Cause: Gene_expression "Overexpression"\n'
        f'│   └── Theme: {GENE} "Smad7"\n'
    ) in trees


def test_identifiers_and_pmids_reach_graphml(emdsl, name, tmp_path):
    (tmp_path / "in.pubtator").write_text(PUBTATOR)
    graph = network_of(emdsl, name, tmp_path / "in.pubtator", tmp_path)
    gene = dict(graph.nodes(data="identifiers"))
    edges = {
        (gene[a], edge["effect"], edge["process"], gene[b]): edge["pmids"]
        for a, b, edge in graph.edges(data=True)
    }
    assert edges["NCBIGene:3630", "increases", "phosphorylation", "NCBIGene:207"] == "101;102"
    assert edges["NCBIGene:4193", "interacts", "binding", "NCBIGene:7157"] == "101"


def test_a_pubtator3_paper_becomes_a_network(emdsl, name, data, tmp_path):
    graph = network_of(emdsl, name, data / "inputs/bioc_xml/pubtator3_PMC3898398.xml", tmp_path)
    genes = {node["identifiers"] for node in graph.nodes.values() if node["type"] == GENE}
    assert {"NCBIGene:23411", "NCBIGene:142"} <= genes  # SIRT1 and PARP1
    assert {pmids for *_, pmids in graph.edges(data="pmids")} == {"24360018"}
