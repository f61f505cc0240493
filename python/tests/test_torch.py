"""`ironstone.torch.enable()`, against PyTorch's own kernels."""

from collections.abc import Callable, Iterator
from typing import Any

import pytest
import torch
from torch.testing import assert_close

import ironstone.torch

DTYPES = [torch.uint8, torch.int16, torch.int64, torch.bfloat16, torch.float32, torch.float64]


@pytest.fixture(autouse=True)
def taken(monkeypatch: pytest.MonkeyPatch) -> Iterator[list[str]]:
    """The operators that our kernels served."""
    names: list[str] = []

    def recording(name: str, kernel: Callable[..., Any]) -> Callable[..., Any]:
        def record(*args: Any, **kwargs: Any) -> Any:
            result = kernel(*args, **kwargs)
            names.extend([] if result is None else [name])
            return result

        return record

    for name, kernel in list(ironstone.torch._KERNELS.items()):
        monkeypatch.setitem(ironstone.torch._KERNELS, name, recording(name, kernel))
    torch.manual_seed(0)
    yield names
    ironstone.torch.disable()


def both(call: Callable[[], Any]) -> tuple[Any, Any]:
    ironstone.torch.disable()
    theirs = call()
    ironstone.torch.enable(always=True)
    return call(), theirs


def check(call: Callable[[], Any], *, exact: bool = True) -> None:
    ours, theirs = both(call)
    tolerance = 0 if exact else 1e-4
    assert_close(ours, theirs, rtol=tolerance, atol=tolerance, equal_nan=True, check_stride=True)


def tensors(dtype: torch.dtype, device: str) -> Iterator[tuple[torch.Tensor, int]]:
    x = (torch.rand(6, 5, 40) * 100).to(device, dtype)
    if dtype.is_floating_point:
        x[1, 2, 3] = x[1, 2, 9] = torch.nan
    for view in (x, x.permute(2, 0, 1), x[:, -1], x[0, 0], x[:, :1].expand(6, 2, 40)):
        yield from ((view, dim) for dim in (0, -1))


@pytest.mark.parametrize("dtype", DTYPES)
def test_orders(device: str, dtype: torch.dtype, taken: list[str]) -> None:
    def check_all(x: torch.Tensor, dim: int) -> None:
        check(lambda: x.sort(dim=dim, descending=True, stable=True))
        check(lambda: x.argsort(dim=dim, stable=True))
        check(x.median)
        # PyTorch leaves open which of equal items it points to.
        for select in (
            lambda: x.topk(3, dim, largest=dim == 0),
            lambda: x.kthvalue(2, dim, keepdim=True),
            lambda: x.median(dim, keepdim=True),
        ):
            ours, theirs = both(select)
            assert_close(
                ours.values, theirs.values, rtol=0, atol=0, equal_nan=True, check_stride=False
            )
            assert_close(x.gather(dim, ours.indices), ours.values, rtol=0, atol=0, equal_nan=True)
        check(lambda: x.median(dim).values)

    for x, dim in tensors(dtype, device):
        check_all(x, dim)
    assert set(taken) == {"sort.stable", "topk", "kthvalue", "median", "median.dim"}


@pytest.mark.parametrize("dtype", DTYPES)
def test_sums_and_searches(device: str, dtype: torch.dtype, taken: list[str]) -> None:
    x = (torch.rand(7, 90) * 100).to(device, dtype)
    tables = x.sort().values
    table = tables[0]
    check(lambda: [x.cumsum(0, dtype=torch.float64), x.gt(9).cumsum(1)])
    check(lambda: torch.searchsorted(tables, x[:, :9].contiguous(), side="right"))
    check(lambda: x.div(50, rounding_mode="floor").cumsum(1))
    check(lambda: [x.unique(), x.unique(return_counts=True), x.unique(True, True, True)])
    check(
        lambda: [
            torch.searchsorted(table, x),
            torch.searchsorted(table, x, right=True, out_int32=True),
        ]
    )
    check(
        lambda: [x[0].int().bincount(minlength=150), x[0].long().bincount(x[1].double())],
        exact=False,
    )
    check(lambda: x[0].long().bincount(x[1].float()), exact=False)
    assert set(taken) == {"cumsum", "_unique2", "searchsorted.Tensor", "bincount"}


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_histc_rounds_as_pytorch_does(device: str, dtype: torch.dtype, taken: list[str]) -> None:
    edges = torch.linspace(-1.3, 2.9, 38, dtype=dtype, device=device)
    x = torch.cat([edges, edges.nextafter(edges - 1), edges.nextafter(edges + 1), edges * 0.3])
    check(lambda: [x.histc(37, -1.3, 2.9), x.histc(11)])
    assert taken == ["histc", "histc"]


def test_topk_gives_the_same_with_out(device: str, taken: list[str]) -> None:
    x = torch.randint(9, (40,), device=device)
    ironstone.torch.enable(always=True)
    out = x.new_empty(0), x.new_empty(12)[::2]
    torch.topk(x, 6, sorted=False, out=out)
    assert_close(out, tuple(x.topk(6, sorted=False)))
    assert taken == ["topk.values", "topk"]


def test_errors_and_odd_calls_stay_pytorchs(device: str, taken: list[str]) -> None:
    x = torch.arange(6.0, device=device)
    ironstone.torch.enable(always=True)
    refusals: list[tuple[Callable[[], Any], str]] = [
        (lambda: x.topk(7), "out of range"),
        (lambda: x.sort(3), "out of range"),
        (lambda: x.kthvalue(0), "out of range"),
        (lambda: x.long().sub(1).bincount(), "non-negative"),
        (lambda: x.histc(3, 2, 1), "max must be|min must be|must not exceed"),
    ]
    for call, message in refusals:
        with pytest.raises((RuntimeError, IndexError), match=message):
            call()
    check(lambda: [x[0].sort(), x[:0].sort(), x.gt(2).sort(stable=True), x.cfloat().cumsum(0)])
    assert taken == []


def test_gradients_and_vmap(device: str, taken: list[str]) -> None:
    x = torch.randn(4, 30, dtype=torch.float64, device=device, requires_grad=True)

    def gradient() -> Any:
        loss = x.sort().values.cumsum(1).square().sum() + x.topk(3).values.sum() + x.median()
        return torch.autograd.grad(loss + x.kthvalue(4).values.sum() + x.median(1).values.sum(), x)

    check(gradient, exact=False)
    check(lambda: torch.vmap(lambda row: row.topk(2))(x.detach()))
    assert {"sort.stable", "cumsum", "topk", "median", "kthvalue"} <= set(taken)


def test_compile(device: str, taken: list[str]) -> None:
    def nucleus(x: torch.Tensor) -> torch.Tensor:
        return x.topk(600).values.sort(stable=True).values.sum(1)

    x = torch.randn(3, 2000, device=device)
    expected = nucleus(x)
    ironstone.torch.enable(always=True)
    # On the CPU, the default back end would need a C++ compiler.
    backend = "inductor" if device == "cuda" else "aot_eager"
    assert_close(torch.compile(nucleus, backend=backend, fullgraph=True)(x), expected)
    assert "topk" in taken


def test_small_calls_and_disable_go_to_pytorch(device: str, taken: list[str]) -> None:
    x = torch.randn(1 << 15, device=device)
    ironstone.torch.enable()
    ironstone.torch.enable()
    x[:10].sort(), x.sort()
    assert (taken, ironstone.torch.is_enabled()) == (["sort.stable"], True)
    ironstone.torch.disable()
    x.sort()
    assert (taken, ironstone.torch.is_enabled()) == (["sort.stable"], False)
