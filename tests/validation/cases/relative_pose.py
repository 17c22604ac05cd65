"""The covariance that `relative-pose` states, on scenes that settle the pose and on those that hardly do."""

import numpy as np
from framework import Covers, Happens, case
from posed_matches import PROBLEM, SIGMA, error, scene, uneven

from snellen import stats
from snellen_plugins.estimators.relative_pose import FivePoint

GROUP = "Fits, propagation and tests"


@case(GROUP, short=3, matches=("clean", "30% wrong", "uneven"))
def covariance(rng, matches):
    if matches == "uneven":
        points, covariances, truth = uneven(rng)
        found = FivePoint().estimate(*PROBLEM.arguments(*points, None, *covariances))
    else:
        rows, truth = scene(rng, wrong=0.3 * (matches != "clean"))
        found = FivePoint().estimate(rows, SIGMA)
    for value, half in zip(error(found, truth), 1.96 * np.sqrt(found.covariance.diagonal()), strict=True):
        yield Covers(
            "`relative-pose`: a parameter ± 1.96σ", stats.Interval(value, value - half, value + half, 1), 0.0
        )


@case(GROUP, short=3, shape=("plane", "line"), baseline=1, count=100, wrong=0.3)
@case(GROUP, short=3, shape="deep", baseline=(0, 0.05), count=100, wrong=0.3)
@case(GROUP, short=3, shape="deep", baseline=1, count=8, wrong=0)
def degenerate(rng, **how):
    rows, truth = scene(rng, **how)
    found = FivePoint().estimate(rows, SIGMA)
    wrong = found.value.size and (error(found, truth) ** 2 > 25 * found.covariance.diagonal()).any()
    yield Happens("`relative-pose`: wrong by 5σ on a degenerate scene", bool(wrong), at_most=0.03)
