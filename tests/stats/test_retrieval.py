import itertools

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from snellen.stats.retrieval import rank, recall_at


def test_average_precision_equals_scikit_learns():
    rng = np.random.default_rng(0)
    distances, relevant = rng.random(200), rng.random(200) < 0.1
    assert rank(distances, relevant).average_precision == pytest.approx(
        average_precision_score(relevant, -distances)
    )


def test_bullseye_counts_a_class_of_20_among_the_nearest_40():
    relevant = np.isin(np.arange(1400), [*range(14), 39, *range(40, 45)])
    assert rank(np.arange(1400.0), relevant).bullseye == 15 / 20


def test_ties_score_the_mean_over_every_order():
    distances, relevant = np.array([1.0, 1, 2, 2, 2, 3]), np.array([0, 1, 0, 0, 1, 0], bool)
    orders = [rank(distances + np.array(order) / 10, relevant) for order in itertools.permutations(range(6))]
    assert rank(distances, relevant) == pytest.approx(np.mean(orders, axis=0))


def test_recall_at_k_scores_ties_by_the_mean_over_every_order():
    distances, relevant = np.array([1.0, 2, 2, 2, 2, 3]), np.array([0, 0, 1, 0, 1, 1], bool)
    orders = [np.argsort(distances + np.array(order) / 10) for order in itertools.permutations(range(6))]
    expected = [np.mean([relevant[order[:k]].any() for order in orders]) for k in (1, 2, 3, 4, 9)]
    np.testing.assert_allclose(recall_at(distances[None], relevant[None], (1, 2, 3, 4, 9))[0], expected)


def test_a_table_scores_each_query_as_it_would_alone():
    rng = np.random.default_rng(0)
    distances, relevant = rng.integers(6, size=(5, 30)), rng.random((5, 30)) < [[0.2], [0], [0.5], [1], [0.1]]
    alone = [rank(*query) for query in zip(distances, relevant, strict=True)]
    np.testing.assert_allclose(np.transpose(rank(distances, relevant)), alone)
    assert np.isnan(alone[1]).all() and alone[3] == pytest.approx((1, 1, 1))
