"""Temperature scaling (Guo et al., ICML 2017), and the log loss that it minimises."""

import numpy as np
from scipy import optimize, special

from snellen.contracts.arrays import Array

FLOOR = 1e-15  # a stated 0 counts as this, or one mistake would make the loss infinite
_RANGE = (0.02, 200.0)


def log_losses(probabilities: Array, labels: Array) -> Array:
    """Each case's −ln P(true class), from (N, K) probabilities."""
    return np.asarray(-np.log(np.maximum(probabilities[np.arange(len(labels)), labels], FLOOR)))


def with_temperature(probabilities: Array, temperature: float) -> Array:
    """Probabilities raised to the power 1 / ``temperature`` and normalised: above 1 softens them.

    >>> with_temperature(np.array([[0.9, 0.1]]), 2).round(2)
    array([[0.75, 0.25]])
    """
    return np.asarray(special.softmax(np.log(np.maximum(probabilities, FLOOR)) / temperature, axis=1))


def fit_temperature(probabilities: Array, labels: Array) -> float:
    """The temperature with the least log loss."""
    logits = np.log(np.maximum(probabilities, FLOOR))
    own = logits[np.arange(len(labels)), labels]

    def slope(inverse: float) -> float:  # of the loss, which is convex in 1 / temperature
        return float(np.mean(np.sum(special.softmax(logits * inverse, axis=1) * logits, axis=1) - own))

    softest, sharpest = 1 / _RANGE[1], 1 / _RANGE[0]
    if slope(softest) >= 0 or slope(sharpest) <= 0:
        return _RANGE[1] if slope(softest) >= 0 else _RANGE[0]
    return 1 / float(optimize.brentq(slope, softest, sharpest, xtol=1e-6))
