"""Streaming readers for files of many documents: PubTator, BioC, PubMed XML and JSONL.

Reading has two steps, so that one process can feed many: `split_file` cuts a file into records,
which is cheap, and `parse_record` makes a document of one.
"""

from eventmine_dsl.formats.bulk.reader import (
    SUFFIXES,
    detect_format,
    parse_record,
    scan_file,
    split_file,
)
from eventmine_dsl.formats.bulk.records import Format, Record

__all__ = [
    "SUFFIXES",
    "Format",
    "Record",
    "detect_format",
    "parse_record",
    "scan_file",
    "split_file",
]
