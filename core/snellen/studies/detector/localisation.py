"""How precisely does a detector place a feature, and how near is that to the physical limit?"""

import math
from typing import Any

import attrs
import numpy as np

from snellen import (
    Array,
    Chart,
    Context,
    Done,
    Finding,
    Image,
    Job,
    Measurement,
    Picture,
    Series,
    Skip,
    Summary,
    Trial,
    data,
)
from snellen.studies.detector import camera, position_errors, stimuli
from snellen.studies.detector.pairing import RADIUS, answers, distinct, normal_errors, pick

Rows = dict[str, Measurement]

_PATCH = 10  # the half-width of a worst case's picture
_HEADLINES = {"rms_error": "RMS error", "miss_rate": "missed"}
_NOTABLE_OFFSET = 0.1  # px
_SUB_PIXEL, _RELIABLE = 0.5, 0.1  # the RMS error and the miss rate under which it counts as good


class Localisation:
    def plan(self, context: Context, done: Done) -> list[Job]:
        context.number("contrast", 1, 200)
        if not done.finished:
            return _jobs(context, "scene", context.by_effort(12, 96, 384)) + camera.jobs(context)
        if match := camera.match(context, done):
            like = {"options": match.context.options, "noise": match.context.settings.noise}
            return _jobs(context, "matched", context.by_effort(8, 32, 128), **like)
        return []

    def run(self, job: Job, trial: Trial) -> dict[str, Any]:
        context = trial.context
        if "feature" not in job.arguments:
            return camera.run(job, context)
        feature = job.arguments["feature"]
        if job.arguments["part"] == "matched":
            settings = attrs.evolve(context.settings, noise=job.arguments["noise"], gain=0.0)
            context = attrs.evolve(context, settings=settings, options=job.arguments["options"])
        contrast = context.counts(context.options["contrast"])
        scene = stimuli.draw_scene(context, feature, job.seed, contrast, bounds=True)
        normals = scene.axis if feature == "edge" else None
        errors: list[Array] = []
        turns: list[Array] = []
        worst: dict[str, Any] = {}
        for image in stimuli.exposures(context, scene, job.seed):
            found = distinct(trial.detect(image))
            chosen = answers(found, scene.xy, normals)
            error = pick(found.xy, chosen) - scene.xy
            stated = np.full(len(found), np.nan) if found.orientation is None else found.orientation
            turns.append(normal_errors(pick(stated, chosen), scene.axis))
            errors.append(error if normals is None else (error * normals).sum(axis=1, keepdims=True))
            if not worst:  # at the least noise, where the fault is the detector's own
                sizes = np.nan_to_num(np.linalg.norm(errors[0], axis=1), nan=np.inf)
                truth = scene.xy[np.argmax(sizes)]
                corner = np.rint(truth).astype(int) - _PATCH
                worst = {
                    "error": sizes.max(),
                    "pixels": image.crop(corner[0], corner[1], 2 * _PATCH + 1, 2 * _PATCH + 1).pixels,
                    "truth": truth[None] - corner,
                    "found": found.xy[np.abs(found.xy - truth).max(axis=1) <= _PATCH + 1] - corner,
                }
        window = context.subject.traits.window
        bounds = [
            np.trace(scene.bound(n, window, context.settings.gain), axis1=1, axis2=2)
            for n in context.noise_levels(*stimuli.NOISE)
        ]
        return {
            "errors": np.array(errors),
            "turns": np.array(turns if normals is not None else []),
            "bounds": np.array(bounds),
            "axes": scene.axis,
            "whole": 2 * scene.clear + 1,
            "worst": worst,
        }

    def summarise(self, context: Context, done: Done) -> Summary:
        levels, window = context.noise_levels(*stimuli.NOISE), context.subject.traits.window
        if not (table := _table(context, done, "scene", {})):
            raise Skip("None of its trials gave a result.")
        whole = min(seen["whole"] for _, seen in done.where(part="scene"))
        for feature in table:
            for metric, title in _HEADLINES.items():
                first = table[feature][0]
                first[metric] = attrs.evolve(
                    first[metric], headline=f"{feature.title()}s: {title}, noise {levels[0]:g}"
                )
        sentences = [_verdict(feature, rows) for feature, rows in table.items()]
        matched = _matched(context, done)
        declared = window is not None and window < whole
        used = (
            f"the declared {window}×{window} window" if declared else f"the whole feature, {whole} px across"
        )
        return Summary(
            method=(
                f"Features of contrast {context.counts(context.options['contrast']):g} are drawn exactly, at "
                f"random sub-pixel positions and angles, and the strongest detection within {RADIUS:g} px of "
                "each is compared with the truth. The limit is the Cramér–Rao bound with contrast, background, "
                "angles and blur unknown, allowing for rounding and clipping."
            ),
            notes=[stimuli.describe_scenes(context), f"The bound uses {used}.", *matched.notes],
            metrics=position_errors.METRICS + matched.metrics,
            measurements=_rows(table) + matched.measurements,
            strengths=[text for good, text in sentences if good] + matched.strengths,
            weaknesses=[text for good, text in sentences if not good]
            + matched.weaknesses
            + _noise_limits(table),
            findings=[finding for feature, rows in table.items() for finding in _findings(feature, rows[0])],
            charts=_charts(table, levels),
            pictures=[picture for feature in table for picture in _worst_cases(context, done, feature)],
        )


