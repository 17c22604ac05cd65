"""From two algorithms' measurements of one thing to their paired difference.

What is tested is the pooled figure that the report shows, through the jackknife: errors by their ratio, and
biases by their sizes. Rates that never disagree in n cases may still differ by 3.7/n. Where a study widens a
rate's interval, as for cross-validation, the difference's widens as much.
"""

import math
from collections.abc import Sequence
from typing import Literal

import attrs
import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array
from snellen.contracts.bundles import bundle_size
from snellen.contracts.results import Difference, Measurement, Metric
from snellen.report import numbers
from snellen.stats.intervals.over_scenes import TAIL, Interval, clopper_pearson
from snellen.stats.intervals.paired import Gap, paired_gap, pseudo_values, weighed
from snellen.stats.intervals.sample_size import scenes_until
from snellen.workflows.compare.selection import title

_ROUNDING = 1e-4  # of a figure

# A few repeats on a busy machine give Student's test no power. By simulation, equals almost never have:
_GLARING_FACTOR = 2.0  # times this far apart, with intervals that do not meet;
_GLARING_SPACE, _GLARING_REPEATS = (
    1.44,
    4,
)  # or this factor between all of so many repeats and all the other's
_SKEW = 0.35  # set by simulation of rare events that cluster, where Student's interval alone covers 80%
_FEWEST_ALIKE = 6  # scenes, in which the sign test can first find a difference


