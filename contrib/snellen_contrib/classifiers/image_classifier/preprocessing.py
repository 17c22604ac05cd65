"""From an image to a network's input of (channels, height, width)."""

from typing import Any, Literal

import numpy as np
import PIL.Image

from snellen import Array, UsageError
from snellen_contrib.classifiers.image_classifier.descriptions import Description
from snellen_contrib.classifiers.image_classifier.networks import Network

_FILTERS = {name: PIL.Image.Resampling[name.upper()] for name in ("bilinear", "bicubic", "nearest")}
_ASSUMED = (
    "The module does not say how its images are prepared, so it was given them at their own size, channels "
    "first, from 0 to 1. The parameters mean, std, size and resize change that."
)


class Processor:
    """A Hugging Face model's own."""

    pixels: Literal["uint8", "float"] = "uint8"
    assumed = ""

    def __init__(self, place: str, network: Network) -> None:
        try:
            from transformers import AutoImageProcessor

            self._processor = AutoImageProcessor.from_pretrained(place, trust_remote_code=False)
        except (ImportError, OSError, ValueError) as error:
            raise UsageError(
                f"The preprocessing of {place} cannot be loaded by transformers: {error}"
            ) from None
        size = self(np.zeros((40, 60, 3) if network.channels == 3 else (40, 60), np.uint8)).shape[1:]
        if network.size and size != network.size:
            raise UsageError(
                f"{network.name} takes images of {network.size}, but the preprocessing in {place} makes {size}, so "
                "it is another model's. Give like=NAME, or mean, std and resize."
            )

    def __call__(self, image: Array) -> Array:
        prepared = self._processor(PIL.Image.fromarray(_bytes(image)))["pixel_values"][0]
        return np.asarray(prepared, np.float32)


class Recipe:
    """Resizing, cropping and normalising as torchvision does. The arguments are the classifier's own."""

    def __init__(
        self,
        mean: Any = 0,
        std: Any = 1,
        size: Any = None,
        resize: Any = "stretch",
        interpolation: str = "bilinear",
        bgr: bool = False,
        assumed: str = "",
    ) -> None:
        self._mean, self._std = np.array(mean, np.float32), np.array(std, np.float32)
        if {self._mean.size, self._std.size} - {1, 3} or self._std.min() <= 0:
            raise UsageError("mean and std must each be one number or three, and std above 0.")
        if self._mean.max() > 1 or self._std.max() > 2:
            raise UsageError("mean and std are for pixels from 0 to 1. Divide yours by 255.")
        self._size = None if size is None else np.broadcast_to(size, 2)[::-1].tolist()  # width, height
        if resize != "stretch" and not (self._size and isinstance(resize, int) and resize >= max(self._size)):
            raise UsageError("resize must be stretch, or a number of pixels that is no less than size.")
        if interpolation not in _FILTERS:
            raise UsageError(f"interpolation must be one of: {', '.join(_FILTERS)}.")
        self._resize, self._filter, self._bgr, self.assumed = resize, _FILTERS[interpolation], bgr, assumed
        self.pixels: Literal["uint8", "float"] = "uint8" if self._size else "float"

    def __call__(self, image: Array) -> Array:
        if self._size:
            picture = PIL.Image.fromarray(_bytes(image))
            scaled = self._size
            if self._resize != "stretch":
                scaled = [self._resize * side // min(picture.size) for side in picture.size]
            left, top = (round((side - kept) / 2) for side, kept in zip(scaled, self._size, strict=True))
            box = left, top, left + self._size[0], top + self._size[1]
            image = np.asarray(picture.resize((scaled[0], scaled[1]), self._filter).crop(box))
        planes = np.atleast_3d(image / np.float32(255 if image.dtype == np.uint8 else 1))
        planes = planes[..., ::-1] if self._bgr else planes
        return np.asarray(((planes - self._mean) / self._std).transpose(2, 0, 1), np.float32)


def chosen(network: Network, own: Description, given: dict[str, Any]) -> Processor | Recipe | None:
    """The model's own preprocessing, or that which was ``given``. None for a module that takes rows of numbers."""
    if network.takes_bytes:  # it normalises them itself, whatever lies beside it
        given = {"mean": 0, "std": 1 / 255} | given
    if own.processor and not given:
        return Processor(own.processor, network)
    stated = own.recipe | given
    if network.channels is None and not stated:
        return None
    size: dict[str, Any] = {"size": network.size} if network.size else {}
    if network.size and tuple(np.broadcast_to(stated.get("size", network.size), 2)) != network.size:
        raise UsageError(f"{network.name} takes images of {network.size}, and not of {stated['size']}.")
    needed = ["mean", "std", *(["resize"] if size or "size" in stated else [])]
    if (network.name or own.processor) and (lacking := [name for name in needed if name not in stated]):
        raise UsageError(
            f"{network.name or 'The module'} needs to be told how its images are prepared, as a guess would give a "
            "wrong accuracy. Put its preprocessor_config.json beside it; or give like=NAME, for the hub's model "
            f"that it came from; or give {', '.join(lacking)}. torchvision's ImageNet models take "
            f"mean=[0.485,0.456,0.406],std=[0.229,0.224,0.225],resize=256{'' if size else ',size=224'}; pixels "
            "from 0 to 1 are mean=0,std=1, and from 0 to 255 mean=0,std=0.00392157; resize=stretch cuts nothing off."
        )
    return Recipe(**stated | size, assumed="" if stated else _ASSUMED)


def _bytes(image: Array) -> Array:
    return image if image.dtype == np.uint8 else np.rint(image * 255).astype(np.uint8)
