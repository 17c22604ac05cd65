"""What is recorded of one pair's matches. The studies share this step, so a pair is matched once."""

import collections
import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Image, Matches, Trial, UsageError, data, study
from snellen.data.sets.image_pairs import ImagePair
from snellen.kinds.matcher import changed_pairs, stimuli
from snellen.kinds.matcher.chance import THRESHOLDS, Luck
from snellen.kinds.matcher.estimators import HOMOGRAPHY, Estimator, estimated
from snellen.kinds.matcher.subjects import Matcher, shares_pairs, shown_once
from snellen.stats.two_view import TwoViewFit, fit_homography
from snellen.study import real_sequences

RIGHT = 3  # px: where one threshold must do
MOST_FITTED = 2000  # of the best matches
FAR_OFF = 0.05  # of the depth
_THRESHOLD_SIGMAS = 3.44 * math.sqrt(
    2
)  # the transfer error within which an estimator of homographies keeps a match
_SLACK = 1.25  # how far its correct matches may outnumber its own points, before those are doubted
_MOST_KEPT = 20_000  # matches of one pair whose own values are recorded


class Tally(NamedTuple):
    """One pair's matches, counted.

    Attributes:
        correct: At each of the ``THRESHOLDS``.
        possible: How many of the matcher's own points both images show, or 0 if it clearly has others.
        score, right, probability: Of every judged match or, of very many, of every ``step``-th by score.
    """

    scene: str
    label: str
    correct: Array
    judged: int
    possible: int
    luck: Luck
    score: Array = np.empty(0)
    right: Array = np.empty(0, bool)
    probability: Array | None = None
    step: int = 1

    def precision(self, threshold: int) -> float:
        return float(self.correct[THRESHOLDS.index(threshold)] / max(self.judged, 1))

    def with_each_match(self, pair: ImagePair, found: Matches) -> "Tally":
        ordered = found.strongest()
        errors = pair.errors(ordered.xy_a, ordered.xy_b)
        step = math.ceil(len(errors) / _MOST_KEPT) or 1
        rows = np.flatnonzero(~np.isnan(errors))[::step]
        stated = None if ordered.probability is None else ordered.probability[rows]
        return self._replace(
            score=ordered.score[rows], right=errors[rows] <= RIGHT, probability=stated, step=step
        )


class Depths(NamedTuple):
    """Of the points that both views show: two medians, how many depths there are, and how many are far off."""

    depth_error: float
    disparity_error: float
    given: int
    far_off: int


class Matched(NamedTuple):
    """A stereo pair has ``depths``, and any other ``corner_errors``, one at each of the estimator's thresholds.

    ``largest`` is as in :class:`Matcher`.
    """

    tally: Tally
    largest: int
    corner_errors: list[float]
    depths: Depths | None


class Origin(NamedTuple):
    """Of a first image: its points that match themselves, and what was extracted from it, if that is known."""

    own: Array
    extracted: Any = None


@frozen
class MatchPairs(stimuli.Showing[list[Matched]]):
    """It keeps a photograph's :class:`Origin` for the sweeps, and any other scene's worst matches for a picture.

    ``answers`` is as in :class:`Matcher`. Without an ``estimator``, :func:`homography` is used.
    """

    answers: str = ""
    estimator: Estimator | None = None

    shared = True

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.answers,) if self.answers else ()

    def artefact(self, context: Context) -> str:
        return f"matched {context.subject.name} {self.group} {self.number}"

    def run(self, trial: Trial) -> list[Matched]:
        context, matcher, records = trial.context, Matcher(trial, self.answers), []
        kept: Origin | Matches | None = None
        pairs: Iterable[tuple[str, ImagePair]] = stimuli.pairs(trial, self)
        if self.view:
            noisy = changed_pairs.pairs(context, self.number, self.view, [changed_pairs.headline(context)])
            pairs = itertools.chain(noisy, pairs if self.group in stimuli.groups_for(context) else [])
        for tally, pair, found, own in tallies(matcher, self.scene, pairs):
            stereo, changed = pair.homography is None, self.view and tally.label == changed_pairs.CHANGED
            errors = (
                [] if stereo or changed else [_corner_error(pair, own) for own in self._fits(context, found)]
            )
            depths = _depths(pair, found) if stereo else None
            records.append(Matched(tally.with_each_match(pair, found), matcher.largest, errors, depths))
            if changed:
                kept = Origin(own, matcher.portable_first())
            elif not self.view and worst_of(records) is records[-1].tally:
                kept = Matches(found.xy_a, found.xy_b)
        trial.keep(self.artefact(context), kept)
        return records

    def _fits(self, context: Context, found: Matches) -> Iterator[Array | None]:
        if self.estimator is None:
            yield None if (fit := homography(found, weighted=False)) is None else fit.matrix
            return
        estimator, best = context.build(self.estimator.name, self.seed), found.strongest(MOST_FITTED)
        for threshold in self.estimator.thresholds:
            value = estimated(estimator, np.hstack([best.xy_a, best.xy_b]), threshold / _THRESHOLD_SIGMAS)
            yield None if value is None else data.problems.Homography().matrix(value)


def worst_of(pairs: Iterable[Matched]) -> Tally:
    return min((pair.tally for pair in pairs), key=lambda tally: (tally.precision(RIGHT), tally.label))


def steps(context: Context, done: study.Done, groups: Iterable[str]) -> list[study.Step[Any]]:
    """Those that match the pairs of these groups."""
    each = of_groups(context, groups)
    by_scene = {step.scene: step for group in each for step in group if step.group == stimuli.REAL}
    if not (shown_once(context) or (by_scene and shares_pairs(context))):
        return [*stimuli.interleaved(context, each)]
    real = real_sequences.steps(
        context, done, list(by_scene), lambda name, key: attrs.evolve(by_scene[name], answers=key)
    )
    return [*real, *(step for group in each for step in group if step.group != stimuli.REAL)]


