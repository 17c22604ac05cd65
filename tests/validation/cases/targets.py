"""Calibration from imperfect boards, and what the study of whole targets says of photographs."""

import numpy as np
from framework import Covers, Happens, case
from simulated_boards import BOARD, CAMERA, board_rows

from snellen import stats
from snellen.kinds.detector.target import cameras, metrics

GROUP = "Whole targets"


@case(GROUP, short=1, board=("flat", "bent", "misprinted", "flexing", "with outliers"))
def calibration(rng, board):
    shifts = {
        "bent": np.outer(1e-4 * (BOARD[:, 0] - 100) * (BOARD[:, 1] + 50), [0, 0, 1]),
        "misprinted": rng.normal(0, 0.1, (len(BOARD), 3)),
    }
    rows = board_rows(rng, 12, shifts=shifts.get(board, 0.0), flex=0.4 * (board == "flexing"))
    if board == "with outliers":
        rows[:, 3:] += (rng.random((len(rows), 1)) < 0.03) * rng.normal(0, 5, (len(rows), 2))
    fit = stats.calibrate_camera(rows)
    for index, name in (0, "fx"), (2, "cx"), (4, "k1"):
        value, reach = fit.value[index], 1.96 * fit.covariance[index, index] ** 0.5
        interval = stats.Interval(value, value - reach, value + reach, 12)
        yield Covers(f"`calibrate_camera`, imperfect boards: {name} ± 1.96σ", interval, CAMERA[index])


@case(GROUP, short=1, views=(6, 13))
def one_camera(rng, views):
    """Each view has its own noise, of mean square 0.01, and its share of the fit's parameters takes some away."""
    noise = np.repeat(0.1 * np.sqrt(rng.gamma(6, 1 / 6, views)), len(BOARD))[:, None]
    points = board_rows(rng, views, noise)[:, 1:].reshape(views, -1, 4)
    boards = [cameras.Board(str(i), f"{'ab'[i % 2]}{i}.png", (640, 480), own) for i, own in enumerate(points)]
    found = cameras.by_camera(boards)
    yield Happens("one camera is taken for two", len(found) > 1, at_most=0.02)
    squares = [np.sum(left**2) for own in found for left in own.residuals]
    figure = metrics.REPROJECTION_ERROR.over(range(views), squares, len(BOARD))
    yield Covers("`reprojection_error`", figure, np.sqrt(0.02 * (1 - (6 + 9 / views) / (2 * len(BOARD)))))
