"""A document as the bytes of its output files. Workers make these, and one process saves them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, Literal, NamedTuple

from eventmine_dsl.annotations import Document
from eventmine_dsl.formats.identifiers import for_brat
from eventmine_dsl.formats.jsonl import dump_line
from eventmine_dsl.formats.standoff import format_a1_a2, format_ann, with_shared_task_ids

Format = Literal["a2", "brat", "jsonl"]

_FOLLOWING: dict[str, Format] = {"a2": "a2", "ann": "brat", "text": "brat", "bulk": "jsonl"}


class Rendered(NamedTuple):
    id: str
    line: bytes  # of JSONL
    files: dict[str, bytes]  # by suffix


def render(document: Document, format: Format | None = None) -> Rendered:
    """With no format, output follows the input."""
    format = format or _FOLLOWING[document.layout]
    files = {}
    if format == "a2":
        document = with_shared_task_ids(document)
        # Evaluators reject N lines, so identifiers that the .a1 lacked go only to the JSONL.
        kept = tuple(n for n in document.normalisations if n.id in document.a1_ids)
        a1, a2 = format_a1_a2(replace(document, normalisations=kept))
        files = {"txt": document.text, "a1": a1, "a2": a2}
    elif format == "brat":
        files = {"txt": document.text, "ann": format_ann(for_brat(document))}
    return Rendered(document.id, dump_line(document), {k: v.encode() for k, v in files.items()})


def pack(rendered: Rendered) -> bytes:
    """A line that gives the sizes, and then the contents as they are."""
    sizes = {suffix: len(content) for suffix, content in rendered.files.items()}
    head = f"{json.dumps([rendered.id, sizes])}\n".encode()
    return b"".join([head, rendered.line, *rendered.files.values()])


def unpack(stream: BinaryIO) -> Iterator[Rendered]:
    while head := stream.readline():
        name, sizes = json.loads(head)
        line = stream.readline()
        yield Rendered(name, line, {suffix: stream.read(size) for suffix, size in sizes.items()})
