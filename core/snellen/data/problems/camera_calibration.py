"""Chessboard corners seen by a 640×480 camera with a distorting lens."""

import numpy as np
from attrs import frozen
from scipy.spatial.transform import Rotation

from snellen.contracts.arrays import Array
from snellen.contracts.problems import Instance
from snellen.data.imaging.geometry import inside
from snellen.stats.cameras.board_calibration import INTRINSICS, BoardViews, project_points

_SIZE = (640, 480)
_BOARD = 25.0 * np.array([(x, y) for y in range(6) for x in range(9)])  # mm


@frozen
class Calibration:
    """Rows (view, X, Y, x, y): a corner's exact place on a 9×6 board, in mm, and its place in the image.

    The parameters are OpenCV's, in its order. The board's poses are unknown too, but are not scored.

    ``views`` is the number of views of the board.
    """

    views: int = 8

    name = "calibration"
    parameters = INTRINSICS
    units = ("px",) * 4 + ("",) * 5
    noise = 0.2
    exact = (0, 1, 2)

    def draw(self, rng: np.random.Generator) -> Instance:
        focal = rng.uniform(500, 600)
        middle = np.array([focal, focal, 320, 240, -0.15, 0.05, 0, 0, 0])
        truth = middle + rng.uniform(-1, 1, 9) * [3, 3, 20, 20, 0.1, 0.05, 0.002, 0.002, 0.02]
        centred = _BOARD - _BOARD.mean(axis=0)
        rows: list[Array] = []
        while len(rows) < self.views:
            turn = Rotation.from_rotvec(rng.uniform(-0.6, 0.6, 3)).as_matrix()
            place = rng.uniform(280, 450) * np.array([*rng.uniform(-0.3, 0.3, 2), 1])
            pixels = project_points(truth, centred @ turn[:, :2].T + place)
            if inside(pixels, _SIZE).all():
                rows.append(np.column_stack([np.full(len(_BOARD), len(rows)), _BOARD, pixels]))
        return Instance(np.vstack(rows), truth)

    def residuals(self, measurements: Array, value: Array) -> Array:
        """The reprojection errors at the best poses, enlarged by as much as fitting those shrinks them."""
        views = BoardViews(measurements)
        state = views.adjust(views.first_poses(value), free=False)[0]
        slopes = views.slopes(state)[:, :, 9:]
        leverage = np.vstack([np.linalg.qr(slopes[s].reshape(-1, 6))[0] ** 2 for s in views.slices]).sum(
            axis=1
        )
        return np.asarray(
            (views.residuals(state) / np.sqrt(1 - leverage.reshape(-1, 2)))[views.original_order]
        )

    def information(self, instance: Instance) -> Array:
        views = BoardViews(instance.measurements)
        return views.information(views.adjust(views.first_poses(instance.truth), free=False)[0])
