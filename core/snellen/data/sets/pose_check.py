"""Whether a set's poses can be right for its pixels and, if they cannot, the mistake that explains it.

A few pairs are matched by their patches. Poses are refused only when another reading of them puts far more of
those matches on their epipolar lines, or when they all agree on a very different geometry, so pairs that are merely
hard are not.
"""

import collections
import functools
from collections.abc import Callable, Iterable, Iterator

import attrs
import numpy as np
import scipy  # whose parts load when first used

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.imaging.geometry import transform
from snellen.data.sets.posed_pairs import PosedPair, PosedSet, Shot, TwoCameras
from snellen.data.sets.truth_check import Reduced
from snellen.stats.two_view import fit_fundamental

Reading = tuple[str, Array, Array]  # a phrase that names a mistake, and R and t without it

_PAIRS, _POINTS = 4, 400
_PATCH = np.arange(-8, 9, 2)  # px of the reduced image
_ALIKE = 0.8  # the least correlation of a match
_NEAR = 1.5  # px of the reduced image, from an epipolar line
_ON, _BETTER = 0.5, 1.3  # likewise, and a ratio of matches, for a lens that is only a little wrong
_LEAST_GAIN, _LEAST_RATIO = 30, 3  # in matches on their lines
_FAR, _FEW = (
    15,
    0.3,
)  # px of the reduced image, which even a rough truth stays within; and a share of the matches
_CLEAR_TURN = 0.05  # rad, under which the readings hardly differ


def check_poses(request: DataRequest, images: PosedSet, others: Callable[[int], Iterable[Reading]]) -> None:
    """Refuse poses that are of other images, or in another convention than their format's.

    ``others`` gives further readings of the pair with a number.
    """
    support: collections.Counter[str] = collections.Counter()
    easiest, contradicted = _easiest(images), 0
    for pair, a, b, step in _matched(request, images):
        truth = images.truth(pair)
        for phrase, cameras in _readings(truth, others(images.posed.index(pair))):
            support[phrase] += int(np.sum(cameras.distances(a, b) < _NEAR * step))
        contradicted += _contradicted(truth, a, b, step)
    mistake = max(support, key=support.__getitem__, default="")
    if support[mistake] <= _LEAST_RATIO * support[""] + _LEAST_GAIN:
        if contradicted < max(len(easiest), 2):
            return
        mistake = "their points agree on a geometry far from it, so the cameras may be of other images"
    raise UsageError(
        f"The poses in {request.path} cannot be right for its images, such as {easiest[0].first.name} and "
        f"{easiest[0].second.name}: {mistake}. A point at x_a in the first camera must be at R·x_a + t in the "
        "second, with x to the right, y down and z ahead."
    )


def fits_better(request: DataRequest, images: PosedSet, other: Callable[[PosedPair], PosedPair]) -> bool:
    """Whether clearly more matches lie right on their epipolar lines with the ``other`` cameras of each pair."""
    counts = np.zeros(2)
    for pair, a, b, step in _matched(request, images):
        counts += [np.sum(images.truth(own).distances(a, b) < _ON * step) for own in (pair, other(pair))]
    return bool(counts[1] > _BETTER * counts[0] + _LEAST_GAIN)


def _easiest(images: PosedSet) -> list[PosedPair]:
    return sorted(images.posed, key=lambda pair: (_turn(pair) < _CLEAR_TURN, _turn(pair)))[:_PAIRS]


def _matched(request: DataRequest, images: PosedSet) -> Iterator[tuple[PosedPair, Array, Array, int]]:
    """The easiest pairs, with the two ends of their matches, and how many times the images were reduced."""
    corners, easiest = functools.cache(lambda shot: _corners(images, shot)), _easiest(images)
    for done, pair in enumerate(easiest):
        request.progress(done, len(easiest))
        (xy_a, patches_a, step), (xy_b, patches_b, _) = corners(pair.first), corners(pair.second)
        if (alike := patches_a @ patches_b.T).size:
            best, rows = alike.argmax(axis=1), np.arange(len(xy_a))
            kept = (alike.argmax(axis=0)[best] == rows) & (alike[rows, best] > _ALIKE)
            yield pair, xy_a[kept], xy_b[best[kept]], step


def _contradicted(truth: TwoCameras, a: Array, b: Array, step: int) -> bool:
    """Whether hardly any match is near its epipolar line, though most fit some other. A logo stays put."""
    moved = np.linalg.norm(a - b, axis=1) > _NEAR * step
    a, b = a[moved], b[moved]
    if len(a) < 2 * _LEAST_GAIN or np.mean(truth.distances(a, b) < _FAR * step) > _FEW:
        return False
    try:
        return bool(fit_fundamental(a, b, step / 2).inliers.mean() > 0.5)
    except UsageError:
        return False


def _turn(pair: PosedPair) -> float:
    return float(np.arccos(np.clip((np.trace(pair.cameras.rotation) - 1) / 2, -1, 1)))


def _readings(stated: TwoCameras, others: Iterable[Reading]) -> Iterator[tuple[str, TwoCameras]]:
    turn, shift, flip = stated.rotation, stated.translation, np.diag([1, -1, -1])
    for phrase, rotation, translation in (
        ("", turn, shift),
        ("their inverses fit, so they lead from the second camera to the first", turn.T, -turn.T @ shift),
        ("they fit once R is transposed", turn.T, shift),
        ("they fit if t is the second camera's place as seen from the first", turn, -turn @ shift),
        ("they fit if y is up and z is behind, as in OpenGL", flip @ turn @ flip, flip @ shift),
        ("their inverses fit if y is up and z is behind", flip @ turn.T @ flip, -flip @ turn.T @ shift),
        *others,
    ):
        yield phrase, attrs.evolve(stated, rotation=rotation, translation=translation)


def _corners(images: PosedSet, shot: Shot) -> tuple[Array, Array, int]:
    """Harris's strongest corners, their patches at unit length, and how many times the image was reduced."""
    reduced = Reduced(images.show(shot).pixels)
    dy, dx = np.gradient(reduced.pixels)
    xx, xy, yy = (scipy.ndimage.uniform_filter(product, 5) for product in (dx * dx, dx * dy, dy * dy))
    response, border = xx * yy - xy**2 - 0.05 * (xx + yy) ** 2, _PATCH[-1]
    peaks = (response == scipy.ndimage.maximum_filter(response, 5)) & (response > 0)
    y, x = np.add(np.nonzero(peaks[border:-border, border:-border]), border)
    strongest = np.argsort(-response[y, x])[:_POINTS]
    y, x = y[strongest], x[strongest]
    patches = reduced.pixels[y[:, None, None] + _PATCH[:, None], x[:, None, None] + _PATCH]
    patches = patches.reshape(len(x), len(_PATCH) ** 2) - patches.mean(axis=(1, 2))[:, None]
    patches /= np.linalg.norm(patches, axis=1, keepdims=True).clip(1e-9)
    return transform(reduced.to_file, np.column_stack([x, y])), patches, reduced.step
