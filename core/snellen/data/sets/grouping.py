"""Which images count as one scene, and which stand for a large set."""

import itertools
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TypeVar

import attrs
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.contracts.settings import derive_seed
from snellen.data.sets.image_sets import ImageSet

S = TypeVar("S", bound=ImageSet)

# Studies use fewer still. A thorough run takes every image.
MOST_IMAGES = {"quick": 64, "standard": 256}


def by_content(images: S, sketches: dict[str, Array], progress: Callable[[], None] = lambda: None) -> S:
    """``images`` with near-identical frames as one scene. Files outside the sample may be what links two."""
    from snellen.data.sets.near_copies import linked, near_copies  # scipy would slow every command's start

    names = sorted(sketches)
    row = {name: number for number, name in enumerate(names)}
    links = near_copies([sketches[name] for name in names], progress)
    given = [(row[frames[0]], row[frame]) for frames in images.scenes.values() for frame in frames]
    units = linked(len(names), np.concatenate([links, given]))
    first: dict[int, str] = {}
    scenes: dict[str, list[str]] = {}
    for scene, frames in images.scenes.items():
        scenes.setdefault(first.setdefault(units[row[frames[0]]], scene), []).extend(frames)
    if len(scenes) == len(images.scenes):
        return images
    one, other = next(frames for scene, frames in scenes.items() if frames != images.scenes[scene])[:2]
    note = (
        f"Near-identical frames, such as {one} and {other}, count as one scene, which leaves {len(scenes)}; "
        "--group-by decides otherwise."
    )
    notes = [own.replace(f"Scenes: {len(images.scenes)}.", f"Scenes: {len(scenes)}.") for own in images.notes]
    return attrs.evolve(images, scenes=scenes, notes=[*notes, note])


def scene_of(name: str, group_by: str | None) -> str:
    if group_by is None:
        return name
    if group_by == "folder":
        return str(PurePosixPath(name).parent)
    try:
        found = re.search(group_by, name)
    except (re.error, OverflowError, RecursionError) as error:
        raise UsageError(
            f"--group-by takes 'folder' or a regular expression, not {group_by!r}: {error}."
        ) from None
    if not found:
        raise UsageError(f"--group-by {group_by!r} does not match {name}, so its scene is unknown.")
    return "/".join(found.groups("")) or found[0]


def sample_of(scenes: dict[str, list[str]], count: int, seed: int) -> dict[str, list[str]]:
    """``count`` files, from as many scenes as possible."""

    def luck(name: str) -> int:
        return derive_seed(seed, "files", name)

    layers = itertools.zip_longest(*(sorted(scenes[scene], key=luck) for scene in sorted(scenes, key=luck)))
    chosen = set(itertools.islice(filter(None, itertools.chain.from_iterable(layers)), count))
    return {scene: kept for scene, frames in scenes.items() if (kept := [f for f in frames if f in chosen])}
