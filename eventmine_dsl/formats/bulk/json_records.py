"""JSON files and JSON lines. Each record is a BioC document or one of this package's own."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import IO, Any

import ijson
from pydantic_core import from_json

from eventmine_dsl.errors import DataError
from eventmine_dsl.formats.bulk.records import BadRecord, Record


def split_lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(stream, 1):
        if line := line.removeprefix(BOM_UTF8).strip():
            yield number, line


def split(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    start = stream.tell()
    try:
        prefix = _documents_prefix(stream)
        if prefix is None:
            return
        stream.seek(start)
        for item in ijson.items(stream, prefix, use_float=True, multiple_values=True):
            yield 0, json.dumps(item).encode()
    except (ijson.JSONError, UnicodeDecodeError) as error:
        reason = error.args[0] if isinstance(error.args[0], str) else "bytes that are not UTF-8"
        raise DataError(f"its JSON is malformed ({reason.splitlines()[0]})") from None


def _documents_prefix(stream: IO[bytes]) -> str | None:
    """Where the documents are, whatever wraps them; None if there is only an empty list."""
    has_list = has_item = False
    for prefix, event, value in ijson.parse(stream, multiple_values=True):
        if event == "map_key" and (value == "passages" or (value == "text" and "." not in prefix)):
            return str(prefix)
        has_list |= event == "start_array" and prefix in ("", "documents", "PubTator3")
        has_item |= prefix.endswith("item")
    if has_item or not has_list:
        raise DataError("it holds neither BioC documents nor records with an `id` and a `text`")
    return None


def load(record: Record) -> dict[str, Any]:
    try:
        # Unlike json.loads, this refuses half a surrogate pair, which could not be written out.
        value = from_json(record.data)
    except ValueError as error:
        raise BadRecord(f"malformed JSON: {str(error).replace('line 1 ', '')}") from None
    if not isinstance(value, dict):
        raise BadRecord("the record is not a JSON object")
    return value
