"""Cameras that were calibrated for another size than their images have."""

import math
import re

import attrs
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.imaging.geometry import resizing
from snellen.data.imaging.resizing import Size
from snellen.data.sets.pose_check import fits_better
from snellen.data.sets.posed_pairs import PosedPair, PosedSet, Shot
from snellen.stats.cameras.lens import Lens

# Factors from the image's centre to a principal point, from which K may be for another size, and surely is.
_DOUBTFUL, _OFF_CENTRE = 1.03, 1.15


def given(request: DataRequest, size: Size) -> Size | None:
    """The size that an image had before it was resized to ``size``, if an option says."""
    scale, first = (request.settings.options.get(name) for name in ("camera_scale", "camera_size"))
    if first:
        if scale or not (sides := re.fullmatch(r"([1-9]\d*) ?[xX×] ?([1-9]\d*)", str(first))):
            raise UsageError("Give camera_size as WIDTHxHEIGHT, such as 1296x968, and without camera_scale.")
        return int(sides[1]), int(sides[2])
    if not scale:
        return None
    if not isinstance(scale, int | float) or not 0.01 <= scale <= 100:
        raise UsageError(f"The option camera_scale must be a number from 0.01 to 100, not {scale}.")
    return round(size[0] * scale), round(size[1] * scale)


def fitted(lens: Lens, name: str, meant: Size | None, size: Size, *, stretch: bool) -> Lens:
    """A lens for images of the size ``meant``, moved to ``size``. Only with ``stretch`` may the proportions change."""
    if meant is None:
        return lens
    across, down = np.divide(size, meant)
    if not stretch and abs(across / down - 1) > 1 / size[0] + 1 / size[1]:  # each side may have been rounded
        raise UsageError(
            f"{name} has {size[0]}×{size[1]} pixels, and its camera is for {meant[0]}×{meant[1]}, which has other "
            "proportions. It may have been cropped or turned."
        )
    return lens.moved(resizing(meant, size))


def refuse_another(request: DataRequest, images: PosedSet, sizes: dict[str, Size]) -> None:
    """A principal point lies near the centre, which tells the size roughly, but not well enough to go by."""

    def factors(shot: Shot, lens: Lens) -> Array:
        return np.asarray((2 * lens.matrix[:2, 2] + 1) / sizes[shot.name]).clip(0.01)

    def centred(pair: PosedPair) -> PosedPair:
        a, b = (lens.moved(resizing(tuple(factors(shot, lens)), (1, 1))) for shot, lens in ends(pair))
        return attrs.evolve(pair, cameras=attrs.evolve(pair.cameras, a=a, b=b))

    def ends(pair: PosedPair) -> list[tuple[Shot, Lens]]:
        return [(pair.first, pair.cameras.a), (pair.second, pair.cameras.b)]

    cameras = [camera for pair in images.posed for camera in ends(pair)]
    off = np.log([factors(*camera) for camera in cameras])
    worst, limit = np.abs(off).max(axis=1), math.log(_OFF_CENTRE)
    sure = (off.min(axis=1) > limit) | (off.max(axis=1) < -limit) | (off.max(axis=1) > math.log(2))
    if sure.any() or (worst.max() > math.log(_DOUBTFUL) and fits_better(request, images, centred)):
        shot, lens = cameras[int((sure if sure.any() else worst).argmax())]
        (width, height), (x, y) = sizes[shot.name], lens.matrix[:2, 2]
        raise UsageError(
            f"{shot.name} has {width}×{height} pixels, but its K seems to be for roughly {2 * x + 1:.0f}×"
            f"{2 * y + 1:.0f}. If the images were resized, give their exact size before that, as --set "
            "camera_size=WIDTHxHEIGHT, or how many times wider they were, as --set camera_scale=NUMBER. If K is "
            "right for them as they are, give --set camera_scale=1."
        )
