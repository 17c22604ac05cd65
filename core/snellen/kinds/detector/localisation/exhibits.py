"""Position errors as sentences, findings and charts.

The error is a strength within twice the bound, and a weakness from 0.5 px or a tenth missed. Findings come from the
least noise: a bias whose whole interval lies beyond 0.1 px, or an efficiency whose interval lies above 1.1.
"""

import math

from snellen import Chart, Finding, Series, study
from snellen.kinds.detector import position_errors
from snellen.kinds.detector.position_errors import Rows, axis_phrase
from snellen.study.diagnosis.coordinates import NOTABLE_OFFSET

Table = dict[str, list[Rows]]  # each feature's measurements, at each noise level

_SUB_PIXEL, _RELIABLE = 0.5, 0.1  # the RMS error and the miss rate from which it counts as poor
_NEAR_LIMIT = 2  # the multiple of the physical limit under which an error counts as good


def say_precision(summary: study.Summary, rows: Rows, window: study.Figure, at: str) -> None:
    """How well it does at one noise level, in a sentence that opens with ``at``. The limit is for ``window``."""
    error, missed = rows["rms_error"], rows["miss_rate"]
    text = at + " noise {error.condition[noise]:g} it "
    if missed.value > 0.5:
        summary.say(
            "weakness",
            text + "misses {error.condition[feature]}s at a rate of {missed:.0%}.",
            error=error,
            missed=missed,
        )
        return
    text += "places {error.condition[feature]}s with an RMS error of {error:.2g} px, and misses {missed:.1%} of them."
    if error.limit and not math.isnan(error.limit):
        text += " The physical limit for a window {window:.0f} px wide is {error.limit:.2g} px"
        within = error.low <= error.limit <= error.high
        text += (
            ", which lies within that error's interval, so the two cannot be told apart." if within else "."
        )
    poor = error.value >= _SUB_PIXEL or missed.value >= _RELIABLE
    good = error.value <= _NEAR_LIMIT * (error.limit or 0)
    summary.say(
        "weakness" if poor else "strength" if good else "note",
        text,
        error=error,
        missed=missed,
        window=window,
    )


def say_noise_limit(summary: study.Summary, feature: str, by_noise: list[Rows]) -> None:
    misses = [rows["miss_rate"] for rows in by_noise]
    broken = next((miss for miss in misses if miss.value >= _RELIABLE), None)
    if broken and broken is not misses[0]:
        text = "At noise {missed.condition[noise]:g} it misses {missed:.0%} of {feature}s."
        summary.say("weakness", text, missed=broken, feature=feature)


def _beyond(row: study.Figure, size: float) -> bool:
    """Whether the whole interval lies further than ``size`` from zero."""
    return row.low > size or row.high < -size


def _mostly_found(table: Table) -> dict[str, Rows]:
    """From the least noise, where a fault is the detector's own, for the features that it mostly finds."""
    return {feature: rows for feature, (rows, *_) in table.items() if rows["miss_rate"].value <= 0.5}


def findings(table: Table) -> list[Finding]:
    return [own for feature, rows in _mostly_found(table).items() for own in _findings(feature, rows)]


def biases(table: Table) -> dict[str, list[float]]:
    """The (x, y) bias of each type of feature that has a notable one."""
    return {
        feature: [rows[axis].value for axis in ("bias_x", "bias_y")]
        for feature, rows in _mostly_found(table).items()
        if _beyond(rows["bias_x"], NOTABLE_OFFSET) or _beyond(rows["bias_y"], NOTABLE_OFFSET)
    }


def _findings(feature: str, rows: Rows) -> list[Finding]:
    findings = []
    if (axis := rows.get("bias_axis")) and _beyond(axis, NOTABLE_OFFSET):
        message = (
            f"It places a {feature} {axis_phrase(axis.value)} the true one. That turns with the "
            "feature, so no constant corrects it."
        )
        findings.append(
            Finding(
                code="axis-bias",
                message=message,
                brief="Its points sit off the true ones. Refine them before measuring.",
            )
        )
    if rows["efficiency"].low > 1.1:
        message = (
            f"Its {feature}s are more precise than the bound allows. It uses more pixels than its declared "
            "window, assumes what the bound treats as unknown, or reports only the easy cases."
        )
        findings.append(
            Finding(
                code="beats-bound",
                message=message,
                brief="It is impossibly precise. Check its declared window.",
            )
        )
    return findings


def charts(summary: study.Summary, table: Table) -> None:
    def curve(metric: study.Metric, title: str, y_title: str) -> None:
        look = {"title": title, "x_title": noise, "y_title": y_title, "y_log": metric.unit != "fraction"}
        summary.curve(metric, "noise", "feature", None, **look)

    noise, biases = "noise (grey levels)", []
    for metric, which in ("bias_x", "x"), ("bias_y", "y"), ("bias_axis", "own axis"):
        for feature, by_noise in table.items():
            if own := [rows[metric] for rows in by_noise if metric in rows]:
                biases += Series.of(f"{feature}, {which}", [row.condition["noise"] for row in own], own)
    curve(position_errors.RMS_ERROR, "Position error", "RMS error (px)")
    curve(position_errors.MISS_RATE, "Features missed", "miss rate")
    curve(position_errors.SCATTER, "Scatter, with the biases removed", "RMS scatter (px)")
    summary.charts.append(Chart("Bias", noise, "mean error (px)", biases))
    curve(position_errors.ORIENTATION_ERROR, "Orientation error", "RMS error (rad)")
