"""The array libraries: how each lends its arrays, its memory and its stream."""

import contextlib
import importlib
import importlib.util
import operator
import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import _dtypes, _native
from ._native import Array

_NO_WAIT = -1


class Library:
    """Any library that speaks DLPack.

    It has no stream or allocator that we know of, so work runs on our own, and on a GPU is waited
    for. A subclass that `allocates` has `empty` and `stream`, which the native half calls.
    """

    allocates = False
    # Whether a result is ready as it was allocated, with no call of `give`.
    is_direct = False
    # Gives the address of a result of `empty`, if that needs no checking.
    address_of: Callable[[Any], int] | None = None

    def __init__(self, module: Any, exchange_api: object = None) -> None:
        self.module = module
        self.borrow = _native.Importer(self, self.allocates, exchange_api, self.address_of).borrow

    def capsule(self, x: Any) -> object:
        return _capsule(x, stream=_native.own_stream(*x.__dlpack_device__()))

    def take(self, x: Any) -> Array:
        return self.borrow(x)

    def give(self, arrays: tuple[Array, ...]) -> list[Any]:
        results = [array.result() for array in arrays]
        if self.allocates:
            return results
        arrays[0].synchronize()
        return [self.module.from_dlpack(result) for result in results]


def _capsule(x: Any, stream: int | None) -> object:
    try:
        return x.__dlpack__(stream=stream, max_version=(1, 3))
    except TypeError:
        return x.__dlpack__(stream=stream)


class _NumPy(Library):
    allocates = True
    wait: int | None = None

    def capsule(self, x: Any) -> object:
        try:
            return _capsule(x, self.wait)
        except BufferError:
            name = _dtypes.name_of(x.dtype)
            # DLPack has no swapped bytes or strides of part of an item; nor NumPy's, bfloat16.
            return (
                self.capsule(x.view("uint16"))
                if name == "bfloat16"
                else _capsule(x.astype(name), self.wait)
            )

    def take(self, x: Any) -> Array:
        array = self.borrow(x)
        is_brain = array.dtype == "uint16" and x.dtype.name == "bfloat16"
        return array.view("bfloat16") if is_brain else array

    def empty(self, shape: tuple[int, ...], dtype: str, device: int | None) -> Any:
        return self.module.empty(shape, dtype)

    def give(self, arrays: tuple[Array, ...]) -> list[Any]:
        return [array.result() if array.ndim else array.result()[()] for array in arrays]


class _CuPy(_NumPy):
    is_direct = True
    wait = _NO_WAIT
    address_of = operator.attrgetter("data.ptr")

    def take(self, x: Any) -> Array:
        # CuPy's DLPack export divides a negative stride as if it had no sign.
        if not x.flags.c_contiguous and min(x.strides) < 0:
            with x.device:
                x = x.copy()
        return super().take(x)

    def empty(self, shape: tuple[int, ...], dtype: str, device: int | None) -> Any:
        if device == self.module.cuda.runtime.getDevice():
            return self.module.ndarray(shape, dtype)
        with self.module.cuda.Device(device):
            return self.module.ndarray(shape, dtype)

    def stream(self, device: int) -> int:
        pointer: int = self.module.cuda.get_current_stream(device).ptr
        return pointer

    give = Library.give


class _PyTorch(Library):
    allocates = is_direct = True

    def __init__(self, module: Any) -> None:
        super().__init__(module, getattr(module.Tensor, "__dlpack_c_exchange_api__", None))
        self.dtypes = {name: getattr(module, name, None) for name in _dtypes.ALL}
        self.devices = {None: module.device("cpu")} | {
            index: module.device("cuda", index) for index in range(64)
        }

    def capsule(self, x: Any) -> object:
        return self.module.to_dlpack(x)

    def take(self, x: Any) -> Array:
        if x.requires_grad and self.module.is_grad_enabled():
            raise BufferError(
                "ironstone's functions record no gradient: pass tensor.detach(), or use PyTorch's "
                "own function after ironstone.torch.enable()"
            )
        return self.borrow(x.resolve_neg() if x.is_neg() else x)

    def empty(self, shape: tuple[int, ...], dtype: str, device: int | None) -> Any:
        # PyTorch parses separate lengths in half the time of a tuple.
        lengths = shape or (shape,)
        return self.module.empty(*lengths, dtype=self.dtypes[dtype], device=self.devices[device])

    def stream(self, device: int) -> int:
        pointer: int = self.module.cuda.current_stream(device).cuda_stream
        return pointer


