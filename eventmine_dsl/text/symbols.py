"""Strings as 64-bit symbols, and conjunctions of symbols by integer arithmetic.

Stored models depend on these exact values. Hashes cannot be read back, so while `tracing` is
on, every symbol remembers what made it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import mmh3
import numpy as np
from numpy.typing import NDArray

Symbols = NDArray[np.uint64]
Part = NDArray[Any] | np.uint64 | int
Trace = dict[int, str | tuple[int, ...]]

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)


def symbols(strings: Iterable[str]) -> Symbols:
    strings = list(strings)
    # mmh3 cannot take a string with a lone surrogate, which JSON input can hold.
    values = [mmh3.hash64(s.encode(errors="replace"), signed=False)[0] for s in strings]
    if (trace := _trace.get()) is not None:
        trace.update(zip(values, strings, strict=True))
    return np.array(values, np.uint64)


def symbol(string: str) -> np.uint64:
    return symbols([string])[0]  # type: ignore[no-any-return]


def mix(*parts: Part) -> Symbols:
    """One symbol for each row of the parts, in order. A part is symbols, small numbers or flags."""
    columns = [np.asarray(part).astype(np.uint64, copy=False) for part in parts]
    mixed = np.atleast_1d(_MULTIPLIER)
    for column in columns:
        mixed = mixed ^ column
        mixed *= _MULTIPLIER
    mixed ^= mixed >> np.uint64(29)
    if (trace := _trace.get()) is not None:
        made_of = (np.broadcast_to(column, mixed.shape).ravel().tolist() for column in columns)
        trace.update(zip(mixed.ravel().tolist(), zip(*made_of, strict=True), strict=True))
    return mixed


@contextmanager
def tracing() -> Iterator[Trace]:
    trace: Trace = {}
    token = _trace.set(trace)
    try:
        yield trace
    finally:
        _trace.reset(token)


def spell(value: int, trace: Trace) -> list[str]:
    """The strings and numbers that were mixed into a symbol."""
    made_of = trace.get(value)
    if made_of is None:
        return [str(value - (1 << 64) * (value >> 63))]
    if isinstance(made_of, str):
        return [made_of] if made_of else []
    return [string for part in made_of for string in spell(part, trace)]
