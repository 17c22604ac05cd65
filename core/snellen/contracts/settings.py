"""The choices that decide a run's numbers, and how a setting is declared."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from attrs import Factory, field, frozen

from snellen.contracts.camera import Camera
from snellen.contracts.errors import UsageError, unknown

EFFORTS = ("quick", "standard", "thorough")
DEFAULT_TIMEOUT = 60.0  # seconds
DEFAULT_TRIALS = 24  # settings that a search tries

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


@frozen
class Spelling:
    """How users meet a setting, beyond what its name and its type say.

    Attributes:
        metavar: Its value in ``--help``. One that ends in ``,...`` is a list with commas.
        keyword, option: Its names in Python and after ``--``, where they are not the field's.
        form: What Python must give, in words.
        usual: Its default in words, where the value does not show it.
        in_files: Whether an experiment file may hold it.
        in_commands: Whether the command that repeats a run has it, if it is not at its default.
    """

    help: str
    metavar: str | None = None
    keyword: str = ""
    option: str = ""
    choices: tuple[str, ...] = ()
    form: str = ""
    usual: str = ""
    in_files: bool = True
    in_commands: bool = True


def setting(default: Any, *words: Any, converter: Any = None, **spelling: Any) -> Any:
    """A field that is also an option, a keyword and a key of experiment files. The rest is its :class:`Spelling`."""
    return field(default=default, converter=converter, metadata={Spelling: Spelling(*words, **spelling)})


@frozen(kw_only=True)
class Settings:
    """Everything but the algorithm and the data that a run's numbers depend on.

    Each is the keyword of that name in :func:`snellen.characterise`. None leaves it to the study or the data.
    """

    effort: str = setting("standard", "More scenes give narrower intervals.", choices=EFFORTS)
    seed: int = setting(0, "Decides every stimulus.")
    noise: tuple[float, ...] | None = setting(
        None, "Noise levels: standard deviations in grey levels.", "N,...", converter=_levels
    )
    gain: float = setting(0.0, "Counts for each photo-electron, which adds shot noise.", "COUNTS")
    camera: Camera | None = setting(
        None,
        "Show every drawn scene through this camera's profile; `snellen camera` measures one.",
        "FILE.toml",
        form="the path of a profile, a dictionary of its keys, or a snellen.Camera",
    )
    perturbations: dict[str, list[float]] = setting(
        Factory(dict),
        "A perturbation's levels, in place of its usual ones.",
        "NAME=LEVEL,...",
        option="perturb",
        form='a dictionary such as {"blur": [1, 2]}',
    )
    bit_depth: int | None = setting(None, "The data's true depth.", usual="inferred for the whole set")
    roi: tuple[int, ...] | None = setting(
        None,
        "Use only this part of each image.",
        "X,Y,WIDTH,HEIGHT",
        form="(x, y, width, height), in whole pixels",
        converter=_region,
    )
    only: str | None = setting(
        None, "Use only the images of the folder whose names or paths match, such as 'left*'.", "PATTERN"
    )
    group_by: str | None = setting(
        None,
        "Images in one folder, or whose paths give the same match of a regular expression, show one scene.",
        "folder|REGEX",
    )
    options: dict[str, Any] = setting(
        Factory(dict),
        "A study's own option; `snellen show` lists them.",
        "NAME=VALUE",
        option="set",
        form='a dictionary such as {"label": "species"}',
    )
    real_only: bool = setting(False, "Run only what is scored against your own data's truth.")
    upto: dict[str, int] = setting(
        Factory(dict),
        "Run only the first so many jobs of a study, as a run that was cut short did; 0 skips it.",
        "STUDY=JOBS",
        form='a dictionary such as {"localisation": 12}',
    )

    def __attrs_post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise unknown("effort", self.effort, EFFORTS)
        if not 0 <= self.gain < math.inf:
            raise UsageError(f"The gain must be 0 or more, not {self.gain}.")
        if self.gain and self.camera:
            raise UsageError(
                "--gain and --camera do not go together. State the gain in the camera's profile."
            )
        for study, jobs in self.upto.items():
            if jobs < 0:
                raise UsageError(f"--upto {study} takes a number of jobs, 0 or more, not {jobs}.")
        if self.bit_depth is not None and not 8 <= self.bit_depth <= 16:
            raise UsageError(f"The bit depth must be from 8 to 16, not {self.bit_depth}.")
