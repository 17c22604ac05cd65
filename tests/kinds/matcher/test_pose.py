import math
import shutil

import harness
import numpy as np
import PIL.Image
import posed_files
import pytest
from harness import one

import snellen
from snellen import Features, Matches, UsageError
from snellen.contracts.datasets import DataRequest
from snellen.data.layouts.pairs.sequences import Sequences
from snellen.data.layouts.posed.pose_list import PoseList
from snellen.kinds.matcher.estimators import POSE, Estimator, area_shares

SCENES = 3


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """Each scene's pair, and the same the other way round."""
    folder = posed_files.write_list(tmp_path_factory.mktemp("posed"), SCENES)
    with (folder / "pairs.txt").open("a") as file:
        for number in range(SCENES):
            truth = posed_files.scene(number)[2]
            back = posed_files.words(
                truth.b.matrix, truth.a.matrix, np.linalg.inv(posed_files.pose_matrix(truth))
            )
            file.write(f"s{number}/b.png s{number}/a.png 0 0 {back}\n")
    return PoseList().open(DataRequest(folder))


def exact_points(number):
    """Where each view of a scene sees 60 points in space."""
    truth, points = (
        posed_files.scene(number)[2],
        np.random.default_rng(0).uniform([-0.15, -0.15, 0.85], [0.15, 0.15, 1.15], (60, 3)),
    )
    both = points, points @ truth.rotation.T + truth.translation
    return [truth.a.pixels(own[:, :2] / own[:, 2:]) for own in both]


def oracle(shown, noise=1e-3, blind=()):
    """A detector that knows the images. A third of its points are ten times as precise, and it says so."""
    known = {posed_files.scene(n)[view].pixels.tobytes(): (n, view) for n in range(SCENES) for view in (0, 1)}

    class Oracle:
        traits = snellen.Traits(pixels="uint8")

        def detect(self, image):
            shown.append(own := known[image.tobytes()])
            if own[0] in blind:
                return Features([])
            sigma = np.where(np.arange(60) < 20, noise / 10, noise)[:, None]
            xy = exact_points(own[0])[own[1]] + sigma * (0, own[1])  # each errs by its σ
            return Features(xy, covariance=sigma[..., None] ** 2 * np.eye(2), descriptors=np.eye(60))

    return Oracle


def test_the_area_is_the_trapezoid_rule_through_the_sorted_errors():
    errors = np.r_[np.random.default_rng(0).exponential(4, 30), math.inf]
    below = np.sort(errors[errors < 5])
    shares = np.r_[np.arange(len(below) + 1), len(below)] / len(errors)
    assert area_shares(errors, 5).mean() == pytest.approx(np.trapezoid(shares, np.r_[0, below, 5]) / 5)


def test_a_scenes_threshold_owes_nothing_to_its_own_pairs():
    scores = np.repeat([[0.5, 0.9, 0.1], [0.5, 0.1, 0.9]], 4, axis=0)
    assert Estimator("", POSE, (1, 0.5, 2)).held_out([*"aaaabbbb"], scores).tolist() == [2] * 4 + [1] * 4
    assert not Estimator("", POSE, (1, 0.5, 2)).held_out([*"aaaaaaaa"], scores).any()


def test_each_image_is_shown_once_and_a_failure_counts(images):
    shown = []
    sheet, _ = harness.check_kit_rules(oracle(shown, blind=[1]), "pose", data=images, real_only=True)
    assert len(shown) == len(set(shown)) == 2 * SCENES
    area = one(sheet.select("pose_area", degrees=5))
    assert (area.value, area.n, area.source) == (pytest.approx(2 / 3, abs=0.002), SCENES, "yours")
    assert one(sheet.select("epipolar_precision", threshold=1)).scenes == {"s0": 1, "s1": 0, "s2": 1}
    assert any("over the 3 scenes, and not the 6 pairs" in note for note in sheet.sections[0].notes)


