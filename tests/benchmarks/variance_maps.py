"""A pipeline's variance map: its gap to Monte Carlo and to `uncertainties`, and its memory.

With --large, it runs the same pipeline on 12 megapixels and prints the whole process's peak memory.
"""

import resource
import sys

import numpy as np
from scipy import ndimage

from snellen import stats

BLUR, NOISE = 1.0, 1.0
DRAWS = 5000  # for a standard deviation good to 1%. A variance good to 1% takes four times as many.


def scene(height, width):
    """Steep everywhere, so that first order holds."""
    y, x = np.ogrid[:height, :width]
    return 12.0 * x + 8 * y + 10 * np.sin(x / 5) * np.cos(y / 7)


def pipeline(image):
    gy, gx = np.gradient(stats.gaussian_filter(image, BLUR))
    return np.sqrt(gx**2 + gy**2)


def by_snellen(image):
    return pipeline(stats.uncertain(image, NOISE)).variance


def by_monte_carlo(image, draws=DRAWS):
    """As an expert would write it: float32 batches, with blur and gradient as two matrix products each."""
    rng, batch, side = np.random.default_rng(0), 20, len(image)
    blur = ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), BLUR, axis=0)
    slope, clean, centre = (
        np.gradient(blur, axis=0),
        image.astype(np.float32),
        pipeline(image).astype(np.float32),
    )
    sums, squares = np.zeros((2, side, side))
    for _ in range(draws // batch):
        noisy = clean + NOISE * rng.standard_normal((batch, side, side), np.float32)
        gx, gy = blur @ noisy @ slope.T, slope @ noisy @ blur.T
        errors = np.sqrt(gx * gx + gy * gy) - centre
        sums += errors.sum(axis=0)
        squares += np.einsum("bij,bij->ij", errors, errors)
    return squares / draws - (sums / draws) ** 2


def by_uncertainties(image):
    from uncertainties import unumpy

    def gradient(rows):
        return np.vstack([rows[1] - rows[0], (rows[2:] - rows[:-2]) / 2, rows[-1] - rows[-2]])

    pixels, side = unumpy.uarray(image, NOISE), len(image)
    kernel = ndimage.gaussian_filter1d(np.eye(1, 9, 4)[0], BLUR, mode="constant")
    for _ in range(2):
        padded = pixels[np.pad(np.arange(side), 4, "symmetric")]
        pixels = sum(weight * padded[shift : shift + side] for shift, weight in enumerate(kernel)).T
    gy, gx = gradient(pixels), gradient(pixels.T).T
    return unumpy.std_devs(unumpy.sqrt(gx**2 + gy**2)) ** 2


def small():
    image = scene(64, 64)
    ours = by_snellen(image)
    print(f"Largest gap to uncertainties: {np.abs(ours / by_uncertainties(image) - 1).max():.1e}")
    gaps = np.abs(ours / by_monte_carlo(image, 120_000) - 1)
    print(
        f"Gap to Monte Carlo of 120,000 draws, itself good to 0.41%: RMS {np.sqrt(np.mean(gaps**2)):.2%}, ",
        end="",
    )
    print(f"largest {gaps.max():.2%} (target 2%)")


def large():
    image = scene(3000, 4000)
    for name, noise in (("uniform", NOISE), ("varying", 1 + image / image.max())):
        finite = np.isfinite(pipeline(stats.uncertain(image, noise)).variance).all()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"12 megapixels, {name} noise: peak {peak / 1e9:.2f} GB (target 2); finite: {finite}")


if __name__ == "__main__":
    large() if "--large" in sys.argv else small()
