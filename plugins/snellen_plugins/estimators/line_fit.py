"""Straight lines y = intercept + slope·x, by a loss or by Hough voting.

Any two points lie on a line, so the robust fits give no estimate if only two points agree.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from snellen import Array, Estimate, UsageError, stats
from snellen.stats import finite, positive
from snellen_plugins.estimators.answers import or_nothing
from snellen_plugins.estimators.line_search import ABSOLUTE, CAUCHY, TRUNCATED, hough_votes, reweighted

_MOST_CELLS = 1024  # along each axis of the accumulator
_FURTHEST = 4.0  # spreads from the centre, beyond which a point has no vote
_REWEIGHTED = {"truncated": TRUNCATED, "cauchy": CAUCHY}
_START_STEPS, _MOST_STEPS = 50, 200
_TRUNCATED = stats.Loss("truncated")


def _points(measurements: ArrayLike) -> Array:
    return finite(measurements, "The points (x, y)", (None, 2))


def _design(x: Array) -> Array:
    return np.array([np.ones_like(x), x]).T


def _least_squares(x: Array, y: Array) -> tuple[tuple[float, float], Array]:
    """The line, and its covariance at unit noise."""
    count = len(x)
    centre, height = float(x.sum()) / max(count, 1), float(y.sum()) / max(count, 1)
    places = x - centre
    spread = float(places @ places)
    if not spread > count * (1e-11 * centre) ** 2:
        raise stats.Undetermined("The points do not determine a line.")
    slope, shared = float(places @ (y - height)) / spread, -centre / spread
    return (height - slope * centre, slope), np.array(
        [[1 / count - shared * centre, shared], [shared, 1 / spread]]
    )


def _robust(x: Array, y: Array, sigma: float, loss: stats.Loss, start: tuple[float, float]) -> Estimate:
    line = reweighted(x, y, start, _REWEIGHTED[loss.name], loss.width * sigma, _MOST_STEPS)
    residuals = (y - line[0] - line[1] * x) / sigma
    return Estimate(line, stats.sandwich_covariance(_design(x) / sigma, residuals, loss))


class LineFit:
    """The line with the least total loss. A robust loss states the sandwich covariance.

    Args:
        loss: quadratic, truncated, absolute (for two-sided exponential noise) or cauchy.
        width: Of the truncated or Cauchy loss, in standard deviations; by default 3 and 2.385.
    """

    problem = "line"

    def __init__(self, loss: str = "quadratic", width: float | None = None) -> None:
        self.loss, self.width = loss, width
        self._loss = stats.Loss(loss, width)

    @or_nothing
    def estimate(self, measurements: ArrayLike, sigma: float | None = None) -> Estimate:
        (x, y), loss, start = _points(measurements).T.copy(), self._loss, None
        line, covariance = _least_squares(x, y)
        noise = None if sigma is None else positive(sigma, "sigma")
        one_level = noise is not None and not noise.ndim
        if loss.name == "quadratic" and noise is not None and one_level:
            return Estimate(line, covariance * noise**2)
        if loss.name in _REWEIGHTED:  # these have local minima, so they start from the least absolute line
            size = float(np.abs(y - line[0] - line[1] * x).mean())
            start = reweighted(x, y, line, ABSOLUTE, 1e-6 * size, _START_STEPS) if size else line
            if sigma is not None and one_level and len(x) > 2:
                return _robust(x, y, float(sigma), loss, start)
        fit = stats.fit_linear(_design(x), y, sigma, loss=loss, start=start)
        return Estimate(fit.value, fit.covariance)


class HoughLine:
    """The line with the most votes, refined under the truncated loss, which gives its covariance.

    Args:
        cell: The accumulator's step in distance, in standard deviations. It grows if the points span
            more than 1,024 cells.
    """

    problem = "line"

    def __init__(self, cell: float = 1.5) -> None:
        if not 0 < cell < math.inf:
            raise UsageError("cell must be above 0")
        self.cell = cell

    @or_nothing
    def estimate(self, measurements: ArrayLike, sigma: float) -> Estimate:
        points, noise = _points(measurements), float(positive(sigma, "sigma"))
        x, y = columns = points.T.copy()
        ordered, count = np.sort(columns), len(points)
        if count < 3 or ordered[0, 0] == ordered[0, -1]:
            return Estimate([])
        # x and y may have different units, so both are brought to one spread before the vote.
        centre = ordered[:, count // 2, None]
        offsets = columns - centre
        wide, high = np.sort(np.abs(offsets))[:, round(0.9 * (count - 1))].tolist()
        wide, high = max(wide, 1e-3 * (ordered[0, -1] - ordered[0, 0])), max(high, noise)
        cell = max(self.cell * noise / high, 8 / _MOST_CELLS)
        turns = min(_MOST_CELLS, max(16, math.ceil(np.pi / cell)))
        angles = np.arange(0.5, turns) * (np.pi / turns)
        scaled = offsets.T / [wide, high]
        votes, distances = hough_votes(scaled[np.vecdot(scaled, scaled) <= _FURTHEST**2], angles, cell)
        pooled = ndimage.correlate1d(votes, [1, 2, 1], mode="constant")  # as a line may straddle cells
        row, column = divmod(int(pooled.argmax()), len(distances))
        slope = -high / wide / math.tan(angles[row])
        start = centre[1, 0] + high * distances[column] / math.sin(angles[row]) - slope * centre[0, 0], slope
        rough = reweighted(x, y, start, TRUNCATED, 4 * max(noise, cell * high / 2), _MOST_STEPS)
        return _robust(x, y, noise, _TRUNCATED, rough)
