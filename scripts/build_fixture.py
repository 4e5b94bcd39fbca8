"""Builds a tiny model in today's file format, and its predictions, for later versions to match.

    python scripts/build_fixture.py [-o FOLDER]

It learns the example corpus, with a toy parser, OPTIONAL entities, hedges, dictionaries, rules of
each kind, covariate shift and a stacked model. A released format's fixture never changes.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import train_parser
from measuring import Documents, bare, jsonl
from threadpoolctl import threadpool_limits

import eventmine_dsl as emdsl
from eventmine_dsl import storage
from eventmine_dsl.files import write_atomically
from eventmine_dsl.text.network import Sizes
from eventmine_dsl.text.parsers import load_parser
from eventmine_dsl.text.tokens import tokenise

MOST_BYTES = 300_000
TASK = """
import example
OPTIONAL Protein, Chemical
set covariate_shift = true

dictionary partner = partners, "teams up"
rule partner: add Binding
  tokens = Theme:[type=Protein] trigger:[word in partner] ["with"] Theme2:[type=Protein]
"""
FOR_THE_RULES = (
    "{STAT1|Protein} dimerises with {STAT2|Protein}.",
    "{Src|Protein} has a binding site.",
    "{Raf|Protein} partners with {Ras|Protein}.",
)


def treebank(documents: Documents) -> list[list[list[str]]]:
    """The bundled parser's trees, as CoNLL-U rows."""
    parser = load_parser()
    tokens = tokenise(bare(documents), parser.token_edges)
    sentences = []
    for first, after in pairwise(tokens.bounds):
        words = [tokens.words[word] for word in tokens.word[first:after]]
        trees = parser.parse([words])
        lemma, pos, tag, dep = (
            [column.values[i] for i in column.index]
            for column in (trees.lemma, trees.pos, trees.tag, trees.dep)
        )
        heads = [str(i + 1 + step) if step else "0" for i, step in enumerate(trees.head)]
        rows = zip(words, lemma, pos, tag, heads, dep, strict=True)
        sentences.append([["_", *row[:4], "_", *row[4:]] for row in rows])
    return sentences


def toy_parser(documents: Documents) -> bytes:
    sentences, sizes = treebank(documents), Sizes(width=8, depth=1, hidden=8)
    labels, weights = train_parser.train(sentences, sizes, epochs=60)
    # The hash tables alone would fill the file. In coarse steps they compress well.
    coarse = [np.round(w * 8) / 8 + 0 if len(w) >= 500 else w for w in weights]
    return train_parser.package(sentences, sizes, labels, coarse)


def build(scratch: Path) -> tuple[bytes, Documents]:
    options = emdsl.load_task("example").options
    corpus, held_out = (emdsl.read_corpus(p).documents for p in (options.train, options.input))
    parser, stacked = scratch / "toy.zip", scratch / "stacked.emdsl"
    parser.write_bytes(toy_parser(corpus))

    paper = [f"parser={parser}", "covariate_shift=false"]
    first = emdsl.compile_task("import example\nimport paper\n", "stacked", overrides=paper)
    emdsl.save_model(emdsl.train(first, corpus[::4]), stacked)
    task = emdsl.compile_task(TASK, "fixture", overrides=[paper[0], f"stacking={stacked}"])
    packed = storage.dumps(emdsl.train(task, corpus, held_out, target_name="input"))

    given = [emdsl.Document(d.id, d.text, d.mentions) for d in held_out]
    raw = [replace(document, id=f"raw-{document.id}") for document in bare(held_out)]
    ruled = [emdsl.parse_markup(text, f"rule-{n}") for n, text in enumerate(FOR_THE_RULES)]
    return packed, emdsl.predict(storage.loads(packed), [*given, *raw, *ruled])


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    fixtures = Path(__file__).parents[1] / "tests" / "fixtures"
    cli.add_argument("-o", "--output", type=Path, default=fixtures)
    path = cli.parse_args().output / f"format-{storage.FORMAT}.emdsl"
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        packed, predictions = build(Path(scratch))
    if len(packed) > MOST_BYTES:
        sys.exit(f"the model has {len(packed):,} bytes, over the limit of {MOST_BYTES:,}")
    write_atomically(path, packed)
    write_atomically(path.with_suffix(".jsonl"), jsonl(predictions))
    events = sum(len(document.events) for document in predictions)
    print(f"{path}: {len(packed):,} bytes; {events} events in {len(predictions)} documents")


if __name__ == "__main__":
    main()
