import math

import numpy as np
import pytest
import scipy.stats

from snellen import stats
from snellen.stats.class_rates import case_mean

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


def test_scenes_without_an_event_are_not_taken_for_independent_trials():
    none, every = (stats.rate_interval(np.full(10, hits), np.full(10, 200)) for hits in (0, 200))
    assert stats.clopper_pearson(0, 2000)[1] * 10 < none.high < stats.clopper_pearson(0, 10)[1]
    assert (every.low, every.high) == pytest.approx((1 - none.high, 1))
    assert stats.rate_interval(np.zeros(50), np.ones(50))[1:3] == pytest.approx(stats.clopper_pearson(0, 50))


def test_a_total_of_zero_has_no_upper_end_unless_it_is_exact_or_counted():
    assert math.isnan(stats.ratio_interval([0, 0, 0], [1, 2, 3]).high)
    assert stats.rms_interval([0, 0, 0], [1, 2, 3], exact=True) == (0, 0, 0, 3)
    assert stats.count_interval([0, 0, 0], [1, 2, 3]).high == pytest.approx(-math.log(0.025) / 6)


def test_a_ratio_stays_finite_when_one_scene_has_the_whole_total():
    found = stats.ratio_interval([0, 0, 0, 0, 5], np.ones(5))
    assert 0 < found.low < found.value == 1 < found.high < math.inf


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


@pytest.mark.parametrize("towards", [0, 99])
def test_a_rate_that_misses_one_by_rounding_has_the_interval_of_one(towards):
    trials = np.random.default_rng(0).uniform(40, 80, 10)
    hits = np.append(np.nextafter(trials[:8], towards), trials[8:])
    assert stats.rate_interval(hits, trials) == stats.rate_interval(trials, trials)


def test_no_cases_give_no_rate():
    for interval in stats.case_rate([]), case_mean([]), stats.accuracy_under_priors([], []):
        assert interval.n == 0 and math.isnan(interval.value)
