"""Do a matcher's probabilities and covariances hold, and the covariances that follow from them?

Covariances are judged on scenes whose two views are rendered separately. There are more planes than stereo scenes,
as each gives its homography only four errors to judge. Noise levels are pooled, but a claim that is refuted at any
one is refuted. A detector's bias that is the same in both views cancels in a match, which makes the sum of its two
covariances underconfident.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Finding, Skip, Trial, data, stats, study
from snellen.kinds.matcher import matched_pairs, stimuli, subjects
from snellen.kinds.matcher.matched_pairs import RIGHT
from snellen.stats.two_view import transfer_covariance
from snellen.study import Metric

LOG_LOSS = Metric(
    "log_loss",
    "Mean −ln of the probability given to what happened.",
    "nats",
    "lower",
    0.05,
    True,
    pool=study.Ratio(),
)
STATED_ERROR = Metric(
    "stated_error",
    "Median standard deviation that it states for a match.",
    "px",
    "lower",
    0.05,
    True,
    power=0,
)

_NOISE = (2, 8)  # grey levels of 255
_SUREST = 1e-6  # how near to 0 or 1 a probability may come in the log loss
_MOST_PULLS = 5000  # of one scene
_STAGES = {"matches": "Matches", "homography": "Fitted homography", "depth": "Depth"}
_METHOD = (
    f"A probability is judged by whether its match lies within {RIGHT} px of the truth. Covariances are judged on "
    "synthetic scenes with exact truth: those of the right matches, of the depths that they give, and of a "
    "homography fitted robustly with them, at the image's corners."
)


class Pulls(NamedTuple):
    """Its matches and what they claim; then, if they have covariances, the right ones' pulls at each stage."""

    found: int
    claims: list[str]
    stages: dict[str, Array]
    right: int = 0
    stated: float = math.nan  # px: the median standard deviation


@frozen
class ExactScene(stimuli.Showing[Pulls]):
    def run(self, trial: Trial) -> Pulls:
        ((_, pair),) = stimuli.pairs(trial, self)
        (found,) = subjects.Matcher(trial).each(pair.a, [pair.b])
        claims = [name for name in ("probability", "covariance") if getattr(found, name) is not None]
        rows = np.flatnonzero(pair.errors(found.xy_a, found.xy_b) <= RIGHT)
        right = found.take(rows[:: math.ceil(len(rows) / _MOST_PULLS) or 1])
        if right.covariance is None or not len(right):
            return Pulls(len(found), claims, {})
        stages = {"matches": stats.standardise(pair.residuals(right.xy_a, right.xy_b), right.covariance)}
        if pair.homography is None:
            measured, true = matched_pairs.inverse_depths(pair, right)
            # Depth is 1/d, and to first order its standard deviation is σ/d².
            stages["depth"] = ((measured - measured**2 / true) / np.sqrt(right.covariance[:, 0, 0]))[:, None]
        elif fit := matched_pairs.homography(found, weighted=True):
            corners = matched_pairs.image_corners(pair)
            stated = transfer_covariance(fit.matrix, fit.covariance, corners)
            if np.isfinite(stated).all() and (np.linalg.eigvalsh(stated) > 0).all():
                errors = data.transform(fit.matrix, corners) - pair.locate(corners)
                stages["homography"] = stats.standardise(errors, stated)
        typical = np.median(np.sqrt(np.trace(right.covariance, axis1=1, axis2=2) / 2))
        return Pulls(len(found), claims, stages, len(rows), float(typical))


