import pkgutil

import numpy as np
import pytest
from scipy import spatial, special
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from snellen.data.mixtures import Mixture
from snellen_plugins.classifiers import ALGORITHMS, squared_hinge
from snellen_plugins.classifiers.bayes import BernoulliBayes, GaussianBayes, NaiveBayes
from snellen_plugins.classifiers.neighbours import NearestNeighbours, nearest
from snellen_plugins.classifiers.network import Network
from snellen_plugins.classifiers.parzen import Parzen
from snellen_plugins.classifiers.svm import IntersectionSvm, LinearSvm
from snellen_plugins.classifiers.templates import DistanceThreshold, NearestMean

ESTIMATORS = {
    entry.name: entry.target
    for entry in ALGORITHMS
    if entry.kind == "classifier" and entry.name not in ("depth-forest", "predictions")
}
SMALL = {"forest": {"trees": 5}, "adaboost": {"rounds": 5}, "mlp": {"epochs": 15, "rate": 0.05, "hidden": 8}}
TWO_APART = Mixture(centres=[[[-1, 0]], [[1, 0]]])


def build(name):
    return pkgutil.resolve_name(ESTIMATORS[name])(**SMALL.get(name, {}))


def split(mixture, train, test, seed=0):
    data = mixture.sample(train, test, seed)
    return data.values[:train], data.labels[:train], data.values[train:], data.labels[train:]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_each_passes_scikit_learns_checks(name):
    check_estimator(build(name))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_each_beats_chance_but_not_with_shuffled_labels(name):
    X, y, test, truth = split(TWO_APART, 400, 2000)
    assert build(name).fit(X, y).score(test, truth) > 0.6
    rng = np.random.default_rng(0)
    shuffled = build(name).fit(X, rng.permutation(y)).score(test, rng.permutation(truth))
    assert shuffled == pytest.approx(0.5, abs=3.5 * 0.5 / np.sqrt(2000))


def test_the_squared_distance_of_normalised_vectors_is_twice_one_minus_their_correlation():
    a, b, other = np.random.default_rng(0).normal(size=(3, 20))
    model = DistanceThreshold("correlation", threshold=0.5).fit([other, b], [0, 1])
    assert model.distances([a])[0, 1] ** 2 == pytest.approx(2 * (1 - np.corrcoef(a, b)[0, 1]))
    assert model.predict([3 * b + 7, a]).tolist() == [1, 0]
    assert not model.accepts([a]).any()


@pytest.mark.parametrize("model", [GaussianBayes(), GaussianBayes(shared=True), NaiveBayes(), NearestMean()])
def test_unit_gaussians_two_apart_are_told_apart_at_phi_of_one(model):
    X, y, test, truth = split(TWO_APART, 4000, 20_000)
    assert TWO_APART.bayes_accuracy() == pytest.approx(special.ndtr(1), abs=1e-4)
    assert model.fit(X, y).score(test, truth) == pytest.approx(0.8413, abs=3 * 0.0026)


def test_nearest_mean_is_the_bayes_rule_for_a_shared_isotropic_covariance():
    mixture = Mixture(centres=[[[-1, 0]], [[1, 0]], [[0, 2]]])
    points = np.random.default_rng(0).normal(size=(500, 2))
    model = NearestMean().fit(mixture.centres[:, 0], [0, 1, 2])
    np.testing.assert_array_equal(model.predict(points), mixture.predict(points))


def test_bernoulli_bayes_multiplies_the_bits_probabilities():
    ones = np.arange(20)[:, None] < 20 * np.array([0.1, 0.2, 0.05, 0.9])
    X = np.vstack([ones, np.tile([[0], [1]], (10, 4))])
    posterior = BernoulliBayes(smoothing=1e-9).fit(X, np.repeat([0, 1], 20)).predict_proba([[0, 1, 0, 1]])
    assert posterior[0, 0] / posterior[0, 1] / 16 == pytest.approx(0.1539, rel=1e-5)


def test_the_neighbours_are_the_nearest():
    rng = np.random.default_rng(0)
    queries, references = rng.normal(size=(1100, 5)), rng.normal(size=(2100, 5))
    distances, rows = spatial.KDTree(references).query(queries, 7)
    found = nearest(queries, references, 7)
    np.testing.assert_array_equal(found[1], rows)
    np.testing.assert_allclose(found[0], distances, atol=1e-7)


@pytest.mark.parametrize(("count", "k"), [(1, 1), (40, 40), (65, 20), (700, 100), (4500, 20)])
def test_of_equally_near_neighbours_the_earlier_comes_first(count, k):
    queries, references = np.split(np.random.default_rng(0).integers(-3, 4, (30 + count, 3)) * 1.0, [30])
    expected = spatial.distance.cdist(queries, references).argsort(axis=1, kind="stable")[:, :k]
    np.testing.assert_array_equal(nearest(queries, references, k)[1], expected)


def test_one_neighbour_is_perfect_on_its_training_set_and_within_twice_the_bayes_error_elsewhere():
    X, y, test, truth = split(TWO_APART, 4000, 4000)
    model, bayes = NearestNeighbours(k=1).fit(X, y), 1 - special.ndtr(1)
    assert model.score(X, y) == 1
    assert bayes < 1 - model.score(test, truth) < 2 * bayes * (1 - bayes)
    assert NearestNeighbours().fit(X, y).k_ >= 8


def test_a_tied_vote_goes_to_the_nearest_and_an_offset_costs_no_digits():
    X = np.float32([[0], [1], [2], [3]]) + 1e6
    assert NearestNeighbours(k=4).fit(X, list("abba")).predict(X + np.float32(0.25)).tolist() == list("abba")


