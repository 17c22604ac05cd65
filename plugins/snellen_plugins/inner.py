"""Calling the algorithms that another is built from."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snellen import Array, ContractError, Detector, Features, Image, Traits


def traits_of(algorithm: Any) -> Traits:
    return getattr(algorithm, "traits", Traits())


def joint_traits(*algorithms: Any, **own: Any) -> Traits:
    """The traits of an algorithm that must feed all of ``algorithms``."""
    parts = [traits_of(algorithm) for algorithm in algorithms]
    return Traits(
        colour=any(part.colour for part in parts),
        smallest_image=max(part.smallest_image for part in parts),
        most_workers=min((part.most_workers for part in parts if part.most_workers), default=None),
        **own,
    )


def refining_traits(finder: Detector, **own: Any) -> Traits:
    """The traits of an algorithm that refines the points of ``finder``."""
    return joint_traits(finder, target=traits_of(finder).target, **own)


def as_image(array: ArrayLike) -> Image:
    """Floats from 0 to 1, or unsigned integers over their type's range, ready to convert for any traits."""
    pixels = np.asarray(array)
    if not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] == 3)):
        raise ValueError(
            f"expected an image of shape (height, width) or (height, width, 3), not {pixels.shape}"
        )
    if pixels.dtype.kind == "u":
        return Image(pixels, int(np.iinfo(pixels.dtype).max))
    # Turning colour to grey rounds to whole counts, so those must be fine.
    return Image(pixels, 1) if pixels.ndim == 2 else Image.quantised(pixels * np.float32(65535), 65535)


def detect(detector: Detector, image: Image) -> Features:
    found = detector.detect(image.convert(traits_of(detector)))
    if not isinstance(found, Features):
        raise ContractError(f"The inner detect() returned {type(found).__name__}, not snellen.Features.")
    return found


def grey(image: Image) -> Array:
    return image.convert(Traits())
