"""The scorer's rules on small documents, including those that no conformance case reaches."""

import csv
import io
import json
from dataclasses import replace
from itertools import permutations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from eventmine_dsl.annotations import (
    MAX_NESTING,
    Argument,
    Attribute,
    Document,
    Equivalence,
    Event,
    Mention,
    Relation,
)
from eventmine_dsl.errors import DataError
from eventmine_dsl.options import Options
from eventmine_dsl.scoring import calibration_error, compare, curve, evaluate, headline, judge
from eventmine_dsl.scoring.tables import to_json, to_table, to_tsv
from eventmine_dsl.task import Alias, Hedge, Slot, Subtask, Task

PLAIN = Task(
    "plain",
    gold=("Gene",),
    prediction=("Part", "Bind", "Up"),
    triggers=("Bind", "Up"),
    roles=("Theme", "Cause", "Site"),
    numbered=("Theme", "Site"),
    hedges={"Not": Hedge(("Bind", "Up")), "Level": Hedge(("Up", "Gene"), ("low", "high"))},
    relations={"In": (Slot("From", ("Part", "Bind")), Slot("To", ("Gene",)))},
)
FREE = replace(
    PLAIN, paired={"Site": "Theme"}, nested_roles=("Theme",), aliases=(Alias("Cause2", "Cause"),)
)
POSITIONAL = replace(FREE, options=Options(matching="positional"))
both_matchings = pytest.mark.parametrize("task", [FREE, POSITIONAL], ids=["free", "positional"])

TEXT = "aa bb cc dd then strongly binds and so raises it at head or tail"
GENES = "T1 Gene 0 2; T2 Gene 3 5; T3 Gene 6 8; T4 Gene 9 11"
REST = "T5 Bind 26 31; T6 Up 39 45; T7 Part 52 56; T8 Part 60 64"


def document(lines, mentions=f"{GENES}; {REST}", text=TEXT, name="d", a1="T1 T2 T3 T4"):
    """Annotations as in standoff, divided by semicolons. `@0.5` at the end is a confidence."""
    parts = {kind: [] for kind in "TERA*"}
    for line in filter(str.strip, f"{mentions};{lines}".split(";")):
        line, _, confidence = line.partition("@")
        extra = {"confidence": float(confidence), "source": "model"} if confidence else {}
        id_, head, *rest = line.split()
        arguments = tuple(Argument(*word.split(":")) for word in rest if ":" in word)
        if id_[0] == "T":
            item = Mention(id_, head, (tuple(map(int, rest)),), **extra)
        elif id_[0] == "E":
            item = Event(id_, *head.split(":"), arguments, **extra)
        elif id_[0] == "R":
            item = Relation(id_, head, arguments, **extra)
        elif id_[0] == "A":
            item = Attribute(id_, head, *rest, **extra)
        else:
            item = Equivalence(head, tuple(rest))
        parts[id_[0]].append(item)
    *annotations, classes = map(tuple, parts.values())
    return Document(name, text, *annotations, equivalences=classes, a1_ids=frozenset(a1.split()))


def counts(task, gold, answer, name="TOTAL", **which):
    gold, answer = (document(d) if isinstance(d, str) else d for d in (gold, answer))
    return evaluate(task, [gold], [answer]).row(name, **which).counts


HIT, MISS = (1, 1, 1, 1), (1, 0, 1, 0)


@pytest.mark.parametrize(
    ("task", "text", "trigger", "other", "window"),
    [
        (FREE, "a strong induction of p53", "induction", "p53", "strong induction of"),
        (FREE, "IL-2 expression, which", "expression", "IL-2", " expression,"),
        (FREE, "the TNF-induced x", "induced", "TNF", "-induced x"),
        (FREE, "p53 was overexpressed (see text)", "expressed", "p53", "overexpressed (see"),
        (FREE, "a p53binds to\nit now", "binds", "p53", "binds to"),
        (POSITIONAL, "a p53binds to\nit now", "binds", "p53", "3binds to\nit"),
    ],
)
def test_a_trigger_may_lie_anywhere_in_the_window(task, text, trigger, other, window):
    def span(word):
        return text.index(word), text.index(word) + len(word)

    def with_trigger(start, end):
        mentions = "T1 Gene {} {}; T2 Up {} {}".format(*span(other), start, end)
        return document("E1 Up:T2 Theme:T1", mentions, text, a1="T1")

    gold = with_trigger(*span(trigger))
    accepted = [n for n in range(len(text)) if judge(task, gold, with_trigger(n, n + 1)).right]
    assert accepted == list(range(*span(window)))
    assert counts(task, gold, with_trigger(*span(window))) == HIT
    assert counts(task, gold, with_trigger(*span(window)), criterion="strict") == MISS


