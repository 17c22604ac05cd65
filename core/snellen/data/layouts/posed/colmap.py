"""COLMAP's sparse models, as text or binary."""

import contextlib
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.ExifTags
import PIL.Image
import scipy  # whose parts load when first used

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.contracts.settings import derive_seed
from snellen.data.files.folders import check_file, locate, read_text, walk
from snellen.data.imaging.geometry import quarter_turns
from snellen.data.imaging.resizing import Size
from snellen.data.layouts.posed.lines import LARGEST_BYTES, Line, read_lines
from snellen.data.layouts.posed.opening import (
    PARTNERS,
    Camera,
    Listed,
    Placed,
    following,
    image_files,
    named_pairs,
    open_posed,
)
from snellen.data.sets.posed_pairs import PosedSet, Shot
from snellen.stats.cameras.lens import Lens

# By COLMAP's number: the name, how many focal lengths it has, and how many coefficients of distortion.
_MODELS = {
    0: ("SIMPLE_PINHOLE", 1, 0),
    1: ("PINHOLE", 2, 0),
    2: ("SIMPLE_RADIAL", 1, 1),
    3: ("RADIAL", 1, 2),
    4: ("OPENCV", 2, 4),
    5: ("OPENCV_FISHEYE", 2, 4),
    6: ("FULL_OPENCV", 2, 8),
    8: ("SIMPLE_RADIAL_FISHEYE", 1, 1),
    9: ("RADIAL_FISHEYE", 1, 2),
}
_COUNTS = {name: (focal, distortion) for name, focal, distortion in _MODELS.values()}
_UNDISTORT = "COLMAP's image_undistorter makes a model that can be read."
_FEWEST_SHARED = 30  # of the model's points, for two views to be paired
_EXIF_TURNS = {3: 2, 6: 3, 8: 1}  # the quarter turns anticlockwise that an orientation asks for


class _Image(NamedTuple):
    """``pose`` is a quaternion, scalar first, and t. ``points`` are the numbers of those of the model that it sees."""

    name: str
    pose: Array
    camera: int
    points: Array


class Colmap:
    """A model's folder, a project with ``images`` and ``sparse``, or a folder of projects. Each is one scene.

    A ``pairs.txt`` with two names on each line chooses the pairs. Otherwise views that share points are paired.
    """

    def recognises(self, path: Path) -> bool:
        return any(_models(path))

    def open(self, request: DataRequest) -> PosedSet:
        projects: dict[Path, list[Path]] = {}
        for model in _models(request.path):
            projects.setdefault(_project(model), []).append(model)
        root, listed, notes = Path(os.path.commonpath(list(projects))), [], dict[str, None]()
        for project, models in projects.items():
            model, (cameras, images) = max(((m, _read(m)) for m in models), key=lambda own: len(own[1][1]))
            if models[1:]:
                notes[f"Of the models of {project.name}, the one with the most views was used."] = None
            here = project.relative_to(root)
            files = image_files(root, [here / "images", here], (image.name for image in images), model)
            views = {own.name: _placed(own, cameras, root, files[own.name], model) for own in images}
            scene = here.as_posix() if here.parts else root.name
            lists = [
                own for folder in (model.parent, project) if (own := locate(folder, "pairs.txt")).is_file()
            ]
            if lists:
                lines = read_lines(lists[0])
                placed = [own for own in lines if not _unplaced(own, views, project)]
                listed += named_pairs(placed, views, scene)
                if left := len(lines) - len(placed):
                    notes[f"Pairs of {scene} left out, as COLMAP did not place an image: {left}."] = None
            elif sharing := _sharing(images):
                listed += [Listed.of(views[a], views[b], scene) for a, b in sharing]
                notes[
                    f"Each view was paired with up to {PARTNERS} that share {_FEWEST_SHARED} points with it."
                ] = None
            else:
                listed += following(views, scene)
                notes[
                    f"The model has no shared points, so each view was paired with the next {PARTNERS}."
                ] = None
        truth = "The truth is COLMAP's own estimate, which favours the features that it was made from."
        return open_posed(request, root, listed, [*notes, truth])


def camera_of(model: str, values: Array, place: str) -> tuple[Lens, Size]:
    """From a camera's width, height and parameters. COLMAP puts the centre of the first pixel at (0.5, 0.5)."""
    if model not in _COUNTS:
        raise UsageError(f"{place}: the camera model {model} is none of {', '.join(_COUNTS)}. {_UNDISTORT}")
    focal, distortion = _COUNTS[model]
    if len(values) != 4 + focal + distortion or not (
        np.isfinite(values).all() and min(values[: 2 + focal]) > 0
    ):
        raise UsageError(
            f"{place}: a {model} camera has a width, a height and {2 + focal + distortion} parameters, and its "
            "size and focal length are above 0."
        )
    width, height, *lengths, x, y = values[: 4 + focal]
    matrix = np.array([[lengths[0], 0, x - 0.5], [0, lengths[-1], y - 0.5], [0, 0, 1]])
    return Lens(matrix, tuple(values[4 + focal :].tolist()), "FISHEYE" in model), (int(width), int(height))


def _models(path: Path) -> Iterator[Path]:
    """The ``images`` file of each."""
    for folder, names in walk(path) if path.is_dir() else ():
        both = [end for end in ("bin", "txt") if {f"cameras.{end}", f"images.{end}"} <= set(names)]
        yield from (folder / f"images.{end}" for end in both[:1])


def _project(model: Path) -> Path:
    """The nearest folder with ``images``, as far up as from ``sparse/0``; or else that which holds ``sparse``."""
    above = model.parents[:3]
    inside_sparse = (folder.parent for folder in above[:2] if folder.name == "sparse")
    return next((own for own in above if locate(own, "images").is_dir()), next(inside_sparse, model.parent))


