"""The detector studies of the user's own frames: true points, and bursts."""

import functools

import numpy as np
from cases._draws import SCENES, difficulties, errors, own_rates
from cases._points import DETECTORS, names, unit_mean
from framework import Covers, Happens, case

from snellen import Features, study
from snellen.kinds.detector.real import burst, tracks, truth

GRID = np.mgrid[:8, :5].reshape(2, -1).T * 20.0


@functools.cache
def usual_median(law):
    rng, count = np.random.default_rng(0), 20000
    own = 0.1 * difficulties(rng, count)[:, None, None] * errors(rng, law, (count, 36, 2))
    return np.median(np.linalg.norm(own + rng.normal([0.05, 0], 0.02, (count, 1, 2)), axis=2), axis=1).mean()


@case(DETECTORS, scenes=SCENES, law=("Gaussian", "t3"), short=10)
def true_points(rng, scenes, law):
    """Each image has 40 points, and a difficulty, an offset, a miss rate and a rate of false points of its own."""
    seen = []
    for hard, rate in zip(difficulties(rng, scenes), own_rates(rng, scenes, 0.1, 0.05), strict=True):
        own = 0.1 * hard * errors(rng, law, GRID.shape) + rng.normal([0.05, 0], 0.02)
        own[rng.random(len(own)) < rate] = np.nan
        seen.append(truth.Scored(own, None, rng.poisson(5 * unit_mean(rng, (), 0.4)), 0, None))
    true = np.sqrt(2 * 0.1**2 + 0.05**2 + 2 * 0.02**2), 0.1, 0.05, 0, 5
    true += (usual_median(law),)
    for row, value in zip(truth.measure(names(scenes), seen, 4), true, strict=True):
        yield Covers(f"`{row.metric}`", row, value)


@case(DETECTORS, scenes=(5, 12), short=5)
def burst_scatter(rng, scenes):
    """Six frames of 40 points, whose covariances are true. A point is missing from one frame in 50."""

    def frames(sigma):
        every = Features(GRID, covariance=[sigma**2 * np.eye(2)] * len(GRID))
        for number in range(6):
            kept = every.take(np.flatnonzero((rng.random(len(GRID)) > 0.02) | (number == 0)))
            yield Features(rng.normal(kept.xy, sigma), covariance=kept.covariance)

    seen = [tracks.follow(list(frames(0.05 * hard)), False) for hard in difficulties(rng, scenes)]
    for row, value in zip(
        burst.measure(names(scenes), seen), (0.05 * 2**0.5, 0.02, 0.05 * 2**0.5), strict=True
    ):
        yield Covers(f"`{row.metric}`", row, value)
    burst.beside_the_stated(summary := study.Summary(), names(scenes), seen)
    yield Covers("`scatter_scale`", summary.select(burst.SCALE)[0], 1)
    yield Covers("`stated_error`", summary.select(burst.STATED)[0], 0.05 * 2**0.5)
    yield Happens("a true covariance is refuted by a burst", bool(summary.verdicts), at_most=0.05)
