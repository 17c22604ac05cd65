"""Does a classifier's "90%" mean nine times in ten?

The usual expected calibration error is biased upwards: an honest classifier shows 0.03 on 1,000 samples. So it
appears only beside its value under honesty. The binned test has a degree of freedom for each bin: two fewer is
right only for a logistic model on its own training data, and here would double the false alarms. An honest
classifier's outputs need not be uniform, though ``randomised_transform``'s are.

Each class's probability is audited too, as a rare class is seldom the likeliest; a table with only a confidence is
judged on that alone. With both built-in sets, the worse verdict stands.
"""

import math
from typing import Any

import attrs
import numpy as np

from snellen import Array, Context, Finding, Skip, Verdict, stats, study
from snellen.contracts.wording import counted
from snellen.kinds.classifier.preparing.splits import OnTasks, Task, related
from snellen.kinds.classifier.scoring.answers import Answers
from snellen.kinds.classifier.scoring.class_names import listed
from snellen.kinds.classifier.scoring.doubts import disclose
from snellen.kinds.classifier.scoring.figures import Sample
from snellen.kinds.classifier.scoring.grades import Grades
from snellen.kinds.classifier.scoring.steps import (
    after_codes,
    every_fold,
    fold_answers,
    remarks_on,
)
from snellen.stats import temperature as scaling
from snellen.stats.calibration_tests import calibration_tests
from snellen.stats.class_rates import case_mean, stretched
from snellen.stats.probabilities.class_calibration import ClassCheck, check_classes


def _metric(name: str, meaning: str, unit: str, better: Any, margin: float, **rest: Any) -> study.Metric:
    return study.Metric(name, meaning, unit, better, margin, pool=study.Ratio(), **rest)


LOG_LOSS = _metric("log_loss", "Mean of −ln P(true class), with 0 counted as 1e-15.", "nats", "lower", 0.02)
BRIER = _metric(
    "brier_score", "Mean squared distance of the probabilities from the truth.", "", "lower", 0.005
)
TEMPERATURE = _metric("temperature", "The divisor of the log probabilities that fits best.", "", "one", 0.1)
CALIBRATION_ERROR = attrs.evolve(study.CALIBRATION_ERROR, pool=study.Ratio())
SCALED_ERROR = attrs.evolve(
    CALIBRATION_ERROR,
    name="scaled_calibration_error",
    meaning="The calibration error after temperature scaling.",
)

_PARTS = 5  # each is scaled by the temperature that the others give
_LEAST_GROUPS = 20
_WITHIN_REACH = 100  # times the samples that there are; more than that is no advice

Curves = dict[str, list[Any]]  # the bins of each curve of the reliability diagram


class Honesty(OnTasks):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        steps = list(every_fold(context))
        if "predict_proba" not in context.subject.methods:
            other = " scikit-learn's CalibratedClassifierCV gives one to a model that only has scores."
            switch = study.switch_for(context, "prob")
            raise Skip(f"It states no probabilities: it has no predict_proba().{switch or other}")
        return after_codes(context, done, steps)

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        summary = study.Summary(
            method=(
                "The probability stated for the likeliest class is compared with how often that class is right, in "
                "ten bins of equal count, less the gap that sampling noise alone would leave. Each class is also "
                "counted where its probability is near 0, low, middling and high, against the count that it stated. "
                "Each temperature is fitted to four fifths of the test samples and judged on the other fifth."
            )
        )
        curves: Curves = {}
        verdicts = []
        for task, answers in fold_answers(context, done):
            if verdict := _audit(summary, curves, context, task, answers):
                verdicts.append(
                    attrs.evolve(verdict, where=task.where.strip() * (verdict.verdict == "refuted"))
                )
                summary = disclose(summary, context, task, remarks_on(task, done))
        if not verdicts:
            raise Skip("It stated no probabilities.")
        worst = study.worst({verdict: (verdict.verdict, 0) for verdict in verdicts})
        summary.verdicts.append(attrs.evolve(worst, reason=" ".join(verdict.reason for verdict in verdicts)))
        summary.charts.append(study.reliability_chart(curves))
        return summary


