"""Fitting a geometric model to rows of which many are wrong: random samples, then a truncated loss."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats import inputs
from snellen.stats.fitting import gauss_newton_step, parameter_covariance

BEYOND_GATE = 2 * float(special.ndtr(-3))  # the share of good rows that is given up: 3σ in one dimension
MOST_SAMPLES = 4096

_BATCH = 64
_MISS = 1e-4  # the accepted chance that no sample was free of outliers
_WIDENING = (4.0, 2.0)  # of the squared gate at first, as a minimal sample's model is rough
_STEP = 1e-7


class Model(Protocol):
    """A model bound to its N rows of data. It has P numbers, each of order 1, of which K are free."""

    @property
    def rows(self) -> int: ...

    @property
    def sample(self) -> int:
        """How many rows determine it."""

    def solve(self, samples: Array) -> Array:
        """(B, P) models from (B, M) row numbers, by a closed form that takes any M from ``sample`` up."""

    def residuals(self, values: Array) -> Array:
        """(B, N, d) for (B, P) models, scaled so that unit noise in the data gives them unit covariance."""

    def tangents(self, value: Array) -> Array:
        """(K, P) the directions in which ``value`` is free."""

    def project(self, value: Array) -> Array:
        """The valid model nearest to ``value``."""


class Consensus(NamedTuple):
    """(P,) numbers with their covariance, (N,) which rows were used, (N, d) residuals over ``sigma``."""

    value: Array
    covariance: Array
    inliers: Array
    pulls: Array
    sigma: float


def fit_model(
    model: Model,
    sigma: float | None = None,
    *,
    robust: bool = True,
    rough_sigma: float = 1.0,
    seed: int | None = 0,
) -> Consensus:
    """The maximum-likelihood fit to the rows that agree or, unless ``robust``, to all.

    Args:
        sigma: The data's noise. None estimates it from the inliers, starting from ``rough_sigma``.

    Raises:
        Undetermined: If there are too few rows, or those that agree do not determine the model.
    """
    if model.rows < model.sample:
        raise inputs.Undetermined(f"The fit needs at least {model.sample} points, and has {model.rows}.")
    noise = float(inputs.positive(rough_sigma if sigma is None else sigma, "sigma"))
    with np.errstate(all="ignore"):  # a degenerate sample gives NaN, which counts as fitting nothing
        value = model.solve(np.arange(model.rows)[None])[0]
        freedom, dimensions = len(model.tangents(value)), model.residuals(value[None]).shape[2]
        gate = float(special.chdtri(dimensions, BEYOND_GATE)) if robust else math.inf
        inliers = np.ones(model.rows, bool)
        if robust:
            value, inliers = _search(model, gate * noise**2, np.random.default_rng(seed))
        # The gate shrinks the residuals that it keeps, and costs the same share of the information.
        efficiency = float(special.chdtr(dimensions + 2, gate))
        for rounds_left in range(20, -1, -1):
            value = _refine(model, value, inliers, 50)
            squares = _squares(model, value[None])[0]
            if sigma is None:
                spare = inliers.sum() * dimensions - freedom
                if spare < 1:
                    raise inputs.Undetermined(
                        "Too few points agree for their noise to be estimated: give sigma."
                    )
                shrinkage = efficiency / special.chdtr(dimensions, gate)
                noise = max(math.sqrt(squares[inliers].sum() / spare / shrinkage), 1e-9 * rough_sigma)
            if not rounds_left or np.array_equal(inliers, squares <= gate * noise**2):
                break
            inliers = squares <= gate * noise**2
        residuals, slopes, tangents = _linearise(model, value)
    inner = parameter_covariance(slopes[inliers].reshape(-1, freedom)) * noise**2 / efficiency
    return Consensus(value, tangents.T @ inner @ tangents, inliers, residuals / noise, noise)


def _squares(model: Model, values: Array) -> Array:
    residuals = model.residuals(values)
    return np.asarray(np.fmin(np.einsum("bnd,bnd->bn", residuals, residuals), np.inf))


def _linearise(model: Model, value: Array) -> tuple[Array, Array, Array]:
    """The (N, d) residuals, their (N, d, K) derivatives, and the tangents along which those are taken."""
    tangents = model.tangents(value)
    residuals = model.residuals(np.vstack([value, value + _STEP * tangents]))
    return residuals[0], np.moveaxis(residuals[1:] - residuals[0], 0, -1) / _STEP, tangents


def _refine(model: Model, value: Array, inliers: Array, steps: int) -> Array:
    """Gauss–Newton on the inliers, with steps halved until they help."""
    for _ in range(steps if inliers.any() else 0):
        residuals, slopes, tangents = _linearise(model, value)
        left, jacobian = residuals[inliers].ravel(), slopes[inliers].reshape(-1, len(tangents))
        if not np.isfinite(jacobian).all():
            break
        step, cost = gauss_newton_step(jacobian, left), left @ left
        gain = np.sum((jacobian @ step) ** 2)
        for shrink in 0.5 ** np.arange(8):
            trial = model.project(value + shrink * step @ tangents)
            if gain < 1e-6 * cost or _squares(model, trial[None])[0, inliers].sum() < cost:
                value = trial
                break
        else:
            break
        if gain < 1e-6 * cost:
            break
    return value


def _search(model: Model, gate: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The model with the least truncated loss, and its inliers. Each promising sample is refined first."""
    best, best_sample, drawn, needed = math.inf, math.inf, 0, MOST_SAMPLES
    while drawn < needed:
        order = rng.random((_BATCH, model.rows)).argpartition(model.sample - 1, axis=1)
        values = model.solve(order[:, : model.sample])
        costs = np.minimum(_squares(model, values), _WIDENING[0] * gate).sum(axis=1)
        drawn += _BATCH
        if costs.min() >= best_sample:
            continue
        best_sample, value = costs.min(), values[costs.argmin()]
        for widening in (*_WIDENING, 1.0):
            value = _refine(model, value, _squares(model, value[None])[0] <= widening * gate, 1)
        squares = _squares(model, value[None])[0]
        if (cost := np.minimum(squares, gate).sum()) < best:
            best, answer = cost, (value, squares <= gate)
            clean = float(np.clip(answer[1].mean() ** model.sample, 1e-9, 1 - 1e-9))
            needed = min(MOST_SAMPLES, math.ceil(math.log(_MISS) / math.log1p(-clean)))
    return answer
