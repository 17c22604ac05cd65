"""A 9×6 board's corners in random views of a known camera."""

import numpy as np
from scipy.spatial.transform import Rotation

from snellen.stats.cameras.board_calibration import project_points

BOARD = 25.0 * np.array([(x, y) for y in range(6) for x in range(9)])
CAMERA = np.array([540, 542, 330, 240, -0.2, 0.05, 0, 0, 0])


def board_rows(rng, views=10, noise=0.1, shifts=0.0, flex=0.0, camera=CAMERA):
    """``shifts`` move the board's corners, and in each view its ends bend by about ``flex``, both in mm."""
    rows = []
    for view, turn in enumerate(Rotation.from_rotvec(rng.uniform(-0.6, 0.6, (views, 3))).as_matrix()):
        points = np.pad(BOARD - BOARD.mean(axis=0), ((0, 0), (0, 1))) + shifts
        points[:, 2] += flex * rng.normal() * (points[:, 0] / 100) ** 2
        pixels = project_points(camera, points @ turn.T + rng.normal([0, 0, 380], 35))
        rows.append(np.column_stack([np.full(len(BOARD), view), BOARD, pixels]))
    rows = np.vstack(rows)
    rows[:, 3:] += noise * rng.normal(size=(len(rows), 2))
    return rows
