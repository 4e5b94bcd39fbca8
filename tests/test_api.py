import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin

import eventmine_dsl as emdsl
from eventmine_dsl.resources import TASKS

INPUT = TASKS / "example" / "input"
MARKED = "Overexpression of {Smad7|Protein} inhibited phosphorylation of {Akt|Protein}."
TEXT = emdsl.parse_markup(MARKED).text


def in_a_new_process(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()


def test_the_package_loads_only_what_is_used():
    code = "import sys; from eventmine_dsl import errors; print(*sys.modules)"
    assert not {"eventmine_dsl.api", "numpy", "lark"} & set(in_a_new_process(code))
    assert {"train", "predict", "Document"} <= set(dir(emdsl))
    assert not hasattr(emdsl, "nothing")


def test_from_a_saved_model_to_scores(example_model, example_model_file):
    gold = emdsl.read_corpus(INPUT)
    predicted = emdsl.predict(emdsl.load_model(example_model_file), gold)
    assert predicted == emdsl.predict(example_model, gold)
    assert emdsl.validate("example", predicted) == []
    score = emdsl.evaluate("example", gold, predicted).headline
    assert score.f > 80
    assert emdsl.compare("example", INPUT, predicted, gold).a == score


def test_one_text_gives_one_document_and_many_give_a_list(example_model):
    document, tally = emdsl.parse_markup(MARKED + " {Mice|Species} lived."), Counter()
    one = emdsl.predict(example_model, document, tally=tally)
    assert len(one.events) == 3
    assert tally["entities of the unknown type Species"] == 1
    many = emdsl.predict(example_model, iter(["No {marks|Protein} here.", document]))
    assert [(d.text, len(d.events)) for d in many] == [
        ("No {marks|Protein} here.", 0),
        (one.text, 3),
    ]
    assert emdsl.predict(example_model, []) == []


def test_missing_entities_and_wrong_settings_are_errors(example_model):
    with pytest.raises(emdsl.DataError, match=r"(?s)GOLD types.*parse_markup.*OPTIONAL"):
        emdsl.predict(example_model, TEXT)
    with pytest.raises(emdsl.TaskError, match="did you mean `Protein`"):
        emdsl.predict(example_model, TEXT, type_map={"Gene": "Protien"})
    with pytest.raises(emdsl.EmdslError, match="from 0 to 1"):
        emdsl.predict(example_model, emdsl.parse_markup(MARKED), threshold=50)


def test_a_document_draws_itself_with_its_text_as_text():
    html = emdsl.parse_markup("<b>{Akt|Protein}</b>")._repr_html_()
    assert "&lt;b&gt;Akt" in html
    assert "<b>Akt" not in html


def pipeline(model_file, label=None, **config):
    nlp = spacy.blank("en")
    if label:
        patterns = [{"label": label, "pattern": name} for name in ("Smad7", "Akt")]
        nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("eventmine", config={"model": str(model_file), **config})
    return nlp


def test_the_component_sets_events_that_are_saved_with_the_doc(example_model_file):
    nlp = pipeline(example_model_file, "GENE", label_map={"GENE": "Protein"})
    empty, doc, blank = nlp.pipe(["Nothing is named here.", TEXT, ""], batch_size=2)
    assert empty._.events == blank._.events == []
    assert doc._.events == nlp(TEXT)._.events
    outer = next(event for event in doc._.events if event["type"] == "Negative_regulation")
    spans = {a["role"]: doc.char_span(a["start"], a["end"]).text for a in outer["arguments"]}
    assert spans == {"Cause": "Overexpression", "Theme": "phosphorylation"}
    assert Doc(nlp.vocab).from_bytes(doc.to_bytes())._.events == doc._.events
    stored = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes())
    assert len(next(stored.get_docs(nlp.vocab))._.events) == 3


@pytest.mark.parametrize(("label", "way_out"), [(None, "doc.ents"), ("GENE", "label_map")])
def test_the_component_says_when_its_pipeline_gives_no_entities(example_model_file, label, way_out):
    with pytest.raises(emdsl.DataError, match=way_out):
        pipeline(example_model_file, label)(TEXT)


def test_spacy_finds_the_component_and_loads_no_more_of_the_package():
    code = "import spacy, sys; print(spacy.blank('en').has_factory('eventmine'), *sys.modules)"
    found, *modules = in_a_new_process(code)
    assert found == "True"
    assert {m for m in modules if "eventmine" in m} == {"eventmine_dsl", "eventmine_dsl.component"}


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL):
        exec(example, {})
    printed = capsys.readouterr().out
    assert "Phosphorylation {'Theme': 'Akt'}" in printed
    assert "Gene_expression expression [" in printed
