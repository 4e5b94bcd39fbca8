"""Times every command and the Python API beside the yardstick, stock spaCy's parse of the text.

    python scripts/benchmark.py DATA [PART...] --yardstick en_core_web_sm

DATA holds corpora/{cg,pc,ge11,epi}/{train,devel,test} and inputs/. It needs Linux, two cores and
an idle machine, so run one part at a time. The part `train-large` runs only on request.
"""

import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle, islice
from pathlib import Path

from measuring import EMDSL, Documents, Work, bare, data_arguments, jsonl, note, run_parts, table
from timing import Timing, hardware, timed

import eventmine_dsl as emdsl
from eventmine_dsl import Document
from eventmine_dsl.formats.standoff import format_a1_a2
from eventmine_dsl.records import fingerprint

JOBS = (sys.executable, Path(__file__).with_name("benchmark_jobs.py"))
COST = ("Cores", "Wall s", "CPU s", "Peak MB per process")
TO_CG = {"Protein": "Gene_or_gene_product", "Complex": "Gene_or_gene_product"}
TAGGER_TO_CG = ("Gene=Gene_or_gene_product", "Chemical=Simple_chemical", "Species=Organism")

_scratch = tempfile.TemporaryDirectory()
_numbers = count()


def fresh(suffix: str = "") -> Path:
    """A run into a used folder would resume, and take no time."""
    return Path(_scratch.name) / f"{next(_numbers)}{suffix}"


def as_jsonl(documents: Documents) -> Path:
    path = fresh(".jsonl")
    path.write_bytes(jsonl(documents))
    return path


def as_folder(documents: Documents) -> Path:
    folder = fresh()
    folder.mkdir()
    for document in documents:
        a1, a2 = format_a1_a2(document)
        files = {".txt": document.text, ".a1": a1} | ({".a2": a2} if a2 else {})
        for suffix, content in files.items():
            (folder / f"{document.id}{suffix}").write_bytes(content.encode())
    return folder


def filled(documents: Documents, size: int) -> list[Document]:
    """Every document is used before any is used again."""
    return [replace(d, id=f"{n}-{d.id}") for n, d in enumerate(islice(cycle(documents), size))]


def test_texts(work: Work) -> list[Document]:
    """The distinct texts of the four test sets, shuffled, with CG's names for their entities."""
    distinct: dict[str, Document] = {}
    for name in ("cg", "pc", "ge11", "epi"):
        for document in work.data.corpus(name, "test"):
            mentions = tuple(replace(m, type=TO_CG.get(m.type, m.type)) for m in document.mentions)
            distinct.setdefault(fingerprint(document.text), replace(document, mentions=mentions))
    return random.Random(0).sample(list(distinct.values()), len(distinct))


def thousand(work: Work) -> int:
    return work.data.most or 1000


def cost(timing: Timing) -> tuple[object, ...]:
    return timing.cores, timing.wall, timing.cpu, ", ".join(f"{mb:.0f}" for mb in timing.peaks)


def predicted(model: Path, source: Path, cores: int = 1, *options: str) -> Timing:
    command = ("predict", model, source, "-o", fresh(), "--jobs", cores, *options)
    return timed([*EMDSL, *command], cores)


def yardstick(work: Work, documents: Documents) -> tuple[Timing, float]:
    """The whole process, and the seconds of the parse alone, which the ratios are taken against."""
    timing = timed([*JOBS, "yardstick", work.arguments.yardstick, as_jsonl(documents)], 1)
    return timing, float(timing.output)


def beside_yardstick(work: Work, title: str, documents: Documents, runs) -> None:
    def rows():
        whole, parse = yardstick(work, documents)
        yield f"The yardstick (the parse alone: {parse:.2f} s)", *cost(whole), "", ""
        for name, timing in runs:
            hourly = f"{round(len(documents) * 3600 / timing.cpu, -3):,.0f}"
            yield name, *cost(timing), timing.wall / parse, hourly

    table(title, ("Run", *COST, "Times the parse", "Citations per CPU-hour"), rows())
    characters = sum(len(d.text) for d in documents) / len(documents)
    entities = sum(len(d.mentions) for d in documents) / len(documents)
    note(f"A text has {characters:,.0f} characters and {entities:.0f} given entities on average.")


