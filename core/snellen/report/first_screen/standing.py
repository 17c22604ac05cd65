"""Where a figure stands: against chance, against the limit and against the reference algorithm."""

import math
from typing import Literal

from attrs import frozen

from snellen.contracts.results import Measurement, Metric

Outcome = Literal["better", "worse", "tied", "unclear"]

_NEAR_CHANCE = 0.15  # of the way from chance to perfection
_POOR = 0.3  # of that way: nothing below it is praised, whatever it beats
_NEAR_LIMIT = 0.25  # how far from the limit, as a share of it, an interval may reach and still be "at" it
_FAR = 3  # times the limit
_ON_TARGET = (0.8, 1.25)  # within which a ratio counts as 1 by default, as in the audit of error bars


@frozen
class Standing:
    """A measurement that has a value, with its metric and the reference's figure for the same thing."""

    row: Measurement
    metric: Metric
    reference: Measurement | None = None

    @property
    def value(self) -> float:
        return math.nan if self.row.value is None else self.row.value

    def merit(self, value: float) -> float:
        """``value`` on a scale where higher is better."""
        if self.metric.better == "one":
            return -abs(math.log(value)) if value > 0 else -math.inf
        return {"higher": value, "lower": -value, "zero": -abs(value)}.get(self.metric.better, math.nan)

    def merits(self, row: Measurement) -> tuple[float, float]:
        """The least and the greatest merit within an interval. A missing end is unbounded."""
        low, high = -math.inf if row.low is None else row.low, math.inf if row.high is None else row.high
        target = {"one": 1, "zero": 0}.get(self.metric.better, math.nan)
        least, most = sorted([self.merit(low), self.merit(high)])
        return least, 0.0 if low <= target <= high else most

    @property
    def ends(self) -> tuple[float, float] | None:
        """The worst and the best that it could sensibly be, if it is bounded at both ends."""
        row, higher = self.row, self.metric.better == "higher"
        if self.metric.better not in ("higher", "lower"):
            return None
        share = (row.unit == "fraction" and not self.metric.relative) or (
            row.chance is not None and 0 <= row.chance <= 1 and not row.unit and 0 <= self.value <= 1
        )
        worst, best = (0.0, 1.0 if share else None) if higher else (1.0 if share else None, 0.0)
        worst, best = worst if row.chance is None else row.chance, best if row.limit is None else row.limit
        if worst is None or best is None or self.merit(best) <= self.merit(worst):
            return None
        return worst, best

    @property
    def share(self) -> float | None:
        """How far it is from the worst end to the best."""
        return (self.value - ends[0]) / (ends[1] - ends[0]) if (ends := self.ends) else None

    @property
    def near_chance(self) -> bool:
        if self.row.chance is None:
            return False
        if self.share is None:
            return self.merit(self.value) <= self.merit(self.row.chance) + self._margin(self.row.chance)
        return self.share < _NEAR_CHANCE

    @property
    def poor(self) -> bool:
        return self.near_chance or (self.share is not None and self.share < _POOR)

    @property
    def praiseworthy(self) -> bool:
        """Whether it is clear of chance, so that it may be called a strength."""
        chance = self.row.chance
        return not self.poor and (chance is None or self.merits(self.row)[0] > self.merit(chance))

    @property
    def at_limit(self) -> bool:
        """Whether it cannot be told from the limit, by an interval that is narrow enough to say so."""
        if (limit := self.row.limit) is None or not self.praiseworthy:
            return False
        (least, most), aim, margin = self.merits(self.row), self.merit(limit), self._margin(limit)
        close = least <= aim <= most or abs(self.value - limit) <= margin
        return close and least >= aim - _NEAR_LIMIT * abs(limit)

    @property
    def far_from_limit(self) -> bool:
        """Whether an error is shown to be several times the least possible."""
        limit, low = self.row.limit, self.row.low
        return self.metric.better == "lower" and bool(limit and low and 0 < _FAR * limit < low)

    @property
    def near_perfect(self) -> bool:
        """Whether a share is all but faultless, which is a limit too."""
        if self.row.limit is not None or not (ends := self.ends) or not self.praiseworthy:
            return False
        least = self.merits(self.row)[0]
        return (
            abs(self.value - ends[1]) <= 0.02 * abs(ends[1] - ends[0]) and least >= self.merit(ends[1]) - 0.1
        )

    @property
    def tolerance(self) -> tuple[float, ...]:
        """The least and the most at which a ratio that should be 1 is about right. Empty for other figures."""
        return (self.metric.tolerance or _ON_TARGET) if self.metric.better == "one" else ()

    @property
    def on_target(self) -> bool | None:
        """For a ratio that should be 1, whether it is. None where its interval leaves that open."""
        if not self.tolerance:
            return None
        (least, most), row = self.tolerance, self.row
        low, high = -math.inf if row.low is None else row.low, math.inf if row.high is None else row.high
        return True if least <= low and high <= most else False if high < least or low > most else None

    @property
    def passes(self) -> bool | None:
        """By the metric's customary marks, if it has any. None where its interval leaves that open."""
        if not self.metric.marks:
            return None
        (least, most), (good, poor) = self.merits(self.row), map(self.merit, self.metric.marks)
        return True if least >= good else False if most < poor else None

    @property
    def straddles(self) -> bool:
        """Whether its value meets the pass mark, though its interval does not show that."""
        return self.passes is None and self.merit(self.value) >= self.merit(self.metric.marks[0])

    @property
    def lead(self) -> float:
        """How far it is ahead of the reference, on a scale that lets rows be ranked: 1 is a great deal."""
        if self.reference is None or (other := self.reference.value) is None:
            return 0.0
        gap = self.merit(self.value) - self.merit(other)
        if self.metric.better == "one":
            return math.tanh(gap)
        size = abs(self.ends[1] - self.ends[0]) / 2 if self.ends else max(abs(self.value), abs(other))
        return gap / size if size else 0.0

    @property
    def outcome(self) -> Outcome | None:
        """Against the reference. A gap counts if it is large enough to matter and too large to be luck."""
        if self.reference is None or self.reference.value is None or self.metric.better == "neither":
            return None
        gap = self.merit(self.value) - self.merit(self.reference.value)
        if abs(gap) <= self._margin(self.reference.value):
            return "tied"
        ahead, behind = (self.row, self.reference) if gap > 0 else (self.reference, self.row)
        assert ahead.value is not None and behind.value is not None
        reach = math.hypot(
            self.merit(ahead.value) - self.merits(ahead)[0], self.merits(behind)[1] - self.merit(behind.value)
        )
        shown = abs(gap) > reach or self._ahead_by_scene(ahead, behind)
        return "unclear" if not shown else "better" if gap > 0 else "worse"

    def _margin(self, against: float) -> float:
        margin = self.metric.margin or 0.0
        return margin * min(abs(against), abs(self.value)) if self.metric.relative else margin

    def _ahead_by_scene(self, ahead: Measurement, behind: Measurement) -> bool:
        """Both met the same scenes, so what the scenes have in common does not blur the gap."""
        if self.metric.timing or self.metric.better not in ("higher", "lower") or len(ahead.scenes) < 2:
            return False
        if ahead.scenes.keys() != behind.scenes.keys():
            return False
        import numpy as np  # here, as most reports never get this far

        from snellen.stats.intervals.paired import paired_gap, pseudo_values

        shares = []
        for row in ahead, behind:
            values = np.array([row.scenes[scene] for scene in ahead.scenes], float)
            weights = np.array([row.weights.get(scene, 1) for scene in ahead.scenes]) * np.isfinite(values)
            shares.append(self.merit(1) * pseudo_values(values, self.metric.power, False, weights))
        gap = paired_gap(shares[0], shares[1])
        gap = gap._replace(error=gap.error * max(ahead.dependence, behind.dependence))
        return gap.allowing(ahead.bias - behind.bias, max(ahead.doubt, behind.doubt)).p_above(0) < 0.025