def _unplaced(pair: Line, views: dict[str, Placed], project: Path) -> bool:
    """Whether it names an image that is there, but that the reconstruction left out. A mistyped name is not."""
    names = (word.replace("\\", "/") for word in pair.words)
    return any(
        own not in views and any((project / at / own).is_file() for at in ("images", "")) for own in names
    )


def _read(model: Path) -> tuple[dict[int, tuple[Lens, Size]], list[_Image]]:
    cameras = model.with_stem("cameras")
    try:
        if model.suffix == ".bin":
            return dict(_binary_cameras(cameras)), list(_binary_images(model))
        rows = read_lines(cameras)
        return {int(r.words[0]): camera_of(r.words[1], r.numbers(2), r.place) for r in rows}, list(
            _text_images(model)
        )
    except UsageError:
        raise
    except (struct.error, ValueError, IndexError, OverflowError) as error:
        raise UsageError(f"The model in {model.parent} is damaged or cut short: {error}.") from None


def _content(path: Path) -> bytes:
    try:
        check_file(path, LARGEST_BYTES)
        return path.read_bytes()
    except (OSError, UsageError) as error:
        raise UsageError(f"{path} cannot be read: {error}.") from None


def _binary_cameras(path: Path) -> Iterator[tuple[int, tuple[Lens, Size]]]:
    content, at = _content(path), 8
    for _ in range(struct.unpack_from("<Q", content)[0]):
        number, model, *size = struct.unpack_from("<IiQQ", content, at)
        if model not in _MODELS:
            raise UsageError(f"{path}: COLMAP's camera model number {model} is not read. {_UNDISTORT}")
        name, focal, distortion = _MODELS[model]
        parameters = np.frombuffer(content, "<f8", 2 + focal + distortion, at + 24)
        at += 24 + parameters.nbytes
        yield number, camera_of(name, np.r_[size, parameters], str(path))


def _binary_images(path: Path) -> Iterator[_Image]:
    content, at = _content(path), 8
    for _ in range(struct.unpack_from("<Q", content)[0]):
        _, *pose, camera = struct.unpack_from("<I7dI", content, at)
        end = content.index(0, at + 64)
        seen = np.frombuffer(content, "<i8", 3 * struct.unpack_from("<Q", content, end + 1)[0], end + 9)
        yield _Image(content[at + 64 : end].decode(), np.array(pose), camera, seen[2::3])
        at = end + 9 + seen.nbytes


def _text_images(path: Path) -> Iterator[_Image]:
    """An image's line is followed by that of its points, which is empty or left out where it has none."""
    image = None
    for count, text in enumerate(read_text(path, LARGEST_BYTES).splitlines(), 1):
        if not (words := text.split()) or words[0].startswith("#"):
            continue
        if image and words[-1].lstrip("-").isdigit() and len(words) % 3 == 0:
            image = image._replace(points=np.array(words[2::3], np.int64))
            continue
        yield from [image] if image else []
        line = Line(f"{path}, line {count}", text.strip().split(maxsplit=9))
        if len(line.words) != 10:
            raise UsageError(f"{line.place}: expected an image's number, quaternion, t, camera and name.")
        image = _Image(line.words[9].replace("\\", "/"), line.numbers(1, 8), int(words[8]), np.empty(0, int))
    yield from [image] if image else []


def _placed(
    image: _Image, cameras: dict[int, tuple[Lens, Size]], root: Path, name: str, model: Path
) -> Placed:
    if image.camera not in cameras:
        raise UsageError(f"{model} gives {image.name} the camera {image.camera}, which the model lacks.")
    if not (abs(np.linalg.norm(image.pose[:4]) - 1) < 0.01 and np.isfinite(image.pose).all()):
        raise UsageError(f"{model}: the pose of {image.name} is not a unit quaternion and a translation.")
    (lens, size), turns = cameras[image.camera], 0
    # COLMAP takes the pixels as they are stored, and we set them upright. Damage is reported later.
    with (
        contextlib.suppress(OSError, ValueError, PIL.Image.DecompressionBombError),
        PIL.Image.open(root / name) as file,
    ):
        turns = _EXIF_TURNS.get(PIL.Image.Image.getexif(file).get(PIL.ExifTags.Base.Orientation, 1), 0)
    camera = Camera(Shot(name), lens.moved(quarter_turns(size, turns)), size[::-1] if turns % 2 else size)
    rotation = scipy.spatial.transform.Rotation.from_quat(image.pose[:4], scalar_first=True)
    return Placed(camera, rotation.as_matrix(), image.pose[4:])


def _sharing(images: list[_Image]) -> list[tuple[str, str]]:
    """For each view, a fixed random choice among those that see enough of its points, near and far alike."""
    seen = [np.unique(image.points[image.points >= 0]) for image in images]
    if not any(map(len, seen)):
        return []
    columns = np.unique(np.concatenate(seen), return_inverse=True)[1]
    sees = scipy.sparse.csr_array((np.ones(len(columns), np.int32), columns, np.cumsum([0, *map(len, seen)])))
    shared, pairs = scipy.sparse.csr_array(sees @ sees.T >= _FEWEST_SHARED), set()
    for index, image in enumerate(images):
        others = sorted(
            images[i].name for i in shared.indices[slice(*shared.indptr[index : index + 2])] if i != index
        )
        chosen = np.random.default_rng(derive_seed(image.name)).permutation(len(others))[:PARTNERS]
        pairs |= {(min(image.name, others[i]), max(image.name, others[i])) for i in chosen}
    return sorted(pairs)