@pytest.mark.parametrize(
    ("gold", "answer", "declared", "undeclared"),
    [
        ("Theme:T1 Cause:T2", "Cause2:T2 Theme:T1", HIT, MISS),
        ("Theme:T1 Theme2:T2 Site:T7", "Theme:T2 Theme2:T1 Site2:T7", HIT, HIT),
        ("Theme:T1 Theme2:T2 Site:T7", "Theme:T1 Theme2:T2 Site2:T7", MISS, HIT),
        ("Theme:T1 Site:T7", "Theme1:T1 Site:T7", MISS, HIT),
        ("Site:T7", "Site:T7", HIT, HIT),
        ("Site:T7", "Site:T8", MISS, MISS),
        ("Theme:T1", "Theme:T1 Theme:T1", HIT, HIT),
        ("Theme:T1", "Theme:T1 Theme2:T1", MISS, MISS),
    ],
)
def test_aliases_and_pairs_hold_only_where_declared(gold, answer, declared, undeclared):
    gold, answer = f"E1 Bind:T5 {gold}", f"E1 Bind:T5 {answer}"
    assert counts(FREE, gold, answer) == counts(POSITIONAL, gold, answer) == declared
    assert counts(PLAIN, gold, answer) == undeclared


def test_with_nothing_declared_every_role_counts_at_every_depth():
    gold = "E1 Bind:T5 Theme:T1 Site:T7; E2 Up:T6 Theme:E1; A1 Not E1"
    answer = gold.replace("Site:T7", "Site:T8")
    assert counts(FREE, gold, answer) == (3, 2, 3, 2)
    assert counts(FREE, gold, answer, criterion="strict") == (3, 0, 3, 0)
    assert counts(PLAIN, gold, answer) == (3, 0, 3, 0)


def test_positional_matching_sorts_before_it_applies_equivalences():
    gold = "* Equiv T1 T2 T4; E1 Bind:T5 Theme:T1 Theme2:T3"
    assert counts(POSITIONAL, gold, "E1 Bind:T5 Theme:T3 Theme2:T2") == HIT
    assert counts(POSITIONAL, gold, "E1 Bind:T5 Theme:T4 Theme2:T3") == MISS
    assert counts(FREE, gold, "E1 Bind:T5 Theme:T4 Theme2:T3") == HIT


def test_positional_matching_merges_by_trigger_id():
    answer = "T9 Up 39 45; E1 Up:T6 Theme:T2; E2 Up:T6 Theme:T2; E3 Up:T9 Theme:T2"
    assert counts(POSITIONAL, "E1 Up:T6 Theme:T1", answer) == (1, 0, 2, 0)
    assert counts(FREE, "E1 Up:T6 Theme:T1", answer) == MISS


def test_positional_matching_skips_a_document_with_nothing_given():
    gold, answer = document("", "", a1=""), document("E1 Up:T6", REST, a1="")
    assert headline(POSITIONAL, [gold], [answer]).answer == 0
    assert headline(POSITIONAL, [gold], [answer]).f == 0
    assert headline(replace(POSITIONAL, gold=()), [gold], [answer]).answer == 1
    assert headline(FREE, [gold], [answer]).answer == 1
    assert headline(FREE, [gold], [gold]).f == 100


@both_matchings
@pytest.mark.parametrize("predicted", [False, True])
def test_an_answer_with_its_own_ids_matches_any_member_of_a_class(task, predicted):
    if predicted:
        task = replace(task, gold=(), prediction=("Gene", *task.prediction))
    gold = "* Equiv T1 T2; E1 Bind:T5 Theme:T1 Theme2:T3"
    mentions = "T1 Bind 26 31; T2 Gene 6 8; T3 Gene 3 5; T4 Gene 9 11"
    assert counts(task, gold, document("E1 Bind:T1 Theme:T2 Theme2:T3", mentions, a1="")) == HIT
    assert counts(task, gold, document("E1 Bind:T1 Theme:T2 Theme2:T4", mentions, a1="")) == MISS


