"""From one pair's matches to its errors, for real pairs and for drawn ones."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from snellen import (
    Array,
    Context,
    Features,
    Image,
    Matches,
    Trial,
    TrialFailed,
    UsageError,
    data,
    stats,
    study,
)
from snellen.data.imaging.resizing import Sizing
from snellen.data.problems import RelativePose
from snellen.data.sets.posed_pairs import PosedPair, PosedSet, TwoCameras
from snellen.data.synthetic.layered_scenes import posed_scene
from snellen.kinds.matcher import presets, stimuli
from snellen.kinds.matcher.estimators import Estimator, estimated
from snellen.kinds.matcher.subjects import by_descriptors
from snellen.stats.descriptor_matches import paired_features
from snellen.stats.matching.repeats import distinct_descriptions, distinct_matches
from snellen.study import posed_views

NEAR = (1, 3)  # px from the epipolar line
MOST_FITTED = 5000  # of the best matches
_NEGLIGIBLE = 1e-6  # of a covariance, which may not be 0
_PROBLEM = RelativePose()


class Scored(NamedTuple):
    """One pair.

    Attributes:
        errors: Of the pose at each of the estimator's thresholds, in radians; infinite for a failure.
        precision, chance: The share of its matches within each of ``NEAR``, and that with their partners shuffled.
        weighted: Whether it stated covariances, which the estimator was given.
    """

    errors: Array
    matches: int = 0
    precision: Array = np.zeros(len(NEAR))
    chance: Array = np.zeros(len(NEAR))
    weighted: bool = False


class Ends(NamedTuple):
    """The two ends of a pair's matches, best first, with their covariances if there are any."""

    a: Array
    b: Array
    covariances: tuple[Array, Array] | None = None

    @classmethod
    def of_features(cls, context: Context, a: Features, b: Features) -> "Ends":
        a, b = paired_features(a, b, presets.match_ratio(context))
        return cls(
            a.xy, b.xy, None if a.covariance is None or b.covariance is None else (a.covariance, b.covariance)
        )

    @classmethod
    def of_matches(cls, found: Matches) -> "Ends":
        """A match's covariance is that of its second end, given the first."""
        found = distinct_matches(found).strongest()
        stated = found.covariance
        return cls(found.xy_a, found.xy_b, None if stated is None else (_NEGLIGIBLE * stated, stated))


@frozen
class RealPairs(posed_views.OnPairs[list[Scored]]):
    estimator: Estimator
    stored: bool

    @property
    def may_refuse(self) -> bool:
        return self.stored

    def run(self, trial: Trial) -> list[Scored]:
        context, images, scored = trial.context, posed_views.posed(trial.context), []
        assert images
        estimator = context.build(self.estimator.name, self.seed)
        colour, sized = context.subject.traits.colour, self.showing.sized
        for pair, a, b in self.answers(trial):
            if by_descriptors(context):
                ends = Ends.of_features(context, a or Features([]), b or Features([]))
            elif self.stored:
                ends = Ends.of_matches(_stored(trial, images, pair, sized))
            elif a is not None and b is not None:
                ends = Ends.of_matches(next(trial.map("match_features", [a], [b])))
            else:
                shown = (images.show(shot, colour=colour, sized=sized) for shot in (pair.first, pair.second))
                ends = Ends.of_matches(trial.match(*shown))
            scored.append(
                score(context, ends, images.truth(pair, sized), estimator, self.estimator.thresholds)
            )
        return scored


@frozen
class DrawnPair(study.Step[list[Scored]]):
    """``angle`` is that between its views, in radians."""

    angle: float
    estimator: Estimator

    def run(self, trial: Trial) -> list[Scored]:
        context, rng = trial.context, np.random.default_rng(self.seed)
        look = stimuli.through_camera(context, study.drawn_noise(context, 2)[0], rng)
        a, b, truth = trial.once(
            f"posed {self.seed} {self.angle}", lambda: posed_scene(rng, self.angle, **look)
        )
        estimator = context.build(self.estimator.name, self.seed)
        return [score(context, _matched(trial, a, b), truth, estimator, self.estimator.thresholds)]


def _stored(trial: Trial, images: PosedSet, pair: PosedPair, sized: Sizing) -> Matches:
    """Those within the images' regions, moved from the files' pixels to those that are shown."""
    paths = images.root / pair.first.name, images.root / pair.second.name
    try:
        found = trial.call("match", *paths)
    except TrialFailed:  # scored as a failure, a gap in the files would count against the features
        cause = trial.watch("match", lambda: _objection(trial.fresh(), *paths))
        raise UsageError(f"The stored matches do not fit the data: {cause}.") from None
    ends, kept = [], np.ones(len(found), bool)
    for shot, xy in (pair.first, found.xy_a), (pair.second, found.xy_b):
        x, y, width, height = images.regions[shot.name]
        kept &= data.inside(xy - (x, y), (width, height))
        ends.append(data.transform(images.framing(shot, sized), xy))
    return Matches(ends[0], ends[1], found.score).take(kept)


def _objection(stored: Any, a: Path, b: Path) -> str:
    try:
        stored.match(a, b)
    except Exception as error:  # the plugin's own
        return str(error)
    return f"those of {a.name} and {b.name} cannot be used"


def _matched(trial: Trial, a: Image, b: Image) -> Ends:
    if by_descriptors(trial.context):
        return Ends.of_features(trial.context, *map(distinct_descriptions, trial.map("detect", [a, b])))
    return Ends.of_matches(trial.match(a, b))


def score(
    context: Context, ends: Ends, truth: TwoCameras, estimator: Any, thresholds: tuple[float, ...]
) -> Scored:
    """A match whose distortion cannot be undone is wrong, and is kept from the estimator."""
    if not len(ends.a):
        return Scored(np.full(len(thresholds), math.inf))
    shuffled = ends.b[np.random.default_rng(0).permutation(len(ends.b))]
    precision, chance = (
        np.mean(truth.distances(ends.a, b)[:, None] <= NEAR, axis=0) for b in (ends.b, shuffled)
    )
    rays = truth.a.rays(ends.a), truth.b.rays(ends.b)
    rows = np.flatnonzero(np.isfinite(rays[0] + rays[1]).all(axis=1))[:MOST_FITTED]
    a, b, stated = rays[0][rows], rays[1][rows], []
    if ends.covariances and context.options["weighted"]:
        stated = [
            lens.covariances(own, pixels[rows])
            for lens, own, pixels in zip((truth.a, truth.b), (a, b), ends.covariances, strict=True)
        ]
    errors = [
        _error(estimator, _PROBLEM.arguments(a, b, own / truth.focal, *stated), truth) for own in thresholds
    ]
    return Scored(np.array(errors), len(ends.a), precision, chance, bool(stated))


def _error(estimator: Any, arguments: tuple[Array, float], truth: TwoCameras) -> float:
    if (value := estimated(estimator, *arguments)) is None:
        return math.inf
    return stats.pose_error(*_PROBLEM.pose(value), truth.rotation, truth.translation)
