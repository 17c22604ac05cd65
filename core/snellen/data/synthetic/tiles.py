"""Drawing one feature on a square tile, exactly: shapes and blur are multiplied as Fourier transforms.

No pixel grid enters before the last step, so there is no sampling error to be mistaken for a bias.
"""

import math

import attrs
import numpy as np
from scipy import fft, special

from snellen.contracts.arrays import Array
from snellen.contracts.kernels import kernel
from snellen.data.synthetic.optics import Optics

_STEP = 1e-4  # for derivatives by finite differences


class TileCamera:
    """Turns the spectrum of a shape into a tile of ``side`` pixels, as ``optics`` would record it."""

    def __init__(self, side: int, optics: Optics) -> None:
        self.side = side
        reach = math.ceil(optics.bandwidth * side / math.tau)
        self._u = np.arange(reach + 1) * math.tau / side  # the other half follows, as images are real
        self._v = np.arange(-reach, reach + 1) * math.tau / side
        u, v = self._u[None, :], self._v[:, None]
        self._transfer = optics.transfer(u, v)
        other = attrs.evolve(optics, blur=optics.blur + (_STEP if optics.blur < 1 else -_STEP))
        self._by_blur = (other.transfer(u, v) - self._transfer) / (other.blur - optics.blur)

    def polygon(self, vertices: Array) -> Array:
        """The spectrum of the polygon with these (N, 2) vertices, in order from +x towards +y."""
        across, down = (
            np.exp(-1j * np.outer(vertices[:, 0], self._u)),
            np.exp(-1j * np.outer(vertices[:, 1], self._v)),
        )
        spectrum = np.zeros((len(self._v), len(self._u)), complex)
        _polygon_spectrum(vertices, across, down, self._u, self._v, spectrum)
        x, y = vertices.T
        spectrum[len(self._v) // 2, 0] = (x[:-1] @ y[1:] - y[:-1] @ x[1:] + x[-1] * y[0] - y[-1] * x[0]) / 2
        return spectrum

    def disc(self, radius: float) -> Array:
        """The spectrum of a disc."""
        phase = np.maximum(radius * np.hypot(self._u, self._v[:, None]), 1e-12)
        return np.asarray(math.tau * radius**2 * special.j1(phase) / phase + 0j)

    def gaussian(self, width: float) -> Array:
        """The spectrum of exp(−r²/2·width²)."""
        return np.outer(*(np.exp(-((width * k) ** 2) / 2) for k in (self._v, self._u))) * (
            math.tau * width**2 + 0j
        )

    def record(self, spectrum: Array, xy: Array) -> Array:
        """The tile with the shape's origin at ``xy``."""
        return self._sample(spectrum, self._transfer, xy)

    def derivatives(self, spectrum: Array, xy: Array) -> list[Array]:
        """The tile's derivatives by x, by y and by the blur."""
        return [
            self._sample(spectrum * (-1j * self._u[None, :]), self._transfer, xy),
            self._sample(spectrum * (-1j * self._v[:, None]), self._transfer, xy),
            self._sample(spectrum, self._by_blur, xy),
        ]

    def _sample(self, spectrum: Array, transfer: Array, xy: Array) -> Array:
        folded = np.zeros((self.side, self.side // 2 + 1), complex)
        _fold(spectrum, transfer, np.exp(-1j * xy[0] * self._u), np.exp(-1j * xy[1] * self._v), folded)
        return np.asarray(fft.irfft2(folded, (self.side, self.side)))


@kernel(error_model="numpy")
def _polygon_spectrum(vertices: Array, across: Array, down: Array, u: Array, v: Array, out: Array) -> None:
    """The divergence theorem turns the integral over the area into a closed form for each side."""
    for a in range(len(vertices)):
        b = (a + 1) % len(vertices)
        dx, dy = vertices[b, 0] - vertices[a, 0], vertices[b, 1] - vertices[a, 1]
        for j in range(len(v)):
            for i in range(len(u)):
                along, outward = u[i] * dx + v[j] * dy, u[i] * dy - v[j] * dx
                start, square = across[a, i] * down[a, j], u[i] ** 2 + v[j] ** 2
                if abs(along) > 1e-7:
                    out[j, i] += (start - across[b, i] * down[b, j]) * (outward / (along * square))
                elif square > 0:
                    out[j, i] += 1j * start * (outward / square)


@kernel
def _fold(spectrum: Array, transfer: Array, across: Array, down: Array, out: Array) -> None:
    """Blur and shift a half spectrum, and alias it as sampling at the pixels' centres does."""
    side, reach = len(out), len(across) - 1
    for j in range(len(down)):
        row = (j - reach) % side
        opposite, column = (side - row) % side, 0
        for i in range(len(across)):
            value = spectrum[j, i] * transfer[j, i] * across[i] * down[j]
            if column <= side // 2:
                out[row, column] += value
            if i > 0 and (column == 0 or column >= side // 2):
                out[opposite, side - column if column else 0] += value.conjugate()
            column = column + 1 if column + 1 < side else 0
