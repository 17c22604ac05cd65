"""A problem of two images, as the run's camera records them. Its grey levels stay those of 255."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from snellen import Array, Context, Image, Instance, Problem, stats, study
from snellen.data.cameras import sensor
from snellen.data.problems import ImagePair, images_of
from snellen.kinds.estimator.information import Case


def behind_the_lens(context: Context, problem: Problem) -> Problem:
    """With its texture blurred as it is drawn, since blurring so small an image would spoil its borders."""
    assert isinstance(problem, ImagePair)
    return attrs.evolve(problem, blur=study.lens_blur(context, problem.blur))


def usual_noise(context: Context, otherwise: float) -> float:
    """The camera's own at mid-grey, if it states one."""
    own = sensor.mid_grey_noise(camera, context.white) if (camera := context.settings.camera) else 0
    return float(f"{own * 255 / context.white:.3g}") or otherwise


def recorded(context: Context, case: Case, noise: float, seeds: Sequence[int]) -> tuple[Array, Array]:
    """(D, N, 4) the case's rows, once for each seed; and the Cramér–Rao bound, which is NaN if it is not known."""
    assert isinstance(case.problem, ImagePair)
    scale, rows = context.white / 255, np.repeat(case.rows[None], len(seeds), axis=0)
    scenes = [Image(own * scale, context.white) for own in images_of(case.rows)]
    for own, rng in zip(rows, map(np.random.default_rng, seeds), strict=True):
        for column, scene in enumerate(scenes, 2):
            frame = study.photograph(context, scene, noise * scale, rng, blurred=True).image
            own[:, column] = frame.pixels.ravel() / scale
    precision = study.scene_information(context, scenes[0].pixels.ravel(), noise * scale) * scale**2
    if np.isnan(precision).any():
        return rows, np.full_like(case.bound, math.nan)
    information = case.problem.information(Instance(case.clean, case.truth), precision)
    return rows, stats.parameter_covariance(np.linalg.cholesky(information).T)
