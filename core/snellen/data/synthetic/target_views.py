"""A flat target as a camera sees it: under a pose, through a distorting lens, in uneven light."""

import math

import attrs
import numpy as np
from attrs import frozen
from scipy import fft
from scipy.spatial.transform import Rotation

from snellen.contracts.arrays import Array
from snellen.contracts.image import Image
from snellen.contracts.kernels import kernel
from snellen.data.imaging.geometry import inside
from snellen.data.synthetic.optics import Optics
from snellen.data.synthetic.scenes import light
from snellen.data.synthetic.targets import Target
from snellen.stats.cameras.board_calibration import project_points

TARGET_FRAME = (640, 480)
# Each pixel weighs the picture by a Gaussian this wide, in pixels, which keeps aliasing under 0.003 px.
_FOOTPRINT = 0.5
LEAST_TARGET_BLUR = 0.6  # px: the footprint, and the least of the optics
_INK, _PAPER, _WALL = 0.15, 0.8, 0.5  # of full scale
_FILL = 0.9  # the picture's diagonal over the frame's height, at the nearest
_MARGIN = 0.04  # of the frame's height, which a camera's further distortion may use up


@frozen(eq=False)
class TargetView:
    """A target before a camera.

    Attributes:
        target: The :class:`Target` that it shows.
        intrinsics: OpenCV's fx, fy, cx, cy, k1, k2, p1, p2 and k3. Only k1 and k2 distort.
        rotation, translation: From the picture's pixels to the camera's frame.
        size: The frame's width and height.
    """

    target: Target
    intrinsics: Array
    rotation: Array
    translation: Array
    size: tuple[int, int] = TARGET_FRAME

    @classmethod
    def draw(
        cls,
        target: Target,
        intrinsics: Array,
        rng: np.random.Generator,
        tilt: float,
        distance: float = 1.0,
        size: tuple[int, int] = TARGET_FRAME,
    ) -> "TargetView":
        """At a random place and turn with all of it in view, and tilted by ``tilt`` radians about a random axis.

        ``distance`` is a multiple of that at which it nearly fills the frame's height.
        """
        assert target.picture is not None
        extent = np.array(target.picture.shape[::-1], float)
        axis, turn = rng.uniform(0, math.tau, 2)
        tilted = Rotation.from_rotvec(tilt * np.array([math.cos(axis), math.sin(axis), 0]))
        rotation = (tilted * Rotation.from_rotvec([0, 0, turn])).as_matrix()
        depth = distance * intrinsics[0] * math.hypot(*extent) / (_FILL * size[1])
        aside = rng.uniform(-0.3, 0.3, 2) * size / intrinsics[0]
        corners, margin = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * extent - 0.5, _MARGIN * size[1]
        while True:
            centre = depth * np.append(aside, 1)
            view = cls(target, intrinsics, rotation, centre - rotation[:, :2] @ (extent - 1) / 2, size)
            if inside(view.project(corners) - margin, (size[0] - 2 * margin, size[1] - 2 * margin)).all():  # type: ignore[arg-type]
                return view
            aside, depth = 0.8 * aside, 1.01 * depth

    def project(self, places: Array) -> Array:
        """Where (N, 2) places on the picture lie in the frame."""
        return project_points(self.intrinsics, places @ self.rotation[:, :2].T + self.translation)

    @property
    def xy(self) -> Array:
        """The target's points in the frame. A dot's is its centre's image, which is not its ellipse's centre."""
        return self.project(self.target.xy)

    def render(
        self, optics: Optics, rng: np.random.Generator, shading: float = 0.0, white: int = 255
    ) -> Image:
        """Free of noise, in fractional counts. The blur is at least ``LEAST_TARGET_BLUR``.

        ``shading`` is the most by which the light changes from the centre to a corner, as a fraction.
        """
        assert self.target.picture is not None
        back = np.linalg.inv(np.column_stack([self.rotation[:, :2], self.translation]))
        picture = (_INK - _WALL + (_PAPER - _INK) * self.target.picture).astype(np.float32)
        sharp = _sample(picture, _places(back, self.intrinsics, *self.size))
        rest = attrs.evolve(optics, blur=math.sqrt(max(optics.blur, LEAST_TARGET_BLUR) ** 2 - _FOOTPRINT**2))
        u, v = math.tau * fft.rfftfreq(self.size[0]), math.tau * fft.fftfreq(self.size[1])[:, None]
        blurred = fft.irfft2(fft.rfft2(sharp) * rest.transfer(u.astype("f"), v.astype("f")), sharp.shape)
        return Image(((_WALL + blurred) * (white * light(sharp.shape, shading, rng))).astype("f"), white)


