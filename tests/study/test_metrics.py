import numpy as np
import pytest

from snellen import stats, study
from snellen.stats.intervals.over_scenes import skewed_ratio

SCENES, VALUES, SIZES = list("aabcd"), [1, 3, 2, np.nan, 6], [4, 4, 3, 5, 9]
TOTALS, COUNTS = np.array([4.0, 2, 6]), np.array([8.0, 3, 9])
FOUND = study.Metric("found", "Share found.", "fraction", "higher", pool=study.Rate())


@pytest.mark.parametrize(
    ("pool", "expected"),
    [
        (study.Mean(), stats.mean_interval(TOTALS / COUNTS)),
        (study.Rate(), stats.rate_interval(TOTALS, COUNTS)),
        (study.Rate(equal_scenes=True), stats.rate_interval(TOTALS, COUNTS, equal_scenes=True)),
        (study.Count(), stats.count_interval(TOTALS, COUNTS)),
        (study.MeanCount(), stats.count_interval(TOTALS / COUNTS, np.ones(3))),
        (study.Ratio(), stats.ratio_interval(TOTALS, COUNTS)),
        (study.Rms(), stats.rms_interval(TOTALS, COUNTS)),
    ],
)
def test_a_figure_is_pooled_over_scenes_and_can_be_rebuilt_from_them(pool, expected):
    metric = study.Metric("any", "", pool=pool)
    figure = metric.over(SCENES, VALUES, SIZES)
    assert figure.interval == pytest.approx(expected) and np.isnan(figure.scenes["c"])
    own, weights = ([table.get(scene, 1) for scene in "abd"] for table in (figure.scenes, figure.weights))
    assert np.average(np.power(own, metric.power), weights=weights) == pytest.approx(
        figure.value**metric.power
    )


def test_a_mean_count_allows_for_poissons_scatter_unless_the_scenes_rule_it_out():
    pool, each = study.MeanCount(), np.ones(8)
    assert pool.interval(np.array([4.0, 4]), each[:2]) == pytest.approx(stats.count_interval([4, 4], [1, 1]))
    assert pool.interval(500 * each, each) == (500, 500, 500, 8)
    skewed = np.geomspace(10, 1000, 8)
    assert pool.interval(skewed, each) == skewed_ratio(skewed, each, False, 3)


def test_the_jackknifes_values_of_a_mean_are_the_values():
    assert study.jackknifed(np.divide, TOTALS, np.ones(3)) == pytest.approx(TOTALS)


def test_a_sentence_cites_its_figures_and_keeps_users_braces():
    summary, figure = study.Summary(), FOUND.measure((0.5, 0.25, 0.75, 9), {"noise": 2})
    summary.say("weakness", "In {name} it finds {found}, or {found:.0%}.", name="{x}", found=figure)
    assert summary.weaknesses == ["In {x} it finds 50.0% (25.0% to 75.0%), or 50%."]
    assert {(c.sentence, c.metric) for c in summary.citations} == {(summary.weaknesses[0], "found")}


def test_a_curve_takes_the_figures_that_vary_along_its_axis():
    summary = study.Summary()
    summary.add(FOUND.measure((1 / n, 0, 1, 9), {"noise": n, "part": p}) for p in "xy" for n in (4, 2))
    summary.add(FOUND.measure((1, 1, 1, 9), {}))
    summary.curve(FOUND, against="noise", by="part")
    assert summary.metrics == [FOUND]
    assert [(s.label, s.x, s.y) for s in summary.charts[0].series] == [(p, [2, 4], [0.5, 0.25]) for p in "xy"]


@pytest.mark.parametrize(
    ("second", "verdict"),
    [((0.8, 0.75, 0.9), "supported"), ((0.8, 0.6, 0.9), "inconclusive"), ((0.5, 0.4, 0.6), "refuted")],
)
def test_a_claim_fares_as_under_its_worst_condition(second, verdict):
    figures = {"at rest": FOUND.measure((0.9, 0.8, 1, 9), {}), "in motion": FOUND.measure((*second, 9), {})}
    judged = study.Claim("finds", least=0.7).judge(figures)
    assert judged.verdict == verdict and judged.reason.startswith("In motion its found is")