def of_groups(context: Context, groups: Iterable[str]) -> list[list[MatchPairs]]:
    """The steps of each group."""
    step = functools.partial(MatchPairs, estimator=chosen_estimator(context))
    return [stimuli.steps(context, group, step) for group in groups]


def chosen_estimator(context: Context) -> Estimator | None:
    """None unless the user names one for homographies, a threshold or a preset."""
    estimator = Estimator.chosen(context, HOMOGRAPHY, 2)
    options = context.settings.options
    named = estimator.name != HOMOGRAPHY or options.get("estimator") == HOMOGRAPHY
    return estimator if named or options.get("inlier_threshold") else None


def by_group(done: study.Done) -> dict[str, list[Matched]]:
    """The pairs of each group that has any. A photograph's first pair, its noisy one, belongs to the sweeps."""
    groups: dict[str, list[Matched]] = {}
    for step, records in stimuli.in_order(done.of(MatchPairs)):
        for record in records[1:] if step.view else records:
            groups.setdefault(step.group, []).append(record)
    return groups


def tallies(
    matcher: Matcher, scene: str, pairs: Iterable[tuple[str, ImagePair]], origin: Origin | None = None
) -> Iterator[tuple[Tally, ImagePair, Matches, Array]]:
    """Match labelled pairs, giving with each the first image's own points: all that it could match.

    To learn those, each new first image is matched with itself too, unless all have one ``origin``.
    """
    waiting: collections.deque[tuple[str, ImagePair]] = collections.deque()  # drawn, and not yet matched

    def second_image(entry: tuple[str, ImagePair]) -> Image:
        waiting.append(entry)
        return entry[1].b

    for _, run in itertools.groupby(pairs, lambda entry: (entry[1].a.size, entry[1].a.pixels.tobytes())):
        seconds = map(second_image, run)
        first = next(seconds)
        results = matcher.each(
            waiting[0][1].a,
            itertools.chain([first], seconds),
            itself_first=not origin,
            extracted=origin and origin.extracted,
        )
        own = origin.own if origin else _own_points(next(results))
        for found in results:
            label, pair = waiting.popleft()
            errors, possible = pair.errors(found.xy_a, found.xy_b), int(pair.shared(own).sum())
            correct, judged = np.sum(errors[:, None] <= THRESHOLDS, axis=0), ~np.isnan(errors)
            possible = possible if np.sum(errors <= RIGHT) <= _SLACK * possible else 0
            tally = Tally(scene, label, correct, int(judged.sum()), possible, Luck.of(pair, found, judged))
            yield tally, pair, found, own


def _own_points(found: Matches) -> Array:
    """Those paired with themselves. There are none if most move, as when its search leaves out a shift of 0."""
    still = np.linalg.norm(found.xy_b - found.xy_a, axis=1) <= 1
    return np.asarray(found.xy_a[still & (2 * still.sum() > len(still))])


def mean_rate(
    metric: study.Metric, scenes: Sequence[str], rates: Any, trials: Any, at: study.Condition, **rest: Any
) -> study.Figure:
    """A rate in which each pair counts once within its scene. ``trials`` is what each pair's rate rests on."""
    names, (sums, pairs) = study.scene_sums(scenes, rates, 1)
    _, (sizes,) = study.scene_sums(scenes, np.maximum(trials, 1))
    return metric.over(names, sums / np.maximum(pairs, 1) * sizes, sizes * (pairs > 0), at, **rest)


def image_corners(pair: ImagePair) -> Array:
    right, bottom = pair.a.size[0] - 1, pair.a.size[1] - 1
    return np.array([[0, 0], [right, 0], [0, bottom], [right, bottom]], float)


def homography(found: Matches, *, weighted: bool) -> TwoViewFit | None:
    """The one estimator for every matcher, or None where it fails. ``weighted`` trusts the covariances."""
    best = found.strongest(MOST_FITTED)
    try:
        if weighted:
            return fit_homography(best.xy_a, best.xy_b, 1.0, covariance=best.covariance)
        return fit_homography(best.xy_a, best.xy_b, RIGHT / 3)
    except (UsageError, np.linalg.LinAlgError):
        return None


def _corner_error(pair: ImagePair, matrix: Array | None) -> float:
    corners = image_corners(pair)
    error = math.inf if matrix is None else pair.errors(corners, data.transform(matrix, corners)).mean()
    return float(error) if error >= 0 else math.inf


def inverse_depths(pair: ImagePair, found: Matches) -> tuple[Array, Array]:
    """Each match's measured and true disparity, with the offset that makes them inverse to depth."""
    x = found.xy_a[:, 0] + pair.offset
    return x - found.xy_b[:, 0], x - pair.locate(found.xy_a)[:, 0]


def _depths(pair: ImagePair, found: Matches) -> Depths:
    """A match at or beyond infinity has an infinite error."""
    measured, true = inverse_depths(pair, found.take(pair.shared(found.xy_a)))
    ratio = np.divide(true, measured, out=np.full(len(true), np.inf), where=measured > 0)
    relative = np.abs(ratio - 1)[true > 0]
    return Depths(
        float(np.median(relative)) if len(relative) else math.nan,
        float(np.median(np.abs(measured - true))) if len(true) else math.nan,
        len(relative),
        int(np.sum(relative > FAR_OFF)),
    )
