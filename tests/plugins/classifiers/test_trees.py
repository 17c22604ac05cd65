import numpy as np
import pytest
from restaurant import COLUMNS, ROWS, WAIT
from sklearn.tree import DecisionTreeClassifier

from snellen.data.mixtures import Mixture
from snellen_plugins.classifiers.adaboost import AdaBoost
from snellen_plugins.classifiers.trees import Forest, Tree, entropy, information_gain

TABLE = np.array(ROWS)


def test_the_restaurant_gains():
    gains = {name: information_gain(column, WAIT) for name, column in zip(COLUMNS, TABLE.T, strict=True)}
    expected = {"Patrons": 0.5409, "Estimate": 0.2075, "Hungry": 0.1957, "Price": 0.1957}
    expected |= {"Friday": 0.0207, "Reservation": 0.0207, "Alternate": 0, "Bar": 0, "Rain": 0, "Type": 0}
    assert entropy([0.5, 0.5]) == pytest.approx(1)
    assert gains == pytest.approx(expected, abs=5e-5)
    full = TABLE[:, 4] == "Full"
    assert [round(information_gain(c[full], np.array(WAIT)[full]), 4) for c in TABLE.T].count(0.2516) == 5


def test_the_restaurant_gives_the_textbook_tree():
    tree = Tree().fit(ROWS, WAIT)
    assert tree.explain(COLUMNS).splitlines() == [
        "Patrons? (gain 0.541)",
        "├─ Some: T (4 of 4)",
        "├─ Full: Hungry? (gain 0.252)",
        "│  ├─ T: Type? (gain 0.500)",
        "│  │  ├─ French: F (no samples)",
        "│  │  ├─ Thai: Friday? (gain 1.000)",
        "│  │  │  ├─ F: F (1 of 1)",
        "│  │  │  └─ T: T (1 of 1)",
        "│  │  ├─ Burger: T (1 of 1)",
        "│  │  └─ Italian: F (1 of 1)",
        "│  └─ F: F (2 of 2)",
        "└─ None: F (2 of 2)",
    ]
    empty, unseen = ([*ROWS[1][:8], kind, "0-10"] for kind in ("French", "Greek"))
    np.testing.assert_allclose(tree.predict_proba([empty, unseen]), 0.5)


def test_numbers_and_categories_mix_in_one_table():
    rows = [[size, colour] for size in (1.0, 2.0, 3.0, 4.0) for colour in ("red", "green", "blue")]
    labels = [size > 2 and colour != "green" for size, colour in rows]
    assert Tree().fit(rows, labels).predict([[2.4, "red"], [2.6, "red"], [9, "green"]]).tolist() == [0, 1, 0]


def test_numeric_tests_are_scikit_learns():
    data = Mixture().sample(250, 0, 1)
    ours = Tree(depth=3, leaf=5).fit(data.values, data.labels)
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=3, min_samples_leaf=5).fit(
        data.values, data.labels
    )
    np.testing.assert_allclose(ours.predict_proba(data.values), peer.predict_proba(data.values), atol=1e-6)


def test_one_tree_without_randomness_is_the_plain_tree():
    data = Mixture().sample(600, 0, 2)
    X, y = data.values, data.labels
    forest = Forest(trees=1, bootstrap=False, features=4, bins=256).fit(X[:400], y[:400])
    np.testing.assert_array_equal(forest.predict_proba(X), Tree().fit(X[:400], y[:400]).predict_proba(X))


def test_a_forests_brier_score_is_no_more_than_its_trees_mean():
    data = Mixture().sample(900, 0, 3)
    forest = Forest(trees=10).fit(data.values[:400], data.labels[:400])

    def brier(trees):
        forest.trees_ = trees
        return np.mean(
            np.sum((forest.predict_proba(data.values[400:]) - np.eye(3)[data.labels[400:]]) ** 2, axis=1)
        )

    trees = forest.trees_
    assert brier(trees) < np.mean([brier([tree]) for tree in trees])


def test_a_stump_with_error_a_quarter_gets_its_vote_and_is_then_useless():
    X, y = np.array([[0], [0], [0], [0], [1], [1], [1], [1.0]]), np.array([-1, -1, -1, 1, 1, 1, 1, -1])
    boost = AdaBoost(rounds=1).fit(X, y)
    assert boost.votes_[0] == pytest.approx(0.5493, abs=5e-5)
    weights = np.exp(-boost.votes_[0] * y * boost.predict(X))
    assert np.average(boost.predict(X) != y, weights=weights) == pytest.approx(0.5)
