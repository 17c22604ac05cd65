"""95% intervals whose independent unit is the scene. Every argument has one entry for each scene."""

import contextlib
import math
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array

if TYPE_CHECKING:
    from snellen.contracts.results import Measurement

TAIL = 0.025

# A sample of skewed scenes usually lacks the worst ones, and then shows too little scatter as well. So an
# interval reaches further by this many times the effect of its most telling scene. It is set by simulation:
# of Student-t errors of 3 degrees of freedom, whose squares have no variance, and of rare events that cluster.
_UNSEEN = 5.0
# Between a scene's trials, assumed where too few scenes have an event to show it. Taking them as independent
# covers as little as half of rates of 0.01 that correlate by 0.2. Set by simulation of correlations up to 0.4.
_HIDDEN_CORRELATION = 0.11
_WITHHELD = 3.0  # standard deviations from the mean, at which the scene that stopped a run is taken to lie
_withheld = ContextVar("withheld", default=0.0)


class Interval(NamedTuple):
    """A ``value`` and its 95% interval from ``low`` to ``high``, over ``n`` independent scenes.

    What cannot be told is NaN, as the ends are if there is only one scene. The functions that give intervals
    do not check their input.
    """

    value: float
    low: float
    high: float
    n: int

    @classmethod
    def of(cls, row: "Measurement") -> "Interval":
        """A measurement's figures, with NaN for None."""
        value, low, high = (math.nan if x is None else x for x in (row.value, row.low, row.high))
        return cls(value, low, high, row.n)

    def as_share(self) -> str:
        """For a sentence, such as "12.0% (9.5% to 15.1%)"."""
        return f"{self.value:.1%}" + ("" if math.isnan(self.low) else f" ({self.low:.1%} to {self.high:.1%})")

    def within(self, least: float, most: float) -> "Interval":
        """Cut to the values that the figure can take, which costs no coverage. The ends still hold the value."""
        low, high = np.clip([self.low, self.high], min(least, self.value), max(most, self.value))
        return self._replace(low=float(low), high=float(high))

    def map(self, function: Callable[[float], float]) -> "Interval":
        """The interval of a monotonic function of the value."""
        with np.errstate(all="ignore"):
            value, one, other = (float(function(np.float64(x))) for x in self[:3])
        return Interval(value, *((other, one) if one > other else (one, other)), self.n)


def _student(scenes: float) -> float:
    return float(special.stdtrit(scenes - 1, 1 - TAIL))


@contextlib.contextmanager
def cut_short() -> Iterator[None]:
    """Within it, Student's intervals leave room for one more scene, far out on either side.

    A run tends to stop at a slow scene, and so to hold only the quick ones before it. The intervals of rates and
    ratios always leave such room.
    """
    token = _withheld.set(_WITHHELD)
    try:
        yield
    finally:
        _withheld.reset(token)


def _room(scenes: int) -> float:
    """The standard errors by which the scene that was cut off could move a mean."""
    # Where very few finished, as many again may have been under way, and those seen understate the deviation.
    return _withheld.get() * (1 + 40 / scenes**2) * math.sqrt(scenes) / (scenes + 1)


def student_factor(sizes: Array) -> float:
    """How many of the jackknife's standard errors a 95% interval reaches, for scenes of these sizes.

    The degrees of freedom lie geometrically midway between those of the real number of scenes, which
    cover too little, and those of Kish's effective number, which cover too much.
    """
    kish = float(sizes.sum() ** 2 / (sizes @ sizes)) if sizes.any() else len(sizes)
    return _student(1 + math.sqrt((len(sizes) - 1) * max(kish - 1, 1)))


def mean_interval(values: ArrayLike) -> Interval:
    """The mean of ``values``, one for each independent scene, with Student's 95% interval.

    Scenes whose value is NaN are left out, and are not counted in ``n``.

    >>> [round(x, 2) for x in mean_interval([1.0, 2.0, 3.0])]
    [2.0, -0.48, 4.48, 3]
    """
    kept = np.asarray(values, float)
    kept = kept[~np.isnan(kept)]
    if len(kept) < 2:
        return Interval(float(kept[0]) if len(kept) else math.nan, math.nan, math.nan, len(kept))
    mean, n = float(kept.mean()), len(kept)
    half = (_student(n) + _room(n)) * float(kept.std(ddof=1)) / math.sqrt(n)
    return Interval(mean, mean - half, mean + half, n)


