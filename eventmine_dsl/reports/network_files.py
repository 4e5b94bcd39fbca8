"""A network as a table for spreadsheets, and as GraphML."""

import csv
import io
import re

import networkx as nx

from eventmine_dsl.reports.edges import Edge, Network
from eventmine_dsl.reports.markup import to_graphml

_LONGEST_CELL = 32_000  # Excel spills a cell of over 32,767 characters into the next rows
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch?)?|apr(?:il?)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# What a spreadsheet would run (=, +, -, @) or rewrite: SEPT2, Oct-4, 1-Mar, 2310009E13, 1/2, 3A.
_NOT_KEPT_AS_TEXT = re.compile(
    rf"""[=+\-@＝＋－＠].* | true | false
    | {_MONTH}[-/., ]*\d[-/.,\d ]* | \d+[-/. ]*{_MONTH}[-/.,\d ]*
    | [($€£.]?\d[-/.,:\d ]*(?:e[-+]?\d+|[%)]|(?<=[ ])[ap]|[ap]m)?""",
    re.IGNORECASE | re.VERBOSE,
)
_COLUMNS = (
    "statement source effect target process source_process negated speculated confidence papers "
    "pmids source_type source_identifiers target_type target_identifiers documents sentences"
)


def _facts(edge: Edge) -> dict[str, object]:
    sentences = (f"[{item.paper}] {item.sentence}" for item in edge.evidence)
    return {
        "statement": edge.statement,
        "effect": edge.effect,
        "process": edge.process,
        "source_process": edge.source_process,
        "negated": edge.negated,
        "speculated": edge.speculated,
        "confidence": edge.confidence,
        "papers": edge.papers,
        "pmids": ";".join(edge.pmids),
        "documents": ";".join(dict.fromkeys(item.document for item in edge.evidence)),
        "sentences": " | ".join(dict.fromkeys(sentences)),
    }


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}"
    if not isinstance(value, str):
        return value
    if len(value) > _LONGEST_CELL:
        kept = re.sub(r"[^; ]{0,40}$", "", value[:_LONGEST_CELL])  # never half a PMID
        value = f"{kept} [cut short: export as .graphml for all]"
    # A short whole number, such as a PMID, is shown as it was written.
    harmless = re.fullmatch(r"[1-9][0-9]{0,10}", value)
    return f"'{value}" if _NOT_KEPT_AS_TEXT.fullmatch(value) and not harmless else value


def network_to_tsv(network: Network) -> tuple[bytes, int]:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS.split(), delimiter="\t", lineterminator="\n")
    writer.writeheader()
    for edge in network.edges:
        row = _facts(edge)
        for side, node in (("source", edge.source), ("target", edge.target)):
            row |= {side: node.name, f"{side}_type": node.type}
            row[f"{side}_identifiers"] = ";".join(node.identifiers)
        writer.writerow({column: _cell(value) for column, value in row.items()})
    # Without the byte order mark, Excel garbles Greek letters.
    return text.getvalue().encode("utf-8-sig"), len(network.edges)


def network_to_graphml(network: Network) -> tuple[bytes, int]:
    graph = nx.MultiDiGraph(name=network.task)
    for node in network.nodes:
        graph.add_node(node.id, name=node.name, type=node.type, identifiers=node.identifiers)
    for edge in network.edges:
        # Cytoscape labels an edge by `interaction`, so that holds all that qualifies the claim.
        words = " ".join(filter(None, (edge.source_process, edge.effect, edge.process)))
        graph.add_edge(
            edge.source.id, edge.target.id, interaction=words + edge.hedges, **_facts(edge)
        )
    return to_graphml(graph), len(network.edges)
