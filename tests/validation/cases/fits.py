"""The errors that fits and propagation state, and the tests of hypotheses."""

import numpy as np
from cases._draws import LAWS, errors
from framework import Covers, Happens, case
from scipy import special

from snellen import stats
from snellen.stats.calibration_tests import calibration_tests

GROUP = "Fits, propagation and tests"
# A test at the 5% level is the other side of a 95% interval, and has the same allowance.
MOST_ALARMS = 0.07


def slope(fit, factor):
    value, half = fit.value[1], factor * fit.deviations[1]
    return stats.Interval(value, value - half, value + half, len(fit.residuals))


@case(GROUP, short=10, points=(5, 30), law=LAWS)
def least_squares(rng, points, law):
    design = np.column_stack([np.ones(points), rng.uniform(0, 1, points)])
    y = errors(rng, law, points)
    known, unknown = stats.fit_linear(design, y, 1.0), stats.fit_linear(design, y)
    yield Covers("slope ± 1.96σ, noise given", slope(known, 1.96), 0.0)
    yield Covers("slope ± tσ, noise estimated", slope(unknown, special.stdtrit(points - 2, 0.975)), 0.0)
    if law == "Gaussian":
        yield Happens("a right fit's `p_value` is under 0.05", known.p_value < 0.05, at_most=MOST_ALARMS)


@case(GROUP, short=3, points=40, law=LAWS, loss=("truncated", "absolute", "cauchy"))
def robust(rng, points, law, loss):
    design = np.column_stack([np.ones(points), rng.uniform(0, 1, points)])
    fit = stats.fit_linear(design, errors(rng, law, points), loss=loss, start=[0, 0])
    yield Covers("slope ± tσ, robust loss", slope(fit, special.stdtrit(points - 2, 0.975)), 0.0)


@case(GROUP, short=10, noise=(0.01, 0.05))
def propagation(rng, noise):
    """A ratio, whose error is propagated from the measured values, as a user must."""
    sigma = noise * np.array([100, 50])
    measured = rng.normal([100, 50], sigma)
    found = stats.first_order(lambda p: p[0] / p[1], measured, sigma)
    value, half = float(found.value), 1.96 * float(found.sigma)
    yield Covers("`first_order` ± 1.96σ", stats.Interval(value, value - half, value + half, 1), 2.0)


@case(GROUP, short=10, count=(5, 50))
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
