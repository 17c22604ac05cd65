"""One noise trial (add noise, find 1,000 Harris corners, associate them) against an expert OpenCV script."""

import cv2
import numpy as np
from scipy.spatial import cKDTree
from timing import race, restart_fairly, show

import snellen
from snellen import data, stats

SIGMA, POINTS, RADIUS = 5.0, 1000, 3.0


def compare(name):
    photo = data.photographs().load(name)
    image = snellen.Image(np.pad(photo.pixels, ((0, 480), (0, 640)), "symmetric")[:480, :640].copy())
    harris, rng = snellen.load(f"harris,max_points={POINTS}"), np.random.default_rng(0)
    reference = harris.detect(image.convert(harris.traits)).xy

    def ours():
        found = harris.detect(data.add_noise(image, SIGMA, rng).convert(harris.traits))
        stats.associate(reference, found.xy, RADIUS)
        return len(found)

    def corners(pixels, quality):
        return cv2.goodFeaturesToTrack(pixels, POINTS, quality, 0, useHarrisDetector=True).reshape(-1, 2)

    # The peer gets the strictest threshold that still gives it its points, and builds its tree once.
    quality = next(q for q in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7) if len(corners(image.pixels, q)) == POINTS)
    tree, noise = cKDTree(corners(image.pixels, quality)), np.empty(image.pixels.shape, np.int16)

    def expert():
        cv2.randn(noise, 0, SIGMA)
        found = corners(cv2.add(image.pixels, noise, dtype=cv2.CV_8U), quality)
        tree.query(found, distance_upper_bound=RADIUS)
        return len(found)

    assert ours() == expert() == POINTS
    show(f"noise trial, {name}", race({"snellen": ours, "expert OpenCV script": expert}, calls=20), 2.5)


if __name__ == "__main__":
    restart_fairly()
    for photograph in ("motorcycle_left.png", "camera.png", "gravel.png"):
        compare(photograph)
