"""Showing a detector one drawn scene. Localisation and honesty share this step, so a scene is shown once."""

from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Context, Image, Trial, study
from snellen.data.cameras.sensor import beyond_the_bound
from snellen.kinds.detector import stimuli
from snellen.kinds.detector.honesty.pulls import Shot, shot
from snellen.kinds.detector.localisation.camera import Likeness
from snellen.kinds.detector.pairing import answers, normal_errors, pick

_PATCH = 10  # the half-width of a worst case's picture
_EARLY = 12  # scenes of each feature
_SPARE = {1: 12, 2: 4}  # by how many types of feature there are, so that a quick run shows 48 images


class WorstCase(NamedTuple):
    error: float  # px; infinite for a miss
    pixels: Array
    truth: Array
    found: Array


class Placed(NamedTuple):
    """The features of one scene, at each of the step's noise levels. A miss is NaN."""

    errors: Array  # (levels, features, 2), or 1 along an edge's normal
    turns: Array  # (levels, features) errors of an edge's stated normal
    bounds: Array  # (levels, features) traces of the Cramér–Rao bound
    axes: Array  # (features, 2)
    across: int  # a whole feature's width in pixels
    worst: WorstCase  # at the first level
    shots: list[Shot]
    states: bool | None  # whether it gives covariances; None if it found nothing
    describes: bool  # whether it gives descriptors


@frozen
class Place(study.Step[Placed]):
    """One scene of one type of feature, drawn as the options say or else ``like`` the user's images."""

    feature: str
    like: Likeness | None
    levels: list[float]
    least_noise: bool  # whether the first level is the least of all

    shared = True

    @property
    def headline(self) -> bool:
        return self.least_noise

    def run(self, trial: Trial) -> Placed:
        context = self.like.imitated(trial.context) if self.like else trial.context
        contrast = context.counts(context.options["contrast"])
        # The bound costs more than the scene.
        bounded = not context.headlines_only and not beyond_the_bound(context.settings.camera)
        scene = stimuli.draw_scene(context, self.feature, self.seed, contrast, bounds=bounded)
        normals = scene.axis if self.feature == "edge" else None
        images = list(stimuli.exposures(context, scene, self.seed, self.levels))
        sightings, errors, turns = list(stimuli.detect_each(trial, images)), [], []
        for found in sightings:
            chosen = answers(found, scene.xy, normals)
            error = pick(found.xy, chosen) - scene.xy
            errors.append(error if normals is None else (error * normals).sum(axis=1, keepdims=True))
            stated = None if normals is None else found.orientation
            angles = np.full(len(chosen), np.nan) if stated is None else pick(stated, chosen)
            turns.append(normal_errors(angles, scene.axis))
        window = context.subject.traits.window
        unknown = np.full((len(scene.xy), 1, 1), np.nan)
        bounds = [
            scene.bound_from(partial(study.scene_information, context, noise=noise), window)
            if bounded
            else unknown
            for noise in self.levels
        ]
        return Placed(
            np.array(errors),
            np.array(turns),
            np.trace(bounds, axis1=2, axis2=3),
            scene.axis,
            2 * scene.clear + 1,
            _worst_case(images[0], scene.xy, sightings[0].xy, errors[0]),
            [shot(self.scene, n, scene, found) for n, found in zip(self.levels, sightings, strict=True)],
            next((found.covariance is not None for found in sightings if len(found)), None),
            any(found.descriptors is not None for found in sightings),
        )


def steps(context: Context, count: int, like: Likeness | None = None, spare: int = 0) -> list[Place]:
    """Those for ``count`` scenes of each type of feature, and in a quick run without data at least ``spare`` others."""
    context.number("contrast", 1, 200)
    features, prefix = stimuli.features_for(context), "matched-" if like else ""
    shown = like.imitated(context) if like else context
    least = stimuli.noise_levels(shown)[0]
    # The user's images need those calls.
    spare = 0 if study.given_images(context) else max(spare, _SPARE[len(features)])
    return [
        Place(
            f"{prefix}{feature}-{i}",
            context.seed("localisation", prefix + feature, i),
            feature,
            like,
            levels,
            levels[0] == least,
        )
        for i, levels in stimuli.portions(shown, count, _EARLY, spare)
        for feature in features
    ]


def _worst_case(image: Image, truth: Array, found: Array, errors: Array) -> WorstCase:
    sizes = np.nan_to_num(np.linalg.norm(errors, axis=1), nan=np.inf)
    place = truth[np.argmax(sizes)]
    corner = np.rint(place).astype(int) - _PATCH
    patch = image.crop(corner[0], corner[1], 2 * _PATCH + 1, 2 * _PATCH + 1)
    near = found[np.abs(found - place).max(axis=1) <= _PATCH + 1]
    return WorstCase(sizes.max(), patch.pixels, place[None] - corner, near - corner)
