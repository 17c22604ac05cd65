"""How far are a detector's points from the true ones in the user's table?

The table's convention for x and y is checked against the corners and dots that the images show, without the
detector, so that a detector's own offset cannot pass for it.
"""

import math
from typing import NamedTuple

import numpy as np
from attrs import frozen
from scipy.spatial import KDTree

from snellen import Array, Chart, Context, Features, Image, Series, Skip, Trial, data, stats, study
from snellen.data.layouts.points.table import PointSet
from snellen.kinds.detector import position_errors
from snellen.kinds.detector.pairing import distinct, pick
from snellen.kinds.detector.position_errors import BIAS_X, BIAS_Y, by_scene

RMS_ERROR = position_errors.RMS_ERROR.known_as("Error from your points", "RMS distance, where it found one")
MISS_RATE = position_errors.MISS_RATE.known_as("Your points missed", "it found nothing near them")
MEDIAN_ERROR = study.Metric(
    "median_error",
    "The distance of an image's median point, which a few bad points do not move.",
    "px",
    "lower",
    0.05,
    True,
    pool=study.Mean(positive=True),
)
FALSE_POINTS = study.Metric(
    "false_points",
    "Its points in an image that answer to none in your table.",
    "",
    "lower",
    0.1,
    True,
    pool=study.MeanCount(),
)

_PATCH, _WORST_CASES = 12, 4  # a picture's half-width; how many are shown
_NOTABLE_BIAS = 0.1  # px
_RELIABLE = 0.1  # the miss rate from which it counts as poor


class WorstPoint(NamedTuple):
    error: float  # px; infinite for a miss
    label: str
    pixels: Array
    truth: Array
    found: Array


class Scored(NamedTuple):
    errors: Array  # (true points, 2); NaN for a miss
    pulls: Array | None  # (found, 2)
    false: int
    lucky: int  # how many are found once the true points are moved to other places
    worst: WorstPoint | None


def answers(found: Array, truth: Array, radius: float) -> Array:
    """For each true point, the first of the points ``found`` within ``radius`` that is nearer to no other; or −1."""
    chosen = np.full(len(truth) + 1, len(found))
    if len(found) and len(truth):
        np.minimum.at(
            chosen, KDTree(truth).query(found, distance_upper_bound=radius)[1], np.arange(len(found))
        )
    return np.where(chosen < len(found), chosen, -1)[:-1]


@frozen
class Compare(study.Step[Scored]):
    image: str

    def run(self, trial: Trial) -> Scored:
        context, images = trial.context, _points(trial.context)
        image, truth = (
            images.load(self.image, colour=context.subject.traits.colour),
            images.points[self.image],
        )
        found, radius = distinct(trial.detect(image)), context.options["within"]
        chosen = answers(found.xy, truth, radius)
        errors, hit = pick(found.xy, chosen) - truth, chosen >= 0
        elsewhere = np.random.default_rng(self.seed).uniform(0, image.size, truth.shape)
        return Scored(
            errors,
            None
            if found.covariance is None
            else stats.standardise(errors[hit], found.covariance[chosen[hit]]),
            len(found) - int(hit.sum()),
            int((answers(found.xy, elsewhere, radius) >= 0).sum()),
            _worst(image, truth, images.ids[self.image], found, errors) if len(truth) else None,
        )


class Truth(study.OnData):
    def steps(self, context: Context, done: study.Done) -> list[Compare]:
        images, traits = _points(context), context.subject.traits
        context.number("within", 0.5, 100)
        if traits.finds == "edges":
            raise Skip("It finds edges, along which a point has no true place.")
        views = [
            data.View(scene, name, images.regions[name])
            for scene, names in images.scenes.items()
            for name in names
            if name in images.points and min(images.regions[name][2:]) >= traits.smallest_image
        ]
        if not views:
            raise Skip(f"It needs {traits.smallest_image} pixels a side, and your images are smaller.")
        fair = study.in_fair_order(context, views)[: context.by_effort(24, 256, None)]
        return [Compare(view.scene, context.seed("truth", view.image), view.image) for _, view in fair]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        seen, scenes, radius = done.require(Compare), done.scenes(Compare), context.options["within"]
        summary = study.Summary(
            method=(
                f"Each whole image is shown as it is. The strongest point within {radius:g} px of a true one, and "
                "nearer to no other, is its answer. Any other point is false, even on a feature that your table "
                "leaves out. The errors include those of your table."
            )
        )
        if len(seen) < (total := len(_points(context).points)):
            summary.notes.append(
                f"A seeded sample of {len(seen)} of the {total} images with points was used."
            )
        if len(set(scenes)) == 1:
            summary.notes.append("The images all show one scene, so these figures have no interval.")
        summary.add(figures := measure(scenes, seen, radius))
        _say(summary, *figures)
        summary.charts.append(_by_distance(seen, radius))
        pulls = by_scene(
            (scene, own.pulls) for scene, own in zip(scenes, seen, strict=True) if own.pulls is not None
        )
        if any(map(len, pulls.values())):
            audit = study.audit_covariance(
                pulls, {"of": "your points"}, headline="Actual over stated error, your points"
            )
            audit.add_to(summary)
            summary.charts.append(study.pull_chart({"your points": list(pulls.values())}))
        cases = [(step.image, own.worst) for step, own in done.of(Compare) if own.worst]
        for name, case in sorted(cases, key=lambda entry: -entry[1].error)[:_WORST_CASES]:
            fault = "missed" if case.error == math.inf else f"{case.error:.2g} px off"
            summary.pictures.append(
                data.picture(
                    Image(case.pixels, context.white),
                    f"{name}, {case.label}: {fault}",
                    [("your point", "truth", case.truth), ("detected", "found", case.found)],
                )
            )
        return summary


