"""Two views of textured planes, with exact correspondence: stereo scenes, scenes in depth, and one plane.

Each view is rendered on its own at twice the resolution, blurred, integrated over its pixels and given its
own noise, so neither is a resampled copy of the other.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw
from scipy import ndimage
from scipy.spatial.transform import Rotation

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.data.imaging.geometry import transform, transform_grid, translation
from snellen.data.perturbations.noise import add_noise
from snellen.data.sets.image_pairs import FAR, ImagePair
from snellen.data.sets.posed_pairs import TwoCameras
from snellen.stats.cameras.lens import Lens

Rng = np.random.Generator
Record = Callable[[Image], Image]

SIZE = (384, 288)
_FINE = 2  # samples along each side of a pixel
_MARGIN = 64  # px of texture beyond the first view, after which it is mirrored
_OBJECTS = 8
_BACKGROUND, _NEAREST = (6.0, 16.0), 48.0  # disparities in px


class _Outline(NamedTuple):
    """A turned rectangle or ellipse. ``axes`` map an offset from its centre to where its sides lie at ±1."""

    centre: Array
    axes: Array
    rounded: bool

    @classmethod
    def draw(cls, rng: Rng, centre: Array) -> "_Outline":
        """From a thin stick to a broad plate."""
        angle, half, rounded = rng.uniform(0, math.pi), rng.uniform([30, 4], [80, 50]), rng.random() < 0.5
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        return cls(centre, turn / half, rounded)

    @property
    def corners(self) -> Array:
        return np.asarray(
            self.centre + np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) @ np.linalg.inv(self.axes)
        )

    def covers(self, xy: Array) -> Array:
        u, v = (self.axes.T @ xy.T - (self.centre @ self.axes)[:, None]) ** 2
        return np.asarray((u + v if self.rounded else np.maximum(u, v)) <= 1)


class _Layer(NamedTuple):
    """A plane. Its texture and its outline are fixed in the first view's coordinates."""

    texture: Array
    homography: Array
    outline: _Outline | None = None

    def covers(self, xy: Array) -> Array:
        return self.outline.covers(xy) if self.outline else np.ones(len(xy), bool)


def stereo_scene(
    rng: Rng,
    noise: float = 2.0,
    white: int = 255,
    gain: float = 0.0,
    *,
    blur: float = 0.0,
    record: Record | None = None,
) -> ImagePair:
    """A rectified pair: slanted objects that occlude a slanted wall and each other. One has a repeated texture.

    Args:
        rng: Decides the scene and its noise.
        noise, gain: The ``sigma`` and the ``gain`` of :func:`add_noise`.
        white: The grey level of full scale.
        blur: The lens's, in pixels. At 0, one is drawn at random.
        record: In place of that noise, a function that turns a noise-free view into a frame.

    Returns:
        An :class:`ImagePair` of 384×288 images, with exact truth. Disparities lie from 0 to 64 px.
    """
    leaves = _dead_leaves(rng)
    middle = np.array(SIZE) / 2
    layers = [_Layer(leaves, _slanted(rng, middle, rng.uniform(*_BACKGROUND), 0.015))]
    tiled = rng.integers(_OBJECTS)
    for index, disparity in enumerate(np.sort(rng.uniform(_BACKGROUND[1] + 6, _NEAREST, _OBJECTS))):
        centre = rng.uniform(0.1, 0.9, 2) * SIZE
        texture = np.roll(leaves[::-1], rng.integers(leaves.shape), (0, 1))
        # Many objects are nearly plain, so that corners fall on their outlines, as they do in photographs.
        pattern = _repeated(texture, rng) if index == tiled else rng.uniform(0.1, 1) * (texture - 0.5)
        texture = rng.uniform(0.2, 0.8) + pattern
        outline = _Outline.draw(rng, centre)
        layers.append(_Layer(texture, _slanted(rng, centre, disparity, 0.05), outline))

    views = _views(layers, rng, white, blur, record or _noisy(noise, rng, gain))
    bare = [layer._replace(texture=np.empty(0)) for layer in layers]  # so that the pair is small to keep
    return ImagePair(*views, functools.partial(_partners, bare))


