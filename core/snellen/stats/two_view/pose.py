"""The pose of one calibrated camera from another, where a point at x_a is at x_b = R·x_a + t."""

import math

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.stats import inputs


def essential_matrix(rotation: ArrayLike, translation: ArrayLike) -> Array:
    """E = [t]×·R, for which bᵀEa = 0 in normalised camera coordinates. In pixels, F = K_b⁻ᵀ·E·K_a⁻¹.

    >>> essential_matrix(np.eye(3), [1, 0, 0]) + 0
    array([[ 0.,  0.,  0.],
           [ 0.,  0., -1.],
           [ 0.,  1.,  0.]])
    """
    x, y, z = inputs.finite(translation, "translation", (3,))
    return np.asarray([[0, -z, y], [z, 0, -x], [-y, x, 0]] @ inputs.finite(rotation, "rotation", (3, 3)))


def pose_error(
    rotation: ArrayLike, translation: ArrayLike, true_rotation: ArrayLike, true_translation: ArrayLike
) -> float:
    """The larger of the rotation's error and the angle between the translations up to sign, in radians.

    A true translation of 0 has no direction, so the rotation alone counts. Otherwise an estimate of 0 is a
    failure, and its error is infinite.

    >>> round(math.degrees(pose_error(np.eye(3), [-2, -2, 0], np.eye(3), [1, 0, 0])), 6)
    45.0
    """
    turn = (
        inputs.finite(rotation, "rotation", (3, 3)) @ inputs.finite(true_rotation, "true_rotation", (3, 3)).T
    )
    found = inputs.finite(translation, "translation", (3,))
    true = inputs.finite(true_translation, "true_translation", (3,))
    if true.any() and not found.any():
        return math.inf
    # From sines as well as cosines: a cosine alone turns a file's rounding of 1e-6 into 0.1°.
    turned = math.atan2(np.linalg.norm(turn - turn.T) / math.sqrt(2), np.trace(turn) - 1)
    return max(turned, math.atan2(np.linalg.norm(np.cross(found, true)), abs(found @ true)))
