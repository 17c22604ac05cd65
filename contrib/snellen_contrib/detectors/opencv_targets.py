"""OpenCV's finders of whole targets: chessboards, grids of dots, and boards of markers."""

import cv2
import numpy as np

from snellen import Array, Features, Traits, data

_SUBPIX = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.001)


def _traits(target: str, finds: str = "corners", window: int | None = None) -> Traits:
    data.flat_target(target)  # which refuses one that cannot be
    return Traits(finds=finds, pixels="uint8", target=target, window=window, smallest_image=32)  # type: ignore[arg-type]


def _whole(found: bool, xy: Array) -> Features:
    return Features(xy.reshape(-1, 2), ids=np.arange(xy.size // 2)) if found else Features([])


def _pattern(columns: int, rows: int) -> tuple[int, int]:
    if min(columns, rows) < 3:
        raise ValueError("columns and rows count the inner corners, and must be 3 or more")
    return columns, rows


class Chessboard:
    """``cv2.findChessboardCorners``, then ``cv2.cornerSubPix``.

    Args:
        columns, rows: The inner corners across and down, which are one fewer than the squares.
        window: The side of the refinement's window: twice OpenCV's half-width, plus 1. 0 leaves that step out.
        fast_check: Whether to give up at once on an image that seems to have no board.
    """

    def __init__(self, columns: int = 9, rows: int = 6, window: int = 11, fast_check: bool = False) -> None:
        if window and not (3 <= window <= 27 and window % 2 == 1):
            raise ValueError("window must be 0, or odd and from 3 to 27")
        self._size, self._half = _pattern(columns, rows), window // 2
        self._flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE
        self._flags |= cv2.CALIB_CB_FAST_CHECK * fast_check
        self.traits = _traits(f"chessboard {columns}x{rows}", window=window or None)

    def detect(self, image: Array) -> Features:
        found, xy = cv2.findChessboardCorners(image, self._size, flags=self._flags)
        if found and self._half:
            xy = cv2.cornerSubPix(image, xy, (self._half, self._half), (-1, -1), _SUBPIX)
        return _whole(found, xy)


class SectorChessboard:
    """``cv2.findChessboardCornersSB``, which places its corners between pixels by itself.

    Args:
        columns, rows: The inner corners across and down, which are one fewer than the squares.
        exhaustive, accuracy: OpenCV's flags of those names: a longer search, and an enlarged image.
    """

    def __init__(
        self, columns: int = 9, rows: int = 6, exhaustive: bool = False, accuracy: bool = False
    ) -> None:
        self._size = _pattern(columns, rows)
        self._flags = cv2.CALIB_CB_EXHAUSTIVE * exhaustive | cv2.CALIB_CB_ACCURACY * accuracy
        self.traits = _traits(f"chessboard {columns}x{rows}")

    def detect(self, image: Array) -> Features:
        return _whole(*cv2.findChessboardCornersSB(image, self._size, flags=self._flags))


class Circles:
    """``cv2.findCirclesGrid``, on dark dots.

    Args:
        columns, rows: The dots in a row, and the rows.
        staggered: Whether every other row is shifted, as in OpenCV's asymmetric grid of 4×11.
        clustering: OpenCV's flag of that name, which bears more tilt and less clutter.
        largest: The area of the largest dot, in pixels.
    """

    def __init__(
        self,
        columns: int = 7,
        rows: int = 6,
        staggered: bool = False,
        clustering: bool = False,
        largest: float = 5000.0,
    ) -> None:
        self._size, blobs = (columns, rows), cv2.SimpleBlobDetector.Params()
        if not largest > blobs.minArea:
            raise ValueError(f"largest must be over {blobs.minArea:g}")
        blobs.maxArea = largest
        self._blobs = cv2.SimpleBlobDetector.create(blobs)
        self._flags = cv2.CALIB_CB_ASYMMETRIC_GRID if staggered else cv2.CALIB_CB_SYMMETRIC_GRID
        self._flags |= cv2.CALIB_CB_CLUSTERING * clustering
        self.traits = _traits(f"{'staggered-' * staggered}dots {columns}x{rows}", "blobs")

    def detect(self, image: Array) -> Features:
        return _whole(*cv2.findCirclesGrid(image, self._size, flags=self._flags, blobDetector=self._blobs))


class Aruco:
    """``cv2.aruco.ArucoDetector``: the four corners of each marker of a grid board, numbered from 0.

    Args:
        columns, rows: The markers across and down.
        gap: That between two markers, over a marker's side.
        dictionary: The name of one of OpenCV's, such as ``6X6_250`` or ``APRILTAG_36h11``.
        refinement: OpenCV's ``none``, ``subpix``, ``contour`` or ``apriltag``.
    """

    def __init__(
        self,
        columns: int = 4,
        rows: int = 3,
        gap: float = 0.25,
        dictionary: str = "4X4_50",
        refinement: str = "subpix",
    ) -> None:
        if not 0.02 <= gap < 1 or refinement not in ("none", "subpix", "contour", "apriltag"):
            raise ValueError(
                "gap must be from 0.02 to under 1, and refinement none, subpix, contour or apriltag"
            )
        self._count, choices = columns * rows, cv2.aruco.DetectorParameters()
        choices.cornerRefinementMethod = getattr(cv2.aruco, f"CORNER_REFINE_{refinement.upper()}")
        self._detector = cv2.aruco.ArucoDetector(data.marker_dictionary(dictionary, self._count), choices)
        self.traits = _traits(f"aruco {columns}x{rows} {gap:g} {dictionary}")

    def detect(self, image: Array) -> Features:
        corners, markers, _ = self._detector.detectMarkers(image)
        if markers is None:
            return Features([])
        ids = (4 * markers.reshape(-1, 1) + np.arange(4)).ravel()
        return Features(np.reshape(corners, (-1, 2)), ids=ids).take(np.flatnonzero(ids < 4 * self._count))


class Charuco:
    """``cv2.aruco.CharucoDetector``: the inner corners of a chessboard whose white squares hold markers.

    Args:
        columns, rows: The squares across and down.
        marker: A marker's side over a square's.
        dictionary: The name of one of OpenCV's, such as ``6X6_250``.
    """

    def __init__(
        self,
        columns: int = 7,
        rows: int = 5,
        marker: float = 0.75,
        dictionary: str = "4X4_50",
    ) -> None:
        if not 0.2 <= marker <= 0.95:
            raise ValueError("marker must be from 0.2 to 0.95")
        self.traits = _traits(f"charuco {columns}x{rows} {marker:g} {dictionary}")
        markers = data.marker_dictionary(dictionary, columns * rows // 2)
        self._detector = cv2.aruco.CharucoDetector(
            cv2.aruco.CharucoBoard((columns, rows), 1.0, marker, markers)
        )

    def detect(self, image: Array) -> Features:
        xy, ids, *_ = self._detector.detectBoard(image)
        return Features([]) if ids is None else Features(xy.reshape(-1, 2), ids=ids.ravel())
