"""Images with the boxes of their objects, and a detector's answers to them."""

from typing import NamedTuple

import numpy as np
from attrs import field, frozen

from snellen.contracts.arrays import Array
from snellen.data.sets.image_sets import ImageSet
from snellen.stats.boxes.matching import Objects


@frozen(eq=False, kw_only=True)
class BoxSet:
    """The truth for a set of images, whose pixels need not be at hand.

    Attributes:
        names, scenes: Each image's name, and its independent unit.
        sizes: (images, 2) widths and heights, NaN where they are unknown.
        image_ids, class_ids: The numbers by which its files know each, if they have any.
        listed: Whether ``classes`` is a given list, and not merely those that were met.
        files: By an image's number, its name among the ``pictures``.
    """

    names: list[str]
    sizes: Array
    classes: list[str]
    objects: Objects
    scenes: list[str] = field(factory=list)
    image_ids: list[int | str] = field(factory=list)
    class_ids: list[int | str] = field(factory=list)
    listed: bool = True
    pictures: ImageSet | None = None
    files: dict[int, str] = field(factory=dict)
    digest: str = ""
    notes: list[str] = field(factory=list)

    @property
    def white(self) -> int:
        return self.pictures.white if self.pictures else 255


class BoxAnswers(NamedTuple):
    """What a detector said of the images ``shown``, before its labels are matched with the truth's classes.

    Each box has its image's number, and its label's place in ``labels``, which are ids, names, or "" for none.
    """

    shown: Array
    image: Array
    label: Array
    xywh: Array
    score: Array
    labels: list[int | str]
    notes: list[str]


def coded(values: list[int | str]) -> tuple[Array, list[int | str]]:
    """Each value's place among the distinct ones, and those in the order first met."""
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(places.__getitem__, values), np.int64, len(values)), list(places)


def plain_objects(image: list[int], label: list[int] | Array, xywh: Array) -> Objects:
    """Objects of which none is a crowd, and whose areas are their boxes'."""
    images, labels = (np.array(column, np.int64) for column in (image, label))
    return Objects(images, labels, xywh, xywh[:, 2] * xywh[:, 3], np.zeros(len(xywh), bool))
