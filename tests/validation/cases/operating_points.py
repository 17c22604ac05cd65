"""Promised thresholds, average precision, and the search for weak slices."""

import functools

import numpy as np
from cases._classified import LAYOUTS, classified, margins_for, task_of
from framework import Covers, Happens, case

from snellen import stats, study
from snellen.kinds.classifier.operating_point.curves import add_precision
from snellen.kinds.classifier.scoring.answers import Answers
from snellen.kinds.classifier.scoring.figures import ACCURACY, Sample
from snellen.kinds.classifier.scoring.grades import Grades
from snellen.stats.probabilities import precision_recall

GROUP = "Classifiers"


@case(GROUP, short=5, group_size=(1, 10), wholly_wrong=(0, 0.02))
def promises(rng, group_size, wholly_wrong):
    """A uniform score s is wrong with the chance 0.15 (1 − s), but always in some groups."""
    groups = np.arange(3000) // group_size
    scores, bad = rng.random(3000), (rng.random(3000) < wholly_wrong)[groups]
    error = stats.threshold_for_error(scores, bad | (rng.random(3000) < 0.15 * (1 - scores)), 0.06, groups)
    held = error is None or wholly_wrong + (1 - wholly_wrong) * 0.075 * (1 - error.threshold) <= 0.06
    yield Happens("a promised error or precision is false", not held, at_most=0.05)
    recall = stats.threshold_for_recall(np.where(bad, -np.inf, scores), 0.9, groups)
    held = recall is None or (1 - wholly_wrong) * (1 - recall.threshold) >= 0.9
    yield Happens("a promised recall is false", not held, at_most=0.05)


def _average_precision(task, scores, judged):
    summary, rows = study.Summary(), task.folds[0].test
    add_precision(
        summary, Sample(task, rows), Grades(task, Answers(rows, scores.argmax(axis=1), scores=scores)), judged
    )
    return summary.measurements[0]


@functools.cache
def _true_for_two(share, area):
    task, margins = classified(np.random.default_rng(0), LAYOUTS[0], 1_000_000, share, margins_for(area=area))
    return precision_recall.area(margins * (2 * task.data.labels - 1), task.data.labels == 1)[0].value


@case(GROUP, short=5, layout="independent", groups=(200, 2000), share=(0.05, 0.3), area=(0.75, 0.99))
@case(GROUP, short=5, layout=LAYOUTS[1], groups=(10, 100), share=0.3, area=(0.75, 0.99))
def average_precision(rng, layout, groups, share, area):
    task, margins = classified(rng, layout, groups, share, margins_for(area=area))
    scores = np.outer(margins * (2 * task.data.labels - 1), [-1, 1])
    limit = "ten groups may lack the one that goes wrong as a whole" * (groups == 10)
    yield Covers(
        "`average_precision`", _average_precision(task, scores, [1]), _true_for_two(share, area), limit=limit
    )


@functools.cache
def _true_for_many(classes):
    truth = np.arange(1_000_000) % classes == 0
    return precision_recall.area(np.random.default_rng(0).normal(size=len(truth)) + 2.5 * truth, truth)[
        0
    ].value


@case(GROUP, short=3, classes=20, each=(3, 30))
def mean_average_precision(rng, classes, each):
    labels = np.arange(classes * each) % classes
    scores = rng.normal(size=(len(labels), classes)) + 2.5 * np.eye(classes)[labels]
    found = _average_precision(task_of(labels, np.arange(len(labels))), scores, list(range(classes)))
    limit = "an area from three samples is too high, by an amount that they cannot tell" * (each < 10)
    yield Covers("`average_precision` over many classes", found, _true_for_many(classes), limit=limit)


@case(GROUP, short=3, group_size=(1, 20))
def slices(rng, group_size):
    groups = np.arange(3000) // group_size
    columns = {"site": rng.integers(12, size=3000)[groups], "night": rng.random(3000) < 0.6}
    wrong = rng.random(3000) < np.where(rng.random(3000) < 0.05, 0.9, 0.05)[groups]
    yield Happens(
        "`weak-slice` where there is none", bool(stats.weak_slices(columns, wrong, 1, groups)), at_most=0.05
    )
    if group_size == 1:
        errors, summary = 0.1 + 0.3 * ((columns["site"] == 3) & columns["night"]), study.Summary()
        found = study.add_slices(summary, ACCURACY, columns, groups, rng.random(3000) > errors)
        yield Happens("`weak-slice` of 5% that is 30 points worse", bool(found), at_least=0.95)
        if found:
            limit = "it allows for the search, which would have found a far milder slice too"
            yield Covers(
                "a slice's `accuracy`",
                summary.measurements[0],
                1 - errors[found[0].inside].mean(),
                limit=limit,
            )
