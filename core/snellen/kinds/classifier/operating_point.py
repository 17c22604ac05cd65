"""At what threshold can a classifier be promised to meet an error, a precision or a recall?"""

import math
from decimal import ROUND_FLOOR, Decimal
from typing import Any

import numpy as np

from snellen import Array, Chart, Context, Listing, Series, Skip, UsageError, stats, study
from snellen.data.sets.tabular.class_probabilities import class_index
from snellen.data.sets.tabular.features import LabelledFeatures, label_text
from snellen.data.sets.tabular.predictions import stated_predictions
from snellen.data.sets.tabular.single_column import positive_class
from snellen.kinds.classifier.accuracy.rates import PRECISION, RECALL
from snellen.kinds.classifier.preparing import splits
from snellen.kinds.classifier.scoring.doubts import disclose
from snellen.kinds.classifier.scoring.figures import Sample, share
from snellen.kinds.classifier.scoring.grades import Grades
from snellen.kinds.classifier.scoring.steps import after_codes, every_fold, fold_answers, remarks_on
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
COVERAGE = share("coverage", "Share of the samples that are accepted at the promised threshold.")
ACCEPTED_ERROR = share("accepted_error", "Share of the accepted samples that are wrong.", "neither", None)
UNKNOWN_REJECTED = share("unknown_rejected", "Share of the inputs of no known class that are not accepted.")
THRESHOLD = study.Metric(
    "threshold", "The probability or score at which the promise holds with 95% confidence."
)

_POINTS, _MOST_CURVES = 40, 6
_SURE = "with 95% confidence"


class OperatingPoint(splits.OnTasks):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        steps = list(every_fold(context))
        _required(context)  # which refuses a wrong option before any work
        for task in splits.tasks(context)[-1:]:
            _positive(context, task)
        if context.subject.methods.isdisjoint(["predict_proba", "decision_function"]):
            raise Skip("It gives no probability or score on which to set a threshold.")
        return after_codes(context, done, [step for step in steps if step.task == task.name])

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        task, answers = fold_answers(context, done)[-1]
        grades, required = Grades(task, answers), _required(context)
        if grades.sureness is None:
            raise Skip("It gives no probability or score on which to set a threshold.")
        summary = study.Summary(
            method=(
                "Thresholds are tested from strict to lax, each by a one-sided Clopper–Pearson bound on the effective "
                "number of samples, until one fails (Learn then Test). Each promise holds, with 95% confidence, for "
                "new samples from the same source as these; an input of no known class is wrong if it is accepted."
            )
        )
        sample, promising = Sample(task, answers.rows), len(task.folds) == 1
        if not promising:
            summary.notes.append(
                "No threshold is promised, as each fold had a model of its own. For one, give a trained model, or "
                "data with a test set."
            )
        if not grades.undecided:
            summary.charts.append(_error_chart(sample, grades))
            if promising:
                add_error_promise(summary, sample, grades, required["max_error"])
        asked = {name: level for name, level in required.items() if level and name != "max_error"}
        if grades.table is None:
            summary.notes.extend(["Precision against recall needs a probability or a score for each class."])
        else:
            positive = _positive(context, task)
            judged = [i for i in np.unique(grades.labels).tolist() if i not in grades.unknown]
            judged = [i for i in judged if positive in (None, i)]
            add_precision(summary, sample, grades, judged)
            lines = [
                add_class_promise(summary, sample, grades, label, name, level, len(judged) <= 2)
                for name, level in (asked.items() if promising else ())
                for label in judged
            ]
            if lines and len(judged) > 2:
                summary.listings.append(Listing("Each class's threshold, on its own", "\n".join(lines)))
        return disclose(summary, context, task, remarks_on(task, done))


def _required(context: Context) -> dict[str, float]:
    levels = {name: context.number(name, 0, 1) for name in ("max_error", "min_precision", "min_recall")}
    for name, level in levels.items():
        if level == 1 or (level == 0 and name == "max_error"):
            raise UsageError(f"{name} must lie between 0 and 1, as no sample can promise perfection.")
    return levels


