"""Prints the seconds that NumPy takes over each of LAPS sorts: numpy_sort.py TYPE LENGTH LAPS."""

import sys
import time

import numpy as np

dtype, length, laps = np.dtype(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
random = np.random.default_rng()
for _ in range(laps):
    if dtype.kind == "f":
        keys = 2 * random.random(length, dtype) - 1
    else:
        keys = random.integers(
            np.iinfo(dtype).max, size=length, dtype=dtype, endpoint=True
        )
    start = time.perf_counter()
    keys.sort()
    print(time.perf_counter() - start)
