"""A finder on drawn targets, whose points, poses and lenses are known."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from snellen import Array, Context, Features, Image, Trial, UsageError, data, stats, study
from snellen.kinds.detector import stimuli
from snellen.kinds.detector.target import cameras, layouts, metrics
from snellen.stats.cameras.board_calibration import BoardViews

WHERE = {"scenes": "drawn"}

_VIEWS_OF_A_LENS = 6
_TILTS = (10, 45)  # degrees, unless it is varied
_NOISE = (2, 5, 10, 20, 40)  # grey levels of 255
_RIGHT = 0.4  # of the distance to the nearest other point
_HOLDS = 0.9  # the share of the targets found, at which a level is passed
# Each sweep's title, the label of a level, and its phrase.
_SWEEPS = {
    "distance": ("Distance", "×{:g}", "{:g}× the distance"),
    "tilt": ("Tilt of the target", "{:g}°", "a tilt of {:g}°"),
    "blur": ("Blur of the target", "{:g} px", "{:g} px of blur"),
    "noise": ("Noise σ on the target", "{:.3g}", "noise of σ={:.3g}"),
}


class Seen(NamedTuple):
    """A finder's answer for one view. A target that is not found has no rows.

    Attributes:
        points: (N, 4) the places on the target of the points that are right, and where they were found.
        errors, pulls: (N, 2) in pixels; and over the stated errors, with no rows if none is stated.
    """

    points: Array
    errors: Array
    pulls: Array


class Posed(NamedTuple):
    seen: Seen
    pose_errors: (
        Array  # of the rotation, and of the place as a share of its distance; NaN if there is no pose
    )


@frozen
class Show(study.Step[Posed]):
    """One view, through the lens that a few such share."""

    lens: int

    def run(self, trial: Trial) -> Posed:
        view, image, truth = picture(trial.context, self.seed, self.lens)
        seen = _judge(view, truth, trial.detect(image))
        return Posed(seen, _pose_errors(view, seen.points))


@frozen
class Vary(study.Step[list[Seen]]):
    """One view at each of a sweep's levels."""

    sweep: str

    headline = False

    def run(self, trial: Trial) -> list[Seen]:
        changes = ({self.sweep: level} for level in _levels(trial.context, self.sweep))
        made, shown = itertools.tee(picture(trial.context, self.seed, self.seed, **own) for own in changes)
        found = trial.map("detect", (image for _, image, _ in shown))
        return [_judge(view, truth, own) for (view, _, truth), own in zip(made, found, strict=True)]


