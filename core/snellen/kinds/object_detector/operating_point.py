"""What does it find at a threshold of score, and which threshold keeps a promise on fresh images?"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from snellen import Chart, Context, Finding, Series, Verdict, stats, study
from snellen.kinds.object_detector.scoring.answers import OnAnswers, collected
from snellen.kinds.object_detector.scoring.scored import Scored, threshold_of

PRECISION, RECALL, F1 = (
    study.Metric(name, meaning, "fraction", "higher", 0.01, pool=study.Rate()).known_as(plain, gloss)
    for name, meaning, plain, gloss in (
        (
            "precision",
            "Share of its boxes that are right.",
            "Precision",
            "boxes that are right, above confidence $threshold",
        ),
        (
            "recall",
            "Share of the objects that it finds.",
            "Recall",
            "objects found, above confidence $threshold",
        ),
        ("f1", "The harmonic mean of precision and recall.", "F1 score", "precision and recall in one"),
    )
)
FALSE_BOXES = study.Metric(
    "false_boxes", "False boxes in an image.", "", "lower", 0.05, pool=study.Count()
).known_as("False boxes", "per image, above confidence $threshold")
THRESHOLD = study.Metric(
    "threshold", "The least score to accept, so that the promise holds with 95% confidence."
)

_POINTS = 25  # of the curve


def f1_at(scored: Scored, threshold: float, condition: study.Condition) -> study.Figure:
    hits, false, objects = scored.counts(threshold)
    return scored.figure(F1, hits, (hits + false + objects) / 2, condition)


def figures_at(scored: Scored, threshold: float, condition: study.Condition) -> list[study.Figure]:
    """Precision, recall, F1 and false boxes, over all classes together."""
    hits, false, objects = scored.counts(threshold)
    return [
        scored.figure(PRECISION, hits, hits + false, condition),
        scored.figure(RECALL, hits, objects, condition),
        f1_at(scored, threshold, condition),
        scored.figure(FALSE_BOXES, false, scored.total(scored.shown), condition),
    ]


def _promise(scored: Scored, option: str, level: float) -> stats.Promise | None:
    found, judged, scene = scored.matched.found, scored.hit | scored.false, scored.units.scene
    if option == "min_recall":
        return stats.threshold_for_recall(
            scored.found_at, level, scene[scored.matched.objects.image[scored.wanted]]
        )
    return stats.threshold_for_error(
        found.score[judged], scored.false[judged], 1 - level, scene[found.image[judged]]
    )


def _required(context: Context) -> dict[str, float]:
    """The least precision or recall that each option asks for. ``max_error`` is another way to give the former."""
    levels = {name: context.number(name, 0, 0.999999) for name in ("min_precision", "min_recall")}
    if not levels["min_precision"] or "max_error" in context.settings.options:
        levels["max_error"] = 1 - context.number("max_error", 1e-6, 0.999)
    return {name: level for name, level in levels.items() if level}


class OperatingPoint(OnAnswers):
    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        threshold_of(context), _required(context)  # which refuse a wrong option before any call
        return super().steps(context, done)

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        scored, threshold = Scored.of(context, collected(done)), threshold_of(context)
        summary = scored.summary(
            context,
            "A box is right if it has an object's class, and is the first to overlap it by half (IoU 0.5). Thresholds "
            "are tested in a fixed order, with the scene as the unit, so a promise holds on fresh images like these.",
        )
        summary.notes.extend(scored.notes)
        precision, recall, f1, false = figures_at(scored, threshold, {"threshold": threshold})
        summary.add(
            precision.headlined("Precision"), recall.headlined("Recall"), f1, false.headlined("False boxes")
        )
        scores = scored.matched.found.score
        if len(scores) and not precision.n:
            sentence = "No box reaches a score of {at:g}; its highest is {top:.3g}. Choose one with --set threshold=."
            summary.say("weakness", sentence, at=threshold, top=scores.max())
        elif len(scores) and scores.max() > 1 and "threshold" not in context.settings.options:
            message = (
                f"Its scores run from {scores.min():.3g} to {scores.max():.3g}, so the usual threshold of {threshold:g} "
                "may not suit it. Choose one with --set threshold=. mAP and the promised thresholds do not depend on it."
            )
            brief = "Its scores exceed 1. Choose a threshold to suit them."
            summary.findings.append(Finding(code="score-scale", message=message, brief=brief))
        required = _required(context)
        for option, level in required.items():
            asked = option in context.settings.options  # and so answered on the first screen
            repeated = option == "max_error" and math.isclose(level, required.get("min_precision", 0))
            verdict = _add_promise(study.Summary() if repeated else summary, scored, option, level, asked)
            if asked:
                summary.verdicts.append(verdict)
        _add_curve(summary, scored)
        return summary


def _add_promise(summary: study.Summary, scored: Scored, option: str, level: float, asked: bool) -> Verdict:
    name = f"{'recall' if option == 'min_recall' else 'precision'} of {100 * level:.4g}%"
    if (promise := _promise(scored, option, level)) is None:
        hits, _, objects = scored.counts(-math.inf)
        if option == "min_recall" and (most := scored.figure(RECALL, hits, objects, {})).high < level:
            reason = f"No threshold gives a {name}: all its boxes together find {most} of the objects."
            return Verdict(claim=option, verdict="refuted", reason=reason)
        sentence = "These {n:,} scenes cannot promise a {name} at any threshold: it errs too often, or they are too few."
        summary.say("note", sentence, n=scored.n, name=name)
        return Verdict(claim=option, verdict="inconclusive", reason=summary.notes[-1])
    condition = {"promise": name} | scored.condition
    precision, recall, _, false = figures_at(scored, promise.threshold, condition)
    threshold = THRESHOLD.measure((promise.threshold, np.nan, np.nan, scored.n), condition)
    summary.add(threshold, precision, recall, false)
    # Rounding must not move the threshold past a score, as many boxes may share one.
    scores = scored.matched.found.score
    below = scores[scores < promise.threshold].max(initial=-np.inf)
    shown = next(
        at
        for digits in range(2, 18)
        if below < (at := float(f"{promise.threshold:.{digits}g}")) <= promise.threshold
    )
    sentence = (
        "Accept scores of {at} or more for a {name}, with 95% confidence. Here that finds {recall:.0%} of the "
        "objects, with {false:.2g} false boxes an image."
    )
    good = min(recall.value, precision.value) >= 0.5 and not asked  # a verdict says it already
    parts: dict[str, Any] = {"at": shown, "name": name, "recall": recall, "false": false}
    summary.say("strength" if good else "note", sentence, threshold=threshold, **parts)
    return Verdict(claim=option, verdict="supported", reason=sentence.format(**parts))


def _add_curve(summary: study.Summary, scored: Scored) -> None:
    if not scored.hit.any():
        return
    scores = scored.matched.found.score[scored.hit]
    thresholds = np.unique(np.quantile(scores, np.linspace(0, 0.98, _POINTS), method="lower"))
    counts = [scored.counts(threshold) for threshold in thresholds]
    precision = [stats.rate_interval(hits, hits + false) for hits, false, _ in counts]
    recall = [stats.rate_interval(hits, objects) for hits, _, objects in counts]
    curves = Series.of("precision", thresholds.tolist(), precision) + Series.of(
        "recall", thresholds.tolist(), recall
    )
    against = Series.of("", [own.value for own in reversed(recall)], precision[::-1])
    summary.charts.append(Chart("Precision against recall", "recall", "precision", against, y_range=(0, 1)))
    summary.charts.append(
        Chart("Choosing a threshold", "least score accepted", "share", curves, y_range=(0, 1))
    )
