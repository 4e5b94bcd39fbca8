"""What `set key = value` can say. The compiler checks keys and values against these fields."""

from dataclasses import dataclass, field
from typing import Any, Literal


def _option(default: Any, doc: str, **checks: Any) -> Any:
    """`minimum` and `maximum` bound a number. A `path` is relative to the file that sets it."""
    return field(default=default, metadata={"doc": doc, **checks})


@dataclass(frozen=True)
class Options:
    train: str | None = _option(None, "The corpus that `run` trains on by default.", path=True)
    input: str | None = _option(None, "The input that `run` predicts by default.", path=True)
    parser: str = _option(
        "bundled", "A spaCy pipeline, by installed name or by folder.", path="if it exists"
    )

    weighting: bool = _option(True, "Give positive instances more weight (equation 1).")
    covariate_shift: bool = _option(False, "Adapt to unlabelled target text (equations 2, 3).")
    stacking: tuple[str, ...] = _option(
        (), "Models whose scores become features.", path="if it exists"
    )
    stacking_types: tuple[str, ...] = _option(
        (), 'What stacked models call our given types, each as "Ours=Theirs".'
    )
    dictionaries: tuple[str, ...] = _option(
        (), "Word lists to load as dictionaries, each named after its file.", path=True
    )
    instance_generalisation: bool = _option(True, "Apply the `generalise instances` statements.")
    structures: Literal["exact", "shapes"] = _option(
        "shapes",
        "Which events are candidates: only combinations of roles and types seen together "
        "(`exact`), or any seen combination of roles filled with seen pairs (`shapes`).",
    )
    weighting_power: float = _option(
        0.5, "The power of the class ratio in that weight; 1 is the paper's.", minimum=0, maximum=1
    )
    cost: float = _option(1.0, "The SVMs' C.", minimum=0.001, maximum=1000)
    features: Literal["paper", "all"] = _option("all", "Which feature templates to use.")
    without_features: tuple[str, ...] = _option((), "Feature templates to leave out, by name.")
    labels: Literal["typed", "shared"] = _option(
        "shared",
        "One SVM for each generalised role type and structure type (`typed`), or one for each "
        "role and one for all structures, with the types as features (`shared`).",
    )
    selection: Literal["best", "loose"] = _option(
        "loose",
        "What a detector passes on: every label above zero and the highest (`best`), or all that "
        "come near (`loose`, which needs the ranker).",
    )
    ranker: bool = _option(True, "Rank whole events, which calibrates their confidences.")
    unseen_triggers: bool = _option(True, "Consider words that were no trigger in training.")
    longest_path: int = _option(
        5, "The most edges between a trigger and an argument; 10 is any.", minimum=1, maximum=10
    )
    collapse_entities: bool = _option(True, "Show each entity to the parser as one word.")
    folds: int = _option(
        8, "Folds for out-of-fold training; 1 trains on in-sample output.", minimum=1, maximum=20
    )
    seed: int = _option(0, "Seeds every random choice.", minimum=0, maximum=2**31 - 1)

    matching: Literal["free", "positional"] = _option(
        "free", "Scoring: pair arguments off freely (2013 tasks) or by position (Genia 2011)."
    )
    soft_entities: bool = _option(False, "Scoring: soft boundaries for predicted entities too.")
    scoring_note: str = _option("", "Scoring: a remark to print with every score.")
