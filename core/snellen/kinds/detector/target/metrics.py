"""What is measured of a finder of whole targets."""

import functools

from snellen import study

_error = functools.partial(
    study.Metric, better="lower", margin=0.05, relative=True, pool=study.Rms(), where_found=True
)

TARGET_RATE = study.Metric(
    "target_rate",
    "Share of the images in which the target is found.",
    "fraction",
    "higher",
    0.02,
    pool=study.Rate(),
).known_as("Targets found", "in $scenes images")
MISS_RATE = study.Metric(
    "miss_rate", "Share of the target's points not found.", "fraction", "lower", 0.02, pool=study.Rate()
)
RMS_ERROR = _error("rms_error", "RMS distance from the truth, over the targets found.", "px").known_as(
    "Position error", "of a drawn target's points"
)
REPROJECTION_ERROR = _error(
    "reprojection_error", "RMS distance of the points from a calibration that takes the board as flat.", "px"
).known_as("Reprojection error", "after calibrating from your photographs")
FITTED_BOARD_ERROR = _error(
    "fitted_board_error", "The reprojection error once the board's true shape is fitted too.", "px"
)
ROTATION_ERROR = _error("rotation_error", "RMS error of the target's rotation, with the lens known.", "rad")
TRANSLATION_ERROR = _error(
    "translation_error", "RMS error of the target's place, for each metre of its distance.", "mm/m"
)
FOCAL_ERROR = _error("focal_error", "RMS error of the focal length that is calibrated from six views.", "px")
CENTRE_ERROR = _error("centre_error", "RMS error of the principal point from those six views.", "px")
