"""The forms of each task in PyTorch and, on the CPU, in NumPy. python.c embeds this file.

A form works on the task's own memory and stream, and writes to the task's outputs where its
function can. It returns its results in the order of the outputs.
"""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

Form = tuple[str, Callable[[], Any]]

MOST_COLUMNS = 4
# PyTorch computes little on unsigned words. Their signed twins serve where the sign is no matter.
TYPES = {
    "u8": torch.uint8,
    "i32": torch.int32,
    "i64": torch.int64,
    "u32": torch.int32,
    "u64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
SIGNLESS = {"sum", "scan", "add", "difference", "unique", "run_lengths"}
INTEGERS = {1: torch.uint8, 4: torch.int32, 8: torch.int64}


class Column(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("len", ctypes.c_size_t),
        ("width", ctypes.c_size_t),
    )


class RawTask(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_char_p) for name in ("operation", "type", "segments")),
        *((name, Column * MOST_COLUMNS) for name in ("inputs", "outputs")),
        *(
            (name, ctypes.c_size_t)
            for name in ("row_len", "stride", "count", "bits", "is_sorted")
        ),
        *((name, ctypes.c_double) for name in ("low", "high")),
        ("stream", ctypes.c_size_t),
        ("device", ctypes.c_longlong),
    )


class RawForm(ctypes.Structure):
    _fields_ = (
        ("library", ctypes.c_char_p),
        ("function", ctypes.c_char_p),
        ("scratch_bytes", ctypes.c_size_t),
    )


class Task:
    """A task of peer.h, with tensors for its columns."""

    def __init__(self, raw: RawTask) -> None:
        self.raw = raw
        self.operation: str = raw.operation.decode()
        self.segments: str = raw.segments.decode()
        self.dtype = TYPES[raw.type.decode()]
        self.items = self.input(0)
        # The algorithm works along dimension 1.
        self.matrix = self.items.view(-1, raw.row_len or len(self.items))
        if raw.stride:
            self.matrix = self.items.view(-1, raw.row_len, raw.stride)

    def input(self, number: int) -> Any:
        return self.tensor(self.raw.inputs[number], self.dtype)

    def indices(self, number: int) -> Any:
        column = self.raw.inputs[number]
        return self.tensor(column, INTEGERS[column.width])

    def output(self, number: int, dtype: Any = None) -> Any:
        return self.tensor(self.raw.outputs[number], dtype or self.dtype)

    def tensor(self, column: Column, dtype: Any) -> Any:
        size = column.len * column.width
        if self.raw.device < 0:
            memory = (ctypes.c_char * size).from_address(column.data)
            return torch.frombuffer(memory, dtype=dtype)
        interface = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (column.data, False),
            "version": 2,
        }
        return torch.as_tensor(
            SimpleNamespace(__cuda_array_interface__=interface)
        ).view(dtype)


def torch_sums(task: Task) -> Iterator[Form]:
    """Reductions and scans."""
    items, dtype = task.items if task.segments == "whole" else task.matrix, task.dtype
    dim = 0 if task.segments == "whole" else 1
    match task.operation:
        case "sum":
            yield "sum", lambda: items.sum(dim, dtype=dtype)
        case "max":
            yield "amax", lambda: items.amax(dim)
        case "argmax":
            yield "argmax", lambda: items.argmax(dim)
        case "scan":
            out = task.output(0).view(items.shape)
            yield "cumsum", lambda: torch.cumsum(items, dim, dtype=dtype, out=out)


def torch_orderings(task: Task) -> Iterator[Form]:
    """Sorts and rankings."""
    matrix, count = task.matrix, task.raw.count

    def room(columns: int) -> tuple[Any, Any]:
        values = matrix.new_empty((len(matrix), columns))
        return values, torch.empty_like(values, dtype=torch.int64)

    match task.operation:
        case "sort":
            out = room(matrix.shape[1])
            yield "sort", lambda: torch.sort(matrix, out=out)[0]
        case "argsort":
            out = room(matrix.shape[1])
            yield "sort", lambda: torch.sort(matrix, stable=True, out=out)[1]
        case "sort_with_indices":
            out = room(matrix.shape[1])
            yield "sort", lambda: torch.sort(matrix, stable=True, out=out)
        case "top_k":
            out = room(count)
            yield "topk", lambda: torch.topk(matrix, count, out=out)
        case "nth":
            out = room(matrix.shape[1])
            yield (
                "sort",
                lambda: tuple(it[:, count] for it in torch.sort(matrix, out=out)),
            )
            # On a GPU it gives each row one block.
            if matrix.shape[1] <= 1 << 21 or task.raw.device < 0:
                yield "kthvalue", lambda: torch.kthvalue(matrix, count + 1)
        case "top_p":
            out, mass = room(matrix.shape[1]), task.raw.low

            def top_p() -> Any:
                weights, positions = torch.sort(
                    matrix, descending=True, stable=True, out=out
                )
                sums = weights.cumsum(1, dtype=torch.float32)
                last = torch.searchsorted(sums, mass * sums[:, -1:])
                return last + 1, weights.gather(1, last), positions.gather(1, last)

            yield "sort, cumsum", top_p


