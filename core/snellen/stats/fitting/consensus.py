"""Fitting a geometric model to rows of which many are wrong: random samples, then a truncated loss.

:func:`agree` is the method. It runs as plain Python on a user's :class:`BoundModel`, and is compiled for point pairs,
for which ``two_view`` has its own forms of the steps that touch a model or its rows.
"""

import functools
import math
import random
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np
from numba.extending import register_jitable
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats import inputs
from snellen.stats.fitting.least_squares import gauss_newton_step, parameter_covariance

BEYOND_GATE = 2 * float(special.ndtr(-3))  # the share of good rows that is given up: 3σ in one dimension
MOST_SAMPLES = 4096
FAR = 1e200  # the squared residual of a row that a degenerate model gives no number for
TOO_FEW_AGREE = "Too few points agree for their noise to be estimated: give sigma."

_BATCH = 16
_MISS = 1e-4  # the accepted chance that no sample was free of outliers
_WIDENING = (4.0, 2.0, 1.0)  # of the squared gate, as a minimal sample's model is rough at first
_STEP = 1e-7
_MULTIPLIER, _MODULUS = 48271, 2**31 - 1  # Park and Miller's generator, whose products fit in 64 bits
_Function = TypeVar("_Function", bound=Callable[..., Any])


class BoundModel(Protocol):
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


class Plan(NamedTuple):
    """What :func:`agree` needs besides the model.

    Attributes:
        noise: The data's or, unless it is ``known``, a first guess.
        gate: The largest squared residual of an inlier, at unit noise.
        efficiency, shrinkage: The shares of the information and of the residuals' variance that the gate keeps.
        state: Of the random samples.
    """

    sample: int
    dimensions: int
    freedom: int
    noise: float
    known: bool
    gate: float
    efficiency: float
    shrinkage: float
    state: int

    @classmethod
    def of(
        cls,
        sizes: tuple[int, int, int],
        sigma: float | None,
        rough_sigma: float,
        robust: bool,
        seed: int | None,
    ) -> "Plan":
        """``sizes`` are the first three attributes."""
        noise = float(inputs.positive(rough_sigma if sigma is None else sigma, "sigma"))
        state = random.getrandbits(64) if seed is None else (int(seed) + 1) * 0x9E3779B97F4A7C15
        return cls(*sizes, noise, sigma is not None, *_gate(sizes[1], robust), 1 + state % (_MODULUS - 1))


@functools.cache
def _gate(dimensions: int, robust: bool) -> tuple[float, float, float]:
    gate = float(special.chdtri(dimensions, BEYOND_GATE)) if robust else math.inf
    efficiency = float(special.chdtr(dimensions + 2, gate))
    return gate, efficiency, efficiency / float(special.chdtr(dimensions, gate))


def fit_model(
    model: BoundModel,
    sigma: float | None = None,
    *,
    robust: bool = True,
    rough_sigma: float = 1.0,
    seed: int | None = 0,
) -> Consensus:
    """Fit a geometric model of your own to rows of which many may be wrong, with its covariance.

    The method and its limits are those of :func:`fit_homography`.

    Args:
        model: An object that holds its N rows of data, and describes a model by P numbers of order 1, of
            which K are free. It has ``rows``, which is N; ``sample``, the number of rows that determine a
            model; ``solve(samples)``, (B, P) models from (B, M) row numbers, for any M from ``sample`` up;
            ``residuals(values)``, (B, N, d) for (B, P) models, with unit covariance at unit noise;
            ``tangents(value)``, the (K, P) directions in which a model is free; and ``project(value)``, the
            nearest valid model.
        sigma: The data's noise. None estimates it from the inliers, starting from ``rough_sigma``.
        robust: Whether to find and leave out wrong rows.
        seed: For the random samples.

    Returns:
        A record of the (P,) ``value``, its ``covariance``, (N,) which rows are ``inliers``, the (N, d)
        ``pulls`` (residuals divided by the noise), and the noise ``sigma``.

    Raises:
        Undetermined: If there are too few rows, or those that agree do not determine the model.
    """
    if model.rows < model.sample:
        raise inputs.Undetermined(f"The fit needs at least {model.sample} points, and has {model.rows}.")
    with np.errstate(all="ignore"):  # a degenerate sample gives NaN, which counts as fitting nothing
        value = model.solve(np.arange(model.rows)[None])[0]
        sizes = model.sample, model.residuals(value[None]).shape[2], len(model.tangents(value))
        plan = Plan.of(sizes, sigma, rough_sigma, robust, seed)
        value, inliers, noise = agree(model, model.rows, plan)
        residuals, slopes, tangents = _linearise(model, value)
    if not noise:
        raise inputs.Undetermined(TOO_FEW_AGREE)
    inner = parameter_covariance(slopes[inliers].reshape(-1, plan.freedom)) * noise**2 / plan.efficiency
    return Consensus(value, tangents.T @ inner @ tangents, inliers, residuals / noise, noise)


def best_model(model: BoundModel, samples: Array, gate: float) -> tuple[Array, float]:
    """Of the models that (B, M) row numbers give, the one with the least truncated loss, and that loss."""
    values = model.solve(samples)
    costs = np.fmin(np.square(model.residuals(values)).sum(axis=2), gate).sum(axis=1)
    return values[costs.argmin()], costs.min()


