"""How a row fared over its repeats, and whether that misses the target."""

import math
from dataclasses import dataclass

import numpy as np
from framework import Covers
from scipy import special

LEAST_COVERAGE = 0.93
# Student's interval on 5 scenes is 1.4 times as wide as an oracle's, and skew or discreteness adds to that.
WIDEST = 2.5


@dataclass(frozen=True)
class Score:
    """``hits`` of ``trials`` should be a share from ``least`` to ``most``.

    For an interval the trials are the repeats that gave one, open or not, and ``flat`` counts those of no width.
    """

    group: str
    name: str
    where: str
    hits: int
    trials: int
    repeats: int
    least: float
    most: float
    limit: str
    is_interval: bool = False
    width: float = math.nan
    flat: int = 0

    @property
    def share(self):
        return self.hits / self.trials if self.trials else math.nan

    @property
    def room(self):
        """How far the share lies inside its target."""
        return self.share - self.least if self.least > 0 else self.most - self.share

    @property
    def faults(self):
        found = {
            "never given": not self.trials,
            "too rare": self.share < self.least,
            "too common": self.share > self.most,
            "too wide": self.width > WIDEST,
            "no width": self.flat > 0,
        }
        return [fault for fault, present in found.items() if present]

    @property
    def misses(self):
        """The faults that no stated cause excuses. Of an interval, it excuses only the width."""
        excused = ["too wide"] if self.is_interval else ["too rare"]
        return [fault for fault in self.faults if not (self.limit and fault in excused)]


def implausible(scores, chance=1e-4):
    """Whether the scores' pooled share is further from their target than luck would take it."""
    hits, trials = sum(s.hits for s in scores), sum(s.trials for s in scores)
    least, most = min(s.least for s in scores), max(s.most for s in scores)
    return min(special.bdtr(hits, trials, least), special.bdtr(trials - hits, trials, 1 - most)) < chance


def score(case, repeats, seed=0):
    """A Score for each row that the case yields."""
    return [
        (_interval if isinstance(rows[0], Covers) else _outcome)((case.group, name, case.where), rows)
        for name, rows in case.rows(repeats, seed).items()
    ]


def _outcome(labels, rows):
    first, hits = rows[0], sum(bool(row.happened) for row in rows)
    return Score(*labels, hits, len(rows), len(rows), first.at_least, first.at_most, first.limit)


def _interval(labels, rows):
    ends = [[getattr(row.interval, end, None) for end in ("value", "low", "high")] for row in rows]
    table = np.array([[*own, row.truth, row.oracle] for own, row in zip(ends, rows, strict=True)], float)
    value, low, high, truth, oracle = table[~np.isnan(table[:, 1:3]).all(axis=1)].T
    low, high = np.fmax(low, -np.inf), np.fmin(high, np.inf)  # an open end is unbounded
    rounding = 1e-12 * np.abs(truth)
    hits = int(np.sum((low - rounding <= truth) & (truth <= high + rounding)))
    flat = 0 if rows[0].exact else int(np.sum(low == high))
    with np.errstate(all="ignore"):
        if rows[0].log:
            value, low, high, truth = np.log([value, np.maximum(low, 0), high, truth])
        width = _relative_width(high - low, value - truth, oracle) if len(value) else math.nan
    return Score(*labels, hits, len(value), len(rows), LEAST_COVERAGE, 1.0, rows[0].limit, True, width, flat)


def _relative_width(widths, errors, oracle):
    ideal = np.median(oracle)
    if np.isnan(ideal):
        ideal = np.ptp(np.quantile(errors, [0.025, 0.975], method="nearest"))
    return float(np.median(widths) / ideal) if 0 < ideal < math.inf else math.nan
