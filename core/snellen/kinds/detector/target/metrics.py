"""What is measured of a finder of whole targets."""

import functools
import math

from attrs import frozen

from snellen import Array, stats, study
from snellen.stats.intervals.paired import Gap


@frozen
class _OneErrorEach(study.Rms):
    """Single errors may be small and alike by luck, so the upper end is at least that of heavy-tailed ones."""

    def interval(self, totals: Array, sizes: Array) -> stats.Interval:
        value, low, high, n = super().interval(totals, sizes)
        if n > 1:  # the squares' relative variance is taken as 8, where that of Gaussian errors is 2
            high = max(high, value * math.exp(Gap(0, math.sqrt(8 / n), n).critical(0.025) / 2))
        return stats.Interval(value, low, high, n)


_error = functools.partial(
    study.Metric, better="lower", margin=0.05, relative=True, pool=study.Rms(), where_found=True
)
_single = functools.partial(_error, pool=_OneErrorEach())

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
ROTATION_ERROR = _single("rotation_error", "RMS error of the target's rotation, with the lens known.", "rad")
TRANSLATION_ERROR = _single(
    "translation_error", "RMS error of the target's place, for each metre of its distance.", "mm/m"
)
FOCAL_ERROR = _single("focal_error", "RMS error of the focal length that is calibrated from six views.", "px")
CENTRE_ERROR = _single("centre_error", "RMS error of the principal point from those six views.", "px")
