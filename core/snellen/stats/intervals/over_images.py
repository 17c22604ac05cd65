"""An interval for pairs that share images, where there are too few scenes to take those as the units."""

import math
from collections.abc import Sequence

import numpy as np

from snellen.contracts.arrays import Array
from snellen.stats.intervals.over_scenes import Interval, clopper_pearson, student_factor

_NORMAL = 1.96


def share_over_images(shares: Array, images: Sequence[tuple[str, str]]) -> Interval:
    """The mean of each pair's share, from 0 to 1, with an interval for other views of the same scenes.

    Pairs with an image in common may be correlated (Aronow, Samii & Assenova, 2015). The interval is Clopper and
    Pearson's, for the number of independent trials that would scatter as much. Its ``n`` counts the images.
    """
    index = np.unique(np.ravel(images), return_inverse=True)[1]
    mean, degrees = float(shares.mean()), np.bincount(index).astype(float)
    if len(degrees) < 4:
        return Interval(mean, math.nan, math.nan, len(degrees))
    effects = (shares - mean) / len(shares)
    by_image = np.bincount(index, np.repeat(effects, 2))
    # The mean was fitted to the pairs, which hides this much of their scatter.
    kept = max(1 - degrees @ degrees / len(shares) ** 2, 0.1)
    variance = max(by_image @ by_image - effects @ effects, effects @ effects) / kept
    trials = float(len(shares))
    if variance > 0:
        trials = min(trials, mean * (1 - mean) / variance * (_NORMAL / student_factor(degrees[::2])) ** 2)
    return Interval(mean, *clopper_pearson(mean * trials, trials), len(degrees))
