"""Tables as columns of arrays, and the grouped operations that replace loops over their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


def ints(values: Any) -> Ints:
    return np.asarray(values, np.int64)


@dataclass(frozen=True)
class Table:
    """A dataclass whose fields are arrays of one length."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    def __add__(self, other: Self) -> Self:
        names = [f.name for f in fields(self)]
        joined = {n: np.concatenate([getattr(self, n), getattr(other, n)]) for n in names}
        return replace(self, **joined)


def any_in_row(table: Bools) -> Bools:
    """Over the last axis. NumPy's own types say that the result may be a scalar."""
    return np.asarray(table.any(axis=-1))


def spread(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every (i, value) with `starts[i] <= value < ends[i]`."""
    counts = np.maximum(ends - starts, 0)
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) + (starts - np.cumsum(counts) + counts)[rows]


def join(left: NDArray[Any], right: NDArray[Any]) -> tuple[Ints, Ints]:
    """Every (i, j) with `left[i] == right[j]`, in order."""
    order = np.argsort(right, kind="stable")
    keys = right[order]
    rows, places = spread(np.searchsorted(keys, left), np.searchsorted(keys, left, "right"))
    return rows, order[places]


def find(wanted: NDArray[Any], keys: NDArray[Any]) -> Ints:
    """The first index in `keys` of each wanted value, or -1."""
    if not len(keys):
        return np.full(wanted.shape, -1)
    order = np.argsort(keys, kind="stable")
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where(keys[found] == wanted, found, -1)


def pick(values: NDArray[Any], rows: Ints, default: Any) -> NDArray[Any]:
    """`values[rows]`, with the default where a row is -1."""
    padding = np.full((1, *values.shape[1:]), default, values.dtype)
    return np.concatenate([values, padding])[rows]


def ranks(groups: NDArray[Any], *keys: NDArray[Any]) -> Ints:
    """Each row's place within its group, by ascending keys and then by position."""
    order = np.lexsort((*keys[::-1], groups))
    ordered = groups[order]
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return places


def greatest(groups: Ints, values: NDArray[Any], size: int, default: float) -> Floats:
    """The greatest value in each of `size` groups, and no less than the default."""
    best = np.full(size, default, np.float32)
    np.maximum.at(best, groups, values.astype(np.float32))
    return best


def best_rival(groups: NDArray[Any], values: Floats, default: float) -> Floats:
    """For each row, the greatest value among the other rows of its group."""
    _, group = np.unique(groups, return_inverse=True)
    leads = ranks(group, -values) == 0
    first = greatest(group, values, len(group), default)
    second = greatest(group[~leads], values[~leads], len(group), default)
    return np.where(leads, second[group], first[group])


def padded(rows: Sequence[Sequence[int]], width: int) -> Ints:
    """Rows of any length up to `width`, filled out with -1."""
    return ints([[*row, *[-1] * (width - len(row))] for row in rows]).reshape(len(rows), width)
