import numpy as np
import pytest
from harness import one, run_study
from scipy import ndimage

from snellen import data
from snellen_plugins.detectors.canny import Canny


def reference(image, sigma, low, high):
    smooth = ndimage.gaussian_filter(
        image.astype(float), sigma, mode="nearest", radius=int(np.ceil(3 * sigma))
    )
    stencil = np.outer([1, 4, 1], [-1, 0, 1]) / 12
    gx, gy = (ndimage.correlate(smooth, s, mode="nearest") for s in (stencil, stencil.T))
    size = np.hypot(gx, gy)
    peaks = [(size > np.roll(size, 1, axis)) & (size >= np.roll(size, -1, axis)) for axis in (1, 0)]
    ridge = np.pad((np.where(np.abs(gx) >= np.abs(gy), *peaks) & (size > low))[1:-1, 1:-1], 1)
    return ndimage.binary_propagation(ridge & (size > high), np.ones((3, 3)), ridge)


@pytest.mark.parametrize(("sigma", "width"), [(1, 128), (2, 201), (3.3, 67)])
def test_the_map_is_that_of_a_plain_implementation(sigma, width):
    image = np.float32(data.photographs().load("astronaut.png", (150, 40, width, 150)).pixels / 255)
    canny, expected = Canny(sigma, 0.004, 0.03), reference(image, sigma, 0.004, 0.03)
    assert (canny.edge_map(image) != expected).sum() <= 0.002 * expected.sum()
    assert len(canny.detect(image)) == canny.edge_map(image).sum() > 300


def test_a_disc_is_traced_between_pixels_with_normals_from_dark_to_bright():
    y, x = np.mgrid[:140, :160]
    found = Canny(1).detect(np.tanh(np.hypot(x - 80.3, y - 70.6) - 50))
    outward = found.xy - (80.3, 70.6)
    assert np.hypot(*outward.T) == pytest.approx(50, abs=0.04)
    assert np.cos(found.orientation - np.arctan2(*outward.T[::-1])).min() > 0.999


def test_both_stated_errors_are_supported():
    verdicts = run_study("canny", "honesty").verdicts
    assert {v.claim: v.verdict for v in verdicts} == dict.fromkeys(
        ["covariance", "orientation_variance"], "supported"
    )


@pytest.mark.parametrize("name", ["opencv-canny", "skimage-canny"])
def test_the_adapters_have_the_error_of_whole_pixels(name):
    if name == "opencv-canny":
        pytest.importorskip("cv2")
    results = run_study(name, "localisation", noise=[2])
    assert 0.2 < one(results.select("rms_error")).value < 0.45
    assert one(results.select("orientation_error")).value < 0.05
    assert one(results.select("miss_rate")).value == 0
