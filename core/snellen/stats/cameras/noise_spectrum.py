"""How a camera's noise is correlated between pixels, and what filter would make white noise so."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy  # whose parts load when first used
from scipy import fft

from snellen.contracts.arrays import Array

LAGS = 9  # rows and columns of a table, whose entry [dy][dx] is for pixels so far apart
ROUNDING = 1 / 12  # the variance that it adds, in counts²

_SIDE = 32  # of the grid of frequencies
_FREQUENCIES = math.tau * fft.fftfreq(_SIDE)
_SQUARES = _FREQUENCIES**2 + _FREQUENCIES[:, None] ** 2
_FITTED = _SQUARES < 5  # finer detail than this tells little about a position, and JPEG drops it
_LOW = 2.0  # a squared frequency
_PEAK = 1.3  # times the power at frequency 0
_STEP = 0.05
_NEGLIGIBLE = 0.015  # a correlation


def autocovariance(change: Array, usable: Array) -> Array:
    """The table for the ``usable`` pixels of (N, H, W) frames' differences from their mean."""
    shape = [fft.next_fast_len(side + LAGS, real=True) for side in usable.shape]

    def products(planes: Array) -> Array:
        sums = fft.irfft2(sum(np.abs(fft.rfft2(plane, shape)) ** 2 for plane in planes), shape)
        return np.asarray(sums[:LAGS, :LAGS] + sums[:LAGS, -np.arange(LAGS)])

    pairs = products(usable[None].astype(np.float32)) * (len(change) - 1)
    return np.asarray(products(change * usable) / np.maximum(pairs, 1), float)


def spectrum_of(table: Array, shape: tuple[int, ...] = (_SIDE, _SIDE)) -> Array:
    """The power at each frequency of an FFT of this shape. Its mean is the variance."""
    lags = np.arange(len(table))
    down, across = (np.cos(math.tau * np.outer(fft.fftfreq(n), lags)) * np.where(lags, 2, 1) for n in shape)
    return np.asarray(down @ table @ across.T)


def table_of(spectrum: Array) -> Array:
    return np.asarray(fft.ifft2(spectrum).real[:LAGS, :LAGS])


def coloured(white: Array, table: Array) -> Array:
    """(..., H, W) ``white`` noise of variance 1, given the correlation of this table. Its variance stays."""
    power = np.maximum(spectrum_of(table, shape := white.shape[-2:]), 0)
    response = np.sqrt(power / power.mean())[:, : shape[1] // 2 + 1]
    return np.asarray(fft.irfft2(fft.rfft2(white) * response, shape))


def trimmed(table: Array, samples: int) -> tuple[tuple[float, ...], ...] | None:
    """The correlations, as far out as any is of account, and beyond chance in so many samples; None if none is."""
    correlation = table / table[0, 0]
    reach = int(np.argwhere(np.abs(correlation) > max(_NEGLIGIBLE, min(4.5 / math.sqrt(samples), 0.5))).max())
    rows = np.round(correlation[: reach + 2, : reach + 2], 3).clip(-1, 1) + 0.0
    return tuple(map(tuple, rows.tolist())) if reach else None


def mask_response(squares: Array, amount: float) -> Array:
    """That of an unsharp mask whose Gaussian is 1 px wide, at these squared angular frequencies."""
    return np.asarray(1 + amount * (1 - np.exp(-squares / 2)))


class Filtered(NamedTuple):
    """White noise of this ``deviation``, after a Gaussian of variance ``smoothing`` and an unsharp mask."""

    deviation: float
    smoothing: float
    sharpening: float = 0.0

    @property
    def peaks(self) -> bool:
        """Whether some frequency is clearly stronger than the lowest, which no mere smoothing gives."""
        power = self.spectrum()
        return bool(power.max() > _PEAK * power[0, 0])

    def spectrum(self) -> Array:
        smooth = self.deviation**2 * np.exp(-self.smoothing * _SQUARES)
        return np.asarray(smooth * mask_response(_SQUARES, self.sharpening) ** 2)


def fit_filter(table: Array, stored: Callable[[Array], Array] | None = None) -> Filtered:
    """The filter that best explains a measured table. ``stored`` gives what is measured of a table's noise.

    It sharpens only if its spectrum peaks, and halves the misfit of a filter that does not.
    """
    floor = ROUNDING + 0.02 * table[0, 0]
    measured = np.log(np.maximum(spectrum_of(table), 0) + floor)

    def filtered(values: Array) -> Filtered:
        return Filtered(math.exp(values[0]), *map(float, values[1:]))

    def misfit(values: Array) -> Array:
        power = filtered(values).spectrum()
        shown = spectrum_of(stored(table_of(power))) if stored else power + ROUNDING
        errors = (np.log(np.maximum(shown, 0) + floor) - measured)[_FITTED]
        # Smoothing and sharpening can cancel, so the least of each is preferred.
        return np.concatenate([errors, 0.5 * values[1:]])

    def slopes(values: Array) -> Array:  # over steps that are wide enough for what is quantised
        here = misfit(values)
        return np.array([(misfit(values + step) - here) / _STEP for step in _STEP * np.eye(len(values))]).T

    def fit(*start: float) -> scipy.optimize.OptimizeResult:
        limits = [-3, 0, 0][: len(start)], [12, 8, 5][: len(start)]
        return scipy.optimize.least_squares(misfit, start, slopes, limits, xtol=1e-2, ftol=1e-3)

    plain = fit(math.log(max(spectrum_of(table)[0, 0], 1)) / 2, 0.05)
    sharp = fit(plain.x[0], plain.x[1] + 0.05, 0.3)
    return filtered(sharp.x if filtered(sharp.x).peaks and sharp.cost < plain.cost / 2 else plain.x)


def corrected(power: Array, table: Array, stored: Callable[[Array], Array]) -> Array:
    """A fitted spectrum, moved towards the measured ``table`` at the low frequencies, which JPEG keeps.

    A real filter is no Gaussian, and it is those frequencies that move a point.
    """
    floor = ROUNDING + 0.02 * table[0, 0]
    measured, shown = (np.maximum(spectrum_of(own), 0) + floor for own in (table, stored(table_of(power))))
    return np.asarray(power * (measured / shown) ** np.exp(-_SQUARES / _LOW))


def unsharpened(spectrum: Array, amount: float) -> Array:
    """A spectrum, from :func:`spectrum_of`, as it was before an unsharp mask."""
    return np.asarray(spectrum / mask_response(_SQUARES, amount) ** 2)