def steps(context: Context) -> Iterator[study.Step[Any]]:
    stimuli.scene_options(context)
    for i in range(_VIEWS_OF_A_LENS * context.by_effort(4, 12, 48)):
        yield Show(f"drawn {i}", context.seed("target", i), i // _VIEWS_OF_A_LENS)
    for i, sweep in itertools.product(range(context.by_effort(3, 12, 48)), _SWEEPS):
        yield Vary(f"swept {i}", context.seed("swept target", i), sweep)


def _levels(context: Context, sweep: str) -> Sequence[float]:
    blur = max(stimuli.scene_options(context)[0], data.LEAST_TARGET_BLUR)
    return {
        "distance": (1, 2, 3, 4, 6),
        "tilt": (0, 45, 60, 70, 80),
        "blur": (blur, *(level for level in (2, 3, 5) if level > blur)),
        "noise": study.drawn_noise(context, *_NOISE),
    }[sweep]


def frame(context: Context) -> tuple[int, int]:
    height = max(data.TARGET_FRAME[1], context.subject.traits.smallest_image)
    return height * 4 // 3, height


def _lens(context: Context, number: int) -> Array:
    return data.draw_lens(np.random.default_rng(context.seed("lens", number)), frame(context))


def picture(context: Context, seed: int, lens: int, **changed: float) -> tuple[data.TargetView, Image, Array]:
    """A view, its frame, and the points in that. A sweep's level changes nothing else about it."""
    rng, (blur, shape, shading) = np.random.default_rng(seed), stimuli.scene_options(context)
    tilt, target = changed.get("tilt", rng.uniform(*_TILTS)), data.flat_target(context.subject.traits.target)
    view = data.TargetView.draw(
        target, _lens(context, lens), rng, math.radians(tilt), changed.get("distance", 1), frame(context)
    )
    scene = view.render(data.Optics.draw(rng, changed.get("blur", blur), shape), rng, shading, context.white)
    noise = changed.get("noise", _levels(context, "noise")[0])
    return view, *study.photograph(context, scene, noise, rng, points=view.xy, blurred=True)


def _judge(view: data.TargetView, truth: Array, found: Features) -> Seen:
    """A point answers for the true one that it lies at. A marker's must bear its number too.

    A plain grid looks the same from either end, so its numbers are not judged.
    """
    distance, nearest = KDTree(truth).query(found.xy)
    right = distance < _RIGHT * KDTree(truth).query(truth, 2)[0][nearest, 1]
    if view.target.in_parts and found.ids is not None:
        right &= found.ids == nearest
    order = np.flatnonzero(right)[np.argsort(-found.score[right], kind="stable")]
    own, first = np.unique(nearest[order], return_index=True)
    if len(own) < layouts.enough(view.target):
        own, first = own[:0], first[:0]
    errors = (kept := found.take(order[first])).xy - truth[own]
    pulls = (
        stats.standardise(errors, kept.covariance) if len(own) and kept.covariance is not None else errors[:0]
    )
    # A camera's own distortion counts as known, and so only the errors are carried over.
    return Seen(np.column_stack([view.target.xy[own], view.xy[own] + errors]), errors, pulls)


def _pose_errors(view: data.TargetView, points: Array) -> Array:
    if not len(points) or np.linalg.matrix_rank(points[:, :2] - points[0, :2]) < 2:
        return np.full(2, np.nan)
    try:
        views = BoardViews(np.insert(points, 0, 0, axis=1))
        _, (rotation,), (translation,), _ = views.adjust(views.first_poses(view.intrinsics), free=False)[0]
    except UsageError:
        return np.full(2, np.nan)
    middle = np.append(view.target.xy.mean(axis=0), 0)
    place, true = rotation @ middle + translation, view.rotation @ middle + view.translation
    turn = Rotation.from_matrix(rotation @ view.rotation.T).magnitude()
    return np.array([turn, np.linalg.norm(place - true) / np.linalg.norm(true)])


def report(summary: study.Summary, context: Context, done: study.Done, leading: bool) -> None:
    """``leading`` is whether there are no real photographs, whose share of targets found would come first."""
    if not (posed := done.seen(Show)):
        return
    scenes, seen = done.scenes(Show), [own.seen for own in posed]
    rate, missed, error = _figures(context, scenes, seen, WHERE)
    rate = rate.headlined("Drawn targets found" if leading else None)
    error = error.headlined("RMS error on drawn targets")
    turn, place = np.transpose([own.pose_errors for own in posed])
    rotation = metrics.ROTATION_ERROR.over(scenes, turn**2, 1, WHERE)
    translation = metrics.TRANSLATION_ERROR.over(scenes, (1000 * place) ** 2, 1, WHERE)
    summary.add(rate, missed, error, rotation, translation, _calibrations(context, done))
    if rate.value:
        summary.say(
            "strength" if rate.value >= _HOLDS else "weakness",
            "In simulation it finds {rate:.0%} of the targets, and places their points to {error:.2g} px.",
            rate=rate,
            error=error,
        )
    else:
        summary.say("weakness", "It finds {rate:.0%} of the drawn targets, even near and sharp.", rate=rate)
    if pulls := {scene: own.pulls for scene, own in zip(scenes, seen, strict=True) if len(own.pulls)}:
        study.audit_covariance(pulls, WHERE, headline="Error scale on drawn targets").add_to(summary)
    for sweep in _SWEEPS:
        _report_sweep(summary, context, done, sweep)


def _figures(
    context: Context, scenes: list[str], seen: Sequence[Seen], condition: study.Condition
) -> tuple[study.Figure, study.Figure, study.Figure]:
    counts, total = (
        np.array([len(own.errors) for own in seen]),
        len(data.flat_target(context.subject.traits.target).xy),
    )
    return (
        metrics.TARGET_RATE.over(scenes, counts > 0, 1, condition),
        # A view is one trial, as a target is mostly missed whole.
        metrics.MISS_RATE.over(scenes, 1 - counts / total, 1, condition),
        metrics.RMS_ERROR.over(scenes, [np.sum(own.errors**2) for own in seen], counts, condition),
    )


def _calibrations(context: Context, done: study.Done) -> list[study.Figure]:
    """The errors of each lens's calibration, from those of its views in which the target was found."""
    errors = {}
    for lens in dict.fromkeys(step.lens for step, _ in done.of(Show)):
        if len(shown := done.seen(Show, lens=lens)) == _VIEWS_OF_A_LENS:
            boards = [
                cameras.Board("", "", frame(context), own.seen.points)
                for own in shown
                if len(own.seen.points)
            ]
            camera = cameras.calibrated(boards)
            errors[f"lens {lens}"] = (camera.fit.value if camera else np.nan) - _lens(context, lens)
    if not errors:
        return []
    squares = np.square(list(errors.values()))
    return [
        metrics.FOCAL_ERROR.over(list(errors), squares[:, :2].mean(axis=1), 1, WHERE),
        metrics.CENTRE_ERROR.over(list(errors), squares[:, 2:4].sum(axis=1), 1, WHERE),
    ]


def _report_sweep(summary: study.Summary, context: Context, done: study.Done, sweep: str) -> None:
    if not (seen := done.seen(Vary, sweep=sweep)):
        return
    (title, label, phrase), scenes = _SWEEPS[sweep], done.scenes(Vary, sweep=sweep)
    table = [
        _figures(context, scenes, own, {**WHERE, sweep: level})
        for level, own in zip(_levels(context, sweep), zip(*seen, strict=True), strict=True)
    ]
    summary.add(*table)
    rates = [rate for rate, *_ in table]
    summary.strip(title, rates, sweep, label, phrase)
    summary.curve(metrics.TARGET_RATE, sweep, title=f"Targets found against {sweep}")
    summary.curve(metrics.RMS_ERROR, sweep, title=f"Position error against {sweep}", y_log=True)
    if rates[0].value > 0.5 and (lost := next((rate for rate in rates if rate.value <= 0.5), None)):
        where = phrase.format(lost.condition[sweep])
        summary.say(
            "weakness", "At {where} it finds {rate:.0%} of the drawn targets.", where=where, rate=lost
        )
