"""The inputs of the checks, each described by a few numbers so that it can be shrunk and written down."""

import functools
import math
from typing import Literal

import numpy as np
from attrs import frozen
from skimage import draw

from snellen import Array, Image, Traits, data

_PIXELS_PER_SHAPE = 500
_PIXELS_PER_OBJECT = 900
_SHOWN = {
    "shapes": "rectangles",
    "scene": "rectangles and discs",
    "photograph": "parts of photographs",
    "silhouette": "a silhouette",
    "noise": "noise",
}
_PHOTOGRAPHS = ("astronaut.png", "camera.png", "coffee.png", "coins.png", "ihc.png", "motorcycle_left.png")

Pattern = Literal["shapes", "scene", "photograph", "silhouette", "noise", "blank"]


@frozen
class Sample:
    """An image or, for a classifier of vectors, a table with ``height`` rows.

    An estimator's problem is drawn from ``seed`` alone.

    Attributes:
        height, width: In pixels.
        pattern: Bright rectangles; bright and dark rectangles and discs on grey; parts of four photographs, in
            colour; one bright polygon; white noise; or nothing.
        level: The background's grey level, from 0 to 255.
    """

    height: int
    width: int
    pattern: Pattern = "shapes"
    level: int = 40
    seed: int = 0

    def image(self) -> Image:
        rng, shape = np.random.default_rng(self.seed), (self.height, self.width)
        if self.pattern == "noise":
            return Image(rng.integers(0, 256, shape, np.uint8))
        if self.pattern == "photograph":
            return _mosaic(shape, rng)
        pixels = np.full(shape, 128.0 if self.pattern == "scene" else float(self.level))
        if self.pattern == "scene":
            for index in range(1 + pixels.size // _PIXELS_PER_OBJECT):
                _paint(pixels, rng, 128 + rng.choice([-1, 1]) * rng.uniform(50, 120), disc=index % 3 == 0)
            pixels += rng.normal(0, 2, shape)
        if self.pattern == "shapes":
            for _ in range(1 + pixels.size // _PIXELS_PER_SHAPE):
                _paint(pixels, rng)
            pixels += rng.normal(0, 2, shape)
            pixels[0, 0], pixels[-1, -1] = 1, 254  # so that clipping in place changes something
        if self.pattern == "silhouette":
            angles, radii = np.linspace(0, math.tau, 7, endpoint=False), rng.uniform(0.2, 0.45, (7, 1))
            vertices = (0.5 + radii * np.column_stack([np.sin(angles), np.cos(angles)])) * shape
            pixels[draw.polygon(vertices[:, 0], vertices[:, 1], shape)] = 255
        return Image.quantised(pixels)

    def describe(self) -> str:
        content = f"all {self.level}/255" if self.pattern == "blank" else f"showing {_SHOWN[self.pattern]}"
        return f"an image {self.width} wide and {self.height} high, {content}"


def _mosaic(shape: tuple[int, int], rng: np.random.Generator) -> Image:
    height, width = (-(-side // 2) for side in shape)
    parts = []
    for name in rng.choice(_PHOTOGRAPHS, 4, replace=False):
        whole = _photograph(str(name))
        whole = np.pad(
            whole,
            [(0, max(0, n - own)) for n, own in zip((height, width, 3), whole.shape, strict=True)],
            "reflect",
        )
        top, left = rng.integers(np.subtract(whole.shape[:2], (height, width)) + 1)
        parts.append(whole[top : top + height, left : left + width])
    # Nothing is white, which would survive a mistaken rounding down of values from 0 to 1.
    return Image(np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])]).clip(max=254)).crop(
        0, 0, *shape[::-1]
    )


@functools.cache
def _photograph(name: str) -> Array:
    return data.photographs().load(name, colour=True).convert(Traits(pixels="uint8", colour=True))


def _paint(pixels: Array, rng: np.random.Generator, level: float | None = None, disc: bool = False) -> None:
    """A rectangle or a disc, at a random place and angle, with soft edges. It is bright if given no ``level``."""
    margin = 0.1 if level is None else 0
    row, column = rng.uniform(margin, 1 - margin, 2) * pixels.shape
    long, short = rng.uniform(4, 12, 2)
    angle, reach = rng.uniform(0, math.pi), math.hypot(long, short) + 3
    level = rng.uniform(90, 245) if level is None else level
    top, left = max(0, int(row - reach)), max(0, int(column - reach))
    area = pixels[top : int(row + reach) + 1, left : int(column + reach) + 1]
    y, x = np.arange(len(area))[:, None] + top - row, np.arange(area.shape[1]) + left - column
    along, across = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
    cover = (1 + np.tanh(long - np.abs(along))) * (1 + np.tanh(short - np.abs(across))) / 4
    if disc:
        cover = (1 + np.tanh(0.7 * long - np.hypot(x, y))) / 2
    area += cover * (level - area)
