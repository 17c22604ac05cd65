"""The choices that decide a run's numbers."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from attrs import field, frozen

from snellen.contracts.errors import UsageError, unknown

EFFORTS = ("quick", "standard", "thorough")

_EXTENSION = re.compile(r"\.[A-Z][A-Za-z0-9]{1,4}$")


def derive_seed(*parts: object) -> int:
    """A 63-bit seed that depends only on the text of ``parts``.

    A part may be a file's name, so the case of an extension and the encoding of an accent change nothing.

    >>> derive_seed("e\\u0301.PNG", 1) == derive_seed("\\u00e9.png", 1) != derive_seed("\\u00e9.png", 2)
    True
    """
    text = "\0".join(_EXTENSION.sub(lambda found: found[0].lower(), str(part)) for part in parts)
    digest = hashlib.blake2b(
        unicodedata.normalize("NFC", text).encode(errors="replace"), digest_size=8
    ).digest()
    return int.from_bytes(digest) >> 1


def _levels(noise: float | Iterable[float] | None) -> tuple[float, ...] | None:
    if noise is None:
        return None
    if isinstance(noise, str):  # or "12" would be the levels 1 and 2
        raise UsageError(f"Give noise levels as numbers, not as the text {noise!r}.")
    levels = sorted({float(level) for level in (noise if isinstance(noise, Iterable) else [noise])})
    if not levels or not all(math.isfinite(level) and level >= 0 for level in levels):
        raise UsageError("Noise levels must be finite numbers, 0 or more.")
    return tuple(levels)


def _region(roi: Iterable[int] | None) -> tuple[int, ...] | None:
    if roi is None:
        return None
    box = tuple(int(number) for number in roi)
    if len(box) != 4 or min(box[:2]) < 0 or min(box[2:]) < 1:
        raise UsageError("A region of interest is X,Y,WIDTH,HEIGHT in pixels, such as 100,50,640,480.")
    return box


@frozen(kw_only=True)
class Settings:
    """Everything but the algorithm and the data that a run's numbers depend on.

    Attributes:
        noise: Standard deviations in the data's own counts. None leaves them to each study.
        bit_depth: The data's true depth. None infers one for the whole set.
        roi: (x, y, width, height), the part of every image to use.
        group_by: ``"folder"``, or a regular expression whose match names each image's scene.
        gain: Counts for each photo-electron. Above 0 it adds shot noise, of variance gain × signal.
        perturbations: The levels to test for each perturbation, in place of the default ones.
        options: The studies' own settings.
    """

    effort: str = "standard"
    noise: tuple[float, ...] | None = field(default=None, converter=_levels)
    seed: int = 0
    bit_depth: int | None = None
    roi: tuple[int, ...] | None = field(default=None, converter=_region)
    group_by: str | None = None
    gain: float = 0.0
    perturbations: dict[str, list[float]] = field(factory=dict)
    options: dict[str, Any] = field(factory=dict)

    def __attrs_post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise unknown("effort", self.effort, EFFORTS)
        if not 0 <= self.gain < math.inf:
            raise UsageError(f"The gain must be 0 or more, not {self.gain}.")
        if self.bit_depth is not None and not 8 <= self.bit_depth <= 16:
            raise UsageError(f"The bit depth must be from 8 to 16, not {self.bit_depth}.")
