"""Can a detector's own covariances be believed?

Each feature at each noise level, and each quarter of the stated errors, is judged apart, since one scale can hide
opposite faults. Edges are judged along their normal, and ``orientation_variance`` is a claim of its own. Where a
mean bias alone raises the scale by more than 1.25, the finding gives that bias and the scale without it.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Measurement, Series, Skip, Trial, study
from snellen.kinds.detector import stimuli
from snellen.kinds.detector.honesty import between_views, real_pairs, scatter_check, stated_bias
from snellen.kinds.detector.honesty.between_views import Warp
from snellen.kinds.detector.honesty.pulls import Shot, by_condition
from snellen.kinds.detector.honesty.scatter_check import NoisyCopies
from snellen.kinds.detector.localisation import placing
from snellen.kinds.detector.localisation.placing import Place
from snellen.kinds.detector.pairing import RADIUS
from snellen.kinds.detector.position_errors import MISS_RATE, by_scene
from snellen.study import posed_views

_NO_PAIRS = "It needs covariances, and real pairs with enough matches."
_VIEW_METHOD = (
    "The errors of matched points between two views are divided by the stated ones: across the epipolar lines of "
    "real pairs, where the data has any, and in both directions on tilted, blurred and noisy copies of photographs."
)
_BINS = 4
# Scenes of each feature at the stronger noise levels, by whether it is tried as a matcher too.
_SPARE = {False: 10, True: 8}
_GATED = RADIUS / 3  # px: errors of this size begin to be cut off by the pairing's radius


class Part(NamedTuple):
    """The audit of some of the pulls, by scene, with their median stated standard deviation."""

    phrase: str
    pulls: dict[str, Array]
    stated: float
    audit: study.Audit

    @property
    def cut_off(self) -> bool:
        """Whether its errors may seem small only because the large ones count as misses."""
        scale = self.audit.measurements[0].value
        return scale < 1 and scale * self.stated > _GATED


class Gives(NamedTuple):
    states: bool | None  # whether it gives covariances; None if it found nothing
    describes: bool


@frozen
class Probe(study.Step[Gives]):
    def run(self, trial: Trial) -> Gives:
        """What it gives in a photograph."""
        view, *_ = study.views(trial.context, 1, 1, "honesty")
        found = trial.detect(study.load(trial.context, view))
        return Gives(found.covariance is not None if len(found) else None, found.descriptors is not None)


class Honesty(study.Procedure):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        if context.settings.real_only:
            return _real_only(context, done)
        if context.subject.traits.error_between == "views":
            return _view_steps(context, done)
        drawn = placing.steps(context, count := context.by_effort(12, 48, 192))
        if not (done.seen(Place) or done.failed(Place)):
            return [*drawn[: len(stimuli.features_for(context))]]
        told = [seen.states for seen in done.seen(Place)] + [seen.states for seen in done.seen(Probe)]
        if (states := next((own for own in told if own is not None), None)) is None and not done.of(Probe):
            return [Probe("probe", context.seed("honesty"))]
        if not states:
            none = "It returns no covariances." + study.switch_for(context, "cov|error|uncertain")
            raise Skip("It found no point to judge." if states is None else none)
        describes = any(seen.describes for seen in done.seen(Place))
        if context.data is None:  # so a quick run has calls to spare
            drawn = placing.steps(context, count, spare=_SPARE[describes])
        return [*drawn, *real_pairs.steps(context, done, describes), *scatter_check.steps(context)]

    def source(self, context: Context, condition: study.Condition) -> str:
        return "drawn" if condition.get("data") == "synthetic" else study.data_source(context)

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        if context.settings.real_only or context.subject.traits.error_between == "views":
            summary = study.Summary(method=_VIEW_METHOD)
            if not _report_views(context, done, summary):
                raise Skip(_NO_PAIRS if context.settings.real_only else "It gave no covariances to judge.")
            return summary
        placed = done.require(Place)
        if not any([seen.states for seen in placed] + [seen.states for seen in done.seen(Probe)]):
            raise Skip("It returned no covariances.")
        shots = [own for seen in placed for own in seen.shots]
        levels = sorted({own.noise for own in shots})
        summary = study.Summary(
            method=(
                "Errors from the truth of synthetic scenes are divided by the stated ones, for each feature, "
                "each noise level and each quarter of the stated errors. On photographs, which have no truth, "
                "two noisy copies are compared: that can show overconfidence, but never honesty."
            ),
            notes=[
                stimuli.describe_scenes(context),
                f"A point more than {RADIUS:g} px from its feature counts as a miss, and gives no pull. Edges "
                "are judged along their normal. Bias counts as error.",
                *(
                    study.images(context).describe(scatter_check.views(context), "photographs")
                    if done.of(NoisyCopies)
                    else []
                ),
            ],
        )
        fault = scatter_check.report(
            summary, scatter_check.levels(context), done.scenes(NoisyCopies), done.seen(NoisyCopies)
        )
        overall, parts, bins = judge(shots, fault, summary.measurements)
        scale, *rest = (figure for part in parts + bins for figure in part.audit.measurements)
        missed, offered = [own.offered - len(own.pulls) for own in shots], [own.offered for own in shots]
        misses = MISS_RATE.over([own.scene for own in shots], missed, offered, scale.condition)
        scale = attrs.evolve(
            scale, about=scale.about.known_as("Error bars", "actual ÷ stated position error")
        )
        summary.add(scale.headlined("Actual over stated error"), rest, misses)
        summary.verdicts.append(overall.verdict)
        summary.findings.extend(overall.findings)
        if turns := by_scene((own.scene, own.turns) for own in shots if own.turns is not None):
            condition = {"data": "synthetic", "quantity": "orientation"}
            angles = study.audit_covariance(turns, condition, claim="orientation_variance")
            angles._replace(findings=[]).add_to(summary)  # their advice would pass for the positions'
        if overall.verdict.verdict == "supported":
            text = "Its covariances can be believed: on drawn scenes its error is {scale:.2f} times what it states."
            summary.say("strength", text, scale=scale)
        elif overall.verdict.verdict == "refuted":
            summary.say(
                "weakness", "Its covariances cannot be believed: they do not match its actual errors."
            )
        summary.charts[:0] = _charts(shots, levels, bins)
        _report_views(context, done, summary)
        return summary


def _real_only(context: Context, done: study.Done) -> list[study.Step[Any]]:
    """The first pairs show whether it states covariances, so that no other image need be shown."""
    if not posed_views.posed(context):
        raise Skip("With --real-only it needs pairs whose cameras are known.")
    if context.settings.options.get("preset"):
        raise Skip("It judges images at their own size, and a preset resizes them.")
    if len(done.seen(real_pairs.Posed)) > 1 and not any(done.seen(real_pairs.Posed)):
        raise Skip(_NO_PAIRS)
    return real_pairs.steps(context, done, describes=True)


def _view_steps(context: Context, done: study.Done) -> list[study.Step[Any]]:
    stimuli.refuse_whole_targets(context)
    if not (done.of(Probe) or done.failed(Probe)):
        return [Probe("probe", context.seed("honesty"))]
    chosen = study.in_fair_order(context, between_views.warps(context))
    warps = [Warp(view.scene, context.seed("honesty", i, view.image), view) for i, view in chosen]
    return [*real_pairs.steps(context, done, any(seen.describes for seen in done.seen(Probe))), *warps]


def _report_views(context: Context, done: study.Done, summary: study.Summary) -> bool:
    """Whether there was a figure. Real pairs decide, but only a claim to state the error between views is judged."""
    pairs, claimed = real_pairs.seen(done), context.subject.traits.error_between == "views"
    warps = between_views.on_warps((step.scene, pulls) for step, pulls in done.of(Warp))
    if not (figures := between_views.on_pairs(pairs) if pairs else warps):
        return False
    figures.add_to(summary, "Two-view error bars")
    advice = "" if claimed else " It states the error in one exposure; with-errors states that between views."
    figures.say(summary, "it states", advice, judged=claimed)
    if pairs:
        summary.notes.extend([real_pairs.describe(context, len(pairs)), *between_views.spread(figures)])
        summary.charts.append(between_views.chart(figures))
    if warps:
        summary.notes.extend(study.images(context).describe(between_views.warps(context), "photographs"))
        if pairs:
            warps.add_to(summary, "Two-view error bars", headline=False)
    if claimed:
        summary.verdicts.append(figures.verdict())
        summary.findings.extend(figures.findings())
    return True


def judge(
    shots: Sequence[Shot], fault: study.Audit | None = None, on_photographs: Sequence[Measurement] = ()
) -> tuple[study.Audit, list[Part], list[Part]]:
    """The verdict; the whole and each feature at each noise; and the bins. ``fault`` is the photographs'."""
    whole, bins = _part("", {}, shots), _bins(shots)
    parts = [
        _part(f"{feature}s at noise {noise:g}", {"feature": feature, "noise": noise}, own)
        for (feature, noise), own in by_condition(shots).items()
    ]
    if (overall := _overall(whole, parts + bins, fault)) is not fault:
        overall = stated_bias.explained(overall, shots, on_photographs)
    return overall, [whole, *parts], bins


