"""Weighting, covariate shift, stacking and dictionaries, as options of a task."""

from dataclasses import replace

import numpy as np
import pytest
from generated import SENTENCES, corpus, document, meaning, model, task

from eventmine_dsl import DataError, Document, TaskError, parse_markup, storage, training
from eventmine_dsl.features.dictionaries import dictionary_features
from eventmine_dsl.pipeline import given_part
from eventmine_dsl.text.parsers import StoredParser
from eventmine_dsl.text.tokens import tokenise

STAGES = ("trigger", "argument", "event", "hedge")
SHIFT = "set covariate_shift = true"
NAMES = ("simple", "nested", "a hedge", "numbered roles", "several events on a trigger", "nothing")
FEW = [SENTENCES[name] for name in NAMES]
# So that the argument and the multi-argument detectors have something to reject.
FEW += [
    ("Unlike {@|Gene} or {@|Drug}, {@|Gene} is {expressed|Expression}.", "4 Theme:3"),
    ("The {expression|Expression} of {@|Gene} was {inhibited|Decrease}.", "1 Theme:2; 3 Theme:a"),
    ("{@|Drug} {cut|Decrease} {@|Gene} {levels|Expression}.", "4 Theme:3; 2 Theme:a Cause:1"),
]
TARGET = corpus(3, [SENTENCES["a hedge"], SENTENCES["numbered roles"]], seed=50)
UNSEEN = document(FEW, seed=99)


def margins(trained):
    """By stage, the best margin of each of the instances in an unseen document."""
    asked = trained.analyse([given_part(trained.task, UNSEEN)])[1].asked
    return {stage: asked[stage][1].margins.max(axis=1).tolist() for stage in STAGES}


@pytest.mark.parametrize("base", ["", "import paper"], ids=["default", "paper"])
def test_weighting_and_covariate_shift_each_reach_all_four_detectors(base):
    found = [
        margins(training.train(task(base, weighting, shift), corpus(4, FEW), TARGET))
        for weighting in ("set weighting = false", "set weighting = true")
        for shift in ("set covariate_shift = false", SHIFT)
    ]
    for stage in STAGES:
        assert len({tuple(each[stage]) for each in found}) == 4, stage


def test_the_answers_and_the_order_of_the_target_change_nothing():
    shifted = task(SHIFT)
    bare = [given_part(shifted, d) for d in TARGET[::-1]]
    a, b = (training.train(shifted, corpus(3, FEW), target, "new") for target in (TARGET, bare))
    assert storage.dumps(a) == storage.dumps(b)


def test_a_large_target_is_sampled_and_the_model_records_it():
    target = (parse_markup(f"Sample {i} has {{KRT1|Gene}}.", str(i)) for i in range(1000))
    trained = training.train(task("import paper"), corpus(2, FEW), target, "new")
    adapted = storage.loads(storage.dumps(trained)).record.adapted_to
    assert (adapted.name, adapted.documents) == ("new", 1000)
    assert 0 < adapted.sampled <= 500
    assert model().record.adapted_to is None


def test_covariate_shift_says_that_it_needs_a_target_with_text():
    with pytest.raises(TaskError, match="--target"):
        training.train(task(SHIFT), corpus(1, FEW))
    with pytest.raises(DataError, match="has no text"):
        training.train(task(SHIFT), corpus(1, FEW), [Document("blank", " \n")])


def renamed(d):
    mentions = (replace(m, type="Product") if m.type == "Gene" else m for m in d.mentions)
    return replace(d, mentions=tuple(mentions))


def stacking_task(path, *more):
    lists = "GOLD Product, Drug\nPREDICTION @Event\nTRIGGERS Expression, Binding, Decrease"
    return task(
        f'set stacking = "{path}"', *more, base=f"import shared-task\nhedges Negation\n{lists}"
    )


@pytest.fixture(scope="module")
def stacked(tmp_path_factory):
    """Read back from its file, after the file of the model under it has gone."""
    under = tmp_path_factory.mktemp("stacking") / "under.emdsl"
    storage.save(model(), under)
    ours = stacking_task(under, 'set stacking_types = "Product=Gene"')
    data = storage.dumps(training.train(ours, map(renamed, corpus(4, FEW, seed=30))))
    under.unlink()
    return storage.loads(data)


def test_a_stacking_model_is_self_contained(stacked):
    assert stacked.task.options.stacking == ("under.emdsl",)
    assert meaning(stacked.predict([renamed(UNSEEN)])[0]) == meaning(renamed(UNSEEN))


def test_a_stacked_model_sees_our_entities_and_reaches_every_detector(stacked):
    judge = stacked.analyse([given_part(stacked.task, renamed(UNSEEN))])[1]
    for stage in STAGES:
        question, answer = judge.asked[stage]
        assert np.isin(question.place, judge.stacked[0][stage].place).any(), stage
        scores, judge.stacked = judge.stacked, []
        assert not np.allclose(judge.ask(question).margins, answer.margins), stage
        judge.stacked = scores


