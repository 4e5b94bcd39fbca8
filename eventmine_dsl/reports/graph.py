"""Writing the event-structure graph, as data or as a picture."""

import json
import os
from collections.abc import Callable
from pathlib import Path

import networkx as nx

from eventmine_dsl.files import write_atomically
from eventmine_dsl.reports.markup import to_graphml, writer_for
from eventmine_dsl.reports.picture import draw_graph
from eventmine_dsl.structure.graph import EventGraph


def _to_json(graph: EventGraph) -> bytes:
    return (json.dumps(nx.node_link_data(graph.network, edges="edges"), indent=1) + "\n").encode()


_WRITERS: dict[str, Callable[[EventGraph], bytes]] = {
    ".json": _to_json,
    ".graphml": lambda graph: to_graphml(graph.network),
    ".svg": draw_graph,
}


def check_graph_path(path: str | os.PathLike[str]) -> None:
    """Refuses a suffix that `write_graph` would refuse, before any slow work."""
    writer_for(Path(path), _WRITERS, "a graph")


def write_graph(graph: EventGraph, path: str | os.PathLike[str]) -> None:
    """Writes `.json` (networkx's node-link form), `.graphml` or `.svg`."""
    write_atomically(path, writer_for(Path(path), _WRITERS, "a graph")(graph))
