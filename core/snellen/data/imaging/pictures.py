"""Small pictures for the report."""

import base64
import io
from collections.abc import Sequence
from typing import Literal

import numpy as np
import PIL.Image

from snellen.contracts.arrays import Array
from snellen.contracts.exhibits import Marks, Picture
from snellen.contracts.image import Image
from snellen.data.imaging.geometry import inside

_LARGEST_LOSSLESS = 128 * 128  # pixels


def picture(
    image: Image,
    caption: str,
    marks: Sequence[tuple[str, Literal["truth", "found", "lost"], Array]] = (),
    lossless: int = _LARGEST_LOSSLESS,
) -> Picture:
    """A :class:`snellen.Picture` for the report: ``image`` at 8 bits, with its ``caption``.

    It is a PNG if it has at most ``lossless`` pixels, and otherwise a JPEG.

    Args:
        marks: Each is (label, role, (N, 2) points), where the role is ``"truth"``, ``"found"`` or ``"lost"``.
            Points outside the image are left out.
    """
    width, height = image.size
    kind: Literal["png", "jpeg"] = "png" if width * height <= lossless else "jpeg"
    file = io.BytesIO()
    PIL.Image.fromarray(Image.quantised(image.pixels * (255 / image.white)).pixels).save(
        file, kind, quality=80
    )
    drawn = [
        Marks(label, role, [(x, y) for x, y in np.round(xy[inside(xy, image.size)], 2).tolist()])
        for label, role, xy in marks
    ]
    return Picture(caption, width, height, kind, base64.b64encode(file.getvalue()).decode(), drawn)
