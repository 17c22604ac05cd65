import numpy as np
import pytest
from harness import one, run_study
from scipy import ndimage, special
from scipy.stats import multivariate_normal

import snellen
from snellen import data, stats
from snellen.data.synthetic.tiles import TileCamera
from snellen_plugins.detectors import feature_models, window_fit
from snellen_plugins.detectors.blob_fit import BlobFit
from snellen_plugins.detectors.corner_fit import CornerFit


def evaluate(model, p):
    """The model's grey levels on an 11×11 window, and their derivatives."""
    work = window_fit.workspace()[0]
    count = window_fit.load(work, np.zeros((11, 11), np.float32), 0, 0, 5)
    if model == "blob":
        feature_models.spot(work, count, p)
    else:
        feature_models.wedge(work, count, p, model == "junction")
    rows = work.reshape(-1, feature_models.STRIDE)[:, :count].astype(float)
    return -rows[9], rows[:9]


WEDGE = np.array([5.2, 4.7, 0.6, 0.55, 1.3, 0.5, 0.2, 0.15, -0.1])


def test_a_wedge_is_the_bivariate_normal_integral():
    normals = np.array([[np.cos(angle), np.sin(angle)] for angle in (0.6 + 0.55, 0.6 - 0.55)])
    blur = 1.3**2 * np.array([[1.15, -0.1], [-0.1, 0.85]])
    offsets = np.mgrid[:11, :11][::-1].reshape(2, -1).T - WEDGE[:2]
    exact = multivariate_normal(cov=normals @ blur @ normals.T).cdf(offsets @ normals.T)
    assert evaluate("corner", WEDGE)[0] == pytest.approx(0.2 + 0.5 * exact, abs=2e-5)


@pytest.mark.parametrize("model", ["corner", "junction", "blob"])
def test_derivatives_match_finite_differences(model):
    p = np.array([5.2, 4.7, 0.4, 0.5, 0.1, 0.5, 0.2, 0.01, -0.02]) if model == "blob" else WEDGE
    for step, derivative in zip(np.eye(9) * 2e-3, evaluate(model, p)[1], strict=True):
        numeric = (evaluate(model, p + step)[0] - evaluate(model, p - step)[0]) / 4e-3
        assert derivative == pytest.approx(numeric, abs=1e-3)


@pytest.mark.parametrize("name", ["corner-fit", "blob-fit"])
def test_the_fits_reach_the_bound_on_the_default_scenes(name):
    results = run_study(name, "localisation", noise=[2, 10])
    assert all(row.value <= 0.01 for row in results.select("miss_rate"))
    assert all(0.8 <= row.value < 1.25 for row in results.select("efficiency"))


@pytest.mark.parametrize("name", ["corner-fit", "blob-fit"])
def test_their_covariances_are_supported(name):
    results = run_study(name, "honesty", effort="standard", noise=[3])
    assert one(results.verdicts).verdict == "supported"
    assert one(results.select("scatter_scale")).value <= 1.25


@pytest.mark.parametrize("degrees", [30, 45, 135, 150])
def test_acute_and_obtuse_corners_are_placed(degrees):
    camera, rng, errors = TileCamera(64, data.Optics(1.0)), np.random.default_rng(degrees), []
    for angle in rng.uniform(0, 6.28, 8):
        rim, truth = angle + np.radians(degrees) * np.linspace(-0.5, 0.5, 4), 32 + rng.random(2)
        outline = np.vstack([[0, 0], 24 * np.column_stack([np.cos(rim), np.sin(rim)])])
        image = snellen.Image(60 + 120 * camera.record(camera.polygon(outline), truth))
        found = CornerFit().detect(data.add_noise(image, 1, rng).pixels)
        nearest = np.linalg.norm(found.xy - truth, axis=1).argmin()
        errors.append(found.xy[nearest] - truth)
        assert np.cos(found.orientation[nearest] - angle) > 0.99
    assert np.sqrt(np.mean(np.square(errors))) < 0.15


