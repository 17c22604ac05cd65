import math

import numpy as np
import pytest
import scipy.stats

from snellen import stats

REPEATS = 600
LEAST_COVERAGE = 0.95 - 3 * math.sqrt(0.95 * 0.05 / REPEATS)


def coverage(draw, truth):
    rng = np.random.default_rng(0)
    return np.mean([(i := draw(rng)).low <= truth <= i.high for _ in range(REPEATS)])


def test_clopper_pearson_matches_the_tables():
    assert stats.clopper_pearson(100, 10_000) == pytest.approx((0.0081, 0.0121), abs=5e-5)


def test_the_mean_has_students_interval_and_the_jackknife_agrees():
    values = np.random.default_rng(1).normal(3, 1, 9)
    expected = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert stats.mean_interval(values)[1:3] == pytest.approx(tuple(expected))
    assert stats.pooled_interval(np.divide, values, np.ones(9))[1:3] == pytest.approx(tuple(expected))


def test_one_scene_gives_no_interval():
    for interval in stats.mean_interval([2]), stats.rate_interval([3], [10]), stats.rms_interval([4], [1]):
        assert interval.n == 1 and math.isnan(interval.low) and math.isnan(interval.high)


@pytest.mark.parametrize("rate", [0.01, 0.5, 0.99])
@pytest.mark.parametrize("scenes", [5, 30])
def test_rates_cover_when_scenes_differ(rate, scenes):
    def draw(rng):
        own = rng.beta(rate * 200, (1 - rate) * 200, scenes)
        return stats.rate_interval(rng.binomial(200, own), np.full(scenes, 200))

    assert coverage(draw, rate) >= LEAST_COVERAGE


def test_rms_covers_when_scenes_differ():
    def draw(rng):
        return stats.rms_interval(rng.uniform(0.7, 1.3, 12) * rng.chisquare(24, 12), np.full(12, 24))

    assert coverage(draw, 1.0) >= LEAST_COVERAGE


def test_the_threshold_for_a_budget_covers():
    def draw(rng):
        return stats.threshold_for_count([rng.normal(size=1000) for _ in range(8)], 80)

    assert coverage(draw, scipy.stats.norm.isf(0.01)) >= LEAST_COVERAGE


def test_roc_area_of_two_gaussians_and_of_ties():
    rng = np.random.default_rng(2)
    assert stats.roc_area(rng.normal(1, 1, 40_000), rng.normal(0, 1, 40_000)) == pytest.approx(
        0.7602, abs=0.006
    )
    assert stats.roc_area([-np.inf, 1], [-np.inf]) == 0.75
