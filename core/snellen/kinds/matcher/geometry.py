"""How accurate are the homographies and the depths that a matcher's pairs give?"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

import attrs
import numpy as np

from snellen import Array, Chart, Context, Series, study
from snellen.kinds.matcher import matched_pairs, presets, stimuli, subjects
from snellen.kinds.matcher.estimators import Estimator, area_shares, scores_of
from snellen.kinds.matcher.matched_pairs import (
    FAR_OFF,
    MOST_FITTED,
    RIGHT,
    Depths,
    Matched,
    MatchPairs,
    mean_rate,
)
from snellen.study import Condition, Figure, Metric
from snellen.study.summaries import Tone

# The medians' mean is not geometric: whole-pixel matches and whole-pixel truth give a median of exactly 0.
_RATE, _SIZE = study.Rate(equal_scenes=True), study.Mean(positive=True)
ACCURACY = Metric(
    "homography_accuracy",
    "Share of the pairs whose corner error is within the threshold.",
    "fraction",
    "higher",
    0.03,
    pool=_RATE,
).known_as("Images aligned", "to within $threshold px")
AREA = Metric(
    "homography_area",
    "Area under the accuracy curve up to the threshold.",
    "fraction",
    "higher",
    0.02,
    pool=_RATE,
)
TABLE_AREA = attrs.evolve(
    AREA,
    name="table_homography_area",
    meaning="That area by the trapezoid rule, as in the table for a paper.",
)
CORNER_ERROR = Metric(
    "corner_error", "Mean error of the fitted homography at the image's four corners.", "px", "lower"
)
DEPTH_ERROR = Metric(
    "depth_error", "Median error in depth, over the depth.", "fraction", "lower", 0.05, True, pool=_SIZE
).known_as("Depth error", "median, in $pairs pairs")
DISPARITY_ERROR = Metric(
    "disparity_error", "Median error in disparity.", "px", "lower", 0.05, True, pool=_SIZE
)
DEPTH_OUTLIERS = Metric(
    "depth_outliers",
    f"Share of the depths over {FAR_OFF:.0%} off; no matches scores 1.",
    "fraction",
    "lower",
    0.01,
    pool=_RATE,
)

_THRESHOLDS = (1, RIGHT, 5)
_FEW, _MANY = 0.05, 0.2
_CURVE = np.linspace(0, 5, 21)
_OUR_FIT = "seeded random samples and then a truncated Sampson loss at σ = 1 px"
_METHOD = (
    f"A homography is fitted to the {MOST_FITTED:,} best matches by {{}}, without their covariances, and judged by "
    "its mean error at the image's corners; a failed fit is wrong at every threshold. In a stereo pair, each match's "
    "depth is compared with the truth."
)
_DEPTH_NOTE = (
    "Depth is taken as inverse to the disparity plus the data's offset (Middlebury's doffs or dmin), or 0 where it "
    "has none. The medians are averaged over the scenes that have one. A real pair's error includes the steps of "
    "its own truth."
)


class Geometry(study.Procedure):
    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        return subjects.probe_first(context, done) or matched_pairs.steps(
            context, done, stimuli.groups_for(context)
        )

    def source(self, context: Context, condition: study.Condition) -> str:
        return stimuli.source(context, [condition.get("pairs")])

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        done.require(MatchPairs)
        groups, curves, points = matched_pairs.by_group(done), [], []
        notes = [*subjects.notes(context), *stimuli.describe(context, list(groups))]
        estimator = matched_pairs.chosen_estimator(context)
        summary = study.Summary(
            method=_METHOD.format("the chosen estimator" if estimator else _OUR_FIT), notes=notes
        )
        for group, pairs in groups.items():
            condition = stimuli.condition(context, group)
            if planar := [pair for pair in pairs if not pair.depths]:
                errors = _held_out(summary, context, estimator, planar, group)
                curves += _report_homographies(
                    summary, [pair.tally.scene for pair in planar], errors, condition
                )
                if group == stimuli.REAL:
                    summary.add(
                        CORNER_ERROR.over([pair.tally.scene], error, 1, _single(pair))
                        for pair, error in zip(planar, errors, strict=True)
                    )
            if stereo := [(pair.tally.scene, pair.depths) for pair in pairs if pair.depths]:
                scenes, depths = zip(*stereo, strict=True)
                points.append(
                    _report_depths(summary, scenes, depths, condition, stimuli.leads(context, group))
                )
        for pair in groups.get(stimuli.REAL, []):
            summary.add(
                depth_figures([pair.tally.scene], [pair.depths], _single(pair)) if pair.depths else []
            )
        if curves:
            axes = "corner error (px)", "share of pairs within it"
            summary.charts.append(Chart("Homographies", *axes, curves, y_range=(0, 1)))
        if points:
            summary.charts.append(
                Chart("Depth, pair by pair", "depths measured", "median relative error", points)
            )
            summary.notes.append(_DEPTH_NOTE)
        return summary


def _single(pair: Matched) -> Condition:
    return {"sequence": pair.tally.scene, "pair": pair.tally.label}


def _held_out(
    summary: study.Summary,
    context: Context,
    estimator: Estimator | None,
    pairs: Sequence[Matched],
    group: str,
) -> Array:
    """Each pair's corner error, at a threshold that its own scene had no part in. Real pairs add a paper's table."""
    errors, scenes = np.array([pair.corner_errors for pair in pairs]), [pair.tally.scene for pair in pairs]
    held_out = published = errors[:, 0]
    method = _OUR_FIT
    if estimator:
        scores, preset = scores_of(errors, _THRESHOLDS), bool(presets.chosen(context, posed=False))
        used, method = estimator.held_out(scenes, scores), estimator.caption(preset)
        summary.notes.extend(estimator.notes(context, scenes, used))
        held_out = published = errors[np.arange(len(pairs)), used]
        if group == stimuli.REAL and preset:
            best, note = estimator.as_published(scores)
            summary.notes.extend([note] if estimator.thresholds[1:] else [])
            published = errors[:, best]
    if group == stimuli.REAL:
        summary.add(_table(np.array(scenes), published, method))
    return held_out


def _table(scenes: Array, errors: Array, method: str) -> Iterator[Figure]:
    for start, split in {"": "all", **presets.SPLITS}.items():
        rows = np.array([PurePosixPath(scene).name.startswith(start) for scene in scenes])
        if start and (rows.all() or not rows.any()):
            continue
        for t in _THRESHOLDS:
            column = f"{split if start else ''} AUC@{t}px".strip()
            at: Condition = {"split": split, "threshold": t, "estimator": method}
            yield TABLE_AREA.over(scenes[rows], area_shares(errors[rows], t), 1, at, column=column)


def homography_figures(scenes: Sequence[str], errors: Array, condition: Condition, t: float) -> list[Figure]:
    at, areas = (
        {**condition, "threshold": t},
        np.maximum(1 - errors / t, 0),
    )  # each pair's part of the exact area
    return [ACCURACY.over(scenes, errors <= t, 1, at), AREA.over(scenes, areas, 1, at)]


def _report_homographies(
    summary: study.Summary, scenes: Sequence[str], errors: Array, condition: Condition
) -> list[Series]:
    """Add one group's figures and its sentence, and return its curve."""
    group, failed = str(condition["pairs"]), np.isinf(errors).sum()
    figures = {t: homography_figures(scenes, errors, condition, t) for t in _THRESHOLDS}
    share = figures[RIGHT][0] = figures[RIGHT][0].headlined(
        f"{group.capitalize()}: homographies within {RIGHT} px"
    )
    summary.add(*figures.values())
    sentence = (
        "Of the homographies fitted to its matches ({share.condition[pairs]}), {share:.0%} put the image's corners "
        "within {share.condition[threshold]} px of the truth"
    )
    ending = "; the rest include some that could not be fitted." if failed else "."
    summary.say(_tone(1 - share.value), sentence + ending, share=share)
    return Series.of(group, _CURVE, [ACCURACY.over(scenes, errors <= t) for t in _CURVE])


