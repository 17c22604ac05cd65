"""What a budget runs first, and where it stops."""

from types import SimpleNamespace

import pytest
from simulated_budget import lasting, planned, simulate

from snellen import Summary
from snellen.engine.forecast import Estimate, Forecaster, time_left
from snellen.engine.pacing import share_of


def taken(state):
    return [int(job.key) for job in state.taken()]


def test_headline_studies_share_the_time_and_the_rest_go_without():
    quick, slow = planned("quick", lasting([1] * 99)), planned("slow", lasting([5] * 99))
    other = planned("other", lasting([1] * 5), headline=False)
    assert simulate([other, quick, slow], 45, workers=2) < 45
    assert len(taken(quick)) == pytest.approx(5 * len(taken(slow)), abs=8) and not taken(other)


def test_what_headlines_leave_goes_to_the_rest():
    mixed = planned("mixed", lasting([1] * 50, headline=False) + lasting([1] * 4))
    other = planned("other", lasting([1] * 50), headline=False)
    simulate([mixed, other], 30, workers=1)
    assert taken(mixed)[-4:] == [50, 51, 52, 53] and len(taken(mixed)) > 8 and len(taken(other)) > 8


def test_a_headline_timing_gets_its_turn_though_others_could_fill_the_time():
    timing, other = planned("cost", lasting([4], alone=True)), planned("other", lasting([1] * 500))
    simulate([other, timing], 40, workers=3)
    assert taken(timing) == [0]


def test_a_slow_job_in_flight_is_waited_for():
    state = planned("study", lasting([1] * 50 + [7] + [1] * 50))
    simulate([state], 60, workers=1)
    assert taken(state) == list(range(51))


def test_jobs_that_overtook_a_dropped_one_do_not_count():
    state = planned("study", lasting([1] * 6 + [900] + [1] * 50))
    assert simulate([state], 60, workers=2) < 60
    assert taken(state) == list(range(6)) and len(state.outcomes) > 20


@pytest.mark.parametrize(("jobs", "kept"), [(20, 20), (70, 0)])
def test_a_study_that_cannot_be_divided_runs_whole_or_is_soon_given_up(jobs, kept):
    whole, other = planned("whole", lasting([1] * jobs), divisible=False), planned("other", lasting([1] * 99))
    simulate([whole, other], 60, workers=1)
    assert len(taken(whole)) == kept and len(whole.outcomes) <= max(kept, 3)


def test_a_forecast_is_not_misled_by_a_slow_first_job():
    state = planned("study", lasting([0] * 203))
    for seconds in 9, 0.5, 0.5:
        state.timed(state.waiting.popleft(), seconds)
    assert time_left([state], 4).seconds == pytest.approx(25, abs=1) and time_left([state], 4).sure


def test_a_job_that_studies_share_is_forecast_once():
    states = [planned(name, lasting([0] * 103, shared=True)) for name in "abc"]
    for state in states:
        for _ in range(3):
            state.timed(state.waiting.popleft(), 1.0)
    assert time_left(states, 2).seconds == pytest.approx(50, abs=1)


@pytest.mark.parametrize("first", [None, Estimate(10, informed=True)])
def test_a_forecast_claims_no_more_than_is_known_and_is_corrected_once(first):
    said = []
    forecaster = Forecaster(SimpleNamespace(forecast=lambda _, *own: said.append(own)), "slow", 1, None)
    forecaster.estimate(first or time_left([planned("study", lasting([1] * 100))], 2))
    forecaster._tell()  # as its timer does
    for seconds in 100, 1000:
        forecaster.estimate(Estimate(seconds, True, True))
    assert [least for _, least in said] == [first is None, False]
    assert said[0][0] < 50 and 100 < said[1][0] < 200


def test_a_forecast_follows_though_a_budget_keeps_studies_from_showing_their_pace():
    heard = []
    observer = SimpleNamespace(forecast=lambda label, seconds, least: heard.append((seconds, least)))
    forecaster = Forecaster(observer, "a", 1, 60)
    forecaster._tell()
    forecaster.estimate(Estimate(20))
    assert [least for _, least in heard] == [True]
    forecaster.estimate(Estimate(400))
    forecaster.estimate(Estimate(500))
    assert heard[1:] == [(60, False)]


def test_many_datasheets_in_little_time_are_a_few_good_ones():
    assert (share_of(900, 10), share_of(50, 40), share_of(9, 40), share_of(1, 40)) == (90, 20, 9, None)


def test_a_study_with_no_time_for_its_summary_falls_back_on_that_of_its_first_job():
    state = planned("study", lasting([1], interim=True) + lasting([900] * 3))
    assert not state.interim_due
    simulate([state], 60, workers=1)
    assert state.interim_due
    state.interim = Summary(method="From the first job.")
    state.fall_back("The budget ran out")
    (section,) = state.results("slow").sections
    assert (state.limit, section.jobs, section.method) == (1, 1, "From the first job.")
