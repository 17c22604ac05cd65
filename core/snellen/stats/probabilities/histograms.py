"""Comparing histograms of counts, and testing two variables for independence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs
from snellen.stats.probabilities.reliability import equal_count_bins


class ChiSquare(NamedTuple):
    """A ``statistic`` that follows the χ² law with these ``degrees_of_freedom`` if there is no difference.

    ``p_value`` is the chance of a larger one.
    """

    statistic: float
    degrees_of_freedom: int
    p_value: float

    @classmethod
    def of(cls, statistic: float, freedom: int) -> "ChiSquare":
        return cls(
            float(statistic), int(freedom), float(special.chdtrc(freedom, statistic)) if freedom else 1.0
        )


def _occupied(first: ArrayLike, second: ArrayLike, equal_exposure: bool) -> tuple[Array, Array, float]:
    """The bins that either histogram uses, and the first's share of the exposure."""
    h, j = (inputs.positive(counts, "A count", or_zero=True) for counts in (first, second))
    if h.shape != j.shape:
        raise UsageError(f"The histograms have different shapes: {h.shape} and {j.shape}.")
    if not (equal_exposure or (h.any() and j.any())):
        raise UsageError("An empty histogram has no shape to compare.")
    return h[h + j > 0], j[h + j > 0], 0.5 if equal_exposure else float(h.sum() / (h + j).sum())


def chi_square_test(first: ArrayLike, second: ArrayLike, *, equal_exposure: bool = True) -> ChiSquare:
    """Whether two histograms have the same expectation, by Pearson's χ². It returns a :class:`ChiSquare`.

    Args:
        first, second: Raw counts in the same bins, about 5 or more in each.
        equal_exposure: If False, only their shapes are compared, which costs a degree of freedom.

    >>> chi_square_test([10, 20, 30], [30, 20, 10])[:2]
    (20.0, 3)
    """
    h, j, share = _occupied(first, second, equal_exposure)
    statistic = np.sum((h - share * (h + j)) ** 2 / (share * (1 - share) * (h + j)))
    return ChiSquare.of(statistic, len(h) - (not equal_exposure))


def poisson_test(first: ArrayLike, second: ArrayLike, *, equal_exposure: bool = True) -> ChiSquare:
    """Whether two histograms have the same expectation, by twice the logarithm of the Poisson likelihood ratio.

    That statistic runs high at low counts, so the p-value has Williams' correction. Without it, a test at 5%
    would give 9% false alarms at 5 counts a bin.

    Args:
        first, second, equal_exposure: As for :func:`chi_square_test`.

    Returns:
        A :class:`ChiSquare`.
    """
    h, j, share = _occupied(first, second, equal_exposure)
    halves = special.kl_div(h, share * (h + j)) + special.kl_div(j, (1 - share) * (h + j))
    statistic, freedom = 2 * float(halves.sum()), len(h) - (not equal_exposure)
    sparsity = np.sum(1 / (h + j)) - (0 if equal_exposure else 1 / np.sum(h + j))
    excess = (1 / (share * (1 - share)) - 1) * sparsity / (6 * max(freedom, 1))
    return ChiSquare.of(statistic / (1 + excess), freedom)._replace(statistic=statistic)


def bhattacharyya(first: ArrayLike, second: ArrayLike) -> Array:
    """Σ√(pq) of the histograms ``first`` and ``second``, once each is normalised: 1 if equal, 0 if disjoint.

    Two stacks, (N, bins) and (M, bins), give the (N, M) coefficients of every pair. An empty histogram
    overlaps nothing.

    >>> round(float(bhattacharyya([10, 20, 30], [30, 20, 10])), 6)
    0.910684
    """
    roots = []
    for histogram in (first, second):
        counts = np.atleast_1d(inputs.positive(histogram, "A count", or_zero=True))
        totals = counts.sum(axis=-1, keepdims=True)
        roots.append(np.sqrt(counts / np.where(totals > 0, totals, 1)))
    if roots[0].shape[-1] != roots[1].shape[-1]:
        raise UsageError(f"The histograms have {roots[0].shape[-1]} and {roots[1].shape[-1]} bins.")
    coefficients: Array = np.minimum(np.inner(*roots), 1.0)
    return coefficients


def independence_test(x: ArrayLike, y: ArrayLike, bins: int | None = None) -> ChiSquare:
    """Whether paired samples are independent, by their 2-D histogram against the product of its margins.

    Each variable is cut at its quantiles into ``bins`` groups: by default as many, up to 10, as leave
    5 samples expected in a cell. A variable with no more values than that keeps a group for each.

    Args:
        x, y: (N,) the two variables.

    Returns:
        A :class:`ChiSquare`. A small ``p_value`` is evidence that they depend on each other.
    """
    first = inputs.finite(x, "x", (None,))
    second = inputs.finite(y, "y", (len(first),))
    count = int(np.clip(np.sqrt(len(first) / 5), 2, 10)) if bins is None else bins
    if count < 2 or len(first) < 2:
        raise UsageError("The independence test needs at least 2 bins and 2 samples.")
    rows, columns = _groups(first, count), _groups(second, count)
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(table, (rows, columns), 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(first)
    return ChiSquare.of(np.sum((table - expected) ** 2 / expected), int(rows.max()) * int(columns.max()))


def _groups(values: Array, bins: int) -> Array:
    levels, level = np.unique(values, return_inverse=True)
    return level if len(levels) <= bins else equal_count_bins(values, bins)
