"""Times ironstone on the CPU beside NumPy and PyTorch, each of which does a job its own best way.

Given the `prim` command, it also times that as a whole process, beside NumPy's load, sort and save.
"""

import argparse
import math
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import ironstone

Function = Callable[..., object]
ITEMS = 1 << 23
TURNS = 5
random = np.random.default_rng(0)


class Case(NamedTuple):
    name: str
    inputs: tuple[Any, ...]
    ours: Function
    numpy: Function
    pytorch: Function


def normal(*shape: int) -> Any:
    return random.standard_normal(shape, np.float32)


def numpy_top_k(x: Any, k: int) -> object:
    picks = np.argpartition(x, -k)[..., -k:]
    values = np.take_along_axis(x, picks, -1)
    order = np.argsort(-values)
    return np.take_along_axis(values, order, -1), np.take_along_axis(picks, order, -1)


def cases() -> Iterator[Case]:
    for length in (30, 500, 4096, 151_936):
        rows, k = (normal(ITEMS // length, length),), min(50, length // 4)
        yield Case(f"sort, rows of {length}", rows, ironstone.sort, np.sort, torch.sort)
        yield Case(f"argsort, rows of {length}", rows, ironstone.argsort, np.argsort, torch.argsort)
        tops = (
            partial(lambda f, k, x: f(x, k), f, k)
            for f in (ironstone.top_k, numpy_top_k, torch.topk)
        )
        yield Case(f"top-{k}, rows of {length}", rows, *tops)
        ours, numpy = (partial(f, axis=-1) for f in (ironstone.median, np.median))
        yield Case(f"median, rows of {length}", rows, ours, numpy, partial(torch.median, dim=-1))
    x = (normal(ITEMS),)
    tops = (partial(lambda f, x: f(x, 100), f) for f in (ironstone.top_k, numpy_top_k, torch.topk))
    yield Case("top-100", x, *tops)
    yield Case("median", x, ironstone.median, np.median, torch.median)
    searches = ironstone.searchsorted, np.searchsorted, torch.searchsorted
    for length in (1000, 1_000_000):
        table, needles = np.sort(normal(length)), normal(ITEMS // 4)
        yield Case(f"searchsorted, in {length}", (table, needles), *searches)
        yield Case(f"searchsorted, sorted, in {length}", (table, np.sort(needles)), *searches)
    counts = ironstone.bincount, np.bincount, torch.bincount
    for bins in (100, 50_000, 1_000_000):
        yield Case(f"bincount, {bins} bins", (random.integers(bins, size=ITEMS),), *counts)
        skewed = (bins ** random.random(ITEMS)).astype(np.int64) - 1
        yield Case(f"bincount, Zipf, {bins} bins", (skewed,), *counts)


def race(*calls: Callable[[], object]) -> list[float]:
    """Each call's least milliseconds. They take turns, so that other load falls on all alike."""
    least = [math.inf] * len(calls)
    for turn in range(TURNS):
        for at, call in enumerate(calls):
            if turn < 2 or least[at] < 3 * min(least):
                start = time.perf_counter()
                call()
                least[at] = min(least[at], 1e3 * (time.perf_counter() - start))
    return least


def report(name: str, ours: float, *peers: float) -> None:
    times = "".join(f"{each:9.1f}" for each in (ours, *peers))
    print(f"{name:36}{times:27}{min(peers) / ours:7.2f}", flush=True)


def sort_a_file(command: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "keys.npy"), Path(folder, "sorted.npy")
        np.save(source, random.integers(1 << 32, size=1 << 25, dtype=np.uint32))

        def numpy() -> None:
            keys = np.load(source)
            keys.sort()
            np.save(target, keys)

        line = [command, "--device=cpu", "sort", str(source), "-o", str(target)]
        report("prim sort, a file of 128 MiB", *race(partial(subprocess.check_call, line), numpy))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prim", nargs="?", help="the built prim command")
    options = parser.parse_args()
    print(f"NumPy {np.__version__}, PyTorch {torch.__version__}; ms")
    print(f"{'':36}{'ours':>9}{'NumPy':>9}{'PyTorch':>9}{'ratio':>7}")
    for name, arrays, ours, numpy, pytorch in cases():
        tensors = map(torch.from_numpy, arrays)
        report(
            name, *race(partial(ours, *arrays), partial(numpy, *arrays), partial(pytorch, *tensors))
        )
    if options.prim:
        sort_a_file(options.prim)


if __name__ == "__main__":
    main()
