import json
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import pytest
from report_samples import Sketch

from eventmine_dsl.errors import DataError
from eventmine_dsl.language import load_task
from eventmine_dsl.reports.graph import write_graph
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.task import Slot, Task


def corpus():
    s = Sketch("A x")
    s.event("Gene_expression", "x", Theme=s.entity("A"))
    return [s.document()] * 3


def picture(graph, folder):
    write_graph(graph, folder / "g.svg")
    root = ElementTree.parse(folder / "g.svg").getroot()
    return root, [element.text for element in root.iterfind(".//{*}text")]


def test_networkx_reads_the_whole_graph_back(tmp_path):
    graph = compile_graph(load_task("cg"), corpus())
    write_graph(graph, tmp_path / "g.json")
    write_graph(graph, tmp_path / "g.GraphML")
    for copy in (
        nx.node_link_graph(json.loads((tmp_path / "g.json").read_text()), edges="edges"),
        nx.read_graphml(tmp_path / "g.GraphML"),
    ):
        assert sorted(copy.edges(data="kind")) == sorted(graph.network.edges(data="kind"))
        assert copy.nodes["Gene_expression(Theme: Gene_or_gene_product)"]["count"] == 3


@pytest.mark.parametrize("name", ["cg", "pc", "ge11", "epi"])
def test_the_picture_names_every_type_in_boxes_that_do_not_touch(name, tmp_path):
    task = load_task(name)
    root, lines = picture(compile_graph(task), tmp_path)
    assert set(task.types) <= set(" ".join(lines).replace(",", " ").split())
    boxes = [
        [float(group[0].get(key)) for key in ("x", "y", "height")] for group in root.findall("{*}g")
    ]
    assert max(y + height for _, y, height in boxes) < float(root.get("height")) < 1400
    for (x, y, height), (other_x, other_y, other_height) in combinations(boxes, 2):
        assert x != other_x or y + height < other_y or other_y + other_height < y


def test_the_picture_groups_types_and_counts_the_corpus(tmp_path):
    _, lines = picture(compile_graph(load_task("cg"), corpus()), tmp_path)
    assert {"Gene_expression (3)", "Theme+: Gene_or_gene_product (3)", "@Anatomy"} <= set(lines)
    assert "Development (0), Growth (0), Death (0)" in lines


def test_odd_names_open_signatures_and_relations_are_drawn(tmp_path):
    odd = "<b>&\x01"
    ends = (Slot("one", (odd,)), Slot("two", (odd,)))
    task = Task("t", gold=(odd,), prediction=("E",), triggers=("E",), relations={"near": ends})
    _, lines = picture(compile_graph(task), tmp_path)
    assert {"<b>&\ufffd", "no signature: any arguments", "relation near"} <= set(lines)


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"\.json, \.graphml or \.svg"):
        write_graph(compile_graph(Task("t")), tmp_path / "g.png")
