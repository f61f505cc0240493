"""Each array library, as the tests see it: NumPy's arrays go in, in any layout, and come out."""

import importlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]
SHAPES = [(0,), (1,), (37,), (5000,), (3, 0), (0, 4), (1, 9), (40, 3), (3, 1500), (4, 33, 17)]


class Plain:
    """An array of a library that ironstone knows only through DLPack."""

    def __init__(self, items: Any) -> None:
        self.items = items

    def __dlpack__(self, **options: Any) -> Any:
        return self.items.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.items.__dlpack_device__()

    def __array_namespace__(self) -> Any:
        return sys.modules[__name__]


def from_dlpack(x: Any) -> Plain:
    return Plain(np.from_dlpack(x))


@dataclass
class Library:
    rng: np.random.Generator
    kinds: Any
    send: Callable[[Any], Any]
    fetch: Callable[[Any], Any]
    reverses: bool = True
    finish: Callable[[Any], Any] = lambda x: x
    cases: int = 60

    def array(self, items: Any) -> Any:
        """The same items, in a layout drawn at random."""
        items = np.asarray(items)
        layout = self.rng.choice(["packed", "offset", "turned", "stepped", "reversed"])
        if items.ndim == 0 or layout == "packed" or (layout == "reversed" and not self.reverses):
            return self.finish(self.send(items.copy()))
        if layout == "offset":
            return self.finish(self.send(np.concatenate([items[:1], items]))[min(len(items), 1) :])
        if layout == "turned":
            return self.finish(self.send(items.swapaxes(0, -1).copy()).swapaxes(0, -1))
        if layout == "stepped":
            return self.finish(self.send(items.repeat(2, -1))[..., 1::2])
        return self.finish(self.send(items[::-1].copy())[::-1])

    def numpy(self, result: Any) -> Any:
        assert isinstance(result, self.kinds)
        return np.asarray(self.fetch(result))

    def check(self, result: Any, expected: Any, *, tolerance: float = 0) -> None:
        found, expected = self.numpy(result), np.asarray(expected)
        if tolerance:
            np.testing.assert_allclose(found, expected, tolerance, tolerance, strict=True)
        else:
            np.testing.assert_array_equal(found, expected, strict=True)

    def items(self, dtype: str, shape: tuple[int, ...], *, special: bool = True) -> Any:
        """Random items, with many ties or few. Floats may have NaN, infinities and -0."""
        rng, has_ties = self.rng, self.rng.random() < 0.5
        if dtype == "bool":
            return np.asarray(rng.random(shape) < rng.random())
        if dtype in INTEGERS:
            info = np.iinfo(dtype)
            low, high = (max(info.min, -3), 4) if has_ties else (info.min, info.max)
            return np.asarray(rng.integers(low, high, shape, dtype, endpoint=True))
        items = np.asarray(rng.normal(size=shape) * 3)
        items = np.asarray(items.round() if has_ties else items).astype(dtype)
        if special and items.size and rng.random() < 0.5:
            places = rng.integers(items.size, size=5)
            items.flat[places] = [np.nan, -np.nan, np.inf, -np.inf, -0.0]
        return items

    def samples(
        self, dtypes: list[str] = DTYPES, *, special: bool = True
    ) -> Iterator[tuple[Any, int]]:
        """Arrays of each type and of many shapes, each with one of its axes."""
        for case in range(self.cases):
            shape = SHAPES[self.rng.integers(len(SHAPES))]
            axis = int(self.rng.integers(-len(shape), len(shape)))
            yield self.items(dtypes[case % len(dtypes)], shape, special=special), axis


def open_library(name: str, rng: np.random.Generator) -> Library:
    """`sim32` and `sim64` are NumPy's arrays on a simulated GPU, with the feature `sim`."""
    module: Any
    match name.split("-"):
        case ["numpy"]:
            return Library(rng, np.ndarray | np.generic, np.asarray, np.asarray, cases=240)
        case ["sim32" | "sim64"]:
            return Library(rng, np.ndarray | np.generic, np.asarray, np.asarray, cases=24)
        case ["plain"]:
            return Library(rng, Plain, np.asarray, lambda x: x.items, finish=Plain, cases=24)
        case ["torch", *device]:
            module = importlib.import_module("torch")
            return Library(
                rng,
                module.Tensor,
                lambda x: module.from_numpy(x).to(*device or ["cpu"]),
                lambda x: x.cpu(),
                reverses=False,
            )
        case ["cupy"]:
            module = importlib.import_module("cupy")
            return Library(rng, module.ndarray, module.asarray, module.asnumpy)
        case ["jax", *device]:
            module = importlib.import_module("jax")
            module.config.update("jax_enable_x64", True)
            place = module.devices(*device or ["cpu"])[0]
            return Library(
                rng,
                module.Array,
                np.asarray,
                np.asarray,
                finish=lambda x: module.device_put(x, place),
                cases=24,
            )
    raise ValueError(f"there is no library {name!r}")
