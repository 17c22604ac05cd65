"""Corners and junctions by maximum likelihood.

One corner cannot tell a blur that is wider one way from a shift of its tip, so that stretch is estimated from the
clean fits among the 64 strongest candidates. Residual variance beyond the noise, the misfit, counts four times in
the covariance, as it is alike in neighbouring pixels. As misfit grows from 7% to 20% of the window's variance, the
point moves back to its candidate, and its error grows to a sixth of the window or more.
"""

import math

import attrs
import numpy as np
from numpy.typing import ArrayLike

from snellen import Array, Detector, Features, Traits
from snellen.stats import estimate_noise
from snellen_plugins import inner
from snellen_plugins._kernels.compiling import compiled
from snellen_plugins.detectors import window_fit
from snellen_plugins.detectors.corner_start import choose_model, guess_saddle, guess_sides
from snellen_plugins.detectors.feature_models import JUNCTION, LARGEST_WINDOW, PARAMETERS
from snellen_plugins.detectors.harris import Harris
from snellen_plugins.detectors.window_fit import ESTIMATE, LEAST, MOST, PRIOR_MEAN, PRIOR_WEIGHT
from snellen_plugins.images import grey_floats

_LEAST_STRENGTH = 5e-4  # of a candidate in a noise-free image, in full scales per pixel
_NARROWEST = math.radians(7.5)  # half the least angle between the two sides, or between their normals
_LEAST_BLUR = 0.3  # px; a pixel's own width gives 0.29
_PROBES, _CLEAN = 64, 0.01  # how many candidates may tell the blur's stretch, and the most misfit in them
_STRETCH, _MOST_STRETCH = 0.2, 0.45  # the prior's standard deviation, and the limit
_GUESSES, _FITS = 2, 3
_ALIASING = 0.035, 0.005  # px: the error of a junction's sharp side along the grid, and along a diagonal
_CORNER_ALIASING = 1.3  # times that
_SHARP = 0.4, 0.55  # px: the blurs over which it fades
_APART = 2.0  # px; candidates that end closer than this found the same corner


