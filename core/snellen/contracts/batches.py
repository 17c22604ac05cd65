"""Dividing inputs into batches whose memory does not grow with their number or their size."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from snellen.contracts.image import Image

T = TypeVar("T")

MOST_BYTES = 256 << 20
_BYTES_A_PIXEL = 12  # three channels of float32: the most that an algorithm's traits can ask for


def weight(item: Any) -> int:
    """The most bytes that an image, an array or a list of them takes once it is converted for an algorithm."""
    if isinstance(item, Image):
        return _BYTES_A_PIXEL * item.size[0] * item.size[1]
    if isinstance(item, list | tuple):
        return sum(map(weight, item))
    return item.nbytes if isinstance(item, np.ndarray) else 0


def batches(items: Iterable[T], most: int | None = None, most_bytes: int = MOST_BYTES) -> Iterator[list[T]]:
    """The ``items`` in order, in lists of at most ``most`` that take at most ``most_bytes`` as float32 colour.

    An item is an image, an array or a tuple of them. One that is larger than the limit comes alone. Given an
    iterator, it reads at most one item beyond the batch.

    >>> [len(batch) for batch in batches([np.zeros(100, np.uint8)] * 7, most=4, most_bytes=300)]
    [3, 3, 1]
    """
    batch: list[T] = []
    held = 0
    for item in items:
        if batch and held + weight(item) > most_bytes:
            yield batch
            batch, held = [], 0
        batch.append(item)
        held += weight(item)
        if len(batch) == most:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch
