"""The recipe of the bundled parser: train on CRAFT's dependency trees, then score the result.

    python scripts/train_parser.py TREEBANK -o eventmine_dsl/weights/parser.zip
    python scripts/train_parser.py TREEBANK --score eventmine_dsl/weights/parser.zip

TREEBANK holds train.conllu.gz, devel.conllu.gz and test.conllu.gz.
"""

import argparse
import gzip
import random
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch
from thinc.api import Adam
from threadpoolctl import threadpool_limits

from eventmine_dsl.text import network
from eventmine_dsl.text.lemmas import learn_rules
from eventmine_dsl.text.parsers import Description, StoredParser, pack_parser

WORD, LEMMA, POS, TAG, HEAD, DEP = 1, 2, 3, 4, 6, 7
LEARNING_RATE = 0.003


def read(treebank, split):
    with gzip.open(treebank / f"{split}.conllu.gz", "rt", encoding="utf-8") as file:
        blocks = file.read().split("\n\n")
    lines = ([s.split("\t") for s in block.split("\n") if s[:1].isdigit()] for block in blocks)
    return [rows for rows in lines if rows]


def heads_and_deps(rows):
    heads = [i if row[HEAD] == "0" else int(row[HEAD]) - 1 for i, row in enumerate(rows)]
    return heads, ["ROOT" if row[HEAD] == "0" else row[DEP] for row in rows]


def example(vocab, rows):
    words, (heads, deps) = [row[WORD] for row in rows], heads_and_deps(rows)
    gold = Doc(vocab, words, tags=[row[TAG] for row in rows], heads=heads, deps=deps)
    return Example(Doc(vocab, words), gold)


def train(sentences, sizes, epochs):
    fix_random_seed(0)
    nlp = network.build(sizes)
    examples = [example(nlp.vocab, rows) for rows in sentences]
    nlp.initialize(lambda: examples)
    optimiser = Adam(LEARNING_RATE, L2=0.01, grad_clip=1.0, use_averages=False)
    total, seen = epochs * sum(map(len, examples)), 0
    for epoch in range(epochs):
        random.shuffle(examples)
        for batch in minibatch(examples, size=40):
            optimiser.learn_rate = LEARNING_RATE * (1 - seen / total)
            nlp.update(batch, drop=0.3, sgd=optimiser)
            seen += sum(map(len, batch))
        print(f"epoch {epoch + 1} of {epochs}", flush=True)
    return network.labels_of(nlp), network.weights_of(nlp)


def package(sentences, sizes, labels, weights):
    rows = [row for sentence in sentences for row in sentence]
    rarest_first = Counter((row[TAG], row[POS]) for row in rows).most_common()[::-1]
    coarse_tags = dict(pair for pair, _ in rarest_first)
    rules = learn_rules((row[WORD], row[TAG], row[LEMMA]) for row in rows)
    return pack_parser(Description(asdict(sizes), labels, coarse_tags, rules), weights)


def score(parser, sentences):
    parser.parse([["Loaded"]])
    started = time.process_time()
    trees = parser.parse([[row[WORD] for row in rows] for rows in sentences])
    seconds = time.process_time() - started
    rows = [row for sentence in sentences for row in sentence]
    gold = [heads_and_deps(sentence) for sentence in sentences]
    attached = trees.head == [head - i for heads, _ in gold for i, head in enumerate(heads)]

    def agrees(column, expected):
        return np.array(column.values)[column.index] == expected

    labelled = attached & agrees(trees.dep, [dep for _, deps in gold for dep in deps])
    is_word = np.array([row[DEP] != "punct" for row in rows])
    is_alphabetic = [row[WORD].isalpha() for row in rows]  # CRAFT's lemmas turn digits to 0
    shares = {
        "UAS": attached[is_word],
        "LAS": labelled[is_word],
        "LAS with punctuation": labelled,
        "tags": agrees(trees.tag, [row[TAG] for row in rows]),
        "lemmas": agrees(trees.lemma, [row[LEMMA].lower() for row in rows])[is_alphabetic],
    }
    figures = ", ".join(f"{name} {100 * right.mean():.2f}" for name, right in shares.items())
    return f"{figures}; {len(rows) / seconds:,.0f} tokens a second"


def main():
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("treebank", type=Path)
    action = cli.add_mutually_exclusive_group(required=True)
    action.add_argument("-o", "--output", type=Path)
    action.add_argument("--score", type=Path)
    cli.add_argument("--width", type=int, default=96)
    cli.add_argument("--depth", type=int, default=2)
    cli.add_argument("--epochs", type=int, default=40)
    arguments = cli.parse_args()
    if arguments.output:
        sizes = network.Sizes(arguments.width, arguments.depth, hidden=64)
        sentences = read(arguments.treebank, "train")
        trained = train(sentences, sizes, arguments.epochs)
        arguments.output.write_bytes(package(sentences, sizes, *trained))
    parser = StoredParser((arguments.output or arguments.score).read_bytes())
    for split in ("devel", "test"):
        print(f"{split}: {score(parser, read(arguments.treebank, split))}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