class Honesty(study.Procedure):
    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        if probe := subjects.probe_first(context, done):
            return probe
        if context.settings.real_only:  # real pairs' truth is too coarse for covariances
            if subjects.by_descriptors(context):
                raise Skip(
                    "Its covariances can be judged only on drawn scenes, which --real-only leaves out."
                )
            return matched_pairs.steps(context, done, stimuli.groups_for(context))
        pairs = matched_pairs.of_groups(context, stimuli.groups_for(context))
        if not stimuli.fits_synthetic(context):
            return stimuli.interleaved(context, pairs)
        exact = exact_scenes(context)
        if not (done.seen(ExactScene) or done.failed(ExactScene)):
            return stimuli.interleaved(context, exact)[:2]
        # Those first two scenes tell which claims it makes, unless it finds nothing in them.
        telling = [seen.claims for seen in done.seen(ExactScene) if seen.found]
        needs: dict[str, Sequence[Sequence[stimuli.Showing[Any]]]] = {
            "covariance": exact,
            "probability": pairs,
        }
        groups = [
            own for claim in needs if not telling or any(claim in t for t in telling) for own in needs[claim]
        ]
        return stimuli.interleaved(context, groups) if groups else []

    def source(self, context: Context, condition: study.Condition) -> str:
        group = condition.get("pairs", stimuli.PLANES)  # covariances are judged on drawn scenes
        return stimuli.source(context, stimuli.groups_for(context) if group == "all" else [group])

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        summary = study.Summary(method=_METHOD, notes=subjects.notes(context))
        _report_probabilities(summary, context, matched_pairs.by_group(done))
        report_covariances(summary, context, stimuli.in_order(done.of(ExactScene)))
        if not summary.verdicts:
            raise Skip(
                "It gave no match with a probability, and no right one with a covariance."
                + study.switch_for(context, "prob|cov|error")
            )
        return summary


def exact_scenes(context: Context) -> list[list[ExactScene]]:
    """Each group's synthetic scenes, which take the noise levels in turn."""
    few = subjects.quick_scenes(context)
    levels, counts = study.drawn_noise(context, *_NOISE), {stimuli.STEREO: context.by_effort(few, 24, 192)}
    if not context.subject.traits.rectified:
        # A plane gives only four pulls for its homography, so a true claim needs that many to be supported.
        counts[stimuli.PLANES] = context.by_effort(few, 56, 192)

    def scene(group: str, number: int) -> ExactScene:
        name, seed = f"exact-{group.split()[-1]}-{number}", context.seed("exact", group, number)
        return ExactScene(name, seed, group, number, noise=levels[number % len(levels)])

    return [[scene(group, n) for n in range(max(count, len(levels)))] for group, count in counts.items()]


def report_covariances(
    summary: study.Summary, context: Context, scenes: Sequence[tuple[ExactScene, Pulls]]
) -> None:
    levels, charted = study.drawn_noise(context, *_NOISE), {}

    def having(stage: str, *noise: float) -> dict[str, Pulls]:
        return {step.scene: seen for step, seen in scenes if stage in seen.stages and step.noise in noise}

    for stage, title in _STAGES.items():
        if not (pulls := {scene: seen.stages[stage] for scene, seen in having(stage, *levels).items()}):
            continue
        claim = (
            "covariance"
            if stage == "matches" and not subjects.by_descriptors(context)
            else f"covariance:{stage}"
        )
        headline, charted[stage] = f"{title}: actual over stated error", list(pulls.values())
        audit = study.audit_covariance(pulls, {"of": stage}, claim=claim, headline=headline)
        by_noise = {
            f"at noise {noise:g}": study.audit_covariance(own, {"of": stage, "noise": noise}, claim=claim)
            for noise in levels
            if (own := {scene: pulls[scene] for scene in having(stage, noise)})
        }
        summary.add(*(each.measurements for each in (audit, *by_noise.values())))
        scales = {"": audit.measurements[0]}
        # Errors that are too small at one noise level and too large at another must not cancel.
        if len(by_noise) > 1 and any(each.verdict.verdict == "refuted" for each in by_noise.values()):
            audit = study.worst_audit(by_noise)
            scales = {f" {where}": each.measurements[0] for where, each in by_noise.items()}
        summary.verdicts.append(audit.verdict)
        summary.findings.extend(
            Finding(code=f.code, message=f"{title}: {f.message}", brief=f.brief and f"{title}: {f.brief}")
            for f in audit.findings
        )
        sizes = ", and ".join(f"{scale:.2f} times the stated one{where}" for where, scale in scales.items())
        _say(summary, audit, f"{title}: the actual error is {sizes}.", cited=list(scales.values()))
    if not charted:
        return
    for noise in levels:
        if stated := {scene: seen.stated for scene, seen in having("matches", noise).items()}:
            values, at = list(stated.values()), {"noise": noise}
            geometric = stats.mean_interval(np.log(values)).map(np.exp)
            summary.add(
                STATED_ERROR.over(list(stated), values, 1, {"of": "matches", **at}, interval=geometric)
            )
    summary.charts.append(study.pull_chart(charted))
    wrong = 1 - sum(seen.right for _, seen in scenes) / sum(seen.found for _, seen in scenes)
    summary.notes.append(
        f"The covariances were judged on {len(scenes)} synthetic scenes, as real pairs' truth is too coarse. Of the "
        f"matches, {wrong:.1%} were over {RIGHT} px off and left out, which flatters errors near that size."
    )
    if unfitted := sum(
        step.group == stimuli.PLANES and "homography" not in seen.stages for step, seen in scenes
    ):
        summary.notes.append(f"No homography could be fitted in {unfitted} of the planar scenes.")


