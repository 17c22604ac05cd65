"""Images labelled by their folder or their name, perhaps under ``train`` and ``test``."""

from collections.abc import Collection, Sequence
from pathlib import Path

from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.contracts.wording import counted
from snellen.data.files.image_files import find_images
from snellen.data.layouts.labelled.folder_roles import SPLITS, Entry, label_images
from snellen.data.layouts.side_files import unread_files
from snellen.data.layouts.survey import survey
from snellen.data.sets.grouping import scene_of
from snellen.data.sets.labelled import Files, LabelledImages
from snellen.data.sets.tabular.features import class_labels

__all__ = ["SPLITS", "ClassFolders", "Entry", "OneOfEachClass", "held_out", "open_entries"]

_MOST_NAMED = 5


class ClassFolders:
    def recognises(self, path: Path) -> bool:
        if not path.is_dir():
            return False
        names = _names(path)
        found = label_images(names)
        labelled, classes = len(found.entries), len({entry.label for entry in found.entries})
        return 1 < classes < labelled and len(names) - len(found.set_aside) <= 2 * labelled

    def open(self, request: DataRequest) -> LabelledImages:
        names = _names(request.path)
        chosen = label_images(names).chosen(request.settings.options.get("label"))
        labelled = {entry.name: entry for entry in chosen}
        entries, notes = [labelled[name] for name in names if name in labelled], unread_files(request.path)
        if unlabelled := [name for name in names if name not in labelled]:
            named = ", ".join(unlabelled[:_MOST_NAMED]) + (" and others" if unlabelled[_MOST_NAMED:] else "")
            notes.insert(0, f"Left out for want of a class, {counted(len(unlabelled), 'image')}: {named}.")
        return open_entries(request, request.path, entries, notes)


class OneOfEachClass(ClassFolders):
    """Only a trained classifier has a use for it. To anything else these are images without labels."""

    def recognises(self, path: Path) -> bool:
        names = _names(path) if path.is_dir() else []
        foldered = {
            entry.label for entry in label_images(names).entries if entry.label in entry.name.split("/")
        }
        return 1 < len(foldered) == len(names)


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
        near_identical="report" if group_by else "join",
        white=images.white,
        notes=[*images.notes[1:], *notes],  # the first counts scenes, of which there are none here
        progress=request.progress,
    )


def _names(root: Path) -> list[str]:
    return [file.relative_to(root).as_posix() for file in find_images(root)]
