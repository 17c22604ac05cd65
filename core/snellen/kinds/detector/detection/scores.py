"""From the scores of features and of false detections to rates, thresholds and curves."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen import Array, Series, stats
from snellen.study import Count, Figure, Metric

DETECTION_RATE = Metric("detection_rate", "Share of the features found.", "fraction", "higher", 0.02)
FALSE_DETECTIONS = Metric(
    "false_detections", "Detections of nothing.", "per Mpx", "lower", 0.2, relative=True, pool=Count()
)
ROC_AREA = Metric("roc_area", "Chance that a feature outscores an empty place.", "", "higher", 0.01)
THRESHOLD = Metric("threshold", "The score to exceed for the false-alarm budget; none if it is met without.")
RATE_AT_BUDGET = Metric(
    "detection_rate_at_budget", "Share found above that threshold.", "fraction", "higher", 0.02
).known_as("Detection rate", "faint features too, allowing $false_alarms false ones per megapixel")
FALSE_AT_BUDGET = Metric(
    "false_detections_at_budget", "False detections above that threshold.", "per Mpx", pool=Count()
)

_CURVE_POINTS = 24
_FITTED, _HELD_OUT = slice(0, None, 2), slice(1, None, 2)


class Scores(NamedTuple):
    """The scores in one scene at one noise level."""

    positives: Array  # of the features; −∞ for one that was missed
    contrasts: Array  # of the same
    negatives: Array  # of the empty places that were accepted
    false: Array  # of the strongest false detections
    floor: float  # of the strongest false detection that is only counted
    places: int
    false_count: int
    pixels: int

    @classmethod
    def joined(cls, images: Sequence["Scores"]) -> "Scores":
        positives, contrasts, negatives, false, floors, *counts = zip(*images, strict=True)
        arrays = map(np.concatenate, (positives, contrasts, negatives, false))
        return cls._make([*arrays, max(floors), *map(sum, counts)])


class Level:
    """The scores of every scene at one noise level. Even scenes set the threshold; odd ones test it."""

    def __init__(self, noise: float, budget: float, names: list[str], scenes: Sequence[Scores]) -> None:
        self.budget, self.names, self.scenes, self.label = budget, names, scenes, f"noise {noise:g}"
        self.condition, self.budgeted = {"noise": noise}, {"noise": noise, "false_alarms": budget}
        self.pixels = np.array([scene.pixels for scene in scenes])
        self.places = np.array([scene.places for scene in scenes])
        # (scenes, contrasts, features), as every scene deals out the same contrasts
        self.positives = np.array(
            [scene.positives[np.argsort(scene.contrasts, kind="stable")] for scene in scenes]
        ).reshape(len(scenes), len(np.unique(scenes[0].contrasts)), -1)
        self.threshold = stats.threshold_for_count(
            [scene.false for scene in scenes[_FITTED]], budget * self.pixels[_FITTED].sum() / 1e6
        )

    def measure(self, headline: bool) -> list[Figure]:
        names, threshold, megapixels = self.names, self.threshold.value, self.pixels / 1e6
        title = f"Found at {self.budget:g} false per megapixel, {self.label}" if headline else None
        luck = self._above("negatives", [-np.inf, threshold]) / self.places[:, None]
        false, above = [scene.false_count for scene in self.scenes], self._above("false", threshold)
        return [
            self._mean(DETECTION_RATE, self.positives > -np.inf, luck[:, 0].mean()),
            FALSE_DETECTIONS.over(names, false, megapixels, self.condition),
            self._mean(ROC_AREA, self._outscored(), 0.5),
            THRESHOLD.measure(self.threshold, self.budgeted),
            self._at_budget(self.positives, {}, chance=luck[_HELD_OUT, 1].mean(), headline=title),
            FALSE_AT_BUDGET.over(names[_HELD_OUT], above[_HELD_OUT], megapixels[_HELD_OUT], self.budgeted),
        ]

    def by_contrast(self, contrasts: Sequence[float]) -> list[Figure]:
        """``contrasts`` are those that were drawn, in rising order."""
        luck = (self._above("negatives", self.threshold.value) / self.places)[_HELD_OUT].mean()
        return [
            self._at_budget(self.positives[:, i : i + 1], {"contrast": contrast}, chance=luck)
            for i, contrast in enumerate(contrasts)
        ]

    def curves(self) -> list[Series]:
        """FROC, ROC, and the detection rate and the false detections against the threshold."""
        false = np.sort(np.concatenate([scene.false for scene in self.scenes]))[::-1]
        true = self.positives[np.isfinite(self.positives)]
        ranks = np.geomspace(1, len(false), _CURVE_POINTS).astype(int) - 1 if len(false) else []
        steps = np.quantile(true, np.linspace(0, 1, _CURVE_POINTS)) if len(true) else []
        thresholds = np.nextafter(np.unique(np.concatenate([false[ranks], steps])), -np.inf)[::-1]
        # No further than the scores that were kept.
        thresholds = thresholds[thresholds >= max(scene.floor for scene in self.scenes)]
        found = [_share(self.positives > threshold) for threshold in thresholds]
        alarms = [
            stats.count_interval(hits, self.pixels / 1e6) for hits in self._above("false", thresholds).T
        ]
        accepted = self._above("negatives", thresholds).sum(axis=0) / self.places.sum()
        axes = (
            ([alarm.value for alarm in alarms], found),
            (accepted, found),
            (thresholds, found),
            (thresholds, alarms),
        )
        return [Series.of(self.label, x, y)[0] for x, y in axes]

    def _above(self, name: str, thresholds: Any) -> Array:
        return np.array([stats.count_above(getattr(scene, name), thresholds) for scene in self.scenes])

    def _outscored(self) -> Array:
        """The share of its scene's empty places that each feature outscores, with ties counted as half."""
        shares = []
        for scores, scene, places in zip(self.positives, self.scenes, self.places, strict=True):
            rivals = np.sort(np.append(scene.negatives, np.full(places - len(scene.negatives), -np.inf)))
            shares.append(
                sum(np.searchsorted(rivals, scores, side) for side in ("left", "right")) / (2 * places)
            )
        return np.array(shares)

    def _mean(self, metric: Metric, values: Array, chance: float) -> Figure:
        own = values.mean(axis=(1, 2))
        return metric.over(self.names, own, 1, self.condition, interval=_share(values), chance=chance)

    def _at_budget(self, scores: Array, condition: dict[str, float], **rest: Any) -> Figure:
        """The threshold is an estimate too, so what its interval does to the rate is added in quadrature."""
        held_out, (threshold, lowest, highest, _) = scores[_HELD_OUT], self.threshold
        rate, low, high, n = _share(held_out > threshold)
        if n > 1:
            most, least = (np.mean(held_out > end) for end in (lowest, highest))  # nothing exceeds NaN
            low = max(0.0, rate - math.hypot(rate - low, rate - least))
            high = min(1.0, rate + math.hypot(high - rate, most - rate))
        own, interval = np.mean(held_out > threshold, axis=(1, 2)), stats.Interval(rate, low, high, n)
        condition = self.budgeted | condition
        return RATE_AT_BUDGET.over(self.names[_HELD_OUT], own, 1, condition, interval=interval, **rest)


def _share(values: Array) -> stats.Interval:
    """The mean of (scenes, contrasts, features) values from 0 to 1.

    The contrasts are dealt out evenly, and the features of one fare much alike. So each counts for as
    many trials as would scatter as it does, which half a hit and half a miss at each contrast keep finite.
    """
    count = values.shape[0] * values.shape[2] + 1
    means, squares = ((np.sum(values**power, axis=(0, 2), dtype=float) + 0.5) / count for power in (1, 2))
    worth = means.mean() * (1 - means.mean()) / np.mean(squares - means**2)
    sums = values.sum(axis=(1, 2))
    return stats.rate_interval(worth * sums, np.full(len(sums), worth * values.shape[1] * values.shape[2]))
