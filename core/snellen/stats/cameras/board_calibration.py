"""Adjusting a camera and its poses to views of a board (Zhang 2000), with Brown's lens distortion.

The corners are rows of (view, X, Y, x, y): a number that names the view, the corner's nominal place on the
board in any unit, and its measured place in the image.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs
from snellen.stats.two_view import fit_homography, linear_homography

INTRINSICS = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3")  # in OpenCV's order

_MOST_STEPS = 60
_PLANAR = 0.04  # of a view's RMS radius: the noise with which any lens leaves it a homography of the board
HELD = 1e-30 * np.eye(6)  # on a pose's normal matrix, so that a view without weight keeps its pose


def project_points(intrinsics: Array, points: Array) -> Array:
    """The (N, 2) pixels of (N, 3) points in the camera's frame."""
    fx, fy, cx, cy, k1, k2, p1, p2, k3 = intrinsics
    x, y = points[:, 0] / points[:, 2], points[:, 1] / points[:, 2]
    r2 = x * x + y * y
    stretch = 1 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2 * (p1 * y + p2 * x)
    return np.column_stack([fx * (x * stretch + p2 * r2) + cx, fy * (y * stretch + p1 * r2) + cy])


class State(NamedTuple):
    intrinsics: Array
    rotations: Array
    translations: Array
    points: Array  # (N, 3) each corner's place on the board


def moved(state: State, step: Array, moves: Array) -> State:
    """With ``step`` added to the intrinsics, and each view turned and shifted by its row of ``moves``."""
    turned = Rotation.from_rotvec(moves[:, :3]).as_matrix() @ state.rotations
    return State(state.intrinsics + step, turned, state.translations + moves[:, 3:], state.points)


def _kept_for_the_state(
    method: "Callable[[BoardViews, State], Array]",
) -> "Callable[[BoardViews, State], Array]":
    """Keep the latest answer, as the tests of outliers, shape and discord all ask about the same state."""

    @functools.wraps(method)
    def kept(self: "BoardViews", state: State) -> Array:
        if method not in self.latest or self.latest[method][0] is not state:
            self.latest[method] = state, method(self, state)
        return self.latest[method][1]

    return kept


