"""Fitting a disc with a blurred rim, such as a calibration target's dot, under any tilt and in uneven light.

With d the offset from the centre, M a symmetric matrix and z = (1 − |Md|)/(|∇|Md||·s) the depth inside the rim
in units of the blur s, the grey level is (background + amplitude·Φ(z))·(1 + slope·d). Four further terms at the
rim take up a blur that is not Gaussian or not round, which would otherwise pass for noise.
"""

import math

import numpy as np

from snellen import Array
from snellen_plugins._kernels.compiling import compiled

_COUNT = 14  # x, y, M's xx, yy and xy, s, the amplitude, the background, two slopes, and the rim's four terms
_RAYS, _MOST_SAMPLES = 16, 160
_LEAST_RADIUS = 1.8  # px
_ROUND = 0.25, 0.03  # by how much the rays' ends may miss an ellipse: in pixels, and as a share of its radius
_LEAST_CONTRAST = 6.0  # times the noise
_LEAST_BLUR, _SOFTEST = (
    0.3,
    0.45,
)  # px; and as a share of the radius, beyond which it is a spot and has no rim
_MOST_MISFIT = 0.06  # of the amplitude
_MOST_STEPS = 12


@compiled
def _at(image: Array, x: float, y: float) -> float:
    x, y = min(max(x, 0.0), image.shape[1] - 1.001), min(max(y, 0.0), image.shape[0] - 1.001)
    i, j = int(x), int(y)
    upper = image[j, i] + (x - i) * (image[j, i + 1] - image[j, i])
    lower = image[j + 1, i] + (x - i) * (image[j + 1, i + 1] - image[j + 1, i])
    return float(upper + (y - j) * (lower - upper))


@compiled
def _start(image: Array, x: float, y: float, reach: float, noise: float, p: Array) -> bool:
    """Set ``p`` from the ellipse on which rays from (x, y) get half-way to the background, if they do."""
    count = min(max(int(reach), 8), _MOST_SAMPLES)
    rays, step, inner = np.empty((_RAYS, count + 1)), reach / count, _at(image, x, y)
    extremes = np.zeros(_RAYS)
    for k in range(_RAYS):
        cosine, sine = math.cos(math.tau * k / _RAYS), math.sin(math.tau * k / _RAYS)
        for i in range(count + 1):
            rays[k, i] = _at(image, x + i * step * cosine, y + i * step * sine) - inner
            if abs(rays[k, i]) > abs(extremes[k]):
                extremes[k] = rays[k, i]
    rise = extremes.mean()
    if abs(rise) < _LEAST_CONTRAST * noise or (extremes / rise).min() < 0.6:
        return False
    terms, radius = np.empty((_RAYS, 5)), 0.0
    for k in range(_RAYS):
        i = 1
        while rays[k, i] / rise < 0.5:
            i += 1
        length = step * (i - (rays[k, i] - rise / 2) / (rays[k, i] - rays[k, i - 1]))
        u, v = length * math.cos(math.tau * k / _RAYS), length * math.sin(math.tau * k / _RAYS)
        terms[k, 0], terms[k, 1], terms[k, 2], terms[k, 3], terms[k, 4] = u * u, v * v, 2 * u * v, u, v
        radius += length / _RAYS
    if radius < _LEAST_RADIUS:
        return False
    conic = np.linalg.solve(terms.T @ terms, terms.sum(axis=0))
    a, b, c, d, e = conic
    missed, determinant = math.sqrt(((terms @ conic - 1) ** 2).mean()) * radius / 2, a * b - c * c
    if a <= 0 or determinant <= 0 or missed > _ROUND[0] + _ROUND[1] * radius:
        return False
    u, v = (c * e - b * d) / (2 * determinant), (c * d - a * e) / (2 * determinant)
    root, level = math.sqrt(determinant), 1 - (d * u + e * v) / 2
    scale = 1 / math.sqrt((a + b + 2 * root) * level)  # M is the square root of the centred conic's matrix
    p[:] = 0
    p[0], p[1], p[2], p[3], p[4] = x + u, y + v, (a + root) * scale, (b + root) * scale, c * scale
    p[5], p[6], p[7] = 1.0, -rise, inner + rise
    return True


@compiled
def _depth(p: Array, dx: float, dy: float) -> tuple[float, float, float, float, float, float]:
    """How far inside the rim an offset lies, in pixels; Md over its length; the outward normal; and the radius."""
    u, v = p[2] * dx + p[4] * dy + 1e-9, p[4] * dx + p[3] * dy
    length = math.sqrt(u * u + v * v)
    u, v = u / length, v / length
    gx, gy = p[2] * u + p[4] * v, p[4] * u + p[3] * v
    radius = 1 / math.sqrt(gx * gx + gy * gy)
    return (1 - length) * radius, u, v, gx * radius, gy * radius, radius


