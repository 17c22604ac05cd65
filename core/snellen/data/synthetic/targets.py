"""Flat targets with known points: chessboards, grids of dots, boards of markers, or any picture."""

import functools
import math
import re
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen
from scipy.spatial import KDTree

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError, unknown
from snellen.data.files.bit_depth import read_together
from snellen.data.files.image_files import is_image
from snellen.data.files.tables.reading import read_table
from snellen.data.imaging.geometry import inside

_NAME = re.compile(r"([a-z-]+) +(\d+) *[x×] *(\d+)(?: +(0?\.\d+))?(?: +(\w+))?")
_MOST_ACROSS = 100
_LARGEST_PICTURE = 4096**2  # pixels
_CELL = 48  # pixels of the picture for each dot, or each square that holds a marker


@frozen(eq=False)
class Target:
    """A flat picture and its points.

    Attributes:
        picture: (H, W) from 0 for ink to 1 for paper, with each pixel a sharp square. None if it is not known.
        xy: (N, 2) the points, in the picture's pixels, in the order in which a finder returns them.
        in_parts: Whether a part of it can be told on its own, as a marker can.
    """

    picture: Array | None
    xy: Array
    in_parts: bool = False

    @property
    def spacing(self) -> float:
        """The usual distance from a point to its nearest neighbour."""
        return float(np.median(KDTree(self.xy).query(self.xy, 2)[0][:, 1]))


@functools.lru_cache(8)
def flat_target(name: str) -> Target:
    """The :class:`Target` of this ``name``, written as in a detector's trait ``target``.

    ============================  ==================================================================
    ``chessboard 9x6``            inner corners across and down
    ``dots 7x6 0.5``              dark dots; the optional share is their diameter over their spacing
    ``staggered-dots 4x11 0.5``   OpenCV's asymmetric grid
    ``aruco 5x4 0.25 4X4_50``     markers; the share is the gap over a marker's side. It needs OpenCV
    ``charuco 7x5 0.75 4X4_50``   squares; the share is a marker's side over a square's. Likewise
    ``grid 9x6``                  points in rows, on a picture that is not known
    ``unknown``                   neither picture nor points
    ``card.png``                  any picture, with its points as the columns x and y of ``card.csv``
    ============================  ==================================================================

    Raises:
        UsageError: If the name is none of these, or the pattern's size is out of range.

    >>> flat_target("chessboard 3x2").xy[:4].tolist()
    [[1.5, 1.5], [2.5, 1.5], [3.5, 1.5], [1.5, 2.5]]
    """
    if name == "unknown":
        return Target(None, np.empty((0, 2)))
    if not (parts := _NAME.fullmatch(name.strip())):
        if is_image(path := Path(name)):
            return _from_files(path)
        raise UsageError(
            f"The target {name!r} is neither a pattern, such as 'chessboard 9x6', nor a picture."
        )
    pattern, columns, rows, share, dictionary = parts.groups()
    if pattern not in _PATTERNS:
        raise unknown("pattern of target", pattern, _PATTERNS)
    draw, fewest, usual = _PATTERNS[pattern]
    if not (fewest <= min(size := (int(columns), int(rows))) and max(size) <= _MOST_ACROSS):
        raise UsageError(f"The target {name!r} must be from {fewest} to {_MOST_ACROSS} across and down.")
    return draw(*size, float(share or 0) or usual, dictionary or "4X4_50")


def _grid(columns: int, rows: int) -> Array:
    return np.indices((rows, columns), float).reshape(2, -1).T[:, ::-1].copy()


def _chessboard(columns: int, rows: int, *_: Any) -> Target:
    squares = np.indices((rows + 1, columns + 1)).sum(axis=0) % 2
    return Target(np.pad(squares.astype(np.float32), 1, constant_values=1), _grid(columns, rows) + 1.5)


