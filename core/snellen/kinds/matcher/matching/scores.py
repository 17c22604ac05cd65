"""Precision, correct matches and recall from pairs' tallies. Each pair counts once within its scene."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from snellen import Array, stats
from snellen.kinds.matcher.chance import THRESHOLDS
from snellen.kinds.matcher.matched_pairs import Tally, mean_rate
from snellen.study import Condition, Figure, MeanCount, Metric, Rate, scene_sums

_RATE = Rate(equal_scenes=True)
PRECISION = Metric(
    "precision",
    "Share of the matches within the threshold; no matches scores 0.",
    "fraction",
    "higher",
    0.02,
    pool=_RATE,
).known_as("Match precision", "within $threshold px, $pairs pairs|within $threshold px, under $change")
CORRECT = Metric(
    "correct_matches",
    "Matches within the threshold, in one pair.",
    "",
    "higher",
    0.05,
    True,
    pool=MeanCount(),
).known_as("Correct matches", "in each $pairs pair|in a pair, under $change")
RECALL = Metric(
    "recall",
    "Correct matches over the points that it matches in the first image itself, and that both images show.",
    "fraction",
    "higher",
    0.02,
    pool=_RATE,
).known_as("Match recall")
# These have no direction, as one score is no equal operating point for two algorithms.
BY_SCORE = (
    Metric(
        "precision_by_score",
        "Of all the matches with at least this score, those within 3 px.",
        "fraction",
        pool=Rate(),
    ),
    Metric(
        "correct_by_score", "Matches with at least this score and within 3 px, in one pair.", pool=MeanCount()
    ),
    Metric(
        "recall_by_score",
        "Recall within 3 px, of the matches with at least this score.",
        "fraction",
        pool=_RATE,
    ),
)


class Rows(NamedTuple):
    precision: Figure
    correct: Figure
    recall: Figure

    def headlined(self, where: str) -> "Rows":
        precision = self.precision.headlined(
            f"{where}: precision within {self.precision.condition['threshold']} px"
        )
        return Rows(precision, self.correct.headlined(f"{where}: correct matches"), self.recall)


class Scorer(NamedTuple):
    """``blind`` holds the matcher's :func:`chance.blind_moves`, and ``most`` is the most that it can return."""

    blind: KDTree
    most: float = math.inf

    def within(self, threshold: int, pairs: Sequence[Tally], condition: Condition) -> Rows:
        scenes, judged = [pair.scene for pair in pairs], [pair.judged for pair in pairs]
        correct = np.array([pair.correct[THRESHOLDS.index(threshold)] for pair in pairs])
        precisions, at = [pair.precision(threshold) for pair in pairs], {**condition, "threshold": threshold}
        lucks = np.transpose([pair.luck.precisions(threshold, self.blind) for pair in pairs])
        luck = float(_scene_means(scenes, *lucks).mean(axis=1).max())
        return Rows(
            mean_rate(PRECISION, scenes, precisions, judged, at, chance=luck),
            self._count(CORRECT, scenes, correct, np.array(judged), at),
            _recall(RECALL, pairs, correct, at),
        )

    def against_score(self, steps: int, pairs: Sequence[Tally], condition: Condition) -> list[Rows]:
        """The three figures at up to ``steps`` thresholds, which part the pooled scores evenly."""
        scores = np.concatenate([pair.score for pair in pairs])
        if not len(scores):
            return []
        rows, scenes = [], [pair.scene for pair in pairs]
        for least in np.unique(np.quantile(scores, np.arange(steps) / steps, method="lower")):
            kept = np.array([pair.step * np.sum(pair.score >= least) for pair in pairs])
            correct = np.array([pair.step * np.sum(pair.right[pair.score >= least]) for pair in pairs])
            at = {**condition, "score": float(least)}
            precision, count = (
                BY_SCORE[0].over(scenes, correct, kept, at),
                self._count(BY_SCORE[1], scenes, correct, kept, at),
            )
            rows.append(Rows(precision, count, _recall(BY_SCORE[2], pairs, correct, at)))
        return rows

    def _count(
        self, metric: Metric, scenes: list[str], correct: Array, judged: Array, at: Condition
    ) -> Figure:
        counts, offered = _scene_means(scenes, correct, judged)
        interval = metric.over(scenes, correct).interval
        if (
            not counts.all()
        ):  # right matches are rare, and may cluster in a scene of which the sample has none
            reach = np.nan_to_num(stats.rate_interval(counts, offered).high) * offered.mean()
            interval = interval._replace(high=float(np.maximum(interval.high, reach)))
        return metric.over(scenes, correct, 1, at, interval=interval.within(0, self.most))


def _scene_means(scenes: list[str], *columns: Array) -> Array:
    """(columns, scenes)"""
    _, sums = scene_sums(scenes, *columns, 1)
    return np.asarray(sums[:-1] / sums[-1])


def _recall(metric: Metric, pairs: Sequence[Tally], correct: Array, at: Condition) -> Figure:
    possible = np.array([pair.possible for pair in pairs])
    rates = np.minimum(correct / np.maximum(possible, 1), 1)
    # With nothing to match it recalls nothing. If it matches all the same, its own points are unknown, and
    # to keep only the pairs that scored 0 would bias the mean.
    if correct[possible == 0].any():
        rates[possible == 0] = np.nan
    return mean_rate(metric, [pair.scene for pair in pairs], rates, possible, at)
