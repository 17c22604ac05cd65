"""The default labelled data, which needs no download: shapes, textures and views of photographs."""

import functools
import math
from collections.abc import Callable

import numpy as np
from scipy import fft

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.contracts.settings import derive_seed
from snellen.data.imaging.geometry import translation
from snellen.data.imaging.silhouettes import fill
from snellen.data.imaging.warping import warp
from snellen.data.sets.labelled import Arrays, LabelledImages
from snellen.data.sets.sample_photographs import photographs

Rng = np.random.Generator
Member = Callable[[Rng], Image]

SHAPE_SIDE, SHAPE_RADIUS = 128, 40.0  # pixels: room to move and enlarge a shape within its image
SIDE = 64  # of a texture or a view

_BACKGROUND, _FOREGROUND = 48 / 255, 208 / 255  # clear of the ends of the scale, where noise is clipped


def silhouette(cover: Array, white: int = 255) -> Image:
    """A light shape on a dark background, from the share of each pixel that it covers."""
    return Image.quantised(white * (_BACKGROUND + (_FOREGROUND - _BACKGROUND) * cover), white)


def draw_radial(angles: Array, radii: Array, white: int = 255, shift: Array | float = 0.0) -> Image:
    """The silhouette whose vertices have these polar coordinates about the middle of the image."""
    polygon = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return silhouette(fill(polygon + (SHAPE_SIDE - 1) / 2 + shift, (SHAPE_SIDE, SHAPE_SIDE)), white)


def _shape_class(number: int, rng: Rng, white: int, spare: bool) -> tuple[str, Member]:
    """Polygons and smooth lobed shapes by turns. Members differ in form, turn, size and place."""
    smooth = number % 2 == 1
    count = int(rng.integers(7, 13))
    angles = (np.arange(count) + rng.uniform(-0.3, 0.3, count)) * 2 * math.pi / count
    logarithms = np.log(rng.uniform(15, 40, count))

    def member(rng: Rng) -> Image:
        varied, at = logarithms + rng.normal(0, 0.05, count), angles + rng.normal(0, 0.03, count)
        if smooth:
            varied, at = fft.irfft(fft.rfft(varied), 256) * 256 / count, np.arange(256) * 2 * math.pi / 256
        radii = np.exp(varied - varied.max()) * (SHAPE_RADIUS - 2) * rng.uniform(0.9, 1)
        return draw_radial(at + rng.uniform(0, 2 * math.pi), radii, white, rng.uniform(-1.4, 1.4, 2))

    return f"{'lobed' if smooth else 'polygon'} {number + 1}", member


def _texture_class(number: int, rng: Rng, white: int, spare: bool) -> tuple[str, Member]:
    """Filtered noise: as it is, cut into patches, or folded into ridges. Members are fresh draws."""
    name, curve = (("grain", np.positive), ("patches", lambda z: np.tanh(4 * z)), ("ridges", np.abs))[
        number % 3
    ]
    frequency, direction = 2 ** rng.uniform(-4, -2), rng.uniform(0, math.pi)
    bandwidth, directness = rng.uniform(0.2, 0.7), rng.choice([0, 1, 4])
    fy, fx = (
        fft.fftfreq(2 * SIDE)[:, None],
        fft.rfftfreq(2 * SIDE),
    )  # twice the size, so that it does not wrap
    radius, angle = np.log(np.hypot(fx, fy) + 1e-9), np.arctan2(fy, fx)

    def member(rng: Rng) -> Image:
        band = ((radius - math.log(frequency) - rng.normal(0, 0.08)) / bandwidth) ** 2 / 2
        spectrum = np.exp(directness * np.cos(2 * (angle - direction - rng.normal(0, 0.1))) - band)
        field = fft.irfft2(spectrum * fft.rfft2(rng.normal(size=(2 * SIDE, 2 * SIDE))))[:SIDE, :SIDE]
        field = curve(field / field.std())
        contrast = 0.11 * rng.uniform(0.85, 1.15)
        return Image.quantised(white * (0.48 + contrast * (field - field.mean()) / field.std()), white)

    return f"{name} {number + 1}", member


@functools.lru_cache(maxsize=24)
def _half_photograph(name: str, white: int, right: bool) -> Image:
    whole = photographs(white).load(name, colour=True)
    width, height = whole.size
    return whole.crop(width // 2 * right, 0, width // 2, height)


def _view_class(number: int, rng: Rng, white: int, spare: bool) -> tuple[str, Member]:
    """A busy spot in a photograph. Members see it shifted, turned, zoomed and lit a little differently."""
    images = photographs(white)
    name = list(images.scenes)[number % len(images.scenes)]
    whole = _half_photograph(name, white, spare)
    corners = rng.integers(0, np.array(whole.size) - 2 * SIDE, (3, 2))
    spot = max(
        (whole.crop(x, y, 2 * SIDE, 2 * SIDE) for x, y in corners), key=lambda s: s.grey().pixels.std()
    )

    def member(rng: Rng) -> Image:
        turn = 0.75 * np.exp(rng.normal(0, 0.07) + 1j * rng.normal(0, 0.12))
        similarity = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]])
        homography = translation(*rng.normal(SIDE / 2, 4, 2)) @ similarity @ translation(-SIDE, -SIDE)
        return Image.quantised(warp(spot, homography, (SIDE, SIDE)).pixels * rng.uniform(0.75, 1), white)

    return f"{name.partition('.')[0]} {number // len(images.scenes) + 1}", member


_MAKERS = {"shapes": _shape_class, "textures": _texture_class, "photographs": _view_class}


@functools.lru_cache(maxsize=4)
def generated(
    kind: str, classes: int, members: int, seed: int = 0, white: int = 255, spare: bool = False
) -> LabelledImages:
    """``classes`` × ``members`` images of a ``kind``: "shapes", "textures" or "photographs".

    The ``spare`` set is for learning from: it has other classes, and the other half of each photograph.
    """
    pixels, names, labels = [], [], []
    for number in range(classes):
        rng = np.random.default_rng(derive_seed(seed, kind, number, spare))
        label, member = _MAKERS[kind](number, rng, white, spare)
        pixels += [member(rng).pixels for _ in range(members)]
        names += [f"{label}, no. {index + 1}" for index in range(members)]
        labels += [label] * members
    return LabelledImages.of(Arrays(pixels, white), names, labels, white=white, near_identical="ignore")
