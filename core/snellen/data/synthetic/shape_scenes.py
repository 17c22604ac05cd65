"""Drawn scenes for object detectors: a few discs, rectangles and triangles on a shaded ground."""

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image

SHAPES = ("disc", "rectangle", "triangle")
SIZE = (320, 240)

_SIDES = (10, 150)  # px, which spans COCO's three sizes
_MOST_SHARED = 0.2  # of the smaller of two boxes
_FINE = 4  # samples a pixel, each way


def place_shapes(rng: np.random.Generator, count: int) -> tuple[Array, Array]:
    """The classes and the (left, top, width, height) of at most ``count`` shapes, which overlap a little at most."""
    labels = rng.integers(len(SHAPES), size=count)
    sides = np.exp(
        rng.uniform(np.log(_SIDES[0]), np.log(_SIDES[1]), (count, 1))
        + rng.uniform(-0.2, 0.2, (count, 2)) * (labels > 0)[:, None]
    )
    starts = rng.uniform(2, np.subtract(SIZE, 2) - sides)
    ends, areas = starts + sides, sides.prod(axis=1)
    shared = (np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)).clip(0).prod(axis=2)
    kept = ~np.tril(shared > _MOST_SHARED * np.minimum(areas[:, None], areas), -1).any(axis=1)
    return labels[kept], np.hstack([starts, sides])[kept]


def draw_shapes(
    labels: Array, xywh: Array, rng: np.random.Generator, white: int, faintest: float = 0.04
) -> Image:
    """The shapes without noise, in fractional counts. Each is lighter than the ground by ``faintest`` to 0.55."""
    y, x = np.ogrid[: SIZE[1], : SIZE[0]]
    slope = rng.uniform(-0.03, 0.03, 2)
    ground = rng.uniform(0.2, 0.35) + slope[0] * x / SIZE[0] + slope[1] * y / SIZE[1]
    lift = np.zeros(ground.shape)
    for label, (left, top, width, height) in zip(labels, xywh, strict=True):
        area = lift[int(top) : int(top + height) + 1, int(left) : int(left + width) + 1]
        rows, columns = ((np.arange(count * _FINE) + 0.5) / _FINE for count in area.shape)
        # From −1 to 1 across the box.
        v, u = (2 * (rows - top % 1) / height - 1)[:, None], 2 * (columns - left % 1) / width - 1
        outline = (
            u**2 + v**2 <= 1,
            (np.abs(u) <= 1) & (np.abs(v) <= 1),
            (np.abs(u) <= (v + 1) / 2) & (v <= 1),
        )
        cover = outline[label].reshape(len(area), _FINE, -1, _FINE).mean(axis=(1, 3))
        area += cover * (np.exp(rng.uniform(np.log(faintest), np.log(0.55))) - area)
    return Image(((ground + lift) * white).astype(np.float32), white)
