"""Real pairs of images whose truth is on disk, and the stereo pair that comes with scikit-image."""

import functools
import hashlib
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import field, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files.image_files import read_image
from snellen.data.imaging.geometry import transform, translation
from snellen.data.imaging.resizing import Sizing
from snellen.data.layouts.survey import shape_of, survey
from snellen.data.sets.image_pairs import ImagePair, occlusions
from snellen.data.sets.image_sets import Box, ImageSet, Pair
from snellen.data.sets.sample_photographs import DISPARITY, LEFT, RIGHT, photographs, sample
from snellen.data.sets.truth_check import Reduced, judge_disparity, judge_homography

LARGEST = (2000, 1500)  # more pixels than this are cropped, as a worker's memory is limited
_MOST_OTHERS = 12  # homographies of a sequence that are tried in one's place
_LEAST_JUDGED = 100  # px a side, under which a lack of agreement shows nothing


@frozen(eq=False)
class StereoPair:
    """A rectified pair, in which x in ``second`` is x in ``first`` less the disparity.

    Attributes:
        disparity: The first image's map. In a file of whole numbers 0 is unknown, and otherwise NaN or infinity.
        scale: The map's value for a disparity of one pixel.
        mask: An image that is white where a pixel is seen in both. Without it, the map decides.
        offset: What to add to a disparity to make it inverse to depth.
        row_error: As in :class:`ImagePair`.
    """

    sequence: str
    label: str
    first: str
    second: str
    disparity: str
    scale: float = 1.0
    mask: str | None = None
    offset: float = 0.0
    row_error: float = 0.0

    def disparities(self, root: Path) -> Array:
        """In pixels, with NaN where they are unknown."""
        return read_disparity(root / self.disparity) / np.float32(self.scale)

    def truth(self, root: Path) -> Array:
        """The disparities, with NaN where they are masked or occluded too."""
        disparity = self.disparities(root)
        if self.mask is None:
            return np.where(occlusions(disparity), np.nan, disparity)
        mask = np.atleast_3d(read_image(root / self.mask).pixels)[..., 0]
        if mask.shape != disparity.shape:
            raise UsageError(f"{self.mask} and {self.disparity} differ in size")
        return np.where((mask == mask.max()) & (mask > 0), disparity, np.nan)


@frozen(eq=False)
class PairSet(ImageSet):
    """Images with ``listed`` pairs of any kind. ``pairs`` holds only those that form sequences."""

    listed: list[Pair | StereoPair] = field(factory=list)


def read_disparity(path: Path) -> Array:
    """A grey image, PFM or NumPy file as float32, with NaN where the disparity is unknown."""
    if path.suffix.lower() in (".npy", ".npz"):
        try:
            with path.open("rb") as file:
                loaded = np.load(file, allow_pickle=False)
                values = loaded if isinstance(loaded, np.ndarray) else loaded[loaded.files[0]]
        except Exception as error:  # numpy and zipfile raise all kinds
            raise UsageError(f"{path.name} cannot be read: {error}") from None
    else:
        values = read_image(path).pixels
    if values.ndim == 3 and (values == values[..., :1]).all():
        values = values[..., 0]
    if values.ndim != 2 or values.dtype.kind not in "iuf":
        raise UsageError(f"{path.name} must hold one number for each pixel, and not a picture in colour")
    known = np.isfinite(values) if values.dtype.kind == "f" else values != 0
    return np.where(known, values, np.nan).astype(np.float32)


def open_pairs(
    request: DataRequest, root: Path, pairs: Sequence[Pair | StereoPair], notes: Sequence[str] = ()
) -> PairSet:
    """The set of those ``pairs`` whose images can be read. Truth that cannot be used is an error."""
    scenes: dict[str, list[str]] = {}
    for pair in pairs:
        if pair.first not in scenes.setdefault(pair.sequence, []):
            scenes[pair.sequence].append(pair.first)
    images = survey(request, root, scenes, [pair.second for pair in pairs])
    usable = [pair for pair in pairs if {pair.first, pair.second} <= images.regions.keys()]
    digest = hashlib.sha256(images.digest.encode())
    for done, pair in enumerate(usable):
        request.progress(done, len(usable))
        digest.update(ascii((pair.sequence, pair.first, pair.second)).encode())
        if isinstance(pair, Pair):
            digest.update(pair.homography.tobytes())
            continue
        try:
            disparity = pair.truth(root)
        except UsageError as error:
            raise UsageError(f"The truth for {pair.first} cannot be used: {error}.") from None
        for name in (pair.first, pair.second):
            size = shape_of(images, name, request)
            if size != disparity.shape:
                raise UsageError(
                    f"{name} and {pair.disparity} differ in size: {size[1]}×{size[0]} and "
                    f"{disparity.shape[1]}×{disparity.shape[0]}. The map may be transposed, or for "
                    "images of another size."
                )
        digest.update(
            disparity.tobytes()
            + ascii((pair.offset, pair.row_error) if pair.row_error else pair.offset).encode()
        )
    if not usable:
        raise UsageError(f"{request.path} has no pair that can be used. {' '.join(images.notes)}")
    sequences = [p for p in usable if isinstance(p, Pair) and p.first == scenes[p.sequence][0]]
    notes = [
        f"Pairs with known truth: {len(usable)}.",
        *notes,
        *images.notes,
        *check_truth(request, images, usable),
    ]
    return PairSet(
        root, images.scenes, images.regions, images.depth, digest.hexdigest(), notes, sequences, usable
    )


