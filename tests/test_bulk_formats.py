import gzip
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventmine_dsl.formats.bulk import detect_format, markup, scan_file

PUBTATOR = """\
11|t|Akt binds p53.
11|a|TNF-α is made in mice.
11\t0\t3\tAkt\tGene\t207;208
11\t10\t13\tp53\tGene\t-
11\t32\t36\tmice\tSpecies\t10090
11\tAssociation\t207\t7157

12|t|Only a title
12|a|

"""


def annotation(offset, text, identifier=None, length=None):
    return {
        "infons": {"type": "Gene", "identifier": identifier, "extra": {"a": [None]}},
        "text": text,
        "locations": [{"offset": offset, "length": length or len(text)}],
    }


BIOC = {
    "id": "77",
    "passages": [
        {
            "infons": {"section_type": "TITLE", "article-id_pmc": "77", "article-id_pmid": "5"},
            "offset": 0,
            "text": "On Akt",
            "annotations": [annotation(3, "Akt", "207,208")],
        },
        {
            "infons": {"section_type": "REF"},
            "offset": 10,
            "text": "Myc, 1999",
            "annotations": [annotation(10, "Myc")],
        },
        {
            "offset": 30,
            "sentences": [
                {"offset": 30, "text": "First."},
                {"offset": 38, "text": "Then p53.", "annotations": [annotation(43, "p53", [7157])]},
            ],
        },
    ],
}


def article(pmid, title="A title.", abstract=""):
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article>"
        f"<ArticleTitle>{title}</ArticleTitle>{abstract}</Article></MedlineCitation>"
        "</PubmedArticle>\n"
    )


def pubmed(*articles, doctype=""):
    body = "".join(articles)
    return f'<?xml version="1.0"?>{doctype}\n<PubmedArticleSet>\n{body}</PubmedArticleSet>\n'


def scan(path, **options):
    readings = list(scan_file(path, **options))
    problems = [problem for reading in readings for problem in reading.diagnostics]
    return [reading.document for reading in readings if reading.document], problems


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bulk")

    def read(content, name="input.txt", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return scan(folder / name, **options)

    return read


def mentions(document):
    return [
        (document.text_of(m), [n.reference for n in document.normalisations if n.target == m.id])
        for m in document.mentions
    ]


@pytest.mark.parametrize(
    "content",
    [
        PUBTATOR,
        PUBTATOR.replace("\n", "\r\n"),
        PUBTATOR.replace("\n", "\r"),
        PUBTATOR.replace("p53.\n", "p53.  \n"),
        "\ufeff" + PUBTATOR,
        PUBTATOR.replace("\n\n", "\n").rstrip(),
        "\n# exported\n" + PUBTATOR,
        gzip.compress(PUBTATOR.encode()),
    ],
    ids=["clean", "crlf", "cr", "spaces", "bom", "no blank lines", "comment", "gzip"],
)
def test_pubtator(read, content):
    (first, second), problems = read(content)
    assert first.text == "Akt binds p53.\nTNF-α is made in mice."
    assert mentions(first) == [("Akt", ["207", "208"]), ("p53", []), ("mice", ["10090"])]
    assert (first.metadata, first.layout) == ({"pmid": "11"}, "bulk")
    assert second.text == "Only a title"
    assert not problems


def test_misplaced_mentions_are_reported_and_never_attached(read):
    extra = "11\t4\t7\tMyc\tGene\t1\n11\t900\t903\tRas\tGene\t2\n11\t910\t913\tRas\tGene\t2\n"
    (first, _), problems = read(PUBTATOR.replace("11\tAssoc", extra + "11\tAssoc"))
    assert [text for text, _ in mentions(first)] == ["Akt", "p53", "mice"]
    assert len(first.normalisations) == 3
    assert {(p.cause, p.location.line) for p in problems} == {
        ("quoted text differs", 6),
        ("mentions beyond the text", 7),
    }


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"Akt binds", b"An Akt binds", "offsets do not fit the text"),
        ("α".encode(), b"\xe1", "not UTF-8"),
        (b"11|t|Akt binds p53.\n", b"", "malformed record"),
        (b"is made", b"is\nmade", "malformed record"),
        (b"in mice.", b"in mice." + b"x" * 2_000_000, "document too long"),
    ],
    ids=["shifted", "latin", "no title", "wrapped", "long"],
)
def test_a_bad_record_spoils_only_itself(read, old, new, cause):
    documents, (problem,) = read(PUBTATOR.encode().replace(old, new), "a.pubtator")
    assert [document.id for document in documents] == ["12"]
    assert (problem.cause, problem.severity) == (cause, "error")
    assert problem.location.path.endswith("a.pubtator") and problem.location.line


