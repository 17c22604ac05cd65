"""Registering two images directly by their grey levels (after Lucas & Kanade 1981)."""

import contextlib
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, ndimage

from snellen import Array, Estimate, UsageError, stats
from snellen.data import problems, transform, translation
from snellen.data.problems import images_of
from snellen.stats import correlate_separably, finite, gaussian_taps, positive
from snellen_plugins._kernels.pixel_sums import CONSTANT, MOTIONS, A, B, products
from snellen_plugins.estimators import rival_shifts
from snellen_plugins.estimators.answers import or_nothing
from snellen_plugins.estimators.two_view import Geometry, Mapping, as_parameters
from snellen_plugins.splines import spline_of

_UNITS = np.eye(9).reshape(9, 3, 3)
_GEOMETRIES: dict[str, Geometry] = {
    "translation": problems.Translation(),
    "rigid": problems.Rigid(),
    "homography": problems.Homography(),
}
_GENERATORS = {
    "translation": _UNITS[[2, 5]],
    "rigid": np.array([_UNITS[3] - _UNITS[1], _UNITS[2], _UNITS[5]]),
    "homography": _UNITS[:8],
}
_DOUBLED = np.outer([2, 2, 1], [0.5, 0.5, 1])  # times a matrix's entries, for images of twice the size
_SMALLEST = 20  # px, the shortest side of the pyramid's top
_SPLINE_GAIN = 0.76  # the share of white noise's variance that cubic interpolation keeps, on average
_LEAST_CORRELATION = 0.5  # between the registered images, below which the search has lost its way
_SINGULAR = 1e-13  # about the least eigenvalue of a normal matrix with a unit diagonal
# Of the share of variance that a fit leaves unexplained: above the first it may be a wrong one; and a rival ties if it
# leaves at most the second times as much, plus the third, which is what interpolation alone may leave.
_DOUBTFUL, _TIE, _INTERPOLATED = 0.1, 1.5, 0.003
_APART = 1.5  # px, from which two optima are rivals
_LEAST_OVERLAP = 0.2  # of the smaller image, for an optimum that was not sought from the start
_BLUR, _SMOOTH, _SLOPE = gaussian_taps(1.5), gaussian_taps(0.7), gaussian_taps(0.7, 1)


def whitening(normal: Array) -> Array:
    """The W for which WᵀW is the inverse of a normal matrix."""
    with contextlib.suppress(np.linalg.LinAlgError):
        root = np.linalg.inv(np.linalg.cholesky(normal))
        if np.sum(root**2 * normal.diagonal()) < 1 / _SINGULAR:
            return root
    raise stats.Undetermined("The images do not determine the motion.")


def _scatter(sums: Array) -> tuple[float, float, float]:
    """The variances of b and a, and the covariance of b and −a."""
    (bb, ab, b), (_, aa, a), (_, _, count) = sums[:MOTIONS, :MOTIONS].tolist()
    return (bb - b * b / count) / count, (aa - a * a / count) / count, (ab - a * b / count) / count


def _generators(motion: str, height: int, width: int) -> Array:
    """About the image's middle, and in units of half its length."""
    frame = translation(width / 2, height / 2) @ np.diag([max(height, width) / 2] * 2 + [1])
    return np.asarray(frame @ _GENERATORS[motion] @ np.linalg.inv(frame))


