"""How the points of two images with a known homography are scored against each other.

A region is the point's ``shape``, else a circle of its ``scale``, else one of 5 px.

For chance, the original's points are replaced by those found in a copy turned by 45°, left where they lie. That is
the detector's own output for a scene that is unrelated at every place, so points in a clump, on a fixed grid or
along the border score no more than chance. With ``--real-only`` the second image's own points stand in, where the
homography moves nine tenths of the image by over 15 px; otherwise chance is not stated.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np
from scipy.spatial import KDTree

from snellen import Array, Context, Features, Image, Skip, data, stats
from snellen.kinds.detector.pairing import distinct
from snellen.kinds.detector.sightings import POINTS, RADIUS, Sighting, shared_points
from snellen.stats import region_overlap

COUNTS = (30, 100, 300, 1000, 3000)  # of the points kept, for the curve against their number

_SUPERPOINT_SIZE, _SUPERPOINT_POINTS, _SUPERPOINT_APART = (320, 240), 300, 4
_MOST_REGIONS = 3000
_PLAIN_RADIUS = 5.0  # px, of a point that has no region of its own


class Score(NamedTuple):
    """``repeated`` of ``offered`` points came back, at distances that sum to ``distance``.

    ``original`` counts the first image's points alone, however few the second has, and ``kept`` of those came back.
    ``chance`` is the share that repeats when the first image's points are those of an unrelated scene; only
    :meth:`Protocol.beside_chance` gives it.
    """

    repeated: float
    offered: float
    chance: float
    distance: float
    original: float
    kept: float


def one_to_one(a: Sighting, b: Sighting, homography: Array, count: int = POINTS) -> Score:
    """Pairs within 3 px, closest first, over the smaller number of points."""
    first, second = shared_points(a, b, homography, count)
    distances = stats.associate(first, second, RADIUS)[2]
    paired, offered = len(distances), min(len(first), len(second))
    return Score(paired, offered, math.nan, float(distances.sum()), len(first), paired)


def superpoint(a: Sighting, b: Sighting, homography: Array, count: int = _SUPERPOINT_POINTS) -> Score:
    """The share of both images' points with a neighbour within 3 px, which may serve more than one."""
    first, second = shared_points(_suppressed(a), _suppressed(b), homography, count)
    distances = np.r_[KDTree(second).query(first)[0], KDTree(first).query(second)[0]]
    near, n, m = distances[distances <= RADIUS], len(first), len(second)
    kept = float(np.sum(distances[:n] <= RADIUS))
    return Score(len(near), n + m, math.nan, float(near.sum()), n, kept)


def _suppressed(sighting: Sighting) -> Sighting:
    """Strongest first, each kept point removes the others within 4 pixels along both axes."""
    found = sighting.features.take(data.inside(sighting.features.xy, sighting.size))
    side = 2 * _SUPERPOINT_APART + 1
    taken, kept = np.zeros(np.add(sighting.size, side), bool), []
    for i, (x, y) in enumerate(np.floor(found.xy + 0.5).astype(int).tolist()):
        if not taken[x + _SUPERPOINT_APART, y + _SUPERPOINT_APART]:
            taken[x : x + side, y : y + side] = True
            kept.append(i)
    return Sighting(found.take(np.array(kept, int)), sighting.size)


def overlap(a: Sighting, b: Sighting, homography: Array, count: int = _MOST_REGIONS) -> Score:
    """Pairs of regions that overlap by more than 60%, over the smaller number."""
    first = _shared_regions(a, b.size, homography).take(count)
    second = _shared_regions(b, a.size, np.linalg.inv(homography)).take(count)
    back = second.warped(np.linalg.inv(homography))
    i, j = region_overlap.pair_regions(first, back)
    distances = np.linalg.norm(first.warped(homography).xy[i] - second.xy[j], axis=1)
    offered = min(len(first.xy), len(second.xy))
    return Score(len(i), offered, math.nan, float(distances.sum()), len(first.xy), len(i))


def _shared_regions(own: Sighting, other_size: tuple[int, int], homography: Array) -> region_overlap.Regions:
    found = own.features
    radii = np.full(len(found), _PLAIN_RADIUS) if found.scale is None else np.maximum(found.scale, 1e-3)
    shapes = radii[:, None, None] ** 2 * np.eye(2) if found.shape is None else found.shape
    regions = region_overlap.Regions(found.xy, shapes)
    within = regions.within(own.size) & regions.warped(homography).within(other_size)
    return region_overlap.Regions(found.xy[within], shapes[within])


class Protocol(NamedTuple):
    """A named preset. ``size`` is the (width, height) that it brings every image to, if it does."""

    name: str
    score: Callable[..., Score]
    method: str
    size: tuple[int, int] | None = None

    @property
    def furthest(self) -> float:
        """The most by which a point and its repeat can lie apart, in pixels."""
        return math.inf if self.score is overlap else RADIUS

    def sighting(self, found: Features, image: Image) -> Sighting:
        points = attrs.evolve(found, descriptors=None)  # which are large, and play no part here
        return Sighting(distinct(points, regions=self.score is overlap), image.size)

    def beside_chance(
        self, a: Sighting, b: Sighting, homography: Array, unrelated: Sighting | None, *count: int
    ) -> Score:
        """``unrelated`` is what the detector found in an image of a's size that shows something else, if any."""
        if unrelated is None:
            return self.score(a, b, homography, *count)
        luck = self.score(unrelated, b, homography, *count)
        return self.score(a, b, homography, *count)._replace(chance=luck.repeated / max(luck.offered, 1))

    def prepare(self, image: Image) -> data.Perturbed:
        """The image as the detector is to see it, and the homography into that from the original."""
        if self.size is None:
            return data.Perturbed(image, np.eye(3))
        zoom, centres = max(np.divide(self.size, image.size)), (np.array([image.size, self.size]) - 1) / 2
        homography = data.translation(*centres[1]) @ np.diag([zoom, zoom, 1]) @ data.translation(*-centres[0])
        return data.Perturbed(data.warp(image, homography, self.size), homography)


_PRESETS = (
    Protocol(
        "default",
        one_to_one,
        f"the {POINTS} strongest points that both versions share are paired one-to-one within {RADIUS:g} px",
    ),
    Protocol(
        "superpoint",
        superpoint,
        f"by SuperPoint's protocol, at {_SUPERPOINT_SIZE[0]}×{_SUPERPOINT_SIZE[1]}, each of the "
        f"{_SUPERPOINT_POINTS} strongest shared points of both versions seeks any neighbour within {RADIUS:g} px",
        _SUPERPOINT_SIZE,
    ),
    Protocol(
        "overlap",
        overlap,
        f"by Mikolajczyk's protocol, up to {_MOST_REGIONS} shared regions are scaled to a radius of 30 px and "
        "paired where they overlap by over 60%, which accepts centres 11.9 px apart",
    ),
)
PRESETS = {preset.name: preset for preset in _PRESETS}


def chosen(context: Context) -> Protocol:
    preset = PRESETS[context.choice("protocol", list(PRESETS))]
    if preset.size and min(preset.size) < context.subject.traits.smallest_image:
        raise Skip(f"It needs larger images than the {preset.name} protocol allows.")
    return preset
