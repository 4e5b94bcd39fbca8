"""The spaCy component `eventmine`, which sets `doc._.events`.

spaCy imports this module for every pipeline that anyone builds, so it imports only spaCy.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

if TYPE_CHECKING:
    from eventmine_dsl.annotations import Document


@Language.factory(
    "eventmine",
    default_config={"threshold": None, "label_map": {}},
    assigns=["doc._.events"],
)
def make_component(
    nlp: Language, name: str, model: str, threshold: float | None, label_map: dict[str, str]
) -> "EventExtractor":
    return EventExtractor(nlp, model, threshold, label_map)


class EventExtractor:
    """Takes `doc.ents` as the given entities. `label_map` renames their labels to the model's."""

    def __init__(
        self, nlp: Language, model: str, threshold: float | None, label_map: dict[str, str]
    ) -> None:
        from eventmine_dsl.api import models

        self._nlp = nlp
        self.model = models.load_model(model)
        self.threshold = models.checked_threshold(threshold)
        self.label_map = dict(label_map)
        models.check_given(self.model.task, (), self.label_map)
        _register_extension()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        from eventmine_dsl.api import models

        _register_extension()  # a worker process starts without it
        for docs in minibatch(stream, batch_size):  # type: ignore[no-untyped-call]
            self._check_entities(docs)
            documents = [_as_document(str(number), doc) for number, doc in enumerate(docs, 1)]
            found = models.predict_documents(self.model, documents, self.threshold, self.label_map)
            for doc, document in zip(docs, found, strict=True):
                doc._.events = _events_of(document)
                yield doc

    def _check_entities(self, docs: list[Doc]) -> None:
        """One text may well lack GOLD entities. A pipeline that cannot give any is at fault."""
        from eventmine_dsl.api import models

        task = self.model.task
        labels = {entity.label_ for doc in docs for entity in doc.ents}
        offered = labels.union(self.label_map, *self._nlp.pipe_labels.values())
        if not task.gold or any(self.label_map.get(name, name) in task.gold for name in offered):
            labels = set()
        if task.gold and (labels or not all(map(_was_searched, docs))):
            give = "set `doc.ents`, or add an entity recogniser before this component"
            raise models.lacking_gold(task, labels, give, "`label_map`")


def _was_searched(doc: Doc) -> bool:
    return doc.has_annotation("ENT_IOB") or not doc.text.strip()


def _register_extension() -> None:
    if not Doc.has_extension("events"):
        Doc.set_extension("events", default=None)


def _as_document(name: str, doc: Doc) -> "Document":
    from eventmine_dsl.annotations import Document, Mention

    mentions = (
        Mention(f"T{number}", entity.label_, ((entity.start_char, entity.end_char),))
        for number, entity in enumerate(doc.ents, 1)
    )
    return Document(name, doc.text, tuple(mentions))


def _events_of(document: "Document") -> list[dict[str, Any]]:
    """The events as in JSONL, with offsets. Plain values, so that they are saved with the Doc."""
    from eventmine_dsl.formats.jsonl import to_record

    def offsets(target: str) -> dict[str, int]:
        mention = document.mention_of(target)
        return {"start": mention.start, "end": mention.end}

    events: list[dict[str, Any]] = to_record(document)["events"]
    for event in events:
        event |= offsets(event.pop("trigger"))
        event.setdefault("attributes", {})
        for argument in event["arguments"]:
            argument |= offsets(argument["target"])
    return events
