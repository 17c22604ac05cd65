"""Our operators' outputs, from float32 on both sides."""

import cv2
import numpy as np
from skimage import exposure

import snellen
from races import Race, row
from races.inputs import photograph


def against(name, label, peer):
    @row(name, "640×480", label)
    def race(scale):
        image, ours = photograph(scale) / np.float32(255), snellen.load(name)
        return Race(lambda: ours.apply(image), lambda: peer(image))


def blur(image):
    return cv2.GaussianBlur(image, (13, 13), 1.5, borderType=cv2.BORDER_REFLECT)


def slope(image, x, y):
    return cv2.Sobel(image, -1, x, y, ksize=1, scale=0.5)


def magnitude(image):
    return cv2.magnitude(slope(image, 1, 0), slope(image, 0, 1))


against("gaussian-blur", "OpenCV `GaussianBlur`", blur)
against("derivative", "OpenCV `Sobel`", lambda image: slope(image, 1, 0))
against("gradient-magnitude", "OpenCV `Sobel`, `magnitude`", magnitude)
against("chain", "OpenCV, the blur and then the magnitude", lambda image: magnitude(blur(image)))
against("square-root", "numpy", lambda image: np.sqrt(np.maximum(image, 0)))
against("anscombe", "numpy", lambda image: 2 * np.sqrt(np.maximum(255 * image, 0) + 3 / 8))
against("logarithm", "numpy", lambda image: np.log(np.maximum(image, 1e-5)))
against("equalise", "scikit-image `equalize_hist`", exposure.equalize_hist)
