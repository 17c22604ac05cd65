import numpy as np
import pytest
from scipy.spatial import KDTree
from skimage import data
from skimage.feature import blob

import snellen
from snellen.contracts.image import Image
from snellen.stats.local_structure import local_structure
from snellen_contrib.detectors.edge_maps import edge_features

Y, X = np.indices((120, 200))


def found(name, counts, noise=1):
    if name.startswith("opencv"):
        pytest.importorskip("cv2")
    detector = snellen.load(name)
    noisy = counts + np.random.default_rng(0).normal(0, noise, counts.shape)
    return detector.detect(Image.quantised(noisy).convert(detector.traits)).strongest()


@pytest.mark.parametrize(
    "name",
    [f"opencv-{name}" for name in ("fast", "orb", "shi-tomasi")]
    + [f"skimage-{name}" for name in ("harris", "shi-tomasi", "foerstner", "fast", "subpix")],
)
def test_a_corner_is_found_at_its_column_and_row(name):
    corner = 20 + 50 * (1 + np.tanh(X - 130)) * (1 + np.tanh(Y - 50))
    assert np.hypot(*(found(name, corner).xy - (130, 50)).T).min() < 3


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", ["opencv-akaze", "skimage-log", "skimage-dog", "skimage-doh"])
def test_a_bright_or_a_dark_blob_is_the_strongest_point(name, sign):
    blob = 128 + sign * 120 * np.exp(-((X - 130) ** 2 + (Y - 50) ** 2) / 32)
    assert found(name, blob).xy[0] == pytest.approx([130, 50], abs=1.01)


def test_mser_gives_the_ellipse_of_a_region():
    shape = np.array([[500.0, 200], [200, 180]])
    offsets = np.stack([X - 120.0, Y - 55.0], axis=-1)
    inside = np.einsum("...i,ij,...j", offsets, np.linalg.inv(shape), offsets) <= 1
    regions = found("opencv-mser", 40 + 160.0 * inside, noise=0)
    nearest = np.argmin(np.abs(regions.shape - shape).max(axis=(1, 2)))
    assert regions.shape[nearest] == pytest.approx(shape, rel=0.03)
    assert regions.xy[nearest] == pytest.approx([120, 55], abs=0.1)


def test_a_blob_scores_half_its_contrast_at_its_own_scale():
    blobs = found("skimage-log,min_sigma=1", 50 + 120 * np.exp(-((X - 130) ** 2 + (Y - 50) ** 2) / 32))
    assert (blobs.score[0], blobs.scale[0]) == pytest.approx((60 / 255, 4 * 2**0.5), rel=0.05)


@pytest.mark.parametrize("radius", [4.5, 6, 7.5])
@pytest.mark.parametrize(
    "name",
    [
        "hessian",
        "blob-fit",
        "opencv-sift",
        "opencv-akaze",
        "opencv-mser",
        "skimage-log",
        "skimage-dog",
        "skimage-doh",
    ],
)
def test_the_scale_of_a_disc_is_its_radius(name, radius):
    disc = 40 + 160 * np.clip(radius + 0.5 - np.hypot(X - 100.3, Y - 59.8), 0, 1)
    blobs = found(name, disc, noise=0)
    assert blobs.scale[np.hypot(*(blobs.xy - (100.3, 59.8)).T) < 2][0] == pytest.approx(radius, rel=0.11)


@pytest.mark.parametrize("name", ["opencv-akaze", "opencv-orb", "opencv-sift"])
def test_an_orientation_turns_from_x_towards_y(name):
    image = data.camera()[:257, :257]
    before, after = found(name, image, noise=0), found(name, np.rot90(image, -1), noise=0)
    distance, partner = KDTree(after.xy).query(before.xy[:, ::-1] * (-1, 1) + (256, 0))
    turns = (after.orientation[partner] - before.orientation)[distance < 1] % (2 * np.pi)
    assert np.median(turns) == pytest.approx(np.pi / 2, abs=0.02)


def test_the_orb_matcher_declares_the_smallest_image_that_it_takes():
    pytest.importorskip("cv2")
    snellen.testing.check("opencv-orb-matcher", "tiny")


def test_the_blobs_are_scikit_images_own():
    image = data.camera()[100:170, 180:270] / np.float32(255)
    expected = blob.blob_dog(image, 1.6, 10, threshold=0.05)[:, 1::-1]
    assert snellen.load("skimage-dog,dark=false").detect(image).xy.tolist() == expected.tolist()


def test_the_hessians_determinant_finds_nothing_in_a_bright_field():
    blobs = found("skimage-doh,min_sigma=2.5,max_sigma=6", np.full((90, 120), 200), noise=1)
    assert (np.abs(blobs.xy - (60, 45)) > 35).any(axis=1).all()  # but at the border


def test_an_edge_map_gets_the_length_and_angle_of_its_gradient():
    rng = np.random.default_rng(0)
    across, down = rng.integers(-9, 10, (2, 60, 71)) * rng.choice([1, 0.01, 37], (2, 60, 71))
    edges = rng.random(across.shape) < np.arange(60)[:, None] % 3 / 2
    features = edge_features(edges, across, down)
    assert (features.xy == np.argwhere(edges)[:, ::-1]).all()
    assert features.score == pytest.approx(np.hypot(across, down)[edges])
    assert np.abs(features.orientation - np.arctan2(down, across)[edges]).max() < 1e-8


@pytest.mark.parametrize("name", ["opencv-sift", "opencv-akaze", "skimage-dog"])
def test_error_models_and_descriptors_keep_to_the_librarys_own_scale(name):
    """Stored error models were learnt at that scale, and would be misapplied at the radius."""
    image = data.camera()[60:220, 160:320]
    if name == "skimage-dog":
        blobs, grey = snellen.load("skimage-dog,dark=false").detect(image), image / np.float32(255)
        sizes = blob.blob_dog(grey, 1.6, 10, threshold=0.05)[:, 2].astype(float) * 2**0.5
    else:
        pytest.importorskip("cv2")
        adapter = snellen.load(name)
        library = adapter._sift if name == "opencv-sift" else adapter._akaze
        blobs, sizes = adapter.detect(image), [point.size / 2 for point in library.detect(image, None)]
    assert blobs.scale != pytest.approx(sizes, rel=0.1)
    plain = snellen.Features(blobs.xy, blobs.score, scale=sizes, orientation=blobs.orientation)
    noise, sift, grey = np.full(len(blobs), 0.01), snellen.load("sift"), image / np.float32(255)
    ours, theirs = (local_structure(grey, each).inputs(noise, True)[0] for each in (blobs, plain))
    assert ours == pytest.approx(theirs, abs=1e-3)
    assert sift.describe(grey, blobs) == pytest.approx(sift.describe(grey, plain), abs=1e-4)
