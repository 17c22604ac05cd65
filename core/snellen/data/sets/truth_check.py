"""Whether a pair's truth can be right for its pixels and, if it cannot, the mistake that explains it.

A truth is scored by how well edges line up under it, whatever their contrast or its sign. It is refused when
another reading of it scores far higher, so a pair that is merely hard is not.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import PIL.Image
import scipy  # whose parts load when first used

from snellen.contracts.arrays import Array
from snellen.data.imaging.geometry import inside, transform, translation

_LONGEST = 512  # px of the reduced images that are compared
_GRID = 64  # points along each side
_FEWEST_POINTS = 150
_SPARSE = 0.25  # the share of the grid with a known disparity, under which the nearest known one stands in
_STENCIL = np.array([[1, 0], [-1, 0], [0, 1], [0, -1.0]])[:, None]
_BEYOND_DOUBT = 0.9  # an agreement that no other reading could beat by enough
_LEAST_GAIN, _LEAST_RATIO = 0.08, 1.4  # in agreement, and in what it lacks of 1
_CLEAR_GAIN = 0.2
_SEARCHED = 0.7  # the agreement of a disparity map under which any scale and offset are tried
_CHANCE_SIGMAS = 4
_SIZES = (2, 3, 4, 8, 1.5, 4 / 3, 1.25)
_SCALES = (1, 2, 3, 4, 8, 16, 32, 64, 100, 128, 255, 256, 1000)

Reading = tuple[str, Callable[[], "Agreement"]]


class Agreement(NamedTuple):
    """1 if all edges line up and about 0 if they are unrelated, with its standard deviation by chance.

    That is 1 where there is too little to judge, and infinite where the images do not overlap at all.
    """

    value: float = 0.0
    chance: float = np.inf

    @property
    def real(self) -> bool:
        return self.value > _CHANCE_SIGMAS * self.chance

    def beats(self, other: "Agreement") -> bool:
        gain = self.value - other.value
        much = gain > _CLEAR_GAIN or (
            gain > _LEAST_GAIN and 1 - other.value > _LEAST_RATIO * (1 - self.value)
        )
        return much and gain > _CHANCE_SIGMAS * self.chance


class Reduced:
    """A grey image, reduced and smoothed, which is sampled in its file's coordinates."""

    def __init__(self, pixels: Array) -> None:
        self.size = pixels.shape[1], pixels.shape[0]
        self.step = -(-max(self.size) // _LONGEST)
        grey = (pixels if pixels.ndim == 2 else pixels[..., 1]).astype(np.float32)
        self.pixels = scipy.ndimage.gaussian_filter(
            np.asarray(PIL.Image.fromarray(grey).reduce(self.step)), 1.0
        )
        self.to_file = translation(*[(self.step - 1) / 2] * 2) @ np.diag([self.step, self.step, 1])

    @functools.cached_property
    def grid(self) -> Array:
        x, y = (
            np.unique(np.linspace(2 * self.step, n - 1 - 2 * self.step, _GRID).round()) for n in self.size
        )
        return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2).clip(0, np.subtract(self.size, 1))

    @functools.cached_property
    def stencils(self) -> Array:
        """(4, N, 2): the neighbours of each point of the grid."""
        return np.asarray(self.grid + self.step * _STENCIL)

    @functools.cached_property
    def edges(self) -> Array:
        return self.gradients(self.stencils)

    def gradients(self, stencils: Array) -> Array:
        """(N,) complex, along the stencils' own axes."""
        where = (np.moveaxis(stencils, -1, 0)[::-1] + 0.5) / self.step - 0.5
        right, left, below, above = scipy.ndimage.map_coordinates(self.pixels, where, order=1, mode="nearest")
        return np.asarray(right - left + 1j * (below - above))


class Judgement(NamedTuple):
    """``mistake`` is a phrase, or empty. Truth is ``unrelated`` if there was enough to see, and nothing agreed."""

    agreement: Agreement
    mistake: str = ""

    @property
    def unrelated(self) -> bool:
        return self.agreement.value < 2 * self.agreement.chance < 0.08 or self.agreement.chance == np.inf