def _audit(
    summary: study.Summary, curves: Curves, context: Context, task: Task, answers: Answers
) -> Verdict | None:
    grades = Grades(task, answers)
    answers = answers.take(np.flatnonzero(~grades.strangers))  # it claims nothing of a class that it lacks
    probabilities, stated, predicted = answers.probabilities, answers.confidence, answers.predicted
    if probabilities is not None:
        stated, predicted = probabilities.max(axis=1), probabilities.argmax(axis=1)
    if stated is None:
        return None
    if probabilities is None:
        stated = np.where(grades.abstained[~grades.strangers], np.nan, stated)
    if grades.strangers.any():
        summary.notes.append(
            f"Left out, being of no class that it knows: {counted(grades.strangers.sum(), 'sample')}."
        )
    if np.isnan(stated).all():
        return None
    sample = Sample(task, answers.rows[given := ~np.isnan(stated)])
    labels, groups = sample.labels, sample.groups
    stated, correct = stated[given], predicted[given] == labels
    factor = task.reuse(1 - float(correct.mean()))
    audit = study.audit_probability(stated, correct, groups, {}, None, factor)
    gap = _bundled(CALIBRATION_ERROR, sample, audit)
    start = f"{task.name.capitalize()}: " if task.name else ""
    summary.add(gap.headlined(f"Error in confidence{task.where}"))
    summary.findings.extend(attrs.evolve(f, message=start + f.message) for f in audit.findings)
    summary.notes.extend(task.notes)
    said = np.minimum(predicted, len(task.data.classes)) == np.minimum(
        answers.predicted, len(task.data.classes)
    )
    if np.mean((said | grades.abstained[~grades.strangers])[given]) < 0.5:
        message = "Most of its predictions are not its likeliest class. Are its probabilities in the classes' order?"
        summary.findings.append(
            Finding(
                code="probabilities-disagree",
                message=start + message,
                brief="Its predictions contradict its probabilities. Check the classes' order.",
            )
        )
    curves[task.name or "as stated"] = stats.reliability(stated, correct, groups)
    if not given.all():
        summary.notes.append(
            f"It stated nothing for {counted(np.sum(~given), 'sample')}{task.where}, as it abstained or its calls failed."
        )
    if not related(groups):  # the simulation takes the samples to be independent
        tests = calibration_tests(stated, correct, seed=context.seed("honesty"))
        summary.notes.append(
            f"The plain expected calibration error{task.where} is {tests.plain_error:.3f}, where an honest classifier "
            f"would show {tests.plain_error_if_honest:.3f}; the test of exact honesty gives p = {tests.p_value:.2g}."
        )
    mending, verdict, cited = "", audit.verdict, {"gap": gap}
    if probabilities is not None:
        probabilities = probabilities[given]
        verdict = _with_classes(
            summary, sample, verdict, check_classes(probabilities, labels, groups, factor)
        )
        summary.add(losses(sample, probabilities, factor))
        if len(np.unique(groups)) >= _LEAST_GROUPS:
            scaled, error = held_out_scaling(sample, probabilities, context.seed("temperature"), factor)
            summary.add(best := _temperature(sample, probabilities, factor), error)
            curves[f"{task.name} scaled".strip()] = stats.reliability(scaled, correct, groups)
            enough = ", which mends that" if error.high <= study.CALIBRATION_TOLERANCE else ""
            mending = f" Dividing its logits by {{best:.3g}} would leave {{error:.3f}}{enough}."
            cited |= {"best": best, "error": error}
    if verdict.verdict == "supported":
        which = "confidence in its answers" if probabilities is None else "probabilities"
        sentence = (
            f"Its {which}{task.where} can be believed: stated and true differ by at most {{gap.high:.3f}}."
        )
        summary.say("strength", sentence, gap=gap)
    elif audit.verdict.verdict == "refuted":
        apart = "stated and true probabilities differ by {gap:.3f}"
        summary.say("weakness", f"It is {audit.findings[0].code}{task.where}: {apart}.{mending}", **cited)
    return attrs.evolve(verdict, reason=start + verdict.reason.replace("scenes", "independent samples"))