class CornerFit:
    """Corners and chessboard junctions of any opening angle, each with its covariance.

    Shi–Tomasi peaks are the candidates. A blurred wedge, or two opposite ones, is fitted to the window
    around each by least squares, with position, both sides' directions, blur, contrast and background
    free; a blur that is wider one way, as from motion, is estimated once for the whole image. The
    covariance is the inverse of the information at the image's noise, and widens where the residuals exceed
    that noise. Where the window holds no wedge at all, the point falls back to the candidate, with an error
    of over a pixel. The score is the candidate's, and the orientation is the wedge's bisector.

    Args:
        window: The side of the square of pixels fitted: odd, and small enough to hold one corner only.
        threshold: The strength that a candidate must exceed, as a multiple of the noise.
        max_points: How many of the strongest candidates to fit.
        noise: The noise's standard deviation as a fraction of full scale; 0 estimates it from each image.
        detector: One whose points are refined in place of the candidates, such as ``opencv-chessboard``. They
            keep their order, scores and ids.

    >>> image = np.zeros((40, 60), np.float32)
    >>> image[20:, 30:] = 1
    >>> CornerFit().detect(image).xy.round(1)
    array([[29.5, 19.5]])
    """

    def __init__(
        self,
        window: int = 11,
        threshold: float = 0.55,
        max_points: int = 1000,
        noise: float = 0.0,
        detector: Detector | None = None,
    ) -> None:
        if not (7 <= window <= LARGEST_WINDOW and window % 2 == 1):
            raise ValueError(f"window must be odd, and from 7 to {LARGEST_WINDOW}")
        if not (threshold >= 0 and max_points >= 1 and 0 <= noise <= 1):
            raise ValueError("threshold must be 0 or more, max_points 1 or more, and noise from 0 to 1")
        self.window, self.threshold, self.max_points, self.noise = window, threshold, max_points, noise
        self.detector = detector

    @property
    def traits(self) -> Traits:
        if self.detector:
            return inner.refining_traits(self.detector, finds="corners", window=self.window)
        return Traits(finds="corners", window=self.window, invariant_to={"rotation"})

    def detect(self, image: Array) -> Features:
        if self.detector:
            rough = inner.detect(self.detector, whole := inner.as_image(image))
            if not len(rough) or min(whole.size) < self.window:
                return Features([])
            return attrs.evolve(self.refine(inner.grey(whole), rough.xy), score=rough.score, ids=rough.ids)
        pixels = grey_floats(image)
        if min(pixels.shape) < self.window:
            return Features([])
        noise = self.noise or estimate_noise(pixels, 1.0)
        least = max(self.threshold * noise, _LEAST_STRENGTH)
        seeds = Harris(self.window / 7, 0, True, least, self.max_points).detect(pixels)
        fitted = self._fitted(pixels, seeds.xy, noise)
        # A candidate that failed beside a corner that was fitted is only that corner's flank.
        beside = window_fit.outranked(fitted.xy, fitted.score != 1, self.window / 2)
        found = attrs.evolve(fitted, score=seeds.score).take(np.flatnonzero((fitted.score > 0.5) | ~beside))
        return window_fit.without_repeats(found, _APART)

    def refine(self, image: Array, xy: ArrayLike) -> Features:
        """One fit for each of the (N, 2) rough positions ``xy``, in their order: a chessboard's, for one.

        The score is the trust in the fit, from 0 to 1. At 0 no corner was found, and the point has not moved.
        """
        pixels = grey_floats(image)
        if min(pixels.shape) < self.window:
            raise ValueError(f"the image is smaller than the window of {self.window} pixels")
        return self._fitted(pixels, Features(xy).xy, self.noise or estimate_noise(pixels, 1.0))

    def _fitted(self, pixels: Array, seeds: Array, noise: float) -> Features:
        half = self.window // 2
        stretch = _common_stretch(*_fit_all(pixels, seeds[:_PROBES], half, noise, np.zeros(2), True))
        fits, covariances, misfit = _fit_all(pixels, seeds, half, noise, stretch, False)
        trust = window_fit.trust_in(misfit)
        shifts, doubt = fits[:, :2] - seeds, (1 - trust)[:, None, None]
        covariances += doubt * (half / 3) ** 2 * np.eye(2) + _aliasing(fits, self.window)
        return Features(
            seeds + trust[:, None] * shifts, trust, covariances, orientation=fits[:, 2] % math.tau
        )


def _aliasing(fits: Array, window: int) -> Array:
    """The covariance due to sharp sides that run along the pixel grid, or along its diagonals.

    Such a side shows one or two grey levels only, which a Gaussian fits exactly, but not quite in the right
    place. A corner's sides end at its tip, and so cross fewer rows than a junction's, and err more.
    """
    angles, junction = fits[:, 2:3] + fits[:, 3:4] * [1, -1], fits[:, PARAMETERS:] == JUNCTION
    cosine, sine = np.cos(angles), np.sin(angles)
    length, size = np.where(junction, window, window / 3), np.where(junction, 1, _CORNER_ALIASING)
    drifts = length * cosine * sine, length * (cosine**2 - 0.5)
    errors = sum(most * np.exp(-(drift**2)) for most, drift in zip(_ALIASING, drifts, strict=True))
    across = (size * np.interp(fits[:, 4:5], _SHARP, [1, 0]) * errors)[:, None] * np.stack(
        [cosine, sine], axis=1
    )
    return np.asarray(across @ across.swapaxes(1, 2))


def _common_stretch(fits: Array, covariances: Array, misfit: Array) -> Array:
    """The blur's stretch from the clean fits together. One corner alone cannot tell it from a shift."""
    clean = misfit < _CLEAN
    precisions, prior = np.linalg.inv(covariances[clean]), np.eye(2) / _STRETCH**2
    evidence = np.einsum("nij,nj->i", precisions, fits[clean, 7:PARAMETERS])
    pooled = np.linalg.solve((precisions - prior).sum(axis=0) + 4 * prior, evidence)
    return np.asarray(np.clip(pooled, -_MOST_STRETCH, _MOST_STRETCH))


