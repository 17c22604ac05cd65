"""Each component's spread between inputs over its change under noise, and what scenes can show of that.

The change includes bias. The interval of the ratio is the jackknife's over scenes, widened for an RMS being usually
too low. That of the usable components runs from those shown to be usable to those not shown to be unusable, by
Benjamini and Hochberg's rule, and at least one either way.
"""

import math
from typing import Any

import numpy as np
from scipy import special

from snellen import Array, stats, study
from snellen.stats.intervals.over_scenes import TAIL, student_factor

USABLE = 3.0  # the least signal-to-noise ratio of a usable component

_MEANING = "The median component's spread between inputs, over its RMS change under noise."
SNR = study.Metric("snr", _MEANING, "", "higher", 0.1, relative=True).known_as(
    "Signal to noise", "difference between images ÷ change from noise σ=$noise"
)
COUNT = study.Metric(
    "usable_components", f"The components whose signal-to-noise ratio is {USABLE:g} or more.", "", "higher"
)

_NOISELESS = 1e6  # the ratio of a component that noise does not move
_ROUGH = 1.1  # by simulation: a median scatters this much more than the smoothed one that is jackknifed
_BIAS = 0.75  # in standard errors: an RMS is usually too low, and more components do not average that away


class Jackknife:
    """Leaving out each scene in turn. A statistic's values ``without`` each scene lie along the first axis.

    Attributes:
        weights: (1 + scenes, inputs) those of all the inputs, and then of those left when each scene is dropped.
    """

    def __init__(self, scenes: Array) -> None:
        self._names, unit = np.unique(scenes, return_inverse=True)
        self.n, self.sizes = len(self._names), np.bincount(unit)
        self.weights = np.asarray(unit != np.arange(-1, self.n)[:, None], float)

    def error(self, without: Array) -> Array:
        return np.asarray(math.sqrt(self.n - 1) * without.std(axis=0))

    def margin(self, without: Array) -> float:
        """Half of a 95% interval's width."""
        return student_factor(self.sizes) * float(self.error(without))

    def figure(
        self, metric: study.Metric, value: float, low: float, high: float, without: Array, **rest: Any
    ) -> study.Figure:
        """Its scenes are pseudo-values, whose mean is ``value``. ``without`` may be of a smoothed statistic."""
        own = value + (self.n - 1) * (without.mean() - without)
        return metric.over(self._names, own, interval=stats.Interval(value, low, high, self.n), **rest)


def wavering(margins: Array) -> Array:
    """The standard deviation of whether each of these unit Gaussians exceeds 0.

    A count has no slope for the jackknife to follow. The margins, weighted by this, scatter as it does.
    """
    return np.asarray(np.sqrt(special.ndtr(margins) * special.ndtr(-margins)))


class Ratios:
    """From (inputs, components) ``clean`` codes and the mean ``squares`` of their changes under noise.

    The components are those that vary, of ``examined`` drawn from a code's ``length``.
    """

    def __init__(self, clean: Array, squares: Array, scenes: Array, examined: int, length: int) -> None:
        self._scenes, self._examined, self._length = Jackknife(scenes), examined, length
        weights, centred = self._scenes.weights, clean - clean.mean(axis=0)
        counts = weights.sum(axis=1, keepdims=True)
        with np.errstate(all="ignore"):
            signal = (weights @ centred**2 - (weights @ centred) ** 2 / counts) / (counts - 1)
            ratios = np.nan_to_num(np.sqrt(signal / (weights @ squares / counts)))
        logarithms = np.log(np.clip(ratios, 1 / _NOISELESS, _NOISELESS))
        self.values, self._logarithms, self._without = np.exp(logarithms[0]), logarithms[0], logarithms[1:]
        self._errors = np.maximum(self._scenes.error(self._without), 1e-9)
        self._known = counts.min() > 1  # a spread needs two inputs

    def median(self, **rest: Any) -> study.Figure:
        """It moves as those components do that lie within their own error of it."""
        middle = float(np.median(self._logarithms))
        near = special.softmax(-0.5 * ((self._logarithms - middle) / self._errors) ** 2)
        without = self._without @ near
        half = self._scenes.margin(without) if self._known else math.nan
        if self._examined < self._length:
            share = min(0.5, -special.ndtri(TAIL) * 0.5 / math.sqrt(len(near)))
            half = np.hypot(half, np.ptp(np.quantile(self._logarithms, [0.5 - share, 0.5 + share])) / 2)
        value, factor = math.exp(middle), np.exp(half + _BIAS * self._errors @ near)
        return self._scenes.figure(
            SNR, value, value / factor, value * factor, _ROUGH * value * without, **rest
        )

    def usable(self, **rest: Any) -> study.Figure:
        """From the components shown to be usable to those not shown unusable, and at least one either way."""
        scale = self._length / self._examined
        count, low, high = float(np.sum(self.values >= USABLE)) * scale, math.nan, math.nan
        margins = (self._logarithms - math.log(USABLE)) / self._errors
        if self._known:
            low, high = self._shown(margins), len(margins) - self._shown(-margins)
            if scale > 1:
                low = self._length * stats.clopper_pearson(low, self._examined)[0]
                high = self._length * stats.clopper_pearson(high, self._examined)[1]
            low, high = max(0.0, min(low, count - 1)), min(float(self._length), max(high, count + 1))
        without = scale * (self._without - self._logarithms) / self._errors @ wavering(margins)
        return self._scenes.figure(COUNT, count, low, high, without, limit=self._length, **rest)

    def _shown(self, margins: Array) -> int:
        """How many are above 0, by Benjamini and Hochberg's rule."""
        p_values = np.sort(special.stdtr(self._scenes.n - 1, -margins))
        ranks = np.arange(1, len(margins) + 1)
        return int(ranks[p_values <= TAIL * ranks / len(margins)].max(initial=0))
