"""Axis arguments."""

import math
import operator
import sys
from collections.abc import Sequence

from ._native import Array


class AxisError(ValueError, IndexError):
    """Stands for NumPy's exception of this name in a program that has not imported NumPy."""


def check_axis(axis: int, ndim: int) -> int:
    """The axis, counted from the first."""
    axis = operator.index(axis)
    if -ndim <= axis < ndim:
        return axis % ndim
    error = getattr(sys.modules.get("numpy.exceptions"), "AxisError", AxisError)
    raise error(f"axis {axis} is out of bounds for array of dimension {ndim}")


def check_axes(axis: int | Sequence[int] | None, ndim: int) -> list[int]:
    """The axes of a reduction, in order."""
    if axis is None:
        return list(range(ndim))
    if not isinstance(axis, tuple | list):
        return [check_axis(axis, ndim)]  # type: ignore[arg-type]
    axes = sorted(check_axis(each, ndim) for each in axis)
    if len(set(axes)) != len(axes):
        raise ValueError("duplicate value in 'axis'")
    return axes


def flatten(x: Array) -> Array:
    return x if x.ndim == 1 else x.reshape((x.size,))


def to_last(x: Array, axis: int | None) -> tuple[Array, int]:
    """A view of `x` whose last axis is `axis`, and where that was. `None` flattens."""
    last = x.ndim - 1
    if axis is None:
        return flatten(x), 0
    axis = check_axis(axis, last + 1)
    return (x if axis == last else x.move_axis(axis, last)), axis


def from_last(x: Array, axis: int) -> Array:
    """Undoes `to_last`."""
    last = x.ndim - 1
    return x if axis == last else x.move_axis(last, axis)


def reduced_shape(shape: tuple[int, ...], axes: list[int], keepdims: bool) -> tuple[int, ...]:
    if keepdims:
        return tuple([1 if axis in axes else length for axis, length in enumerate(shape)])
    return tuple([length for axis, length in enumerate(shape) if axis not in axes])


def merge_last(x: Array, axes: list[int]) -> Array:
    """`x` with `axes` merged into one, which is last."""
    length = math.prod(x.shape[axis] for axis in axes)
    shape = (*reduced_shape(x.shape, axes, keepdims=False), length)
    for moved, axis in enumerate(axes):
        x = x.move_axis(axis - moved, x.ndim - 1)
    return x.reshape(shape)


def merge(x: Array, axes: list[int]) -> tuple[Array, int]:
    """`x` with `axes` merged into one, and its place. Neighbouring axes need no copy."""
    if len(axes) == 1:
        return x, axes[0]
    if not axes or axes[-1] - axes[0] >= len(axes):
        return merge_last(x, axes), x.ndim - len(axes)
    shape, first, end = x.shape, axes[0], axes[-1] + 1
    return x.reshape((*shape[:first], math.prod(shape[first:end]), *shape[end:])), first


def along(values: Array, axis: int, shape: tuple[int, ...]) -> Array:
    """One value for each place of an axis, repeated over the other axes of `shape`."""
    lengths = tuple(values.size if other == axis else 1 for other in range(len(shape)))
    return values.reshape(lengths).broadcast(shape)
