"""Sort, top-k, scan, histogram and unique of an array that is spread over a process group.

Each rank passes its part as a tensor with one axis; the whole array is the parts in the order of
their ranks, and any may be empty. Every rank of `group` must make the same call. If one passes a
bad or unlike argument, all raise. The transport is `torch.distributed`'s: NCCL, RCCL or gloo.
"""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from . import _counting, _native, _sets, _sorting, _sums
from ._dtypes import BITS, FLOATS, limits, name_of
from ._libraries import give, give_all, take
from ._sets import UniqueCounts
from ._sorting import TopK

__all__ = ["Sorted", "cumulative_sum", "histogram", "sort", "top_k", "unique_counts"]

T = TypeVar("T")
Group = Any

# How many keys a round of the search for a splitter tries. Each round settles a byte of the key.
_PROBES = 256


class Sorted(NamedTuple):
    """One rank's share of the sorted keys, and their values if there are any."""

    keys: Tensor
    values: Tensor | None


def _agree(group: Group, x: Tensor, prepare: Callable[[], tuple[T, object]]) -> tuple[T, list[int]]:
    """Does a call's local work, and has the ranks compare notes before any tensor is sent.

    `prepare` gives its result, and what must be equal on all ranks. This adds each part's length.
    """
    failure = None
    try:
        if not isinstance(x, Tensor):
            raise TypeError(f"the part must be a tensor, not a {type(x).__name__}")
        if x.ndim != 1:
            raise ValueError(f"the part must have one axis, not {x.ndim}")
        result, terms = prepare()
        note: tuple[Any, ...] = (None, len(x), (str(x.dtype), x.device.type, terms))
    except Exception as error:
        failure, note = error, (f"{type(error).__name__}: {error}", 0, None)
    notes: list[Any] = [None] * dist.get_world_size(group)
    dist.all_gather_object(notes, note, group)

    if failure:
        raise failure
    for rank, (message, _, _) in enumerate(notes):
        if message:
            raise RuntimeError(f"rank {rank} failed with {message}")
    for rank, (_, _, terms) in enumerate(notes):
        if terms != notes[0][2]:
            raise ValueError(f"rank {rank} was called with {terms}, but rank 0 with {notes[0][2]}")
    return result, [length for _, length, _ in notes]


def _bytes(x: Tensor) -> Tensor:
    """Every transport carries bytes, whatever types it knows."""
    return x.view(-1).view(torch.uint8) if x.numel() else x.new_empty(0, dtype=torch.uint8)


def _gather(x: Tensor, lengths: list[int], group: Group) -> Tensor:
    """Every rank's `x`, of these lengths, one after another."""
    size = x.element_size()
    padded = torch.zeros(max(*lengths, 1) * size, dtype=torch.uint8, device=x.device)
    padded[: len(x) * size] = _bytes(x.contiguous())
    parts = [torch.empty_like(padded) for _ in lengths]
    dist.all_gather(parts, padded, group)
    whole = x.new_empty(sum(lengths))
    torch.cat([part[: n * size] for part, n in zip(parts, lengths, strict=True)], out=_bytes(whole))
    return whole


def _exchange(x: Tensor, cuts: list[list[int]], group: Group) -> Tensor:
    """Sends rank `r` the rows of each rank's `x` from its cut `r` to its cut `r + 1`."""
    rank, row_bytes = dist.get_rank(group), math.prod(x.shape[1:]) * x.element_size()
    sent = [(end - start) * row_bytes for start, end in itertools.pairwise(cuts[rank])]
    rows = [theirs[rank + 1] - theirs[rank] for theirs in cuts]
    received = x.new_empty((sum(rows), *x.shape[1:]))
    dist.all_to_all_single(_bytes(received), _bytes(x), [n * row_bytes for n in rows], sent, group)
    return received


def _rows(x: Tensor, order: Tensor) -> Tensor:
    """`x[order]`, for any type."""
    if x.ndim == 1 and x.element_size() <= 8:
        words = x.view(getattr(torch, f"int{8 * x.element_size()}"))
        return give(_native.gather(take(words), take(order))).view(x.dtype)
    rows = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    shape = (len(x), math.prod(x.shape[1:]) * x.element_size())
    torch.index_select(_bytes(x.contiguous()).view(shape), 0, order, out=_bytes(rows).view(shape))
    return rows