def test_models_with_one_parser_parse_once(stacked, monkeypatch):
    calls, parse = [], StoredParser.parse
    monkeypatch.setattr(StoredParser, "parse", lambda *given: calls.append(1) or parse(*given))
    stacked.predict([renamed(UNSEEN)])
    assert len(calls) == 1


def test_a_model_knows_the_documents_of_the_model_under_it(stacked):
    rewrapped = [replace(d, text=d.text.replace(" ", "\r\n")) for d in corpus(1)]
    assert stacked.trained_on([*rewrapped, UNSEEN, *corpus(1, FEW, seed=30)]) == ["d0", "d30"]


def test_a_misspelt_stacking_type_is_refused(tmp_path):
    storage.save(model(), tmp_path / "under.emdsl")
    ours = stacking_task(tmp_path / "under.emdsl", 'set stacking_types = "Product=Gen"')
    with pytest.raises(TaskError, match="did you mean `Gene`"):
        training.train(ours, map(renamed, corpus(1, FEW)))


@pytest.mark.parametrize(
    ("text", "covered"),
    [
        ("Cells Broke free and SPREADS.", "SPREADS"),
        ("They were breaking away from it.", "breaking away"),
        ("A break is not far away.", ""),
        ("We took a break\n\nAway from it.", ""),
        ("It was up-regulated, not up.", "up - regulated"),
        ("in the long run, not in the long term", "in the long run"),
    ],
)
def test_dictionaries_match_whole_entries_in_any_inflection(text, covered):
    listed = task('dictionary d = spread, "break away", "up-regulate", "in the long run"')
    tokens = tokenise([Document("d", text)])
    [(_, rows)] = dictionary_features(listed, tokens, np.arange(len(tokens)), "word")
    assert " ".join(tokens.words[i] for i in tokens.word[rows]) == covered


def test_a_dictionary_carries_what_was_learned_to_its_unseen_entries():
    inside = ["wibbed", "zorked", "flumped", "gracked", "snibbed", "plonked", "quaffed"]
    outside = ["darted", "moshed", "yelved", "tuxed", "hevved", "jinced", "ouzed"]
    sentences = [(f"{{@|Gene}} was {{{word}|Expression}} out.", "2 Theme:1") for word in inside]
    sentences += [(f"{{@|Gene}} was {word} out.", "") for word in outside]
    entries = ", ".join(f'"{word} out"' for word in inside)
    seen = [*sentences[:6], *sentences[7:13]]

    def lead_of_the_listed_word(*statements):
        trained = training.train(task(*statements), [document(seen, seed) for seed in range(2)])
        unseen = given_part(trained.task, document([sentences[6], sentences[13]], seed=99))
        findings, judge = storage.loads(storage.dumps(trained)).analyse([unseen])
        tokens, (question, answer) = findings.scene.tokens, judge.asked["trigger"]
        words = (tokens.words[i] for i in tokens.word[question.anchor])
        margin = dict(zip(words, answer.margins.max(axis=1), strict=True))
        return margin[inside[-1]] - margin[outside[-1]]

    assert lead_of_the_listed_word(f"dictionary made = {entries}") > lead_of_the_listed_word() + 0.3


def test_one_type_can_have_another_name_in_each_stacked_model(tmp_path):
    def lists(name):
        return f"GOLD {name}\nPREDICTION Expression\nTRIGGERS Expression\nROLES Theme"

    for name in "AB":
        sentence = (SENTENCES["simple"][0].replace("Gene", name), SENTENCES["simple"][1])
        storage.save(training.train(task(base=lists(name)), corpus(4, [sentence])), tmp_path / name)
    options = (
        f'set stacking = "{tmp_path}/A", "{tmp_path}/B"\nset stacking_types = "Gene=A", "Gene=B"'
    )
    top = training.train(task(options, base=lists("Gene")), corpus(4, [SENTENCES["simple"]]))
    judge = top.analyse([given_part(top.task, document([SENTENCES["simple"]], seed=99))])[1]
    assert [len(scores["argument"]) for scores in judge.stacked] == [1, 1]


def test_a_malformed_stacking_type_gets_a_message_even_with_no_stacking():
    with pytest.raises(TaskError, match="stacking_types"):
        training.train(task('set stacking_types = "Gene"'), corpus(1, FEW))


def test_covariate_shift_on_one_sentence():
    assert (
        training.train(
            task("import paper"), [document([SENTENCES["simple"]])], corpus(2)
        ).record.events
        == 1
    )


def test_a_target_without_the_given_entities_is_refused():
    with pytest.raises(DataError, match="GOLD"):
        training.train(task("import paper"), corpus(2, FEW), [Document("a", "KRT1 is expressed.")])
