"""Pascal VOC's truth: an XML file for each image."""

import re
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

import numpy as np

from snellen.contracts.errors import UsageError
from snellen.data.files.folders import read_text
from snellen.data.sets.box_sets import BoxSet, plain_objects
from snellen.stats.boxes.formats import to_xywh

_LARGEST_BYTES = 10**8
_EDGES = ("xmin", "ymin", "xmax", "ymax")


def truth(files: list[Path]) -> BoxSet:
    """An image is named after its XML file, as the name inside often outlives a renaming."""
    names, sizes, image, label, edges, difficult = [], [], [], [], [], 0
    for number, file in enumerate(files):
        try:
            root = ElementTree.fromstring(re.sub(r"^\s*<\?xml.*?\?>", "", read_text(file, _LARGEST_BYTES)))
            sizes.append(
                [float(root.findtext(f"size/{side}") or 0) or np.nan for side in ("width", "height")]
            )
            for entry in root.findall("object"):
                label.append(_text(entry, "name"))
                edges.append([float(_text(entry, f"bndbox/{edge}").replace(",", ".")) for edge in _EDGES])
                image.append(number)
                difficult += (entry.findtext("difficult") or "").strip() == "1"
        except (ElementTree.ParseError, ValueError) as error:
            raise UsageError(f"{file} is not in Pascal VOC's format: {error}.") from None
        names.append(file.stem + PureWindowsPath((root.findtext("filename") or "").strip()).suffix)
    classes = {name: place for place, name in enumerate(sorted(set(label)))}
    note = f"Objects marked difficult count like any other, as they do once converted to COCO or YOLO: {difficult}."
    return BoxSet(
        names=names,
        sizes=np.array(sizes, float),
        classes=list(classes),
        objects=plain_objects(
            image, [classes[name] for name in label], to_xywh(np.reshape(edges, (-1, 4)), "xyxy")
        ),
        listed=False,
        notes=[note] * bool(difficult),
    )


def _text(entry: ElementTree.Element, tag: str) -> str:
    if not (text := (entry.findtext(tag) or "").strip()):
        raise ValueError(f"an object has no <{tag}>")
    return text
