"""Finding the truth that a path means, and the images that go with it."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import attrs
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.contracts.wording import counted
from snellen.data.files.folders import Finder, is_stray, natural_order, walk
from snellen.data.files.image_files import is_image
from snellen.data.layouts.boxes import coco, voc, yolo
from snellen.data.layouts.survey import survey
from snellen.data.sets.box_sets import BoxSet
from snellen.data.sets.grouping import by_content, scene_of
from snellen.data.sets.image_sets import ImageSet
from snellen.data.sets.near_copies import sketch
from snellen.stats.boxes.formats import corners

_HELD_OUT = (r"(?<![a-z])val(id|idation)?(?![a-z])", r"(?<![a-z])test(?![a-z])")
_PEEK = 1 << 16  # bytes at each end of a JSON file
_LEVELS_UP = 3
_BEYOND = 1.1  # of an image's side, past which a box cannot be in that image
_MOST_BEYOND = 0.1  # of the boxes


class Source(NamedTuple):
    """One set's truth: a COCO file, or a folder of VOC's or YOLO's ``files``."""

    form: str
    path: Path
    files: list[Path]


class BoxTruth:
    def recognises(self, path: Path) -> bool:
        return any(_sources(path))

    def open(self, request: DataRequest) -> BoxSet:
        if request.settings.roi:
            raise UsageError("Boxes are scored on whole images, so leave out --roi.")
        source, notes = _chosen(request.path)
        if source.form == "YOLO":
            folder, names = _yolo_images(source)
            pictures = _surveyed(request, folder, names)
            truth = attrs.evolve(yolo.truth(source.files, pictures), pictures=pictures)
            truth.files.update(enumerate(truth.names))
        else:
            truth = coco.truth(source.path) if source.form == "COCO" else voc.truth(source.files)
            truth = _with_pictures(request, source, truth)
        _check(truth, source)
        by_file = {
            file: scene
            for scene, own in (truth.pictures.scenes if truth.pictures else {}).items()
            for file in own
        }
        first: dict[str, str] = {}
        scenes = [
            scene_of(name, request.settings.group_by)
            if request.settings.group_by or number not in truth.files
            else first.setdefault(by_file[truth.files[number]], name)
            for number, name in enumerate(truth.names)
        ]
        digest = hashlib.sha256(
            ascii([truth.names, truth.classes, truth.pictures and truth.pictures.digest]).encode()
        )
        for column in truth.objects:
            digest.update(column.tobytes())
        census = (
            f"{source.form} truth. Images: {len(scenes):,}. Scenes: {len(set(scenes)):,}. Objects: "
            f"{np.sum(~truth.objects.crowd):,}. Crowds: {truth.objects.crowd.sum():,}. Classes: {len(truth.classes)}."
        )
        notes = [census, *notes, *truth.notes, *(truth.pictures.notes[1:] if truth.pictures else [])]
        return attrs.evolve(truth, scenes=scenes, digest=digest.hexdigest(), notes=notes)


def _sources(path: Path) -> Iterator[Source]:
    if path.is_file() and path.suffix.lower() == ".json":
        yield Source("COCO", path, [path])
    elif path.is_dir() or path.suffix.lower() in (".yaml", ".yml", ".data"):  # which stand for their folder
        for folder, names in walk(path if path.is_dir() else path.parent):
            files = [folder / name for name in names]
            yield from (Source("COCO", file, [file]) for file in files if _is_coco(file))
            if xml := [file for file in files if file.suffix.lower() == ".xml"]:
                yield Source("Pascal VOC", folder, xml)
            elif (text := [f for f in files if yolo.is_labels(f.name)]) and _are_yolo(text):
                yield Source("YOLO", folder, text)


def _is_coco(file: Path) -> bool:
    if file.suffix.lower() != ".json" or file.name.startswith(
        ("captions_", "person_keypoints_", "panoptic_")
    ):
        return False
    with file.open("rb") as stream:
        start = stream.read(_PEEK)
        stream.seek(max(0, file.stat().st_size - _PEEK))
        ends = (start + stream.read()).replace(b"\0", b"")
    return (
        b'"categories"' in ends or b'"annotations"' in ends or b'"images"' in ends
    ) and b'"score"' not in ends


def _are_yolo(files: list[Path]) -> bool:
    """Whether the first line with anything in it is a whole number and four more, or a polygon."""
    for file in files:
        with file.open("rb") as stream:
            if words := stream.readline(_PEEK).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").split():
                return len(words) == 5 or (len(words) > 6 and words[0].isdigit())
    return False


def _chosen(path: Path) -> tuple[Source, list[str]]:
    """The only set, or else the only one that was held out from training."""
    sources, root = list(_sources(path)), path if path.is_dir() else path.parent
    named = {source.path.relative_to(root).as_posix(): source for source in sources}
    if len(sources) == 1:
        return sources[0], []
    for pattern in _HELD_OUT:
        if len(held := [name for name in named if re.search(pattern, name.lower())]) == 1:
            return named[held[0]], [
                f"Of its {len(sources)} sets {held[0]} was used; give another's path to use that."
            ]
    raise UsageError(
        f"{path} holds several sets of truth. Give the path of one: {', '.join(list(named)[:12])}."
    )


