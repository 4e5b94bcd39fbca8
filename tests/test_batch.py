import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import psutil
import pytest

from eventmine_dsl import storage, training
from eventmine_dsl.batch import BatchSettings, fit, inputs, journal, predict_files, read_documents
from eventmine_dsl.errors import DataError, EmdslError, TaskError
from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.language import load_task
from eventmine_dsl.resources import TASKS

EXAMPLE = TASKS / "example"
SETTINGS = BatchSettings(type_map={"Gene": "Protein"}, jobs=1)
RECORDS = 120
BAD = 17
SHARD_ITEMS, SHARDS_PER_PART = 5, 10

# A run that waits for a line of input after its third shard, so that it can be disturbed.
RUN = f"""
import sys
from eventmine_dsl import batch, errors, storage
batch.inputs.SHARD_ITEMS, batch.journal.SHARDS_PER_PART = {SHARD_ITEMS}, {SHARDS_PER_PART}

def pause(summary, problems):
    if summary.documents == 3 * {SHARD_ITEMS}:
        print("paused", flush=True)
        sys.stdin.readline()

model, source, output = sys.argv[1:]
settings = batch.BatchSettings(type_map={SETTINGS.type_map}, jobs=2)
try:
    batch.predict_files(storage.load(model), [source], output, settings, pause)
except (errors.EmdslError, KeyboardInterrupt) as error:
    sys.exit(str(error))
"""

posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")


@pytest.fixture(scope="module", autouse=True)
def small_shards():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inputs, "SHARD_ITEMS", SHARD_ITEMS)
        patch.setattr(journal, "SHARDS_PER_PART", SHARDS_PER_PART)
        yield


