"""How much a code's components repeat one another.

Both measures depend on the number of samples, so an interval is for their mean over samples of this size.
"""

import math

import numpy as np
from scipy import special

from snellen import Array, stats, study
from snellen.kinds.representation.stability.signal_to_noise import Jackknife, wavering
from snellen.stats.probabilities.reliability import equal_count_bins

CORRELATION = study.Metric(
    "correlation", "The mean absolute correlation of two components, over inputs.", "", "lower", 0.02
)
NOISE_CORRELATION = study.Metric(
    "noise_correlation", "The mean absolute correlation of two components' errors.", "", "lower", 0.02
)
DEPENDENT = study.Metric(
    "dependent_pairs", "The pairs of components that fail a test of independence at 1%.", "fraction", "lower"
)

_SIGNIFICANCE = 0.01
_EXPECTED = 5  # samples in a cell of the test's table


def correlations(samples: Array) -> Array:
    """The absolute correlations between the columns."""
    return np.asarray(_correlations(samples, np.ones((1, len(samples))))[0])


def _products(samples: Array, weights: Array) -> Array:
    """(rows of weights, columns, columns) sums of products, where the weights are mostly 1."""
    whole = samples.T @ samples
    return np.array([whole - (dropped := samples[row == 0]).T @ dropped for row in weights])


def _correlations(samples: Array, weights: Array) -> Array:
    centred = samples - samples.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    sums = weights @ centred / np.sqrt(np.maximum(weights.sum(axis=1, keepdims=True), 1))
    products = _products(centred, weights) - sums[:, :, None] * sums[:, None]
    lengths = np.sqrt(np.maximum(np.diagonal(products, axis1=1, axis2=2), 1e-12))
    return np.asarray(np.minimum(np.abs(products) / lengths[:, :, None] / lengths[:, None], 1))


def _crowding(samples: Array, weights: Array) -> float:
    """How many samples are worth one in a product of two independent columns, as a scene's are alike."""
    members = 1 - weights[1:]
    sizes = members.sum(axis=1)
    if len(sizes) in (1, len(samples)):
        return 1.0
    centred = samples - samples.mean(axis=0)
    total, between = np.square(centred).sum(axis=0), np.square(members @ centred).T @ (1 / sizes)
    within = (total - between) / (len(samples) - len(sizes))
    varying = total > 0
    alike = np.mean(1 - within[varying] / (total[varying] / (len(samples) - 1))) if varying.any() else 0
    return float(1 + (sizes @ sizes / len(samples) - 1) * max(alike, 0) ** 2)


def mean_correlation(samples: Array, scenes: Array, noise: float | None = None) -> study.Figure:
    """The mean absolute correlation of two columns, which are errors if they are those at a level of ``noise``.

    Chance is its value for independent Gaussian columns.
    """
    jackknife, (first, second) = Jackknife(scenes), np.triu_indices(samples.shape[1], 1)
    means = _correlations(samples, jackknife.weights)[:, first, second].mean(axis=1)
    count, value, n = max(2.0, len(samples) / _crowding(samples, jackknife.weights)), means[0], jackknife.n
    chance = math.exp(math.lgamma((count - 1) / 2) - math.lgamma(count / 2)) / math.sqrt(math.pi)
    # A few scenes show too little scatter in a correlation.
    half = jackknife.margin(means[1:]) * n / (n - 1) if n > 1 else math.nan
    if n > 1 and len(samples) < 4:  # any two samples correlate fully, so leaving one out shows nothing
        half = 1.0
    low, high = np.clip([value - half, value + half], 0, 1)
    metric, condition = (CORRELATION, {}) if noise is None else (NOISE_CORRELATION, {"noise": noise})
    return jackknife.figure(metric, value, low, high, means[1:], condition=condition, chance=chance)


def dependent_pairs(samples: Array, scenes: Array) -> study.Figure:
    """The share of the pairs of columns that fail a χ² test of independence, on a table of their quantiles.

    The statistic is divided by the number of samples that are worth one (Rao & Scott 1981).
    """
    jackknife = Jackknife(scenes)
    weights, columns = jackknife.weights, samples.shape[1]
    bins = int(np.clip(math.sqrt(len(samples) / _crowding(samples, weights) / _EXPECTED), 2, 10))
    groups = np.column_stack([equal_count_bins(column, bins) for column in samples.T])
    cells = (groups[:, :, None] == np.arange(bins)).reshape(len(samples), -1).astype(float)
    margins = np.maximum(weights @ cells, 1)
    terms = _products(cells, weights) ** 2 / margins[:, :, None] / margins[:, None]
    first, second = np.triu_indices(columns, 1)
    sums = terms.reshape(-1, columns, bins, columns, bins).sum(axis=(2, 4))[:, first, second]
    squares = np.maximum(sums - 1, 0) * weights.sum(axis=1, keepdims=True) / _crowding(cells, weights)
    freedom = np.maximum(groups.max(axis=0)[first] * groups.max(axis=0)[second], 1)
    beyond = np.sqrt(squares) - np.sqrt(special.chdtri(freedom, _SIGNIFICANCE))  # about unit Gaussians
    share, low, high = float(np.mean(beyond[0] > 0)), math.nan, math.nan
    if (
        jackknife.n > 1
    ):  # The pairs may pass or fail one by one, or those near the limit may all move together.
        low, high = stats.clopper_pearson(share * len(first), len(first))
        together = beyond[1:] @ special.softmax(-0.5 * beyond[0] ** 2)
        common, reach = max(float(jackknife.error(together)), 1e-9), jackknife.margin(together)
        least, most = (float(special.ndtr((beyond[0] + shift) / common).mean()) for shift in (-reach, reach))
        low, high = min(low, least), max(high, most)
    without = beyond[1:] @ wavering(beyond[0]) / len(first)
    return jackknife.figure(DEPENDENT, share, low, high, without, chance=_SIGNIFICANCE)
