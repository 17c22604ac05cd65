"""A finder on photographs of a real target, whose truth is that one camera must explain them all."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Context, Trial, UsageError, data, stats, study
from snellen.kinds.detector.target import cameras, layouts, metrics
from snellen.kinds.detector.target.cameras import Board, Calibrated

WHERE = {"scenes": "your"}

_WELL = 0.9  # the share of the images
_BENT = 0.8  # the error with the shape fitted over that without, from which the board is worth a word
_ANOTHER_BOARD = 0.03  # of the points' spacing: a shape so far from the nominal one is no flaw of printing
_STRAY = 3.0  # times the usual view's error


class Found(NamedTuple):
    xy: Array
    ids: Array | None


@frozen
class Look(study.Step[Found]):
    view: data.View

    def run(self, trial: Trial) -> Found:
        found = trial.detect(study.load(trial.context, self.view))
        return Found(found.xy, found.ids)


def steps(context: Context) -> list[Look]:
    """Each image whole, with one of every scene before a second of any."""
    if not (images := study.given_images(context)):
        return []
    views = [
        data.View(scene, name, images.regions[name]) for scene, own in images.scenes.items() for name in own
    ]
    chosen = study.in_fair_order(context, views)[: context.by_effort(32, 256, 1024)]
    large = (view for _, view in chosen if min(view.box[2:]) >= context.subject.traits.smallest_image)
    return [Look(view.scene, context.seed("target", view.image), view) for view in large]


def _points(target: data.Target, found: Found) -> Array | None:
    """(N, 4) the points' places on the target and in the image, if they lie as the target's do."""
    if found.ids is None:
        ids, xy = np.arange(len(found.xy)), found.xy
    else:
        ids, first, counts = np.unique(found.ids, return_index=True, return_counts=True)
        sure = (counts == 1) & (ids >= 0) & (ids < len(target.xy))
        ids, xy = ids[sure], found.xy[first[sure]]
    if len(ids) < layouts.enough(target) or (found.ids is None and len(ids) != len(target.xy)):
        return None
    orders = [ids]
    if found.ids is None and not target.in_parts:  # a finder that is told the size the other way round
        orders.append(np.lexsort(target.xy[:, ::-1].T))
    fitting = (target.xy[order] for order in orders if layouts.lie_as(target.xy[order], xy))
    return next((np.column_stack([places, xy]) for places in fitting), None)


def report(summary: study.Summary, context: Context, done: study.Done) -> None:
    if not (looked := done.of(Look)):
        return
    name = context.subject.traits.target
    target, views = data.flat_target(name), [step.view for step, _ in looked]
    returned = np.array([len(found.xy) >= layouts.enough(target) for _, found in looked])
    numbered = len(target.xy) and not (target.in_parts and all(found.ids is None for _, found in looked))
    points = [_points(target, found) if numbered else None for _, found in looked]
    hits = np.array([own is not None for own in points]) if numbered else returned
    scenes = [view.scene for view in views]
    summary.add(
        rate := metrics.TARGET_RATE.over(scenes, hits, 1, WHERE, headline="Targets found in your images")
    )
    summary.notes.extend(study.images(context).describe(views))
    summary.say(
        "strength" if rate.value >= _WELL else "weakness",
        "It finds the target in {count} of your {total} images{hint}.",
        count=hits.sum(),
        total=len(views),
        hint="" if hits.any() else f": check that they show its target, {name}",
        rate=rate,
    )
    if (~hits).any() and hits.any():
        summary.notes.append(f"It was not found in {_some([views[i].image for i in np.flatnonzero(~hits)])}.")
    if wrong := np.count_nonzero(returned & ~hits):
        summary.say(
            "weakness",
            "In {wrong} of the images its points do not lie as those of the target {name} do, which counts as not found.",
            wrong=wrong,
            name=name,
        )
    if not numbered:
        summary.notes.append(
            "There is no reprojection error, as that needs the trait target and each point's id."
        )
        return
    boards = [
        Board(view.scene, view.image, (view.box[2], view.box[3]), own)
        for view, own in sorted(zip(views, points, strict=True), key=lambda pair: pair[0].image)
        if own is not None
    ]
    _report_calibration(summary, context, target, boards, scenes)


def _some(names: Sequence[str]) -> str:
    ordered = sorted(names)
    return study.listed(ordered if len(ordered) <= 4 else [*ordered[:3], f"{len(ordered) - 3} more"])


def _report_calibration(
    summary: study.Summary, context: Context, target: data.Target, boards: list[Board], scenes: list[str]
) -> None:
    if not (flat := cameras.by_camera(boards)):
        summary.notes.append(
            f"There is no reprojection error, as that needs {cameras.FEWEST_VIEWS} views or more from one camera, "
            "at different tilts."
        )
        return
    if left := {own.image for own in boards} - {own.image for camera in flat for own in camera.boards}:
        summary.notes.append(f"Too few images have the size of {_some(list(left))} to calibrate from them.")
    metric = metrics.REPROJECTION_ERROR
    if len(flat) > 1:
        metric = metric.known_as(metric.plain, f"of your {len(flat)} cameras, each calibrated alone")
        summary.say(
            "note",
            "No one camera fits your images, so they were calibrated as {count} cameras: {groups}. "
            "--only PATTERN takes one camera's files.",
            count=len(flat),
            groups=study.listed(f"{len(own.boards)} like {own.boards[0].image}" for own in flat),
        )
    shaped = [_shaped(own) for own in flat]
    error, fitted = (
        _pooled(metric, flat, scenes),
        _pooled(metrics.FITTED_BOARD_ERROR, shaped, scenes),
    )
    nominal = np.vstack([board.points[:, :2] for own in flat for board in own.boards])
    shifts = (
        np.vstack([own.fit.board for own in shaped]) - np.pad(nominal, ((0, 0), (0, 1)))
    ) / target.spacing
    if np.sqrt(2 * np.mean(shifts[:, :2] ** 2)) > _ANOTHER_BOARD:
        summary.add(fitted := fitted.headlined("Reprojection error on your board, with its layout fitted"))
        summary.say(
            "weakness",
            "Your board is not laid out as the target {name} is. With its layout fitted, the points reproject "
            "to {fitted:.3g} px.",
            name=context.subject.traits.target,
            fitted=fitted,
        )
        return
    summary.add(error := error.headlined("Reprojection error on your images"), fitted)
    summary.say("note", "A calibration from its points reprojects to {error}.", error=error)
    if fitted.value < _BENT * error.value:
        summary.say(
            "note",
            "Your board is bent or misprinted, by {shift:.1%} of its spacing. With its shape fitted, as "
            "snellen.stats.calibrate_camera does, the error is {fitted}.",
            shift=math.sqrt(3 * np.mean(shifts**2)),
            fitted=fitted,
        )
    _show_worst(summary, context, flat)


def _shaped(camera: Calibrated) -> Calibrated:
    try:
        return camera._replace(fit=stats.calibrate_camera(cameras.rows(camera.boards), reject=False))
    except UsageError:
        return camera


def _each(calibrations: list[Calibrated]) -> list[tuple[Board, Array]]:
    return list(itertools.chain(*(zip(own.boards, own.residuals, strict=True) for own in calibrations)))


def _pooled(metric: study.Metric, calibrations: list[Calibrated], scenes: list[str]) -> study.Figure:
    """Every scene is listed, so that a comparison can tell which of them each finder found."""
    found = [(board.scene, np.sum(left**2), len(left)) for board, left in _each(calibrations)]
    names, squares, counts = zip(*found, *((scene, 0.0, 0) for scene in scenes), strict=True)
    return metric.over(names, squares, counts, WHERE)


def _show_worst(summary: study.Summary, context: Context, calibrations: list[Calibrated]) -> None:
    each = _each(calibrations)
    errors = np.array([math.sqrt(2 * np.mean(left**2)) for _, left in each])
    board, left = each[errors.argmax()]
    if errors.max() > _STRAY * np.median(errors):
        summary.say(
            "weakness",
            "The points in {image} fit badly, at {worst:.2g} px where {usual:.2g} px is usual, and raise the "
            "reprojection error.",
            image=board.image,
            worst=errors.max(),
            usual=np.median(errors),
        )
    xy, image = board.points[:, 2:], study.images(context).load(board.image)
    corner = np.clip(xy[np.hypot(*left.T).argmax()].astype(int) - 128, 0, None)
    summary.pictures.append(
        data.picture(
            image.crop(*corner, *np.minimum(256, image.size - corner)),
            f"A part of {board.image}, which fits worst: {errors.max():.2g} px.",
            [("projected", "truth", xy - left - corner), ("detected", "found", xy - corner)],
        )
    )
