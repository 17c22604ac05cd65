"""The test image of the eye chart, and its small pictures."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from snellen.contracts.exhibits import Picture
from snellen.contracts.image import Image
from snellen.contracts.studies import Context
from snellen.data.imaging.pictures import picture
from snellen.data.imaging.resizing import resize
from snellen.data.sets.sample_photographs import photographs
from snellen.study.sweeping import Change

_WIDTH, _HEIGHT = 104, 80  # px: about the size on the page, so that 2 px of blur looks like 2 px
_PORTRAIT = "astronaut.png", (120, 40, 2 * _WIDTH, 2 * _HEIGHT)  # a face, in which anyone sees damage
_CELL = 8  # px, over which grain is averaged away when looking for a window with something in it
_LARGEST_LOSSLESS = 48 * 48  # pixels; a run stores some sixty pictures


def specimen(context: Context, image: Image | None = None) -> Callable[[Change | None], Image]:
    """A function that shows a telling part of ``image``, or of a sample photograph, under any change.

    The function takes a :class:`Change` or None, and is the ``show`` of :meth:`Summary.strips_of`.
    ``context`` is the study's.
    """
    around = _surroundings(image) if image else photographs(context.white).load(*_PORTRAIT)

    def show(change: Change | None) -> Image:
        changed = change.apply(context, around, 0).image if change else around
        width, height = np.minimum(changed.size, (_WIDTH, _HEIGHT)).tolist()
        return changed.crop((changed.size[0] - width) // 2, (changed.size[1] - height) // 2, width, height)

    return show


def _surroundings(image: Image) -> Image:
    """The part with most contrast at its centre. It is twice a picture's size, for a warp to draw on."""
    width, height = np.minimum(image.size, (2 * _WIDTH, 2 * _HEIGHT)).tolist()
    coarse = resize(image.grey().pixels, (max(1, image.size[0] // _CELL), max(1, image.size[1] // _CELL)))
    rows, columns = max(1, height // _CELL), max(1, width // _CELL)
    windows = sliding_window_view(coarse, (rows, columns))[::2, ::2]
    spread = windows[..., rows // 4 : rows - rows // 4, columns // 4 : columns - columns // 4].std(
        axis=(2, 3)
    )
    y, x = (2 * _CELL * int(index) for index in np.unravel_index(spread.argmax(), spread.shape))
    return image.crop(x, y, width, height)


def thumbnail(image: Image) -> Picture:
    """``image``, shrunk if it is larger than the eye chart's pictures."""
    width, height = image.size
    if (zoom := max(_WIDTH / width, _HEIGHT / height)) < 1:
        size = round(width * zoom), round(height * zoom)
        image = Image.quantised(resize(image.pixels, size), image.white)
    return picture(image, "", lossless=_LARGEST_LOSSLESS)
