"""Padding images for an algorithm whose trait ``size_multiple`` asks for it, and taking the padding off again."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.hooks import Kind, Method
from snellen.contracts.returns import check_batch, check_return


class Padded:
    """The algorithm, taking images of any size. Rows and columns are added at the end, so no position moves."""

    def __init__(self, algorithm: Any, kind: Kind, multiple: int) -> None:
        self._algorithm, self._kind, self._multiple = algorithm, kind, multiple

    def __getattr__(self, name: str) -> Any:
        # A method that stands for another sees no image, so its results could not be trimmed.
        if name in ("_algorithm", "_kind", "_multiple") or self._kind.method(name).stands_for:
            raise AttributeError(name)
        own = getattr(self._algorithm, name)
        for method in self._kind.methods:
            if name == method.name:
                return functools.wraps(own)(functools.partial(call_padded, method, own, self._multiple))
            if name == method.batched:
                if not method.is_batched_in(self._algorithm):
                    raise AttributeError(name)
                return functools.partial(_batch_padded, method, own, self._multiple)
        return own


def call_padded(method: Method, call: Callable[..., Any], multiple: int, *arguments: Any) -> Any:
    """``call(*arguments)`` with each image's sides made multiples, and its result as of the images given."""
    padded = _padded(method, arguments, multiple)
    return _trimmed(method, check_return(method, call(*padded), padded), arguments, padded)


def _batch_padded(method: Method, call: Callable[..., Any], multiple: int, *lists: list[Any]) -> list[Any]:
    given = list(zip(*lists, strict=True))
    padded = [_padded(method, arguments, multiple) for arguments in given]
    results = check_batch(method, call(*map(list, zip(*padded, strict=True))), padded)
    return [_trimmed(method, *parts) for parts in zip(results, given, padded, strict=True)]


def _padded(method: Method, arguments: tuple[Any, ...], multiple: int) -> list[Any]:
    def pad(image: Array) -> Array:
        # The last pixels are repeated, as zeros would make an edge and a mirror would make corners.
        widths = [(0, -side % multiple * (axis < 2)) for axis, side in enumerate(image.shape)]
        return np.pad(image, widths, "edge")

    padded = list(arguments)
    for place, (what, argument) in enumerate(zip(method.inputs, arguments, strict=False)):
        if what == "image":
            padded[place] = pad(argument)
        elif isinstance(argument, list) and all(getattr(item, "ndim", 0) >= 2 for item in argument):
            padded[place] = list(map(pad, argument))
    return padded


def _trimmed(method: Method, result: Any, given: tuple[Any, ...], padded: list[Any]) -> Any:
    """A map is cropped. A result with positions has a method ``within``, which takes each (width, height)."""
    places = [place for place, what in enumerate(method.inputs) if what == "image"]
    if not places:
        return result
    if hasattr(result, "within"):
        return result.within(*(given[place].shape[1::-1] for place in places))
    if isinstance(result, np.ndarray) and result.shape[:2] == padded[places[0]].shape[:2]:
        height, width = given[places[0]].shape[:2]
        return np.ascontiguousarray(result[:height, :width])
    return result
