"""Seeing contamination: the residuals beyond a threshold, against the number that noise alone puts there."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.stats import inputs


class Tail(NamedTuple):
    """``p_value`` is the chance of at least ``beyond`` of the ``total`` if all were unit Gaussians."""

    beyond: int
    total: int
    expected: float
    p_value: float


def gaussian_tail(threshold: float) -> float:
    """The share of a Gaussian that lies more than ``threshold`` standard deviations from its mean."""
    return 2 * float(special.ndtr(-threshold))


def residual_tail(pulls: ArrayLike, threshold: float = 3.0) -> Tail:
    """Whether more residuals lie beyond ±``threshold`` than Gaussian noise would put there.

    Args:
        pulls: N residuals, each divided by its standard deviation.

    Returns:
        A record of the count ``beyond``, the ``total``, the count ``expected``, and the ``p_value`` of at
        least so many under Binomial(N, 2Φ(−threshold)).
    """
    sizes, chance = (
        np.abs(inputs.finite(pulls, "pulls")),
        gaussian_tail(float(inputs.positive(threshold, "threshold"))),
    )
    beyond = int(np.sum(sizes > threshold))
    p_value = float(special.bdtrc(beyond - 1, sizes.size, chance)) if beyond else 1.0
    return Tail(beyond, sizes.size, sizes.size * chance, p_value)
