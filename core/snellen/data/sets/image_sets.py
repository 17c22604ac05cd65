"""A set of images grouped into scenes, and the seeded views of it that jobs name."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import field, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.contracts.settings import derive_seed
from snellen.data.files.bit_depth import Depth
from snellen.data.files.frames import read_frame
from snellen.data.files.raw_image import Raw

Box = tuple[int, int, int, int]  # x, y, width, height

CROP = (512, 384)

_LARGE = 2 * 10**6  # pixels, from which decoding costs more than the trials on a crop


class View(NamedTuple):
    """A part of one image of one scene. As plain data in a job it is a list, so use ``View(*view)``.

    Attributes:
        scene, image: Their names in an :class:`ImageSet`.
        box: (x, y, width, height), in pixels.
    """

    scene: str
    image: str
    box: Box


@frozen(eq=False)
class Pair:
    """The names ``first`` and ``second`` of two images of one ``sequence``, and the ``homography`` between them.

    That 3×3 matrix maps the first to the second. ``label`` tells the pair from the sequence's others.
    """

    sequence: str
    label: str
    first: str
    second: str
    homography: Array


@frozen(eq=False)
class ImageSet:
    """Images under ``root``, named by their relative paths.

    Attributes:
        scenes: The images that may be perturbed, by scene. The frames of a scene count as one unit.
        regions: The part of each image that may be used: all of it, or the region of interest.
        depth: How the files' own numbers become grey levels from 0 to ``white``.
        digest, notes: As in :class:`snellen.Data`.
        pairs: Real pairs with known geometry, if the layout has them.
        series: For each DICOM image, a key that the slices of its scan share.
        reader: Gives an image by its name, where they are not files.
    """

    root: Path
    scenes: dict[str, list[str]]
    regions: dict[str, Box]
    depth: Depth = Depth()
    digest: str = ""
    notes: list[str] = field(factory=list)
    pairs: list[Pair] = field(factory=list)
    series: dict[str, str] = field(factory=dict, kw_only=True)
    reader: Callable[[str], Raw] | None = field(default=None, kw_only=True)

    @property
    def white(self) -> int:
        return self.depth.white

    def read(self, name: str) -> Raw:
        """A whole image, in its own numbers."""
        return self.reader(name) if self.reader else _decoded(self.root / name)

    def load(self, name: str, box: Any = None, *, colour: bool = False) -> Image:
        """The ``box`` of an image, or its whole region, at native resolution. Grey unless ``colour``."""
        x, y, width, height = box or self.regions[name]
        raw = self.read(name)
        image = self.depth.image(Raw(raw.pixels[y : y + height, x : x + width].copy(), raw.white))
        return image if colour else image.grey()

    def views(self, least: int, most: int | None, seed: int, crop: tuple[int, int] = CROP) -> list[View]:
        """One view each of at most ``most`` scenes; then further frames and crops, until there are ``least``."""
        chosen = set(sorted(self.scenes, key=lambda scene: derive_seed(seed, scene))[:most])
        scenes = [scene for scene in self.scenes if scene in chosen]
        rounds = max(1, round(least / len(scenes)))
        views = []
        for scene in scenes:
            rng = np.random.default_rng(derive_seed(seed, scene, "views"))
            frames = itertools.cycle(rng.permutation(len(self.scenes[scene])))
            for frame in itertools.islice(frames, rounds):
                name = self.scenes[scene][frame]
                views.append(View(scene, name, random_crop(self.regions[name], crop, rng)))
        return views

    def describe(self, views: list[View], what: str = "images") -> list[str]:
        """Sentences that say how ``views`` fall short of the whole set. ``what`` is the study's word for them."""
        scenes, images = {view.scene for view in views}, {view.image for view in views}
        total = sum(map(len, self.scenes.values()))
        notes = []
        if len(images) < total:
            notes.append(
                f"A seeded sample of {len(images)} of the {total} images was used, from {len(scenes)} of "
                f"{len(self.scenes)} scenes; a higher --effort uses more."
            )
        if cropped := {view.image for view in views if tuple(view.box) != self.regions[view.image]}:
            width, height = max((view.box[2:] for view in views), key=np.prod)
            notes.append(
                f"{len(cropped)} of the {len(images)} images were sampled by seeded crops of up to "
                f"{width}×{height} pixels, at native resolution."
            )
        if len(scenes) == 1:
            notes.append(f"The {what} all show one scene, so a figure from them alone has no interval.")
        return notes


_latest: dict[tuple[Path, int, int], Raw] = {}


def _decoded(path: Path) -> Raw:
    """The file's image. The latest large one is kept, as the next crop is often from it too."""
    status = (path if path.exists() else path.parent).stat()  # a frame's is its file's
    key = path, status.st_mtime_ns, status.st_size
    if (raw := _latest.get(key)) is None:
        _latest.clear()
        raw = read_frame(path)
        if raw.pixels.shape[0] * raw.pixels.shape[1] >= _LARGE:
            _latest[key] = raw
    return raw


def random_crop(region: Box, size: tuple[int, int], rng: np.random.Generator) -> Box:
    """A box of at most ``size`` in ``region``, turned upright if the region is."""
    x, y, full_width, full_height = region
    wide, high = size if full_width >= full_height else size[::-1]
    width, height = min(wide, full_width), min(high, full_height)
    left, top = rng.integers(0, [full_width - width + 1, full_height - height + 1])
    return x + int(left), y + int(top), width, height
