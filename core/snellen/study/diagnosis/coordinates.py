"""The mistakes in coordinates, whether of points, of matches or of the corners of boxes."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self

import attrs
import numpy as np
from attrs import field, frozen

from snellen import Array
from snellen.study.diagnosis.suspicions import Remedy, Suspicion

Change = Callable[[Array, Array], Array]  # of (N, 2) positions and their images' (width, height)

NOTABLE_OFFSET = 0.1  # px
_LARGEST_OFFSET = 16  # px; more than this on both axes is a border
_NOTABLE_SCALE = 0.004  # a pixel in 250
_SLACK = 0.3  # px, within which an offset is a padding's width
_STRIDES = (8, 14, 16, 32, 64, 128)


def _no_points() -> Array:
    return np.zeros((0, 2))


@frozen(eq=False, kw_only=True, slots=False)
class Coordinates:
    """How to read an algorithm's positions: what :data:`COORDINATE_SUSPICIONS` are tried on.

    A test marks the positions that :meth:`read` gives. A subclass may add fields for its own suspicions.

    >>> Coordinates().changed(lambda xy, size: xy * size).read(np.array([[0.5, 0.25]]), (640, 480))
    array([[320., 120.]])

    Attributes:
        returned, true: (N, 2) some positions as it gave them, and where they belong. Scales and offsets are
            fitted to these, so without them only the other suspicions are tried. A minority may be wrong.
        sizes: (2,) or (N, 2) the width and height of their images.
        origin: How far (0, 0) lies inside the image's corner: 0.5 px for points, and 0 for boxes.
        least_offset: In pixels, the most that is not worth a word.
        changes: The remedies so far.
        offset: (2,) what the remedy for a constant offset took off, if that is among them.
    """

    returned: Array = field(factory=_no_points)
    true: Array = field(factory=_no_points)
    sizes: Array = field(default=(1, 1), converter=np.asarray)
    origin: float = 0.5
    least_offset: float = NOTABLE_OFFSET
    changes: tuple[Change, ...] = ()
    offset: Array | None = None

    def read(self, xy: Array, size: Any) -> Array:
        """(N, 2) positions in an image of that (width, height), with every remedy made."""
        for change in self.changes:
            xy = change(xy, np.asarray(size))
        return xy

    def changed(self, change: Change) -> Self:
        """With one more remedy, a function of the positions and their image's (width, height)."""
        return attrs.evolve(self, changes=(*self.changes, change))


def offset_phrase(xy: Sequence[float] | Array) -> str:
    x, y = np.round(xy, 2) + 0.0  # never −0.00
    return f"({x:+.2f}, {y:+.2f}) px"


def _subtraction(xy: Array) -> str:
    sign = -1 if (xy.round(2) <= 0).all() else 1
    x, y = np.round(sign * xy, 2) + 0.0
    return f"xy = xy {'-' if sign > 0 else '+'} ({x:g}, {y:g})"


def _swapped(given: Coordinates) -> Iterator[Remedy[Coordinates]]:
    advice = (
        "It returns (row, column), as np.argwhere and scikit-image do. Return (x, y) = (column, row): "
        "xy = xy[:, ::-1]."
    )
    yield Remedy(advice, given.changed(lambda xy, size: xy[:, ::-1]))


def _normalised(given: Coordinates) -> Iterator[Remedy[Coordinates]]:
    if np.abs(given.returned).max(initial=0) > 2 and np.median(np.abs(given.returned)) > 2:
        return
    # The ends of the range are the image's edges or, for points, may be the centres of its outer pixels.
    ends = [(0, 0.0, "(width, height)")]
    if given.origin:
        ends += [(1, 0.0, "(width - 1, height - 1)"), (0, 0.5, "(width, height) - 0.5")]
    for low, unit in (0, "xy"), (-1, "(xy + 1) / 2"):
        for less, back, sides in ends:

            def change(xy: Array, size: Array, numbers: tuple[float, ...] = (low, less, back)) -> Array:
                low, less, back = numbers
                return (xy - low) / (1 - low) * (size - less) - back

            advice = f"Its coordinates run from {low} to 1. Return pixels: xy = {unit} * {sides}."
            yield Remedy(advice, given.changed(change))

    def longer(xy: Array, size: Array) -> Array:
        return np.asarray(xy * size.max(axis=-1, keepdims=True))

    advice = "Its coordinates are fractions of the longer side. Return pixels: xy = xy * max(width, height)."
    yield Remedy(advice, given.changed(longer))
    advice = (
        "Its coordinates run from -1 to 1 along the longer side. Return pixels: "
        "xy = (xy * max(width, height) + (width, height)) / 2."
    )
    yield Remedy(advice, given.changed(lambda xy, size: (longer(xy, size) + size) / 2))


