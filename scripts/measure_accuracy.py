"""Measures the accuracy of the default method, by the primary criterion.

    python scripts/measure_accuracy.py DATA [PART...]

DATA holds corpora/{cg,pc,ge11,epi,mspt,because}/{train,devel}. The part `parts` reads only train.
Several processes may share one --work folder; those that run `parts` divide its trainings.
"""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from measuring import (
    EMDSL,
    RPF,
    System,
    Work,
    bare,
    data_arguments,
    difference,
    note,
    once,
    rpf,
    run_parts,
    table,
)

import eventmine_dsl as emdsl
from eventmine_dsl import Scores, scoring

SHARED_TASKS = ("cg", "pc", "ge11", "epi")
OTHER_FIELDS = ("mspt", "because")
PAPERS_POINT = {"cg": (48.83, 54.10), "pc": (42.73, 52.13)}  # recall and precision, Table 4
SWITCHED_OFF = (
    ("folds=1",),
    ("ranker=false", "selection=best"),
    ("features=paper",),
    ("labels=typed",),
    ("structures=exact",),
    ("unseen_triggers=false",),
    ("weighting_power=1",),
    ("weighting=false",),
    ("collapse_entities=false",),
    ("longest_path=10",),
)
SMALL_SIZES = (5, 20, 100)


def f_of(scores: Scores, name: str) -> float | str:
    """Empty if the task has no such row, or the corpus no gold for it."""
    try:
        row = scores.row(name)
    except KeyError:
        return ""
    return row.f if row.gold else ""


def on_devel(work: Work, name: str, system: System) -> Scores:
    gold = work.data.corpus(name, "devel")
    return emdsl.evaluate(name, gold, system.predict(gold))


def calibration(work: Work, name: str, system: System) -> str:
    gold = work.data.corpus(name, "devel")
    error = scoring.calibration_error(system.model.task, gold, system.predict(gold))
    return "" if error is None else f"{error:.3f}"


def devel(work: Work) -> None:
    records, subtasks = {}, []

    def rows():
        for name in SHARED_TASKS:
            system = work.default(name)
            scores, record = on_devel(work, name, system), system.model.record
            records[name] = record
            for subtask in system.model.task.subtasks:
                total = "TOTAL" if "events" in subtask.counts else "MOD"
                row = scores.row(total, subtask=subtask.name)
                if len(system.model.task.subtasks) > 1:
                    subtasks.append((f"`{name}`", subtask.name, *rpf(row)))
            on_train = next(
                point.f for point in record.curve if point.threshold == record.threshold
            )
            quality = f_of(scores, "MOD"), calibration(work, name, system)
            yield f"`{name}`", *rpf(scores.headline), *quality, f"{record.threshold:g}", on_train

    header = ("Task", *RPF, "MOD F", "Calibration error", "Threshold", "F on train, out of fold")
    table("Devel, with given entities", header, rows())
    note("The calibration error is that of the events kept at the threshold, in ten equal bins.")
    table("Subtasks, on devel", ("Task", "Subtask", *RPF), subtasks)

    shares = [
        {fate: f"{count / sum(r.losses.values()):.1%}" for fate, count in r.losses.items()}
        for r in records.values()
    ]
    table(
        "Where gold events are lost, on train, out of fold",
        ("Fate", *(f"`{name}`" for name in records)),
        ((fate, *(share[fate] for share in shares)) for fate in shares[0]),
    )


def recall(work: Work) -> None:
    def rows():
        for name, paper in PAPERS_POINT.items():
            system, gold = work.default(name), work.data.corpus(name, "devel")
            thresholds = [step / 200 for step in range(200)]
            curve = scoring.curve(system.model.task, gold, system.predict(gold, 0), thresholds)
            if precise := [(row.recall, t) for t, row in curve if row.precision >= paper[1]]:
                threshold = max(precise)[1]
                row = emdsl.evaluate(name, gold, system.predict(gold, threshold)).headline
                yield f"`{name}`", f"{threshold:g}", *rpf(row), *paper
            else:
                yield f"`{name}`", "none reaches it", "", "", "", *paper

    header = ("Task", "Threshold", *RPF, "Paper: recall", "precision")
    table("The highest recall at the paper's precision, on devel", header, rows())
    note("These are points on the devel curve: the threshold was read from it, not from train.")


