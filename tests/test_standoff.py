"""Reading standoff and brat files, clean and as people save them, and writing them back."""

import pickle
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventmine_dsl.annotations import (
    MAX_DOCUMENT_CHARACTERS,
    MAX_NESTING,
    Argument,
    Attribute,
    Document,
    Equivalence,
    Event,
    Mention,
    Normalisation,
    Note,
    Relation,
    annotations_of,
    references_of,
)
from eventmine_dsl.errors import DataError
from eventmine_dsl.formats.corpus import find_documents, read_corpus, read_document
from eventmine_dsl.formats.jsonl import dump_line, from_record, to_record
from eventmine_dsl.formats.markup import parse_markup
from eventmine_dsl.formats.standoff import format_a1_a2, format_ann

TEXT = "Café 😀 report\nSmad 2 and 3 bind α\u00a0actin.\nAkt\tone may not.\n"
ANN = """\
T1\tGene 14 18;25 26\tSmad 3
T2\tGene 32 39\tα\u00a0actin
T3\tBind 27 31\tbind
T4\tGene 41 48\tAkt\tone
E1\tBind:T3 Arg:T1 Arg:T2
R1\tNear Arg1:T1 Arg2:E1
A1\tCertainty E1 fairly high
M1\tDenied E1
N1\tReference T2 UniProt:P1\tactin, alpha
#1\tAnnotatorNotes T1\tunsure:\task
*\tEquiv T1 T4
"""


def read(folder, text=TEXT, **files):
    folder.mkdir(exist_ok=True)
    for suffix, content in {"txt": text, **files}.items():
        data = content if isinstance(content, bytes) else content.encode()
        (folder / f"d.{suffix}").write_bytes(data)
    return read_corpus(folder)


def test_every_kind_of_line_is_read_and_written_back(tmp_path):
    corpus = read(tmp_path, ann=ANN)
    (document,) = corpus
    assert not corpus.diagnostics
    assert (document.layout, corpus.answered) == ("ann", {"d"})
    assert document.by_id["T1"].spans == ((14, 18), (25, 26))
    assert document.events[0].arguments == (("Arg", "T1"), ("Arg", "T2"))
    assert [a.value for a in document.attributes] == ["fairly high", None]
    assert format_ann(document) == ANN


@pytest.mark.parametrize(
    "saved",
    [
        ANN.replace("\n", "\r\n"),
        ANN.replace("\n", "\r"),
        "\ufeff" + ANN,
        "\n" + ANN.replace("\n", "\n \n"),
        ANN.replace("\n", " \t\n"),
        ANN.rstrip("\n"),
        ANN.replace("14 18;25 26\tSmad 3", "25 26;14 18\t3 Smad"),
        ANN.replace("14 18;25 26", "25 26;14 18"),
        ANN.replace("T3\tBind 27 31\tbind", "T3    Bind 27 31    bind"),
        ANN.replace("T2 UniProt", "Annotation:T2 Referent:UniProt"),
    ],
)
def test_files_as_people_save_them_read_as_clean_ones(tmp_path, saved):
    corpus = read(tmp_path / "saved", ann=saved)
    assert not corpus.diagnostics
    assert corpus.documents == read(tmp_path / "clean", ann=ANN).documents


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("stray words", "malformed line"),
        ("T9\tGene 1 x\tab", "malformed line"),
        ("T9\tGene 0 4\tTea!", "quoted text differs"),
        ("T9\tGene 900 904\tfar", "span outside the text"),
        ("T9\tGene 900 904", "span outside the text"),
        ("T9\tGene 3 3\t", "empty span"),
        ("T9\tGene 0 3;2 4", "overlapping fragments"),
        ("T3\tBind 27 31\tbind", "duplicate id"),
        ("E9\tBind:T3 Arg:T77", "dangling id"),
        ("E9\tBind:T1", "trigger of another type"),
        ("E9\tBind:E1", "wrong kind of target"),
        ("E9\tBind:T3 Arg:R1", "wrong kind of target"),
        ("E9\tBind:T3 Arg:E9", "cycle"),
        ("R9\tNear Arg:T1 Arg:T2", "malformed relation"),
        ("*\tEquiv T2 T77", "dangling id"),
    ],
)
def test_a_faulty_line_is_reported_and_costs_nothing_else(tmp_path, line, cause):
    corpus = read(tmp_path / "faulty", ann=ANN + line)
    assert [(d.cause, d.location.line, bool(d.hint)) for d in corpus.diagnostics] == [
        (cause, 12, True)
    ]
    assert corpus.require_all().documents == read(tmp_path / "clean", ann=ANN).documents


@pytest.mark.parametrize("line", ["T2\tGene 32", "T2\tGene 32 39\tmyosin"])
def test_what_depends_on_a_faulty_line_goes_with_it(tmp_path, line):
    corpus = read(tmp_path, ann=ANN.replace("T2\tGene 32 39\tα\u00a0actin", line))
    assert [d.location.line for d in corpus.diagnostics] == [2, 5, 6, 7, 8, 9]
    assert [d.severity for d in corpus.diagnostics].count("error") == 1
    assert list(corpus.documents[0].by_id) == ["T1", "T3", "T4"]


