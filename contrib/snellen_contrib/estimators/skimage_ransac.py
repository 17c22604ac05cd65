"""scikit-image's RANSAC."""

import math

import numpy as np
from numpy.typing import ArrayLike
from skimage import measure, transform

from snellen import Estimate
from snellen.data import problems

# Each problem's model, its sample size, and its residual's standard deviation at unit noise.
_MODELS = {
    "homography": (transform.ProjectiveTransform, 4, math.sqrt(2)),
    "rigid": (transform.EuclideanTransform, 2, math.sqrt(2)),
    "fundamental": (transform.FundamentalMatrixTransform, 8, 1.0),
}


class Ransac:
    """``skimage.measure.ransac`` on point pairs. It states no covariance.

    Args:
        problem: homography, rigid or fundamental.
        threshold: The largest residual of an inlier, in its standard deviations.
        trials: The most random samples.
        confidence: That some sample was free of outliers, at which it stops.
        seed: Of the random samples.
    """

    def __init__(
        self,
        problem: str = "homography",
        threshold: float = 3.44,
        trials: int = 100,
        confidence: float = 0.995,
        seed: int | None = 0,
    ) -> None:
        if problem not in _MODELS or not (threshold > 0 and trials > 0 and 0 < confidence <= 1):
            raise ValueError(
                f"problem must be one of {', '.join(_MODELS)}, threshold and trials above 0, and confidence "
                "from 0 to 1"
            )
        self.problem, self.threshold, self.trials = problem, threshold, trials
        self.confidence, self.seed = confidence, seed

    def estimate(self, measurements: ArrayLike, sigma: float) -> Estimate:
        pairs, (kind, sample, spread) = np.asarray(measurements, float), _MODELS[self.problem]
        if len(pairs) <= sample:
            return Estimate([])
        model, _ = measure.ransac(
            (pairs[:, :2], pairs[:, 2:]),
            kind,
            sample,
            self.threshold * spread * sigma,
            max_trials=self.trials,
            stop_probability=self.confidence,
            rng=self.seed,
        )
        if not model or not np.isfinite(model.params).all():
            return Estimate([])
        geometries = problems.Homography(), problems.Rigid(), problems.Fundamental()
        return Estimate(next(g for g in geometries if g.name == self.problem).value(model.params))
