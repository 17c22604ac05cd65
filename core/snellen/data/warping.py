"""Resampling an image under a homography."""

import math

import numba
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image

_MOST_SAMPLES = 8  # along each side of one pixel
_FADE = 32.0  # pixels of the result


def warp(image: Image, homography: Array, size: tuple[int, int] | None = None) -> Image:
    """The image in which the point p of ``image`` lies at ``homography`` · p.

    Interpolation is cubic, and where the image shrinks each pixel averages its whole footprint. Beyond
    its border the source is mirrored and fades to its mean, as a sudden end would add features of its own.
    """
    width, height = size or image.size
    inverse = np.ascontiguousarray(np.linalg.inv(homography))
    planes = np.moveaxis(np.atleast_3d(image.pixels), 2, 0)
    out = np.empty((len(planes), height, width), np.float32)
    for plane, target in zip(planes, out, strict=True):
        _resample(np.pad(plane.astype(np.float32), 2, "symmetric"), inverse, float(plane.mean()), target)
    return Image.quantised(out[0] if image.pixels.ndim == 2 else np.stack(list(out), axis=-1), image.white)


@numba.njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _resample(padded: Array, m: Array, mean: float, out: Array) -> None:
    right, bottom = padded.shape[1] - 4.5, padded.shape[0] - 4.5
    front = _project(m, out.shape[1] / 2, out.shape[0] / 2)[2]  # its sign tells this side of the horizon
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            x, y, w = _project(m, column, row)
            xu, yu = (m[0, 0] - x * m[2, 0]) * w, (m[1, 0] - y * m[2, 0]) * w
            xv, yv = (m[0, 1] - x * m[2, 1]) * w, (m[1, 1] - y * m[2, 1]) * w
            weight = 1.0
            if not (-0.5 <= x <= right and -0.5 <= y <= bottom):
                weight = _fade(max(-0.5 - x, x - right), xu, xv) * _fade(max(-0.5 - y, y - bottom), yu, yv)
                if not (weight > 0 and w * front > 0):
                    out[row, column] = mean
                    continue
            across, down, total = _samples(xu, yu), _samples(xv, yv), 0.0
            if across == 1 and down == 1:
                total = _cubic(padded, x, y)
            else:
                for j in range(down):
                    for i in range(across):
                        x, y, _ = _project(m, column + (i + 0.5) / across - 0.5, row + (j + 0.5) / down - 0.5)
                        total += _cubic(padded, x, y)
                total /= across * down
            out[row, column] = mean + weight * (total - mean)


@numba.njit(inline="always")
def _fade(beyond: float, by_column: float, by_row: float) -> float:
    """The source's weight at ``beyond`` of its pixels outside it, given that coordinate's derivatives."""
    t = min(max(beyond, 0.0) / (_FADE * math.sqrt(by_column**2 + by_row**2)), 1.0)
    return 1 - t * t * (3 - 2 * t)


@numba.njit(inline="always")
def _project(m: Array, x: float, y: float) -> tuple[float, float, float]:
    w = 1 / (m[2, 0] * x + m[2, 1] * y + m[2, 2])
    return (m[0, 0] * x + m[0, 1] * y + m[0, 2]) * w, (m[1, 0] * x + m[1, 1] * y + m[1, 2]) * w, w


@numba.njit(inline="always")
def _samples(dx: float, dy: float) -> int:
    """How many samples keep a step of (dx, dy) source pixels to about one pixel each."""
    square = dx * dx + dy * dy
    if square < 1.1:
        return 1
    return int(math.sqrt(square) + 0.96) if square < _MOST_SAMPLES**2 else _MOST_SAMPLES


@numba.njit(inline="always")
def _mirror(x: float, length: int) -> float:
    if -0.5 <= x <= length - 0.5:
        return x
    if not abs(x) < 1e9:  # the horizon
        return 0.0
    x += 0.5
    return abs(x - 2 * length * math.floor(x / (2 * length) + 0.5)) - 0.5


@numba.njit(inline="always")
def _weights(t: float) -> tuple[float, float, float, float]:
    """Catmull–Rom's, which reproduce a parabola and so shift no smooth feature."""
    return (
        ((1 - 0.5 * t) * t - 0.5) * t,
        (1.5 * t - 2.5) * t * t + 1,
        ((2 - 1.5 * t) * t + 0.5) * t,
        0.5 * (t - 1) * t * t,
    )


@numba.njit(inline="always")
def _cubic(padded: Array, x: float, y: float) -> float:
    x, y = _mirror(x, padded.shape[1] - 4) + 1, _mirror(y, padded.shape[0] - 4) + 1
    left, top = int(x), int(y)
    across, down = _weights(x - left), _weights(y - top)
    total = 0.0
    for j in range(4):
        line = 0.0
        for i in range(4):
            line += across[i] * padded[np.uint64(top + j), np.uint64(left + i)]
        total += down[j] * line
    return total
