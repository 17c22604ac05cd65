"""How well an error model predicted the scenes that were held out from it."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from snellen import Array, Chart, Finding, Series, stats, study
from snellen.kinds.detector.position_errors import by_scene
from snellen.study import Metric, audits

_GAP = study.Mean(positive=True)
REPEATABILITY_ERROR = Metric(
    "repeatability_error",
    "Mean gap between an image's predicted and actual repeatability.",
    "",
    "lower",
    0.01,
    pool=_GAP,
)
RETENTION_ERROR = Metric(
    "retention_error",
    "The same against the share of the image's own points found again.",
    "",
    "lower",
    0.01,
    pool=_GAP,
)
LIKELIHOOD_GAIN = Metric(
    "log_likelihood_gain",
    "For each point, over one constant covariance at that noise.",
    "nats",
    "higher",
    0.05,
)
OUTLIER_SHARE = Metric(
    "outlier_share", "Share of the repeats that the model puts outside its core.", "fraction", pool=_GAP
)
_GOOD_PREDICTION = 0.05


class Tested(NamedTuple):
    """One held-out trial, whose noise is either added to the image that the model saw, or ``present`` in it."""

    scene: str
    noise: float  # counts
    present: bool
    pulls: Array
    gain: float  # of the log-likelihood, summed over the repeats
    outliers: float  # the number expected
    probability: Array  # that each point is found again
    found: Array
    partners: int  # how many points the other image has


def report(summary: study.Summary, tests: Sequence[Tested], headline: bool = True) -> None:
    added, present = ([test for test in tests if test.present == flag] for flag in (False, True))
    if not added:
        summary.say("note", "No scene could be held out, so the model is not validated.")
        message = "Its error model needs a second scene to be tested on. Add one."
        summary.findings.append(Finding(code="not-validated", message=message))
        return
    levels = sorted({test.noise for test in added})
    by_noise = {noise: [test for test in added if test.noise == noise] for noise in levels}
    scale, _, _, gap, gain, _ = overall = measure(added, {"noise_is": "added"})
    # It judges the model that was learnt here, and not any error bars of the detector's own.
    scale = attrs.evolve(
        scale,
        about=scale.about.known_as("Learnt scatter", "actual ÷ stated between frames, under added noise"),
    )
    summary.add(
        scale.headlined("Error model: actual over predicted scatter" if headline else None), overall[1:]
    )
    summary.add(measure(present, {"noise_is": "present"}) if present else [])
    summary.add(*(measure(own, {"noise_is": "added", "noise": noise}) for noise, own in by_noise.items()))
    text = (
        "On unseen images its error model's forecast of the share of points found again is off by {gap:.1%} of the "
        "points on average, and the scatter between frames is {scale:.2f} times the predicted."
    )
    verdicts = {
        stats.judge(scale.interval, *audits.SCALE_TOLERANCE).verdict,
        stats.judge(gap.interval, 0, _GOOD_PREDICTION).verdict,
        stats.judge(gain.interval, 0, np.inf).verdict,
    }
    good, bad = verdicts == {"supported"}, "refuted" in verdicts
    text += "" if good or bad else " More scenes would show whether that is good enough."
    summary.say(
        "strength" if good else "weakness" if bad else "note",
        text,
        gap=gap,
        scale=scale,
    )
    summary.notes.append(
        "The outliers lie beyond the stated covariance, so its 95% region holds less than 95%."
    )
    summary.charts.extend(_charts(added, {f"noise {noise:g}": own for noise, own in by_noise.items()}))


def measure(tests: Sequence[Tested], condition: study.Condition) -> list[study.Figure]:
    scenes, repeats = [test.scene for test in tests], [len(test.pulls) for test in tests]
    predicted, found, own, partners = np.array(
        [(test.probability.mean(), test.found.sum(), len(test.found), test.partners) for test in tests]
    ).T

    def gap(metric: Metric, among: Array) -> study.Figure:
        return metric.over(scenes, np.abs(predicted - found / np.maximum(among, 1)), 1, condition).within(
            0, 1
        )

    return [
        *audits.audit_covariance(
            by_scene((test.scene, test.pulls) for test in tests), condition
        ).measurements,
        gap(REPEATABILITY_ERROR, np.minimum(own, partners)),
        gap(RETENTION_ERROR, own),
        LIKELIHOOD_GAIN.over(scenes, [test.gain for test in tests], repeats, condition),
        OUTLIER_SHARE.over(scenes, [test.outliers for test in tests], repeats, condition).within(0, 1),
    ]


def _charts(tests: Sequence[Tested], by_noise: dict[str, list[Tested]]) -> list[Chart]:
    guesses = [Series("", [0.0, 1.0], [0.0, 1.0], role="limit")] + [
        Series(label, [t.probability.mean() for t in own], [t.found.mean() for t in own], role="points")
        for label, own in by_noise.items()
    ]
    probability, found = (
        np.concatenate([t.probability for t in tests]),
        np.concatenate([t.found for t in tests]),
    )
    units = np.unique([test.scene for test in tests], return_inverse=True)[1]
    bins = stats.reliability(
        probability.astype(float), found, np.repeat(units, [len(t.found) for t in tests])
    )
    title = "Points found again, for each held-out image"
    return [
        Chart(title, "predicted share", "actual share", guesses, y_range=(0, 1)),
        audits.reliability_chart({"found again": bins}),
        audits.pull_chart({label: [test.pulls for test in own] for label, own in by_noise.items()}),
    ]
