"""Blobs of any size by maximum likelihood.

A Gaussian is fitted within 2.2 standard deviations and then, if it fits there, within 4.5. Large blobs are fitted
on binned pixels. A dot's rim must lie inside the image, and its covariance comes from its own residuals.
"""

import math

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from snellen import Array, Detector, Features, data
from snellen.stats import estimate_noise
from snellen_plugins import inner
from snellen_plugins._kernels.compiling import compiled
from snellen_plugins.detectors import disc_fit, dot_centres, window_fit
from snellen_plugins.detectors.feature_models import (
    AMPLITUDE,
    BACKGROUND,
    BLOB,
    MASK,
    PARAMETERS,
    STRIDE,
    VALUE,
    X,
    Y,
)
from snellen_plugins.detectors.hessian import SMALLEST_IMAGE, Hessian
from snellen_plugins.detectors.window_fit import ESTIMATE, LEAST, MOST, PRIOR_MEAN, PRIOR_WEIGHT
from snellen_plugins.images import grey_floats

_NARROWEST_FIT = 2.2  # px: a blob is fitted in the coarsest octave where it is this wide, at a loss under 3%
# Half-widths of the window, in the blob's standard deviations. The wide one pins the background's slope.
_CLOSE, _WIDE = 2.2, 4.5
_SPREAD = 0.08  # the variance of a blob of amplitude 1 over the close window
_RINGS, _RING_WIDTH = 16, 0.2  # in the blob's standard deviations
_SYMMETRIC = 0.3  # a blob is symmetric if its rings leave less than this share of the residuals' variance
_APART = 1.5  # px
_RIM = 4.0  # in a candidate's standard deviations: how far a tilted disc's rim may lie


