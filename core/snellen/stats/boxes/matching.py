"""Pairing detections with objects, as COCO's protocol does (Lin et al., ECCV 2014)."""

from typing import NamedTuple, Self

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.kernels import kernel

OVERLAPS = np.linspace(0.5, 0.95, 10)  # the thresholds of intersection over union
SIZES = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}  # px²
MOST_DETECTIONS = 100  # of one class in one image
FALSE, HIT, IGNORED = 0, 1, 2

_Box = tuple[float, float, float, float]


class Objects(NamedTuple):
    """True boxes: each one's image and class as numbers from 0, and its (x, y, width, height).

    Corners would round differently from COCO's own code where an overlap lies exactly on a threshold.
    ``area`` decides an object's size. A ``crowd`` need not be found, and excuses the boxes that lie in it.
    """

    image: Array
    label: Array
    xywh: Array
    area: Array
    crowd: Array

    def take(self, rows: Array) -> Self:
        return type(self)(*(column[rows] for column in self))

    def counted(self, size: str = "all") -> Array:
        """Which of them must be found."""
        least, most = SIZES[size]
        return np.asarray(~self.crowd & (self.area >= least) & (self.area <= most))


class Detections(NamedTuple):
    """A detector's boxes, in the form of :class:`Objects`."""

    image: Array
    label: Array
    xywh: Array
    score: Array

    def take(self, rows: Array) -> Self:
        return type(self)(*(column[rows] for column in self))


class Matched(NamedTuple):
    """N detections in order of class and then of falling score, with what became of each.

    Attributes:
        outcome: (sizes, overlaps, N) of ``FALSE``, ``HIT`` and ``IGNORED``.
        rank: Its place among those of its class in its image, from 0.
        partner: The row of the object that it hit at an overlap of 0.5, or −1.
    """

    objects: Objects
    found: Detections
    outcome: Array
    rank: Array
    partner: Array


def match(objects: Objects, found: Detections) -> Matched:
    """From the highest score down, each detection takes the free object of its class that it overlaps most."""
    images = 1 + max(objects.image.max(initial=0), found.image.max(initial=0))
    keys = objects.label.astype(np.int64) * images + objects.image
    objects = objects.take(order := np.argsort(keys, kind="stable"))
    found = found.take(np.lexsort((found.image, -found.score, found.label)))
    counted = np.array([objects.counted(size) for size in SIZES])
    outcome, rank, partner = _match(
        (keys[order], objects.xywh, objects.crowd, counted),
        (found.label.astype(np.int64), found.image.astype(np.int64), found.xywh),
        int(images),
        np.array(list(SIZES.values()), float),
    )
    if not (kept := rank < MOST_DETECTIONS).all():
        return Matched(objects, found.take(kept), outcome.compress(kept, axis=2), rank[kept], partner[kept])
    return Matched(objects, found, outcome, rank, partner)


def nearest(objects: Objects, found: Detections, same_class: bool | None = None) -> tuple[Array, Array]:
    """For each detection, the row of the object in its image that it overlaps most, or −1, and that overlap.

    With ``same_class`` True or False only objects of its own class count, or only those of the others.
    """
    rows = np.flatnonzero(~objects.crowd)
    rows = rows[np.argsort(objects.image[rows], kind="stable")]
    starts, stops = (np.searchsorted(objects.image[rows], found.image, side) for side in ("left", "right"))
    wanted = np.array([same_class is not True, same_class is not False])
    labels = objects.label.astype(np.int64), found.label.astype(np.int64)
    best, overlap = _nearest(rows, starts, stops, objects.xywh, found.xywh, labels, wanted)
    return best, overlap


@kernel
def _box(xywh: Array, row: int) -> _Box:
    """As numbers, since a view of the row costs more than an overlap does."""
    return xywh[row, 0], xywh[row, 1], xywh[row, 2], xywh[row, 3]


@kernel
def _overlap(found: _Box, true: _Box, crowd: bool) -> float:
    """Intersection over union or, with a crowd, over the detection's own area."""
    width = min(found[0] + found[2], true[0] + true[2]) - max(found[0], true[0])
    height = min(found[1] + found[3], true[1] + true[3]) - max(found[1], true[1])
    if width <= 0 or height <= 0:
        return 0.0
    shared, own = width * height, found[2] * found[3]
    return float(shared / (own if crowd else own + true[2] * true[3] - shared))


@kernel
def _nearest(
    rows: Array,
    starts: Array,
    stops: Array,
    true: Array,
    found: Array,
    labels: tuple[Array, Array],
    wanted: Array,
) -> tuple[Array, Array]:
    best, most = np.full(len(found), -1), np.zeros(len(found))
    for d in range(len(found)):
        for row in rows[starts[d] : stops[d]]:
            if wanted[int(labels[0][row] == labels[1][d])]:
                overlap = _overlap(_box(found, d), _box(true, row), False)
                if overlap > most[d]:
                    best[d], most[d] = row, overlap
    return best, most


@kernel
def _match(
    objects: tuple[Array, Array, Array, Array], found: tuple[Array, Array, Array], images: int, sizes: Array
) -> tuple[Array, Array, Array]:
    (keys, true, crowd, counted), (label, image, boxes) = objects, found
    outcome = np.zeros((len(sizes), len(OVERLAPS), len(boxes)), np.int8)
    rank, partner = np.zeros(len(boxes), np.int32), np.full(len(boxes), -1)
    taken = np.zeros((len(sizes), len(OVERLAPS), len(true)), np.bool_)
    near, overlaps = np.zeros(len(true), np.int64), np.zeros(len(true))
    latest, before = np.full(images, -1), np.zeros(images, np.int32)  # each image's last class, and its boxes
    for size in range(len(sizes)):
        area = boxes[:, 2] * boxes[:, 3]
        unpaired = np.where((area < sizes[size, 0]) | (area > sizes[size, 1]), IGNORED, FALSE).astype(np.int8)
        for level in range(len(OVERLAPS)):
            for d in range(len(boxes)):
                outcome[size, level, d] = unpaired[d]
    for d in range(len(boxes)):
        before[image[d]] = rank[d] = before[image[d]] + 1 if latest[image[d]] == label[d] else 0
        latest[image[d]] = label[d]
        key, count = label[d] * images + image[d], 0
        row = np.searchsorted(keys, key)
        while rank[d] < MOST_DETECTIONS and row < len(keys) and keys[row] == key:
            near[count], overlaps[count] = row, _overlap(_box(boxes, d), _box(true, row), crowd[row])
            count += overlaps[count] >= OVERLAPS[0]
            row += 1
        for size in range(len(sizes) if count else 0):
            for level in range(len(OVERLAPS)):
                # An object that counts is preferred to any that does not, and the later of two equals.
                best, most = -1, 0.0
                for i in range(count):
                    row = near[i]
                    free = crowd[row] or not taken[size, level, row]
                    if free and overlaps[i] >= OVERLAPS[level]:
                        rises = best < 0 or counted[size, row] > counted[size, best]
                        if rises or (counted[size, row] == counted[size, best] and overlaps[i] >= most):
                            best, most = row, overlaps[i]
                if best >= 0:
                    taken[size, level, best] = True
                    outcome[size, level, d] = HIT if counted[size, best] else IGNORED
                    if size == 0 and level == 0 and counted[size, best]:
                        partner[d] = best
    return outcome, rank, partner