def torch_searches(task: Task) -> Iterator[Form]:
    """Searches, histograms and selections."""
    items, raw = task.items, task.raw
    match task.operation:
        case "lower_bound" | "upper_bound":
            table, width = task.input(1), raw.outputs[0].width
            needles = items
            if task.segments == "rows":
                needles, table = task.matrix, table.view(len(task.matrix), -1)
            options = {
                "right": task.operation == "upper_bound",
                "out_int32": width == 4,
                "out": task.output(0, INTEGERS[width]).view(needles.shape),
            }
            yield "searchsorted", lambda: torch.searchsorted(table, needles, **options)
        case "histogram" if items.is_floating_point():
            bins, low, high = raw.outputs[0].len, raw.low, raw.high
            yield "histc", lambda: torch.histc(items, bins, low, high)
        case "histogram":
            bins = raw.outputs[0].len
            yield "bincount", lambda: torch.bincount(items, minlength=bins)
        case "weighted_histogram":
            bins, weights = (
                raw.outputs[0].len,
                task.tensor(raw.inputs[1], torch.float32),
            )
            yield "bincount", lambda: torch.bincount(items, weights, bins).double()
        case "select":
            limit = int(raw.low)
            yield "masked_select", lambda: counted(items[items < limit])
        case "unique":
            yield "unique_consecutive", lambda: counted(torch.unique_consecutive(items))
        case "run_lengths":
            runs = torch.unique_consecutive
            yield (
                "unique_consecutive",
                lambda: counted(*runs(items, return_counts=True)),
            )


def torch_elementwise(task: Task) -> Iterator[Form]:
    """Transforms, gathers and scatters."""
    items, low, high = task.items, task.raw.low, task.raw.high
    match task.operation:
        case "add":
            other, out = task.input(1), task.output(0)
            yield "add", lambda: torch.add(items, other, out=out)
        case "cast_to_bf16":
            out = task.output(0, torch.bfloat16)
            yield "copy_", lambda: out.copy_(items)
        case "compare":
            out = task.output(0, torch.bool)
            yield "lt", lambda: torch.lt(items, low, out=out)
        case "fill":
            out = task.output(0)
            yield "fill_", lambda: out.fill_(low)
        case "iota":
            out, start, step = task.output(0), int(low), int(high)
            yield (
                "arange",
                lambda: torch.arange(start, start + step * len(out), step, out=out),
            )
        case "gather":
            indices, out = task.indices(1), task.output(0)
            yield "index_select", lambda: torch.index_select(items, 0, indices, out=out)
        case "scatter":
            indices, out = task.indices(1), task.output(0)
            yield "scatter_", lambda: out.scatter_(0, indices, items)
        case "scatter_sum":
            indices, out = task.indices(1), task.output(0)
            yield "index_add_", lambda: out.index_add_(0, indices, items)
        case "scatter_max":
            indices, out = task.indices(1), task.output(0)
            yield (
                "scatter_reduce_",
                lambda: out.scatter_reduce_(0, indices, items, "amax"),
            )
        case "repeat":
            counts = task.indices(1)
            # Told the total, it need not wait for the device.
            total = int(counts.sum())
            repeat = torch.repeat_interleave
            yield (
                "repeat_interleave",
                lambda: counted(repeat(items, counts, output_size=total)),
            )


