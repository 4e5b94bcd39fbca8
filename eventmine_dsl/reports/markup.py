"""What the writers of files share: legal XML, GraphML, and the choice of a format by suffix."""

import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import TypeVar

import networkx as nx

from eventmine_dsl.errors import DataError, Location

Writer = TypeVar("Writer")

_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def legal(text: str) -> str:
    """`text` with U+FFFD for each character that XML cannot hold, even escaped."""
    return _ILLEGAL_IN_XML.sub("\ufffd", text)


def writer_for(path: Path, writers: Mapping[str, Writer], what: str) -> Writer:
    if path.suffix.lower() not in writers:
        *others, last = writers
        raise DataError(
            f"cannot write {what} as `{path.suffix or path.name}`",
            f"end the file's name in {', '.join(others)} or {last}",
            Location(str(path)),
        )
    return writers[path.suffix.lower()]


def to_graphml(graph: nx.MultiDiGraph) -> bytes:
    """GraphML has no nulls or lists, and wants edge ids that are unique in the whole file."""

    def plain(data: Mapping[str, object]) -> dict[str, object]:
        return {key: _scalar(value) for key, value in data.items() if value is not None}

    copy = nx.MultiDiGraph(**plain(graph.graph))
    copy.add_nodes_from((legal(node), plain(data)) for node, data in graph.nodes(data=True))
    copy.add_edges_from(
        (legal(source), legal(target), f"e{number}", plain(data))
        for number, (source, target, data) in enumerate(graph.edges(data=True))
    )
    stream = BytesIO()
    nx.write_graphml(copy, stream)
    return stream.getvalue()


def _scalar(value: object) -> object:
    if isinstance(value, tuple):
        value = ";".join(":".join(part) if isinstance(part, tuple) else part for part in value)
    return legal(value) if isinstance(value, str) else value
