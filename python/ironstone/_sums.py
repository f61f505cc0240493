"""Reductions and scans."""

from collections.abc import Sequence
from typing import TypeVar

from . import _native
from ._axes import merge
from ._dtypes import BITS, FLOATS, UNSIGNED, name_of
from ._libraries import give, take
from ._native import Array, check_axes, check_axis, reduced_shape

A = TypeVar("A")
Axes = int | Sequence[int] | None


def plan_sum(x: Array, dtype: object) -> tuple[Array, str, str]:
    """The items to add, the operator and the result's type, for a `dtype` argument."""
    have = x.dtype
    if dtype is not None:
        want = name_of(dtype)
    else:
        want = have if have in FLOATS else "uint64" if have in UNSIGNED else "int64"
    if BITS[want] == 64 and (want in FLOATS) == (have in FLOATS):
        return x, "wide_sum", want
    items = x if want == have else _native.cast(x, want)
    return items, "max" if want == "bool" else "sum", want


def _reduce(
    x: Array, axis: Axes, keepdims: bool, operator: str, dtype: str, name: str = ""
) -> Array:
    """`name` is that of a reduction that needs at least one item."""
    ndim = x.ndim
    if axis is None:
        along, length, shape = ndim, x.size, (1,) * ndim if keepdims else ()
        if x.is_column_major and not operator.startswith("arg"):
            x = x.transpose()
    else:
        axes = check_axes(axis, ndim)
        if x.is_column_major:
            mirrored = [ndim - 1 - each for each in axes]
            return _reduce(x.transpose(), mirrored, keepdims, operator, dtype, name).transpose()
        shape = reduced_shape(x, axes, keepdims)
        x, along = merge(x, axes)
        length = x.shape[along]
    if name and length == 0:
        raise ValueError(f"attempt to get {name} of an empty sequence")
    return _native.reduce(x, along, operator, shape, dtype, 0)


def sum(x: A, /, *, axis: Axes = None, dtype: object = None, keepdims: bool = False) -> A:
    """The sum over `axis`. Integers and booleans give 64 bits, unless `dtype` says otherwise.

    A sum of floats has the same bits on every run; 16-bit floats accumulate in `float32`.
    """
    items, operator, result = plan_sum(take(x), dtype)
    return give(_reduce(items, axis, keepdims, operator, result))


def min(x: A, /, *, axis: Axes = None, keepdims: bool = False) -> A:
    """The least item over `axis`, or NaN if there is one."""
    array = take(x)
    return give(_reduce(array, axis, keepdims, "min", array.dtype, "min"))


def max(x: A, /, *, axis: Axes = None, keepdims: bool = False) -> A:
    """The greatest item over `axis`, or NaN if there is one."""
    array = take(x)
    return give(_reduce(array, axis, keepdims, "max", array.dtype, "max"))


def _position(x: Array, axis: int | None, keepdims: bool, operator: str) -> Array:
    axis = None if axis is None else check_axis(axis, x.ndim)
    return _reduce(x, axis, keepdims, operator, "int64", operator)


def argmin(x: A, /, *, axis: int | None = None, keepdims: bool = False) -> A:
    """The position of the first NaN along `axis`, or else of the first least item."""
    return give(_position(take(x), axis, keepdims, "argmin"))


def argmax(x: A, /, *, axis: int | None = None, keepdims: bool = False) -> A:
    """The position of the first NaN along `axis`, or else of the first greatest item."""
    return give(_position(take(x), axis, keepdims, "argmax"))


def _scan_axis(x: Array, axis: int | None) -> tuple[Array, int]:
    if x.ndim == 0:
        x = x.reshape((1,))
    if axis is not None:
        return x, check_axis(axis, x.ndim)
    if x.ndim > 1:
        raise ValueError("For arrays which have more than one dimension `axis` is required")
    return x, 0


def cumulative_sum(
    x: A, /, *, axis: int | None = None, dtype: object = None, include_initial: bool = False
) -> A:
    """The running sum along `axis`, in the type that `sum` gives, after a 0 if `include_initial`.

    It has the same bits on every run, and over floats that are not negative it never falls.
    """
    array, axis = _scan_axis(take(x), axis)
    items, operator, result = plan_sum(array, dtype)
    if not include_initial:
        return give(_native.scan(items, axis, operator, items.shape, result))
    items = items.move_axis(axis, 0)
    shape = (items.shape[0] + 1, *items.shape[1:])
    return give(_native.scan(items, 0, operator, shape, result).move_axis(0, axis))


def cumulative_min(x: A, /, *, axis: int | None = None) -> A:
    """The running minimum along `axis`, as `numpy.minimum.accumulate`. A NaN stays."""
    array, axis = _scan_axis(take(x), axis)
    return give(_native.scan(array, axis, "min", array.shape, array.dtype))


def cumulative_max(x: A, /, *, axis: int | None = None) -> A:
    """The running maximum along `axis`, as `numpy.maximum.accumulate`. A NaN stays."""
    array, axis = _scan_axis(take(x), axis)
    return give(_native.scan(array, axis, "max", array.shape, array.dtype))
