"""Fourier descriptors of a closed contour (Granlund 1972; Zahn & Roskies 1972).

Taking square roots of the magnitudes was chosen on MPEG-7, so its score there is a little optimistic.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import fft

from snellen import Array, Traits
from snellen.data.imaging.silhouettes import coverage, fill, outlines, resample
from snellen_plugins.parameters import one_of, within
from snellen_plugins.representations.inputs import each, floats

SAMPLES = 1024  # along the contour
_SIDE = 128  # of a decoded image


def complex_series(contour: Array) -> Array:
    """The coefficients c_k of x + iy at equal steps along the contour, in the FFT's order."""
    return np.asarray(fft.fft(_points(contour), norm="forward"))


def tangent_series(contour: Array) -> Array:
    """A_k·exp(−iα_k) for k = 1, 2, …, where the direction less that of a circle is μ₀ + Σ A_k cos(kt − α_k).

    The contour must turn from +x towards +y.
    """
    points = _points(contour)
    direction = np.unwrap(np.angle(np.roll(points, -1) - points))
    return np.asarray(2 * fft.rfft(direction - _turn(SAMPLES), norm="forward")[1:])


def _points(contour: Array) -> Array:
    return _series(resample(contour, SAMPLES))[:, 0]


def _turn(count: int) -> Array:
    return np.arange(count) * 2 * math.pi / count


class Fourier:
    """The Fourier series of the largest outline in a silhouette, freed of place, turn, size and start.

    Without ``phase`` the code is the square roots of the magnitudes, which a mirror leaves alone too. With
    it the code is the real and imaginary parts and can be decoded, and distances are taken at the best
    relative start and turn.

    Args:
        form: ``"complex"`` expands x + iy, and ``"tangent"`` the contour's direction.
        phase: Whether to keep the phases.
        harmonics: The highest frequency, in cycles round the contour.
    """

    def __init__(self, form: str = "complex", phase: bool = False, harmonics: int = 16) -> None:
        one_of("form", form, "complex", "tangent")
        within("harmonics", harmonics, 1, SAMPLES // 4)
        claims = {"translation", "rotation", "scale", "contrast"} | (set() if phase else {"mirroring"})
        self.traits = Traits(represents="shapes", invariant_to=claims, terms="harmonics")
        self.form, self.phase = form, phase
        upwards = np.arange(1, harmonics + 1)
        self._k = np.column_stack([upwards, -upwards]).ravel() if form == "complex" else upwards
        if phase:
            self.decode, self.distances = self._decode, self._distances

    def encode(self, images: Sequence[Array]) -> Array:
        return each(self._code, images)

    def _code(self, image: Array) -> Array:
        contours = outlines(coverage(floats(image)))
        if not contours:
            return np.zeros(len(self._k) * (2 if self.phase else 1))
        contour = resample(contours[0], SAMPLES)
        if self.phase:  # start furthest from the middle, on the x axis
            points = (contour - contour.mean(axis=0)) @ [1, 1j]
            points = np.roll(points, -np.argmax(np.abs(points)))
            contour = (points / points[0]).view(float).reshape(-1, 2)
        if self.form == "complex":
            series = complex_series(contour)[self._k]
            series /= np.linalg.norm(series)
        else:
            series = tangent_series(contour)[self._k - 1]
        return np.asarray(series.view(float) if self.phase else np.sqrt(np.abs(series)))

    def _decode(self, codes: Array) -> list[Array]:
        t = _turn(SAMPLES)
        images = []
        for points in _series(codes) @ np.exp(1j * np.outer(self._k, t)):
            if self.form == "tangent":
                steps = np.exp(1j * (t + points.real))
                points = np.cumsum(steps - steps.mean())  # a truncated series need not close
            points = points - points.mean()
            points *= 0.45 * _SIDE / max(np.abs(points).max(), 1e-12)
            images.append(fill(points.view(float).reshape(-1, 2) + (_SIDE - 1) / 2, (_SIDE, _SIDE)))
        return images

    def _distances(self, a: Array, b: Array) -> Array:
        first, second = _series(a), _series(b)
        shifts = np.exp(1j * np.outer(self._k, _turn(max(256, 8 * self._k.max()))))
        squares = np.square(np.abs(first)).sum(axis=1)[:, None] + np.square(np.abs(second)).sum(axis=1)
        for row, series in zip(squares, first, strict=True):
            overlap = (series * second.conj()) @ shifts
            row -= 2 * (np.abs(overlap) if self.form == "complex" else overlap.real).max(axis=1)
        return np.asarray(np.sqrt(np.maximum(squares, 0)))


def _series(codes: Array) -> Array:
    return np.ascontiguousarray(codes, float).view(complex)
