"""Views that bring some axes together."""

import math
import sys

from ._native import Array, reduced_shape, to_last


class AxisError(ValueError, IndexError):
    """Stands for NumPy's exception of this name in a program that has not imported NumPy."""


def axis_error(axis: int, ndim: int) -> Exception:
    """What `_native.check_axis` raises."""
    error = getattr(sys.modules.get("numpy.exceptions"), "AxisError", AxisError)
    return error(f"axis {axis} is out of bounds for array of dimension {ndim}")


def flatten(x: Array) -> Array:
    return to_last(x, None)[0]


def merge_last(x: Array, axes: list[int]) -> Array:
    """`x` with `axes` merged into one, which is last."""
    length = math.prod(x.shape[axis] for axis in axes)
    shape = (*reduced_shape(x, axes, False), length)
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