def test_stated_covariances_reach_the_estimator(images):
    def error(weighted):
        sheet = harness.run_study(oracle([], 0.2), "pose", data=images, options={"weighted": weighted})
        return np.mean([row.value for row in sheet.select("pose_error")])

    assert error(True) < error(False) / 2


def test_real_features_give_the_pose_of_drawn_scenes():
    pytest.importorskip("cv2")
    area = one(harness.run_study("opencv-sift-matcher", "pose").select("pose_area", degrees=10))
    assert (area.value > 0.7, area.source) == (True, "drawn")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"estimator": "line-fit"}, "solves neither"),
        ({"estimator": "posleib"}, "poselib"),
        ({"preset": "megadepth"}, "megadepth-1500"),
        ({"inlier_threshold": -1}, "inlier_threshold"),
    ],
)
def test_a_wrong_option_is_refused(images, options, cause):
    with pytest.raises(UsageError, match=cause):
        harness.run_study(oracle([]), "pose", data=images, options=options)


def test_a_preset_resizes_caps_the_points_and_gives_the_papers_table(images, tmp_path):
    seen = set()

    class Counting:
        def match(self, a, b):
            raise AssertionError

        def extract(self, image):
            return Features(np.indices((50, 50)).reshape(2, -1).T, scale=np.full(2500, image.shape[1]))

        def match_features(self, a, b):
            seen.add((len(a), a.scale[0]))
            return Matches([], [])

    sheet = harness.run_study(
        Counting, "pose", data=images, options={"preset": "megadepth-1500", "estimator": POSE}
    )
    assert seen == {(2048, 1600)}
    notes = " ".join(sheet.sections[0].notes)
    assert "cannot be set beside published ones" in notes
    assert "did best on these very pairs" in notes
    latex, _ = (path.read_text(encoding="utf-8") for path in sheet.export(tmp_path, "paper"))
    assert "at its best threshold on these pairs" in latex
    assert r"Method & AUC@5° & AUC@10° & AUC@20° \\" in latex
    assert "intervals over 6 images, which hold only for these scenes" in latex
    assert "0.0 {[}0.0, 45.9]" in latex  # Clopper and Pearson's bound for none of six


