"""What rules mean, with no SVMs."""

from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spelled import events, extract, found

ACTIVE = "{A|P} makes {B|P} and {C|P}", "nsubj:2 ROOT:0 dobj:2 cc:3 conj:3"
NESTED = (
    "{D|Drug} blocks induction of making of {B|P}",
    "nsubj:2 ROOT:0 dobj:2 prep:3 pobj:4 prep:5 pobj:6",
)
MAKING = 'rule making: force Make\n trigger = ["making"]\n Theme = >prep >pobj\n'
INDUCTION = 'rule up: force Up\n trigger = ["induction"]\n Theme: @Event = >prep >pobj\n'
BLOCKS = "rule down: force Down\n trigger = [lemma=block]\n Theme = >dobj\n Cause? = >nsubj\n"


def rule(head, *lines, name="r"):
    return "\n  ".join([f"rule {name}: {head}", *lines]) + "\n"


def places(rules, text):
    document = extract(rules, text)
    return [document.text_of(m) for m in document.mentions if m.type == "Place"]


@pytest.mark.parametrize(
    ("path", "themes"),
    [
        (">dobj", "B"),
        (">dobj >conj*", "BC"),
        (">dobj >conj+", "C"),
        (">nsubj | >dobj >conj", "AC"),
        (">_", "AB"),
        (">_{2}", "C"),
        (">_{1,2} [text=A|C]", "AC"),
        ('>dobj >cc ["AND"] <cc', "B"),
        (">_+ [dep!=conj, type=P]", "AB"),
        ("<_ >_", ""),
        (">dobj [type=Drug]", ""),
    ],
)
def test_a_role_line_gives_an_event_for_each_mention_that_its_path_reaches(path, themes):
    rules = rule("force Make", "trigger = [lemma=make, tag=/^V/, pos!=NOUN]", f"Theme = {path}")
    assert found(rules, *ACTIVE) == [f"Make:makes(Theme={name})" for name in themes]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["Theme+ = >_+"], ["Theme=A, Theme2=B, Theme3=C"]),
        (["Theme{2} = >_"], ["Theme=A, Theme2=B"]),
        (["Theme{2} = >_+"], []),
        (["Theme = >nsubj", "Theme2 = >dobj >conj*"], ["Theme=A, Theme2=B", "Theme=A, Theme2=C"]),
        (["Theme = >_", "Theme2 = >_"], ["Theme=A, Theme2=B"]),
        (["Theme = >nsubj", "Theme2? = >prep"], ["Theme=A"]),
        (["Theme = >nsubj", "Theme2? = >dobj"], ["Theme=A, Theme2=B"]),
        (["Theme = >nsubj", "if >dobj >conj", "unless >neg"], ["Theme=A"]),
        (["Theme = >nsubj", "unless >dobj [type=P]"], []),
    ],
)
def test_counts_and_guards(lines, expected):
    rules = rule("force Bind", "trigger = [lemma=make]", *lines)
    assert found(rules, *ACTIVE) == [f"Bind:makes({arguments})" for arguments in expected]


def test_a_path_reaches_a_name_of_several_words_and_the_mentions_around_the_token():
    rules = rule("force Make", "trigger = [lemma=make]", "Theme = >dobj")
    text = "it makes {NF-kappa B (p65)|P}"
    assert found(rules, text, "nsubj:2 ROOT:0 dobj:2") == ["Make:makes(Theme=NF-kappa B (p65))"]


@pytest.mark.parametrize(
    ("sequence", "expected"),
    [
        ('Theme:[type=P] trigger:["binds"] ["to"] Theme2:[type=P]', ["Theme=B 2, Theme2=C-1"]),
        ('trigger:["binds"] []* Theme:[type=P]', ["Theme=C-1", "Theme=D"]),
        ('trigger:["binds"] []? Theme:[]', ["Theme=C-1"]),
        ('Theme:[type=P]+ trigger:["binds"]', ["Theme=A, Theme2=B 2"]),
        ('Theme:[type=P]? Theme2:[type=P] trigger:["binds"]', ["Theme=A, Theme2=B 2"]),
        ('trigger:["binds"] ["to"] [type=P] ["or"] Theme:[type=P]', ["Theme=D"]),
        ('trigger:["binds"] Theme:[type=P]', []),
    ],
)
def test_token_rules(sequence, expected):
    text = "{A|P} {B 2|P} binds to {C-1|P} or {D|P} now. Then {E|P} came."
    rules = rule("force Bind", f"tokens = {sequence}")
    assert found(rules, text) == [f"Bind:binds({arguments})" for arguments in expected]


