"""Sorts, and the first items of an order."""

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from . import _native
from ._libraries import give, give_all, numbers, take, take_beside
from ._native import Array, from_last, to_last

A = TypeVar("A")


class TopK(NamedTuple):
    """The items that `top_k` picks, and their positions along the axis."""

    values: Any
    indices: Any


def sort(x: A, /, *, axis: int | None = -1, descending: bool = False, stable: bool = True) -> A:
    """A sorted copy of `x`, along `axis` or, with `None`, flattened.

    NaN is greatest. The sort is stable whatever `stable` says, also when descending.
    """
    rows, axis = to_last(take(x), axis)
    return give(from_last(_native.sort(rows, rows.ndim - 1, bool(descending)), axis))


def argsort(x: A, /, *, axis: int | None = -1, descending: bool = False, stable: bool = True) -> A:
    """The `int64` positions along `axis` that sort `x`, as `sort` does."""
    rows, axis = to_last(take(x), axis)
    return give(from_last(_native.argsort(rows, rows.ndim - 1, bool(descending)), axis))


def lexsort(keys: Sequence[A] | A, /, axis: int = -1) -> A:
    """The positions that sort by several keys of one shape. As in NumPy, the last key counts most.

    `keys` is a sequence of arrays, whose types may differ, or an array whose first axis lists them.
    """
    columns = [to_last(column, axis) for column in _columns(keys)]
    (first, axis), shape = columns[0], columns[0][0].shape
    last, row_count = len(shape) - 1, math.prod(shape[:-1])
    order = _native.argsort(first, last, False)
    starts = _native.arange(first, row_count, shape[-1]).reshape((*shape[:-1], 1)).broadcast(shape)

    def flat(positions: Array) -> Array:
        return positions if row_count == 1 else _native.arithmetic(positions, "+", starts)

    for column, _ in columns[1:]:
        step = _native.argsort(_native.gather(column, flat(order)), last, False)
        order = _native.gather(order, flat(step))
    return give(from_last(order, axis))


def _columns(keys: Any) -> list[Array]:
    if isinstance(keys, tuple | list):
        columns = [take(key) for key in keys[:1]]
        columns += [take_beside(key, columns[0]) for key in keys[1:]]
    else:
        table = take(keys)
        count = table.shape[0] if table.ndim else 0
        columns = [table.narrow(0, row, 1).reshape(table.shape[1:]) for row in range(count)]
    if not columns:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    if any(column.shape != columns[0].shape for column in columns):
        raise ValueError("all keys need to be the same shape")
    return columns


def is_descending(mode: str) -> bool:
    if mode not in ("largest", "smallest"):
        raise ValueError(f"mode must be 'largest' or 'smallest', not {mode!r}")
    return mode == "largest"


def top_k(
    x: Any, k: int, /, *, axis: int | None = -1, mode: Literal["largest", "smallest"] = "largest"
) -> TopK:
    """The `k` largest or smallest items along `axis`, best first, and their `int64` positions.

    Of equal items the earliest win, so the result is the start of a stable sort. NaN is largest.
    """
    rows, axis = to_last(take(x), axis)
    k, shape = operator.index(k), rows.shape
    if not 0 <= k <= shape[-1]:
        raise ValueError(f"k is {k}, but must be from 0 to the axis's length, {shape[-1]}")
    values, indices = _native.top_k(rows, len(shape) - 1, is_descending(mode), (*shape[:-1], k))
    return TopK(*give_all(from_last(values, axis), from_last(indices, axis)))


def top_p(x: A, p: float, /, *, axis: int | None = -1) -> A:
    """A mask of the fewest greatest items along `axis` that hold at least `p` of its sum.

    This is the nucleus of top-p sampling, found without a sort. `x` holds probabilities, or weights
    that need not sum to 1; not logits. The greatest item is always kept, and of equal items the
    earliest. Negative items and NaN weigh nothing.
    """
    rows, axis = to_last(take(x), axis)
    if not 0 <= p <= 1:
        raise ValueError(f"p must be from 0 to 1, not {p}")
    return give(from_last(_native.top_p(rows, p), axis))


def partition(x: A, kth: int | Sequence[int], /, axis: int | None = -1) -> A:
    """A copy of `x` with item `kth` in its sorted place, none greater before and none less after.

    One row with one `kth` is partitioned without a sort.
    """
    rows, axis = to_last(take(x), axis)
    ranks = [operator.index(rank) for rank in numbers(kth)[0]]
    length = rows.shape[-1]
    for rank in ranks:
        if rows.size and not -length <= rank < length:
            raise ValueError(f"kth(={rank}) out of bounds ({length})")
    if len(ranks) == 1 and rows.size == length != 0:
        return give(from_last(_native.partition(rows, ranks[0] % length), axis))
    return give(from_last(_native.sort(rows, rows.ndim - 1, False), axis))
