"""Calibration from imperfect boards, and what the study of whole targets says of photographs."""

import numpy as np
from cases._draws import (
    difficulties,
    errors,
    exact_width,
)
from cases._points import names
from framework import Covers, Happens, case
from ranges import Odds, Whole
from simulated_boards import BOARD, CAMERA, board_rows

import snellen
from snellen import stats
from snellen.kinds.detector.target import cameras, drawn, metrics, real

FAMILY = "Whole targets"


@case(FAMILY, draws=5, views=Whole(6, 14), board=("flat", "bent", "misprinted", "flexing", "with outliers"))
def calibration(rng, views, board):
    shifts = {
        "bent": np.outer(1e-4 * (BOARD[:, 0] - 100) * (BOARD[:, 1] + 50), [0, 0, 1]),
        "misprinted": rng.normal(0, 0.1, (len(BOARD), 3)),
    }
    rows = board_rows(rng, views, shifts=shifts.get(board, 0.0), flex=0.4 * (board == "flexing"))
    if board == "with outliers":
        rows[:, 3:] += (rng.random((len(rows), 1)) < 0.03) * rng.normal(0, 5, (len(rows), 2))
    fit = stats.calibrate_camera(rows)
    for index, name in (0, "fx"), (2, "cx"), (4, "k1"):
        value, reach = fit.value[index], 1.96 * fit.covariance[index, index] ** 0.5
        interval = stats.Interval(value, value - reach, value + reach, views)
        yield Covers(f"`calibrate_camera`, imperfect boards: {name} ± 1.96σ", interval, CAMERA[index])


@case(FAMILY, draws=2, views=Whole(4, 14))
def one_camera(rng, spread, views):
    """Each view has its own noise, of mean square 0.01, and its share of the fit's parameters takes some away."""
    noise = np.repeat(0.1 * difficulties(rng, views, spread), len(BOARD))[:, None]
    points = board_rows(rng, views, noise)[:, 1:].reshape(views, -1, 4)
    boards = [cameras.Board(str(i), f"{'ab'[i % 2]}{i}.png", (640, 480), own) for i, own in enumerate(points)]
    found = cameras.by_camera(boards)
    yield Happens("one camera is taken for two", len(found) > 1, at_most=0.02)
    if found:
        figure = real._pooled(metrics.REPROJECTION_ERROR, found, [board.scene for board in boards])
        truth = np.sqrt(0.02 * (1 - (6 + 9 / views) / (2 * len(BOARD))))
        yield Covers("`reprojection_error`, `fitted_board_error`", figure, truth, log=True)


CONTEXT = snellen.Context(
    snellen.Subject("planted", "detector", traits=snellen.Traits(target="chessboard 9x6"))
)


@case(FAMILY, draws=12, rate=Odds(0.2, 0.995))
def drawn_targets(rng, scenes, spread, law, rate):
    """A target is found whole or not at all. Its pose, and a lens's calibration, give one error each."""
    found, hard = rng.random(scenes) < rate, 0.1 * difficulties(rng, scenes, spread)
    table = hard[:, None, None] * errors(rng, law, (scenes, len(BOARD), 2))
    seen = [drawn.Seen(own, own[: len(own) * hit], own) for own, hit in zip(table, found, strict=True)]
    share, missed, error = drawn._figures(CONTEXT, names(scenes), seen, {})
    yield Covers("`target_rate`", share, rate, oracle=exact_width(rate, scenes))
    yield Covers("`miss_rate`", missed, 1 - rate, oracle=exact_width(rate, scenes))
    yield Covers("`rms_error`", error, 0.1 * 2**0.5, log=True)
    single = metrics.FOCAL_ERROR.over(names(scenes), table[:, 0, 0] ** 2)
    yield Covers(
        "`focal_error`, `centre_error`, `rotation_error`, `translation_error`", single, 0.1, log=True
    )
