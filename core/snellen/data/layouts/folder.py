"""An image, or a folder of unlabelled images."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import attrs

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files import dicom
from snellen.data.files.folders import walk
from snellen.data.files.image_files import is_image
from snellen.data.layouts.side_files import unread_files
from snellen.data.layouts.survey import survey
from snellen.data.sets.grouping import MOST_IMAGES, by_content, sample_of, scene_of
from snellen.data.sets.image_sets import ImageSet
from snellen.data.sets.near_copies import sketch

# For each file of a sample, so many more files and bytes are worth reading for their depth and their damage.
_FILES_CHECKED, _BYTES_CHECKED = 16, 10**6
_UNREAD = (".heic", ".heif", ".jxl", ".exr", ".psd", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf")


class Folder:
    obeys_only = True

    def recognises(self, path: Path) -> bool:
        return any(is_image(file) or file.suffix.lower() in _UNREAD for file in _files(path))

    def open(self, request: DataRequest) -> ImageSet:
        path, settings = request.path, request.settings
        root, files = path.parent if path.is_file() else path, list(_files(path))
        names = [file.relative_to(root).as_posix() for file in files if is_image(file)]
        notes = []
        if settings.only and names:
            total, names = len(names), _matching(names, settings.only)
            notes.append(f"--only takes {len(names)} of the {total} images.")
        if unread := [file.name for file in files if file.suffix.lower() in _UNREAD]:
            notes.append(
                f"Files in a format that is not read, such as {unread[0]}: {len(unread)}. Convert them to PNG "
                "or TIFF."
            )
        if not names:
            raise UsageError(" ".join([f"{path} has no image that can be used.", *notes]))
        scenes: dict[str, list[str]] = {}
        for name in names:
            scenes.setdefault(scene_of(name, settings.group_by), []).append(name)
        most, checked = MOST_IMAGES.get(settings.effort, len(names)), names
        if len(names) > most:
            scenes = sample_of(scenes, most, settings.seed)
            sample = f"A seeded sample of {most} of the {len(names)} files stands for the whole set here"
            if len(names) > most * _FILES_CHECKED or _size(root, names) > most * _BYTES_CHECKED:
                checked, sample = [], f"{sample}, and no other was checked for damage"
            notes.append(f"{sample}; --effort thorough takes them all.")
        sketches: dict[str, Array] = {}
        images = survey(
            request,
            root,
            scenes,
            unused=checked,
            look=lambda name, pixels: sketches.update({name: sketch(pixels)}),
        )
        images = attrs.evolve(images, notes=notes + images.notes)
        if not settings.group_by:
            images = by_content(
                _by_series(images), sketches, lambda: request.progress(len(names), len(names))
            )
        return attrs.evolve(images, notes=images.notes + unread_files(path))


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
    for name in images.scenes:
        scenes.setdefault(first.setdefault(images.series.get(name, name), name), []).append(name)
    if len(scenes) < len(images.scenes):
        images.notes.append(
            f"The slices of a DICOM series count as one scene, which leaves {len(scenes)}; --group-by decides "
            "otherwise."
        )
    return attrs.evolve(images, scenes=scenes)