def check_truth(request: DataRequest, images: ImageSet, pairs: Sequence[Pair | StereoPair]) -> list[str]:
    """Refuse truth that the pixels contradict, and return a sentence on any that they cannot confirm."""
    reduced = functools.lru_cache(2)(lambda name: Reduced(images.read(name).pixels))
    starting: dict[str, dict[str, Array]] = {}
    for pair in pairs:
        if isinstance(pair, Pair):
            starting.setdefault(pair.first, {})[pair.second] = pair.homography
    doubtful, unrelated = [], 0
    for done, pair in enumerate(pairs):
        request.progress(done, len(pairs))
        a, b = reduced(pair.first), reduced(pair.second)
        if isinstance(pair, Pair):
            others = itertools.islice(starting[pair.first].items(), _MOST_OTHERS)
            truth, judged = "The homography", judge_homography(a, b, pair.homography, dict(others))
        else:
            truth = f"The disparity map {pair.disparity}".strip()
            judged = judge_disparity(a, b, pair.disparities(images.root), pair.row_error)
        both = f"{pair.first} and {pair.second}"
        if judged.mistake:
            raise UsageError(f"{truth} cannot be right for {both}: {judged.mistake}.")
        if not judged.agreement.real:
            doubtful.append(both)
            unrelated += judged.unrelated and min(*a.size, *b.size) >= _LEAST_JUDGED
    if pairs and unrelated == len(pairs):
        raise UsageError(
            f"The truth in {request.path} cannot be right for its images: under it, no edges line up in any pair, "
            f"such as {doubtful[0]}. It may be for other images, or for these before they were cropped or resized."
        )
    note = f"Pairs whose truth could not be confirmed from their pixels: {len(doubtful)}"
    return [f"{note}, such as {doubtful[0]}."] if doubtful else []


def pairs_of(images: ImageSet) -> Sequence[Pair | StereoPair]:
    """Every pair with truth."""
    listed: Sequence[Pair | StereoPair] = images.listed if isinstance(images, PairSet) else images.pairs
    return listed


def windows(images: ImageSet, pair: Pair | StereoPair) -> tuple[Box, Box]:
    """The parts of the two images that are used: their whole regions, unless those exceed :data:`LARGEST`."""

    def window(name: str, centre: Array | None = None) -> Box:
        origin, size = np.reshape(images.regions[name], (2, 2))
        # A stereo pair keeps whole rows, so that no partner is lost.
        most = LARGEST if isinstance(pair, Pair) else (size[0], np.prod(LARGEST) // size[0])
        part = size if size.prod() <= np.prod(LARGEST) else np.minimum(size, most)
        middle = origin + size / 2 if centre is None else np.nan_to_num(centre)
        x, y = np.clip(middle - part / 2, origin, origin + size - part)
        return int(x), int(y), int(part[0]), int(part[1])

    box = window(pair.first)
    if isinstance(pair, StereoPair):
        return box, box
    return box, window(pair.second, transform(pair.homography, np.add([box[:2]], np.divide(box[2:], 2)))[0])


def load_pair(images: ImageSet, pair: Pair | StereoPair, *, colour: bool = False) -> ImagePair:
    """The pair's :func:`windows`, at native resolution, with its truth."""
    box, other = windows(images, pair)
    a, b = images.load(pair.first, box, colour=colour), images.load(pair.second, other, colour=colour)
    x, y, width, height = box
    if isinstance(pair, Pair):
        return ImagePair.planar(a, b, translation(-other[0], -other[1]) @ pair.homography @ translation(x, y))
    return ImagePair.stereo(
        a, b, pair.truth(images.root)[y : y + height, x : x + width], pair.offset, pair.row_error
    )


def load_resized(images: ImageSet, pair: Pair, sized: Sizing, *, colour: bool = False) -> ImagePair:
    """The pair's whole regions at another size, with its truth."""
    a, b = (sized.apply(images.load(name, colour=colour)) for name in (pair.first, pair.second))
    to_a, to_b = (sized.framing(images.regions[name]) for name in (pair.first, pair.second))
    return ImagePair.planar(a, b, to_b @ pair.homography @ np.linalg.inv(to_a))


class _SamplePair(StereoPair):
    def disparities(self, root: Path) -> Array:
        return np.where(np.isfinite(values := sample(self.disparity)), values, np.float32("nan"))


@functools.cache
def bundled_stereo(white: int = 255) -> PairSet:
    """Middlebury's Motorcycle (Scharstein et al., GCPR 2014) at quarter size, from scikit-image."""
    source = photographs(white)
    pair = _SamplePair("motorcycle", "stereo", LEFT, RIGHT, DISPARITY, offset=31.086)
    regions = dict.fromkeys((LEFT, RIGHT), source.regions[LEFT])
    return PairSet(
        source.root, {pair.sequence: [LEFT]}, regions, source.depth, listed=[pair], reader=source.reader
    )
