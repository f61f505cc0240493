"""Sorts, top-k and quantiles, against NumPy."""

import warnings
from typing import Any

import numpy as np
from libraries import FLOATS, INTEGERS, Library

import ironstone


def stable_order(x: Any, axis: int, descending: bool) -> Any:
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def test_sort_and_argsort(library: Library) -> None:
    for x, axis in library.samples():
        descending = bool(library.rng.integers(2))
        order = stable_order(x, axis, descending)
        library.check(ironstone.argsort(library.array(x), axis=axis, descending=descending), order)
        found = library.numpy(ironstone.sort(library.array(x), axis=axis, descending=descending))
        expected = np.take_along_axis(x, order, axis)
        assert (found.shape, found.tobytes()) == (x.shape, expected.tobytes())
        library.check(ironstone.sort(library.array(x), axis=None), np.sort(x, None))


def test_lexsort(library: Library) -> None:
    for x, axis in library.samples():
        keys = [library.items("float32", x.shape), x, library.items("int8", x.shape) // 50]
        found = ironstone.lexsort([library.array(key) for key in keys], axis)
        library.check(found, np.lexsort(keys, axis))
    table = library.items("int16", (3, 50)) // 9000
    library.check(ironstone.lexsort(library.array(table)), np.lexsort(table))


def test_top_k_is_the_start_of_a_stable_sort(library: Library) -> None:
    for x, axis in library.samples():
        k = int(library.rng.integers(x.shape[axis] + 1) // library.rng.choice([1, 30]))
        for mode in ("largest", "smallest"):
            values, indices = ironstone.top_k(library.array(x), k, axis=axis, mode=mode)
            order = stable_order(x, axis, mode == "largest").take(np.arange(k), axis)
            library.check(indices, order)
            library.check(values, np.take_along_axis(x, order, axis))


def test_top_p_keeps_the_fewest_that_hold_the_mass(library: Library) -> None:
    for x, axis in library.samples(FLOATS):
        # Small whole weights have exact sums, and a share that is no fraction of them has no tie.
        weights = library.rng.integers(1, 40, x.shape).astype(x.dtype)
        p = float(library.rng.random())
        order = stable_order(weights, axis, True)
        ordered = np.take_along_axis(weights, order, axis).astype(float)
        before = ordered.cumsum(axis) - ordered
        expected = np.empty(x.shape, bool)
        np.put_along_axis(expected, order, before < p * ordered.sum(axis, keepdims=True), axis)
        library.check(ironstone.top_p(library.array(weights), p, axis=axis), expected)


def test_partition(library: Library) -> None:
    for x, axis in library.samples():
        if x.size:
            kth = int(library.rng.integers(x.shape[axis]))
            found = library.numpy(ironstone.partition(library.array(x), kth, axis))
            parts = [np.sort(part, axis) for part in np.split(found, [kth, kth + 1], axis)]
            np.testing.assert_array_equal(
                np.concatenate(parts, axis), np.sort(x, axis), strict=True
            )


def test_median(library: Library) -> None:
    for x, axis in library.samples():
        for axes in (axis, None, tuple(range(0, x.ndim, 2))):
            if x.size:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    expected = np.median(x, axes, keepdims=axis < 0)
                library.check(ironstone.median(library.array(x), axes, keepdims=axis < 0), expected)
    library.check(ironstone.median(library.array(np.zeros((0, 2))), 0), [np.nan, np.nan])


def test_quantile(library: Library) -> None:
    for x, axis in library.samples([*INTEGERS, "float32", "float64"], special=False):
        method: Any = library.rng.choice(["linear", "lower", "higher", "nearest", "midpoint"])
        q: Any = [0.37, [0.0, 0.5, 1.0], library.rng.random((2, 3))][library.rng.integers(3)]
        # NumPy subtracts integers in their own type, which can overflow.
        exact = x.astype(float) if x.dtype in INTEGERS and method in ("linear", "midpoint") else x
        if x.size:
            found = ironstone.quantile(library.array(x), q, axis, method=method)
            tolerance = 1e-5 if x.dtype == "float32" else 1e-13
            library.check(found, np.quantile(exact, q, axis, method=method), tolerance=tolerance)
