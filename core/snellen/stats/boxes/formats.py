"""The ways in which four numbers give a box, and which of them, and which image, fits the truth."""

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

_IMAGES_SOUGHT, _BOXES_SOUGHT = 60, 6
_TIGHT = 0.6  # of overlap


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


def fitting_images(objects: Objects, found: Detections) -> tuple[Array, Array]:
    """Of some images with boxes, those whose best boxes clearly fit one image's objects; and those images.

    Several of the boxes must lie on objects there, and on no other image's nearly as well. A lone box would fit
    many images by chance.
    """
    images, candidates, pairs = np.unique(found.image), np.unique(objects.image), []
    for image in images[:: max(1, len(images) // _IMAGES_SOUGHT)] if len(candidates) > 1 else ():
        rows = np.flatnonzero(found.image == image)
        boxes = found.take(rows[np.argsort(-found.score[rows], kind="stable")[:_BOXES_SOUGHT]])
        everywhere = boxes.take(np.repeat(np.arange(len(boxes.image)), len(candidates)))
        row, overlap = nearest(objects, everywhere._replace(image=np.tile(candidates, len(boxes.image))))
        each = np.zeros(len(objects.image) + 1)  # the last is for no object
        np.maximum.at(each, row, overlap - _TIGHT)
        fit, hits = (np.bincount(objects.image, own[:-1]) for own in (each, each > 0))
        second, best = np.argsort(fit)[-2:]
        if hits[best] >= 2 and fit[best] >= 1.5 * fit[second] + 0.15:
            pairs.append((image, best))
    own, fitting = np.array(pairs, np.int64).reshape(-1, 2).T
    return own, fitting