def _dots(columns: int, rows: int, share: float, *_: Any, staggered: bool = False) -> Target:
    places = _grid(columns, rows)
    if staggered:
        places = np.column_stack([2 * places[:, 0] + places[:, 1] % 2, places[:, 1]])
    xy = (_CELL * (places + 1.5)).astype(int)
    radius = share * _CELL * (math.sqrt(2) if staggered else 1) / 2
    offsets = np.arange(-(reach := math.ceil(radius)), reach + 1)
    dot = np.clip(np.hypot(offsets, offsets[:, None]) - radius + 0.5, 0, 1)
    picture = np.ones((xy.max(axis=0) + xy.min(axis=0) + 1)[::-1], np.float32)
    for x, y in xy:
        picture[y - reach : y + reach + 1, x - reach : x + reach + 1] *= dot
    return Target(picture, xy.astype(float))


def marker_dictionary(name: str, count: int) -> Any:
    """OpenCV's dictionary of markers with that ``name``, such as ``"4X4_50"``.

    Raises:
        UsageError: If OpenCV is not installed, the name is unknown, or it has fewer than ``count`` markers.
    """
    try:
        import cv2
    except ImportError:
        raise UsageError("Markers need OpenCV: pip install opencv-contrib-python-headless.") from None
    known = {key[5:].upper(): value for key, value in vars(cv2.aruco).items() if key.startswith("DICT_")}
    if (key := name.upper().removeprefix("DICT_")) not in known:
        raise unknown("dictionary of markers", name, known)
    if len((dictionary := cv2.aruco.getPredefinedDictionary(known[key])).bytesList) < count:
        raise UsageError(f"The board has {count} markers, and the dictionary {name} has fewer.")
    return dictionary


def _aruco(columns: int, rows: int, share: float, name: str) -> Target:
    dictionary, gap = marker_dictionary(name, columns * rows), Fraction(share).limit_denominator(50)
    side = math.lcm(dictionary.markerSize + 2, gap.denominator)  # so that bits and gaps are whole pixels
    origins = (side + int(side * gap)) * _grid(columns, rows).astype(int) + side // 2
    picture = np.ones((origins.max(axis=0) + side + side // 2)[::-1], np.float32)
    for number, (x, y) in enumerate(origins):
        picture[y : y + side, x : x + side] = dictionary.generateImageMarker(number, side) / 255
    corners = origins[:, None] + side * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) - 0.5
    return Target(picture, corners.reshape(-1, 2), in_parts=True)


def _charuco(columns: int, rows: int, share: float, name: str) -> Target:
    dictionary = marker_dictionary(name, columns * rows // 2)
    import cv2

    board = cv2.aruco.CharucoBoard((columns, rows), 1.0, share, dictionary)
    picture = np.pad(board.generateImage((columns * _CELL, rows * _CELL)), _CELL // 2, constant_values=255)
    xy = _CELL * (_grid(columns - 1, rows - 1) + 1.5) - 0.5
    return Target(picture / np.float32(255), xy, in_parts=True)


def _from_files(path: Path) -> Target:
    (image,) = read_together([path])
    lists = (own for own in path.parent.iterdir() if own.name.lower() == f"{path.stem.lower()}.csv")
    table = read_table(max(lists, key=lambda own: own.stem == path.stem, default=path.with_suffix(".csv")))
    xy = np.column_stack([table.numbers(table.require(axis)) for axis in "xy"])
    if math.prod(image.size) > _LARGEST_PICTURE:
        raise UsageError(f"The target {path} has over {_LARGEST_PICTURE:,} pixels.")
    if not (inside(xy, image.size).all() and 4 <= len(xy) == len(np.unique(xy, axis=0))):
        raise UsageError(f"{table.path} must list 4 or more points, each once, that lie on {path.name}.")
    return Target(image.grey().pixels / np.float32(image.white), xy, in_parts=True)


# Each pattern's drawing, the fewest across, and its usual share.
_PATTERNS: dict[str, tuple[Callable[..., Target], int, float]] = {
    "chessboard": (_chessboard, 2, 0.0),
    "dots": (_dots, 2, 0.5),
    "staggered-dots": (functools.partial(_dots, staggered=True), 2, 0.5),
    "aruco": (_aruco, 1, 0.25),
    "charuco": (_charuco, 3, 0.75),
    "grid": (lambda columns, rows, *_: Target(None, _grid(columns, rows)), 2, 0.0),
}
