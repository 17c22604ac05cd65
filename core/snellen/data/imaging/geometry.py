"""Points under homographies. Points are (x, y), and (0, 0) is the centre of the top-left pixel."""

import numpy as np

from snellen.contracts.arrays import Array

_AREA_SAMPLES = 96  # along each side


def transform(homography: Array, xy: Array) -> Array:
    """The (N, 2) points ``xy`` mapped by a 3×3 ``homography`` of any scale and sign.

    >>> transform(translation(3, -1), np.array([[10.0, 20.0]]))
    array([[13., 19.]])
    """
    mapped = xy @ homography[:, :2].T + homography[:, 2]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(mapped[:, :2] / mapped[:, 2:])


def transform_grid(homography: Array, x: Array, y: Array) -> Array:
    """(2, rows, columns) the mapped x and y of every point of a grid, without forming the points."""
    u, v, w = (a * x + (b * y + c)[:, None] for a, b, c in homography)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.array([u / w, v / w])


def translation(x: float, y: float) -> Array:
    """The 3×3 homography that shifts every point by ``x`` pixels to the right and ``y`` down."""
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def inside(xy: Array, size: tuple[int, int]) -> Array:
    """(N,) which of the (N, 2) points ``xy`` lie on an image of ``size`` = (width, height)."""
    x, y = xy.T
    return np.asarray((x >= -0.5) & (x <= size[0] - 0.5) & (y >= -0.5) & (y <= size[1] - 0.5))


def shared_area(homography: Array, size_a: tuple[int, int], size_b: tuple[int, int]) -> float:
    """The area of image b, in its pixels, that image a covers when ``homography`` maps a to b.

    ``size_a`` and ``size_b`` are (width, height). The area is estimated on a grid of points.
    """
    x, y = ((np.arange(_AREA_SAMPLES) + 0.5) * side / _AREA_SAMPLES - 0.5 for side in size_b)
    covered = inside(transform_grid(np.linalg.inv(homography), x, y).reshape(2, -1).T, size_a)
    return np.count_nonzero(covered) / covered.size * size_b[0] * size_b[1]


def resizing(size: tuple[float, float], new: tuple[float, float]) -> Array:
    """The homography from an image of ``size`` = (width, height) to the same image at a ``new`` size."""
    zoom = np.diag([new[0] / size[0], new[1] / size[1], 1])
    return np.asarray(translation(-0.5, -0.5) @ zoom @ translation(0.5, 0.5))


def quarter_turns(size: tuple[int, int], turns: int) -> Array:
    """The homography from an image of ``size`` to ``np.rot90(image, turns)``."""
    whole = np.eye(3)
    for turn in range(turns % 4):
        whole = np.array([[0, 1, 0], [-1, 0, size[turn % 2] - 1], [0, 0, 1]]) @ whole
    return whole
