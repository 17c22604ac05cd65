"""Noise of several laws, all with mean 0 and variance 1, and outliers."""

import math

import numpy as np

from snellen import Array
from snellen.studies.estimator.information import Case

CORRELATION = 0.5
LAWS = {
    "gaussian": "independent Gaussian noise",
    "skewed": "skewed noise",
    "heavy-tailed": "heavy-tailed noise",
    "correlated": "correlated noise",
}

_LEAST_REACH = 50  # of outliers from the middle of a column, in standard deviations


def unit_noise(law: str, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    if law == "skewed":
        return rng.exponential(size=shape) - 1
    if law == "heavy-tailed":
        return rng.laplace(scale=math.sqrt(0.5), size=shape)
    noise = rng.standard_normal(shape)
    if law == "correlated":  # each row with the one before; in a lone row, each column
        series = noise if shape[0] > 1 else noise.T
        for index in range(1, len(series)):
            series[index] = CORRELATION * series[index - 1] + math.sqrt(1 - CORRELATION**2) * series[index]
    return noise


def corrupt(
    case: Case, noise: float, law: str, outliers: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The case's rows with noise, and which are good. The others are uniform over each noisy column's range."""
    clean = case.rows[:, case.noisy]
    values = clean + noise * unit_noise(law, (len(clean), len(case.noisy)), rng)
    good = rng.permutation(len(clean)) >= round(outliers * len(clean))
    middle = (clean.max(axis=0) + clean.min(axis=0)) / 2
    reach = np.maximum(np.ptp(clean, axis=0) / 2, _LEAST_REACH * noise)
    rows = case.rows.copy()
    rows[:, case.noisy] = np.where(good[:, None], values, middle + reach * rng.uniform(-1, 1, clean.shape))
    return rows, good
