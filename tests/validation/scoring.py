"""How a row fared over its repeats, and whether that misses the target.

Every condition gets a first sample. A row that reads doubtfully there gets a larger, fresh one, whose result alone
counts: pooling the two would carry the first one's bad luck into it.
"""

import math
from dataclasses import dataclass

import numpy as np
from framework import Covers
from scipy import special, stats

FIRST, SECOND = 200, 1000  # repeats
DOUBT = 0.005  # a share this close to its target, or beyond it, gets the second sample
LEAST_COVERAGE, FLOOR = 0.93, 0.9
LUCK = 0.001  # a share that is less likely than this, if the target is just met, misses it
SELDOM = 0.25  # an interval that is given in fewer of the repeats has too few to be judged
# Student's interval on 5 scenes is 1.4 times as wide as an oracle's, and skew or discreteness adds to that.
# On 2 scenes it is over 4 times as wide, so below 5 no width is judged.
WIDEST, FEWEST_FOR_WIDTH = 2.5, 5


@dataclass(frozen=True)
class Score:
    """``hits`` of ``trials`` should be a share from ``least`` to ``most``.

    For an interval the trials are the repeats that gave one, open or not, and ``flat`` counts those of no width.
    """

    family: str
    case: str
    name: str
    where: str
    hits: int
    trials: int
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
    def doubtful(self):
        near = self.room < DOUBT and self.share < 1 and not (self.limit and not self.is_interval)
        return near or bool(self.misses)

    @property
    def faults(self):
        beyond_luck = implausible([self], LUCK)
        found = {
            "too rare": (beyond_luck and self.share < self.least)
            or (self.is_interval and self.share < FLOOR),
            "too common": beyond_luck and self.share > self.most,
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


def chance_of_reading_low(coverage):
    """That both samples put an interval which truly covers so often below the target."""
    first, second = (
        round(share * n, 6) for share, n in ((LEAST_COVERAGE + DOUBT, FIRST), (LEAST_COVERAGE, SECOND))
    )
    return float(np.prod(stats.binom.cdf(np.ceil([first, second]) - 1, [FIRST, SECOND], coverage)))


def audit(case, seed):
    """A Score for each row of the case, from the second sample where the first was doubtful."""
    first = [entry for entry in score(case, FIRST, seed) if entry.trials >= SELDOM * FIRST]
    if not any(entry.doubtful for entry in first):
        return first
    second = {entry.name: entry for entry in score(case, SECOND, seed, stage=2)}
    return [second[entry.name] if entry.doubtful else entry for entry in first]


def score(case, repeats, seed=0, stage=1):
    """A Score for each row that the case yields."""
    scores = []
    for name, rows in case.rows(repeats, seed, stage).items():
        labels = case.family, case.name, name, case.where
        scores.append(_interval(labels, rows) if isinstance(rows[0], Covers) else _outcome(labels, rows))
    return scores


def _outcome(labels, rows):
    first, hits = rows[0], sum(bool(row.happened) for row in rows)
    return Score(*labels, hits, len(rows), first.at_least, first.at_most, first.limit)


def _interval(labels, rows):
    ends = [[getattr(row.interval, end, None) for end in ("value", "low", "high")] for row in rows]
    table = np.array(
        [[*own, row.truth, row.oracle, row.exact] for own, row in zip(ends, rows, strict=True)], float
    )
    value, low, high, truth, oracle, exact = table[~np.isnan(table[:, 1:3]).all(axis=1)].T
    low, high = np.fmax(low, -np.inf), np.fmin(high, np.inf)  # an open end is unbounded
    rounding = 1e-12 * np.abs(truth)
    hits = int(np.sum((low - rounding <= truth) & (truth <= high + rounding)))
    flat = int(np.sum((low == high) & (exact == 0)))
    units = [row.interval.n for row in rows if row.interval and row.interval.n > 1]
    few = units and np.median(units) < FEWEST_FOR_WIDTH
    with np.errstate(all="ignore"):
        if rows[0].log:
            value, low, high, truth = np.log([value, np.maximum(low, 0), high, truth])
        width = _relative_width(high - low, value - truth, oracle) if len(value) and not few else math.nan
    return Score(*labels, hits, len(value), LEAST_COVERAGE, 1.0, rows[0].limit, True, width, flat)


def _relative_width(widths, errors, oracle):
    ideal = np.median(oracle)
    if np.isnan(ideal):
        ideal = np.ptp(np.quantile(errors, [0.025, 0.975], method="nearest"))
    return float(np.median(widths) / ideal) if 0 < ideal < math.inf else math.nan
