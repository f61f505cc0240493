"""What the benchmarks share."""

import statistics
import time
from collections.abc import Callable

import torch

Call = Callable[[], object]


def synchronize() -> None:
    if torch.cuda.is_available():
        torch.cuda.synchronize()


def microseconds(call: Call, *, round_seconds: float = 0.002, rounds: int = 5) -> float:
    """The median time of a call among many in a row: the greater of the host's and the device's."""

    def run(times: int) -> float:
        synchronize()
        start = time.perf_counter()
        for _ in range(times):
            call()
        synchronize()
        return (time.perf_counter() - start) / times

    run(1)
    once = run(1)
    if once > 25 * round_seconds:
        return once * 1e6
    times = max(1, round(round_seconds / once))
    return statistics.median(run(times) for _ in range(rounds)) * 1e6
