"""The event-structure graph alone decides what the detectors consider."""

import pytest
from generated import PAPER, corpus, document, task

from eventmine_dsl import training
from eventmine_dsl.pipeline import given_part

LISTS = """
GOLD Protein, Drug
PREDICTION @Event
TRIGGERS Gene_expression, @Both
ROLES Theme, Cause
@Both = Regulation, Positive_regulation
"""
SEEN = [
    (
        "{@|Drug} {controls|Regulation} the {expression|Gene_expression} of {@|Protein}.",
        "3 Theme:4; 2 Theme:a Cause:1",
    ),
    ("{@|Drug} {activates|Positive_regulation} the new {@|Protein}.", "2 Theme:3 Cause:1"),
    ("{@|Protein} is {activated|Positive_regulation} early.", "2 Theme:1"),
]
UNSEEN = ("{@|Drug} activates the expression of {@|Protein}.", "")
NEW_PAIR = ("Positive_regulation", "Theme", "Gene_expression")
CAUSE = ("Positive_regulation", "Cause", "Drug")

pytestmark = pytest.mark.parametrize("options", ["", PAPER], ids=["default", "paper"])


def considered(sentence, *statements):
    """The graph, the pairs of types that reach the argument detector, and the structures."""
    model = training.train(task(*statements, base=LISTS), corpus(5, SEEN))
    findings, judge = model.analyse([given_part(model.task, document([sentence], seed=99))])
    scene, roles = findings.scene, model.task.roles
    types = [model.task.types[i] for i in scene.mentions.type]
    ends, x = (judge.asked[stage][0].instances for stage in ("argument", "event"))
    structures = {
        (types[trigger], *(f"{roles[k.role]}:{types[k.target]}" for k in filled))
        for trigger, links in zip(x.trigger, x.links, strict=True)
        for filled in [[scene.links[i] for i in links if i >= 0]]
    }
    pairs = zip(ends.pairs.source, ends.pairs.target, strict=True)
    return model.graph, {(types[a], types[b]) for a, b in pairs}, structures


def test_taking_a_structure_out_of_the_task_removes_its_candidates(options):
    caused = ("Positive_regulation", "Cause:Drug", "Theme:Protein")
    graph, pairs, structures = considered(SEEN[1], options)
    assert CAUSE in graph.pairs and CAUSE[::2] in pairs and caused in structures

    signature = "event Positive_regulation(Theme: Protein)"
    graph, pairs, structures = considered(SEEN[1], options, signature)
    assert CAUSE not in graph.pairs and CAUSE[::2] not in pairs and caused not in structures
    assert ("Positive_regulation", "Protein") in pairs


def test_an_instance_generalisation_adds_the_candidates_of_the_papers_example(options):
    pooled = "generalise triggers @Both"
    shared = f"{pooled}\ngeneralise instances @Both"
    graph, pairs, structures = considered(UNSEEN, options, shared)
    assert NEW_PAIR in graph.pairs and NEW_PAIR[::2] in pairs
    assert ("Positive_regulation", "Cause:Drug", "Theme:Gene_expression") in structures

    for statements in (pooled, f"{shared}\nset instance_generalisation = false"):
        graph, pairs, _ = considered(UNSEEN, options, statements)
        assert NEW_PAIR not in graph.pairs and NEW_PAIR[::2] not in pairs
        assert ("Gene_expression", "Protein") in pairs
