"""Precision against recall, with its area, and error against the share accepted."""

import numpy as np

from snellen import Chart, Series, stats, study
from snellen.kinds.classifier.scoring.figures import Sample
from snellen.kinds.classifier.scoring.grades import Grades
from snellen.stats.probabilities import precision_recall

AVERAGE_PRECISION = study.Metric(
    "average_precision",
    "The mean precision at the scores of a class's samples: of the positive class, or else averaged over all.",
    "",
    "higher",
    0.01,
    pool=study.Ratio(),
    within=(0, 1),
)

_POINTS, _MOST_CURVES = 40, 6


def add_precision(summary: study.Summary, sample: Sample, grades: Grades, judged: list[int]) -> None:
    """Two folds' models have different scales, so an area is the mean of the folds' own."""
    assert grades.table is not None
    folds = np.repeat(np.arange(len(sample.task.folds)), [len(fold.test) for fold in sample.task.folds])
    areas, cases, influence = {}, [], np.zeros(len(folds))
    for label in judged:
        truth, parts = grades.labels == label, []
        for own in (sides := folds == np.unique(folds[truth])[:, None]):
            part, effects = precision_recall.area(grades.table[own, label], truth[own])
            parts.append(part._replace(blow=part.blow / len(sides)))
            influence[own] += effects / (len(sides) * len(judged))
        areas[label] = precision_recall.Area(*np.mean(parts, axis=0).tolist())
        cases.append(int(truth.sum()))
    if not areas or cases == [len(folds)]:
        return
    mean = precision_recall.mean_area(list(areas.values()), cases, influence, grades.groups)
    chance, stand_ins = float(np.mean(cases)) / len(folds), mean.value + len(folds) * influence
    figure = Sample(sample.task, sample.rows, True).score(AVERAGE_PRECISION, mean, stand_ins, chance=chance)
    summary.add(figure)
    which = f"for {grades.classes[judged[0]]}" if len(judged) == 1 else "over the classes"
    template = "Its average precision {which}{where} is {figure}, where chance is {figure.chance:.3g}."
    summary.say("note", template, which=which, where=sample.task.where, figure=figure)
    series = []
    for label in sorted(areas, key=lambda label: areas[label].value)[:_MOST_CURVES]:
        _, hits, accepted = precision_recall.counts_from_the_top(
            grades.table[:, label], grades.labels == label
        )
        shown = np.unique(np.searchsorted(hits, np.linspace(1, hits[-1], _POINTS)))
        name = f"{grades.classes[label]} ({areas[label].value:.3f})"
        series.append(Series(name, (hits[shown] / hits[-1]).tolist(), (hits / accepted)[shown].tolist()))
    caption = "Each class against the rest, with its average precision."
    if len(areas) > len(series):
        caption += f" These are {len(series)} classes of {len(areas)}; none of the others has a smaller one."
    summary.charts.append(
        Chart("Precision against recall", "recall", "precision", series, caption, y_range=(0, 1))
    )


def error_chart(sample: Sample, grades: Grades) -> Chart:
    scores = grades.sureness
    assert scores is not None
    given, shares, errors = scores[~np.isnan(scores)], [], []
    for threshold in (
        np.unique(np.quantile(given, np.arange(20) / 20, method="lower"))[::-1] if len(given) else ()
    ):
        accepted = scores >= threshold
        shares.append(float(accepted.mean()))
        errors.append(stats.case_rate(~grades.correct[accepted], grades.groups[accepted]))
    caption = "Its surest answers are accepted first. An abstention is never accepted."
    series = Series.of("", shares, errors)
    return Chart(
        f"Error against the share accepted{sample.task.where}",
        "share of samples accepted",
        "share of those that is wrong",
        series,
        caption,
    )
