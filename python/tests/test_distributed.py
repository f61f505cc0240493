"""Groups of one to four processes on this machine, against one process's results."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import pytest
import torch
import torch.distributed as dist
from torch.testing import assert_close

import ironstone
from ironstone import distributed

RANKS = 4


def same(found: Any, expected: Any) -> None:
    assert_close(found, expected, rtol=0, atol=0, equal_nan=True)


def wholes() -> Iterator[torch.Tensor]:
    yield torch.randint(-(2**62), 2**62, (1000,))
    yield torch.full((501,), 7, dtype=torch.uint8)
    yield (1 / torch.rand(900) ** 3).clamp(max=30000).short()
    yield torch.randint(0, 2**32, (300,)).to(torch.uint32)
    yield torch.randn(700).bfloat16()
    yield torch.tensor([0.0, -0.0, torch.nan, -torch.inf, 1, -torch.nan] * 20, dtype=torch.float64)
    yield torch.rand(40) < 0.5
    yield torch.randn(2)
    yield torch.empty(0)


def check_whole(whole: torch.Tensor, lengths: list[int], group: Any) -> None:
    rank, ranks = dist.get_rank(group), len(lengths)
    part = whole.split(lengths)[rank]
    rows = torch.arange(len(whole), device=whole.device)[:, None].expand(-1, 3)
    for descending, values in [(False, rows), (True, rows[:, 0])]:
        order = ironstone.argsort(whole, descending=descending)
        found = distributed.sort(
            part, values.split(lengths)[rank], descending=descending, group=group
        )
        same(found.keys, ironstone.sort(whole, descending=descending).tensor_split(ranks)[rank])
        same(found.values, values[order].tensor_split(ranks)[rank])
    same(distributed.sort(part, group=group).keys, ironstone.sort(whole).tensor_split(ranks)[rank])

    k = min(len(whole), 50)
    same(distributed.top_k(part, k, group=group), ironstone.top_k(whole, k))
    sums = distributed.cumulative_sum(part, group=group)
    assert_close(sums, ironstone.cumulative_sum(whole).split(lengths)[rank], equal_nan=True)
    same(
        distributed.histogram(part, 9, (-2, 8), group=group), ironstone.histogram(whole, 9, (-2, 8))
    )
    if whole.double().isfinite().all():
        same(distributed.histogram(part, 13, group=group), ironstone.histogram(whole, 13))

    shares: list[Any] = [None] * ranks
    share = distributed.unique_counts(part, group=group)
    dist.all_gather_object(
        shares,
        [each.cpu().view(torch.uint8).tolist() if len(each) else [] for each in share],
        group,
    )
    for column, expected in enumerate(ironstone.unique_counts(whole)):
        found_bytes = [byte for share in shares for byte in share[column]]
        assert found_bytes == (expected.cpu().view(torch.uint8).tolist() if len(expected) else [])


def check_refusals(device: str) -> None:
    x, is_odd_one = torch.arange(5.0, device=device), dist.get_rank() == 1
    for bad in (x.int(), x.cfloat(), x[None], x.tolist()):
        with pytest.raises((TypeError, ValueError, RuntimeError), match=r"rank 1|complex|part"):
            distributed.sort(bad if is_odd_one else x)
    with pytest.raises(ValueError, match="rank 1"):
        distributed.top_k(x, 2 if is_odd_one else 3)
    assert distributed.top_k(x, 1).values.tolist() == [4]


def run_rank(backend: str, device: str, store: str, rank: int, ranks: int) -> None:
    torch.manual_seed(0)
    dist.init_process_group(backend, f"file://{store}", timedelta(seconds=300), ranks, rank)
    for size in range(1, ranks + 1):
        group = dist.new_group(list(range(size)))
        for number, whole in enumerate(wholes()):
            cuts = torch.randint(len(whole) + 1, (size - 1,)).sort().values
            cuts[: number % size] = 0
            lengths = [len(part) for part in whole.tensor_split(cuts)]
            if rank < size:
                check_whole(whole.to(device), lengths, group)
    if ranks > 1:
        check_refusals(device)
    dist.barrier()
    if backend == "gloo":
        if rank == ranks - 1:
            os._exit(0)
        with pytest.raises(RuntimeError, match=r"(?i)connection|pipe"):
            distributed.sort(torch.arange(5, device=device))
        # Its neighbours may be waiting for this rank, and learn of the failure as it ends.
        os._exit(0)
    dist.destroy_process_group()


def test_groups_agree_with_one_process_and_survive_a_bad_rank(tmp_path: Path) -> None:
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, __file__, "gloo", "cpu", str(tmp_path / "store")]
    ranks = [
        subprocess.Popen([*command, str(rank), str(RANKS)], env=environment)
        for rank in range(RANKS)
    ]
    try:
        deadline = time.monotonic() + 280
        while None in (codes := [rank.poll() for rank in ranks]) and not any(codes):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert codes == [0] * RANKS
    finally:
        for rank in ranks:
            rank.kill()


if __name__ == "__main__":
    run_rank(sys.argv[1], sys.argv[2], sys.argv[3], int(sys.argv[4]), int(sys.argv[5]))