def test_hpatches_is_resized_split_and_fitted_by_the_chosen_estimator(tmp_path):
    (first := tmp_path / "v_wall").mkdir()
    pixels = posed_files.scene()[0].pixels
    for name, own in ("1.png", pixels[:240, :320]), ("2.png", pixels[:240, 10:330]):
        PIL.Image.fromarray(own).save(first / name)
    (first / "H_1_2").write_text("1 0 -10\n0 1 0\n0 0 1")
    for other in "i_lamp", "v_talent":
        shutil.copytree(first, tmp_path / other)
        PIL.Image.fromarray(pixels[:240, :320] // 2 + len(other)).save(tmp_path / other / "1.png")

    class TwoPixelsOff:
        def match(self, a, b):
            assert a.shape == b.shape == (480, 640)
            xy = np.random.default_rng(0).uniform(50, 400, (40, 2))
            return Matches(xy, xy - (18, 0))

    options = {"preset": "hpatches", "estimator": "skimage-ransac"}
    data = Sequences().open(DataRequest(tmp_path))
    sheet = harness.run_study(TwoPixelsOff, "geometry", data=data, options=options)
    errors = {row.condition["sequence"]: row.value for row in sheet.select("corner_error")}
    assert errors == pytest.approx({"i_lamp": 2, "v_wall": 2})
    table = {row.column: row.n for row in sheet.select("table_homography_area", threshold=3)}
    assert table == {"AUC@3px": 2, "illumination AUC@3px": 1, "viewpoint AUC@3px": 1}


@pytest.mark.parametrize("options", [{}, {"estimator": "skimage-ransac"}])
def test_homographies_give_a_papers_table_without_a_preset(tmp_path, options):
    (folder := tmp_path / "v_wall").mkdir()
    pixels = posed_files.scene()[0].pixels
    for name, own in ("1.png", pixels[:240, :320]), ("2.png", pixels[:240, 10:330]):
        PIL.Image.fromarray(own).save(folder / name)
    (folder / "H_1_2").write_text("1 0 -10\n0 1 0\n0 0 1")

    class TwoPixelsOff:
        def match(self, a, b):
            xy = np.random.default_rng(0).uniform(50, 200, (40, 2))
            return Matches(xy, xy - (8, 0))

    data = Sequences().open(DataRequest(tmp_path))
    sheet = harness.run_study(TwoPixelsOff, "geometry", data=data, options=options)
    latex, _ = (path.read_text(encoding="utf-8") for path in sheet.export(tmp_path, "paper"))
    assert r"Method & AUC@1px & AUC@3px & AUC@5px \\" in latex  # the only split is not repeated
    assert r"& 0.0 & 66.7 & 80.0 \\" in latex  # the trapezoid rule through one error of 2 px
    assert "split" not in latex and "best threshold" not in latex


@pytest.mark.parametrize("with_matches", [True, False])
def test_hlocs_files_are_scored_though_made_from_larger_images(images, tmp_path, with_matches):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "f.h5", "w") as features, h5py.File(tmp_path / "m.h5", "w") as matches:
        for number in range(SCENES):
            for name, xy, order in zip("ab", exact_points(number), (1, -1), strict=True):
                group = features.create_group(f"s{number}/{name}.png")
                group["keypoints"], group["image_size"] = 2 * xy[::order] + 0.5, (768, 576)
                group["descriptors"] = np.eye(64, 60, dtype=np.float16)[:, ::order]
            matches[f"s{number}-a.png/s{number}-b.png/matches0"] = np.r_[-1, np.arange(59)[::-1]]
    name = (
        f"stored-matches,features={tmp_path.as_posix()}/f.h5"
        + f",matches={tmp_path.as_posix()}/m.h5" * with_matches
    )
    sheet = harness.run_study(name, "pose", data=images)
    assert max(row.value for row in sheet.select("pose_error")) < 1e-5
    assert one(sheet.select("matches")).value == 60 - with_matches


def test_stored_files_that_lack_an_image_are_refused_and_not_scored_as_failures(images, tmp_path):
    pytest.importorskip("h5py").File(path := tmp_path / "f.h5", "w").close()
    with pytest.raises(UsageError, match=r"do not fit the data.*no keypoints for s\d/a\.png"):
        snellen.characterise(
            f"stored-matches,features={path.as_posix()}", data=images.root, effort="quick", jobs=1
        )


@pytest.mark.parametrize(("size", "point"), [((40, 30), (5, 2)), ((30, 40), (27, 5))])
def test_hlocs_points_are_set_upright_whether_or_not_it_obeyed_the_exif_tag(tmp_path, size, point):
    h5py, tags = pytest.importorskip("h5py"), PIL.Image.Exif()
    tags[274] = 6  # to be turned clockwise
    PIL.Image.new("L", (40, 30)).save(path := tmp_path / "a.jpg", exif=tags)
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["a.jpg/keypoints"], file["a.jpg/image_size"], file["a.jpg/descriptors"] = [point], size, [[1.0]]
    found = snellen.load(f"stored-matches,features={tmp_path.as_posix()}/f.h5").match(path, path)
    assert found.xy_a.tolist() == [[27, 5]]


@pytest.mark.parametrize("model", ["t16", "n16"])
def test_aliked_finds_its_network_and_matches_across_views(public_data, model):
    pytest.importorskip("kornia")
    aliked = snellen.load(f"aliked,weights={public_data.as_posix()}/weights/aliked-{model}.pth")
    *views, truth = posed_files.scene()
    found = snellen.stats.mutual_matches(*(aliked.detect(view.convert(aliked.traits)) for view in views))
    assert np.sum(truth.distances(found.xy_a, found.xy_b) < 1) > max(50, len(found) / 2)
