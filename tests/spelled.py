"""Rules on parses that are spelled out, so that no trained parser is involved."""

from eventmine_dsl.arrays import ints
from eventmine_dsl.detectors.loop import Knowledge
from eventmine_dsl.formats.markup import parse_markup
from eventmine_dsl.language import compile_task
from eventmine_dsl.pipeline import Model
from eventmine_dsl.records import TrainingRecord
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.structure.validate import validate
from eventmine_dsl.text.parsers import Column, Parser, Trees

DECLARATIONS = """
GOLD P, Drug
PREDICTION @Event, Place
TRIGGERS Make, Bind, Up, Down, Grow
ROLES Theme, Cause, Site
numbered Theme, Site
pair Site with Theme
hedges Not, Sure(Low | High)
event Make(Theme: P, Site?: Place)
event Bind(Theme+: P, Site*: Place)
event Up | Down(Theme: P | @Event, Cause?: @Any)
event Grow(Theme?: P)
"""


class SpelledParser(Parser):
    """A tree is "LABEL:HEAD" for each word, with heads counted from 1. A name is one word."""

    name = version = "spelled"
    nlp = None

    def __init__(self, tree):
        self.edges = [edge.rsplit(":", 1) for edge in tree.split()]

    def parse(self, sentences):
        words = [word for sentence in sentences for word in sentence]
        edges = self.edges or [("dep", 0)] * len(words)
        assert len(edges) == len(words), words

        def column(values):
            return Column(list(values), ints(range(len(words))))

        heads = [int(head) and int(head) - 1 - i for i, (_, head) in enumerate(edges)]
        lemmas = [word.removesuffix("s") for word in words]
        tags = ["VBZ" if word.endswith("s") else "NN" for word in words]
        coarse = ["VERB" if word.endswith("s") else "NOUN" for word in words]
        labels = [label for label, _ in edges]
        return Trees(ints(heads), *map(column, (labels, tags, coarse, lemmas)))


def extract(rules, text, tree="", tally=None):
    graph = compile_graph(compile_task(DECLARATIONS + rules))
    model = Model(graph, SpelledParser(tree), Knowledge(), TrainingRecord())
    (document,) = model.predict([parse_markup(text)], tally=tally)
    assert validate(graph, document) == []
    return document


def written(document, name):
    item = document.by_id[name]
    if not hasattr(item, "trigger"):
        return document.text_of(item)
    arguments = ", ".join(f"{role}={written(document, to)}" for role, to in item.arguments)
    hedges = sorted(
        f" {a.name}{'=' + a.value if a.value else ''}"
        for a in document.attributes
        if a.target == name
    )
    return f"{item.type}:{written(document, item.trigger)}({arguments}){''.join(hedges)}"


def events(document):
    return sorted(written(document, event.id) for event in document.events)


def found(rules, text, tree=""):
    return events(extract(rules, text, tree))
