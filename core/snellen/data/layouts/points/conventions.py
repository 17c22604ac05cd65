"""Checking what a table's x and y mean, by the corners and dots that the images show there.

No algorithm under test takes part, so its own mistakes cannot pass for the table's.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy  # whose parts load when first used

from snellen.contracts.arrays import Array

ORIGINS = {"centre": 0.0, "corner": 0.5, "one": 1.0}  # the coordinate of the first pixel's centre
Reading = Callable[[Array, Array], Array]  # from a table's (N, 2) columns and an image's (width, height)
AXES: dict[str, tuple[str, Reading]] = {
    "xy": ("x across and y down", lambda xy, size: xy),
    "yx": ("x as the row and y as the column", lambda xy, size: xy[:, ::-1]),
    "y-up": ("y counted up from the bottom row", lambda xy, size: xy * [1, -1] + [0, size[1] - 1]),
    "fractions": ("x and y as fractions of the width and the height", lambda xy, size: xy * size - 0.5),
}

_WINDOWS = (2.5, 5.0, 10.0, 20.0)  # px, standard deviations
_NEAR = 2.5  # px from a feature, within which a point lies on it
_MOST_MISFIT = 0.12  # random gradients give 0.5
_LEAST_ROUNDNESS = 0.3  # an edge has 0, and a dot 1
_FEWEST = 4  # points on features, to tell anything
_ALIKE = 0.17  # px, between an offset and that of an origin


class Sample(NamedTuple):
    """A grey image, and some of its points as the table has them."""

    pixels: Array
    xy: Array


def rival_axes(samples: Sequence[Sample]) -> str | None:
    """What is wrong with reading x across and y down, if another reading fits the images far better."""
    total, usual = sum(len(own.xy) for own in samples), len(_offsets(samples, "xy"))
    if usual > total / 2:
        return None
    counts = {axes: usual if axes == "xy" else len(_offsets(samples, axes)) for axes in AXES}
    inside = {axes: sum(int(within(*place).sum()) for place in _placed(samples, axes)) for axes in AXES}
    best = max(AXES, key=counts.__getitem__)
    if counts[best] >= 2 * counts["xy"] + _FEWEST:
        evidence = f"{counts[best]} of {total} points lie on a corner or a dot, against {counts['xy']}"
    elif inside["yx"] == total > inside["xy"] and counts["yx"] >= counts["xy"]:
        best, evidence = "yx", f"all {total} points lie inside their images, against {inside['xy']}"
    elif inside["fractions"] == total:
        best, evidence = "fractions", "the points are spread over their images, against a single pixel"
    else:
        return None
    return (
        f"With {AXES[best][0]}, {evidence} with {AXES['xy'][0]}. Give --set axes={best} for the first reading, "
        "or --set axes=xy for the second."
    )


def rival_origin(samples: Sequence[Sample], axes: str) -> str | None:
    """What is wrong with 0 for the first pixel's centre, if the points are off by just what another origin gives."""
    if len(offsets := _offsets(samples, axes)) < _FEWEST or axes == "fractions":
        return None
    usual = np.median(offsets, axis=0)
    error = (
        1.86 * np.median(np.abs(offsets - usual), axis=0) / np.sqrt(len(offsets))
    )  # the median's, from the MAD
    along = usual * ([1, -1] if axes == "y-up" else 1)
    origin = min(ORIGINS, key=lambda name: abs(along.mean() - ORIGINS[name]))
    alike = np.abs(along - ORIGINS[origin]) <= _ALIKE + 2 * error
    if origin == "centre" or not alike.all() or along.mean() < 3 * np.hypot(*error) / 2:
        return None
    other = (
        "the image's corner is (0, 0), as in COLMAP and ImageJ"
        if origin == "corner"
        else "pixels count from 1, as in MATLAB"
    )
    return (
        f"Its points lie ({usual[0]:+.2f}, {usual[1]:+.2f}) px from the corners and dots that the images show. "
        f"Give --set origin={origin} if {other}, or --set origin=centre if (0, 0) is the first pixel's centre."
    )


def within(xy: Array, size: Array) -> Array:
    """Which points lie in an image of this (width, height), from whichever origin they are counted."""
    return np.asarray(((xy >= -1) & (xy <= size + 1)).all(axis=1))


def _placed(samples: Sequence[Sample], axes: str) -> Iterator[tuple[Array, Array]]:
    for pixels, xy in samples:
        size = np.array(pixels.shape[::-1])
        yield AXES[axes][1](xy, size), size


def _offsets(samples: Sequence[Sample], axes: str) -> Array:
    """(N, 2) from each feature to its point, for the points that lie on one."""
    found = [
        point - centre
        for (pixels, _), (xy, size) in zip(samples, _placed(samples, axes), strict=True)
        for point in xy[within(xy, size)]
        if (centre := _feature_at(pixels, point)) is not None
    ]
    return np.reshape(found, (-1, 2))


def _feature_at(pixels: Array, point: Array) -> Array | None:
    """Where the nearby edges meet, as at a corner, or their normals do, as in a dot (Förstner and Gülch 1987)."""
    best, least = None, _MOST_MISFIT
    for window in _WINDOWS:
        corner = np.maximum(np.rint(point - 3 * window - _NEAR), 0).astype(int)
        right, bottom = np.rint(point + 3 * window + _NEAR + 1).astype(int)
        patch, step = pixels[corner[1] : bottom, corner[0] : right].astype(np.float32), 1 + (window > 5)
        gx, gy = (
            scipy.ndimage.gaussian_filter(patch, 1, order)[::step, ::step].ravel()
            for order in ((0, 1), (1, 0))
        )
        places = np.indices(patch.shape)[::-1, ::step, ::step].reshape(2, -1).T + corner
        for normals in np.column_stack([gx, gy]), np.column_stack([-gy, gx]):
            centre, misfit = _meeting(places, normals, point, window)
            if misfit < least:
                best, least = centre, misfit
        if least < _MOST_MISFIT / 3:
            break
    return best


def _meeting(places: Array, normals: Array, start: Array, window: float) -> tuple[Array, float]:
    """The point nearest to the lines through ``places``, and the mean squared sine by which they miss it."""
    centre = start
    for _ in range(4):
        weights = np.exp(-((places - centre) ** 2).sum(axis=1) / (2 * window**2))
        tensor = (normals.T * weights) @ normals
        if not 4 * np.linalg.det(tensor) > _LEAST_ROUNDNESS * np.trace(tensor) ** 2:
            return centre, np.inf
        centre = np.linalg.solve(tensor, (normals.T * weights) @ (normals * places).sum(axis=1))
        if np.hypot(*(centre - start)) > _NEAR:
            return centre, np.inf
    away = places - centre
    # Blur spreads an edge's lines over about a pixel each side, which is no misfit.
    lengths = (normals**2).sum(axis=1) * ((away**2).sum(axis=1) + 2)
    return centre, float(weights @ (normals * away).sum(axis=1) ** 2 / (weights @ lengths))
