"""Covariances against the distances of real matches from their epipolar lines, with or without true cameras.

Points are matched by their own descriptors, or else by ``sift``'s, and distances up to 3 px count. The pairs are
those listed with cameras, a sequence's, or else neighbours by name in each scene. A pair counts if 30 of its
matches, and a fifth, lie that near. Frames that do not move are no pair, and if the first two pairs without cameras
fail, no more are tried. Edges and whole targets are not tested so.
"""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Features, Image, Trial, data, stats, study
from snellen.data.imaging.resizing import NATIVE
from snellen.data.perturbations.noise_trials import unit_grey
from snellen.data.sets.posed_pairs import TwoCameras
from snellen.stats.descriptor_matches import paired_features
from snellen.stats.inputs import Undetermined
from snellen.stats.matching.repeats import distinct_descriptions
from snellen.study import posed_views

GATE = 3.0  # px from the epipolar line, beyond which a match is taken to be wrong
_FEWEST, _LEAST_SHARE = 30, 0.2  # of a pair's matches within the gate, or luck would account for too many
_STILL = 3.0  # px: if the median match moves less, the images are frames of one view
_MOST_POINTS = 4096  # in an image
_TRIED = 2  # pairs without cameras, after which no more are tried unless one was usable


class Residuals(NamedTuple):
    """One pair's matches within the gate: their signed distances, and the stated deviations of those, in pixels."""

    scene: str
    distances: Array
    stated: Array


@frozen
class Posed(posed_views.OnPairs[list[Residuals]]):
    """``model`` is the artefact of the error model that gives the covariances, or "" for the detector's own."""

    model: str

    @property
    def needs(self) -> tuple[str, ...]:
        return (*super().needs, *filter(None, [self.model]))

    def run(self, trial: Trial) -> list[Residuals]:
        images, seen = posed_views.posed(trial.context), []
        assert images
        ready: dict[object, Features] = {}
        for pair, *answers in self.answers(trial):
            for shot, found in zip((pair.first, pair.second), answers, strict=True):
                if shot not in ready:
                    ready[shot] = _prepared(trial, self.model, found, functools.partial(images.show, shot))
            seen += _residuals(
                trial.context, self.scene, ready[pair.first], ready[pair.second], images.truth(pair)
            )
        return seen


@frozen
class Show(study.Step[bool]):
    """Keeps the points of two images whose cameras are unknown."""

    names: list[str]

    shared = True

    def artefact(self, context: Context) -> str:
        return f"real pair {self.seed} {context.subject.name}"

    def run(self, trial: Trial) -> bool:
        shown = (_whole(trial.context, name, trial.context.subject.traits.colour) for name in self.names)
        trial.keep(self.artefact(trial.context), list(map(distinct_descriptions, trial.map("detect", shown))))
        return True


@frozen
class Unposed(study.Step[list[Residuals]]):
    names: list[str]
    points: str
    model: str

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.points, self.model]))

    def run(self, trial: Trial) -> list[Residuals]:
        a, b = (
            _prepared(trial, self.model, found, functools.partial(_whole, trial.context, name))
            for name, found in zip(self.names, trial.artefact(self.points), strict=True)
        )
        return _residuals(trial.context, self.scene, a, b, None)


def steps(context: Context, done: study.Done, describes: bool, model: str = "") -> list[study.Step[Any]]:
    """The next round. If it ``describes`` its points, the pose study shows the same images, so they cost no call."""
    context.number("match_ratio", 0.1, 1)
    images, traits = study.given_images(context), context.subject.traits
    if not images or traits.finds == "edges" or traits.target:
        return []
    if posed_views.posed(context):
        most = None if describes else context.by_effort(_TRIED, 48, None)
        score = functools.partial(Posed, model=model)
        return posed_views.steps(context, done, posed_views.Showing("detect"), score, most)
    shows = [
        Show(scene, context.seed("real pair", *names), names)
        for scene, names in _candidates(context, images)
        if all(min(images.regions[name][2:]) >= traits.smallest_image for name in names)
    ][: context.by_effort(_TRIED, 24, 192) if seen(done) else _TRIED]
    scoring = [
        Unposed(own.scene, own.seed, own.names, own.artefact(context), model) for own, _ in done.of(Show)
    ]
    return [*scoring, *shows]


