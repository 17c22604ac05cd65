"""Straight lines y = intercept + slope·x, by a loss or by Hough voting."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from snellen import Array, Estimate, UsageError, stats
from snellen.stats.inputs import finite, positive
from snellen_plugins.estimators.answers import or_nothing

_MOST_CELLS = 1024  # along each axis of the accumulator
_VOTERS = 1024  # points that vote at a time


def _points(measurements: ArrayLike) -> Array:
    return finite(measurements, "The points (x, y)", (None, 2))


def _fit(points: Array, sigma: float | None, loss: stats.Loss, start: Array | None = None) -> Estimate:
    design = np.column_stack([np.ones(len(points)), points[:, 0]])
    fit = stats.fit_linear(design, points[:, 1], sigma, loss=loss, start=start)
    return Estimate(fit.value, fit.covariance)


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
        return _fit(_points(measurements), sigma, self._loss)


def hough_votes(points: Array, angles: Array, cell: float) -> tuple[Array, Array]:
    """The (angles, distances) votes for the lines x·cos θ + y·sin θ = ρ, and the ρ of each cell."""
    reach = math.ceil(np.hypot(*points.T).max() / cell)
    normals, width = np.array([np.cos(angles), np.sin(angles)]) / cell, 2 * reach + 1
    votes = np.zeros(len(angles) * width, int)
    for first in range(0, len(points), _VOTERS):
        cells = np.rint(points[first : first + _VOTERS] @ normals).astype(int) + reach
        votes += np.bincount((cells + width * np.arange(len(angles))).ravel(), minlength=len(votes))
    return votes.reshape(len(angles), width), cell * np.arange(-reach, reach + 1)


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
        if len(points) < 3 or not np.ptp(points[:, 0]):
            return Estimate([])
        # x and y may have different units, so both are brought to one spread before the vote.
        centre = np.median(points, axis=0)
        spread = np.maximum(
            np.quantile(np.abs(points - centre), 0.9, axis=0), [1e-3 * np.ptp(points[:, 0]), noise]
        )
        scaled = (points - centre) / spread
        cell = max(self.cell * noise / spread[1], 8 / _MOST_CELLS)
        count = min(_MOST_CELLS, max(16, math.ceil(np.pi / cell)))
        angles = (np.arange(count) + 0.5) * np.pi / count
        votes, distances = hough_votes(scaled[np.hypot(*scaled.T) <= 4], angles, cell)
        smoothed = ndimage.correlate1d(votes, [1, 2, 1], axis=1, mode="constant")  # a line may straddle cells
        row, column = np.unravel_index(smoothed.argmax(), votes.shape)
        slope = -spread[1] / spread[0] / math.tan(angles[row])
        height = centre[1] + spread[1] * distances[column] / math.sin(angles[row])
        start = np.array([height - slope * centre[0], slope])
        wide = _fit(points, max(noise, cell * spread[1] / 2), stats.Loss("truncated", 4), start)
        return _fit(points, noise, stats.Loss("truncated"), wide.value)
