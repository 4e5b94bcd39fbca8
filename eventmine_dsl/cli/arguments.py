"""The arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class OutputFormat(StrEnum):
    a2 = "a2"
    brat = "brat"
    jsonl = "jsonl"


class ScoreFormat(StrEnum):
    table = "table"
    tsv = "tsv"
    json = "json"


def _confidence(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter("give a confidence from 0 to 1")
    return value


def path_option(*names: str, metavar: str, help: str) -> object:
    """A path that is missing or unreadable is the data's fault, and not a wrong call."""
    return typer.Option(*names, metavar=metavar, help=help, readable=False)


def path_argument(metavar: str, help: str) -> object:
    return typer.Argument(metavar=metavar, help=help, readable=False)


def output_option(metavar: str, help: str) -> object:
    return path_option("--output", "-o", metavar=metavar, help=help)


TaskName = Annotated[str, typer.Argument(metavar="TASK", help="A .task file, or a bundled task.")]
ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model file, or a bundled model.")
]
Annotations = Annotated[
    Path, path_argument("PATH", "A standoff or brat folder or file, JSONL, or an output folder.")
]
Train = Annotated[
    Path | None,
    path_option("--train", metavar="DIR", help="The annotated corpus. Default: the task's own."),
]
Gold = Annotated[Path, path_option("--gold", metavar="DIR", help="The gold annotations.")]
Given = Annotated[
    Path | None,
    path_option("--given", metavar="DIR", help="Where the .txt and .a1 files are, if not there."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override an option of the task. Repeatable."),
]
Format = Annotated[
    OutputFormat | None, typer.Option("--format", help="Default: output follows the input.")
]
Scoring = Annotated[ScoreFormat, typer.Option("--format", help="How to print the scores.")]
Threshold = Annotated[
    float | None,
    typer.Option(
        "--threshold",
        metavar="P",
        callback=_confidence,
        help="The least confidence to keep. Default: the one that training chose.",
    ),
]
Mappings = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="THEIRS=MODELS", help="Rename an entity type. Repeatable."),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", min=1, help="Worker processes. Default: all cores."),
]
Restart = Annotated[
    bool,
    typer.Option("--restart", help="Discard the folder's earlier run, unless it was edited."),
]
Rules = Annotated[
    str | None, typer.Option("--task", metavar="FILE", help="Apply this task's rules.")
]


def type_map(mappings: list[str] | None) -> dict[str, str]:
    renamed: dict[str, str] = {}
    for mapping in mappings or ():
        theirs, _, ours = (part.strip() for part in mapping.partition("="))
        if not (theirs and ours):
            raise typer.BadParameter(f"write {mapping!r} as THEIRS=MODELS", param_hint="--map")
        if renamed.setdefault(theirs, ours) != ours:
            raise typer.BadParameter(f"{theirs!r} is given two names", param_hint="--map")
    return renamed