class _Level:
    """Two images at one resolution. The unknowns are a small motion, and b's gain and offset against a."""

    def __init__(self, a: Array, b: Array, motion: str) -> None:
        self.shape, self.spline, self.generators = a.shape, spline_of(b), _generators(motion, *a.shape)
        # The gradient does not use a pixel's own value, so its noise is independent of that pixel's residual's.
        self.images = (
            a,
            correlate_separably(a, _SMOOTH, _SLOPE, "reflect"),
            correlate_separably(a, _SLOPE, _SMOOTH, "reflect"),
        )

    def sums(self, anchor: Array, matrix: Array, exact: bool = False, by_area: bool = False) -> Array:
        sums = products(self.images, self.spline, self.generators, anchor, matrix, exact, by_area)
        if not (by_area or sums[CONSTANT, CONSTANT] >= 4 * len(self.generators) + 8):
            raise stats.Undetermined("The images hardly overlap.")
        return sums

    def moved(self, matrix: Array, step: Array) -> tuple[Array, float]:
        """``matrix`` · exp(Σ step · generator), and how many pixels that shifts the image's furthest corner."""
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * self.shape[::-1]
        with np.errstate(all="ignore"):  # a search that has lost its way gives NaN, and is refused later
            motion = linalg.expm(self.generators.T.dot(step).T)
            return matrix @ motion, float(np.abs(transform(motion, corners) - corners).max())

    def approach(self, matrix: Array) -> Array:
        """Gauss–Newton steps on a's gradients, which converge from furthest away."""
        for _ in range(30):
            sums = self.sums(matrix, matrix)
            root, (of_b, of_a, _) = whitening(sums[A:, A:]), _scatter(sums)
            contrast = math.sqrt(of_a / of_b) if min(of_a, of_b) > 0 else 1.0
            step = root.dot(sums[B, A:]).dot(root)[MOTIONS - A :] * -contrast
            matrix, shift = self.moved(matrix, step)
            if shift < 0.05:
                break
        return matrix

    def settle(self, matrix: Array, sigma: float | None) -> tuple[Array, Array]:
        """Newton steps to where the residuals are orthogonal to a's gradients; and the (9, 9) covariance.

        Least squares would seek the half-pixel shifts at which interpolation smooths b's noise most, and
        would count noise in the gradients as information. These equations do neither.
        """
        anchor, size = matrix, len(self.generators)
        end = MOTIONS + size + 1
        weights, unknowns = slice(CONSTANT, end), [*range(end, end + size), A, CONSTANT]
        for _ in range(10):
            sums = self.sums(anchor, matrix, exact=True)
            root = whitening(sums[weights, weights])
            *_, inverse, failed = linalg.lapack.dgesv(root.dot(sums[weights].take(unknowns, 1)), root)
            step = -inverse.dot(sums[B, weights])
            matrix, shift = self.moved(matrix, step[:size])
            if failed or not 1e-3 < shift < 5:
                break
        (of_b, of_a, opposed), gain = _scatter(sums), step[size]
        if failed or not (shift <= 1e-3 and -opposed > _LEAST_CORRELATION * math.sqrt(abs(of_a * of_b))):
            raise stats.Undetermined("The images could not be brought into register.")
        if sigma is None:
            left = max(of_b + 2 * gain * opposed + gain**2 * of_a, 1e-14 * of_b)  # float32 shows no less
            sigma = math.sqrt(left / (gain**2 + _SPLINE_GAIN))
        matrix = matrix / matrix[2, 2]
        by_area = self.sums(anchor, matrix, True, True) if np.count_nonzero(self.generators[:, 2]) else sums
        meat = (gain**2 * sums[weights, weights] + by_area[weights, weights]) * sigma**2
        slopes = (matrix @ self.generators).reshape(-1, 9).T.dot(inverse[:size])
        return matrix, slopes.dot(meat).dot(slopes.T)


class _Optimum(NamedTuple):
    matrix: Array
    misfit: float
    places: Array  # where it takes four points of a


class _Search:
    """The optima of a pair of images, which are known by where they take the points of a."""

    def __init__(self, pyramid: list[list[Array]], motion: str) -> None:
        self.pyramid, self.levels = pyramid, [_Level(a, b, motion) for a, b in pyramid]
        self.found: list[_Optimum] = []
        self.points = np.array([[1, 1], [3, 1], [1, 3], [3, 3]]) / 4 * pyramid[0][0].shape[::-1]
        # Optima are weighed where smoothing has taken out most of what noise and interpolation add.
        self.weighing = min(1, len(pyramid) - 1)
        small = (i for i, (a, _) in enumerate(pyramid) if i and max(a.shape) <= rival_shifts.WINDOW)
        self.middle = next(small, len(pyramid) - 1)

    def misfit(self, matrix: Array, depth: int, least_overlap: float = 0.0) -> float:
        """The share of a's variance that b leaves unexplained."""
        own = matrix / _DOUBLED**depth
        with contextlib.suppress(stats.Undetermined):
            of_b, of_a, opposed = _scatter(sums := self.levels[depth].sums(own, own))
            enough = sums[CONSTANT, CONSTANT] >= least_overlap * min(own.size for own in self.pyramid[depth])
            if enough and min(of_a, of_b, -opposed) > 0:
                return max(1 - opposed**2 / (of_a * of_b), 0)
        return 1.0

    def descend(self, matrix: Array, depth: int, least_overlap: float = 0.0) -> None:
        """From that level to the finest, unless it is heading for an optimum that is known."""
        with contextlib.suppress(stats.Undetermined):
            for level in range(depth, -1, -1):
                matrix = self.levels[level].approach(matrix / _DOUBLED**level) * _DOUBLED**level
                places = transform(matrix, self.points)
                if any(_gap(places, own.places) < _APART for own in self.found):
                    return
            self.found.append(_Optimum(matrix, self.misfit(matrix, self.weighing, least_overlap), places))

    def best(self) -> _Optimum | None:
        return min(self.found, key=lambda own: own.misfit, default=None)

    def from_start(self, start: Array, given: bool) -> None:
        top = len(self.levels) - 1
        self.descend(start, top)
        # A coarse level that sees nothing of a fine pattern only wanders.
        kept = any(_gap(own.places, transform(start, self.points)) < _APART for own in self.found)
        if self._in_doubt() or (given and not kept):
            for depth in range(top):
                self.descend(start, depth)
        for depth in range(self.middle, max(self.middle - 2, -1), -1):
            if self._in_doubt():
                a, b = self.pyramid[depth]
                laid = ndimage.map_coordinates(
                    b, _places(start / _DOUBLED**depth, a.shape), order=1, mode="nearest"
                )
                self._try(start, rival_shifts.likeliest(a, laid), depth)

    def among_repeats(self) -> None:
        """A repeat of a pattern may be better still, and then has its own. Finer levels matter only in doubt."""
        for _ in range(3):
            if (best := self.best()) is None:
                return
            for depth in range(self.middle, -1, -1):
                misfit = best.misfit if depth == self.weighing else self.misfit(best.matrix, depth)
                self._try(best.matrix, shifts := rival_shifts.repeats(self.pyramid[depth][0], misfit), depth)
                if misfit < _DOUBTFUL and not len(shifts):
                    break
            if self.best() is best:
                return

    def winner(self, start: Array | None) -> Array:
        """The best optimum. Of several that tie, it is the one that ``start`` is plainly nearest to, if any."""
        if (best := self.best()) is None:
            raise stats.Undetermined("The images could not be brought into register.")
        tied = [own for own in self.found if own.misfit <= _TIE * best.misfit + _INTERPOLATED]
        if len(tied) == 1:
            return best.matrix
        if start is not None:
            gaps = np.array([_gap(own.places, transform(start, self.points)) for own in tied])
            pitch = min(_gap(one.places, other.places) for one, other in itertools.combinations(tied, 2))
            if gaps.min() < pitch / 3:
                return tied[gaps.argmin()].matrix
        raise stats.Undetermined("Several motions fit equally well.")

    def _in_doubt(self) -> bool:
        return all(own.misfit > _DOUBTFUL for own in self.found)

    def _try(self, matrix: Array, shifts: Array, depth: int) -> None:
        for x, y in shifts * 2**depth:
            self.descend(matrix @ translation(x, y), depth, _LEAST_OVERLAP)


