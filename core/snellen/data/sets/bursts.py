"""The bursts among a set's images: several frames of one scene, in one folder or one file."""

from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.data.sets.image_sets import ImageSet

_CROP, _BLOCK = (1024, 768), 16  # px; a JPEG's blocks repeat at the latter


class Burst(NamedTuple):
    scene: str
    name: str
    frames: list[str]


def bursts_of(images: ImageSet, least: int) -> list[Burst]:
    """Those with at least so many frames of one size. Whether they are still is for their reader to check."""
    found = []
    for scene, names in images.scenes.items():
        parts: dict[tuple[str, object], list[str]] = {}
        for name in names:
            parts.setdefault((str(PurePosixPath(name).parent), images.regions[name]), []).append(name)
        for frames in parts.values():
            if len(frames) >= least:
                found.append(Burst(scene, scene if len(parts) == 1 else frames[0], frames))
    return found


def central_crops(images: ImageSet, frames: list[str]) -> Array:
    """(N, H, W) the middle of each frame in grey, on the grid of any JPEG's blocks."""
    origin, size = np.reshape(images.regions[frames[0]], (2, 2))
    start = origin + np.maximum(size - _CROP, 0) // 2
    start = np.where(size > 4 * _BLOCK, start + -start % _BLOCK, start)
    part = np.minimum(origin + size - start, _CROP)
    return np.array([images.load(name, (*start, *part)).pixels for name in frames])
