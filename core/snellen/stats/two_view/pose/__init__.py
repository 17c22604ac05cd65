"""The pose of one calibrated camera from another, where a point at x_a is at x_b = R·x_a + t."""

import math

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs

_FEWEST = 6  # five matches fit up to ten poses exactly
_MOST_PARTNERS = 8  # of one point: more would agree with any pose that has an epipole near it
_PIXELS = 20  # a coordinate 87° from the axis, which few rays of any lens pass


@frozen(eq=False)
class PoseFit:
    """A 3×3 ``rotation``, a ``translation`` of length 1, and (N,) which matches are ``inliers``.

    Attributes:
        covariance: (6, 6) of a small turn ω in radians, with R ← exp(ω)·R, and then of t. Its rank is 5.
    """

    rotation: Array
    translation: Array
    covariance: Array
    inliers: Array


def fit_pose(
    xy_a: ArrayLike,
    xy_b: ArrayLike,
    sigma: float,
    covariances: tuple[ArrayLike, ArrayLike] | None = None,
    seed: int | None = 0,
) -> PoseFit:
    """The pose of one camera from another, with its covariance, from matches of which many may be wrong.

    A repeated match counts once. Where a second pose fits as well, as on a plane, the covariance spans both.

    Args:
        xy_a, xy_b: (N, 2) undistorted, from the principal point, and over the focal length.
        sigma: The noise of every coordinate, in the same units. An inlier is within 3 standard deviations.
        covariances: The (N, 2, 2) errors of ``xy_a`` and of ``xy_b``, which ``sigma``² multiplies: 1 trusts them.
        seed: Of the random samples.

    Returns:
        A :class:`PoseFit`, in which a point at x_a in the first camera's frame is at x_b = R·x_a + t in the
        second's.

    Raises:
        Undetermined: If no more matches agree than would by luck, or they show too little parallax.
    """
    from snellen.stats.two_view.pose.fit import fit  # which imports numba, and may compile

    a = normalised(xy_a, "xy_a")
    pairs = np.empty((10, len(a)))
    pairs[:2], pairs[2:4] = a.T, normalised(xy_b, "xy_b", len(a)).T
    if covariances is None:
        pairs[4:] = [[1], [0], [1], [1], [0], [1]]
    else:
        both = [inputs.positive_definite(own, "covariances", (len(a), 2, 2)) for own in covariances]
        pairs[4:] = np.vstack([own[:, [0, 0, 1], [0, 1, 1]].T for own in both])
    pairs[4:] *= float(inputs.positive(sigma, "sigma")) ** 2
    # Each point as one number, which sorts far faster than two.
    keys = pairs[0:4:2] + math.e * pairs[1:4:2]
    _, kept, places = np.unique(keys[0] + math.pi * keys[1], return_index=True, return_inverse=True)
    usable = ~(_crowded(keys[0, kept]) | _crowded(keys[1, kept]))
    if (count := usable.sum()) < _FEWEST:
        raise inputs.Undetermined(f"The fit needs at least {_FEWEST} different matches, and has {count}.")
    inliers = np.zeros(len(kept), bool)
    rotation, translation, covariance, inliers[usable] = fit(pairs.take(kept[usable], axis=1), seed)
    return PoseFit(rotation, translation, covariance, inliers[places])


def normalised(xy: ArrayLike, name: str, count: int | None = None) -> Array:
    """(N, 2) finite points, which are refused if they look like pixels."""
    points = inputs.finite(xy, name, (count, 2))
    if np.count_nonzero(np.abs(points) > _PIXELS) > len(points):
        raise UsageError(
            f"{name} seems to be in pixels. Subtract the principal point, and divide by the focal length."
        )
    return points


def _crowded(keys: Array) -> Array:
    ordered = np.sort(keys)
    return np.isin(keys, ordered[_MOST_PARTNERS:][ordered[_MOST_PARTNERS:] == ordered[:-_MOST_PARTNERS]])


def essential_matrix(rotation: ArrayLike, translation: ArrayLike) -> Array:
    """E = [t]×·R, for which bᵀEa = 0 in normalised camera coordinates. In pixels, F = K_b⁻ᵀ·E·K_a⁻¹.

    ``rotation`` is the 3×3 matrix R and ``translation`` the (3,) vector t, where x_b = R·x_a + t.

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

    Args:
        rotation, true_rotation: 3×3 matrices.
        translation, true_translation: (3,) vectors of any length.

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
