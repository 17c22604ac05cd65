"""What an algorithm declares about itself."""

from collections.abc import Iterable
from typing import Literal

from attrs import field, frozen, validators

_POSITIVE = validators.optional([validators.instance_of(int), validators.gt(0)])


def _names(value: str | Iterable[str]) -> frozenset[str]:
    return frozenset([value] if isinstance(value, str) else value)


def _labels(value: Iterable[object] | None) -> tuple[str, ...] | None:
    return None if value is None else tuple(str(label) for label in value)


@frozen(kw_only=True)
class Traits:
    """An algorithm's needs and claims, given as its ``traits`` attribute. Every field is optional.

    Attributes:
        finds: The features that a detector looks for, which decides the synthetic scenes it is shown.
        pixels: ``"float"`` for float32 in 0–1, or ``"uint8"`` for 0–255.
        colour: Whether images come as (H, W, 3) RGB and not as (H, W) grey.
        invariant_to: Claims such as ``"rotation"``, ``"scale"`` and ``"contrast"``.
        window: The side, in pixels, of the square that decides a point's position. The Cramér–Rao
            bound is computed for it; without it, for the whole feature.
        smallest_image: The shortest side, in pixels, that the algorithm accepts.
        most_workers: How many copies may run at once: 1 for a model on a GPU.
        classes: A trained classifier's classes, in the order of its probabilities.
        takes_images: Whether a classifier takes images and not feature vectors.
        takes_predictions: Whether a classifier is given the probabilities that a table states, and not features.
        takes_depth: Whether a classifier takes (N, H, W) depth maps in metres, and labels each of their pixels.
        rectified: Whether a matcher takes only rectified pairs, whose partners lie on the same row.
        represents: What a representation is for, which decides the default stimuli: ``"shapes"``
            (silhouettes), ``"textures"`` or ``"photographs"``.
        rebuilds: What ``decode`` returns: the ``"image"``, or a map of a shape's ``"outline"``.
        terms: The whole-number parameter that sets the length of a code. Without it, a code is
            shortened by setting its last components to zero.
    """

    finds: Literal["corners", "blobs", "edges"] = field(
        default="corners", validator=validators.in_(("corners", "blobs", "edges"))
    )
    pixels: Literal["float", "uint8"] = field(default="float", validator=validators.in_(("float", "uint8")))
    colour: bool = False
    invariant_to: frozenset[str] = field(default=frozenset(), converter=_names)
    window: int | None = field(default=None, validator=_POSITIVE)
    smallest_image: int = 1
    most_workers: int | None = field(default=None, validator=_POSITIVE)
    classes: tuple[str, ...] | None = field(default=None, converter=_labels)
    takes_images: bool = False
    takes_predictions: bool = False
    takes_depth: bool = False
    rectified: bool = False
    represents: Literal["shapes", "textures", "photographs"] = field(
        default="photographs", validator=validators.in_(("shapes", "textures", "photographs"))
    )
    rebuilds: Literal["image", "outline"] = field(
        default="image", validator=validators.in_(("image", "outline"))
    )
    terms: str | None = None
