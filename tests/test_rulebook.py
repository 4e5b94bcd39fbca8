"""Rules together with SVMs, and the tools for writing them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console
from spelled import events

from eventmine_dsl import resources, rulebook, scoring, storage, training
from eventmine_dsl.errors import TaskError
from eventmine_dsl.formats.corpus import read_corpus
from eventmine_dsl.formats.markup import parse_markup
from eventmine_dsl.language import compile_task, load_task
from eventmine_dsl.reports.explain import explain
from eventmine_dsl.structure.validate import validate

SOURCE = (resources.TASKS / "example.task").read_text()
DECLARATIONS = SOURCE[: SOURCE.index("# Rules cover")]
CORPUS = read_corpus(resources.TASKS / "example" / "train").documents
NESTED = "{TNF|Protein} induces the phosphorylation of {Akt|Protein}."
INNER = "Phosphorylation:phosphorylation(Theme=Akt)"
OUTER = f"Positive_regulation:induces(Cause=TNF, Theme={INNER})"
ADD = """
dictionary verbs = express, expression, emit
rule made: add Gene_expression
  trigger = [lemma in verbs]
  Theme = >dobj | >prep >pobj | >compound | >nsubjpass
rule doubt: add Speculation
  trigger = [type=@Event]
  if >aux ["may"]