class BlobFit(Hessian):
    """Bright and dark blobs at every scale, each with its covariance and its ellipse.

    Peaks of the scale-normalised determinant of the Hessian are the candidates. An elliptical Gaussian on
    a sloping background is fitted to each by least squares, in a window that grows if the model fits. The
    covariance is the inverse of the information at the image's noise, and widens where the residuals
    exceed that noise, unless they run in rings, as a disc's do. Where the window holds no blob at all, the
    point falls back to the candidate. The score is the candidate's amplitude in full scales, and the scale is
    √2 times the Gaussian's width. A blob with a rim, such as a target's dot, is then fitted as a blurred ellipse
    in uneven light, whose mean radius is its scale. Where a dozen dots or more show perspective or a lens, each is
    moved from its ellipse's middle to the image of its centre.

    Args:
        threshold: The amplitude that a candidate must exceed, in standard deviations of that amplitude.
        octaves: How many; the first finds standard deviations of 1 to 2.7 px, and each further one doubles that.
        max_points: How many of the strongest candidates to fit.
        noise: The noise's standard deviation as a fraction of full scale; 0 estimates it from each image.
        detector: One whose points are refined in place of the candidates, such as ``opencv-circles``. They keep
            their order, scores and ids.

    >>> y, x = np.mgrid[:40, :60]
    >>> BlobFit().detect(np.exp(-((x - 30.25) ** 2 + (y - 20) ** 2) / 18)).xy.round(2)
    array([[30.25, 20.  ]])
    """

    def __init__(
        self,
        threshold: float = 4.0,
        octaves: int = 4,
        max_points: int = 1000,
        noise: float = 0.0,
        detector: Detector | None = None,
    ) -> None:
        super().__init__(threshold, octaves, max_points, noise)
        self.detector = detector
        if detector:
            self.traits = inner.refining_traits(detector, finds="blobs")

    def detect(self, image: Array) -> Features:
        if not self.detector:
            return _centred(*self._fit_peaks(image))
        rough = inner.detect(self.detector, whole := inner.as_image(image))
        if not len(rough) or min(whole.size) < SMALLEST_IMAGE:
            return Features([])
        fitted, discs = self._fit_near(inner.grey(whole), rough.xy)
        places = data.flat_target(self.traits.target or "unknown").xy
        ids = np.arange(len(rough)) if rough.ids is None else rough.ids
        known = (fitted.score == 1) & (ids >= 0) & (ids < len(places))
        if known.sum() >= dot_centres.FEWEST_DOTS and (rough.ids is not None or len(rough) == len(places)):
            xy = fitted.xy.copy()
            xy[known] += dot_centres.shifts_on_grid(places[ids[known]], xy[known], fitted.shape[known])  # type: ignore[index]
            fitted = attrs.evolve(fitted, xy=xy)
        else:
            fitted = _centred(fitted, discs)
        return attrs.evolve(fitted, score=rough.score, ids=rough.ids)

    def refine(self, image: Array, xy: ArrayLike) -> Features:
        """One fit for each of the (N, 2) rough positions ``xy``, in their order: a grid of dots, for one.

        The score is 1 for a fit. At 0 no blob was found, and the point has not moved.
        """
        return _centred(*self._fit_near(image, xy))

    def _fit_near(self, image: Array, xy: ArrayLike) -> tuple[Features, Array]:
        """The fits, with each disc at its ellipse's middle, and which of them are discs."""
        pixels, rough = grey_floats(image), Features(xy).xy
        if min(pixels.shape) < SMALLEST_IMAGE:
            raise ValueError(f"the image is under {SMALLEST_IMAGE} pixels across")
        reaches = np.minimum(KDTree(rough).query(rough, [2])[0][:, 0], min(pixels.shape) / 2).clip(4)
        noise = self.noise or estimate_noise(pixels, 1.0)
        found, fits, covariances = disc_fit.fit_discs(pixels, rough, reaches, noise)
        unit, discs = np.tile(np.eye(2), (len(rough), 1, 1)), found
        refined, shapes = np.where(found[:, None], fits[:, :2], rough), unit.copy()
        shapes[found], covariances[~found] = _ellipses(fits[found]), unit[~found]
        if not found.all() and len(spots := self._fit_peaks(pixels)[0]):  # those that have no rim
            distance, nearest = KDTree(spots.xy).query(rough)
            own = ~found & (distance < spots.scale[nearest].clip(_APART))  # type: ignore[index]
            spots, found = spots.take(nearest[own]), found | own
            refined[own], covariances[own], shapes[own] = spots.xy, spots.covariance, spots.shape
        scales = np.linalg.det(shapes) ** 0.25
        return Features(refined, found * 1.0, covariances, scale=scales, shape=shapes), discs

    def _fit_peaks(self, image: Array) -> tuple[Features, Array]:
        """As :meth:`_fit_near`, for its own candidates."""
        if min(np.shape(image)[:2]) < SMALLEST_IMAGE:
            return Features([]), np.zeros(0, bool)
        seeds, pyramid, noise = self.search(image)
        octaves = np.clip(np.floor(np.log2(seeds[:, 2] / _NARROWEST_FIT)), 0, len(pyramid) - 1)
        fits, covariances = np.empty((len(seeds), 8)), np.empty((len(seeds), 2, 2))
        steps, local = np.empty((len(seeds), 1)), seeds.copy()
        for octave in reversed(range(len(pyramid))):
            own = octaves == octave
            if octave < len(pyramid) - 1:  # binning aliases a disc's rim, so it is refitted an octave finer
                own |= (octaves == octave + 1) & (fits[:, 6] == 1)
            steps[own] = step = 2**octave
            local[own, :3] = (seeds[own, :3] + [0.5, 0.5, 0]) / step - [0.5, 0.5, 0]
            fits[own], covariances[own] = _fit_all(pyramid[octave], local[own], noise / step)
        trust, shifts = window_fit.trust_in(fits[:, 5:6]), (fits[:, :2] - local[:, :2]) * steps
        # Where the fit is in doubt, its quarrel with the candidate is a measure of the error.
        doubt = ((1 - trust) * shifts**2).sum(axis=1)[:, None, None] * np.eye(2)
        xy, covariances = seeds[:, :2] + trust * shifts, covariances * steps[..., None] ** 2 + doubt
        shapes = 2 * _ellipses(fits) * steps[..., None] ** 2
        rest = np.flatnonzero(fits[:, 7] == 0)
        found, discs, errors = disc_fit.fit_discs(pyramid[0], xy[rest], _RIM * seeds[rest, 2], noise)
        own = rest[found]
        xy[own], covariances[own], shapes[own] = discs[found, :2], errors[found], _ellipses(discs[found])
        scales, numbers = np.linalg.det(shapes) ** 0.25, np.arange(len(xy))
        blobs = Features(xy, np.abs(seeds[:, 3]), covariances, scale=scales, shape=shapes, ids=numbers)
        blobs = window_fit.without_repeats(blobs, _APART)
        return attrs.evolve(blobs, ids=None), np.isin(blobs.ids, own)  # type: ignore[arg-type]


def _centred(blobs: Features, discs: Array) -> Features:
    """With the discs among them moved to the images of their centres."""
    if blobs.shape is None or blobs.covariance is None or discs.sum() < dot_centres.FEWEST_DOTS:
        return blobs
    xy, covariances = blobs.xy.copy(), blobs.covariance.copy()
    shifts, doubts = dot_centres.shifts_from_ellipses(xy[discs], blobs.shape[discs])
    xy[discs] += shifts
    covariances[discs] += doubts
    return attrs.evolve(blobs, xy=xy, covariance=covariances)


def _ellipses(fits: Array) -> Array:
    """(N, 2, 2) M⁻², where a fit's third to fifth numbers are the symmetric M's xx, yy and xy."""
    widths = np.linalg.inv(fits[:, [2, 4, 4, 3]].reshape(-1, 2, 2))
    return np.asarray(widths @ widths)


