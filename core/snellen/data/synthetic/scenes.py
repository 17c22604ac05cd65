"""Synthetic corners, junctions, blobs and edges, with exact truth and their Cramér–Rao bounds."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
from attrs import evolve, frozen
from scipy.spatial import KDTree

from snellen.contracts.arrays import Array
from snellen.contracts.errors import unknown
from snellen.contracts.image import Image
from snellen.data.cameras import lens
from snellen.data.synthetic.optics import Optics
from snellen.data.synthetic.tiles import TileCamera
from snellen.stats.fitting.bounds import cramer_rao, pixel_information

FEATURES_FOUND = {"corners": ("corner", "junction"), "blobs": ("blob",), "edges": ("edge",)}

COLUMNS, ROWS = 6, 4
# Lengths in pixels, which grow together for a blur above _SHARP.
_TILE, _MARGIN, _ARM, _JITTER, _CLEAR, _SHARP = 64, 16, 24, 3, 16, 1.5
_OPENINGS = {"corner": (60, 120), "junction": (60, 120), "edge": (180, 180)}  # degrees
_BLOB_WIDTHS = (2.0, 4.0)
_STEP = 1e-4


@frozen(eq=False)
class Scene:
    """A noise-free image of 24 features of one type, and the truth about them.

    A corner is the tip of a sector, a junction joins two opposite sectors, and an edge is the straight
    side of a half disc. Each sector must end somewhere, and its far rim has real corners and edges that
    are not under test: a detection there is neither right nor wrong.

    Attributes:
        feature: ``"corner"``, ``"junction"``, ``"blob"`` or ``"edge"``.
        image: Fractional counts, to be rounded by :func:`add_noise`.
        xy: (N, 2) true positions.
        axis: (N, 2) unit vectors: into a corner, along a junction's bisector, across an edge into its disc.
        contrast: (N,) in counts; negative for a dark feature.
        size: (N,) each sector's opening in radians, or each blob's standard deviation in pixels.
        sides: (M, 2, 2) the ends of every straight side, the rims' included.
        clear: The radius around each feature within which there is nothing else.
        derivatives: Those that :meth:`bound` needs, if they were kept.
    """

    feature: str
    image: Image
    xy: Array
    axis: Array
    contrast: Array
    size: Array
    sides: Array
    clear: int
    derivatives: Array | None  # (N, parameters, 2·clear + 1, 2·clear + 1), position first

    def distance_to_structure(self, xy: Array, reach: float = math.inf) -> Array:
        """How far each point is from anything that a detector of this feature may rightly report.

        Beyond ``reach`` the distance is given as infinite, which is quicker.
        """
        return np.asarray(self._structure.query(xy, distance_upper_bound=reach)[0])

    @functools.cached_property
    def _structure(self) -> KDTree:
        start, end = self.sides[:, 0], self.sides[:, 1]
        if self.feature == "edge":
            steps = np.linspace(0, 1, 4 * self.clear)[:, None, None]
            start = (start + steps * (end - start)).reshape(-1, 2)
        return KDTree(np.concatenate([self.xy, start]), balanced_tree=False)

    def distorted(self, distortion: float) -> "Scene":
        """The scene, and its truth, through a lens with a :class:`snellen.Camera`'s ``distortion``. It has no bound."""

        def moved(xy: Array) -> Array:
            return lens.distort_points(xy, self.image.size, distortion)

        # An edge's axis is its normal, which must stay at right angles to the edge.
        turn = np.array([[0, 1], [-1, 0]]) if self.feature == "edge" else np.eye(2)
        axis = (moved(self.xy + _STEP * self.axis @ turn) - moved(self.xy)) @ turn.T
        return evolve(
            self,
            image=lens.distort(self.image, distortion),
            xy=moved(self.xy),
            axis=axis / np.linalg.norm(axis, axis=1, keepdims=True),
            sides=moved(self.sides),
            derivatives=None,
        )

    def bound(self, noise: float, window: int | None = None, gain: float = 0.0) -> Array:
        """(N, 2, 2) the least covariance of each position, or (N, 1, 1) along an edge's normal.

        Contrast, background, blur and the feature's angles or width count as unknown. ``window`` is the
        side of the square of pixels used; without it, or if it is larger, the whole feature is.
        """
        return self.bound_from(lambda means: pixel_information(means, noise, self.image.white, gain), window)

    def bound_from(self, information: Callable[[Array], Array], window: int | None = None) -> Array:
        """As :meth:`bound`, from a function that gives the Fisher information of pixels with these means."""
        if self.derivatives is None:
            raise ValueError("draw the scene with bounds=True")
        whole = window is None or window // 2 >= self.clear
        half = self.clear if window is None or whole else window // 2
        offsets = np.arange(-half, half + 1)
        used = np.hypot(offsets, offsets[:, None]) <= self.clear + 0.5
        rows, columns = (offsets[indices] for indices in np.nonzero(used))
        centres = np.rint(self.xy).astype(int)
        means = self.image.pixels[centres[:, 1:] + rows, centres[:, :1] + columns]
        derivatives = self.derivatives[:, :, self.clear + rows, self.clear + columns]
        return cramer_rao(derivatives, information(means), 1 if self.feature == "edge" else 2)