def _report_probabilities(
    summary: study.Summary, context: Context, matched: dict[str, list[matched_pairs.Matched]]
) -> None:
    groups, units = (
        {},
        dict[str, int](),
    )  # scenes go by their numbers, as millions of names would be slow to sort
    for group, pairs in matched.items():
        if cases := [
            (own.probability, own.right, np.full(len(own.right), units.setdefault(own.scene, len(units))))
            for own, *_ in pairs
            if own.probability is not None and len(own.right)
        ]:
            groups[group] = [np.concatenate(column) for column in zip(*cases, strict=True)]
    if not groups:
        return

    def audited(group: str, stated: Array, right: Array, scenes: Array) -> tuple[study.Audit, study.Figure]:
        names, headline = list(units), "Match probabilities: calibration error" if group == "all" else None
        audit = study.audit_probability(stated, right, scenes, {"pairs": group}, headline)
        (error,), loss = audit.measurements, log_loss(stated, right, scenes, names, {"pairs": group})
        summary.add(attrs.evolve(error, scenes={names[int(i)]: own for i, own in error.scenes.items()}), loss)
        return audit, loss

    stated, right, scenes = (np.concatenate(column) for column in zip(*groups.values(), strict=True))
    audit, loss = audited("all", stated, right, scenes)
    for group, columns in groups.items() if len(groups) > 1 else ():
        audited(group, *columns)
    summary.verdicts.append(audit.verdict)
    summary.findings.extend(audit.findings)
    curves = {group: stats.reliability(own[0], own[1], own[2]) for group, own in groups.items()}
    summary.charts.append(study.reliability_chart(curves))
    summary.notes.extend(stimuli.describe(context, list(groups)))
    sentence = (
        "On average its stated probabilities are {error:.1%} away from the share of such matches that are right. "
        "Their log loss, where less is better, is {loss:.3g}, against {loss.chance:.3g} for one constant probability."
    )
    _say(
        summary, audit, sentence, error=summary.select(audit.measurements[0].about, pairs="all")[0], loss=loss
    )


def log_loss(
    stated: Array, right: Array, scenes: Array, names: list[str], condition: study.Condition
) -> study.Figure:
    """Pooled over the matches. ``scenes`` index ``names``. Chance is stating the true share for all."""

    def losses(probability: Array | float) -> Array:
        return np.asarray(-np.log(np.clip(np.where(right, probability, 1 - probability), _SUREST, 1)))

    present, unit = np.unique(scenes, return_inverse=True)
    sums, chance = np.bincount(unit, losses(stated)), float(losses(float(right.mean())).mean())
    return LOG_LOSS.over([names[i] for i in present], sums, np.bincount(unit), condition, chance=chance)


def _say(summary: study.Summary, audit: study.Audit, template: str, **parts: Any) -> None:
    if audit.verdict.verdict != "inconclusive":
        summary.say("strength" if audit.verdict.verdict == "supported" else "weakness", template, **parts)