def _tone(failures: float) -> Tone:
    """A share of failures is read against the limit of none."""
    return "strength" if failures < _FEW else "weakness" if failures > _MANY else "note"


def depth_figures(scenes: Sequence[str], pairs: Sequence[Depths], condition: Condition) -> list[Figure]:
    depth, disparity, given, far_off = np.array(pairs, float).T
    return [
        DEPTH_ERROR.over(scenes, depth, 1, condition),
        DISPARITY_ERROR.over(scenes, disparity, 1, condition),
        mean_rate(
            DEPTH_OUTLIERS, scenes, np.where(given > 0, far_off / np.maximum(given, 1), 1), given, condition
        ),
    ]


def _report_depths(
    summary: study.Summary, scenes: Sequence[str], pairs: Sequence[Depths], condition: Condition, leads: bool
) -> Series:
    """Add one group's figures and its sentences, and return its points."""
    group, (depth, disparity, far) = str(condition["pairs"]), depth_figures(scenes, pairs, condition)
    summary.add(
        depth.headlined(f"{group.capitalize()}: median depth error" if leads else None), disparity, far
    )
    if np.isfinite(depth.value):
        sentence = (
            f"On {group} pairs its median error in depth is {{depth:.2%}} ({{disparity:.2g}} px of disparity), and "
            "{far:.1%} of its depths are off by more than a twentieth."
        )
        summary.say(
            _tone(far.value),
            sentence,
            depth=depth,
            disparity=disparity,
            far=far,
        )
    else:
        summary.say(
            "weakness", f"On {group} pairs it gives no depths, or mostly impossible ones.", depth=depth
        )
    if 0 < sum(not pair.given for pair in pairs) < len(pairs):
        summary.say("weakness", f"In some of the {group} pairs it gives no depth.")
    return Series(group, [pair.given for pair in pairs], [pair.depth_error for pair in pairs], role="points")
