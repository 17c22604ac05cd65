"""The pools that every study builds on."""

import numpy as np
from cases._draws import (
    clustered_width,
    count_width,
    difficulties,
    errors,
    if_rare,
    mean_size,
    own_rates,
    sizes,
    totals,
    unit_mean,
)
from framework import Covers, case
from ranges import Log

from snellen import stats, study

FAMILY = "Means, rates and counts"


@case(FAMILY, draws=48)
def errors_of_clustered_points(rng, scenes, points, uneven, spread, correlation, law):
    counts = sizes(rng, scenes, points, uneven)
    own = errors(rng, law, counts.sum()) * np.repeat(difficulties(rng, scenes, spread), counts)
    sums = totals(own, counts) + np.sqrt(correlation / (1 - correlation)) * counts * errors(rng, law, scenes)
    yield Covers("mean over scenes", study.Mean().interval(sums, counts), 0.0)
    yield Covers("mean over points", stats.pooled_interval(np.divide, sums, counts, sizes=counts), 0.0)
    yield Covers("root mean square", study.Rms().interval(totals(own**2, counts), counts), 1.0, log=True)
    size, sums = np.exp(-(spread**2) / 2) * mean_size(law), totals(abs(own), counts)
    yield Covers("ratio of totals", study.Ratio().interval(sums, counts), size, log=True)
    yield Covers("mean of sizes", study.Mean(positive=True).interval(sums, counts), size, log=True)


@case(FAMILY, draws=48, events=Log(0.03, 300))
def counts_of_events(rng, scenes, spread, events):
    found, each = rng.poisson(events * unit_mean(rng, scenes, 2 * spread)), np.ones(scenes)
    exact = count_width(events, scenes, 2 * spread)
    yield Covers("events in a scene", study.Count().interval(found, each), events, oracle=exact)
    yield Covers("mean count", study.MeanCount().interval(found, each), events, oracle=exact)


@case(FAMILY, draws=96)
def rates(rng, scenes, points, uneven, correlation, rate):
    counts = sizes(rng, scenes, points, uneven)
    hits = rng.binomial(counts, own_rates(rng, scenes, rate, correlation))
    for name, pooled in ("pooled", True), ("averaged over scenes", False):
        exact = clustered_width(rate, counts, correlation, pooled)
        yield Covers(
            f"rate, {name}",
            study.Rate(not pooled).interval(hits, counts),
            rate,
            oracle=exact,
            limit=if_rare(rate, scenes),
        )
