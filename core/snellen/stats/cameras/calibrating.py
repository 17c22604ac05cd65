"""A camera's calibration from a board that may be bent or misprinted, and from corners that may be wrong."""

import math
from typing import Literal

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike
from scipy import linalg, special

from snellen.contracts.arrays import Array
from snellen.contracts.errors import unknown
from snellen.stats import inputs
from snellen.stats.cameras.board_calibration import INTRINSICS, BoardViews, State
from snellen.stats.cameras.board_shape import ShapedBoard, shape_to_fit

Board = Literal["auto", "flat"]

_FALSE_OUTLIER = 0.01  # the chance that a calibration with Gaussian errors loses any corner
_SOFT_ROUNDS, _MOST_ROUNDS = 4, 14
_MEDIAN_SQUARE = 2 * math.log(2)  # of a residual's length, at unit noise
_FEWEST_LEFT_OUT, _FALSE_DISCORD = 4, 0.001  # views, and the chance that sound ones are said to disagree
_EXACT = 1e-4  # px; smaller residuals are rounding


@frozen(eq=False)
class CameraFit:
    """The nine ``INTRINSICS``, and their covariance with every pose, and any shape of the board, unknown.

    Attributes:
        value, covariance: (9,) and (9, 9), for OpenCV's fx, fy, cx, cy, k1, k2, p1, p2 and k3.
        rotations, translations: (V, 3, 3) and (V, 3), from the board to the camera, by rising view number.
            They mean nothing for a view whose corners are all outliers.
        residuals: (N, 2) measured less projected, in pixels.
        sigma: The noise of each coordinate, as given or estimated; with covariances, the factor on their errors.
        outliers: (N,) whether each corner was left out.
        board: (N, 3) each corner's place on the board, as fitted or, for a flat board, as given.
    """

    value: Array
    covariance: Array
    rotations: Array
    translations: Array
    residuals: Array
    sigma: float
    outliers: Array
    board: Array

    @property
    def reprojection_error(self) -> float:
        """The RMS distance between measured and projected corners, without the outliers."""
        return math.sqrt(2 * np.mean(self.residuals[~self.outliers] ** 2))


def calibrate_camera(
    corners: ArrayLike,
    sigma: float | None = None,
    *,
    covariances: ArrayLike | None = None,
    board: Board = "auto",
    reject: bool = True,
) -> CameraFit:
    """Focal lengths, principal point and lens distortion from two or more views of a board.

    With ``board="flat", reject=False`` its values are those of OpenCV's ``calibrateCamera``. If the views
    disagree beyond their noise, the covariance is raised to that of leaving out one at a time.

    Args:
        corners: Rows of (view, X, Y, x, y): a number that names the view, the corner's nominal place on the
            board in any unit, and its measured place in the image.
        sigma: The noise of each coordinate. Without it, that is estimated from the residuals.
        covariances: (N, 2, 2) each corner's error, in px², by which it is weighed. ``sigma`` is then a
            factor on those errors.
        board: ``"auto"`` fits the board's true shape too, if the residuals show that it is bent or misprinted.
        reject: Whether to leave out the corners whose residuals are too long for chance.

    Returns:
        A :class:`CameraFit`, whose ``value`` is OpenCV's fx, fy, cx, cy, k1, k2, p1, p2 and k3.

    Raises:
        Undetermined: If the views are too few or too much alike.
    """
    if board not in ("auto", "flat"):
        raise unknown("board", board, ("auto", "flat"))
    views = BoardViews(corners, covariances)
    if len(views.slices) < 2 or views.pixels.size <= len(INTRINSICS) + 6 * len(views.slices):
        raise inputs.Undetermined("Calibration needs 2 views or more, and more coordinates than unknowns.")
    noise = None if sigma is None else float(inputs.positive(sigma, "sigma"))
    least = noise or _EXACT * float(np.median(np.abs(views.whitening).max(axis=(1, 2))))
    model: BoardViews | ShapedBoard = views
    if reject:
        views.screen()
    state, converged = _settle(views, views, views.first_poses(views.first_intrinsics()), least, reject)
    while board == "auto" and (shaped := shape_to_fit(views, model, state, least)):
        model = shaped
        state, converged = _settle(views, model, state, least, reject)
    outliers, information = views.weights < 1, model.information(state)
    spare = 2 * np.count_nonzero(~outliers) - model.unknowns
    size = np.sqrt(np.maximum(np.diag(information), 1e-100))
    scaled = information / np.outer(size, size)
    if not (converged and spare > 0 and np.isfinite(scaled).all() and np.linalg.eigvalsh(scaled)[0] > 1e-11):
        raise inputs.Undetermined(
            "The views do not determine the camera: tilt the board, and check the corners."
        )
    seen = math.sqrt(np.sum(views.weighed(views.residuals(state))[~outliers] ** 2) / spare)
    covariance = np.linalg.inv(scaled) / np.outer(size, size) * (noise := noise or seen) ** 2
    if len(views.slices) >= _FEWEST_LEFT_OUT:
        covariance = _widened(covariance, model, state, max(seen, least))
    back = views.original_order
    return CameraFit(
        state.intrinsics,
        (covariance + covariance.T) / 2,
        state.rotations,
        state.translations,
        views.residuals(state)[back],
        noise,
        outliers[back],
        state.points[back],
    )


