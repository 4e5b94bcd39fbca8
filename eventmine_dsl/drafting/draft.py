"""From a folder of annotations to a task, and to what its user should know about it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eventmine_dsl.annotations import Document
from eventmine_dsl.drafting.declarations import Declarer
from eventmine_dsl.drafting.groups import find_groups
from eventmine_dsl.drafting.inventory import by_frequency, take_inventory
from eventmine_dsl.drafting.roles import outline_task
from eventmine_dsl.drafting.writer import Writer
from eventmine_dsl.errors import DataError, Diagnostic, Location
from eventmine_dsl.formats.brat_conf import CONF, BratConf, find_conf, read_conf
from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.language import compile_task
from eventmine_dsl.structure.graph import compile_graph
from eventmine_dsl.structure.summary import count_unlearned
from eventmine_dsl.structure.validate import NOT_LEARNED, conform
from eventmine_dsl.task import Task


@dataclass(frozen=True)
class Draft:
    text: str  # a .task file that compiles
    diagnostics: tuple[Diagnostic, ...]  # faults in the files, and what no task could accept
    remarks: tuple[str, ...]  # the choices made, and what will not be learned


def draft_task(corpus_folder: Path | str, raw: bool = False) -> Draft:
    """Drafts a task that accepts the corpus. With `raw`, every type is a PREDICTION."""
    corpus = read_corpus(corpus_folder)
    documents = corpus.documents
    if not any(document.mentions for document in documents):
        nothing = Diagnostic(
            "there are no usable annotations here to draft a task from",
            Location(str(corpus_folder)),
            "give a folder where each .txt has an .ann, or an .a1 and an .a2, of the same name",
        )
        raise DataError([*corpus.diagnostics, nothing])
    conf, conf_remarks = _conf(Path(corpus_folder), documents)
    inventory = take_inventory(documents, conf, raw)
    declarer = Declarer(documents, inventory, conf)
    task, conventions = outline_task(documents, inventory, conf)
    task = replace(task, relations=declarer.relations(), hedges=declarer.hedges())
    graph = compile_graph(task, documents)
    observed = {key: count for key, count in graph.observed.items() if key[0] in task.triggers}
    groups = find_groups(inventory, observed, graph.observed_relations)
    task = replace(task, signatures=declarer.signatures(task, observed, groups))
    text = Writer(task, conventions, documents, inventory, groups, conf).text()

    # What is reported as left out is what training will leave out: both go by the text.
    written = compile_graph(compile_task(text))
    findings = [finding for document in documents for finding in conform(written, document)[1]]
    rejected = (finding for finding in findings if finding.cause not in NOT_LEARNED)
    return Draft(
        text,
        (*corpus.diagnostics, *conf.diagnostics, *rejected),
        (*conf_remarks, *inventory.remarks, *_unlearned(written.task, documents)),
    )


def _conf(folder: Path, documents: Sequence[Document]) -> tuple[BratConf, list[str]]:
    """The nearest annotation.conf, or an empty one if that is of no use."""
    path = find_conf(folder)
    if path is None:
        return BratConf(Path(CONF)), []
    used = {item.type for document in documents for item in document.by_id.values()}
    used.update(attribute.name for document in documents for attribute in document.attributes)
    try:
        conf = read_conf(path, used)
    except DataError as error:
        return BratConf(path, diagnostics=error.diagnostics), [f"{path} is not used: unreadable."]
    if {m.type for d in documents for m in d.mentions}.isdisjoint(conf.expand(["<ANY>"])):
        return BratConf(path), [f"{path} is not used: it has none of the corpus's types."]
    return conf, [f"The draft also allows what {path} declares."]


def _unlearned(task: Task, documents: Sequence[Document]) -> Iterator[str]:
    counts = sum((count_unlearned(task, document) for document in documents), Counter[str]())
    if listed := ", ".join(f"{what} ({counts[what]:,})" for what in by_frequency(counts)):
        yield f"Read, but not learned: {listed}."
    seen = {mention.type for document in documents for mention in document.mentions}
    if unseen := [name for name in task.prediction if name not in seen]:
        yield f"With no examples in the corpus, these will not be found: {', '.join(unseen)}."
    if blank := sum(d.layout == "ann" and not d.mentions for d in documents):
        yield (
            f"Empty .ann files: {blank:,} of {len(documents):,}. Training takes their texts to "
            "have nothing to find, so move unfinished documents out of the folder."
        )
