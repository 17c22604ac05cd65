import numpy as np
import pytest
from opencv_calibration import by_opencv, by_snellen, corners
from simulated_boards import BOARD, CAMERA, board_rows

from snellen import UsageError, stats


def pulls(fit):
    return (fit.value - CAMERA) / np.sqrt(np.diag(fit.covariance))


def test_a_sound_flat_board_gives_opencvs_fit_and_deviations():
    pytest.importorskip("cv2")
    rows = board_rows(np.random.default_rng(0))
    fit = stats.calibrate_camera(rows)
    value, deviations, _ = by_opencv(list(np.float32(rows[:, 3:]).reshape(-1, 54, 2)))
    assert not fit.outliers.any() and not fit.board[:, 2].any()
    assert (fit.value - value) / deviations == pytest.approx(0, abs=0.01)
    assert np.sqrt(np.diag(fit.covariance)) == pytest.approx(deviations, rel=1e-3)


def test_wrong_corners_and_a_scrambled_view_are_left_out():
    rng = np.random.default_rng(1)
    rows, wrong = board_rows(rng), np.r_[:54, 60:540:25]
    rows[:54, 3:] = rng.permutation(rows[:54, 3:])
    rows[wrong[54:], 3:] += rng.choice([-1, 1], (20, 2)) * rng.uniform(2, 30, (20, 2))
    fit = stats.calibrate_camera(rows[order := rng.permutation(len(rows))])
    assert set(order[fit.outliers]) - set(range(54)) == set(wrong[54:])
    assert np.abs(pulls(fit)).max() < 3.5
    assert fit.reprojection_error == pytest.approx(0.1 * 2**0.5, rel=0.1)


def test_a_bent_board_is_fitted_and_does_not_move_the_camera():
    height = 1e-4 * (BOARD[:, 0] - 100) ** 2
    rows = board_rows(np.random.default_rng(2), shifts=np.outer(height, [0, 0, 1]))
    fit, flat = stats.calibrate_camera(rows), stats.calibrate_camera(rows, board="flat", reject=False)
    assert fit.board[:54, 2] == pytest.approx(height - height.mean(), abs=0.1)
    assert np.abs(pulls(fit)).max() < 3.5
    assert fit.sigma == pytest.approx(0.1, rel=0.1) and np.abs(flat.value - CAMERA)[0] > 5


def test_covariances_weigh_the_corners():
    rng = np.random.default_rng(3)
    noise = rng.choice([0.03, 0.6], (540, 2))
    rows = board_rows(rng, noise=noise)
    weighed = stats.calibrate_camera(rows, covariances=noise[:, None] ** 2 * np.eye(2))
    plain = stats.calibrate_camera(rows, reject=False)
    assert weighed.sigma == pytest.approx(1, rel=0.1) and np.abs(pulls(weighed)).max() < 3.5
    assert weighed.covariance[0, 0] < plain.covariance[0, 0] / 30
    with pytest.raises(UsageError, match="covariances"):
        stats.calibrate_camera(rows, covariances=np.zeros((540, 2, 2)))


def test_stated_deviations_on_real_boards_are_those_of_leaving_out_a_view(public_data):
    pytest.importorskip("cv2")
    views = corners(public_data, "left")
    without = [by_snellen(views[:i] + views[i + 1 :]).value for i in range(len(views))]
    ratios = np.sqrt(np.diag(by_snellen(views).covariance) / (12 * np.var(without, axis=0)))
    assert 1 / 1.5 < ratios.mean() < 1.5