def planar_scene(
    rng: Rng,
    noise: float = 2.0,
    white: int = 255,
    gain: float = 0.0,
    *,
    blur: float = 0.0,
    record: Record | None = None,
) -> ImagePair:
    """One textured plane seen twice, as an :class:`ImagePair` with a mild random ``homography`` between the views.

    ``rng``, ``noise``, ``white``, ``gain``, ``blur`` and ``record`` are as for :func:`stereo_scene`.
    """
    layer = _Layer(_dead_leaves(rng), random_homography(rng, SIZE, 0.04))
    return ImagePair.planar(
        *_views([layer], rng, white, blur, record or _noisy(noise, rng, gain)), layer.homography
    )


def posed_scene(
    rng: Rng, angle: float, white: int = 255, *, blur: float = 0.0, record: Record | None = None
) -> tuple[Image, Image, TwoCameras]:
    """Slanted objects at many depths before a wall, from two places on a circle about them.

    ``angle`` is that between the two directions of view, in radians, up to π/3. The rest is as for
    :func:`stereo_scene`.
    """
    lens = Lens(translation(*(np.array(SIZE) - 1) / 2) @ np.diag([*[rng.uniform(400, 520)] * 2, 1]))
    about = rng.choice([-1, 1]) * math.pi / 2 + rng.uniform(-0.5, 0.5)  # mostly sideways
    orbit = Rotation.from_rotvec([angle * math.cos(about), angle * math.sin(about), 0])
    rotation = (Rotation.from_rotvec([0, 0, rng.uniform(-0.1, 0.1)]) * orbit).as_matrix()
    shift = (
        np.array([0, 0, rng.uniform(0.95, 1.15)]) - rotation[:, 2]
    )  # the circle's centre is at a depth of 1

    def plane(centre: Array, depth: float, slant: Array) -> Array:
        normal = np.array([*slant, 1])
        distance = depth * normal @ [*lens.rays(centre[None])[0], 1]
        return np.asarray(
            lens.matrix @ (rotation + np.outer(shift, normal) / distance) @ np.linalg.inv(lens.matrix)
        )

    leaves = _dead_leaves(rng)
    # The wall turns a little to the second camera, which must not see its horizon.
    layers = [_Layer(leaves, plane(np.array(SIZE) / 2, 1.2, 0.2 * rotation[2, :2]))]
    for depth in np.sort(rng.uniform(0.7, 1.1, _OBJECTS))[::-1]:
        centre = rng.uniform(0.1, 0.9, 2) * SIZE
        texture = np.roll(leaves[::-1], rng.integers(leaves.shape), (0, 1)) + rng.uniform(-0.15, 0.15)
        layers.append(
            _Layer(texture, plane(centre, depth, rng.uniform(-0.25, 0.25, 2)), _Outline.draw(rng, centre))
        )
    views = _views(layers, rng, white, blur, record or _noisy(2.0, rng, 0.0))
    return *views, TwoCameras(lens, lens, rotation, shift)


def random_homography(rng: Rng, size: tuple[int, int], strength: float) -> Array:
    """A shift, turn, zoom, shear and tilt, each of which moves a corner by up to about ``strength`` radii."""
    radius, centre = math.hypot(*size) / 2, (np.array(size) - 1) / 2
    change = np.eye(3) + strength * rng.uniform(-1, 1, (3, 3)) * [[1, 1, 1], [1, 1, 1], [1, 1, 0]]
    to_pixels = translation(*centre) @ np.diag([radius, radius, 1])
    return np.asarray(to_pixels @ change @ np.linalg.inv(to_pixels))