@compiled
def _band(image: Array, p: Array) -> Array:
    """(N, 3) x, y and the grey level of the pixels near the rim; none if the rim leaves the image."""
    width, determinant = 2.5 * p[5] + 2.5, p[2] * p[3] - p[4] ** 2
    wide, high = math.hypot(p[3], p[4]) / determinant, math.hypot(p[2], p[4]) / determinant
    if not (wide <= p[0] <= image.shape[1] - 1 - wide and high <= p[1] <= image.shape[0] - 1 - high):
        return np.empty((0, 3))
    left, right = max(int(p[0] - wide - width), 0), min(int(p[0] + wide + width) + 2, image.shape[1])
    top, bottom = max(int(p[1] - high - width), 0), min(int(p[1] + high + width) + 2, image.shape[0])
    pixels, count = np.empty(((right - left) * (bottom - top), 3)), 0
    for y in range(top, bottom):
        for x in range(left, right):
            depth, _, _, _, _, radius = _depth(p, x - p[0], y - p[1])
            # A grid's next dot may lie within a radius of the rim, however it is foreshortened.
            if -min(width, max(0.6 * radius, 1.5 * p[5])) < depth < width:
                pixels[count, 0], pixels[count, 1], pixels[count, 2] = x, y, image[y, x]
                count += 1
    return pixels[:count]


@compiled
def _products(pixels: Array, p: Array) -> Array:
    """[J r]ᵀ[J r] for the slopes J and the residuals r. The rim's terms are too small to count in the others' slopes."""
    rows = np.empty((len(pixels), _COUNT + 1))
    for i in range(len(pixels)):
        dx, dy, row = pixels[i, 0] - p[0], pixels[i, 1] - p[1], rows[i]
        depth, u, v, nx, ny, radius = _depth(p, dx, dy)
        z, lit = depth / p[5], 1 + p[8] * dx + p[9] * dy
        inside = 0.5 + 0.5 * math.erf(z / math.sqrt(2))
        bell = lit * p[6] * math.exp(-z * z / 2) / math.sqrt(math.tau)
        level, rate = p[7] + p[6] * inside, bell / p[5]
        row[0], row[1] = rate * nx - level * p[8], rate * ny - level * p[9]
        row[2], row[3] = -rate * radius * u * dx, -rate * radius * v * dy
        row[4], row[5] = -rate * radius * (u * dy + v * dx), -rate * z
        row[6], row[7], row[8], row[9] = lit * inside, lit, level * dx, level * dy
        row[10], row[11] = bell * z * (nx * nx - ny * ny), bell * z * 2 * nx * ny
        row[12], row[13] = bell * (z * z - 1), bell * z * (z * z - 3)
        rim = p[10] * row[10] + p[11] * row[11] + p[12] * row[12] + p[13] * row[13]
        row[_COUNT] = pixels[i, 2] - lit * level - rim
    return rows.T @ rows


@compiled
def _damped(products: Array, damping: float) -> Array:
    normal = products[:_COUNT, :_COUNT].copy()
    for a in range(_COUNT):
        normal[a, a] = normal[a, a] * (1 + damping) + 1e-12
    return normal


@compiled
def _adjust(pixels: Array, p: Array, free: int) -> Array:
    """Levenberg–Marquardt on the first ``free`` of ``p``, in place. Returns the final :func:`_products`."""
    best, damping = _products(pixels, p), 1e-4
    for _ in range(_MOST_STEPS):
        normal, pull = _damped(best, damping), best[_COUNT, :_COUNT].copy()
        for a in range(free, _COUNT):
            normal[a, a] *= 1e12
        step = np.linalg.solve(normal, pull)
        trial, settled = p + step, (step * pull).sum() * len(pixels) < 0.05 * best[_COUNT, _COUNT]
        trial[5] = max(trial[5], _LEAST_BLUR)
        tried, sound = _products(pixels, trial), trial[2] > 0 and trial[2] * trial[3] > 1.02 * trial[4] ** 2
        if sound and tried[_COUNT, _COUNT] < best[_COUNT, _COUNT]:
            best, damping = tried, damping / 5
            for a in range(_COUNT):
                p[a] = trial[a]
        else:
            damping = max(10 * damping, 0.01)
        if settled:
            break
    return best


@compiled
def fit_discs(image: Array, xy: Array, reaches: Array, noise: float) -> tuple[Array, Array, Array]:
    """Which of the (N, 2) places lie in a disc; each disc's x, y and M; and its centre's covariance.

    ``reaches`` say how far from each place its rim may lie.
    """
    found, fits, covariances = np.zeros(len(xy), np.bool_), np.zeros((len(xy), 5)), np.zeros((len(xy), 2, 2))
    p = np.zeros(_COUNT)
    for i in range(len(xy)):
        if not _start(image, xy[i, 0], xy[i, 1], reaches[i], noise, p):
            continue
        for free in (
            10,
            _COUNT,
        ):  # the second band is centred on the first fit, and as wide as its blur needs
            pixels = _band(image, p)
            if len(pixels) < 2 * _COUNT:
                break
            products = _adjust(pixels, p, free)
            variance = products[_COUNT, _COUNT] / (len(pixels) - free)
            spot = p[5] * math.sqrt(p[2] * p[3] - p[4] ** 2) > _SOFTEST
            strayed = _depth(p, xy[i, 0] - p[0], xy[i, 1] - p[1])[0] < 0
            if spot or strayed or variance > 4 * noise**2 + (_MOST_MISFIT * p[6]) ** 2:
                break
        else:
            inverse = np.linalg.inv(_damped(products, 1e-9)) * max(variance, (1e-4 * p[6]) ** 2)
            found[i] = True
            for a in range(5):
                fits[i, a] = p[a]
            covariances[i, 0, 0], covariances[i, 1, 1] = inverse[0, 0], inverse[1, 1]
            covariances[i, 0, 1] = covariances[i, 1, 0] = inverse[0, 1]
    return found, fits, covariances
