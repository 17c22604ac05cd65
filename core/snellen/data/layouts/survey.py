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
_MOST_NAMED = 50


def survey(
    request: DataRequest,
    root: Path,
    scenes: dict[str, list[str]],
    others: Sequence[str] = (),
    unused: Sequence[str] = (),
) -> ImageSet:
    """The usable images of ``scenes``, and of ``others``, which belong to the set but not to a scene.

    Those that a sample leaves ``unused`` are read only for their depth and their damage.
    """
    used = dict.fromkeys([*(name for frames in scenes.values() for name in frames), *others])
    names = list(used | dict.fromkeys(unused))
    roi = request.settings.roi

    def examine(name: str) -> tuple[Survey, Box] | str:
        try:
            file = Survey.of_file(root, name)
        except UsageError as error:
            return str(Path(name).parent / "_").removesuffix("_") + str(error)
        if file.annotated and not roi:
            return f"{name} has a patient's details burnt into it; give a --roi that leaves them out"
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
    files = [file for file in files if file.name in used]
    regions = {file.name: regions[file.name] for file in files}
    series = {file.name: file.series for file in files if file.series}
    notes = [f"Images: {len(files)}. Scenes: {len(usable)}.", depth.note]
    if several := sum(file.more_frames for file in files):
        notes.append(f"Files with several frames, of which only the first was used: {several}.")
    if roi:
        notes.append(f"Only the {roi[2]}×{roi[3]} pixels at ({roi[0]}, {roi[1]}) of each image were used.")
    if problems:
        notes.append(f"Left out, {len(problems)} of {len(names)} images: {named}.")
    digest = hashlib.sha256(ascii([(file.name, file.digest) for file in files]).encode()).hexdigest()
    return ImageSet(root, _merge_copies(usable, files, notes), regions, depth, digest, notes, series=series)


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
