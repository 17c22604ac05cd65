"""Scenes with a known answer: of unequal size and difficulty, with Gaussian or heavy-tailed errors."""

import numpy as np

from snellen import stats

LAWS = ("Gaussian", "t3")
SCENES = (5, 10, 30)


def errors(rng, law, shape):
    """Of mean 0 and variance 1."""
    return rng.standard_normal(shape) if law == "Gaussian" else rng.standard_t(3, shape) / np.sqrt(3)


def sizes(rng, scenes, points):
    """About ``points`` on average, the largest up to 20 times the smallest."""
    return np.ceil(points / 1.42 * np.exp(rng.uniform(-1.5, 1.5, scenes))).astype(int)


def difficulties(rng, scenes, spread=0.3):
    """Factors on each scene's errors, whose mean square is 1."""
    return np.exp(spread * rng.standard_normal(scenes) - spread**2)


def own_rates(rng, scenes, rate, correlation):
    """Each scene's rate, such that two of its trials have this correlation."""
    if not correlation:
        return np.full(scenes, rate)
    return rng.beta(rate * (1 / correlation - 1), (1 - rate) * (1 / correlation - 1), scenes)


def totals(values, counts):
    return np.add.reduceat(values, np.cumsum(counts) - counts)


def exact_width(rate, trials):
    """The oracle for a rate: the width of the exact interval from so many independent trials."""
    return np.ptp(stats.clopper_pearson(rate * trials, trials))
