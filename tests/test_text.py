"""Tokens, sentences, lemmas and coarse tags."""

import gzip
import textwrap
from collections import Counter
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventmine_dsl import Document, parse_markup
from eventmine_dsl.text.lemmas import learn_rules, lemma_of
from eventmine_dsl.text.parsers import load_parser
from eventmine_dsl.text.sentences import split_sentences
from eventmine_dsl.text.tokens import tokenise

ANY_TEXT = st.lists(
    st.sampled_from([*"aB1.-/ \n\r\t\0\ufeff\u0301\u2028\xa0é😀。", ". ", "The ", "Fig. ", "1. "])
).map("".join)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("IL-2-induced JAK/STAT signals", "IL - 2 - induced JAK / STAT signals"),
        ("anti{CD3|P} and {p|X}{53|Y}s", "anti CD3 and p 53 s"),
        ("0.5 mM (Fig. 2), e.g. Akt's", "0.5 mM ( Fig. 2 ) , e.g. Akt 's"),
        ("\ufeffcafe\u0301 NF‐κB\xa0😀", "cafe\u0301 NF - κB 😀"),
    ],
)
def test_tokens_split_at_hyphens_slashes_and_the_edges_of_entities(marked, expected):
    tokens = tokenise([parse_markup(marked)])
    assert [tokens.words[i] for i in tokens.word] == expected.split()


@given(st.lists(ANY_TEXT, max_size=3))
def test_tokens_spell_their_own_documents_text_and_no_sentence_leaves_it(texts):
    tokens = tokenise([Document("d", text) for text in texts])
    for d, word, start, end in zip(
        tokens.document, tokens.word, tokens.start, tokens.end, strict=True
    ):
        assert texts[d][start - tokens.origins[d] : end - tokens.origins[d]] == tokens.words[word]
    assert (tokens.document == tokens.document[tokens.bounds[tokens.sentence]]).all()


def test_a_very_long_sentence_is_cut_outside_its_entities_and_that_is_counted():
    document, tally = parse_markup("{heat shock protein|P} " * 1700), Counter()
    tokens = tokenise([document], tally=tally)
    assert max(tokens.bounds[1:] - tokens.bounds[:-1]) <= 200
    assert not (tokens.bounds % 3).any()
    assert tally.total() == len(tokens.bounds) - 2


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "marked",
    [
        "It rose (Fig. 2). |E. coli grew, as Li et al. (2001) and J. Doe saw. |Why? |Nobody knows.",
        "It binds protein A. |The rest, e.g. Akt, does not. |p53 fell by 0.5 mM.",
        "Akt in the growth of tumours\n|Tumours grow fast. |We asked why.",
        "Add the buffer\n|Spin for 5 min\n|Discard the supernatant",
        "add the buffer to all of the twelve tubes\n|spin them for five minutes\n|keep the pellet",
        "Steps:\n|1. Add the buffer.\n|2. Spin it.",
        "Steps:\n  |1. Add the buffer.\n  |2. Spin it.",
        "The protein was expressed in\nHeLa cells, but the active\nAkt was not. |It fell.",
        "All the clones came from cells that\nhad been subcultured up to passage\n22. |All grew.",
        "The cells were left in the dark for\nthe rest of the day (in all, for 4\nh) and washed.",
        "No full stop here\n\n|and none here",
    ],
)
def test_where_sentences_start(marked, line_end):
    marked = marked.replace("\n", line_end)
    text = marked.replace("|", "")
    assert [text[a:b] for a, b in split_sentences(text)] == [s.strip() for s in marked.split("|")]


@given(ANY_TEXT, st.data())
def test_sentences_lose_nothing_and_never_cut_an_entity(text, data):
    places = st.sampled_from([i for i, c in enumerate(text) if not c.isspace()] or [None])
    ends = data.draw(st.lists(st.tuples(places, places), max_size=3))
    entities = [(min(pair), max(pair) + 1) for pair in ends if None not in pair]
    sentences = split_sentences(text, entities)
    assert "".join("".join(text[a:b] for a, b in sentences).split()) == "".join(text.split())
    for start, end in entities:
        assert any(a <= start and end <= b for a, b in sentences)


@pytest.mark.parametrize("width", [60, 70, 80])
def test_hard_wrapping_real_abstracts_moves_almost_no_boundary(data, width):
    def boundaries(text):
        return set(accumulate(len("".join(text[a:b].split())) for a, b in split_sentences(text)))

    moved = total = 0
    for file in sorted((data / "corpora/cg/train").glob("*.txt"))[:80]:
        text = file.read_text(encoding="utf-8")
        wrapped = "\n".join(textwrap.fill(line, width) for line in text.split("\n"))
        assert boundaries(wrapped.replace("\n", "\r\n")) == boundaries(wrapped)
        moved += len(boundaries(wrapped) ^ boundaries(text))
        total += len(boundaries(text))
    assert moved < 0.01 * total


def test_the_bundled_parser_gives_lemmas_and_coarse_tags():
    trees = load_parser().parse([["These", "mice", "were", "expressing", "smaller", "genes"]])
    lemmas, tags = ([c.values[i] for i in c.index] for c in (trees.lemma, trees.pos))
    assert lemmas[1:] == ["mouse", "be", "express", "small", "gene"]
    assert [tags[i] for i in (1, 3, 4, 5)] == ["NOUN", "VERB", "ADJ", "NOUN"]


def test_a_word_that_the_treebank_left_unanalysed_teaches_nothing():
    rules = learn_rules(
        [
            ("regulated", "VBN", "regulate"),
            ("methylated", "VBN", "methylated"),
            ("shed", "VBN", "shed"),
            ("bodies", "NNS", "body"),
            ("species", "NNS", "species"),
        ]
    )
    assert lemma_of("Methylated", "VBN", rules) == "methylate"
    assert (lemma_of("shed", "VBN", rules), lemma_of("species", "NNS", rules)) == (
        "shed",
        "species",
    )


def test_rules_from_the_treebank_know_technical_words(data):
    with gzip.open(data / "treebank/train.conllu.gz", "rt", encoding="utf-8") as file:
        rows = [line.split("\t") for line in file if line[0].isdigit()]
    rules = learn_rules((row[1], row[4], row[2]) for row in rows)
    expected = {
        ("phosphorylated", "VBN"): "phosphorylate",
        ("overexpressed", "VBN"): "overexpress",
        ("upregulated", "VBD"): "upregulate",
        ("transfecting", "VBG"): "transfect",
        ("transactivates", "VBZ"): "transactivate",
        ("isoforms", "NNS"): "isoform",
        ("bound", "VBN"): "bind",
    }
    assert {word: lemma_of(*word, rules) for word in expected} == expected


def test_an_entity_of_thousands_of_tokens_does_not_make_one_huge_sentence():
    tokens = tokenise([parse_markup("{" + "It grew and then it shrank. " * 1000 + "|Section}")])
    assert np.diff(tokens.bounds).max() <= 200
