import functools

import numpy as np
import PIL.Image
import posed_files
import pytest
from posed_files import pose_matrix, scene, words
from scipy.spatial.transform import Rotation

from snellen import Settings, UsageError
from snellen.contracts.datasets import DataRequest
from snellen.data.imaging.resizing import Sizing
from snellen.data.layouts.posed.colmap import Colmap
from snellen.data.layouts.posed.pose_list import PoseList
from snellen.data.layouts.posed.strecha import Strecha


def opened(path, **settings):
    (layout,) = (own for own in (PoseList(), Colmap(), Strecha()) if own.recognises(path))
    return layout.open(DataRequest(path, Settings(**settings)))


def assert_true(images, shrink=1):
    (pair,), truth = images.posed, scene()[2]
    assert pose_matrix(pair.cameras) == pytest.approx(pose_matrix(truth), abs=1e-9)
    rays = np.array([[0, 0], [0.3, -0.2]])
    for lens in pair.cameras.a, pair.cameras.b:
        assert lens.pixels(rays) == pytest.approx((truth.a.pixels(rays) + 0.5) / shrink - 0.5)


@pytest.mark.parametrize("shrink", [1, 2])
@pytest.mark.parametrize(
    "write",
    [
        functools.partial(posed_files.write_colmap, binary=True),
        functools.partial(posed_files.write_colmap, binary=False),
        posed_files.write_views,
        posed_files.write_strecha,
    ],
)
def test_cameras_that_state_their_size_fit_their_images(tmp_path, write, shrink):
    assert_true(opened(write(tmp_path, shrink=shrink)), shrink)


def write_line(folder, *pose, turns="", shrink=1):
    posed_files.write_images(folder, shrink=shrink)
    matrix = scene()[2].a.matrix
    (folder / "pairs.txt").write_text(
        f"a.png\tb.png {turns} {words(matrix, matrix, *pose)}\r\n\r\n", "utf-8-sig"
    )
    return folder


def test_the_three_forms_of_a_list_agree(tmp_path):
    truth = scene()[2]
    assert_true(opened(write_line(tmp_path, pose_matrix(truth), turns="0 0")))
    assert_true(opened(write_line(tmp_path, pose_matrix(truth)) / "pairs.txt"))
    assert_true(opened(write_line(tmp_path, truth.rotation, truth.translation)))


def test_a_list_for_larger_images_is_refused_until_the_scale_is_given(tmp_path):
    write_line(tmp_path, pose_matrix(scene()[2]), shrink=2)
    with pytest.raises(UsageError, match="for roughly 384×288"):
        opened(tmp_path)
    assert_true(opened(tmp_path, options={"camera_scale": 2}), 2)
    assert_true(opened(tmp_path, options={"camera_size": "384x288"}), 2)


@pytest.mark.parametrize("size", [(346, 259), (320, 288)])
def test_a_slight_resizing_or_a_stretch_is_told_from_a_crop_by_the_pixels(tmp_path, size):
    write_line(tmp_path, pose_matrix(scene()[2]))
    images = {path: PIL.Image.fromarray(view.pixels) for path, view in zip("ab", scene(), strict=False)}
    for name, image in images.items():
        image.crop((0, 0, *size)).save(tmp_path / f"{name}.png")
    assert_true(opened(tmp_path))
    for name, image in images.items():
        image.resize(size).save(tmp_path / f"{name}.png")
    with pytest.raises(UsageError, match="camera_size"):
        opened(tmp_path)
    (pair,) = opened(tmp_path, options={"camera_size": "384x288"}).posed
    assert pair.cameras.a.rays(np.array([size]) - 0.5) == pytest.approx(
        scene()[2].a.rays(np.array([[383.5, 287.5]]))
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (np.linalg.inv, "their inverses fit"),
        (np.transpose, "row by row"),
        (lambda pose: np.diag([1, -1, -1, 1]) @ pose @ np.diag([1, -1, -1, 1]), "OpenGL"),
        (lambda pose: pose * [2, 1, 1, 1], "not a rotation"),
        (lambda pose: pose.ravel()[1:], "line 1 has 35 entries"),
    ],
)
def test_a_pose_in_another_convention_is_refused(tmp_path, spoil, cause):
    with pytest.raises(UsageError, match=cause):
        opened(write_line(tmp_path, spoil(pose_matrix(scene()[2]))))


