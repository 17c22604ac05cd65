"""The audit of a ``covariance`` or a ``probability`` claim, which is the same for every kind."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from snellen import Array, Chart, Finding, Measurement, Metric, Series, Verdict, stats

SCALE_TOLERANCE = (0.8, 1.25)
CALIBRATION_TOLERANCE = 0.05

ERROR_SCALE = Metric("error_scale", "Actual over stated error, by the median.", "", "one", 0.05)
COVERAGE = Metric("coverage_95", "Share of the errors inside their stated 95% region.", "fraction")
CALIBRATION_ERROR = Metric(
    "calibration_error", "RMS gap between stated and true probability.", "", "lower", 0.01
)


class Audit(NamedTuple):
    measurements: list[Measurement]
    verdict: Verdict
    findings: list[Finding]


def _range(interval: stats.Interval) -> str:
    ends = "no interval" if np.isnan(interval.low) else f"{interval.low:.3g} to {interval.high:.3g}"
    return f"{interval.value:.3g} ({ends})"


def audit_covariance(
    pulls: Mapping[str, Array],
    condition: dict[str, Any],
    *,
    claim: str = "covariance",
    headline: str | None = None,
) -> Audit:
    """Judge stated errors from each scene's (N, d) pulls, as :func:`snellen.stats.standardise` gives them.

    The error scale must lie within the tolerance, and the tails must be no heavier than its upper end allows.
    """
    scenes = list(pulls.values())
    scale, covered = stats.error_scale(scenes), stats.coverage(scenes)
    dimensions = scenes[0].shape[1]
    least = float(special.chdtr(dimensions, special.chdtri(dimensions, 0.05) / SCALE_TOLERANCE[1] ** 2))
    core, tails = stats.judge(scale, *SCALE_TOLERANCE), stats.judge(covered, least, 1.0)
    judgement = min(core, tails, key=lambda j: ("refuted", "inconclusive", "supported").index(j.verdict))
    reason = (
        f"Actual over stated error is {_range(scale)}, against a tolerance of {SCALE_TOLERANCE[0]} to "
        f"{SCALE_TOLERANCE[1]}; the 95% regions hold {covered.value:.1%}. {judgement.advice}"
    )
    findings = []
    if core.verdict == "refuted":
        code, size = ("overconfident", "small") if scale.value > 1 else ("underconfident", "large")
        message = (
            f"Its stated errors are too {size}: multiply the standard deviations by {scale.value:.3g}, and so "
            f"the variances by {scale.value**2:.3g}."
        )
        findings.append(Finding(code=code, message=message))
    elif tails.verdict == "refuted":
        message = f"{1 - covered.value:.0%} of its errors lie outside their stated 95% regions."
        findings.append(Finding(code="heavy-tails", message=message))
    rows = [
        metric.measure(
            interval,
            condition,
            scenes={name: statistic([scene]).value for name, scene in pulls.items()},
            **rest,
        )
        for metric, interval, statistic, rest in (
            (ERROR_SCALE, scale, stats.error_scale, dict[str, Any](headline=headline)),
            (COVERAGE, covered, stats.coverage, {}),
        )
    ]
    return Audit(rows, Verdict(claim=claim, verdict=judgement.verdict, reason=reason.strip()), findings)


def pull_chart(pulls: Mapping[str, Sequence[Array]], title: str = "Pulls") -> Chart:
    """The density of the pulls' components under each label, beside the unit Gaussian of an honest claim."""
    edges = np.linspace(-5, 5, 31)
    centres = (edges[1:] + edges[:-1]) / 2
    series = [Series("", list(centres), list(np.diff(special.ndtr(edges)) / np.diff(edges)), role="limit")]
    for label, scenes in pulls.items():
        values = np.concatenate([scene.ravel() for scene in scenes])
        density = np.histogram(values, edges)[0] / max(1, len(values)) / np.diff(edges)
        series.append(Series(label, list(centres), list(density)))
    return Chart(
        title, "error over stated error", "density", series, "An honest claim follows the dashed curve."
    )


def audit_probability(
    probability: Array,
    correct: Array,
    scenes: Array | None,
    condition: dict[str, Any],
    headline: str | None = None,
) -> Audit:
    """Judge stated probabilities by whether each case came true. ``scenes`` labels the cases' units."""
    error = stats.calibration_error(probability, correct, scenes)
    judgement = stats.judge(error, -np.inf, CALIBRATION_TOLERANCE)
    reason = (
        f"Stated and true probabilities differ by {_range(error)}, against a tolerance of "
        f"{CALIBRATION_TOLERANCE}. {judgement.advice}"
    )
    findings = []
    if judgement.verdict == "refuted":
        stated, observed = float(np.mean(probability)), float(np.mean(correct))
        message = f"On average it states {stated:.1%}, and is right {observed:.1%} of the time."
        findings.append(
            Finding(code="overconfident" if stated > observed else "underconfident", message=message)
        )
    verdict = Verdict(claim="probability", verdict=judgement.verdict, reason=reason.strip())
    return Audit([CALIBRATION_ERROR.measure(error, condition, headline=headline)], verdict, findings)


def reliability_chart(curves: Mapping[str, Sequence[Any]]) -> Chart:
    """The diagram of each label's bins, as :func:`snellen.stats.reliability` gives them."""
    series = [Series("", [0.0, 1.0], [0.0, 1.0], role="limit")]
    for label, bins in curves.items():
        series += Series.of(label, [entry.stated for entry in bins], [entry.observed for entry in bins])
    return Chart("Reliability", "stated probability", "share that came true", series, y_range=(0, 1))
