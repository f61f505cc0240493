"""Arrays as they come, bad input, threads and forks."""

import multiprocessing
import re
import sys
import threading
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import ml_dtypes
import numpy as np
import pytest
import torch
from libraries import DTYPES, Library

import ironstone
from ironstone import _dtypes

SMALL = np.array([3.0, 1.0, 2.0])


def test_awkward_numpy_arrays() -> None:
    read_only = SMALL.copy()
    read_only.flags.writeable = False
    unaligned = np.frombuffer(b"x" + SMALL.tobytes(), float, offset=1)
    field = np.array([(0, item) for item in SMALL], "u1, f8")["f1"]
    for x in (read_only, unaligned, field, SMALL.astype(">f8"), SMALL.tolist()):
        np.testing.assert_array_equal(ironstone.sort(x), [1.0, 2.0, 3.0], strict=True)
    assert ironstone.sum(np.broadcast_to(SMALL, (4, 3)), axis=0).tolist() == [12, 4, 8]
    many_axes = np.arange(2**12).reshape((2,) * 12).transpose(np.r_[0:12:2, 1:12:2])
    np.testing.assert_array_equal(ironstone.repeat(many_axes, 1), many_axes.ravel())


def test_bfloat16(device: str) -> None:
    x = torch.randn(5, 900, generator=torch.Generator().manual_seed(0)).bfloat16().to(device)
    assert torch.equal(ironstone.sort(x), x.sort().values)
    assert torch.equal(ironstone.top_k(x, 7).values, x.topk(7).values)
    torch.testing.assert_close(ironstone.sum(x, axis=1), x.float().sum(1).bfloat16())
    for items in (SMALL.astype(ml_dtypes.bfloat16), jax.numpy.asarray(SMALL, "bfloat16")):
        found = ironstone.sort(items)
        assert (found.dtype.name, found.tolist()) == ("bfloat16", [1, 2, 3])


def test_jax_without_64_bits() -> None:
    with jax.enable_x64(False):
        order = ironstone.argsort(jax.numpy.asarray(SMALL))
    assert (order.dtype.name, order.tolist()) == ("int32", [1, 2, 0])
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(ironstone.sort)(SMALL)


def test_tensors_that_are_more_than_their_memory() -> None:
    assert ironstone.sort(torch.tensor([1j, 3j]).conj().imag).tolist() == [-3, -1]
    parameter = torch.nn.Parameter(torch.tensor([2.0, 1.0]))
    with pytest.raises(BufferError, match="gradient"):
        ironstone.sort(parameter)
    with torch.no_grad():
        assert ironstone.sort(parameter).tolist() == [1, 2]
    for x in (torch.eye(2).to_sparse(), torch.empty(3, device="meta")):
        with pytest.raises((BufferError, RuntimeError)):
            ironstone.sort(x)


def test_results_share_nothing_with_inputs() -> None:
    x = np.arange(4.0)
    for result in (ironstone.repeat(x, 1), ironstone.sum(x, axis=()), ironstone.histogram(x, x)[1]):
        assert result.flags.writeable
        assert not np.shares_memory(result, x)


