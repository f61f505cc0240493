"""Times the import, the first call, and what the binding adds to a call on a GPU.

For a cold driver cache, run it with CUDA_CACHE_DISABLE=1.
"""

import functools
import importlib
import statistics
import time

import torch
from timing import microseconds

TURNS = 25


def main() -> None:
    x = torch.randn(1_000_000, device="cuda")
    torch.cuda.synchronize()
    start = time.perf_counter()
    ironstone = importlib.import_module("ironstone")
    imported = time.perf_counter()
    ironstone.sort(x)
    torch.cuda.synchronize()
    print(f"import {imported - start:.3f} s, first sort {time.perf_counter() - imported:.3f} s")

    # An empty array goes through the whole binding, but takes no scratch and launches nothing.
    arrays = {"PyTorch": x, "CuPy": importlib.import_module("cupy").from_dlpack(x)}
    calls = {
        f"{library} {name} of {items}": functools.partial(getattr(ironstone, name), array[:items])
        for library, array in arrays.items()
        for name in ("sort", "argsort", "cumulative_sum")
        for items in (0, 100)
    }
    # The host is slow for seconds at a time, so each turn goes through all the calls.
    turns = [[microseconds(call) for call in calls.values()] for _ in range(TURNS)]
    for name, times in zip(calls, zip(*turns, strict=True), strict=True):
        print(
            f"{name}: {statistics.median(times):.1f} µs, from {min(times):.1f} to {max(times):.1f}"
        )


if __name__ == "__main__":
    main()