def draw_lens(rng: np.random.Generator, size: tuple[int, int] = TARGET_FRAME) -> Array:
    """The intrinsics of a lens that sees about 55° across, with a barrel's distortion of up to 7% in the corners.

    Args:
        rng: Decides the lens.
        size: The frame's (width, height), in pixels.

    Returns:
        (9,) OpenCV's fx, fy, cx, cy, k1, k2, p1, p2 and k3.
    """
    focal, centre = size[0] * rng.uniform(0.9, 1.05), np.multiply(size, rng.uniform(0.48, 0.52, 2))
    return np.array([focal, focal, *centre, rng.uniform(-0.15, 0), rng.uniform(0, 0.05), 0, 0, 0])


@kernel
def _places(back: Array, intrinsics: Array, width: int, height: int) -> Array:
    """(2, height + 2, width + 2) the place on the picture of each pixel, and of a border; NaN beyond the horizon."""
    places = np.full((2, height + 2, width + 2), np.nan)
    fx, fy, cx, cy, k1, k2 = intrinsics[:6]
    for row in range(height + 2):
        shrink = 1.0  # undistorted over distorted radius, which Newton's method carries along the row
        for column in range(width + 2):
            x, y = (column - 1 - cx) / fx, (row - 1 - cy) / fy
            for _ in range(1 if column else 6):
                r2 = (x * x + y * y) * shrink * shrink
                shrink -= (shrink * (1 + r2 * (k1 + r2 * k2)) - 1) / (1 + r2 * (3 * k1 + 5 * r2 * k2))
            w = shrink * (back[2, 0] * x + back[2, 1] * y) + back[2, 2]
            for axis in range(2 if w > 0 else 0):
                places[axis, row, column] = (
                    shrink * (back[axis, 0] * x + back[axis, 1] * y) + back[axis, 2]
                ) / w
    return places


@kernel
def _sample(picture: Array, places: Array) -> Array:
    """The picture's squares, each weighed by its exact share of each pixel's footprint. Around it is 0."""
    out = np.zeros((places.shape[1] - 2, places.shape[2] - 2), np.float32)
    shares, spans = np.empty((2, max(picture.shape))), np.empty((2, 2), np.int64)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            for axis in range(2):
                at, count = places[axis, row + 1, column + 1], picture.shape[1 - axis]
                across = places[axis, row + 1, column + 2] - places[axis, row + 1, column]
                down = places[axis, row + 2, column + 1] - places[axis, row, column + 1]
                sigma = _FOOTPRINT * math.sqrt(across * across + down * down) / 2
                if not (at + 4 * sigma > -0.5 and at - 4 * sigma < count - 0.5 and sigma < count):
                    break
                first, last = max(round(at - 4 * sigma), 0), min(round(at + 4 * sigma), count - 1)
                spans[axis, 0], spans[axis, 1], scale = first, last + 1, 1 / (sigma * math.sqrt(2))
                below = -1.0 if first else math.erf((-0.5 - at) * scale)
                for k in range(first, last + 1):
                    above = 1.0 if k == last < count - 1 else math.erf((k + 0.5 - at) * scale)
                    shares[axis, k], below = (above - below) / 2, above
            else:
                total = 0.0
                for j in range(spans[1, 0], spans[1, 1]):
                    for i in range(spans[0, 0], spans[0, 1]):
                        total += shares[1, j] * shares[0, i] * picture[j, i]
                out[row, column] = total
    return out