def _scaled(given: Coordinates) -> Iterator[Remedy[Coordinates]]:
    """It resized the image by some factor, or to some size, and did not take its positions back."""
    if len(given.true) < 2:
        return
    edge, sizes = given.origin, np.broadcast_to(given.sizes, given.true.shape)
    said, true = given.read(given.returned, sizes) + edge, given.true + edge
    varied = bool(np.ptp(sizes, axis=0).any())
    # The factor is constant, or follows each side of the image, or its longer or its shorter side.
    units: dict[str, Callable[[Array], Any]] = {"": np.ones_like}
    if varied:
        units["(width, height)"] = np.asarray
        units["max(width, height)"] = lambda size: size.max(axis=-1, keepdims=True)
        units["min(width, height)"] = lambda size: size.min(axis=-1, keepdims=True)
    for name, unit in units.items():
        wanted = true / unit(sizes)
        with np.errstate(all="ignore"):
            # The middle points fix a factor best. Where there is an offset too, only their spread can.
            middle = np.median(wanted, axis=0) / np.median(said, axis=0)
            spread = _stretch(said, wanted)
            # A letterbox keeps the image's centre in place, whatever the image's shape.
            centred = [_stretch(said, (true - sizes / 2) / unit(sizes))] if name.startswith("max") else []
        for factor in middle, middle[[0, 0]], middle[[1, 1]], spread, *centred:
            if not (np.isfinite(factor) & (factor > 0)).all():
                continue
            # An offset moves the middle too, and leaves the spread as it was.
            spreads_so = np.abs(factor - spread).max() < np.abs(1 - spread).max()
            if name or (spreads_so and np.abs(factor - 1).max() > _NOTABLE_SCALE):

                def change(xy: Array, size: Array, by: Array = factor, unit: Any = unit) -> Array:
                    return np.asarray((xy + edge) * by * unit(size) - edge)

                yield Remedy(
                    _scale_advice(factor, name, None if varied else sizes[0], edge), given.changed(change)
                )


def _spread(xy: Array) -> Array:
    """The mean distance from the middle on each axis, in which the furthest tenth count as no further."""
    distances = np.abs(xy - np.median(xy, axis=0))
    return np.asarray(np.minimum(distances, np.quantile(distances, 0.9, axis=0)).mean(axis=0))


def _stretch(said: Array, true: Array) -> Array:
    """(2,) how much more ``true`` spreads than ``said``, among the pairs that agree on that."""
    rest = true - said * _spread(true) / (_spread(said) + 1e-12)
    misfit = np.abs(rest - np.median(rest, axis=0))
    kept = (misfit <= 5 * np.median(misfit, axis=0) + _SLACK).all(axis=1)
    kept |= kept.sum() < 2
    return np.asarray(_spread(true[kept]) / (_spread(said[kept]) + 1e-12))


def _scale_advice(factor: Array, unit: str, size: Array | None, edge: float) -> str:
    by = "{} / ({:.0f}, {:.0f})".format(unit, *1 / factor) if unit else "({:.4g}, {:.4g})".format(*factor)
    line = f"xy = (xy + {edge}) * {by} - {edge}" if edge else f"xy = xy * {by}"
    if size is None:
        return f"Its positions are those of a resized image. Take them back: {line}."
    return (
        "In an image of {:.0f}×{:.0f}, its positions are those of one of ".format(*size)
        + "{:.0f}×{:.0f}. Undo any resizing, on each axis by its own factor, ".format(*size / factor)
        + f"the size given over the size used. Here that is {line}."
    )


def _flipped(given: Coordinates, axis: int) -> Iterator[Remedy[Coordinates]]:
    less = 2 * given.origin
    if len(given.true):
        said, true = given.read(given.returned, given.sizes)[:, axis], given.true[:, axis]
        if np.mean((said > np.median(said)) == (true > np.median(true))) > 0.75:  # it runs the right way
            return
        if abs(np.median(said + true - given.sizes[..., axis])) < NOTABLE_OFFSET:
            less = 0
    name, side = "xy"[axis], ("width", "height")[axis]
    wrong = (
        "Its x runs leftwards, as in a mirror. Count columns from the left",
        "Its y runs upwards from the bottom. Count rows from the top",
    )[axis]
    advice = f"{wrong}: {name} = {side}{' - 1' if less else ''} - {name}."
    yield Remedy(advice, given.changed(lambda xy, size: np.where(np.arange(2) == axis, size - less - xy, xy)))


