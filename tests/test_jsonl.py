import gzip
import json
from dataclasses import replace

import jsonschema
import pytest

from eventmine_dsl.annotations import Argument, Attribute, Event, Normalisation
from eventmine_dsl.errors import DataError
from eventmine_dsl.formats.annotated import read_annotated
from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.formats.jsonl import SCHEMA, dump_line, from_record, read_jsonl
from eventmine_dsl.formats.markup import parse_markup
from eventmine_dsl.formats.records import json_schema

DOCUMENT = replace(
    parse_markup("{α-Akt|Gene} never {binds|Bind}."),
    events=(Event("E1", "Bind", "T2", (Argument("Arg", "T1"),), 0.75, "rule:x"),),
    attributes=(Attribute("M1", "Denied", "E1", None, 0.5, "model"),),
    normalisations=(Normalisation("N1", "Reference", "T1", "Gene:207"),),
    metadata={"pmid": "12"},
)
SCHEMA_CHECK = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))


def test_the_published_schema_is_the_one_that_input_is_checked_by():
    assert SCHEMA_CHECK.schema == json_schema()
    assert not SCHEMA_CHECK.is_valid({"id": "1", "text": "", "events": [{"id": "E1"}]})


def test_a_record_is_lossless_and_can_be_used_without_following_ids():
    record = json.loads(dump_line(DOCUMENT))
    SCHEMA_CHECK.validate(record)
    assert from_record(record) == DOCUMENT
    (event,) = record["events"]
    assert (event["text"], event["attributes"]) == ("binds", {"Denied": True})
    assert event["arguments"] == [{"role": "Arg", "target": "T1", "type": "Gene", "text": "α-Akt"}]
    assert record["mentions"][0]["identifiers"] == ["Gene:207"]


@pytest.mark.parametrize("name", ["cg", "pc", "ge11", "epi", "mspt", "because"])
def test_real_corpora_survive(data, name):
    records = {d.id: d for d in read_corpus(data / "corpora" / name / "devel")}
    for document in records.values():
        record = json.loads(dump_line(document))
        assert from_record(record) == document
    SCHEMA_CHECK.validate(record)


def test_a_simple_record_needs_no_annotation_ids():
    entity = {"type": "Gene", "start": 0, "end": 3, "identifiers": "a:1; a:2", "id": 7}
    document = from_record({"id": 12, "pmid": 12, "text": "Akt binds.", "entities": [entity]})
    assert (document.id, document.metadata) == ("12", {"pmid": "12"})
    assert [(m.id, document.text_of(m), m.source) for m in document.mentions] == [
        ("T1", "Akt", None)
    ]
    assert [n.reference for n in document.normalisations] == ["a:1", "a:2"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{broken", "malformed record"),
        ("[]", "malformed record"),
        ('{"id": "x"}', "malformed record"),
        ('{"id": "x", "text": "\\ud800"}', "malformed record"),
        (
            '{"id": "x", "text": "ab", "entities": [{"type": "G", "start": 0, "end": 9}]}',
            "span outside the text",
        ),
        (
            '{"id":"x","text":"é ab","entities":[{"type":"G","start":3,"end":5,"text":"ab"}]}',
            "offsets count bytes",
        ),
    ],
)
def test_a_faulty_record_is_reported_by_line_and_the_rest_are_read(tmp_path, line, cause):
    path = tmp_path / "in.jsonl"
    path.write_bytes(f"\ufeff\r\n{line}\r\n".encode() + dump_line(DOCUMENT))
    corpus = read_annotated(path)
    assert [(d.cause, d.location.line) for d in corpus.diagnostics] == [(cause, 2)]
    assert corpus.documents[-1] == DOCUMENT
    with pytest.raises(DataError, match=r"in\.jsonl:2"):
        list(read_jsonl(path))


def test_a_folder_of_shards_is_read_and_a_cut_one_is_reported(tmp_path):
    for name in "ab":
        packed = gzip.compress(dump_line(replace(DOCUMENT, id=name)))
        (tmp_path / f"{name}.jsonl.gz").write_bytes(packed)
    (tmp_path / "c.jsonl.gz").write_bytes(packed[:30])
    corpus = read_annotated(tmp_path)
    assert [d.id for d in corpus] == ["a", "b"]
    assert [d.cause for d in corpus.fatal] == ["unreadable file"]


def test_an_empty_file_does_not_pass_for_a_corpus(tmp_path):
    (tmp_path / "in.jsonl").touch()
    with pytest.raises(DataError, match="no documents"):
        read_annotated(tmp_path / "in.jsonl")
