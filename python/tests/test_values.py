"""Distinct values, searches, histograms and selections, against NumPy."""

from typing import Any

import numpy as np
import pytest
from libraries import DTYPES, FLOATS, INTEGERS, Library

import ironstone


def test_unique(library: Library) -> None:
    for x, _ in library.samples():
        expected = np.unique(x, True, True, True, equal_nan=False)
        for function, parts in [
            (ironstone.unique_all, (0, 1, 2, 3)),
            (ironstone.unique_inverse, (0, 2)),
            (ironstone.unique_counts, (0, 3)),
        ]:
            for found, part in zip(function(library.array(x)), parts, strict=True):
                library.check(found, expected[part])
        library.check(ironstone.unique_values(library.array(x)), expected[0])


def test_searchsorted(library: Library) -> None:
    for x, axis in library.samples():
        table = library.items(x.dtype.name if axis < 0 else library.rng.choice(DTYPES), (300,))
        side: Any = library.rng.choice(["left", "right"])
        expected = np.searchsorted(np.sort(table), x, side)
        library.check(
            ironstone.searchsorted(library.array(np.sort(table)), library.array(x), side=side),
            expected,
        )
        sorter = library.array(np.argsort(table))
        library.check(
            ironstone.searchsorted(
                library.array(table), library.array(x), side=side, sorter=sorter
            ),
            expected,
        )
    library.check(ironstone.searchsorted(library.array(np.arange(5)), 2.5), np.int64(3))


def test_isin(library: Library) -> None:
    for x, axis in library.samples():
        table = np.concatenate([library.items(x.dtype.name, (20,)), x.ravel()[::3]])
        found = ironstone.isin(library.array(x), library.array(table), invert=axis < 0)
        library.check(found, np.isin(x, table, invert=axis < 0))
    library.check(
        ironstone.isin(library.array(np.arange(3, dtype="uint8")), [257, 2]), [False, False, True]
    )
    library.check(ironstone.isin(library.array(np.arange(2)), []), [False, False])


def test_histogram(library: Library) -> None:
    for x, _ in library.samples([*INTEGERS, *FLOATS], special=False):
        bins = int(library.rng.integers(1, 40))
        forms: list[Any] = [(bins,), (bins, (-2.1, 3)), ([-3.0, -1, -1, 0.5, 4],)]
        for arguments in forms:
            try:
                expected = np.histogram(x, *arguments)
            except ValueError:
                with pytest.raises(ValueError, match="Too many bins"):
                    ironstone.histogram(library.array(x), *arguments)
                continue
            counts, edges = ironstone.histogram(library.array(x), *arguments)
            library.check(edges, expected[1])
            # With 16 bits, NumPy's own estimate of a bin can be further off than it corrects.
            if x.itemsize == 2:
                expected = np.histogram(x.astype(np.float64), expected[1].astype(np.float64))
            library.check(counts, expected[0])


def test_histogram_with_weights_and_density(library: Library) -> None:
    x = library.items("float32", (30, 70), special=False)
    for dtype in ("int32", "float32", "float64"):
        weights = library.rng.integers(0, 9, x.shape).astype(dtype)
        for density in (False, True):
            found, _ = ironstone.histogram(
                library.array(x), 7, None, density, library.array(weights)
            )
            library.check(found, np.histogram(x, 7, None, density, weights)[0], tolerance=1e-6)


def test_bincount(library: Library) -> None:
    for x, _ in library.samples(["bool", *INTEGERS[:-1]]):
        x = x.ravel() if x.dtype == bool else x.ravel() % 101
        weights, minlength = library.rng.integers(-9, 9, x.size) / 4, int(library.rng.integers(200))
        library.check(
            ironstone.bincount(library.array(x), minlength=minlength),
            np.bincount(x, minlength=minlength),
        )
        found = ironstone.bincount(library.array(x), library.array(weights))
        library.check(found, np.bincount(x, weights).astype(float))


def test_nonzero(library: Library) -> None:
    for x, _ in library.samples():
        for found, expected in zip(ironstone.nonzero(library.array(x)), np.nonzero(x), strict=True):
            library.check(found, expected)


def test_compress(library: Library) -> None:
    for x, axis in library.samples():
        for along, length in [(axis, x.shape[axis]), (axis, x.shape[axis] // 2), (None, x.size)]:
            condition = library.items("bool", (length,))
            found = ironstone.compress(library.array(condition), library.array(x), along)
            library.check(found, np.compress(condition, x, along))


def test_repeat(library: Library) -> None:
    for x, axis in library.samples():
        counts = library.rng.integers(0, 4, x.shape[axis])
        library.check(
            ironstone.repeat(library.array(x), library.array(counts), axis=axis),
            x.repeat(counts, axis),
        )
        library.check(ironstone.repeat(library.array(x), 3, axis=axis), x.repeat(3, axis))
        library.check(ironstone.repeat(library.array(x), [2]), x.repeat(2))
