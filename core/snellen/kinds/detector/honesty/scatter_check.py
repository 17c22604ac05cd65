"""Stated errors against the scatter that added noise causes on photographs, where there is no truth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Features, Finding, Series, Trial, Verdict, data, stats, study
from snellen.kinds.detector import stimuli
from snellen.kinds.detector.position_errors import by_scene
from snellen.kinds.detector.sightings import POINTS, RADIUS
from snellen.stats.intervals.pulls import by_scene as scales_by_scene

SCATTER_SCALE = study.Metric(
    "scatter_scale", "Scatter under added noise over stated error; above 1.25 is overconfident."
)
UNPAIRED = study.Metric(
    "unpaired",
    "Share of the points that the other noisy copy lacks.",
    "fraction",
    "lower",
    0.02,
    pool=study.Rate(),
)

_FEWEST = 20  # pairs in a scene, for a few wrong partners not to decide its median


class Paired(NamedTuple):
    pulls: Array
    offered: int


@frozen
class NoisyCopies(study.Step[list[Paired]]):
    """Two copies of one view at each noise level."""

    view: data.View

    headline = False

    def run(self, trial: Trial) -> list[Paired]:
        context, image, paired = trial.context, study.load(trial.context, self.view), []
        for noise in levels(context):
            rng = np.random.default_rng(context.seed(self.seed, noise))
            copies = [data.add_noise(image, noise, rng, context.settings.gain) for _ in range(2)]
            a, b = stimuli.detect_each(trial, copies)
            a = a.take(slice(POINTS))
            paired.append(Paired(_pulls(a, b, context.subject.traits.finds == "edges"), len(a)))
        return paired


def levels(context: Context) -> tuple[float, ...]:
    every = context.noise_levels(*stimuli.NOISE)
    return every[1:2] if stimuli.sparing(context) else every


def views(context: Context) -> list[data.View]:
    return study.views(
        context,
        *context.by_effort((2, 2) if stimuli.sparing(context) else (6, 6), (12, 24), (48, 96)),
        "honesty",
    )


def steps(context: Context) -> list[NoisyCopies]:
    chosen = study.in_fair_order(context, views(context))
    return [NoisyCopies(view.scene, context.seed("honesty", i, view.image), view) for i, view in chosen]


def _pulls(a: Features, b: Features, edges: bool) -> Array:
    """Of the difference between each point of ``a`` and its partner in ``b``; across the edge only, for edges."""
    if a.covariance is None or b.covariance is None:
        return np.empty((0, 1 if edges else 2))
    i, j, _ = stats.associate(a.xy, b.xy, RADIUS)
    moves = b.xy[j] - a.xy[i]
    stated = a.covariance[i] + b.covariance[j]
    return across_edges(moves, stated, a.take(i)) if edges else stats.standardise(moves, stated)


def across_edges(moves: Array, covariances: Array, found: Features) -> Array:
    """(N, 1) the pulls along the normals of the edge points that were ``found``."""
    if found.orientation is None:
        assert found.covariance is not None
        normals = np.linalg.eigh(found.covariance)[1][..., 0]
    else:
        normals = np.column_stack([np.cos(found.orientation), np.sin(found.orientation)])
    variances = np.einsum("ni,nij,nj->n", normals, covariances, normals)
    return np.asarray((moves * normals).sum(axis=1) / np.sqrt(variances))[:, None]


def report(
    summary: study.Summary, levels: Sequence[float], scenes: list[str], seen: list[list[Paired]]
) -> study.Audit | None:
    """Add the figures and the chart. Returns what refutes the claim, if the photographs do."""
    if not seen:
        return None
    scales, averaged = [], []
    for noise, paired in zip(levels, zip(*seen, strict=True), strict=True):
        pulls = by_scene(zip(scenes, (view.pulls for view in paired), strict=True))
        condition: study.Condition = {"data": "photographs", "noise": noise}
        each = scales_by_scene(own := list(pulls.values()))[0]
        scales.append(SCATTER_SCALE.over(list(pulls), each, 1, condition, interval=stats.error_scale(own)))
        averaged.append(stats.mean_interval(each[[len(scene) >= _FEWEST for scene in own]]))
        lost = [view.offered - len(view.pulls) for view in paired]
        summary.add(scales[-1], UNPAIRED.over(scenes, lost, [view.offered for view in paired], condition))
    most, fault = study.SCALE_TOLERANCE[1], None
    # Pooling lets the scenes with most points decide, which costs precision. Counted alike, they may settle it.
    over = [
        (scale, noise, how)
        for how, found in (("", list(map(stats.Interval.of, scales))), (" in the average scene", averaged))
        for scale, noise in zip(found, levels, strict=True)
        if scale.low > most
    ]
    if over:
        worst, noise, how = max(over, key=lambda entry: (not entry[2], entry[0].low))
        reason = (
            f"On photographs at noise {noise:g} its points scatter by {worst.value:.3g} "
            f"({worst.low:.3g} to {worst.high:.3g}) times the stated error{how}, against a limit of {most}."
        )
        advice = f"On photographs, multiply its standard deviations by at least {worst.value:.3g}."
        verdict = Verdict(claim="covariance", verdict="refuted", reason=reason)
        fault = study.Audit([], verdict, [Finding(code="overconfident", message=advice)])
    chart = Chart(
        "Scatter on photographs",
        "added noise (grey levels)",
        "scatter over stated error",
        [*Series.of("", levels, scales), Series("", list(levels), [most] * len(levels), role="limit")],
        "Added noise shows neither a photograph's own noise nor bias, so values under 1 are no fault.",
    )
    summary.charts.append(chart)
    return fault
