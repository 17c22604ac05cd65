"""Drawn posed pairs, and the files that each format would hold for them."""

import functools
import struct

import numpy as np
import PIL.Image
from scipy.spatial.transform import Rotation

from snellen.data.synthetic.layered_scenes import SIZE, posed_scene

WORLD = Rotation.from_rotvec([0.3, -0.8, 0.5]).as_matrix(), np.array([2.0, -1, 3])  # the first camera's pose


@functools.cache
def scene(number=0):
    return posed_scene(np.random.default_rng(number), 0.2)


def words(*parts):
    return " ".join(str(word) for part in parts for word in np.ravel(part).tolist())


def write_images(folder, number=0, shrink=1):
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in zip(("a.png", "b.png"), scene(number), strict=False):
        PIL.Image.fromarray(image.pixels).reduce(shrink).save(folder / name)


def pose_matrix(truth):
    return np.vstack([np.column_stack([truth.rotation, truth.translation]), [0, 0, 0, 1]])


def write_list(folder, scenes=1):
    """SuperGlue's, with a folder for each scene."""
    lines = []
    for number in range(scenes):
        write_images(folder / f"s{number}", number)
        truth = scene(number)[2]
        cameras = words(truth.a.matrix, truth.b.matrix, pose_matrix(truth))
        lines.append(f"s{number}/a.png s{number}/b.png 0 0 {cameras}\n")
    (folder / "pairs.txt").write_text("".join(lines))
    return folder


def views():
    """Each image's name, and its R and t from the world."""
    truth, (turn, shift) = scene()[2], WORLD
    return [
        ("a.png", turn, shift),
        ("b.png", truth.rotation @ turn, truth.rotation @ shift + truth.translation),
    ]


def colmap_parameters():
    matrix = scene()[2].a.matrix
    return [matrix[0, 0], *(matrix[:2, 2] + 0.5)]


def write_colmap(folder, binary, shrink=1):
    write_images(folder / "images", shrink=shrink)
    (model := folder / "sparse" / "0").mkdir(parents=True)
    poses = [(name, [*Rotation.from_matrix(r).as_quat(scalar_first=True), *t]) for name, r, t in views()]
    if binary:
        (model / "cameras.bin").write_bytes(struct.pack("<QiiQQ3d", 1, 7, 0, *SIZE, *colmap_parameters()))
        points = struct.pack("<Q", 40) + b"".join(struct.pack("<ddq", 1, 2, n) for n in range(40))
        images = (struct.pack("<i7di", 1, *pose, 7) + name.encode() + b"\0" + points for name, pose in poses)
        (model / "images.bin").write_bytes(struct.pack("<Q", 2) + b"".join(images))
    else:
        (model / "cameras.txt").write_text(
            f"# Cameras\n7 SIMPLE_PINHOLE {words(SIZE, colmap_parameters())}\n"
        )
        (model / "images.txt").write_text("".join(f"1 {words(pose)} 7 {name}\n\n" for name, pose in poses))
    return folder


def write_views(folder, shrink=1):
    write_images(folder / "images", shrink=shrink)
    camera = words("SIMPLE_PINHOLE", SIZE, colmap_parameters())
    (folder / "views.txt").write_text("".join(f"{words(*view)} {camera}\n" for view in views()))
    (folder / "pairs.txt").write_text("a.png b.png\n")
    return folder


def write_strecha(folder, shrink=1):
    write_images(folder, shrink=shrink)
    for name, turn, shift in views():
        rows = [*scene()[2].a.matrix, [0, 0, 0], *turn.T, -turn.T @ shift, SIZE]
        (folder / f"{name[0]}.jpg.camera").write_text("\n".join(map(words, rows)))
    return folder
