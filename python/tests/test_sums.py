"""Reductions and scans, against NumPy."""

from typing import Any

import numpy as np
import pytest
from libraries import FLOATS, Library

import ironstone

pytestmark = pytest.mark.filterwarnings("ignore:invalid value", "ignore:overflow")


def exact_sums(function: Any, x: Any, **options: Any) -> tuple[Any, float]:
    """NumPy's result, without its rounding on the way; and how near ours must be."""
    if x.dtype not in FLOATS:
        return function(x, **options), 0
    return function(x.astype(float), **options).astype(x.dtype), {2: 2e-3, 4: 5e-4, 8: 1e-11}[
        x.itemsize
    ]


def test_sum(library: Library) -> None:
    for x, axis in library.samples():
        for axes in (axis, None, (), tuple(range(0, x.ndim, 2)), tuple(range(1, x.ndim))):
            expected, tolerance = exact_sums(np.sum, x, axis=axes, keepdims=axis < 0)
            found = ironstone.sum(library.array(x), axis=axes, keepdims=axis < 0)
            library.check(found, expected, tolerance=tolerance)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "uint64", "float64"])
def test_sums_take_a_dtype(library: Library, dtype: str) -> None:
    for source in ("bool", "int8", "uint32", "float32"):
        x = library.rng.integers(0, 100, (5, 70)).astype(source)
        library.check(ironstone.sum(library.array(x), dtype=np.dtype(dtype)), x.sum(dtype=dtype))
        found = ironstone.cumulative_sum(library.array(x), axis=1, dtype=dtype)
        library.check(found, x.cumsum(1, dtype))


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
def test_extremes(library: Library, name: str) -> None:
    ours, theirs = getattr(ironstone, name), getattr(np, name)
    for x, axis in library.samples():
        for axes in (axis, None):
            if (x.size if axes is None else x.shape[axes]) == 0:
                with pytest.raises(ValueError, match="empty"):
                    ours(library.array(x), axis=axes)
            else:
                found = ours(library.array(x), axis=axes, keepdims=axis < 0)
                library.check(found, theirs(x, axis=axes, keepdims=axis < 0))


def test_cumulative_sum(library: Library) -> None:
    for x, axis in library.samples():
        options: Any = {"axis": axis, "include_initial": bool(library.rng.integers(2))}
        expected, tolerance = exact_sums(np.cumulative_sum, x, **options)
        library.check(
            ironstone.cumulative_sum(library.array(x), **options), expected, tolerance=tolerance
        )


def test_running_extremes(library: Library) -> None:
    for x, axis in library.samples():
        library.check(
            ironstone.cumulative_min(library.array(x), axis=axis), np.minimum.accumulate(x, axis)
        )
        library.check(
            ironstone.cumulative_max(library.array(x), axis=axis), np.maximum.accumulate(x, axis)
        )


def test_arrays_with_no_axes(library: Library) -> None:
    x = np.asarray(2.5, "float32")
    for name in ("sum", "min", "argmax", "median", "cumulative_sum", "unique_values"):
        library.check(getattr(ironstone, name)(library.array(x)), getattr(np, name)(x))
