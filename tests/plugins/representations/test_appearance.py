import numpy as np
import pytest
from scipy import spatial

from snellen import Features, data, stats
from snellen_plugins.representations.bottlenecks import Autoencoder, Pca
from snellen_plugins.representations.gradient_histograms import Blocks, histograms
from snellen_plugins.representations.hog import Hog
from snellen_plugins.representations.patches import WhitenedPatches
from snellen_plugins.representations.pixels import Pixels
from snellen_plugins.representations.sift import Sift


@pytest.fixture(scope="module")
def photograph():
    return data.photographs().load("astronaut.png", (130, 40, 200, 160), colour=True)


def plain_histograms(image, blocks, directions, signed):
    """One vote at a time."""
    image = np.atleast_3d(image).astype(float)
    gx, gy = np.zeros((2, *image.shape))
    gx[:, 1:-1], gy[1:-1] = image[:, 2:] - image[:, :-2], image[2:] - image[:-2]
    steepest = np.hypot(gx, gy).argmax(axis=2)[..., None]
    gx, gy = (np.take_along_axis(g, steepest, 2)[..., 0] for g in (gx, gy))
    place = np.arctan2(gy, gx) * directions / (2 * np.pi if signed else np.pi)
    apart = np.abs((place[..., None] - np.arange(directions) + directions / 2) % directions - directions / 2)
    votes = np.hypot(gx, gy)[..., None] * np.maximum(0, 1 - apart)
    y, x = np.indices(image.shape[:2])
    out = []
    for centre_y in blocks.centres(image.shape[0]):
        for centre_x in blocks.centres(image.shape[1]):
            u, v = (x - centre_x) / blocks.cell, (y - centre_y) / blocks.cell
            inside = np.maximum(np.abs(u), np.abs(v)) < blocks.cells / 2 + blocks.margin
            window = np.exp(-(u**2 + v**2) / (2 * blocks.window**2)) * inside
            for row, column in np.indices((blocks.cells,) * 2).reshape(2, -1).T - (blocks.cells - 1) / 2:
                share = np.maximum(0, 1 - np.abs(u - column)) * np.maximum(0, 1 - np.abs(v - row))
                out.append(np.einsum("yx,yxb->b", window * share, votes))
    return np.ravel(out)


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize("layout", [(Blocks(2, 8, 8, 1, 0), 9, False), (Blocks(4, 3, 7, 2, 0.5), 8, True)])
def test_histograms_equal_the_plain_sum(channels, layout):
    images = np.random.default_rng(0).random((2, 27, 77, *channels), np.float32)
    for found, image in zip(histograms(images, *layout), images, strict=True):
        assert np.allclose(found.ravel(), plain_histograms(image, *layout), atol=1e-3)


def test_hog_of_a_32_pixel_image_is_9_unit_blocks_of_36_values(photograph):
    code = Hog().encode([photograph.pixels[:32, :32]])
    assert code.shape == (1, 324)
    assert np.linalg.norm(code.reshape(9, 36), axis=1) == pytest.approx(1, abs=1e-4)


def test_sift_has_128_values_that_ignore_gain_and_offset(photograph):
    image, features = photograph.grey().pixels / 255, Features([[60, 70], [100.5, 40.2]], scale=[2, 5])
    found = Sift().describe(image, features)
    assert found.shape == (2, 128)
    assert np.allclose(Sift().describe(0.3 * image + 0.2, features), found, atol=1e-3)
    assert Sift().describe(image, Features([])).shape == (0, 128)


def test_dense_sift_is_upright_sift_at_the_grids_points(photograph):
    image = photograph.grey().pixels
    at_point = Sift(upright=True).describe(image, Features([[7.5 + 8 * 9, 7.5 + 8 * 5]]))
    assert np.allclose(Sift().dense(image)[5, 9], at_point[0], atol=1e-3)


@pytest.mark.parametrize("given", ["scale", "orientation", "shape"])
def test_sift_follows_a_turn_and_a_zoom(photograph, given):
    image, xy = photograph.grey(), np.random.default_rng(2).uniform([70, 55], [130, 105], (30, 2))
    turn = np.array([[np.cos(1), -np.sin(1), 0], [np.sin(1), np.cos(1), 0], [0, 0, 1]])
    linear = turn @ np.diag([1.5, 1.1 if given == "shape" else 1.5, 1])
    homography = data.translation(100, 80) @ linear @ data.translation(-100, -80)
    before, after = {"scale": [2.0] * 30}, {"scale": [3.0] * 30}
    if given == "orientation":
        before["orientation"], after["orientation"] = [0.3] * 30, [1.3] * 30
    if given == "shape":
        after = {"shape": [4 * linear[:2, :2] @ linear[:2, :2].T] * 30}
    first = Sift().describe(image.pixels, Features(xy, **before))
    second = Sift().describe(
        data.warp(image, homography).pixels, Features(data.transform(homography, xy), **after)
    )
    assert np.mean(spatial.distance.cdist(first, second).argmin(axis=1) == np.arange(30)) >= 0.9


def test_whitening_turns_each_eigenvalue_into_its_share_above_the_floor(photograph):
    image, patches = photograph.pixels[:60, :60], WhitenedPatches()
    plain = patches.dense(image).reshape(-1, 108)
    raw = image[:6, :6].ravel().astype(float)
    assert np.allclose(plain[0], (raw - raw.mean()) / np.sqrt(raw.var(ddof=1) + 10), atol=1e-4)
    before = np.linalg.eigvalsh(np.cov(plain.T))
    patches.fit([image])
    after = np.linalg.eigvalsh(np.cov(patches.dense(image).reshape(-1, 108).T))
    assert after == pytest.approx(before / (before + 0.1), abs=1e-4)
    assert np.allclose(
        patches.describe(image, Features([[12.5, 22.5]]))[0], patches.dense(image)[20, 10], atol=1e-4
    )


def test_pixels_keep_a_shared_size_and_even_out_others():
    image = np.random.default_rng(3).random((20, 30, 3), np.float32)
    kept = Pixels()
    assert np.array_equal(kept.decode(kept.encode([image]))[0], image)
    assert Pixels(colour=False).encode([image, image[:9]]).shape == (2, 64 * 64)


@pytest.mark.parametrize(("algorithm", "error"), [(Pca(2, size=4), 1e-6), (Autoencoder(2, 16, size=4), 0.03)])
def test_a_bottleneck_finds_a_plane_of_images(algorithm, error):
    rng = np.random.default_rng(4)
    images = list((0.5 + rng.uniform(-1, 1, (300, 2)) @ rng.normal(0, 0.15, (2, 16))).reshape(-1, 4, 4))
    algorithm.fit(images[:250])
    assert np.std(algorithm.decode(algorithm.encode(images[250:])) - images[250:]) < error


@pytest.mark.parametrize("shape", [(200, 40), (40, 200)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_few_components_are_the_first_of_all(shape, dtype):
    samples = (np.random.default_rng(0).normal(size=shape) * 0.9 ** np.arange(shape[1])).astype(dtype)
    few, every = stats.pca(samples, 5), stats.pca(samples)
    assert few.axes == pytest.approx(every.axes[:5], abs=1e-4)
    assert [*few.variances, few.total_variance] == pytest.approx(
        [*every.variances[:5], every.variances.sum()]
    )
