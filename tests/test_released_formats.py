"""A model of each released format must go on predicting what it did. Never rebuild a fixture."""

from dataclasses import replace
from pathlib import Path

import pytest

import eventmine_dsl as emdsl
from eventmine_dsl.storage import FORMAT

FIXTURES = Path(__file__).with_name("fixtures")


def annotations(document):
    return [*document.mentions, *document.events, *document.relations, *document.attributes]


def without_confidences(document):
    return [replace(item, confidence=None) for item in annotations(document)]


def confidences(document):
    return [item.confidence for item in annotations(document)]


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_model_predicts_as_it_did(number):
    model = emdsl.load_model(FIXTURES / f"format-{number}.emdsl")
    expected = emdsl.read_corpus(FIXTURES / f"format-{number}.jsonl").require_all().documents
    inputs = [
        emdsl.Document(d.id, d.text, tuple(m for m in d.mentions if m.source is None))
        for d in expected
    ]

    for found, wanted in zip(emdsl.predict(model, inputs), expected, strict=True):
        assert without_confidences(found) == without_confidences(wanted), wanted.id
        assert confidences(found) == pytest.approx(confidences(wanted), abs=0.001), wanted.id

    # The comparison is worth only as much as the fixture holds.
    assert model.stacked and model.task.dictionaries
    assert any(d.attributes for d in expected)
    assert any(m.source and m.type in model.task.optional for d in expected for m in d.mentions)
    assert {"model", "rule:dimer"} <= {event.source for d in expected for event in d.events}
