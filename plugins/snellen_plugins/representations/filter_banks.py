"""Texture by Gabor filters and by wavelets: every coefficient, or each band's energy.

A Gabor bank is often said to have no inverse. Undecimated and with a low-pass filter it has one: the dual filters
conj(G)/Σ|G|².
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pywt
from scipy import fft

from snellen import Array, Traits, UsageError
from snellen_plugins.parameters import within
from snellen_plugins.representations.inputs import Frame, each, floats

_LEAST_ENERGY = 1e-8  # well below the variance that rounding to 8 bits adds
_LARGEST = 4096  # pixels a side


class _Bank:
    """Pooled, a code is the logarithm of each band's RMS. Otherwise it is the coefficients, coarsest first."""

    def __init__(self, pool: bool, size: int) -> None:
        self.pool = pool
        self.traits = Traits(represents="textures", invariant_to={"translation"} if pool else set())
        self._frame = Frame(size, colour=False, largest=_LARGEST)
        if not pool:
            self.fit, self.decode = self._frame.fit, self._decode

    def encode(self, images: Sequence[Array]) -> Array:
        if self.pool:
            return each(lambda image: np.log(self._energies(floats(image)) + _LEAST_ENERGY) / 2, images)
        if not self._frame.size[0]:
            self._frame.fit(images)
        return each(lambda image: self._analyse(next(self._frame.stacks([image]))[0]), images)

    def _decode(self, codes: Array) -> Array:
        return each(self._synthesise, list(codes))

    def _energies(self, pixels: Array) -> Array:
        raise NotImplementedError

    def _analyse(self, pixels: Array) -> Array:
        raise NotImplementedError

    def _synthesise(self, code: Array) -> Array:
        raise NotImplementedError


def gabor_responses(
    shape: tuple[int, ...], frequencies: Array, directions: Array, width: float
) -> tuple[Array, Array]:
    """The frequency responses of a low-pass filter and a Gabor filter for each frequency and direction.

    Each is a Gaussian, and so the product of a factor down the spectrum and one across: these are
    returned, as (filters, height) and (filters, width).
    """
    centres = np.concatenate([[0], np.outer(frequencies, np.exp(1j * directions)).ravel()])[:, None]
    widths = width * np.abs(centres)
    widths[0] = 0.64 * frequencies.min()  # wide enough to close the gap round zero
    down, across = (
        np.exp(-0.5 * np.minimum(((fft.fftfreq(length) - centre) / widths) ** 2, 36))  # no subnormal floats
        for length, centre in zip(shape, (centres.imag, centres.real), strict=True)
    )
    return down, across


class Gabor(_Bank):
    """An undecimated bank of Gabor filters an octave apart, with a low-pass filter, applied by FFT.

    Args:
        pool: Whether to keep only each band's energy. If not, ``decode`` inverts the bank by its duals.
        scales: The number of frequencies.
        directions: The number of directions in half a turn.
        highest: The highest frequency, in cycles a pixel.
        width: A filter's σ in the spectrum, as a share of its frequency.
        size: Without ``pool``, the side to which images are resized. 0 keeps the training images' size
            if they share one, and otherwise means 64.
    """

    def __init__(
        self,
        pool: bool = True,
        scales: int = 4,
        directions: int = 4,
        highest: float = 0.5,
        width: float = 0.4,
        size: int = 0,
    ) -> None:
        within("scales", scales, 1, 10)
        within("directions", directions, 1, 32)
        within("highest", highest, 0.01, 0.5)
        within("width", width, 0.05, 1)
        super().__init__(pool, size)
        self._bank = (
            highest / 2.0 ** np.arange(scales)[::-1],
            np.arange(directions) * math.pi / directions,
            width,
        )

    def _energies(self, pixels: Array) -> Array:
        """By Parseval's theorem, from one transform."""
        power = np.abs(fft.fft2(pixels - pixels.mean(), norm="forward")) ** 2
        down, across = gabor_responses(pixels.shape, *self._bank)
        return np.asarray(np.einsum("kw,kw->k", down**2 @ power, across**2))

    def _filters(self) -> Array:
        down, across = (
            factor.astype(np.float32) for factor in gabor_responses(self._frame.shape, *self._bank)
        )
        return np.asarray(down[:, :, None] * across[:, None, :])

    def _analyse(self, pixels: Array) -> Array:
        bands = fft.ifft2(fft.fft2(pixels) * self._filters(), overwrite_x=True)
        return np.concatenate([bands[0].real.ravel(), bands[1:].view(np.float32).ravel()])

    def _synthesise(self, code: Array) -> Array:
        shape, filters = self._frame.shape, self._filters().astype(float)
        low, rest = np.split(np.asarray(code, float), [shape[0] * shape[1]])
        bands = np.concatenate([low, rest.view(complex)]).reshape(filters.shape)
        # A real image's spectrum is symmetric, so each filter stands for its opposite too.
        cover = np.square(filters).sum(axis=0)
        cover += np.roll(cover[::-1, ::-1], 1, axis=(0, 1))
        return np.asarray(
            2 * fft.ifft2((fft.fft2(bands) * filters).sum(axis=0) / np.maximum(cover, 1e-10)).real
        )


class Wavelet(_Bank):
    """The orthonormal, decimated wavelet transform, by PyWavelets, with the image wrapped at its borders.

    Args:
        pool: Whether to keep only each detail band's energy. If not, ``decode`` inverts the transform.
        wavelet: One of PyWavelets' discrete wavelets, such as ``"haar"``, ``"db2"`` or ``"sym4"``.
        levels: The number of octaves.
        size: Without ``pool``, the side to which images are resized. 0 keeps the training images' size
            if they share one, and otherwise means 64.
    """

    def __init__(self, pool: bool = True, wavelet: str = "db2", levels: int = 3, size: int = 0) -> None:
        if wavelet not in pywt.wavelist(kind="discrete"):
            raise UsageError(f"{wavelet!r} is not one of PyWavelets' discrete wavelets, such as haar or db2.")
        within("levels", levels, 1, 10)
        super().__init__(pool, size)
        self.wavelet, self.levels, self._filters = wavelet, levels, pywt.Wavelet(wavelet)

    def _bands(self, pixels: Array) -> Any:
        """As ``wavedec2`` gives them, without its warning that coarse bands wrap round."""
        details: list[Any] = []
        for _ in range(self.levels):
            pixels, bands = pywt.dwt2(pixels, self._filters, "periodization")
            details.insert(0, bands)
        return [pixels, *details]

    def _energies(self, pixels: Array) -> Array:
        return np.array(
            [np.vdot(band, band) / band.size for level in self._bands(pixels)[1:] for band in level]
        )

    def _analyse(self, pixels: Array) -> Array:
        return np.asarray(pywt.ravel_coeffs(self._bands(pixels))[0])

    def _synthesise(self, code: Array) -> Array:
        height, width = self._frame.shape
        layout = pywt.ravel_coeffs(self._bands(np.zeros((height, width))))[1:]
        bands = pywt.unravel_coeffs(np.asarray(code), *layout, output_format="wavedec2")
        return np.asarray(pywt.waverec2(bands, self.wavelet, "periodization")[:height, :width])
