"""Runs an unmodified PyTorch program's sorts, selections, scans and histograms on our kernels.

    import ironstone.torch
    ironstone.torch.enable()

Our kernels stand in PyTorch's dispatcher where its own did, beneath autograd, `vmap`,
`torch.compile` and CUDA graphs. A call that we do not cover, or would not speed up, or that is an
error, goes on to PyTorch's kernel.
"""

import functools
import threading
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from . import _native
from ._counting import bin_count, extremes
from ._dtypes import FLOATS, SIGNED, name_of
from ._libraries import library
from ._native import from_last, reduced_shape, to_last
from ._sums import plan_sum

__all__ = ["disable", "enable", "is_enabled"]

_borrow = library(torch).borrow
_has_names = getattr(Tensor, "has_names", lambda _: False)
_INTEGERS = {getattr(torch, name) for name in (*SIGNED, "uint8")}
_NUMBERS = _INTEGERS | {getattr(torch, name) for name in FLOATS}

# Below these numbers of items PyTorch's kernels are as quick, once the way through Python is paid.
# They come from `benchmarks/enable.py --always`, on an H200 and its host's 16 cores.
_FEWEST_ITEMS = {
    "cuda": {
        "sort.stable": 1 << 6,
        "topk": 1 << 18,
        "topk.values": 1 << 18,
        "kthvalue": 3 << 17,
        "median": 1 << 11,
        "median.dim": 1 << 22,
        "cumsum": 1 << 21,
        "_unique2": 5 << 10,
        "searchsorted.Tensor": 1 << 21,
        "bincount": 1,
        "histc": 1 << 23,
    },
    "cpu": {
        "sort.stable": 1 << 14,
        "topk": 1 << 14,
        "topk.values": 1 << 14,
        "kthvalue": 1 << 16,
        "median": 1 << 14,
        "median.dim": 1 << 20,
        "cumsum": 1 << 21,
        "_unique2": 1 << 12,
        "searchsorted.Tensor": 1 << 16,
        "bincount": 1 << 20,
        "histc": 1 << 20,
    },
}


def _covers(x: Tensor, dim: int = 0) -> bool:
    return x.dtype in _NUMBERS and -x.ndim <= dim < x.ndim and not _has_names(x)


def _sort(x: Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False) -> Any:
    if stable is None or not _covers(x, dim):
        return None
    rows, axis = to_last(_borrow(x), dim)
    values, indices = _native.sort_with_indices(rows, rows.ndim - 1, descending)
    results = from_last(values, axis).result(), from_last(indices, axis).result()
    if x.is_contiguous():
        return results
    # PyTorch's results have their axes in memory in the order of the input's.
    strides = torch.empty_like(x, device="meta").stride()
    return tuple(
        each if each.stride() == strides else each.new_empty_strided(x.shape, strides).copy_(each)
        for each in results
    )


def _topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    if not (_covers(x, dim) and 0 < k <= x.shape[dim]):
        return None
    rows, axis = to_last(_borrow(x), dim)
    values, indices = _native.top_k(rows, rows.ndim - 1, largest, (*rows.shape[:-1], k))
    return from_last(values, axis).result(), from_last(indices, axis).result()


def _topk_out(x: Tensor, *args: Any, values: Tensor, indices: Tensor) -> Any:
    """With `out=`, which must order ties and unsorted results as `_topk` does."""
    fits = (values.dtype, indices.dtype, values.device, indices.device) == (
        x.dtype,
        torch.int64,
        x.device,
        x.device,
    )
    results = _topk(x, *args) if fits else None
    if results is None or any(
        out.numel() and out.shape != results[0].shape for out in (values, indices)
    ):
        return None
    return tuple(
        (out if out.numel() else out.resize_(result.shape)).copy_(result)
        for out, result in zip((values, indices), results, strict=True)
    )


def _kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    if not (_covers(x, dim) and 0 < k <= x.shape[dim]):
        return None
    array = _borrow(x)
    rows, axis = to_last(array, dim)
    values, indices = _native.nth(rows, rows.ndim - 1, k - 1, reduced_shape(array, [axis], keepdim))
    return values.result(), indices.result()


