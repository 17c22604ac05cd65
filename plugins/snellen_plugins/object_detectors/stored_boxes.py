"""A detector's saved results, in place of the detector."""

from pathlib import Path
from typing import Any

from snellen import Array, Boxes, Traits, UsageError, data


class StoredBoxes:
    """Results that were saved for the images of ``--data``.

    Args:
        results: A COCO results file, a table with a row for each box, or a folder with a text file for each image.
        format: ``xyxy``, ``xywh`` or ``cxcywh``, with a final ``n`` for fractions of the image's sides. Without
            it, COCO's is ``xywh``, and any other's is the one that clearly fits the truth.
        names: A file that lists the names for which the results' class numbers stand, counting from 0.
    """

    traits = Traits(stored=True)

    def __init__(self, results: str = "", format: str = "", names: str = "") -> None:
        self.results, self.format, self.names = results, format, names
        if results and not Path(results).exists():
            raise UsageError(f"{results} does not exist.")

    def find(self, image: Array) -> Boxes:
        raise UsageError("Stored results cannot be shown an image.")

    def stored_boxes(self, truth: Any) -> Any:
        if not self.results:
            raise UsageError("Say where the results are: stored-boxes,results=PATH.")
        return data.read_boxes(self.results, truth, self.format, self.names)