def test_variants_of_a_given_entity_are_duplicates():
    gold, answer = "* Equiv T1 T2; E1 Up:T6 Theme:T3", "E1 Up:T6 Theme:T1; E2 Up:T6 Theme:T2"
    assert counts(FREE, gold, answer) == counts(FREE, gold, document(answer, a1="")) == MISS
    assert counts(FREE, gold, document(answer, a1="T3 T4")) == (1, 0, 2, 0)


def test_soft_entities():
    gold, answer = "E1 Up:T6 Theme:T1 Site:T7", "T9 Part 49 56; E1 Up:T6 Theme:T1 Site:T9"
    soft = replace(FREE, options=Options(soft_entities=True))
    assert counts(FREE, gold, answer) == counts(soft, gold, answer, criterion="strict") == MISS
    assert counts(soft, gold, answer) == counts(POSITIONAL, gold, answer) == HIT


def test_a_subtask_merges_the_events_that_it_makes_identical():
    task = replace(FREE, subtasks=(Subtask("full"), Subtask("core", ("Theme",), ("events",))))
    gold = "E1 Up:T6 Theme:T1 Site:T7; E2 Up:T6 Theme:T1 Site:T8; A1 Not E1"
    assert counts(task, gold, "E1 Up:T6 Theme:T1") == (3, 0, 1, 0)
    assert counts(task, gold, "E1 Up:T6 Theme:T1", subtask="core") == HIT


@given(st.lists(st.sampled_from([(0, 1), (2, 3), (4, 5), (6, 7), (2, 5)]), min_size=3, max_size=3))
def test_arguments_pair_off_one_to_one_where_windows_overlap(spans):
    def event(spans):
        mentions = ";".join(f"T{n} Part {start} {end}" for n, (start, end) in enumerate(spans))
        lines = "T9 Up 10 11; E1 Up:T9 Theme:T0 Theme2:T1 Theme3:T2"
        return document(lines, mentions, "a b c d . e", a1="")

    task = replace(FREE, options=Options(soft_entities=True))
    gold, windows = event([(0, 1), (4, 5), (6, 7)]), [(0, 3), (2, 6), (5, 8)]
    possible = any(
        all(w[0] <= s[0] and s[1] <= w[1] for s, w in zip(order, windows, strict=True))
        for order in permutations(spans)
    )
    assert bool(judge(task, gold, event(spans)).right) == possible


@both_matchings
def test_deep_and_wide_events_do_not_explode(task):
    def tower(bottom):
        lines = [f"E1 Bind:T5 Theme:{bottom}"]
        for depth in range(2, MAX_NESTING + 1):
            themes = " ".join(f"Theme{n}:E{depth - 1}" for n in range(15))
            lines.append(f"E{depth} Up:T6 {themes}")
        return ";".join(reversed(lines))

    assert counts(task, tower("T1"), tower("T1")) == (MAX_NESTING,) * 4
    assert counts(task, tower("T1"), tower("T2")) == (MAX_NESTING, 0, MAX_NESTING, 0)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([document("E1 Up:T6 Theme:E2; E2 Up:T6 Theme:E1")], "cycle"),
        ([document("E1 Up:T6 Theme:T99")], "T99, which is undefined"),
        ([document("", text=TEXT.replace("bb", "b"))], "differs from gold's, first at offset 4"),
        ([document(""), document("")], "several answer documents"),
    ],
)
def test_answers_that_cannot_be_scored_are_refused(answers, message):
    with pytest.raises(DataError, match=message):
        evaluate(FREE, [document("")], answers)


def test_missing_unexpected_and_undeclared_are_reported():
    gold = [document("E1 Up:T6 Theme:T1; A1 Odd E1", name=name) for name in "ab"]
    scores = evaluate(FREE, gold, [document("E1 Up:T6 Theme:T1", name=name) for name in "cb"])
    assert scores.headline.counts == (2, 1, 1, 1)
    assert (scores.missing, scores.unexpected) == (("a",), ("c",))
    assert scores.undeclared == {"gold": {"Odd": 2}, "answer": {}}


