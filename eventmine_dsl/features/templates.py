"""What a template is, and how its features become the rows of a matrix."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from eventmine_dsl.arrays import Ints
from eventmine_dsl.text.symbols import Part, Symbols, mix, symbol

COLUMN_BITS = 20


class Feature(NamedTuple):
    """A feature that holds for `rows`, or for every instance in turn if that is None."""

    values: Symbols
    rows: Ints | None


def feature(name: str, *parts: Part, rows: Ints | None = None) -> Feature:
    return Feature(mix(symbol(name), *parts), rows)


@dataclass(frozen=True)
class Template:
    """A group of features, which is normalised as one and then given `weight`."""

    make: Callable[[Any, Any], Iterator[Feature]]
    in_paper: bool
    weight: float


TEMPLATES: dict[str, Template] = {}
_Make = TypeVar("_Make", bound=Callable[..., Iterator[Feature]])


def template(name: str, in_paper: bool = False, weight: float = 1.0) -> Callable[[_Make], _Make]:
    """Register a template as "FAMILY.what", where the family says what its instances are."""

    def register(make: _Make) -> _Make:
        TEMPLATES[name] = Template(make, in_paper, weight)
        return make

    return register


def bucket(values: NDArray[Any], *edges: float) -> Ints:
    """How many of the edges each value reaches."""
    return np.searchsorted(edges, values, "right")


def column_of(values: Symbols) -> Ints:
    return (values >> np.uint64(64 - COLUMN_BITS)).view(np.int64)


def vectorise(size: int, groups: Sequence[tuple[float, Iterable[Feature]]]) -> csr_array:
    """Hash the features to columns. Each (weight, group) is normalised, and then each row."""
    cells = [_distinct_cells(size, features) for _, features in groups]
    counts = np.array([count for count, _ in cells], np.int64).reshape(len(groups), size)
    weights = (counts > 0) * np.array([weight for weight, _ in groups])[:, None]
    values = weights / np.maximum(np.linalg.norm(weights, axis=0) * np.sqrt(counts), 1e-9)
    row_starts = np.append(0, np.cumsum(counts.sum(axis=0)))
    indices, free = np.empty(row_starts[-1], np.int32), row_starts[:-1]
    for count, columns in cells:
        indices[np.repeat(free - np.cumsum(count) + count, count) + np.arange(len(columns))] = (
            columns
        )
        free = free + count
    data = np.repeat(values.T.astype(np.float32).ravel(), counts.T.ravel())
    return csr_array((data, indices, row_starts.astype(np.int32)), shape=(size, 1 << COLUMN_BITS))


def _distinct_cells(size: int, features: Iterable[Feature]) -> tuple[Ints, NDArray[np.int32]]:
    """How many different columns each row has, and those columns, row after row."""
    starts = np.arange(size + 1) << COLUMN_BITS
    parts = (column_of(v) | (starts[:-1] if rows is None else starts[rows]) for v, rows in features)
    keys = np.concatenate([starts[:0], *parts])
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
    counts = np.bincount(keys >> COLUMN_BITS, minlength=size)
    return counts, (keys & ((1 << COLUMN_BITS) - 1)).astype(np.int32)
