"""What the detectors learn from small generated corpora, and what holds of all that they find."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from generated import PAPER, SENTENCES, corpus, document, meaning, model, task
from hypothesis import given, settings
from hypothesis import strategies as st

import eventmine_dsl
from eventmine_dsl import DataError, Document, Event, Mention, parse_markup, storage, training
from eventmine_dsl.annotations import MAX_DOCUMENT_CHARACTERS
from eventmine_dsl.detectors.gold import Gold
from eventmine_dsl.detectors.lexicon import look_up
from eventmine_dsl.detectors.loop import Learner
from eventmine_dsl.formats.standoff import format_a1_a2, format_ann
from eventmine_dsl.pipeline import given_part
from eventmine_dsl.text.tokens import tokenise

both_configurations = pytest.mark.parametrize("configuration", ["default", "paper"])
both_option_sets = pytest.mark.parametrize("options", ["", PAPER], ids=["default", "paper"])
SIMPLE, NESTED, NOTHING = (SENTENCES[name] for name in ("simple", "nested", "nothing"))


def errors(trained, documents):
    found = eventmine_dsl.validate(trained.task, documents)
    return [str(problem) for problem in found if problem.severity == "error"]


@both_configurations
@pytest.mark.parametrize("name", SENTENCES)
def test_each_kind_of_annotation_is_learned(name, configuration):
    unseen = document([SENTENCES[name]], seed=99)
    assert meaning(model(configuration).predict([unseen])[0]) == meaning(unseen)


@both_configurations
def test_prediction_does_not_depend_on_the_batch_or_on_the_answers(configuration):
    trained, documents = model(configuration), [*corpus(2, seed=50), Document("empty", "")]
    alone = [trained.predict([given_part(trained.task, d)], 0)[0] for d in documents]
    assert trained.predict(documents, 0) == alone
    assert trained.predict(documents[::-1], 0) == alone[::-1]


@both_configurations
def test_all_that_is_predicted_has_a_confidence(configuration):
    [found] = model(configuration).predict(corpus(1, seed=50), 0)
    assert found.events and found.attributes and found.relations
    for item in (*found.events, *found.attributes, *found.relations):
        assert 0 < item.confidence <= 1
        assert item.source == "model"


def test_no_threshold_drops_a_child_and_keeps_its_parent(example_model):
    documents = list(eventmine_dsl.read_corpus(example_model.task.options.input))[:6]
    everything = example_model.predict(documents, 0)
    nested = [
        (item.confidence, d.by_id[target].confidence)
        for d in everything
        for item, target in (
            *((e, target) for e in d.events for _, target in e.arguments),
            *((a, a.target) for a in d.attributes),
        )
        if isinstance(d.by_id[target], Event)
    ]
    assert nested and all(outer <= inner for outer, inner in nested)
    confidences = sorted(e.confidence for d in everything for e in d.events)
    for threshold in (*confidences[:: len(confidences) // 5], 1):
        kept = example_model.predict(documents, threshold)
        assert not errors(example_model, kept)
        assert sum(len(d.events) for d in kept) == sum(c >= threshold for c in confidences)


@both_option_sets
@pytest.mark.parametrize("size", [1, 5])
def test_a_few_documents_with_no_hedges_and_many_unused_declarations(size, options):
    sentences = [SIMPLE, NESTED, NOTHING] * (4 if size == 1 else 1)
    trained = training.train(task(options, "ROLES Unused"), corpus(size, sentences))
    unseen = document([SIMPLE, NESTED, NOTHING], seed=99)
    assert meaning(storage.loads(storage.dumps(trained)).predict([unseen])[0]) == meaning(unseen)


@both_option_sets
def test_one_sentence_is_enough_to_train_on(options):
    trained = training.train(task(options), [document([NESTED])])
    assert not errors(trained, trained.predict(corpus(1, seed=50), 0))


@both_option_sets
def test_a_type_and_a_hedge_seen_once_do_not_disturb_the_rest(options):
    rare = document([SENTENCES["a predicted entity"], SENTENCES["a hedge"]], seed=77)
    trained = training.train(task(options), [*corpus(5, [SIMPLE, NESTED, NOTHING]), rare])
    unseen = document([SIMPLE, NESTED, NOTHING], seed=99)
    assert meaning(trained.predict([unseen])[0]) == meaning(unseen)
    assert not errors(trained, trained.predict([rare], 0))


@both_option_sets
@pytest.mark.parametrize(
    ("lists", "sentence"),
    [
        ("GOLD Gene\nPREDICTION Death\nTRIGGERS Death", "no arguments"),
        ("PREDICTION Gene, Expression\nTRIGGERS Expression\nROLES Theme", "simple"),
        ("GOLD Gene, Drug, Treatment\nTRIGGERS Treatment\nROLES Theme", "a given trigger"),
        ("GOLD Gene\nrelation Part_of(Arg1: Gene, Arg2: Gene)", "a relation"),
        ("GOLD Gene\nhedges Mutant on Gene", "an entity's attribute"),
    ],
    ids=["no roles", "nothing given", "all given", "only relations", "only attributes"],
)
def test_tasks_that_leave_out_a_list(lists, sentence, options):
    sentences = [SENTENCES[sentence], NOTHING]
    trained = training.train(task(options, base=lists), corpus(12, sentences))
    unseen = document(sentences, seed=99)
    assert meaning(storage.loads(storage.dumps(trained)).predict([unseen])[0]) == meaning(unseen)


def test_a_corpus_with_nothing_to_learn_is_refused():
    with pytest.raises(DataError, match="no annotation that task"):
        training.train(task(), corpus(2, [NOTHING]))


ODD = [*"\n\r\t\0\f\x1c\x85\u2028\xa0\ufeff\u200b\u0301é😀遺-.(", "\r\n", "\n\n", "  ", ""]
PHRASES = ["KRT1 was turned", "up at night.", "MDM2 is not expressed", "binds to the tail of P53"]
PHRASES += ["Rats were dosed with", "blocked the induction of", "production", "apoptosis"]


@st.composite
def odd_documents(draw):
    """Known phrases with odd characters between their words, and entities anywhere."""
    words = " ".join(draw(st.lists(st.sampled_from(PHRASES), max_size=4))).split()
    gap = st.just(" ") | st.sampled_from(ODD)
    text = draw(gap) + "".join(word + draw(gap) for word in words)
    mentions = [
        ("Treatment" if word == "dosed" else "Gene", ((at, at + len(word)),))
        for word in ("KRT1", "MDM2", "P53", "dosed")
        if (at := text.find(word)) >= 0
    ]
    places = [i for i, character in enumerate(text) if character.isalnum()]
    for _ in range(draw(st.integers(0, 3)) if len(places) > 4 else 0):
        size = draw(st.sampled_from([2, 4]))
        ends = st.lists(st.sampled_from(places), min_size=size, max_size=size, unique=True)
        edges = sorted(draw(ends))
        spans = tuple((a, b + 1) for a, b in zip(edges[::2], edges[1::2], strict=True))
        mentions.append((draw(st.sampled_from(["Gene", "Drug"])), spans))
    mentions += mentions[: draw(st.integers(0, 1))]
    return Document("d", text, tuple(Mention(f"T{i}", *m) for i, m in enumerate(mentions, 1)))


@both_configurations
@settings(max_examples=40)
@given(odd_documents())
def test_predictions_on_odd_text_validate_and_survive_writing(configuration, tmp_path_factory, odd):
    trained = model(configuration)
    [found] = trained.predict([odd], 0)
    assert found.text == odd.text and found.mentions[: len(odd.mentions)] == odd.mentions
    assert not errors(trained, [found])
    a1, a2 = format_a1_a2(found)
    for files in ({"ann": format_ann(found)}, {"a1": a1, "a2": a2}):
        folder = tmp_path_factory.mktemp("odd")
        for suffix, content in {"txt": found.text, **files}.items():
            (folder / f"d.{suffix}").write_bytes(content.encode())
        assert not errors(trained, folder)
        [read] = eventmine_dsl.read_corpus(folder)
        assert read.by_id.keys() == found.by_id.keys()
        assert [e.arguments for e in read.events] == [e.arguments for e in found.events]
        assert len(read.attributes) == len(found.attributes)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_trigger_over_a_line_break_has_a_span_on_each_line(line_end):
    marked = f"In the liver and in the skin, {{KRT1|Gene}} was turned{line_end}up at night."
    [found] = model().predict([eventmine_dsl.parse_markup(marked)])
    trigger = found.mention_of(found.events[0].id)
    assert [found.text[start:end] for start, end in trigger.spans] == ["turned", "up"]


def test_a_document_past_the_limit_is_refused():
    with pytest.raises(DataError, match="over 2,000,000 characters"):
        model().predict([Document("long", "x" * (MAX_DOCUMENT_CHARACTERS + 1))])


def test_one_huge_token_does_not_hide_the_sentence_after_it():
    found = model().predict([document([("ACGT" * 25_000 + ".", ""), SIMPLE])])[0]
    assert [event.type for event in found.events] == ["Expression"]


@both_configurations
def test_a_sentence_of_500_entities_is_capped_and_the_caps_are_counted(configuration):
    crowded = document([("{@|Gene} interacts with " + ", ".join(["{@|Gene}"] * 500), "")])
    trained, tally = model(configuration), Counter()
    found = trained.predict([crowded], 0, tally)
    assert not errors(trained, found)
    assert len(found[0].events) < 500
    assert tally["cuts in sentences of over 200 tokens"] >= 5


@both_option_sets
def test_a_trigger_with_15_arguments_is_learned_without_trying_every_subset(options):
    def joining(count):
        themes = (f"Theme{i if i > 1 else ''}:{i + 1}" for i in range(1, count + 1))
        marked = f"The {{assembly|Binding}} of {', '.join(['{@|Gene}'] * count)} was seen."
        return marked, f"1 {' '.join(themes)}"

    tally, sentences = Counter(), [joining(15), joining(7), joining(2), NOTHING]
    trained = training.train(task(options), corpus(4, sentences), tally=tally)
    [found] = trained.predict([document([joining(15)], seed=99)])
    assert [len(event.arguments) for event in found.events] == [15]
    assert any(what.startswith("combinations dropped") for what in tally)


def test_a_lone_surrogate_is_just_another_character():
    [found] = model().predict([parse_markup("\ud800\n\n{KRT1|Gene} is expressed in the liver.")])
    assert [event.type for event in found.events] == ["Expression"]


def test_a_mention_past_the_end_of_its_text_is_refused():
    with pytest.raises(DataError, match="outside the text"):
        model().predict([Document("a", "abc", (Mention("T1", "Gene", ((1, 30),)),))])


def test_predicted_ids_avoid_the_given_ones():
    given = parse_markup("{KRT1|Gene} is expressed in the liver.")
    given = replace(given, mentions=(replace(given.mentions[0], id="E1"),))
    found = eventmine_dsl.predict(model(), given)
    assert found.events and not eventmine_dsl.validate(model().task, [found])


def test_counts_from_training_do_not_give_a_documents_own_answer_away():
    documents = corpus(32, [SIMPLE])
    gold = Gold(task(), tokenise(documents), documents)
    learner = Learner(gold, gold.tokens.document % 4, lambda stage: None, None)
    owner, key = np.arange(32), np.zeros(32, np.uint64)
    is_right = np.random.default_rng(0).random(32) < 0.5
    _, right = look_up(learner, "one common key", key, owner, lambda gold: is_right)
    assert set(right[is_right]) & set(right[~is_right])
