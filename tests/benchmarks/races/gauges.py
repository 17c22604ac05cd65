"""Our gauges, each on several drawn parts in turn. Ours state a variance, and their peers do not."""

import cv2
import numpy as np
from scipy import special
from skimage import filters, measure

import snellen
from races import Race, row

CASES = 5


def against(name, part, distance, label, peer):
    """``distance`` takes x and y to how far they are from the part's middle, and ``peer`` outlines to its size."""

    @row(name, f"{part} in 176×144", f"scikit-image `find_contours`, OpenCV {label}")
    def race(scale):
        ours, rng, zoom = snellen.load(name), np.random.default_rng(2027), scale**0.5
        y, x = np.ogrid[-72 * zoom : 72 * zoom, -88 * zoom : 88 * zoom]
        sizes = rng.uniform(40, 60, CASES) * zoom
        scenes = [0.2 + 0.6 * special.ndtr(size / 2 - distance(x, y)) for size in sizes]
        images = rng.normal(scenes, 2 / 255).astype(np.float32)
        return Race(
            lambda: [ours.measure(image).value.item() for image in images],
            lambda: [peer(*outlines(image)) for image in images],
            lambda readings: f"{np.sqrt(np.mean((readings - sizes) ** 2)):.2g} px",
            each=CASES,
        )


def outlines(image):
    return [own.astype(np.float32) for own in measure.find_contours(image, filters.threshold_isodata(image))]


def width(one, other):
    along, through = cv2.fitLine(one, cv2.DIST_L2, 0, 0.01, 0.01).reshape(2, 2)
    return abs(np.linalg.det([along, other.mean(axis=0) - through]))


against("caliper", "a bar", lambda x, y: np.abs(0.96 * x + 0.28 * y), "`fitLine`", width)
against("circle-gauge", "a disc", np.hypot, "`fitEllipse`", lambda rim: np.mean(cv2.fitEllipse(rim)[1]))
