"""A calibrated camera's map between its pixels and its rays."""

import math

import attrs
import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array

_ROUNDS, _SETTLED = 30, 1e-10  # of Newton's method; in normalised coordinates
_STEP = 1e-6  # of a numerical derivative, likewise
_WIDEST = math.radians(89)  # from the axis, beyond which a ray has no useful normalised coordinates


@frozen(eq=False)
class Lens:
    """A ray's normalised coordinates, (X/Z, Y/Z), are distorted and then mapped to a pixel by ``matrix``.

    Attributes:
        matrix: K, or any other affine map: see :meth:`moved`.
        distortion: As in OpenCV, k1, k2, p1, p2, k3, k4, k5 and k6, or the first few.
        fisheye: Whether it is OpenCV's fisheye model instead, whose coefficients are k1 to k4.

    >>> Lens(np.array([[500, 0, 320], [0, 500, 240], [0, 0, 1]])).rays(np.array([[420, 240]])).round(9) + 0
    array([[0.2, 0. ]])
    """

    matrix: Array
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @property
    def focal(self) -> float:
        """In pixels."""
        return math.sqrt(abs(np.linalg.det(self.matrix[:2, :2])))

    def moved(self, affine: Array) -> "Lens":
        """That of the image once it is resized, cropped or turned by a 3×3 map of its pixels."""
        return attrs.evolve(self, matrix=affine @ self.matrix)

    def pixels(self, rays: Array) -> Array:
        """Where (N, 2) rays are seen."""
        return np.asarray(self._distorted(rays) @ self.matrix[:2, :2].T + self.matrix[:2, 2])

    def rays(self, pixels: Array) -> Array:
        """The rays of (N, 2) pixels, or NaN where the distortion cannot be undone."""
        rays = wanted = (pixels - self.matrix[:2, 2]) @ np.linalg.inv(self.matrix[:2, :2]).T
        if not (self.fisheye or any(self.distortion)):
            return np.asarray(rays)
        with np.errstate(all="ignore"):
            if self.fisheye:
                radius = np.linalg.norm(wanted, axis=1, keepdims=True).clip(1e-12)
                rays = wanted * np.tan(np.minimum(radius, _WIDEST - 0.5)) / radius
            for _ in range(_ROUNDS):
                miss = wanted - self._distorted(rays)
                if not (np.abs(miss) > _SETTLED).any():
                    break
                (a, b), (c, d) = self._slopes(rays).transpose(1, 2, 0)
                rays = (
                    rays
                    + (np.array([d, -c]) * miss[:, 0] + np.array([-b, a]) * miss[:, 1]).T
                    / (a * d - b * c)[:, None]
                )
            # Far from the axis a polynomial folds back, and gives a second ray for a pixel.
            settled = (np.abs(miss) <= _SETTLED).all(axis=1) & ((rays * wanted).sum(axis=1) >= 0)
        return np.where(settled[:, None], rays, np.nan)

    def covariances(self, rays: Array, of_pixels: Array) -> Array:
        """(N, 2, 2) those of the rays, from those of their pixels."""
        back = np.linalg.inv(self.matrix[:2, :2] @ self._slopes(rays))
        return np.asarray(back @ of_pixels @ back.swapaxes(1, 2))

    def _slopes(self, rays: Array) -> Array:
        steps = [self._distorted(rays + step) - self._distorted(rays - step) for step in _STEP * np.eye(2)]
        return np.asarray(np.stack(steps, axis=2) / (2 * _STEP))

    def _distorted(self, rays: Array) -> Array:
        x, y = rays.T
        square, k = x * x + y * y, np.pad(self.distortion, (0, 8 - len(self.distortion)))
        polynomial = np.polynomial.polynomial.polyval
        if self.fisheye:
            radius = np.sqrt(square).clip(1e-12)
            angle = np.arctan(radius)
            return np.asarray(rays * (angle * polynomial(angle**2, [1, *k[:4]]) / radius)[:, None])
        radial, (p1, p2) = polynomial(square, [1, *k[[0, 1, 4]]]) / polynomial(square, [1, *k[5:]]), k[2:4]
        return np.column_stack(
            [
                x * radial + 2 * p1 * x * y + p2 * (square + 2 * x * x),
                y * radial + p1 * (square + 2 * y * y) + 2 * p2 * x * y,
            ]
        )
