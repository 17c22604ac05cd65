"""The covariance that `relative-pose` states, on scenes that settle the pose and on those that hardly do."""

import numpy as np
from framework import Covers, Happens, case
from posed_matches import PROBLEM, SIGMA, error, scene, uneven
from ranges import Between, Whole

from snellen import stats
from snellen_plugins.estimators.relative_pose import FivePoint

FAMILY = "Relative pose"


@case(FAMILY, draws=6, noise="even", count=Whole(30, 400), wrong=Between(0, 0.5))
@case(FAMILY, draws=1, noise="uneven", count=100, wrong=0)
def covariance(rng, count, wrong, noise):
    if noise == "uneven":
        points, covariances, truth = uneven(rng)
        found = FivePoint().estimate(*PROBLEM.arguments(*points, None, *covariances))
    else:
        rows, truth = scene(rng, count, wrong=wrong)
        found = FivePoint().estimate(rows, SIGMA)
    if found.value.size:
        one = rng.integers(len(truth))  # as their errors are not independent
        value, half = error(found, truth)[one], 1.96 * np.sqrt(found.covariance[one, one])
        yield Covers(
            "`relative-pose`: a parameter ± 1.96σ", stats.Interval(value, value - half, value + half, 1), 0.0
        )


@case(FAMILY, draws=2, shape=("plane", "line"), baseline=1, count=Whole(30, 200), wrong=Between(0, 0.4))
@case(
    FAMILY, draws=2, shape="deep", baseline=(0, Between(0, 0.1)), count=Whole(30, 200), wrong=Between(0, 0.4)
)
@case(FAMILY, draws=2, shape="deep", baseline=1, count=Whole(7, 20), wrong=0)
def degenerate(rng, **how):
    rows, truth = scene(rng, **how)
    found = FivePoint().estimate(rows, SIGMA)
    wrong = found.value.size and (error(found, truth) ** 2 > 25 * found.covariance.diagonal()).any()
    yield Happens("`relative-pose`: wrong by 5σ on a degenerate scene", bool(wrong), at_most=0.03)