def _median(x: Tensor) -> Any:
    if not _covers(x):
        return None
    array = _borrow(x).reshape((x.numel(),))
    middle = _native.nth(array, 0, (array.size - 1) // 2, ())[0].result()
    if array.dtype not in FLOATS:
        return middle
    greatest = _native.reduce(array, 0, "max", (), array.dtype, 0).result()
    return torch.where(greatest.isnan(), greatest, middle)


def _median_dim(x: Tensor, dim: int, keepdim: bool = False) -> Any:
    if not _covers(x, dim):
        return None
    values, indices = _kthvalue(x, (x.shape[dim] + 1) // 2, dim, keepdim)
    if not x.is_floating_point():
        return values, indices
    # A row with a NaN gives the first one, which is where argmax points.
    array = _borrow(x)
    first = _native.reduce(array, dim % x.ndim, "argmax", tuple(values.shape), "int64", 0).result()
    greatest = x.gather(dim, first if keepdim else first.unsqueeze(dim)).view_as(values)
    has_nan = greatest.isnan()
    return torch.where(has_nan, greatest, values), torch.where(has_nan, first, indices)


def _cumsum(x: Tensor, dim: int, *, dtype: torch.dtype | None = None) -> Any:
    dtype = dtype or (x.dtype if x.is_floating_point() else torch.int64)
    is_covered = _covers(x.view(torch.uint8) if x.dtype == torch.bool else x, dim)
    # On the CPU PyTorch adds narrower floats in 64 bits, and we would lose that precision.
    loses_bits = x.is_cpu and dtype.is_floating_point and dtype != torch.float64
    if not is_covered or dtype not in _NUMBERS or loses_bits or not x.is_contiguous():
        return None
    items, operator, result = plan_sum(_borrow(x), name_of(dtype))
    return _native.scan(items, dim % x.ndim, operator, items.shape, result).result()


def _unique(
    x: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    if not _covers(x):
        return None
    parts = iter(_native.unique(_borrow(x), False, return_inverse, return_counts, True))
    values = _shortened(next(parts))
    inverse = next(parts).result() if return_inverse else x.new_empty(0, dtype=torch.int64)
    counts = _shortened(next(parts)) if return_counts else x.new_empty(0, dtype=torch.int64)
    return values, inverse, counts


def _shortened(start: _native.Array) -> Any:
    """The start of an allocation. On a GPU it keeps the rest, as PyTorch's own `unique` does."""
    return start.result() if start.on_cpu else start.allocation().resize_(start.size)


def _searchsorted(
    table: Tensor,
    x: Tensor,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Any:
    is_plain = sorter is None and x.is_contiguous() and table.is_contiguous() and table.numel() != 0
    is_plain &= table.ndim == 1 or (table.ndim > 1 and table.shape[:-1] == x.shape[:-1])
    is_alike = (table.dtype, table.device) == (x.dtype, x.device)
    sides = (None, "right") if right else (None, "left", "right")
    if not (is_plain and is_alike and _covers(x) and side in sides and table.numel() < 2**31 - 1):
        return None
    positions = _native.search(
        _borrow(table), _borrow(x), side or ("right" if right else "left"), False
    )
    return _native.cast(positions, "int32" if out_int32 else "int64").result()


def _bincount(x: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Any:
    if x.dtype not in _INTEGERS or x.ndim != 1 or minlength < 0:
        return None
    if weights is not None and not (
        _covers(weights) and (weights.shape, weights.device) == (x.shape, x.device)
    ):
        return None
    samples = _borrow(x)
    try:
        bins = bin_count(samples, minlength)
    except ValueError:
        return None
    if weights is None:
        return _native.bincount(samples, bins, None).result()
    dtype = "float32" if weights.dtype == torch.float32 else "float64"
    sums = _native.bincount(samples, bins, _native.cast(_borrow(weights), dtype))
    return _native.cast(sums, dtype).result()


def _histc(x: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Any:
    # The edges are found on the host, which many bins or a graph's capture would not allow.
    is_covered = x.dtype in (torch.float32, torch.float64) and 0 < bins <= 4096
    if not is_covered or isinstance(min, complex) or isinstance(max, complex):
        return None
    if x.is_cuda and torch.cuda.is_current_stream_capturing():
        return None
    samples = _borrow(x)
    low, high = (
        extremes(samples)
        if min == max
        else torch.tensor([min, max], dtype=x.dtype, device="cpu").tolist()
    )
    if not (low < high and (high - low) * bins < torch.finfo(x.dtype).max):
        return None
    stream = torch.cuda.current_stream(x.device) if x.is_cuda else None
    edges = _histc_edges(low, high, bins, x.dtype, x.device, stream)
    return _native.cast(_native.histogram(samples, _borrow(edges), None), samples.dtype).result()


@functools.lru_cache(64)
def _histc_edges(
    low: float, high: float, bins: int, dtype: torch.dtype, device: torch.device, _stream: object
) -> Any:
    """Each stream has edges of its own, since the allocator reuses memory in one stream's order."""
    like = _borrow(torch.empty(0, dtype=dtype, device=device))
    return _native.histc_edges(like, low, high, bins).result()


# Each gives `None` for a call that it leaves to PyTorch. `argsort` and the rest are made of these.
_KERNELS: dict[str, Callable[..., Any]] = {
    "sort.stable": _sort,
    "topk": _topk,
    "topk.values": _topk_out,
    "kthvalue": _kthvalue,
    "median": _median,
    "median.dim": _median_dim,
    "cumsum": _cumsum,
    "_unique2": _unique,
    "searchsorted.Tensor": _searchsorted,
    "bincount": _bincount,
    "histc": _histc,
}


def _first_size(x: Tensor, *_: object) -> int:
    return x.numel()


def _row_size(x: Tensor, dim: int = -1, _keepdim: bool = False) -> int:
    """PyTorch gives a row one block, so a long row counts for more than its items."""
    items = x.numel()
    try:
        return items and max(items, 64 * x.shape[dim])
    except IndexError:
        return 0


def _rank_size(x: Tensor, _k: int, dim: int = -1, *_: object) -> int:
    return _row_size(x, dim)


def _cpu_median_size(x: Tensor, dim: int = -1, _keepdim: bool = False) -> int:
    """We read the rows again for NaNs, which on short ones costs more than we gain."""
    items = _row_size(x, dim)
    return 1 if items and x.shape[dim] < 64 else items


def _scan_size(x: Tensor, dim: int) -> int:
    """PyTorch is nearly as quick on a single row, but slow on many rows and on long columns."""
    items, shape = x.numel(), x.shape
    if items < 1 << 8 or not -len(shape) <= dim < len(shape):
        return items
    length = shape[dim]
    if length == items:
        return items // 8
    is_last = dim in (-1, len(shape) - 1)
    return max(items, 128 * max(length, items // length) if is_last else 8192 * length)


# How many items a call counts as, by its positional arguments, if not as many as the first has.
_SIZES: dict[str, Callable[..., int]] = {
    "kthvalue": _rank_size,
    "searchsorted.Tensor": lambda _table, x: x.numel(),
}
_CPU_SIZES: dict[str, Callable[..., int]] = {**_SIZES, "median.dim": _cpu_median_size}
_GPU_SIZES: dict[str, Callable[..., int]] = {
    **_SIZES,
    "median.dim": _row_size,
    "topk": _rank_size,
    "topk.values": _rank_size,
    "cumsum": _scan_size,
}

_lock = threading.Lock()
_registrations: Any = None


def _kernel(name: str, device: str, fewest_items: int) -> Callable[..., Any]:
    """Every small call pays for this on its way to PyTorch's kernel, so it does little."""
    ours, sizes = _KERNELS[name], _GPU_SIZES if device == "cuda" else _CPU_SIZES
    size: Callable[..., int] = sizes.get(name, _first_size)
    theirs = torch.library.get_kernel(f"aten::{name}", device.upper()).call_boxed
    # No key is left below a device's own.
    keyset = torch.DispatchKeySet(getattr(torch.DispatchKey, device.upper()))

    def kernel(*args: Any, **kwargs: Any) -> Any:
        result = ours(*args, **kwargs) if size(*args) >= fewest_items else None
        return theirs(keyset, *args, **kwargs) if result is None else result

    return kernel


def enable(*, devices: Iterable[str] = ("cuda", "cpu"), always: bool = False) -> None:
    """Has PyTorch run these on our kernels, in every thread, until `disable`:

    `sort`, `argsort`, `topk`, `kthvalue`, `median`, `cumsum`, `unique`, `searchsorted`, `bincount`
    and `histc`. `"cuda"` stands for ROCm too, as in PyTorch. With `always`, small tensors take our
    kernels as well, so that ties and rounding do not depend on the size. It needs PyTorch 2.9.
    """
    global _registrations
    devices = {devices} if isinstance(devices, str) else set(devices)
    if unknown := devices - _FEWEST_ITEMS.keys():
        raise ValueError(f"devices are 'cuda' and 'cpu', not {sorted(unknown)}")
    if not hasattr(torch.library, "get_kernel"):
        raise RuntimeError(f"enable() needs PyTorch 2.9 or later, not {torch.__version__}")
    if not torch.backends.cuda.is_built():
        devices.discard("cuda")
    with _lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        _unregister()
        _registrations = torch.library.Library("aten", "IMPL")
        for device in devices:
            for name, fewest_items in _FEWEST_ITEMS[device].items():
                kernel = _kernel(name, device, 1 if always else fewest_items)
                _registrations.impl(name, kernel, device.upper())


def _unregister() -> None:
    global _registrations
    if _registrations is not None:
        _registrations._destroy()
        _registrations = None
    _histc_edges.cache_clear()


def disable() -> None:
    """Gives PyTorch its own kernels back. CUDA graphs keep the kernels that they captured."""
    with _lock:
        _unregister()


def is_enabled() -> bool:
    """Whether `enable` is in force."""
    return _registrations is not None