def seen(done: study.Done) -> list[Residuals]:
    """The usable pairs."""
    return [pair for pairs in (*done.seen(Posed), *done.seen(Unposed)) for pair in pairs]


def describe(context: Context, count: int) -> str:
    geometry = (
        "under the true cameras"
        if posed_views.posed(context)
        else "under a fundamental matrix fitted to the pair, so that any lens distortion counts as error"
    )
    return (
        f"{count} real pairs gave enough matches, by its own descriptors or else by sift's. Each match within "
        f"{GATE:g} px of its epipolar line is judged by that distance, {geometry}."
    )


def _candidates(context: Context, images: data.ImageSet) -> Iterator[tuple[str, list[str]]]:
    """The layout's pairs, or else neighbours by name: within each scene, unless every image is its own."""
    pairs: dict[str, list[list[str]]] = {}
    for pair in images.pairs:
        pairs.setdefault(pair.sequence, []).append([pair.first, pair.second])
    if not pairs:
        pairs = {scene: _in_twos(names) for scene, names in images.scenes.items() if len(names) > 1}
    if not pairs:
        scenes = {names[0]: scene for scene, names in images.scenes.items()}
        pairs = {scenes[names[0]]: [names] for names in _in_twos(list(scenes))}
    order = sorted(pairs, key=lambda scene: context.seed("order", scene))
    for turn in range(max(map(len, pairs.values()), default=0)):
        yield from ((scene, pairs[scene][turn]) for scene in order if turn < len(pairs[scene]))


def _in_twos(names: list[str]) -> list[list[str]]:
    return [names[i : i + 2] for i in range(0, len(names) - 1, 2)]


def _whole(context: Context, name: str, colour: bool = False) -> Image:
    return NATIVE.apply(study.images(context).load(name, colour=colour))


def _prepared(trial: Trial, model: str, found: Features | None, load: functools.partial[Image]) -> Features:
    """The strongest points, with covariances and descriptors; or none, if there are no covariances to judge."""
    if not found or not (model or found.covariance is not None):
        return Features([])
    found = found.strongest(_MOST_POINTS)
    if not model and found.descriptors is not None:
        return found
    grey = unit_grey(load())
    if model:
        found = attrs.evolve(found, covariance=trial.artefact(model).covariances(grey, found))
    if found.descriptors is None:
        found = attrs.evolve(found, descriptors=trial.context.build("sift", 0).describe(grey, found))
    return found


def _residuals(
    context: Context, scene: str, a: Features, b: Features, truth: TwoCameras | None
) -> list[Residuals]:
    """Those of the pair, if it is usable."""
    a, b = paired_features(a, b, context.number("match_ratio", 0.1, 1))
    if len(a) < _FEWEST or a.covariance is None or b.covariance is None:
        return []
    if truth:
        distances, stated = (
            truth.residuals(a.xy, b.xy),
            truth.deviations(a.xy, b.xy, a.covariance, b.covariance),
        )
    elif np.median(np.linalg.norm(a.xy - b.xy, axis=1)) < _STILL:
        return []
    else:
        try:
            matrix = stats.fit_fundamental(a.xy, b.xy).matrix
        except Undetermined:
            return []
        distances = stats.sampson_residuals(matrix, a.xy, b.xy)
        stated = stats.sampson_deviations(matrix, a.xy, b.xy, a.covariance, b.covariance)
    near = (np.abs(distances) <= GATE) & (stated > 0)
    if near.sum() < max(_FEWEST, _LEAST_SHARE * len(a)):
        return []
    return [Residuals(scene, distances[near].astype(np.float32), stated[near].astype(np.float32))]
