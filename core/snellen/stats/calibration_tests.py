"""Tests of the hypothesis that stated probabilities are honest, for independent cases."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats.probabilities.reliability import BINS, equal_count_bins

_CLIP = 1e-6
_LEAST_VARIANCE = 5  # of a bin's count, for the chi-square law to hold


class CalibrationTests(NamedTuple):
    """Failing to reject is no proof of honesty: that takes :func:`calibration_error`'s interval.

    Attributes:
        plain_error: The usual expected calibration error, which sampling noise inflates.
        plain_error_if_honest: Its mean for an honest forecaster with the same stated probabilities.
        squared_error: The debiased squared error, which has mean 0 under honesty.
        statistic: The sum over bins of the squared excess of successes over its variance.
        p_value: From the chi-square law with a degree for each bin, or simulated where that would not hold.
        spiegelhalter: A statistic without bins, which is standard normal under honesty.
    """

    plain_error: float
    plain_error_if_honest: float
    squared_error: float
    statistic: float
    p_value: float
    simulated_p_value: float
    spiegelhalter: float


def calibration_tests(
    probability: ArrayLike, correct: ArrayLike, bins: int = BINS, draws: int = 199, seed: int = 0
) -> CalibrationTests:
    """Test whether independent cases come true as often as was stated.

    Args:
        probability, correct: (N,) each case's stated probability, and whether it came true.
        bins: The most bins. Each holds about as many cases as the others.
        draws, seed: The number of simulations of a forecaster whose probabilities are right, and their seed.
    """
    stated = np.clip(np.asarray(probability, float), _CLIP, 1 - _CLIP)
    residuals, group = np.asarray(correct, float) - stated, equal_count_bins(stated, bins)
    counts, excess = np.bincount(group), np.bincount(group, residuals)
    variances = np.bincount(group, stated * (1 - stated))
    rng = np.random.default_rng(seed)
    honest = np.array([np.bincount(group, (rng.random(len(stated)) < stated) - stated) for _ in range(draws)])

    statistic = float(np.sum(excess**2 / variances))
    simulated = (1 + int(np.sum(np.sum(honest**2 / variances, axis=1) >= statistic))) / (draws + 1)
    products = (excess**2 - np.bincount(group, residuals**2)) / np.maximum(counts - 1, 1)
    slope = 1 - 2 * stated
    spread = float(np.sqrt(np.sum(slope**2 * stated * (1 - stated))))
    return CalibrationTests(
        float(np.abs(excess).sum() / len(stated)),
        float(np.abs(honest).sum(axis=1).mean() / len(stated)),
        float(products.sum() / len(stated)),
        statistic,
        simulated if variances.min() < _LEAST_VARIANCE else float(special.chdtrc(len(counts), statistic)),
        simulated,
        float(residuals @ slope) / spread if spread else np.nan,
    )


def randomised_transform(probabilities: Array, labels: Array, seed: int = 0) -> Array:
    """A value for each case, which is uniform from 0 to 1 if its (N, K) ``probabilities`` are honest.

    Args:
        labels: (N,) each case's true class, numbered from 0.
        seed: For the random place within that class's probability.
    """
    rows = np.arange(len(labels))
    own = probabilities[rows, labels]
    below = probabilities.cumsum(axis=1)[rows, labels] - own
    return np.asarray(below + np.random.default_rng(seed).random(len(labels)) * own)
