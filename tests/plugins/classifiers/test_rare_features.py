import numpy as np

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
