"""Figures over a task's samples, which keep the scenes by which they are paired and tuned for.

The headline accuracy keeps each group's own value. Beyond 100 groups the other figures keep those of 50 bundles of
whole groups, which are the same for every figure, classifier and seed.
"""

from typing import Any

import numpy as np
from attrs import frozen

from snellen import Array, stats, study
from snellen.kinds.classifier.preparing.splits import Task
from snellen.stats.class_rates import accuracy_under_priors, case_mean, case_rate, stretched


def share(name: str, meaning: str, better: Any = "higher", margin: float | None = 0.01) -> study.Metric:
    return study.Metric(name, meaning, "fraction", better, margin, pool=study.Rate())


ACCURACY = share("accuracy", "Share of the test samples given their true class.").known_as(
    "", "right answers on unseen samples"
)


@frozen(eq=False)
class Sample:
    """Rows of a task. If they are ``reused``, each also trained the models that scored the others."""

    task: Task
    rows: Array
    reused: bool = False

    @property
    def labels(self) -> Array:
        return np.asarray(self.task.data.labels[self.rows])

    @property
    def groups(self) -> Array:
        return np.asarray(self.task.data.groups[self.rows])

    @property
    def chance(self) -> float:
        """The accuracy of the best constant answer."""
        return float(np.bincount(self.labels).max() / len(self.rows))

    def figure(
        self,
        metric: study.Metric,
        interval: stats.Interval,
        values: Array,
        condition: study.Condition | None = None,
        weights: Array | None = None,
        **rest: Any,
    ) -> study.Figure:
        """The figure with this ``interval`` that is the mean of the rows' ``values``, or of stand-ins."""
        (names, place), weights = self.task.scenes, np.ones(len(values)) if weights is None else weights
        totals, sizes = (
            np.bincount(place[self.rows], own, len(names)) for own in (values * weights, weights)
        )
        condition, met = {**self.task.condition, **(condition or {})}, sizes > 0
        return metric.over(names[met], totals[met], sizes[met], condition, interval=interval, **rest)

    def score(self, metric: study.Metric, rate: stats.Interval, *more: Any, **rest: Any) -> study.Figure:
        """As :meth:`figure`, for a rate of success, whose interval is widened if the rows were reused."""
        factor = self.task.reuse(1 - rate.value) if self.reused else 1.0
        return self.figure(metric, stretched(rate, factor), *more, dependence=factor, **rest)

    def rate(self, metric: study.Metric, hits: Array, *more: Any, **rest: Any) -> study.Figure:
        return self.score(metric, case_rate(hits, self.groups), hits, *more, **rest)

    def rate_under(
        self, priors: Array, metric: study.Metric, hits: Array, condition: study.Condition
    ) -> study.Figure:
        """The rate if the classes that it has came in the proportions ``priors``."""
        counts = np.bincount(self.labels, minlength=len(priors))
        shares = priors * (counts > 0) / priors[counts > 0].sum()
        weights = len(hits) * shares[self.labels] / counts[self.labels]
        rate = accuracy_under_priors(hits, self.labels, priors, self.groups)
        return self.score(metric, rate, hits, condition, weights, chance=shares.max())

    def gain(self, before: Array, after: Array) -> stats.Interval:
        """The paired change in accuracy."""
        return case_mean(np.subtract(after, before, dtype=float), self.groups, (-1, 1))
