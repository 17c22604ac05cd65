"""From the cameras that a layout has read to a set of posed pairs."""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files.folders import Finder, natural_order
from snellen.data.imaging.geometry import resizing
from snellen.data.imaging.resizing import Size
from snellen.data.layouts.posed.lines import Line
from snellen.data.layouts.survey import shape_of, survey
from snellen.data.sets.grouping import scene_of
from snellen.data.sets.near_copies import linked
from snellen.data.sets.pose_check import Reading, check_poses
from snellen.data.sets.posed_pairs import PosedPair, PosedSet, Shot, TwoCameras
from snellen.stats.cameras.lens import Lens

PARTNERS = 4  # of each image, where nothing lists the pairs
_OFF_CENTRE = (
    1.15  # the factor from the image's centre to a principal point, from which K is for another size
)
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
    cameras = [_with_size(camera, sizes, request) for pair in usable for camera in pair[:2]]
    _refuse_another_size(cameras, sizes)
    lenses = [_fitted(camera, sizes[camera.shot.name]) for camera in cameras]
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
    if resized := [own for own in cameras if own.size not in (None, sizes[own.shot.name])]:
        notes.append(
            "Cameras were scaled to the size of their images, such as from {:g}×{:g} to {}×{}.".format(
                *resized[0].size or (), *sizes[resized[0].shot.name]
            )
        )
    posed = PosedSet(
        root, images.scenes, images.regions, images.depth, digest.hexdigest(), notes, posed=pairs
    )
    check_poses(request, posed, lambda number: usable[number].misreadings())
    return posed


def _with_size(camera: Camera, sizes: dict[str, Size], request: DataRequest) -> Camera:
    """A camera whose file does not give its size, with that which the option ``camera_scale`` implies."""
    scale = request.settings.options.get("camera_scale")
    if camera.size or not scale:
        return camera
    if not isinstance(scale, int | float) or not 0 < scale < math.inf:
        raise UsageError(f"The option camera_scale must be a number above 0, not {scale}.")
    width, height = sizes[camera.shot.name]
    return camera._replace(size=(round(width * scale), round(height * scale)))


def _refuse_another_size(cameras: Sequence[Camera], sizes: dict[str, Size]) -> None:
    """A principal point lies near the centre, which tells the size roughly, but not well enough to go by."""
    for camera in (camera for camera in cameras if not camera.size):
        size, centre = sizes[camera.shot.name], camera.lens.matrix[:2, 2]
        factors = 2 * (centre + 0.5) / size
        if factors.min() > _OFF_CENTRE or factors.max() < 1 / _OFF_CENTRE or factors.max() > 2:
            raise UsageError(
                f"{camera.shot.name} has {size[0]}×{size[1]} pixels, but its K puts the centre at "
                f"({centre[0]:.0f}, {centre[1]:.0f}). If the images were resized, say how many times wider they "
                f"were, which is about {factors.mean():.2g}: --set camera_scale=NUMBER. If K is right for "
                "them as they are, give --set camera_scale=1."
            )


def _fitted(camera: Camera, size: Size) -> Lens:
    if camera.size is None:
        return camera.lens
    across, down = np.divide(size, camera.size)
    if abs(across / down - 1) > 1 / size[0] + 1 / size[1]:  # each side may have been rounded
        raise UsageError(
            f"{camera.shot.name} has {size[0]}×{size[1]} pixels, and its camera is for {camera.size[0]}×"
            f"{camera.size[1]}, which has other proportions. It may have been cropped or turned."
        )
    return camera.lens.moved(resizing(camera.size, size))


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
