"""Scenes with a known answer: of unequal size and difficulty, with Gaussian or heavy-tailed errors."""

import math

import numpy as np

from snellen import stats


def errors(rng, law, shape):
    """Of mean 0 and variance 1."""
    if law == "Gaussian":
        return rng.standard_normal(shape)
    return rng.standard_t(int(law[1:]), shape) * math.sqrt(1 - 2 / int(law[1:]))


def mean_size(law):
    """The mean absolute value of those errors."""
    if law == "Gaussian":
        return math.sqrt(2 / math.pi)
    n = int(law[1:])
    return math.sqrt((n - 2) / math.pi) * math.gamma((n - 1) / 2) / math.gamma(n / 2)


def sizes(rng, scenes, points, uneven=20):
    """``points`` on average and at least 1, the largest up to ``uneven`` times the smallest."""
    half = math.log(uneven) / 2 + 1e-9
    own = points * half / math.sinh(half) * np.exp(rng.uniform(-half, half, scenes))
    return np.maximum(own + rng.random(scenes), 1).astype(int)


def difficulties(rng, scenes, spread=0.3):
    """Factors on each scene's errors, whose mean square is 1."""
    return np.exp(spread * rng.standard_normal(scenes) - spread**2)


def unit_mean(rng, shape, spread):
    """Log-normal factors whose mean is 1."""
    return np.exp(spread * rng.standard_normal(shape) - spread**2 / 2)


def own_rates(rng, scenes, rate, correlation):
    """Each scene's rate, such that two of its trials have this correlation."""
    if not correlation:
        return np.full(scenes, rate)
    return rng.beta(rate * (1 / correlation - 1), (1 - rate) * (1 / correlation - 1), scenes)


def totals(values, counts):
    return np.add.reduceat(values, np.cumsum(counts) - counts)


def exact_width(rate, trials):
    """The oracle for a rate: the width of the exact interval from so many independent trials."""
    low, high = stats.clopper_pearson(rate * trials, trials)
    return high - low


def clustered_width(rate, trials, correlation, pooled=False):
    """The same for an oracle that knows the correlation of the ``trials`` within each scene."""
    weights = trials / trials.sum() if pooled else np.full(len(trials), 1 / len(trials))
    return exact_width(rate, 1 / np.sum(weights**2 * (1 + (trials - 1) * correlation) / trials))


def count_width(events, scenes, spread):
    """The oracle for the mean of Poisson counts, whose own means are ``events`` times ``unit_mean``."""
    dispersion = 1 + events * math.expm1(spread**2)
    return exact_width(events * scenes / dispersion / 1e9, 1e9) * 1e9 * dispersion / scenes


def if_rare(rate, units):
    """The stated cause of a wide interval, where under five of the units are expected to have the rarer outcome."""
    cause = "an outcome is so rare that the interval must allow for a case or a group of a kind that the sample lacks"
    return cause * bool(min(rate, 1 - rate) * units < 5)
