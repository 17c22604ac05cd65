"""YOLO's truth: a text file for each image, with a class's number and a box in fractions on each line."""

import math
from pathlib import Path, PurePosixPath

import numpy as np
import yaml

from snellen.contracts.errors import UsageError
from snellen.data.files.folders import read_text
from snellen.data.sets.box_sets import BoxSet, plain_objects
from snellen.data.sets.image_sets import ImageSet
from snellen.stats.boxes.formats import to_xywh

LISTS = ("classes.txt", "labels.txt", "_darknet.labels")  # of the classes' names, besides *.names and *.yaml
_NO_LABELS = (*LISTS, "train.txt", "val.txt", "valid.txt", "test.txt", "readme", "license", "licence")
_LARGEST_BYTES = 10**8
_MOST_FRACTION = 1.5  # a box may reach beyond its image, but pixels reach much further


def is_labels(name: str) -> bool:
    return name.lower().endswith(".txt") and not name.lower().startswith(_NO_LABELS)


def rows_of(file: Path, count: int, expected: str) -> list[tuple[int | str, list[float]]]:
    """Each line's label, which is a number or a name, and the ``count`` numbers after it."""
    rows: list[tuple[int | str, list[float]]] = []
    lines = read_text(file, _LARGEST_BYTES).splitlines() if file.stat().st_size else []
    for number, line in enumerate(lines, 1):
        if not (words := line.split()) or line.lstrip().startswith("#"):
            continue
        name, numbers = " ".join(words[:-count]), [_number(word) for word in words[-count:]]
        extra = len(words) > count + 1 and math.isfinite(_number(words[-count - 1]))
        if not name or extra or not all(map(math.isfinite, numbers)):
            raise UsageError(f"Line {number} of {file} must have {expected}, but is {line.strip()[:80]!r}.")
        rows.append((label_of(name), numbers))
    return rows


def label_of(word: str) -> int | str:
    """A class's number, even if it is written as 3.0, or else its name."""
    return int(_number(word)) if _number(word).is_integer() else word


def _number(word: str) -> float:
    """Commas can only be decimal marks, or follow a number, since spaces part the numbers."""
    try:
        return float(word.rstrip(",").replace(",", "."))
    except ValueError:
        return math.nan


def class_names(file: Path) -> dict[int, str]:
    """By number, from a file with a name on each line, or from a YAML file's ``names``."""
    text = read_text(file, _LARGEST_BYTES)
    if file.suffix.lower() not in (".yaml", ".yml"):
        return dict(enumerate(line.strip() for line in text.strip().splitlines() if line.strip()))
    try:
        content = yaml.load(text, yaml.BaseLoader)  # all as text, or a class called "no" would be False
        names = content.get("names", []) if isinstance(content, dict) else []
        return {
            int(k): str(name) for k, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"The classes' names in {file} cannot be read: {error}") from None


def _names_near(folder: Path) -> tuple[dict[int, str], str]:
    for place in folder, *folder.parents[:2]:
        files = [
            file for pattern in ("*.yaml", "*.yml", "*.names", *LISTS) for file in sorted(place.glob(pattern))
        ]
        lists = {file.name: names for file in files if file.name[0] != "." and (names := class_names(file))}
        if len({str(names) for names in lists.values()}) > 1:
            raise UsageError(
                f"{' and '.join(lists)} in {place} name the classes differently. Keep one of them."
            )
        for name, names in lists.items():
            return names, f"The classes' names are those of {name}."
    return {}, "No list of the classes' names was found, so they go by their numbers."


def truth(files: list[Path], pictures: ImageSet) -> BoxSet:
    """Each of the ``pictures``. One without a file has no objects."""
    names, by_stem = list(pictures.regions), {file.stem: file for file in files}
    known, note = _names_near(files[0].parent)
    image, label, numbers = [], [], []
    for number, name in enumerate(names):
        file = by_stem.get(PurePosixPath(name).stem)
        for kind, box in rows_of(file, 4, "a class's number, and a box's centre and size") if file else []:
            if isinstance(kind, str) or kind < 0 or (known and kind not in known):
                raise UsageError(f"{file} has the class {kind!r}, which is no class's number. {note}")
            if max(box) > _MOST_FRACTION:
                raise UsageError(
                    f"{file} has {max(box):g}, but YOLO's boxes are fractions of the image's sides."
                )
            image.append(number)
            label.append(kind)
            numbers.append(box)
    ids = sorted(known or set(label))
    sizes = np.array([pictures.regions[name][2:] for name in names], float)
    xywh = to_xywh(np.reshape(numbers, (-1, 4)), "cxcywhn", sizes[image])
    # Six decimals leave a whole pixel a little off, which would move a box across a threshold of size or overlap.
    xywh = np.where(np.abs(xywh - np.rint(xywh)) <= 1e-6 * np.tile(sizes[image], 2), np.rint(xywh), xywh)
    bare = sum(PurePosixPath(name).stem not in by_stem for name in names)
    return BoxSet(
        names=names,
        sizes=sizes,
        classes=[known.get(kind, str(kind)) for kind in ids],
        objects=plain_objects(image, np.searchsorted(ids, label), xywh),
        class_ids=list(ids),
        listed=bool(known),
        notes=[note] + [f"Images without a file of labels, and so without objects: {bare}."] * bool(bare),
    )
