"""Aggregates of the rows that share a key."""

from typing import Any, NamedTuple

from . import _native
from ._dtypes import FLOATS
from ._libraries import give_all, take, take_beside
from ._native import Array
from ._sums import plan_sum

_FUNCTIONS = ("sum", "mean", "min", "max", "argmin", "argmax", "first", "last")


class Groups(NamedTuple):
    """The distinct keys, least first, and each named aggregate with an item for each."""

    keys: Any
    aggregates: dict[str, Any]


def group_by(keys: Any, /, **aggregates: tuple[Any, str] | str) -> Groups:
    """Groups rows by key, and aggregates columns within each group.

    `keys` is a column, or a tuple of columns of which the first counts most; `Groups.keys` is the
    same. NaN keys form one group. It sorts once, and waits for the number of groups.

    An aggregate is `"count"`, or a column and one of `"sum"`, `"mean"`, `"min"`, `"max"`,
    `"first"`, `"last"`, `"argmin"` and `"argmax"`. The last two give the number of a row.

    >>> shops, totals = group_by(shop, sales=(price, "sum"), best=(price, "max"), rows="count")
    """
    sources = keys if isinstance(keys, tuple) else (keys,)
    if not sources:
        raise ValueError("there must be a column of keys")
    first = take(sources[0])

    def column(x: Any) -> Array:
        array = take_beside(x, first)
        if array.shape != (first.size,):
            raise ValueError(f"columns must have shape ({first.size},), not {array.shape}")
        return array

    columns = [column(source) for source in sources]
    plans = {name: _check(name, aggregate) for name, aggregate in aggregates.items()}
    values = {id(source): column(source) for source, _ in plans.values() if source is not None}

    groups = _Groups(columns[0] if len(columns) == 1 else _codes(columns))
    distinct = (
        [groups.keys] if len(columns) == 1 else [groups.pick(each, "first") for each in columns]
    )
    results = [
        groups.counts if source is None else groups.aggregate(values[id(source)], function)
        for source, function in plans.values()
    ]
    given = give_all(*distinct, *results)
    distinct_keys = tuple(given[: len(columns)]) if isinstance(keys, tuple) else given[0]
    return Groups(distinct_keys, dict(zip(plans, given[len(columns) :], strict=True)))


def _check(name: str, aggregate: tuple[Any, str] | str) -> tuple[Any, str]:
    match aggregate:
        case str("count") | (_, str("count")):
            return None, "count"
        case (source, str(function)) if function in _FUNCTIONS:
            return source, function
    raise ValueError(f"{name} must be 'count', or a column and one of {', '.join(_FUNCTIONS)}")


def _codes(columns: list[Array]) -> Array:
    """An integer for each row, in the order of the columns' keys."""

    def ranks(column: Array) -> tuple[Array, int]:
        values, inverse = _native.unique(column, False, True, False, False)
        return inverse, values.size

    codes, bound = ranks(columns[0])
    for column in columns[1:]:
        digits, base = ranks(column)
        if bound * base >> 63:
            codes, bound = ranks(codes)
        shifted = _native.arithmetic(codes, "*", _native.full(codes, (), base, "int64"))
        codes, bound = _native.arithmetic(shifted, "+", digits), bound * base
    return codes


class _Groups:
    """Rows in the order of their keys, where each group is a segment."""

    def __init__(self, keys: Array) -> None:
        ordered, self.order = _native.sort_with_indices(keys, 0, False)
        self.keys, self.counts = _native.run_lengths(ordered)
        self.size = self.counts.size
        self.offsets = _native.scan(self.counts, 0, "sum", (self.size + 1,), "int64")
        self.ordered: dict[Array, Array] = {}

    def pick(self, column: Array, end: str) -> Array:
        places = self.offsets.narrow(0, int(end == "last"), self.size)
        if end == "last":
            places = _native.arithmetic(places, "-", _native.full(places, (), 1, "int64"))
        return _native.gather(column, _native.gather(self.order, places))

    def aggregate(self, column: Array, function: str) -> Array:
        if function in ("first", "last"):
            return self.pick(column, function)
        if column not in self.ordered:
            self.ordered[column] = _native.gather(column, self.order)
        items = self.ordered[column]
        if function == "sum":
            return self._reduce(*plan_sum(items, None))
        if function == "mean":
            sums = self._reduce(*plan_sum(items, "float64"))
            means = _native.arithmetic(sums, "/", _native.cast(self.counts, "float64"))
            return _native.cast(means, items.dtype) if items.dtype in FLOATS else means
        if function in ("min", "max"):
            return self._reduce(items, function, items.dtype)
        places = self._reduce(items, function, "int64")
        starts = self.offsets.narrow(0, 0, self.size)
        return _native.gather(self.order, _native.arithmetic(places, "+", starts))

    def _reduce(self, items: Array, operator: str, dtype: str) -> Array:
        return _native.reduce(items, self.offsets, operator, (self.size,), dtype, 0)
