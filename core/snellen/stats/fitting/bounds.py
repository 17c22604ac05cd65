"""The Cramér–Rao bound: the least covariance that any unbiased estimate can have."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array

# With less noise than this, in counts, rounding is not like added noise, and no bound is given.
LEAST_NOISE = 0.5


def pixel_information(mean: ArrayLike, sigma: float | Array, white: float, gain: float = 0.0) -> Array:
    """The Fisher information about each pixel's ``mean`` once noise is added, rounded, and clipped.

    Rounding adds 1/12 to the variance. Clipping at 0 and ``white`` censors the Gaussian, which leaves
    the share Φ(b) − Φ(a) + aφ(a) − bφ(b) + φ(a)²/Φ(a) + φ(b)²/Φ(−b) of the information, where a and b
    are the standardised limits. Shot noise of ``gain`` counts for each electron adds gain × mean.

    Args:
        mean: Noise-free grey levels, in any shape.
        sigma: The added Gaussian noise's standard deviation, in grey levels.

    Returns:
        The information in the shape of ``mean``, in 1/grey levels². It is NaN where the noise is below half a
        grey level, as rounding is then no longer like noise.
    """
    means = np.asarray(mean, float)
    added = sigma**2 + gain * np.maximum(means, 0)
    variance = np.where(added < LEAST_NOISE**2, math.nan, added + 1 / 12)
    share = np.ones(means.shape)
    for margin in (means - 0.5, white - 0.5 - means):
        z = -margin / np.sqrt(variance)
        near = z > -6
        z = np.minimum(z[near], 30)
        density, beyond = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi), special.ndtr(z)
        share[near] += z * density + density**2 / beyond - beyond
    return np.asarray(np.maximum(share, 0) / variance)


def cramer_rao(derivatives: Array, information: Array, wanted: int) -> Array:
    """The Cramér–Rao bound on the first ``wanted`` parameters, when all the others are unknown too.

    Args:
        derivatives: (..., parameters, samples) of the noise-free signal.
        information: (..., samples) each sample's Fisher information: 1/σ² for plain Gaussian noise.

    Returns:
        (..., wanted, wanted) covariances, NaN where the wanted parameters cannot be measured.
    """
    fisher = (derivatives * information[..., None, :]) @ derivatives.swapaxes(-1, -2)
    bound = np.full((*fisher.shape[:-2], wanted, wanted), math.nan)
    size = np.sqrt(np.diagonal(fisher, axis1=-2, axis2=-1))
    size = np.where(size > 0, size, 1)
    scaling = size[..., :, None] * size[..., None, :]
    scaled = np.nan_to_num(fisher / scaling)
    # A pseudo-inverse, as nuisance parameters may be redundant: a blob's width and its blur, for one.
    inverse = np.linalg.pinv(scaled[..., wanted:, wanted:], rtol=1e-10, hermitian=True)
    left = (
        scaled[..., :wanted, :wanted]
        - scaled[..., :wanted, wanted:] @ inverse @ scaled[..., wanted:, :wanted]
    )
    measurable = np.linalg.eigvalsh(left)[..., 0] > 1e-9
    bound[measurable] = np.linalg.inv(left[measurable])
    return np.asarray(bound / scaling[..., :wanted, :wanted])
