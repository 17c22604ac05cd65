"""Detectors of boxes."""

from snellen import Algorithm

ALGORITHMS = [
    Algorithm(name=name, kind="object-detector", target=f"{__name__}.{target}", summary=summary)
    for name, target, summary in (
        (
            "shape-finder",
            "shape_finder:ShapeFinder",
            "Light discs, rectangles and triangles on a plain ground.",
        ),
        (
            "stored-boxes",
            "stored_boxes:StoredBoxes",
            "A detector's saved boxes, from results=PATH.",
        ),
    )
]
