"""An estimator's answers under one condition, and the figures that its studies share."""

from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, stats, study
from snellen.stats.intervals.paired import Gap

Condition = dict[str, float | str]


class _InverseMean(study.Ratio):
    power = -1.0

    def interval(self, totals: Array, sizes: Array) -> stats.Interval:
        return super().interval(totals, sizes).map(np.reciprocal)


EFFICIENCY = study.Metric(
    "efficiency",
    "The bound over the mean squared error, for all parameters at once.",
    "",
    "higher",
    0.05,
    pool=_InverseMean(),
).known_as("Fit quality", "theoretical minimum ÷ actual squared error; 1 is ideal")
MISS_RATE = study.Metric(
    "miss_rate",
    "Share of the trials that failed or gave no estimate.",
    "fraction",
    "lower",
    0.01,
    pool=study.Rate(),
)
RELATIVE_BIAS = study.Metric(
    "relative_bias", "Mean error, in standard deviations of the bound.", "", "zero", 0.1
)


class Answers(NamedTuple):
    """To D draws of one case, for K parameters. A trial without an answer is NaN."""

    errors: Array  # (D, K)
    pulls: Array  # (D, K) the errors in their stated covariances
    squares: Array  # (D,) each error's squared Mahalanobis distance under the bound, over K
    bounds: Array  # (K,) the bound's variances
    beyond: Array  # (D, 2, T) the residuals that reach each threshold: of all the rows, and of the good ones


@frozen(eq=False)
class Outcomes:
    """The :class:`Answers` of S scenes, stacked along a first axis, with ``beyond`` summed over the draws.

    A run that was cut short may lack some scenes' later draws. ``tried`` (S, D) is False for those.
    """

    condition: Condition
    scenes: list[str]
    errors: Array
    pulls: Array
    squares: Array
    bounds: Array
    beyond: Array
    tried: Array | bool = True

    @property
    def answered(self) -> Array:
        return ~np.isnan(self.errors[..., 0])

    @property
    def where(self) -> str:
        return "at " + " and ".join(f"{name} {value:g}" for name, value in self.condition.items())

    def means(self, values: Array) -> Array:
        """Each scene's mean of (S, D) values over its answered trials."""
        counts = self.answered.sum(axis=1)
        return np.asarray(np.where(self.answered, values, 0).sum(axis=1) / np.where(counts, counts, np.nan))

    def pooled(self, metric: study.Metric, values: Array, parameter: str = "", **rest: Any) -> study.Figure:
        """The figure from (S, D) values, of which NaN is left out."""
        condition = self.condition | ({"parameter": parameter} if parameter else {})
        return metric.over(
            self.scenes, np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1), condition, **rest
        )

    def miss_rate(self) -> study.Figure:
        return self.pooled(MISS_RATE, np.where(self.tried, ~self.answered, np.nan))

    def efficiency(self, headline: str | None = None) -> study.Figure:
        with np.errstate(divide="ignore"):  # a scene may have no error
            return self.pooled(EFFICIENCY, self.squares, limit=1.0, headline=headline)

    def relative_biases(self, parameters: list[str]) -> list[study.Figure]:
        scaled = self.errors / np.sqrt(self.bounds[:, None])
        return [self.pooled(RELATIVE_BIAS, scaled[..., index], name) for index, name in enumerate(parameters)]

    def stated(self) -> dict[str, Array]:
        """Each scene's pulls, from the answers that came with a covariance."""
        kept = (pulls[~np.isnan(pulls[:, 0])] for pulls in self.pulls)
        return {name: pulls for name, pulls in zip(self.scenes, kept, strict=True) if len(pulls)}

    def audit(self, headline: str | None = None) -> study.Audit | None:
        pulls = self.stated()
        return study.audit_covariance(pulls, self.condition, headline=headline) if pulls else None


def clear_bias(rows: list[study.Figure]) -> study.Figure | None:
    """The largest relative bias that matters and that, among so many intervals, is not luck."""

    def least(row: study.Figure) -> float:
        # About 3.5 standard errors, or as many more as Student's tails need where the scenes are very few.
        strict, usual = (Gap(0, 1, row.n).critical(tail) for tail in (0.0125 / len(rows), 0.025))
        return abs(row.value) - max(1.75, strict / usual) * (row.high - row.value)

    return max((row for row in rows if least(row) > 0.1), key=least, default=None)
