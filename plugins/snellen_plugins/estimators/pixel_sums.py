"""The sums over two images' overlap from which a registration takes its steps."""

import numba
import numpy as np

from snellen import Array
from snellen_plugins.splines import interpolate

MARGIN = 2  # px, where a spline or a gradient would reach outside the image
# The quantities at a pixel of a: b's value, a's, −1, the mean of its four neighbours, and then the motions.
B, A, CONSTANT, AROUND, MOTIONS = range(5)


@numba.njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def products(
    a: Array,
    gradient: Array,
    spline: Array,
    generators: Array,
    anchor: Array,
    m: Array,
    exact: bool,
    by_area: bool,
) -> Array:
    """The summed products of the quantities, over the pixels that ``anchor`` takes inside b.

    b is sampled through the matrix ``m``. The motions are the change in grey level for each generator: by a's
    (2, H, W) smoothed ``gradient`` and then, if ``exact``, by the sampled b's own. ``by_area`` weights each
    pixel by the number of a's pixels to one of b's there.
    """
    height, size, inner = len(a), len(generators), a.shape[1] - 2 * MARGIN
    count = MOTIONS + size * (1 + exact)
    rows, slopes, sums = np.zeros((count, inner)), np.zeros((4, inner)), np.zeros((count, count))
    right, bottom = spline.shape[1] - 4.5 - MARGIN, spline.shape[0] - 4.5 - MARGIN
    volume = 0.0
    for k in range(3):
        volume += m[0, k] * (m[1, k - 2] * m[2, k - 1] - m[1, k - 1] * m[2, k - 2])
    for y in range(MARGIN, height - MARGIN):
        for i in range(inner):
            x = i + MARGIN
            near = 1 / (anchor[2, 0] * x + anchor[2, 1] * y + anchor[2, 2])
            u = (anchor[0, 0] * x + anchor[0, 1] * y + anchor[0, 2]) * near
            v = (anchor[1, 0] * x + anchor[1, 1] * y + anchor[1, 2]) * near
            weight = 1.0 if MARGIN - 0.5 <= u <= right and MARGIN - 0.5 <= v <= bottom else 0.0
            near = 1 / (m[2, 0] * x + m[2, 1] * y + m[2, 2])
            u, v = (m[0, 0] * x + m[0, 1] * y + m[0, 2]) * near, (m[1, 0] * x + m[1, 1] * y + m[1, 2]) * near
            if by_area and weight:
                weight = 1 / np.sqrt(abs(volume * near**3))
            value, gx, gy = interpolate(spline, u, v)
            rows[B, i], rows[A, i], rows[CONSTANT, i] = weight * value, -weight * a[y, x], -weight
            rows[AROUND, i] = -0.25 * weight * (a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1])
            slopes[0, i], slopes[1, i] = weight * gradient[0, y, x], weight * gradient[1, y, x]
            if exact:
                along = gx * u + gy * v
                slopes[2, i] = (
                    weight * near * (gx * m[0, 0] + gy * m[1, 0] - along * m[2, 0]) if weight else 0.0
                )
                slopes[3, i] = (
                    weight * near * (gx * m[0, 1] + gy * m[1, 1] - along * m[2, 1]) if weight else 0.0
                )
        for k in range(count - MOTIONS):
            g, own = generators[k % size], k // size * 2
            xx, yx, wx = g[0, 0], g[1, 0], g[2, 0]
            x1, y1, w1 = g[0, 1] * y + g[0, 2], g[1, 1] * y + g[1, 2], g[2, 1] * y + g[2, 2]
            for i in range(inner):
                place = np.float64(np.int32(i + MARGIN))
                w = wx * place + w1
                rows[MOTIONS + k, i] = slopes[own, i] * (xx * place + x1 - w * place) + slopes[own + 1, i] * (
                    yx * place + y1 - w * y
                )
        for p in range(count):
            for q in range(min(p + 1, MOTIONS + size)):
                total = 0.0
                for i in range(inner):
                    total += rows[p, i] * rows[q, i]
                sums[q, p] = sums[p, q] = sums[p, q] + total
    return sums