def _with_classes(
    summary: study.Summary, sample: Sample, likeliest: Verdict, checks: list[ClassCheck]
) -> Verdict:
    """The worse of the verdict on the ``likeliest`` class's probability and that on each class's."""
    worst, classes = checks[0], sample.task.data.classes
    word, name, (low, high) = worst.judgement.verdict, classes[worst.label], worst.band
    if word == "supported" or likeliest.verdict == "refuted":
        return likeliest
    band = f"from {low:.0%} to {high:.0%}" if low else f"under {100 * high:g}%"
    stated = f"{worst.stated:,.1f}" if worst.stated >= 0.05 else "none"
    counts = (
        f"Of the {worst.cases:,} samples that it gave a probability of {name} {band}, {stated} should be of that "
        f"class, and {worst.observed:,} {'is' if worst.observed == 1 else 'are'}."
    )
    reason = "{} The tolerance is {:,.1f} to {:,.1f}.".format(counts, *worst.allowed)
    if word == "refuted":
        side = "low" if worst.observed > worst.stated else "high"
        problem = f"Its probability of the class {name}{sample.task.where} is too {side}."
        others = [classes[check.label] for check in checks[1:] if check.judgement.verdict == "refuted"]
        also = f" Also wrong: {listed(others)}." if others else ""
        summary.say(
            "weakness",
            "Its probability of some class{where} is too {side}.",
            where=sample.task.where,
            side=side,
        )
        summary.findings.append(
            Finding(
                code="class-miscalibrated",
                message=f"{problem} {counts}{also}",
                brief="Its probability of some class is wrong. Recalibrate each class.",
            )
        )
    else:
        near = (worst.judgement.needed or math.inf) > _WITHIN_REACH * len(sample.rows)
        advice = "The count is too near its edge to tell." if near else worst.judgement.advice
        reason = f"{likeliest.reason} The probability of the class {name} is not shown to be right. {reason} {advice}"
    return attrs.evolve(likeliest, verdict=word, reason=reason)


def _bundled(metric: study.Metric, sample: Sample, audit: study.Audit) -> study.Figure:
    """An audit's calibration error, from its stand-ins for the groups. One row speaks for each."""
    error, firsts = audit.measurements[0], sample.rows[np.unique(sample.groups, return_index=True)[1]]
    own = np.array([error.scenes[str(group)] for group in sample.task.data.groups[firsts].tolist()])
    return Sample(sample.task, firsts).figure(metric, error.interval, own, dependence=error.dependence)


def losses(sample: Sample, probabilities: Array, factor: float) -> list[study.Figure]:
    """The log loss and the Brier score, with their intervals ``factor`` times as wide."""
    labels, logarithms = sample.labels, scaling.log_losses(probabilities, sample.labels)
    # A model that ever states 0 may yet do so of the truth. Of another, one sample in n may have had 1/en.
    rarest = scaling.FLOOR if probabilities.min() == 0 else 1 / (math.e * len(labels))
    worst = max(logarithms.max(), -math.log(rarest))
    squares = np.sum((probabilities - (labels[:, None] == np.arange(probabilities.shape[1]))) ** 2, axis=1)
    figures = []
    for metric, values, most in (LOG_LOSS, logarithms, worst), (BRIER, squares, 2.0):
        mean = stretched(case_mean(values, sample.groups, (0, most)), factor, (0, most))
        figures.append(sample.figure(metric, mean, values, dependence=factor))
    return figures


def _temperature(sample: Sample, probabilities: Array, factor: float) -> study.Figure:
    best = scaling.temperature_interval(probabilities, sample.labels, sample.groups, factor)
    if best.low == 0 or best.high == math.inf:  # the samples do not fix it, so none has a share in it
        return TEMPERATURE.measure(best, sample.task.condition)
    influences = scaling.temperature_influences(probabilities, sample.labels, best.value)
    return sample.figure(TEMPERATURE, best, best.value + len(influences) * influences, dependence=factor)


def held_out_scaling(
    sample: Sample, probabilities: Array, seed: int, factor: float = 1.0
) -> tuple[Array, study.Figure]:
    """Each sample's top probability under a temperature fitted without its group, and their calibration error."""
    labels, unit = sample.labels, np.unique(sample.groups, return_inverse=True)[1]
    part = np.random.default_rng(seed).permutation(unit.max() + 1)[unit] % _PARTS
    scaled, correct = np.empty(len(labels)), probabilities.argmax(axis=1) == labels
    for held_out in part == np.arange(_PARTS)[:, None]:
        temperature = scaling.fit_temperature(probabilities[~held_out], labels[~held_out])
        scaled[held_out] = scaling.with_temperature(probabilities[held_out], temperature).max(axis=1)
    audit = study.audit_probability(scaled, correct, sample.groups, {}, None, factor)
    return scaled, _bundled(SCALED_ERROR, sample, audit)
