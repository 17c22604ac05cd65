"""Robust fits of a homography, a rigid motion or a fundamental matrix to point pairs, with covariances.

All three minimise Sampson's distance, so noise in both images is allowed for, and share their arguments:

    xy_a, xy_b     (N, 2) each pair's position in the first and the second image
    sigma          the noise of every coordinate, in pixels; None estimates it from the inliers
    covariance     (N, 2, 2) the error of each ``xy_b``, which ``sigma``² then multiplies: 1 trusts it
    covariance_a   the same for ``xy_a``. If only one of the two is given, the other image is exact
    robust         whether to find and leave out wrong pairs
    threshold      without ``sigma``, about how many pixels a right pair may be off

They raise :class:`Undetermined`, a :class:`UsageError`, if the pairs are too few, or do not determine the model.
"""

import math
from typing import TypedDict, Unpack

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.stats import inputs
from snellen.stats.consensus import fit_model


class Options(TypedDict, total=False):
    covariance: ArrayLike | None
    covariance_a: ArrayLike | None
    robust: bool
    threshold: float
    seed: int | None


@frozen(eq=False)
class TwoViewFit:
    """A 3×3 ``matrix``, and the (9, 9) ``covariance`` of its entries, row by row.

    Attributes:
        inliers: (N,) which pairs were used.
        pulls: (N, 2), or (N, 1) for a fundamental matrix: each pair's residual over its own noise.
        sigma: The noise that was given or estimated.
    """

    matrix: Array
    covariance: Array
    inliers: Array
    pulls: Array
    sigma: float


def fit_homography(
    xy_a: ArrayLike, xy_b: ArrayLike, sigma: float | None = None, **options: Unpack[Options]
) -> TwoViewFit:
    """The homography from a to b, scaled so that its last entry is 1."""
    return _fit(_Homography, xy_a, xy_b, sigma, **options)


def fit_rigid(
    xy_a: ArrayLike, xy_b: ArrayLike, sigma: float | None = None, **options: Unpack[Options]
) -> TwoViewFit:
    """The rotation and translation from a to b, as a homography."""
    return _fit(_Rigid, xy_a, xy_b, sigma, **options)


def fit_fundamental(
    xy_a: ArrayLike, xy_b: ArrayLike, sigma: float | None = None, **options: Unpack[Options]
) -> TwoViewFit:
    """The matrix F of rank 2 with bᵀFa = 0, scaled so that its largest entry is 1."""
    return _fit(_Fundamental, xy_a, xy_b, sigma, **options)


def transfer_covariance(matrix: ArrayLike, covariance: ArrayLike, xy: ArrayLike) -> Array:
    """The (N, 2, 2) error of a fitted homography or rigid motion at any (N, 2) points of the first image."""
    points = _homogeneous(inputs.finite(xy, "xy", (None, 2)))
    mapped = points @ inputs.finite(matrix, "matrix", (3, 3)).T
    slopes = _transfer_rows(points, mapped[:, :2] / mapped[:, 2:]) / mapped[:, 2, None, None]
    return np.asarray(slopes @ inputs.finite(covariance, "covariance", (9, 9)) @ slopes.swapaxes(1, 2))


def sampson_residuals(fundamental: ArrayLike, xy_a: ArrayLike, xy_b: ArrayLike) -> Array:
    """Each pair's signed distance, in pixels and to first order, from satisfying bᵀFa = 0."""
    a = _homogeneous(inputs.finite(xy_a, "xy_a", (None, 2)))
    b = _homogeneous(inputs.finite(xy_b, "xy_b", (len(a), 2)))
    matrix = inputs.finite(fundamental, "fundamental", (3, 3))
    in_b, in_a = a @ matrix.T, b @ matrix
    return np.asarray((b * in_b).sum(axis=1) / np.sqrt((in_b[:, :2] ** 2 + in_a[:, :2] ** 2).sum(axis=1)))


def linear_homography(xy_a: Array, xy_b: Array) -> Array:
    """The homography from a to b by the normalised linear method, at any scale: a start, with no covariance."""
    frame_a, frame_b = _frame(xy_a), _frame(xy_b)
    equations = _transfer_rows(_homogeneous(xy_a) @ frame_a.T, _homogeneous(xy_b) @ frame_b.T)
    return np.asarray(
        np.linalg.solve(frame_b, _null_vectors(equations.reshape(1, -1, 9)).reshape(3, 3) @ frame_a)
    )


