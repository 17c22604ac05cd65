"""Knowing a detector by its points in one fixed image, whatever it is called and however it was built."""

from collections.abc import Callable

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.contracts.values import Features
from snellen.data.sets.sample_photographs import photographs
from snellen.stats.error_model import ErrorModel
from snellen.stats.local_structure import distinct_places

Detect = Callable[[Image], Features]

_PHOTOGRAPH, _POINTS = "camera.png", 50  # stored models depend on these
_SAME_PLACE, _SAME_SCORE = 0.05, 0.05  # px, and a share: room for another processor's rounding
_MOSTLY = 0.6


def fingerprint(detect: Detect, white: int = 255, smallest_image: int = 1) -> Array | None:
    """(N, 3) the x, y and score of the strongest points. None if the image is too small, or they are random."""
    if smallest_image > min(photographs().regions[_PHOTOGRAPH][2:]):
        return None
    first = _strongest(detect, white)
    return first if _alike(first, _strongest(detect, white)) else None


def is_learnt_for(model: ErrorModel, detect: Detect) -> bool:
    """Whether ``detect`` finds the points that the model's own detector found in a bundled photograph.

    A limit on their number makes no difference, nor do descriptors. It is true of a model that recorded none.

    Args:
        model: A :class:`snellen.stats.ErrorModel`.
        detect: A function from a :class:`snellen.Image` to its :class:`snellen.Features`.
    """
    return model.fingerprint is None or _alike(model.fingerprint, _strongest(detect, model.white))


def _strongest(detect: Detect, white: int) -> Array:
    found = distinct_places(detect(photographs(white).load(_PHOTOGRAPH)).strongest())[0].take(slice(_POINTS))
    return np.column_stack([found.xy, found.score])


def _alike(a: Array, b: Array) -> bool:
    if not (len(a) and len(b)):
        return len(a) == len(b)
    apart = np.abs(a[:, None] - b)
    same = (apart[..., :2].max(axis=-1) <= _SAME_PLACE) & (apart[..., 2] <= _SAME_SCORE * np.abs(b[:, 2]))
    return bool(same.any(axis=1).sum() >= _MOSTLY * min(len(a), len(b)))
