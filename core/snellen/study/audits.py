"""The audit of a ``covariance`` or a ``probability`` claim, which is the same for every kind."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from scipy import special

from snellen import Array, Chart, Finding, Series, Verdict, stats
from snellen.stats.class_rates import stretched
from snellen.stats.intervals.pulls import by_scene, squared_lengths
from snellen.stats.intervals.tolerance import Judgement
from snellen.stats.probabilities.reliability import calibration_by_scene
from snellen.study.claims import worst
from snellen.study.metrics import Condition, Figure, Metric
from snellen.study.pools import Rate, Scenes
from snellen.study.summaries import Summary

SCALE_TOLERANCE = (0.8, 1.25)
CALIBRATION_TOLERANCE = 0.05

_T3_SCALE = 0.65  # the error scale of Student-t errors of 3 degrees of freedom whose variance is stated truly
_LEAST_SCALE = 0.55  # below which no tail excuses it
_EXCUSE = "Its errors have heavy tails, so the median is small although the regions are not too large."
_MERIT = operator.attrgetter("merit")

ERROR_SCALE = Metric(
    "error_scale",
    "Actual over stated error, by the median.",
    "",
    "one",
    0.05,
    sides=("too wide", "too narrow"),
).known_as("Error bars", "actual ÷ stated error, of $of|actual ÷ stated error")
COVERAGE = Metric(
    "coverage_95", "Share of the errors inside their stated 95% region.", "fraction", pool=Rate()
)
CALIBRATION_ERROR = Metric(
    "calibration_error", "RMS gap between stated and true probability.", "", "lower", 0.01, within=(0, 1)
).known_as("Error in confidence", "0.05 means “90% sure” is right 85% or 95%")


class Audit(NamedTuple):
    """A claim's ``measurements``, the one that it was judged by first, with the ``verdict`` and any ``findings``."""

    measurements: list[Figure]
    verdict: Verdict
    findings: list[Finding]

    def add_to(self, summary: Summary) -> None:
        """Report all three."""
        summary.add(self.measurements)
        summary.verdicts.append(self.verdict)
        summary.findings.extend(self.findings)


def _range(interval: stats.Interval) -> str:
    ends = "no interval" if np.isnan(interval.low) else f"{interval.low:.3g} to {interval.high:.3g}"
    return f"{interval.value:.3g} ({ends})"


def misstated(code: str, size: str, factor: float) -> Finding:
    """That the stated errors are too ``size``, "small" or "large", and want multiplying by ``factor``."""
    message = (
        f"Its stated errors are too {size}: multiply the standard deviations by {factor:.3g}, and so "
        f"the variances by {factor**2:.3g}."
    )
    brief = f"Its error bars are too {size}. Multiply them by {factor:.3g}."
    return Finding(code=code, message=message, brief=brief)


def _not_too_large(scenes: Sequence[Array], level: float) -> Judgement:
    """Whether the regions for ``level``, shrunk to the lower end of the tolerance, would hold no more than that."""
    dimensions = scenes[0].shape[1]
    edge = special.chdtri(dimensions, 1 - level) * SCALE_TOLERANCE[0] ** 2
    return stats.judge(stats.coverage(scenes, float(special.chdtr(dimensions, edge))), 0.0, level)


