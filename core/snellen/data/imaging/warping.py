"""Resampling an image under a homography."""

import math

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.contracts.kernels import kernel

_MOST_SAMPLES = 8  # along each side of one pixel
_FADE = 32.0  # pixels of the result
# Row n holds the places of n samples along a pixel's side, from its centre.
_PLACES = (np.arange(_MOST_SAMPLES) + 0.5) / np.arange(_MOST_SAMPLES + 1).clip(1)[:, None] - 0.5

Entries = tuple[float, ...]  # of a homography, row by row


def warp(image: Image, homography: Array, size: tuple[int, int] | None = None) -> Image:
    """The image in which the point p of ``image`` lies at ``homography`` · p.

    Interpolation is cubic, and where the image shrinks each pixel averages its whole footprint. Beyond
    its border the source is mirrored and fades to its mean, as a sudden end would add features of its own.

    Args:
        image: A :class:`snellen.Image`, as the result is too.
        homography: 3×3, in pixels.
        size: The result's (width, height); by default the original's.
    """
    width, height = size or image.size
    inverse = tuple(np.linalg.inv(homography).ravel())
    planes = np.moveaxis(np.atleast_3d(image.pixels), 2, 0)
    out = np.empty((len(planes), height, width), np.float32)
    for plane, target in zip(planes, out, strict=True):
        _resample(np.pad(plane.astype(np.float32), 2, "symmetric"), inverse, float(plane.mean()), target)
    return Image.quantised(out[0] if image.pixels.ndim == 2 else np.stack(list(out), axis=-1), image.white)


@kernel(error_model="numpy", fastmath={"contract", "arcp"})
def _resample(padded: Array, m: Entries, mean: float, out: Array) -> None:
    """Row by row, in steps that are kept apart so that the arithmetic vectorises."""
    width, most = out.shape[1], out.shape[1] * _MOST_SAMPLES**2
    weights, across, down = np.empty(width), np.empty(width, np.int32), np.empty(width, np.int32)
    x, y, values = np.empty(most), np.empty(most), np.empty(most, np.float32)
    front = _project(m, width / 2, out.shape[0] / 2)[2]  # its sign tells this side of the horizon
    for row in range(out.shape[0]):
        _footprints(padded, m, front, row, weights, across, down)
        count = np.uint64(0)
        for column in range(width):
            n, rows = np.uint64(across[column]), np.uint64(down[column])
            for j in range(rows):
                for i in range(n):
                    x[count], y[count] = column + _PLACES[n, i], row + _PLACES[rows, j]
                    count += np.uint64(1)
        _interpolate(padded, m, x[:count], y[:count], values)
        count = np.uint64(0)
        for column in range(width):
            samples, total = np.uint64(across[column] * down[column]), 0.0
            for i in range(samples):
                total += values[count + i] - mean
            out[row, column] = mean + weights[column] * total
            count += samples


@kernel(error_model="numpy", fastmath={"contract", "arcp"})
def _footprints(
    padded: Array, m: Entries, front: float, row: int, weights: Array, across: Array, down: Array
) -> None:
    """The samples that each pixel of a row needs along each side, and the weight of each."""
    right, bottom = padded.shape[1] - 4.5, padded.shape[0] - 4.5
    for column in range(len(weights)):
        x, y, w = _project(m, column, row)
        xu, yu = (m[0] - x * m[6]) * w, (m[3] - y * m[6]) * w
        xv, yv = (m[1] - x * m[7]) * w, (m[4] - y * m[7]) * w
        weight = _fade(max(-0.5 - x, x - right), xu, xv) * _fade(max(-0.5 - y, y - bottom), yu, yv)
        seen, n, rows = (weight > 0) & ((w * front > 0) | (weight == 1)), _samples(xu, yu), _samples(xv, yv)
        weights[column] = weight / (n * rows) if seen else 0.0
        across[column], down[column] = np.int32(n), np.int32(rows if seen else 0.0)


@kernel(error_model="numpy", fastmath={"contract", "arcp"})
def _interpolate(padded: Array, m: Entries, x: Array, y: Array, values: Array) -> None:
    """The source's values at the points that ``m`` maps (x, y) to."""
    (height, width), count = padded.shape, len(x)
    first, tx, ty = np.empty(count, np.uint64), np.empty(count, np.float32), np.empty(count, np.float32)
    for k in range(count):
        u, v, _ = _project(m, x[k], y[k])
        u, v = _mirror(u, width - 4) + 1, _mirror(v, height - 4) + 1
        left, top = np.floor(u), np.floor(v)
        first[k], tx[k], ty[k] = np.int64(top * width + left), u - left, v - top
    across, down, pixels, stride = _weights(tx), _weights(ty), padded.ravel(), np.uint64(width)
    for k in range(count):
        total = np.float32(0)
        for j in range(np.uint64(4)):
            line = np.float32(0)
            for i in range(np.uint64(4)):
                line += across[i, k] * pixels[first[k] + j * stride + i]
            total += down[j, k] * line
        values[k] = total


@kernel(fastmath={"contract"})
def _weights(fractions: Array) -> Array:
    """(4, N) Catmull–Rom's, which reproduce a parabola and so shift no smooth feature."""
    weights = np.empty((4, len(fractions)), np.float32)
    for k in range(len(fractions)):
        t, s = fractions[k], np.float32(1) - fractions[k]
        before, after = np.float32(-0.5) * t * s * s, np.float32(-0.5) * t * t * s
        weights[0, k], weights[3, k] = before, after
        weights[1, k], weights[2, k] = s - before - before + after, t - after - after + before
    return weights


@kernel(inline="always")
def _fade(beyond: float, by_column: float, by_row: float) -> float:
    """The source's weight at ``beyond`` of its pixels outside it, given that coordinate's derivatives."""
    t = min(max(beyond, 0.0) / (_FADE * math.sqrt(by_column * by_column + by_row * by_row)), 1.0)
    return 1 - t * t * (3 - 2 * t)


@kernel(inline="always")
def _project(m: Entries, x: float, y: float) -> tuple[float, float, float]:
    w = 1 / (m[6] * x + m[7] * y + m[8])
    return (m[0] * x + m[1] * y + m[2]) * w, (m[3] * x + m[4] * y + m[5]) * w, w


@kernel(inline="always")
def _samples(dx: float, dy: float) -> float:
    """How many samples keep a step of (dx, dy) source pixels to about one pixel each."""
    square = dx * dx + dy * dy
    many = np.floor(math.sqrt(square) + 0.96) if square < _MOST_SAMPLES**2 else float(_MOST_SAMPLES)
    return 1.0 if square < 1.1 else many


@kernel(inline="always")
def _mirror(x: float, length: int) -> float:
    x = x + 0.5 if abs(x) < 1e9 else 0.5  # the horizon
    return float(abs(x - 2 * length * np.floor(x / (2 * length) + 0.5)) - 0.5)
