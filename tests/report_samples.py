"""A short way to write annotated documents for the tests of reports."""

from eventmine_dsl.annotations import Argument, Attribute, Document, Event, Mention, Normalisation

GENE = "Gene_or_gene_product"


class Sketch:
    """Each method adds an annotation, where its words first stand, and gives its id."""

    def __init__(self, text, id="doc", **metadata):
        self.text, self.id, self.metadata = text, id, metadata
        self.mentions, self.events, self.attributes, self.links = [], [], [], []

    def entity(self, words, type=GENE, references=()):
        parts = [words] if isinstance(words, str) else words
        spans = tuple((self.text.index(part), self.text.index(part) + len(part)) for part in parts)
        name = f"T{len(self.mentions) + 1}"
        self.mentions.append(Mention(name, type, spans))
        for reference in references:
            self.links.append(
                Normalisation(f"N{len(self.links) + 1}", "Reference", name, reference)
            )
        return name

    def event(self, type, words, confidence=None, hedge=None, **roles):
        name = f"E{len(self.events) + 1}"
        arguments = tuple(Argument(*pair) for pair in roles.items())
        source = None if confidence is None else "model"
        self.events.append(
            Event(name, type, self.entity(words, type), arguments, confidence, source)
        )
        if hedge:
            self.attributes.append(Attribute(f"M{len(self.attributes) + 1}", hedge, name))
        return name

    def document(self, **more):
        return Document(
            self.id,
            self.text,
            tuple(self.mentions),
            tuple(self.events),
            attributes=tuple(self.attributes),
            normalisations=tuple(self.links),
            metadata=self.metadata,
            **more,
        )
