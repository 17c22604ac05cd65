"""The images that an object detector is shown, and their truth: the user's, or else drawn shapes."""

import functools

import numpy as np

from snellen import Context, Image, Skip, UsageError, study
from snellen.contracts.settings import derive_seed
from snellen.data.sets.box_sets import BoxSet, plain_objects
from snellen.data.synthetic.shape_scenes import SHAPES, SIZE, draw_shapes, place_shapes

_NOISE = 4  # grey levels of 255
_MOST_SHAPES = 8


def is_stored(context: Context) -> bool:
    return "stored_boxes" in context.subject.methods


def reference(context: Context, algorithm: object) -> str:
    """The built-in detector knows only the drawn shapes."""
    return "shape-finder" if context.data is None else ""


def truth(context: Context) -> BoxSet:
    if isinstance(context.data, BoxSet):
        return context.data
    if context.data is not None:
        raise Skip("It needs images with the boxes of their objects, and the data is of another type.")
    if is_stored(context):
        raise UsageError("Stored results need their truth: give --data, as COCO, YOLO or Pascal VOC.")
    if context.settings.real_only:
        raise Skip("It needs your own images, with the boxes of their objects.")
    return drawn(context.seed("shapes"), context.by_effort(60, 256, 1024))


@functools.lru_cache(2)
def drawn(seed: int, count: int, most: int = _MOST_SHAPES) -> BoxSet:
    """The truth of ``count`` scenes of 1 to ``most`` shapes."""
    generators = (np.random.default_rng(derive_seed(seed, number)) for number in range(count))
    labels, boxes = zip(*(place_shapes(rng, int(rng.integers(most)) + 1) for rng in generators), strict=True)
    image = [number for number, own in enumerate(labels) for _ in own]
    names = [f"shapes {number + 1}" for number in range(count)]
    return BoxSet(
        names=names,
        scenes=names,
        sizes=np.tile(np.array(SIZE, float), (count, 1)),
        classes=list(SHAPES),
        class_ids=list(range(len(SHAPES))),
        objects=plain_objects(image, np.concatenate(labels), np.concatenate(boxes)),
    )


def showable(context: Context) -> list[int]:
    """The numbers of the images whose pixels are at hand, shuffled."""
    known = truth(context)
    if context.data is None:
        return list(range(len(known.names)))
    if not known.files and not is_stored(context):
        raise UsageError(
            "The truth's images were not found, and a live detector needs them. Put them beside the truth, or in "
            "a folder called images beside it or beside its folder."
        )
    return sorted(known.files, key=lambda number: context.seed("order", known.names[number]))


def image(context: Context, number: int) -> Image:
    """In colour if its file is."""
    known = truth(context)
    if known.pictures:
        return known.pictures.load(known.files[number], colour=True)
    own, rng = (
        known.objects.take(known.objects.image == number),
        np.random.default_rng(context.seed("shapes", number)),
    )
    scene = draw_shapes(own.label, own.xywh, rng, context.white)
    return study.photograph(context, scene, study.drawn_noise(context, _NOISE)[0], rng).image
