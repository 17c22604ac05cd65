"""The pose study's figures, charts and sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snellen import Array, Chart, Series, study
from snellen.kinds.matcher.estimators import area_shares
from snellen.kinds.matcher.matched_pairs import mean_rate
from snellen.kinds.matcher.pose.scoring import NEAR, Scored
from snellen.stats.intervals.over_images import share_over_images
from snellen.study import Figure, Metric

DEGREES = (5, 10, 20)

_AREA = "Area under the share of pairs whose pose is within each error, up to so many degrees"
_PRECISION = "Share of a pair's matches within so many pixels of their epipolar lines; no matches scores 0"


def _share(name: str, meaning: str, *, equal_scenes: bool = False) -> Metric:
    return Metric(name, f"{meaning}.", "fraction", "higher", 0.02, pool=study.Rate(equal_scenes))


_PLAINLY = "Camera pose", "a pair scores 100% if exact, 0% if $degrees° off"
AREA = _share("pose_area", _AREA).known_as(*_PLAINLY)
PRECISION = _share("epipolar_precision", _PRECISION, equal_scenes=True)
AREA_BY_ANGLE = _share(
    "pose_area_by_angle", f"{_AREA}, for views in the band of 15° that ends at view_degrees"
).known_as(*_PLAINLY)
PRECISION_BY_ANGLE = _share("epipolar_precision_by_angle", f"{_PRECISION}, likewise", equal_scenes=True)
SCENE_AREA = _share("scene_pose_area", f"{_AREA}, in one scene")
TABLE_AREA = _share("table_pose_area", f"{_AREA}, as in the table for a paper")
MATCHES = Metric("matches", "Matches in a pair.", "", "higher", 0.1, True, pool=study.MeanCount())
ERROR = Metric("pose_error", "A pair's error in rotation, or in the translation's direction.", "rad", "lower")

_GUESSED = 0.0  # the area of random poses, which is under 1e-4 even up to 20°
_BAND = 15  # degrees between the views
_FEW_SCENES = 8
_CURVE = np.linspace(0, DEGREES[-1], 41)
_GOOD, _POOR = 0.95, 0.8  # shares of the pairs within the first of DEGREES


class Outcome(NamedTuple):
    """``angle`` is that between the views, in radians."""

    scene: str
    images: tuple[str, str]
    angle: float
    scored: Scored


def report(
    summary: study.Summary,
    pairs: Sequence[Outcome],
    errors: Array,
    published: Array,
    method: str,
    drawn: bool,
) -> None:
    """``errors`` and ``published`` are in degrees: at the held-out thresholds, and as ``method`` says for a paper."""
    scenes = np.array([pair.scene for pair in pairs])
    count = len(set(scenes))
    few = not drawn and count < _FEW_SCENES
    first, *rest = (
        AREA.over(scenes, area_shares(errors, limit), 1, {"degrees": limit}, chance=_GUESSED)
        for limit in DEGREES
    )
    precision = [_precision(PRECISION, pairs, at, {}) for at in range(len(NEAR))]
    summary.add(first.headlined(f"Pose: area to {DEGREES[0]}°"), rest, precision)
    summary.add(MATCHES.over(scenes, [pair.scored.matches for pair in pairs]))
    for limit in DEGREES:
        shares, unit = area_shares(published, limit), "images" if few else "scenes"
        interval = share_over_images(shares, [pair.images for pair in pairs]) if few else None
        condition: study.Condition = {"degrees": limit, "interval_over": unit, "estimator": method}
        summary.add(TABLE_AREA.over(scenes, shares, 1, condition, interval=interval, column=f"AUC@{limit}°"))
    _against_angle(summary, pairs, errors)
    if not drawn:
        _one_by_one(summary, pairs, errors)
    if few:
        summary.notes.append(_few_scenes(count, len(pairs)))

    within = float(np.mean(errors < DEGREES[0]))
    summary.say(
        "strength" if within > _GOOD else "weakness" if within < _POOR else "note",
        "The camera's pose from its matches has an area under the curve of {area:.1%} up to {degrees}°, in {pairs}.",
        pairs="drawn scenes" if drawn else "your pairs",
        degrees=DEGREES[0],
        area=first,
    )
    summary.notes.append(f"Poses within {DEGREES[0]}°: {np.sum(errors < DEGREES[0])} of {len(pairs)}.")
    if failed := int(np.isinf(errors).sum()):
        summary.notes.append(f"Pairs that gave no pose, and count as wrong: {failed} of {len(pairs)}.")
    curve = Series.of("", _CURVE, [AREA.over(scenes, errors <= limit) for limit in _CURVE])
    summary.charts.insert(
        0, Chart("Poses", "pose error (°)", "share of pairs within it", curve, y_range=(0, 1))
    )


def _precision(metric: Metric, pairs: Sequence[Outcome], at: int, condition: study.Condition) -> Figure:
    scenes, counts = [pair.scene for pair in pairs], [pair.scored.matches for pair in pairs]
    chance = mean_rate(metric, scenes, [pair.scored.chance[at] for pair in pairs], counts, {}).value
    rates = [pair.scored.precision[at] for pair in pairs]
    return mean_rate(metric, scenes, rates, counts, {**condition, "threshold": NEAR[at]}, chance=chance)


def _against_angle(summary: study.Summary, pairs: Sequence[Outcome], errors: Array) -> None:
    """A pair's part of an area is its exact one: the trapezoid rule would flatter a small band."""
    bands = _BAND * np.ceil(np.degrees([pair.angle for pair in pairs]).round(6) / _BAND).clip(1).astype(int)
    for band in np.unique(bands).tolist():
        rows = np.flatnonzero(bands == band)
        own, where = [pairs[row] for row in rows.tolist()], {"view_degrees": band}
        for limit in DEGREES:
            shares = np.maximum(1 - errors[rows] / limit, 0)
            summary.add(
                AREA_BY_ANGLE.over([pair.scene for pair in own], shares, 1, where | {"degrees": limit})
            )
        summary.add(_precision(PRECISION_BY_ANGLE, own, at, where) for at in range(len(NEAR)))
    first = summary.select(AREA_BY_ANGLE, degrees=DEGREES[0])
    summary.strip(
        "Change of viewpoint",
        first,
        "view_degrees",
        "{1:g}–{0:g}°",
        "a turn of {1:g}° to {0:g}° between the views",
        _BAND,
    )
    for metric, by, what in (
        (AREA_BY_ANGLE, "degrees", "pose area"),
        (PRECISION_BY_ANGLE, "threshold", "epipolar precision"),
    ):
        summary.curve(
            metric,
            "view_degrees",
            by,
            title=f"{what.capitalize()} against the angle between the views",
            x_title="angle between the views (°), at the top of each band",
            y_title=what,
        )


def _one_by_one(summary: study.Summary, pairs: Sequence[Outcome], errors: Array) -> None:
    rows: dict[str, list[int]] = {}
    for row, pair in enumerate(pairs):
        rows.setdefault(pair.scene, []).append(row)
    for scene, own in rows.items():
        for limit in DEGREES:
            shares = area_shares(errors[own], limit)
            summary.add(SCENE_AREA.over([scene] * len(own), shares, 1, {"sequence": scene, "degrees": limit}))
    for pair, error in zip(pairs, np.radians(errors), strict=True):
        summary.add(
            ERROR.over([pair.scene], error, 1, {"sequence": pair.scene, "pair": " ".join(pair.images)})
        )


def _few_scenes(scenes: int, pairs: int) -> str:
    over = (
        f"The intervals are over the {scenes} scenes, and not the {pairs:,} pairs: they say what to expect in other "
        "scenes, and so are wide."
        if scenes > 1
        else "The pairs all show one scene, so nothing can be said of other scenes, and the figures have no interval."
    )
    return f"{over} Those of table_pose_area are over the images: they hold only for other views of the same scenes."