def _dead_leaves(rng: Rng) -> Array:
    """Overlapping polygons and ellipses of every size, whose contrast changes from place to place; 0 to 1."""
    width, height = ((side + 2 * _MARGIN) * _FINE for side in SIZE)
    canvas = PIL.Image.new("L", (width, height), 128)
    draw = PIL.ImageDraw.Draw(canvas)
    count = int(rng.integers(1500, 4000))
    radii = np.sort(np.minimum(3 * _FINE / np.sqrt(rng.random(count)), 60 * _FINE))[::-1]
    centres = rng.random((count, 1, 2)) * (width, height)
    angles = (
        rng.uniform(0, math.tau, (count, 1))
        + np.arange(4) * math.tau / 4
        + rng.uniform(-0.6, 0.6, (count, 4))
    )
    reach = radii[:, None, None] * rng.uniform(0.7, 1.5, (count, 4, 1))
    corners = centres + reach * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    for index, (points, grey) in enumerate(zip(corners, rng.integers(0, 256, count).tolist(), strict=True)):
        if index % 4:
            draw.polygon(points.ravel().tolist(), grey)
        else:
            draw.ellipse([*points.min(axis=0).tolist(), *points.max(axis=0).tolist()], grey)

    def field(low: float, high: float, cell: int) -> Array:
        coarse = rng.uniform(low, high, (height // cell + 2, width // cell + 2)).astype(np.float32)
        return np.asarray(PIL.Image.fromarray(coarse).resize((width, height), PIL.Image.Resampling.BICUBIC))

    sharp = (np.asarray(canvas, np.float32) / 255 - 0.5) * field(0.05, 0.6, 160) + field(0.38, 0.62, 100)
    return np.asarray(ndimage.gaussian_filter(sharp, 0.8, truncate=3))


def _repeated(texture: Array, rng: Rng) -> Array:
    """One tile of ``texture`` again and again, with a trace of the rest, as no two bricks are quite alike."""
    rows, columns = (np.arange(side) % rng.integers(14 * _FINE, 32 * _FINE) for side in texture.shape)
    tiles = texture[np.ix_(rows, columns)]
    return np.asarray(0.08 * (tiles - tiles.mean()) / max(tiles.std(), 0.01) + 0.1 * (texture - 0.5))


def _slanted(rng: Rng, centre: Array, disparity: float, steepest: float) -> Array:
    """The homography of a plane with that disparity at ``centre``, and a random disparity gradient."""
    slope = rng.uniform(-steepest, steepest, 2)
    return np.array([[1 - slope[0], -slope[1], slope @ centre - disparity], [0, 1, 0], [0, 0, 1]])


def _topmost(layers: list[_Layer], points: list[Array]) -> Array:
    """The last layer that covers each point, given each layer's own coordinates of the points."""
    seen = np.zeros(len(points[0]), int)
    for index, (layer, xy) in enumerate(zip(layers, points, strict=True)):
        seen[layer.covers(xy)] = index
    return seen


def _partners(layers: list[_Layer], xy: Array) -> Array:
    """Where the second view shows each point of the first."""
    seen = _topmost(layers, [xy] * len(layers))
    mapped = np.array([transform(layer.homography, xy) for layer in layers])[seen, np.arange(len(xy))]
    behind = [transform(np.linalg.inv(layer.homography), mapped) for layer in layers]
    return np.where((_topmost(layers, behind) > seen)[:, None], FAR, mapped)


def _noisy(noise: float, rng: Rng, gain: float) -> Record:
    return lambda view: add_noise(view, noise, rng, gain)


def _views(layers: list[_Layer], rng: Rng, white: int, blur: float, record: Record) -> tuple[Image, Image]:
    blur, views = blur or rng.uniform(0.4, 0.9), []
    for second in (False, True):
        fine = np.empty((SIZE[1] * _FINE, SIZE[0] * _FINE), np.float32)
        for layer in layers:
            _paint(fine, layer, layer.homography if second else np.eye(3))
        blurred = ndimage.gaussian_filter(fine, blur * _FINE, truncate=3)
        pixels = np.mean([blurred[i::_FINE, j::_FINE] for i, j in np.ndindex(_FINE, _FINE)], axis=0)
        exposure = np.float32(white * rng.uniform(0.93, 1.07))
        views.append(record(Image(pixels * exposure, white)))
    return views[0], views[1]


def _paint(fine: Array, layer: _Layer, homography: Array) -> None:
    """Draw a layer over a view's samples, of which only those near its outline are looked at."""
    x, y = ((np.arange(side * _FINE) + 0.5) / _FINE - 0.5 for side in SIZE)
    if layer.outline:
        corners = transform(homography, layer.outline.corners)
        columns, rows = (
            slice(*np.searchsorted(own, [ends.min(), ends.max()]))
            for own, ends in zip((x, y), corners.T, strict=True)
        )
        x, y, fine = x[columns], y[rows], fine[rows, columns]
    xy = transform_grid(np.linalg.inv(homography), x, y)
    covered = layer.covers(xy.reshape(2, -1).T).reshape(fine.shape) if layer.outline else ...
    where = (xy[::-1, covered] + _MARGIN) * _FINE
    fine[covered] = ndimage.map_coordinates(layer.texture, where, order=1, mode="mirror")