@frozen
class Contest:
    """One measurement of two algorithms. A positive ``gap`` favours the first.

    Attributes:
        apart: The gap by the two intervals alone, with the largest error that any pairing could give it. It tells
            more than ``gap`` only where each scene has many trials, and all scenes differ alike.
        title, case: What its sentences call the figure, and each of the things that it was measured on.
        unseen: Whether the gap's error is the allowance for disagreements that were never seen.
    """

    first: Measurement
    second: Measurement
    metric: Metric
    gap: Gap
    margin: float
    relative: bool
    apart: Gap
    unseen: bool = False
    paired: bool = True
    identical: bool = False  # in every scene
    title: str = ""
    case: str = "scene"

    @classmethod
    def of(cls, first: Measurement, second: Measurement, metric: Metric) -> "Contest":
        if metric.where_found:  # or giving up on the hard scenes would win
            first, second = _on_shared_scenes(first, second, metric.power)
        rows = (first, second)
        margin, relative = metric.margin or 0.0, metric.relative or metric.better == "one"
        ends = np.array([[row.low, row.value, row.high] for row in rows], float)
        if relative and (ends[:, 1] > 0).all():
            with np.errstate(all="ignore"):
                ends, margin = np.log(ends), math.log1p(margin)
        elif relative:  # a zero has no logarithm, so the margin becomes a share of the second's value
            ends -= metric.better == "one"
            margin, relative = margin * abs(second.value or 0.0), False
        # Signs that make higher better.
        signs = np.where(ends[:, 1] > 0, -1, 1) if metric.better in ("zero", "one") else np.ones(2)
        signs = signs[:, None] * (-1 if metric.better == "lower" else 1)
        overall = _unpaired(signs * ends, min(first.n, second.n))
        apart = _apart(signs * ends, overall.n, metric.better in ("zero", "one"))
        values, weights = scene_table(rows)
        if (shared := (weights > 0).all(axis=0)).any() and 2 * shared.sum() >= min(
            first.n, second.n, values.shape[1]
        ):
            shares = [
                pseudo_values(v, metric.power, relative, w) for v, w in zip(values, weights, strict=True)
            ]
            gap = weighed(paired_gap(*(signs * shares)), values, metric.power, weights)
            factor = max(row.dependence for row in rows)
            floor = 0.0
            if first.unit == "fraction" and not relative:
                factor, floor = _of_rates(gap, rows, values, factor)
                gap = gap._replace(skew=_skew(signs * ends, np.array(shares), rows))
            same = np.array_equal(values[0], values[1], equal_nan=True)
            # A few counts may all differ alike by luck, and then only the figures' own intervals tell the error.
            tied = not (gap.error or floor or same) and gap.n < _FEWEST_ALIKE and overall.error > 0
            gap = gap._replace(error=overall.error if tied else max(gap.error * factor, floor))
            gap = gap.allowing(first.bias - second.bias, max(first.doubt, second.doubt))
            # Scenes that are left out or weighed otherwise must not give an answer that the figures deny.
            allowance = max(margin / 2, gap.critical(TAIL)) if gap.n > 1 else margin
            if gap.n == values.shape[1] and abs(gap.mean - overall.mean) <= allowance + 1e-12:
                unseen = 0 < floor == gap.error
                return cls(first, second, metric, gap, margin, relative, apart, unseen, identical=same)
        return cls(first, second, metric, overall, margin, relative, apart, paired=False)

    @property
    def n(self) -> int:
        """The independent units behind the gap, which may have been paired by the bundle."""
        return round(self.gap.n * (min(map(bundle_size, (self.first, self.second))) if self.paired else 1))

    @property
    def unmoved(self) -> bool:
        """Whether every scene gave the same value or, where scenes have none, the figure and its interval did."""
        if self.first.scenes or self.second.scenes:
            return self.identical
        first, second = np.array([[row.low, row.value, row.high] for row in (self.first, self.second)], float)
        return bool(np.allclose(first, second, rtol=_ROUNDING, atol=0, equal_nan=True))

    @property
    def lead(self) -> float:
        """What a gap must exceed to be real. Timings drift between runs by more than between scenes."""
        return self.margin if self.metric.timing else 0.0

    def p_ahead(self, sign: float) -> float:
        """The one-sided p-value for the first being ahead or, if ``sign`` is negative, the second."""
        return min((gap if sign > 0 else gap.reversed()).p_above(self.lead) for gap in (self.gap, self.apart))

    @property
    def p(self) -> float:
        return min(1.0, 2 * min(self.p_ahead(1), self.p_ahead(-1)))

    @property
    def glaring(self) -> bool:
        """Whether two timings are further apart than noise ever puts equals."""
        if not (self.metric.timing and self.relative):
            return False
        small, large = sorted([self.first, self.second], key=lambda row: row.value or 0.0)
        if abs(self.gap.mean) >= math.log(_GLARING_FACTOR) and (small.high or math.inf) < (large.low or 0):
            return True
        least, most = ([value for value in row.scenes.values() if value] for row in (small, large))
        return min(len(least), len(most)) >= _GLARING_REPEATS and _GLARING_SPACE * max(least) <= min(most)

    def within_margin(self, tail: float = TAIL) -> bool:
        down, up = self.gap.skew
        return max(down - self.gap.mean, up + self.gap.mean) + self.gap.critical(tail) <= self.margin

    def amount(self, size: float, sign: float = 0, as_factor: bool = True) -> str:
        """A gap in words. With a ``sign``, it is the first's lead (+) or loss (−) as a share of the other's value."""
        if math.isnan(size):
            return "–"
        if self.relative:
            size = min(max(size, -700), 700)
            if abs(size) >= math.log(2) and as_factor:
                return f"a factor of {math.exp(abs(size)):.3g}"
            smaller = sign * {"lower": 1, "higher": -1}.get(self.metric.better, 0) > 0
            return f"{-math.expm1(-size) if smaller else math.expm1(size):.1%}"
        if self.first.unit == "fraction":
            points = f"{100 * size:.2g}" if abs(size) < 0.1 else f"{100 * size:.0f}"
            return f"{points} point{'s' * (points.lstrip('-') != '1')}"
        return numbers.quantity(size, self.first.unit)

    def spread(self, way: float, sign: float) -> str:
        """The 95% interval of the gap, turned so that ``way`` is positive. ``sign`` is as for :meth:`amount`."""
        low, high = sorted(way * end for end in self.gap.interval[1:3])
        if self.paired and math.isclose(low, high):
            ends = f"alike in every {self.case}"
        elif self.relative and abs(self.gap.mean) >= math.log(2):  # in the form that the gap itself takes
            ends = " to ".join(f"{math.exp(min(end, 700)):.3g}" for end in (low, high))
        else:
            ends = " to ".join(self.amount(end, sign, as_factor=False) for end in (low, high))
        return f"{ends}, n = {self.n}" + (
            ", unpaired" if not self.paired else " that both found" * self.metric.where_found
        )

    def more_scenes(self, room: float, tail: float) -> int | None:
        """How many more scenes would shrink the arm of the interval with this ``tail`` to ``room``."""
        if self.gap.n < 2 or not room > 0:
            return None

        def enough(n: int) -> bool:
            if self.unseen:  # the bound after no event falls as 1/n
                return self.gap.critical(TAIL) * self.n / n * math.log(tail) / math.log(TAIL) <= room
            grown = Gap(0, self.gap.error * math.sqrt(self.n / n), round(self.gap.n * n / self.n))
            # Scenes that all differ alike are judged by their signs.
            return grown.critical(tail) <= room and (self.gap.error > 0 or 0.5**n <= tail)

        needed = scenes_until(enough, self.n)
        return needed and needed - self.n

    def record(
        self,
        outcome: Literal["better", "worse", "equivalent", "held", "inconclusive"],
        p: float,
        sentence: str,
    ) -> Difference:
        gain, low, high = (value if math.isfinite(value) else None for value in self.gap.interval[:3])
        return Difference(
            algorithm=self.first.algorithm,
            other=self.second.algorithm,
            study=self.first.study,
            metric=self.first.metric,
            condition=self.first.condition,
            gain=gain,
            low=low,
            high=high,
            n=self.n,
            margin=self.margin,
            relative=self.relative,
            p=float(p),
            outcome=outcome,
            sentence=f"{self.title or title(self.first if self.first.headline else self.second)}: {sentence}",
        )


