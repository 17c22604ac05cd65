"""The detector studies of the user's own frames: true points, and bursts."""

import functools

import numpy as np
from cases._draws import (
    clustered_width,
    count_width,
    difficulties,
    errors,
    own_rates,
    sizes,
    unit_mean,
)
from cases._points import names
from framework import Covers, Happens, case
from ranges import FEWER_SCENES, Log, Odds, Whole

from snellen import Features, study
from snellen.kinds.detector.real import burst, tracks, truth

FAMILY = "True points and bursts"
BIAS = 0.1, 0  # px: the most that is not worth a word
GRID = np.mgrid[:8, :5].reshape(2, -1).T * 20.0


def placed(rng, scenes, points, uneven, spread, correlation, law, missed):
    """(scenes, most points, 2) errors, which are NaN for a miss and past a scene's last point; and its points."""
    counts = sizes(rng, scenes, points, uneven)
    own = (1 - correlation) ** 0.5 * errors(rng, law, (scenes, counts.max(), 2))
    own += correlation**0.5 * errors(rng, law, (scenes, 1, 2))
    own = 0.1 * difficulties(rng, scenes, spread)[:, None, None] * own + BIAS
    lost = rng.random(own.shape[:2]) < own_rates(rng, (scenes, 1), missed, correlation)
    own[lost | (np.arange(counts.max()) >= counts[:, None])] = np.nan
    return own, counts


@functools.cache
def usual_median(*how):
    distances = np.linalg.norm(placed(np.random.default_rng(0), 8000, *how)[0], axis=2)
    return np.nanmedian(distances[np.isfinite(distances).any(axis=1)], axis=1).mean()


@case(
    FAMILY, draws=16, scenes=FEWER_SCENES, points=Whole(1, 60), missed=Odds(0.005, 0.5), false=Log(0.1, 100)
)
def true_points(rng, scenes, points, uneven, spread, correlation, law, missed, false):
    """Each image has a difficulty, an offset, a miss rate and a rate of false points of its own."""
    how = points, uneven, spread, correlation, law, missed
    (table, counts), extra = (
        placed(rng, scenes, *how),
        rng.poisson(false * unit_mean(rng, scenes, 2 * spread)),
    )
    seen = [
        truth.Scored(own[:n], None, more, 0, None) for own, n, more in zip(table, counts, extra, strict=True)
    ]
    error, miss, x, y, wrong, median = figures = truth.measure(names(scenes), seen, 4)
    yield Covers("`rms_error`", error, np.hypot(0.1 * 2**0.5, BIAS[0]), log=True)
    yield Covers("`miss_rate`", miss, missed, oracle=clustered_width(missed, counts, correlation, True))
    yield Covers("`bias_x`", x, BIAS[0])
    yield Covers("`bias_y`", y, BIAS[1])
    yield Covers("`false_points`", wrong, false, oracle=count_width(false, scenes, 2 * spread))
    yield Covers("`median_error`", median, usual_median(*how), log=True)
    truth._say(said := study.Summary(), *figures)
    yield Happens("a bias of 0.1 px is a weakness", "On average" in "".join(said.weaknesses), at_most=0.05)


@case(FAMILY, draws=5, scenes=Whole(2, 12), count=Whole(4, 12), lost=Log(0.005, 0.05))
def burst_scatter(rng, scenes, spread, count, lost):
    """``count`` frames of 40 points, whose covariances are true. The share ``lost`` of them is missing from each."""

    def frames(sigma):
        every = Features(GRID, covariance=[sigma**2 * np.eye(2)] * len(GRID))
        for number in range(count):
            kept = every.take(np.flatnonzero((rng.random(len(GRID)) > lost) | (number == 0)))
            yield Features(rng.normal(kept.xy, sigma), covariance=kept.covariance)

    seen = [tracks.follow(list(frames(0.05 * hard)), False) for hard in difficulties(rng, scenes, spread)]
    for row, value in zip(
        burst.measure(names(scenes), seen), (0.05 * 2**0.5, lost, 0.05 * 2**0.5), strict=True
    ):
        yield Covers(f"`{row.metric}`", row, value)
    burst.beside_the_stated(summary := study.Summary(), names(scenes), seen)
    yield Covers("`scatter_scale`", summary.select(burst.SCALE)[0], 1)
    yield Covers("`stated_error`", summary.select(burst.STATED)[0], 0.05 * 2**0.5)
    yield Happens("a true covariance is refuted by a burst", bool(summary.verdicts), at_most=0.05)
