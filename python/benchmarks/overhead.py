"""Times the import, the first call, and what the binding adds to a call on a GPU.

For a cold driver cache, run it with CUDA_CACHE_DISABLE=1.
"""

import functools
import importlib
import time

import torch
from timing import microseconds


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
    for library, array in arrays.items():
        for name in ("sort", "argsort", "cumulative_sum"):
            calls = (functools.partial(getattr(ironstone, name), array[:n]) for n in (0, 100))
            empty, small = (microseconds(call, round_seconds=0.01) for call in calls)
            print(f"{library} {name}: {empty:.1f} µs for no items, {small:.1f} µs for 100")


if __name__ == "__main__":
    main()