def _settle(
    views: BoardViews, model: BoardViews | ShapedBoard, state: State, least: float, reject: bool
) -> tuple[State, bool]:
    """Adjust and, to ``reject``, weigh the corners anew until the outliers stay the same.

    A gross outlier drags its whole view along, so Cauchy's weights come before any corner is left out.
    """
    gate = 2 * math.log(len(views.pixels) / _FALSE_OUTLIER)
    state, converged = model.adjust(state)
    for turn in range(_MOST_ROUNDS * reject):
        squares = np.sum(np.einsum("nij,nj->ni", views.whitening, views.residuals(state)) ** 2, axis=1)
        shrunk = max(1 - model.unknowns / views.pixels.size, 0.1)  # by the fit
        squares /= max(np.median(squares) / _MEDIAN_SQUARE / shrunk, least**2)
        agreeing = np.bincount(views.view, squares <= gate)
        lost = agreeing < np.maximum(4, np.bincount(views.view) / 4)  # so few agree with any pose, by luck
        weights = 1.0 * ((squares <= gate) & ~lost[views.view])
        if np.array_equal(weights, views.weights):
            break
        soft = turn < _SOFT_ROUNDS and (squares[views.weights > 0] > 4 * gate).any()
        views.weights = (views.weights > 0) / (1 + squares / 4) if soft else weights
        state, converged = model.adjust(state)
    return state, converged


def _widened(covariance: Array, model: BoardViews | ShapedBoard, state: State, noise: float) -> Array:
    """The covariance, raised to the jackknife's over views if these disagree by more than their noise allows.

    A board that flexes in the hand, or a rolling shutter, moves a whole view's corners together. The residuals
    then stay small, and only leaving that view out shows how much it moved the camera.
    """
    count, normal = len(INTRINSICS), model.equations(state)[0]
    unit = np.eye(len(normal), count)
    whole, shifts, discord = np.linalg.solve(normal, unit)[:count], [], 0.0
    for own, pull in model.by_view(state):
        if not own.any():  # it was left out
            continue
        try:
            factor = linalg.cho_factor(normal - own, check_finite=False)
        except np.linalg.LinAlgError:  # the other views cannot do without it
            continue
        solved = linalg.cho_solve(factor, np.column_stack([unit, pull]), check_finite=False)[:count]
        shifts.append(shift := solved[:, count])
        # By chance alone, the shift's covariance is what the fit's own gains without that view.
        discord += shift @ np.linalg.solve(solved[:, :count] - (1 - 1e-6) * whole, shift) / noise**2
    if len(shifts) < 2 or special.chdtrc(count * len(shifts), discord) > _FALSE_DISCORD:
        return covariance
    jackknife = np.cov(shifts, rowvar=False, bias=True) * (len(shifts) - 1)
    factors, axes = linalg.eigh(jackknife, covariance)
    axes = covariance @ axes
    # A few views cannot span every direction, so none is widened by less than their mean discord.
    return np.asarray(axes * np.maximum(factors, discord / count / len(shifts)) @ axes.T)
