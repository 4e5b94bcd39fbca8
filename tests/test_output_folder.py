import builtins
import errno
import os
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from eventmine_dsl.annotations import Argument, Attribute, Document, Event, Mention, Normalisation
from eventmine_dsl.errors import DataError
from eventmine_dsl.files import open_atomically, write_atomically
from eventmine_dsl.formats.annotated import read_annotated
from eventmine_dsl.formats.output import OutputFolder
from eventmine_dsl.task import Task

DOCUMENT = Document(
    "d",
    "Akt binds and stops.",
    (
        Mention("T1", "Gene", ((0, 3),)),
        Mention("T2", "Bind", ((4, 9),), 0.9, "model"),
        Mention("T3", "Stop", ((14, 19),), 0.8, "model"),
    ),
    (
        Event("E1", "Bind", "T2", (Argument("Arg", "T1"),), 0.7, "rule:r"),
        Event("E2", "Stop", "T3", (Argument("Arg", "E1"),), 0.6, "model"),
        Event("E3", "Stop", "T3", (Argument("Arg", "T1"),), 0.5, "model"),
    ),
    attributes=(Attribute("M1", "Denied", "E2", None, 0.4, "model"),),
    normalisations=(Normalisation("N1", "Reference", "T1", "Gene:207"),),
    metadata={"pmid": "12"},
)


def run(path, *ids, format=None, layout="text", **options):
    with OutputFolder(path, format, **options) as out:
        for name in ids:
            out.add(replace(DOCUMENT, id=name, layout=layout))


def contents(folder):
    files = (f for f in folder.rglob("*") if f.is_file() and not f.name.startswith("."))
    return {f.relative_to(folder).as_posix(): f.read_bytes() for f in files}


@pytest.mark.parametrize(
    ("format", "layout", "files"),
    [
        (None, "text", {"d.txt", "d.ann", "annotation.conf"}),
        (None, "bulk", set()),
        (None, "a2", {"d.txt", "d.a1", "d.a2", "annotation.conf"}),
        ("a2", "bulk", {"d.txt", "d.a1", "d.a2", "annotation.conf"}),
        ("jsonl", "ann", set()),
    ],
)
def test_output_follows_the_input_and_reads_back_whole(tmp_path, format, layout, files):
    run(tmp_path, "d", format=format, layout=layout, task=Task("t", gold=("Gene",)))
    assert contents(tmp_path).keys() == files | {"predictions.jsonl"}
    corpus = read_annotated(tmp_path)
    assert (corpus.documents, corpus.diagnostics, corpus.answered) == ((DOCUMENT,), (), {"d"})


def test_an_a2_holds_only_what_evaluators_take(tmp_path):
    run(tmp_path, "d", format="a2")
    assert (tmp_path / "d.a1").read_text() == "T1\tGene 0 3\tAkt\n"
    assert [line[0] for line in (tmp_path / "d.a2").read_text().splitlines()] == [*"TTEEEM"]


def test_a_rerun_replaces_the_last_run_and_nothing_else(tmp_path):
    with OutputFolder(tmp_path, "a2") as out:
        out.add(replace(DOCUMENT, id="old/a"))
        out.add_file("scores.tsv", b"1")
    (tmp_path / ".stats_cache").touch()
    (tmp_path / "notes.md").touch()
    run(tmp_path, "b")
    assert contents(tmp_path).keys() == {"b.txt", "b.ann", "predictions.jsonl", "notes.md"}
    assert not (tmp_path / "old").exists()


@pytest.mark.parametrize("name", ["d.ann", "other.ann", "sub/x.jsonl.gz", "model.emdsl"])
def test_edited_and_foreign_files_are_never_lost(tmp_path, name):
    run(tmp_path, "d")
    write_atomically(tmp_path / name, b"mine")
    before = contents(tmp_path)
    with pytest.raises(DataError, match=name):
        OutputFolder(tmp_path).check()
    with pytest.raises(DataError):
        run(tmp_path, "e")
    assert contents(tmp_path) == before


