"""Bayes' rule, and the likelihoods of bits and of counts."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs


def posterior(priors: ArrayLike, likelihoods: ArrayLike, *, log: bool = False) -> Array:
    """The probability of each hypothesis, along the last axis, given the evidence.

    Args:
        priors: Weights of hypotheses that exclude one another and cover every case.
        likelihoods: The probability, or the density, of the evidence under each.
        log: Whether ``likelihoods`` are logarithms, as they must be for much evidence.

    >>> posterior([0.01, 0.99], [0.9, 0.1]).round(4)
    array([0.0833, 0.9167])
    """
    weights = inputs.positive(priors, "A prior", or_zero=True)
    given = (
        np.asarray(likelihoods, float) if log else inputs.positive(likelihoods, "A likelihood", or_zero=True)
    )
    if not (weights.ndim and given.ndim) or weights.shape[-1] != given.shape[-1]:
        raise UsageError("Give one prior and one likelihood for each hypothesis, the alternatives included.")
    with np.errstate(divide="ignore"):
        joint = np.log(weights) + (given if log else np.log(given))
    if not np.isfinite(joint.max(axis=-1)).all():
        raise UsageError("The evidence is impossible, or undefined, under every hypothesis.")
    return np.asarray(special.softmax(joint, axis=-1))


def binary_log_likelihood(bits: ArrayLike, probabilities: ArrayLike) -> Array:
    """ln P of independent ``bits``, summed along the last axis, where ``probabilities`` gives each one's chance of 1.

    >>> round(float(binary_log_likelihood([0, 1, 0, 1], [0.1, 0.2, 0.05, 0.9])), 5)
    -1.87145
    """
    x, p = inputs.chances(bits, "A bit"), inputs.chances(probabilities, "A probability")
    total: Array = np.atleast_1d(special.xlogy(x, p) + special.xlog1py(1 - x, -p)).sum(axis=-1)
    return total


def poisson_log_likelihood(counts: ArrayLike, expected: ArrayLike) -> Array:
    """ln P of independent Poisson ``counts``, along the last axis, given their ``expected`` counts."""
    h = inputs.positive(counts, "A count", or_zero=True)
    mean = inputs.positive(expected, "An expected count", or_zero=True)
    total: Array = np.atleast_1d(special.xlogy(h, mean) - mean - special.gammaln(h + 1)).sum(axis=-1)
    return total
