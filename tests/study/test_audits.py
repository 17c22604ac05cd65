import numpy as np
import pytest

from snellen import stats, study
from snellen.study.audits import audit_covariance, audit_probability


@pytest.mark.parametrize(
    ("scale", "verdict", "codes"),
    [(1, "supported", []), (2, "refuted", ["overconfident"]), (0.5, "refuted", ["underconfident"])],
)
def test_a_planted_error_scale_is_found(scale, verdict, codes):
    rng = np.random.default_rng(0)
    audit = audit_covariance({str(i): scale * rng.normal(size=(50, 2)) for i in range(20)}, {})
    assert (audit.verdict.verdict, [finding.code for finding in audit.findings]) == (verdict, codes)
    assert audit.measurements[0].value == pytest.approx(scale, rel=0.07)


def test_each_scene_has_its_own_scale_and_coverage():
    pulls = {str(n): np.random.default_rng(n).normal(0, 1.5, (n, 2)) for n in (7, 0, 20)}
    for row, statistic in zip(
        audit_covariance(pulls, {}).measurements, (stats.error_scale, stats.coverage), strict=True
    ):
        assert list(row.scenes.values()) == pytest.approx(
            [statistic([own]).value for own in pulls.values()], nan_ok=True
        )


def test_a_right_median_does_not_excuse_heavy_tails():
    rng = np.random.default_rng(0)
    pulls = {
        str(i): rng.normal(size=(100, 2)) * np.where(rng.random((100, 1)) < 0.25, 20, 0.8) for i in range(20)
    }
    assert [finding.code for finding in audit_covariance(pulls, {}).findings] == ["heavy-tails"]


def test_a_true_covariance_of_heavy_tailed_errors_is_supported_and_a_wide_one_is_shrunk_to_it():
    pulls = np.random.default_rng(0).standard_t(3, (24, 400, 1)) / np.sqrt(3)
    true, wide = (audit_covariance(dict(enumerate(factor * pulls)), {}) for factor in (1, 0.5))
    assert true.verdict.verdict == "supported" and "heavy tails" in true.verdict.reason
    assert true.measurements[0].value == pytest.approx(0.655, abs=0.02)
    assert "standard deviations by 0.4" in wide.findings[0].message


def test_outliers_do_not_excuse_errors_stated_twice_too_large():
    rng = np.random.default_rng(0)
    pulls = rng.normal(size=(24, 400, 2)) * np.where(rng.random((24, 400, 1)) < 0.06, 20, 0.5)
    assert audit_covariance(dict(enumerate(pulls)), {}).verdict.verdict == "refuted"


def test_the_error_scale_covers_with_one_pull_in_a_scene():
    rng = np.random.default_rng(0)
    found = [stats.error_scale(list(rng.normal(size=(60, 1, 2)))) for _ in range(300)]
    assert np.mean([interval.low <= 1 <= interval.high for interval in found]) > 0.95 - 3 * 0.0126


@pytest.mark.parametrize(("gap", "verdict"), [(0, "supported"), (0.1, "refuted")])
def test_a_planted_calibration_gap_is_found(gap, verdict):
    rng = np.random.default_rng(0)
    stated = 0.1 + 0.9 * rng.beta(5, 1.5, 5000)
    audit = audit_probability(stated, rng.random(5000) < stated - gap, None, {})
    assert audit.verdict.verdict == verdict and audit.measurements[0].low <= gap <= audit.measurements[0].high


def test_an_inconclusive_case_says_how_many_scenes_would_settle_it():
    def spread(n):
        """So many scenes whose standard deviation is 1."""
        return stats.mean_interval(np.arange(n) / np.arange(n).std(ddof=1))

    def about_zero(n):
        value, low, high, _ = spread(n)
        return stats.Interval(0.0, low - value, high - value, n)

    needed = stats.judge(about_zero(3), -0.5, 0.5).needed
    assert [stats.judge(about_zero(n), -0.5, 0.5).verdict for n in (needed - 1, needed)] == [
        "inconclusive",
        "supported",
    ]


def test_the_bound_after_no_failure_is_forecast_to_fall_with_the_number_of_scenes():
    needed = stats.judge(stats.case_rate(np.zeros(40, bool)), 0, 0.01).needed
    assert needed == pytest.approx(368, rel=0.05)  # 3.69 / 0.01


@pytest.mark.parametrize("gap", [0, 0.15])
def test_the_scenes_calibration_errors_average_to_the_figure_and_scatter_as_it_does(gap):
    rng, scenes = np.random.default_rng(3), np.repeat([f"room {i}" for i in range(40)], 25)
    figures = []
    for stated in rng.uniform(0.3, 0.9, (100, len(scenes))):
        figures += audit_probability(stated, rng.random(len(scenes)) < stated - gap, scenes, {}).measurements
    own = np.array([list(figure.scenes.values()) for figure in figures])
    assert set(figures[0].scenes) == set(scenes)
    assert own.mean(axis=1) == pytest.approx([figure.value for figure in figures])
    assert 0.8 < own.std(axis=1).mean() / np.sqrt(40) / own.mean(axis=1).std() < 1.5


def test_several_audits_give_all_their_figures_and_the_verdict_of_the_worst():
    pulls, summary = np.random.default_rng(1).normal(size=(20, 50, 2)), study.Summary()
    scaled = {f"at gain {s}": audit_covariance(dict(enumerate(s * pulls)), {"gain": s}) for s in (1, 3, 2)}
    study.worst_audit(scaled).add_to(summary)
    assert len(summary.measurements) == 6 and summary.metrics == [study.ERROR_SCALE, study.COVERAGE]
    assert summary.verdicts[0].verdict == "refuted" and summary.findings[0].message.startswith("At gain 3,")


@pytest.mark.parametrize("cancels", [True, False])
def test_gaps_that_cancel_on_average_are_shown_where_they_are_widest(cancels):
    stated = np.repeat([0.4, 0.7], 1000)
    correct = np.r_[np.arange(1000) < 100, np.arange(1000) < (950 if cancels else 400)]
    (finding,) = audit_probability(stated, correct, None, {}).findings
    assert ("where it states about 40%, it is right 10%" in finding.message) == cancels