def test_a_correction_made_during_the_run_is_kept(tmp_path):
    run(tmp_path, "d")
    with pytest.raises(DataError, match="changed"), OutputFolder(tmp_path) as out:
        out.add(DOCUMENT)
        (tmp_path / "d.ann").write_text("mine")
    assert (tmp_path / "d.ann").read_text() == "mine"


@pytest.mark.parametrize("source", ["out", "out/sub", "out/x.txt", "out/model.emdsl", "."])
def test_the_output_may_not_overlap_the_input(tmp_path, source):
    with OutputFolder(tmp_path / "out") as out:
        out.add_file("model.emdsl", b"model")
    (tmp_path / "out" / "sub").mkdir()
    with pytest.raises(DataError, match="overlaps"):
        OutputFolder(tmp_path / "out", inputs=[tmp_path / source]).check()


def test_odd_ids_stay_inside_the_folder(tmp_path):
    ids = ["../up", f"{tmp_path}/root", ".hidden", "a//b", "a\\b\0", "é" * 300, "10.1/x.y"]
    run(tmp_path / "out", *ids)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert sorted(d.id for d in read_annotated(tmp_path / "out")) == sorted(ids)


def test_nothing_is_written_through_a_link(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    run(tmp_path / "out")
    (tmp_path / "out" / "sub").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(DataError):
        run(tmp_path / "out", "sub/d")
    assert not contents(tmp_path / "elsewhere")


def test_two_documents_of_one_name_are_refused(tmp_path):
    with pytest.raises(DataError, match="two documents"):
        run(tmp_path, "d", "d")


def test_two_runs_cannot_share_a_folder(tmp_path):
    with OutputFolder(tmp_path), pytest.raises(DataError, match="another run"):
        run(tmp_path, "d")


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_run_stopped_at_any_step_mixes_nothing_and_can_be_repeated(
    tmp_path, monkeypatch, failure
):
    run(tmp_path / "whole", "b", "c")
    for stop in count():
        folder, steps = tmp_path / str(stop), count()
        run(folder, "a", "b", format="a2")
        old = contents(folder)

        def failing(method, steps=steps, stop=stop):
            def call(*args, **options):
                if next(steps) == stop:
                    raise failure
                return method(*args, **options)

            return call

        with monkeypatch.context() as patch:
            for owner, name in ((builtins, "open"), (os, "replace"), (Path, "unlink")):
                patch.setattr(owner, name, failing(getattr(owner, name)))
            try:
                run(folder, "b", "c")
            except (KeyboardInterrupt, DataError):
                pass
            else:
                if next(steps) <= stop:
                    break
        left, new = contents(folder), contents(tmp_path / "whole")
        assert left.items() <= old.items() or left.items() <= new.items()
        if left not in (old, new):
            with pytest.raises(DataError, match="stopped"):
                read_annotated(folder)
        run(folder, "b", "c")
        assert contents(folder) == new
    assert stop > 15


def test_corrections_win_and_only_unchanged_annotations_keep_their_confidence(tmp_path):
    run(tmp_path, "d", "deleted")
    for file in tmp_path.glob("deleted.*"):
        file.unlink()
    ann = tmp_path / "d.ann"
    ann.write_text(ann.read_text().replace("Bind:T2 Arg:T1", "Bind:T2"))
    (document,) = read_annotated(tmp_path)
    assert document.events[0].arguments == ()
    assert [event.confidence for event in document.events] == [None, None, 0.5]
    assert (document.attributes[0].source, document.mentions[1].source) == (None, "model")


def test_an_atomic_write_is_whole_or_absent_and_has_normal_permissions(tmp_path):
    path = tmp_path / "new" / "file"
    write_atomically(path, b"first")
    with pytest.raises(KeyboardInterrupt), open_atomically(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], b"first")
    (tmp_path / "plain").touch()
    assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode
    with pytest.raises(DataError, match="cannot write"):
        write_atomically(path / "below a file", b"")
