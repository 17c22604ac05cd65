"""Gauges as users write them: a few lines that declare nothing."""

import numpy as np
from scipy import ndimage

import snellen


def diameter(image):
    return 2 * np.sqrt((image > 0.5).sum() / np.pi)


def dark_radius(image):
    return np.sqrt((image < 0.5).sum() / np.pi)


def diameter_mm(image):
    return 0.05 * diameter(image)


def half_millimetres(image):
    return 0.5 * diameter(image)


def diameter_of_bytes(image):
    return 2 * np.sqrt((image > 127).sum() / np.pi)


def two_pixels_large(image):
    return diameter(image) + 2


def overconfident(image):
    return snellen.Estimate(diameter(image), 1e-6)


def area(image):
    return (image > 0.5).sum()


def side_of_a_square(image):
    return np.sqrt(area(image))


def brightness(image):
    return image.mean()


def middle_row(image):
    inside = np.flatnonzero(image[len(image) // 2] > 0.5)
    return inside[-1] - inside[0] + 1


def steepest_points(image):
    slope = np.gradient(image.mean(axis=0))
    return abs(slope.argmin() - slope.argmax())


def widest_row(image):
    return (image > 0.5).sum(axis=1).max()


def rays_from_the_middle(image):
    y, x = np.indices(image.shape)
    rings = np.hypot(x - image.shape[1] / 2, y - image.shape[0] / 2).astype(int)
    profile = ndimage.mean(image, rings, np.arange(60))
    return 2 * np.abs(np.diff(profile)).argmax() + 2


def tilt_by_moments(image):
    y, x = np.nonzero(image > 0.5)
    (xx, xy), (_, yy) = np.cov(x, y)
    return -np.degrees(np.arctan2(2 * xy, xx - yy) / 2)


def lean_of_an_edge(image):
    x = np.abs(np.diff(image, axis=1)).argmax(axis=1)
    return np.arctan(np.polyfit(np.arange(len(x)), x, 1)[0])


def opening(image):
    y, x = np.nonzero((image > 0.5) & ndimage.binary_dilation(image <= 0.5))
    apex = np.median(x[y >= y.max() - 2])
    left, right = (np.arctan(np.polyfit(y[side], x[side], 1)[0]) for side in (x < apex, x > apex))
    return np.degrees(left - right)