def test_parzen_follows_its_formula_and_becomes_one_neighbour_as_it_narrows():
    X, y, test, _ = split(Mixture(), 200, 300)
    kernels = np.exp(-spatial.distance.cdist(test, X, "sqeuclidean") / (2 * 0.7**2)) @ np.eye(3)[y]
    np.testing.assert_allclose(
        Parzen(0.7).fit(X, y).predict_proba(test), kernels / kernels.sum(1)[:, None], atol=1e-9
    )
    np.testing.assert_array_equal(
        Parzen(1e-4).fit(X, y).predict(test), NearestNeighbours(1).fit(X, y).predict(test)
    )


def test_identical_classes_score_a_half_left_out_and_everything_left_in():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 4)), np.arange(300) % 2
    left_out = [
        Parzen(0.01).fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[[i]])[0] == y[i] for i in range(300)
    ]
    assert np.mean(left_out) == pytest.approx(0.5, abs=0.1)
    assert Parzen(0.01).fit(X, y).score(X, y) == 1


def test_two_points_give_a_unit_weight_and_no_bias():
    svm = LinearSvm(C=1e5).fit([[-1], [1]], [-1, 1])
    assert (svm.coef_[0, 0], svm.intercept_[0]) == pytest.approx((1, 0), abs=1e-4)


@pytest.mark.parametrize("large", [False, True])
def test_the_linear_svm_reaches_liblinears_optimum(large, monkeypatch):
    if large:  # the paths for matrices that are too wide to decompose and too big to copy
        monkeypatch.setattr(squared_hinge, "_RANK", 8)
        monkeypatch.setattr(squared_hinge, "_LARGEST_COPY", 0)
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(500, 20)) @ rng.normal(size=(20, 20)) + 5).astype(np.float32)
    y = np.argmax(X[:, :3] + 3 * rng.normal(size=(500, 3)), axis=1)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    peer = LinearSVC(C=0.1, tol=1e-9, intercept_scaling=100).fit(standard, y).decision_function(standard)
    np.testing.assert_allclose(
        LinearSvm(C=0.1, tolerance=1e-9).fit(X, y).decision_function(X), peer, atol=2e-3
    )


def test_the_intersection_svm_is_svc_on_the_sum_of_minima():
    rng = np.random.default_rng(0)
    X = rng.dirichlet(np.ones(6), 120)
    y, kernel = X[:, 0] + 0.1 * rng.normal(size=120) > X[:, 1], np.minimum(X[:, None], X).sum(axis=2)
    kernel /= kernel.diagonal().mean() - kernel.mean()
    peer = SVC(C=1, kernel="precomputed").fit(kernel, y).decision_function(kernel)
    np.testing.assert_allclose(IntersectionSvm(C=1).fit(X, y).decision_function(X), peer, atol=0.01)


@pytest.mark.parametrize("against", ["one", "all"])
def test_a_class_scores_its_least_margin_over_the_others(against):
    X = np.random.default_rng(0).dirichlet(np.ones(4), 120)
    y, kernel = X.argmax(axis=1), np.minimum(X[:, None], X).sum(axis=2)
    kernel /= kernel.diagonal().mean() - kernel.mean()

    def margin(own, rivals):
        rows = np.isin(y, [own, *rivals])
        machine = SVC(C=1, kernel="precomputed").fit(kernel[rows][:, rows], y[rows] == own)
        return machine.decision_function(kernel[:, rows])

    scores = IntersectionSvm(1, against).fit(X, y).decision_function(X)
    for own in range(4):
        others = [other for other in range(4) if other != own]
        groups = [[other] for other in others] if against == "one" else [others]
        np.testing.assert_allclose(scores[:, own], np.min([margin(own, g) for g in groups], 0), atol=0.01)


@pytest.mark.parametrize("loss", ["squared", "cross-entropy"])
def test_a_constant_output_trained_on_30_percent_ones_goes_to_that(loss):
    model = Network(hidden=4, loss=loss, epochs=150, rate=0.02).fit(np.ones((100, 1)), np.arange(100) < 30)
    assert model.predict_proba([[1]])[0, 1] == pytest.approx(0.3, abs=0.01)


def test_a_threshold_is_chosen_on_other_groups_than_its_template():
    """Copies of the template's own samples lie nearer to it than new samples will."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(12), 10)
    labels = groups % 2
    centres = rng.normal(size=(212, 400)) + 0.6 * (np.arange(212) % 2)[:, None]
    grouped, mixed = (
        DistanceThreshold().fit(centres[groups], labels, own).score(centres[12:], np.arange(200) % 2)
        for own in (groups, None)
    )
    assert grouped > 0.9 > mixed


def test_a_class_that_lies_inside_a_group_of_another_keeps_its_template():
    X, labels = np.arange(7.0)[:, None], [0, 1, 0, 2, 0, 3, 0]
    model = DistanceThreshold().fit(X, labels, [0, 0, 1, 1, 2, 2, 2])
    assert model.templates_[1:].ravel().tolist() == [1, 3, 5]


def test_independent_features_give_scikit_learns_probabilities():
    rng = np.random.default_rng(1)
    labels = rng.choice(3, 200, p=[0.6, 0.3, 0.1])
    X = 1e4 + rng.normal(0.5 * labels[:, None], 1 + labels[:, None], (200, 6))
    for ours, theirs in (
        (NaiveBayes(1e-12), GaussianNB()),
        (BernoulliBayes(1e4, 2), BernoulliNB(alpha=2, binarize=1e4)),
    ):
        assert ours.fit(X, labels).predict_proba(X) == pytest.approx(
            theirs.fit(X, labels).predict_proba(X), abs=1e-6
        )