def audit_covariance(
    pulls: Mapping[str, Array],
    condition: Condition,
    *,
    claim: str = "covariance",
    headline: str | None = None,
) -> Audit:
    """Judge stated errors from each scene's (N, d) pulls, as :func:`snellen.stats.standardise` gives them.

    The error scale must lie within the tolerance, and the tails must be no heavier than its upper end allows.
    Heavy tails leave less of a true variance to the median, so a scale below the tolerance passes too if the
    95% regions are not too large. Where that is not settled, the 98% regions, in which a tail shows sooner, may
    settle it.

    Args:
        pulls: By each scene's name, its (N, d) errors divided by their stated standard deviations.
        condition: What was varied, such as ``{"noise": 2}``.
        claim: The verdict's name for the claim.
        headline: The error scale's name on the first screen, if it belongs there.

    Returns:
        An :class:`Audit` with the error scale and the coverage. Report it with ``add_to(summary)``.
    """
    scenes = list(pulls.values())
    scale, covered = stats.error_scale(scenes), stats.coverage(scenes)
    dimensions, (lower, upper) = scenes[0].shape[1], SCALE_TOLERANCE
    edge = float(special.chdtri(dimensions, 0.05))  # of the 95% region, as a squared pull
    large_enough = stats.judge(scale, -np.inf, upper)
    tails = stats.judge(covered, float(special.chdtr(dimensions, edge / upper**2)), 1.0)
    small_enough = by_median = stats.judge(scale, lower, np.inf)
    if by_median.verdict != "supported":
        regions = _not_too_large(scenes, 0.95)
        if regions.verdict == "inconclusive":
            regions = max(regions, _not_too_large(scenes, 0.98), key=_MERIT)
        by_tails = min(regions, stats.judge(scale, _LEAST_SCALE, np.inf), key=_MERIT)
        small_enough = max(by_median, by_tails, key=_MERIT)
    judgement = min(large_enough, small_enough, tails, key=_MERIT)
    excused = by_median.verdict != "supported" == judgement.verdict
    reason = (
        f"Actual over stated error is {_range(scale)}, against a tolerance of {lower} to {upper}; the 95% "
        f"regions hold {covered.value:.1%}. {_EXCUSE if excused else judgement.advice}"
    )
    findings = []
    if large_enough.verdict == "refuted":
        findings.append(misstated("overconfident", "small", scale.value))
    elif small_enough.verdict == "refuted" and tails.verdict != "refuted":
        # Shrinking heavy-tailed errors by their median's factor would leave the regions too small.
        at_edge = float(np.sqrt(np.quantile(squared_lengths(scenes), 0.95) / edge))
        factor = min(at_edge, scale.value / _T3_SCALE) if at_edge > upper * scale.value else scale.value
        findings.append(misstated("underconfident", "large", factor))
    elif tails.verdict == "refuted":
        message = f"{1 - covered.value:.0%} of its errors lie outside their stated 95% regions."
        findings.append(
            Finding(
                code="heavy-tails",
                message=message,
                brief="Wild errors are commoner than it states. Fit robustly to its output.",
            )
        )
    (scales, shares), sizes = by_scene(scenes), [len(scene) for scene in scenes]
    rows = [
        ERROR_SCALE.over(list(pulls), scales, 1, condition, interval=scale, headline=headline),
        COVERAGE.over(list(pulls), shares * sizes, sizes, condition, interval=covered),
    ]
    return Audit(rows, Verdict(claim=claim, verdict=judgement.verdict, reason=reason.strip()), findings)


def worst_audit(audits: Mapping[str, Audit]) -> Audit:
    """A covariance's ``audits`` as one :class:`Audit`: all their figures, with the verdict and findings of the worst.

    Each key is a phrase such as ``"at noise 2"``.
    """
    scales = {where: audit.measurements[0].value or 1e-9 for where, audit in audits.items()}
    where = worst({key: (audits[key].verdict.verdict, min(s, 1 / s)) for key, s in scales.items()})
    (_, verdict, findings), lead = audits[where], where[0].upper() + where[1:]
    # The verdict is the worst condition's, so its reason opens with that one.
    held, others = sum(audit.verdict.verdict == "supported" for audit in audits.values()), len(audits) - 1
    if verdict.verdict == "supported":
        reason = f"It holds under every condition that was tried. {lead}, the worst, {_lower(verdict.reason)}"
    else:
        opening = "It fails" if verdict.verdict == "refuted" else "It is not settled"
        reason = f"{opening} {where}: {_lower(verdict.reason)}"
        if held:
            rest = "every other condition" if held == others else f"{held} of the other {others} conditions"
            reason += f" It holds under {rest}, but a claim must hold under all."
    return Audit(
        [figure for audit in audits.values() for figure in audit.measurements],
        attrs.evolve(verdict, reason=reason, where=where * (verdict.verdict == "refuted" and bool(held))),
        [attrs.evolve(finding, message=f"{lead}, {_lower(finding.message)}") for finding in findings],
    )


