"""The scorer against the counts of the organisers' evaluators."""

from dataclasses import replace
from functools import cache

import pytest

from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.language import load_task
from eventmine_dsl.scoring import evaluate, headline
from eventmine_dsl.scoring.tables import to_tsv


@cache
def devel(data, corpus):
    return read_corpus(data / "corpora" / corpus / "devel").documents


def case_answers(data, corpus, case):
    given = data / "corpora" / corpus / "devel"
    return read_corpus(data / "conformance" / corpus / case, given=given).documents


@pytest.mark.parametrize("case", ["1-spans", "2-arguments", "3-mixed"])
@pytest.mark.parametrize("corpus", ["cg", "pc", "ge11"])
def test_every_count_is_the_organisers(data, corpus, case):
    scores = evaluate(load_task(corpus), devel(data, corpus), case_answers(data, corpus, case))
    expected = (data / "conformance" / corpus / case / "expected.tsv").read_text().splitlines()
    assert [line.rsplit("\t", 3)[0] for line in to_tsv(scores).splitlines()] == expected


@pytest.mark.parametrize(
    ("corpus", "gold", "answer"), [("cg", 3129, 3128), ("pc", 2209, 2207), ("ge11", 3243, 3243)]
)
def test_gold_against_itself(data, corpus, gold, answer):
    documents = devel(data, corpus)
    row = headline(load_task(corpus), documents, documents)
    assert (row.gold, row.answer, row.f) == (gold, answer, 100)


def with_own_ids(document):
    """As an .ann file would hold it: nothing marked as given, and mentions numbered backwards."""
    new = {m.id: f"T{n}" for n, m in enumerate(reversed(document.mentions), 1)}
    events = tuple(
        replace(
            event,
            trigger=new[event.trigger],
            arguments=tuple(
                a._replace(target=new.get(a.target, a.target)) for a in event.arguments
            ),
        )
        for event in document.events
    )
    mentions = tuple(replace(mention, id=new[mention.id]) for mention in document.mentions)
    return replace(document, mentions=mentions, events=events, layout="ann", a1_ids=frozenset())


@pytest.mark.parametrize("corpus", ["cg", "ge11"])
def test_an_answer_with_its_own_ids_scores_the_same(data, corpus):
    task, gold = load_task(corpus), devel(data, corpus)
    answers = case_answers(data, corpus, "2-arguments")
    renamed = [with_own_ids(answer) for answer in answers]
    assert headline(task, gold, renamed) == headline(task, gold, answers)
