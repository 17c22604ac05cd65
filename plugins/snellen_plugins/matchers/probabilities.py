"""The chance that a match lies within 3 px of the truth, by logistic regression on what the matcher saw.

The coefficients were fitted to synthetic scenes by tests/benchmarks/matcher_fit.py. The evidence is taken
over all the mutual pairs, so a match's probability does not depend on the thresholds.
"""

import numpy as np
from scipy import special

from snellen import Array
from snellen_plugins.matchers import neighbourhoods

CORNER = np.array([-6.58, -1.58, 0.71, 1.99, 5.32, 3.83, -0.29])
DESCRIPTOR = np.array([3.8, -7.0, 4.67, 4.18, 2.71])

_FLOOR = 0.01  # a correlation this near to 1 is as good as any
_WEAKEST_RIVAL = 0.3  # a correlation this low is as good as no rival


def corner_evidence(xy_a: Array, xy_b: Array, score: Array, rival: Array) -> Array:
    """(N, 7) a constant, the correlations of a pair and of its best rival, and its neighbours' support."""
    gradients = neighbourhoods.disparity_gradients(xy_a, xy_b)
    return np.column_stack(
        [
            np.ones(len(score)),
            np.log(1 + _FLOOR - score),
            np.log(1 + _FLOOR - np.maximum(rival, _WEAKEST_RIVAL)),
            *(np.sqrt(neighbourhoods.support(gradients, limit)) for limit in (0.1, 0.5)),
            *_affine_support(xy_a, xy_b, (3, 12)),
        ]
    )


def descriptor_evidence(xy_a: Array, xy_b: Array, ratio: Array) -> Array:
    """(N, 5) a constant, the distance ratio, and the support of a pair's neighbours within three distances."""
    shares = _affine_support(xy_a, xy_b, (1.5, 3, 12))
    return np.column_stack([np.ones(len(ratio)), np.maximum(ratio, 0.4), *shares])


def _affine_support(xy_a: Array, xy_b: Array, distances: tuple[float, ...]) -> list[Array]:
    misses = neighbourhoods.affine_misses(xy_a, xy_b)
    return [np.sqrt((misses <= pixels).mean(axis=1)) for pixels in distances]


def probability(evidence: Array, coefficients: Array) -> Array:
    return np.asarray(special.expit(evidence @ coefficients))
