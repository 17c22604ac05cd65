"""The area under the curve of pose errors, and the share of matches on their epipolar lines."""

import functools

import numpy as np
from cases._draws import (
    if_rare,
    own_rates,
    sizes,
)
from framework import Covers, case
from ranges import FEWER_SCENES, Log, Odds, Whole

from snellen.kinds.matcher.estimators import area_shares
from snellen.kinds.matcher.matched_pairs import mean_rate
from snellen.kinds.matcher.pose.figures import AREA, PRECISION
from snellen.stats.intervals.over_images import share_over_images

FAMILY = "Relative pose"


def pose_errors(rng, scenes, views, partners, usual, scene_spread):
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
        1 - pose_errors(np.random.default_rng(0), 200_000, 2, 1, usual, scene_spread)[0] / 5, 0
    ).mean()


@case(FAMILY, draws=24, scenes=FEWER_SCENES, views=Whole(2, 30), usual=Log(0.1, 8))
def area_over_scenes(rng, scenes, uneven, spread, views, usual):
    own = pose_errors(rng, scenes, views, 4, usual, 3 * spread)[0]
    kept = np.arange(own.shape[1]) < sizes(rng, scenes, own.shape[1] / 2, uneven)[:, None]
    figure = AREA.over(np.nonzero(kept)[0], area_shares(own[kept], 5))
    yield Covers("area, over scenes", figure, true_area(usual, 3 * spread))


@case(FAMILY, draws=16, scenes=FEWER_SCENES, pairs=Whole(1, 30), rate=Odds(0.1, 0.99))
def epipolar_precision(rng, scenes, uneven, correlation, pairs, rate):
    """A pair's rate scatters about its scene's. Pairs with few matches count as much as any."""
    scene = np.repeat(np.arange(scenes), sizes(rng, scenes, pairs, uneven))
    rates = (own_rates(rng, scenes, rate, correlation)[scene] + own_rates(rng, len(scene), rate, 0.2)) / 2
    matches = sizes(rng, len(scene), 200)
    figure = mean_rate(PRECISION, scene, rng.binomial(matches, rates) / matches, matches, {})
    yield Covers("`epipolar_precision`", figure, rate)


@case(FAMILY, draws=24, views=Whole(5, 200), partners=Whole(1, 8), usual=Log(0.1, 8))
def area_over_images(rng, views, partners, usual):
    (own,), first, second = pose_errors(rng, 1, views, partners, usual, 0)
    interval = share_over_images(area_shares(own, 5), np.column_stack([first, second]))
    yield Covers(
        "area, over the images of a scene",
        interval,
        true_area(usual, 0),
        limit=if_rare(true_area(usual, 0), views),
    )
