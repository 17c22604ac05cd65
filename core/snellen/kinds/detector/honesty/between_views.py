"""The figures for errors between different views: on warps of photographs, and on real pairs.

The claim is supported at a scale from 0.7 to 1.4, unless a quarter of the stated errors lies surely outside 0.5 to
2. That judges the median alone, as the tails are heavier than a Gaussian's.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Finding, Series, Trial, Verdict, data, stats, study
from snellen.contracts.wording import counted
from snellen.data.perturbations.noise_trials import VIEW_POINTS, followed, reprojected
from snellen.data.perturbations.other_views import other_view
from snellen.kinds.detector import stimuli
from snellen.kinds.detector.honesty.real_pairs import Residuals
from snellen.kinds.detector.honesty.scatter_check import across_edges
from snellen.kinds.detector.position_errors import by_scene
from snellen.study import audits
from snellen.study.summaries import Tone

# Wider than against exact truth, as real cameras err too, and no two scenes are alike.
CLAIM, IN_EACH_PART = study.Claim("covariance", 0.7, 1.4), study.Claim("covariance", 0.5, 2)
WARPS, PAIRS = "warped images", "real pairs"

VIEW_SCALE = attrs.evolve(
    audits.ERROR_SCALE,
    name="view_error_scale",
    meaning="Actual over stated error between different views, by the median.",
    tolerance=(CLAIM.least, CLAIM.most),
)
VIEW_COVERAGE = attrs.evolve(
    audits.COVERAGE,
    name="view_coverage_95",
    meaning="Share of the errors between views inside their stated 95% region.",
)
_REASON = "{Where}, actual over stated error between views is {figure}, against a tolerance of {tolerance}."
_GLOSS = "actual ÷ stated between views, on $data"
_QUARTERS = 4


class Figures(NamedTuple):
    """The scale and the coverage over all, and the scale of each part, by a phrase."""

    scale: study.Figure
    coverage: study.Figure
    parts: dict[str, study.Figure]

    def verdict(self) -> Verdict:
        """It must hold over all, and be refuted in no part."""
        # Few of the data's scenes may give a pair, and the advice on how many are needed counts only those.
        basis = f" That rests on {counted(self.scale.n, 'scene')}."
        whole = CLAIM.judge({f"on {self.scale.condition['data']}": self.scale}, _REASON + basis)
        parts = IN_EACH_PART.judge(self.parts, _REASON)
        return parts if parts.verdict == "refuted" != whole.verdict else whole

    def findings(self) -> list[Finding]:
        if stats.judge(self.scale.interval, CLAIM.least, CLAIM.most).verdict != "refuted":
            return []
        code, size = ("overconfident", "small") if self.scale.value > 1 else ("underconfident", "large")
        return [audits.misstated(code, size, self.scale.value)]

    def add_to(
        self, summary: study.Summary, name: str, gloss: str = _GLOSS, *, headline: bool = True
    ) -> None:
        """``name`` is what the scorecard calls the error bars that were judged."""
        about = VIEW_SCALE.known_as(name, gloss)
        scale = attrs.evolve(self.scale, about=about)
        title = f"{name}: actual over stated error between views, on {scale.condition['data']}"
        summary.add(scale.headlined(title if headline else None), self.coverage, self.parts.values())

    def say(self, summary: study.Summary, subject: str, advice: str = "", judged: bool = True) -> None:
        verdict = self.verdict().verdict
        text = (
            f"On {self.scale.condition['data']} the error between views is {{scale:.2f}} times what {subject}, and "
            f"the 95% regions hold {{coverage:.0%}}.{advice * (verdict == 'refuted')}"
        )
        tone: Tone = (
            "weakness"
            if verdict == "refuted"
            else "strength"
            if verdict == "supported" and judged
            else "note"
        )
        summary.say(tone, text, scale=self.scale, coverage=self.coverage)


@frozen
class Warp(study.Step[Array]):
    """The pulls of a photograph's points against those of another view, by the detector's own covariances."""

    view: data.View

    def run(self, trial: Trial) -> Array:
        context, rng = trial.context, np.random.default_rng(self.seed)
        image, noise = study.load(context, self.view), min(context.noise_levels(*stimuli.NOISE))
        warped, homography = other_view(image, noise, rng, context.settings.gain)
        shown = data.add_noise(image, noise, rng, context.settings.gain), warped
        a, b = (found.take(slice(VIEW_POINTS)) for found in stimuli.detect_each(trial, shown))
        edges = context.subject.traits.finds == "edges"
        if a.covariance is None or b.covariance is None:
            return np.empty((0, 1 if edges else 2))
        i, j = followed(a, b, homography, image.size)
        moved, carried = reprojected(homography, a.xy[i], a.covariance[i])
        moves, stated = b.xy[j] - moved, b.covariance[j] + carried
        return across_edges(moves, stated, b.take(j)) if edges else stats.standardise(moves, stated)


def warps(context: Context) -> list[data.View]:
    return study.views(context, *context.by_effort((8, 8), (12, 24), (48, 96)), "honesty")


def on_warps(pulls: Iterable[tuple[str, Array]]) -> Figures | None:
    """From each warp's scene and pulls."""
    scenes = by_scene(pulls)
    return Figures(*_measured(scenes, {"data": WARPS}), {}) if any(map(len, scenes.values())) else None


def on_pairs(pairs: Sequence[Residuals]) -> Figures:
    """The parts are the quarters of the stated errors."""
    scenes = np.repeat([pair.scene for pair in pairs], [len(pair.stated) for pair in pairs])
    stated = np.concatenate([pair.stated for pair in pairs]).astype(float)
    pulls = (np.concatenate([pair.distances for pair in pairs]) / stated)[:, None]
    quarters = np.searchsorted(np.quantile(stated, np.arange(1, _QUARTERS) / _QUARTERS), stated)
    rows = {name: scenes == name for name in dict.fromkeys(pair.scene for pair in pairs)}
    parts = {}
    for quarter in np.unique(quarters).tolist():
        own = quarters == quarter
        condition: study.Condition = {
            "data": PAIRS,
            "stated_bin": quarter + 1,
            "stated_px": float(f"{np.median(stated[own]):.2g}"),
        }
        phrase = f"for stated errors of about {condition['stated_px']} px"
        parts[phrase] = _measured({name: pulls[own & its] for name, its in rows.items()}, condition)[0]
    return Figures(*_measured({name: pulls[its] for name, its in rows.items()}, {"data": PAIRS}), parts)


def chart(figures: Figures) -> Chart:
    parts = [attrs.evolve(part, limit=1.0) for part in figures.parts.values()]
    return Chart(
        "Error between views on real pairs, by stated error",
        "stated error (px)",
        "actual over stated error",
        Series.of("", [part.condition["stated_px"] for part in parts], parts),
        "One overall scale can hide opposite faults. True error bars stay near 1.",
        x_log=True,
    )


def spread(figures: Figures) -> list[str]:
    """A note on the scenes' own scales, if there are several."""
    scales = np.array(list(figures.scale.scenes.values()), float)
    text = (
        f"On real pairs the {len(scales)} scenes' own scales run from {min(scales):.2f} to {max(scales):.2f}."
    )
    return [text] if len(scales) > 1 else []


def _measured(pulls: dict[str, Array], condition: study.Condition) -> tuple[study.Figure, study.Figure]:
    scale, coverage = study.audit_covariance(pulls, condition).measurements
    return (
        attrs.evolve(scale, metric=VIEW_SCALE.name, about=VIEW_SCALE),
        attrs.evolve(coverage, metric=VIEW_COVERAGE.name, about=VIEW_COVERAGE),
    )
