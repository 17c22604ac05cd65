"""Reading every file of a set once, to learn its depth, its digest and what is damaged."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files.bit_depth import Survey, choose_depth
from snellen.data.files.frames import digest_of, read_frame
from snellen.data.files.sensor_marks import is_mosaic
from snellen.data.sets.image_sets import Box, ImageSet

SMALLEST_SIDE = 16
_MOST_THREADS = 4  # each holds a whole decoded image
_MOST_NAMED = 50
_MOSAIC_SHARE = 0.2
_ALPHA = {
    "read": "Images whose picture is in their alpha channel, which was read as light on black",
    "ignored": "Images with transparent parts, whose alpha was ignored and whose colours were read as stored",
}


def survey(
    request: DataRequest,
    root: Path,
    scenes: dict[str, list[str]],
    others: Sequence[str] = (),
    unused: Sequence[str] = (),
    look: Callable[[str, Array], None] = lambda name, pixels: None,
) -> ImageSet:
    """The usable images of ``scenes``, and of ``others``, which belong to the set but not to a scene.

    Those that a sample leaves ``unused`` are read only for their depth and their damage. ``look`` is shown
    the usable region of each image, as its file holds it.
    """
    used = dict.fromkeys([*(name for frames in scenes.values() for name in frames), *others])
    names = list(used | dict.fromkeys(unused))
    roi = request.settings.roi
    mosaics: list[str] = []

    def examine(name: str) -> tuple[Survey, Box] | str:
        try:
            raw = read_frame(root / name)
            file = Survey.of(name, raw, digest_of(root / name, raw))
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
        if is_mosaic(raw.pixels):
            mosaics.append(name)
        look(name, raw.pixels[y : y + high, x : x + wide])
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

    # A mosaic shows only where the scene has colour, so the other files are likely to be mosaics too.
    if len(mosaics) >= _MOSAIC_SHARE * len(files):
        raise UsageError(f"{request.path} cannot be used. {_mosaics(mosaics, len(files))}")

    depth = choose_depth(files, request.settings.bit_depth)
    files = [file for file in files if file.name in used]
    regions = {file.name: regions[file.name] for file in files}
    series = {file.name: file.series for file in files if file.series}
    notes = [f"Images: {len(files)}. Scenes: {len(usable)}.", depth.note]
    if several := sum(file.more_frames for file in files):
        notes.append(f"Files with several frames, of which only the first was used: {several}.")
    if mosaics:
        notes.append(_mosaics(mosaics, len(names)))
    for use, what in _ALPHA.items():
        if having := [file.name for file in files if file.alpha == use]:
            notes.append(f"{what}: {len(having)}, such as {having[0]}.")
    if roi:
        notes.append(f"Only the {roi[2]}×{roi[3]} pixels at ({roi[0]}, {roi[1]}) of each image were used.")
    if problems:
        notes.append(f"Left out, {len(problems)} of {len(names)} images: {named}.")
    digest = hashlib.sha256(ascii([(file.name, file.digest) for file in files]).encode()).hexdigest()
    return ImageSet(root, _merge_copies(usable, files, notes), regions, depth, digest, notes, series=series)


def shape_of(images: ImageSet, name: str, request: DataRequest) -> tuple[int, ...]:
    """(height, width) of a whole image, which is read again only if its region is a part of it."""
    return images.read(name).pixels.shape[:2] if request.settings.roi else images.regions[name][:1:-1]


def _mosaics(names: list[str], total: int) -> str:
    return (
        f"Raw Bayer mosaics, whose 2×2 pattern of colour filters would pass for detail: {len(names)} of {total} "
        f"images, such as {min(names)}. The files do not say which filter is where, so demosaic them first, as "
        "your camera's software or OpenCV's cvtColor does."
    )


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
