"""Small generated corpora, written as marked sentences with their annotations beside them.

A sentence marks a mention as {words|Type}, and `@` stands for a new name. Its annotations are
separated by semicolons, and point at marks by number and at its earlier events by letter:

    ("{@|Gene} {binds|Binding} {@|Gene}.", "2 Theme:1 Theme2:3; Negation a")
"""

import random
import re
from functools import cache

from eventmine_dsl import (
    Argument,
    Attribute,
    Document,
    Event,
    Mention,
    Relation,
    compile_task,
    parse_markup,
    training,
)
from eventmine_dsl.annotations import with_annotations

TASK = """
import shared-task
GOLD Gene, Drug, Treatment
PREDICTION Residue, Expression, Binding, Phosphorylation, Death, Increase, Decrease
TRIGGERS Expression, Binding, Phosphorylation, Death, Increase, Decrease, Treatment
relation Part_of(Arg1: Gene, Arg2: Gene)
hedges Negation, Certainty(High | Low)
hedges Mutant on Gene
"""
PAPER = "import paper\nset covariate_shift = false\n"

SENTENCES = {
    "simple": ("{@|Gene} is {expressed|Expression} in the liver.", "2 Theme:1"),
    "nested": (
        "{@|Drug} {inhibited|Decrease} the {expression|Expression} of {@|Gene}.",
        "3 Theme:4; 2 Theme:a Cause:1",
    ),
    "nested twice": (
        "{@|Drug} {blocked|Decrease} the {induction|Increase} of {@|Gene} {production|Expression}.",
        "5 Theme:4; 3 Theme:a; 2 Theme:b Cause:1",
    ),
    "several events on a trigger": (
        "We saw {synthesis|Expression} of {@|Gene} and {@|Gene}.",
        "1 Theme:2; 1 Theme:3",
    ),
    "several types on a trigger": (
        "Mice {{overexpress|Increase}|Expression} {@|Gene} after birth.",
        "2 Theme:3; 1 Theme:a",
    ),
    "no arguments": ("Then {apoptosis|Death} followed in {@|Gene} cultures.", "1"),
    "numbered roles": ("{@|Gene} {interacts|Binding} with {@|Gene}.", "2 Theme:1 Theme2:3"),
    "the second theme's site": (
        "{@|Gene} {binds|Binding} to the {tail|Residue} of {@|Gene}.",
        "2 Theme:1 Theme2:4 Site2:3",
    ),
    "a predicted entity": (
        "{@|Gene} was {phosphorylated|Phosphorylation} on {serine|Residue}.",
        "2 Theme:1 Site:3",
    ),
    "a trigger of two words": ("{@|Gene} was {turned up|Increase} at night.", "2 Theme:1"),
    "a given trigger": ("Rats were {dosed|Treatment} with {@|Drug}.", "1 Theme:2"),
    "a relation": ("{@|Gene} is a subunit of {@|Gene}.", "Part_of Arg1:1 Arg2:2"),
    "a hedge": ("{@|Gene} is not {expressed|Expression} in the skin.", "2 Theme:1; Negation a"),
    "a low value": ("{@|Gene} may be {expressed|Expression} there.", "2 Theme:1; Certainty=Low a"),
    "a high value": (
        "{@|Gene} is certainly {expressed|Expression} here.",
        "2 Theme:1; Certainty=High a",
    ),
    "an entity's attribute": ("We cloned mutant {@|Gene} last year.", "Mutant 1"),
    "nothing": ("We bought antibodies against {@|Gene} and {@|Gene}.", ""),
}


def document(sentences, seed=0):
    rng, text, annotations = random.Random(seed), "", []

    def name(_):
        return f"{''.join(rng.choices('BCDFGKMPRST', k=3))}{rng.randrange(9)}"

    for n, (marked, notes) in enumerate(sentences, 1):
        parsed = parse_markup(re.sub("@", name, marked))
        ids = {letter: f"E{n}0{i}" for i, letter in enumerate("abcdefgh")}
        types = {}
        for i, m in enumerate(parsed.mentions, 1):
            ids[str(i)], types[str(i)] = f"T{n}{i:03}", m.type
            span = (len(text) + m.start, len(text) + m.end)
            annotations.append(Mention(ids[str(i)], m.type, (span,)))
        for i, (head, *rest) in enumerate(note.split() for note in notes.split(";") if note):
            pairs = (word.split(":") for word in rest if ":" in word)
            arguments = tuple(Argument(role, ids[target]) for role, target in pairs)
            if head.isdigit():
                annotations.append(Event(f"E{n}0{i}", types[head], ids[head], arguments))
            elif arguments:
                annotations.append(Relation(f"R{n}0{i}", head, arguments))
            else:
                attribute, _, value = head.partition("=")
                annotations.append(Attribute(f"A{n}0{i}", attribute, ids[rest[0]], value or None))
        text += f"{parsed.text} "
    return with_annotations(Document(f"d{seed}", text, layout="ann"), annotations)


def corpus(size, sentences=None, seed=0):
    """Each document has every sentence once, in its own order and with its own names."""
    sentences = list(sentences or SENTENCES.values())
    seeds = range(seed, seed + size)
    return [document(random.Random(s).sample(sentences, len(sentences)), s) for s in seeds]


def task(*more, base=TASK):
    return compile_task("\n".join([base, *more]))


@cache
def model(configuration="default"):
    return training.train(task(PAPER * (configuration == "paper")), corpus(14))


def meaning(document):
    """All that a document says, whatever its ids, and whichever argument has which number."""

    def said(target):
        item = document.by_id[target]
        if isinstance(item, Mention):
            return item.type, document.text_of(item), item.start
        groups = {}
        for role, filler in item.arguments:
            base = role.rstrip("0123456789") if isinstance(item, Event) else role
            key = role[len(base) :] if base in ("Theme", "Site") else role
            groups.setdefault(key, []).append((base, said(filler)))
        trigger = said(item.trigger) if isinstance(item, Event) else item.type
        return trigger, sorted(map(sorted, groups.values()), key=repr)

    attributes = ((a.name, a.value, said(a.target)) for a in document.attributes)
    return sorted(map(repr, [*map(said, document.by_id), *attributes]))
