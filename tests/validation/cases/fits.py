"""The errors that fits and propagation state, and the tests of hypotheses."""

import numpy as np
from cases._draws import (
    errors,
)
from framework import Covers, Happens, case
from ranges import Between, Log, Whole
from scipy import special
from scipy.spatial.transform import Rotation

from snellen import data, stats
from snellen.stats.calibration_tests import calibration_tests
from snellen.stats.cameras.board_calibration import project_points
from snellen.stats.cameras.calibrating import calibrate_camera
from snellen.stats.two_view import fit_fundamental, fit_homography, fit_rigid, transfer_covariance

FAMILY = "Fits and tests"
# A test at the 5% level is the other side of a 95% interval, and has the same allowance.
MOST_ALARMS = 0.07


def slope(fit, factor):
    value, half = fit.value[1], factor * fit.deviations[1]
    return stats.Interval(value, value - half, value + half, len(fit.residuals))


@case(FAMILY, draws=16, points=Whole(4, 200))
def least_squares(rng, points, law):
    design = np.column_stack([np.ones(points), rng.uniform(0, 1, points)])
    y = errors(rng, law, points)
    known, unknown = stats.fit_linear(design, y, 1.0), stats.fit_linear(design, y)
    yield Covers("slope ± 1.96σ, noise given", slope(known, 1.96), 0.0)
    yield Covers("slope ± tσ, noise estimated", slope(unknown, special.stdtrit(points - 2, 0.975)), 0.0)
    if law == "Gaussian":
        yield Happens("a right fit's `p_value` is under 0.05", known.p_value < 0.05, at_most=MOST_ALARMS)


@case(FAMILY, draws=9, points=Whole(15, 200), loss=("truncated", "absolute", "cauchy"))
def robust(rng, points, law, loss):
    design = np.column_stack([np.ones(points), rng.uniform(0, 1, points)])
    fit = stats.fit_linear(design, errors(rng, law, points), loss=loss)
    yield Covers("slope ± tσ, robust loss", slope(fit, special.stdtrit(points - 2, 0.975)), 0.0)


@case(FAMILY, draws=4, noise=Log(0.005, 0.1))
def propagation(rng, noise):
    """A ratio, whose error is propagated from the measured values, as a user must."""
    sigma = noise * np.array([100, 50])
    measured = rng.normal([100, 50], sigma)
    found = stats.first_order(lambda p: p[0] / p[1], measured, sigma)
    value, half = float(found.value), 1.96 * float(found.sigma)
    yield Covers("`first_order` ± 1.96σ", stats.Interval(value, value - half, value + half, 1), 2.0)


@case(FAMILY, count=Whole(3, 100))
def hypotheses(rng, count):
    first, second = rng.poisson(count, (2, 20))
    stated = rng.beta(5, 1.5, 20 * count)
    tests = {
        "chi_square_test": stats.chi_square_test(first, second),
        "poisson_test": stats.poisson_test(first, second),
        "independence_test": stats.independence_test(*errors(rng, "t3", (2, 20 * count))),
        "residual_tail": stats.residual_tail(rng.normal(size=20 * count)),
        "calibration_tests": calibration_tests(stated, rng.random(len(stated)) < stated, draws=39),
    }
    for name, test in tests.items():
        yield Happens(f"`{name}`: false alarm at the 5% level", test.p_value <= 0.05, at_most=MOST_ALARMS)


def about(value, variance):
    half = 1.96 * np.sqrt(variance)
    return stats.Interval(value, value - half, value + half, 1)


WARPS = {
    fit_homography: np.array([[1.1, 0.1, 5], [-0.05, 0.9, 8], [2e-4, -1e-4, 1]]),
    fit_rigid: np.array([[0.96, -0.28, 5], [0.28, 0.96, 8], [0, 0, 1]]),
}


@case(FAMILY, draws=12, pairs=Whole(30, 500), wrong=Between(0, 0.4))
def two_views(rng, pairs, wrong, law):
    """The points come in ten clusters, some of the pairs are wrong, and the noise is estimated."""
    xy = rng.uniform(-200, 200, (10, 2))[np.arange(pairs) % 10] + rng.normal(0, 15, (pairs, 2))

    def fitted(fit, partners):
        a, b = np.array([xy, partners]) + 0.3 * errors(rng, law, (2, pairs, 2))
        b[: int(wrong * pairs)] = rng.uniform(-200, 200, (int(wrong * pairs), 2))
        return fit(a, b)

    corner = np.array([[200.0, 200.0]])
    for fit, warp in WARPS.items():
        found = fitted(fit, data.transform(warp, xy))
        place, truth = (data.transform(matrix, corner)[0, 0] for matrix in (found.matrix, warp))
        variance = transfer_covariance(found.matrix, found.covariance, corner)[0, 0, 0]
        yield Covers(f"`{fit.__name__}`: a corner ± 1.96σ", about(place, variance), truth)
    # The camera moves along x, so a true pair at the corner lies in one row, whatever its depth.
    found = fitted(fit_fundamental, xy + np.outer(rng.uniform(10, 60, pairs), [1, 0]))
    slopes = np.outer([235, 200, 1], [200, 200, 1]).ravel()
    residual = about(slopes @ found.matrix.ravel(), slopes @ found.covariance @ slopes)
    yield Covers("`fit_fundamental`: a true pair's residual ± 1.96σ", residual, 0.0)


CAMERA = np.array([800, 810, 320, 240, -0.2, 0.05, 0, 0, 0])


@case(FAMILY, draws=2, views=Whole(4, 12))
def camera(rng, views, law):
    board, rows = np.mgrid[-3:4, -2:3].reshape(2, -1).T, []
    for view, turn in enumerate(Rotation.from_rotvec(rng.normal(0, 0.35, (views, 3))).as_matrix()):
        pixels = project_points(CAMERA, board @ turn[:, :2].T + rng.normal([0, 0, 12], 1))
        rows.append(
            np.column_stack([np.full(len(board), view), board, pixels + 0.2 * errors(rng, law, board.shape)])
        )
    found = calibrate_camera(np.concatenate(rows))
    for index, name in (0, "fx"), (2, "cx"), (4, "k1"):
        interval = about(found.value[index], found.covariance[index, index])
        yield Covers(f"`calibrate_camera`: {name} ± 1.96σ", interval, CAMERA[index])
