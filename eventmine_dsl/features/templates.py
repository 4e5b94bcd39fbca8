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
_GROUP_BITS = 5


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
    every_row = np.arange(size) << (_GROUP_BITS + COLUMN_BITS)
    parts = [every_row[:0]]
    for group, (_, features) in enumerate(groups):
        starts = every_row | (group << COLUMN_BITS)
        parts += [column_of(v) | (starts if rows is None else starts[rows]) for v, rows in features]
    keys = np.concatenate(parts)
    del parts
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
    cell_starts = every_row[:, None] | (np.arange(len(groups)) << COLUMN_BITS)
    counts = np.diff(np.searchsorted(keys, cell_starts.ravel()), append=len(keys))
    counts = counts.reshape(cell_starts.shape)
    weights = (counts > 0) * np.array([weight for weight, _ in groups])
    lengths = np.linalg.norm(weights, axis=1, keepdims=True) * np.sqrt(counts)
    values = (weights / np.maximum(lengths, 1e-9)).astype(np.float32)
    keys &= (1 << COLUMN_BITS) - 1
    row_starts = np.append(0, np.cumsum(counts.sum(axis=1))).astype(np.int32)
    entries = np.repeat(values.ravel(), counts.ravel()), keys.astype(np.int32), row_starts
    return csr_array(entries, shape=(size, 1 << COLUMN_BITS))
