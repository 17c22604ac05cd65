import tracemalloc

import numpy as np
import pytest
from scipy import spatial

import snellen
from snellen_plugins.representations import coding
from snellen_plugins.representations.bag_of_words import BagOfWords, Vlad
from snellen_plugins.representations.kmeans import kmeans, nearest
from snellen_plugins.representations.triangle_coding import TriangleCoder

rng = np.random.default_rng(0)
POINTS = rng.normal(size=(900, 7)).astype(np.float32)
IMAGES = list(rng.random((6, 72, 72), np.float32))


def one_cell(count):
    return np.zeros(count, np.intp), 1


@pytest.mark.parametrize("seed", range(6))
def test_two_pairs_give_two_centres(seed):
    found = kmeans(np.array([[0], [1], [10], [11]]), 2, seed=seed)
    assert sorted(found.centres.ravel()) == [0.5, 10.5]
    assert found.costs[-1] == 1


def test_the_cost_never_rises_and_ends_at_a_fixed_point_where_vlad_is_zero():
    found = kmeans(POINTS, 40, rounds=100)
    assert len(found.costs) < 100
    assert (np.diff(found.costs) <= 1e-3).all()
    assert np.array_equal(nearest(POINTS, found.centres), found.labels)
    assert np.abs(coding.residuals(found.centres, POINTS, *one_cell(900))).max() < 1e-3


def test_no_cluster_stays_empty():
    points = np.repeat(POINTS[:10], [500] + [1] * 9, axis=0)
    assert kmeans(points, 10).costs[-1] == pytest.approx(0, abs=1e-4)


def test_a_start_by_angle_leaves_fewer_centres_alone_at_outliers():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4000, 30)) * rng.lognormal(0, 0.4, (4000, 1))
    plain, by_angle = (np.bincount(kmeans(points, 200, by_angle=flag).labels) for flag in (False, True))
    assert (by_angle <= 2).sum() < (plain <= 2).sum() / 2


def test_hard_counts_sum_to_the_descriptors_in_any_order():
    counts = coding.hard(POINTS[:9], POINTS, *one_cell(900))
    assert counts.sum() == 900
    assert np.array_equal(coding.hard(POINTS[:9], POINTS[::-1], *one_cell(900)), counts)


def test_triangle_coding_of_three_distances():
    code = TriangleCoder(np.array([[0.0], [4], [-3]]))(np.zeros((1, 1)), *one_cell(1))
    assert code[0] == pytest.approx([7 / 3, 0, 0], abs=1e-3)


@pytest.mark.parametrize(("count", "words", "length"), [(50, 37, 7), (12, 16, 108), (0, 3, 2)])
def test_triangle_coding_equals_the_plain_formula(count, words, length):
    rng = np.random.default_rng(1)
    x, centres, cell = (
        rng.normal(50, 3, (count, length)),
        rng.normal(50, 1, (words, length)),
        rng.integers(0, 4, count),
    )
    z = spatial.distance.cdist(x, centres)
    expected = np.eye(4)[cell].T @ np.maximum(0, z.mean(axis=1, keepdims=True) - z)
    assert np.allclose(TriangleCoder(centres)(x, cell, 4), expected, atol=2e-3)


def test_vlad_sums_residuals():
    sums = coding.residuals(np.array([[0.0], [10]]), np.array([[1.0], [2], [9]]), *one_cell(3))
    assert sums.tolist() == [[3, -1]]


def test_a_pyramids_cells_are_the_sums_of_their_children():
    bag = BagOfWords(words=200, levels=2)
    bag.fit(IMAGES)
    code = bag.encode(IMAGES[:1])[0]
    assert code.shape == (4200,)
    whole, quarters, sixteenths = code[:200] / 0.25, code[200:1000] / 0.25, code[1000:] / 0.5
    assert whole.sum() == pytest.approx(1)
    assert np.allclose(quarters.reshape(4, 200).sum(axis=0), whole)
    assert np.allclose(sixteenths.reshape(2, 2, 2, 2, 200).sum(axis=(1, 3)).ravel(), quarters)
    assert sixteenths.reshape(16, 200).sum(axis=1) == pytest.approx([1 / 16] * 16)


class Brightness:
    traits = snellen.Traits(pixels="uint8")

    def describe(self, image, features):
        x, y = np.rint(features.xy).astype(int).T
        return image[y, x, None].astype(float)


def test_any_local_descriptor_will_do():
    bag, image = (
        BagOfWords(Brightness(), words=2, grid=2),
        np.repeat([[0.0, 1.0]], 16, axis=1).repeat(32, axis=0),
    )
    bag.fit([image])
    assert sorted(bag.dictionary.ravel()) == [0, 255]
    assert (bag.encode([image]).reshape(4, 2) @ bag.dictionary).ravel().tolist() == [0, 255 / 4, 0, 255 / 4]


@pytest.mark.parametrize("spec", ["bow", "vlad", "bow,coding=triangle"])
def test_an_image_without_keypoints_has_an_empty_code(spec):
    bag = snellen.load(f"{spec},detector=harris,words=4")
    bag.fit(IMAGES)
    blank, busy = bag.encode([np.zeros((40, 40)), IMAGES[0]])
    assert busy.any()
    assert not blank.any()


def test_too_few_descriptors_are_refused():
    with pytest.raises(snellen.UsageError, match="too few for 500 words"):
        Vlad(words=500).fit(IMAGES)


def test_memory_beyond_the_codes_does_not_grow_with_the_images():
    bag, spare = snellen.load("patch-words,words=16"), []
    small = [image[:16, :16] for image in IMAGES]
    bag.fit(small)
    bag.encode(small)
    for images in (small * 3, small * 60):
        tracemalloc.start()
        held = bag.encode(images).nbytes
        spare.append(tracemalloc.get_traced_memory()[1] - held)
        tracemalloc.stop()
    assert spare[1] - spare[0] < 100_000  # the patches of two images
