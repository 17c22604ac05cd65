import numpy as np
import pytest

from snellen_plugins.classifiers.bayes import GaussianBayes, NaiveBayes
from snellen_plugins.classifiers.svm import LinearSvm


def test_rare_features_that_say_nothing_cost_the_linear_svm_little():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 3000)
    useful = rng.normal(size=(3000, 40)) + 0.35 * y[:, None]
    rare = (rng.random((3000, 2000)) < 0.003) * rng.random((3000, 2000))

    def accuracy(X, **parameters):
        return LinearSvm(C=0.01, **parameters).fit(X[:600], y[:600]).score(X[600:], y[600:])

    both = np.hstack([useful, rare])
    unit_variance = both / np.maximum(both[:600].std(axis=0), 1e-3)
    assert accuracy(both) > accuracy(useful) - 0.01
    assert accuracy(unit_variance, standardise=False) < accuracy(useful) - 0.05


def test_a_rare_category_is_not_drowned_by_columns_of_noise():
    rng = np.random.default_rng(0)
    flag = rng.random(1000) < 0.03
    X = np.column_stack([flag, rng.normal(size=(1000, 150))])
    assert LinearSvm().fit(X[:500], flag[:500]).score(X[500:], flag[500:]) == 1


@pytest.mark.parametrize("make", [LinearSvm, GaussianBayes, NaiveBayes])
def test_a_column_that_was_constant_in_training_has_no_say(make):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 500)
    useful = rng.normal(size=(500, 4)) + y[:, None]
    trained, later = (np.column_stack([useful, np.full(500, value)]) for value in (0.1, 0.2))
    assert np.mean(make().fit(trained, y).predict(later) == make().fit(useful, y).predict(useful)) > 0.98
