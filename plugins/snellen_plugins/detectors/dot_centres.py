"""The shift from the middle of a dot's image to the image of its centre, which perspective and a lens part.

For a smooth map f with Jacobian J, the image of a disc of radius r has its middle at
f + r²·(∇²f/8 + J·∇ln|det J|/4). One dot cannot tell f, but many can.

The shift is 0.06 px for a radius of 11 px at a tilt of 35°, with a focal length of 600 px.
"""

import numpy as np
from scipy.spatial import KDTree

from snellen import Array

FEWEST_DOTS = 12
_NEIGHBOURS = 20
_ALIKE = 0.05  # the most scatter in elongation among discs on one surface
_SIGNIFICANT = 4.0  # standard deviations
_FINEST = 1e-3  # the scatter that a quadratic may leave on perfect dots


def shifts_on_grid(places: Array, xy: Array, shapes: Array) -> Array:
    """The (N, 2) shifts, where the dots' places on their target are known: f is a polynomial through them all.

    Args:
        places, xy: (N, 2) the dots on the target, and in the image.
        shapes: (N, 2, 2) their ellipses.
    """
    across = min(len(np.unique(axis)) for axis in places.T)
    degree = max(d for d in (1, 2, 3, 4) if d == 1 or (d < across and (d + 1) * (d + 2) <= len(xy)))
    powers = np.array([(i, j) for i in range(degree + 1) for j in range(degree + 1 - i)])
    u, v = ((places - places.mean(axis=0)) / np.ptp(places, axis=0).max()).T
    series = np.zeros((degree + 1, degree + 1, 2))
    series[*powers.T] = np.linalg.lstsq(u[:, None] ** powers[:, 0] * v[:, None] ** powers[:, 1], xy)[0]

    def slope(by_u: int, by_v: int) -> Array:
        polynomial = np.polynomial.polynomial
        own = polynomial.polyder(polynomial.polyder(series, by_u, axis=0), by_v, axis=1)
        return np.asarray(polynomial.polyval2d(u, v, own).T)

    jacobian, (uu, uv, vv) = np.dstack([slope(1, 0), slope(0, 1)]), (slope(2, 0), slope(1, 1), slope(0, 2))
    growth = np.einsum("nij,knji->nk", np.linalg.pinv(jacobian), [np.dstack([uu, uv]), np.dstack([uv, vv])])
    square = np.sqrt(np.linalg.det(shapes)) / np.maximum(np.abs(np.linalg.det(jacobian)), 1e-9)
    return np.asarray(-square[:, None] * ((uu + vv) / 8 + np.einsum("nij,nj->ni", jacobian, growth) / 4))


def shifts_from_ellipses(xy: Array, shapes: Array) -> tuple[Array, Array]:
    """The (N, 2) shifts and their (N, 2, 2) covariances, from how the ellipses change between neighbours.

    Where one dot is the unit circle, its shift is −(d + g)/4, for the divergence d of the others' elongation and the
    gradient g of their log area. Perspective makes g = 3d, and a lens g = 2d. Dots may also be printed in different
    sizes, so a measured g counts only as far as it is precise and near to those. Unless the ellipses change
    smoothly, and by more than chance, the shift is 0.
    """
    shifts, covariances = np.zeros_like(xy), np.zeros_like(shapes)
    near = KDTree(xy).query(xy, min(len(xy), _NEIGHBOURS))[1]  # each dot first
    axes = np.linalg.cholesky(shapes)
    rounding = np.linalg.inv(axes)
    offsets = (xy[near] - xy[:, None]) @ rounding.transpose(0, 2, 1)
    seen = rounding[:, None] @ shapes[near] @ rounding.transpose(0, 2, 1)[:, None]
    xx, yy, skew = seen[..., 0, 0], seen[..., 1, 1], seen[..., 0, 1]
    areas = np.sqrt(xx * yy - skew**2)
    slopes, d_variance, scatter = _local_slopes(offsets, ((xx - yy) / 2 + 1j * skew) / areas)
    d = (slopes[:, 0] - 1j * slopes[:, 1]) / 2  # vectors are complex numbers from here on
    d_variance /= 4
    # A lens can cancel the perspective at one dot, but not at all its neighbours.
    usual = np.median(np.abs(d[near]) ** 2, axis=1)
    smooth = (scatter < _ALIKE) & (d_variance < 100 * np.median(d_variance[near], axis=1))
    told = smooth & (usual > _SIGNIFICANT**2 * np.median(d_variance[near], axis=1))
    if not told.any():
        return shifts, covariances
    slopes, g_variance, _ = _local_slopes(offsets, np.log(areas))
    excess = slopes[:, 0] + 1j * slopes[:, 1] - 3 * d
    plausible = np.median(np.abs(excess[near]) ** 2, axis=1) < 4 * usual
    trust = plausible * usual / (usual + g_variance)
    shift = -(d + trust * excess / 4) * told
    variance = (1 - 0.75 * trust) ** 2 * d_variance + (trust**2 * g_variance + (1 - trust) ** 2 * usual) / 16
    shifts = np.einsum("nij,jn->ni", axes, [shift.real, shift.imag])
    return shifts, shapes * (told * variance / 2)[:, None, None]


def _local_slopes(offsets: Array, values: Array) -> tuple[Array, Array, Array]:
    """Fit a quadratic in the (N, K, 2) offsets to each row of (N, K) values, by Cauchy's weights.

    Returns its (N, 2) slopes at the origin, the sum of their variances, and the values' scatter about it.
    """
    reach = np.abs(offsets).max(axis=(1, 2))
    u, v = offsets.transpose(2, 0, 1) / reach[:, None]
    terms = np.stack([u, v, np.ones_like(u), u * u, u * v, v * v], axis=1)
    left = np.abs(
        values - np.median(values.real, axis=1)[:, None] - 1j * np.median(values.imag, axis=1)[:, None]
    )
    scatter = np.median(left, axis=1) + _FINEST
    for _ in range(3):
        weighed = terms / (1 + (left / (3 * scatter[:, None])) ** 2)[:, None]
        inverse = np.linalg.inv(weighed @ terms.transpose(0, 2, 1) + 1e-6 * np.eye(6))
        fit = inverse @ (weighed @ values[..., None])
        left = np.abs(values - (fit * terms).sum(axis=1))
        scatter = 1.5 * np.median(left, axis=1) + _FINEST
    variance = (inverse[:, 0, 0] + inverse[:, 1, 1]) * (scatter / reach) ** 2
    return fit[:, :2, 0] / reach[:, None], variance, np.maximum(scatter, left[:, 0] / 2)
