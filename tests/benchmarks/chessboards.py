"""Calibration from corner-fit's points against cornerSubPix's, on the real chessboards of opencv-calib."""

import os
from pathlib import Path

import cv2
import numpy as np

import snellen

BOARD = (9, 6)
CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-4)


def reprojection_error(views, size):
    grid = np.zeros((BOARD[0] * BOARD[1], 3), np.float32)
    grid[:, :2] = 25 * np.mgrid[: BOARD[0], : BOARD[1]].T.reshape(-1, 2)
    return cv2.calibrateCamera([grid] * len(views), [np.float32(v) for v in views], size, None, None)[0]


def compare(folder, camera):
    images = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(folder.glob(f"{camera}??.jpg"))]
    rough = [cv2.findChessboardCorners(image, BOARD)[1].reshape(-1, 2) for image in images]

    def error(refine):
        return reprojection_error(list(map(refine, images, rough)), images[0].shape[::-1])

    peer = {
        half: error(
            lambda image, xy, half=half: cv2.cornerSubPix(image, xy.copy(), (half, half), (-1, -1), CRITERIA)
        )
        for half in range(2, 12)
    }
    best = min(peer, key=peer.get)
    print(f"{camera}, {len(images)} boards: cornerSubPix {peer[best]:.4f} px at its best half-width, {best}")
    for window in 11, 15, 21:
        fit = snellen.load(f"corner-fit,window={window}")

        def nearest(image, xy, fit=fit):
            found = fit.detect(image).xy
            return found[np.linalg.norm(found - xy[:, None], axis=2).argmin(axis=1)]

        refined, detected = error(lambda image, xy, fit=fit: fit.refine(image, xy).xy), error(nearest)
        print(
            f"    corner-fit, window {window}: refine {refined:.4f} px ({refined / peer[best] - 1:+.1%}), "
            f"detect {detected:.4f} px ({detected / peer[best] - 1:+.1%}); target -8%"
        )


if __name__ == "__main__":
    for side in "left", "right":
        compare(Path(os.environ["SNELLEN_DATA"]) / "opencv-calib", side)
