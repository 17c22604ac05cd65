"""Least-squares and robust fits, each with the covariance of its parameters."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike
from scipy import optimize, special
from scipy.linalg import lapack

from snellen.contracts.arrays import Array
from snellen.stats import inputs
from snellen.stats.fitting import derivatives
from snellen.stats.fitting.losses import Loss, robust_sigma

Function = Callable[[Array], Array]

_MOST_STEPS = 200
_SETTLED = 1e-7  # a step that moves the residuals by less, in standard deviations, ends a robust fit
_EXACT = 1e-6  # standard deviations, or a share of a residual, below which there is only rounding
_SINGULAR = 1e-11  # the least singular value of a Jacobian with unit columns, over its greatest


@frozen(eq=False)
class Fit:
    """Fitted parameters, and how well they fit.

    Attributes:
        value, covariance: (K,) and (K, K).
        residuals: (N,) each over its ``sigma``, if that was given.
        scale: The noise that was estimated from the residuals, or 1 if ``sigma`` was given.
        converged: False if the search ran out of steps.
    """

    value: Array
    covariance: Array
    residuals: Array
    scale: float = 1.0
    converged: bool = True

    @property
    def deviations(self) -> Array:
        """Each parameter's standard deviation."""
        return np.asarray(np.sqrt(np.diag(self.covariance)))

    @property
    def chi_square(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.residuals) - len(self.value)

    @property
    def p_value(self) -> float:
        """The chance of a larger χ² if the model and the given ``sigma`` are right."""
        return float(special.chdtrc(self.degrees_of_freedom, self.chi_square))


def aic(chi_square: float, parameters: int) -> float:
    """Akaike's criterion χ² + 2k: the χ² to expect on fresh data. The model with the least is preferred.

    ``chi_square`` is the fit's Σz² under a known noise, and ``parameters`` is k. The χ² + k that is often
    printed estimates the χ² of the true parameters, and the fitted ones cost k more on fresh data.

    >>> aic(3.0, 2)
    7.0
    """
    return float(chi_square + 2 * parameters)


def parameter_covariance(jacobian: Array) -> Array:
    """The (K, K) covariance (JᵀJ)⁻¹ of a least-squares fit, found without squaring J's condition number.

    It goes with χ² = Σz². A ½ in χ² and another in its Hessian, as often printed, would double it.

    Args:
        jacobian: J, the (N, K) derivatives of residuals that have unit noise.

    Raises:
        Undetermined: If the columns are not independent.
    """
    root = _whitening(jacobian)
    return np.asarray(root.T @ root)


def _whitening(jacobian: Array) -> Array:
    """The (K, K) W for which JWᵀ is orthonormal. LAPACK is called directly, as numpy's wrappers cost as much."""
    columns = np.asarray(jacobian, float).T
    lengths = np.sqrt(np.vecdot(columns, columns))
    if len(jacobian) >= len(lengths) and all(0 < length < math.inf for length in lengths.tolist()):
        _, singular, axes, failed = lapack.dgesdd(columns.T / lengths, full_matrices=False)
        if not failed and singular[-1] > _SINGULAR * singular[0]:
            return np.asarray(axes / singular[:, None] / lengths)
    raise inputs.Undetermined(f"The data do not determine all {len(lengths)} parameters.")


def sandwich_covariance(jacobian: Array, residuals: Array, loss: Loss) -> Array:
    """A⁻¹BA⁻¹, with A = Σψ′JJᵀ and B = Σψ²JJᵀ, which holds whatever the law of the residuals.

    A fit draws its own residuals in, so each ψ in B is divided by one less its leverage, as in the jackknife.
    A robust loss takes both arguments in standard deviations. Where its residuals cannot show the noise, as the
    data are exact or one point alone sets a parameter, that noise is taken to be 1.

    The result is itself noisy below about 20 residuals for each parameter.

    Args:
        jacobian: J, the (N, K) derivatives of the residuals.
        residuals: (N,) at the fitted parameters.
        loss: The :class:`Loss` that was minimised. ψ is its derivative.

    Returns:
        The parameters' (K, K) covariance.

    Raises:
        Undetermined: If no more points agree than there are parameters, as any such points would fit.
    """
    root = _whitening(jacobian)
    basis = root @ np.transpose(jacobian)  # orthonormal, so that A is well conditioned
    curvature = loss.curvature(residuals)
    curved, agreeing = basis * curvature, curvature > 0
    sizes, axes, failed = lapack.dsyev(curved @ basis.T)
    if failed or sizes[0] <= 0 or np.count_nonzero(agreeing) <= len(root):
        raise inputs.Undetermined(
            "The data do not determine the fit under this loss: check the start and sigma."
        )
    effects = (axes / sizes) @ axes.T @ basis
    rest = 1 - np.add.reduce(effects * curved)  # one less the leverage
    pulls = loss.influence(residuals) / np.minimum(np.maximum(rest, 0.1), 1)
    if loss.name != "quadratic":
        exact = np.abs(residuals)[agreeing].max() < _EXACT
        np.copyto(pulls, curvature, where=agreeing if exact else np.abs(rest) < _EXACT)
    terms = root.T @ effects * pulls
    return np.asarray(terms @ terms.T)


