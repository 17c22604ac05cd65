"""Whole targets: blob-fit beside findCirclesGrid on drawn dots, and calibrations of the real boards of opencv-calib.

mrcal is run by the Python that $MRCAL_PYTHON names, such as Debian's /usr/bin/python3 with python3-mrcal.
"""

import json
import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import snellen
from snellen import data, stats

BOARD = 25.0 * np.array([(x, y) for y in range(6) for x in range(9)])
MRCAL = """
import json, sys, mrcal, numpy as np
def solve(xy, start):
    n, seen = len(xy), np.concatenate([xy, np.ones((len(xy), 54, 1))], axis=2).reshape(-1, 6, 9, 3)
    given = dict(
        intrinsics=np.array([start[0]]), extrinsics_rt_fromref=np.zeros((0, 6)), frames_rt_toref=start[1].copy(),
        points=None, observations_board=seen, observations_point=None, indices_point_camintrinsics_camextrinsics=None,
        indices_frame_camintrinsics_camextrinsics=np.array([(i, 0, -1) for i in range(n)], np.int32),
        lensmodel="LENSMODEL_OPENCV5", imagersizes=np.array([[640, 480]], np.int32), calobject_warp=np.zeros(2),
        calibration_object_spacing=25.0, do_optimize_calobject_warp=True, do_apply_outlier_rejection=True,
        do_apply_regularization=True, verbose=False,
    )
    left = mrcal.optimize(**given)["x"][: n * 108].reshape(-1, 2)[seen[..., 2].ravel() > 0]
    slopes = mrcal.optimizer_callback(**given, no_factorization=True)[2].toarray()
    inverse, scale = np.linalg.inv(slopes.T @ slopes), np.ones(slopes.shape[1])
    mrcal.unpack_state(scale, **given)
    errors = np.sqrt(np.diag(inverse) * np.sum(left**2) / (left.size - len(scale))) * scale
    return given["intrinsics"][0], errors[:9], np.sqrt(2 * np.mean(left**2)), n * 54 - len(left)
xy, intrinsics, poses = map(np.array, json.load(sys.stdin))
without = [solve(np.delete(xy, i, 0), (intrinsics, np.delete(poses, i, 0)))[0].tolist() for i in range(len(xy))]
value, errors, rms, outliers = solve(xy, (intrinsics, poses))
print(json.dumps([value.tolist(), errors.tolist(), rms, outliers, without]))
"""


def dots():
    names, target = (
        ("opencv-circles", "blob-fit", "blob-fit,detector=opencv-circles"),
        data.flat_target("dots 7x6"),
    )
    for degrees in 0, 25, 45:
        errors, pulls = {name: [] for name in names}, {name: [] for name in names[1:]}
        for seed in range(100, 112):
            rng = np.random.default_rng(seed)
            view = data.TargetView.draw(target, data.draw_lens(rng), rng, np.radians(degrees))
            image = data.add_noise(view.render(data.Optics.draw(rng), rng, shading=0.3), 2, rng).pixels
            for name in names:
                found = snellen.load(name).detect(image)
                if len(found):
                    found = found.take(KDTree(found.xy).query(view.xy)[1])
                    errors[name] += list(found.xy - view.xy)
                    if name in pulls:
                        pulls[name].append(stats.standardise(found.xy - view.xy, found.covariance))
        rms = {name: np.sqrt(2 * np.mean(np.square(own))) for name, own in errors.items()}
        print(f"tilt {degrees}°: findCirclesGrid {rms[names[0]]:.4f} px")
        for name, own in pulls.items():
            print(
                f"  {name}, {len(own)} of 12 grids: {rms[name]:.4f} px ({rms[name] / rms[names[0]]:.2f}; target 0.5), "
                f"error scale {stats.error_scale(own).value:.2f}"
            )


def report(name, value, errors, rms, outliers, without):
    ratios = errors / np.sqrt((len(without) - 1) * np.var(without, axis=0))
    print(
        f"  {name}: {rms:.3f} px without {outliers} outliers; fx {value[0]:.1f} ± {errors[0]:.2f}, cy {value[3]:.1f} "
        f"± {errors[3]:.2f}; stated ÷ left-out deviations {ratios.mean():.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
    )


def calibrate(views, **choices):
    return stats.calibrate_camera(
        np.vstack([np.column_stack([np.full(54, i), BOARD, xy]) for i, xy in enumerate(views)]), **choices
    )


def boards(side):
    finder = snellen.load("corner-fit,detector=opencv-chessboard")
    paths = sorted(Path(os.environ["SNELLEN_DATA"], "opencv-calib").glob(f"{side}*.jpg"))
    views = np.array([finder.detect(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)).xy for path in paths])
    fit, without = calibrate(views), [calibrate(np.delete(views, i, 0)).value for i in range(len(views))]
    print(
        f"{side}: with no corner left out, {calibrate(views, reject=False).reprojection_error:.3f} px (target 0.09)"
    )
    report(
        "Snellen",
        fit.value,
        np.sqrt(np.diag(fit.covariance)),
        fit.reprojection_error,
        fit.outliers.sum(),
        without,
    )
    if python := os.environ.get("MRCAL_PYTHON"):
        start = calibrate(views, board="flat")
        poses = np.hstack([Rotation.from_matrix(start.rotations).as_rotvec(), start.translations])
        given = json.dumps([views.tolist(), start.value.tolist(), poses.tolist()])
        answer = subprocess.run(
            [python, "-I", "-c", MRCAL], input=given, text=True, stdout=subprocess.PIPE, check=True
        )
        report("mrcal", *map(np.array, json.loads(answer.stdout)))


if __name__ == "__main__":
    dots()
    boards("left")
    boards("right")