class _Ordinals:
    """Numbers the distinct keys of a type, in the order of a sort, with a range of integers."""

    def __init__(self, like: Tensor, descending: bool) -> None:
        self.like, self.descending, name = like, descending, name_of(like.dtype)
        self.bits, self.is_float = BITS[name], name in FLOATS
        self.words = getattr(torch, f"int{self.bits}")
        if self.is_float:
            # A float's ordinal is its magnitude's bits, with its sign. NaN follows infinity.
            infinity = int(torch.tensor(math.inf, dtype=like.dtype, device="cpu").view(self.words))
            self.first, self.last = -infinity, infinity + 1
        else:
            self.first, self.last = map(int, limits(name))

    def keys(self, ordinals: list[int]) -> Tensor:
        sign = 1 << self.bits - 1

        def word(ordinal: int) -> int:
            ordinal = self.first + self.last - ordinal if self.descending else ordinal
            if self.is_float:
                return ordinal if ordinal >= 0 else -ordinal - sign
            return (ordinal + sign) % (2 * sign) - sign

        words = torch.tensor(
            [word(each) for each in ordinals], dtype=self.words, device=self.like.device
        )
        return words.view(self.like.dtype)


def _cuts(
    keys: Tensor, lengths: list[int], descending: bool, splits_ties: bool, group: Group
) -> list[list[int]]:
    """For every rank, where to cut its sorted keys so that all get even shares of the order.

    The splitter at each boundary is found exactly, by counting how many keys precede some probes.
    """
    ranks, ordinals = len(lengths), _Ordinals(keys, descending)
    if ranks == 1:
        return [[0, *lengths]]
    share, extra = divmod(sum(lengths), ranks)
    targets = [share * rank + min(rank, extra) for rank in range(1, ranks)]

    def count(probes: list[int], side: str) -> Tensor:
        return give(_native.search(take(keys), take(ordinals.keys(probes)), side, descending))

    # Each splitter, the first key up to which there are `target` keys, is within its span.
    spans = [(ordinals.first, ordinals.last)] * len(targets)
    while any(low < high for low, high in spans):
        probes = [
            [low + (high - low) * n // _PROBES for n in range(_PROBES + 1)] for low, high in spans
        ]
        counts = count([probe for row in probes for probe in row], "right")
        dist.all_reduce(counts, group=group)
        spans = []
        for row, totals, target in zip(
            probes, counts.view(len(targets), -1).tolist(), targets, strict=True
        ):
            at = next(at for at, total in enumerate(totals) if total >= target)
            spans.append((row[at - 1] + 1 if at else row[0], row[at]))

    splitters = [low for low, _ in spans]
    bounds = torch.cat([count(splitters, "left"), count(splitters, "right")])
    befores, throughs = _gather(bounds, [len(bounds)] * ranks, group).view(ranks, 2, -1).unbind(1)
    if splits_ties:
        # Keys that equal a splitter fill what is left of the share, from the earliest rank on.
        ties = throughs - befores
        room = befores.new_tensor(targets) - befores.sum(0) - (ties.cumsum(0) - ties)
        throughs = befores + room.clamp(min=0).minimum(ties)
    return [[0, *inner, length] for inner, length in zip(throughs.tolist(), lengths, strict=True)]


def _sort_locally(keys: Tensor, values: Tensor | None, descending: bool) -> Sorted:
    if values is None:
        return Sorted(_sorting.sort(keys, descending=descending), None)
    ordered, order = give_all(*_native.sort_with_indices(take(keys), 0, descending))
    return Sorted(ordered, _rows(values, order))


def _merge(part: Sorted, cuts: list[list[int]], descending: bool, group: Group) -> Sorted:
    if len(cuts) == 1:
        return part
    keys = _exchange(part.keys, cuts, group)
    values = None if part.values is None else _exchange(part.values, cuts, group)
    return _sort_locally(keys, values, descending)


def sort(
    keys: Tensor, values: Tensor | None = None, /, *, descending: bool = False, group: Group = None
) -> Sorted:
    """This rank's share of the stably sorted whole, with a row of `values` for each key.

    Shares differ by at most one item, whatever the keys, and the longer come first. Each key and
    value crosses the network at most once.
    """
    descending = bool(descending)

    def prepare() -> tuple[Sorted, object]:
        if values is not None and not isinstance(values, Tensor):
            raise TypeError(f"values must be a tensor, not a {type(values).__name__}")
        if values is not None and (values.shape[:1], values.device) != (keys.shape, keys.device):
            raise ValueError(f"values must have {len(keys)} rows, on {keys.device}")
        rows = None if values is None else (str(values.dtype), tuple(values.shape[1:]))
        return _sort_locally(keys, None if values is None else values.detach(), descending), (
            "sort",
            rows,
            descending,
        )

    part, lengths = _agree(group, keys, prepare)
    return _merge(part, _cuts(part.keys, lengths, descending, True, group), descending, group)


def top_k(
    x: Tensor, k: int, /, *, mode: Literal["largest", "smallest"] = "largest", group: Group = None
) -> TopK:
    """The `k` best items of the whole and their positions in it, on every rank.

    Each rank sends only its own `k` best.
    """

    def prepare() -> tuple[TopK, object]:
        return _sorting.top_k(x, min(k, len(x)), mode=mode), ("top_k", operator.index(k), mode)

    local, lengths = _agree(group, x, prepare)
    if k > sum(lengths):
        raise ValueError(f"k is {k}, but there are only {sum(lengths)} items")
    counts, start = [min(k, length) for length in lengths], sum(lengths[: dist.get_rank(group)])
    values, picks = _sorting.top_k(_gather(local.values, counts, group), k, mode=mode)
    return TopK(values, _gather(local.indices + start, counts, group)[picks])


def cumulative_sum(
    x: Tensor, /, *, dtype: torch.dtype | None = None, group: Group = None
) -> Tensor:
    """This rank's part of the whole's running sum. Each rank sends one number.

    Floats are grouped by rank, so their last bits can differ from one process's.
    """

    def prepare() -> tuple[tuple[Tensor, torch.dtype], object]:
        items, _, result = _sums.plan_sum(take(x), dtype)
        if result == "bool":
            raise TypeError("a running sum's dtype must be a type of numbers")
        # Ranks' totals are added with 32 bits at least, and as types that PyTorch can add.
        working = "float64" if result == "float64" else "float32" if result in FLOATS else "int64"
        items, name, _ = _sums.plan_sum(items, working)
        sums = give(_native.scan(items, 0, name, items.shape, working))
        return (sums, getattr(torch, result)), ("cumulative_sum", result)

    (sums, result), lengths = _agree(group, x, prepare)
    counts = [min(length, 1) for length in lengths]
    totals = _gather(sums[-1:], counts, group)[: sum(counts[: dist.get_rank(group)])]
    if len(totals):
        # One by one, so that this is exactly where the rank before ended, and the sums never fall.
        sums += sum(totals[1:], start=totals[0])
    return give(_native.cast(take(sums), name_of(result)))


def histogram(
    x: Tensor, /, bins: Any = 10, range: tuple[float, float] | None = None, *, group: Group = None
) -> tuple[Tensor, Tensor]:
    """The whole's counts and bin edges, on every rank, as `ironstone.histogram` gives them."""
    finds_range = range is None and not _counting.are_edges(bins)

    def prepare() -> tuple[Any, object]:
        if not finds_range:
            counts, edges = _counting.histogram(x, bins, range)
            return (counts, edges), ("histogram", hash(tuple(edges.tolist())))
        extremes = [_sums.min(x, keepdims=True), _sums.max(x, keepdims=True)] if len(x) else [x]
        return torch.cat(extremes), ("histogram", operator.index(bins), None)

    local, lengths = _agree(group, x, prepare)
    if finds_range:
        extremes = _gather(local, [2 * min(length, 1) for length in lengths], group)
        local = _counting.histogram(x, _counting.histogram(extremes, bins)[1])
    counts, edges = local
    dist.all_reduce(counts, group=group)
    return counts, edges


def unique_counts(x: Tensor, /, *, group: Group = None) -> UniqueCounts:
    """This rank's share of the whole's distinct values, in order, and how often each occurs.

    Each rank sends only its own distinct values and their counts. Each NaN is distinct.
    """
    local, _ = _agree(group, x, lambda: (_sets.unique_counts(x), "unique_counts"))
    sizes = local.counts.new_tensor([len(local.counts)])
    lengths = _gather(sizes, [1] * dist.get_world_size(group), group).tolist()
    cuts = _cuts(local.values, lengths, False, False, group)
    values, inverse = _sets.unique_inverse(_exchange(local.values, cuts, group))
    counts = _exchange(local.counts, cuts, group)
    return UniqueCounts(values, counts.new_zeros(len(values)).index_add_(0, inverse, counts))
