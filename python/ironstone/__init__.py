"""Sort, top-k, scan, unique and histogram for PyTorch, CuPy, JAX and NumPy arrays.

Functions follow the array API standard where it has them, and NumPy otherwise. An array goes in
without a copy, and the same kind comes out, on the same device and the caller's current stream.

Everywhere, -0 equals +0, NaN is greatest, and ties go to the earlier item.
"""

import importlib
import importlib.util
import os
from types import ModuleType

from . import _native, segmented
from ._counting import bincount, histogram
from ._grouping import Groups, group_by
from ._libraries import synchronize
from ._quantiles import median, quantile
from ._selection import compress, nonzero, repeat
from ._sets import (
    UniqueAll,
    UniqueCounts,
    UniqueInverse,
    isin,
    searchsorted,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
)
from ._sorting import TopK, argsort, lexsort, partition, sort, top_k, top_p
from ._sums import argmax, argmin, cumulative_max, cumulative_min, cumulative_sum, max, min, sum

__version__ = _native.VERSION
__all__ = [
    "Groups",
    "TopK",
    "UniqueAll",
    "UniqueCounts",
    "UniqueInverse",
    "argmax",
    "argmin",
    "argsort",
    "bincount",
    "compress",
    "cumulative_max",
    "cumulative_min",
    "cumulative_sum",
    "group_by",
    "histogram",
    "isin",
    "lexsort",
    "max",
    "median",
    "min",
    "nonzero",
    "partition",
    "quantile",
    "repeat",
    "searchsorted",
    "segmented",
    "sort",
    "sum",
    "synchronize",
    "top_k",
    "top_p",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]


def __getattr__(name: str) -> ModuleType:
    # These import PyTorch, so they wait until they are asked for.
    if name in ("torch", "distributed"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _find_kernels() -> None:
    # Each GPU family's wheel puts its packs in this namespace package.
    spec = importlib.util.find_spec("ironstone_kernels")
    for folder in (spec and spec.submodule_search_locations) or ():
        _native.add_kernel_folder(folder)


_find_kernels()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.after_fork)
