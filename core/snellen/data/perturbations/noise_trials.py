"""Following a detector's points into noisy and warped images: the examples that an error model learns from."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import unknown
from snellen.contracts.image import Image
from snellen.contracts.values import Features
from snellen.data.imaging.geometry import inside, transform
from snellen.data.perturbations.noise import add_noise
from snellen.data.perturbations.other_views import other_view
from snellen.stats.error_model import BETWEEN, LEAST_POINTS, RADIUS, ErrorModel, Repeats
from snellen.stats.local_structure import POINTS, distinct_places, local_structure
from snellen.stats.matching.association import associate
from snellen.stats.matching.nearest_descriptors import mutual_neighbours

NOISE = (1, 2, 5, 10, 20)  # grey levels of 255
VIEW_POINTS = 1000  # in a crop of 512×384, as dense as the 2,048 that are usual in matching
_RATIO = 0.8  # of Lowe's test
_BORDER = 8  # px, within which a warp shows what the original lacks
_UNRELATED = 7  # places apart in strength, so as not to be neighbours on one contour
_FINEST = 1e-3  # px; a spread for moves of exactly 0, whose likelihood would have no limit


class NoiseTrial(NamedTuple):
    """The points of one of two images, and where each lies in the other.

    Attributes:
        noise: As a fraction of full scale.
        present: Whether these are the noisy image's points.
        partners: How many points the other image has.
        whole_pixels: Whether every point lies on a pixel's centre.
        between: ``"frames"`` for a clean and a noisy image, and ``"views"`` for a noisy one and a warp.
    """

    noise: float
    present: bool
    repeats: Repeats
    partners: int
    whole_pixels: bool
    between: str = "frames"


def unit_grey(image: Image) -> Array:
    return np.divide(image.grey().pixels, image.white, dtype=np.float32)


def noise_trials(
    detect: Callable[[Image], Features],
    image: Image,
    levels: Sequence[float],
    rng: np.random.Generator,
    edges: bool = False,
    warps: bool = False,
) -> list[NoiseTrial]:
    """Both directions at each level of noise, in counts. ``detect`` must give its strongest points first.

    With ``warps``, each noisy copy is also set against another view with as much noise. A whole pixel stands for
    any position within it, so its moves between frames are spread evenly over a pixel. That is where the variance
    floor of 1/12 comes from.
    """
    clean = detect(image).take(slice(POINTS))
    structure = local_structure(unit_grey(image), clean) if len(clean) else None
    trials = []
    for noise, stream in zip(levels, rng.spawn(len(levels)), strict=True):
        copy, fraction = add_noise(image, noise, stream), noise / image.white
        noisy = (every := detect(copy)).take(slice(POINTS))
        i, j, _ = associate(clean.xy, noisy.xy, RADIUS)
        whole = not (np.r_[clean.xy, noisy.xy] % 1).any()
        shifts = noisy.xy[j] - clean.xy[i]
        if edges and not whole and clean.orientation is not None:
            shifts = _across(shifts, clean.orientation, i, stream)
        shifts += stream.uniform(-0.5, 0.5, (len(i), 2)) * (1 if whole else _FINEST)
        for present, own, rows, other in (False, clean, i, noisy), (True, noisy, j, clean):
            if len(own):
                described = structure if structure and not present else local_structure(unit_grey(copy), own)
                moves = np.full((len(own), 2), np.nan, np.float32)
                moves[rows] = shifts
                repeats = Repeats(*described.inputs(np.full(len(own), fraction), present), moves)
                trials.append(NoiseTrial(fraction, present, repeats, len(other), whole))
        if warps:
            warped, homography = other_view(image, noise, stream)
            trials += view_trials(
                (copy, every), (warped, detect(warped)), homography, fraction, stream, edges
            )
    return trials


def followed(a: Features, b: Features, homography: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """The rows of the points of ``a`` and ``b`` that meet under ``homography``, away from both images' borders.

    Descriptors, if there are any, must match too: a neighbour that meets a point by luck is no error of a match.
    """
    moved = transform(homography, a.xy)
    i, j, _ = associate(moved, b.xy, RADIUS)
    core = size[0] - 2 * _BORDER, size[1] - 2 * _BORDER
    kept = inside(a.xy[i] - _BORDER, core) & inside(moved[i] - _BORDER, core)
    if kept.any() and a.descriptors is not None and b.descriptors is not None:
        pairs, partner = mutual_neighbours(a.descriptors, b.descriptors), np.full(len(a), -1)
        partner[pairs.a] = np.where(pairs.ratio < _RATIO, pairs.b, -1)
        kept &= partner[i] == j
    return i[kept], j[kept]


def reprojected(homography: Array, xy: Array, covariances: Array) -> tuple[Array, Array]:
    """(N, 2) points and their (N, 2, 2) covariances under a homography, to first order."""
    moved = transform(homography, xy)
    slopes = homography[:2, :2] - moved[..., None] * homography[2, :2]
    slopes /= (xy @ homography[2, :2] + homography[2, 2])[:, None, None]
    return moved, slopes @ covariances @ slopes.swapaxes(1, 2)


def view_trials(
    first: tuple[Image, Features],
    second: tuple[Image, Features],
    homography: Array,
    noise: float,
    rng: np.random.Generator,
    edges: bool = False,
) -> list[NoiseTrial]:
    """Both directions, for the points that were found again. Each end bears half of a move's variance."""
    a, b = (found.take(slice(VIEW_POINTS)) for _, found in (first, second))
    i, j = followed(a, b, homography, first[0].size)
    whole, trials = not (np.r_[a.xy, b.xy] % 1).any(), []
    ends = (first[0], a, i, b.xy[j], np.linalg.inv(homography)), (second[0], b, j, a.xy[i], homography)
    for image, own, rows, partners, into in ends if len(i) else ():
        moves = (transform(into, partners) - own.xy[rows]) / math.sqrt(2)
        if edges and own.orientation is not None:
            moves = _across(moves, own.orientation, rows, rng)
        inputs, axes = local_structure(unit_grey(image), own).inputs(np.full(len(own), noise), True)
        repeats = Repeats(inputs[rows], axes[rows], moves.astype(np.float32))
        trials.append(NoiseTrial(noise, True, repeats, len(i), whole, "views"))
    return trials