@pytest.mark.parametrize("width", [1.5, 3, 6, 14])
def test_blobs_of_every_size_are_placed_and_measured(width):
    y, x = np.mgrid[:160, :200]
    blob = 180 - 100 * np.exp(-((x - 100.3) ** 2 + (y - 80.6) ** 2) / (2 * width**2))
    found = (
        BlobFit().detect(data.add_noise(snellen.Image(blob), 2, np.random.default_rng(0)).pixels).strongest(1)
    )
    assert found.xy[0] == pytest.approx([100.3, 80.6], abs=0.07)
    assert found.scale[0] == pytest.approx(2**0.5 * width, rel=0.05)
    assert found.covariance[0].diagonal() ** 0.5 == pytest.approx(
        0.0165, rel=0.25
    )  # σ·√(2/π)/A, and the slope


@pytest.mark.parametrize("blur", [3, 4, 5])
@pytest.mark.parametrize("angle", [0.4, np.pi / 4])
def test_a_junction_blurred_over_the_whole_window_is_placed(blur, angle):
    y, x = np.mgrid[:60, :60]
    turned = (x - 30.3 + 1j * (y - 29.6)) * np.exp(-1j * angle) / (blur * 2**0.5)
    scene = snellen.Image(125 + 100 * special.erf(turned.real) * special.erf(turned.imag))
    for seed in range(5):
        found = CornerFit().detect(data.add_noise(scene, 1, np.random.default_rng(seed)).pixels)
        assert np.linalg.norm(found.xy - [30.3, 29.6], axis=1).min() < 0.08


def test_sharp_sides_along_the_grid_are_not_overconfident():
    pulls = []
    for truth in 19.5 + np.random.default_rng(0).random((30, 2)):
        x, y = np.clip(2 * (np.arange(40) - truth[:, None]), -1, 1)
        found = CornerFit().refine(np.rint(125 + 100 * np.outer(y, x)).astype(np.uint8), [truth + 0.5])
        pulls.append(stats.standardise(found.xy - truth, found.covariance))
    assert 0.6 < np.sqrt(np.mean(np.square(pulls))) < 1.5


@pytest.mark.parametrize(("junction", "degrees"), [(True, 45), (False, 45), (False, 7)])
def test_nor_are_those_near_it_or_along_its_diagonal(junction, degrees):
    pulls, fine = [], (np.arange(16 * 16) + 0.5) / 16 - 0.5
    for truth in 7.5 + np.random.default_rng(0).random((30, 2)):
        z = (fine - truth[0] + 1j * (fine - truth[1])[:, None]) * np.exp(-1j * np.radians(degrees))
        u, v = (np.clip(0.5 + 16 * part, 0, 1) for part in (z.real, z.imag))
        cover = (u * v + junction * (1 - u) * (1 - v)).reshape(16, 16, 16, 16).mean(axis=(1, 3))
        found = CornerFit(noise=0.3 / 255).refine(np.rint(25 + 200 * cover).astype(np.uint8), [truth + 0.4])
        pulls.append(stats.standardise(found.xy - truth, found.covariance))
    assert 0.4 < np.sqrt(np.mean(np.square(pulls))) < 1.4


@pytest.mark.parametrize(("radius", "blur"), [(6, 1), (12, 3), (25, 1)])
def test_a_disc_is_placed_although_it_is_no_gaussian(radius, blur):
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:140, :140]
    for truth in 68 + 4 * rng.random((4, 2)):
        disc = 20 + 200 * special.ndtr((np.hypot(x - truth[0], y - truth[1]) - radius) / blur)
        found = BlobFit().detect(data.add_noise(snellen.Image(disc), 1, rng).pixels).strongest(1)
        assert found.xy[0] == pytest.approx(truth, abs=0.04)


