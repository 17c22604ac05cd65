"""One mapping from files' numbers to counts for a whole set, so that no image is stretched differently."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.contracts.image import Image
from snellen.contracts.serialisation import structure
from snellen.data.files.image_files import read_image
from snellen.data.files.raw_image import Raw
from snellen.data.files.sensor_marks import hot_pixels

CAMERA_DEPTHS = (8, 10, 12, 14, 16)

_DEEPEST = 2**16 - 1
_FEWEST_COUNTS = 64  # fractional values over a smaller range would lose too much if rounded
_DIM = 16  # an image is dim if it spans no more than one part in this many of the scale
_OVERSHOOT = 0.1  # of the range of a run's scaled values, by which a later image may be clipped

Range = tuple[float, float]  # the values that stand for black and for full scale


@frozen
class Survey:
    """What one image holds. ``white``, ``more_frames``, ``series``, ``annotated`` and ``alpha`` are as in :class:`Raw`.

    Attributes:
        lowest, peak: Its range, without hot pixels.
        extremes: Its range with them.
        used_bits: Every bit that some pixel sets, or None for floats.
        whole: Whether every value is a whole number.
    """

    name: str
    size: tuple[int, int]
    digest: str
    lowest: float
    peak: float
    used_bits: int | None
    whole: bool
    white: int | None
    more_frames: bool
    series: str
    annotated: bool
    alpha: str
    extremes: Range

    @classmethod
    def of(cls, name: str, raw: Raw, digest: str = "") -> "Survey":
        pixels = raw.pixels
        lowest, peak = float(pixels.min()), float(pixels.max())
        if not math.isfinite(peak - lowest):
            raise UsageError(f"{Path(name).name} has values that are not finite")
        extremes, size = (lowest, peak), (pixels.shape[1], pixels.shape[0])
        if pixels.dtype != np.uint8 and len((hot := hot_pixels(pixels))[0]):
            sound = np.ones(pixels.shape[:2], bool)
            sound[hot] = False
            pixels = pixels[sound]
            lowest, peak = float(pixels.min()), float(pixels.max())
        floats = pixels.dtype.kind == "f"
        used_bits = (
            None if floats else 255 if raw.white == 255 else int(np.bitwise_or.reduce(pixels, axis=None))
        )
        whole = not floats or bool((pixels == np.rint(pixels)).all())
        return cls(name, size, digest, lowest, peak, used_bits, whole, *raw[1:], extremes)


@frozen
class Depth:
    """How files' numbers become counts from 0 to ``white``. A full scale that a file declares is scaled to it.

    Attributes:
        integers, floats: The range of a file of that type that declares none.
        container: A declared full scale of this or more is only the size of the file's numbers.
    """

    white: int = 255
    integers: Range | None = None
    floats: Range | None = None
    container: int = _DEEPEST
    note: str = ""

    def range_of(self, white: int | None, floats: bool) -> Range | None:
        if white and white < self.container:
            return 0, white
        return self.floats if floats else self.integers

    def image(self, raw: Raw) -> Image:
        black, full = self.range_of(raw.white, raw.pixels.dtype.kind == "f") or (0, self.white)
        if (black, full) == (0, self.white) and raw.pixels.dtype == (np.uint8 if full < 256 else np.uint16):
            fits = full in (255, _DEEPEST) or raw.pixels.max() <= full
            return Image(raw.pixels if fits else raw.pixels.clip(max=self.white), self.white)
        exact = raw.pixels.astype(np.result_type(raw.pixels, np.float32))
        exact -= black
        exact /= (full - black) / self.white
        return Image.quantised(exact, self.white)


def choose_depth(files: Sequence[Survey], bit_depth: int | None) -> Depth:
    """The depth that the user gave or, failing that, the least camera depth that holds every file."""
    container = _container(files, bit_depth)
    declared = {file.white for file in files if file.white and file.white < container}
    bare = [file for file in files if file.white not in declared]
    floats = [file for file in bare if file.used_bits is None]
    # Floats of about 0 to 1 have a scale of their own. All other values share one.
    fractions = floats if floats and max(map(abs, _extent(floats))) <= 2 else []
    measured = [file for file in bare if file.used_bits is not None] if fractions else bare
    black, peak = _extent(measured)
    rounded = bool(bit_depth) or peak - black >= _FEWEST_COUNTS or all(file.whole for file in measured)
    as_counts = rounded and peak - math.floor(black) <= _DEEPEST
    black = math.floor(black) if as_counts else black

    needed = [white.bit_length() for white in declared]
    spare, top_aligned = _alignment(measured) if as_counts else (0, False)
    reach = math.ceil(peak - black).bit_length() if as_counts else 16
    needed.append(16 - spare if top_aligned else reach if measured else 16 if fractions else 0)
    bits = bit_depth or next(depth for depth in CAMERA_DEPTHS if depth >= max(needed))
    white = 2**bits - 1
    shift = 16 - bits if as_counts and (reach > bits or (top_aligned and spare >= 16 - bits)) else 0
    if shift > spare:
        worst = max(measured, key=lambda file: file.peak)
        start = f", from the set's least value of {black:g}" if black else ""
        raise UsageError(f"{worst.name} reaches {worst.peak:g}{start}, which does not fit in {bits} bits.")
    shared = (black, black + (white << shift) if as_counts else peak) if measured else None
    depth = Depth(
        white, shared, _fractions(fractions) if fractions else shared if floats else None, container
    )

    note = f"Read as {bits}-bit data, from 0 to {white}; noise is in these grey levels."
    if shift:
        note += f" The files hold them in their top {bits} bits."
    if measured and as_counts and black:
        note += f" Some values are negative, so {-black:g} was added to every image."
    if measured and as_counts and not bit_depth:
        note += f" That depth was inferred from the whole set, whose peak is {peak:g}; --bit-depth sets it."
    if measured and not as_counts:
        note += f" In every image, {black:g} is black and {peak:g} is full scale."
    if declared - {white}:
        note += " Files of another depth were scaled to it."
    if fractions and depth.floats:
        note += (
            f" In floating-point files, {depth.floats[0]:g} is black and {depth.floats[1]:g} is full scale."
        )
    return evolve(depth, note=note + _clipped(files, depth) + _dim(files, depth))


def _container(files: Sequence[Survey], bit_depth: int | None) -> int:
    """The user's depth overrules a deeper one that files declare, if their counts fit in it."""
    if bit_depth and all(
        f.peak < 2**bit_depth for f in files if f.white and 2**bit_depth <= f.white < _DEEPEST
    ):
        return min(2**bit_depth, _DEEPEST)
    return _DEEPEST


