"""Strecha's multi-view sets, in which each image has a ``.camera`` file."""

from pathlib import Path

import numpy as np

from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files.folders import locate, walk
from snellen.data.files.image_files import is_image
from snellen.data.layouts.posed.lines import intrinsics_of, read_lines, rotation_of
from snellen.data.layouts.posed.opening import PARTNERS, Camera, Placed, following, named_pairs, open_posed
from snellen.data.sets.posed_pairs import PosedSet, Shot
from snellen.stats.cameras.lens import Lens


class Strecha:
    """A scene's folder, or a folder of them. ``0000.png.camera`` is for the image ``0000``, in any format.

    The images lie beside their cameras, or in a folder ``images`` inside theirs or next to it. A ``pairs.txt`` with
    two names on each line chooses the pairs.
    """

    def recognises(self, path: Path) -> bool:
        return len(_scenes(path)) > 0

    def open(self, request: DataRequest) -> PosedSet:
        root, listed, alone, every = request.path, [], 0, dict[str, Placed]()
        for folder, files in _scenes(root).items():
            names = {camera: image.relative_to(root).as_posix() for camera, image in files.items() if image}
            views = {name: _placed(camera, name) for camera, name in names.items()}
            alone, every = alone + len(files) - len(views), every | views
            listed += following(views, folder.relative_to(root).as_posix() if folder != root else root.name)
        notes = [f"Each view was paired with the next {PARTNERS}."]
        if (chosen := locate(root, "pairs.txt")).is_file():
            listed, notes = named_pairs(read_lines(chosen), every), []
        notes += [f"Camera files without an image, which were not used: {alone}."] if alone else []
        return open_posed(request, root, listed, notes)


def _scenes(root: Path) -> dict[Path, dict[Path, Path | None]]:
    """For each folder in which two or more have an image, the camera files and those images."""
    listing, scenes = dict(walk(root)) if root.is_dir() else {}, {}
    for folder, names in listing.items():
        if not (cameras := [folder / name for name in names if name.lower().endswith(".camera")]):
            continue
        places = (folder.parent / "images", folder / "images", folder)
        images = {Path(n).stem: at / n for at in places for n in listing.get(at, ()) if is_image(at / n)}
        found = {own: images.get(own.stem) or images.get(Path(own.stem).stem) for own in cameras}
        if sum(map(bool, found.values())) > 1:
            scenes[folder] = found
    return scenes


def _placed(path: Path, image: str) -> Placed:
    values = np.concatenate([[], *(line.numbers() for line in read_lines(path))])
    if len(values) != 26 or min(values[24:]) < 1:
        raise UsageError(
            f"{path} must hold 26 numbers: K, three zeros, R from the camera to the world, the camera's centre, "
            "and the width and height."
        )
    if values[9:12].any():
        raise UsageError(
            f"{path} has a distortion, for which this format defines no model. Use the undistorted images, or "
            "give the cameras as a COLMAP model."
        )
    camera = Camera(
        Shot(image), Lens(intrinsics_of(values[:9], str(path))), (int(values[24]), int(values[25]))
    )
    rotation = rotation_of(values[12:21], str(path)).T
    return Placed(camera, rotation, -rotation @ values[21:24])
