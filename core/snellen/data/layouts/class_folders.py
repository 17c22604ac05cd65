"""Images labelled by their folder or their name, perhaps under ``train`` and ``test``."""

import itertools
import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.features import class_labels, unified
from snellen.data.image_files import find_images
from snellen.data.labelled import Files, LabelledImages
from snellen.data.layouts.folder import scene_of
from snellen.data.layouts.survey import survey

SPLITS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}
_NUMBERED = re.compile(r"(.*\S)[-_][0-9]+")
_MOST_NAMED = 5


class Entry(NamedTuple):
    """One file: its path from the root, its class, and the split and group that it was given, if any."""

    name: str
    label: str
    split: str | None = None
    group: str | None = None


class ClassFolders:
    def recognises(self, path: Path) -> bool:
        if not path.is_dir():
            return False
        entries, unlabelled = _entries(path)
        return 1 < len({entry.label for entry in entries}) < len(entries) and len(unlabelled) <= len(entries)

    def open(self, request: DataRequest) -> LabelledImages:
        entries, unlabelled = _entries(request.path)
        notes = []
        if unlabelled:
            named = ", ".join(unlabelled[:_MOST_NAMED]) + (" and others" if unlabelled[_MOST_NAMED:] else "")
            notes.append(f"Left out for want of a class, {len(unlabelled)} images: {named}.")
        return open_entries(request, request.path, entries, notes)


def held_out(splits: Collection[str | None]) -> list[bool]:
    """Which samples are for testing: the test split or, where there is none, the validation split."""
    chosen = "test" if "test" in splits else "validation"
    return [split == chosen for split in splits]


def open_entries(
    request: DataRequest, root: Path, entries: Sequence[Entry], notes: list[str]
) -> LabelledImages:
    """The usable images of ``entries``."""
    images = survey(request, root, {"all": [entry.name for entry in entries]})
    entries = [entry for entry in entries if entry.name in images.regions]
    labels, joined = class_labels(entry.label for entry in entries)
    notes = [*notes, *joined]
    if len(set(labels)) < 2:
        raise UsageError(f"{request.path} has usable images of only one class. {' '.join(images.notes[2:])}")
    splits = {entry.split for entry in entries}
    if "validation" in splits and len(splits) > 1:
        notes = [
            *notes,
            f"The validation images count as {'training' if 'test' in splits else 'test'} images.",
        ]
    group_by = request.settings.group_by
    names = [entry.name for entry in entries]
    series = {} if group_by else images.series
    return LabelledImages.of(
        Files(images, names),
        names,
        labels,
        test=held_out([entry.split for entry in entries]),
        groups=[entry.group or series.get(entry.name) or scene_of(entry.name, group_by) for entry in entries],
        white=images.white,
        notes=[*images.notes[1:], *notes],  # the first counts scenes, of which there are none here
        progress=request.progress,
    )


def _entries(root: Path) -> tuple[list[Entry], list[str]]:
    """The images that have a label, and the names of those that have none."""
    names = [file.relative_to(root).as_posix() for file in find_images(root)]
    parts = _below_common_folder({name: PurePosixPath(name).parts for name in names})
    by_split: dict[str | None, dict[str, tuple[str, ...]]] = {}
    for name, path in parts.items():
        split = SPLITS.get(path[0].lower())
        by_split.setdefault(split, {})[name] = path[1:] if split else path
    if len(by_split.keys() - {None}) < 2:  # so a folder called "test" is one more class
        by_split = {None: parts}
    elif None in by_split:
        del by_split[None]
    entries = [
        Entry(name, label, split)
        for split, paths in by_split.items()
        for name, label in _labels(paths).items()
    ]
    labels = unified(entry.label for entry in entries)
    if len(by_split) > 1 and len(set(labels)) == len(
        set(zip(labels, (e.split for e in entries), strict=True))
    ):
        entries = []  # train_1.png and test_1.png name no class
    labelled = {entry.name for entry in entries}
    return entries, [name for name in names if name not in labelled]


def _below_common_folder(paths: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    levels = zip(*(path[:-1] for path in paths.values()), strict=False)
    depth = len(list(itertools.takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return {name: path[depth:] for name, path in paths.items()}


def _labels(paths: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """Each image's first folder or, where folders do not tell classes apart, the name before its number."""
    below = _below_common_folder(paths)
    by_folder = {name: path[0] for name, path in below.items() if len(path) > 1}
    if len(set(by_folder.values())) > 1:
        return by_folder
    stems = {name: _NUMBERED.fullmatch(PurePosixPath(name).stem) for name in paths}
    by_name = {name: found[1] for name, found in stems.items() if found}
    if len(set(by_name.values())) > 1:
        return by_name
    return {name: path[0] for name, path in paths.items() if len(path) > 1} or by_name  # a split of one class
