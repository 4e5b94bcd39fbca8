"""Model files: repeatable, safe when damaged, and tied to their parser."""

import io
import json
import os
import pickle
import random
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import spacy
from generated import SENTENCES, corpus, document, meaning, model, task
from spacy.training import Example

from eventmine_dsl import ModelError, archive, storage, training

FEW = [SENTENCES[name] for name in ("simple", "nested", "a hedge", "nothing")]


@pytest.mark.parametrize("configuration", ["default", "paper"])
def test_saving_changes_no_prediction(configuration, tmp_path):
    trained, documents = model(configuration), corpus(2, seed=50)
    storage.save(trained, tmp_path / "m.emdsl")
    loaded = storage.load(tmp_path / "m.emdsl")
    assert loaded.predict(documents, 0) == trained.predict(documents, 0)
    assert storage.dumps(loaded) == (tmp_path / "m.emdsl").read_bytes()


def test_another_process_with_another_hash_seed_gives_the_same_bytes(tmp_path):
    script = (
        "import sys, generated; from eventmine_dsl import storage; m = generated.model();"
        "storage.save(m, sys.argv[1]); print(m.predict(generated.corpus(1, seed=50), 0)[0].by_id)"
    )
    other = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "m.emdsl"],
        env={**os.environ, "PYTHONHASHSEED": "4321", "PYTHONPATH": str(Path(__file__).parent)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert (tmp_path / "m.emdsl").read_bytes() == storage.dumps(model())
    assert other.stdout.strip() == str(model().predict(corpus(1, seed=50), 0)[0].by_id)


@pytest.fixture(scope="module")
def saved():
    return storage.dumps(model(), with_bundled_parser=False)


def test_what_is_not_a_whole_zip_is_refused(saved):
    for data in (b"", b"GOLD Gene\n", pickle.dumps({}), archive.pack({}), saved[:999], saved[:-9]):
        with pytest.raises(ModelError, match="damaged"):
            storage.loads(data)


def test_a_flipped_bit_is_refused_or_changes_nothing(saved):
    rng, refused = random.Random(0), 0
    for place in [*rng.sample(range(len(saved)), 15), *rng.sample(range(-3000, 0), 15)]:
        data = bytearray(saved)
        data[place] ^= 1 << rng.randrange(8)
        try:
            assert storage.dumps(storage.loads(bytes(data)), with_bundled_parser=False) == saved
        except ModelError:
            refused += 1
    assert refused >= 15


def rezipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        for name, content in members.items():
            with file.open(name, "w") as member:
                member.write(content) if isinstance(content, bytes) else np.save(member, content)
    return buffer.getvalue()


def test_every_member_is_needed_and_in_its_own_shape(saved):
    members = archive.unpack(saved)
    for name, content in members.items():
        with pytest.raises(ModelError, match="is missing"):
            storage.loads(rezipped({k: v for k, v in members.items() if k != name}))
        if len(content):
            with pytest.raises(ModelError, match="damaged"):
                storage.loads(rezipped({**members, name: content[:-1]}))


def test_a_ranker_made_for_other_inputs_is_refused_on_loading():
    knowledge = model().knowledge
    for name, ranker in knowledge.rankers.items():
        narrower = replace(ranker.network, hidden=ranker.network.hidden[1:])
        rankers = {**knowledge.rankers, name: replace(ranker, network=narrower)}
        other = replace(model(), knowledge=replace(knowledge, rankers=rankers))
        with pytest.raises(ModelError, match="damaged"):
            storage.loads(storage.dumps(other, with_bundled_parser=False))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.update(format=storage.FORMAT + 1), "upgrade eventmine-dsl"),
        (lambda m: m["detectors"]["trigger"]["templates"].append("trigger.new"), "`trigger.new`"),
        (lambda m: m["detectors"].pop("hedge"), "damaged"),
        (lambda m: m["tables"].pop(), "damaged"),
        (lambda m: m.update(task=[]), "damaged"),
        (lambda m: m.update(parser="os"), "neither an installed spaCy pipeline"),
    ],
    ids=["newer", "unknown template", "no detector", "no table", "no task", "a module as parser"],
)
def test_a_manifest_that_does_not_fit_is_refused(saved, edit, message):
    members = archive.unpack(saved)
    edit(manifest := json.loads(members["model.json"]))
    with pytest.raises(ModelError, match=message):
        storage.loads(rezipped({**members, "model.json": json.dumps(manifest).encode()}))


def test_a_pickled_array_is_refused(saved):
    members = archive.unpack(saved)
    members["trigger/bias.npy"] = members["trigger/bias.npy"].astype(object)
    with pytest.raises(ModelError, match="allow_pickle"):
        storage.loads(rezipped(members))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A small spaCy pipeline with no tagger, and in another folder a model that uses it."""
    folder, nlp = tmp_path_factory.mktemp("private"), spacy.blank("en")
    spacy.util.fix_random_seed(0)
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    tree = {"heads": [1, 1, 1], "deps": ["nsubj", "ROOT", "dobj"]}
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("Akt binds p53"), tree)])
    nlp.meta["version"] = "1.0.0"
    nlp.to_disk(folder / "tiny")
    settings = f'set parser = "{(folder / "tiny").as_posix()}"', "set longest_path = 10"
    (folder / "models").mkdir()
    trained = training.train(task(*settings), corpus(5, FEW))
    storage.save(trained, folder / "models/m.emdsl")
    return folder


def test_any_spacy_pipeline_can_be_the_parser(project):
    loaded, unseen = storage.load(project / "models/m.emdsl"), document(FEW[:1], seed=99)
    assert loaded.parser.dependency_labels >= {"nsubj", "dobj"}
    assert meaning(loaded.predict([unseen])[0]) == meaning(unseen)


def test_a_model_moves_with_its_parser_and_hides_the_folders_above_them(project, tmp_path):
    manifest = archive.unpack((project / "models/m.emdsl").read_bytes())["model.json"]
    assert project.name not in manifest.decode()
    shutil.copy(project / "models/m.emdsl", tmp_path)
    with pytest.raises(ModelError, match="put its folder `tiny` beside the model"):
        storage.load(tmp_path / "m.emdsl")
    shutil.copytree(project / "tiny", tmp_path / "tiny")
    assert Path(storage.load(tmp_path / "m.emdsl").parser.name) == tmp_path.resolve() / "tiny"


def test_another_version_of_the_parser_is_refused(project, tmp_path):
    meta = shutil.copytree(project, tmp_path / "copy") / "tiny/meta.json"
    meta.write_text(json.dumps({**json.loads(meta.read_text()), "version": "2.0.0"}))
    with pytest.raises(ModelError, match=r"1\.0\.0, but this is .*2\.0\.0"):
        storage.load(tmp_path / "copy/models/m.emdsl")


def test_a_module_that_is_no_pipeline_is_refused_as_a_parser():
    with pytest.raises(ModelError, match="neither an installed spaCy pipeline"):
        training.train(task("set parser = os"), corpus(1, FEW))