def _agreement(a: Reduced, b: Reduced, partners: Array) -> Agreement:
    """``partners`` are where the truth puts ``a``'s stencils in ``b``."""
    seen = inside(partners[0], b.size) & inside(partners[1], b.size) & np.isfinite(partners).all(axis=(0, 2))
    if seen.sum() < _FEWEST_POINTS:
        return Agreement(0, 1) if seen.any() else Agreement()
    directions = []
    for gradient in a.edges[seen], b.gradients(partners[:, seen]):
        power = np.abs(gradient) ** 2
        doubled = gradient**2 / (power + 0.5 * power.mean() + 1e-30)  # so that polarity does not matter
        directions.append(doubled - doubled.mean())  # nor a direction that prevails in both
    products = (directions[0] * directions[1].conj()).real
    scale = np.linalg.norm(directions[0]) * np.linalg.norm(directions[1])
    if not scale:
        return Agreement(0, 1)
    # Points closer than about 4 px of the reduced image are not independent.
    crowding = max(1.0, 4 * (len(a.grid) / a.pixels.size) ** 0.5)
    return Agreement(float(products.sum() / scale), float(crowding * np.linalg.norm(products) / scale))


def _best(stated: Agreement, readings: Iterable[Reading]) -> Judgement:
    """The first reading that does about as well as any, as the likelier mistakes come first."""
    if stated.value > _BEYOND_DOUBT:
        return Judgement(stated)
    better = [(phrase, found) for phrase, score in readings if (found := score()).beats(stated)]
    most = max((found.value for _, found in better), default=0)
    return Judgement(stated, next((phrase for phrase, found in better if found.value > 0.95 * most), ""))


def judge_homography(a: Reduced, b: Reduced, homography: Array, others: dict[str, Array]) -> Judgement:
    """``others`` are the homographies of the other pairs that start from ``a``, by their second image."""

    def one_way(first: Reduced, second: Reduced, matrix: Array) -> Agreement:
        with np.errstate(all="ignore"):
            partners = transform(matrix, first.stencils.reshape(-1, 2))
            return _agreement(first, second, partners.reshape(first.stencils.shape))

    def score(matrix: Array) -> Agreement:
        found = one_way(a, b, matrix)
        # A close-up covers few points of the wide view's grid.
        return found if found.chance < 1 else one_way(b, a, np.linalg.pinv(matrix))

    readings = [
        *_homography_readings(homography, a.size, b.size),
        *((f"the homography that is given for {name} fits it instead", h) for name, h in others.items()),
    ]
    judged = _best(score(homography), ((phrase, functools.partial(score, h)) for phrase, h in readings))
    if judged.mistake or judged.agreement.value > _CLEAR_GAIN or (fitted := _fitted(a, b)) is None:
        return judged
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * a.size / 2 + np.divide(a.size, 4)
    apart = np.linalg.norm(transform(fitted, corners) - transform(homography, corners), axis=1).mean()
    # Where the truth has real support, it may be of one plane and the fit of another.
    if not judged.agreement.real and score(fitted).beats(judged.agreement):
        return judged._replace(
            mistake=f"they fit another homography, about {apart:.0f} px from it, so it may be for other "
            "images, or for these before they were cropped or resized"
        )
    return judged


def _homography_readings(
    homography: Array, size_a: tuple[int, int], size_b: tuple[int, int]
) -> Iterator[tuple[str, Array]]:
    inverse, swap = np.linalg.inv(homography), np.eye(3)[[1, 0, 2]]
    yield "its inverse fits, so it maps the second image to the first", inverse
    yield "it fits once transposed, so it was written column by column", homography.T
    yield "it fits with x and y swapped, so it is for (row, column)", swap @ homography @ swap
    yield "its inverse fits once transposed", inverse.T
    yield "its inverse fits with x and y swapped", swap @ inverse @ swap

    def in_frame(frame: Callable[[int, int], Array]) -> Array:
        return np.asarray(np.linalg.inv(frame(*size_b)) @ homography @ frame(*size_a))

    for factor in (*_SIZES, *(1 / size for size in _SIZES)):
        zoom = np.diag([factor, factor, 1])
        phrase = f"it is for images of another size, about {factor:.2g} times as wide"
        yield phrase, np.linalg.inv(zoom) @ homography @ zoom
    yield "it fits if y runs upwards", in_frame(lambda w, h: np.array([[1, 0, 0], [0, -1, h - 1], [0, 0, 1]]))
    yield (
        "it fits with the origin at the centre",
        in_frame(lambda w, h: translation((1 - w) / 2, (1 - h) / 2)),
    )
    yield "it fits coordinates from 0 to 1, not pixels", in_frame(lambda w, h: np.diag([1 / w, 1 / h, 1]))
    yield (
        "it fits coordinates from -1 to 1, not pixels",
        in_frame(lambda w, h: translation(-1, -1) @ np.diag([2 / (w - 1), 2 / (h - 1), 1])),
    )