def numpy_forms(task: Task) -> Iterator[Form]:
    """What NumPy has for the same, from its unstable forms too."""
    raw = task.raw
    items, matrix = task.items.numpy(), task.matrix.numpy()
    if raw.type in (b"u32", b"u64"):
        items, matrix = (it.view(f"u{it.itemsize}") for it in (items, matrix))

    def along(positions: Any) -> tuple[Any, Any]:
        return np.take_along_axis(matrix, positions, 1), positions

    match task.operation:
        case "sum" if items.dtype != np.float16:
            yield "sum", lambda: matrix.sum(1, dtype=items.dtype)
        case "max":
            yield "max", lambda: matrix.max(1)
        case "argmax":
            yield "argmax", lambda: matrix.argmax(1)
        case "scan":
            out = task.output(0).numpy().view(items.dtype).reshape(matrix.shape)
            yield "cumsum", lambda: np.cumsum(matrix, 1, dtype=items.dtype, out=out)
        case "sort" | "nth_element":
            out = task.output(0).numpy().view(items.dtype).reshape(matrix.shape)
            is_sort, nth = task.operation == "sort", raw.count

            def in_place() -> Any:
                np.copyto(out, matrix)
                out.sort() if is_sort else out.partition(nth)
                return out

            yield "sort" if is_sort else "partition", in_place
        case "argsort":
            yield "argsort", lambda: matrix.argsort()
        case "sort_with_indices":
            yield "argsort", lambda: along(matrix.argsort())
        case "top_k":
            first = matrix.shape[1] - raw.count
            yield "argpartition", lambda: along(matrix.argpartition(first)[:, first:])
        case "nth":
            nth = raw.count
            yield (
                "argpartition",
                lambda: along(matrix.argpartition(nth)[:, nth : nth + 1]),
            )
        case "lower_bound" | "upper_bound" if task.segments == "whole":
            table = task.input(1).numpy().view(items.dtype)
            side: Any = "left" if task.operation == "lower_bound" else "right"
            yield "searchsorted", lambda: table.searchsorted(items, side)
        case "histogram" if task.dtype.is_floating_point:
            bins, limits = raw.outputs[0].len, (raw.low, raw.high)
            yield "histogram", lambda: np.histogram(items, bins, limits)[0]
        case "histogram":
            bins = raw.outputs[0].len
            yield "bincount", lambda: np.bincount(items, minlength=bins)


def counted(*columns: Any) -> tuple[Any, ...]:
    return *columns, len(columns[0])


@dataclass
class Rival:
    """A form of the present task. It keeps its names alive for the caller."""

    task: Task
    library: bytes
    function: bytes
    work: Callable[[], Any]
    results: Any = None


rivals: list[Rival] = []


def offers(raw: RawTask) -> Iterator[Rival]:
    if raw.type.decode() not in TYPES or raw.segments not in (
        b"whole",
        b"rows",
        b"axis",
    ):
        return
    if raw.device >= 0:
        torch.cuda.set_stream(torch.cuda.ExternalStream(raw.stream, raw.device))
    task = Task(raw)
    libraries: list[tuple[str, Any, Iterator[Form]]] = []
    if raw.type not in (b"u32", b"u64") or task.operation in SIGNLESS:
        families = (torch_sums, torch_orderings, torch_searches, torch_elementwise)
        libraries += [("PyTorch", torch, family(task)) for family in families]
    if raw.device < 0 and task.dtype != torch.bfloat16:
        libraries.append(("NumPy", np, numpy_forms(task)))
    for name, package, forms in libraries:
        version = ".".join(package.__version__.split(".")[:2])
        for function, work in forms:
            yield Rival(task, f"{name} {version}".encode(), function.encode(), work)


def prepare(task: int, forms: int, count: int) -> None:
    rivals.clear()
    rivals.extend(offers(RawTask.from_buffer_copy(RawTask.from_address(task))))
    for form, rival in zip(
        (RawForm * len(rivals)).from_address(forms), rivals, strict=True
    ):
        form.library, form.function = rival.library, rival.function
    ctypes.c_size_t.from_address(count).value = len(rivals)


def run(form: int) -> None:
    rival = rivals[form]
    rival.results = None
    rival.results = rival.work()


def deliver(form: int) -> None:
    task, results = rivals[form].task, rivals[form].results
    for number, result in enumerate(
        results if isinstance(results, tuple) else (results,)
    ):
        if (
            isinstance(result, np.ndarray)
            and result.dtype.kind == "u"
            and result.itemsize > 1
        ):
            result = result.view(f"i{result.itemsize}")
        column, width = (
            torch.as_tensor(result).reshape(-1),
            task.raw.outputs[number].width,
        )
        # Indices and counts are converted; other items have their type already.
        is_kept = column.element_size() == width
        task.output(number, column.dtype if is_kept else INTEGERS[width])[
            : len(column)
        ] = column
