"""A detector's stored results, matched with the images of the truth."""

import os
import unicodedata
from collections import Counter
from pathlib import Path, PureWindowsPath

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError, unknown
from snellen.data.files.folders import is_stray
from snellen.data.files.image_files import SUFFIXES
from snellen.data.layouts.boxes import yolo
from snellen.data.sets.box_sets import BoxAnswers, BoxSet, coded
from snellen.stats.boxes.formats import FORMATS, on_an_object, strongest, to_xywh
from snellen.stats.boxes.matching import Detections

_IMAGES_TRIED = 500
_CLEARLY, _FEWEST_MORE = (
    1.5,
    5,
)  # one reading is chosen if it puts so many times, and so many more, boxes on objects
_LINE = "a class, a score and a box's four numbers"


def read_boxes(
    path: str | os.PathLike[str], truth: BoxSet, format: str = "", names: str | os.PathLike[str] = ""
) -> BoxAnswers:
    """Stored detections of the images of ``truth``: a COCO results file, or a folder with a text file an image.

    Args:
        format: ``xyxy``, ``xywh`` or ``cxcywh``, with a final ``n`` for fractions of the image. Without it,
            COCO's is ``xywh``, and a text file's is the one that clearly fits the truth.
        names: A file that lists the names for which the results' class numbers stand, counting from 0.
    """
    path = Path(path)
    if format and format not in FORMATS:
        raise unknown("format", format, FORMATS)
    image, label, labels, numbers = _texts(path, truth) if path.is_dir() else _json(path, truth)
    notes, known = [], image >= 0
    if not known.all():
        notes.append(
            f"Boxes in images that the truth does not have, which were left out: {np.sum(~known):,}."
        )
    image, label, numbers = image[known], label[known], numbers[known]
    if names:
        listed = yolo.class_names(Path(names))
        if beyond := [own for own in labels if isinstance(own, int) and own not in listed]:
            raise UsageError(
                f"{path} has the class {beyond[0]}, but {names} has {len(listed)} names, counted from 0."
            )
        labels = [listed[own] if isinstance(own, int) else own for own in labels]
    form, first = _reading(path, truth, image, numbers, format)
    boxes, score = (numbers[:, 1:], numbers[:, 0]) if first else (numbers[:, :4], numbers[:, 4])
    if path.is_dir():
        notes.append(
            f"The results were read as {form}, with the score {'before' if first else 'after'} the box."
        )
    if bare := len(truth.names) - len(np.unique(image)):
        notes.append(f"Images for which the results have no box, and in which it so found nothing: {bare:,}.")
    xywh = to_xywh(boxes, form, truth.sizes[image])
    return BoxAnswers(np.arange(len(truth.names)), image, label, xywh, score, labels, notes)


def _json(path: Path, truth: BoxSet) -> tuple[Array, Array, list[int | str], Array]:
    """Each box's image and label, the labels, and (N, 5) boxes with their scores."""
    from snellen.data.layouts.boxes import coco  # here, as its decoders take time to build

    document = coco.read(path)
    entries = document.annotations
    score = np.array([entry.score for entry in entries], float)
    if not np.isfinite(score).all():
        raise UsageError(
            f"In {path}, entry {np.argmin(np.isfinite(score)) + 1} has no score, so it is no detection."
        )
    image, ids = coded([entry.image_id for entry in entries])
    label, labels = coded([entry.category_id for entry in entries])
    classes = {own.id: str(own.name) for own in document.categories if own.name != ""}
    files = {own.id: own.file_name for own in document.images if own.file_name}
    by_id = {str(own): number for number, own in enumerate(truth.image_ids)}
    if files and files.keys() >= set(ids):
        places = _by_name(path, [files[own] for own in ids], truth)
    elif by_id.keys() >= set(map(str, ids)):
        places = np.array([by_id[str(own)] for own in ids], np.int64)
    else:
        places = _by_name(path, list(map(str, ids)), truth, strict=True)
    labels = [classes.get(own, own) for own in labels]
    return places[image], label, labels, np.column_stack([coco.boxes_of(entries, path), score])


