"""Pairs from a rectified stereo rig: rows (x_left, y_left, x_right, y_right), from the principal points."""

import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array
from snellen.contracts.problems import Instance
from snellen.stats.cameras.stereo import StereoRig, disparity_space

_FIELD = np.array([0.6, 0.45])  # the largest X/Z and Y/Z
_DEPTHS = (1.0, 2.0, 4.0, 8.0, 16.0)  # metres


def _rays(rng: np.random.Generator, count: int) -> Array:
    return np.column_stack([rng.uniform(-1, 1, (count, 2)) * _FIELD, np.ones(count)])


@frozen
class Triangulation:
    """One pair, and the point (X, Y, Z) that it shows, from the middle of the baseline.

    The row is (x_left, y_left, x_right, y_right), in pixels from the principal points of the stereo ``rig``.
    """

    rig: StereoRig = StereoRig()

    name = "triangulation"
    parameters = ("X", "Y", "Z")
    units = ("m", "m", "m")
    noise = 0.2
    sweep = ("depth", _DEPTHS)

    def draw(self, rng: np.random.Generator, depth: float = 2.0) -> Instance:
        points = depth * _rays(rng, 1)
        return Instance(self.rig.project(points), points[0])

    def residuals(self, measurements: Array, value: Array) -> Array:
        return np.asarray(measurements - self.rig.project(value[None]))


@frozen
class Plane:
    """Pairs that show the plane aX + bY + cZ = 1, which crosses the axis at ``depth``.

    Each of the ``points`` rows is (x_left, y_left, x_right, y_right), in pixels from the principal points of
    the stereo ``rig``.
    """

    rig: StereoRig = StereoRig()
    points: int = 200

    name = "plane"
    parameters = ("a", "b", "c")
    units = ("1/m", "1/m", "1/m")
    noise = 0.2
    sweep = ("depth", _DEPTHS)

    def draw(self, rng: np.random.Generator, depth: float = 2.0) -> Instance:
        truth, rays = np.array([*rng.uniform(-0.4, 0.4, 2), 1]) / depth, _rays(rng, self.points)
        return Instance(self.rig.project(rays / (rays @ truth)[:, None]), truth)

    def residuals(self, measurements: Array, value: Array) -> Array:
        (u, v, w), (p, q, r) = disparity_space(measurements).T, value * self.rig.plane_factors
        return np.asarray(w - p * u - q * v - r)
