"""Telling from its pixels that an image was a JPEG: its blocks' cosine coefficients are multiples of a step."""

import functools
import io
import math

import numpy as np
import PIL.Image
from scipy import fft

from snellen.contracts.arrays import Array

_LOW = [(v, u) for v in range(4) for u in range(4) if 0 < u + v <= 4]  # coefficients, which are seldom all 0
_STEPS = np.arange(2, 100)
_MOST_BLOCKS = 2000
_LEAST_AGREEMENT, _LEAST_SIGNIFICANCE = 0.5, 5.0  # a mean cosine; and that in standard errors
_FEWEST = 3  # coefficients with a step


def jpeg_quality(pixels: Array) -> int:
    """libjpeg's quality whose steps are most like those that an 8-bit grey image shows, or 0 if it shows none.

    The image's corner must lie on the grid of its blocks.
    """
    rows, columns = (side // 8 for side in pixels.shape)
    blocks = pixels[: 8 * rows, : 8 * columns].reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 8, 8)
    blocks = blocks[(blocks.min(axis=(1, 2)) > 0) & (blocks.max(axis=(1, 2)) < 255)].astype(np.float32)
    busiest = np.argsort(-blocks.std(axis=(1, 2)), kind="stable")[:_MOST_BLOCKS]
    coefficients = fft.dctn(blocks[busiest], axes=(1, 2), norm="ortho")
    found = {place: step for place in _LOW if (step := _step(coefficients[:, *place]))}
    if len(found) < _FEWEST:
        return 0
    ratios = _tables()[:, *np.transpose(list(found))] / list(found.values())
    unusual = np.arange(1, 101) % 5 > 0  # which settles a tie
    return 1 + int(np.argmin(np.abs(np.log(ratios)).sum(axis=1) + 1e-6 * unusual))


def _step(values: Array) -> int:
    """The step of which the values that are not near 0 are multiples, or 0."""
    away = np.abs(values) > _STEPS[:, None] / 2
    counts = np.maximum(away.sum(axis=1), 1)
    agreement = (np.cos(math.tau * values / _STEPS[:, None]) * away).sum(axis=1) / counts
    best = np.argmax(significance := agreement * np.sqrt(2 * counts))
    clear = agreement[best] > _LEAST_AGREEMENT and significance[best] > _LEAST_SIGNIFICANCE
    return int(_STEPS[best]) if clear else 0


@functools.cache
def _tables() -> Array:
    """(100, 8, 8) libjpeg's steps for luminance at each quality."""
    tables = []
    for quality in range(1, 101):
        PIL.Image.new("L", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=quality)
        tables.append(PIL.Image.open(file).quantization[0])  # type: ignore[attr-defined]
    return np.reshape(tables, (-1, 8, 8))