def _jobs(context: Context, part: str, count: int, **arguments: Any) -> list[Job]:
    prefix = "" if part == "scene" else f"{part}-"
    return [
        Job(
            f"{prefix}{feature}-{index}",
            context.seed("localisation", prefix + feature, index),
            {"part": part, "feature": feature} | arguments,
        )
        for index in range(count)
        for feature in stimuli.features_for(context)
    ]


def _table(context: Context, done: Done, part: str, condition: dict[str, Any]) -> dict[str, list[Rows]]:
    """Each feature's measurements at each noise level."""
    table: dict[str, list[Rows]] = {}
    for feature in stimuli.features_for(context):
        if not (finished := done.where(part=part, feature=feature)):
            continue
        keys, table[feature] = [job.key for job, _ in finished], []
        errors, turns, bounds, axes = (
            np.array([seen[name] for _, seen in finished]) for name in ("errors", "turns", "bounds", "axes")
        )
        for i, noise in enumerate(context.noise_levels(*stimuli.NOISE)):
            own = {"feature": feature, "noise": noise} | condition
            rows = position_errors.measure(keys, errors[:, i], axes, bounds[:, i], own)
            if np.isfinite(turns).any():
                rows["orientation_error"] = position_errors.orientation_error(keys, turns[:, i], own)
            table[feature].append(rows)
    return table


def _rows(table: dict[str, list[Rows]]) -> list[Measurement]:
    return [row for by_noise in table.values() for rows in by_noise for row in rows.values()]


def _matched(context: Context, done: Done) -> Summary:
    """How precise it is on scenes with the blur, contrast and noise of the user's images."""
    if not (match := camera.match(context, done)):
        return Summary()
    blur, contrast = match.context.options["blur"], context.counts(match.context.options["contrast"])
    table = _table(match.context, done, "matched", {"scenes": "matched"})
    like, sentences = f"On scenes like yours (blur {blur:.2g} px, contrast {contrast:.0f}) a", []
    for feature, (rows,) in table.items():
        for metric, title in _HEADLINES.items():
            rows[metric] = attrs.evolve(rows[metric], headline=f"{feature.title()}s: {title} on your camera")
        good, text = _verdict(feature, [rows])
        sentences.append((good, like + text[1:]))
    return Summary(
        notes=match.notes,
        metrics=camera.METRICS,
        measurements=match.measurements + _rows(table),
        strengths=[text for good, text in sentences if good],
        weaknesses=[text for good, text in sentences if not good],
    )


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def _verdict(feature: str, by_noise: list[Rows]) -> tuple[bool, str]:
    """Whether it does well at the least noise, and the sentence that says so."""
    rows = by_noise[0]
    error, missed = _number(rows["rms_error"].value), _number(rows["miss_rate"].value)
    at = f"At noise {rows['rms_error'].condition['noise']:g}"
    if missed > 0.5:
        return False, f"{at} it misses {missed:.0%} of {feature}s."
    only = "" if error < _SUB_PIXEL else "only "
    text = f"{at} it places {feature}s {only}to {error:.2g} px RMS, and misses {missed:.1%} of them."
    if (limit := _number(rows["rms_error"].limit)) > 0:
        text += f" The physical limit is {limit:.2g} px."
    return error < _SUB_PIXEL and missed < _RELIABLE, text


