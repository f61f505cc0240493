"""Medians and other quantiles."""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from . import _native
from ._axes import merge_last
from ._dtypes import FLOATS
from ._libraries import give, numbers, take
from ._native import Array, check_axes, reduced_shape

A = TypeVar("A")
Method = Literal["linear", "lower", "higher", "nearest", "midpoint"]


def median(x: A, /, axis: int | Sequence[int] | None = None, *, keepdims: bool = False) -> A:
    """The middle item over `axis`, or the mean of the two middle ones, found without a sort.

    Integers give `float64`. A NaN, or no items, gives NaN.
    """
    return quantile(x, 0.5, axis, method="midpoint", keepdims=keepdims)


def quantile(
    x: A,
    q: Any,
    /,
    axis: int | Sequence[int] | None = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
) -> A:
    """The quantiles of `x` over `axis`, at the probabilities `q`, whose axes come first.

    `method` says what a quantile between two items is, as in NumPy. A NaN, or no items, gives NaN.
    """
    array, (probabilities, q_shape) = take(x), numbers(q)
    if not all(0 <= probability <= 1 for probability in probabilities):
        raise ValueError("Quantiles must be in the range [0, 1]")
    axes = check_axes(axis, array.ndim)
    shape = q_shape + reduced_shape(array, axes, keepdims)
    rows = merge_last(array, axes)
    length, is_float = rows.shape[-1], rows.dtype in FLOATS
    picks_items = method in ("lower", "higher", "nearest")
    if picks_items and not is_float and length and probabilities:
        return give(_pick(rows, probabilities, method, shape))

    keeps_type = is_float and (picks_items or type(q) in (int, float))
    dtype = rows.dtype if keeps_type else "float64"
    if length == 0:
        return give(_native.full(rows, shape, math.nan, dtype))
    return give(_native.cast(_native.quantiles(rows, length, probabilities, method, shape), dtype))


def _pick(rows: Array, probabilities: list[float], method: str, shape: tuple[int, ...]) -> Array:
    """Quantiles that are items, of integers that `float64` may not hold."""
    last = rows.ndim - 1
    ranks = [_native.quantile_rank(each, rows.shape[last], method) for each in probabilities]
    if len(ranks) == 1:
        return _native.nth(rows, last, ranks[0], shape)[0]
    ordered = _native.sort(rows, last, False)
    return _native.concatenate([ordered.narrow(last, rank, 1) for rank in ranks], shape)