def _places(source: Source) -> Iterator[Path]:
    """The folders in which its images usually lie, nearest first."""
    home = source.path.parent if source.form == "COCO" else source.path
    split = source.path.stem.removeprefix("instances_")
    for base in home, *home.parents[:_LEVELS_UP]:
        finder = Finder(base)
        within = (f"images/{split}", split, "images", "JPEGImages", "data")
        for name in ("", *within) if base in (home, home.parent) else within:
            if (found := finder.name(name)) and (base / found).is_dir():
                yield base / found


def _images_in(folder: Path) -> list[str]:
    names = (
        file.name
        for file in folder.iterdir()
        if not is_stray(file.name) and file.is_file() and is_image(file)
    )
    return sorted(names, key=natural_order)


def _yolo_images(source: Source) -> tuple[Path, list[str]]:
    stems = {file.stem for file in source.files}
    for folder in _places(source):
        names = _images_in(folder)
        if lacking := stems - {PurePosixPath(name).stem for name in names}:
            if len(lacking) == len(stems):
                continue
            raise UsageError(
                f"{folder} has no image for {counted(len(lacking), 'file')} of labels, such as {min(lacking)}.txt."
            )
        # A folder that several splits share holds images that are not this one's.
        shared = folder.name != source.path.name and source.path.parent.name.lower() == "labels"
        return folder, [name for name in names if not shared or PurePosixPath(name).stem in stems]
    raise UsageError(
        f"The images for {source.path} were not found, and YOLO's boxes need their sizes. Put them beside the "
        "labels, or in a folder called images beside the labels' folder."
    )


def _with_pictures(request: DataRequest, source: Source, truth: BoxSet) -> BoxSet:
    """``truth`` with the images of the folder that has most of them, if any has."""
    root, files = Path(), dict[int, str]()
    wanted = [PurePosixPath(name).stem for name in truth.names]
    counts = Counter(wanted)
    for folder in dict.fromkeys(_places(source)):
        finder, stems = Finder(folder), {PurePosixPath(name).stem: name for name in _images_in(folder)}
        found = {}
        for number, (name, stem) in enumerate(zip(truth.names, wanted, strict=True)):
            file = finder.name(name) if "/" in name or stem in stems or not name.isascii() else None
            if file := file or (stems.get(stem) if counts[stem] == 1 else None):
                found[number] = file
        if len(found) > len(files):
            root, files = folder, found
        if len(files) == len(truth.names):
            break
    if not files:
        truth.notes.append("Its images were not found, so only stored results can be scored.")
        return truth
    pictures = _surveyed(request, root, list(files.values()))
    files = {number: file for number, file in files.items() if file in pictures.regions}
    for number, file in files.items():
        real, stated = pictures.regions[file][2:], truth.sizes[number]
        if np.abs(stated - real).max() > 1:
            raise UsageError(
                f"{root / file} has {real[0]}×{real[1]} pixels, but its truth is for {stated[0]:g}×{stated[1]:g}. "
                "Was it resized, or turned by its EXIF orientation, after it was labelled?"
            )
        truth.sizes[number] = real
    if lacking := len(truth.names) - len(files):
        truth.notes.append(
            f"Images that are missing or unusable, which a live detector is not scored on: {lacking}."
        )
    return attrs.evolve(truth, pictures=pictures, files=files)


def _surveyed(request: DataRequest, root: Path, names: list[str]) -> ImageSet:
    """The images, with near-identical frames as one scene. Exact copies stay, as each has truth of its own."""
    sketches: dict[str, Array] = {}
    look = lambda name, pixels: sketches.update({name: sketch(pixels)})  # noqa: E731
    pictures = survey(request, root, {"": names}, look=look)
    if pictures.series and request.path.is_dir() and not root.is_relative_to(request.path):
        raise UsageError(
            "The images are medical. Give the folder that holds them too, so that their names are hidden."
        )
    pictures = attrs.evolve(pictures, scenes={name: [name] for name in pictures.regions})
    if request.settings.group_by:
        return pictures
    return by_content(pictures, sketches, lambda: request.progress(len(names), len(names)))


def _check(truth: BoxSet, source: Source) -> None:
    objects = truth.objects
    if objects.crowd.all():
        raise UsageError(f"{source.path} has no objects, so there is nothing to find.")
    if (wrong := ~(objects.xywh[:, 2:] >= 0).all(axis=1) | ~np.isfinite(objects.xywh).all(axis=1)).any():
        name = truth.names[objects.image[wrong.argmax()]]
        raise UsageError(f"In {source.path}, a box of {name} has a negative width or height, or none.")
    beyond = (corners(objects.xywh)[:, 2:] > _BEYOND * truth.sizes[objects.image]).any(axis=1)
    if beyond.mean() > _MOST_BEYOND and beyond.sum() > 2:
        raise UsageError(
            f"In {source.path}, {beyond.mean():.0%} of the boxes reach far beyond their images, as in "
            f"{truth.names[objects.image[beyond.argmax()]]}. Are they corners, where {source.form} has a size, "
            "or those of larger images?"
        )
    if objects.xywh.max() <= 1.5:
        raise UsageError(f"The boxes of {source.path} are fractions, but {source.form}'s are in pixels.")
