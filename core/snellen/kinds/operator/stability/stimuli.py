"""What the stability study shows an operator: scenes that span the grey scale, under two laws of noise.

Scenes are squeezed to stay 4.5σ, and at least 28 grey levels, from black and white, so that nothing is clipped.
Poisson noise has the Gaussian's level at mid-grey.
"""

import math

import numpy as np

from snellen import Array, Context, Image, Skip, data, study

LAWS = ("gaussian", "poisson")
CAMERA = "camera"  # a third law, for drawn scenes
SIGNALS = {"high": "intensity ramps", "low": "scenes with flat parts", "photograph": "photographs"}

NOISE = 3  # grey levels of 255
_SIZE = (128, 96)
_PERIODS = (14, 18)  # px: steep against the noise, yet coarse enough to survive a small blur
_LEAST_NOISE, _MOST_NOISE = 0.5, 20  # counts, below which rounding takes over; grey levels of 255
_HEADROOM = 4.5  # standard deviations between a scene and black or white, so that nothing is clipped


def noise_levels(context: Context) -> list[float]:
    most = context.counts(_MOST_NOISE)
    levels = [level for level in study.drawn_noise(context, NOISE) if _LEAST_NOISE <= level <= most]
    if not levels:
        raise Skip(
            f"It needs a noise level from {_LEAST_NOISE} to {most:g}: outside that, the input is not uniform."
        )
    return levels


def laws(context: Context) -> tuple[str, ...]:
    return (*LAWS, CAMERA) if context.settings.camera else LAWS


def size_for(context: Context, usual: tuple[int, int] | None = None) -> tuple[int, int]:
    width, height = usual or _SIZE
    zoom = math.ceil(context.subject.traits.smallest_image / height)
    return width * zoom, height * zoom


def pattern(signal: str, size: tuple[int, int], rng: np.random.Generator) -> Array:
    """Values from 0 to 1: crossed waves, which for a low signal fade out over one half of the scene."""
    y, x = np.indices(size[::-1])
    angle, period = rng.uniform(0, np.pi), rng.uniform(*_PERIODS)
    cos, sin = math.cos(angle), math.sin(angle)
    waves = sum(
        np.sin(2 * np.pi * (along / period + rng.random()))
        for along in (x * cos + y * sin, y * cos - x * sin)
    )
    contrast = (
        1 if signal == "high" else np.clip((x - size[0] / 2) * rng.choice([-2, 2]) / period + 0.5, 0, 1)
    )
    return np.asarray(0.5 + contrast * waves / 4)


def grey_range(context: Context, noise: float) -> tuple[float, float]:
    margin = max(context.counts(28), _HEADROOM * noise)
    return margin, context.white - margin


def expose(context: Context, scene: Array, law: str, noise: float, count: int, seed: int) -> list[Image]:
    """Noisy copies of a scene with values from 0 to 1. Poisson noise equals ``noise`` at mid-grey.

    An operator that takes colour gets independent noise in each channel, as a ``variance`` claim assumes.
    """
    rng, white = np.random.default_rng(seed), context.white
    if context.subject.traits.colour and scene.ndim == 2:
        scene = np.dstack([scene] * 3)
    low, high = grey_range(context, noise)
    # The dither keeps the rounding error independent of a scene that has few grey levels.
    clean = low + scene * (high - low) + rng.uniform(-0.5, 0.5, scene.shape)
    if law == CAMERA:
        return [study.photograph(context, Image(clean, white), noise, rng).image for _ in range(count)]
    if law == "gaussian":
        flat = Image(clean.reshape(len(clean), -1), white)  # add_noise would give a pixel's channels one draw
        return [
            Image(data.add_noise(flat, noise, rng).pixels.reshape(clean.shape), white) for _ in range(count)
        ]
    gain = noise**2 / (white / 2)
    return [Image.quantised(rng.poisson(clean / gain) * gain, white) for _ in range(count)]


def as_shown(context: Context, variance: float) -> float:
    """A variance in counts, in the units of the array that the operator gets."""
    if context.subject.traits.pixels == "float":
        return variance / context.white**2
    return variance * (255 / context.white) ** 2 + (context.white != 255) / 12