def _offsets(given: Coordinates) -> Array:
    return np.asarray(given.read(given.returned, given.sizes) - given.true)


def _padded(given: Coordinates) -> Iterator[Remedy[Coordinates]]:
    """Equal padding on both sides, whose width depends on the image's size; or a wide border."""
    if not len(given.true):
        return
    offsets = _offsets(given)
    amount = np.median(offsets, axis=0)
    paddings: dict[str, Callable[[Array], Array]] = {
        "to a square": lambda size: size.max(axis=-1, keepdims=True) - size
    }
    for stride in _STRIDES:
        paddings[f"to multiples of {stride}"] = lambda size, stride=stride: -size % stride  # type: ignore[misc]
    if amount.min() > _LARGEST_OFFSET:
        paddings["with a border"] = lambda size: 2 * np.rint(amount)
    for how, total in paddings.items():
        before = total(given.sizes) // 2
        rest = np.median(offsets - before, axis=0)
        # After a resizing the padding is whole only in the resized image, and the scale is less sure.
        slack = _SLACK + 0.03 * before.max() + 0.5 * (not given.origin)
        if before.max() >= 2 and np.abs(rest).max() < slack:

            def change(xy: Array, size: Array, total: Any = total, rest: Array = rest) -> Array:
                return np.asarray(xy - total(size) // 2 - rest)

            advice = (
                f"Its positions are those of the image padded {how}. Take off the padding at the left and the "
                f"top, in pixels of the image that it was given. {_here(given)} that is {_subtraction(amount)}."
            )
            yield Remedy(advice, given.changed(change))


def _here(given: Coordinates) -> str:
    sizes = np.unique(given.sizes.reshape(-1, 2), axis=0)
    return "For one of {:.0f}×{:.0f}".format(*sizes[0]) if len(sizes) == 1 else "For a typical one"


def _offset(given: Coordinates) -> Iterator[Remedy[Coordinates]]:
    if not len(given.true):
        return
    offsets = _offsets(given)
    amount, spread = np.median(offsets, axis=0), _spread(given.true)
    doubt = 1.5 * _NOTABLE_SCALE * spread + 5 * _spread(offsets) / math.sqrt(len(offsets))
    to_scale = (np.abs(_stretch(given.true, given.true + offsets) - 1) * spread <= doubt).all()
    if to_scale and np.abs(amount).max() > given.least_offset:
        mended = attrs.evolve(given.changed(lambda xy, size: xy - amount), offset=amount)
        yield Remedy(offset_advice(amount, given.origin), mended)


def offset_advice(amount: Array, origin: float = 0.5) -> str:
    cause = "(0, 0) is the centre of the top-left pixel" if origin else "(0, 0) is the image's corner"
    if math.hypot(*amount) > 2:
        cause = "Look for padding that is not taken off, or a crop that is not added back"
    return f"Its positions are offset by {offset_phrase(amount)}. {cause}: {_subtraction(amount)}."


def explained(suspicions: Sequence[Suspicion[Any]], note: str) -> list[Suspicion[Any]]:
    """With a sentence after each advice, which says what its ``xy`` is in a kind's results."""

    def noted(suspicion: Suspicion[Any], given: Any) -> Iterator[Remedy[Any]]:
        return (attrs.evolve(own, advice=f"{own.advice} {note}") for own in suspicion.remedies(given))

    return [attrs.evolve(own, remedies=partial(noted, own)) for own in suspicions]


# A user can work round an offset, so it breaks no contract.
OFFSET = Suspicion("constant-offset", "Its points share an offset. Subtract it.", _offset, breach=False)
COORDINATE_SUSPICIONS: tuple[Suspicion[Any], ...] = (
    Suspicion("axes-swapped", "Its x and y are exchanged. Return (column, row).", _swapped),
    Suspicion("normalised-coordinates", "Its coordinates are fractions. Return pixels.", _normalised),
    Suspicion(
        "wrong-scale", "Its positions are those of a resized image. Scale them back.", _scaled, rank=1.5
    ),
    Suspicion("y-flipped", "Its y runs upwards. Count rows from the top.", partial(_flipped, axis=1)),
    Suspicion("x-flipped", "Its x runs leftwards. Count columns from the left.", partial(_flipped, axis=0)),
    Suspicion("padding-not-removed", "Its positions include its padding. Take that off.", _padded),
    OFFSET,
)
