"""Distinct values, and searches."""

import math
from typing import Any, Literal, NamedTuple, TypeVar

from . import _native
from ._axes import flatten
from ._dtypes import FLOATS, promote
from ._libraries import give, give_all, take, take_beside
from ._native import Array

A = TypeVar("A")


class UniqueCounts(NamedTuple):
    """Distinct values, and how often each occurs."""

    values: Any
    counts: Any


class UniqueInverse(NamedTuple):
    """Distinct values, and for each item the position of its value."""

    values: Any
    inverse_indices: Any


class UniqueAll(NamedTuple):
    """Distinct values, their first positions in the flattened input, the inverse and the counts."""

    values: Any
    indices: Any
    inverse_indices: Any
    counts: Any


def unique_values(x: A, /) -> A:
    """The distinct values of `x`, least first. Each NaN is distinct. It waits for their number."""
    return give(_native.unique(take(x), False, False, False, True)[0])


def unique_counts(x: Any, /) -> UniqueCounts:
    """`unique_values`, and how often each occurs."""
    return UniqueCounts(*give_all(*_native.unique(take(x), False, False, True, True)))


def unique_inverse(x: Any, /) -> UniqueInverse:
    """`unique_values`, and positions in the shape of `x` at which they make `x` again."""
    return UniqueInverse(*give_all(*_native.unique(take(x), False, True, False, True)))


def unique_all(x: Any, /) -> UniqueAll:
    """`unique_values`, with each one's first position, the inverse and the counts."""
    return UniqueAll(*give_all(*_native.unique(take(x), True, True, True, True)))


def _promoted(a: Array, b: Array) -> tuple[Array, Array]:
    dtype = promote(a.dtype, b.dtype)
    return _native.cast(a, dtype), _native.cast(b, dtype)


def take_indices(x: Any, first: Array, name: str) -> Array:
    """An argument of integers, as `int64`s."""
    array = take_beside(x, first)
    # NumPy makes floats of an empty list.
    if array.dtype in FLOATS and array.size:
        raise TypeError(f"{name} must only contain integers, not {array.dtype}")
    return _native.cast(array, "int64")


def searchsorted(
    x1: A, x2: Any, /, *, side: Literal["left", "right"] = "left", sorter: Any = None
) -> A:
    """For each of `x2`, the first or last position at which inserting it keeps `x1` sorted.

    `x1` has one axis. It is sorted, or else `sorter` holds the positions that sort it.
    """
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    table = take(x1)
    if table.ndim != 1:
        raise ValueError(f"x1 must have one axis, not {table.ndim}")
    if sorter is not None:
        order = take_indices(sorter, table, "sorter")
        if order.shape != table.shape:
            raise ValueError("sorter.size must equal x1.size")
        try:
            table = _native.gather(table, order)
        except IndexError as error:
            raise ValueError("Sorter index out of range.") from error
    return give(_native.search(*_promoted(table, take_beside(x2, table)), side, False))


def isin(x1: A, x2: Any, /, *, invert: bool = False) -> A:
    """Whether each item of `x1` equals any of `x2`; with `invert`, none. NaN equals nothing."""
    if type(x1) in (bool, int, float):
        table = take(x2)
        items = take_beside(x1, table)
    else:
        items = take(x1)
        table = take_beside(x2, items)
    items, table = _promoted(items, table)
    found = _native.search(flatten(_native.sort(table, table.ndim, False)), items, "found", False)
    if items.dtype in FLOATS:
        found = _native.arithmetic(found, "*", _native.compare(items, ">=", -math.inf))
    return give(_native.compare(found, "==", 0) if invert else found)
