import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from snellen_plugins.detectors.harris import Harris


def reference(image, sigma, shi_tomasi):
    """Positions and scores, strongest first, from the textbook's stages."""
    dy, dx = (ndimage.sobel(image.astype(float), axis, mode="nearest") / 8 for axis in (0, 1))
    radius = max(1, round(2.4 * sigma))
    a, b, c = (
        ndimage.gaussian_filter(p, sigma, mode="nearest", radius=radius) for p in (dx * dx, dx * dy, dy * dy)
    )
    r = (a + c - np.hypot(a - c, 2 * b)) / 2 if shi_tomasi else a * c - b * b - 0.04 * (a + c) ** 2
    power = 2 if shi_tomasi else 4
    y, x = np.argwhere(((r == ndimage.maximum_filter(r, 3)) & (r > 0.004**power))[1:-1, 1:-1]).T + 1

    def vertex(before, after):
        return (after - before) / (2 * (2 * r[y, x] - before - after))

    xy = np.column_stack([x + vertex(r[y, x - 1], r[y, x + 1]), y + vertex(r[y - 1, x], r[y + 1, x])])
    order = np.argsort(-r[y, x])
    return xy[order], r[y, x][order] ** (1 / power)


@given(st.integers(3, 70), st.integers(3, 140), st.sampled_from([0.5, 1, 1.5, 2.5, 8]), st.booleans())
def test_it_matches_the_plain_reference(height, width, sigma, shi_tomasi):
    image = np.random.default_rng(height * width).random((height, width), np.float32)
    found = Harris(sigma, shi_tomasi=shi_tomasi, max_points=10**6).detect(image)
    xy, score = reference(image, sigma, shi_tomasi)
    assert found.score == pytest.approx(score, rel=1e-4)
    if len(xy):
        assert np.linalg.norm(found.xy[:, None] - xy, axis=2).min(axis=1).max() < 0.02


def test_the_strongest_are_kept_from_any_layout_of_memory():
    image = np.random.default_rng(0).integers(0, 256, (80, 200), np.uint8)[:, ::2]
    image.flags.writeable = False
    assert Harris(max_points=7).detect(image).xy == pytest.approx(
        reference(image / 255, 1, False)[0][:7], abs=1e-3
    )


@pytest.mark.parametrize("shape", [(1, 1), (2, 50), (40, 30)])
def test_a_blank_image_has_no_corners(shape):
    assert len(Harris().detect(np.full(shape, 0.5))) == 0
