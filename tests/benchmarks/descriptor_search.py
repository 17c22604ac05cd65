"""Mutual nearest neighbours with the ratio test, against faiss.

    python tests/benchmarks/descriptor_search.py [--large]

With --large it matches 50,000 descriptors with 50,000, and prints the process's peak memory.
"""

import resource
import sys
import time

import numpy as np
from timing import race, restart_fairly, show

from snellen.stats.nearest_descriptors import mutual_neighbours


def descriptors(count, binary):
    """Two sets, of which half correspond."""
    rng = np.random.default_rng(0)
    if binary:
        a, b = rng.integers(0, 256, (2, count, 32), np.uint8)
        b[::2] = a[::2] ^ (b[::2] & b[1::2] & a[1::2])
    else:
        a, b = rng.random((2, count, 128), np.float32)
        b[::2] = a[::2] + b[::2] / 4
    return a, rng.permutation(b)


def ours(a, b):
    found = mutual_neighbours(a, b)
    return np.column_stack([found.a, found.b])[found.ratio < 0.8]


def with_faiss(a, b):
    import faiss

    search, bound = (faiss.knn_hamming, 0.8) if a.dtype == np.uint8 else (faiss.knn, 0.8**2)
    (distance, best), (_, back) = search(a, b, 2), search(b, a, 1)
    rows = np.arange(len(a))
    passed = (back[best[:, 0], 0] == rows) & (distance[:, 0] < bound * distance[:, 1])
    return np.column_stack([rows, best[:, 0]])[passed]


if __name__ == "__main__":
    restart_fairly()
    for name, binary, target in (("Hamming, 32 bytes", True, 2), ("Euclidean, 128 floats", False, 1.3)):
        if "--large" in sys.argv:
            a, b = descriptors(50_000, binary)
            started, found = time.perf_counter(), len(ours(a, b))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"{name}, 50,000²: {found} matches in {time.perf_counter() - started:.1f} s; peak {peak:.0f} MB"
            )
            continue
        for count in (2000, 8000):
            a, b = descriptors(count, binary)
            assert np.array_equal(ours(a, b), with_faiss(a, b))
            contenders = {"snellen": lambda a=a, b=b: ours(a, b), "faiss": lambda a=a, b=b: with_faiss(a, b)}
            show(f"{name}, {count}²", race(contenders, 15 if count == 2000 else 3), target)
