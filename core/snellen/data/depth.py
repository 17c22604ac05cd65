"""One full scale for a whole set of images, so that none is stretched differently from another."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from snellen.contracts.errors import UsageError
from snellen.contracts.image import Image
from snellen.data.image_files import Raw, read_image

CAMERA_DEPTHS = (8, 10, 12, 14, 16)


@frozen
class Survey:
    """What one file holds.

    Attributes:
        peak: Its largest value.
        used_bits: Every bit that some pixel sets, or None for floats.
        white: The full scale that the file declares, unless that is merely its 16-bit container's.
    """

    name: str
    size: tuple[int, int]
    digest: str
    peak: float
    used_bits: int | None
    white: int | None

    @classmethod
    def of(cls, root: Path, name: str) -> "Survey":
        pixels, white = read_image(root / name)
        lowest, peak = float(pixels.min()), float(pixels.max())
        if not (lowest >= 0 and peak < math.inf):
            raise UsageError(f"{Path(name).name} has negative or non-finite values")
        whole = pixels.dtype.kind != "f"
        if whole and peak >= 2**16:
            raise UsageError(
                f"{Path(name).name} reaches {peak:.0f}, and so is deeper than the limit of 16 bits"
            )
        with (root / name).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        used_bits = int(np.bitwise_or.reduce(pixels, axis=None)) if whole else None
        declared = white if white != 2**16 - 1 else None
        return cls(name, (pixels.shape[1], pixels.shape[0]), digest, peak, used_bits, declared)


@frozen
class Depth:
    """How files' numbers become counts from 0 to ``white``.

    Attributes:
        gain: The factor for whole numbers in a file that declares no full scale.
        float_white: The value of full scale in a floating-point file.
    """

    white: int = 255
    gain: float = 1.0
    float_white: float = 1.0
    note: str = ""

    def image(self, raw: Raw) -> Image:
        if raw.white and raw.white != 2**16 - 1:
            gain = self.white / raw.white
        else:
            gain = self.white / self.float_white if raw.pixels.dtype.kind == "f" else self.gain
        if gain == 1 and raw.pixels.dtype == (np.uint8 if self.white < 256 else np.uint16):
            return Image(raw.pixels, self.white)
        return Image.quantised(raw.pixels * np.float32(gain), self.white)


def choose_depth(files: Sequence[Survey], bit_depth: int | None) -> Depth:
    """The depth that the user gave or, failing that, the least camera depth that holds every file."""
    bare = [file for file in files if file.used_bits is not None and not file.white]
    used = int(np.bitwise_or.reduce([file.used_bits or 0 for file in bare] or [0]))
    spare = (used & -used).bit_length() - 1 if used else 0  # low bits that no pixel sets
    floats = max((file.peak for file in files if file.used_bits is None), default=None)
    declared = {file.white for file in files if file.white}

    needed = [white.bit_length() for white in declared]
    # Cameras also store their counts in the top bits of 16. A drawing of few levels may look the same.
    top_aligned = spare >= 2 and used.bit_length() > 16 - spare and used.bit_count() >= 6
    needed += [16 - spare if top_aligned else used.bit_length()] if bare else []
    float_white = 0.0
    if floats is not None:
        float_bits = next((bits for bits in CAMERA_DEPTHS if floats <= 2**bits - 1), None)
        as_counts = floats > 2 and float_bits is not None
        float_white = 2 ** (bit_depth or float_bits or 0) - 1 if as_counts else max(1.0, floats)
        if floats > float_white:
            raise UsageError(f"The images reach {floats:g}, which does not fit in {bit_depth} bits.")
        needed.append(float_bits if as_counts and float_bits else 16)
    bits = bit_depth or next(depth for depth in CAMERA_DEPTHS if depth >= max(needed))
    white = 2**bits - 1

    shift = 16 - bits if used.bit_length() > bits or (top_aligned and spare >= 16 - bits) else 0
    if shift > spare:
        worst = max(bare, key=lambda file: file.peak)
        raise UsageError(f"{worst.name} reaches {worst.peak:.0f}, which does not fit in {bits} bits.")
    note = f"Read as {bits}-bit data, from 0 to {white}; noise is in these counts."
    if shift:
        note += f" The files hold them in their top {bits} bits."
    if bare and not bit_depth:
        peak = max(file.peak for file in bare)
        note += f" That depth was inferred from the whole set, whose peak is {peak:.0f}; --bit-depth sets it."
    if declared - {white}:
        note += " Files of another depth were scaled to it."
    if floats is not None:
        note += f" In floating-point files, {float_white:g} is full scale."
    return Depth(white, 2.0**-shift, float_white, note)


def read_together(paths: Sequence[Path], bit_depth: int | None = None) -> list[Image]:
    """A few image files, at one depth."""
    depth = choose_depth([Survey.of(path.parent, path.name) for path in paths], bit_depth)
    return [depth.image(read_image(path)) for path in paths]
