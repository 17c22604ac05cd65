"""The intervals that every study builds on."""

import numpy as np
from cases._draws import LAWS, SCENES, difficulties, errors, exact_width, own_rates, sizes, totals
from framework import Covers, case

from snellen import stats

GROUP = "Shared intervals"


@case(GROUP, scenes=SCENES, law=LAWS, points=(4, 100))
def errors_of_clustered_points(rng, scenes, law, points):
    counts = sizes(rng, scenes, points)
    own = errors(rng, law, counts.sum()) * np.repeat(difficulties(rng, scenes), counts)
    sums = totals(own, counts) + 0.5 * counts * errors(rng, law, scenes)  # correlated by 0.2
    yield Covers("mean over scenes", stats.mean_interval(sums / counts), 0.0)
    yield Covers("mean over points", stats.pooled_interval(np.divide, sums, counts, sizes=counts), 0.0)
    yield Covers("root mean square", stats.rms_interval(totals(own**2, counts), counts), 1.0, log=True)
    size = np.exp(-(0.3**2) / 2) * (np.sqrt(2 / np.pi) if law == "Gaussian" else 2 / np.pi)
    yield Covers("ratio of totals", stats.ratio_interval(totals(abs(own), counts), counts), size, log=True)
    other = errors(rng, law, counts.sum()) * np.repeat(difficulties(rng, scenes), counts)
    gap = stats.paired_gap(totals(abs(own), counts) / counts + 0.1, totals(abs(other), counts) / counts)
    yield Covers("paired difference", gap.interval, 0.1)


@case(GROUP, scenes=SCENES, events=(0.1, 3, 100))
def counts_of_events(rng, scenes, events):
    found = rng.poisson(events * difficulties(rng, scenes) ** 2)
    dispersion = 1 + events * np.expm1(4 * 0.3**2)
    exact = np.ptp(stats.clopper_pearson(events * scenes / dispersion, 1e9)) * 1e9 * dispersion / scenes
    interval = stats.count_interval(found, np.ones(scenes))
    yield Covers("events in a scene", interval, events, oracle=exact)


@case(GROUP, scenes=SCENES, rate=(0.01, 0.5, 0.99), correlation=(0, 0.05, 0.2), points=(20, 200))
def rates(rng, scenes, rate, correlation, points):
    counts = sizes(rng, scenes, points)
    hits = rng.binomial(counts, own_rates(rng, scenes, rate, correlation))
    for name, weights in (
        ("pooled", counts / counts.sum()),
        ("averaged over scenes", np.full(scenes, 1 / scenes)),
    ):
        # The oracle knows the correlation, and so the effective number of trials.
        effective = 1 / np.sum(weights**2 * (1 + (counts - 1) * correlation) / counts)
        exact = exact_width(rate, effective)
        interval = stats.rate_interval(hits, counts, equal_scenes=name != "pooled")
        yield Covers(f"rate, {name}", interval, rate, oracle=exact)
