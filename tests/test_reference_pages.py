"""The reference pages agree with the code, and with each other."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

from eventmine_dsl import annotations, archive
from eventmine_dsl.detectors import combinations, links, nesting
from eventmine_dsl.formats.bulk import records
from eventmine_dsl.language import compile_task, imports, names, paths, source, syntax
from eventmine_dsl.options import Options
from eventmine_dsl.rules import sequences
from eventmine_dsl.text import tokens

DOCS = Path(__file__).parents[1] / "docs"


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def test_the_table_of_options_has_each_option_and_its_default():
    section = read("language.md").partition("\n## Options\n")[2]
    rows = re.findall(r"^\| `(\w+)` \| `(.+?)` \|", section, re.MULTILINE)
    assert [name for name, _ in rows] == [option.name for option in fields(Options)]
    settings = "".join(f"set {name} = {default}\n" for name, default in rows)
    assert compile_task(f"PREDICTION A\n{settings}").options == Options()


def test_the_limits_are_those_of_the_code():
    stated = re.findall(r"\| ([\d,]+) \|", read("limits.md"))
    assert [int(number.replace(",", "")) for number in stated] == [
        annotations.MAX_DOCUMENT_CHARACTERS,
        annotations.MAX_NESTING,
        records.MAX_RECORD_BYTES >> 20,
        imports.MAX_TASK_BYTES >> 20,
        names.MAX_EXPANDED_NAMES,
        syntax.MAX_PARENTHESES,
        paths.MAX_REPEATS,
        source.MAX_DIAGNOSTICS,
        archive.MAX_UNPACKED_BYTES >> 30,
        tokens.MAX_SENTENCE_TOKENS,
        links.MAX_PAIRS,
        combinations.MAX_COMBINATIONS,
        nesting.MAX_EVENTS,
        sequences.MAX_MATCHES,
    ]


@pytest.mark.parametrize("page", sorted(path.name for path in DOCS.glob("*.md")))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", read(page))
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        assert (DOCS / (target or page)).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target or page).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
