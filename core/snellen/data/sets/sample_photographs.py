"""The default real data: photographs that are installed with scikit-image, so that nothing is downloaded."""

import functools
from pathlib import Path
from typing import Any

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.files.bit_depth import Depth
from snellen.data.files.raw_image import Raw
from snellen.data.sets.image_sets import ImageSet

LEFT, RIGHT, DISPARITY = _STEREO = "motorcycle_left.png", "motorcycle_right.png", "motorcycle_disp.npz"

# Each one's function in skimage.data, and its size, so that a run is planned without decoding any.
_PHOTOGRAPHS = {
    "astronaut.png": ("astronaut", 512, 512),
    "brick.png": ("brick", 512, 512),
    "camera.png": ("camera", 512, 512),
    "chelsea.png": ("cat", 451, 300),
    "coffee.png": ("coffee", 600, 400),
    "coins.png": ("coins", 384, 303),
    "grass.png": ("grass", 512, 512),
    "gravel.png": ("gravel", 512, 512),
    "hubble_deep_field.jpg": ("hubble_deep_field", 1000, 872),
    "ihc.png": ("immunohistochemistry", 512, 512),
    LEFT: ("stereo_motorcycle", 741, 500),
    "rocket.jpg": ("rocket", 640, 427),
}


@functools.cache
def photographs(white: int = 255) -> ImageSet:
    """Twelve unrelated photographs: people, objects, textures, a microscope slide and the night sky.

    ``white`` is the count at full scale in which they are loaded.

    >>> photographs().load("coins.png").size
    (384, 303)
    """
    regions = {name: (0, 0, width, height) for name, (_, width, height) in _PHOTOGRAPHS.items()}
    return ImageSet(
        Path("scikit-image"), {name: [name] for name in regions}, regions, Depth(white), reader=_read
    )


def sample(name: str) -> Array:
    """A photograph's pixels, or the stereo pair's disparities. The array is shared, so do not change it."""
    function, width, height = _PHOTOGRAPHS[LEFT if name in _STEREO else name]
    values: Array = _called(function)[_STEREO.index(name)] if name in _STEREO else _called(function)
    if values.shape[:2] != (height, width):
        raise _unusable(function, "has changed")
    return values


def _read(name: str) -> Raw:
    return Raw(sample(name), 255)


@functools.cache
def _called(function: str) -> Any:
    import skimage.data

    try:
        return getattr(skimage.data, function)()
    except (AttributeError, ImportError, OSError) as error:
        raise _unusable(function, f"is missing ({error})") from None


def _unusable(function: str, fault: str) -> UsageError:
    return UsageError(
        f"The sample photograph skimage.data.{function} {fault}. Install scikit-image 0.26, or give your own --data."
    )
