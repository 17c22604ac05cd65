"""OpenCV's sample chessboards, calibrated by Snellen and by OpenCV from the same corners."""

import functools

import numpy as np

from snellen import stats

BOARD = 25 * np.array([(x, y, 0) for y in range(6) for x in range(9)], np.float32)


@functools.cache
def corners(folder, side):
    import cv2

    found = []
    for path in sorted((folder / "opencv-calib").glob(f"{side}*.jpg")):
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        rough = cv2.findChessboardCorners(image, (9, 6))[1]
        found.append(cv2.cornerSubPix(image, rough, (5, 5), (-1, -1), (3, 30, 0.001)).reshape(-1, 2))
    return found


def by_snellen(views, **choices):
    rows = [np.column_stack([np.full(len(xy), view), BOARD[:, :2], xy]) for view, xy in enumerate(views)]
    return stats.calibrate_camera(np.vstack(rows), **choices)


def by_opencv(views):
    """The nine parameters, their standard deviations, and the reprojection error."""
    import cv2

    error, camera, lens, _, _, deviations, *_ = cv2.calibrateCameraExtended(
        [BOARD] * len(views), views, (640, 480), None, None
    )
    return np.array([*camera[[0, 1, 0, 1], [0, 1, 2, 2]], *lens.ravel()]), deviations.ravel()[:9], error


def compare_with_opencv(folder, side):
    views = corners(folder, side)
    return by_snellen(views, board="flat", reject=False), *by_opencv(views)
