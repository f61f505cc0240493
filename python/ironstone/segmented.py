"""Reductions, scans, sorts and top-k of ragged segments.

`x` has one axis, and segment `i` is `x[offsets[i]:offsets[i + 1]]`, as in CSR, Arrow and jagged
tensors. Positions count from the start of their segment. No function here waits for a GPU, so there
offsets that fall or pass the end raise `ValueError` later: see `ironstone.synchronize`.
"""

import operator
from typing import Any, Literal, TypeVar

from . import _native
from ._dtypes import FLOATS, limits
from ._libraries import give, give_all, take, take_beside
from ._native import Array
from ._sorting import TopK, is_descending
from ._sums import plan_sum

__all__ = [
    "argmax",
    "argmin",
    "argsort",
    "cumulative_max",
    "cumulative_min",
    "cumulative_sum",
    "max",
    "min",
    "sort",
    "sum",
    "top_k",
]

A = TypeVar("A")


def _take(x: Any, offsets: Any) -> tuple[Array, Array]:
    items = take(x)
    bounds = take_beside(offsets, items)
    if items.ndim != 1 or bounds.ndim != 1 or bounds.size == 0:
        raise ValueError(
            f"x and offsets must have one axis, and there must be an offset; "
            f"their shapes are {items.shape} and {bounds.shape}"
        )
    if bounds.dtype in FLOATS:
        raise TypeError(f"offsets must be integers, not {bounds.dtype}")
    return items, bounds if bounds.dtype == "int32" else _native.cast(bounds, "int64")


def _reduce(x: Any, offsets: Any, name: str) -> Any:
    items, bounds = _take(x, offsets)
    least, greatest = limits(items.dtype)
    blank = {"min": greatest, "max": least}.get(name, -1)
    dtype = "int64" if name.startswith("arg") else items.dtype
    return give(_native.reduce(items, bounds, name, (bounds.size - 1,), dtype, blank))


def sum(x: A, offsets: Any, /, *, dtype: object = None) -> A:
    """Each segment's sum, in the type that `ironstone.sum` gives. An empty segment's is 0."""
    items, bounds = _take(x, offsets)
    items, name, result = plan_sum(items, dtype)
    return give(_native.reduce(items, bounds, name, (bounds.size - 1,), result, 0))


def min(x: A, offsets: Any, /) -> A:
    """Each segment's least item, or NaN. An empty segment gives the type's greatest number."""
    return _reduce(x, offsets, "min")


def max(x: A, offsets: Any, /) -> A:
    """Each segment's greatest item, or NaN. An empty segment gives the type's least number."""
    return _reduce(x, offsets, "max")


def argmin(x: A, offsets: Any, /) -> A:
    """The position of each segment's first NaN or first least item; -1 if it is empty."""
    return _reduce(x, offsets, "argmin")


def argmax(x: A, offsets: Any, /) -> A:
    """The position of each segment's first NaN or first greatest item; -1 if it is empty."""
    return _reduce(x, offsets, "argmax")


def cumulative_sum(x: A, offsets: Any, /, *, dtype: object = None) -> A:
    """The running sum within each segment. Items that are in none give 0."""
    items, bounds = _take(x, offsets)
    items, name, result = plan_sum(items, dtype)
    return give(_native.scan(items, bounds, name, items.shape, result))


def cumulative_min(x: A, offsets: Any, /) -> A:
    """The running minimum within each segment. Items that are in none give 0."""
    items, bounds = _take(x, offsets)
    return give(_native.scan(items, bounds, "min", items.shape, items.dtype))


def cumulative_max(x: A, offsets: Any, /) -> A:
    """The running maximum within each segment. Items that are in none give 0."""
    items, bounds = _take(x, offsets)
    return give(_native.scan(items, bounds, "max", items.shape, items.dtype))


def sort(x: A, offsets: Any, /, *, descending: bool = False) -> A:
    """`x` with each segment stably sorted. Items that are in none stay where they are."""
    return give(_native.sort(*_take(x, offsets), bool(descending)))


def argsort(x: A, offsets: Any, /, *, descending: bool = False) -> A:
    """The positions that stably sort each segment. Items that are in none give -1."""
    return give(_native.argsort(*_take(x, offsets), bool(descending)))


def top_k(
    x: Any, offsets: Any, k: int, /, *, mode: Literal["largest", "smallest"] = "largest"
) -> TopK:
    """A row of the `k` best items of each segment, and one of their positions.

    A shorter segment's rows end in values of 0 and positions of -1.
    """
    (items, bounds), k = _take(x, offsets), operator.index(k)
    if k < 0:
        raise ValueError(f"k must not be negative, but is {k}")
    return TopK(*give_all(*_native.top_k(items, bounds, is_descending(mode), (bounds.size - 1, k))))
