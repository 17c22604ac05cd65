"""The crossed analysis of variance of a gauge study, as in AIAG's Measurement Systems Analysis.

Sums of squares are those of Henderson's third method, so readings may be missing. Intervals are generalised
ones (Weerahandi, JASA 1993): each mean square is redrawn from its χ² law, and any figure follows from the draws.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from snellen import Array, stats

POOLED_ABOVE = 0.25  # the interaction's p-value
_DRAWS = 20_000


class Squares(NamedTuple):
    total: float
    freedom: int

    @property
    def mean(self) -> float:
        return self.total / self.freedom if self.freedom > 0 else math.nan

    def __add__(self, other: "Squares") -> "Squares":  # type: ignore[override]
        return Squares(self.total + other.total, self.freedom + other.freedom)


class Variances(NamedTuple):
    """Each holds the estimate first, and then its draws. NaN where the table cannot tell.

    A draw of reproducibility may be negative: cutting it at 0 would raise the lower limit of its sum with another.
    """

    repeatability: Array
    reproducibility: Array
    part: Array


class Anova:
    """The readings of parts by operators, both taken as samples of many.

    Attributes:
        part, operator: The squares of each, with the other allowed for.
        pooled: Whether the interaction is too weak to tell from the error, and so counts as error.
    """

    def __init__(self, values: Array, parts: Sequence[str], operators: Sequence[str]) -> None:
        rows, columns = (np.unique(labels, return_inverse=True)[1] for labels in (parts, operators))
        values = values - values.mean()
        counts, sums = np.zeros((2, rows.max() + 1, columns.max() + 1))
        np.add.at(counts, (rows, columns), 1)
        np.add.at(sums, (rows, columns), values)
        of_part, of_operator = counts.sum(axis=1), counts.sum(axis=0)
        means, shares = sums.sum(axis=1) / of_part, counts / of_part[:, None]
        cell_means, cells = sums / np.maximum(counts, 1), int(np.count_nonzero(counts))
        information = np.diag(of_operator) - counts.T @ shares  # about the operators, with the parts unknown
        inverse, rank = linalg.pinvh(information, atol=1e-8, return_rank=True)
        contrasts = sums.sum(axis=0) - counts.T @ means
        self.operator = Squares(float(contrasts @ inverse @ contrasts), rank)
        between = np.sum(counts * (cell_means - means[:, None]) ** 2)
        self.interaction = Squares(max(between - self.operator.total, 0), cells - len(means) - rank)
        self.error = Squares(float(np.sum((values - cell_means[rows, columns]) ** 2)), len(values) - cells)
        alone = means**2 @ of_part - np.sum(sums.sum(axis=0) ** 2 / of_operator)
        self.part = Squares(alone + self.operator.total, len(means) + rank - len(of_operator))
        # How many times each variance enters each sum of squares.
        leverage = inverse.diagonal() - 2 * shares @ inverse + np.sum(shares @ inverse * shares, 1)[:, None]
        self._operator, self._mixed_in_operator = np.trace(information), np.sum(counts**2 * leverage)
        self._mixed = len(values) - np.sum(counts * shares) - self._mixed_in_operator
        self._part = len(values) - np.sum(counts**2 / of_operator)
        self.f = self.interaction.mean / self.error.mean if self.error.total else math.nan
        self.p = float(special.fdtrc(self.interaction.freedom, self.error.freedom, self.f))
        self.separable = min(self.interaction.freedom, self.error.freedom) > 0
        self.pooled = not self.separable or self.p > POOLED_ABOVE
        self.parts = len(means)

    def variances(self) -> Variances:
        """The draws never pool what could be told apart, as a test that failed is no proof of no interaction."""
        rng = np.random.default_rng(0)

        def drawn(own: Squares) -> Array:
            draws = own.total / rng.chisquare(own.freedom, _DRAWS) if own.freedom > 0 else [math.nan] * _DRAWS
            return np.append(own.mean, draws)

        both = self.error + self.interaction
        error, mixed = drawn(self.error if self.separable else both), np.zeros(_DRAWS + 1)
        if self.separable:
            mixed = (drawn(self.interaction) - error) * self.interaction.freedom / self._mixed
        if self.pooled:
            error[0], mixed[0] = both.mean, 0
        with np.errstate(all="ignore"):
            excess = (drawn(self.operator) - error) * self.operator.freedom - mixed * self._mixed_in_operator
            operator = excess / self._operator
            excess = (drawn(self.part) - error) * self.part.freedom - mixed * (self._part - self._mixed)
            part = excess / self._part
        reproducibility = operator + mixed
        reproducibility[0] = np.maximum(operator[0], 0) + max(mixed[0], 0)
        if (
            np.quantile(reproducibility[1:], 0.975) <= 0
        ):  # operators who agree by luck prove no perfect agreement
            reproducibility[1:] += error[1:] * self.operator.freedom / self._operator
        return Variances(error, reproducibility, np.maximum(part, 0))


def interval(draws: Array, n: int) -> stats.Interval:
    """From an estimate followed by its draws."""
    low, high = np.quantile(draws[1:], [0.025, 0.975], method="nearest").tolist()
    return stats.Interval(float(draws[0]), min(low, draws[0]), max(high, draws[0]), n)
