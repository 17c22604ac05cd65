"""From the cameras that a layout has read to a set of posed pairs."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files.folders import Finder, natural_order
from snellen.data.imaging.resizing import Size
from snellen.data.layouts.posed import image_sizes
from snellen.data.layouts.posed.lines import Line
from snellen.data.layouts.survey import shape_of, survey
from snellen.data.sets.grouping import scene_of
from snellen.data.sets.near_copies import linked
from snellen.data.sets.pose_check import Reading, check_poses
from snellen.data.sets.posed_pairs import PosedPair, PosedSet, Shot, TwoCameras
from snellen.stats.cameras.lens import Lens

PARTNERS = 4  # of each image, where nothing lists the pairs
_SCANNET = re.compile(r"scene\d{4}(?=_\d\d)")  # its second number tells scans of one room apart


class Camera(NamedTuple):
    """``size`` is that of the image which ``lens`` describes, if the file says."""

    shot: Shot
    lens: Lens
    size: Size | None = None


class Placed(NamedTuple):
    """A camera, in whose frame a point of the world lies at R·x + t."""

    camera: Camera
    rotation: Array
    translation: Array


class Listed(NamedTuple):
    """A pair as its files give it. Without a ``scene`` that is worked out. It has ``views`` if it came from those."""

    a: Camera
    b: Camera
    rotation: Array
    translation: Array
    scene: str = ""
    views: tuple[Placed, Placed] | None = None

    @classmethod
    def of(cls, a: Placed, b: Placed, scene: str = "") -> "Listed":
        rotation = b.rotation @ a.rotation.T
        moved = b.translation - rotation @ a.translation
        still = np.linalg.norm(moved) < 1e-9 * np.linalg.norm(a.translation)
        return cls(a.camera, b.camera, rotation, moved * (not still), scene, (a, b))

    def misreadings(self) -> Iterator[Reading]:
        """What the pose would be if its views were written in another convention."""
        if not self.views:
            return
        turned = (
            own._replace(
                rotation=own.rotation.T, translation=own.rotation.T @ own.rotation.T @ own.translation
            )
            for own in self.views
        )
        inverted = (
            own._replace(rotation=own.rotation.T, translation=-own.rotation.T @ own.translation)
            for own in self.views
        )
        for phrase, (a, b) in ("R is transposed", turned), ("pose is inverted", inverted):
            if (other := Listed.of(a, b)).translation.any():
                yield f"they fit once each view's {phrase}", other.rotation, other.translation


def following(views: dict[str, Placed], scene: str) -> list[Listed]:
    """Each view with the next few, in the order of their names."""
    ordered = [views[name] for name in sorted(views, key=natural_order)]
    return [Listed.of(a, b, scene) for i, a in enumerate(ordered, 1) for b in ordered[i : i + PARTNERS]]


def named_pairs(lines: Iterable[Line], views: dict[str, Placed], scene: str = "") -> list[Listed]:
    """The pairs of a file with two names on each line."""
    pairs = []
    for line in lines:
        names = [word.replace("\\", "/") for word in line.words]
        if len(names) != 2:
            raise UsageError(f"{line.place}: expected the names of two images.")
        for name in (name for name in names if name not in views):
            raise UsageError(f"{line.place}: no camera is given for {name}.")
        pairs.append(Listed.of(views[names[0]], views[names[1]], scene))
    return pairs


def image_files(root: Path, folders: Sequence[Path], written: Iterable[str], source: Path) -> dict[str, str]:
    """Each name's path from ``root``, in whichever of ``folders`` holds the most of them."""
    finder, names = Finder(root), list(dict.fromkeys(written))
    tries = ([finder.name(f"{folder.as_posix()}/{name}") for name in names] for folder in folders)
    found = min(tries, key=lambda paths: paths.count(None))
    if missing := [name for name, path in zip(names, found, strict=True) if path is None]:
        places = ", ".join(str(root / folder) for folder in folders)
        raise UsageError(
            f"{source} names images that are missing: {len(missing)} of {len(names)}, such as {missing[0]}. "
            f"They were looked for in {places}."
        )
    return dict(zip(names, map(str, found), strict=True))