@pytest.mark.parametrize("text", ["Akt binds p53.\n", "a|b|c\n", "{Akt} binds", "<b>Akt</b>", ""])
def test_plain_text_is_no_bulk_format(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert detect_format(tmp_path / "a.txt") is None


@pytest.mark.parametrize(
    "wrapped",
    [BIOC, [BIOC], {"documents": [BIOC]}, {"PubTator3": [BIOC]}, [{"documents": [BIOC]}]],
)
@pytest.mark.parametrize("indent", [1, None])
def test_bioc_json_keeps_document_wide_offsets(read, wrapped, indent):
    (document,), problems = read(json.dumps(wrapped, indent=indent), "a.json")
    assert mentions(document) == [("Akt", ["207", "208"]), ("p53", ["7157"])]
    assert document.mentions[1].start == 43
    assert "Myc" not in document.text
    assert document.metadata == {"pmid": "5", "pmcid": "PMC77"}
    assert not problems


@pytest.mark.parametrize("wrapped", [BIOC, {"documents": [BIOC]}])
def test_bioc_json_lines(read, wrapped):
    documents, problems = read(f"{json.dumps(wrapped)}\n" * 2, "a.jsonl")
    assert ([len(document.mentions) for document in documents], problems) == ([2, 2], [])


def test_half_a_surrogate_pair_is_a_bad_record(read):
    broken = {"id": "1", "passages": [{"offset": 0, "text": "\ud83d"}]}
    documents, (problem,) = read(f"{json.dumps(broken)}\n{json.dumps(BIOC)}\n", "a.jsonl")
    assert ([document.id for document in documents], problem.location.line) == (["77"], 1)


def test_references_can_be_kept(read):
    (document,), _ = read(json.dumps(BIOC), "a.json", keep_references=True)
    assert [text for text, _ in mentions(document)] == ["Akt", "Myc", "p53"]


def test_bioc_offsets_in_bytes_or_per_passage(read):
    passages = [
        {"offset": 0, "text": "αβγ and Akt", "annotations": [annotation(11, "Akt")]},
        {"offset": 0, "text": "Then p53", "annotations": [annotation(5, "p53")]},
    ]
    (document,), problems = read(json.dumps({"id": 1, "passages": passages}), "a.json")
    assert document.text == "αβγ and Akt\nThen p53"
    assert [m.start for m in document.mentions] == [8, 17]
    assert not problems


def test_a_huge_offset_is_refused_without_being_padded(read):
    documents, (problem,) = read('{"id": "1", "passages": [{"offset": 1e15, "text": "x"}]}')
    assert (documents, problem.cause) == ([], "document too long")


def test_jsonl_skips_bad_lines(read):
    entity = '{"type": "Gene", "start": 0, "end": 3}'
    lines = ['{"id": "a", "te', f'{{"id": "b", "text": "Akt", "entities": [{entity}]}}', "", "[]"]
    (document,), problems = read("\n".join(lines), "a.jsonl")
    assert mentions(document) == [("Akt", [])]
    assert [problem.location.line for problem in problems] == [1, 4]


def test_pubmed_markup_sections_and_deletions(read):
    abstract = (
        '<Abstract><AbstractText Label="AIM">Ca<sup>2+</sup> &amp; <i>p53</i>.</AbstractText>'
        "<AbstractText>More.</AbstractText><CopyrightInformation>Mine</CopyrightInformation>"
        "</Abstract>"
    )
    deleted = "<DeleteCitation><PMID>8</PMID><PMID>9</PMID></DeleteCitation>"
    content = pubmed(
        article(1, "On <i>Akt</i>.", abstract), f"<!--{article(7)}-->", article(2), deleted
    )
    documents, (problem,) = read(content, "a.xml")
    assert [d.text for d in documents] == ["On Akt.\nAIM: Ca2+ & p53.\nMore.", "A title."]
    assert problem.severity == "warning" and "8, 9" in problem.message


@pytest.mark.parametrize("bad", [article(2, "a < b"), article(2).replace("</PubmedArticle>", "")])
def test_malformed_xml_spoils_one_record(read, bad):
    documents, (problem,) = read(pubmed(article(1), bad, article(3)), "a.xml")
    assert [document.id for document in documents] == ["1", "3"]
    assert problem.location.line == 4


def test_no_dtd_or_external_entity_is_read(read, tmp_path):
    (tmp_path / "private").write_text("PRIVATE")
    (tmp_path / "a.dtd").write_text('<!ENTITY dtd "PRIVATE">')
    doctype = (
        f'<!DOCTYPE PubmedArticleSet SYSTEM "{(tmp_path / "a.dtd").as_uri()}" '
        f'[<!ENTITY file SYSTEM "{(tmp_path / "private").as_uri()}"><!ENTITY own "Akt">]>'
    )
    articles = article(1, "&file;"), article(2, "&dtd;"), article(3, "&own;")
    documents, problems = read(pubmed(*articles, doctype=doctype), "a.xml")
    assert [document.text for document in documents] == ["Akt"]
    assert [problem.severity for problem in problems] == ["error", "error"]


def test_the_declared_xml_encoding_is_used(read):
    content = pubmed(article(1, "café")).replace('"1.0"', '"1.0" encoding="ISO-8859-1"')
    (document,), _ = read(content.encode("latin-1"), "a.xml")
    assert document.text == "café"


@given(st.integers(60, 400))
def test_xml_records_do_not_depend_on_where_reads_end(read, chunk):
    articles = [article(n, f"<![CDATA[</PubmedArticle>{'x' * n}]]>") for n in range(1, 9)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(markup, "_CHUNK", chunk)
        documents, problems = read(
            pubmed(*articles, "<!-- <PubmedArticle> -->", article("")), "a.xml"
        )
    assert [document.text.count("x") for document in documents] == list(range(1, 9))
    assert [problem.location.line for problem in problems] == [11]


WHOLE = [PUBTATOR * 3, pubmed(article(1), article(2)), json.dumps({"documents": [BIOC, BIOC]})]


@given(st.sampled_from(WHOLE), st.data())
def test_a_truncated_gzip_is_an_error(read, content, data):
    packed = gzip.compress(content.encode())
    _, problems = read(packed[: data.draw(st.integers(0, len(packed) - 1))], "a.gz")
    assert (problems[-1].cause, problems[-1].severity) == ("unreadable file", "error")


@given(st.sampled_from(WHOLE[1:]), st.data())
def test_truncated_xml_or_json_is_an_error(read, content, data):
    _, problems = read(content[: data.draw(st.integers(0, len(content) - 2))], "a.bioc")
    assert problems[-1].cause == "unreadable file"


@given(st.sampled_from(WHOLE), st.data())
def test_damage_is_reported_or_harmless_but_never_a_crash(read, content, data):
    at = data.draw(st.integers(0, len(content)))
    raw = content.encode()
    documents, problems = read(
        raw[:at] + data.draw(st.binary(max_size=3)) + raw[at + 2 :], "a.bioc"
    )
    assert documents or problems


@pytest.mark.parametrize(
    ("name", "ids", "mention_count", "causes"),
    [
        ("pubtator/elliptic-coordination.txt", ["30128536"], 11, {}),
        ("pubtator/pubtator3_37026113.pubtator", ["37026113"], 33, {}),
        (
            "pubtator/pubtator3_22429397_full.pubtator",
            ["22429397"],
            40,
            {"mentions beyond the text": 1},
        ),
        ("bioc_json/pubtator3_37026113.json", ["37026113"], 33, {}),
        ("bioc_xml/sentence-level.xml", ["33173119"], 0, {}),
        ("pubmed_xml/bookdocument.xml", ["32150360"], 0, {}),
        ("pubmed_xml/pubmed-29768149.xml", ["29768149"], 0, {}),
    ],
)
def test_real_files(data, name, ids, mention_count, causes):
    documents, problems = scan(data / "inputs" / name)
    assert [document.metadata["pmid"] for document in documents] == ids
    assert sum(len(document.mentions) for document in documents) == mention_count
    assert Counter(problem.cause for problem in problems) == causes


def test_real_files_agree_across_formats(data):
    def documents(name):
        found, problems = scan(data / "inputs" / name, keep_references=True)
        assert not problems
        return found

    assert documents("bioc_xml/CRAFT-example.xml") == documents("bioc_json/CRAFT-example.json")
    (one,) = documents("pubtator/pubtator3_37026113.pubtator")
    (other,) = documents("bioc_json/pubtator3_37026113.json")
    assert (one.text, mentions(one)) == (other.text, mentions(other))
    (full,) = documents("bioc_xml/pubtator3_PMC3898398.xml")
    assert (full.metadata["pmid"], len(full.mentions)) == ("24360018", 703)
    variants = documents("pubtator/tmVar.Normalization.txt")
    assert (len(variants), sum(len(d.mentions) for d in variants)) == (158, 674)
