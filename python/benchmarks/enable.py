"""Times PyTorch's own calls with and without `ironstone.torch.enable()`, and shows the losses.

With `--always`, small tensors take our kernels too, which shows where each begins to gain.
"""

import argparse
import functools
import math
import statistics
from collections.abc import Callable, Iterator

import torch
from timing import Call, microseconds

import ironstone.torch

TURNS = 5


def calls(x: torch.Tensor) -> Iterator[tuple[str, Call]]:
    yield "sort", x.sort
    yield "topk", functools.partial(x.topk, min(50, x.shape[-1] // 4))
    yield "kthvalue", functools.partial(x.kthvalue, x.shape[-1] // 3)
    yield "median.dim", functools.partial(x.median, -1)
    yield "cumsum", functools.partial(x.cumsum, -1)
    if x.ndim == 2:
        yield "cumsum.0", functools.partial(x.cumsum, 0)
        return
    labels = (x.float().abs() * 300).long()
    yield "median", x.median
    yield "unique", functools.partial(labels.unique, return_counts=True)
    yield "unique.floats", functools.partial(x.unique, return_counts=True)
    yield "unique.inverse", functools.partial(x.unique, return_inverse=True)
    yield "bincount", labels.bincount
    yield "searchsorted", functools.partial(torch.searchsorted, x[:1000].sort().values, x)
    yield "histc", functools.partial(x.float().histc, 100, -4, 4)


def sample(logits: torch.Tensor) -> torch.Tensor:
    """A token for each row, by top-k and then top-p, in the steps that text generators take."""
    logits = logits.masked_fill(logits < logits.topk(50).values[:, -1:], -math.inf)
    ordered, order = logits.sort()
    is_dropped = ordered.softmax(-1).cumsum(-1) <= 0.1
    logits = logits.masked_fill(is_dropped.scatter(1, order, is_dropped), -math.inf)
    return torch.multinomial(logits.softmax(-1), 1)


def compare(
    cases: list[tuple[str, Call]], enable: Callable[[], None]
) -> list[tuple[str, float, float]]:
    # The host is slow for seconds at a time, so each turn goes through all the cases, and each
    # contestant keeps its least time.
    without, with_us = [math.inf] * len(cases), [math.inf] * len(cases)
    for _ in range(TURNS):
        for at, (_, call) in enumerate(cases):
            if without[at] < 2 * with_us[at] or without[at] == math.inf:
                ironstone.torch.disable()
                without[at] = min(without[at], microseconds(call, round_seconds=0.0005, rounds=3))
            enable()
            with_us[at] = min(with_us[at], microseconds(call, round_seconds=0.0005, rounds=3))
    rows = list(zip((name for name, _ in cases), without, with_us, strict=True))
    for name, theirs, ours in rows:
        print(f"{name:44}{theirs:10.1f}{ours:10.1f}{theirs / ours:7.2f}")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--always", action="store_true")
    parser.add_argument("--most-items", type=int, default=30_000_000)
    options = parser.parse_args()
    enable = functools.partial(ironstone.torch.enable, always=options.always)
    torch.manual_seed(0)

    print(f"{'µs':44}{'without':>10}{'with':>10}{'ratio':>7}")
    cases, items = [], options.most_items
    while items > 1000:
        shapes = [
            (items,),
            *((items // length, length) for length in (20, 500, 5000, 100_000) if length < items),
        ]
        for shape in shapes:
            x = torch.randn(shape, device=options.device)
            cases += [(f"{name} {shape}", call) for name, call in calls(x)]
        items //= 4
    rows = compare(cases, enable)
    losses = [
        name for name, without, with_us in rows if with_us > max(1.05 * without, without + 10)
    ]
    mean = statistics.geometric_mean(without / with_us for _, without, with_us in rows)
    print(f"geometric mean {mean:.2f} of {len(rows)}; more than 5% and 10 µs slower: {losses}")

    logits = [3 * torch.randn(batch, 151_936, device=options.device) for batch in (1, 16, 128)]
    compare([(f"sampling {tuple(x.shape)}", functools.partial(sample, x)) for x in logits], enable)


if __name__ == "__main__":
    main()