def pooled_interval(
    statistic: Callable[..., Array], *sums: ArrayLike, sizes: ArrayLike | None = None
) -> Interval:
    """A function of totals over all scenes, with the delete-one-scene jackknife's interval.

    Args:
        statistic: Takes one total for each of ``sums``, and must work elementwise on arrays of them.
        sums: Each scene's contribution. A scene that contributes only zeros is left out of ``n``.
        sizes: Each scene's weight in the statistic, if they are unequal, which costs degrees of freedom.

    Returns:
        An :class:`Interval`.

    >>> pooled_interval(lambda hits, misses: hits / (hits + misses), [8, 9, 7], [2, 1, 3]).value
    0.8
    """
    table = np.array(sums, float)
    used = table.any(axis=0)
    table = table[:, used]
    n, totals = table.shape[1], table.sum(axis=1)
    with np.errstate(all="ignore"):
        value = float(statistic(*totals))
        if n < 2:
            return Interval(value, math.nan, math.nan, n)
        without = statistic(*(totals[:, None] - table))
        factor = _student(n) if sizes is None else student_factor(np.asarray(sizes, float)[used])
        half = (factor + _room(n)) * math.sqrt((n - 1) * float(np.var(without)))
    return Interval(value, value - half, value + half, n)


def ratio_interval(numerators: ArrayLike, denominators: ArrayLike, *, exact: bool = False) -> Interval:
    """The total of ``numerators`` over that of ``denominators``, none of them negative.

    The interval is found for the logarithm, and reaches further up than down, for the rare large amount
    that the sample lacks. If it is the denominator that has such a tail, invert the ratio and map it back.

    Args:
        numerators, denominators: One of each for each independent scene.
        exact: Whether 0 in every scene means 0 always, as for an invariant code's movement. If not, such
            a total has no upper end. For events that are counted, see :func:`count_interval`.

    Returns:
        An :class:`Interval`.
    """
    return skewed_ratio(numerators, denominators, exact, _UNSEEN)


def skewed_ratio(numerators: ArrayLike, denominators: ArrayLike, exact: bool, reach: float) -> Interval:
    """As :func:`ratio_interval`, reaching up by ``reach`` times the effect of the most telling scene."""
    table = np.array([numerators, denominators], float)
    table = table[:, table.any(axis=0)]
    n, (top, bottom) = table.shape[1], table.sum(axis=1)
    with np.errstate(all="ignore"):
        value = float(top / bottom)
        if n < 2 or not math.isfinite(value):
            return Interval(value, math.nan, math.nan, n)
        if value == 0:
            return Interval(0.0, 0.0, 0.0 if exact else math.nan, n)
        above, below = table[0] / top, table[1] / bottom
        leverage = np.minimum(above, below)
        effects = (above - below) / (1 - leverage)  # of each scene on the logarithm; finite if one has it all
    half = student_factor(leverage) * math.sqrt((n - 1) / n * float(effects @ effects))
    unseen = 1 + reach * max(float(effects.max()), 0)
    return Interval(value, value * math.exp(-half), value * math.exp(half) * unseen, n)


def rms_interval(sums_of_squares: ArrayLike, counts: ArrayLike, *, exact: bool = False) -> Interval:
    """The root mean square over all items of all scenes, as an :class:`Interval`.

    Args:
        sums_of_squares, counts: For each independent scene, the sum of its items' squares and their number.
        exact: As for :func:`ratio_interval`, which gives the interval.

    >>> rms_interval([30, 50], [10, 10]).value
    2.0
    """
    return ratio_interval(sums_of_squares, counts, exact=exact).map(np.sqrt)


def clopper_pearson(hits: float, trials: float) -> tuple[float, float]:
    """The exact 95% interval (low, high) of a rate, from ``hits`` in independent ``trials``. Both may be fractional.

    >>> [round(end, 4) for end in clopper_pearson(3, 300)]
    [0.0021, 0.0289]
    """
    low = special.betaincinv(hits, trials - hits + 1, TAIL) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, trials - hits, 1 - TAIL) if hits < trials else 1.0
    return float(low), float(high)