@both_matchings
def test_valued_attributes_match_on_name_and_value(task):
    gold = "* Equiv T1 T2; E1 Up:T6 Theme:T1; A1 Level E1 low; A2 Level T1 high"
    answer = "E1 Up:T6 Theme:T1; A1 Level E1 high; A2 Level T2 high; A3 Level T3 high"
    assert counts(task, gold, answer, "Level") == (2, 1, 3, 1)


@both_matchings
def test_relations_are_scored_apart_and_see_only_an_events_trigger(task):
    gold = "E1 Bind:T5 Theme:T1; R1 In From:E1 To:T2; R2 In From:T7 To:T1"
    answer = "T9 Bind 17 31; E1 Bind:T9 Theme:T3; R1 In To:T2 From:E1; R2 In From:T1 To:T7"
    assert counts(task, gold, answer, "In") == (2, 1, 2, 1)
    assert counts(task, gold, answer, "RELATIONS", criterion="strict") == (2, 0, 2, 0)
    assert counts(task, gold, answer) == MISS


@pytest.mark.parametrize(
    ("mentions", "a1", "supplied", "total"),
    [
        (f"{GENES}; T7 Part 52 56", "T1 T2 T3 T4", {"Gene": 4}, (2, 1, 1, 1)),
        (f"{GENES}; T7 Part 52 56", "", {"Gene": 4}, (2, 1, 1, 1)),
        ("T9 Gene 0 2; T7 Part 52 55 @0.9", "", {"Gene": 1}, (2, 0, 1, 0)),
        ("T1 Gene 0 2 @0.9; T2 Gene 3 4 @0.9", "", {}, (6, 1, 2, 1)),
        ("T1 Gene 0 2; T2 Gene 3 4", "", {}, (6, 1, 2, 1)),  # T1 has gold's id by chance
    ],
)
def test_supplied_entities_are_not_passed_off_as_found(mentions, a1, supplied, total):
    task = replace(FREE, gold=(), optional=("Gene",))
    scores = evaluate(task, [document("")], [document("", mentions, a1=a1)])
    assert scores.supplied == supplied
    assert scores.row("ENTITIES").counts == total
    assert scores.headline.gold == 0


def test_judge():
    task = replace(FREE, subtasks=(Subtask("1", ("Theme",), ("events",)),))
    gold = document("E7 Up:T6 Theme:T1; E8 Up:T6 Theme:T2; A7 Not E7; R7 In From:T7 To:T1")
    answer = document(
        "E1 Up:T6 Theme:T1 Site:T7; E2 Up:T6 Theme:T1; E3 Up:T6 Theme:T3; E4 Up:T6 Theme:T3;"
        "A1 Not E2; A2 Odd E1; R1 In From:T8 To:T1"
    )
    verdict = judge(task, gold, answer)
    assert (verdict.right, verdict.wrong) == ({"E1", "E2", "A1"}, {"E3", "E4", "R1"})
    assert (verdict.found, verdict.missed) == ({"E7", "A7"}, {"E8", "R7"})
    assert (verdict.uncounted_answers, verdict.uncounted_gold) == ({"A1", "A2", "R1"}, {"A7", "R7"})
    assert verdict.duplicates == {"E2": "E1", "E4": "E3"}
    assert verdict.matches["E2"] == ("E7",)


@both_matchings
@given(st.lists(st.tuples(st.integers(1, 4), st.sampled_from([0.2, 0.5, 0.9])), max_size=6))
def test_the_curve_is_the_headline_of_what_remains(task, events):
    def answer(threshold):
        lines = (
            f"E{n} Up:T6 Theme:T{gene} @{p}; A{n} Not E{n} @{p}"
            for n, (gene, p) in enumerate(events)
            if p >= threshold
        )
        return [document(";".join(lines))]

    gold = [document("* Equiv T1 T2; E1 Up:T6 Theme:T1; E2 Up:T6 Theme:T3; A1 Not E2")]
    thresholds = [0, 0.5, 0.6, 1]
    expected = [(t, headline(task, gold, answer(t))) for t in thresholds]
    assert curve(task, gold, answer(0), thresholds) == expected