class _Jax(Library):
    """JAX lends no stream, and reuses a buffer as soon as its own stream is done with it.

    So a result is copied to JAX's memory, and until it is there a thread keeps its sources alive.
    """

    def __init__(self, module: Any) -> None:
        from concurrent.futures import ThreadPoolExecutor

        super().__init__(module)
        self.keeper = ThreadPoolExecutor(1, "ironstone")
        self.borrowed = threading.local()

    def take(self, x: Any) -> Array:
        if isinstance(x, self.module.core.Tracer):
            raise TypeError(
                "ironstone takes concrete JAX arrays: call it outside jit, vmap and grad"
            )
        array = self.borrow(x)
        if not array.on_cpu:
            vars(self.borrowed).setdefault("arrays", []).append(array)
        return array

    def give(self, arrays: tuple[Array, ...]) -> list[Any]:
        jax = self.module
        if not jax.config.jax_enable_x64:
            arrays = tuple(_native.cast(array, array.dtype.replace("64", "32")) for array in arrays)
        views = [jax.dlpack.from_dlpack(array.result()) for array in arrays]
        if arrays[0].on_cpu:
            return views
        results: list[Any] = jax.device_put(views, may_alias=False)
        self.keeper.submit(
            self._keep, arrays[0], results, views, vars(self.borrowed).pop("arrays", None)
        )
        return list(results)

    def _keep(self, ours: Array, results: list[Any], *_kept: object) -> None:
        try:
            self.module.block_until_ready(results)
        except RuntimeError:  # A result was deleted or donated meanwhile.
            with contextlib.suppress(ValueError):
                ours.synchronize()


_KNOWN: list[tuple[str, str, type[Library]]] = [
    ("numpy", "ndarray", _NumPy),
    ("torch", "Tensor", _PyTorch),
    ("cupy", "ndarray", _CuPy),
    ("jax", "Array", _Jax),
]
_libraries: dict[ModuleType, Library] = {}
_takers: dict[type, Callable[[Any], Array]] = {}


def library(module: ModuleType) -> Library:
    if module not in _libraries:
        known = (known for name, _, known in _KNOWN if name == module.__name__)
        _libraries[module] = next(known, Library)(module)
    return _libraries[module]


def _taker(x: Any) -> Callable[[Any], Array]:
    masked = sys.modules.get("numpy.ma")
    if masked and isinstance(x, masked.MaskedArray):
        raise TypeError("ironstone would ignore the mask: pass x.compressed() or x.filled(...)")
    for name, array_type, _ in _KNOWN:
        module = sys.modules.get(name)
        if module and isinstance(x, getattr(module, array_type)):
            return library(module).take
    if hasattr(x, "__dlpack__"):
        home = sys.modules.get(type(x).__module__.partition(".")[0])
        namespace = x.__array_namespace__() if hasattr(x, "__array_namespace__") else home
        if namespace and hasattr(namespace, "from_dlpack"):
            return library(namespace).take
    if importlib.util.find_spec("numpy") is None:
        raise TypeError(
            f"ironstone takes DLPack arrays; a {type(x).__name__} needs NumPy installed"
        )
    numpy = importlib.import_module("numpy")
    convert = numpy.from_dlpack if hasattr(x, "__dlpack__") else numpy.asarray
    return lambda x: take(convert(x))


def take(x: Any) -> Array:
    """Borrows an array of any library. What has no library of its own becomes NumPy's."""
    taker = _takers.get(type(x))
    if taker is None:
        taker = _takers[type(x)] = _taker(x)
    return taker(x)


def take_beside(x: Any, first: Array) -> Array:
    """Borrows a further argument, or a Python number, for use with the first."""
    if type(x) in (bool, int, float):
        dtype = "uint64" if type(x) is int and x >> 63 > 0 else _dtypes.name_of(type(x))
        return _native.full(first, (), x, dtype)
    return take(x).beside(first)


def numbers(x: Any) -> tuple[list[Any], tuple[int, ...]]:
    """A small argument's items on the host, and its shape. An array on a GPU is waited for."""
    if isinstance(x, int | float):
        return [x], ()
    if isinstance(x, tuple | list) and all(isinstance(item, int | float) for item in x):
        return list(x), (len(x),)
    array = take(x)
    return array.tolist(), array.shape


def give(array: Array) -> Any:
    """A result, as an array of the first argument's library."""
    owner = array.library
    return array.result() if owner.is_direct else owner.give((array,))[0]


def give_all(*arrays: Array) -> list[Any]:
    return arrays[0].library.give(arrays)


def synchronize(x: Any, /) -> None:
    """Waits for the work on the current stream of `x`'s device.

    A GPU finds bad offsets, indices and bin edges only when its kernel runs. This raises that
    `ValueError`, as the next function that waits would.
    """
    take(x).synchronize()
