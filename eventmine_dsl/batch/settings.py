"""What a run is asked to do, and what it reports."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from eventmine_dsl.errors import Diagnostic
from eventmine_dsl.formats.rendering import Format

PROBLEMS_KEPT = 50


@dataclass(frozen=True)
class BatchSettings:
    format: Format | None = None  # None follows the input
    threshold: float | None = None
    type_map: Mapping[str, str] = field(default_factory=dict)  # the input's type -> the model's
    keep_references: bool = False  # BioC passages of references and peer review
    jobs: int | None = None  # None is every usable core, if the input is large enough to gain
    scheduler: str | None = None  # the address of a Dask scheduler
    restart: bool = False  # discard the output folder's earlier run, unless it was edited


@dataclass
class Summary:
    """The counts of a whole run, including what was done before it was resumed."""

    documents: int = 0
    events: int = 0
    relations: int = 0
    entities: int = 0  # those that were found, not given
    resumed: int = 0  # documents that an earlier attempt had finished
    without_entities: int = 0  # documents that came with no entity of a type the model takes
    given: Counter[str] = field(default_factory=Counter)  # entities the model took, by its type
    unmapped: Counter[str] = field(default_factory=Counter)  # those of types that it lacks
    mapped: Counter[str] = field(default_factory=Counter)  # those renamed, by the input's type
    tally: Counter[str] = field(default_factory=Counter)  # the model's own counts
    skipped: Counter[str] = field(default_factory=Counter)  # records and files, by cause
    warnings: Counter[str] = field(default_factory=Counter)  # by cause
    problems: list[Diagnostic] = field(default_factory=list)  # the first few of each severity
    lacking: tuple[str, ...] = ()  # GOLD types of which the input has no mention
    unused_mappings: tuple[str, ...] = ()  # types in the map that the input does not have
    map_advice: str = ""  # how to put unmapped entities to use

    @property
    def ok(self) -> bool:
        """Whether every record was read. If not, the exit status is 1."""
        return not self.skipped

    def note(self, problems: Iterable[Diagnostic]) -> None:
        for problem in problems:
            counts = self.skipped if problem.severity == "error" else self.warnings
            if counts.total() < PROBLEMS_KEPT:
                self.problems.append(problem)
            counts[problem.cause or "other"] += 1

    def add(self, shard: "Summary", problems: Iterable[Diagnostic]) -> None:
        self.documents += shard.documents
        self.events += shard.events
        self.relations += shard.relations
        self.entities += shard.entities
        self.without_entities += shard.without_entities
        self.given += shard.given
        self.unmapped += shard.unmapped
        self.mapped += shard.mapped
        self.tally += shard.tally
        self.note(problems)
