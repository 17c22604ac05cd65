"""A mean over classes, such as mAP, with an interval for the value that a large set of such images would give.

A small set misleads in three ways. A hit counts towards its own precision, which flatters a rare class; a few
objects scatter too little to show the scatter; and some classes do not appear at all.
"""

import math
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.stats.boxes.class_scores import RARE, ClassScores
from snellen.stats.intervals.over_scenes import Interval, student_factor

FEWEST_SCENES = 10
LARGE_SET = 1000  # scenes. A class that so many lack is taken not to occur, unless others are nearly as rare
MOST_ABSENT = 0.1  # of the classes, beyond which a smaller set's interval would say little but that
_PRIOR_SCENES = 4.0  # z², as in Wilson's interval: m scenes that agree leave 4 / (m + 4) of the range open
_KEPT = (
    0.6  # set by simulation: the share of the estimated optimism that the upper arm keeps, as that errs high
)
_FEW = 10  # scenes
# Set by simulation: how far two detectors' difference strays from what the rare classes suggest, in one
# unseen class and in all of them together.
_CLASS_SPREAD, _TAIL_SPREAD = 0.15, 0.06
_STEPS = 0.01 / math.sqrt(6)  # the deviation of the difference of two roundings to a hundredth


class ClassMean(NamedTuple):
    """The mean over the classes that appear, and what pairing it with another detector's needs.

    Attributes:
        absent: How many more classes a large set may have.
        shares: The jackknife's stand-in for each group's own value. Their mean is the value.
        bias, doubt, dependence: As in :class:`snellen.Measurement`.
    """

    interval: Interval
    absent: int
    shares: Array
    bias: float = 0.0
    doubt: float = 0.0
    dependence: float = 1.0


def class_mean(scores: ClassScores, n: int, listed: bool = True) -> ClassMean:
    """The mean of ``scores`` over their overlaps and classes, from ``n`` scenes.

    The interval's lower arm starts from the likely value of a large set, which errs downwards, and its upper arm
    from between that and the value. An absent class counts as 0 for the former and as 1 for the latter.

    Args:
        listed: Whether the classes are a given list, and not merely those that were met.
    """
    own = scores.at(slice(None)).of(scores.scenes > 0)
    (value,), (change,), (optimism,), (benefit,), objects, scenes, effective = own
    if not (present := len(value)):
        return ClassMean(Interval(math.nan, math.nan, math.nan, 0), 0, np.empty(0))
    rare, absent = scenes <= RARE, len(scores.scenes) - present
    absent = min(absent, int(rare.sum())) if n >= LARGE_SET else absent
    absent = (
        absent if listed else max(absent, int(np.sum(scenes == 1)))
    )  # the jackknife's count of the unseen
    mean, classes, groups = float(value.mean()), present + absent, change.shape[1]

    left = np.isfinite(change).sum(axis=0)
    without = np.where(left > 0, np.nansum(value[:, None] + change, axis=0) / np.maximum(left, 1), mean)
    shares = mean + (groups - 1) * (without.mean() - without)
    if n < 2 or groups < 2:
        return ClassMean(Interval(mean, math.nan, math.nan, n), absent, shares)
    # The rarest classes give most of the scatter, and few degrees of freedom.
    freedom = np.sum(1 / effective) ** 2 / np.sum(effective**-2.0 / np.maximum(effective - 1, 1))
    factor = student_factor(np.ones(int(np.clip(freedom + 1, _PRIOR_SCENES, groups))))
    reach = factor * float(shares.std(ddof=1)) / math.sqrt(groups)
    open_range = _PRIOR_SCENES / (effective + _PRIOR_SCENES)
    likely = value - optimism + benefit
    if (
        few := scenes <= _FEW
    ).any():  # seen in so few scenes, a class weighs lone objects too much against herds
        likely[few] += np.average(likely[few], weights=(objects / scenes)[few]) - likely[few].mean()
    least = np.clip(likely, 0, value)
    # Among many rare classes, the jackknife sees in their differences much of the scatter that each one hides.
    hidden = open_range / present * (np.sum(open_range**4) / np.sum(open_range**2) ** 2) ** 0.25
    low = least.mean() - math.hypot(reach, *(hidden * least))
    high = _KEPT * mean + (1 - _KEPT) * least.mean() + math.hypot(reach, *(hidden * (1 - value)))
    low, high = max(low, 0) * present / classes, max(mean, (min(high, 1) * present + absent) / classes)
    if n < FEWEST_SCENES or (n < LARGE_SET and absent > MOST_ABSENT * classes):
        low = high = math.nan

    # Two detectors share most of these faults, so their difference takes likely values in place of the worst.
    rarest = likely[scenes <= max(RARE, scenes.min())].mean()
    bias = mean - (likely.sum() + absent * rarest) / classes
    doubt = (
        math.hypot(_CLASS_SPREAD * math.sqrt(absent + np.sum(open_range**4)), _TAIL_SPREAD * absent) / classes
    )
    if optimism.any():  # an average precision moves in steps of recall, which the jackknife smooths away
        doubt = math.hypot(doubt, _STEPS / math.sqrt(present * len(scores.value)))
    dependence = factor / student_factor(np.ones(groups))
    return ClassMean(
        Interval(mean, float(low), float(high), n), absent, shares, float(bias), doubt, dependence
    )
