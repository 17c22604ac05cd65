"""Matching two sets of pixels one-to-one: as many pairs as possible, and of those the closest.

The first set changes a little from one threshold to the next. The Hungarian method keeps its answer optimal
as vertices come and go, so a whole sweep of thresholds costs little more than one matching.
"""

import heapq
import math

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from snellen.contracts.arrays import Array
from snellen.contracts.kernels import kernel

_UNMATCHED_COST = 100  # in radii, for each of the two pixels, as in the Berkeley benchmark
_RESOLUTION = 1000  # costs are whole thousandths of a pixel, so that the arithmetic is exact


def match_sweep(a: Array, present: Array, b: Array, radius: float) -> Array:
    """Which of the (N, 2) points ``a`` have a partner among the (M, 2) points ``b``, at each of T stages.

    Args:
        present: (T, N) which points of ``a`` take part at each stage.

    Returns:
        (T, N) booleans. As many points of ``b`` are matched at each stage as of ``a``.
    """
    if not (len(a) and len(b)):
        return np.zeros(present.shape, bool)
    pairs = KDTree(a).sparse_distance_matrix(KDTree(b), radius, output_type="ndarray")
    worth = math.ceil(2 * _UNMATCHED_COST * radius * _RESOLUTION) + 1
    gains = worth - np.rint(pairs["v"] * _RESOLUTION).astype(np.int64)
    first, second, size = pairs["i"], pairs["j"] + len(a), len(a) + len(b)
    graph = sparse.csr_array(
        (np.r_[gains, gains], (np.r_[first, second], np.r_[second, first])), (size, size)
    )
    links = (graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32), graph.data)
    return np.asarray(_sweep(*links, np.ascontiguousarray(present, bool)))


@kernel
def _sweep(starts: Array, others: Array, gains: Array, present: Array) -> Array:
    """Vertices have prices ≥ 0 whose sum covers each edge's gain: exactly if it is used, and 0 if they are free."""
    size, (stages, count) = len(starts) - 1, present.shape
    partner, price = np.full(size, -1, np.int64), np.zeros(size, np.int64)
    active, matched = np.arange(size) >= count, np.zeros(present.shape, np.bool_)
    scratch = np.zeros((4, size), np.int64)
    search = 0
    for stage in range(stages):
        for i in range(count):
            if active[i] == present[stage, i] or starts[i] == starts[i + 1]:
                continue
            active[i], root = present[stage, i], i
            if active[i]:
                price[i] = 0
                for edge in range(starts[i], starts[i + 1]):
                    price[i] = max(price[i], gains[edge] - price[others[edge]])
            elif partner[i] >= 0:
                root = partner[i]
                partner[i] = partner[root] = -1
            if active[root] and price[root] > 0:
                search += 1
                _settle(root, search, starts, others, gains, active, partner, price, scratch)
        for i in range(count):
            matched[stage, i] = partner[i] >= 0
    return matched


@kernel
def _settle(
    root: int,
    search: int,
    starts: Array,
    others: Array,
    gains: Array,
    active: Array,
    partner: Array,
    price: Array,
    scratch: Array,
) -> None:
    """Dijkstra's search from a free vertex with a price, to a free partner or to a vertex that gives its own up."""
    stamp, distance, previous, passed = scratch[0], scratch[1], scratch[2], scratch[3]
    heap, count = [(price[root], np.int64(root))], 0
    vertex, so_far, limit, end, gives_up = np.int64(root), 0, price[root], np.int64(root), True
    while vertex >= 0:
        if so_far + price[vertex] < limit:
            limit, end, gives_up = so_far + price[vertex], vertex, True
        for edge in range(starts[vertex], starts[vertex + 1]):
            other = others[edge]
            reach = so_far + price[vertex] + price[other] - gains[edge]
            if reach < limit and active[other] and (stamp[other] != search or reach < distance[other]):
                stamp[other], distance[other], previous[other] = search, reach, vertex
                if partner[other] < 0:
                    limit, end, gives_up = reach, np.int64(other), False
                else:
                    heapq.heappush(heap, (reach, np.int64(other)))
        vertex = np.int64(-1)
        while heap[0][0] < limit:
            so_far, nearest = heapq.heappop(heap)
            if so_far == distance[nearest]:
                vertex, passed[count] = partner[nearest], nearest
                count += 1
                break
    price[root] -= limit
    for k in range(count):
        price[passed[k]] += limit - distance[passed[k]]
        price[partner[passed[k]]] -= limit - distance[passed[k]]
    if gives_up:
        released, partner[end] = partner[end], -1
        end = released
    while end >= 0:
        vertex = previous[end]
        following = partner[vertex]
        partner[vertex], partner[end] = end, vertex
        end = following