def least_squares(
    residuals: Callable[[Array], ArrayLike],
    start: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    loss: str | Loss = "quadratic",
    jacobian: Callable[[Array], ArrayLike] | None = None,
) -> Fit:
    """The parameters near ``start`` that minimise the total loss of ``residuals(parameters) / sigma``.

    Args:
        residuals: A function from the (K,) parameters to the N residuals.
        start: (K,) the first guess.
        sigma: The noise of all the residuals, or of each. None estimates one level from the fit.
        loss: Any but ``"quadratic"`` gets the sandwich covariance. The truncated and Cauchy losses have
            local minima, so ``start`` must be good.
        jacobian: The (N, K) derivatives of the residuals. By default they are found numerically.

    Returns:
        A :class:`Fit`. Check that it ``converged``. Without ``sigma``, an interval needs Student's t with the
        fit's ``degrees_of_freedom``.

    Raises:
        Undetermined: If the residuals are too few, or do not determine every parameter.
        UsageError: If an input, or a residual at the start, is not finite.

    >>> least_squares(lambda p: np.array([1.0, 2, 3, 6]) - p[0], [0], sigma=1).value.round(6)
    array([3.])
    """
    chosen = loss if isinstance(loss, Loss) else Loss(loss)
    value = inputs.finite(np.atleast_1d(start), "start", (None,))
    first = inputs.finite(residuals(value), "The residuals at the start")
    if first.size < len(value) + (sigma is None or chosen.name != "quadratic"):
        raise inputs.Undetermined(
            f"{first.size} residuals are too few for {len(value)} parameters and their errors."
        )
    given = inputs.positive(1.0 if sigma is None else sigma, "sigma")
    noise = inputs.spread_over(given, "sigma", first.shape).ravel()

    def z(at: Array) -> Array:
        return np.asarray(np.ravel(residuals(at)) / noise)

    def slopes(at: Array) -> Array:
        if jacobian is None:
            return derivatives.jacobian(z, at)
        return np.asarray(np.reshape(jacobian(at), (len(noise), len(at))) / noise[:, None])

    with np.errstate(all="ignore"):  # a trial step may leave the model's domain
        if chosen.name != "quadratic":
            return _robust_fit(z, slopes, value, chosen, known=sigma is not None)
        value, converged = _levenberg_marquardt(z, slopes, value)
    left = z(value)
    scale = math.sqrt(left @ left / (len(left) - len(value))) if sigma is None else 1.0
    return Fit(value, parameter_covariance(slopes(value)) * scale**2, left, scale, converged)


def fit_curve(
    model: Callable[..., ArrayLike],
    x: Any,
    y: ArrayLike,
    start: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    loss: str | Loss = "quadratic",
) -> Fit:
    """Fit ``y = model(x, *parameters)``, and return a :class:`Fit` with the parameters' covariance.

    Args:
        model: A function of all of ``x`` and the K parameters, which gives an array in the shape of ``y``.
        x, y: The exact inputs, and the noisy observations.
        start: (K,) the first guess.
        sigma: The standard deviation of all of ``y``, or of each element. None estimates it from the fit.
        loss: A :class:`Loss` or its name. See :func:`least_squares`, which also says what is raised.

    >>> fit_curve(lambda x, a, b: a + b * x, np.arange(5), [1, 3, 5, 7, 9], [0, 0], 1).covariance.round(6)
    array([[ 0.6, -0.2],
           [-0.2,  0.1]])
    """
    at, observed = np.asarray(x), inputs.finite(y, "y")

    def residuals(value: Array) -> Array:
        predicted = inputs.spread_over(np.asarray(model(at, *value)), "The model's output", observed.shape)
        return np.asarray(observed - predicted)

    return least_squares(residuals, start, sigma, loss=loss)