def open_posed(
    request: DataRequest, root: Path, listed: Sequence[Listed], notes: Sequence[str] = ()
) -> PosedSet:
    """The set of those pairs whose images can be read, with each lens fitted to its image's size."""
    distinct = list({(pair.a.shot, pair.b.shot): pair for pair in listed}.values())
    moving = [pair for pair in distinct if pair.translation.any() and pair.a.shot.name != pair.b.shot.name]
    if not moving:
        raise UsageError(f"{request.path} has no two views that were taken from different places.")
    scene_by_name = _scenes(moving, request.settings.group_by)
    scenes: dict[str, list[str]] = {}
    for name, scene in scene_by_name.items():
        scenes.setdefault(scene, []).append(name)
    images = survey(request, root, scenes)
    kept = {name for names in images.scenes.values() for name in names}
    usable = [pair for pair in moving if {pair.a.shot.name, pair.b.shot.name} <= kept]
    if not usable:
        raise UsageError(f"{request.path} has no pair that can be used. {' '.join(images.notes)}")
    sizes = {name: (shape[1], shape[0]) for name in kept for shape in [shape_of(images, name, request)]}
    cameras = [camera for pair in usable for camera in pair[:2]]
    meant = [own.size or image_sizes.given(request, sizes[own.shot.name]) for own in cameras]
    lenses = [
        image_sizes.fitted(own.lens, own.shot.name, size, sizes[own.shot.name], stretch=not own.size)
        for own, size in zip(cameras, meant, strict=True)
    ]
    pairs, digest = [], hashlib.sha256(images.digest.encode())
    for pair, a, b in zip(usable, lenses[::2], lenses[1::2], strict=True):
        scene = scene_by_name[pair.a.shot.name]
        pairs.append(
            PosedPair(scene, pair.a.shot, pair.b.shot, TwoCameras(a, b, pair.rotation, pair.translation))
        )
        digest.update(ascii((scene, pair.a.shot, pair.b.shot, a.distortion, b.distortion)).encode())
        digest.update(np.vstack([a.matrix, b.matrix, pair.rotation, pair.translation]).tobytes())
    notes = [f"Pairs with known cameras: {len(pairs)}.", *notes, *images.notes]
    if len(distinct) < len(listed):
        notes.append(f"Pairs that are listed again, and count once: {len(listed) - len(distinct)}.")
    if len(moving) < len(distinct):
        notes.append(f"Pairs taken from one place, which were left out: {len(distinct) - len(moving)}.")
    shown = (sizes[own.shot.name] for own in cameras)
    if resized := [(*old, *new) for old, new in zip(meant, shown, strict=True) if old and old != new]:
        notes.append("Cameras were scaled to their images, such as from {}×{} to {}×{}.".format(*resized[0]))
    posed = PosedSet(
        root, images.scenes, images.regions, images.depth, digest.hexdigest(), notes, posed=pairs
    )
    if not any(meant):
        image_sizes.refuse_another(request, posed, sizes)
    check_poses(request, posed, lambda number: usable[number].misreadings())
    return posed


def _scenes(pairs: Sequence[Listed], group_by: str | None) -> dict[str, str]:
    """Each image's scene. Images that are paired, or that lie in one of several folders, show the same."""
    given = {camera.shot.name: pair.scene for pair in pairs for camera in (pair.a, pair.b)}
    folders = {name: str(PurePosixPath(name).parent) for name in given}
    several = len(set(folders.values())) > 1

    def hint(name: str) -> str:
        if group_by:
            return scene_of(name, group_by)
        room = _SCANNET.search(name)
        return given[name] or (room[0] if room else folders[name] if several else name)

    hints = {name: hint(name) for name in given}
    number = {own: count for count, own in enumerate(dict.fromkeys(hints.values()))}
    links = [[number[hints[camera.shot.name]] for camera in (pair.a, pair.b)] for pair in pairs]
    units, first = linked(len(number), np.array(links)), dict[int, str]()
    return {name: first.setdefault(units[number[own]], own) for name, own in hints.items()}
