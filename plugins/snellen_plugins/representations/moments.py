"""Geometric moments, their inverse, and Hu's invariants.

The last term of Hu's M6 has η₃₀ + η₁₂. The common misprint η₃₀ + 3η₁₂ is not invariant.
"""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial import legendre

from snellen import Array, Traits
from snellen.data.imaging.silhouettes import coverage
from snellen_plugins.parameters import one_of, within
from snellen_plugins.representations.inputs import each, floats

_SIDE = 128  # of a decoded image
_SUPPORT = 3.0  # the inverse takes a shape to lie within this many standard deviations of its centroid
_HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])


def normalised_moments(mass: Array, order: int) -> Array:
    """η[p, q] for p, q ≤ ``order``: the central moments of an image's ``mass``, scaled to unit total."""
    mass = np.asarray(mass, float)
    if (total := mass.sum()) <= 0:
        return np.zeros((order + 1, order + 1))

    def powers(profile: Array) -> Array:
        places = np.arange(len(profile))
        return np.vander((places - places @ profile / total) / np.sqrt(total), order + 1, increasing=True)

    return np.asarray((mass @ powers(mass.sum(axis=0))).T @ powers(mass.sum(axis=1)) / total)


def hu_invariants(eta: Array) -> Array:
    """Hu's M1…M7 from moments indexed [p, q], followed by Flusser's M8, whose sign they miss."""
    a, b = eta[3, 0] + eta[1, 2], eta[2, 1] + eta[0, 3]
    c, d = eta[3, 0] - 3 * eta[1, 2], 3 * eta[2, 1] - eta[0, 3]
    e = eta[2, 0] - eta[0, 2]
    return np.array(
        [
            eta[2, 0] + eta[0, 2],
            e**2 + 4 * eta[1, 1] ** 2,
            c**2 + d**2,
            a**2 + b**2,
            c * a * (a**2 - 3 * b**2) + d * b * (3 * a**2 - b**2),
            e * (a**2 - b**2) + 4 * eta[1, 1] * a * b,
            d * a * (a**2 - 3 * b**2) - c * b * (3 * a**2 - b**2),
            eta[1, 1] * (a**2 - b**2) - e * a * b,
        ]
    )


def _mass(image: Array, threshold: bool) -> Array:
    cover = coverage(floats(image))
    if not threshold:
        return cover
    inside = ~(cover <= 0.5)  # NaN is kept, so that it reaches the code
    rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
    if not len(rows):
        return np.zeros((1, 1))
    box = np.s_[max(rows[0] - 1, 0) : rows[-1] + 2, max(columns[0] - 1, 0) : columns[-1] + 2]
    # Pixels beside the shape count too: they are partly covered, and so place its edge to a fraction of one.
    near = inside[box].copy()
    for lines in near, near.T:
        lines[1:] |= lines[:-1]
        lines[:-1] |= lines[1:]
    return np.asarray(cover[box].clip(0, 1) * near)


class Moments:
    """A silhouette's scale-normalised central moments η_pq, by rising order p + q from 2.

    ``decode`` turns them into Legendre moments, and sums that series.

    Args:
        order: The highest p + q.
        threshold: Whether to leave out the background, and its noise with it.
    """

    traits = Traits(represents="shapes", invariant_to={"translation", "scale", "contrast"}, terms="order")

    def __init__(self, order: int = 20, threshold: bool = False) -> None:
        within("order", order, 2, 36)  # beyond that the change of basis cancels every digit of a float
        self.order, self.threshold = order, threshold
        self._pq = tuple(np.transpose([(n - q, q) for n in range(2, order + 1) for q in range(n + 1)]))

    def encode(self, images: Sequence[Array]) -> Array:
        return each(
            lambda image: normalised_moments(_mass(image, self.threshold), self.order)[self._pq], images
        )

    def decode(self, codes: Array) -> list[Array]:
        degrees = np.arange(self.order + 1)
        powers = np.zeros((len(degrees), len(degrees)))  # of x, in each Legendre polynomial
        for n in range(len(degrees)):
            powers[n, : n + 1] = legendre.leg2poly(np.eye(n + 1)[n]) * (n + 0.5)
        images = []
        for code in codes:
            eta = np.zeros_like(powers)
            eta[0, 0], eta[self._pq] = 1, code
            halves = _SUPPORT * np.sqrt(np.maximum([eta[2, 0], eta[0, 2]], 1e-4))
            across, down = (powers / half ** (degrees + 1) for half in halves)
            series = across @ eta @ down.T * (degrees[:, None] + degrees <= self.order)
            x, y = (np.linspace(-1, 1, _SIDE) * halves.max() / half for half in halves)
            # A truncated series swings wildly at the rim of its square, where no shape is.
            inside = np.hypot(x[:, None] ** 2, y**2) < 0.9
            images.append(np.clip(legendre.leggrid2d(x, y, series) * inside, 0, 1).T)
        return images


class Hu:
    """Hu's seven moment invariants of a silhouette.

    Args:
        form: ``"roots"`` takes the signed root of each that makes it linear in the moments.
            ``"logarithms"`` gives the usual −sign·log₁₀|M|, which jumps where M passes zero. ``"raw"``
            leaves them.
        threshold: Whether to leave out the background, and its noise with it.
    """

    traits = Traits(represents="shapes", invariant_to={"translation", "rotation", "scale", "contrast"})

    def __init__(self, form: str = "roots", threshold: bool = True) -> None:
        one_of("form", form, "roots", "logarithms", "raw")
        self.form, self.threshold = form, threshold

    def encode(self, images: Sequence[Array]) -> Array:
        etas = np.array([normalised_moments(_mass(image, self.threshold), 3) for image in images])
        values = hu_invariants(etas.reshape(-1, 4, 4).transpose(1, 2, 0))[:7].T.copy()
        if self.form == "roots":
            return np.asarray(np.sign(values) * np.abs(values) ** (1 / _HU_DEGREES))
        return values if self.form == "raw" else -np.sign(values) * np.log10(np.abs(values) + 1e-30)
