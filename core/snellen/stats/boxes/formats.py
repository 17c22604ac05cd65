"""The ways in which four numbers give a box, and which of them fits the truth."""

import numpy as np

from snellen.contracts.arrays import Array
from snellen.stats.boxes.matching import Detections, Objects, nearest

# A name with a final "n" is the same in fractions of the image's width and height.
MEANINGS = {
    "xyxy": "(left, top, right, bottom)",
    "xywh": "(left, top, width, height)",
    "cxcywh": "(centre x, centre y, width, height)",
}
FORMATS = (*MEANINGS, *(f"{name}n" for name in MEANINGS))


def to_xywh(numbers: Array, form: str, sizes: Array | None = None) -> Array:
    """(N, 4) boxes in one of ``FORMATS`` as (left, top, width, height). Fractions need their images' (N, 2) sizes.

    >>> to_xywh(np.array([[0.5, 0.5, 0.25, 0.5]]), "cxcywhn", np.array([[80, 40]]))
    array([[30., 10., 20., 20.]])
    """
    if form.endswith("n"):
        assert sizes is not None
        numbers, form = numbers * np.tile(sizes, 2), form[:-1]
    first, second = numbers[:, :2], numbers[:, 2:]
    return np.hstack(
        [first - second / 2 if form == "cxcywh" else first, second - first if form == "xyxy" else second]
    )


def corners(xywh: Array) -> Array:
    """(N, 4) boxes as (left, top, right, bottom)."""
    return np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])


def strongest(objects: Objects, found: Detections, images: int) -> Array:
    """The rows of each image's best boxes, as many as it has objects, for the first ``images`` that have any."""
    chosen = np.intersect1d(objects.image, found.image)[:images]
    rows = np.flatnonzero(np.isin(found.image, chosen))
    rows = rows[np.lexsort((-found.score[rows], found.image[rows]))]
    image = found.image[rows]
    return np.asarray(
        rows[np.arange(len(rows)) - np.searchsorted(image, image) < np.bincount(objects.image)[image]]
    )


def on_an_object(objects: Objects, found: Detections) -> Array:
    """Which boxes overlap an object of any class by half."""
    return np.asarray(nearest(objects, found)[1] >= 0.5)
