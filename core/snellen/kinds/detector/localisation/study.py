"""How precisely does a detector place a feature, and how near is that to the physical limit?"""

import itertools
import math
from typing import Any

import numpy as np

from snellen import Context, Image, Picture, data, study
from snellen.data.cameras.sensor import beyond_the_bound
from snellen.kinds.detector import position_errors, stimuli
from snellen.kinds.detector.localisation import camera, exhibits, offsets, placing
from snellen.kinds.detector.localisation.placing import Place, WorstCase
from snellen.kinds.detector.pairing import RADIUS

WINDOW = study.Metric("limit_window", "The width of the pixels for which the physical limit is found.", "px")

_WORST_CASES = 3
_HEADLINES = {"rms_error": "RMS error", "miss_rate": "missed"}


class Localisation(study.Procedure):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        drawn = placing.steps(context, context.by_effort(12, 96, 384))
        # The user's images are measured first, which takes no call, so that both sorts of scene advance together.
        if (first := camera.steps(context)) and not (
            done.seen(camera.Inspect) or done.failed(camera.Inspect)
        ):
            return [*first]
        like = camera.match(context, done, study.Summary())
        matched = placing.steps(context, context.by_effort(8, 32, 128), like) if like else []
        steps: list[study.Step[Any]] = [
            step for pair in itertools.zip_longest(drawn, matched) for step in pair if step
        ]
        if not context.headlines_only and exhibits.biases(
            _measure(study.Summary(), context, done, None, "", "")
        ):
            steps.append(offsets.OnPhotographs("photographs", context.seed("offset")))
        return steps

    def source(self, context: Context, condition: study.Condition) -> str:
        return "yours" if condition.get("data") == "yours" else "drawn"

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        across = min(seen.across for seen in done.require(Place, like=None, least_noise=True))
        window, least = context.subject.traits.window, stimuli.noise_levels(context)[0]
        declared = window is not None and window < across
        used = (
            f"the declared {window}×{window} window" if declared else f"the whole feature, {across} px across"
        )
        summary = study.Summary(
            method=(
                f"Features of contrast {context.counts(context.options['contrast']):g} are drawn exactly, at "
                f"random sub-pixel positions and angles, and the strongest detection within {RADIUS:g} px of "
                "each is compared with the truth. The limit is the Cramér–Rao bound with contrast, background, "
                "angles and blur unknown, allowing for rounding and clipping."
            ),
            notes=[stimuli.describe_scenes(context), _describe_bound(context, used)],
        )
        table = _measure(summary, context, done, None, f", noise {least:g}", "At")
        exhibits.charts(summary, table)
        if like := camera.match(context, done, summary):
            _measure(
                summary,
                like.imitated(context),
                done,
                like,
                ", simulated like your images",
                "On simulated scenes like your images, at",
            )
        summary.findings.extend(offsets.findings(exhibits.biases(table), done) + exhibits.findings(table))
        for feature, by_noise in table.items():
            exhibits.say_noise_limit(summary, feature, by_noise)
            cases = sorted(
                (seen.worst for seen in done.seen(Place, feature=feature, like=None, least_noise=True)),
                key=lambda case: -case.error,
            )
            summary.pictures.extend(_picture(context, feature, case) for case in cases[:_WORST_CASES])
        return summary


def _describe_bound(context: Context, used: str) -> str:
    if keys := beyond_the_bound(context.settings.camera):
        return f"No limit is given, as the bound does not allow for the camera's {study.listed(keys).replace('_', ' ')}."
    return f"The bound uses {used}."


def _measure(
    summary: study.Summary,
    context: Context,
    done: study.Done,
    like: camera.Likeness | None,
    where: str,
    at: str,
) -> exhibits.Table:
    """Report each feature at each noise level. ``where`` ends its headlines, and ``at`` opens its sentence."""
    table: exhibits.Table = {}
    matched = {"scenes": "matched"} if like else {}
    for feature in stimuli.features_for(context):
        if not done.seen(Place, feature=feature, like=like, least_noise=True):
            continue
        table[feature] = []
        for i, noise in enumerate(stimuli.noise_levels(context)):
            shown = [
                (step.scene, *(column[step.levels.index(noise)] for column in seen[:3]), seen.axes)
                for step, seen in done.of(Place, feature=feature, like=like)
                if noise in step.levels
            ]
            if not shown:
                continue
            scenes, errors, turns, bounds, axes = map(np.array, zip(*shown, strict=True))
            condition: study.Condition = {"feature": feature, "noise": noise, **matched}
            rows = position_errors.measure(scenes.tolist(), errors, axes, bounds, condition)
            if np.isfinite(turns).any():
                rows["orientation_error"] = position_errors.orientation_error(
                    scenes.tolist(), turns, condition
                )
            for metric, title in _HEADLINES.items() if i == 0 else ():
                rows[metric] = rows[metric].headlined(f"{feature.title()}s: {title}{where}")
            table[feature].append(rows)
            summary.add(rows.values())
        least = done.of(Place, feature=feature, like=like, least_noise=True)
        sides = [min(context.subject.traits.window or seen.across, seen.across) for _, seen in least]
        summary.add(
            window := WINDOW.over(
                [step.scene for step, _ in least], sides, 1, {"feature": feature, **matched}
            )
        )
        exhibits.say_precision(summary, table[feature][0], window, at)
    return table


def _picture(context: Context, feature: str, case: WorstCase) -> Picture:
    fault = "missed" if case.error == math.inf else f"{case.error:.2g} px off"
    return data.picture(
        Image(case.pixels, context.white),
        f"{feature.title()} at noise {stimuli.noise_levels(context)[0]:g}: {fault}",
        [("truth", "truth", case.truth), ("detected", "found", case.found)],
    )