def test_a_word_that_the_tokeniser_splits_is_one_trigger():
    rules = rule("force Up", "trigger = [lemma=up-regulate|regulate]", "Theme = >dobj")
    tree = "nsubj:4 advmod:4 punct:4 ROOT:0 dobj:4"
    assert found(rules, "it Up-regulates {B|P}", tree) == ["Up:Up-regulates(Theme=B)"]


def test_dictionaries_match_phrases_in_any_case_and_the_longest_wins():
    rules = 'dictionary d = tail, "Tail Domain", "N-terminal tail"\n'
    rules += rule("force Place", "trigger = [lemma in d, type!=@Entity]")
    text = "The tail domains, an N-terminal TAIL, the {tail protein|P} and one tail. Domain two."
    assert places(rules, text) == ["tail domains", "N-terminal TAIL", "tail"]


def test_a_repeated_trigger_takes_all_it_can():
    rules = rule("force Place", "trigger = [text=/^[A-Z]$/]+")
    assert places(rules, "see A B C or D") == ["A B C", "D"]


@pytest.mark.parametrize("order", list(permutations([MAKING, INDUCTION, BLOCKS])))
def test_rules_take_each_others_events_in_any_order(order):
    rules = "".join(text.replace("rule ", f"rule r{i}_") for i, text in enumerate(order))
    document = extract(rules, *NESTED)
    assert events(document) == [
        "Down:blocks(Cause=D, Theme=Up:induction(Theme=Make:making(Theme=B)))",
        "Make:making(Theme=B)",
        "Up:induction(Theme=Make:making(Theme=B))",
    ]
    sources = {e.type: (e.source.split("_")[1], e.confidence) for e in document.events}
    assert sources == {"Down": ("down", 1), "Up": ("up", 1), "Make": ("making", 1)}


def test_a_veto_beats_a_force_and_takes_the_dependants_with_it():
    veto = rule("veto Up", 'trigger = ["induction"]')
    document = extract(MAKING + INDUCTION + BLOCKS + veto, *NESTED)
    assert events(document) == ["Make:making(Theme=B)"]
    assert {m.type for m in document.mentions} == {"Drug", "P", "Make"}


def test_a_veto_with_roles_drops_only_the_events_with_those_arguments():
    force = rule("force Up", "trigger = [lemma=make]", "Theme = >dobj >conj*", "Cause = >nsubj")
    veto = rule("veto @Event", "trigger = [lemma=make]", "Theme = >dobj >conj", name="v")
    assert found(force + veto, *ACTIVE) == ["Up:makes(Cause=A, Theme=B)"]


def test_nothing_rests_on_a_vetoed_mention():
    rules = rule("force Place", 'trigger = ["tail"]', name="a")
    rules += rule("force Place", 'tokens = [type=Place] ["or"] trigger:[]', name="b")
    assert places(rules, "the tail or head") == ["tail", "head"]
    assert places(rules + rule("veto Place", 'trigger = ["tail"]'), "the tail or head") == []


def test_no_veto_drops_a_given_mention():
    rules = rule("veto P | Place", "trigger = []", name="v")
    rules += rule("force Make", "trigger = [lemma=make]", "Theme = >dobj")
    assert found(rules, *ACTIVE) == ["Make:makes(Theme=B)"]


def test_a_signature_beats_a_force():
    rules = rule("force Make", "trigger = [lemma=make]", "Theme? = >prep")
    assert found(rules, *ACTIVE) == []


def test_a_trigger_found_by_type_keeps_it_and_a_bare_one_stands_if_it_may():
    rules = rule("add Up", "trigger = [lemma=make]", name="a")
    rules += rule("add Grow", 'trigger = ["and"]', name="b")
    rules += rule("add Down", 'trigger = ["and"]', name="c")
    rules += rule("add Up | Down", "trigger = [type=Up | Down]", "Theme = >dobj")
    assert found(rules, *ACTIVE) == ["Grow:and()", "Up:makes(Theme=B)"]


def test_a_guard_sees_the_events_of_later_rounds():
    unless = rule(
        "force Down", 'trigger = ["blocks"]', "Theme = >_+ [text=B]", "unless >dobj [type=Up]"
    )
    assert found(unless, *NESTED) == ["Down:blocks(Theme=B)"]
    assert not any("Down" in event for event in found(unless + MAKING + INDUCTION, *NESTED))


