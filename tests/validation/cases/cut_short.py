"""Runs that are cut short, of an algorithm that is slowest on the scenes that it gets wrong."""

import numpy as np
from cases._draws import (
    errors,
    exact_width,
)
from framework import Covers, case
from ranges import Log, Odds, Whole
from simulated_budget import lasting, planned, simulate

from snellen import stats
from snellen.stats.intervals.over_scenes import cut_short

FAMILY = "Runs cut short"
SCENES = 100  # planned: more than fit


@case(
    FAMILY,
    draws=24,
    fit=Whole(5, 60),
    wrong=Odds(0.02, 0.5),
    slower=Log(1, 30),
    workers=(1, 2, 8),
    by=("a budget", "an interruption"),
)
def slowest_where_wrong(rng, fit, wrong, slower, workers, law, by):
    """About ``fit`` scenes would fit in the time."""
    bad = rng.random(SCENES) < wrong
    seconds = (
        np.where(bad, slower, 1)
        * rng.lognormal(0, 0.2, SCENES)
        * workers
        * 52
        / fit
        / (1 + wrong * (slower - 1))
    )
    state = planned("study", lasting(seconds))
    simulate([state], *((60, workers) if by == "a budget" else (1e6, workers, 52)))
    if (n := len(state.taken())) < 2:
        return  # the report gives no interval
    seen = np.where(bad, 2.0, 1.0)[:n] + 0.5 * errors(rng, law, n)
    ones = np.ones(n, int)
    with cut_short():
        rate, mean = stats.rate_interval(bad[:n].astype(int), ones), stats.mean_interval(seen)
        rms = stats.rms_interval(seen**2, ones)
    yield Covers(f"rate, after {by}", rate, wrong, oracle=exact_width(wrong, n))
    yield Covers(f"mean, after {by}", mean, 1 + wrong)
    yield Covers(f"RMS, after {by}", rms, np.sqrt(1.25 + 3 * wrong))