def _texts(folder: Path, truth: BoxSet) -> tuple[Array, Array, list[int | str], Array]:
    files = sorted(file for file in folder.iterdir() if yolo.is_labels(file.name) and not is_stray(file.name))
    if not files:
        raise UsageError(
            f"{folder} has no text files of results. For COCO's results, give the JSON file itself."
        )
    places = _by_name(folder, [file.stem for file in files], truth)
    rows = [
        (place, *row)
        for place, file in zip(places, files, strict=True)
        for row in yolo.rows_of(file, 5, _LINE)
    ]
    image, numbers = (
        np.array([row[0] for row in rows], np.int64),
        np.reshape([row[2] for row in rows], (-1, 5)),
    )
    return image, *coded([row[1] for row in rows]), numbers


def _stem(name: str) -> str:
    """A file's name without its folder, its suffix or, as COCO's ids lack them, a number's leading zeros."""
    path = PureWindowsPath(unicodedata.normalize("NFC", name.strip()))
    stem = path.stem if path.suffix.lower() in SUFFIXES else path.name
    return stem.lstrip("0") if stem.isdigit() else stem.casefold()


def _by_name(path: Path, names: list[str], truth: BoxSet, strict: bool = False) -> Array:
    """Each named image's number in the truth, or −1. Bare numbers may agree by chance, so all must, if ``strict``."""
    stems = list(map(_stem, truth.names))
    counts = Counter(stems)
    by_stem = {stem: number for number, stem in enumerate(stems) if counts[stem] == 1}
    whole = {name: number for number, name in enumerate(truth.names)}
    places = np.array(
        [whole.get(name.replace("\\", "/"), by_stem.get(_stem(name), -1)) for name in names], np.int64
    )
    lost = [name for name, place in zip(names, places, strict=True) if place < 0]
    if lost and (strict or len(lost) == len(names) or any(counts[_stem(name)] for name in lost)):
        known = set(map(str, truth.image_ids))
        example = next((name for name in lost if name not in known), lost[0])
        raise UsageError(
            f"{path} has the image {example!r}, which is not the id or the name of one image of the truth, such as "
            f'{truth.names[0]!r}. Give each image_id as its file\'s name, or list the "images" in the results.'
        )
    return places


def _reading(path: Path, truth: BoxSet, image: Array, numbers: Array, given: str) -> tuple[str, bool]:
    """The boxes' format, and whether the score comes before them."""
    usual = None if path.is_dir() else (given or "xywh", False)
    if given.endswith("n") and np.isnan(truth.sizes[image]).any():
        raise UsageError(f"The format {given} needs the images' sizes, which the truth does not give.")
    if not len(image) or (usual and given):
        return usual or ("xywh", False)
    fits = {}
    for first in (False,) if usual else (True, False):
        boxes, score = (numbers[:, 1:], numbers[:, 0]) if first else (numbers[:, :4], numbers[:, 4])
        found = Detections(image, image, boxes, score)
        found = found.take(strongest(truth.objects, found, _IMAGES_TRIED))
        for form in [given] if given else FORMATS:
            read = found._replace(xywh=to_xywh(found.xywh, form, truth.sizes[found.image]))
            fits[form, first] = int(on_an_object(truth.objects, read).sum())
    best, second = sorted(fits, key=fits.__getitem__, reverse=True)[:2]
    if usual and fits[best] >= max(_CLEARLY * fits[usual], fits[usual] + _FEWEST_MORE):
        raise UsageError(
            f"Read as COCO's xywh, {fits[usual]} of the best boxes in {path} lie on an object, and read as {best[0]}, "
            f"{fits[best]} do. Say which is meant: add ,format={best[0]} or ,format=xywh."
        )
    if usual or given or fits[best] >= max(_CLEARLY * fits[second], fits[second] + _FEWEST_MORE):
        return usual or best
    raise UsageError(
        f"The format of the boxes in {path} is not clear: as {best[0]}, {fits[best]} lie on an object, and as "
        f"{second[0]}, {fits[second]}. Add ,format= with one of {', '.join(FORMATS)}."
    )
