"""Item types, which go by their names in NumPy."""

import math

SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "bfloat16", "float32", "float64")
ALL = ("bool", *SIGNED, *UNSIGNED, *FLOATS)
BITS = {name: 8 if name == "bool" else int(name.rpartition("t")[2]) for name in ALL}

_ALIASES = {"int": "int64", "float": "float64", "bool_": "bool", "longlong": "int64"}


def name_of(dtype: object) -> str:
    """The name of any array library's dtype, or of a Python type."""
    name = getattr(dtype, "name", None) or getattr(dtype, "__name__", None) or str(dtype)
    name = name.rpartition(".")[2]
    name = _ALIASES.get(name, name)
    if name not in BITS:
        raise unsupported(dtype)
    return name


def unsupported(dtype: object) -> TypeError:
    return TypeError(f"ironstone takes booleans, integers and floats of 16 to 64 bits, not {dtype}")


def promote(a: str, b: str) -> str:
    """The type in which NumPy compares items of these two."""
    if a == b or "bool" in (a, b):
        return b if a == "bool" else a
    if a in FLOATS or b in FLOATS:
        # A float holds the integers of half its width.
        bits = max(BITS[name] * (1 if name in FLOATS else 2) for name in (a, b))
        if bits > 16:
            return f"float{min(bits, 64)}"
        return "float32" if a in FLOATS and b in FLOATS else a if a in FLOATS else b
    if (a in SIGNED) == (b in SIGNED):
        return max(a, b, key=BITS.__getitem__)
    bits = max(BITS[name] * (1 if name in SIGNED else 2) for name in (a, b))
    return f"int{bits}" if bits <= 64 else "float64"


def limits(dtype: str) -> tuple[float, float]:
    """The least and the greatest number of a type."""
    if dtype in FLOATS:
        return -math.inf, math.inf
    if dtype in SIGNED:
        return -(1 << BITS[dtype] - 1), (1 << BITS[dtype] - 1) - 1
    return 0, 1 if dtype == "bool" else (1 << BITS[dtype]) - 1
