"""Promised thresholds, as figures and sentences."""

import math
from decimal import ROUND_FLOOR, Decimal
from typing import Any

import numpy as np

from snellen import Array, stats, study
from snellen.kinds.classifier.accuracy.rates import PRECISION, RECALL
from snellen.kinds.classifier.scoring.figures import Sample, share
from snellen.kinds.classifier.scoring.grades import Grades

COVERAGE = share("coverage", "Share of the samples that are accepted at the promised threshold.")
ACCEPTED_ERROR = share("accepted_error", "Share of the accepted samples that are wrong.", "neither", None)
UNKNOWN_REJECTED = share("unknown_rejected", "Share of the inputs of no known class that are not accepted.")
THRESHOLD = study.Metric(
    "threshold", "The probability or score at which the promise holds with 95% confidence."
)

_SURE = "with 95% confidence"


def add_error_promise(
    summary: study.Summary, sample: Sample, grades: Grades, most: float
) -> tuple[bool, str]:
    """Add the threshold that keeps the error within ``most``. Returns whether there is one, and a sentence."""
    scores, condition = grades.sureness, {"max_error": most}
    assert scores is not None
    promise = stats.threshold_for_error(scores, ~grades.correct, most, grades.groups)
    accepted = scores >= (math.inf if promise is None else promise.threshold)
    summary.add(coverage := sample.rate(COVERAGE, accepted, condition))
    parts: dict[str, Any] = {"most": _percent(most), "where": sample.task.where, "coverage": coverage}
    if promise is None:
        start = "No threshold can be promised to keep its error{where} within {most}"
        summary.say("note", f"{start}{_too_few(grades.groups, most)}.", **parts)
        return False, summary.notes[-1]
    error = Sample(sample.task, sample.rows[accepted]).rate(
        ACCEPTED_ERROR, ~grades.correct[accepted], condition
    )
    summary.add(threshold := _threshold(sample, promise, condition, coverage.n), error)
    template = (
        "Accept its answers{where} whose {sort} is at least {written}: that keeps {coverage:.0%} of the samples, "
        f"and at most {{most}} of them are wrong, {_SURE}."
    )
    parts |= {"sort": "probability" if grades.are_probabilities else "score"}
    parts |= {"written": _written(promise.threshold, scores), "threshold": threshold}
    summary.say("strength" if coverage.value >= 0.5 else "note", template, **parts)
    if grades.strangers.any():
        strangers = Sample(sample.task, sample.rows[grades.strangers])
        summary.add(rejected := strangers.rate(UNKNOWN_REJECTED, ~accepted[grades.strangers], condition))
        summary.say("note", "That turns away {rejected} of the inputs of no known class.", rejected=rejected)
    return True, template.format(**parts)


def add_class_promise(
    summary: study.Summary, sample: Sample, grades: Grades, label: int, option: str, least: float, say: bool
) -> tuple[bool, str]:
    """As :func:`add_error_promise`, for the threshold on a class's own score that meets a precision or a recall."""
    assert grades.table is not None
    scores, truth, name = grades.table[:, label].astype(float), grades.labels == label, grades.classes[label]
    if option == "min_precision":
        promise = stats.threshold_for_error(scores, ~truth, 1 - least, grades.groups)
    else:
        promise = stats.threshold_for_recall(scores[truth], least, grades.groups[truth])
    aim = option.removeprefix("min_")
    condition: study.Condition = {"class": name, option: least}
    parts: dict[str, Any] = {"name": name, "aim": aim, "least": _percent(least)}
    if promise is None:
        template = "No threshold can promise a {aim} of {least} for {name}"
        template += _too_few(grades.groups[truth], 1 - least) + "."
    else:
        found = scores >= promise.threshold
        recall = Sample(sample.task, sample.rows[truth]).rate(RECALL, found[truth], condition)
        precision = Sample(sample.task, sample.rows[found]).rate(PRECISION, truth[found], condition)
        summary.add(threshold := _threshold(sample, promise, condition, recall.n), precision, recall)
        parts |= {"threshold": threshold, "written": _written(promise.threshold, scores)}
        parts |= {"sort": "probability" if grades.are_probabilities else "score"}
        parts |= (
            {"rest": recall, "other": "recall"}
            if aim == "precision"
            else {"rest": precision, "other": "precision"}
        )
        template = (
            "Answer {name} where its {sort} is at least {written}: the {aim} is then at least {least}, "
            f"{_SURE}, and the {{other}} {{rest:.0%}}."
        )
    if say:
        summary.say("strength" if promise else "weakness", template, **parts)
    return promise is not None, template.format(**parts)


def _threshold(sample: Sample, promise: stats.Promise, condition: study.Condition, n: int) -> study.Figure:
    return THRESHOLD.measure(
        (promise.threshold, math.nan, math.nan, n), {**sample.task.condition, **condition}
    )


def _too_few(groups: Array, error: float) -> str:
    needed, have = stats.samples_to_promise(error), len(np.unique(groups))
    return (
        f": that takes at least {needed:,} independent samples, and there are {have:,}"
        if have < needed
        else ""
    )


def _percent(level: float) -> str:
    return f"{100 * level:.6g}%"


def _written(threshold: float, scores: Array) -> str:
    """With four significant digits, or as many more as accept the very same samples."""
    below, exact = scores[scores < threshold].max(initial=-np.inf), Decimal(repr(threshold))
    steps = (Decimal(1).scaleb(exact.adjusted() - digits) for digits in range(3, 17))
    return repr(next((x for s in steps if (x := float(exact.quantize(s, ROUND_FLOOR))) > below), threshold))