def test_an_id_defined_twice_is_not_guessed(tmp_path):
    corpus = read(tmp_path, ann=ANN + "T2\tGene 0 4\tCafé\n")
    assert {"duplicate id", "ambiguous id"} <= {d.cause for d in corpus.diagnostics}
    assert not corpus.documents[0].events


def test_a_cycle_is_told_from_what_holds_it(tmp_path):
    events = "E2\tBind:T3 Arg:E3\nE3\tBind:T3 Arg:E2\nE4\tBind:T3 Arg:E2\n"
    causes = [d.cause for d in read(tmp_path, ann=ANN + events).diagnostics]
    assert causes == ["cycle", "cycle", "depends on a skipped annotation"]


def test_nesting_stops_at_the_limit(tmp_path):
    chain = "".join(f"E{n + 1}\tBind:T3 Arg:E{n}\n" for n in range(1, 3000))
    corpus = read(tmp_path, ann=ANN + chain)
    assert len(corpus.documents[0].events) == MAX_NESTING
    assert corpus.diagnostics[0].cause == "nested too deeply"


def annotate(text, measure=len):
    return "".join(
        f"T{n}\tGene {(at := measure(text[: text.index(word)]))} {at + len(word)}\t{word}\n"
        for n, word in enumerate(["Smad", "actin", "Akt"], 1)
    )


CRLF = TEXT.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("text", "ann", "cause"),
    [
        (TEXT, annotate(TEXT, lambda s: len(s.encode())), "count bytes"),
        (TEXT, annotate(TEXT, lambda s: len(s.encode("utf-16-le")) // 2), "UTF-16"),
        (CRLF, annotate(TEXT), "line ends"),
        (TEXT, annotate(CRLF), "line ends"),
        ("\ufeff" + CRLF, annotate(TEXT), "line ends"),
        ("\ufeff" + TEXT, annotate(TEXT), "byte-order mark"),
        ("Smad actin Akt", annotate("\ufeffSmad actin Akt"), "byte-order mark"),
        (unicodedata.normalize("NFD", TEXT), annotate(TEXT), "accents"),
        (TEXT.replace("bind", "do not bind"), annotate(TEXT), "do not fit"),
        ("Café".encode("latin-1"), "", "not UTF-8"),
        (TEXT, ANN.encode("utf-16"), "not UTF-8"),
        ("x" * (MAX_DOCUMENT_CHARACTERS + 1), "", "too long"),
    ],
    ids=range(12),
)
def test_a_document_that_would_be_misread_is_skipped_with_the_cause(tmp_path, text, ann, cause):
    (tmp_path / "good.txt").write_text("Fine.")
    corpus = read(tmp_path, text, ann=ann)
    assert ([d.id for d in corpus], corpus.skipped) == (["good"], ("d",))
    assert cause in corpus.fatal[0].cause
    with pytest.raises(DataError):
        corpus.require_all()


def test_the_text_is_taken_exactly_as_stored(tmp_path):
    text = "\ufeff" + CRLF
    corpus = read(tmp_path, text, ann=annotate(text))
    assert (corpus.documents[0].text, corpus.diagnostics) == (text, ())


def test_folders_nest_and_litter_is_ignored(tmp_path):
    for name in ["b/v1.2 final.txt", "a.txt", "._a.txt", ".DS_Store", ".git/x.txt", "lone.ann"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    corpus = read_corpus(tmp_path)
    assert [d.id for d in corpus] == ["a", "b/v1.2 final"]
    assert [d.cause for d in corpus.fatal] == ["no .txt file"]
    assert read_corpus(tmp_path / "b" / "v1.2 final.txt").documents[0].id == "v1.2 final"


@pytest.mark.parametrize("name", ["missing", "missing.txt", "empty", "other.pdf"])
def test_a_path_without_documents_is_an_error(tmp_path, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "other.pdf").touch()
    with pytest.raises(DataError, match=name):
        read_corpus(tmp_path / name)


A1, A2 = "T1\tGene 14 18\tSmad\n", "T2\tBind 27 31\tbind\nE1\tBind:T2 Arg:T1\nM1\tDenied E1\n"


def test_answers_may_be_apart_from_what_is_given(tmp_path):
    gold = read(tmp_path / "gold", a1=A1, a2=A2)
    (tmp_path / "gold" / "e.txt").write_text("Unanswered.")
    (tmp_path / "gold" / "e.a2").write_text("never read")
    (tmp_path / "d.a2").write_text(A2)
    assert read_corpus(tmp_path / "d.a2", given=tmp_path / "gold").documents == gold.documents
    (tmp_path / "answers").mkdir()
    (tmp_path / "d.a2").rename(tmp_path / "answers" / "d.a2")
    corpus = read_corpus(tmp_path / "answers", given=tmp_path / "gold")
    assert ([d.id for d in corpus], corpus.answered, corpus.diagnostics) == (["d", "e"], {"d"}, ())
    assert format_a1_a2(corpus.documents[0]) == (A1, A2)


def test_without_answers_an_a2_is_never_opened(tmp_path):
    read(tmp_path, a1=A1, a2=b"\xff")
    (source,) = pickle.loads(pickle.dumps(find_documents(tmp_path)))
    reading = read_document(source, answers=False)
    assert (reading.document.a1_ids, reading.diagnostics, reading.answered) == ({"T1"}, (), False)


def test_an_ann_wins_over_an_a2_unless_it_is_empty(tmp_path):
    assert read(tmp_path, a1=A1, a2=A2, ann="").documents[0].layout == "a2"
    corpus = read(tmp_path, ann=ANN)
    assert (corpus.documents[0].layout, len(corpus.diagnostics)) == ("ann", 1)


def test_an_a2_spells_flags_with_m_and_splits_spans_at_newlines():
    document = Document(
        "d",
        "a b\r\nc",
        (Mention("T1", "Cell line", ((0, 1),)), Mention("T2", "Go", ((2, 6),), 0.5, "model")),
        (Event("E1", "Go", "T2", source="model"),),
        attributes=(Attribute("A1", "Denied", "E1"), Attribute("M1", "Unsure", "E1")),
    )
    assert format_a1_a2(document) == (
        "T1\tCell_line 0 1\ta\n",
        "T2\tGo 2 3;5 6\tb c\nE1\tGo:T2\nM2\tDenied E1\nM1\tUnsure E1\n",
    )


names = st.text("abα_-.:9", min_size=1, max_size=4)
phrases = st.text("ab é\t😀:\u2028", max_size=8).map(str.strip)


@st.composite
def documents(draw):
    text = draw(st.text("ab é\t😀\u00a0\u2028\ufeff", min_size=4, max_size=30))
    mentions = []
    for n in range(draw(st.integers(1, 5))):
        edges = sorted(draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=5)))
        spans = tuple(zip(edges[::2], edges[1::2], strict=False))
        mentions.append(Mention(f"T{n}", draw(names), spans))
    ids, events = [m.id for m in mentions], []

    def target():
        return draw(st.sampled_from(ids))

    for n, trigger in enumerate(draw(st.lists(st.sampled_from(mentions), max_size=4))):
        arguments = tuple(Argument(role, target()) for role in draw(st.lists(names, max_size=3)))
        events.append(Event(f"E{n}", trigger.type, trigger.id, arguments))
        ids = [*ids, f"E{n}"]
    return Document(
        "d",
        text,
        tuple(mentions),
        tuple(events),
        (Relation("R1", draw(names), (Argument("From", target()), Argument("To", target()))),),
        (Attribute("A1", draw(names), target(), draw(phrases) or None),),
        (Normalisation("N1", draw(names), target(), f"db:{draw(names)}", draw(phrases)),),
        (Note("#1", draw(names), target(), draw(phrases)),),
        (Equivalence("Equiv", (target(), target())),),
    )