def predict(work: Work) -> None:
    distinct, model, ready = test_texts(work), work.default("cg").path, work.ready("cg").path
    documents = filled(distinct, 2 * thousand(work))

    def runs():
        yield "`predict`, given entities, .a1 folder", predicted(model, as_folder(documents))
        yield "`predict`, given entities, JSONL", predicted(model, as_jsonl(documents))
        yield "`predict cg`, raw text, JSONL", predicted(ready, as_jsonl(bare(documents)))
        api = timed([*JOBS, "api", model, as_jsonl(documents)], 1)
        yield f"Python, given entities (the call alone: {float(api.output):.2f} s)", api

    beside_yardstick(work, f"{len(documents):,} abstracts", documents, runs())
    sections = sum(document.id.startswith("PMC") for document in distinct)
    note(
        f"The input is the {len(distinct):,} distinct texts of the CG, PC, GE11 and EPI test sets "
        f"({sections} are sections of papers), shuffled, then repeated in order to fill up. "
        f"{' and '.join(TO_CG)} are given as Gene_or_gene_product."
    )


def dense(work: Work) -> None:
    distinct, model = work.data.corpus("cg", "test"), work.default("cg").path
    documents = filled(distinct, 2 * thousand(work))
    runs = [("`predict`, given entities, JSONL", predicted(model, as_jsonl(documents)))]
    title = f"The {len(distinct)} abstracts of CG's test set, repeated to {len(documents):,}"
    beside_yardstick(work, title, documents, runs)


def scale(work: Work) -> None:
    model, size = work.default("cg").path, thousand(work)
    few, many = (as_jsonl(filled(test_texts(work), n)) for n in (size, 10 * size))
    runs = ((size, few, 1), (10 * size, many, 1), (10 * size, many, 2))
    small, one, two = timings = [predicted(model, source, cores) for _, source, cores in runs]
    rows = (
        (f"{n:,}", *cost(timing), f"{round(n * 3600 / timing.cpu, -3):,.0f}")
        for (n, _, _), timing in zip(runs, timings, strict=True)
    )
    table("Scale: given entities, JSONL", ("Abstracts", *COST, "Citations per CPU-hour"), rows)
    note(
        f"Ten times the input takes {one.wall / small.wall:.1f} times the time and "
        f"{max(one.peaks) / max(small.peaks):.2f} times the memory. Two cores are "
        f"{one.wall / two.wall:.2f} times as fast as one, and their largest process has "
        f"{max(two.peaks):.0f} MB. Two small processes beside the workers only track resources."
    )


def tenfold_training(work: Work, runs: Sequence[tuple[Documents, Path]]) -> None:
    """Each run is a corpus and the place for its model."""
    timings = []

    def rows():
        for documents, model in runs:
            _, parse = yardstick(work, documents)
            timing = timed([*EMDSL, "train", "cg", "--train", as_folder(documents), "-o", model], 2)
            timings.append(timing)
            yield f"{len(documents):,}", *cost(timing), parse, timing.wall / parse

    header = ("Documents", *COST, "The yardstick's parse, s", "Times the parse")
    table("`train cg`", header, rows())
    note(f"Ten times the corpus takes {timings[1].wall / timings[0].wall:.1f} times the time.")


def train(work: Work) -> None:
    corpus = work.data.corpus("cg", "train")
    kept = work.model_path(emdsl.load_task("cg"), corpus)
    model = fresh(".emdsl") if kept.exists() else kept
    tenfold_training(work, [(corpus[::10], fresh(".emdsl")), (corpus, model)])


def train_large(work: Work) -> None:
    corpus = work.data.corpus("cg", "train")
    larger = filled(corpus, 10 * len(corpus))
    tenfold_training(work, [(corpus, fresh(".emdsl")), (larger, fresh(".emdsl"))])
    note("The larger corpus is ten copies of the smaller, so its vocabulary does not grow.")


