import numpy as np
import pytest
from scipy import ndimage

from snellen import UsageError, data, stats
from snellen.data import problems
from snellen_plugins._kernels.pixel_sums import MARGIN, products
from snellen_plugins.estimators.calibration import Calibrate
from snellen_plugins.estimators.intensity_registration import IntensityRegistration, whitening
from snellen_plugins.estimators.line_fit import HoughLine, LineFit
from snellen_plugins.estimators.line_search import hough_votes
from snellen_plugins.estimators.relative_pose import FivePoint
from snellen_plugins.estimators.stereo import DisparityPlane, Plane3D, Triangulate
from snellen_plugins.estimators.two_view import EpipolarFit, HomographyFit, RigidFit
from snellen_plugins.splines import spline_of

ESTIMATORS = {
    **{loss: LineFit(loss) for loss in stats.LOSSES},
    "hough": HoughLine(),
    "homography": HomographyFit(),
    "rigid": RigidFit(),
    "epipolar": EpipolarFit(),
    "relative pose": FivePoint(),
    "triangulation": Triangulate(700, 0.3),
    "disparity": DisparityPlane(700, 0.3),
    "3d": Plane3D(),
    "calibration": Calibrate(),
    "rigid images": IntensityRegistration(),
    "homography images": IntensityRegistration("homography"),
}


def noisy_case(problem, rng):
    case, sigma = problem.draw(rng), getattr(problem, "noise", 1.0)
    noise = rng.normal(0, sigma, case.measurements.shape)
    noise[:, list(getattr(problem, "exact", ()))] = 0
    return case.measurements + noise, sigma, case.truth


@pytest.mark.parametrize("name", ESTIMATORS)
def test_errors_are_as_large_as_stated(name):
    estimator, rng, pulls = ESTIMATORS[name], np.random.default_rng(0), []
    problem = problems.find_problem(estimator.problem)
    while len(pulls) < 200:
        measurements, sigma, truth = noisy_case(problem, rng)
        estimate = estimator.estimate(measurements, sigma)
        pulls.extend(stats.standardise(estimate.value - truth, estimate.covariance))
    assert np.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=3.5 / np.sqrt(2 * 200))


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if "images" not in name])
def test_data_that_settle_nothing_give_no_estimate_and_malformed_data_an_error(name):
    estimator = ESTIMATORS[name]
    row = problems.find_problem(estimator.problem).draw(np.random.default_rng(1)).measurements[:1]
    same = np.zeros((1, 4)) if name == "triangulation" else np.repeat(row, 30, axis=0)
    assert estimator.estimate(same, 1.0).value.size == 0
    with pytest.raises(UsageError, match="shape"):
        estimator.estimate(np.ones((30, 7)), 1.0)


def test_collinear_points_all_vote_for_one_cell():
    angles = np.radians(np.arange(180))
    normal = np.array([np.cos(angles[30]), np.sin(angles[30])])
    votes, distances = hough_votes(
        12 * normal + np.outer(np.arange(-20, 17) * 3, normal[::-1] * [1, -1]), angles, 1
    )
    assert votes[30, distances == 12] == votes.max() == 37


def test_hough_finds_a_line_among_four_times_as_many_outliers():
    rng = np.random.default_rng(2)
    x = rng.uniform(1000, 1010, 500)
    y = np.where(np.arange(500) < 100, 20 * (x - 1000) + rng.normal(size=500), rng.uniform(-50, 250, 500))
    assert HoughLine().estimate(np.column_stack([x, y]), 1).value[1] == pytest.approx(20, abs=0.2)


@pytest.mark.parametrize("name", ["rigid", "homography", "rigid images"])
def test_the_error_at_any_point_is_as_predicted(name):
    estimator, rng, pulls = ESTIMATORS[name], np.random.default_rng(3), []
    place = np.array([[700.0, -50]])
    for _ in range(60):
        measurements, sigma, truth = noisy_case(problems.find_problem(estimator.problem), rng)
        estimate = estimator.estimate(measurements, sigma)
        error = data.transform(estimator.matrix(estimate), place) - data.transform(
            estimator.geometry.matrix(truth), place
        )
        pulls.append(stats.standardise(error, estimator.error_at(estimate, place)))
    assert np.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=3.5 / np.sqrt(2 * 120))


@pytest.mark.parametrize("motion", ["rigid", "homography"])
def test_a_photograph_is_registered_despite_a_change_of_exposure(motion):
    rng, truth = np.random.default_rng(4), problems.Rigid().matrix(np.array([0.06, 11.3, -9.6]))
    scene = ndimage.gaussian_filter(data.photographs().load("camera.png").pixels.astype(float), 1)
    xy = np.indices((160, 200))[::-1].reshape(2, -1).T
    a, b = (
        ndimage.map_coordinates(scene, (points + 120).T[::-1]).reshape(160, 200)
        for points in (xy, data.transform(np.linalg.inv(truth), xy))
    )
    estimator, centre = IntensityRegistration(motion), np.array([[100.0, 80]])
    estimate = estimator.register(rng.normal(a, 3), rng.normal(0.7 * b + 20, 3))
    error = data.transform(estimator.matrix(estimate), centre) - data.transform(truth, centre)
    assert np.abs(error).max() < 0.03
    assert np.abs(stats.standardise(error, estimator.error_at(estimate, centre))).max() < 3.5
    assert estimator.register(a, rng.normal(100, 30, a.shape)).value.size == 0
    assert estimator.register(np.ones((40, 40)), np.ones((40, 40))).value.size == 0


