"""The intervals that every study builds on."""

from framework import Covers, case

from snellen import stats


@case("Shared intervals", scenes=(5, 10, 30))
def means(rng, scenes):
    yield Covers("mean", stats.mean_interval(rng.standard_t(3, scenes)), 0.0)
