"""Images with boundaries drawn by people, as in the Berkeley segmentation data set (BSDS500)."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np
import scipy  # whose parts load when first used
from attrs import field, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files.folders import Finder, check_file, locate, walk
from snellen.data.files.image_files import find_images
from snellen.data.layouts.side_files import unread_files
from snellen.data.layouts.survey import shape_of, survey
from snellen.data.sets.image_sets import ImageSet

_IMAGES, _TRUTH = "images", "groundTruth"
_LARGEST_BYTES = 10**7  # compressed; BSDS500's are under 0.1 MB


@frozen(eq=False)
class BoundarySet(ImageSet):
    """An image set in which ``truth`` names each image's file of drawings."""

    truth: dict[str, Path] = field(factory=dict)

    def drawings(self, name: str) -> list[Array]:
        """Each person's boundaries, as a boolean map of the image's region."""
        x, y, width, height = self.regions[name]
        return [drawing[y : y + height, x : x + width] for drawing in read_drawings(self.truth[name])]


def read_drawings(path: Path) -> list[Array]:
    """The ``Boundaries`` of each entry of the cell array ``groundTruth`` in a MATLAB file."""
    try:
        check_file(path, _LARGEST_BYTES)
        people = scipy.io.loadmat(path, variable_names=[_TRUTH])[_TRUTH].ravel()
        drawings = [np.asarray(person["Boundaries"].item()) > 0 for person in people]
    except Exception as error:  # scipy's reader raises many types on a damaged file
        raise UsageError(
            f"{path} is not a MATLAB file (version 7 or earlier) whose groundTruth holds Boundaries: {error}"
        ) from None
    if not drawings:
        raise UsageError(f"{path} holds no drawing.")
    return drawings


class BoundaryDrawings:
    """``images`` and ``groundTruth`` side by side, with files of equal names. Of their splits, ``test`` is used."""

    def recognises(self, path: Path) -> bool:
        return any(_bases(path))

    def open(self, request: DataRequest) -> BoundarySet:
        base = min(_bases(request.path), key=lambda folder: len(folder.parts))
        split = "/test" if locate(base, f"{_TRUTH}/test").is_dir() else ""
        root, drawn = locate(base, _IMAGES + split), locate(base, _TRUTH + split)
        finder, names = Finder(drawn), [file.relative_to(root) for file in find_images(root)]
        truth = {
            name.as_posix(): drawn / found
            for name in names
            if (found := finder.name(str(name.with_suffix(".mat"))))
        }
        if not truth:
            raise UsageError(f"No image in {root} has a .mat file of its name in {drawn}.")
        images = survey(request, root, {name: [name] for name in truth})
        digest = hashlib.sha256(images.digest.encode())
        notes = [f"The images in {root.relative_to(request.path)} have drawn boundaries.", *images.notes]
        if len(truth) < len(names):
            notes.append(f"Images without a drawing, which were not used: {len(names) - len(truth)}.")
        notes += unread_files(
            request.path, [folder / name for folder, names in walk(locate(base, _TRUTH)) for name in names]
        )
        fields = attrs.asdict(images, recurse=False)
        opened = BoundarySet(**fields, truth=truth)
        for done, name in enumerate(opened.regions, 1):
            # Now, so that a bad file is not blamed on an algorithm.
            shape = shape_of(images, name, request)
            for drawing in read_drawings(truth[name]):
                if drawing.shape != shape:
                    cause = (
                        "be transposed" if drawing.shape == shape[::-1] else "be from before it was resized"
                    )
                    raise UsageError(
                        f"The drawings in {truth[name]} are not of the size of {name}, {shape[1]}×{shape[0]}. "
                        f"They may {cause}."
                    )
            digest.update(truth[name].read_bytes())
            request.progress(done, len(opened.regions))
        return attrs.evolve(opened, digest=digest.hexdigest(), notes=notes)


def _bases(path: Path) -> Iterator[Path]:
    """The folders that hold both ``images`` and a ``groundTruth`` with MATLAB files."""
    for folder, _ in walk(path):
        if (
            folder.name.casefold() == _TRUTH.casefold()
            and folder != path
            and locate(folder.parent, _IMAGES).is_dir()
        ):
            files = (name for _, names in walk(folder) for name in names)
            if any(name.lower().endswith(".mat") for name in files):
                yield folder.parent
