"""The default real data: photographs that come inside scikit-image's wheel, so that nothing is downloaded."""

import functools
import importlib.util
from pathlib import Path

import PIL.Image

from snellen.data.files.bit_depth import Depth
from snellen.data.sets.image_sets import Box, ImageSet

_FILES = (
    "astronaut.png",
    "brick.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "coins.png",
    "grass.png",
    "gravel.png",
    "hubble_deep_field.jpg",
    "ihc.png",
    "motorcycle_left.png",
    "rocket.jpg",
)


@functools.cache
def photographs(white: int = 255) -> ImageSet:
    """Twelve unrelated photographs: people, objects, textures, a microscope slide and the night sky."""
    package = importlib.util.find_spec("skimage")
    assert package and package.origin
    root = Path(package.origin).parent / "data"
    regions: dict[str, Box] = {}
    for name in _FILES:
        with PIL.Image.open(root / name) as file:
            regions[name] = (0, 0, *file.size)
    return ImageSet(root, {name: [name] for name in _FILES}, regions, Depth(white))