@given(documents())
def test_annotations_survive_a_round_trip(tmp_path_factory, document):
    corpus = read(tmp_path_factory.mktemp("trip"), document.text, ann=format_ann(document))
    assert (corpus.documents, corpus.diagnostics) == ((document,), ())
    assert from_record(to_record(document)) == document
    assert len(dump_line(document).decode().splitlines()) == 1


@given(st.lists(st.tuples(st.integers(0, len(ANN)), st.sampled_from([*"TE12 \t\n:;", ""]))))
def test_whatever_is_read_from_a_damaged_file_is_consistent(tmp_path_factory, edits):
    ann = ANN
    for at, sign in edits:
        ann = ann[:at] + sign + ann[at + 1 :]
    for document in read(tmp_path_factory.mktemp("damaged"), ann=ann):
        assert all(t in document.by_id for a in annotations_of(document) for t in references_of(a))
        assert from_record(to_record(document)) == document


@pytest.mark.parametrize("name", ["cg", "pc", "ge11", "epi", "mspt", "because"])
def test_real_corpora_are_written_back_line_for_line(data, name):
    def lines(content):
        return sorted(line.strip() for line in content.split("\n") if line.strip())

    for source in find_documents(data / "corpora" / name):
        document, diagnostics = read_document(source)[1:3]
        assert not diagnostics
        written = [format_ann(document)] if source.ann else format_a1_a2(document)
        for path, content in zip([source.ann or source.a1, source.a2], written, strict=False):
            assert lines(content) == lines(path.read_bytes().decode() if path else "")


def test_markup_gives_text_and_mentions():
    document = parse_markup(r"{{Akt|Gene} kinase|Family} is in {a, b} or \{c\|d\}.", id="x")
    assert replace(document, mentions=()) == Document("x", "Akt kinase is in {a, b} or {c|d}.")
    found = [(m.type, document.text_of(m)) for m in document.mentions]
    assert found == [("Family", "Akt kinase"), ("Gene", "Akt")]


@pytest.mark.parametrize("marked", ["{Akt|Gene binds", "Akt|Gene} binds", "{Akt|}", "{ |Gene}"])
def test_a_broken_mark_is_an_error(marked):
    with pytest.raises(DataError, match="mark"):
        parse_markup(marked)
