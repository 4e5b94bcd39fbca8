"""Lemmas by suffix rules that are learned from a treebank."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from os.path import commonprefix

# "TAG ending" -> (letters to remove, letters to add). "^" marks the start of a word.
Rules = dict[str, tuple[int, str]]

# "TAG word", where the word has a regular English ending, and so is not its own lemma.
_INFLECTED = re.compile(
    r"VB[DN] .{2,}[^e]ed|VBG .{2,}ing|(?:VBZ|NNP?S) (?!.*(?:species|series|ics)$).{2,}[^sui]s"
)


def lemma_of(word: str, tag: str, rules: Rules) -> str:
    """Apply the rule for the longest ending of the word that has one."""
    lower = word.lower()
    marked = f"^{lower}"[-20:]
    for start in range(len(marked)):
        if rule := rules.get(f"{tag} {marked[start:]}"):
            return lower[: len(lower) - rule[0]] + rule[1] or lower
    return lower


def learn_rules(examples: Iterable[tuple[str, str, str]]) -> Rules:
    """From (word, tag, lemma): the commonest edit for each ending, where it adds something.

    A treebank's automatic lemmas leave unknown words as they are, which must not be learned.
    """
    lemmas: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for word, tag, lemma in examples:
        word, lemma = word.lower(), lemma.lower()
        is_unanalysed = word == lemma and _INFLECTED.fullmatch(f"{tag} {word}")
        if word.isalpha() and lemma.isalpha() and not is_unanalysed:
            lemmas[word, tag][lemma] += 1
    edits: defaultdict[tuple[str, str], Counter[tuple[int, str]]] = defaultdict(Counter)
    for (word, tag), counts in sorted(lemmas.items()):
        lemma = counts.most_common(1)[0][0]
        kept = len(commonprefix([word, lemma]))  # noqa: RUF071  # words, not paths
        for size in range(max(len(word) - kept, 1), len(word) + 2):
            edits[tag, f"^{word}"[-size:]][len(word) - kept, lemma[kept:]] += 1
    rules: Rules = {}
    for tag, ending in sorted(edits, key=lambda key: (len(key[1]), key)):
        shorter = (rules.get(f"{tag} {ending[i:]}") for i in range(1, len(ending)))
        edit = edits[tag, ending].most_common(1)[0][0]
        if edit != next(filter(None, shorter), (0, "")):
            rules[f"{tag} {ending}"] = edit
    return rules
