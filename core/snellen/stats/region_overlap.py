"""Elliptical regions, paired by their overlap (Mikolajczyk et al., IJCV 2005)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from snellen.contracts.arrays import Array
from snellen.stats.matching.association import take_greedily

REFERENCE_RADIUS, LEAST_OVERLAP = 30.0, 0.6
_SLICES = 32
_FURTHEST = 0.6  # of the longer half-axis: centres further apart than this cannot overlap enough
_CHUNK = 20_000  # pairs at a time


class Regions(NamedTuple):
    """(N, 2) centres and (N, 2, 2) shapes S: the points with (p − xy)ᵀ S⁻¹ (p − xy) ≤ 1."""

    xy: Array
    shapes: Array

    def take(self, count: int) -> "Regions":
        return Regions(self.xy[:count], self.shapes[:count])

    def warped(self, homography: Array) -> "Regions":
        """Under the homography, linearised at each centre."""
        mapped = self.xy @ homography[:, :2].T + homography[:, 2]
        with np.errstate(divide="ignore", invalid="ignore"):
            xy = mapped[:, :2] / mapped[:, 2:]
            jacobians = (homography[:2, :2] - xy[:, :, None] * homography[2, :2]) / mapped[:, 2:, None]
        return Regions(xy, jacobians @ self.shapes @ jacobians.swapaxes(1, 2))

    def within(self, size: tuple[int, int]) -> Array:
        """Which lie wholly on an image of (width, height)."""
        reach = np.sqrt(np.diagonal(self.shapes, axis1=1, axis2=2))
        return np.asarray(((self.xy - reach >= -0.5) & (self.xy + reach <= np.array(size) - 0.5)).all(axis=1))


def intersection_over_union(offsets: Array, first: Array, second: Array) -> Array:
    """Of (N, 2, 2) ellipses whose centres are ``offsets`` apart, by upright slices of the span that they share."""
    reach_a, reach_b, (x, y) = np.sqrt(first[:, :1, 0]), np.sqrt(second[:, :1, 0]), offsets.T[..., None]
    left, right = np.maximum(-reach_a, x - reach_b), np.minimum(reach_a, x + reach_b)
    angles = (
        (np.arange(_SLICES) + 0.5) * math.pi / _SLICES
    )  # closer together at the ends, where chords change fast
    half = np.maximum(right - left, 0) / 2
    at, areas = (
        (left + right) / 2 + half * np.cos(angles),
        [np.sqrt(np.linalg.det(s)) for s in (first, second)],
    )

    def chord(shapes: Array, area: Array, along: Array) -> tuple[Array, Array]:
        xx = shapes[:, :1, 0]
        middle, length = (
            shapes[:, :1, 1] / xx * along,
            area[:, None] / xx * np.sqrt(np.maximum(xx - along**2, 0)),
        )
        return middle - length, middle + length

    (low_a, high_a), (low_b, high_b) = chord(first, areas[0], at), chord(second, areas[1], at - x)
    shared = np.maximum(np.minimum(high_a, high_b + y) - np.maximum(low_a, low_b + y), 0)
    common = (shared * half) @ np.sin(angles) / _SLICES  # in units of π
    return np.asarray(common / (areas[0] + areas[1] - common))


def pair_regions(a: Regions, b: Regions) -> tuple[Array, Array]:
    """Indices into both sets, one-to-one and best first, once each pair is scaled to a's reference radius."""
    if not (len(a.xy) and len(b.xy)):
        return np.empty(0, int), np.empty(0, int)
    area_a, area_b = (np.sqrt(np.linalg.det(regions.shapes)) for regions in (a, b))
    growth = REFERENCE_RADIUS**2 / area_a
    near = KDTree(b.xy).query_ball_point(
        a.xy, _FURTHEST * np.sqrt(np.linalg.eigvalsh(a.shapes)[:, 1] * growth)
    )
    i, j = np.repeat(np.arange(len(near)), list(map(len, near))), np.concatenate(list(near)).astype(int)
    alike = np.minimum(area_a[i], area_b[j]) > LEAST_OVERLAP * np.maximum(area_a[i], area_b[j])
    i, j = i[alike], j[alike]
    overlaps = np.empty(len(i))
    for part in (slice(start, start + _CHUNK) for start in range(0, len(i), _CHUNK)):
        factor = growth[i[part], None, None]
        offsets = b.xy[j[part]] - a.xy[i[part]]
        overlaps[part] = intersection_over_union(
            offsets, a.shapes[i[part]] * factor, b.shapes[j[part]] * factor
        )
    order = np.argsort(-overlaps, kind="stable")[: np.sum(overlaps > LEAST_OVERLAP)]
    kept = take_greedily(np.column_stack([i, j]), order, len(a.xy), len(b.xy))
    return i[kept], j[kept]
