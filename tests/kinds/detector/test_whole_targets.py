from types import SimpleNamespace

import harness
import numpy as np
import PIL.Image
import pytest
from scipy.spatial import KDTree
from simulated_boards import CAMERA, board_rows

import snellen
from snellen import data
from snellen.contracts.datasets import DataRequest
from snellen.contracts.serialisation import plain, structure
from snellen.data.layouts.folder import Folder
from snellen.kinds.detector.target import cameras, metrics, recognising
from snellen.workflows.compare.contests import Contest
from snellen_plugins.detectors import dot_centres

cv2 = pytest.importorskip("cv2")


class Undeclared:
    traits = snellen.Traits(pixels="uint8")

    def __init__(self, size=(7, 6)):
        self.size = size

    def detect(self, image):
        found, xy = cv2.findChessboardCorners(image, self.size, flags=cv2.CALIB_CB_FAST_CHECK)
        return snellen.Features(xy.reshape(-1, 2) if found else [])


def shown(name, count, tilt=0.6, shading=0.3):
    rng, target = np.random.default_rng(0), data.flat_target(name)
    lens = data.draw_lens(rng)
    for _ in range(count):
        view = data.TargetView.draw(target, lens, rng, tilt)
        yield data.add_noise(view.render(data.Optics.draw(rng), rng, shading), 2, rng).pixels, view.xy


def opened(folder, **settings):
    return Folder().open(DataRequest(folder, snellen.Settings(group_by=".*", **settings)))


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boards")
    for i, (pixels, _) in enumerate(shown("chessboard 5x4", 4)):
        PIL.Image.fromarray(pixels).save(folder / f"left{i}.png")
    PIL.Image.fromarray(pixels // 64 + 100).save(folder / "other.png")
    return folder


def errors(name, views):
    found = [(snellen.load(name).detect(pixels), xy) for pixels, xy in views]
    gaps = [own.xy[:, None] - xy for own, xy in found]
    return np.vstack([g[np.arange(len(g)), (g**2).sum(axis=2).argmin(axis=1)] for g in gaps]), found


@pytest.mark.parametrize("name", ["chessboard", "chessboard-sb", "circles", "aruco", "charuco"])
def test_each_adapter_finds_all_of_its_drawn_target(name):
    target = snellen.load(f"opencv-{name}").traits.target
    left, ((found, xy),) = errors(f"opencv-{name}", shown(target, 1, 0.3))
    assert sorted(found.ids) == list(range(len(xy))) and np.abs(left).max() < 1
    if data.flat_target(target).in_parts:
        assert found.xy == pytest.approx(xy[found.ids], abs=1)


def test_blob_fit_places_tilted_dots_and_states_its_error():
    views = list(shown("dots 7x6", 4))
    theirs, (ours, found) = (
        errors("opencv-circles", views)[0],
        errors("blob-fit,detector=opencv-circles", views),
    )
    assert np.std(ours) < np.std(theirs) / 4
    pulls = snellen.stats.standardise(ours, np.vstack([own.covariance for own, _ in found]))
    assert np.std(pulls) == pytest.approx(1, abs=0.15)


def test_plain_blob_fit_finds_every_tilted_dot_at_its_centre():
    fit, left, covariances = snellen.load("blob-fit"), [], []
    for pixels, xy in shown("dots 7x6", 4):
        found = fit.detect(pixels / np.float32(255))
        found = found.take(KDTree(found.xy).query(xy)[1])
        left.append(found.xy - xy)
        covariances.append(found.covariance)
    assert np.abs(left).max() < 0.03
    pulls = snellen.stats.standardise(np.vstack(left), np.vstack(covariances))
    assert np.std(pulls) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("sort", ["growing", "of any size", "of any shape"])
def test_dots_that_differ_are_not_taken_for_perspective(sort):
    rng, xy = np.random.default_rng(0), 40.0 * data.flat_target("grid 7x6").xy
    radii = {
        "growing": 6 + xy[:, [0, 0]] / 30,
        "of any size": rng.uniform(6, 14, (42, 1)),
        "of any shape": rng.uniform(8, 12, (42, 2)),
    }[sort] + rng.normal(0, 0.01, (42, 2))
    assert not dot_centres.shifts_from_ellipses(xy, radii[..., None] ** 2 * np.eye(2))[0].any()


def test_no_dot_is_lost_between_two_octaves():
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:48, :48]
    discs = [
        np.hypot(x - rng.uniform(22, 26), y - rng.uniform(22, 26)) - rng.uniform(7.3, 7.9) for _ in range(100)
    ]
    image = np.clip(np.hstack(discs) / 2 + 0.5, 0.2, 0.8) + rng.normal(0, 0.008, (48, 4800))
    found = snellen.load("blob-fit").detect(image)
    assert np.count_nonzero(np.abs(found.xy % 48 - 24).max(axis=1) < 2.1) == 100


