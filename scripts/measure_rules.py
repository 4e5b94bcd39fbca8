"""Measures the `pc-rules` task: its scores with and without training, and what rules cost in time.

    python scripts/measure_rules.py DATA

DATA holds corpora/pc/train and corpora/pc/devel. Scores are on devel, by the primary criterion.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

from measuring import RPF, Data, data_arguments, rpf, table
from threadpoolctl import threadpool_limits

from eventmine_dsl import rulebook, scoring, training
from eventmine_dsl.annotations import Document
from eventmine_dsl.language import load_task
from eventmine_dsl.pipeline import Model
from eventmine_dsl.task import Task

TIMED_RULES = 100


def many_rules(task: Task) -> Task:
    """Copies of the task's rules, as `force` and `veto` so that any model takes them.

    Each copy is compiled afresh, so that the matcher can share no work between them.
    """
    copies = (
        replace(rule, name=f"{rule.name}_{n}", action="veto" if rule.action == "veto" else "force")
        for n in count()
        for rule in load_task(task.name).rules
    )
    return replace(task, rules=tuple(islice(copies, TIMED_RULES)))


def seconds(models: Sequence[Model], documents: Sequence[Document], repeats: int) -> list[float]:
    """Each model's least processor time on one core, over runs that take turns."""
    times: list[list[float]] = [[] for _ in models]
    with threadpool_limits(1):
        for _ in range(repeats):
            for model, own in zip(models, times, strict=True):
                start = time.process_time()
                model.predict(documents)
                own.append(time.process_time() - start)
    return [min(own) for own in times]


def main() -> None:
    parser = data_arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 260], help="to train on")
    parser.add_argument("--repeats", type=int, default=5, help="of each timing")
    arguments = parser.parse_args()
    data = Data(arguments.data, arguments.documents)
    train, devel = data.corpus("pc", "train"), data.corpus("pc", "devel")
    plain, ruled = load_task("pc"), load_task("pc-rules")

    systems = {f"{len(ruled.rules)} rules alone": rulebook.rules_only(ruled)}
    for size in arguments.sizes:
        first = train[:size]
        without, with_rules = training.train(plain, first), training.train(ruled, first)
        systems[f"{len(first)} documents alone"] = without
        systems[f"{len(first)} documents and the rules"] = with_rules
    rows = (
        (name, *rpf(scoring.headline(model.task, devel, model.predict(devel))))
        for name, model in systems.items()
    )
    table("Rules on PC devel", ("System", *RPF), rows)

    models = [without, with_rules, without.with_rules(many_rules(ruled))]
    base, *others = seconds(models, devel, arguments.repeats)
    print(f"\nPredicting {len(devel)} documents with no rules: {base:.2f} s")
    for model, taken in zip(models[1:], others, strict=True):
        print(f"with {len(model.task.rules)} rules: {taken:.2f} s, {taken / base - 1:+.0%}")


if __name__ == "__main__":
    main()
