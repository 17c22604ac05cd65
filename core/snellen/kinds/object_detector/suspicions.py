"""Telling one format of box from another, and the other mistakes in its coordinates."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Finding, study
from snellen.data.sets.box_sets import BoxAnswers, BoxSet
from snellen.stats.boxes.formats import MEANINGS, corners, on_an_object, strongest, to_xywh
from snellen.stats.boxes.matching import Detections, Objects, nearest
from snellen.study.diagnosis.coordinates import explained

_IMAGES_TRIED = 300
_FEWEST_PAIRS = 4
_SOUND = 0.8  # the share of its best boxes on objects, from which nothing is suspected
_OVERLAPS = (0.5, 0.75)  # the second tells a remedy that puts boxes right from one that puts them near
_CORNERS = "For boxes, xy = xyxy.reshape(-1, 2), and each box's lesser x and y stay first."
_LINES = {
    "xywh": "xyxy = np.hstack([b[:, :2], b[:, :2] + b[:, 2:]])",
    "cxcywh": "xyxy = np.hstack([b[:, :2] - b[:, 2:] / 2, b[:, :2] + b[:, 2:] / 2])",
}


@frozen(eq=False, kw_only=True, slots=False)
class Reading(study.Coordinates):
    """The positions are the corners of boxes whose four numbers are in this ``form``."""

    form: str = "xyxy"

    def corners(self, numbers: Array) -> Array:
        return corners(to_xywh(numbers, self.form)).reshape(-1, 2)

    def boxes(self, found: Detections, sizes: Array) -> Detections:
        ends = self.read(self.corners(corners(found.xywh)), np.repeat(sizes[found.image], 2, axis=0)).reshape(
            -1, 2, 2
        )
        ends = np.sort(ends, axis=1) if self.changes else ends  # a flip exchanges the top and the bottom
        return found._replace(xywh=to_xywh(ends.reshape(-1, 4), "xyxy"))


def _formats(given: Reading) -> Iterator[study.Remedy[Reading]]:
    for form, line in _LINES.items():
        advice = f"Its boxes are {MEANINGS[form]}. Return {MEANINGS['xyxy']}: {line}."
        read = attrs.evolve(given, form=form)
        yield study.Remedy(advice, attrs.evolve(read, returned=read.corners(given.returned.reshape(-1, 4))))


SUSPICIONS: tuple[study.Suspicion[Any], ...] = (
    study.Suspicion(
        "box-format", "Its boxes are in another format. Return left, top, right, bottom.", _formats
    ),
    *(
        attrs.evolve(own, brief=own.brief.replace("points", "boxes").replace("(column, row)", "x before y"))
        for own in explained(study.COORDINATE_SUSPICIONS, _CORNERS)
    ),
)


def _partners(objects: Objects, found: Detections, sizes: Array) -> tuple[Array, Array]:
    """Rows of boxes and of objects that belong together whatever the format: as the only ones of their image or,
    where those are few, by the order of their areas."""
    count = len(sizes)
    have, want = (np.bincount(own.image, minlength=count) for own in (found, objects))
    chosen = (have == 1) & (want == 1)
    chosen = chosen if chosen.sum() >= _FEWEST_PAIRS else have == want
    rows = []
    for own in found, objects:
        order = np.lexsort((own.xywh[:, 2:].prod(axis=1), own.image))
        rows.append(order[chosen[own.image[order]]])
    return rows[0], rows[1]


def misplacements(truth: BoxSet, answers: BoxAnswers, where: str) -> list[Finding]:
    """The mistakes whose remedy puts clearly more of its best boxes on objects.

    Scales and offsets are fitted to half of the images, and must hold in the others too.
    """
    objects = truth.objects.take(~truth.objects.crowd)
    found = Detections(answers.image, answers.label, answers.xywh, answers.score)
    found = found.take(strongest(objects, found, _IMAGES_TRIED))
    if not len(found.image) or on_an_object(objects, found).mean() >= _SOUND or np.isnan(truth.sizes).any():
        return []
    objects = objects.take(np.isin(objects.image, found.image))
    even = np.unique(found.image, return_inverse=True)[1] % 2 == 0
    first, second = found.take(even), found.take(~even)
    boxes, partners = _partners(objects, first, truth.sizes)
    suspect = Reading(
        returned=corners(first.xywh[boxes]).reshape(-1, 2),
        true=corners(objects.xywh[partners]).reshape(-1, 2),
        sizes=np.repeat(truth.sizes[first.image[boxes]], 2, axis=0),
        origin=0.0,
    )

    def fit(half: Detections, reading: Reading) -> Array:
        overlaps = nearest(objects, reading.boxes(half, truth.sizes))[1]
        return np.asarray((overlaps[:, None] >= _OVERLAPS).mean(axis=1))

    tests = {f"in half of {where}": partial(fit, first), "in the others": partial(fit, second)}
    return study.try_suspicions(
        suspect, SUSPICIONS, tests, "the fit of its best boxes to objects", 3
    ).findings
