"""Measuring a camera's profile from bursts, and writing it."""

import os
import textwrap
from pathlib import Path
from typing import NamedTuple

from snellen.contracts.camera import Camera
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.contracts.settings import Settings
from snellen.data.cameras.burst_reading import read_burst
from snellen.data.cameras.profiling import profile_of
from snellen.data.layouts.folder import Folder
from snellen.data.sets.bursts import bursts_of, central_crops
from snellen.workflows.profiles.camera_files import assignments, unit_of

_MOST_FRAMES = 16  # of a burst


class Measured(NamedTuple):
    camera: Camera
    notes: list[str]

    def as_toml(self) -> str:
        lines = [f"# {line}" for note in self.notes for line in textwrap.wrap(_printable(note), 110)]
        lines += ["", *(f"{line}  # {unit_of(key)}" for key, line in assignments(self.camera).items())]
        return "\n".join(lines) + "\n"


def _printable(note: str) -> str:
    """A file's name may hold what a comment cannot."""
    return "".join(letter if letter.isprintable() else "?" for letter in note)


def measure_camera(
    path: Path, group_by: str = "folder", bit_depth: int | None = None, roi: tuple[int, ...] | None = None
) -> Measured:
    """The profile that the bursts at ``path`` tell, with notes on what they do not."""
    if not path.exists():
        raise UsageError(f"There is no file or folder {path}.")
    settings = Settings(group_by=group_by, bit_depth=bit_depth, roi=roi, options={"burst": True})
    images = Folder().open(DataRequest(path.resolve(), settings, os.cpu_count() or 1))
    if not (bursts := bursts_of(images, 2)):
        raise UsageError(
            f"{path} has no burst. Put the frames of each still scene in a folder, a video or a multi-page TIFF."
        )
    readings, problems = {}, []
    for burst in bursts:
        name = path.resolve().name if burst.name == "." else burst.name
        try:
            readings[name] = read_burst(central_crops(images, burst.frames[:_MOST_FRAMES]), images.white)
        except UsageError as error:
            problems.append(f"In {name}: {error}")
    if not readings:
        hint = " Each folder counts as one still scene, unless --group-by says otherwise."
        raise UsageError(problems[0] + hint * ("moved" in problems[0]))
    profile = profile_of(readings, images.white)
    notes = [
        f"Measured by `snellen camera`. Bursts used: {len(readings)} of {len(bursts)}.",
        *problems,
        # Dark and flat frames are meant to look so.
        *(note.partition(" Nearly black or flat")[0] for note in images.notes[1:]),
    ]
    notes += [
        *profile.remarks,
        "Whatever is not stated is not simulated. Add what your camera's data sheet gives.",
    ]
    return Measured(profile.camera, notes)


def write_profile(measured: Measured, out: Path) -> None:
    """No file is replaced, as a profile is there to be added to."""
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(measured.as_toml())
    except OSError as error:
        raise UsageError(f"{out} cannot be written: {error.strerror}. Choose another --out.") from None