def test_calibration_error():
    gold = [document("E1 Up:T6 Theme:T1")]
    answers = [document("E1 Up:T6 Theme:T1 @0.75; E2 Up:T6 Theme:T2 @0.25; E3 Up:T6 @1")]
    assert calibration_error(FREE, gold, answers) == pytest.approx((0.25 + 0.25 + 1) / 3)
    assert calibration_error(FREE, gold, answers, bins=1) == pytest.approx(1 / 3)
    assert calibration_error(FREE, gold, gold) is None


def test_the_p_value_approximates_the_exact_test():
    def system(genes):
        return [document(f"E1 Up:T6 Theme:T{g}", name=str(n)) for n, g in enumerate(genes)]

    gold, a, b = system("111111"), system("222221"), system("111112")
    result = compare(FREE, gold, a, b)
    gaps = []
    for swaps in product([1, -1], repeat=len(gold)):
        first, second = zip(
            *((x, y)[::s] for x, y, s in zip(a, b, swaps, strict=True)), strict=True
        )
        gaps.append(abs(headline(FREE, gold, first).f - headline(FREE, gold, second).f))
    exact = sum(gap > result.difference - 1e-6 for gap in gaps) / len(gaps)
    assert result.difference == pytest.approx(100 * 4 / 6)
    assert result.p_value == pytest.approx(exact, abs=0.015)
    assert result == compare(FREE, gold[::-1], a, b)
    assert compare(FREE, gold, a, a).p_value == 1
    assert compare(FREE, gold, a[1:], b, rounds=1).missing_a == ("0",)


def test_tables():
    categories = {"=1+1": ("Up", "Bind"), "[red]\x1b": ("Not",)}
    task = replace(FREE, categories=categories, options=Options(scoring_note="Unofficial."))
    gold = [document("E1 Up:T6 Theme:T1; A1 Not E1", name=name) for name in ("a", "lost")]
    scores = evaluate(task, gold, gold[:1])

    rows = list(csv.DictReader(io.StringIO(to_tsv(scores)), delimiter="\t"))
    names = [row["name"] for row in rows if row["criterion"] == "primary"]
    assert names == ["Up", "Bind", "'=1+1", "Not", "[red]\x1b", "Level", "TOTAL", "In", "RELATIONS"]
    assert (rows[0]["recall"], rows[0]["precision"], rows[0]["f"]) == ("50.00", "100.00", "66.67")
    assert "\tentity\tPart\t4\t2\t2\t2\t" in to_tsv(scores, entities=True)

    content = json.loads(to_json(scores))
    assert (content["headline"]["f"], content["missing"]) == (66.67, ["lost"])
    assert content["entities"][0]["name"] == "Part"

    console = Console(file=io.StringIO(), width=80, color_system=None)
    console.print(to_table(scores))
    shown = console.file.getvalue()
    assert all(part in shown for part in ("[red]\\x1b", "Unofficial.", "missed: lost", "Part"))
    assert shown.endswith("TOTAL (primary): recall 50.00, precision 100.00, F 66.67\n")


@pytest.mark.parametrize(
    ("relations", "name", "expected"),
    [(PLAIN.relations, "RELATIONS", (1, 0, 1, 0)), ({}, "ENTITIES", (2, 1, 1, 1))],
)
def test_a_task_with_no_events_is_judged_by_what_it_has(relations, name, expected):
    task = Task("bare", ("Gene",), ("Part",), (), (), relations=relations)
    gold = [document("T7 Part 52 56; T8 Part 60 64; R1 In From:T7 To:T1", GENES)]
    answer = [document("T9 Part 52 56; R1 In From:T9 To:T2", GENES)]
    scores = evaluate(task, gold, answer)
    assert (scores.headline.name, scores.headline.counts) == (name, expected)
    assert scores.headline == headline(task, gold, answer) == curve(task, gold, answer, [0])[0][1]
    assert compare(task, gold, answer, gold).difference == 100 - scores.headline.f > 0
    assert name in to_tsv(scores)


@pytest.mark.parametrize("text", [TEXT + "\n\n", TEXT.replace(" ", "\xa0")])
def test_white_space_that_moves_no_offset_is_the_same_text(text):
    event = "E1 Bind:T5 Theme:T1"
    assert counts(PLAIN, event, document(event, text=text)) == HIT