class BoardViews:
    """The corners sorted by view, and the adjustment of a camera and its poses to them.

    Attributes:
        whitening: (N, 2, 2) what turns each corner's residual into one of unit covariance.
        weights: (N,) further factors on the squares of those, which the caller may change.
    """

    def __init__(self, corners: ArrayLike, covariances: ArrayLike | None = None) -> None:
        rows = inputs.finite(corners, "The corners (view, X, Y, x, y)", (None, 5))
        order = np.argsort(rows[:, 0], kind="stable")
        _, self.view, counts = np.unique(rows[order, 0], return_inverse=True, return_counts=True)
        if counts.min(initial=4) < 4:
            raise UsageError("Every view needs at least 4 corners.")
        self.board, self.pixels, self.original_order = rows[order, 1:3], rows[order, 3:], np.argsort(order)
        self.slices = [slice(*ends) for ends in itertools.pairwise([0, *np.cumsum(counts)])]
        self.flat, self.unknowns = np.pad(self.board, ((0, 0), (0, 1))), len(INTRINSICS) + 6 * len(counts)
        self.whitening, self.weights = np.tile(np.eye(2), (len(rows), 1, 1)), np.ones(len(rows))
        self._plain = covariances is None
        self.latest: dict[object, tuple[State, Array]] = {}
        if covariances is not None:
            stated = inputs.positive_definite(covariances, "covariances", (len(rows), 2, 2))
            self.whitening = np.asarray(np.linalg.inv(np.linalg.cholesky(stated[order])), float)
        self._homographies = np.array([linear_homography(self.board[s], self.pixels[s]) for s in self.slices])

    def screen(self) -> None:
        """Take the weight from corners so far out that they would spoil the start."""
        for view, own in enumerate(self.slices):
            board, pixels = self.board[own], self.pixels[own]
            noise = _PLANAR * float(np.median(np.hypot(*(pixels - np.median(pixels, axis=0)).T)))
            mapped = np.column_stack([board, np.ones(len(board))]) @ self._homographies[view].T
            if len(board) < 8 or np.abs(mapped[:, :2] / mapped[:, 2:] - pixels).max() < 4 * noise:
                continue
            try:  # at the image's scale, as the fit takes both sides to be noisy
                scaled = board * (scale := noise / _PLANAR / np.std(board, axis=0).max())
                robust = fit_homography(scaled, pixels, noise)
                self._homographies[view], self.weights[own] = (
                    robust.matrix * [scale, scale, 1],
                    robust.inliers,
                )
            except UsageError:
                self.weights[own] = 0

    def first_intrinsics(self) -> Array:
        """No distortion, the centre amid the corners, and the focal length that makes the boards square."""
        if not len(pixels := self.pixels[self.weights > 0]):
            raise inputs.Undetermined("In no view do the corners lie as those of the board do.")
        centre, span = (pixels.min(axis=0) + pixels.max(axis=0)) / 2, float(np.ptp(pixels, axis=0).max())
        axes = self._homographies[np.bincount(self.view, self.weights) > 0][:, :, :2]
        axes[:, :2] = (axes[:, :2] - centre[:, None] * axes[:, 2:]) / span
        axes /= np.linalg.norm(axes, axis=(1, 2), keepdims=True)
        first, second = axes[:, :, 0], axes[:, :, 1]
        terms = np.vstack([2 * first * second, first**2 - second**2])  # orthogonal, and of one length
        across, depth = terms[:, :2].sum(axis=1), terms[:, 2]
        square = -(across @ depth) / max(depth @ depth, 1e-300)
        focal = span * (math.sqrt(square) if 0.01 < square < 1e4 else 1.0)
        return np.array([focal, focal, *centre, 0, 0, 0, 0, 0])

    def first_poses(self, intrinsics: Array) -> State:
        fx, fy, cx, cy = intrinsics[:4]
        poses = np.linalg.inv([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) @ self._homographies
        middles = np.array([[*self.board[s].mean(axis=0), 1] for s in self.slices])
        seen = np.einsum("vij,vj->vi", poses, middles)
        left, lengths, right = np.linalg.svd(poses[:, :, :2], full_matrices=False)
        in_front = np.where(seen[:, 2:] < 0, -1, 1)
        axes = left @ right * in_front[:, None]
        rotations = np.dstack([axes, np.cross(axes[:, :, 0], axes[:, :, 1])])
        places = seen * in_front / lengths.mean(axis=1, keepdims=True)
        return State(intrinsics, rotations, places - np.einsum("vij,vj->vi", axes, middles[:, :2]), self.flat)

    def _turned(self, state: State) -> Array:
        return np.asarray(np.einsum("nij,nj->ni", state.rotations[self.view], state.points))

    def weighed(self, rows: Array) -> Array:
        """(N, 2) residuals, or their (N, 2, K) slopes, as they count in the fit."""
        if self._plain and self.weights.min() == 1:
            return rows
        factors = self.whitening * np.sqrt(self.weights)[:, None, None]
        return np.asarray(factors @ rows.reshape(len(rows), 2, -1)).reshape(rows.shape)

    @_kept_for_the_state
    def residuals(self, state: State) -> Array:
        points = self._turned(state) + state.translations[self.view]
        return np.asarray(self.pixels - project_points(state.intrinsics, points))

    @_kept_for_the_state
    def slopes(self, state: State) -> Array:
        """(N, 2, 15) the pixels' derivatives by the intrinsics, then by their view's turn and shift."""
        fx, fy, _, _, k1, k2, p1, p2, k3 = state.intrinsics
        turned = self._turned(state)
        points = turned + state.translations[self.view]
        z = points[:, 2]
        x, y = xy = points.T[:2] / z
        r2 = x * x + y * y
        stretch = 1 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2 * (p1 * y + p2 * x)
        tangential, axes = np.array([[p2], [p1]]), [0, 1]
        growth = 2 * (xy * (k1 + r2 * (2 * k2 + 3 * r2 * k3)) + tangential)  # of the stretch, by x and y
        lens = xy[:, None] * growth + 2 * tangential[:, None] * xy
        lens[axes, axes] += stretch
        slopes = np.zeros((2, 15, len(x)))
        slopes[:, 4], slopes[:, 5], slopes[:, 8] = xy * r2, xy * r2**2, xy * r2**3
        slopes[:, 6], slopes[:, 7] = 2 * xy * y, 2 * xy * x
        slopes[axes, [7, 6]] += r2
        slopes[:, 12:14], slopes[:, 14] = lens / z, -(lens * xy).sum(axis=1) / z
        # The cross product of the turned point with the slopes by the shift.
        slopes[:, 9:12] = (
            turned.T[[1, 2, 0]] * slopes[:, [14, 12, 13]] - turned.T[[2, 0, 1]] * slopes[:, [13, 14, 12]]
        )
        slopes *= np.array([fx, fy])[:, None, None]
        slopes[axes, axes], slopes[axes, [2, 3]] = xy * stretch + tangential * r2, 1
        return np.ascontiguousarray(slopes.transpose(2, 0, 1))

    def _normal_equations(self, state: State, residuals: Array) -> tuple[Array, Array]:
        slopes = self.weighed(self.slopes(state))
        blocks = [(slopes[s].reshape(-1, 15), residuals[s].ravel()) for s in self.slices]
        return np.array([j.T @ j for j, _ in blocks]), np.array([j.T @ r for j, r in blocks])

    def by_view(self, state: State) -> Iterator[tuple[Array, Array]]:
        """Each view's share of the intrinsics' normal matrix and gradient, with its pose unknown."""
        normal, gradient = self._normal_equations(state, self.weighed(self.residuals(state)))
        return zip(*_without_poses(normal, gradient)[:2], strict=True)

    def equations(self, state: State) -> tuple[Array, Array]:
        """The sums of :meth:`by_view`."""
        normal, pull, *_ = _without_poses(*self._normal_equations(state, self.weighed(self.residuals(state))))
        return normal.sum(axis=0), pull.sum(axis=0)

    def information(self, state: State) -> Array:
        """The (9, 9) Fisher information about the intrinsics at unit noise, with the poses unknown."""
        return self.equations(state)[0]

    def adjust(self, state: State, *, free: bool = True) -> tuple[State, bool]:
        """Levenberg–Marquardt on the poses and, if ``free``, the intrinsics; and whether it converged.

        The poses are eliminated view by view, so time grows as the views do; in MINPACK it would as their cube.
        """
        residuals, damping = self.weighed(self.residuals(state)), 1e-6
        for _ in range(_MOST_STEPS):
            cost = np.sum(residuals**2)
            normal, gradient = self._normal_equations(state, residuals)
            while damping < 1e10:
                reduced, pull, coupling, own = _without_poses(normal * (1 + damping * np.eye(15)), gradient)
                step = np.linalg.solve(reduced.sum(axis=0), pull.sum(axis=0)) if free else np.zeros(9)
                left = self.weighed(self.residuals(trial := moved(state, step, own - coupling @ step)))
                if (lower := np.sum(left**2)) <= cost * (1 + 1e-12) + 1e-18:
                    state, residuals, damping = trial, left, damping / 10
                    break
                damping = max(10 * damping, 1e-6)
            else:
                return state, bool(np.isfinite(cost))
            if cost - lower < 1e-8 * cost + 1e-18:
                return state, True
        return state, False


def _without_poses(normal: Array, gradient: Array) -> tuple[Array, Array, Array, Array]:
    """Each view's equations for the intrinsics, by Schur's complement, and what gives its pose's step from theirs."""
    try:
        solved = np.linalg.solve(normal[:, 9:, 9:] + HELD, np.dstack([normal[:, 9:, :9], gradient[:, 9:]]))
    except np.linalg.LinAlgError:
        raise inputs.Undetermined("The corners of a view do not determine the board's pose.") from None
    left = np.dstack([normal[:, :9, :9], gradient[:, :9]]) - normal[:, :9, 9:] @ solved
    return left[:, :, :9], left[:, :, 9], solved[:, :, :9], solved[:, :, 9]