def _positive(context: Context, task: splits.Task) -> int | None:
    """The class that is being looked for, if the user or the data says."""
    table = task.data
    if (given := context.options["positive"]) != "":
        if (place := class_index(label_text(given), table.classes)) is None:
            raise UsageError(
                f"--set positive: {given} is none of the classes: {', '.join(table.classes[:20])}."
            )
        return place
    place = positive_class(table.classes)
    if place is None and context.subject.traits.takes_predictions and isinstance(table, LabelledFeatures):
        return stated_predictions(table).positive
    return place


def add_error_promise(summary: study.Summary, sample: Sample, grades: Grades, most: float) -> None:
    scores, condition = grades.sureness, {"max_error": most}
    assert scores is not None
    promise = stats.threshold_for_error(scores, ~grades.correct, most, grades.groups)
    accepted = scores >= (math.inf if promise is None else promise.threshold)
    summary.add(coverage := sample.rate(COVERAGE, accepted, condition))
    parts = {"most": _percent(most), "where": sample.task.where, "coverage": coverage}
    if promise is None:
        start = "No threshold can be promised to keep its error{where} within {most}"
        summary.say("note", f"{start}{_too_few(grades.groups, most)}.", **parts)
        return
    error = Sample(sample.task, sample.rows[accepted]).rate(
        ACCEPTED_ERROR, ~grades.correct[accepted], condition
    )
    summary.add(threshold := _threshold(sample, promise, condition, coverage.n), error)
    summary.say(
        "strength" if coverage.value >= 0.5 else "note",
        "Accept its answers{where} whose {sort} is at least {written}: that keeps {coverage:.0%} of the samples, "
        f"and at most {{most}} of them are wrong, {_SURE}.",
        sort="probability" if grades.are_probabilities else "score",
        written=_written(promise.threshold, scores),
        threshold=threshold,
        **parts,
    )
    if grades.strangers.any():
        strangers = Sample(sample.task, sample.rows[grades.strangers])
        summary.add(rejected := strangers.rate(UNKNOWN_REJECTED, ~accepted[grades.strangers], condition))
        summary.say("note", "That turns away {rejected} of the inputs of no known class.", rejected=rejected)


def add_class_promise(
    summary: study.Summary, sample: Sample, grades: Grades, label: int, option: str, least: float, say: bool
) -> str:
    """Add the threshold on a class's own score that meets a precision or a recall, and return it in words."""
    assert grades.table is not None
    scores, truth, name = grades.table[:, label].astype(float), grades.labels == label, grades.classes[label]
    if option == "min_precision":
        promise = stats.threshold_for_error(scores, ~truth, 1 - least, grades.groups)
    else:
        promise = stats.threshold_for_recall(scores[truth], least, grades.groups[truth])
    aim, condition = option.removeprefix("min_"), {"class": name, option: least}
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
    return template.format(**parts)


def add_precision(summary: study.Summary, sample: Sample, grades: Grades, judged: list[int]) -> None:
    """Two folds' models have different scales, so an area is the mean of the folds' own."""
    assert grades.table is not None
    folds = np.repeat(np.arange(len(sample.task.folds)), [len(fold.test) for fold in sample.task.folds])
    areas, cases = {}, []
    for label in judged:
        truth, parts, influence = grades.labels == label, [], np.zeros(len(folds))
        for own in (folds == fold for fold in np.unique(folds[truth])):
            parts.append(precision_recall.area(grades.table[own, label], truth[own]))
            influence[own] = parts[-1].influence
        value, cautious, blow = np.mean(
            [(part.value, part.cautious, part.blow) for part in parts], axis=0
        ).tolist()
        areas[label] = precision_recall.Area(value, influence / len(parts), cautious, blow / len(parts))
        cases.append(int(truth.sum()))
    if not areas or cases == [len(folds)]:
        return
    mean, influence = precision_recall.mean_area(list(areas.values()), cases, grades.groups)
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


def _error_chart(sample: Sample, grades: Grades) -> Chart:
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
        f"Error against the share accepted{sample.task.where}", "share accepted", "error", series, caption
    )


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
