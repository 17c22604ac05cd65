import numpy as np
import pytest
from scipy import optimize, stats

from snellen.stats import error_model
from snellen.stats.error_model import ErrorModel, Repeats
from snellen.stats.local_structure import INPUTS, MATRICES


def drawn(rng, count):
    """The first input sets the chance of coming back, the second the scatter, and the first axes its shape."""
    inputs = rng.normal(size=(count, INPUTS)).astype(np.float32)
    axes = np.zeros((count, MATRICES, 2), np.float32)
    axes[:, 0, 0] = rng.uniform(-1, 1, count)
    chance = 1 / (1 + np.exp(-1 - inputs[:, 0]))
    spread = np.exp((-4 + inputs[:, 1:2] + axes[:, 0, :1] * [1, -1]) / 2)
    moves = (spread * rng.normal(size=(count, 2))).astype(np.float32)
    moves[rng.random(count) > chance] = np.nan
    return Repeats(inputs, axes, moves), chance, spread


@pytest.mark.parametrize(
    ("seed", "count", "chance_gap", "spread_gap"), [(0, 20_000, 0.02, 0.05), (3, 300, 0.12, 0.3)]
)
def test_a_known_law_is_learnt_and_few_points_are_not_learnt_by_heart(seed, count, chance_gap, spread_gap):
    rng = np.random.default_rng(seed)
    model = ErrorModel.learn(drawn(rng, count)[0], (0.01, 0.1), False, count, 300)
    fresh, chance, spread = drawn(rng, 2000)
    predicted = model.apply(fresh.inputs, fresh.axes)
    assert np.abs(predicted.probability - chance).mean() < chance_gap
    stated = np.sqrt(np.einsum("nii->ni", predicted.covariance))
    assert np.abs(np.log(stated / spread)).mean() < spread_gap


@pytest.mark.parametrize("stretch", [0.0, 2.0, 40.0])
def test_the_likelihood_is_that_of_the_stated_covariance_however_thin(stretch):
    weights = np.zeros(error_model._WEIGHTS)
    weights[-MATRICES - 2 : -MATRICES + 1] = -20, -7, stretch  # no outliers, the size, and the first axes
    model = ErrorModel(weights, np.outer([0, 1, -9, 9], np.ones(INPUTS)), (0.01, 0.1), False)
    axes = np.zeros((1, MATRICES, 2), np.float32)
    axes[0, 0] = 0.6, 0.8
    point = Repeats(np.zeros((1, INPUTS), np.float32), axes, np.array([[0.02, 0.011]], np.float32))
    expected = stats.multivariate_normal(cov=model.apply(point.inputs, axes).covariance[0]).logpdf(
        point.moves
    )
    assert model.log_likelihood(point) == pytest.approx(expected, abs=0.01)


def test_the_constant_rival_finds_a_gaussian_among_outliers():
    rng, covariance = np.random.default_rng(1), [[0.04, 0.015], [0.015, 0.01]]
    moves = np.r_[rng.multivariate_normal([0, 0], covariance, 18_000), rng.uniform(-2.66, 2.66, (2000, 2))]
    places = np.array([[0.0, 0.0], [0.2, 0.1], [0.1, -0.05], [2.0, -2.0]])
    expected = 0.9 * stats.multivariate_normal(cov=covariance).pdf(places) + 0.1 / (9 * np.pi)
    assert error_model.constant_log_likelihood(moves, places) == pytest.approx(np.log(expected), abs=0.08)


def test_points_that_never_move_do_not_favour_the_rival():
    rng = np.random.default_rng(2)
    still = drawn(rng, 3000)[0]._replace(moves=rng.uniform(-5e-4, 5e-4, (3000, 2)).astype(np.float32))
    model, moves = ErrorModel.learn(still, (0.01, 0.1), False, 3000, 300), still.moves.astype(float)
    gain = model.log_likelihood(still) - error_model.constant_log_likelihood(moves, moves)
    assert abs(gain.mean()) < 0.15


def test_the_gradient_is_that_of_the_likelihood():
    rng = np.random.default_rng(0)
    points = drawn(rng, 200)[0]._replace(axes=rng.normal(0, 0.3, (200, MATRICES, 2)))
    scaling, weights = np.outer([0, 1, -9, 9], np.ones(INPUTS)), rng.normal(0, 0.05, error_model._WEIGHTS)

    def loss(weights):
        model = ErrorModel(weights, scaling, (0.01, 0.1), False)
        chance = model.apply(points.inputs, points.axes).probability
        total = np.log(np.where(points.found, chance, 1 - chance)).sum() + model.log_likelihood(points).sum()
        return 0.01 * np.sum(weights[: -error_model._OUTPUTS] ** 2) - total / 200

    gradient = error_model._gradient(weights, 0.01, *error_model._batch(points, scaling))
    assert gradient == pytest.approx(optimize.approx_fprime(weights, loss, 1e-4), abs=1e-3)
