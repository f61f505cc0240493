"""Results whose length the data decides."""

import math
from typing import Any, TypeVar

from . import _native
from ._axes import along, flatten
from ._counting import extremes
from ._libraries import give, give_all, take, take_beside
from ._native import Array, check_axis, from_last, to_last
from ._sets import take_indices

A = TypeVar("A")


def nonzero(x: A, /) -> tuple[A, ...]:
    """For each axis, the positions of the items that are not 0. It waits for their number."""
    array = take(x)
    if array.ndim == 0:
        raise ValueError("Calling nonzero on 0d arrays is not allowed")
    outer, positions = _native.positions(_native.cast(array, "bool")), []
    for length in reversed(array.shape[1:]):
        divisor = _native.full(array, (), length, "int64")
        flat, outer = outer, _native.arithmetic(outer, "/", divisor)
        positions.append(_native.arithmetic(flat, "-", _native.arithmetic(outer, "*", divisor)))
    return tuple(give_all(outer, *reversed(positions)))


def _total(x: Array) -> int:
    total: int = _native.reduce(x, x.ndim, "wide_sum", (), "int64", 0).tolist()[0]
    return total


def _with_length(shape: tuple[int, ...], axis: int, length: int) -> tuple[int, ...]:
    return (*shape[:axis], length, *shape[axis + 1 :])


def compress(condition: Any, x: A, /, axis: int | None = None) -> A:
    """The places along `axis` of `x`, or of flattened `x`, at which `condition` is true.

    `condition` has one axis, and counts as false past its end. It waits for the result's length.
    """
    array = take(x)
    array, axis = (flatten(array), 0) if axis is None else (array, check_axis(axis, array.ndim))
    flags = _native.cast(take_beside(condition, array), "bool")
    if flags.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    length = min(flags.size, array.shape[axis])
    if flags.size > length and _total(flags.narrow(0, length, flags.size - length)):
        raise IndexError(f"condition is true past the end of axis {axis}, of size {length}")

    array, flags = array.narrow(axis, 0, length), flags.narrow(0, 0, length)
    kept = _native.compress(along(flags, axis, array.shape), array)
    count = kept.size * length // array.size if array.size else _total(flags)
    return give(kept.reshape(_with_length(array.shape, axis, count)))


def repeat(x: A, repeats: Any, /, *, axis: int | None = None) -> A:
    """Each place along `axis` of `x`, or of flattened `x`, as many times as `repeats` says.

    `repeats` is one number, or one for each place; then it waits for their sum.
    """
    array = take(x)
    array, axis = (flatten(array), 0) if axis is None else (array, check_axis(axis, array.ndim))
    if isinstance(repeats, int):
        return give(_repeat_all(array, repeats, axis))
    counts = take_indices(repeats, array, "repeats")
    if counts.ndim <= 1 and counts.size == 1:
        return give(_repeat_all(array, counts.tolist()[0], axis))
    if counts.shape != (array.shape[axis],):
        raise ValueError(
            f"repeats has shape {counts.shape}, but the axis has {array.shape[axis]} places"
        )
    least, greatest = extremes(counts)
    _check_count(least)
    if greatest * counts.size >> 63:
        raise ValueError(f"a count of {greatest} makes the result too big")

    rows, axis = to_last(array, axis)
    shape = (*rows.shape[:-1], _total(counts))
    repeated = _native.repeat(rows, along(counts, rows.ndim - 1, rows.shape), math.prod(shape))
    return give(from_last(repeated.reshape(shape), axis))


def _check_count(count: int) -> None:
    if count < 0:
        raise ValueError("repeats may not contain negative values.")


def _repeat_all(x: Array, count: int, axis: int) -> Array:
    _check_count(count)
    before, after = x.shape[: axis + 1], x.shape[axis + 1 :]
    repeated = x.reshape((*before, 1, *after)).broadcast((*before, count, *after))
    return repeated.reshape(_with_length(x.shape, axis, x.shape[axis] * count))