def rate_interval(hits: ArrayLike, trials: ArrayLike, *, equal_scenes: bool = False) -> Interval:
    """A rate whose trials come in scenes, by Clopper–Pearson on an effective number of trials.

    That number is the one at which independent trials would scatter as the scenes do, reduced for the
    scatter's own uncertainty (Korn & Graubard 1998), and never more than the real number. The interval then
    reaches further on the side to which the scenes are skewed, and away from 0 or 1 if most scenes lie near it.

    Args:
        hits, trials: For each independent scene, its successes and its number of trials.
        equal_scenes: Average the scenes' own rates, in place of pooling their trials.

    Returns:
        An :class:`Interval`.

    >>> rate_interval([45, 38, 49, 28], [50, 50, 50, 50]).value
    0.8
    """
    return _rate(hits, trials, equal_scenes, _HIDDEN_CORRELATION)


def count_interval(events: ArrayLike, exposures: ArrayLike) -> Interval:
    """Events for each unit of exposure, such as false detections for each pixel or each image.

    It is Poisson's exact interval, widened for the scenes' scatter as :func:`rate_interval` is.

    Args:
        events, exposures: For each independent scene, its count and its exposure, such as its area or 1.

    Returns:
        An :class:`Interval`, in events for each unit of exposure.

    >>> round(count_interval([0, 0], [0.5, 0.5]).high, 3)
    3.689
    """
    sizes = np.asarray(exposures, float)
    # So many trials for each event that the binomial law is Poisson's.
    trials = 1e7 * (1 + float(np.sum(events))) / (float(sizes.sum()) or 1)
    return _rate(events, trials * sizes, False, 0.0).map(lambda rate: rate * trials)


def _rate(hits: ArrayLike, trials: ArrayLike, equal_scenes: bool, correlation: float) -> Interval:
    successes, counts = np.asarray(hits, float), np.asarray(trials, float)
    successes, counts = successes[counts > 0], counts[counts > 0]
    # Weighted counts can miss a rate of 1 by rounding alone, which would pass for scatter.
    successes, n = np.where(np.abs(successes - counts) < 1e-12 * counts, counts, successes), len(counts)
    if n == 0:
        return Interval(math.nan, math.nan, math.nan, 0)
    rates = successes / counts
    weights = np.full(n, 1 / n) if equal_scenes else counts / counts.sum()
    rate = float(rates.mean() if equal_scenes else successes.sum() / counts.sum())
    if n == 1:
        return Interval(rate, math.nan, math.nan, 1)
    effective = independent = 1 / float(weights**2 @ (1 / counts))
    effects = weights * (rates - rate) / (1 - weights)
    if (variance := (n - 1) / n * float(effects @ effects)) > 0:
        allowance = (_student(max(counts.sum(), n)) / student_factor(weights)) ** 2
        effective = min(effective, allowance * rate * (1 - rate) / variance)
    low, high = clopper_pearson(rate * effective, effective)
    reaches = _UNSEEN * (1 - effective / independent) * np.array([effects.max(), -effects.min()])
    correlation *= 1 + 5.5 / n**2  # two or three scenes hide still more
    correlated = 1 / independent + correlation * float(weights**2 @ np.maximum(1 - 1 / counts, 0))
    hidden = TAIL ** (1 / independent) - TAIL**correlated  # what that adds to the bound after no event
    up = _for_unseen_scenes(rates, high, hidden, *reaches)
    down = _for_unseen_scenes(1 - rates, 1 - low, hidden, *reaches[::-1])
    return Interval(rate, float(low * max(1 - down, 0)), float(high + (1 - high) * min(up, 1)), n)


def _for_unseen_scenes(rates: Array, high: float, hidden: float, reach: float, opposite: float) -> float:
    """How much further the ``high`` end of a rate goes, given the reach of the most telling scene either way.

    Where most scenes lie far below the mean, a few decide it, and the sample may well lack the greatest:
    the more so, the fewer they are. The factors are set by simulation of rates that follow a beta law.
    """
    if (empty := (np.count_nonzero(rates == 0) / len(rates)) ** 2) == 1:
        return hidden
    # This is 0 if the scenes are alike, and near 1 if one has all the events.
    lopsided = (np.exp(-2 * rates / rates.mean()).mean() ** 2 - math.exp(-4)) / -math.expm1(-4)
    unseen = max(hidden * empty, min(hidden, 20 * high) * lopsided)  # events show their order of magnitude
    return float(max(reach - opposite, 0) + unseen + 36 / (len(rates) + 6) * reach * lopsided)
