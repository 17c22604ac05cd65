"""Our detectors against OpenCV's, on 640×480 photographs, with the same outputs asked of both."""

import functools

import cv2
import numpy as np
from timing import race, restart_fairly, show

import snellen
from snellen import data

POINTS = 1000


def calls(image, *names):
    """Each detector, ready to be called on the image in the form that it asks for."""
    ready = {}
    for name in names:
        detector = snellen.load(name)
        ready[name] = functools.partial(detector.detect, image.convert(detector.traits))
    return ready


def compare(name):
    photo = data.photographs().load(name)
    image = snellen.Image(np.pad(photo.pixels, ((0, 480), (0, 640)), "symmetric")[:480, :640].copy())
    pixels, floats = image.pixels, image.convert(snellen.Traits())

    def corners(quality):
        return cv2.goodFeaturesToTrack(pixels, POINTS, quality, 0, useHarrisDetector=True)

    # The peer gets the strictest threshold that still gives it its points.
    qualities = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7)
    quality = next(q for q in qualities if len(corners(q)) == POINTS)
    harris = calls(image, "harris") | {"goodFeaturesToTrack": lambda: corners(quality)}
    harris["harris, from uint8"] = functools.partial(snellen.load("harris").detect, pixels)
    show(f"{name}, Harris", race(harris, 9, 10), 2)

    peers = (calls(image, f"opencv-subpix,quality={q}") for q in qualities)
    peer = next(p for p in peers if len(next(iter(p.values()))()) == POINTS)
    show(f"{name}, {POINTS} sub-pixel corners", race(calls(image, "corner-fit") | peer, 7), "0.33")

    canny = snellen.load("canny")
    low, high = (8 * 255 * threshold for threshold in (canny.low, canny.high))
    maps = {
        "canny": lambda: canny.edge_map(floats),
        "GaussianBlur, Canny": lambda: cv2.Canny(
            cv2.GaussianBlur(pixels, (0, 0), 2), low, high, L2gradient=True
        ),
        "canny, from uint8": lambda: canny.edge_map(pixels),
    }
    counts = ", ".join(str(np.count_nonzero(call())) for call in maps.values())
    show(f"{name}, edge map ({counts} pixels)", race(maps, 9, 10), 1.5)
    points = calls(image, "canny,errors=false", "opencv-canny", "canny")
    show(f"{name}, edge points with score and orientation", race(points, 9, 5), 1.5)


if __name__ == "__main__":
    restart_fairly()
    for photograph in ("motorcycle_left.png", "camera.png", "gravel.png"):
        compare(photograph)