def command_lines(work: Work) -> Iterator[tuple[str, tuple[object, ...]]]:
    """What each command is given, and its arguments."""
    system, ready = work.default("cg"), work.ready("cg").path
    abstract = work.data.corpus("cg", "test")[0]
    yield "", ("--help",)
    yield "", ("--version",)
    yield "`cg`", ("compile", "cg")
    yield "`cg`, to SVG", ("compile", "cg", "-o", fresh(".svg"))
    yield (
        "one abstract, given entities",
        ("predict", system.path, as_folder([abstract]), "-o", fresh()),
    )
    yield "one abstract, raw text", ("predict", ready, "--text", abstract.text)
    yield "one abstract, raw text", ("explain", ready, "--text", abstract.text)

    ge11 = work.corpus_folder("ge11", "devel")
    yield "GE11 devel", ("validate", "ge11", ge11)
    yield "GE11 devel against itself", ("evaluate", "ge11", "--gold", ge11, "--predicted", ge11)

    for most in (10, None):
        corpus, gold = (work.corpus_folder("cg", split, most) for split in ("train", "devel"))
        documents = work.data.corpus("cg", "devel")[:most]
        answers, stricter = (system.predictions(documents, t) for t in (None, 0.6))
        of_train = f"CG train, {len(work.data.corpus('cg', 'train')[:most])} documents"
        of_devel = f"CG devel, {len(documents)} documents"
        yield of_train, ("init", corpus, "-o", fresh(".task"))
        yield of_train, ("compile", "cg", "--corpus", corpus)
        yield of_devel, ("validate", "cg", answers)
        yield of_devel, ("evaluate", "cg", "--gold", gold, "--predicted", answers)
        yield of_devel, ("compare", "cg", "--gold", gold, answers, stricter)
        yield of_devel, ("view", answers, "--task", "cg", "--gold", gold, "-o", fresh(".html"))
        yield of_devel, ("export", "cg", answers, "-o", fresh(".graphml"))

    yield "the example", ("run", "example", "-o", fresh())
    yield "the example", ("cv", "example")
    size = len(work.data.corpus("cg", "train")[:40])
    corpus, gold = work.corpus_folder("cg", "train", size), work.corpus_folder("cg", "devel")
    given = f"CG train, {size} documents"
    yield f"{given}, and devel", ("run", "cg", "--train", corpus, "--input", gold, "-o", fresh())
    yield given, ("cv", "cg", "--train", corpus)


def commands(work: Work) -> None:
    def rows():
        for given, arguments in command_lines(work):
            yield f"`{arguments[0]}`", given, *cost(timed([*EMDSL, *arguments], 2))
        abstract = as_jsonl(work.data.corpus("cg", "test")[:1])
        api = timed([*JOBS, "api", work.default("cg").path, abstract], 2)
        yield "Python", f"one abstract (a later call: {float(api.output):.3f} s)", *cost(api)

    table("Each command, from a cold start", ("Command", "Input", *COST), rows())


def formats(work: Work) -> None:
    from eventmine_dsl.batch import read_documents

    def rows():
        for name in ("pubtator", "bioc_xml", "bioc_json", "pubmed_xml"):
            folder = work.data.root / "inputs" / name
            documents = list(read_documents([folder], report=lambda problem: None))
            options = (f"--map={pair}" for pair in TAGGER_TO_CG if name != "pubmed_xml")
            timing = predicted(work.ready("cg").path, folder, 1, *options)
            yield name, len(documents), f"{sum(len(d.text) for d in documents):,}", *cost(timing)

    table("`predict cg` on bulk formats", ("Samples", "Documents", "Characters", *COST), rows())


if __name__ == "__main__":
    cli = data_arguments(__doc__)
    cli.add_argument("--yardstick", default="en_core_web_sm", help="its name or its folder")
    parts = (train, predict, dense, scale, commands, formats, train_large)
    note(hardware())
    run_parts(cli, {part.__name__.replace("_", "-"): part for part in parts}, ["train-large"])
