"""Metrics that pool themselves over scenes, and the figures that they give."""

import math
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from attrs import field, frozen
from numpy.typing import ArrayLike

from snellen.contracts import results
from snellen.stats.intervals.over_scenes import Interval
from snellen.study.pools import Mean, Pool, Scenes, scene_sums

Condition = Mapping[str, str | float | None]


@frozen(kw_only=True)
class Figure(results.Measurement):
    """A measurement that knows its metric. What cannot be told is NaN.

    In a sentence ``{figure}`` is its value with its interval, as in "12.0% (9.5% to 15.1%)", and
    ``{figure:.0%}`` is the value alone in that format.

    Attributes:
        value, low, high: The figure, and its 95% interval.
        about: Its :class:`Metric`.
    """

    value: float
    low: float = math.nan
    high: float = math.nan
    about: "Metric" = field(repr=False)

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.high, self.n)

    @property
    def beyond_chance(self) -> Interval:
        """A share, on the scale where chance is 0 and perfection is 1."""
        chance = self.chance or 0.0
        return self.interval.map(lambda share: (share - chance) / max(1 - chance, 1e-9))

    def within(self, least: float, most: float) -> "Figure":
        """With its interval cut to the values that it can take."""
        _, low, high, _ = self.interval.within(least, most)
        return attrs.evolve(self, low=low, high=high)

    def headlined(self, headline: str | None) -> "Figure":
        """The same figure for the first screen, under this name."""
        return attrs.evolve(self, headline=headline)

    def __format__(self, specification: str) -> str:
        if specification:
            return format(self.value, specification)
        form, unit = (".1%", "") if self.unit == "fraction" else (".3g", self.unit)
        ends = "" if math.isnan(self.low + self.high) else f" ({self.low:{form}} to {self.high:{form}})"
        return f"{self.value:{form}} {unit}".strip() + ends


@frozen
class Metric(results.Metric):
    """A :class:`snellen.Metric` with the ``pool`` by which its scenes become one figure.

    >>> from snellen.study import Rate
    >>> found = Metric("found", "Share of the spots found.", "fraction", "higher", pool=Rate())
    >>> figure = found.over(["a", "a", "b"], [3, 4, 1], [4, 4, 2], {"noise": 2})
    >>> figure.value, figure.n, figure.scenes
    (0.8, 2, {'a': 0.875, 'b': 0.5})
    """

    pool: Pool = field(default=Mean(), kw_only=True)
    power: float = field(default=attrs.Factory(lambda self: self.pool.power, takes_self=True))

    def known_as(self, plain: str, gloss: str = "") -> "Metric":
        """The same metric with a name, and a few words of explanation, for the first screen."""
        return attrs.evolve(self, plain=plain, gloss=gloss)

    def over(
        self,
        scenes: Scenes,
        values: ArrayLike,
        sizes: ArrayLike = 1,
        condition: Condition | None = None,
        *,
        interval: Interval | None = None,
        **rest: Any,
    ) -> Figure:
        """The figure over some items, with each scene's own value kept, so that it can be paired and tuned for.

        Args:
            scenes: Each item's scene. The items of one scene are one unit.
            values: Each item's amount: hits for a rate, and squares for a root mean square. NaN leaves it out.
            sizes: What each amount is out of: its trials, or how many things it is the sum of.
            condition: What was varied, such as ``{"noise": 2}``.
            interval: In place of the pool's, where more is known than the scenes' totals.
            rest: Other fields of the measurement: ``chance``, ``limit``, ``headline``, ``dependence``.
        """
        names, (totals, counts) = scene_sums(scenes, values, sizes)
        own = np.divide(totals, counts, out=np.full(len(names), np.nan), where=counts > 0)
        unequal = self.pool.weighted and len(np.unique(counts[counts > 0])) > 1
        return self.measure(
            interval or self.pool.interval(totals, counts),
            dict(condition or {}),
            scenes=dict(zip(names, (own ** (1 / self.pool.power)).tolist(), strict=True)),
            weights=dict(zip(names, counts.tolist(), strict=True)) if unequal else {},
            **rest,
        )

    def measure(self, interval: tuple[float, float, float, int], condition: Condition, **rest: Any) -> Figure:
        """A figure that is not pooled over scenes, such as a threshold, from (value, low, high, n)."""
        known: dict[str, Any] = dict(zip(Interval._fields, interval, strict=True), unit=self.unit)
        return Figure(metric=self.name, about=self, condition=dict(condition), **known | rest)
