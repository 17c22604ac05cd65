"""The area under the curve of pose errors."""

import functools

import numpy as np
from framework import Covers, case

from snellen.kinds.matcher.estimators import area_shares
from snellen.kinds.matcher.pose.figures import AREA
from snellen.stats.intervals.over_images import share_over_images

GROUP = "Relative pose"


def errors(rng, scenes, views, partners, usual, scene_spread):
    """(scenes, pairs) in degrees, and the pairs' views. A hard view spoils all its pairs, and a tenth are wild."""
    first, second = np.array(
        [(a, b) for a in range(views) for b in range(a + 1, min(a + 1 + partners, views))]
    ).T
    hardness = rng.normal(0, 0.7, (scenes, views)) + rng.normal(0, scene_spread / 2, (scenes, 1))
    logs = hardness[:, first] + hardness[:, second] + rng.normal(0, 0.7, (scenes, len(first)))
    return usual * np.exp(logs + 5 * (rng.random(logs.shape) < 0.1)), first, second


@functools.cache
def true_area(usual, scene_spread):
    return np.maximum(
        1 - errors(np.random.default_rng(0), 400_000, 2, 1, usual, scene_spread)[0] / 5, 0
    ).mean()


@case(GROUP, scenes=(4, 12), views=(2, 10), usual=(0.2, 2))
def area_over_scenes(rng, scenes, views, usual):
    own = errors(rng, scenes, views, 4, usual, 1)[0]
    figure = AREA.over(np.repeat(np.arange(scenes), own.shape[1]), area_shares(own.ravel(), 5))
    yield Covers("area, over scenes", figure, true_area(usual, 1))


@case(GROUP, views=(10, 50, 200), partners=(1, 4), usual=(0.2, 2))
def area_over_images(rng, views, partners, usual):
    (own,), first, second = errors(rng, 1, views, partners, usual, 0)
    interval = share_over_images(area_shares(own, 5), np.column_stack([first, second]))
    yield Covers("area, over the images of a scene", interval, true_area(usual, 0))
