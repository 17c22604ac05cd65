"""Lists of pairs with their cameras, as SuperGlue and glue-factory give ScanNet-1500 and MegaDepth-1500."""

from pathlib import Path

from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError
from snellen.data.files.folders import locate, walk
from snellen.data.files.image_files import is_image
from snellen.data.files.tables.cells import is_number
from snellen.data.layouts.posed.colmap import camera_of
from snellen.data.layouts.posed.lines import Line, intrinsics_of, read_lines, rotation_of
from snellen.data.layouts.posed.opening import Camera, Listed, Placed, image_files, named_pairs, open_posed
from snellen.data.sets.posed_pairs import PosedSet, Shot
from snellen.stats.cameras.lens import Lens

_WORDS = (32, 36, 38)  # two names, two turns or none, two K, and the pose as R and t or as a 4×4 matrix
_LOOKED_AT = 5  # lines, to tell what a file is


class PoseList:
    """The list itself, or a folder that holds one whose name has ``pairs`` in it.

    A line is ``a b [turns_a turns_b] K_a K_b pose``. Beside a ``views.txt`` it is only ``a b``. The images lie
    beside the list or in ``images``.
    """

    def recognises(self, path: Path) -> bool:
        return bool(_lists(path))

    def open(self, request: DataRequest) -> PosedSet:
        path, *others = _lists(request.path)
        if others:
            names = ", ".join(own.name for own in (path, *others))
            raise UsageError(
                f"{request.path} has several lists of pairs: {names}. Give one of them as --data."
            )
        root, lines = path.parent, read_lines(path)
        folders = [Path(), Path("images")]
        if len(lines[0].words) == 2 and (views := locate(root, "views.txt")).is_file():
            rows = read_lines(views)
            files = image_files(root, folders, (line.words[0] for line in rows), views)
            placed = {line.words[0].replace("\\", "/"): _view(line, files) for line in rows}
            return open_posed(request, root, named_pairs(lines, placed))
        while not any(map(is_number, lines[0].words[2:])) and not is_image(root / lines[0].words[0]):
            lines = lines[1:]  # a title or a heading
        for line in (line for line in lines if len(line.words) not in _WORDS):
            raise UsageError(
                f"{line.place} has {len(line.words)} entries. A pair has 38 (two names, two turns, two K and a "
                "4×4 pose), 36 (no turns) or 32 (no turns, and the pose as R and t)."
            )
        files = image_files(root, folders, (name for line in lines for name in line.words[:2]), path)
        return open_posed(request, root, [_pair(line, files) for line in lines])


def _lists(path: Path) -> list[Path]:
    files = [path] if path.is_file() else [path / n for n in next(walk(path))[1] if "pairs" in n.lower()]
    return [file for file in files if file.suffix.lower() == ".txt" and _is_list(file)]


def _is_list(path: Path) -> bool:
    try:
        rows = [line.words for line in read_lines(path)[:_LOOKED_AT]]
    except UsageError:
        return False
    if rows and len(rows[0]) == 2 and locate(path.parent, "views.txt").is_file():
        return True
    return any(len(row) > 20 and not is_number(row[0]) and is_number(row[-1]) for row in rows)


def _pair(line: Line, files: dict[str, str]) -> Listed:
    values, turns = line.numbers(2), [0, 0]
    if len(values) == 36:
        if not set(values[:2]) <= {0, 1, 2, 3}:
            raise UsageError(f"{line.place}: the two numbers after the names must be quarter turns, 0 to 3.")
        values, turns = values[2:], values[:2].astype(int).tolist()
    a, b = (
        Camera(
            Shot(files[line.words[i]], turns[i]), Lens(intrinsics_of(values[9 * i : 9 * i + 9], line.place))
        )
        for i in (0, 1)
    )
    if len(values) == 30:
        return Listed(a, b, rotation_of(values[18:27], line.place), values[27:])
    pose = values[18:].reshape(4, 4)
    if abs(pose[3] - [0, 0, 0, 1]).max() > 1e-4:
        raise UsageError(f"{line.place}: the pose must be written row by row, and so end in 0 0 0 1.")
    return Listed(a, b, rotation_of(pose[:3, :3], line.place), pose[:3, 3])


def _view(line: Line, files: dict[str, str]) -> Placed:
    """``name R t MODEL width height parameters``, from the world to the camera, which is as in COLMAP."""
    if len(line.words) < 19:
        raise UsageError(f"{line.place}: expected a name, R, t, and a camera's model, size and parameters.")
    pose, (lens, size) = line.numbers(1, 13), camera_of(line.words[13], line.numbers(14), line.place)
    return Placed(Camera(Shot(files[line.words[0]]), lens, size), rotation_of(pose[:9], line.place), pose[9:])