"""


def task(rules=""):
    return compile_task(DECLARATIONS + rules)


@pytest.fixture(scope="module")
def model():
    return training.train(task(), CORPUS)


@pytest.fixture(scope="module")
def advised():
    return training.train(task(ADD), CORPUS)


def predict(model, text, threshold=None):
    (document,) = model.predict([parse_markup(text)], threshold)
    assert validate(model.graph, document) == []
    return document


def shown(*parts):
    console = Console(width=200, markup=True)
    with console.capture() as capture:
        console.print(*parts)
    return capture.get()


def test_a_forced_event_survives_any_threshold_with_the_models_event_in_it(model):
    rules = """rule r: force Negative_regulation
      tokens = trigger:["induces"] ["the"] Theme:[type=@Event]\n"""
    assert events(predict(model, NESTED)) == [INNER, OUTER]
    document = predict(model.with_rules(task(rules)), NESTED, threshold=1)
    assert events(document) == [f"Negative_regulation:induces(Theme={INNER})", INNER]
    assert {(e.source, e.confidence) for e in document.events} == {("rule:r", 1), ("model", 1)}


def test_a_veto_takes_the_models_dependent_events_with_it(model):
    ruled = model.with_rules(task('rule r: veto @Event\n trigger = ["phosphorylation"]\n'))
    assert "phosphorylation" not in "".join(events(predict(ruled, NESTED, threshold=0)))


def test_a_veto_with_roles_holds_at_any_threshold(model):
    rules = 'rule r: veto @Regulation\n tokens = Cause:[] trigger:["induces"]\n'
    found = events(predict(model.with_rules(task(rules)), NESTED, threshold=0))
    assert INNER in found
    assert not any("induces(Cause=TNF" in event for event in found)


def test_rules_set_and_clear_the_models_hedges(model):
    text = NESTED.replace("induces", "did not induce")
    rules = "rule a: veto Negation\n trigger = [type=@Event]\n"
    rules += "rule b: force Speculation\n trigger = [type=@Regulation]\n"
    before, after = (predict(m, text).attributes for m in (model, model.with_rules(task(rules))))
    assert [(a.name, a.source) for a in before] == [("Negation", "model")]
    assert [(a.name, a.source) for a in after] == [("Speculation", "rule:b")]


def test_rules_that_match_nothing_change_nothing_and_their_dictionaries_are_no_features(model):
    rules = 'dictionary d = induces, Akt\nrule r: veto Binding\n trigger = [word in d] ["zzz"]\n'
    assert model.with_rules(task(rules)).predict(CORPUS) == model.predict(CORPUS)


def test_applied_rules_survive_saving(model):
    ruled = storage.loads(storage.dumps(model.with_rules(load_task("example"))))
    document = predict(ruled, "{A|Protein} dimerizes with {B|Protein}.")
    assert [(e.type, e.source) for e in document.events] == [("Binding", "rule:dimer")]


RULES = st.tuples(
    st.sampled_from(["force", "veto"]),
    st.sampled_from(
        [
            "@Regulation\n trigger = [pos=VERB]\n Theme = >_+ | <_\n Cause? = >nsubj",
            "Positive_regulation\n trigger = [type=@Event]\n Theme = (>_ | <_){1,2}",
            "Binding\n trigger = [pos=NOUN] [pos=ADP]?\n Theme+ = >_*",
            "Phosphorylation\n trigger = [pos=VERB]\n Theme = >_+\n Site? = >_+",
            "Residue\n trigger = [pos=NOUN, type!=Protein]+",
            "Gene_expression\n trigger = [lemma=/e/]",
            "Negation\n trigger = [type=@Event]\n unless >neg",
        ]
    ),
)


@settings(max_examples=15)
@given(st.lists(RULES, min_size=1, max_size=5), st.sampled_from([0, 0.5, 1]))
def test_any_rules_give_valid_output_that_does_not_depend_on_the_batch(model, rules, threshold):
    source = "".join(f"rule r{i}: {action} {body}\n" for i, (action, body) in enumerate(rules))
    ruled = model.with_rules(task(source))
    together = ruled.predict(CORPUS[:2], threshold)
    assert [validate(ruled.graph, document) for document in together] == [[], []]
    assert events(together[1]) == events(ruled.predict(CORPUS[1:2], threshold)[0])
    forced = (e for d in together for e in d.events if e.source != "model")
    assert all(event.confidence == 1 for event in forced)


def test_an_add_rule_is_evidence_that_the_svms_weigh(model, advised):
    text = "The cells emit {IL-2|Protein}."

    def confidence(of):
        found = (e for e in predict(of, text, 0).events if e.type == "Gene_expression")
        return max(((e.confidence, e.source) for e in found), default=(0, ""))

    assert confidence(model)[0] < confidence(advised)[0] < 1
    assert confidence(advised)[1] == "rule:made"
    assert "rule = made" in shown(*explain(advised, parse_markup(text)))


def test_an_add_rule_goes_beyond_the_structures_seen_in_training():
    rules = "rule r: add Binding\n trigger = [lemma=bind]\n Theme+ = >_+\n"
    text = "{A|Protein} binds {B|Protein}, {C|Protein}, {D|Protein} and {E|Protein}."
    trained = training.train(task(rules), CORPUS)
    assert max(map(len, trained.graph.structures["Binding"])) < 5
    findings, _ = trained.analyse([parse_markup(text)])
    assert (findings.combinations.links >= 0).sum(axis=1).max() == 5


def test_an_add_rule_that_no_svm_can_follow_is_warned_of(advised):
    rules = 'TRIGGERS Rare\nPREDICTION Rare\nrule r: add Rare\n trigger = ["induces"]\n'
    trained = training.train(task(rules), CORPUS[:4])
    (warning,) = rulebook.rule_warnings(trained)
    assert (warning.severity, "Rare" in warning.message) == ("warning", True)
    assert "Rare" not in {m.type for m in predict(trained, NESTED, 0).mentions}
    assert rulebook.rule_warnings(advised) == []


def test_a_model_keeps_its_add_rules_and_takes_no_others(advised):
    veto = 'rule v: veto Binding\n trigger = ["x"]\n'
    for source in (veto, veto + ADD):
        names = [rule.name for rule in advised.with_rules(task(source)).task.rules]
        assert names == ["doubt", "made", "v"]
    with pytest.raises(TaskError, match="not trained with the `add` rule `made`"):
        advised.with_rules(task(ADD.replace("emit", "make")))


def test_a_task_that_does_not_fit_is_refused(model):
    with pytest.raises(TaskError, match="does not fit the model: their GOLD types differ in Cell"):
        model.with_rules(task("GOLD Cell\n"))


def test_rules_alone_make_a_model_like_any_other():
    alone = storage.loads(storage.dumps(rulebook.rules_only(task(ADD))))
    document = predict(alone, "The cells may express {IL-2|Protein}.")
    assert events(document) == ["Gene_expression:express(Theme=IL-2) Speculation"]
    assert alone.predict([parse_markup("")])[0].events == ()
    with pytest.raises(TaskError, match="has no rules"):
        rulebook.rules_only(task())


def test_labels_that_the_parser_never_gives_are_errors(model):
    wrong = task("rule r: force Binding\n trigger = [tag=VERB]\n Theme = >nsubj:pass\n")
    tag, label = rulebook.check_rules(wrong)
    assert "tag `VERB`" in tag.message
    assert "`nsubjpass`" in label.hint
    assert label.location.source_line.strip() == "Theme = >nsubj:pass"
    for attempt in (model.with_rules, rulebook.rules_only, lambda t: training.train(t, CORPUS)):
        with pytest.raises(TaskError, match="nsubj:pass"):
            attempt(wrong)


def test_examples_are_tests():
    rules = """rule r: force Positive_regulation
      tokens = trigger:["raises"] Theme:[type=Binding]
      example "It raises {binding|Binding}."
      example "It raises binding."\n"""
    (failure,) = rulebook.check_rules(task(rules))
    assert failure.location.source_line.strip() == 'example "It raises binding."'
    assert "It [lemma=it, tag=PRP] <nsubj raises" in failure.hint


def test_a_lemma_matches_its_participles_but_not_its_relatives():
    rules = "rule r: force Residue\n trigger = [lemma=phosphorylate]\n"
    text = "It was phosphorylated by phosphorylating enzymes. Phosphorylation rose."
    document = predict(rulebook.rules_only(task(rules)), text)
    assert [*map(document.text_of, document.mentions)] == ["phosphorylated", "phosphorylating"]


def test_a_lemma_matches_regular_forms_that_the_lemmatiser_gets_wrong():
    rules = """dictionary d = mix, tomato, "sweet potato", leeks