def _lower(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def pull_chart(pulls: Mapping[str, Sequence[Array]], title: str = "Errors against their error bars") -> Chart:
    """A chart, with this ``title``, of errors against their error bars, beside the unit Gaussian that they claim.

    Args:
        pulls: By each curve's label, an array for each scene from :func:`snellen.stats.standardise`.
    """
    edges = np.linspace(-5, 5, 31)
    centres = (edges[1:] + edges[:-1]) / 2
    series = [Series("", list(centres), list(np.diff(special.ndtr(edges)) / np.diff(edges)), role="limit")]
    for label, scenes in pulls.items():
        values = np.concatenate([scene.ravel() for scene in scenes])
        density = np.histogram(values, edges)[0] / max(1, len(values)) / np.diff(edges)
        series.append(Series(label, list(centres), list(density)))
    return Chart(
        title, "actual error ÷ stated error", "how often", series, "An honest claim follows the dashed curve."
    )


def audit_probability(
    probability: Array,
    correct: Array,
    scenes: Scenes | None,
    condition: Condition,
    headline: str | None = None,
    widen: float = 1.0,
) -> Audit:
    """Judge stated probabilities by whether each case came true.

    Args:
        probability, correct: (N,) each case's stated probability, and whether it came true.
        scenes: Each case's unit, by the name under which it is paired. Without it, each is its own.
        condition: What was varied, such as ``{"noise": 2}``.
        headline: The calibration error's name on the first screen, if it belongs there.
        widen: The factor on the interval's width, where the cases trained one another's models.

    Returns:
        An :class:`Audit` with the calibration error. Report it with ``add_to(summary)``.
    """
    labels = np.arange(len(probability)) if scenes is None else np.asarray(scenes)
    error = stretched(stats.calibration_error(probability, correct, labels), widen)
    own = calibration_by_scene(probability, correct, labels)
    figure = CALIBRATION_ERROR.over(
        np.unique(labels), own, 1, condition, interval=error, headline=headline, dependence=widen
    )
    judgement = stats.judge(error, -np.inf, CALIBRATION_TOLERANCE)
    reason = (
        f"Stated and true probabilities differ by {_range(error)}, against a tolerance of "
        f"{CALIBRATION_TOLERANCE}. {judgement.advice}"
    )
    findings = []
    if judgement.verdict == "refuted":
        stated, observed = float(np.mean(probability)), float(np.mean(correct))
        message = f"On average it states {stated:.1%}, and is right {observed:.1%} of the time."
        code = "overconfident" if stated > observed else "underconfident"
        brief = f"It is {code}. Recalibrate its probabilities."
        if abs(stated - observed) < error.value / 2:  # gaps of both signs cancel in the averages
            bins = stats.reliability(probability, correct, labels)
            said, seen = max(bins, key=lambda own: abs(own.stated - own.observed.value))
            message += f" But where it states about {said:.0%}, it is right {seen.value:.0%} of the time."
        findings.append(Finding(code=code, message=message, brief=brief))
    verdict = Verdict(claim="probability", verdict=judgement.verdict, reason=reason.strip())
    return Audit([figure], verdict, findings)


def reliability_chart(curves: Mapping[str, Sequence[Any]]) -> Chart:
    """A reliability diagram. ``curves`` has each label's bins, as :func:`snellen.stats.reliability` gives them."""
    series = [Series("", [0.0, 1.0], [0.0, 1.0], role="limit")]
    for label, bins in curves.items():
        series += Series.of(label, [entry.stated for entry in bins], [entry.observed for entry in bins])
    return Chart("Reliability", "stated probability", "share that came true", series, y_range=(0, 1))
