import json

import attrs
import numpy as np
import pytest
from harness import one
from known_results import ERROR, RATE, TIME, results
from thin_line import NAME

import snellen
from snellen.contracts.results import DataRecord
from snellen.workflows.compare.contests import Contest

RUNS = 200
MOST_FALSE = 0.05 + 2 * (0.05 * 0.95 / RUNS) ** 0.5


def noisy(name, rng, difficulty, loss=1.0):
    wobble = rng.normal(size=(3, len(difficulty)))
    return results(
        name,
        {
            ERROR: loss * difficulty * np.exp(0.1 * wobble[0]),
            RATE: 0.8 + 0.05 * wobble[1],
            TIME: rng.uniform(0.9, 1.1) * np.exp(0.01 * wobble[2]),  # the machine drifts between runs
        },
    )


def test_equals_have_no_winner_and_a_real_loss_trips_the_gate():
    rng, winners, tripped, caught = np.random.default_rng(0), 0, 0, 0
    for _ in range(RUNS):
        difficulty = rng.lognormal(0, 0.3, 24)
        a, b, worse = (
            noisy("a", rng, difficulty),
            noisy("b", rng, difficulty),
            noisy("c", rng, difficulty, 1.2),
        )
        winners += any(
            d.outcome in ("better", "worse") for d in snellen.compare(a, b).decisions[0].differences
        )
        tripped += not snellen.compare(a, baseline=b).passed
        caught += not snellen.compare(worse, baseline=b).passed
    assert winners <= MOST_FALSE * RUNS and tripped <= MOST_FALSE * RUNS and caught >= 0.9 * RUNS


@pytest.mark.parametrize(
    ("factors", "outcome", "words"),
    [
        ([1.5, 1.52, 1.48, 1.5] * 2, "better", "ours is better than theirs by 33.3%"),
        ([1, 1.01, 0.99, 1] * 2, "equivalent", "equivalent within 5.0%"),
        ([0.7, 1.5, 1.3, 0.9] * 2, "inconclusive", "more scenes would settle it"),
    ],
)
def test_each_figure_ends_in_one_of_three_sentences(factors, outcome, words):
    base = np.geomspace(0.5, 2, 8)
    compared = snellen.compare(
        results("a", {ERROR: base}), results("a", {ERROR: base * factors}), labels=["ours", "theirs"]
    )
    difference = one(compared.decisions[0].differences)
    assert difference.outcome == outcome and words in difference.sentence


def test_three_algorithms_get_a_choice_and_an_answer_for_each_figure():
    wobble = np.linspace(0.99, 1.01, 8)
    runs = [
        results(name, {ERROR: error * wobble, RATE: rate * wobble})
        for name, error, rate in (("poor", 4, 0.5), ("good", 1, 0.9), ("fair", 3, 0.9))
    ]
    decision = snellen.compare(*runs).decisions[0]
    assert len(decision.differences) == 6
    assert decision.sentences == [
        "Choose good for low error.",
        "error: good, 67% less.",
        "rate: Tie: good and fair.",
    ]


def classified(name, hits, widen=1):
    value, low, high, n = snellen.stats.case_rate(hits)
    interval = value, value + widen * (low - value), value + widen * (high - value), n
    run = results(name, {RATE: hits})
    row = RATE.measure(
        interval, {}, algorithm=name, study="s", headline="rate", scenes=run.measurements[0].scenes
    )
    return attrs.evolve(run, measurements=[row])


def test_no_disagreement_in_a_hundred_cases_is_not_equivalence_but_passes_a_gate():
    a, b = (classified(name, np.arange(100) < 90) for name in "ab")
    difference = one(snellen.compare(a, b).decisions[0].differences)
    assert (difference.outcome, difference.high) == ("inconclusive", pytest.approx(0.0362, abs=1e-4))
    assert snellen.compare(a, baseline=b, fail_inconclusive=True).passed


def test_a_study_that_widens_its_interval_widens_the_difference_too():
    hits = np.random.default_rng(0).random((2, 400)) < 0.5
    plain, wide = (
        one(
            snellen.compare(*(classified(n, h, widen) for n, h in zip("ab", hits, strict=True)))
            .decisions[0]
            .differences
        )
        for widen in (1, 1.3)
    )
    assert wide.high - wide.low == pytest.approx(1.3 * (plain.high - plain.low))