def _fitted(a: Reduced, b: Reduced) -> Array | None:
    """A homography from the pixels alone. It is slow, and so is kept for truth that is in doubt."""
    from skimage import feature, measure
    from skimage.transform import ProjectiveTransform

    found = []
    for image in a, b:
        orb = feature.ORB(n_keypoints=400, n_scales=4, fast_threshold=0.03)
        try:
            orb.detect_and_extract((image.pixels - image.pixels.min()) / (np.ptp(image.pixels) or 1))
        except RuntimeError:  # it found no corner
            return None
        found.append((transform(image.to_file, np.asarray(orb.keypoints)[:, ::-1]), orb.descriptors))
    if min(len(xy) for xy, _ in found) < 12:
        return None
    matches = feature.match_descriptors(found[0][1], found[1][1], max_ratio=0.85)
    if len(matches) < 12:
        return None
    points = found[0][0][matches[:, 0]], found[1][0][matches[:, 1]]
    model, _ = measure.ransac(points, ProjectiveTransform, 4, 2 * b.step, max_trials=300, rng=0)
    return model.params if model else None


def _spread(disparity: Array, reach: float) -> Array:
    """A sparse map, as from a laser scanner, with each known value given to the pixels within ``reach`` of it."""
    distance, nearest = scipy.ndimage.distance_transform_edt(~np.isfinite(disparity), return_indices=True)
    return np.where(distance <= reach, disparity[tuple(nearest)], np.nan)


def judge_disparity(a: Reduced, b: Reduced, disparity: Array, row_error: float = 0.0) -> Judgement:
    """``disparity`` is ``a``'s map in pixels. Partners may lie up to ``row_error`` above or below their row."""

    def score(
        values: Array,
        factor: float = 1,
        add: float = 0,
        down: float = 0,
        views: tuple[Reduced, Reduced] = (a, b),
    ) -> Agreement:
        column, row = views[0].grid.astype(int).T
        shift = factor * values[row, column] + add
        return _agreement(*views, views[0].stencils - np.column_stack([shift, np.full(len(shift), -down)]))

    if np.isfinite(disparity[tuple(a.grid.astype(int).T[::-1])]).mean() < _SPARSE:
        disparity = _spread(disparity, max(a.size) / _GRID / 2)
    sampled = disparity[tuple(a.grid.astype(int).T[::-1])]
    if len(known := np.abs(sampled[np.isfinite(sampled)])) < _FEWEST_POINTS:
        return Judgement(Agreement(0, 1))
    stated, down = max((score(disparity, down=dy), dy) for dy in np.unique(np.linspace(-1, 1, 5) * row_error))
    typical, width = float(np.median(known)) or 1.0, a.size[0]

    def reading(
        phrase: str, values: Array, factor: float = 1, add: float = 0, views: tuple[Reduced, Reduced] = (a, b)
    ) -> Reading:
        return phrase, functools.partial(score, values, factor, add, down, views)

    def scaled(factors: Iterable[float]) -> Iterator[Reading]:
        for factor in factors:
            if factor != 1 and 0.5 < typical * abs(factor) < width / 2:
                phrase = f"it fits once multiplied by about {factor:.3g}, so its scale is wrong or for another size"
                yield reading(phrase + (", as is its sign" if factor < 0 else ""), disparity, factor)

    def readings() -> Iterator[Reading]:
        yield reading("it fits with the opposite sign: the images may be exchanged", disparity, -1)
        yield reading("it is upside down, as PFM files are when read from the top", disparity[::-1])
        yield reading("it is the map of the right view, not the left", disparity, -1, views=(b, a))
        yield reading("the left and right images are exchanged", disparity, views=(b, a))
        yield reading("it is mirrored", disparity[:, ::-1])
        yield from scaled(sign * s**power for sign in (1, -1) for s in _SCALES for power in (1, -1))
        if stated.value < _SEARCHED:
            factors = np.geomspace(1, width / 2, 150) / typical
            yield from scaled(factors)
            inverse = typical**2 / np.where(disparity == 0, np.nan, disparity)
            yield from (
                reading("its reciprocal fits, so it holds depths", inverse, factor) for factor in factors
            )
            for add in np.arange(-width // 4, width // 4, 2 * a.step).tolist():
                yield reading(f"it fits once about {add} px is added, as after a crop", disparity, 1, add)

    return _best(stated, readings())
