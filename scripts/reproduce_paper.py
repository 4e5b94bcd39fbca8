"""Repeats the experiments of Miwa and Ananiadou (2015) on devel, beside the paper's figures.

    python scripts/reproduce_paper.py DATA [PART...]

DATA holds corpora/{cg,pc,ge11,epi}/{train,devel}. Scores are by the primary criterion, and
p-values by approximate randomisation. Several processes may share one --work folder.
"""

from measuring import RPF, System, Work, data_arguments, difference, note, rpf, run_parts, table

import eventmine_dsl as emdsl
from eventmine_dsl import Task
from eventmine_dsl.records import fingerprint

PAPER = ("Paper: recall", "precision", "F")
STACKED = ("cg", "ge11", "epi")

# The paper's recall, precision and F. By instance generalisation and stacking:
TABLE_1 = {
    (False, False): (42.87, 47.72, 45.16),
    (True, False): (43.37, 46.42, 44.84),
    (True, True): (43.59, 48.77, 46.04),
}
TABLE_3 = {
    "cg": {
        "ANATOMY": (69.43, 73.28, 71.31),
        "PATHOL": (56.51, 63.44, 59.78),
        "MOLECUL": (72.03, 73.53, 72.77),
        "GENERAL": (48.74, 58.26, 53.08),
        "REGULAT": (37.00, 43.02, 39.79),
        "PLANNED": (40.05, 40.98, 40.51),
        "MOD": (22.85, 43.44, 29.95),
        "TOTAL": (48.83, 55.82, 52.09),  # from Table 2
    },
    "pc": {
        "SIMPLE": (66.42, 64.80, 65.60),
        "NON-REG": (69.07, 62.69, 65.72),
        "REGULAT": (37.73, 42.79, 40.10),
        "MOD": (23.56, 34.65, 28.05),
        "TOTAL": (52.23, 53.48, 52.84),  # from Table 2
    },
}
# By weighting and covariate shift:
TABLE_4 = {
    "cg": {
        (False, False): (40.70, 62.19, 49.20),
        (True, False): (50.11, 50.68, 50.39),
        (False, True): (44.42, 59.78, 50.96),
        (True, True): (48.83, 54.10, 51.33),
    },
    "pc": {
        (False, False): (37.89, 61.26, 46.82),
        (True, False): (44.23, 49.18, 46.57),
        (False, True): (40.65, 55.81, 47.04),
        (True, True): (42.73, 52.13, 46.97),
    },
}


def yes(*flags: bool) -> list[str]:
    return ["yes" if flag else "no" for flag in flags]


def submitted(name: str, *overrides: str) -> Task:
    """As the paper's system entered the shared task: weighting only, and one entity type."""
    source = f"import {name}\nimport paper\ngeneralise arguments only @Event, @Entity\n"
    return emdsl.compile_task(source, f"{name}-2013", ".", ["covariate_shift=false", *overrides])


def apart_from_pc_devel(work: Work, name: str) -> list[emdsl.Document]:
    """A stacked model must not have learned the documents that are scored."""
    scored = {key for d in work.data.corpus("pc", "devel") for key in (d.id, fingerprint(d.text))}
    train = work.data.corpus(name, "train")
    return [d for d in train if scored.isdisjoint((d.id, fingerprint(d.text)))]


def submitted_pc(work: Work, generalised: bool, stacked: bool) -> System:
    overrides = [f"instance_generalisation={generalised}"]
    if stacked:
        others = (work.train(submitted(n), apart_from_pc_devel(work, n)) for n in STACKED)
        overrides.append(f"stacking={','.join(str(other.path) for other in others)}")
        overrides.append("stacking_types=Gene_or_gene_product=Protein")
    return work.train(submitted("pc", *overrides), work.data.corpus("pc", "train"))


def table_1(work: Work) -> None:
    task, gold = emdsl.load_task("pc"), work.data.corpus("pc", "devel")

    def rows():
        above = None
        for setting, paper in TABLE_1.items():
            answers = submitted_pc(work, *setting).predict(gold)
            ours = rpf(emdsl.evaluate(task, gold, answers).headline)
            yield *yes(*setting), *ours, *difference(task, gold, above or answers, answers), *paper
            above = answers

    header = ("Generalisation", "Stacking", *RPF, "Change in F", "p", *PAPER)
    table("Table 1: instance generalisation and stacking, on PC devel", header, rows())
    left_out = (
        f"{name} {len(work.data.corpus(name, 'train')) - len(apart_from_pc_devel(work, name))}"
        for name in STACKED
    )
    note(
        "Each row is tested against the one above; the paper has p = 0.14 for stacking. Documents "
        f"of PC devel left out of the stacked models' training: {', '.join(left_out)}."
    )


def table_3(work: Work) -> None:
    def rows():
        cg = work.train(submitted("cg"), work.data.corpus("cg", "train"))
        for name, system in (("cg", cg), ("pc", submitted_pc(work, True, True))):
            gold = work.data.corpus(name, "devel")
            scores = emdsl.evaluate(name, gold, system.predict(gold))
            for category, paper in TABLE_3[name].items():
                row = scores.row(category)
                yield name.upper(), category, row.gold, *rpf(row), *paper

    header = ("Task", "Category", "Gold", "Devel: recall", *RPF[1:], "Paper, test: recall")
    table("Table 3: categories", (*header, *PAPER[1:]), rows())
    note(
        "The setting is Table 1's, with stacking on PC only. The paper's figures are on the test "
        "sets, so they show the pattern and are not comparable with ours."
    )


def table_4(work: Work) -> None:
    def rows():
        for name, settings in TABLE_4.items():
            train, gold = (work.data.corpus(name, split) for split in ("train", "devel"))
            neither = None
            for (weighting, shift), paper in settings.items():
                overrides = [f"weighting={weighting}", f"covariate_shift={shift}"]
                task = emdsl.load_task(f"{name}-paper", overrides)
                answers = work.train(task, train, gold).predict(gold)
                neither = neither or answers
                ours = rpf(emdsl.evaluate(task, gold, answers).headline)
                change = difference(task, gold, neither, answers)
                yield name.upper(), *yes(weighting, shift), *ours, *change, *paper

    header = ("Task", "Weighting", "Covariate shift", *RPF, "Change in F", "p", *PAPER)
    table("Table 4: weighting and covariate shift, on devel", header, rows())
    note("Each row is tested against neither method; the paper has p = 0.014 for both on CG.")


def real_shift(work: Work) -> None:
    abstracts = work.data.corpus("ge11", "train", "PMID-")
    sections = work.data.corpus("ge11", "devel", "PMC-")

    def rows():
        for method, source in (("The paper's", "import paper\n"), ("The default", "")):
            unadapted = None
            for shift in (False, True):
                overrides = [f"covariate_shift={shift}"]
                task = emdsl.compile_task(f"import ge11\n{source}", "ge11", ".", overrides)
                answers = work.train(task, abstracts, sections).predict(sections)
                unadapted = unadapted or answers
                ours = rpf(emdsl.evaluate(task, sections, answers).headline)
                yield method, *yes(shift), *ours, *difference(task, sections, unadapted, answers)

    header = ("Method", "Covariate shift", *RPF, "Change in F", "p")
    table("A real shift: from abstracts to full papers", header, rows())
    note(
        f"GE11 task 1. Trained on the {len(abstracts)} abstracts of train, and scored on the "
        f"{len(sections)} full-paper sections of devel, whose text is the target."
    )


if __name__ == "__main__":
    parts = {"table1": table_1, "table3": table_3, "table4": table_4, "shift": real_shift}
    run_parts(data_arguments(__doc__), parts)
