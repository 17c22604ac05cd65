"""Runs that are cut short, of an algorithm that is slowest on the scenes that it gets wrong."""

import numpy as np
from framework import Covers, case
from simulated_budget import lasting, planned, simulate

from snellen import stats
from snellen.stats.intervals.over_scenes import cut_short

GROUP = "Runs cut short"
SCENES = 100  # planned: more than fit


@case(GROUP, wrong=(0.05, 0.3), slower=(3, 10, 30), workers=(1, 2, 8), by=("a budget", "an interruption"))
def slowest_where_wrong(rng, wrong, slower, workers, by):
    bad = rng.random(SCENES) < wrong
    # About 30 scenes fit.
    seconds = (
        np.where(bad, slower, 1) * rng.lognormal(0, 0.2, SCENES) * workers * 1.7 / (1 + wrong * (slower - 1))
    )
    state = planned("study", lasting(seconds))
    simulate([state], *((60, workers) if by == "a budget" else (1e6, workers, 52)))
    if (n := len(state.taken())) < 2:
        return  # the report gives no interval
    errors = np.where(bad, 2.0, 1.0)[:n] + rng.normal(0, 0.5, n)
    ones = np.ones(n, int)
    with cut_short():
        rate, mean = stats.rate_interval(bad[:n].astype(int), ones), stats.mean_interval(errors)
        rms = stats.rms_interval(errors**2, ones)
    yield Covers(f"rate, after {by}", rate, wrong)
    yield Covers(f"mean, after {by}", mean, 1 + wrong)
    yield Covers(f"RMS, after {by}", rms, np.sqrt(1.25 + 3 * wrong))