rule r: force Residue\n trigger = [lemma in d]\n"""
    text = "They mixed the tomatoes with the sweet potatoes and the leeks in a mixer."
    document = predict(rulebook.rules_only(task(rules)), text)
    found = [*map(document.text_of, document.mentions)]
    assert found == ["mixed", "tomatoes", "sweet potatoes", "leeks"]


@pytest.mark.parametrize("name", ["example", "pc-rules"])
def test_the_bundled_rules_pass_their_examples(name):
    assert all(rule.examples for rule in load_task(name).rules)
    assert rulebook.check_rules(load_task(name)) == []


def test_the_manuals_rules_pass_their_examples():
    page = (resources.TASKS.parent / "docs" / "rules.md").read_text(encoding="utf-8")
    sources = re.findall(r"```task\n(.*?)```", page, re.DOTALL)
    assert sources
    assert [problem for s in sources for problem in rulebook.check_rules(compile_task(s))] == []


def test_the_table_counts_what_each_rule_earns(model):
    gold = predict(model, NESTED)
    rules = """
rule agrees: force Phosphorylation\n tokens = trigger:["phosphorylation"] ["of"] Theme:[]
rule harms: veto Positive_regulation\n trigger = ["induces"]
rule idle: veto Binding\n trigger = ["zzz"]
rule invents: force Negation\n trigger = [type=Phosphorylation]
"""
    table = rulebook.rule_table(model.with_rules(task(rules)), [gold, gold])
    assert [(r.rule, r.fired, r.right, r.overruled) for r in table.rows] == [
        ("agrees", 2, 2, 0),
        ("harms", 2, 0, 2),
        ("idle", 0, 0, 0),
        ("invents", 2, 0, 2),
    ]
    assert "never matched" in shown(table)


def test_explain_shows_paths_that_work_in_rules_and_text_as_text(model):
    ruled = model.with_rules(task('rule no: veto Positive_regulation\n trigger = ["induces"]\n'))
    text = shown(*explain(ruled, parse_markup(f"{NESTED} [red]See\x1b[0m."))).splitlines()
    lines = [line.strip() for line in text]
    path = lines[1 + next(i for i, s in enumerate(lines) if "Phosphorylation} to {Akt" in s)]
    rules = f'rule r: force Binding\n trigger = ["phosphorylation"]\n Theme = {path}\n'
    pasted = predict(rulebook.rules_only(task(rules)), NESTED)
    assert events(pasted) == ["Binding:phosphorylation(Theme=Akt)"]
    for expected in ("dropped; veto by rule no", "for: ", "no candidate: ", "[red]See\\x1b[0m"):
        assert expected in "\n".join(lines)


def test_pc_rules_extract_well_with_no_training(data):
    pc, gold = load_task("pc-rules"), read_corpus(data / "corpora" / "pc" / "train").documents[:60]
    row = scoring.headline(pc, gold, rulebook.rules_only(pc).predict(gold))
    assert row.f > 33 and row.precision > 60


def test_rules_on_entities_that_are_found_before_parsing():
    source = DECLARATIONS.replace("GOLD       Protein, Chemical", "OPTIONAL Protein\nGOLD Chemical")
    known = {d.text_of(m) for d in CORPUS for m in d.mentions if m.type == "Protein"}
    listed = ", ".join(f'"{name}"' for name in sorted({*known, "hedgehog"}))
    add = f"dictionary names = {listed}\nrule listed: add Protein\n trigger = [word in names]\n"
    text = "We saw that hedgehog binds STAT3 in the wing."

    def proteins(of):
        document = predict(of, text)
        return {document.text_of(m): m.source for m in document.mentions if m.type == "Protein"}

    trained = training.train(compile_task(source + add), CORPUS)
    assert proteins(trained) == {"hedgehog": "rule:listed", "STAT3": "rule:listed"}
    rules = 'rule no: veto Protein\n trigger = ["STAT3"]\n'
    rules += 'rule yes: force Protein\n trigger = ["the"] ["wing"]\n'
    ruled = trained.with_rules(compile_task(source + rules))
    assert proteins(ruled) == {"hedgehog": "rule:listed", "the wing": "rule:yes"}


def test_rules_work_with_the_papers_settings():
    rules = 'rule r: force Binding\n tokens = Theme:[] trigger:["meets"] Theme2:[]\n'
    trained = training.train(
        task(f"import paper\nset covariate_shift = false\n{ADD}{rules}"), CORPUS
    )
    text = "{A|Protein} meets {B|Protein} and the cells express {IL-2|Protein}."
    expected = {"Binding:meets(Theme=A, Theme2=B)", "Gene_expression:express(Theme=IL-2)"}
    assert expected <= {*events(predict(trained, text))}
    assert "force by rule r" in shown(*explain(trained, parse_markup(text)))