@compiled
def _fit_all(
    image: Array, seeds: Array, half: int, noise: float, stretch: Array, free_stretch: bool
) -> tuple[Array, Array, Array]:
    """Each seed's parameters and model; the covariance of its position, or of a free stretch; and its misfit."""
    n, (height, width), size = len(seeds), image.shape, PARAMETERS if free_stretch else PARAMETERS - 2
    fits, covariances, misfit = np.zeros((n, PARAMETERS + 1)), np.zeros((n, 2, 2)), np.ones(n)
    work, state, matrices = window_fit.workspace()
    reach = float(half)
    for a in range(PARAMETERS):
        state[LEAST, a], state[MOST, a] = -1e30, 1e30
    state[PRIOR_MEAN, 3], state[PRIOR_WEIGHT, 3] = math.pi / 4, 1 / 0.3**2
    state[LEAST, 3], state[MOST, 3] = _NARROWEST, math.pi / 2 - _NARROWEST
    state[PRIOR_MEAN, 4], state[PRIOR_WEIGHT, 4] = 1.0, (4 / reach) ** 2
    state[LEAST, 4], state[MOST, 4] = _LEAST_BLUR, reach
    for a in range(2):
        state[PRIOR_WEIGHT, a], state[PRIOR_WEIGHT, 7 + a] = (3 / reach) ** 2, _STRETCH**-2
        state[LEAST, 7 + a], state[MOST, 7 + a] = -_MOST_STRETCH, _MOST_STRETCH
    for i in range(n):
        if not (-1 < seeds[i, 0] < width and -1 < seeds[i, 1] < height):
            continue
        state[ESTIMATE, 4], left, top, count, model = 1.2, -1, -1, 0, -1
        for a in range(2):
            state[ESTIMATE, a], state[PRIOR_MEAN, a], state[ESTIMATE, 7 + a] = (
                seeds[i, a],
                seeds[i, a],
                stretch[a],
            )
            state[LEAST, a], state[MOST, a] = seeds[i, a] - reach, seeds[i, a] + reach
        variance = spread = unexplained = 0.0
        for attempt in range(_GUESSES + _FITS):  # the window follows the estimate, until it is centred on it
            moved = window_fit.window_at(image, state[ESTIMATE, 0], state[ESTIMATE, 1], half)
            if attempt > _GUESSES and (moved == (left, top) or unexplained > 2 * window_fit.DISTRUSTED):
                break
            if moved != (left, top):
                left, top = moved
                count = window_fit.load(work, image, left, top, half)
            elif attempt < _GUESSES:
                continue
            if attempt < _GUESSES:
                if not guess_saddle(work, 2 * half + 1, state):
                    guess_sides(work, 2 * half + 1, state)
                for a in range(2):
                    shift = min(max(state[ESTIMATE, a] - seeds[i, a], -0.7 * reach), 0.7 * reach)
                    state[ESTIMATE, a] = seeds[i, a] + shift
                continue
            model, spread = choose_model(work, count, state, model)
            hopeless = 1.5 * noise**2 + window_fit.DISTRUSTED * spread
            variance = window_fit.fit(model, size, work, count, state, matrices, hopeless)
            unexplained = window_fit.misfit(variance, count, noise) / max(spread - noise**2, 1e-30)
        x, y = state[ESTIMATE, 0], state[ESTIMATE, 1]
        within = -0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5
        if within and math.hypot(x - seeds[i, 0], y - seeds[i, 1]) < reach and variance < spread:
            first = 7 if free_stretch else 0
            window_fit.covariance(first, size, state, matrices, variance, count, noise, covariances[i])
            misfit[i], fits[i, PARAMETERS] = unexplained, model
            for a in range(PARAMETERS):
                fits[i, a] = state[ESTIMATE, a]
    return fits, covariances, misfit