@pytest.fixture(scope="module")
def model():
    return training.train(load_task("example"), read_corpus(EXAMPLE / "train").documents)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Gzipped PubTator made from the example corpus, with one bad record."""
    documents = read_corpus(EXAMPLE / "train", answers=False).documents
    lines = []
    for pmid in range(RECORDS):
        document = documents[pmid % len(documents)]
        text = document.text.replace("\n", " ")
        lines += [f"{pmid}|t|{'Shifted: ' * (pmid == BAD)}{text}", f"{pmid}|a|"]
        for m in document.mentions:
            kind = {"Protein": "Gene"}.get(m.type, "Drug")
            lines.append(f"{pmid}\t{m.start}\t{m.end}\t{text[m.start : m.end]}\t{kind}\t7;8")
        lines.append("")
    path = tmp_path_factory.mktemp("input") / "abstracts.pubtator.gz"
    path.write_bytes(gzip.compress("\n".join(lines).encode()))
    return path


@pytest.fixture(scope="module")
def unbroken(model, source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return folder, predict_files(model, [source], folder, SETTINGS)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def records(folder):
    parts = sorted(folder.glob("*.jsonl.gz"))
    return [
        json.loads(line)
        for part in parts
        for line in gzip.decompress(part.read_bytes()).splitlines()
    ]


def interrupt(model, source, folder, after=25, settings=SETTINGS):
    def stop(summary, problems):
        if summary.documents >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        predict_files(model, [source], folder, settings, stop)


def assert_resumes(model, source, folder, unbroken):
    summary = predict_files(model, [source], folder, SETTINGS)
    assert 0 < summary.resumed < summary.documents
    assert replace(summary, resumed=0) == unbroken[1]
    assert contents(folder) == contents(unbroken[0])


def test_bulk_input_gives_a_few_parts_in_order(unbroken):
    folder, summary = unbroken
    assert sorted(contents(folder)) == [
        *(f"events-0000{n}.jsonl.gz" for n in range(3)),
        "problems.log",
    ]
    found = records(folder)
    assert [r["metadata"]["pmid"] for r in found] == [str(n) for n in range(RECORDS) if n != BAD]
    assert summary.documents == RECORDS - 1
    assert summary.events == sum(len(r["events"]) for r in found) > RECORDS
    given = [m for r in found for m in r["mentions"] if m["type"] == "Protein"]
    assert len(given) == summary.given["Protein"]
    assert all(mention["identifiers"] == ["7", "8"] for mention in given)
    assert list(summary.unmapped) == ["Drug"]
    assert summary.lacking == ("Chemical",)


def test_a_bad_record_is_logged_and_counted(unbroken, source):
    folder, summary = unbroken
    assert not summary.ok
    assert summary.skipped == {"offsets do not fit the text": 1}
    log = (folder / "problems.log").read_text()
    assert f"record {BAD + 1}:" in log and f"{source}:" in log


def test_a_truncated_gzip_is_an_error_and_other_files_are_done(model, source, tmp_path):
    (tmp_path / "cut.gz").write_bytes(source.read_bytes()[:-200])
    (tmp_path / "more.jsonl").write_text('{"id": "last", "text": "Nothing."}')
    paths = [tmp_path / "cut.gz", tmp_path / "more.jsonl"]
    summary = predict_files(model, paths, tmp_path / "out", SETTINGS)
    assert summary.skipped["unreadable file"] == 1
    assert records(tmp_path / "out")[-1]["id"] == "last"


def test_workers_give_the_same_bytes(model, source, unbroken, tmp_path):
    assert predict_files(model, [source], tmp_path, replace(SETTINGS, jobs=2)) == unbroken[1]
    assert contents(tmp_path) == contents(unbroken[0])


def test_output_can_be_input(model, unbroken, tmp_path):
    predict_files(model, [unbroken[0]], tmp_path, BatchSettings(jobs=1))
    again, first = records(tmp_path), records(unbroken[0])
    assert [len(r["events"]) for r in again] == [len(r["events"]) for r in first]


def test_standoff_output_follows_the_input_and_ids_never_clash(model, tmp_path):
    document = next((EXAMPLE / "train").glob("*.a1"))
    for name in "ab":
        (tmp_path / name).mkdir()
        shutil.copy(document.with_suffix(".txt"), tmp_path / name / "x.txt")
    shutil.copy(document, tmp_path / "a" / "x.a1")
    paths = [tmp_path / "a", tmp_path / "b" / "x.txt", tmp_path / "a" / "x.txt"]
    summary = predict_files(model, paths, tmp_path / "out")
    assert (summary.documents, summary.without_entities, summary.ok) == (2, 1, True)
    written = {p.relative_to(tmp_path / "out").as_posix() for p in tmp_path.glob("out/*/*")}
    assert written == {"a/x.txt", "a/x.a1", "a/x.a2", "b/x.txt", "b/x.ann"}


def test_bulk_input_can_be_written_for_brat(model, source, unbroken, tmp_path):
    predict_files(model, [source], tmp_path, replace(SETTINGS, format="brat"))
    assert sum(len(document.events) for document in read_corpus(tmp_path)) == unbroken[1].events


@pytest.mark.parametrize(
    ("type_map", "error", "words"),
    [
        ({}, DataError, "only Drug, Gene.*--map.*OPTIONAL or PREDICTION"),
        ({"Gene": "Protien"}, TaskError, "did you mean `Protein`"),
        ({"Gene": "Residue"}, TaskError, "finds `Residue` itself"),
    ],
)
def test_types_that_do_not_fit_fail_before_any_work(
    model, source, tmp_path, type_map, error, words
):
    with pytest.raises(error, match=f"(?s){words}"):
        predict_files(model, [source], tmp_path / "out", BatchSettings(type_map=type_map))
    assert not (tmp_path / "out").exists()


def test_read_documents(source):
    problems = []
    paths = [EXAMPLE / "train", source]
    documents = list(read_documents(paths, problems.append, type_map=SETTINGS.type_map))
    assert len(documents) == len(read_corpus(EXAMPLE / "train")) + RECORDS - 1
    assert not any(document.events for document in documents)
    assert "Protein" in {mention.type for mention in documents[-1].mentions}
    assert len(problems) == 1
    with pytest.raises(DataError, match=f"record {BAD + 1}"):
        list(read_documents(paths))


def test_a_half_written_shard_is_cut_off(model, source, unbroken, tmp_path):
    interrupt(model, source, tmp_path, after=60)
    for name in ("events.partial", "problems.log"):
        with (tmp_path / name).open("ab") as stream:
            stream.write(b"\x1f\x8b half")
    assert_resumes(model, source, tmp_path, unbroken)


def test_a_part_that_was_recorded_but_not_named(model, source, unbroken, tmp_path):
    interrupt(model, source, tmp_path, after=SHARD_ITEMS * SHARDS_PER_PART - 1)
    (tmp_path / "events-00000.jsonl.gz").rename(tmp_path / "events.partial")
    assert_resumes(model, source, tmp_path, unbroken)


def test_a_finished_run_is_not_repeated(model, source, unbroken):
    before = contents(unbroken[0])
    assert predict_files(model, [source], unbroken[0], SETTINGS).resumed == RECORDS - 1
    assert contents(unbroken[0]) == before


def test_another_run_is_refused(model, source, tmp_path):
    folder = tmp_path / "out"
    interrupt(model, source, folder, after=60)
    before = contents(folder)
    edited = tmp_path / source.name
    edited.write_bytes(gzip.compress(gzip.decompress(source.read_bytes()).replace(b"7;8", b"7;9")))
    other = replace(model, record=replace(model.record, threshold=0.99))
    for words, a_model, path, changes in [
        ("model", other, source, {}),
        ("input", model, edited, {}),
        ("--threshold", model, source, {"threshold": 0.9}),
        ("--map", model, source, {"type_map": {"Gene": "Chemical"}}),
        ("format", model, source, {"format": "brat"}),
    ]:
        with pytest.raises(DataError, match=f"differs in its {words}"):
            predict_files(a_model, [path], folder, replace(SETTINGS, **changes))
    assert contents(folder) == before
    (folder / "events-00000.jsonl.gz").write_bytes(gzip.compress(b"{}\n"))
    with pytest.raises(DataError, match="was changed"):
        predict_files(model, [source], folder, SETTINGS)


@pytest.mark.parametrize("format", ["a2", "brat"])
def test_standoff_output_resumes(model, source, tmp_path, format):
    settings = replace(SETTINGS, format=format)
    whole = predict_files(model, [source], tmp_path / "whole", settings)
    folder = tmp_path / "out"
    predict_files(model, [EXAMPLE / "input"], folder)
    last_run = contents(folder)
    interrupt(model, source, folder, 60, settings)
    assert contents(folder) == last_run
    with pytest.raises(DataError, match=r"(?s)unfinished run.*--threshold.*--restart"):
        predict_files(model, [source], folder, replace(settings, threshold=0.9))
    with next(folder.glob(".*/events.partial")).open("ab") as stream:
        stream.write(b'["half')
    summary = predict_files(model, [source], folder, settings)
    assert summary == replace(whole, resumed=64)
    assert contents(folder) == contents(tmp_path / "whole")
    assert sorted(os.listdir(folder)) == sorted(os.listdir(tmp_path / "whole"))  # noqa: PTH208


def test_a_corpus_resumes_unless_its_entities_changed(model, tmp_path):
    corpus = shutil.copytree(EXAMPLE / "input", tmp_path / "in")
    interrupt(model, corpus, tmp_path / "out", after=1)
    given = corpus / "input-01.a1"
    original = given.read_bytes()
    given.write_bytes(b"")
    with pytest.raises(DataError, match="differs in its input"):
        predict_files(model, [corpus], tmp_path / "out", SETTINGS)
    given.write_bytes(original)
    assert predict_files(model, [corpus], tmp_path / "out", SETTINGS).resumed == SHARD_ITEMS
    predict_files(model, [corpus], tmp_path / "whole", replace(SETTINGS, jobs=2))
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize(("first", "second"), [(None, None), (None, "a2"), ("a2", None)])
def test_a_restart_discards_the_earlier_run(model, source, tmp_path, first, second, finished):
    folder, earlier = tmp_path / "out", replace(SETTINGS, format=first)
    if finished:
        predict_files(model, [source], folder, earlier)
    else:
        interrupt(model, source, folder, 60, earlier)
    (folder / "notes.md").write_text("mine")
    (tmp_path / "few.pubtator").write_bytes(gzip.decompress(source.read_bytes()).split(b"\n\n")[0])
    few, settings = [tmp_path / "few.pubtator"], replace(SETTINGS, format=second)
    with pytest.raises(DataError, match="--restart"):
        predict_files(model, few, folder, settings)
    predict_files(model, few, folder, replace(settings, restart=True))
    predict_files(model, few, tmp_path / "fresh", settings)
    assert contents(folder) == contents(tmp_path / "fresh") | {"notes.md": b"mine"}


def test_a_restart_keeps_what_was_edited(model, source, unbroken, tmp_path):
    folder = shutil.copytree(unbroken[0], tmp_path / "out")
    (folder / "events-00001.jsonl.gz").write_bytes(gzip.compress(b"{}\n"))
    before = contents(folder)
    with pytest.raises(DataError, match="was changed"):
        predict_files(model, [source], folder, replace(SETTINGS, restart=True))
    assert contents(folder) == before


def test_other_files_are_never_overwritten(model, source, tmp_path):
    (tmp_path / "problems.log").write_text("mine")
    for folder, words in ((tmp_path, "already holds"), (source.parent, "overlaps the input")):
        before = contents(folder)
        with pytest.raises(DataError, match=words):
            predict_files(model, [source.parent], folder, SETTINGS)
        assert contents(folder) == before


@posix
def test_resuming_after_the_disk_fills(model, source, unbroken, tmp_path):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(summary, problems):
        room = (tmp_path / "events.partial").stat().st_size + 100
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

    try:
        with pytest.raises(DataError, match="cannot write here"):
            predict_files(model, [source], tmp_path, SETTINGS, fill_the_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_resumes(model, source, tmp_path, unbroken)


@contextmanager
def started(*command, **options):
    process = subprocess.Popen(
        [sys.executable, *map(str, command)], start_new_session=True, **options
    )
    with process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@posix
@pytest.mark.parametrize("mishap", ["ctrl-c", "kill -9", "dead worker"])
def test_resuming_after_a_mishap(model, source, unbroken, tmp_path, mishap):
    storage.save(model, tmp_path / "model.emdsl")
    folder = tmp_path / "out"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with started("-c", RUN, tmp_path / "model.emdsl", source, folder, text=True, **pipes) as run:
        assert run.stdout.readline() == "paused\n"
        with pytest.raises(DataError, match="another run is writing"):
            predict_files(model, [source], folder, SETTINGS)
        children = psutil.Process(run.pid).children()
        workers = [child for child in children if "LokyProcess" in " ".join(child.cmdline())]
        assert len(workers) == 2
        assert workers[0].environ()["OPENBLAS_NUM_THREADS"] == "1"
        if mishap == "ctrl-c":
            os.killpg(run.pid, signal.SIGINT)
        else:
            (run if mishap == "kill -9" else workers[0]).kill()
        # Workers share these pipes, so an orphan would keep them open.
        _, errors = run.communicate("\n", timeout=60)
    assert run.returncode != 0
    assert "Traceback" not in errors
    assert ("a worker process died" in errors) == (mishap == "dead worker")
    assert_resumes(model, source, folder, unbroken)


@posix
def test_a_dask_cluster_gives_the_same_bytes(model, source, unbroken, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=0, scheduler_kwargs={"dashboard": False}, **loopback
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        address = cluster.scheduler_address
        worker = ["-m", "distributed.cli.dask_worker", address, "--nthreads=1", "--no-nanny"]
        worker += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        with started(*worker, cwd=tmp_path) as first, ExitStack() as later:
            client.wait_for_workers(1, timeout=60)

            def replace_the_worker(summary, problems):
                if summary.documents == SHARD_ITEMS:
                    later.enter_context(started(*worker, cwd=tmp_path))
                    client.wait_for_workers(2, timeout=60)
                elif summary.documents == 3 * SHARD_ITEMS:
                    first.kill()

            settings = replace(SETTINGS, scheduler=address)
            summary = predict_files(model, [source], tmp_path / "out", settings, replace_the_worker)
            assert first.poll() == -signal.SIGKILL
            assert not any(name.startswith("emdsl") for name in cluster.scheduler.worker_plugins)
    assert summary == unbroken[1]
    assert contents(tmp_path / "out") == contents(unbroken[0])


def test_a_wrong_scheduler_address_is_explained(model, source, tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(EmdslError, match="cannot reach a Dask scheduler"):
        predict_files(
            model, [source], tmp_path, replace(SETTINGS, scheduler="nonsense://127.0.0.1")
        )
    assert predict_files(model, [source], tmp_path, replace(SETTINGS, threshold=0.9)).documents


@pytest.mark.parametrize("typed", ["gene", "Genes"])
def test_a_misspelt_map_is_refused_before_any_work(model, source, tmp_path, typed):
    settings = replace(SETTINGS, type_map={typed: "Protein"})
    with pytest.raises(DataError, match="the input spells this type `Gene`"):
        predict_files(model, [source], tmp_path / "out", settings)
    assert not (tmp_path / "out").exists()


def test_a_narrower_type_is_suggested_only_where_the_model_cannot_find_the_rest():
    assert "--map CellLine=Cell" in fit.map_advice(load_task("cg"), ["CellLine"])
    advice = fit.map_advice(load_task("cg-optional"), ["CellLine", "Gene"])
    assert advice.startswith("add --map Gene=Gene_or_gene_product; rename CellLine")


def test_a_folder_is_read_by_name_whatever_the_endings(tmp_path):
    for number, ending in enumerate(["pubtator", "txt", "pubtator"]):
        (tmp_path / f"{number}.{ending}").write_text(f"{number}|t|Title\n{number}|a|Text\n")
    assert [document.id for document in read_documents([tmp_path])] == ["0", "1", "2"]


def test_an_empty_file_among_others_is_named(model, source, tmp_path):
    (empty := tmp_path / "lost.pubtator").touch()
    summary = predict_files(model, [empty, source], tmp_path / "out", SETTINGS)
    assert summary.warnings["empty file"] == 1
    assert "lost.pubtator" in (tmp_path / "out" / "problems.log").read_text()