@compiled
def _lopsided(work: Array, count: int, state: Array, area: float, rings: Array) -> float:
    """The residuals' variance about a straight line in each elliptical ring.

    A profile that is no Gaussian, such as a disc's, leaves large residuals but does not move the centre.
    """
    rings[:] = 0
    squares, freedom = 0.0, area - PARAMETERS
    for i in range(count):
        dx, dy = work[X + i] - state[ESTIMATE, 0], work[Y + i] - state[ESTIMATE, 1]
        u, v = (
            state[ESTIMATE, 2] * dx + state[ESTIMATE, 4] * dy,
            state[ESTIMATE, 4] * dx + state[ESTIMATE, 3] * dy,
        )
        radius, mask, residual = (
            math.sqrt(u * u + v * v) / _RING_WIDTH,
            work[MASK + i],
            work[PARAMETERS * STRIDE + i],
        )
        ring, squares = min(int(radius), _RINGS - 1), squares + residual * residual
        place = mask * (radius - ring)
        for k, term in enumerate(
            (mask * mask + 0.0, mask * place, place * place, mask * residual + 0.0, place * residual)
        ):
            rings[ring, k] += term
    for ring in range(_RINGS):
        weight, first, second, total = rings[ring, 0], rings[ring, 1], rings[ring, 2], rings[ring, 3]
        if weight > 0:
            spread, trend = second - first * first / weight, rings[ring, 4] - first * total / weight
            squares -= total * total / weight + trend * trend / (spread + 1e-6)
            freedom -= min(weight, 2.0)
    return max(squares, 0.0) / freedom if freedom > 10 else 1e30


@compiled
def _fit_all(image: Array, seeds: Array, noise: float) -> tuple[Array, Array]:
    """For each seed: x, y, the ellipse's three parameters, the share of misfit, 1 for a disc and 1 for a Gaussian;
    and the covariance.
    """
    height, width = image.shape
    fits, covariances = np.zeros((len(seeds), 8)), np.zeros((len(seeds), 2, 2))
    work, state, matrices = window_fit.workspace()
    rings = np.empty((_RINGS, 5))
    for i in range(len(seeds)):
        sigma, amplitude = seeds[i, 2], seeds[i, 3]
        for a in range(PARAMETERS):
            state[ESTIMATE, a], state[LEAST, a], state[MOST, a] = 0.0, -1e30, 1e30
        for a in range(5):
            centre = seeds[i, a] if a < 2 else 1 / sigma if a < 4 else 0.0
            spread = 0.5 * sigma if a < 2 else 0.15 / sigma
            state[ESTIMATE, a], state[PRIOR_MEAN, a], state[PRIOR_WEIGHT, a] = centre, centre, spread**-2
            state[LEAST, a] = centre - (2.6 if a == 4 else 4) * spread  # which keeps the ellipse an ellipse
            state[MOST, a] = centre + (2.6 if a == 4 else 8 if a > 1 else 4) * spread
            fits[i, a] = centre
        fits[i, 5], covariances[i, 0, 0], covariances[i, 1, 1] = 1, sigma**2, sigma**2  # if the fit fails
        for reach in (_CLOSE, _WIDE):
            half = min(max(round(reach * sigma), 3), (min(height, width) - 1) // 2, 22)
            left, top = window_fit.window_at(image, state[ESTIMATE, 0], state[ESTIMATE, 1], half)
            count = window_fit.load(work, image, left, top, half)
            area = float(count)
            if reach == _CLOSE:
                mean, area = 0.0, window_fit.centre(work, count, seeds[i, 0], seeds[i, 1], half)
                for j in range(count):
                    mean += work[VALUE + j] / count
                state[ESTIMATE, AMPLITUDE] = amplitude
                state[ESTIMATE, BACKGROUND] = mean - amplitude * min(math.tau * sigma**2 / count, 0.5)
            variance = window_fit.fit(BLOB, PARAMETERS, work, count, state, matrices, 1e30)
            variance *= (count - PARAMETERS) / max(area - PARAMETERS, 1.0)
            # A blob that is not quite Gaussian is still better placed by the wide window.
            clean = window_fit.misfit(variance, count, math.hypot(1.1 * noise, 0.01 * amplitude)) == 0
            if reach == _CLOSE and not clean:
                lopsided = _lopsided(work, count, state, area, rings)
                if lopsided < _SYMMETRIC * variance:
                    variance, fits[i, 6] = lopsided, 1
            x, y = state[ESTIMATE, 0], state[ESTIMATE, 1]
            near = math.hypot(x - seeds[i, 0], y - seeds[i, 1]) < 1.5 * sigma
            within = -0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5
            if (clean or reach == _CLOSE) and near and within and state[ESTIMATE, AMPLITUDE] * amplitude > 0:
                for a in range(5):
                    fits[i, a] = state[ESTIMATE, a]
                fits[i, 5] = window_fit.misfit(variance, count, noise) / (_SPREAD * amplitude**2)
                window_fit.covariance(0, PARAMETERS, state, matrices, variance, count, noise, covariances[i])
            if not clean:
                break
        else:
            fits[i, 7] = 1
    return fits, covariances
