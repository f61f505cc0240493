"""What only a real GPU shows. It needs PyTorch, CuPy and JAX, and pytest is given it by name."""

from typing import Any

import cupy
import jax
import numpy as np
import torch

import ironstone
import ironstone.torch

LENGTH = 1 << 22
SLOW_CYCLES = 400_000_000


def test_a_pytorch_side_stream_behind_a_slow_producer() -> None:
    source, stream = torch.randn(LENGTH, device="cuda"), torch.cuda.Stream()
    expected = source.sort().values
    x = torch.zeros_like(source)
    for _ in range(2):
        x.zero_()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(SLOW_CYCLES)
            found = ironstone.sort(x.copy_(source))
            ironstone.top_k(x, 9), ironstone.median(x), ironstone.histogram(x, 9, (0, 1))
            is_pending = not stream.query()
            assert torch.equal(found, expected)
    # Loading a kernel may wait, so only the second round shows that a call does not.
    assert is_pending


def test_cupy_side_streams_behind_a_slow_producer() -> None:
    source = cupy.asarray(np.random.default_rng(0).random(LENGTH))
    sleep = cupy.RawKernel(
        'extern "C" __global__ void wait(long long n) { for (n += clock64(); clock64() < n;); }',
        "wait",
    )
    for stream in (cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream.ptds):
        x = cupy.zeros_like(source)
        cupy.cuda.Device().synchronize()
        with stream:
            sleep((1,), (1,), (np.int64(SLOW_CYCLES),))
            x[...] = source
            np.testing.assert_array_equal(ironstone.sort(x).get(), np.sort(source.get()))


def test_jax_behind_a_slow_producer_that_drops_its_arrays() -> None:
    def produce(seed: Any) -> Any:
        x = (jax.numpy.arange(LENGTH, dtype="uint32") + seed) * 2654435
        return jax.lax.fori_loop(0, 300, lambda _, x: x * 747796405 + 1, x)

    jitted = jax.jit(produce)
    results = [ironstone.sort(jitted(seed)) + 0 for seed in range(6)]
    for seed, result in enumerate(results):
        np.testing.assert_array_equal(result, np.sort(jitted(seed)))


def test_scratch_is_pytorchs() -> None:
    x = torch.randn(LENGTH, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    result = ironstone.sort(x)
    assert torch.cuda.memory_allocated() - before == result.nbytes
    assert torch.cuda.max_memory_allocated() - before > result.nbytes


def test_cuda_graphs() -> None:
    x = torch.randn(8, 100_000, device="cuda")

    def work() -> Any:
        return x.sort(stable=True), x.topk(40).values, x.median(1).values, ironstone.sum(x.gt(0))

    ironstone.torch.enable(always=True)
    try:
        work()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            found = work()
    finally:
        ironstone.torch.disable()
    for _ in range(2):
        x.normal_()
        graph.replay()
        torch.testing.assert_close(found, work(), rtol=0, atol=0)
