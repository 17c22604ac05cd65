"""Homographies, rigid motions and epipolar geometry from point pairs (x_a, y_a, x_b, y_b)."""

import contextlib
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from snellen import Array, Estimate, stats
from snellen.data import problems
from snellen_plugins.estimators.answers import or_nothing

Geometry = problems.Translation | problems.Rigid | problems.Homography | problems.Fundamental

# The entries that are each problem's parameters. A rigid motion's last row is exact, and its angle takes two.
_RIGID, _HOMOGRAPHY, _FUNDAMENTAL = (
    np.eye(9)[list(own)] for own in ((0, 2, 5), range(8), problems.Fundamental.entries)
)


def as_parameters(geometry: Geometry, matrix: Array, covariance: Array) -> Estimate:
    """A matrix with the (9, 9) covariance of its entries, as the problem's minimal parameters."""
    value, entries = geometry.value(matrix), matrix.ravel()
    if isinstance(geometry, problems.Translation):
        slopes = _RIGID[1:]
    elif isinstance(geometry, problems.Rigid):
        slopes = _RIGID.copy()
        slopes[0, 0], slopes[0, 3] = -entries[3], entries[0]
    else:
        slopes, unit = (
            (_HOMOGRAPHY.copy(), 8) if isinstance(geometry, problems.Homography) else (_FUNDAMENTAL.copy(), 7)
        )
        slopes[:, unit] = -value
        slopes /= entries[unit]
    stated = slopes.dot(covariance).dot(slopes.T)
    return Estimate(value, (stated + stated.T) * 0.5)


class Registration:
    """What follows from an estimate of a mapping between two images."""

    geometry: Geometry

    def matrix(self, estimate: Estimate) -> Array:
        """The estimate as a 3×3 matrix."""
        if not estimate.value.size:
            raise stats.Undetermined("The estimate is empty: the data did not settle the fit.")
        return self.geometry.matrix(estimate.value)


class Mapping(Registration):
    def error_at(self, estimate: Estimate, xy: ArrayLike) -> Array:
        """The (N, 2, 2) covariance of the places to which ``estimate`` takes any (N, 2) points."""
        matrix, slopes = self.matrix(estimate), stats.jacobian(self.geometry.matrix, estimate.value)
        return stats.transfer_covariance(matrix, slopes @ np.asarray(estimate.covariance) @ slopes.T, xy)


class _PairFit(Registration):
    _fit: Callable[..., stats.TwoViewFit]

    def __init__(self, robust: bool = True, seed: int | None = 0) -> None:
        self.robust, self.seed = robust, seed
        with contextlib.suppress(stats.Undetermined):  # so that it compiles outside the time limit of a call
            self._fit(*np.random.default_rng(0).random((2, 9, 2)), 1.0, robust=False)

    @property
    def problem(self) -> str:
        return self.geometry.name

    @or_nothing
    def estimate(self, measurements: ArrayLike, sigma: float | None = None) -> Estimate:
        pairs = stats.finite(measurements, "The pairs (x_a, y_a, x_b, y_b)", (None, 4))
        fit = self._fit(pairs[:, :2], pairs[:, 2:], sigma, robust=self.robust, seed=self.seed)
        return as_parameters(self.geometry, fit.matrix, fit.covariance)


class HomographyFit(_PairFit, Mapping):
    """The homography with the least Sampson distance, allowing for noise in both images.

    Args:
        robust: Whether to find and leave out wrong pairs.
        seed: Of the random samples.
    """

    geometry, _fit = problems.Homography(), staticmethod(stats.fit_homography)


class RigidFit(_PairFit, Mapping):
    """The rotation and translation with the least squared distance.

    Args:
        robust: Whether to find and leave out wrong pairs.
        seed: Of the random samples.
    """

    geometry, _fit = problems.Rigid(), staticmethod(stats.fit_rigid)


class EpipolarFit(_PairFit):
    """The fundamental matrix with the least Sampson distance, for cameras roughly side by side.

    ``snellen.stats.fit_fundamental`` is the same fit for any two cameras.

    Args:
        robust: Whether to find and leave out wrong pairs.
        seed: Of the random samples.
    """

    geometry, _fit = problems.Fundamental(), staticmethod(stats.fit_fundamental)
