"""Histograms."""

import itertools
import math
import operator
import struct
from typing import Any, TypeVar

from . import _native
from ._dtypes import BITS, FLOATS, SIGNED
from ._libraries import give, give_all, take, take_beside
from ._native import Array

A = TypeVar("A")

_MOST_BINS = 2**32 - 1


def extremes(x: Array) -> list[Any]:
    """The least and the greatest item, on the host."""
    both = [_native.reduce(x, x.ndim, each, (), x.dtype, 0) for each in ("min", "max")]
    return _native.concatenate(both, (2,)).tolist()


def summable(weights: Array) -> Array:
    """The weights, in a type that histograms can add."""
    if weights.dtype not in FLOATS:
        return _native.cast(weights, "int64")
    return weights if weights.dtype == "float64" else _native.cast(weights, "float32")


def bincount(x: A, /, weights: Any = None, minlength: int = 0) -> A:
    """How often each integer from 0 up occurs in `x`, or the `float64` sum of its `weights`.

    It waits for the greatest item, which sets the result's length.
    """
    samples, minlength = take(x), operator.index(minlength)
    if samples.ndim != 1:
        raise ValueError(f"x must have one axis, not {samples.ndim}")
    if samples.dtype in FLOATS and samples.size:
        raise TypeError(f"x must hold integers, not {samples.dtype}")
    if minlength < 0:
        raise ValueError("'minlength' must not be negative")
    amounts = None if weights is None else take_beside(weights, samples)
    if amounts is not None and amounts.shape != samples.shape:
        raise ValueError("The weights and list don't have the same length.")
    if samples.size == 0:
        return give(
            _native.full(samples, (minlength,), 0, "int64" if amounts is None else "float64")
        )
    if amounts is None:
        return give(_native.bincount(samples, bin_count(samples, minlength), None))
    amounts = summable(amounts) if amounts.dtype in FLOATS else _native.cast(amounts, "float64")
    return give(_native.bincount(samples, bin_count(samples, minlength), amounts))


def bin_count(samples: Array, minlength: int) -> int:
    # As unsigned numbers, negative ones are the greatest, so one pass finds both.
    bits = BITS[samples.dtype]
    unsigned = samples.view(f"uint{bits}")
    (greatest,) = _native.reduce(unsigned, 1, "max", (), unsigned.dtype, 0).tolist()
    if samples.dtype in SIGNED and greatest >> bits - 1:
        raise ValueError("x must have no negative elements")
    return _check_bins(max(greatest + 1, minlength))


def _check_bins(bins: int) -> int:
    if not 1 <= bins <= _MOST_BINS:
        raise ValueError(f"a histogram has 1 to {_MOST_BINS} bins, not {bins}")
    return bins


def are_edges(bins: Any) -> bool:
    return isinstance(bins, tuple | list) or getattr(bins, "ndim", 0) != 0


def histogram(
    x: A,
    /,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    density: bool = False,
    weights: Any = None,
) -> tuple[A, A]:
    """The counts of flattened `x` in bins, and the bins' edges, as NumPy gives them.

    `bins` is a number of equal bins over `range`, or an array of edges. The last bin is closed, and
    samples outside the bins are dropped. With no `range`, it waits for the extremes of `x`.
    """
    samples = take(x)
    amounts = None if weights is None else take_beside(weights, samples)
    if amounts is not None and amounts.shape != samples.shape:
        raise ValueError("weights should have the same shape as a.")
    if isinstance(bins, str):
        raise ValueError(f"bins must be a number or an array of edges, not the estimator {bins!r}")
    if are_edges(bins):
        edges = _given_edges(take(bins), samples)
    else:
        edges = _even_edges(samples, _check_bins(operator.index(bins)), range)

    exact = _native.cast(edges, "float64")
    totals = _native.histogram(samples, exact, None if amounts is None else summable(amounts))
    if density:
        totals = _density(_native.cast(totals, "float64"), exact)
    elif amounts is not None:
        totals = _native.cast(totals, amounts.dtype)
    counts, edges_given = give_all(totals, edges)
    return counts, edges_given


def _given_edges(edges: Array, samples: Array) -> Array:
    if edges.ndim != 1:
        raise ValueError("`bins` must be 1d, when an array")
    # A GPU would find this only later.
    is_sent = edges.on_cpu and not samples.on_cpu
    if is_sent and not all(a <= b for a, b in itertools.pairwise(edges.tolist())):
        raise ValueError("`bins` must increase monotonically, when an array")
    return edges.beside(samples)


def _density(totals: Array, edges: Array) -> Array:
    bins = totals.size
    widths = _native.arithmetic(edges.narrow(0, 1, bins), "-", edges.narrow(0, 0, bins))
    total = _native.reduce(totals, 1, "sum", (), "float64", 0)
    return _native.arithmetic(_native.arithmetic(totals, "/", widths), "/", total)


def _even_edges(samples: Array, bins: int, limits: tuple[float, float] | None) -> Array:
    """The edges that `numpy.linspace` makes for NumPy's histogram, to the last bit."""
    dtype = {"bfloat16": "float32"}.get(samples.dtype, samples.dtype)
    dtype = dtype if dtype in FLOATS else "float64"
    is_found = limits is None and samples.size != 0
    low, high = map(float, extremes(samples) if is_found else (0, 1) if limits is None else limits)
    if low > high:
        raise ValueError("max must be larger than min in range parameter.")
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError(f"the range [{low}, {high}] is not finite")

    working = dtype if is_found else "float64"
    if low == high:
        low, high = _rounded(low - 0.5, working), _rounded(high + 0.5, working)
    step = _rounded(_rounded(high - low, working) / bins, working)
    outer = [_rounded(edge, dtype) for edge in (low, low + step, high - step, high)]
    if not (outer[0] < outer[1] < math.inf and -math.inf < outer[2] < outer[3]):
        raise ValueError(f"Too many bins for data range. Cannot create {bins} finite-sized bins.")

    def number(value: float) -> Array:
        return _native.full(samples, (), value, working)

    places = _native.cast(_native.arange(samples, bins, 1), working)
    starts = _native.arithmetic(_native.arithmetic(places, "*", number(step)), "+", number(low))
    return _native.cast(_native.concatenate([starts, number(high)], (bins + 1,)), dtype)


def _rounded(value: float, dtype: str) -> float:
    code = {"float16": "<e", "float32": "<f", "float64": "<d"}[dtype]
    try:
        return float(struct.unpack(code, struct.pack(code, value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)