def _frame(xy: Array, scale: float | None = None) -> Array:
    """The similarity that centres the points and brings them to order 1."""
    x, y = centre = xy.mean(axis=0)
    scale = scale or 1 / (float(np.abs(xy - centre).mean()) or 1.0)
    return np.array([[scale, 0, -x * scale], [0, scale, -y * scale], [0, 0, 1]])


def _homogeneous(xy: Array) -> Array:
    return np.column_stack([xy, np.ones(len(xy))])


def _transfer_rows(a: Array, b: Array) -> Array:
    """(N, 2, 9) the linear equations in a homography's entries that taking ``a`` to ``b`` sets."""
    rows = np.zeros((len(a), 2, 9))
    rows[:, 0, :3] = rows[:, 1, 3:6] = a
    rows[:, :, 6:] = -b[:, :2, None] * a[:, None]
    return rows


def _null_vectors(equations: Array) -> Array:
    """The (B, 9) unit vectors that best satisfy (B, M, 9) homogeneous equations with entries of order 1."""
    normal = equations.swapaxes(1, 2) @ equations
    if equations.shape[1] > 8:
        return np.asarray(np.linalg.eigh(normal)[1][:, :, 0])
    # A minimal sample has an exact answer, which one step of inverse iteration finds several times as fast.
    normal += 1e-14 * np.trace(normal, axis1=1, axis2=2)[:, None, None] * np.eye(9)
    vectors = np.linalg.solve(normal, np.sqrt(np.arange(2.0, 11)))
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _form(noise: Array, u: tuple[Array, Array], v: tuple[Array, Array]) -> Array:
    """uᵀCv for each point's covariance C, where u and v are pairs of (B, N) components."""
    (xx, xy), (_, yy) = noise
    if len(xx) == 1:  # no covariances were given, so all are one multiple of the identity
        return np.asarray(xx[0] * (u[0] * v[0] + u[1] * v[1]))
    return np.asarray(u[0] * (xx * v[0] + xy * v[1]) + u[1] * (xy * v[0] + yy * v[1]))


class _Homography:
    """Pairs in coordinates that are centred and of order 1, with their (2, 2, N) covariances."""

    sample, one_scale = 4, False

    def __init__(self, a: Array, b: Array, noise_a: Array, noise_b: Array) -> None:
        self.rows, self.a, self.b, self.noise_a, self.noise_b = len(a), a, b, noise_a, noise_b

    def solve(self, samples: Array) -> Array:
        return _null_vectors(_transfer_rows(self.a, self.b)[samples].reshape(len(samples), -1, 9))

    def residuals(self, values: Array) -> Array:
        u, v, w = (values.reshape(-1, 3) @ self.a.T).reshape(-1, 3, self.rows).swapaxes(0, 1)
        h, (x, y, _) = values.T[:, :, None], self.b.T
        along_x, along_y = (h[0] - x * h[6], h[1] - x * h[7]), (h[3] - y * h[6], h[4] - y * h[7])
        xx = _form(self.noise_a, along_x, along_x) + w * w * self.noise_b[0, 0]
        xy = _form(self.noise_a, along_x, along_y) + w * w * self.noise_b[0, 1]
        yy = _form(self.noise_a, along_y, along_y) + w * w * self.noise_b[1, 1]
        dx, dy, lean = u - x * w, v - y * w, xy / xx
        return np.stack([dx / np.sqrt(xx), (dy - lean * dx) / np.sqrt(yy - lean * xy)], axis=-1)

    def tangents(self, value: Array) -> Array:
        return np.asarray(np.linalg.svd(value[None])[2][1:])

    def project(self, value: Array) -> Array:
        return np.asarray(value / np.linalg.norm(value))

    @staticmethod
    def to_pixels(frame_a: Array, frame_b: Array) -> Array:
        """The (9, 9) map from the entries in these coordinates to those in pixels."""
        return np.kron(np.linalg.inv(frame_b), frame_a.T)

    @staticmethod
    def unit_entry(entries: Array) -> int:
        return 8


