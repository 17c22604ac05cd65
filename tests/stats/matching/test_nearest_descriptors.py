import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from snellen import Features
from snellen.stats.descriptor_matches import mutual_matches
from snellen.stats.matching.nearest_descriptors import mutual_neighbours, near_pairs


def assert_agrees(found, distance):
    rows = np.flatnonzero(distance.argmin(axis=0)[distance.argmin(axis=1)] == np.arange(len(distance)))
    nearest, second = np.sort(distance[rows], axis=1)[:, :2].T
    assert (found.a.tolist(), found.b.tolist()) == (rows.tolist(), distance[rows].argmin(axis=1).tolist())
    assert found.distance == pytest.approx(nearest, rel=1e-5)
    assert found.ratio == pytest.approx(
        np.where(second > 0, nearest / np.maximum(second, 1e-30), 1), rel=1e-5
    )


@pytest.mark.parametrize("offset", [0, 1e6])
def test_euclidean_pairs_are_those_of_the_full_matrix(offset):
    rng = np.random.default_rng(0)
    a, b = rng.random((700, 24)) + offset, rng.random((1100, 24)) + offset
    assert_agrees(mutual_neighbours(a, b), cdist(a, b))


@pytest.mark.parametrize("length", [1, 32, 61])
def test_hamming_pairs_are_those_of_the_full_matrix_ties_included(length):
    a, b = np.split(np.random.default_rng(length).integers(0, 256, (900, length), np.uint8), [600])
    assert_agrees(mutual_neighbours(a, b), np.bitwise_count(a[:, None] ^ b).sum(axis=2, dtype=int))
    assert_agrees(mutual_neighbours(a, b, "euclidean"), cdist(a, b))


def test_a_repeated_or_lone_descriptor_cannot_pass_the_ratio_test():
    a = np.random.default_rng(0).random((5, 8))
    assert mutual_neighbours(a, np.vstack([a, a])).ratio.tolist() == [1] * 5
    assert mutual_neighbours(a, a[:1]).ratio.tolist() == [1]
    assert len(mutual_neighbours(a, a[:0]).a) == 0


@pytest.mark.parametrize(
    ("a", "b", "distance", "cause"),
    [
        (np.ones((2, 3)), np.ones((2, 4)), "auto", "shapes"),
        (np.ones((2, 3)), np.ones((2, 3)), "hamming", "uint8"),
        (np.ones((2, 3)), np.full((2, 3), np.nan), "auto", "finite"),
        (np.ones((2, 3)), np.ones((2, 3)), "cosine", "one of"),
    ],
)
def test_bad_descriptors_are_refused(a, b, distance, cause):
    with pytest.raises(ValueError, match=cause):
        mutual_neighbours(a, b, distance)


def test_memory_does_not_grow_with_the_product_of_the_counts():
    a, b = np.random.default_rng(0).random((2, 6000, 8), np.float32)
    mutual_neighbours(a[:2], b[:2])
    tracemalloc.start()
    mutual_neighbours(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6  # the full matrix would take 144 MB


def test_a_covariance_turns_and_grows_with_its_feature():
    a = Features([[0, 0]], covariance=[np.diag([4, 1])], scale=[1], orientation=[0], descriptors=[[0.0]])
    b = Features([[5, 5]], covariance=[np.eye(2)], scale=[2], orientation=[np.pi / 2], descriptors=[[0.0]])
    assert mutual_matches(a, b).covariance[0] == pytest.approx(np.diag([5, 17]))


def test_near_pairs_of_bits_are_those_among_either_sides_nearest():
    a, b = np.split(np.random.default_rng(0).integers(0, 256, (50, 40), np.uint8), [30])
    table = np.unpackbits(a[:, None] ^ b, axis=2).sum(axis=2)
    i, j, distances = near_pairs(a, b, 3)
    assert distances.tolist() == table[i, j].tolist()
    third = np.maximum(np.sort(table, axis=1)[:, 2:3], np.sort(table, axis=0)[2])
    assert (distances <= third[i, j]).all()
    assert {*zip(*np.nonzero(table < third), strict=True)} <= {*zip(i, j, strict=True)}
