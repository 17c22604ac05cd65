"""Chessboard camera calibration."""

from numpy.typing import ArrayLike

from snellen import Estimate, stats
from snellen_plugins.estimators.answers import or_nothing


class Calibrate:
    """Focal lengths, principal point and lens distortion from rows of (view, X, Y, x, y).

    ``snellen.stats.calibrate_camera`` is the same fit, and gives the poses and residuals too.
    """

    problem = "calibration"

    @or_nothing
    def estimate(self, measurements: ArrayLike, sigma: float | None = None) -> Estimate:
        fit = stats.calibrate_camera(measurements, sigma)
        return Estimate(fit.value, fit.covariance)