@pytest.mark.parametrize("order", ["C", "F"])
def test_contiguous_input_is_not_copied(order: Any) -> None:
    x = np.ones((500, 400), order=order)
    tracemalloc.start()
    ironstone.sum(x), ironstone.max(x, axis=0), ironstone.argmin(x, axis=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4


def test_inputs_are_released() -> None:
    x = SMALL.copy()
    before = sys.getrefcount(x)
    ironstone.unique_all(x), ironstone.quantile(x, 0.5)
    assert sys.getrefcount(x) == before


def test_types_promote_as_in_numpy() -> None:
    for a in DTYPES:
        assert [_dtypes.promote(a, b) for b in DTYPES] == [
            np.promote_types(a, b).name for b in DTYPES
        ]


BAD_CALLS: list[Callable[[Any, Any], object]] = [
    lambda xp, x: xp.sort(x, axis=2),
    lambda xp, x: xp.sort(x, axis=0.5),
    lambda xp, x: xp.sum(x, axis=(0, -2)),
    lambda xp, x: xp.argmax(x, axis=(0, 1)),
    lambda xp, x: xp.cumulative_sum(x),
    lambda xp, x: xp.partition(x, 3),
    lambda xp, x: xp.quantile(x, 1.5),
    lambda xp, x: xp.quantile(x, 0.5, method="best"),
    lambda xp, x: xp.lexsort([]),
    lambda xp, x: xp.lexsort([x, [1]]),
    lambda xp, x: xp.searchsorted(x, 1),
    lambda xp, x: xp.searchsorted([1, 2], 1, side="middle"),
    lambda xp, x: xp.searchsorted([1, 2], 1, sorter=[5, 6]),
    lambda xp, x: xp.histogram(x, 0),
    lambda xp, x: xp.histogram(x, 2.5),
    lambda xp, x: xp.histogram(x, [2, 1, 3]),
    lambda xp, x: xp.histogram(x, 3, (1, 0)),
    lambda xp, x: xp.histogram([1, np.nan]),
    lambda xp, x: xp.histogram(x, weights=[1]),
    lambda xp, x: xp.bincount(x),
    lambda xp, x: xp.bincount([1, -1]),
    lambda xp, x: xp.bincount(np.ones(2)),
    lambda xp, x: xp.compress([0, 0, 1], x, 0),
    lambda xp, x: xp.repeat(x, -1),
    lambda xp, x: xp.repeat(x, [1, -1], axis=0),
    lambda xp, x: xp.repeat(x, [1, 2, 3], axis=0),
    lambda xp, x: xp.repeat([1], 2**58),
    lambda xp, x: xp.nonzero(np.asarray(1)),
]


@pytest.mark.parametrize("call", BAD_CALLS)
def test_bad_input_raises_what_numpy_raises(
    library: Library, call: Callable[[Any, Any], object]
) -> None:
    x = np.arange(6).reshape(2, 3)
    with pytest.raises((ValueError, TypeError, IndexError, MemoryError)) as expected:
        call(np, x)
    with pytest.raises(expected.type):
        call(ironstone, library.array(x))
    library.check(ironstone.sum(library.array(x)), x.sum())


@pytest.mark.parametrize(
    "x", [np.ones(2, complex), np.array(["a"]), np.ones(2, "M8[s]"), None, np.ma.ones(2)]
)
def test_other_types_are_refused(x: Any) -> None:
    with pytest.raises(TypeError, match="ironstone"):
        ironstone.sort(x)


def test_other_threads_run_during_a_call(rng: np.random.Generator) -> None:
    x, started = rng.random(500_000), threading.Event()
    steps: list[str] = []

    def work() -> None:
        started.set()
        ironstone.sort(x)
        steps.append("sorted")

    ironstone.sort(SMALL)
    # The interpreter then never takes the GIL from a thread, so only the call can let go of it.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        started.wait()
        steps.append("ran")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert steps == ["ran", "sorted"]


def test_threads_share_the_package(library: Library) -> None:
    inputs = [library.items("int32", (3000,)) for _ in range(8)]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(ironstone.sort, [library.array(x) for x in inputs]))
    for result, x in zip(results, inputs, strict=True):
        library.check(result, np.sort(x))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_threads_of_its_own(rng: np.random.Generator) -> None:
    x = rng.integers(0, 1000, 600_000)
    expected = ironstone.sort(x)
    with multiprocessing.get_context("fork").Pool(1) as children:
        np.testing.assert_array_equal(children.apply_async(ironstone.sort, (x,)).get(120), expected)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_first_example_in_the_manual_runs(page: str) -> None:
    text = (Path(__file__).parents[2] / page).read_text()
    example = re.findall(r"```python\n(.*?)```", text, re.DOTALL)[0]
    names: dict[str, Any] = {}
    try:
        exec(example.replace('"cuda"', '"cpu"').replace("128_000", "500"), names)
    finally:
        ironstone.torch.disable()
    assert torch.equal(names["values"], names["logits"].topk(50).values)