def _across(moves: Array, orientation: Array, rows: Array, rng: np.random.Generator) -> Array:
    """On an edge only the move across counts.

    The move along is replaced by the move across of a point of like strength, so the scatter comes out round.
    """
    across = moves[:, 0] * np.cos(orientation[rows]) + moves[:, 1] * np.sin(orientation[rows])
    alike = np.empty(len(rows))
    alike[np.argsort(rows)] = np.roll(across[np.argsort(rows)], _UNRELATED)
    return np.asarray(np.column_stack([across, alike]) * rng.choice([-1, 1], (len(rows), 2)))


def learn_from(trials: Sequence[NoiseTrial], points: int = 300_000, steps: int = 300) -> ErrorModel:
    """The error model of trials of one sort, from a sample of their ``points`` in as many optimisation ``steps``."""
    levels, whole = [trial.noise for trial in trials], all(trial.whole_pixels for trial in trials)
    repeats = Repeats.joined([trial.repeats for trial in trials])
    return ErrorModel.learn(repeats, (min(levels), max(levels)), whole, points, steps, trials[0].between)


def found_again(trials: Iterable[NoiseTrial], between: str) -> int:
    """How many points, each counted once."""
    return int(sum(own.repeats.found.sum() for own in trials if own.between == between)) // 2


def learn_error_model(
    detect: Callable[[Image], Features], images: Iterable[Image], edges: bool = False, between: str = "views"
) -> ErrorModel | None:
    """Learn how far a detector's points move, from warped, blurred and noisy copies of some images.

    Args:
        detect: A function from a :class:`snellen.Image` to its :class:`snellen.Features`.
        images: 8-bit images like those on which it will be used.
        edges: Whether the points lie on edges, so that only the move across an edge counts.
        between: ``"views"``, or ``"frames"`` for the scatter that noise alone causes.

    Returns:
        A :class:`snellen.stats.ErrorModel`, or None if the detector finds too few points.
    """
    if between not in BETWEEN:
        raise unknown("between", between, BETWEEN)

    def distinct(image: Image) -> Features:
        return distinct_places(detect(image).strongest())[0]

    rng, warps = np.random.default_rng(0), between == "views"
    made = (own for image in images for own in noise_trials(distinct, image, NOISE, rng, edges, warps))
    trials = [own for own in made if own.between == between]
    return learn_from(trials) if found_again(trials, between) >= LEAST_POINTS else None
