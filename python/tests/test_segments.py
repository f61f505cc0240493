"""Ragged segments and groups, against a loop over them."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest
from libraries import Library
from test_sorting import stable_order

import ironstone
from ironstone import segmented


def ragged(library: Library) -> Iterator[tuple[Any, Any, list[Any]]]:
    """Items with exact sums, offsets that cover them, and the segments."""
    for x, axis in itertools.islice(library.samples(special=False), 48):
        x = x.ravel().round().clip(-1, 1) if x.dtype.kind == "f" else x.ravel()
        inner = np.sort(library.rng.integers(0, x.size + 1, library.rng.choice([0, 3, 200])))
        offsets = np.r_[0, inner, x.size].astype("int32" if axis < 0 else "int64")
        yield x, offsets, np.split(x, inner)


def test_reductions_and_scans(library: Library) -> None:
    for x, offsets, parts in ragged(library):
        arguments = library.array(x), library.array(offsets)
        library.check(segmented.sum(*arguments), [part.sum() for part in parts])
        library.check(
            segmented.argmax(*arguments), [part.argmax() if part.size else -1 for part in parts]
        )
        library.check(
            segmented.argmin(*arguments), [part.argmin() if part.size else -1 for part in parts]
        )
        filled = np.diff(offsets) > 0
        for ours, theirs in [(segmented.min, np.min), (segmented.max, np.max)]:
            assert list(library.numpy(ours(*arguments))[filled]) == [
                theirs(part) for part in parts if part.size
            ]
        for scan, reference in [
            (segmented.cumulative_sum, np.cumsum),
            (segmented.cumulative_min, np.minimum.accumulate),
            (segmented.cumulative_max, np.maximum.accumulate),
        ]:
            library.check(scan(*arguments), np.concatenate([reference(part) for part in parts]))  # type: ignore[operator]


def test_sorts_and_top_k(library: Library) -> None:
    for x, offsets, parts in ragged(library):
        arguments = library.array(x), library.array(offsets)
        orders = [stable_order(part, 0, True) for part in parts]
        library.check(segmented.sort(*arguments), np.concatenate([np.sort(part) for part in parts]))
        library.check(segmented.argsort(*arguments, descending=True), np.concatenate(orders))
        values, indices = np.zeros((len(parts), 5), x.dtype), np.full((len(parts), 5), -1)
        for row, (part, order) in enumerate(zip(parts, orders, strict=True)):
            values[row, : len(order)], indices[row, : len(order)] = part[order[:5]], order[:5]
        top = segmented.top_k(*arguments, 5)
        library.check(top.values, values)
        library.check(top.indices, indices)


def test_empty_segments_and_items_in_none(library: Library) -> None:
    x, offsets = library.array([9.0, 3, 1, 8]), [1, 1, 3]
    library.check(segmented.min(x, offsets), [np.inf, 1])
    library.check(segmented.sort(x, offsets), [9.0, 1, 3, 8])
    library.check(segmented.argsort(x, offsets), [-1, 1, 0, -1])
    library.check(segmented.cumulative_sum(x, offsets), [0.0, 3, 4, 0])


@pytest.mark.parametrize("offsets", [[0, 3, 2], [0, 5], [-1, 2]])
def test_bad_offsets_raise_by_the_next_wait(library: Library, offsets: list[int]) -> None:
    x = library.array(np.arange(4.0))
    with pytest.raises(ValueError, match="offsets"):
        ironstone.synchronize(segmented.sum(x, offsets))
    library.check(segmented.sum(x, [0, 4]), [6.0])


def test_group_by(library: Library) -> None:
    for rows in (0, 1, 700):
        shop, day = library.rng.integers(-3, 3, rows), library.rng.integers(0, 4, rows) / 2
        price = library.rng.integers(0, 50, rows).astype("float32")
        column = library.array(price)
        functions = ["sum", "mean", "min", "max", "first", "last", "argmin", "argmax"]
        keys, found = ironstone.group_by(
            (library.array(shop), library.array(day)),
            rows="count",
            **{name: (column, name) for name in functions},
        )
        pairs = sorted(set(zip(shop, day, strict=True)))
        assert list(zip(*map(library.numpy, keys), strict=True)) == pairs
        groups = [np.flatnonzero((shop == a) & (day == b)) for a, b in pairs]
        expected = {
            name: [getattr(price[at], name)() for at in groups] for name in functions[:4]
        } | {
            "rows": [len(at) for at in groups],
            "first": [price[at[0]] for at in groups],
            "last": [price[at[-1]] for at in groups],
            "argmin": [at[price[at].argmin()] for at in groups],
            "argmax": [at[price[at].argmax()] for at in groups],
        }
        assert {name: list(library.numpy(result)) for name, result in found.items()} == expected


def test_nan_keys_are_one_group(library: Library) -> None:
    keys, found = ironstone.group_by(library.array([np.nan, 1, np.nan]), rows="count")
    library.check(keys, [1, np.nan])
    library.check(found["rows"], [1, 2])
