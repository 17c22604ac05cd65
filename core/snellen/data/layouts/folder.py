"""An image, a video, or a folder of them without labels."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

import attrs

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.contracts.settings import Settings
from snellen.data.files import dicom, frames
from snellen.data.files.folders import walk
from snellen.data.files.image_files import is_image
from snellen.data.layouts.side_files import unread_files
from snellen.data.layouts.survey import survey
from snellen.data.sets.grouping import MOST_IMAGES, by_content, sample_of, scene_of
from snellen.data.sets.image_sets import ImageSet
from snellen.data.sets.near_copies import sketch

# For each file of a sample, so many more files and bytes are worth reading for their depth and their damage.
_FILES_CHECKED, _BYTES_CHECKED = 16, 10**6
_BURST = 8  # frames, the fewest that are read of one
_UNREAD = (".heic", ".heif", ".jxl", ".exr", ".psd", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf")


class Folder:
    obeys_only = True

    def recognises(self, path: Path) -> bool:
        return any(_is_picture(file) or file.suffix.lower() in _UNREAD for file in _files(path))

    def open(self, request: DataRequest) -> ImageSet:
        path, notes = request.path, []
        if unread := [file.name for file in _files(path) if file.suffix.lower() in _UNREAD]:
            notes.append(
                f"Files in a format that is not read, such as {unread[0]}: {len(unread)}. Convert them to PNG "
                "or TIFF."
            )
        if not (names := names_in(path)):
            raise UsageError(" ".join([f"{path} has no image that can be used.", *notes]))
        images = open_files(request, path.parent if path.is_file() else path, names)
        return attrs.evolve(images, notes=notes + images.notes + unread_files(path))


def _is_picture(file: Path) -> bool:
    return is_image(file) or frames.is_video(file)


def names_in(path: Path) -> list[str]:
    """The images and the videos, by their paths from the folder."""
    root = path.parent if path.is_file() else path
    return [file.relative_to(root).as_posix() for file in _files(path) if _is_picture(file)]


def open_files(
    request: DataRequest,
    root: Path,
    names: list[str],
    named_scenes: Mapping[str, str] | None = None,
    first: Collection[str] = (),
) -> ImageSet:
    """These files, or a sample of them that takes those in ``first`` before any other, grouped into scenes."""
    settings, notes, named_scenes = request.settings, [], named_scenes or {}
    if settings.only:
        total, names = len(names), _matching(names, settings.only)
        notes.append(f"--only takes {len(names)} of the {total} images.")

    def grouped(files: Iterable[str]) -> dict[str, list[str]]:
        scenes: dict[str, list[str]] = {}
        for name in files:
            # A file of frames is a folder of its own.
            whole = len(parts.get(name, ())) > 1 and settings.group_by == "folder"
            scene = named_scenes.get(name) or (name if whole else scene_of(name, settings.group_by))
            scenes.setdefault(scene, []).extend(parts.get(name, [name]))
        return scenes

    parts: dict[str, list[str]] = {}
    most, chosen, checked = MOST_IMAGES.get(settings.effort, len(names)), set(names), names
    if len(names) > most:
        chosen = set()
        for pool in [name for name in names if name in first], [name for name in names if name not in first]:
            if settings.options.get("burst") is True:
                pool = _few_bursts(pool, most // _BURST, settings)
            chosen.update(*sample_of(grouped(pool), most - len(chosen), settings.seed).values())
        sample = f"A seeded sample of {len(chosen)} of the {len(names)} files stands for the whole set here"
        if len(names) > most * _FILES_CHECKED or _size(root, names) > most * _BYTES_CHECKED:
            checked, sample = [], f"{sample}, and no other was checked for damage"
        notes.append(f"{sample}; --effort thorough takes them all.")
    each = min(max(MOST_IMAGES.get(settings.effort, 2**31) // len(chosen), _BURST), frames.MOST_FRAMES)
    parts = {name: frames.frame_names(root, name, each) for name in names if name in chosen}
    if stacks := sum(len(own) > 1 for own in parts.values()):
        notes.append(
            f"Videos and multi-page TIFFs, of each of which up to {each} first frames were read: {stacks}."
        )
    sketches: dict[str, Array] = {}
    images = survey(
        request,
        root,
        grouped(parts),
        unused=[parts.get(name, [name])[0] for name in checked],
        look=lambda name, pixels: sketches.update({name: sketch(pixels)}),
    )
    images = attrs.evolve(images, notes=notes + images.notes)
    if settings.group_by or named_scenes:
        return images
    return by_content(_by_series(images), sketches, lambda: request.progress(len(names), len(names)))


def _few_bursts(names: list[str], count: int, settings: Settings) -> list[str]:
    """The files of ``count`` scenes or folders, as a sample from all would leave each too few frames."""
    bursts: dict[str, list[str]] = {}
    for name in names:
        bursts.setdefault(scene_of(name, settings.group_by or "folder"), []).append(name)
    return [name for burst in sample_of(bursts, count, settings.seed) for name in bursts[burst]]


def _files(path: Path) -> Iterator[Path]:
    """The file, or those of the folder. A DICOMDIR stands for its folder."""
    if path.is_file() and path.name.lower() != dicom.INDEX:
        return iter([path])
    return (
        folder / name for folder, names in walk(path.parent if path.is_file() else path) for name in names
    )


def _matching(names: list[str], pattern: str) -> list[str]:
    """Those whose paths or file names match, in any letter case. A pattern without a wildcard may stand anywhere."""
    wild = (pattern if set(pattern) & set("*?[") else f"*{pattern}*").replace("\\", "/").casefold()
    kept = [name for name in names if any(fnmatchcase(name.casefold(), at + wild) for at in ("", "*/"))]
    if not kept:
        raise UsageError(f"--only {pattern!r} matches none of the {len(names)} images, such as {names[0]}.")
    return kept


def _size(root: Path, names: list[str]) -> int:
    return sum(file.stat().st_size for name in names if (file := root / name).is_file())


def _by_series(images: ImageSet) -> ImageSet:
    """``images`` with the slices of each scan as one scene, which is named after the first."""
    first: dict[str, str] = {}
    scenes: dict[str, list[str]] = {}
    for name, own in images.scenes.items():
        scenes.setdefault(first.setdefault(images.series.get(name, name), name), []).extend(own)
    if len(scenes) < len(images.scenes):
        images.notes.append(
            f"The slices of a DICOM series count as one scene, which leaves {len(scenes)}; --group-by decides "
            "otherwise."
        )
    return attrs.evolve(images, scenes=scenes)