class _Rigid(_Homography):
    sample, one_scale = 2, True

    def solve(self, samples: Array) -> Array:
        a, b = ((points[:, 0] + 1j * points[:, 1])[samples] for points in (self.a, self.b))
        centre_a, centre_b = a.mean(axis=1), b.mean(axis=1)
        turn = np.exp(1j * np.angle(((b - centre_b[:, None]) * (a - centre_a[:, None]).conj()).sum(axis=1)))
        shift, zero = centre_b - turn * centre_a, np.zeros(len(samples))
        return np.column_stack(
            [turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag, zero, zero, zero + 1]
        )

    def tangents(self, value: Array) -> Array:
        cos, sin = value[0], value[3]
        return np.vstack([[-sin, -cos, 0, cos, -sin, 0, 0, 0, 0], np.eye(9)[[2, 5]]])

    def project(self, value: Array) -> Array:
        nearest = value.copy()
        nearest[[0, 1, 3, 4]] /= math.hypot(value[0], value[3])
        return nearest


class _Fundamental(_Homography):
    sample = 8

    def solve(self, samples: Array) -> Array:
        return self.project(_null_vectors((self.b[:, :, None] * self.a[:, None]).reshape(-1, 9)[samples]))

    def residuals(self, values: Array) -> Array:
        matrices = values.reshape(-1, 3, 3)
        u, v, w = (matrices @ self.a.T).swapaxes(0, 1)
        p, q, _ = (matrices.swapaxes(1, 2) @ self.b.T).swapaxes(0, 1)
        variance = _form(self.noise_b, (u, v), (u, v)) + _form(self.noise_a, (p, q), (p, q))
        return np.asarray((u * self.b[:, 0] + v * self.b[:, 1] + w) / np.sqrt(variance))[..., None]

    def tangents(self, value: Array) -> Array:
        left, _, right = np.linalg.svd(value.reshape(3, 3))
        return np.asarray(np.linalg.svd([value, np.outer(left[:, 2], right[2]).ravel()])[2][2:])

    def project(self, value: Array) -> Array:
        left, singular, right = np.linalg.svd(value.reshape(-1, 3, 3))
        return np.asarray((left[:, :, :2] * singular[:, None, :2] @ right[:, :2]).reshape(value.shape))

    @staticmethod
    def to_pixels(frame_a: Array, frame_b: Array) -> Array:
        return np.kron(frame_b.T, frame_a.T)

    @staticmethod
    def unit_entry(entries: Array) -> int:
        return int(np.abs(entries).argmax())


def _fit(
    kind: type[_Homography],
    xy_a: ArrayLike,
    xy_b: ArrayLike,
    sigma: float | None,
    *,
    covariance: ArrayLike | None = None,
    covariance_a: ArrayLike | None = None,
    robust: bool = True,
    threshold: float = 3.0,
    seed: int | None = 0,
) -> TwoViewFit:
    a = inputs.finite(xy_a, "xy_a", (None, 2))
    b = inputs.finite(xy_b, "xy_b", (len(a), 2))
    if len(a) < kind.sample:
        raise inputs.Undetermined(f"The fit needs at least {kind.sample} pairs, and has {len(a)}.")
    unstated = np.eye(2)[None] * (covariance is None and covariance_a is None)
    noises = [
        unstated if given is None else inputs.positive_definite(given, name, (len(a), 2, 2))
        for given, name in ((covariance_a, "covariance_a"), (covariance, "covariance"))
    ]
    typical = math.sqrt(np.median(np.trace(noises[0] + noises[1], axis1=1, axis2=2)) / 2)
    frame_a = _frame(a)
    frame_b = _frame(b, frame_a[0, 0] if kind.one_scale else None)
    model = kind(
        _homogeneous(a) @ frame_a.T,
        _homogeneous(b) @ frame_b.T,
        np.moveaxis(noises[0], 0, -1) * frame_a[0, 0] ** 2,
        np.moveaxis(noises[1], 0, -1) * frame_b[0, 0] ** 2,
    )
    rough = float(inputs.positive(threshold, "threshold")) / 3 / typical
    found = fit_model(model, sigma, robust=robust, rough_sigma=rough, seed=seed)
    to_pixels = kind.to_pixels(frame_a, frame_b)
    entries = to_pixels @ found.value
    unit = kind.unit_entry(entries)
    scaled = entries / entries[unit]
    slopes = (to_pixels - np.outer(scaled, to_pixels[unit])) / entries[unit]
    stated = slopes @ found.covariance @ slopes.T
    return TwoViewFit(scaled.reshape(3, 3), (stated + stated.T) / 2, found.inliers, found.pulls, found.sigma)