def test_algorithms_of_two_kinds_are_refused_before_they_run():
    with pytest.raises(snellen.UsageError, match="one kind"):
        snellen.compare("harris", "knn")


def test_a_smaller_bias_wins_whatever_its_sign():
    bias, wobble = snellen.Metric("bias", "", "px", "zero", 0.02), np.linspace(-0.01, 0.01, 9)
    compared = snellen.compare(results("a", {bias: 0.1 + wobble}), results("b", {bias: -0.3 + wobble}))
    assert one(compared.decisions[0].differences).gain == pytest.approx(0.2)


def test_the_gate_minds_claims_failures_lost_figures_doubt_and_timings():
    steady = {ERROR: np.ones(8), TIME: np.ones(8)}
    claim = snellen.Verdict(algorithm="a", claim="covariance", verdict="supported", reason="")
    failure = snellen.Failure(algorithm="a", study="s", kind="crash", message="gone")
    plain, failing = results("a", steady), results("a", steady, failures=[failure])
    assert not snellen.compare(plain, baseline=results("a", steady, verdicts=[claim])).passed
    assert (
        not snellen.compare(failing, baseline=plain).passed
        and snellen.compare(failing, baseline=failing).passed
    )
    assert not snellen.compare(results("a", {RATE: np.ones(8)}), baseline=plain).passed
    slow, shaky = results("a", steady | {TIME: np.full(8, 2)}), results("a", steady | {ERROR: [0.5, 1.4] * 4})
    assert snellen.compare(slow, baseline=plain).passed and snellen.compare(shaky, baseline=plain).passed
    assert not snellen.compare(slow, baseline=plain, gate_timings=True).passed
    assert not snellen.compare(shaky, baseline=plain, fail_inconclusive=True).passed


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"studies": {"detector s": 2}}, r"changed .*: s \(version 2 against 1\)\. Make the older run again"),
        ({"data": [DataRecord(path="mine", layout="", digest="x")]}, "data differs"),
    ],
)
def test_a_baseline_from_other_stimuli_is_refused(change, cause):
    run = results("a", {ERROR: np.ones(8)})
    with pytest.raises(snellen.UsageError, match=cause):
        snellen.compare(run, baseline=attrs.evolve(run, provenance=attrs.evolve(run.provenance, **change)))


def test_stored_runs_are_compared_in_the_studies_that_have_not_changed():
    run = results("a", {ERROR: np.ones(8)})
    old, new = (
        attrs.evolve(
            run, provenance=attrs.evolve(run.provenance, studies={"detector s": 1, "detector cost": v})
        )
        for v in (1, 2)
    )
    with pytest.raises(snellen.UsageError, match=r"cost \(version 1 against 2\).*--study s$"):
        snellen.compare(new, baseline=old)
    assert snellen.compare(new, baseline=old, study="s").passed


def test_a_gate_replays_its_baseline_and_writes_a_summary(invoke, tmp_path):
    settings = "--study accuracy --effort quick --noise 3 --seed 7 --jobs 1"
    gate = "--baseline base --jobs 1 --out"
    assert invoke(f"characterise '{NAME}' {settings} --out base").exit_code == 0
    assert invoke(f"compare '{NAME}' {gate} same").exit_code == 0
    same = json.loads((tmp_path / "same/results.json").read_text())["decisions"][0]
    assert {difference["gain"] for difference in same["differences"]} == {0}
    assert invoke(f"compare '{NAME},step=5' {gate} worse").exit_code == 1
    assert (tmp_path / "worse/summary.md").read_text(encoding="utf-8").startswith("## Failed: Regression")
    refused = invoke(f"compare '{NAME}' --baseline base --seed 8")
    assert refused.exit_code == 2 and "seed was 7" in refused.stderr


