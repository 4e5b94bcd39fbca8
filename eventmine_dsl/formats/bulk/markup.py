"""Cutting an XML file into records, and parsing one without a DTD or the network.

The file is cut as bytes, so the parsing is left to the workers and a malformed record spoils
only itself.
"""

import re
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from eventmine_dsl.errors import DataError
from eventmine_dsl.formats.bulk.records import BadRecord, Record, check_record_size

if TYPE_CHECKING:
    from lxml import etree

_CHUNK = 2**20
_ROOT = re.compile(
    rb"""(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+<([\w:.-]+)""", re.DOTALL
)


def root_name(head: bytes) -> bytes | None:
    root = _ROOT.match(head)
    return root[1] if root else None


def split(stream: IO[bytes], names: bytes) -> Iterator[tuple[int, bytes]]:
    """Each element called one of `names` (a regular expression), behind the file's prolog."""
    buffer = stream.read(_CHUNK)
    root = _ROOT.match(buffer)
    if not root:
        raise DataError("it has no root element")
    # On one line, so that the parser's line numbers count from the start of the record.
    prolog = b" ".join(buffer[: root.start(1) - 1].split())
    tags = re.compile(
        rb"<(?:!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|(/?)(?:(%b)|%b)(?:\s[^<>]*?)?(/?)>)"
        % (names, re.escape(root[1])),
        re.DOTALL,
    )
    line, closed = 1, False
    while True:
        start: int | None = None  # of the record that is open
        done = 0  # `line` is the line of this offset
        for tag in tags.finditer(buffer):
            closing, is_record, empty = tag.groups()
            if closing is None:
                continue
            closed = bool(closing or empty) and (not is_record or is_record == root[1])
            if start is not None:  # any other tag than its own end leaves it to fail in parsing
                end = tag.end() if closing and is_record else tag.start()
                yield line, prolog + buffer[start:end]
                start = None
            opens = bool(is_record) and not closing
            position = tag.start() if opens else tag.end()
            line += buffer.count(b"\n", done, position)
            done = position
            if opens:
                start = position
        buffer = buffer[done:]
        check_record_size(len(buffer))
        # Reading as much again keeps the rescanning of a long record linear.
        more = stream.read(max(_CHUNK, len(buffer)))
        if not more:
            break
        buffer += more
    if not closed:
        raise DataError(f"it ends before </{root[1].decode()}>")


def parse(record: Record) -> "etree._Element":
    from lxml import etree  # here, so that other formats do not wait for it

    parser = etree.XMLParser(
        resolve_entities="internal",  # type: ignore[arg-type]
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        element = etree.fromstring(record.data, parser)
    except etree.XMLSyntaxError as error:
        reason = re.sub(r",? line \d+|, column \d+", "", error.msg).strip()
        line = record.line + (error.lineno or 1) - 1
        raise BadRecord(f"malformed XML at line {line}: {reason}") from None
    return element


def text_of(element: "etree._Element | None") -> str:
    """An element's text, with the text of its inline markup."""
    return "" if element is None else "".join(map(str, element.itertext()))
