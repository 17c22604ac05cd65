import numpy as np
import pytest

from snellen.stats.cameras.lens import Lens

K = np.array([[500, 0, 320], [0, 480, 240], [0, 0, 1.0]])
RAYS = np.random.default_rng(0).uniform(-0.6, 0.6, (50, 2))
LENSES = [
    Lens(K, (-0.2,)),
    Lens(K, (-0.25, 0.08, 0.002, -0.003, 0.01, 0.02, -0.01, 0.005)),
    Lens(K, (0.05, -0.02, 0.01, 0.003), fisheye=True),
]


@pytest.mark.parametrize("lens", LENSES)
def test_a_lens_projects_as_opencv_does(lens):
    cv2 = pytest.importorskip("cv2")
    points, zero = np.column_stack([RAYS, np.ones(len(RAYS))])[None], np.zeros(3)
    project, count = (cv2.fisheye.projectPoints, 4) if lens.fisheye else (cv2.projectPoints, 8)
    theirs = project(points, zero, zero, K, np.pad(lens.distortion, (0, count - len(lens.distortion))))[0]
    assert lens.pixels(RAYS) == pytest.approx(theirs.reshape(-1, 2))


@pytest.mark.parametrize("lens", LENSES)
def test_rays_undo_pixels_and_carry_their_covariances(lens):
    pixels, step = lens.pixels(RAYS), np.array([0.003, 0.004])
    assert lens.rays(pixels) == pytest.approx(RAYS, abs=1e-8)
    moved = lens.rays(pixels + step) - RAYS
    stated = lens.covariances(RAYS, np.tile(np.outer(step, step), (len(RAYS), 1, 1)))
    assert stated == pytest.approx(moved[:, :, None] * moved[:, None], rel=1e-2)


def test_a_pixel_that_no_ray_reaches_has_none():
    assert np.isnan(LENSES[0].rays(np.array([[1000.0, 240]]))).all()
