"""COCO's JSON files, of truth and of results."""

from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.files.folders import read_text
from snellen.data.sets.box_sets import BoxSet
from snellen.stats.boxes.matching import Objects

LARGEST_BYTES = 2 * 10**9

Id = int | str


class Entry(msgspec.Struct, gc=False):
    """An object, or a detection."""

    image_id: Id
    category_id: Id
    bbox: tuple[float, float, float, float]
    score: float | None = None
    area: float | None = None
    iscrowd: int | bool | None = 0
    file_name: str | None = None  # Ultralytics' results have one
    category_name: str | None = None  # and SAHI's this


class Photo(msgspec.Struct):
    id: Id
    file_name: str = ""
    width: float | None = None
    height: float | None = None


class Category(msgspec.Struct):
    id: Id
    name: str | int = ""
    supercategory: Any = None


class Document(msgspec.Struct):
    annotations: list[Entry]
    images: list[Photo] = []
    categories: list[Category] = []


def read(path: Path) -> Document:
    """A whole file, or a bare list of results."""
    try:
        content = msgspec.json.decode(
            read_text(path, LARGEST_BYTES), type=Document | list[Entry], strict=False
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not in COCO's format: {error}.") from None
    document = Document(content) if isinstance(content, list) else content
    for what, ids in (
        ("images", [p.id for p in document.images]),
        ("categories", [c.id for c in document.categories]),
    ):
        if len(set(ids)) < len(ids):
            raise UsageError(f"In {path}, several {what} have one id.")
    return document


def boxes_of(entries: list[Entry], path: Path) -> Array:
    boxes = np.fromiter(chain.from_iterable(entry.bbox for entry in entries), float, 4 * len(entries))
    if not np.isfinite(boxes).all():
        raise UsageError(
            f"In {path}, entry {np.argmin(np.isfinite(boxes)) // 4 + 1} has a bbox that is not finite."
        )
    return boxes.reshape(-1, 4)


def truth(path: Path) -> BoxSet:
    """Images and classes are in order of id, by which COCO's own code breaks ties of score."""
    document = read(path)
    entries = document.annotations
    if not document.images or not document.categories:
        raise UsageError(
            f"{path} lists no images or no categories, so it is no truth. Results go in stored-boxes,results=PATH."
        )
    used = {entry.category_id for entry in entries}
    # Roboflow lists the classes' parent as a class too.
    parents = [own.supercategory for own in document.categories if own.supercategory != own.name]
    categories = [own for own in document.categories if own.id in used or own.name not in parents]
    photos = sorted(document.images, key=lambda own: (isinstance(own.id, str), own.id))
    categories.sort(key=lambda own: (isinstance(own.id, str), own.id))
    columns = []
    image_ids, class_ids = [own.id for own in photos], [own.id for own in categories]
    for key, ids in ("image_id", image_ids), ("category_id", class_ids):
        places = {str(own): place for place, own in enumerate(ids)}
        try:
            columns.append(np.array([places[str(getattr(entry, key))] for entry in entries], np.int64))
        except KeyError as error:
            raise UsageError(
                f"In {path}, an annotation has the {key} {error}, which the file does not list."
            ) from None
    xywh = boxes_of(entries, path)
    area = np.array([entry.area or entry.bbox[2] * entry.bbox[3] for entry in entries], float)
    return BoxSet(
        names=_distinct([own.file_name.replace("\\", "/") for own in photos], image_ids),
        sizes=np.array([(own.width or np.nan, own.height or np.nan) for own in photos], float),
        classes=_distinct([str(own.name).strip() for own in categories], class_ids),
        objects=Objects(
            columns[0], columns[1], xywh, area, np.array([bool(entry.iscrowd) for entry in entries], bool)
        ),
        image_ids=image_ids,
        class_ids=class_ids,
    )


def _distinct(names: list[str], ids: list[Id]) -> list[str]:
    """The names, with the id in place of a missing one, and beside one that has been met before."""
    found: dict[str, None] = {}
    for name, number in zip(names, ids, strict=True):
        found[f"{name} (id {number})" if name in found else name or str(number)] = None
    return list(found)
