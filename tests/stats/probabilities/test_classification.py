import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from snellen.data.mixtures import Mixture
from snellen.stats.calibration_tests import calibration_tests, randomised_transform
from snellen.stats.class_rates import accuracy_under_priors, case_mean, case_rate, confusion
from snellen.stats.probabilities.reliability import calibration_error
from snellen.stats.probabilities.roc import roc_curve, roc_interval
from snellen.stats.temperature import fit_temperature, temperature_interval, with_temperature


def forecasts(shortfall, runs):
    rng = np.random.default_rng(0)
    for seed in range(runs):
        p = 0.1 + 0.9 * rng.beta(5, 1.5, 1000)
        yield calibration_tests(p, rng.random(1000) < p - shortfall, draws=39, seed=seed)


def test_an_honest_forecaster_is_rejected_one_time_in_twenty():
    plain, if_honest, squared, statistic, p, simulated, z = np.transpose(list(forecasts(0, 800)))
    assert (plain.mean(), if_honest.mean()) == pytest.approx((0.030, 0.030), abs=0.0015)
    assert squared.mean() == pytest.approx(0, abs=3 * squared.std() / np.sqrt(800))
    for rejected in (stats.chi2.sf(statistic, 10) <= 0.05, p <= 0.05, simulated <= 0.05, np.abs(z) > 1.96):
        assert rejected.mean() == pytest.approx(0.05, abs=0.023)
    assert np.mean(stats.chi2.sf(statistic, 8) <= 0.05) == pytest.approx(0.12, abs=0.035)


def test_a_shortfall_of_five_points_is_measured_and_rejected():
    found = list(forecasts(0.05, 200))
    assert np.mean([tests.squared_error for tests in found]) == pytest.approx(0.0025, abs=3e-4)
    assert np.mean([stats.chi2.sf(tests.statistic, 10) <= 0.05 for tests in found]) == pytest.approx(
        0.95, abs=0.046
    )


def test_the_true_posterior_has_a_uniform_transform_and_a_temperature_of_one():
    data = Mixture().sample(20_000, 0, 0)
    posterior = Mixture().predict_proba(data.values)
    sharpened = with_temperature(posterior, 1 / 1.5)
    assert stats.kstest(randomised_transform(posterior, data.labels, seed=1), "uniform").pvalue > 0.01
    assert stats.kstest(randomised_transform(sharpened, data.labels, seed=1), "uniform").pvalue < 0.01
    assert fit_temperature(posterior, data.labels) == pytest.approx(1, abs=0.04)
    assert fit_temperature(sharpened, data.labels) == pytest.approx(1.5, abs=0.06)
    assert posterior.max(axis=1).mean() == pytest.approx(data.bayes_accuracy, abs=0.003)


def test_the_roc_area_and_curve_are_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=300)
    truth = np.eye(3, dtype=bool)[labels]
    scores = np.round(rng.normal(size=(300, 3)) + truth)
    assert roc_interval(scores, truth).value == pytest.approx(metrics.roc_auc_score(truth, scores))
    x, y = roc_curve(scores[:, 0], truth[:, 0], 5000)
    assert np.trapezoid(y, x) == pytest.approx(metrics.roc_auc_score(truth[:, 0], scores[:, 0]))


def test_copies_of_each_case_leave_the_intervals_as_they_were():
    rng, positive = np.random.default_rng(0), np.arange(120) < 30
    scores = rng.normal(size=120) + positive
    correct = (scores > 0.5) == positive

    def intervals(rows):
        rates = (
            accuracy_under_priors(correct[rows], positive[rows] * 1, None, rows),
            case_rate(correct[rows], rows),
        )
        return np.array([roc_interval(scores[rows], positive[rows], rows), *rates])

    np.testing.assert_allclose(intervals(np.arange(600) // 5), intervals(np.arange(120)), atol=0.008)


def test_a_perfect_score_is_still_uncertain():
    assert roc_interval(np.arange(200), np.arange(200) >= 100)[:3] == pytest.approx((1, 0.97, 1), abs=0.001)
    assert case_mean(np.zeros(300), None, (-1, 1))[:3] == pytest.approx((0, -0.01, 0.01), abs=2e-4)
    certain = temperature_interval(np.tile([0.99, 0.01], (100, 1)), np.zeros(100, int))
    assert certain.low < certain.value < 1 < certain.high < 2
    assert case_rate(np.ones(100), np.arange(100) // 10).low == pytest.approx(0.025**0.1)


def test_the_mean_of_leave_one_out_and_leave_all_in_flatters():
    left_out = np.array([[7, 2, 8, 1], [5, 21, 3, 7], [3, 2, 13, 4], [1, 3, 6, 28]])
    left_in = np.array([[17, 0, 1, 0], [0, 35, 1, 0], [0, 0, 22, 0], [0, 0, 0, 38]])
    rates = []
    for counts in (left_out, left_in):
        labels, predicted = np.divmod(np.repeat(np.arange(16), counts.ravel()), 4)
        np.testing.assert_array_equal(confusion(labels, predicted, 4)[:, :4], counts)
        rates.append(case_rate(labels == predicted).value)
    assert [*rates, np.mean(rates)] == pytest.approx([0.605, 0.982, 0.794], abs=5e-4)


def test_many_certainties_do_not_hide_the_doubtful_cases():
    stated, correct = np.repeat([0.5, 1.0], [100, 1900]), np.repeat([0, 1], [100, 1900])
    assert calibration_error(stated, correct).value == pytest.approx(np.sqrt(0.05 * 0.25))
