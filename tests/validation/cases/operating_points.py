"""Promised thresholds, average precision, and the search for weak slices."""

import functools

import numpy as np
from cases._classified import INDEPENDENT, MIXED, Samples, task_of
from cases._draws import (
    exact_width,
    if_rare,
    own_rates,
)
from framework import Covers, Happens, case
from ranges import Between, Odds, Whole

from snellen import stats, study
from snellen.kinds.classifier.operating_point.curves import add_precision
from snellen.kinds.classifier.operating_point.promises import add_error_promise
from snellen.kinds.classifier.scoring.answers import Answers
from snellen.kinds.classifier.scoring.figures import ACCURACY, Sample
from snellen.kinds.classifier.scoring.grades import Grades
from snellen.stats.probabilities import precision_recall

FAMILY = "Thresholds and precision"


@case(
    FAMILY,
    samples=Whole(200, 4000),
    size=(1, Whole(2, 30)),
    wholly_wrong=(0, Between(0, 0.04)),
    most=Between(0.03, 0.1),
)
def promises(rng, samples, size, uneven, wholly_wrong, most):
    """A uniform score s is wrong with the chance 0.15 (1 − s), but always in some groups."""
    groups = Samples(max(samples // size, 2), size=size, uneven=uneven if size > 1 else 1).grouping(rng)
    rows, scores = np.arange(len(groups)), rng.random(len(groups))
    bad = (rng.random(len(groups)) < wholly_wrong)[groups]
    task, wrong = task_of(rows % 2, groups), bad | (rng.random(len(rows)) < 0.15 * (1 - scores))
    grades, said = Grades(task, Answers(rows, rows % 2 ^ wrong, confidence=scores)), study.Summary()
    made = add_error_promise(said, Sample(task, rows), grades, most)[0]
    if made:
        accepted, threshold, error = said.measurements
        true_error = wholly_wrong + (1 - wholly_wrong) * 0.075 * (1 - threshold.value)
        yield Covers(
            "`coverage`", accepted, 1 - threshold.value, oracle=exact_width(1 - threshold.value, accepted.n)
        )
        yield Covers("`accepted_error`", error, true_error, oracle=exact_width(true_error, error.n))
    yield Happens("a promised error or precision is false", made and true_error > most, at_most=0.05)
    recall = stats.threshold_for_recall(np.where(bad, -np.inf, scores), 1 - most, groups)
    held = recall is None or (1 - wholly_wrong) * (1 - recall.threshold) >= 1 - most
    yield Happens("a promised recall is false", not held, at_most=0.05)


def _average_precision(task, scores, judged):
    summary, rows = study.Summary(), task.folds[0].test
    add_precision(
        summary, Sample(task, rows), Grades(task, Answers(rows, scores.argmax(axis=1), scores=scores)), judged
    )
    return summary.measurements[0]


@functools.cache
def _true_for_two(samples, area):
    rng, rows = np.random.default_rng(0), np.arange(400_000)
    truth, margins = (
        rows < samples.share * len(rows),
        samples.margin_for(area=area) + samples.scatter(rng, rows),
    )
    return precision_recall.area(margins * (2 * truth - 1), truth)[0].value


@case(FAMILY, draws=10, area=Odds(0.6, 0.995), **INDEPENDENT)
@case(FAMILY, draws=10, area=Odds(0.6, 0.995), **MIXED)
def average_precision(rng, area, **how):
    task, margins = (samples := Samples(**how)).draw(rng, samples.margin_for(area=area))
    scores = np.outer(margins * (2 * task.data.labels - 1), [-1, 1])
    limit = if_rare(area, samples.groups * samples.share)
    yield Covers(
        "`average_precision`",
        _average_precision(task, scores, [1]),
        _true_for_two(samples, area),
        limit=limit,
    )


@functools.cache
def _true_for_many(classes, lead):
    truth = np.arange(400_000) % classes == 0
    return precision_recall.area(np.random.default_rng(0).normal(size=len(truth)) + lead * truth, truth)[
        0
    ].value


@case(FAMILY, draws=6, classes=Whole(3, 30), each=Whole(1, 30), lead=Between(1, 4))
def mean_average_precision(rng, classes, each, lead):
    labels = np.arange(classes * each) % classes
    scores = rng.normal(size=(len(labels), classes)) + lead * np.eye(classes)[labels]
    found = _average_precision(task_of(labels, np.arange(len(labels))), scores, list(range(classes)))
    yield Covers(
        "`average_precision` over many classes",
        found,
        _true_for_many(classes, lead),
        limit=if_rare(_true_for_many(classes, lead), each),
    )


SEARCHED = "a weak slice's interval allows for the search, which could have found a far milder one"
SLICED = {"samples": Whole(200, 4000), "size": (1, Whole(2, 30)), "rate": Odds(0.01, 0.3)}


@case("Weak slices", draws=6, worse=0, **SLICED)
@case("Weak slices", draws=6, worse=Between(0.1, 0.5), **SLICED)
@case("Weak slices", draws=1, samples=3000, size=1, rate=0.1, worse=0.3)
def slices(rng, samples, size, uneven, correlation, rate, worse):
    """One site in 12 is ``worse`` by night. A classifier's samples and a detector's objects are searched alike."""
    groups = Samples(samples // size, size=size, uneven=uneven if size > 1 else 1).grouping(rng)
    columns = {
        "site": rng.integers(12, size=len(groups))[groups],
        "night": rng.random(len(groups)) < 0.6,
        "blur": rng.normal(size=len(groups))[groups] + rng.normal(size=len(groups)),
    }
    spoilt = worse * ((columns["site"] == 3) & columns["night"])
    chances = (1 - own_rates(rng, groups[-1] + 1, rate, correlation)[groups]) * (1 - spoilt)
    found = study.add_slices(
        said := study.Summary(), ACCURACY, columns, groups, rng.random(len(groups)) < chances
    )
    if not worse:
        yield Happens("`weak-slice` where there is none", bool(found), at_most=0.05)
    elif (samples, size, worse) == (3000, 1, 0.3):
        yield Happens("`weak-slice` of 5% that is 27 points worse", bool(found), at_least=0.95)
    if found and worse:
        truths, rest = (1 - rate) * (1 - spoilt), ~np.any([own.inside for own in found], axis=0)
        yield Covers(
            "a slice's `accuracy`", said.measurements[0], truths[found[0].inside].mean(), limit=SEARCHED
        )
        yield Covers("the rest's `accuracy`", said.measurements[-1], truths[rest].mean())