def feature_scene(
    feature: str,
    rng: np.random.Generator,
    *,
    contrast: float | Sequence[float] = 120.0,
    optics: Optics | None = None,
    shading: float = 0.1,
    white: int = 255,
    bounds: bool = False,
    play: int = 0,
) -> Scene:
    """Draw a non-square scene of features at random sub-pixel positions and angles.

    Args:
        feature: ``"corner"``, ``"junction"``, ``"blob"`` or ``"edge"``.
        rng: Decides the scene.
        contrast: In counts; several values are dealt out at random. All are bright or all dark.
        optics: Drawn at random if not given.
        shading: The most by which the light changes from the centre to a corner, as a fraction.
        white: The grey level of full scale.
        bounds: Whether to keep the derivatives that :meth:`Scene.bound` needs.
        play: Pixels added to each side's length, within which the rows of features are moved at random.

    Returns:
        A :class:`Scene` without noise. Give its ``image`` to :func:`add_noise`.
    """
    if feature not in (*_OPENINGS, "blob"):
        raise unknown("feature", feature, (*_OPENINGS, "blob"))
    optics = optics or Optics.draw(rng)
    zoom = math.ceil(optics.blur / _SHARP)
    tile, clear, count = _TILE * zoom, _CLEAR * zoom, COLUMNS * ROWS
    camera = TileCamera(tile, optics)
    origins = _MARGIN + tile * np.array([(x, y) for y in range(ROWS) for x in range(COLUMNS)])
    if play:
        origins += rng.integers(0, play, 2)
    local = tile / 2 + rng.uniform(-_JITTER, _JITTER, (count, 2))
    angles = rng.uniform(0, math.tau, count)
    least, most = _BLOB_WIDTHS if feature == "blob" else np.radians(_OPENINGS[feature])
    sizes = rng.uniform(least, most, count)
    contrasts = rng.permutation(np.resize(np.asarray(contrast, float), count)) * rng.choice([-1, 1])
    background = white * rng.uniform(0.48, 0.52) - contrasts[np.argmax(np.abs(contrasts))] / 2
    pixels = np.full((ROWS * tile + 2 * _MARGIN + play, COLUMNS * tile + 2 * _MARGIN + play), background)
    lit = light(pixels.shape, shading, rng)
    axes = np.column_stack([np.cos(angles), np.sin(angles)])

    def spectrum(angle: float, size: float) -> Array:
        if feature == "blob":  # its peak is 1 after the blur, as it is the contrast that a camera shows
            return camera.gaussian(size) * (1 + optics.blur**2 / size**2)
        sector = camera.polygon(_sector(feature, angle, size, _ARM * zoom))
        return sector + sector.conj() if feature == "junction" else sector

    derivatives: list[Array] = []
    sides: list[tuple[Array, Array]] = []
    for (left, top), xy, angle, size, step, axis in zip(
        origins, local, angles, sizes, contrasts, axes, strict=True
    ):
        shape, area = spectrum(angle, size), np.s_[top : top + tile, left : left + tile]
        unit = camera.record(shape, xy)
        pixels[area] += step * unit
        if feature != "blob":
            for sign in (1, -1) if feature == "junction" else (1,):
                outline = sign * _sector(feature, angle, size, _ARM * zoom) + xy + (left, top)
                sides += itertools.pairwise([*outline, outline[0]])
        if bounds:
            by_x, by_y, by_blur = camera.derivatives(shape, xy)
            position = [axis[0] * by_x + axis[1] * by_y] if feature == "edge" else [by_x, by_y]
            changed = [spectrum(angle + _STEP, size)] if feature != "blob" else []
            changed += [spectrum(angle, size + _STEP)] if feature != "edge" else []
            by_shape = [camera.record((other - shape) / _STEP, xy) for other in changed]
            stack = np.array([*position, by_blur, *by_shape, unit, np.ones_like(unit)]) * (step * lit[area])
            x, y = np.rint(xy).astype(int)
            derivatives.append(stack[:, y - clear : y + clear + 1, x - clear : x + clear + 1])
    return Scene(
        feature,
        Image((pixels * lit).astype(np.float32), white),
        origins + local,
        axes,
        contrasts,
        sizes,
        np.reshape(sides, (-1, 2, 2)),
        clear,
        np.array(derivatives) if bounds else None,
    )


def _sector(feature: str, angle: float, opening: float, arm: float) -> Array:
    """A sector's vertices, with its tip at the origin. No side of its rim spans more than 60°."""
    shares = (-0.5, -1 / 6, 1 / 6, 0.5) if feature == "edge" else (-0.5, 0.0, 0.5)
    rim = [angle + opening * share for share in shares]
    return np.array([(0.0, 0.0), *((arm * math.cos(turn), arm * math.sin(turn)) for turn in rim)])


def light(shape: tuple[int, ...], shading: float, rng: np.random.Generator) -> Array:
    """An even slope of illumination in a random direction."""
    direction = rng.uniform(0, math.tau)
    slope = shading * rng.random() / (math.hypot(*shape) / 2)
    y, x = (np.arange(side) - side / 2 for side in shape)
    return np.asarray(1 + slope * (x * math.cos(direction) + y[:, None] * math.sin(direction)))
