"""Features and matches that hloc wrote, perhaps on another machine."""

from pathlib import Path

import h5py
import numpy as np
import PIL.ExifTags
import PIL.Image

from snellen import Array, Features, Matches, Traits
from snellen.data import quarter_turns, transform
from snellen.stats import mutual_matches, passes_ratio

_TURNS = {6: 3, 8: 1}  # the quarter turns anticlockwise that an EXIF orientation asks for


class StoredMatches:
    """The HDF5 files of hloc's ``extract_features`` and of its ``match_features`` or ``match_dense``.

    Args:
        features: The file with each image's ``keypoints``, under its path from hloc's folder of images.
        matches: The file with each pair's ``matches0``. Without it, the stored descriptors are paired as mutual
            nearest neighbours.
        ratio: For that pairing, the distance to the nearest must be under this share of that to the second.
    """

    traits = Traits(stored=True)

    def __init__(self, features: str, matches: str = "", ratio: float = 1.0) -> None:
        if not 0 < ratio <= 1:
            raise ValueError("ratio must be above 0 and at most 1")
        for path in filter(None, (features, matches)):
            if not h5py.is_hdf5(path):
                raise ValueError(
                    f"{path} is not an HDF5 file" if Path(path).exists() else f"there is no file {path}"
                )
        self.features, self.matches, self.ratio = features, matches, ratio
        self._folder: tuple[str, ...] | None = None  # that of hloc's images, as it lies on this machine

    def match(self, a: Path, b: Path) -> Matches:
        with h5py.File(self.features, "r") as file:
            names = self._name(file, a), self._name(file, b)
            first, second = (
                self._features(file[name], path) for name, path in zip(names, (a, b), strict=True)
            )
        if not self.matches:
            found = mutual_matches(first, second)
            return found.take(passes_ratio(found, self.ratio))
        with h5py.File(self.matches, "r") as file:
            rows, score = self._pairs(file, *names)
        if (rows.max(axis=1, initial=-1) >= (len(first), len(second))).any():
            raise ValueError(
                f"{self.matches} refers to points that {self.features} lacks: they are of different runs"
            )
        return Matches(first.xy[rows[0]], second.xy[rows[1]], score)

    def _name(self, file: h5py.File, path: Path) -> str:
        """The longest end of the path that the file holds."""
        for start in range(1, len(path.parts)):
            if f"{(name := '/'.join(path.parts[start:]))}/keypoints" in file:
                if self._folder not in (None, path.parts[:start]):
                    raise ValueError(
                        f"{name} in {self.features} could mean an image in either of two folders"
                    )
                self._folder = path.parts[:start]
                return name
        raise ValueError(f"{self.features} has no keypoints for {path.parent.name}/{path.name}")

    def _features(self, group: h5py.Group, path: Path) -> Features:
        """In the upright pixels of the file at ``path``, which may be a resized copy of the one that hloc saw."""
        with PIL.Image.open(path) as image:
            size, tag = (
                np.array(image.size),
                PIL.Image.Image.getexif(image).get(PIL.ExifTags.Base.Orientation, 1),
            )
        turns = _TURNS.get(tag, 0)
        if tag > 1 and not (turns and "image_size" in group and size[0] != size[1]):
            raise ValueError(f"{path.name} is turned by its EXIF tag, which hloc may or may not have obeyed")
        # Only older versions of hloc set images upright, which the size that they saw gives away.
        if turns and np.diff(group["image_size"][()]) * np.diff(size) < 0:
            size, turns = size[::-1], 0
        zoom = size / group["image_size"][()] if "image_size" in group else np.ones(2)
        if abs(zoom[0] / zoom[1] - 1) > (1 / size).sum():
            raise ValueError(f"the features of {path.name} are of an image with other proportions")
        xy = (group["keypoints"][()].astype(float).reshape(-1, 2) + 0.5) * zoom - 0.5
        xy = transform(quarter_turns(tuple(size), turns), xy)
        if not (self.matches or "descriptors" in group):
            raise ValueError(f"{self.features} has no descriptors, so give matches=FILE too")
        return Features(
            xy, descriptors=None if self.matches else group["descriptors"][()].T.astype(np.float32)
        )

    def _pairs(self, file: h5py.File, a: str, b: str) -> tuple[Array, Array | None]:
        """(2, N) the matches' rows in the two images' points, and their scores."""
        for separator in "/_":  # the second is that of older versions
            for order in 1, -1:
                if (key := separator.join(name.replace("/", "-") for name in (a, b)[::order])) in file:
                    partners = file[key]["matches0"][()].astype(int)
                    rows, scores = np.flatnonzero(partners >= 0), file[key].get("matching_scores0")
                    return np.array([rows, partners[rows]])[::order], None if scores is None else scores[()][
                        rows
                    ]
        raise ValueError(
            f"{self.matches} lacks the pair {a} {b}; list the pairs that hloc matched in the data's pairs.txt"
        )
