"""Perturbations that move the image's points.

Each acts about the image's centre and keeps its size. It ends with a random shift of up to half a pixel, so
that not even a quarter turn lands on the pixel grid.
"""

import math

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.data.imaging import geometry
from snellen.data.imaging.warping import warp
from snellen.data.perturbations.applying import Perturbed

Rng = np.random.Generator

# The camera of a viewpoint change stands this many image diagonals away: a field of view of 37°.
_VIEWING_DISTANCE = 1.5


def rotation(image: Image, angle: float, rng: Rng) -> Perturbed:
    """``angle`` in radians, either way."""
    return _about_centre(image, _turn(angle * rng.choice([-1, 1])), rng)


def scale(image: Image, factor: float, rng: Rng) -> Perturbed:
    return _about_centre(image, np.diag([factor, factor, 1.0]), rng)


def viewpoint(image: Image, angle: float, rng: Rng) -> Perturbed:
    """The image as a plane tilted by ``angle`` radians about a random axis in it."""
    return _about_centre(image, _tilt(image, angle, rng), rng)


def combined(image: Image, tilt: float, turn: float, factor: float, rng: Rng) -> Perturbed:
    """A change of viewpoint, a rotation and a change of scale, resampled once."""
    return _about_centre(image, np.diag([factor, factor, 1.0]) @ _turn(turn) @ _tilt(image, tilt, rng), rng)


def translation(image: Image, distance: float, rng: Rng) -> Perturbed:
    """``distance`` in pixels, in a random direction."""
    shift = _turn(rng.uniform(0, 2 * math.pi))[:2, 0] * distance
    return _about_centre(image, geometry.translation(*shift), rng)


def _tilt(image: Image, angle: float, rng: Rng) -> Array:
    distance = _VIEWING_DISTANCE * math.hypot(*image.size)
    tilt = np.array([[math.cos(angle), 0, 0], [0, 1, 0], [math.sin(angle) / distance, 0, 1]])
    axis = rng.uniform(0, 2 * math.pi)
    return np.asarray(_turn(axis) @ tilt @ _turn(-axis))


def _turn(angle: float) -> Array:
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def _about_centre(image: Image, motion: Array, rng: Rng) -> Perturbed:
    centre = (np.array(image.size) - 1) / 2
    landing = centre + rng.uniform(-0.5, 0.5, 2)
    homography = geometry.translation(*landing) @ motion @ geometry.translation(*-centre)
    return Perturbed(warp(image, homography), homography)
