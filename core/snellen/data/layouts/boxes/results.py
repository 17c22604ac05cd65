"""A detector's stored results, matched with the images of the truth."""

import os
import unicodedata
from collections import Counter
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError, unknown
from snellen.data.files.folders import is_stray
from snellen.data.files.image_files import SUFFIXES
from snellen.data.files.tables.reading import read_table, table_stem
from snellen.data.layouts.boxes import yolo
from snellen.data.sets.box_sets import BoxAnswers, BoxSet, coded
from snellen.stats.boxes.formats import FORMATS, fitting_images, on_an_object, strongest, to_xywh
from snellen.stats.boxes.matching import Detections

_IMAGES_TRIED = 500
_CLEARLY, _FEWEST_MORE = (
    1.5,
    5,
)  # one reading is chosen if it puts so many times, and so many more, boxes on objects
_LINE = "a class, a score and a box's four numbers"
_SOUND = 0.3  # the share of the best boxes on objects, from which they are of the right images
_FEWEST_STRAYS = 5  # images
# A table's headings, the preferred first, and the formats that a box's may mean.
_IMAGE = (*("file_name", "image_name", "image_path", "image", "file", "path", "image_id"),)
_LABEL = (
    "class_name",
    "category_name",
    "label_name",
    "name",
    "label",
    "class",
    "category",
    "category_id",
    "class_id",
    "cls",
)
_SCORE = ("score", "confidence", "conf", "probability")
_CORNERS, _SIDES = ("xyxy", "xyxyn"), ("xywh", "xywhn", "cxcywh", "cxcywhn")
_BOXES = {
    "xmin ymin xmax ymax": _CORNERS,
    "x1 y1 x2 y2": _CORNERS,
    "x0 y0 x1 y1": _CORNERS,
    "left top right bottom": _CORNERS,
} | {
    f"{place} {sides}": _SIDES
    for sides in ("w h", "width height")
    for place in ("x y", "xmin ymin", "left top", "cx cy", "xc yc", "xcenter ycenter")
}


class _Rows(NamedTuple):
    """Each box's image and label, the labels, (N, 5) boxes with their scores, and the formats that they may have."""

    image: Array
    label: Array
    labels: list[int | str]
    numbers: Array
    formats: tuple[str, ...] = FORMATS


def read_boxes(
    path: str | os.PathLike[str], truth: BoxSet, format: str = "", names: str | os.PathLike[str] = ""
) -> BoxAnswers:
    """Stored detections of the images of ``truth``: a COCO results file, a table, or a folder of text files.

    Args:
        path: The file or the folder.
        truth: The data set of boxes that they are scored against, as a study gets it in ``context.data``.
        format: ``xyxy``, ``xywh`` or ``cxcywh``, with a final ``n`` for fractions of the image. Without it,
            COCO's is ``xywh``, and any other's is the one that clearly fits the truth.
        names: A file that lists the names for which the results' class numbers stand, counting from 0.

    Returns:
        A record with each box's ``image`` number, ``label``, ``xywh`` in pixels and ``score``. A label
        indexes ``labels``, and ``notes`` says how the file was read.

    Raises:
        UsageError: If the file, its format or its classes are unclear.
    """
    path = Path(path)
    if format and format not in FORMATS:
        raise unknown("format", format, FORMATS)
    read = _texts if path.is_dir() else _table if table_stem(path) else _json
    image, label, labels, numbers, formats = read(path, truth)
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
    form, first = _reading(path, truth, image, numbers, format, formats, "xywh" if read is _json else "")
    boxes, score = (numbers[:, 1:], numbers[:, 0]) if first else (numbers[:, :4], numbers[:, 4])
    if read is not _json:
        notes.append(f"The boxes were read as {form}{', with the score before them' * first}.")
    if bare := len(truth.names) - len(np.unique(image)):
        notes.append(f"Images for which the results have no box, and in which it so found nothing: {bare:,}.")
    xywh = to_xywh(boxes, form, truth.sizes[image])
    _check_images(path, truth, Detections(image, label, xywh, score))
    return BoxAnswers(np.arange(len(truth.names)), image, label, xywh, score, labels, notes)


