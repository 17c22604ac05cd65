"""The method of scikit-image's ``blob_log``, ``blob_dog`` and ``blob_doh``, in a small share of their time.

Those spend it on weighing overlaps pair by pair in Python, and on scipy's filters. Here the responses, the
peaks and the rule for overlaps are the same. A blob that is covered only by one that is pruned itself stays or
goes by the order in which pairs are met. That is a set's hash order there, and a seeded shuffle here.
"""

import math

import numpy as np
from scipy.spatial import KDTree
from skimage import feature

from snellen import Array, stats

_RATIO, _LEVELS, _OVERLAP = 1.6, 10, 0.5  # scikit-image's defaults


def search(image: Array, method: str, least: float, most: float, threshold: float, dark: bool) -> list[Array]:
    """(N, 3) rows, columns and sigmas: those of the image and then, if ``dark``, those of 1 − image."""
    if method == "dog":
        sigmas = least * _RATIO ** np.arange(int(math.log(most / least) / math.log(_RATIO) + 1) + 1)
    else:
        sigmas = np.linspace(least, most, _LEVELS)
    if method != "doh":
        sigmas = sigmas.astype(np.float32)
    cubes = [_responses(image, method, sigmas)]
    if dark:  # the filters are linear
        cubes.append(_responses(np.ones((1, 1), np.float32), method, sigmas) - cubes[0])
    return [_pruned(_peaks(cube, sigmas, threshold)) for cube in cubes]


def _responses(image: Array, method: str, sigmas: Array) -> Array:
    if method == "doh":
        return np.array([feature.hessian_matrix_det(image, sigma) for sigma in sigmas])
    if method == "dog":
        return np.diff([stats.gaussian_filter(image, sigma) for sigma in sigmas], axis=0) / (1 - _RATIO)
    return np.array(
        [
            -(s**2) * (stats.gaussian_filter(image, s, (2, 0)) + stats.gaussian_filter(image, s, (0, 2)))
            for s in sigmas
        ]
    )


def _peaks(cube: Array, sigmas: Array, threshold: float) -> Array:
    """The maxima over position and scale, strongest first."""
    highest = cube
    for axis in range(3):
        lines = np.moveaxis(highest, axis, 0)
        wider = lines.copy(order="K")
        np.maximum(lines[1:], lines[:-1], out=wider[1:])
        np.maximum(wider[:-1], lines[1:], out=wider[:-1])
        highest = np.moveaxis(wider, 0, axis)
    places = np.flatnonzero((cube == highest) & (cube > max(threshold, cube.min())))
    level, row, column = np.unravel_index(places, cube.shape)
    order = np.lexsort((level, column, row, -cube.ravel()[places]))
    return np.column_stack([row, column, sigmas[level]])[order]


def _pruned(blobs: Array) -> Array:
    """Without the smaller of two discs that share over half its area."""
    if len(blobs) < 2:
        return blobs
    radii = math.sqrt(2) * blobs[:, 2]
    one, other = KDTree(blobs[:, :2]).query_pairs(radii.max(), output_type="ndarray").T
    small, large = np.where(radii[one] > radii[other], [other, one], [one, other])
    places = blobs[:, 0] + 1j * blobs[:, 1]
    gaps = np.abs(places[small] - places[large])
    near = gaps < radii[large]  # any further out, under half of the smaller lies inside
    small, large, gaps = small[near], large[near], np.maximum(gaps[near], 1e-9)

    def segment(own: Array, across: Array) -> Array:
        angle = np.arccos(np.clip((gaps**2 + own**2 - across**2) / (2 * gaps * own), -1, 1))
        return np.asarray(own**2 * (angle - np.sin(2 * angle) / 2))

    shared = segment(radii[small], radii[large]) + segment(radii[large], radii[small])
    covered = np.random.default_rng(0).permutation(
        np.flatnonzero(shared > _OVERLAP * math.pi * radii[small] ** 2)
    )
    kept = [True] * len(blobs)
    for loser, winner in zip(small[covered].tolist(), large[covered].tolist(), strict=True):
        kept[loser] = kept[loser] and not kept[winner]
    return np.asarray(blobs[kept])