def test_sites_pair_with_the_theme_of_their_number():
    rules = rule("force Place", "trigger = [word=head|tail]", name="place")
    rules += rule(
        "force Bind",
        'tokens = Site2:[type=Place] Theme:[type=P] trigger:["binds"] Theme2:[type=P] Site:[]',
    )
    assert found(rules, "head {A|P} binds {B|P} tail") == [
        "Bind:binds(Site2=head, Site=tail, Theme=A, Theme2=B)"
    ]


def test_hedges_are_set_and_cleared():
    rules = MAKING + INDUCTION + rule("force Not", "trigger = [type=@Event]", name="all")
    rules += rule("veto Not", 'trigger = ["making"]', name="but")
    rules += rule("force Sure(High)", "trigger = [type=Up]", "if <dobj", name="high")
    rules += rule("force Sure(Low)", "trigger = [type=Up]", name="low")
    rules += rule("veto Sure(Low)", "trigger = []", name="never")
    document = extract(rules, *NESTED)
    assert events(document)[1] == "Up:induction(Theme=Make:making(Theme=B)) Not Sure=High"
    assert {a.source for a in document.attributes} == {"rule:all", "rule:high"}


def test_triggers_that_take_each_other_make_no_cycle():
    rules = rule("force Up", "trigger = [word=a|b]", "Theme = >_ | <_")
    assert found(rules, "a b {C|P}", "ROOT:0 dep:1 dep:2") == [
        "Up:a(Theme=Up:b(Theme=C))",
        "Up:b(Theme=C)",
    ]


def test_nested_repetition_cannot_blow_up():
    path = "(>_ | <_)"
    for count in ["{99}", "*", "+", "{1,100}"] * 4:
        path = f"({path}{count})"
    rules = rule("force Make", 'trigger = ["top"]', f"Theme = {path} [text=Z]")
    tree = " ".join(f"dep:{head}" for head in range(82))
    assert found(rules, "top " + "of " * 80 + "{Z|P}", tree) == ["Make:top(Theme=Z)"]


def test_a_flood_of_matches_is_cut_short_and_counted():
    sequence = " []* ".join(['trigger:["go"]', *["Theme:[type=P]"] * 8])
    tally = Counter()
    document = extract(rule("force Bind", f"tokens = {sequence}"), "go" + " {a|P}" * 60, "", tally)
    assert 0 < len(document.events) <= 500
    assert any("matches dropped" in what for what in tally)


def _repeat(parts):
    (text, step), least, more = parts

    def walk(tree, at):
        for _ in range(least):
            at = step(tree, at)
        for _ in range(len(tree) if more is None else more):
            at = at | step(tree, at)
        return at

    return f"({text}){{{least},{'' if more is None else max(least + more, 1)}}}", walk


def _edge(name):
    def walk(tree, at):
        edges = [(head, i) for i, (s, head) in enumerate(tree) if i and name[1] in (s, "_")]
        return {b for a, b in (edges if name[0] == ">" else (e[::-1] for e in edges)) if a in at}

    return name, walk


PATHS = st.recursive(
    st.sampled_from([">a", ">b", "<a", "<b", ">_", "<_"]).map(_edge),
    lambda inner: st.one_of(
        st.tuples(inner, st.integers(0, 3), st.none() | st.integers(1, 3)).map(_repeat),
        st.tuples(inner, inner).map(
            lambda p: (f"({p[0][0]}) ({p[1][0]})", lambda t, at: p[1][1](t, p[0][1](t, at)))
        ),
        st.tuples(inner, inner).map(
            lambda p: (f"{p[0][0]} | {p[1][0]}", lambda t, at: p[0][1](t, at) | p[1][1](t, at))
        ),
    ),
    max_leaves=5,
)
TREES = st.tuples(*(st.tuples(st.sampled_from("ab"), st.integers(0, i)) for i in range(6)))


@given(PATHS, TREES)
def test_paths_reach_what_a_plain_walk_reaches(path, edges):
    (text, walk), tree = path, [("ROOT", -1), *edges]
    rules = rule("force Make", "trigger = [word=/^w/]", f"Theme = {text}")
    words = " ".join(f"{{w{i}|P}}" for i in range(7))
    expected = [f"Make:w{a}(Theme=w{b})" for a in range(7) for b in sorted(walk(tree, {a}))]
    assert found(rules, words, " ".join(f"{s}:{head + 1}" for s, head in tree)) == expected
