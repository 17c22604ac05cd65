import numpy as np
import pytest
from harness import check_kit_rules, one, run_study
from scipy.stats import pmean

import snellen
from snellen import stats
from snellen.data import problems
from snellen.kinds.estimator.information import Case
from snellen.kinds.estimator.stimuli import LAWS, unit_noise


def row(sheet, metric, **condition):
    return one(
        [m for m in sheet.measurements if m.metric == metric and condition.items() <= m.condition.items()]
    )


def honesty(sheet, **condition):
    scale = row(sheet, "error_scale", **condition)
    return stats.judge(stats.Interval(scale.value, scale.low, scale.high, scale.n), 0.8, 1.25).verdict


class Radius:
    """A plugin's own problem, whose residuals are not distances: 50 points on a circle about the origin."""

    name, parameters, units, noise = "radius", ("r",), ("mm",), 0.01

    def draw(self, rng):
        radius, angles = rng.uniform(5, 10), rng.uniform(0, 7, 50)
        return snellen.Instance(
            radius * np.column_stack([np.cos(angles), np.sin(angles)]), np.array([radius])
        )

    def residuals(self, measurements, value):
        return (measurements**2).sum(axis=1) - value[0] ** 2


def mean_radius(used=50, stated=1.0, offset=0.0):
    class MeanRadius:
        problem = Radius()

        def estimate(self, measurements, sigma):
            return snellen.Estimate(
                [np.hypot(*measurements[:used].T).mean() + offset], [[(stated * sigma) ** 2 / used]]
            )

    return MeanRadius


def test_a_plugins_own_problem_gets_its_bound_efficiency_and_bias():
    half = run_study(mean_radius(used=25), "accuracy", noise=0.01, effort="standard")
    assert row(half, "rms_error").limit == pytest.approx(0.01 / np.sqrt(50))
    assert row(half, "efficiency").low < 0.5 < row(half, "efficiency").high
    assert not half.findings
    shifted = run_study(mean_radius(offset=0.002), "accuracy", noise=0.01)
    assert row(shifted, "bias").low < 0.002 < row(shifted, "bias").high
    assert one(shifted.findings).code == "biased"


@pytest.mark.parametrize(("stated", "codes"), [(1, []), (0.5, ["overconfident"]), (2, ["underconfident"])])
def test_a_wrong_covariance_is_refuted(stated, codes):
    sheet = run_study(mean_radius(stated=stated), "honesty", noise=0.01, effort="standard")
    assert one(sheet.verdicts).verdict == ("refuted" if codes else "supported")
    assert [finding.code for finding in sheet.findings] == codes


def test_correlated_noise_inflates_a_lines_error_as_theory_says():
    sheet = run_study("line-fit", "noise-laws")
    scale = row(sheet, "error_scale", law="correlated")
    assert scale.low < np.sqrt((1 + 0.5) / (1 - 0.5)) < scale.high
    assert honesty(sheet, law="skewed") == "supported"


@pytest.mark.parametrize("law", LAWS)
def test_every_law_of_noise_has_unit_variance(law):
    noise = unit_noise(law, (200, 500), np.random.default_rng(0))
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.02)


def test_depth_error_grows_as_the_square_of_depth():
    sheet = run_study("triangulation", "accuracy")
    assert row(sheet, "growth_exponent", parameter="Z").value == pytest.approx(2, abs=0.03)
    assert row(sheet, "rms_error", parameter="Z", depth=2).limit == pytest.approx(0.022627, abs=1e-6)


def test_far_planes_are_honest_only_in_disparity_space():
    disparity, spatial = (run_study(name, "honesty", noise=0.2) for name in ("plane-disparity", "plane-3d"))
    assert [one(sheet.verdicts).verdict for sheet in (disparity, spatial)] == ["supported", "refuted"]
    assert [honesty(spatial, depth=1), honesty(spatial, depth=16)] == ["supported", "refuted"]


def test_the_robust_homography_stays_honest_where_least_squares_breaks_down(monkeypatch):
    monkeypatch.setattr("snellen.kinds.estimator.breakdown.SHARES", (0.0, 0.3))
    robust, plain = (run_study(name, "breakdown") for name in ("homography", "homography-least-squares"))
    assert [row(sheet, "failure_rate", outliers=0.3).value for sheet in (robust, plain)] == [0, 1]
    assert honesty(robust, outliers=0.3) == "supported"
    assert row(robust, "breakdown_point").value is None
    assert "where 0% of the trials fail" in one(robust.sections).strengths[0]
    assert (row(plain, "breakdown_point").low, row(plain, "breakdown_point").high) == (0, 0.3)