def test_a_gate_requires_nothing_of_its_baseline_and_leads_with_what_failed(tmp_path):
    good, poor = (results("a", {ERROR: np.linspace(0.99, 1.01, 8) * size}) for size in (1, 3))
    assert snellen.compare(good, baseline=poor, requirements=["error at most 2"]).passed
    assert not snellen.compare(poor, baseline=poor, requirements=["error at most 2"], out=tmp_path).passed
    assert (tmp_path / "summary.md").read_text(encoding="utf-8").startswith("## Failed: A requirement")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index(">A requirement does not hold</h1>") < page.index(">No regression</h1>")


@pytest.mark.parametrize(("shift", "passed"), [(1e-7, True), (0.2, False)])
def test_a_bias_without_a_margin_may_change_by_rounding(shift, passed):
    bias, errors = snellen.Metric("bias", "", "mm", "zero"), np.linspace(-0.5, 1, 12)
    gate = snellen.compare(results("a", {bias: errors + shift}), baseline=results("a", {bias: errors}))
    assert gate.passed == passed


@pytest.mark.parametrize(("factor", "passed"), [(1 + 1e-9, True), (1.1, False)])
def test_an_unchanged_figure_without_scenes_is_not_in_doubt(factor, passed):
    runs = [results("a", {ERROR: np.geomspace(0.5, 2, 8) * size}) for size in (factor, 1)]
    new, old = (
        attrs.evolve(run, measurements=[attrs.evolve(run.measurements[0], scenes={})]) for run in runs
    )
    assert snellen.compare(new, baseline=old, fail_inconclusive=True).passed == passed


def test_rare_bad_scenes_count_as_they_do_in_the_reported_figure():
    rare, steady = results("rare", {ERROR: ([0.02] * 9 + [3]) * 10}), results("steady", {ERROR: [0.2] * 100})
    assert one(snellen.compare(rare, steady).decisions[0].differences).outcome == "worse"
    assert not snellen.compare(rare, baseline=steady).passed


def test_with_one_scene_the_gate_goes_by_its_figure():
    baseline = results("a", {RATE: [0.7]})
    assert snellen.compare(baseline, baseline=baseline).passed
    assert not snellen.compare(results("a", {RATE: [0.0]}), baseline=baseline).passed


def test_a_figure_without_scenes_is_compared_through_its_intervals():
    runs = [
        results(name, {RATE: np.linspace(0, 0.02, 9) + level}) for name, level in (("a", 0.5), ("b", 0.8))
    ]
    bare = [attrs.evolve(run, measurements=[attrs.evolve(run.measurements[0], scenes={})]) for run in runs]
    sentence = one(snellen.compare(*bare).decisions[0].differences).sentence
    assert "b is better than a by 30 points" in sentence and "unpaired" in sentence


def test_rates_over_unequal_scenes_are_paired_as_they_were_pooled():
    rng = np.random.default_rng(0)
    trials = rng.choice([5, 200], 60)
    hits = rng.binomial(trials, rng.uniform(0.2, 0.8, 60))
    more = hits + rng.binomial(trials - hits, np.where(trials > 5, 0.1, 0))
    metric = snellen.study.Metric("found", "", "fraction", "higher", 0.01, pool=snellen.study.Rate())
    contest = Contest.of(*(metric.over(range(60), own, trials) for own in (more, hits)), metric)
    assert contest.paired and contest.gap.mean == pytest.approx((more - hits).sum() / trials.sum())
    assert 0 < contest.gap.interval.low < contest.gap.mean


@pytest.mark.parametrize(("source", "pairs"), [("drawn", 1), ("yours", 3)])
def test_figures_from_different_drawn_scenes_have_no_winner(source, pairs):
    def run(name, finds, rate):
        own = results(name, {RATE: rate + np.linspace(0, 0.01, 8)})
        record = attrs.evolve(own.provenance.algorithms[0], kind="detector", traits={"finds": finds})
        return attrs.evolve(
            own,
            provenance=attrs.evolve(own.provenance, algorithms=[record]),
            measurements=[attrs.evolve(row, source=source) for row in own.measurements],
        )

    runs = run("dots", "blobs", 0.9), run("a", "corners", 0.6), run("b", "corners", 0.3)
    decision = snellen.compare(*runs).decisions[0]
    assert len(decision.differences) == pairs
    assert ("dots" in decision.sentences[0]) == (source == "yours")
    assert ('dots has finds="blobs"' in decision.notes[0]) == (source == "drawn")