@pytest.mark.parametrize("turns", range(4))
def test_a_lens_follows_its_image_through_a_crop_a_resizing_and_a_turn(tmp_path, turns):
    write_line(tmp_path, pose_matrix(scene()[2]), turns=f"{turns} 0")
    spot = np.zeros((288, 384), np.uint8)
    spot[96:105, 146:155] = 255
    PIL.Image.fromarray(spot).save(tmp_path / "a.png")
    images, sized = opened(tmp_path, roi=(20, 10, 300, 200)), Sizing(long=450)
    (pair,) = images.posed
    pixels = images.show(pair.first, sized=sized).pixels
    centre = np.average(np.indices(pixels.shape).reshape(2, -1), axis=1, weights=pixels.ravel())[::-1]
    ray = scene()[2].a.rays(np.array([[150, 100]]))
    assert images.truth(pair, sized).a.pixels(ray)[0] == pytest.approx(centre, abs=0.02)


def test_colmap_describes_the_pixels_as_stored_whatever_the_exif_tag(tmp_path):
    posed_files.write_colmap(tmp_path, binary=False)
    tags = PIL.Image.Exif()
    tags[274] = 6  # to be turned clockwise
    PIL.Image.fromarray(scene()[0].pixels).save(tmp_path / "images" / "a.png", exif=tags)
    (pair,) = opened(tmp_path).posed
    assert pair.cameras.a.rays(np.array([[287, 0]])) == pytest.approx(scene()[2].a.rays(np.zeros((1, 2))))


def test_a_listed_image_that_colmap_did_not_place_is_left_out_but_a_mistyped_one_is_refused(tmp_path):
    posed_files.write_colmap(tmp_path, binary=True)
    (tmp_path / "pairs.txt").write_text("a.png b.png\na.png c.png\n")
    with pytest.raises(UsageError, match=r"no camera is given for c\.png"):
        opened(tmp_path)
    PIL.Image.fromarray(scene(1)[0].pixels).save(tmp_path / "images" / "c.png")
    assert_true(images := opened(tmp_path))
    assert any("did not place an image: 1" in note for note in images.notes)


def test_a_damaged_model_a_missing_image_and_a_cropped_one_are_named(tmp_path):
    posed_files.write_colmap(tmp_path, binary=True)
    PIL.Image.fromarray(scene()[0].pixels[:200]).save(tmp_path / "images" / "a.png")
    with pytest.raises(UsageError, match="other proportions"):
        opened(tmp_path)
    (tmp_path / "images" / "a.png").unlink()
    with pytest.raises(UsageError, match=r"missing: 1 of 2, such as a\.png"):
        opened(tmp_path / "sparse" / "0")
    model = tmp_path / "sparse" / "0" / "images.bin"
    model.write_bytes(model.read_bytes()[:-30])
    with pytest.raises(UsageError, match="cut short"):
        opened(tmp_path)


def test_strechas_cameras_give_the_pairs_of_its_list(public_data):
    folder = public_data / "strecha" / "Herz-Jesus-P8"
    listed = (line.split() for line in (folder.parent / "pairs.txt").read_text().splitlines())
    rows = np.array([own[4:] for own in listed if own[0].startswith(folder.name)], float)
    read = [
        np.r_[c.a.matrix.flat, c.b.matrix.flat, pose_matrix(c).flat]
        for p in opened(folder).posed
        for c in [p.cameras]
    ]
    assert np.sort(read, axis=0) == pytest.approx(np.sort(rows, axis=0), abs=1e-5)


def test_the_poses_of_other_images_are_refused(tmp_path):
    posed_files.write_list(tmp_path, 2)
    assert list(opened(tmp_path).scenes) == ["s0", "s1"]
    matrix, upwards = scene()[2].a.matrix, [0, 1, 0]
    lines = (
        f"s{n}/a.png s{n}/b.png {words(matrix, matrix, Rotation.from_rotvec([0, 0.3, 0]).as_matrix(), upwards)}"
        for n in (0, 1)
    )
    (tmp_path / "pairs.txt").write_text("\n".join(lines))
    with pytest.raises(UsageError, match="cannot be right"):
        opened(tmp_path)


def test_views_that_lead_from_the_camera_to_the_world_are_refused(tmp_path):
    path, views = posed_files.write_views(tmp_path) / "views.txt", posed_files.views()
    camera = path.read_text().splitlines()[0].split()[13:]
    path.write_text("\n".join(words(name, turn.T, -turn.T @ shift, camera) for name, turn, shift in views))
    with pytest.raises(UsageError, match="each view's pose is inverted"):
        opened(tmp_path)