def test_the_study_can_stop_anywhere_and_gives_pose_and_calibration():
    sheet, _ = harness.check_kit_rules("corner-fit,detector=opencv-aruco", "target")
    usual = {row.metric: row.value for row in sheet.measurements if row.condition == {"scenes": "drawn"}}
    assert usual["target_rate"] == 1 and usual["rms_error"] < 0.1
    assert usual["rotation_error"] < 0.002 and usual["focal_error"] < 3
    assert next(row.value for row in sheet.measurements if row.condition.get("distance") == 6) < 0.5


def test_photographs_give_the_share_found_and_the_reprojection_error(photographs):
    name = "corner-fit,detector=(opencv-chessboard,columns=5,rows=4,fast_check=true)"
    sheet = harness.run_study(name, "target", data=opened(photographs, only="left*"), real_only=True)
    figures = {row.metric: row.value for row in sheet.measurements}
    assert figures["target_rate"] == 1 and figures["reprojection_error"] < 0.02
    assert {row.source for row in sheet.measurements} == {"yours"}
    with pytest.raises(snellen.UsageError, match="matches none of the 5"):
        opened(photographs, only="right*")


@pytest.mark.parametrize("study", ["localisation", "detection", "honesty", "repeatability"])
def test_a_finder_is_not_scored_on_lone_corners(study):
    with pytest.raises(snellen.Skip, match="target"):
        harness.run_study("opencv-chessboard", study)


@pytest.mark.parametrize(
    ("change", "codes"),
    [(np.asarray, []), (np.fliplr, ["axes-swapped"]), (lambda xy: xy + 0.5, ["constant-offset"])],
)
def test_a_finder_is_diagnosed_on_its_target(change, codes):
    class Declared(Undeclared):
        traits = snellen.Traits(pixels="uint8", target="chessboard 7x6")

        def detect(self, image):
            return snellen.Features(change(super().detect(image).xy))

    assert [finding.code for finding in harness.run_study(Declared, "diagnosis").findings] == codes


def inferred(detector, images=None):
    context = snellen.Context(
        snellen.Subject("", "detector", detector.traits), snellen.Settings(effort="quick"), images
    )
    trial = SimpleNamespace(
        context=context, detect=lambda image: detector.detect(image.convert(detector.traits))
    )
    return recognising.inferred_traits(trial)


def test_a_finder_that_declares_nothing_is_recognised(photographs):
    assert inferred(Undeclared()) == {"target": "chessboard 7x6"}
    assert inferred(Undeclared((5, 4)), opened(photographs)) == {"target": "chessboard 5x4"}
    assert inferred(snellen.load("opencv-harris"), opened(photographs)) == {}


def test_a_fault_that_keeps_a_finder_from_being_recognised_is_reported(tmp_path):
    (tmp_path / "bare.py").write_text("def find(image):\n    return 'corners'\n")
    results = snellen.characterise(
        f"{tmp_path / 'bare.py'}:find", kind="detector", study="target", effort="quick", beside="none", jobs=1
    )
    (failure,) = results.failures
    assert "returned str" in failure.message


@pytest.mark.parametrize(
    ("names", "offset", "sizes"), [("ab", 15, [6, 6]), ("aa", 15, [6, 6]), ("ab", 0, [12])]
)
def test_two_cameras_are_calibrated_apart(names, offset, sizes):
    rng, boards = np.random.default_rng(0), []
    for name, camera in zip(names, (CAMERA, CAMERA + offset * np.eye(9)[2]), strict=True):
        for points in board_rows(rng, 6, 0.05, camera=camera)[:, 1:].reshape(6, -1, 4):
            boards.append(cameras.Board("", f"{name}{len(boards)}.png", (640, 480), points))
    found = cameras.by_camera(boards)
    assert [len(own.boards) for own in found] == sizes
    assert all(own.fit.sigma < 0.056 for own in found)


def test_giving_up_on_hard_boards_does_not_win():
    scenes, squares = list("abcdefghij"), np.array([1, 1.1, 0.9, 1, 1.2, 1, 9, 9, 9, 9]) / 100
    thorough = metrics.REPROJECTION_ERROR.over(scenes, squares)
    choosy = metrics.REPROJECTION_ERROR.over(scenes, np.where(squares < 0.05, 1.5 * squares + 1e-3, np.nan))
    thorough, choosy = (structure(plain(row), snellen.Measurement) for row in (thorough, choosy))
    contest = Contest.of(thorough, choosy, metrics.REPROJECTION_ERROR)
    assert choosy.value < thorough.value
    assert contest.n == 6 and contest.p_ahead(1) < 0.01