@pytest.mark.parametrize("name", ["triangulation", "line-fit", "homography-least-squares"])
def test_clean_residuals_have_the_binomial_tails(name):
    beyond = row(run_study(name, "residuals"), "residuals_beyond", outliers=0, threshold=2)
    assert beyond.low < beyond.chance == pytest.approx(0.0455, abs=1e-4)
    assert beyond.chance < beyond.high


@pytest.mark.parametrize("name", problems.PROBLEMS)
def test_each_problems_residuals_have_the_noises_variance(name):
    problem, rng, residuals = problems.PROBLEMS[name], np.random.default_rng(1), []
    case = Case(problem, problem.draw(rng))
    assert np.isfinite(case.bound).all()
    # Interpolation leaves a little of an image, and more of the finer texture that phase correlation needs.
    most = 1e-6 if "images" not in name else 1.0 if name == "translation-images" else 0.3
    assert np.nanmax(np.abs(problem.residuals(case.clean, case.truth))) < most
    noise = 2 * (problem.noise if name == "relative-pose" else 1)  # whose coordinates are not pixels
    while name != "triangulation" and len(residuals) < 3000:
        rows = case.rows.copy()
        rows[:, case.noisy] += rng.normal(0, noise, (len(rows), len(case.noisy)))
        residuals.extend(case.studentised(rows, case.truth).ravel())
    assert not residuals or np.nanstd(residuals) == pytest.approx(noise, rel=0.08)


def test_trials_without_an_estimate_are_counted():
    class Shy:
        problem = "line"

        def estimate(self, measurements, sigma):
            value = np.polyfit(*measurements.T, 1)[::-1]
            return snellen.Estimate(value if measurements[0, 1] % 1 < 0.5 else [])

    missed = row(run_study(Shy, "accuracy", noise=1), "miss_rate")
    assert missed.low < 0.5 < missed.high


def test_an_answer_that_ignores_the_data_is_not_called_robust():
    class Guess:
        problem = "line"

        def estimate(self, measurements, sigma):
            return snellen.Estimate([0, 0])

    sheet = run_study(Guess, "breakdown")
    assert row(sheet, "failure_rate", outliers=0.3).value > 0.9
    assert row(sheet, "breakdown_point").value == 0
    assert not one(sheet.sections).strengths
    assert "no outliers" in one(one(sheet.sections).weaknesses)


def test_a_covariance_that_is_often_withheld_is_reported():
    class Coy(mean_radius()):
        def estimate(self, measurements, sigma):
            answer = super().estimate(measurements, sigma)
            return answer if measurements[0, 0] > 0 else snellen.Estimate(answer.value)

    assert "states no covariance for" in one(one(run_study(Coy, "honesty", noise=0.01).sections).weaknesses)


def test_each_scenes_values_pool_to_the_whole_figure():
    for study, names in (("accuracy", ("rms_error", "efficiency")), ("breakdown", ("error_ratio",))):
        sheet = run_study(mean_radius(), study, noise=0.01)
        for metric in (metric for metric in one(sheet.sections).metrics if metric.name in names):
            first = next(m for m in sheet.measurements if m.metric == metric.name)
            assert pmean(list(first.scenes.values()), metric.power) == pytest.approx(first.value)


@pytest.mark.parametrize("study", ["accuracy", "honesty", "breakdown", "noise-laws", "residuals", "cost"])
def test_any_first_few_cases_can_be_summarised_and_paired(study):
    _, prefixes = check_kit_rules("line-fit", study, unpooled=["breakdown_point"])
    if study != "cost":  # a quarter of the jobs give the first draws of more than a quarter of the cases
        assert prefixes[1] is None and all(6 < row.n < 24 for row in prefixes[4].measurements)


def test_the_curve_against_noise_leaves_out_the_sweep():
    charts = {chart.title: chart for chart in one(run_study("triangulation", "accuracy").sections).charts}
    noises = charts["Efficiency against noise"].series[0].x
    assert len(set(noises)) == len(noises) == 3
