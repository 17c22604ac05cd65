"""Losses ρ(z) of a residual z that is measured in its own standard deviations."""

import functools
import math

import numpy as np
from attrs import frozen
from scipy import special

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError, unknown

LOSSES = ("quadratic", "truncated", "absolute", "cauchy")

# Where truncation starts, and the Cauchy width that is 95% efficient on Gaussian data.
_WIDTHS = {"quadratic": 1.0, "truncated": 3.0, "absolute": 1.0, "cauchy": 2.385}
_MEDIAN_SIZE = float(special.ndtri(0.75))  # of a unit Gaussian


def robust_sigma(residuals: Array) -> float:
    """The standard deviation of Gaussian ``residuals`` about 0: their median size divided by 0.6745."""
    return float(np.median(np.abs(residuals))) / _MEDIAN_SIZE


@functools.lru_cache(maxsize=16)
def _variance_within(width: float) -> float:
    """Of a unit Gaussian that is cut off at ±``width``."""
    return float(special.chdtr(3, width**2) / special.chdtr(1, width**2))


@frozen(init=False)
class Loss:
    """A loss ρ(z) of a residual z that is measured in its own standard deviations.

    The truncated and Cauchy losses have local minima, so they need a good start. On Gaussian data, with the
    default widths, the efficiency is 0.971 for the truncated loss, 0.637 for the absolute and 0.950 for
    Cauchy's.

    ψ′ includes the jumps of ψ = ρ′. Leaving them out would understate a truncated fit's variance by 5%, and
    make an absolute fit's covariance singular.

    Attributes:
        name: ``"quadratic"``, z²/2; ``"truncated"``, min(z², c²)/2; ``"absolute"`` or ``"exponential"``, |z|,
            which suits two-sided exponential noise; or ``"cauchy"``, ln(1 + (z/c)²).
        width: c, by default 3 for the truncated loss and 2.385 for Cauchy's.
    """

    name: str
    width: float

    def __init__(self, name: str = "quadratic", width: float | None = None) -> None:
        name = "absolute" if name == "exponential" else name
        if name not in LOSSES:
            raise unknown("loss", str(name), LOSSES)
        if width is not None and not 0 < width < math.inf:
            raise UsageError(f"A loss's width must be above 0, not {width}.")
        self.__attrs_init__(name, float(width or _WIDTHS[name]))  # type: ignore[attr-defined,unused-ignore]

    def cost(self, z: Array) -> Array:
        """ρ(z)."""
        if self.name == "absolute":
            return np.asarray(np.abs(z))
        if self.name == "cauchy":
            return np.asarray(np.log1p((z / self.width) ** 2))
        return np.asarray(np.minimum(z**2, self.width**2 if self.name == "truncated" else np.inf) / 2)

    def weight(self, z: Array) -> Array:
        """ψ(z)/z, where ψ = ρ′: a residual's weight in reweighted least squares."""
        if self.name == "absolute":
            return np.asarray(1 / np.maximum(np.abs(z), 1e-9))
        if self.name == "cauchy":
            return np.asarray(2 / (self.width**2 + z**2))
        return np.asarray(np.abs(z) <= (self.width if self.name == "truncated" else np.inf), float)

    def influence(self, z: Array) -> Array:
        """ψ(z)."""
        return np.asarray(np.where(z < 0, -1.0, 1.0) if self.name == "absolute" else z * self.weight(z))

    def curvature(self, z: Array) -> Array:
        """ψ′(z) for a sample of residuals, with each jump of ψ spread over those near it.

        A jump adds its height times the residuals' density there. At the truncation that density is
        taken as Gaussian. At the absolute loss's corner it is measured, by a Gaussian kernel.
        """
        c = self.width
        if self.name == "absolute":
            bandwidth = max(robust_sigma(z), 1e-12) * len(z) ** -0.2
            return np.asarray(2 * np.exp(-((z / bandwidth) ** 2) / 2) / (bandwidth * math.sqrt(2 * math.pi)))
        if self.name == "cauchy":
            return np.asarray(2 * (c**2 - z**2) / (c**2 + z**2) ** 2)
        return np.asarray(self.weight(z) * (_variance_within(c) if self.name == "truncated" else 1.0))