def parts(work: Work) -> None:
    names = ("cg", "pc", "epi")

    def trained(name: str, overrides: tuple[str, ...], wait: bool = True) -> System:
        three_quarters = [d for i, d in enumerate(work.data.corpus(name, "train")) if i % 4]
        return work.train(emdsl.load_task(name, overrides), three_quarters, wait=wait)

    for overrides in ((), *SWITCHED_OFF):
        for name in names:
            trained(name, overrides, wait=False)

    held_out = {name: work.data.corpus(name, "train")[::4] for name in names}
    default = {name: trained(name, ()).predict(gold) for name, gold in held_out.items()}

    def rows():
        scores = [emdsl.evaluate(n, held_out[n], default[n]).headline.f for n in names]
        yield "The default's F", *scores, sum(scores) / len(scores)
        for overrides in SWITCHED_OFF:
            changes = [
                difference(
                    emdsl.load_task(n), gold, default[n], trained(n, overrides).predict(gold)
                )
                for n, gold in held_out.items()
            ]
            mean = sum(float(change) for change, _ in changes) / len(changes)
            setting = ", ".join(f"`{override}`" for override in overrides)
            yield setting, *(f"{change} ({p})" for change, p in changes), f"{mean:+.2f}"

    header = ("Setting", *(f"`{name}`" for name in names), "Mean")
    table("What each part is worth: the change in F without it (p-value)", header, rows())
    note("Every fourth document of train is scored, by a model trained on the others.")


def init_and_run(work: Work, name: str) -> tuple[Path, Path]:
    """The drafted task and its predictions."""
    train, gold = (work.corpus_folder(name, split) for split in ("train", "devel"))
    output = work.folder / f"drafted-{name}-{work.data.most or 'all'}"
    task = output.with_suffix(".task")

    def make() -> bytes:
        log = b""
        for arguments in (
            ("init", train, "-o", task, "--force"),
            ("run", task, "--train", train, "--input", gold, "-o", output, "--jobs", "1"),
        ):
            result = subprocess.run([*EMDSL, *arguments], capture_output=True)
            if result.returncode:
                sys.exit(f"`emdsl {arguments[0]}` failed on {name}:\n{result.stderr.decode()}")
            log += result.stderr + result.stdout
        return log

    once(output.with_suffix(".log"), make)
    return task, output


def drafts(work: Work) -> None:
    def rows():
        for name in (*SHARED_TASKS, *OTHER_FIELDS):
            draft, answers = init_and_run(work, name)
            is_bundled = name in SHARED_TASKS
            gold = work.corpus_folder(name, "devel")
            task = emdsl.load_task(name if is_bundled else draft)
            with_events = replace(task, categories={**task.categories, "EVENTS": task.triggers})
            scores = emdsl.evaluate(with_events, gold, answers)
            bundled = on_devel(work, name, work.default(name)).headline.f if is_bundled else ""
            yield name, *(f_of(scores, row) for row in ("EVENTS", "TOTAL", "RELATIONS")), bundled

    header = ("Corpus", "EVENTS F", "TOTAL F", "RELATIONS F", "TOTAL F of the bundled task")
    table("`init`, then `run`, unedited: devel, with given entities", header, rows())
    note("Scored by the bundled task where there is one, and otherwise by the draft.")


def given_and_raw(work: Work, title: str, systems) -> None:
    """`systems` gives a corpus's model for given entities, and its model for bare text."""

    def rows():
        for name in ("cg", "pc"):
            gold, (for_given, for_raw) = work.data.corpus(name, "devel"), systems(name)
            for source, scores in (
                ("given", on_devel(work, name, for_given)),
                ("found", emdsl.evaluate(f"{name}-raw", gold, for_raw.predict(bare(gold)))),
            ):
                entities = f_of(scores, "ENTITIES") if source == "found" else ""
                yield f"`{name}`", source, entities, f_of(scores, "EVENTS"), *rpf(scores.headline)

    header = ("Corpus", "Entities", "Entity F", "EVENTS F", "TOTAL: recall", "precision", "F")
    table(title, header, rows())
    note("A found entity counts only with the exact span and type. TOTAL includes hedges.")


def raw(work: Work) -> None:
    def systems(name: str) -> tuple[System, System]:
        train = work.data.corpus(name, "train")
        return work.default(name), work.train(emdsl.load_task(f"{name}-raw"), train)

    given_and_raw(work, "`cg-raw` and `pc-raw` on bare text, beside `cg` and `pc`: devel", systems)


def ready(work: Work) -> None:
    given_and_raw(work, "The ready models, on devel", lambda name: [work.ready(name)] * 2)


def small(work: Work) -> None:
    def rows():
        for name in ("cg", "pc"):
            train = work.data.corpus(name, "train")
            for size in (*(size for size in SMALL_SIZES if size < len(train)), len(train)):
                system = work.train(emdsl.load_task(name), train[:size])
                row = on_devel(work, name, system).headline
                yield f"`{name}`", size, *rpf(row), calibration(work, name, system)

    header = ("Task", "Documents", *RPF, "Calibration error")
    table("Trained on the first documents of train, scored on devel", header, rows())


if __name__ == "__main__":
    in_order = (devel, recall, parts, drafts, raw, ready, small)
    run_parts(data_arguments(__doc__), {part.__name__: part for part in in_order})
