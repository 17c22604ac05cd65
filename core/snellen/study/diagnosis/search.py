"""Looking for an input that breaks an algorithm, and then for a small one.

The seed alone decides what is tried. Hypothesis would also draw on the constants of whichever modules are loaded.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import attrs
import numpy as np

from snellen.study.diagnosis.samples import Sample

_SMALLEST_ORDINARY, _LARGEST_EXTRA = 32, 128  # px

Sort = Literal["ordinary", "square", "non_square", "blank", "tiny"]
Failure = tuple[Sample, str]


def _sides(sort: Sort, least: int) -> range:
    if sort == "tiny":
        return range(least, max(least + 1, _SMALLEST_ORDINARY))
    least = max(least, _SMALLEST_ORDINARY)
    return range(least, least + _LARGEST_EXTRA + 1)


def _is_square(sort: Sort) -> bool:
    return sort in ("square", "blank")


def _drawn(sort: Sort, least: int, count: int, seed: int) -> Iterator[Sample]:
    """The smallest of the sort, and then others at random."""
    rng, sides = np.random.default_rng(seed), _sides(sort, least)
    for index in range(count):
        height, width = rng.choice(sides, 2).tolist() if index else (sides[0], sides[0])
        width = height if _is_square(sort) else width + (sort == "non_square" and width == height)
        if sort == "blank":
            yield Sample(height, width, "blank", int(rng.integers(256)))
        else:
            yield Sample(height, width, "noise" if index % 2 else "shapes", seed=int(rng.integers(100)))


def _shrunk(fault: Callable[[Sample], str | None], failure: Failure, sort: Sort, least: int) -> Failure:
    """Each side is halved towards the least with which it still fails."""
    for names in [("height", "width")] if _is_square(sort) else [("height",), ("width",)]:
        side = low = _sides(sort, least)[0]
        while low < (high := getattr(failure[0], names[0])):
            smaller = attrs.evolve(failure[0], **dict.fromkeys(names, side))  # type: ignore[arg-type]
            if (sort != "non_square" or smaller.height != smaller.width) and (evidence := fault(smaller)):
                failure, high = (smaller, evidence), side
            else:
                low = side + 1
            side = (low + high) // 2
    return failure


def smallest_failure(
    fault: Callable[[Sample], str | None],
    likely: Sequence[Sample],
    sort: Sort,
    least: int,
    examples: int,
    seed: int,
) -> Failure | None:
    """A small sample for which ``fault`` says what is wrong, with what it says.

    The ``likely`` samples are tried, and then ``examples`` of that ``sort`` with no side below ``least``. With no
    examples, a failure is not made smaller either, so that a slow algorithm costs few calls.
    """
    for sample in *likely, *_drawn(sort, least, examples, seed):
        if evidence := fault(sample):
            return _shrunk(fault, (sample, evidence), sort, least) if examples else (sample, evidence)
    return None
