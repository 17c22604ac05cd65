"""The fits against NIST's certified values and against OpenCV's calibration. It needs SNELLEN_DATA."""

import os
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "support"))

import nist
import opencv_calibration


def certified(folder):
    digits = {name: nist.digits(folder, name) for name in nist.MODELS}
    short = {name: np.round(pair, 1).tolist() for name, pair in digits.items() if pair[0] < 6 or pair[1] < 4}
    print(
        f"NIST: {len(digits) - len(short)} of {len(digits)} reach 6 and 4 digits (target 26). Short: {short}"
    )
    print(f"    Fewest digits in a parameter: {min(pair[0] for pair in digits.values()):.1f}")


def calibration(folder):
    for side in ("left", "right"):
        fit, value, deviations, error = opencv_calibration.compare_with_opencv(folder, side)
        print(
            f"Calibration, {side}: fx {fit.value[0]:.3f} ± {np.sqrt(fit.covariance[0, 0]):.3f}, error {error:.3f} px. "
            f"Parameters within {np.abs((fit.value - value) / deviations).max():.0e} σ of OpenCV's, and "
            f"standard deviations {np.mean(np.sqrt(np.diag(fit.covariance)) / deviations):.1f} times as large."
        )


if __name__ == "__main__":
    certified(Path(os.environ["SNELLEN_DATA"]))
    calibration(Path(os.environ["SNELLEN_DATA"]))