def measure(scenes: list[str], seen: list[Scored], radius: float) -> list[study.Figure]:
    """The RMS error, the miss rate, the two biases, the false points and the median error, from each image."""
    offered = np.array([len(own.errors) for own in seen])
    found = np.array([np.isfinite(own.errors[:, 0]).sum() for own in seen])
    squares = [np.nansum(own.errors**2) for own in seen]
    sums = np.array([np.nansum(own.errors, axis=0) for own in seen])
    medians = [
        np.nanmedian(np.linalg.norm(own.errors, axis=1)) if count else np.nan
        for own, count in zip(seen, found, strict=True)
    ]
    chance = 1 - sum(own.lucky for own in seen) / max(offered.sum(), 1)
    return [
        RMS_ERROR.over(scenes, squares, found, headline="Error from your points").within(0, radius),
        MISS_RATE.over(scenes, offered - found, offered, headline="Your points missed", chance=chance),
        BIAS_X.over(scenes, sums[:, 0], found).within(-radius, radius),
        BIAS_Y.over(scenes, sums[:, 1], found).within(-radius, radius),
        FALSE_POINTS.over(scenes, [own.false for own in seen]),
        MEDIAN_ERROR.over(scenes, medians).within(0, radius),
    ]


def _by_distance(seen: list[Scored], radius: float) -> Chart:
    errors = np.concatenate([np.linalg.norm(own.errors, axis=1) for own in seen])
    distances = np.geomspace(0.01, radius, 40)
    shares = (errors <= distances[:, None]).sum(axis=1) / max(len(errors), 1)
    series = [Series("", distances.tolist(), shares.tolist())]
    return Chart(
        "Your points found, by distance",
        "within (px)",
        "share of your points found",
        series,
        x_log=True,
        y_range=(0, 1),
    )


def _points(context: Context) -> PointSet:
    if not isinstance(context.data, PointSet):
        raise Skip("It needs your own true points: --data with a table of image, x and y.")
    return context.data


def _say(summary: study.Summary, *figures: study.Figure) -> None:
    error, missed, x, y, false, median = figures
    if math.isnan(error.value):
        summary.say("weakness", "It misses {missed:.0%} of your points.", missed=missed)
        return
    summary.say(
        "weakness" if missed.value >= _RELIABLE else "note",
        "It misses {missed:.1%} of your points, and places the others with an RMS error of {error:.2g} px, half of "
        "them within {median:.2g} px. It also gives {false:.3g} points an image that your table lacks.",
        error=error,
        missed=missed,
        false=false,
        median=median,
    )
    if any(own.low > _NOTABLE_BIAS or own.high < -_NOTABLE_BIAS for own in (x, y)):
        summary.say("weakness", "On average its points lie ({x:+.2f}, {y:+.2f}) px from yours.", x=x, y=y)


def _worst(image: Image, truth: Array, labels: list[str], found: Features, errors: Array) -> WorstPoint:
    sizes = np.nan_to_num(np.linalg.norm(errors, axis=1), nan=np.inf)
    place = truth[worst := int(np.argmax(sizes))]
    corner = np.maximum(np.rint(place).astype(int) - _PATCH, 0)
    patch = image.crop(corner[0], corner[1], 2 * _PATCH + 1, 2 * _PATCH + 1)
    near = found.xy[np.abs(found.xy - place).max(axis=1) <= _PATCH + 1]
    return WorstPoint(sizes[worst], labels[worst], patch.pixels, place[None] - corner, near - corner)
