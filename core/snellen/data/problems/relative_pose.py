"""Matches between two calibrated cameras, and the pose of the second from the first."""

import math
from typing import NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.contracts.problems import Instance
from snellen.stats import inputs
from snellen.stats.two_view import sampson_residuals
from snellen.stats.two_view.pose import essential_matrix, normalised

_FIELD = np.array([0.64, 0.48])  # the largest X/Z and Y/Z: 640×480 pixels at a focal length of 500
_DEPTHS = (2.5, 8.0)  # in baselines
_GATE = 3  # standard deviations


class Matches(NamedTuple):
    """(N, 4) points, their (N, 6) covariance entries if any, and the threshold of a match of median variance."""

    points: Array
    covariances: Array | None
    threshold: float


@frozen
class RelativePose:
    """The rotation vector and the translation's direction, where a point at x_a is at x_b = R·x_a + t.

    The direction is t = (cos e·sin a, sin e, cos e·cos a) for an azimuth a and an elevation e.

    A row is a match (x_a, y_a, x_b, y_b) in normalised camera coordinates: undistorted, from the principal point,
    and over the focal length. Six more columns may follow, with xx, xy and yy of the covariance of a and then of b,
    which ``sigma``² multiplies. A match is an inlier within 3 standard deviations of Sampson's distance, so
    ``sigma`` sets the threshold too.

    ``points`` is the number of matches that are drawn.

    >>> problem = RelativePose()
    >>> rows, sigma = problem.arguments([[0.1, 0.2]], [[0.3, 0.2]], threshold=1.5 / 500)  # 1.5 px
    >>> rows.shape, round(sigma, 6)  # for estimator.estimate(rows, sigma)
    ((1, 4), 0.001)
    >>> rotation, translation = problem.pose([0, 0, 0, 0, 0])
    >>> translation
    array([0., 0., 1.])
    """

    points: int = 100

    name = "relative-pose"
    parameters = ("rx", "ry", "rz", "azimuth", "elevation")
    units = ("rad",) * 5
    noise = 0.0005  # a quarter of a pixel

    def arguments(
        self,
        xy_a: ArrayLike,
        xy_b: ArrayLike,
        threshold: float | None = None,
        covariance_a: ArrayLike | None = None,
        covariance_b: ArrayLike | None = None,
    ) -> tuple[Array, float]:
        """The ``measurements`` and ``sigma`` for ``estimate``, from (N, 2) points in normalised coordinates.

        Args:
            threshold: The largest Sampson distance of an inlier: in pixels, over the focal length.
            covariance_a, covariance_b: (N, 2, 2), both or neither. With a threshold they are only weights, and
                it holds for the match of median variance. Without one they are trusted as they are.
        """
        a = normalised(xy_a, "xy_a")
        columns, deviation = [a, normalised(xy_b, "xy_b", len(a))], 1.0
        if (covariance_a is None) != (covariance_b is None) or (covariance_a is None and threshold is None):
            raise UsageError("Give both covariance_a and covariance_b, or else neither and a threshold.")
        if covariance_a is not None and covariance_b is not None:
            for given, name in (covariance_a, "covariance_a"), (covariance_b, "covariance_b"):
                columns.append(inputs.positive_definite(given, name, (len(a), 2, 2))[:, [0, 0, 1], [0, 1, 1]])
            deviation = _median_deviation(np.hstack(columns[2:]))
        if threshold is None:
            return np.hstack(columns), 1.0
        return np.hstack(columns), float(inputs.positive(threshold, "threshold")) / (_GATE * deviation)

    def matches(self, measurements: ArrayLike, sigma: float) -> Matches:
        """What an estimator was given, checked: ``points``, ``covariances`` or None, and ``threshold``."""
        width = 10 if np.shape(measurements)[1:] == (10,) else 4
        rows = inputs.finite(measurements, "The matches (x_a, y_a, x_b, y_b)", (None, width))
        threshold = _GATE * float(inputs.positive(sigma, "sigma"))
        if width == 4:
            return Matches(rows, None, threshold)
        both = rows[:, [4, 5, 5, 6, 7, 8, 8, 9]].reshape(-1, 2, 2)
        inputs.positive_definite(both, "A match's covariance", both.shape)
        return Matches(rows[:, :4], rows[:, 4:], threshold * _median_deviation(rows[:, 4:]))

    def pose(self, value: ArrayLike) -> tuple[Array, Array]:
        """The 3×3 rotation, and the translation at length 1."""
        if not np.size(value):
            raise inputs.Undetermined("The estimate is empty: the matches did not settle the pose.")
        *turn, azimuth, elevation = inputs.finite(value, "The pose", (5,))
        level = math.cos(elevation)
        direction = level * math.sin(azimuth), math.sin(elevation), level * math.cos(azimuth)
        return Rotation.from_rotvec(turn).as_matrix(), np.array(direction)

    def value(self, rotation: Array, translation: Array) -> Array:
        """The five parameters of a 3×3 rotation, and a translation of any length."""
        x, y, z = translation
        turn = Rotation.from_matrix(rotation).as_rotvec()
        return np.array([*turn, math.atan2(x, z), math.atan2(y, math.hypot(x, z))])

    def draw(self, rng: np.random.Generator) -> Instance:
        """The second camera moves in any direction within 0.5 rad of level, and turns to keep the scene in view."""
        shift = self.pose([0, 0, 0, *rng.uniform(-1, 1, 2) * [math.pi, 0.5]])[1]
        towards = np.array([shift[1], -shift[0], 0]) / np.mean(_DEPTHS)
        rotation = Rotation.from_rotvec(towards + rng.uniform(-0.1, 0.1, 3)).as_matrix()
        a, depths = rng.uniform(-1, 1, (self.points, 2)) * _FIELD, rng.uniform(*_DEPTHS, (self.points, 1))
        seen = depths * np.column_stack([a, np.ones(len(a))]) @ rotation.T + shift
        return Instance(np.column_stack([a, seen[:, :2] / seen[:, 2:]]), self.value(rotation, shift))

    def residuals(self, measurements: Array, value: Array) -> Array:
        return sampson_residuals(
            essential_matrix(*self.pose(value)), measurements[:, :2], measurements[:, 2:4]
        )


def _median_deviation(entries: Array) -> float:
    """Of a coordinate, from (N, 6) covariance entries."""
    return math.sqrt(np.median(entries[:, [0, 2, 3, 5]].mean(axis=1))) if len(entries) else 1.0
