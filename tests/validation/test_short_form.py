"""A few repeats of every simulation. It fails where a share is further from its target than luck would take it."""

import math

import framework
import numpy as np
import pytest
from framework import Case, Covers, Happens
from ranges import Log, Odds, Whole, draw
from scoring import FIRST, SECOND, audit, chance_of_reading_low, implausible, score
from table import gather, results

from snellen import stats


@pytest.mark.parametrize("file", framework.files())
def test_intervals_cover_and_verdicts_are_right(file):
    """Each case is tried under one of its conditions, and the quick ones, which have many, more often."""
    chosen = {case.name: case for case in framework.cases(file, 0)}.values()
    scores = [entry for case in chosen for entry in score(case, 4 * case.draws)]
    scores = [entry for entry in scores if entry.trials and (entry.is_interval or not entry.limit)]
    assert scores
    assert [entry for entry in scores if entry.flat or implausible([entry])] == []
    pooled = gather(scores, lambda entry: (entry.least, entry.most)).values()
    assert [entries for entries in pooled if implausible(entries)] == []


def planted(half, **rest):
    def repeat(rng):
        value = rng.normal()
        yield Covers("mean", stats.Interval(value, value - half, value + half, 1), 0.0, **rest)
        yield Happens("alarm", abs(value) > 1, at_most=0.05)

    return Case("Planted", repeat, {})


@pytest.mark.parametrize(
    ("half", "faults", "trials"), [(3, [], FIRST), (1.65, ["too rare"], SECOND), (6, ["too wide"], SECOND)]
)
def test_a_wrong_interval_is_noticed_and_tried_afresh(half, faults, trials):
    interval, alarm = scores = audit(planted(half), 0)
    assert (interval.faults, interval.trials, alarm.faults) == (faults, trials, ["too common"])
    assert interval.width == pytest.approx(half / 1.96, rel=0.2)
    assert f"**{int(half < 2)} read below 93%" in results(scores, 0)


def test_a_stated_cause_excuses_only_an_intervals_width():
    narrow, wide = (score(planted(half, limit="a cause"), 200)[0] for half in (1, 6))
    assert (narrow.misses, wide.faults, wide.misses) == (["too rare"], ["too wide"], [])


def test_an_open_end_is_unbounded_and_no_interval_is_left_out():
    def repeat(rng):
        for ends in (1, math.nan), (-1, math.nan), (math.nan, 1), (math.nan, math.nan):
            yield Covers("mean", stats.Interval(1, *ends, 1), 0.0)

    (found,) = score(Case("", repeat, {}), 1)
    assert (found.hits, found.trials) == (2, 3)


def test_the_chance_of_reading_low_is_that_of_both_samples():
    first, second = np.random.default_rng(0).binomial([FIRST, SECOND], 0.935, (100_000, 2)).T
    low = np.mean((first / FIRST < 0.935) & (second / SECOND < 0.93))
    assert chance_of_reading_low(0.935) == pytest.approx(low, abs=0.004)


def test_conditions_span_their_ranges_and_follow_the_seed():
    rng = np.random.default_rng(0)
    assert set(draw(rng, Whole(1, 4), 40)) == {1, 2, 3, 4}
    assert np.median(draw(rng, Log(1, 100), 99)) == pytest.approx(10, rel=0.05)
    rates = draw(rng, (0, Odds(0.01, 0.99)), 100)
    assert rates.count(0) == 50 and 0.98 < max(rates) <= 0.99
    first, again, other = (framework.cases("shared_intervals", seed) for seed in (1, 1, 2))
    assert first == again != other
