"""Entities from raw text, on a generated corpus whose names are different in every document."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventmine_dsl.annotations import Document, Mention
from eventmine_dsl.detectors.entities import detect_entities
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.lexicon import look_up
from eventmine_dsl.detectors.loop import Judge, Learner
from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.language import load_task
from eventmine_dsl.task import Task
from eventmine_dsl.text.mentions import place
from eventmine_dsl.text.spans import abbreviations
from eventmine_dsl.text.tokens import tokenise

TASK = Task("toy", prediction=("Cell", "Drug", "Gene"))
SENTENCES = [
    "We cloned the [Gene {gene}] gene last year.",
    "Patients were treated with [Drug {word} acid] for a week.",
    "Growth of [Cell [Gene {gene}] mutant cells] was slow.",
    "We then cultured [Cell {word} stem cells] in flasks.",
    "Nothing about the {word} method was new.",
]


def marked(markup):
    """A document from text in which a mention is written [Type its words]."""
    text, opened, mentions = "", [], []
    for piece in re.split(r"(\[\w+ |\])", markup):
        if piece.startswith("["):
            opened.append((piece[1:-1], len(text)))
        elif piece == "]":
            name, start = opened.pop()
            mentions.append(Mention(f"T{len(mentions) + 1}", name, ((start, len(text)),)))
        else:
            text += piece
    return Document("d", text, mentions=tuple(mentions))


def corpus(size, sentences=SENTENCES, seed=0):
    rng = random.Random(seed)

    def word(length):
        return "".join(rng.choices("bdfgklmnprtvzaeiou", k=length))

    def filled(sentence):
        return sentence.format(word=word(7), gene=f"{word(3).upper()}{rng.randrange(9)}")

    return [marked(" ".join(map(filled, rng.sample(sentences * 2, 7)))) for _ in range(size)]


def keeping(document, types):
    return replace(document, mentions=tuple(m for m in document.mentions if m.type in types))


def learner_for(task, tokens, documents):
    unit = tokens.document if len(documents) >= 12 else tokens.sentence
    return Learner(Gold(task, tokens, documents), unit % 4, lambda stage: None, None)


def detect(task, tokens, judge):
    """(document, type, text, margin) of what is found, in order."""
    types = [name for name in task.types if name not in task.gold]
    supplied = [{m.type for m in document.mentions} for document in tokens.documents]
    wanted = np.array([[name not in has for name in types] for has in supplied], bool)
    given = place(tokens, tokens.documents, task.types)
    found = detect_entities(task, tokens, judge, types, given, wanted.reshape(-1, len(types)))
    assert (tokens.sentence[found.first] == tokens.sentence[found.last]).all()
    text = " ".join(document.text for document in tokens.documents)
    return [
        (tokens.document[first], task.types[type_], text[tokens.start[first] : tokens.end[last]], m)
        for first, last, type_, m in zip(
            found.first, found.last, found.type, found.margin, strict=True
        )
    ]


class Finder:
    def __init__(self, documents, task=TASK):
        halves = (task.gold + task.optional, task.gold)
        tokens = tokenise([keeping(d, halves[i % 2]) for i, d in enumerate(documents)])
        learner = learner_for(task, tokens, documents)
        self.out_of_fold = detect(task, tokens, learner)
        self.task, self.knowledge = task, learner.knowledge

    def rows(self, documents):
        judge = Judge(self.task.options, self.knowledge, None)
        return detect(self.task, tokenise(documents), judge)

    def __call__(self, markup):
        return {(name, text) for _, name, text, _ in self.rows([marked(markup)])}


def f_score(rows, documents, types):
    found = {row[:3] for row in rows}
    gold = {
        (i, m.type, d.text[m.start : m.end])
        for i, d in enumerate(documents)
        for m in keeping(d, types).mentions
    }
    return 2 * len(found & gold) / (len(found) + len(gold))


@pytest.fixture(scope="module")
def finder():
    return Finder(corpus(30))


def test_unseen_names_of_several_words_are_found(finder):
    text = "Patients were treated with quixotic acid for a week. We cloned the XYQ7 gene last year."
    assert finder(text) == {("Drug", "quixotic acid"), ("Gene", "XYQ7")}
    assert finder("Nothing about the quixotic method was new.") == set()


def test_entities_nest_as_in_the_corpus(finder):
    found = finder("Growth of XYQ7 mutant cells was slow.")
    assert found == {("Cell", "XYQ7 mutant cells"), ("Gene", "XYQ7")}


def test_entities_do_not_nest_if_the_corpus_never_does():
    flat = [s.replace("[Gene {gene}] mutant", "{word} mutant") for s in SENTENCES]
    found = Finder(corpus(30, flat))("Growth of XYQ7 mutant cells was slow.")
    assert len(found) == 1


@pytest.mark.parametrize("texts", [[], [""], [" \n", "."], ["the the the"]])
def test_text_without_candidates_gives_nothing(finder, texts):
    assert finder.rows([Document("d", text) for text in texts]) == []


PIECES = ["XYQ7", "mutant", "cells", "acid", "the", "gene", "(", ")", ". ", "-", "é", "\n\n", "of"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=15).map(" ".join), max_size=4))
def test_a_document_is_answered_alike_in_any_batch(finder, texts):
    documents = [Document("d", text) for text in texts]
    alone = [(i, *row[1:]) for i, d in enumerate(documents) for row in finder.rows([d])]
    together = finder.rows(documents)
    assert [row[:3] for row in together] == [row[:3] for row in alone]
    assert [row[3] for row in together] == pytest.approx([row[3] for row in alone], abs=1e-4)


def test_five_documents_and_a_type_seen_once_are_enough():
    documents = [*corpus(4), marked("It was kept in [Place Oslo] all winter.")]
    task = replace(TASK, prediction=(*TASK.prediction, "Place", "Unseen"))
    unseen = corpus(5, seed=1)
    rows = Finder(documents, task).rows([keeping(d, ()) for d in unseen])
    assert f_score(rows, unseen, task.types) > 0.9


@pytest.mark.parametrize("markup", ["[Gene ABC1]", "No entity at all.", ""])
def test_a_corpus_with_next_to_nothing_invents_no_other_type(markup):
    assert {name for name, _ in Finder([marked(markup)])("We saw ABC1.")} <= {"Gene"}


def test_an_entity_can_be_a_whole_clause():
    sentences = [
        "They said that [Claim the {word} of the river was not as high as it had been].",
        "We know that [Claim a {word} is often seen when the nights are long], of course.",
        "The {word} of the river was measured.",
        "It rained on the {word}.",
    ]
    finder = Finder(corpus(15, sentences), Task("toy", prediction=("Claim",)))
    clause = "the level of the river was not as high as it had been"
    assert finder(f"They said that {clause}.") == {("Claim", clause)}


def test_optional_types_are_found_only_where_they_are_not_supplied():
    task = Task("toy", prediction=("Cell",), optional=("Drug", "Gene"))
    finder = Finder(corpus(30), task)
    text = "Growth of {} mutant cells was slow. We cloned the ZZT1 gene last year."
    cell = ("Cell", "XYQ7 mutant cells")
    assert finder(text.format("XYQ7")) == {cell, ("Gene", "XYQ7"), ("Gene", "ZZT1")}
    assert finder(text.format("[Gene XYQ7]")) == {cell}
    assert cell not in finder(text.format("[Drug XYQ7]"))  # no drug was ever inside a cell


def test_supplied_mentions_do_not_change_what_is_learned():
    documents = corpus(16)
    optional = Finder(documents, Task("toy", optional=TASK.prediction))
    unseen = [keeping(d, ()) for d in corpus(3, seed=1)]
    assert optional.rows(unseen) == Finder(documents).rows(unseen) != []


def test_a_dictionary_tells_apart_what_the_text_does_not():
    rng = random.Random(0)
    words = ["".join(rng.choices("bdfgklmnprtvzaiou", k=8)) for _ in range(160)]
    listed = words[::2]
    sentences = [
        f"We saw [Drug {w}] today." if w in listed else f"We saw {w} today." for w in words
    ]
    documents = [marked(" ".join(sentences[i : i + 8])) for i in range(0, 152, 8)]
    task = Task("toy", prediction=("Drug",), dictionaries={"drugs": tuple(listed)})
    found = Finder(documents, task)(" ".join(f"We saw {w} today." for w in words[152:]))
    assert found == {("Drug", word) for word in words[152::2]}


def test_out_of_fold_answers_do_not_know_their_own_labels():
    """Labels are drawn by lot, so anything much better than chance is a leak."""
    rng, documents = random.Random(0), []
    for _ in range(40):
        names = ["".join(rng.choices("BDFGKLMNPRT", k=6)) for _ in range(6)]
        sentences = [f"We saw [{rng.choice(TASK.types)} {name}] today." for name in names]
        documents.append(marked(" ".join(sentences * 2)))
    finder = Finder(documents)
    assert f_score(finder.out_of_fold, documents, TASK.types) < 0.45


def test_the_lexicon_leaves_out_the_document_at_hand():
    documents = [marked(text) for text in ("[Gene a] [Gene a]", "[Gene a] [Gene b]", "a [Gene c]")]
    tokens = tokenise([keeping(d, ()) for d in documents])
    learner = learner_for(TASK, tokens, documents)

    def counts(judge):
        def truth(gold):
            return np.isin(np.arange(len(tokens)), gold.mentions.first)

        return np.array(look_up(judge, "words", tokens.lower, tokens.document, truth)).tolist()

    assert counts(learner) == [[2, 2, 2, 0, 2, 0], [1, 1, 1, 0, 2, 0]]
    judge = Judge(TASK.options, learner.knowledge, None)
    assert counts(judge) == [[3, 3, 3, 1, 3, 1], [2, 2, 2, 1, 2, 1]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A small heat shock protein (HSP) binds.", [("heat shock protein", "HSP")]),
        ("We gave interleukin-2 (IL-2; 5 mg).", [("interleukin-2", "IL-2")]),
        ("It was high (see below) in mice (XYZ).", []),
        ("It ends in heat shock protein (HSP", []),
    ],
)
def test_abbreviations(text, expected):
    tokens = tokenise([Document("d", text)])
    long, short = (
        [
            text[start:end]
            for start, end in zip(tokens.start[x.first], tokens.end[x.last], strict=True)
        ]
        for x in abbreviations(tokens)
    )
    assert list(zip(long, short, strict=True)) == expected


def test_a_part_of_a_real_corpus_is_learned(data):
    entities = load_task("pc").gold
    documents = [
        keeping(replace(d, events=(), attributes=(), equivalences=()), entities)
        for d in read_corpus(data / "corpora/pc/train").documents[:80]
    ]
    finder = Finder(documents, Task("raw", prediction=entities))
    assert f_score(finder.out_of_fold, documents, entities) > 0.6
