"""The ways in which scenes' values become one figure with its interval.

Each scene has a total and a size: hits and trials, a sum and its count, or events and the exposure.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array
from snellen.stats.intervals import over_scenes
from snellen.stats.intervals.over_scenes import Interval

Scenes = Sequence[Hashable] | Array

_UNSEEN_COUNT = 3.0  # set by simulation: scenes' counts are skewed, but far less than squared errors are
_SURELY_STEADY = 1e-4  # the chance that Poisson's counts scatter so little


def scene_sums(scenes: Scenes, *columns: ArrayLike) -> tuple[list[str], Array]:
    """The scenes' names in the order first met, and (columns, scenes) sums of the items in each.

    An item that is NaN in any column is left out of all.

    Args:
        scenes: (N,) each item's scene.
        columns: Each is (N,) amounts, or one amount for all the items.

    >>> scene_sums(["b", "a", "b"], [1, 2, 4])
    (['b', 'a'], array([[5., 2.]]))
    """
    places: dict[Hashable, int] = {}
    labels = scenes.tolist() if isinstance(scenes, np.ndarray) else scenes
    index = np.array([places.setdefault(label, len(places)) for label in labels], np.intp)
    table = np.array([np.broadcast_to(np.asarray(column, float), index.shape) for column in columns])
    known = ~np.isnan(table).any(axis=0)
    sums = [np.bincount(index[known], column[known], len(places)) for column in table]
    return [str(label) for label in places], np.array(sums, float)


def jackknifed(statistic: Callable[..., Array], *sums: ArrayLike) -> Array:
    """A stand-in for each scene's own value, where a figure is a function of several totals over the scenes.

    Their mean is the figure, and they can be paired as plain values are. ``statistic`` and ``sums`` are as for
    :func:`snellen.stats.pooled_interval`.
    """
    table = np.array(sums, float)
    totals = table.sum(axis=1)
    with np.errstate(all="ignore"):
        without = statistic(*(totals[:, None] - table))
        return np.asarray(statistic(*totals) + (table.shape[1] - 1) * (np.mean(without) - without))


def skewed_interval(statistic: Callable[..., Array], sums: Array, sizes: Array) -> Interval:
    """As :func:`snellen.stats.pooled_interval` of (totals, scenes) ``sums``, for scenes that are skewed.

    The jackknife alone then covers about 91%, as a sample that lacks the worst scenes also scatters too
    little. So each arm grows by twice what the scene that pulls hardest that way adds to the value.

    Args:
        statistic, sums: As for that function.
        sizes: (scenes,) each one's weight in the statistic.
    """
    value, low, high, n = over_scenes.pooled_interval(statistic, *sums, sizes=sizes)
    if n < 2:
        return Interval(value, low, high, n)
    with np.errstate(all="ignore"):
        effects = 2 * (value - statistic(*(sums.sum(axis=1, keepdims=True) - sums)))
    return Interval(value, low + float(effects.min(initial=0)), high + float(effects.max(initial=0)), n)


@frozen
class Pool:
    """The base of the pools. One of your own overrides :meth:`interval`.

    Attributes:
        power: 1 if the figure is a mean of the scenes' values, and 2 if it is their root mean square.
    """

    power: ClassVar[float] = 1.0

    @property
    def weighted(self) -> bool:
        """Whether a scene weighs as its size does, and not as much as any other."""
        return True

    def interval(self, totals: Array, sizes: Array) -> Interval:
        """The figure from each scene's total and size. A scene without a value has the size 0."""
        raise NotImplementedError


@frozen
class Mean(Pool):
    """The mean of the scenes' own means. ``positive`` suits a time or a size: skewed, and never below 0."""

    positive: bool = False

    @property
    def weighted(self) -> bool:
        return False

    def interval(self, totals: Array, sizes: Array) -> Interval:
        means = totals[sizes > 0] / sizes[sizes > 0]
        if self.positive:
            return over_scenes.ratio_interval(means, np.ones(len(means)))
        return over_scenes.mean_interval(means)


@frozen
class Rate(Pool):
    """Hits over trials. With ``equal_scenes`` it is the mean of the scenes' own rates."""

    equal_scenes: bool = False

    @property
    def weighted(self) -> bool:
        return not self.equal_scenes

    def interval(self, totals: Array, sizes: Array) -> Interval:
        return over_scenes.rate_interval(totals, sizes, equal_scenes=self.equal_scenes)


@frozen
class Count(Pool):
    """Events for each unit of exposure, such as false detections for each megapixel."""

    def interval(self, totals: Array, sizes: Array) -> Interval:
        return over_scenes.count_interval(totals, sizes)


@frozen
class MeanCount(Pool):
    """The mean of the scenes' own mean counts, such as the correct matches in a pair."""

    @property
    def weighted(self) -> bool:
        return False

    def interval(self, totals: Array, sizes: Array) -> Interval:
        counts = totals[sizes > 0] / sizes[sizes > 0]
        each = np.ones(len(counts))
        if len(counts) < 2 or not counts.all():
            return over_scenes.count_interval(counts, each)
        # Their skew then matters more than Poisson's scatter.
        value, low, high, n = over_scenes.skewed_ratio(counts, each, False, _UNSEEN_COUNT)
        # But a few counts may agree by luck, so Poisson's is the least unless they are surely steadier than that.
        if special.chdtr(n - 1, (n * counts.var() + 0.5) / value) > _SURELY_STEADY:
            least = over_scenes.count_interval(value * each, each)
            low, high = min(low, least.low), max(high, least.high)
        return Interval(value, low, high, n)


@frozen
class Ratio(Pool):
    """One total over another, neither negative. ``exact`` says that 0 in every scene means 0 always."""

    exact: bool = False

    def interval(self, totals: Array, sizes: Array) -> Interval:
        return over_scenes.ratio_interval(totals, sizes, exact=self.exact)


@frozen
class Rms(Ratio):
    """The root mean square of all items. Its values are their squares, or sums of those."""

    power: ClassVar[float] = 2.0

    def interval(self, totals: Array, sizes: Array) -> Interval:
        return over_scenes.rms_interval(totals, sizes, exact=self.exact)