def scene_table(rows: Sequence[Measurement]) -> tuple[Array, Array]:
    """(rows, scenes) values and weights, for the scenes in which any row has a value. The others weigh 0."""
    scenes = list(dict.fromkeys(scene for row in rows for scene in row.scenes))
    values = np.array([[row.scenes.get(scene) for scene in scenes] for row in rows], float)
    weights = np.array([[row.weights.get(scene, 1.0) for scene in scenes] for row in rows]) * np.isfinite(
        values
    )
    return values[:, weights.any(axis=0)], weights[:, weights.any(axis=0)]


def _on_shared_scenes(first: Measurement, second: Measurement, power: float) -> list[Measurement]:
    """Both figures again, over the scenes in which both have a value."""
    known = [[scene for scene, value in row.scenes.items() if value is not None] for row in (first, second)]
    if set(known[0]) == set(known[1]):
        return [first, second]
    shared, rows = sorted(set(known[0]) & set(known[1])), []
    for row in first, second:
        own = attrs.evolve(
            row, scenes={scene: row.scenes[scene] for scene in shared}, low=None, high=None, n=len(shared)
        )
        (values,), (weights,) = scene_table([own])
        value = float(np.average(values**power, weights=weights) ** (1 / power)) if shared else row.value
        rows.append(attrs.evolve(own, value=value))
    return rows


def _of_rates(gap: Gap, rows: Sequence[Measurement], values: Array, factor: float) -> tuple[float, float]:
    """A factor on the gap's error and a floor to it, for what the scatter of differences cannot show."""
    own = [Interval.of(row) for row in rows]
    widths, extreme = (
        np.array([each.high - each.low for each in own]),
        np.isin(values[np.isfinite(values)], (0, 1)),
    )
    if gap.n < 2 or np.isnan(widths).any() or not extreme.any() or (gap.error and not extreme.all()):
        return factor, 0.0
    if extreme.all():
        # A study widens its interval where cases depend on one another, as under cross-validation.
        independent = [np.ptp(clopper_pearson(np.nansum(hits), np.isfinite(hits).sum())) for hits in values]
        factor = max(factor, *(widths / independent))
    # That two algorithms hardly ever disagreed bounds their difference, but does not make it 0.
    unseen = min(clopper_pearson(0, gap.n)[1], widths.max()) / Gap(0, 1, gap.n).critical(TAIL)
    return float(factor), float(unseen)


def _skew(ends: Array, shares: Array, rows: Sequence[Measurement]) -> tuple[float, float]:
    """How much further two rates' gap may lie, down and up, from their (low, value, high) and their scenes' shares.

    Where a few scenes hold most events, the sample may lack the one that differs most. So the gap takes on some of
    the lopsidedness of the rates' own intervals, as far as the two algorithms disagree from scene to scene.
    """
    own = math.hypot(*shares.std(axis=1))
    if (
        not (own > 0 and np.isfinite(ends).all())
        or np.isin(shares, (0, 1)).all()
        or any(row.doubt for row in rows)
    ):
        return 0.0, 0.0
    lopsided = (ends @ [1, -2, 1]) * [1, -1] * _SKEW * min(float(np.std(shares[0] - shares[1])) / own, 1)
    return float(np.maximum(-lopsided, 0).sum()), float(np.maximum(lopsided, 0).sum())


def _unpaired(ends: Array, n: int) -> Gap:
    """From two (low, value, high). On the same stimuli this overstates the error, and so is cautious."""
    reach = math.hypot(*np.abs(np.diff(ends, axis=1)).max(axis=1))
    return Gap(float(ends[0, 1] - ends[1, 1]), reach / Gap(0, 1, n).critical(TAIL), n)


def _apart(ends: Array, n: int, either_arm: bool) -> Gap:
    """From two (low, value, high), by the sum of the arms that face each other, or else of the longer ones."""
    mean, arms = float(ends[0, 1] - ends[1, 1]), ends - ends[:, 1:2]
    facing = np.abs(arms) if either_arm else arms * np.sign(mean) * np.array([[-1], [1]])
    reach = float(facing.max(axis=1).sum())
    return Gap(mean, reach / Gap(0, 1, n).critical(TAIL) if reach > 0 else math.nan, n)