@pytest.mark.parametrize("radius", [4, 9])
def test_a_discs_error_is_about_as_stated(radius):
    rng, (y, x), pulls = np.random.default_rng(0), np.mgrid[:70, :70], []
    for truth in 33 + 4 * rng.random((20, 2)):
        disc = 40 + 170 * special.ndtr(np.hypot(x - truth[0], y - truth[1]) - radius)
        found = BlobFit().detect(data.add_noise(snellen.Image(disc), 3, rng).pixels).strongest(1)
        pulls.append(stats.standardise(found.xy - truth, found.covariance))
    assert 0.4 < np.sqrt(np.mean(np.square(pulls))) < 1.3


def test_a_covariance_widens_where_the_model_does_not_fit():
    image = np.full((60, 80), 60.0)
    image[30:, 40:] = 180
    stained = image.copy()
    stained[25:28, 36:39] += 40

    def stated(pixels):
        noisy = data.add_noise(snellen.Image(ndimage.gaussian_filter(pixels, 1)), 1, np.random.default_rng(0))
        return CornerFit().refine(noisy.pixels, [[40, 30]]).covariance[0].trace() ** 0.5

    assert stated(stained) > 4 * stated(image)


def test_refine_keeps_every_point_in_order_and_marks_its_failures():
    image = np.zeros((60, 80), np.float32)
    image[30:, 40:] = 1
    found = CornerFit().refine(image, [[10, 10], [41, 31], [-50, 900]])
    assert found.xy == pytest.approx(np.array([[10, 10], [39.5, 29.5], [-50, 900]]), abs=0.05)
    assert list(found.score) == [0, 1, 0]


@pytest.mark.parametrize("name", ["corner-fit", "blob-fit"])
def test_photographs_give_points_that_repeat(name):
    detector, image = snellen.load(name), data.photographs().load("astronaut.png", (60, 20, 320, 240))
    turned = data.perturb(image, "rotation", 0.5, np.random.default_rng(0))
    before, after = (
        detector.detect(i.pixels).strongest(n).xy for i, n in ((image, 200), (turned.image, 400))
    )
    moved = data.transform(turned.homography, before)
    moved = moved[data.inside(moved, image.size)]
    assert len(stats.associate(moved, after, 2)[0]) > 0.65 * len(moved) > 80


@pytest.mark.parametrize("name", ["corner-fit", "blob-fit", "canny"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (11, 11), (19, 12), (64, 64)])
def test_tiny_blank_and_harsh_images_are_taken(name, shape):
    detector = snellen.load(name)
    assert len(detector.detect(np.full(shape, 0.5, np.float32))) == 0
    found = detector.detect(np.random.default_rng(0).integers(0, 2, shape).astype(np.float32))
    assert data.inside(found.xy, shape[::-1]).all()


def test_a_real_chessboard_lies_on_a_smoother_grid_than_with_cornersubpix(public_data):
    cv2 = pytest.importorskip("cv2")
    image = cv2.imread(str(public_data / "opencv-calib" / "right01.jpg"), cv2.IMREAD_GRAYSCALE)
    rough = cv2.findChessboardCorners(image, (9, 6))[1].reshape(-1, 2)
    u, v = np.mgrid[:9, :6].T.reshape(-1, 2).T / 8
    smooth = np.column_stack([u**i * v**j for i in range(6) for j in range(6 - i)])  # allows for the lens

    def roughness(xy):
        return np.linalg.lstsq(smooth, xy.astype(float))[1].sum()

    peer = cv2.cornerSubPix(image, rough.copy(), (5, 5), (-1, -1), (3, 30, 1e-3))
    assert roughness(CornerFit().refine(image, rough).xy) < 0.7 * roughness(peer)


def test_points_are_outranked_as_by_comparing_every_pair():
    rng = np.random.default_rng(0)
    xy, ranks = rng.integers(0, 40, (300, 2)).astype(float), rng.integers(0, 5, 300)
    near = np.linalg.norm(xy[:, None] - xy, axis=2) <= 2
    assert (window_fit.outranked(xy, ranks, 2) == (near & (ranks < ranks[:, None])).any(axis=1)).all()
    assert (window_fit.outranked(xy[:, ::-1], ranks, 2) == window_fit.outranked(xy, ranks, 2)).all()
    assert window_fit.outranked(xy[:0], ranks[:0], 2).size == 0
