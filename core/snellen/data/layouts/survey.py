"""Reading every file of a set once, to learn its depth, its digest and what is damaged."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.depth import Survey, choose_depth
from snellen.data.image_sets import Box, ImageSet

SMALLEST_SIDE = 16
_MOST_THREADS = 4  # each holds a whole decoded image
_MOST_NAMED = 20


def survey(
    request: DataRequest, root: Path, scenes: dict[str, list[str]], others: Sequence[str] = ()
) -> ImageSet:
    """The usable images of ``scenes``, and of ``others``, which belong to the set but not to a scene."""
    names = list(dict.fromkeys([*(name for frames in scenes.values() for name in frames), *others]))
    roi = request.settings.roi

    def examine(name: str) -> tuple[Survey, Box] | str:
        try:
            file = Survey.of(root, name)
        except UsageError as error:
            return str(Path(name).parent / "_").removesuffix("_") + str(error)
        width, height = file.size
        x, y, wide, high = roi or (0, 0, width, height)
        if x + wide > width or y + high > height:
            return f"{name} has {width}×{height} pixels, so the region of interest does not fit in it"
        if min(wide, high) < SMALLEST_SIDE:
            return f"{name} offers {wide}×{high} pixels, under the least of {SMALLEST_SIDE} a side"
        return file, (x, y, wide, high)

    files, regions, problems = [], {}, []
    with ThreadPoolExecutor(min(request.workers, _MOST_THREADS)) as pool:  # decoders release the GIL
        for done, outcome in enumerate(pool.map(examine, names), 1):
            request.progress(done, len(names))
            if isinstance(outcome, str):
                problems.append(outcome)
            else:
                files.append(outcome[0])
                regions[outcome[0].name] = outcome[1]
    named = "; ".join(problems[:_MOST_NAMED]) + ("; and others" if len(problems) > _MOST_NAMED else "")
    usable = {
        scene: kept for scene, frames in scenes.items() if (kept := [f for f in frames if f in regions])
    }
    if not usable:
        raise UsageError(f"{request.path} has no image that can be used: {named}.")

    depth = choose_depth(files, request.settings.bit_depth)
    notes = [f"Images: {len(files)}. Scenes: {len(usable)}.", depth.note]
    if roi:
        notes.append(f"Only the {roi[2]}×{roi[3]} pixels at ({roi[0]}, {roi[1]}) of each image were used.")
    if problems:
        notes.append(f"Left out, {len(problems)} of {len(names)} images: {named}.")
    digest = hashlib.sha256(ascii([(file.name, file.digest) for file in files]).encode()).hexdigest()
    return ImageSet(root, _merge_copies(usable, files, notes), regions, depth, digest, notes)


def _merge_copies(
    scenes: dict[str, list[str]], files: list[Survey], notes: list[str]
) -> dict[str, list[str]]:
    """``scenes`` without those that only repeat another's files, which would pass for independent evidence."""
    digests = {file.name: file.digest for file in files}
    first: dict[frozenset[str], str] = {}
    for scene, frames in scenes.items():
        first.setdefault(frozenset(digests[frame] for frame in frames), scene)
    if len(first) < len(scenes):
        notes.append(
            f"Scenes that are exact copies of another, and so count once: {len(scenes) - len(first)}."
        )
    return {scene: scenes[scene] for scene in first.values()}
