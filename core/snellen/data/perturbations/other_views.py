"""An image as another camera might have seen it, were it flat."""

import math

import numpy as np

from snellen.contracts.image import Image
from snellen.data.perturbations import geometric, photometric
from snellen.data.perturbations.applying import Perturbed
from snellen.data.perturbations.noise import add_noise

TILTS, TURN = (5, 35), 15  # degrees
ZOOM = 1.25
BLURS = (0.4, 0.7)  # px; over a wider range, the luck of a few draws would decide a model's scale


def other_view(image: Image, noise: float, rng: np.random.Generator, gain: float = 0.0) -> Perturbed:
    """``image`` tilted, turned, zoomed and blurred by random amounts, with ``noise`` in counts added last."""
    tilt, turn = math.radians(rng.uniform(*TILTS)), math.radians(rng.uniform(-TURN, TURN))
    moved = geometric.combined(image, tilt, turn, ZOOM ** rng.uniform(-1, 1), rng)
    blurred = photometric.blur(moved.image, rng.uniform(*BLURS), rng)
    return Perturbed(add_noise(blurred, noise, rng, gain), moved.homography)