def _part(
    phrase: str, condition: study.Condition, shots: Sequence[Shot], low: float = 0, top: float = np.inf
) -> Part:
    """Of the pulls whose stated errors lie above ``low``, up to ``top``."""
    stated = [own.stated for own in shots]
    kept = [(sizes > low) & (sizes <= top) for sizes in stated]
    pulls = by_scene((own.scene, own.pulls[rows]) for own, rows in zip(shots, kept, strict=True))
    sizes = np.concatenate(stated)[np.concatenate(kept)]
    audit = study.audit_covariance(pulls, {"data": "synthetic", **condition})
    return Part(phrase, pulls, float(np.median(sizes)) if len(sizes) else np.nan, audit)


def _bins(shots: Sequence[Shot]) -> list[Part]:
    if not len(stated := np.concatenate([own.stated for own in shots])):
        return []
    tops = np.unique(np.quantile(stated, np.arange(1, _BINS + 1) / _BINS, method="lower"))
    return [
        _part(f"stated errors of {low:.2g} to {top:.2g} px", {"stated_bin": i + 1}, shots, low, top)
        for i, (low, top) in enumerate(itertools.pairwise([0.0, *tops]))
    ]


def _overall(whole: Part, parts: list[Part], on_photographs: study.Audit | None) -> study.Audit:
    """The claim must hold overall, and be refuted in no part."""
    verdict = whole.audit.verdict
    if verdict.verdict == "refuted" and not whole.cut_off:
        return whole.audit
    for part in parts:
        if (own := part.audit).verdict.verdict == "refuted" and not part.cut_off:
            return study.Audit(
                [],
                attrs.evolve(own.verdict, reason=f"It fails for {part.phrase}. {own.verdict.reason}"),
                [attrs.evolve(f, message=f"For {part.phrase} only. {f.message}") for f in own.findings],
            )
    if on_photographs:
        return on_photographs
    if whole.cut_off:
        reason = f"Its errors are too near the pairing radius of {RADIUS:g} px to judge. {verdict.reason}"
        return study.Audit([], attrs.evolve(verdict, verdict="inconclusive", reason=reason), [])
    return whole.audit


def _charts(shots: Sequence[Shot], levels: Sequence[float], bins: list[Part]) -> list[Chart]:
    by_noise = {f"noise {noise:g}": [own.pulls for own in shots if own.noise == noise] for noise in levels}
    by_size = {f"about {part.stated:.2g} px": list(part.pulls.values()) for part in bins}
    scales = [attrs.evolve(part.audit.measurements[0], limit=1.0) for part in bins]
    chart = Chart(
        "Error scale, by stated error",
        "stated error (px)",
        "actual over stated error",
        Series.of("", [part.stated for part in bins], scales),
        "One overall scale can hide opposite faults. An honest claim stays near 1.",
        x_log=True,
    )
    return [study.pull_chart(by_noise), study.pull_chart(by_size, "Pulls, by stated error"), chart]
