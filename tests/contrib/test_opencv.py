import numpy as np
import pytest
from harness import one, run_study

import snellen

pytest.importorskip("cv2")


@pytest.mark.parametrize(
    ("algorithm", "bias"), [("opencv-sift", 0.25), ("opencv-sift,enable_precise_upscale=true", 0)]
)
def test_sift_shows_its_quarter_pixel_bias_unless_upscaled_precisely(algorithm, bias):
    results = run_study(algorithm, "localisation", noise=[2])
    for metric in "bias_x", "bias_y":
        assert one(results.select(metric)).value == pytest.approx(bias, abs=0.01)
    assert [finding.code for finding in results.findings] == (["constant-offset"] if bias else [])


def test_harris_gives_column_then_row():
    image = np.zeros((40, 60), np.uint8)
    harris = snellen.load("opencv-harris")
    assert len(harris.detect(image)) == 0
    image[10:, 30:] = 200
    assert harris.detect(image).xy.tolist() == [[30, 10]]
