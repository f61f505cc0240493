"""Prints the seconds that NumPy takes over one sort: numpy_sort.py TYPE LENGTH."""

import sys
import time

import numpy as np

dtype, length = np.dtype(sys.argv[1]), int(sys.argv[2])
random = np.random.default_rng()
if dtype.kind == "f":
    keys = 2 * random.random(length, dtype) - 1
else:
    keys = random.integers(np.iinfo(dtype).max, size=length, dtype=dtype, endpoint=True)
start = time.perf_counter()
keys.sort()
print(time.perf_counter() - start)
