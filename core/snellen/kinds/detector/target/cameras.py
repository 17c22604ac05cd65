"""Telling apart the cameras that took a set of views, as one calibration cannot fit two.

They are split by size, by file name, or else by their residuals.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from snellen import Array, UsageError, stats
from snellen.stats.cameras.board_calibration import BoardViews, State

FEWEST_VIEWS = 3
_FEWEST_UNNAMED = 5  # in each part of a split that no name suggests
# A split must remove so many views' worth of the squared residuals, and at least a share of them. A bent board
# gives any split about one view's worth, and a search finds the luckiest.
_IF_NAMED, _IF_SOUGHT, _LEAST_GAIN = 2.5, 4.0, 0.05
_ROUNDS = 4


class Board(NamedTuple):
    """The target in one image: (N, 4) rows of its points' places on it and in the image."""

    scene: str
    image: str
    size: tuple[int, int]
    points: Array


class Calibrated(NamedTuple):
    boards: list[Board]
    fit: stats.CameraFit

    @property
    def residuals(self) -> list[Array]:
        return np.split(self.fit.residuals, np.cumsum([len(own.points) for own in self.boards])[:-1])


def rows(boards: Sequence[Board]) -> Array:
    """As :func:`snellen.stats.calibrate_camera` takes them."""
    return np.vstack([np.insert(own.points, 0, view, axis=1) for view, own in enumerate(boards)])


def calibrated(boards: list[Board]) -> Calibrated | None:
    """The plain least-squares calibration, in which every point's error counts; None if there can be none."""
    try:
        enough = len(boards) >= FEWEST_VIEWS
        return (
            Calibrated(boards, stats.calibrate_camera(rows(boards), board="flat", reject=False))
            if enough
            else None
        )
    except (UsageError, np.linalg.LinAlgError):
        return None


def by_camera(boards: list[Board]) -> list[Calibrated]:
    """A calibration for each camera. Views whose camera has too few are in none."""
    together = filter(None, map(calibrated, _parts(boards, lambda own: own.size)))
    return [camera for whole in together for camera in _split(whole)]


def _parts(boards: list[Board], key: Callable[[Board], Hashable]) -> list[list[Board]]:
    parts = defaultdict(list)
    for own in boards:
        parts[key(own)].append(own)
    return list(parts.values())


def _split(whole: Calibrated) -> list[Calibrated]:
    for splits, views in (_named(whole.boards), _IF_NAMED), (_sought(whole), _IF_SOUGHT):
        tried = [[own for own in map(calibrated, parts) if own] for parts in splits]
        complete = [own for own in tried if sum(len(part.boards) for part in own) == len(whole.boards)]
        most = 1 - max(views / len(whole.boards), _LEAST_GAIN)
        if complete and _variance(best := min(complete, key=_variance)) < most * _variance([whole]):
            return [camera for part in best for camera in _split(part)]
    return [whole]


def _variance(parts: list[Calibrated]) -> float:
    return float(
        np.average([own.fit.sigma**2 for own in parts], weights=[len(own.fit.residuals) for own in parts])
    )


def _named(boards: list[Board]) -> Iterator[list[list[Board]]]:
    """The splits by one word or number of the path, counted from either end: left and right, or cam0 and cam1."""
    words = {own.image: re.findall(r"\d+|[^\W\d_]+", own.image) for own in boards}
    count, seen = min(map(len, words.values())), []
    for place in range(-count, count):
        parts = _parts(boards, lambda own, place=place: words[own.image][place])  # type: ignore[misc]
        names = [[own.image for own in part] for part in parts]
        if len(parts) > 1 and min(map(len, parts)) >= FEWEST_VIEWS and names not in seen:
            seen.append(names)
            yield parts


def _sought(whole: Calibrated) -> Iterator[list[list[Board]]]:
    """The views split by the way in which they pull the camera, and then each moved to the camera that fits it."""
    if len(whole.boards) < 2 * _FEWEST_UNNAMED:
        return
    views, fit = BoardViews(rows(whole.boards)), whole.fit
    state = State(fit.value, fit.rotations, fit.translations, views.flat)
    pulls = np.array([pull for _, pull in views.by_view(state)]) @ np.linalg.cholesky(
        np.linalg.inv(views.information(state))
    )
    for start in np.linalg.svd(pulls / np.linalg.norm(pulls, axis=1)[:, None], full_matrices=False)[0].T[:3]:
        side = start > np.median(start)
        for _ in range(_ROUNDS):
            parts = [[own for own, at in zip(whole.boards, side, strict=True) if at == one] for one in (0, 1)]
            cameras = [own for own in map(calibrated, parts) if own and len(own.boards) >= _FEWEST_UNNAMED]
            if len(cameras) < 2:
                break
            yield parts
            posed = (views.adjust(state._replace(intrinsics=own.fit.value), free=False)[0] for own in cameras)
            first, second = (
                np.bincount(views.view, np.sum(views.residuals(own) ** 2, axis=1)) for own in posed
            )
            if np.array_equal(side, side := second < first):
                break
