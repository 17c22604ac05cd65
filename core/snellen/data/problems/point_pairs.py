"""Pairs of points in two 640×480 images: rows (x_a, y_a, x_b, y_b), with noise on all four.

Each problem has ``matrix(value)``, and ``value(matrix)`` for a matrix of any scale.
"""

import math

import numpy as np
from attrs import frozen
from scipy.spatial.transform import Rotation

from snellen.contracts.arrays import Array
from snellen.contracts.problems import Instance
from snellen.data.imaging.geometry import transform, translation
from snellen.stats.two_view import linear_homography, sampson_residuals

SIZE = np.array([640.0, 480.0])

_FOCAL = 500.0


class _Mapping:
    points: int

    def matrix(self, value: Array) -> Array:
        raise NotImplementedError

    def draw_truth(self, rng: np.random.Generator, size: Array, strength: float = 1.0) -> Array:
        """Parameters for an image of ``size``, with ``strength`` times the usual movement."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator) -> Instance:
        truth, a = self.draw_truth(rng, SIZE), rng.random((self.points, 2)) * SIZE
        return Instance(np.column_stack([a, transform(self.matrix(truth), a)]), truth)

    def residuals(self, measurements: Array, value: Array) -> Array:
        return np.asarray(measurements[:, 2:] - transform(self.matrix(value), measurements[:, :2]))


@frozen
class Translation(_Mapping):
    """b = a + (tx, ty).

    Each of the ``points`` rows is a pair (x_a, y_a, x_b, y_b) in 640×480 images, with noise on all four.
    """

    points: int = 100

    name = "translation"
    parameters = ("tx", "ty")
    units = ("px", "px")

    def matrix(self, value: Array) -> Array:
        return translation(value[0], value[1])

    def value(self, matrix: Array) -> Array:
        return np.asarray(matrix[:2, 2] / matrix[2, 2])

    def draw_truth(self, rng: np.random.Generator, size: Array, strength: float = 1.0) -> Array:
        return np.asarray(strength * rng.uniform(-1, 1, 2) * 0.15 * size)


@frozen
class Rigid(_Mapping):
    """b = R(angle)·a + (tx, ty), with the angle from +x towards +y.

    Each of the ``points`` rows is a pair (x_a, y_a, x_b, y_b) in 640×480 images, with noise on all four.
    """

    points: int = 100

    name = "rigid"
    parameters = ("angle", "tx", "ty")
    units = ("rad", "px", "px")

    def matrix(self, value: Array) -> Array:
        cos, sin = math.cos(value[0]), math.sin(value[0])
        return np.array([[cos, -sin, value[1]], [sin, cos, value[2]], [0, 0, 1]])

    def value(self, matrix: Array) -> Array:
        (cos, _, tx), (sin, _, ty) = matrix[:2] / matrix[2, 2]
        return np.array([math.atan2(sin, cos), tx, ty])

    def draw_truth(self, rng: np.random.Generator, size: Array, strength: float = 1.0) -> Array:
        motion = strength * rng.uniform(-1, 1, 3) * [0.4, *(0.15 * size)]
        return self.value(translation(*(size / 2)) @ self.matrix(motion) @ translation(*(-size / 2)))


@frozen
class Homography(_Mapping):
    """The first eight entries of H, row by row, where H takes a to b and its last entry is 1.

    Each of the ``points`` rows is a pair (x_a, y_a, x_b, y_b) in 640×480 images, with noise on all four.
    """

    points: int = 100

    name = "homography"
    parameters = ("h11", "h12", "h13", "h21", "h22", "h23", "h31", "h32")
    units = ("", "", "px", "", "", "px", "1/px", "1/px")

    def matrix(self, value: Array) -> Array:
        return np.append(value, 1).reshape(3, 3)

    def value(self, matrix: Array) -> Array:
        return np.asarray(matrix.ravel()[:8] / matrix[2, 2])

    def draw_truth(self, rng: np.random.Generator, size: Array, strength: float = 1.0) -> Array:
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
        return self.value(
            linear_homography(corners, corners + strength * rng.uniform(-0.15, 0.15, (4, 2)) * size)
        )


@frozen
class Fundamental:
    """Seven entries of F, where bᵀFa = 0, f32 = 1, and f11 follows from det F = 0.

    That suits cameras which stand roughly side by side, as these do: a baseline apart, within 0.1 rad
    of parallel, and facing points from 2 to 20 baselines away.

    Each of the ``points`` rows is a pair (x_a, y_a, x_b, y_b) in 640×480 images, with noise on all four.
    """

    points: int = 100

    name = "fundamental"
    parameters = ("f12", "f13", "f21", "f22", "f23", "f31", "f33")
    units = ("1/px", "", "1/px", "1/px", "", "", "px")
    noise = 0.25
    entries = (1, 2, 3, 4, 5, 6, 8)  # of the matrix, row by row

    def matrix(self, value: Array) -> Array:
        matrix = np.insert(np.asarray(value, float), [0, 6], [0, 1]).reshape(3, 3)
        matrix[0, 0] = matrix[0, 1:] @ np.linalg.solve(matrix[1:, 1:], matrix[1:, 0])
        return matrix

    def value(self, matrix: Array) -> Array:
        return np.asarray(matrix.ravel()[list(self.entries)] / matrix[2, 1])

    def draw(self, rng: np.random.Generator) -> Instance:
        camera = translation(*(SIZE / 2)) @ np.diag([_FOCAL, _FOCAL, 1])
        rays = np.linalg.inv(camera)
        turn = Rotation.from_rotvec(rng.uniform(-0.05, 0.05, 3)).as_matrix()
        shift = np.array([-1, *rng.uniform(-0.1, 0.1, 2)])
        a, nearness = rng.random((self.points, 2)) * SIZE, rng.uniform(1 / 20, 1 / 2, (self.points, 1))
        seen = (np.column_stack([a, np.ones(len(a))]) @ rays.T @ turn.T + nearness * shift) @ camera.T
        fundamental = rays.T @ np.cross(np.eye(3), shift) @ turn @ rays
        return Instance(np.column_stack([a, seen[:, :2] / seen[:, 2:]]), self.value(fundamental))

    def residuals(self, measurements: Array, value: Array) -> Array:
        return sampson_residuals(self.matrix(value), measurements[:, :2], measurements[:, 2:])