def fit_linear(
    design: ArrayLike,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    loss: str | Loss = "quadratic",
    start: ArrayLike | None = None,
) -> Fit:
    """Fit ``y = design @ parameters``, and return a :class:`Fit` with the parameters' covariance.

    Args:
        design: (N, K), with a column for each parameter.
        y: (N,) the observations.
        sigma, loss: As for :func:`least_squares`, which also says what is raised.
        start: (K,) a first guess. Without it, a robust fit starts from the fit of least absolute residuals.

    >>> fit_linear([[1, 0], [1, 1], [1, 2]], [1, 3, 5], sigma=0.1).value.round(6)
    array([1., 2.])
    """
    matrix = inputs.finite(design, "design", (None, None))
    observed = inputs.finite(y, "y", (len(matrix),))
    if start is None:
        start = parameter_covariance(matrix) @ (matrix.T @ observed)
        if (loss if isinstance(loss, Loss) else Loss(loss)).name in ("truncated", "cauchy"):
            start = start + _least_absolute_step(-matrix, observed - matrix @ start)
    return least_squares(
        lambda at: observed - matrix @ at, start, sigma, loss=loss, jacobian=lambda at: -matrix
    )


def gauss_newton_step(jacobian: Array, residuals: Array) -> Array:
    """The step d that minimises ‖residuals + jacobian·d‖."""
    lengths = np.linalg.norm(jacobian, axis=0)
    lengths[lengths == 0] = 1
    return np.asarray(np.linalg.lstsq(jacobian / lengths, -residuals)[0] / lengths)


def _levenberg_marquardt(z: Function, slopes: Function, start: Array) -> tuple[Array, bool]:
    # MINPACK's first step is at most a multiple of the start, which would pin a start near 0 in place.
    size = np.linalg.norm(np.linalg.norm(slopes(start), axis=0) * start)
    reach, calls = max(100, np.linalg.norm(z(start)) / (size or 1)), 500 * (len(start) + 1)
    value, *_, status = optimize.leastsq(
        z, start, Dfun=slopes, full_output=True, ftol=1e-14, xtol=1e-12, maxfev=calls, factor=reach
    )
    # MINPACK stops when χ² no longer falls, with half the digits. The gradient still shows the way.
    last = 1e-4 * float(np.linalg.norm(z(value)))
    for _ in range(10):
        jacobian = inputs.finite(slopes(value), "The Jacobian of the residuals")
        step = gauss_newton_step(jacobian, z(value))
        moved = float(np.linalg.norm(jacobian @ step))
        if not 0 < moved < 0.9 * last:
            break
        value, last = value + step, moved
    return value, status != 5


def _least_absolute_step(jacobian: Array, residuals: Array) -> Array:
    """The step that minimises Σ|residuals + jacobian·d|: the multipliers of the dual linear programme."""
    lengths, size = np.abs(jacobian).max(axis=0), np.abs(residuals).mean()
    if size == 0 or not lengths.all():
        return np.zeros(len(lengths))
    dual = optimize.linprog(residuals / size, A_eq=(jacobian / lengths).T, b_eq=0 * lengths, bounds=(-1, 1))
    return np.asarray(-dual.eqlin.marginals * size / lengths)


def _robust_fit(z: Function, slopes: Function, value: Array, loss: Loss, *, known: bool) -> Fit:
    """Iteratively reweighted least squares, where a step is halved until it lowers the loss."""
    left, scale, converged = z(value), 1.0, False
    for iteration in range(_MOST_STEPS):
        if not known and iteration < 20:  # then held, as a median can flip between two values for ever
            # A fit can pass through as many points as it has parameters, so those say nothing of the noise.
            scale = robust_sigma(np.sort(np.abs(left))[len(value) - 1 :]) or np.abs(left).mean() * 1e-9 or 1.0
        jacobian = slopes(value)
        if loss.name == "absolute":
            step = _least_absolute_step(jacobian, left)
        else:
            roots = np.sqrt(loss.weight(left / scale))
            step = gauss_newton_step(jacobian * roots[:, None], left * roots)
        cost = loss.cost(left / scale).sum()
        while (moved := np.linalg.norm(jacobian @ step) / scale) > _SETTLED:
            if loss.cost((trial := z(value + step)) / scale).sum() < cost:
                value, left = value + step, trial
                break
            step = step / 2
        if converged := not moved > _SETTLED:
            break
    covariance = sandwich_covariance(slopes(value) / scale, left / scale, loss)
    if not (known or left.any()):  # the scale of 1 only stood in for 0
        covariance = np.zeros_like(covariance)
    return Fit(value, covariance, left, float(scale), converged)
