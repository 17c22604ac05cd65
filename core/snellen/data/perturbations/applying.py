"""Putting an image under a perturbation, whether ours or a plugin's."""

import functools
import pkgutil
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array, checked
from snellen.contracts.errors import ContractError, unknown
from snellen.contracts.hooks import Perturbation
from snellen.contracts.image import Image
from snellen.data.perturbations import BUILT_IN

PERTURBATIONS = tuple(BUILT_IN)
WARPS = tuple(name for name, perturbation in BUILT_IN.items() if perturbation.moves)

_function = functools.cache(pkgutil.resolve_name)


class Perturbed(NamedTuple):
    """The changed ``image``, and the 3×3 ``homography`` that maps the original's points into it."""

    image: Image
    homography: Array


def perturb(image: Image, name: str | Perturbation, level: float, rng: np.random.Generator) -> Perturbed:
    """An image made worse in one way, such as by blur, noise or a rotation.

    Args:
        image: A :class:`snellen.Image` whose pixels are whole grey levels.
        name: One of :data:`PERTURBATIONS`, or a plugin's :class:`snellen.Perturbation`.
        level: Grey levels of standard deviation for noise; photons at full scale for poisson; pixels for blur
            and translation; a factor for contrast and scale; a fraction of full scale for brightness; the
            exponent for gamma; the quality for jpeg; and radians for rotation and viewpoint.
        rng: The source of any random numbers.

    Returns:
        ``(image, homography)``, where the homography maps the original's points into the changed image.

    Raises:
        UsageError: If the name is unknown.

    >>> flat = Image(np.full((2, 2), 100, np.uint8))
    >>> perturb(flat, "brightness", 0.2, np.random.default_rng(0)).image.pixels.tolist()
    [[151, 151], [151, 151]]
    """
    if isinstance(name, str) and name not in BUILT_IN:
        raise unknown("perturbation", name, BUILT_IN)
    entry = BUILT_IN[name] if isinstance(name, str) else name
    # Read-only, as the same image goes on to the other perturbations.
    pixels = image.pixels.view()
    pixels.flags.writeable = entry.name in BUILT_IN and image.pixels.flags.writeable
    changed = _function(entry.apply)(Image(pixels, image.white), level, rng)
    if isinstance(changed, tuple) != entry.moves:
        wanted = (
            "(image, homography), as it has moves=True" if entry.moves else "an image, or have moves=True"
        )
        raise ContractError(f"The perturbation {entry.name} must return {wanted}.")
    changed, homography = changed if entry.moves else (changed, np.eye(3))
    return Perturbed(
        _recorded(changed, image, entry.name), checked(homography, f"The homography of {entry.name}", (3, 3))
    )


def _recorded(changed: Image | Array, original: Image, name: str) -> Image:
    """Counts of any type, rounded and clipped once at the original's depth."""
    pixels = changed.pixels if isinstance(changed, Image) else np.asarray(changed)
    if pixels.shape == original.pixels.shape and pixels.dtype == np.uint8 and original.white == 255:
        return Image(pixels, original.white)
    return Image.quantised(
        checked(pixels, f"The result of {name}", original.pixels.shape, None), original.white
    )
