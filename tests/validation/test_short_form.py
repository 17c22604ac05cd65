"""The start of every simulation. It fails where a share is further from its target than luck would take it."""

import math

import framework
import pytest
from framework import Case, Covers, Happens
from scoring import implausible, score
from table import gather

from snellen import stats


@pytest.mark.parametrize("file", framework.files())
def test_intervals_cover_and_verdicts_are_right(file):
    scores = [entry for case in framework.cases(file) for entry in score(case, case.short)]
    scores = [entry for entry in scores if entry.is_interval or not entry.limit]
    assert scores
    pooled = gather(scores, lambda entry: (entry.group, entry.name)).values()
    assert [entry for entry in scores if entry.flat or implausible([entry])] == []
    assert [entries for entries in pooled if implausible(entries)] == []


@pytest.mark.parametrize(("half", "faults"), [(1.96, []), (1, ["too rare"]), (6, ["too wide"])])
def test_a_wrong_interval_is_noticed(half, faults):
    def repeat(rng):
        value = rng.normal()
        yield Covers("mean", stats.Interval(value, value - half, value + half, 1), 0.0)
        yield Happens("alarm", abs(value) > 1, at_most=0.05)

    interval, alarm = score(Case("", repeat, {}, 0), 1000)
    assert (interval.faults, alarm.faults) == (faults, ["too common"])
    assert interval.width == pytest.approx(half / 1.96, rel=0.1)
    assert implausible([interval]) == (half == 1) and implausible([alarm])


def test_a_stated_cause_excuses_only_an_intervals_width():
    def repeat(rng):
        value = rng.normal()
        for half in 1, 6:
            yield Covers(
                str(half), stats.Interval(value, value - half, value + half, 1), 0.0, limit="a cause"
            )

    narrow, wide = score(Case("", repeat, {}, 0), 200)
    assert (narrow.misses, wide.faults, wide.misses) == (["too rare"], ["too wide"], [])


def test_an_open_end_is_unbounded_and_no_interval_is_left_out():
    def repeat(rng):
        for ends in (1, math.nan), (-1, math.nan), (math.nan, 1), (math.nan, math.nan):
            yield Covers("mean", stats.Interval(1, *ends, 1), 0.0)

    (found,) = score(Case("", repeat, {}, 0), 1)
    assert (found.hits, found.trials, found.repeats) == (2, 3, 4)
