"""The fits against NIST's certified values and against their peers. It needs SNELLEN_DATA and OpenCV."""

import os
import sys
from pathlib import Path

import numpy as np
import timing

sys.path.append(str(Path(__file__).parents[1] / "support"))

import nist
import opencv_calibration

from snellen.data import problems
from snellen_contrib.estimators.opencv_homography import FindHomography
from snellen_contrib.estimators.skimage_ransac import Ransac
from snellen_plugins.estimators.two_view import HomographyFit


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
            f"standard deviations within {np.abs(np.sqrt(np.diag(fit.covariance)) / deviations - 1).max():.0e}."
        )
    views = opencv_calibration.corners(folder, "left")
    contenders = {
        "snellen": lambda: opencv_calibration.by_snellen(views),
        "OpenCV": lambda: opencv_calibration.by_opencv(views),
    }
    timing.show("Calibration from 13 views", timing.race(contenders, rounds=7))


def homography():
    rng, problem = np.random.default_rng(0), problems.Homography()
    clean = [problem.draw(rng).measurements for _ in range(100)]
    noisy = [
        np.vstack([rng.uniform(0, [640, 480] * 2, (30, 4)), rng.normal(pairs[30:], 1)]) for pairs in clean
    ]
    estimators = {
        "snellen": HomographyFit(),
        "OpenCV RANSAC": FindHomography(),
        "OpenCV MAGSAC": FindHomography("magsac"),
        "scikit-image": Ransac(),
    }
    times = timing.race(
        {n: lambda e=e: [e.estimate(p, 1) for p in noisy[:20]] for n, e in estimators.items()}, 3
    )
    timing.show(
        "Homography from 100 pairs, 30 of them wrong", {name: time / 20 for name, time in times.items()}
    )
    for name, estimator in estimators.items():
        errors = [
            problem.residuals(c, estimator.estimate(n, 1).value) for c, n in zip(clean, noisy, strict=True)
        ]
        print(f"    {name}: RMS transfer error {np.sqrt(2 * np.mean(np.square(errors))):.3f} px")


if __name__ == "__main__":
    timing.restart_fairly()
    certified(Path(os.environ["SNELLEN_DATA"]))
    calibration(Path(os.environ["SNELLEN_DATA"]))
    homography()
