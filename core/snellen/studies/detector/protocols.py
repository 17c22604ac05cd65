"""How the points of two images with a known homography are scored against each other."""

from typing import NamedTuple

import numpy as np

from snellen import Array, Features, data, stats

POINTS, RADIUS = 500, 3.0  # px


class Sighting(NamedTuple):
    """What a detector found in one image, strongest first, and that image's (width, height)."""

    features: Features
    size: tuple[int, int]


class Score(NamedTuple):
    """``repeated`` of ``offered`` points came back, at distances that sum to ``distance``.

    ``original`` counts the first image's points alone, however few the second has.
    """

    repeated: float
    offered: float
    chance: float
    distance: float
    original: float


def shared_points(a: Sighting, b: Sighting, homography: Array, count: int = POINTS) -> tuple[Array, Array]:
    """The ``count`` strongest points of each image that lie in both, all in image b's frame."""
    moved = data.transform(homography, a.features.xy)
    back = data.transform(np.linalg.inv(homography), b.features.xy)
    return (
        moved[data.inside(moved, b.size) & data.inside(a.features.xy, a.size)][:count],
        b.features.xy[data.inside(back, a.size) & data.inside(b.features.xy, b.size)][:count],
    )


def one_to_one(a: Sighting, b: Sighting, homography: Array, count: int = POINTS) -> Score:
    """Pairs within 3 px, closest first, over the smaller number of points."""
    first, second = shared_points(a, b, homography, count)
    distances = stats.associate(first, second, RADIUS)[2]
    area = data.shared_area(homography, a.size, b.size)
    chance = stats.chance_repeatability(len(first), len(second), RADIUS, area)
    return Score(len(distances), min(len(first), len(second)), chance, float(distances.sum()), len(first))
