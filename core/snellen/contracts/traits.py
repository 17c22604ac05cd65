"""What an algorithm declares about itself."""

from collections.abc import Iterable
from typing import Any, Literal

import attrs
from attrs import field, frozen, validators

POSITIVE = validators.optional([validators.instance_of(int), validators.gt(0)])


def _names(value: str | Iterable[str]) -> frozenset[str]:
    return frozenset([value] if isinstance(value, str) else value)


@frozen(kw_only=True, slots=False)
class Traits:
    """The traits that every kind has. Each kind's own are in a subclass, and ``snellen.Traits`` has them all.

    Attributes:
        pixels: ``"float"`` for float32 in 0–1, or ``"uint8"`` for 0–255.
        colour: Whether images come as (H, W, 3) RGB and not as (H, W) grey.
        invariant_to: Claims such as ``"rotation"``, ``"scale"`` and ``"contrast"``.
        smallest_image: The shortest side, in pixels, that the algorithm accepts.
        size_multiple: What each side of an image must be a multiple of. Snellen pads images at the right and the
            bottom, and takes the padding off the result.
        most_workers: How many copies may run at once: 1 for a model on a GPU.
        stored: Whether it only looks up results that were made elsewhere. It is then given each image's path in
            place of its pixels, and only the studies that score your data as it stands apply.
        added: The values of the traits that a plugin's kind declares, which read like the others. Snellen
            fills it in, so that the plugin's class need not be imported wherever the traits go.
    """

    pixels: Literal["float", "uint8"] = field(default="float", validator=validators.in_(("float", "uint8")))
    colour: bool = False
    invariant_to: frozenset[str] = field(default=frozenset(), converter=_names)
    smallest_image: int = 1
    size_multiple: int = field(default=1, validator=[validators.instance_of(int), validators.gt(0)])
    most_workers: int | None = field(default=None, validator=POSITIVE)
    stored: bool = False
    added: dict[str, Any] = field(factory=dict, repr=False, hash=False)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("added", ()):
            raise AttributeError(f"There is no trait {name!r}.")
        return self.added[name]


def values_of(traits: Traits) -> dict[str, Any]:
    """Every trait, by name."""
    values = attrs.asdict(traits, recurse=False)
    return values | dict(values.pop("added"))