def _noise_limits(table: dict[str, list[Rows]]) -> list[str]:
    sentences = []
    for feature, by_noise in table.items():
        misses = [rows["miss_rate"] for rows in by_noise]
        broken = next((miss for miss in misses if _number(miss.value) >= _RELIABLE), None)
        if broken and broken is not misses[0]:
            sentences.append(
                f"By noise {broken.condition['noise']:g} it misses {broken.value:.0%} of {feature}s."
            )
    return sentences


def _beyond(row: Measurement, size: float) -> bool:
    """Whether the whole interval lies further than ``size`` from zero."""
    return _number(row.low) > size or _number(row.high) < -size


def _findings(feature: str, rows: Rows) -> list[Finding]:
    if _number(rows["miss_rate"].value) > 0.5:
        return []
    findings = []
    x, y = rows["bias_x"], rows["bias_y"]
    if _beyond(x, _NOTABLE_OFFSET) or _beyond(y, _NOTABLE_OFFSET):
        message = (
            f"Its {feature}s are offset by ({x.value:+.2f}, {y.value:+.2f}) px from the truth. Subtract that, "
            "or check its convention: (0, 0) is the centre of the top-left pixel."
        )
        findings.append(Finding(code="constant-offset", message=message))
    if (axis := rows.get("bias_axis")) and _beyond(axis, _NOTABLE_OFFSET):
        side = "inside" if _number(axis.value) > 0 else "outside"
        message = (
            f"It places a {feature} {abs(_number(axis.value)):.2f} px {side} the true one. That turns with the "
            "feature, so no constant corrects it."
        )
        findings.append(Finding(code="axis-bias", message=message))
    if _number(rows["efficiency"].low) > 1.1:
        message = (
            f"Its {feature}s are more precise than the bound allows. It uses more pixels than its declared "
            "window, assumes what the bound treats as unknown, or reports only the easy cases."
        )
        findings.append(Finding(code="beats-bound", message=message))
    return findings


def _charts(table: dict[str, list[Rows]], levels: tuple[float, ...]) -> list[Chart]:
    def curves(metric: str, suffix: str = "") -> list[Series]:
        return [
            series
            for feature, by_noise in table.items()
            if metric in by_noise[0]
            for series in Series.of(feature + suffix, levels, [rows[metric] for rows in by_noise])
        ]

    noise = "noise (counts)"
    turns = curves("orientation_error")
    biases = curves("bias_x", ", x") + curves("bias_y", ", y") + curves("bias_axis", ", own axis")
    return [
        Chart("Position error", noise, "RMS error (px)", curves("rms_error"), y_log=True),
        Chart("Features missed", noise, "miss rate", curves("miss_rate"), y_range=(0, 1)),
        Chart("Scatter, with the biases removed", noise, "RMS scatter (px)", curves("scatter"), y_log=True),
        Chart("Bias", noise, "mean error (px)", biases),
        *([Chart("Orientation error", noise, "RMS error (rad)", turns, y_log=True)] if turns else []),
    ]


def _worst_cases(context: Context, done: Done, feature: str) -> list[Picture]:
    cases = sorted(
        (seen["worst"] for _, seen in done.where(part="scene", feature=feature)),
        key=lambda case: -case["error"],
    )
    noise = context.noise_levels(*stimuli.NOISE)[0]
    return [
        data.picture(
            Image(case["pixels"], context.white),
            f"{feature.title()} at noise {noise:g}: "
            + ("missed" if case["error"] == math.inf else f"{case['error']:.2g} px off"),
            [("truth", "truth", case["truth"]), ("detected", "found", case["found"])],
        )
        for case in cases[:3]
    ]
