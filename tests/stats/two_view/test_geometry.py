import numpy as np
import pytest
from opencv_calibration import compare_with_opencv
from scipy import stats as scipy_stats

from snellen import UsageError, data, stats
from snellen.data import problems
from snellen.stats.cameras.board_calibration import BoardViews

RIG = stats.StereoRig(500, 0.1)


def test_sampsons_residual_for_a_rectified_pair_is_the_vertical_gap_over_root_two():
    rng, rectified = np.random.default_rng(0), [[0, 0, 0], [0, 0, -1], [0, 1, 0]]
    pairs = RIG.project(rng.uniform([-1, -1, 2], [1, 1, 5], (20_000, 3))) + rng.normal(0, 0.3, (20_000, 4))
    residuals = stats.sampson_residuals(rectified, pairs[:, :2], pairs[:, 2:])
    assert np.abs(residuals) == pytest.approx(np.abs(pairs[:, 1] - pairs[:, 3]) / np.sqrt(2))
    assert residuals.std() == pytest.approx(0.3, rel=0.015)
    tail = stats.residual_tail(residuals / 0.3)
    assert tail.expected == pytest.approx(54, abs=0.01)
    assert tail.p_value == pytest.approx(
        scipy_stats.binomtest(tail.beyond, 20_000, 0.0026998, "greater").pvalue, 1e-3
    )
    residuals[:60] = 5
    assert tail.p_value > 0.01 > 1e6 * stats.residual_tail(residuals / 0.3).p_value


def test_the_error_of_depth_and_of_disparity_space():
    pair = RIG.project([[0.5, -0.3, 2]])
    points, covariances = RIG.triangulate(pair, 0.2)
    assert points[0] == pytest.approx([0.5, -0.3, 2])
    assert [np.sqrt(covariances[0, 2, 2]), RIG.depth_error(2, 0.2)] == pytest.approx([0.022627] * 2, abs=1e-6)
    assert covariances[0] == pytest.approx(
        stats.first_order(lambda p: RIG.triangulate(p, 0)[0], pair, 0.2).covariance
    )
    noisy = pair + np.random.default_rng(1).normal(0, 0.2, (50_000, 4))
    assert np.cov(stats.disparity_space(noisy).T) == pytest.approx(0.04 * np.eye(3), abs=1e-3)


def test_a_translation_has_twice_the_variance_of_a_mean():
    a = np.random.default_rng(2).uniform(0, 500, (50, 2))
    fit = stats.fit_rigid(a, np.add(a, [7, -3]), 0.5, robust=False)
    error = stats.transfer_covariance(fit.matrix, fit.covariance, [a.mean(axis=0)])[0]
    assert error == pytest.approx(2 * 0.5**2 / 50 * np.eye(2), abs=1e-8)


def test_each_points_own_covariance_is_used():
    rng, problem, pulls = np.random.default_rng(3), problems.Homography(60), []
    places = np.array([[0.0, 0], [900, 700]])
    for _ in range(100):
        case, roots = problem.draw(rng), rng.normal(size=(60, 2, 2))
        a, b = np.hsplit(case.measurements, 2)
        b += (roots @ rng.normal(size=(60, 2, 1)))[..., 0]
        b[:15] = rng.uniform(0, 500, (15, 2))
        fit = stats.fit_homography(a, b, 1, covariance=roots @ roots.swapaxes(1, 2))
        errors = data.transform(fit.matrix, places) - data.transform(problem.matrix(case.truth), places)
        pulls.append(stats.standardise(errors, stats.transfer_covariance(fit.matrix, fit.covariance, places)))
    assert np.std(pulls) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(
    ("problem", "fit"),
    [
        (problems.Homography(1000), stats.fit_homography),
        (problems.Rigid(1000), stats.fit_rigid),
        (problems.Fundamental(1000), stats.fit_fundamental),
    ],
)
def test_unknown_noise_is_found_among_outliers(problem, fit):
    rng = np.random.default_rng(4)
    pairs = problem.draw(rng).measurements + rng.normal(0, 0.4, (1000, 4))
    pairs[:300, 2:] = rng.uniform(0, 500, (300, 2))
    found = fit(pairs[:, :2], pairs[:, 2:])
    assert found.sigma == pytest.approx(0.4, rel=0.09)
    assert found.inliers[:300].mean() < 0.03 < 0.98 < found.inliers[300:].mean()


@pytest.mark.parametrize("fit", [stats.fit_homography, stats.fit_fundamental, stats.fit_rigid])
def test_pairs_that_settle_nothing_are_refused(fit):
    for points in (np.empty((0, 2)), np.ones((1, 2)), np.ones((20, 2))):
        with pytest.raises(stats.Undetermined):
            fit(points, points, 1)


def test_calibration_recovers_a_camera_from_shuffled_rows():
    rng = np.random.default_rng(5)
    case = problems.Calibration(3).draw(rng)
    fit = stats.calibrate_camera(rng.permutation(case.measurements), 0.1)
    assert fit.value == pytest.approx(case.truth, abs=1e-6)
    views = BoardViews(case.measurements)
    state = views.first_poses(case.truth)
    slopes = stats.jacobian(lambda value: -views.residuals(state._replace(intrinsics=value)), case.truth)
    assert views.slopes(state)[..., :9].reshape(-1, 9) == pytest.approx(slopes, rel=1e-4, abs=1e-4)


def test_boards_that_all_face_the_camera_are_refused():
    board = np.indices((9, 6)).reshape(2, -1).T
    rows = [[view, *xy, *(xy * (20 + 5 * view) + 100)] for view in range(4) for xy in board]
    with pytest.raises(UsageError, match="tilt the board"):
        stats.calibrate_camera(rows)


@pytest.mark.parametrize("side", ["left", "right"])
def test_calibration_agrees_with_opencvs(public_data, side):
    pytest.importorskip("cv2")
    fit, value, deviations, error = compare_with_opencv(public_data, side)
    assert (fit.value - value) / deviations == pytest.approx(0, abs=1e-3)
    assert (np.sqrt(np.diag(fit.covariance)) > deviations).all()  # as these views disagree
    assert fit.reprojection_error == pytest.approx(error, rel=1e-5)


def weighted_over_plain(bend):
    """The ratio of corner errors, where the precise pairs lie at one side and a lens bends the image by ``bend`` px."""
    rng, corners, errors = np.random.default_rng(0), np.array([[0, 0], [600, 0], [0, 600], [600, 600]]), []
    for _ in range(20):
        a = rng.uniform(0, 600, (500, 2))
        sizes, radial = np.where(a[:, :1] < 300, 0.1, 0.3) * rng.choice([0.5, 2], (500, 1)), (a - 300) / 300
        bent = a + bend * radial * (radial**2).sum(axis=1, keepdims=True)
        b, stated = bent + rng.normal(size=a.shape) * sizes, sizes[..., None] ** 2 * np.eye(2)
        truth = data.transform(stats.fit_homography(a, bent, 1.0, robust=False).matrix, corners)
        fits = stats.fit_homography(a, b), stats.fit_homography(a, b, covariance=stated)
        errors.append([np.linalg.norm(data.transform(fit.matrix, corners) - truth) for fit in fits])
    plain, weighted = np.mean(errors, axis=0)
    return weighted / plain


def test_weights_help_a_homography_and_are_evened_out_where_a_lens_bends_the_image():
    assert weighted_over_plain(0) < 0.6
    assert weighted_over_plain(1.5) < 1.3  # it is 3 with the weights as they are given
