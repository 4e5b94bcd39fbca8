"""What a model remembers about its training."""

import hashlib
from dataclasses import dataclass, field


def fingerprint(text: str) -> str:
    """The same for texts that differ only in white space. It does not give the text away."""
    squeezed = "".join(text.lstrip("\ufeff").split()).encode(errors="replace")
    return hashlib.blake2b(squeezed, digest_size=8).hexdigest()


@dataclass(frozen=True)
class CurvePoint:
    threshold: float
    recall: float
    precision: float
    f: float


@dataclass(frozen=True)
class Adaptation:
    """The unlabelled text that covariate shift adapted a model to."""

    name: str
    documents: int
    sampled: int
    fingerprint: str


@dataclass(frozen=True)
class TrainingRecord:
    """`curve` and `losses` are measured on the training corpus: out of fold, if it had folds."""

    threshold: float = 0.0
    events: int = 0
    fingerprints: tuple[str, ...] = ()  # one for each document
    curve: tuple[CurvePoint, ...] = ()
    losses: dict[str, int] = field(default_factory=dict)  # gold events, by what became of them
    adapted_to: Adaptation | None = None
    given_in_answers: bool = False  # whether a GOLD type was found in .a2 files