def squares_under(model: BoundModel, value: Array) -> Array:
    return np.asarray(np.fmin(np.square(model.residuals(value[None])[0]).sum(axis=1), FAR))


def descent(model: BoundModel, value: Array, inliers: Array) -> tuple[Array, float]:
    """The (P,) Gauss–Newton step on the inliers, and the fall in their summed squares that it promises."""
    residuals, slopes, tangents = _linearise(model, value)
    jacobian = slopes[inliers].reshape(-1, len(tangents))
    if not (len(jacobian) and np.isfinite(jacobian).all()):
        return 0 * value, 0.0
    step = gauss_newton_step(jacobian, residuals[inliers].ravel())
    return step @ tangents, float(np.sum((jacobian @ step) ** 2))


def moved(model: BoundModel, value: Array, step: Array, share: float) -> Array:
    return model.project(value + share * step)


def within(squares: Array, gate: float) -> Array:
    return squares <= gate


def tally(squares: Array, chosen: Array) -> tuple[int, float]:
    return int(chosen.sum()), float(squares @ chosen)


def _linearise(model: BoundModel, value: Array) -> tuple[Array, Array, Array]:
    """The (N, d) residuals, their (N, d, K) derivatives, and the tangents along which those are taken."""
    tangents = model.tangents(value)
    residuals = model.residuals(np.vstack([value, value + _STEP * tangents]))
    return residuals[0], np.moveaxis(residuals[1:] - residuals[0], 0, -1) / _STEP, tangents


def jitable(**options: Any) -> Callable[[_Function], _Function]:
    """Leaves a function as plain Python, and lets compiled code call it too."""
    return cast(Callable[[_Function], _Function], register_jitable(**options))


@jitable(error_model="numpy")
def search(model: Any, rows: int, plan: Plan, fewest: int, most: int) -> tuple[Array, Array]:
    """The value that fits best after ``fewest`` to ``most`` random samples, roughly refined, and its inliers."""
    inliers, order, noise = np.ones(rows, np.bool_), np.arange(rows), plan.noise
    robust, gate = plan.gate < math.inf, min(plan.gate * noise**2, FAR)
    samples = np.empty((_BATCH, plan.sample), np.int64) if robust else order.reshape(1, rows)
    state, drawn, needed, best, best_sample = plan.state, 0, most, math.inf, math.inf
    value = np.empty(0)
    while drawn < max(needed, fewest):
        for cell in range(samples.size if robust else 0):
            place, state = cell % plan.sample, state * _MULTIPLIER % _MODULUS
            other = place + state * (rows - place) // _MODULUS
            order[place], order[other] = order[other], order[place]
            samples[cell // plan.sample, place] = order[place]
        trial, cost = best_model(model, samples, min(_WIDENING[0] * gate, FAR))
        drawn += _BATCH
        if not robust:
            value = trial
            break
        if cost >= best_sample:
            continue
        best_sample, squares = cost, squares_under(model, trial)
        for widening in _WIDENING:
            trial, squares = _refine(model, trial, squares, within(squares, widening * gate), 1)
        agreeing = within(squares, gate)
        count, total = tally(squares, agreeing)
        cost = total + (rows - count) * gate
        if cost < best:
            best, value, inliers = cost, trial, agreeing
            clean = min(max((count / rows) ** plan.sample, 1e-9), 1 - 1e-9)
            needed = min(most, math.ceil(math.log(_MISS) / math.log1p(-clean)))
    return value, inliers


@jitable(error_model="numpy")
def agree(model: Any, rows: int, plan: Plan) -> tuple[Array, Array, float]:
    """The fitted value, its inliers, and the noise, which is 0 if too few rows agree to tell it."""
    (value, inliers), noise = search(model, rows, plan, _BATCH, MOST_SAMPLES), plan.noise
    squares = squares_under(model, value)
    for rounds_left in range(20, -1, -1):
        value, squares = _refine(model, value, squares, inliers, 50)
        count, total = tally(squares, inliers)
        if not plan.known:
            spare = count * plan.dimensions - plan.freedom
            if spare < 1:
                return value, inliers, 0.0
            noise = max(math.sqrt(total / spare / plan.shrinkage), 1e-9 * plan.noise)
        agreeing = within(squares, plan.gate * noise**2)
        if not rounds_left or tally(squares, agreeing) == (count, total):
            break
        inliers = agreeing
    return value, inliers, noise


@jitable(error_model="numpy")
def _refine(model: Any, value: Array, squares: Array, inliers: Array, steps: int) -> tuple[Array, Array]:
    """Gauss–Newton on the inliers, with steps halved until they help. ``squares`` go with ``value``."""
    for _ in range(steps):
        cost, share = tally(squares, inliers)[1], 1.0
        step, gain = descent(model, value, inliers)
        settled = gain <= 1e-6 * cost
        while True:
            trial = moved(model, value, step, share)
            after = squares_under(model, trial)
            if settled or tally(after, inliers)[1] < cost:
                break
            share /= 2
            if share < 2**-7:
                return value, squares
        value, squares = trial, after
        if settled:
            break
    return value, squares