def _json(path: Path, truth: BoxSet) -> _Rows:
    from snellen.data.layouts.boxes import coco  # here, as its decoders take time to build

    document = coco.read(path)
    entries = document.annotations
    score = np.array([entry.score for entry in entries], float)
    if not np.isfinite(score).all():
        raise UsageError(
            f"In {path}, entry {np.argmin(np.isfinite(score)) + 1} has no score, so it is no detection."
        )
    image, ids = coded([entry.file_name or entry.image_id for entry in entries])
    label, labels = coded([entry.category_name or entry.category_id for entry in entries])
    classes = {own.id: str(own.name) for own in document.categories if own.name != ""}
    files = {own.id: own.file_name for own in document.images if own.file_name}
    if files and files.keys() >= set(ids):
        places = _by_name(path, [files[own] for own in ids], truth)
    else:
        places = _by_id(path, list(map(str, ids)), truth)
    labels = [classes.get(own, own) for own in labels]
    return _Rows(places[image], label, labels, np.column_stack([coco.boxes_of(entries, path), score]))


def _table(path: Path, truth: BoxSet) -> _Rows:
    """A row for each box. One with only an image's name says that nothing was found there."""
    table = read_table(path)
    if not (box := next((own for own in _BOXES if all(map(table.find, own.split()))), None)):
        raise UsageError(
            f"{path} needs a box's four columns, such as xmin, ymin, xmax and ymax, or x, y, width and height. "
            f"Its columns are: {', '.join(table.names[:20])}."
        )
    columns, heading = [*box.split(), table.require(*_SCORE)], table.require(*_IMAGE)
    table = table.take(np.flatnonzero(~np.isnan(table.matrix(columns[:4], missing=True)).all(axis=1)))
    names, image = table.column(heading).distinct()
    places = (_by_id if heading == table.find("image_id") else _by_name)(path, list(names), truth)
    texts, label = table.column(table.require(*_LABEL)).distinct()
    numbers = np.column_stack([table.numbers(name) for name in columns])
    return _Rows(places[image], label, list(map(yolo.label_of, texts)), numbers, _BOXES[box])


def _texts(folder: Path, truth: BoxSet) -> _Rows:
    files = sorted(file for file in folder.iterdir() if yolo.is_labels(file.name) and not is_stray(file.name))
    if not files:
        raise UsageError(
            f"{folder} has no text files of results. For a table or COCO's JSON, give the file itself."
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
    return _Rows(image, *coded([row[1] for row in rows]), numbers)


def _stem(name: str) -> str:
    """A file's name without its folder, its suffix or, as COCO's ids lack them, a number's leading zeros."""
    path = PureWindowsPath(unicodedata.normalize("NFC", name.strip()))
    stem = path.stem if path.suffix.lower() in SUFFIXES else path.name
    return stem.lstrip("0") if stem.isdigit() else stem.casefold()


def _by_id(path: Path, ids: list[str], truth: BoxSet) -> Array:
    """Each image's number in the truth: by id if all are the truth's, and else by name."""
    places = {str(own): number for number, own in enumerate(truth.image_ids)}
    if places.keys() >= set(ids):
        return np.array([places[own] for own in ids], np.int64)
    return _by_name(path, ids, truth, strict=True)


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


def _check_images(path: Path, truth: BoxSet, found: Detections) -> None:
    """Refuse boxes that are those of other images, as where the results and the truth number them differently."""
    on = on_an_object(truth.objects, found.take(strongest(truth.objects, found, _IMAGES_TRIED)))
    if on.sum() >= _SOUND * len(on):
        return
    own, fitting = fitting_images(truth.objects, found)
    if (strays := own != fitting).sum() >= max(_FEWEST_STRAYS, len(own) / 2):
        given, meant = (truth.names[column[strays][0]] for column in (own, fitting))
        raise UsageError(
            f"The images of {path} do not agree with the truth's: of {len(own)} whose boxes clearly fit some image, "
            f"{strays.sum()} fit another one. Those given for {given!r} lie on the objects of {meant!r}. "
            "Name each image by its file, or give the truth that the results were made for."
        )


def _reading(
    path: Path,
    truth: BoxSet,
    image: Array,
    numbers: Array,
    given: str,
    formats: tuple[str, ...],
    standard: str,
) -> tuple[str, bool]:
    """The boxes' format, and whether the score comes before them. A ``standard`` one is not changed unasked."""
    usual = (standard, False) if standard else None
    if given.endswith("n") and np.isnan(truth.sizes[image]).any():
        raise UsageError(f"The format {given} needs the images' sizes, which the truth does not give.")
    if not len(image) or (given and not path.is_dir()):
        return given or formats[0], False
    fits = {}
    for first in (True, False) if path.is_dir() else (False,):
        boxes, score = (numbers[:, 1:], numbers[:, 0]) if first else (numbers[:, :4], numbers[:, 4])
        found = Detections(image, image, boxes, score)
        found = found.take(strongest(truth.objects, found, _IMAGES_TRIED))
        for form in [given] if given else formats:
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
        f"{second[0]}, {fits[second]}. Add ,format= with one of {', '.join(formats)}."
    )