@pytest.mark.parametrize("loss", stats.LOSSES)
@pytest.mark.parametrize("sigma", [1.5, None])
def test_a_line_is_that_of_the_general_fit(loss, sigma):
    rng = np.random.default_rng(5)
    x = rng.uniform(1e4, 1e4 + 50, 60)
    y = 3 * x + 1.5 * rng.standard_t(3, 60)
    found = LineFit(loss).estimate(np.column_stack([x, y]), sigma)
    general = stats.fit_linear(np.column_stack([np.ones(60), x]), y, sigma, loss=loss)
    assert (found.value - general.value) / general.deviations == pytest.approx(0, abs=1e-3)
    assert found.covariance == pytest.approx(general.covariance, rel=1e-3)


@pytest.mark.parametrize(
    ("estimator", "wrong"), [(HoughLine(), 2), (LineFit("truncated"), 2), (LineFit("cauchy"), 0)]
)
def test_points_exactly_on_a_line_give_it_with_the_error_of_the_stated_noise(estimator, wrong):
    x = np.arange(20.0)
    points = np.column_stack([x, 1 + 2 * x + 50 * (x < wrong)])
    found = estimator.estimate(points, 0.5)
    assert found.value == pytest.approx([1, 2])
    assert found.covariance == pytest.approx(LineFit().estimate(points[wrong:], 0.5).covariance)


def test_a_line_that_only_two_points_lie_on_is_no_estimate():
    points = np.array([[0.1, 0.3], [10.7, 1.1], [20.3, 50], [31, -70]])
    assert LineFit("truncated").estimate(points, 0.01).value.size == 0
    assert LineFit("cauchy").estimate(points, 0.01).value.size == 0
    assert LineFit("absolute").estimate(points[:3]).value.size == 0
    assert HoughLine().estimate(points[:3], 0.01).value.size == 0


def test_one_pair_is_triangulated_as_among_many():
    estimator = Triangulate(700, 0.3)
    pairs = np.random.default_rng(6).uniform(-200, 200, (5, 4))
    for pair, point, covariance in zip(pairs, *estimator.problem.rig.triangulate(pairs, 0.3), strict=True):
        found = estimator.estimate(pair, 0.3)
        assert found.value == pytest.approx(point, rel=1e-14)
        assert found.covariance == pytest.approx(covariance, rel=1e-14)
    with pytest.raises(UsageError, match="one pair"):
        estimator.estimate(pairs, 0.3)
    with pytest.raises(UsageError, match="NaN"):
        estimator.estimate(pairs[:1] * np.nan, 0.3)


def test_the_sums_over_an_overlap_are_those_of_plain_numpy():
    rng = np.random.default_rng(7)
    (a, gx, gy), b = rng.normal(size=(3, 23, 37)).astype("f"), rng.normal(size=(31, 29)).astype("f")
    generators, matrix = rng.normal(size=(2, 3, 3)), np.array([[0.9, 0.3, -2], [-0.2, 1, 5], [2e-3, 1e-3, 1]])
    anchor, inner = data.translation(0.7, -1.2) @ matrix, np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    xy = np.stack([axis[inner].ravel() for axis in np.indices(a.shape)[::-1]], axis=1).astype(float)
    inside = (np.abs(data.transform(anchor, xy) - [14, 15]) <= np.array([14.5, 15.5]) - MARGIN).all(axis=1)

    def sampled(motion):
        places = data.transform(matrix @ motion, xy)
        return ndimage.map_coordinates(b.astype(float), places.T[::-1], mode="mirror")

    nudges = [(np.eye(3) + 1e-8 * g, np.eye(3) - 1e-8 * g) for g in generators]
    flows = [(data.transform(up, xy) - data.transform(down, xy)) / 2e-8 for up, down in nudges]
    around = ndimage.correlate(a, np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]) / 4)
    terms = np.array(
        [sampled(np.eye(3)), -a[inner].ravel(), -np.ones(len(xy))]
        + [gx[inner].ravel() * flow[:, 0] + gy[inner].ravel() * flow[:, 1] for flow in flows]
        + [-around[inner].ravel()]
        + [(sampled(up) - sampled(down)) / 2e-8 for up, down in nudges]
    )[:, inside]
    sums = products((a, gx, gy), spline_of(b), generators, anchor, matrix, True, False)
    lengths = np.linalg.norm(terms, axis=1)
    assert ((sums - terms @ terms.T) / np.outer(lengths, lengths))[:6] == pytest.approx(0, abs=1e-6)


def test_a_singular_normal_matrix_determines_no_motion():
    rows = np.random.default_rng(8).normal(size=(9, 5))
    root = whitening(rows.T @ rows)
    assert root.T @ root == pytest.approx(np.linalg.inv(rows.T @ rows))
    with pytest.raises(stats.Undetermined):
        whitening(rows[:4].T @ rows[:4])