def _gap(places: Array, others: Array) -> float:
    return float(np.hypot(*(places - others).T).mean())


def _places(matrix: Array, shape: tuple[int, ...]) -> Array:
    """(2, H, W) the row and column to which ``matrix`` takes each pixel."""
    xy = np.indices(shape, float)[::-1].reshape(2, -1).T
    return transform(matrix, xy).T[::-1].reshape(2, *shape)


class IntensityRegistration(Mapping):
    """The motion that brings two images' grey levels into agreement, up to a gain and an offset.

    It works from coarse to fine, and weighs the optimum against any repeats of the pattern. Where they fit
    equally well, and no ``start`` chooses between them, it gives no answer.

    Args:
        motion: translation, rigid or homography.
    """

    def __init__(self, motion: str = "rigid") -> None:
        if motion not in _GENERATORS:
            raise UsageError(f"motion must be translation, rigid or homography, not {motion}")
        self.motion, self.problem = motion, f"{motion}-images"
        self.geometry = _GEOMETRIES[motion]

    def estimate(self, measurements: Array, sigma: float | None = None) -> Estimate:
        return self.register(*images_of(measurements), sigma)

    @or_nothing
    def register(
        self, a: ArrayLike, b: ArrayLike, sigma: float | None = None, start: ArrayLike | None = None
    ) -> Estimate:
        """The motion from grey image ``a`` to ``b``, which may differ in size.

        Args:
            sigma: Each image's noise. None estimates it from the residuals.
            start: Rough parameters, for a movement that is too large to find, or a pattern that repeats.
        """
        images = finite(a, "Image a", (None, None)), finite(b, "Image b", (None, None))
        if min(*images[0].shape, *images[1].shape) < 16:
            raise UsageError("The images must be at least 16 pixels on each side.")
        means = [image.sum() / image.size for image in images]
        unit = float(max(images[0].max() - means[0], images[1].max() - means[1])) or 1.0
        noise = None if sigma is None else float(positive(sigma, "sigma")) / unit
        # About 0 and of order 1, so that float32 keeps their detail.
        pyramid = [
            [((image - mean) / unit).astype(np.float32) for image, mean in zip(images, means, strict=True)]
        ]
        while min(*pyramid[-1][0].shape, *pyramid[-1][1].shape) >= 2 * _SMALLEST:
            blurred = (correlate_separably(image, _BLUR, _BLUR, "reflect") for image in pyramid[-1])
            pyramid.append([image[::2, ::2].copy() for image in blurred])
        matrix = np.eye(3)
        if start is not None:
            matrix = self.geometry.matrix(finite(start, "start", (len(self.geometry.parameters),)))
        search = _Search(pyramid, self.motion)
        search.from_start(matrix, start is not None)
        search.among_repeats()
        matrix = search.winner(None if start is None else matrix)
        return as_parameters(self.geometry, *search.levels[0].settle(matrix, noise))