def _extent(files: Sequence[Survey]) -> Range:
    """The least range that holds every value, and zero."""
    return min([0, *(file.lowest for file in files)]), max([0, *(file.peak for file in files)])


def _fractions(files: Sequence[Survey]) -> Range:
    """0 to 1, widened to hold every value, or narrowed if they would all be nearly black."""
    black, peak = _extent(files)
    return black, peak if 0 < peak - black <= 1 / _DIM else max(1.0, peak)


def _alignment(files: Sequence[Survey]) -> tuple[int, bool]:
    """The number of low bits that no pixel sets, and whether the counts seem to lie in the top bits of 16."""
    if any(file.used_bits is None or file.lowest < 0 for file in files):
        return 0, False
    used = int(np.bitwise_or.reduce([file.used_bits or 0 for file in files] or [0]))
    spare = (used & -used).bit_length() - 1 if used else 0
    # A drawing of few levels may have spare bits too.
    return spare, spare >= 2 and used.bit_length() > 16 - spare and used.bit_count() >= 6


def _clipped(files: Sequence[Survey], depth: Depth) -> str:
    def is_clipped(file: Survey) -> bool:
        black, full = depth.range_of(file.white, file.used_bits is None) or (0, depth.white)
        return file.extremes[0] < black or file.extremes[1] > full

    if not (hot := [file.name for file in files if is_clipped(file)]):
        return ""
    return (
        f" Images with a few lone hot pixels, which were clipped to that scale: {len(hot)}, such as {hot[0]}."
    )


def _dim(files: Sequence[Survey], depth: Depth) -> str:
    def is_dim(file: Survey) -> bool:
        black, full = depth.range_of(file.white, file.used_bits is None) or (0, depth.white)
        return file.peak - file.lowest <= (full - black) / _DIM

    if not (dim := [file.name for file in files if is_dim(file)]):
        return ""
    if len(files) == 1:
        return f" On this scale {dim[0]} is nearly black or flat: it spans at most 1/{_DIM} of it."
    return (
        f" Nearly black or flat on this scale, {len(dim)} of {len(files)} images, such as {dim[0]}: they span "
        f"at most 1/{_DIM} of it. If they are of another depth, give them a run of their own."
    )


def read_stack(name: str, stack: Array, bit_depth: int | None) -> tuple[Array, Depth]:
    """(N, H, W) or (N, H, W, 3) numbers as counts, at one depth."""
    white = 255 if stack.dtype == np.uint8 else None
    depth = choose_depth([Survey.of(name, Raw(stack.reshape(-1, *stack.shape[2:]), white))], bit_depth)
    return depth.image(Raw(stack, white)).pixels, depth


def read_together(
    paths: Sequence[Path], bit_depth: int | None = None, earlier: Mapping[str, Any] | None = None
) -> list[Image]:
    """A few image files at one depth: that of an ``earlier`` run, as plain data, if they are files of its kind."""
    raws = [read_image(path) for path in paths]
    files = [Survey.of(path.name, raw) for path, raw in zip(paths, raws, strict=True)]
    depth = _restored(earlier) if earlier else None
    if depth is None or not all(_suits(depth, file) for file in files):
        depth = choose_depth(files, bit_depth)
    return [depth.image(raw) for raw in raws]


def _restored(content: Mapping[str, Any]) -> Depth:
    try:
        depth = structure(content, Depth)
        if not 0 < depth.white <= _DEEPEST or any(r[0] >= r[1] for r in (depth.integers, depth.floats) if r):
            raise ValueError("a range is empty")
    except ValueError as error:
        raise UsageError(f"The run's record of its data's depth is damaged: {error}.") from None
    return depth


def _suits(depth: Depth, file: Survey) -> bool:
    """Whether ``file`` is stored as the files were that ``depth`` was chosen for. It must then lie in their range."""
    if not (found := depth.range_of(file.white, file.used_bits is None)):
        return False
    black, full = found
    step = (full - black) / depth.white
    if (
        file.used_bits is not None and not black and step.is_integer()
    ):  # counts, which may be aligned otherwise
        return file.lowest >= 0 and file.peak <= full and not file.used_bits & (int(step) - 1)
    if max(black - file.lowest, file.peak - full) > _OVERSHOOT * (full - black):
        raise UsageError(
            f"{file.name} runs from {file.lowest:g} to {file.peak:g}, but the model was learnt on images from "
            f"{black:g} to {full:g}."
        )
    return True
