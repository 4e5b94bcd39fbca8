"""The benchmark's work that is no command. Each job prints the seconds of its core step.

python scripts/benchmark_jobs.py yardstick PIPELINE INPUT.jsonl
python scripts/benchmark_jobs.py api MODEL INPUT.jsonl
"""

import json
import sys
import time
from pathlib import Path


def yardstick(pipeline: str, path: str) -> float:
    """Stock spaCy's tok2vec, tagger and parser, once loaded."""
    import spacy

    nlp = spacy.load(pipeline, exclude=["senter", "attribute_ruler", "lemmatizer", "ner"])
    if nlp.pipe_names != ["tok2vec", "tagger", "parser"]:
        sys.exit(f"`{pipeline}` is not the yardstick: it has {nlp.pipe_names}")
    texts = [json.loads(line)["text"] for line in Path(path).read_bytes().splitlines()]
    started = time.perf_counter()
    for _ in nlp.pipe(texts, batch_size=64):
        pass
    return time.perf_counter() - started


def api(model: str, path: str) -> float:
    """A call of `predict`, after a first one has loaded the parser."""
    import eventmine_dsl as emdsl

    loaded, documents = emdsl.load_model(model), emdsl.read_corpus(path).documents
    emdsl.predict(loaded, next(d for d in documents if d.mentions))
    started = time.perf_counter()
    emdsl.predict(loaded, documents)
    return time.perf_counter() - started


if __name__ == "__main__":
    job, *arguments = sys.argv[1:]
    print({"yardstick": yardstick, "api": api}[job](*arguments))
