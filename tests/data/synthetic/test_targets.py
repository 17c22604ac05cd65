import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

from snellen import UsageError, data


def test_a_drawn_dot_has_its_centroid_and_its_area_where_they_belong():
    target, lens = data.flat_target("dots 3x2 0.3"), np.array([600, 600, 320, 240, 0, 0, 0, 0, 0])
    view = data.TargetView.draw(target, lens, rng := np.random.default_rng(0), tilt=0)
    ink = 0.8 * 255 - view.render(data.Optics(), rng).pixels.astype(float)
    radius = 0.15 * np.hypot(*(view.xy[1] - view.xy[0]))
    for xy in view.xy:
        x, y = corner = xy.astype(int) - 30
        patch = ink[y : y + 61, x : x + 61]
        assert ndimage.center_of_mass(patch)[::-1] + corner == pytest.approx(xy, abs=0.003)
        assert patch.sum() / (0.65 * 255) == pytest.approx(np.pi * radius**2, rel=0.01)


def test_any_picture_with_a_table_of_points_is_a_target(tmp_path):
    PIL.Image.fromarray(np.uint8(255 * np.eye(20))).save(tmp_path / "card.png")
    (tmp_path / "card.CSV").write_text("X;Y\n1,5;2\n3;4\n5;9\n7;1\n")
    target = data.flat_target(str(tmp_path / "card.png"))
    assert target.xy[0].tolist() == [1.5, 2] and np.array_equal(target.picture, np.eye(20))


@pytest.mark.parametrize(
    ("name", "cause"), [("chesboard 9x6", "chessboard"), ("dots 1x6", "from 2"), ("9 by 6", "neither")]
)
def test_a_wrong_name_is_refused(name, cause):
    with pytest.raises(UsageError, match=cause):
        data.flat_target(name)
