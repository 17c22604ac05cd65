"""Images with class labels, read a few at a time from wherever they are stored."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Literal, Protocol

import numpy as np
from attrs import field, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.contracts.results import Finding
from snellen.data.files.folders import natural_order
from snellen.data.sets.fixtures import without_fixtures
from snellen.data.sets.image_sets import ImageSet
from snellen.data.sets.near_copies import linked, near_copies, sketched
from snellen.data.sets.tabular.features import first_rows_of

_BATCH_VALUES = 2**23  # 32 MB, once converted to floats
_CACHED_VALUES = 2**18  # few enough to stay in the processor's cache
_MOST_NAMED = 5
_FEWEST_FRAMES = 5  # from which a scene that is a whole class is taken for more than chance


class Source(Protocol):
    """Where the pixels are. It is pickled for the workers, so a large one names files and does not hold them."""

    def read(self, rows: Iterable[int]) -> Iterator[Image]:
        """These images, one at a time, in colour where they have it."""


@frozen(eq=False)
class Files:
    """A :class:`Source` with a file for each image."""

    images: ImageSet
    names: Sequence[str]

    def read(self, rows: Iterable[int]) -> Iterator[Image]:
        return (self.images.load(self.names[row], colour=True) for row in rows)


@frozen(eq=False)
class Arrays:
    """A :class:`Source` that holds its images, each (H, W) or (H, W, 3) in counts."""

    pixels: Array | Sequence[Array]
    white: int = 255

    def read(self, rows: Iterable[int]) -> Iterator[Image]:
        return (Image(self.pixels[row], self.white) for row in rows)


@frozen(eq=False)
class LabelledImages:
    """N images, known by their row. :meth:`of` builds one.

    Attributes:
        source: What reads the images, by their rows.
        names: What to call each image in a report.
        labels: (N,) indices into ``classes``.
        groups: (N,) the independent unit of each image, which is the first row of that unit. Frames of
            one scene share a group, as do copies of one image.
        test: (N,) whether each image is held out for testing, or None if the data has no split.
        copies: The rows of each set of images with identical pixels.
        white, digest, notes: As in :class:`snellen.Data`.
        frames: The rows of each set of near-identical images of one class.
        details: (N,) numbers or text from each further column of the table that lists the images.
    """

    source: Source
    names: Sequence[str]
    labels: Array
    classes: list[str]
    groups: Array
    test: Array | None = None
    copies: list[list[int]] = field(factory=list)
    white: int = 255
    digest: str = ""
    notes: list[str] = field(factory=list)
    frames: list[list[int]] = field(factory=list, kw_only=True)
    details: dict[str, Array] = field(factory=dict, kw_only=True)

    @classmethod
    def of(
        cls,
        source: Source,
        names: Sequence[str],
        labels: Sequence[str],
        *,
        test: Sequence[bool] | Array | None = None,
        groups: Sequence[Hashable] | None = None,
        near_identical: Literal["join", "report", "ignore"] = "join",
        classes: Sequence[str] | None = None,
        white: int = 255,
        notes: Sequence[str] = (),
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> "LabelledImages":
        """Read every image once, for the digest and to find copies, and describe the set in its notes.

        ``near_identical`` says whether such images of one class become one group, are only reported if they
        cross the split, or are not looked for, as in a generated set, whose images are alike by design.
        """
        classes = list(classes or sorted(set(labels), key=natural_order))
        index = {name: number for number, name in enumerate(classes)}
        numbers = np.array([index[label] for label in labels], np.intp)
        held_out = None if test is None or np.all(test) or not np.any(test) else np.asarray(test, bool)

        sketches = []
        alike: dict[bytes, list[int]] = {}
        digest = hashlib.sha256(ascii(classes).encode() + numbers.tobytes())
        done = 0
        for batch in _batched(source.read(range(len(names))), _CACHED_VALUES):
            for row, image in enumerate(batch, done):
                fingerprint = hashlib.sha256(
                    str(image.pixels.shape).encode() + image.pixels.tobytes()
                ).digest()
                alike.setdefault(fingerprint, []).append(row)
                digest.update(fingerprint)
            sketches += [] if near_identical == "ignore" else sketched([image.pixels for image in batch])
            progress(done := done + len(batch), len(names))
        copies = [rows for rows in alike.values() if len(rows) > 1]
        scenes = linked(len(names), near_copies(sketches, lambda: progress(len(names), len(names))))
        frames = _frames(
            without_fixtures(scenes, numbers, sketches), numbers, _units(range(len(names)), copies)
        )
        # A class that is all one scene could never be both learnt and tested, so it is reported instead.
        joined = [rows for rows in frames if near_identical == "join" and not _whole_class(rows, numbers)]
        units = _units(range(len(names)) if groups is None else groups, copies + joined)
        if joined:
            notes = [
                *notes,
                f"Near-identical images count as one unit: {sum(map(len, joined)):,} images in {len(joined):,} "
                f"sets, such as {' ≈ '.join(names[row] for row in joined[0][:2])}; --group-by decides otherwise.",
            ]
        digest.update(units.tobytes() + (b"" if held_out is None else held_out.tobytes()))

        found = cls(
            source, names, numbers, classes, units, held_out, copies, white, digest.hexdigest(), frames=frames
        )
        found.notes.extend([found._census(), *notes, *(finding.message for finding in found.findings())])
        return found

    def __len__(self) -> int:
        return len(self.names)

    def load(self, row: int, *, colour: bool = False) -> Image:
        image = next(self.source.read([row]))
        return image if colour else image.grey()

    def batches(self, rows: Iterable[int], *, colour: bool = False) -> Iterator[list[Image]]:
        """These images in order, in lists small enough that memory does not grow with their number."""
        for batch in _batched(self.source.read(rows), _BATCH_VALUES):
            yield batch if colour else [image.grey() for image in batch]

    def sample(self, most: int, seed: int, rows: Array | None = None) -> Array:
        """At most ``most`` of ``rows`` (by default all), in order, drawn as evenly as possible from the classes."""
        shuffled = np.random.default_rng(seed).permutation(np.arange(len(self)) if rows is None else rows)
        return np.sort(shuffled[np.argsort(turns(self.labels[shuffled]), kind="stable")[:most]])

    def leaked(self) -> Array:
        """The test rows that have a copy, or another frame of their scene, among the training rows."""
        if self.test is None:
            return np.empty(0, np.intp)
        units = _units(self.groups.tolist(), self.frames)
        return np.flatnonzero(self.test & np.isin(units, units[~self.test]))

    def findings(self) -> list[Finding]:
        """What a user should know about copies in the set."""
        test = self.test
        across = [] if test is None else [rows for rows in self.copies if len(set(test[rows])) > 1]
        disputed = [rows for rows in self.copies if len(set(self.labels[rows])) > 1]
        kinds = (
            ("duplicates-across-split", across, "Duplicate images in both the training and the test set"),
            ("duplicate-images", self.copies, "Duplicate images, with identical pixels"),
            ("duplicates-disagree", disputed, "Duplicate images under different labels"),
        )
        return self._leaks() + [
            Finding(
                code=code,
                message=f"{what}: {len(sets)} ({self._examples(sets)}).",
                brief=f"{what}: {len(sets)}. Remove them.",
            )
            for code, sets, what in kinds
            if sets
        ]

    def _leaks(self) -> list[Finding]:
        if self.test is not None and len(leaked := self.leaked()):
            units = _units(self.groups.tolist(), self.frames)
            partner = np.flatnonzero(~self.test & (units == units[leaked[0]]))[0]
            message = (
                f"{len(leaked):,} of the {self.test.sum():,} test images have a copy, a near-identical frame or "
                f"another image of their group among the training images, such as {self.names[leaked[0]]} and "
                f"{self.names[partner]}. A figure that counts them is too good for new images."
            )
        elif whole := [
            rows for rows in self.frames if _whole_class(rows, self.labels) and np.ptp(self.groups[rows])
        ]:
            message = (
                f"Classes whose images are all near-identical frames of one scene: {len(whole)}, such as "
                f"{self.classes[self.labels[whole[0][0]]]}. They are tested on the scene that they were learnt "
                "from, so their figures say nothing of a new one."
            )
        else:
            return []
        return [Finding(code="leak", message=message)]

    def _examples(self, sets: list[list[int]]) -> str:
        named = [" = ".join(self.names[row] for row in rows[:_MOST_NAMED]) for rows in sets[:_MOST_NAMED]]
        return "; ".join(named) + ("; and others" if len(sets) > _MOST_NAMED else "")

    def _census(self) -> str:
        counts = np.bincount(self.labels, minlength=len(self.classes))
        each = f"{counts.min():,}" + (f" to {counts.max():,}" if counts.max() > counts.min() else "")
        text = f"Images: {len(self):,}. Classes: {len(self.classes)}, with {each} images each."
        if self.test is not None:
            text += f" Training: {np.sum(~self.test):,}. Test: {np.sum(self.test):,}."
        return text


def _batched(images: Iterable[Image], values: int) -> Iterator[list[Image]]:
    batch: list[Image] = []
    held = 0
    for image in images:
        batch.append(image)
        if (held := held + image.pixels.size) >= values:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def turns(labels: Array) -> Array:
    """How many earlier entries have each one's label.

    >>> turns(np.array([1, 0, 1, 1])).tolist()
    [0, 0, 1, 2]
    """
    counts, earlier = np.bincount(labels), np.empty(len(labels), np.intp)
    earlier[np.argsort(labels, kind="stable")] = np.arange(len(labels)) - np.repeat(
        counts.cumsum() - counts, counts
    )
    return earlier


def _units(groups: Iterable[Hashable], copies: list[list[int]]) -> Array:
    """The first row of each image's unit, once the groups that share a copy have been joined."""
    units = first_rows_of(groups)
    links = [*enumerate(units), *((rows[0], row) for rows in copies for row in rows)]
    return linked(len(units), np.array(links, np.intp).reshape(-1, 2))


def _frames(scenes: Array, labels: Array, originals: Array) -> list[list[int]]:
    """The rows that share a scene and a label, and are not all exact copies of one image."""
    sizes, sets = np.bincount(scenes), dict[tuple[int, int], list[int]]()
    for row in np.flatnonzero(sizes[scenes] > 1).tolist():
        sets.setdefault((scenes[row], labels[row]), []).append(row)
    return [rows for rows in sets.values() if np.ptp(originals[rows])]


def _whole_class(rows: list[int], labels: Array) -> bool:
    return len(rows) >= _FEWEST_FRAMES and len(rows) == np.count_nonzero(labels == labels[rows[0]])
