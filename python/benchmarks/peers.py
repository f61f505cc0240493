"""Times ironstone's functions beside PyTorch's and CuPy's, on one GPU and on the same memory.

Ours is timed on each peer's arrays. A peer that lacks a function does what its users would.
"""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import cupy
import torch
from timing import microseconds

import ironstone

Function = Callable[..., object]


class Case(NamedTuple):
    name: str
    inputs: tuple[torch.Tensor, ...]
    ours: Function
    pytorch: Function
    cupy: Function | None


def normal(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda")


def integers(high: int, *shape: int) -> torch.Tensor:
    return torch.randint(high, shape, device="cuda")


def zipf(high: int, length: int) -> torch.Tensor:
    return (high ** torch.rand(length, device="cuda")).long() - 1


def cupy_top_k(x: Any, k: int) -> object:
    picks = cupy.argpartition(-x, k)[..., :k]
    values = cupy.take_along_axis(x, picks, -1)
    order = cupy.argsort(-values)
    return cupy.take_along_axis(values, order, -1), cupy.take_along_axis(picks, order, -1)


def pytorch_top_p(x: torch.Tensor) -> object:
    values, order = x.sort(descending=True)
    return torch.empty_like(x, dtype=torch.bool).scatter_(
        -1, order, values.cumsum(-1) - values < 0.9
    )


def cupy_top_p(x: Any) -> object:
    order = cupy.argsort(-x)
    values, kept = cupy.take_along_axis(x, order, -1), cupy.empty(x.shape, bool)
    kept[cupy.arange(len(x))[:, None], order] = values.cumsum(-1) - values < 0.9
    return kept


def cases() -> Iterator[Case]:
    for shape in [
        (3_000,),
        (1_000_000,),
        (50_000_000,),
        (100_000, 100),
        (4_000, 3_000),
        (64, 151_936),
    ]:
        x = (normal(*shape),)
        yield Case(f"sort f32 {shape}", x, ironstone.sort, torch.sort, cupy.sort)
        yield Case(f"argsort f32 {shape}", x, ironstone.argsort, torch.argsort, cupy.argsort)
    x = (integers(2**62, 30_000_000),)
    yield Case("sort i64 30M", x, ironstone.sort, torch.sort, cupy.sort)
    x = (normal(3_000, 4_000),)
    yield Case(
        "sort f32 (3000, 4000) axis 0",
        x,
        *(partial(f, axis=0) for f in (ironstone.sort, torch.sort, cupy.sort)),
    )

    for shape, k in [
        ((1, 151_936), 50),
        ((64, 151_936), 50),
        ((4_096, 256), 8),
        ((512, 32_000), 1_000),
        ((50_000_000,), 100),
    ]:
        yield Case(
            f"top_k {k} of f32 {shape}",
            (normal(*shape),),
            lambda x, k=k: ironstone.top_k(x, k),
            partial(torch.topk, k=k),
            partial(cupy_top_k, k=k),
        )
    for rows in (1, 64):
        x = ((3 * normal(rows, 151_936)).softmax(-1),)
        yield Case(
            f"top_p f32 ({rows}, 151936)",
            x,
            lambda x: ironstone.top_p(x, 0.9),
            pytorch_top_p,
            cupy_top_p,
        )

    x = (normal(10_000_000),)
    yield Case("median f32 10M", x, ironstone.median, torch.median, cupy.median)
    yield Case(
        "quantile f32 10M",
        x,
        lambda x: ironstone.quantile(x, 0.99),
        lambda x: x.quantile(0.99),
        lambda x: cupy.quantile(x, 0.99),
    )
    x = (normal(2_000, 5_000),)
    yield Case(
        "median f32 (2000, 5000)",
        x,
        lambda x: ironstone.median(x, 1),
        lambda x: x.median(1),
        lambda x: cupy.median(x, 1),
    )

    for shape, axis in [
        ((50_000_000,), 0),
        ((64, 151_936), 1),
        ((500_000, 64), 1),
        ((8_000, 4_000), 0),
    ]:
        x = (normal(*shape),)
        sweeps: list[tuple[str, tuple[Function, ...]]] = [
            ("sum", (ironstone.sum, torch.sum, cupy.sum)),
            ("argmax", (ironstone.argmax, torch.argmax, cupy.argmax)),
            ("cumulative_sum", (ironstone.cumulative_sum, torch.cumsum, cupy.cumsum)),
        ]
        for name, functions in sweeps:
            yield Case(
                f"{name} f32 {shape} axis {axis}", x, *(partial(f, axis=axis) for f in functions)
            )
    x = (normal(64, 151_936),)
    yield Case(
        "cumulative_max f32 (64, 151936)",
        x,
        partial(ironstone.cumulative_max, axis=1),
        partial(torch.cummax, dim=1),
        None,
    )

    for name, x in [
        ("uniform", (integers(10**7, 20_000_000),)),
        ("Zipf", (zipf(50_000, 20_000_000),)),
    ]:
        counting = (partial(f, return_counts=True) for f in (torch.unique, cupy.unique))
        yield Case(f"unique_counts i64 20M {name}", x, ironstone.unique_counts, *counting)
        inverting = (partial(f, return_inverse=True) for f in (torch.unique, cupy.unique))
        yield Case(f"unique_inverse i64 20M {name}", x, ironstone.unique_inverse, *inverting)
        yield Case(f"bincount i64 20M {name}", x, ironstone.bincount, torch.bincount, cupy.bincount)
    for length in (1_000, 10_000_000):
        pair = (normal(length).sort().values, normal(20_000_000))
        yield Case(
            f"searchsorted 20M f32 in {length}",
            pair,
            ironstone.searchsorted,
            torch.searchsorted,
            cupy.searchsorted,
        )
    pair = (integers(10**6, 20_000_000), integers(10**6, 10_000))
    yield Case("isin 20M i64 in 10000", pair, ironstone.isin, torch.isin, cupy.isin)
    yield Case(
        "histogram f32 50M, 100 bins",
        (normal(50_000_000),),
        lambda x: ironstone.histogram(x, 100, (-4, 4)),
        lambda x: torch.histc(x, 100, -4, 4),
        lambda x: cupy.histogram(x, 100, (-4, 4)),
    )

    pair = (normal(50_000_000) > 1, normal(50_000_000))
    yield Case("nonzero bool 50M", pair[:1], ironstone.nonzero, torch.nonzero, cupy.nonzero)
    yield Case("compress f32 50M", pair, ironstone.compress, lambda c, x: x[c], lambda c, x: x[c])
    pair = (normal(1_000_000), zipf(100, 1_000_000))
    yield Case(
        "repeat f32 1M, Zipf counts", pair, ironstone.repeat, torch.repeat_interleave, cupy.repeat
    )


def main() -> None:
    torch.manual_seed(0)
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}; µs"
    )
    print(f"{'':44}{'ours':>9}{'PyTorch':>9}{'ratio':>7}{'ours':>9}{'CuPy':>9}{'ratio':>7}")
    ratios: dict[str, list[float]] = {"PyTorch": [], "CuPy": []}
    for case in cases():
        line = f"{case.name:44}"
        arrays = tuple(cupy.from_dlpack(x) for x in case.inputs)
        for name, peer, inputs in [
            ("PyTorch", case.pytorch, case.inputs),
            ("CuPy", case.cupy, arrays),
        ]:
            if peer:
                ours, theirs = (microseconds(partial(f, *inputs)) for f in (case.ours, peer))
                ratios[name].append(theirs / ours)
                line += f"{ours:9.1f}{theirs:9.1f}{theirs / ours:7.2f}"
        print(line)
    for name, each in ratios.items():
        mean = statistics.geometric_mean(each)
        print(
            f"over {name}: geometric mean {mean:.2f}, least {min(each):.2f}, of {len(each)} cases"
        )


if __name__ == "__main__":
    main()
