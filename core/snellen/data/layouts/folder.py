"""An image, or a folder of unlabelled images."""

import itertools
import re
from pathlib import Path, PurePosixPath

import attrs

from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.contracts.settings import derive_seed
from snellen.data.image_files import find_images, is_image, walk
from snellen.data.image_sets import ImageSet
from snellen.data.layouts.survey import survey

# Studies use fewer still, so reading more would only cost time. A thorough run reads every file.
_MOST_FILES = {"quick": 64, "standard": 256}


class Folder:
    def recognises(self, path: Path) -> bool:
        if path.is_file():
            return is_image(path.name)
        return any(is_image(name) for _, names in walk(path) for name in names)

    def open(self, request: DataRequest) -> ImageSet:
        path, settings = request.path, request.settings
        root, files = (path.parent, [path]) if path.is_file() else (path, find_images(path))
        scenes: dict[str, list[str]] = {}
        for name in (file.relative_to(root).as_posix() for file in files):
            scenes.setdefault(scene_of(name, settings.group_by), []).append(name)
        most = _MOST_FILES.get(settings.effort, len(files))
        if len(files) <= most:
            return survey(request, root, scenes)
        images = survey(request, root, _sample(scenes, most, settings.seed))
        note = (
            f"A seeded sample of {most} of the {len(files)} files was read, and stands for the whole set "
            "here; --effort thorough reads them all."
        )
        return attrs.evolve(images, notes=[note, *images.notes])


def scene_of(name: str, group_by: str | None) -> str:
    if group_by is None:
        return name
    if group_by == "folder":
        return str(PurePosixPath(name).parent)
    try:
        found = re.search(group_by, name)
    except re.error as error:
        raise UsageError(
            f"--group-by takes 'folder' or a regular expression, not {group_by!r}: {error}."
        ) from None
    if not found:
        raise UsageError(f"--group-by {group_by!r} does not match {name}, so its scene is unknown.")
    return "/".join(found.groups("")) or found[0]


def _sample(scenes: dict[str, list[str]], count: int, seed: int) -> dict[str, list[str]]:
    """``count`` files, from as many scenes as possible."""

    def luck(name: str) -> int:
        return derive_seed(seed, "files", name)

    layers = itertools.zip_longest(*(sorted(scenes[scene], key=luck) for scene in sorted(scenes, key=luck)))
    chosen = set(itertools.islice(filter(None, itertools.chain.from_iterable(layers)), count))
    return {scene: kept for scene, frames in scenes.items() if (kept := [f for f in frames if f in chosen])}
