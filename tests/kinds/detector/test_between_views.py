"""Error bars between different views: learnt from single images, and audited on real pairs."""

import json
import os
from pathlib import Path

import attrs
import numpy as np
import PIL.Image
import posed_files
import pytest
from harness import check_kit_rules, one, run_study

import snellen
from snellen import data
from snellen.data.layouts.folder import Folder
from snellen.data.sets.posed_pairs import PosedPair, PosedSet, Shot
from snellen.stats import ErrorModel
from snellen_plugins.detectors.harris import Harris
from snellen_plugins.detectors.with_errors import WithErrors

HARRIS = "harris,max_points=400"


def opened(folder):
    return Folder().open(snellen.DataRequest(folder, snellen.Settings(group_by="folder")))


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """Two scenes in depth, each from two places: without their cameras, and with them."""
    folder, posed = tmp_path_factory.mktemp("pairs"), []
    for number, scene in enumerate("ab"):
        *views, cameras = posed_files.scene(number)
        (folder / scene).mkdir()
        for i, view in enumerate(views):
            PIL.Image.fromarray(view.pixels).save(folder / scene / f"{i}.png")
        posed.append(PosedPair(scene, Shot(f"{scene}/0.png"), Shot(f"{scene}/1.png"), cameras))
    images = opened(folder)
    return images, PosedSet(**attrs.asdict(images, recurse=False), posed=posed)


@pytest.fixture(scope="module")
def learnt(pairs, tmp_path_factory):
    sheet, path = (
        run_study(HARRIS, "error-model", data=pairs[0]),
        tmp_path_factory.mktemp("run") / "model.json",
    )
    path.write_text(json.dumps(one(sheet.sections).models["error-model"]))
    return sheet, path


def scale(sheet, on="real pairs"):
    return one(
        [row for row in sheet.select("view_error_scale", data=on) if "stated_bin" not in row.condition]
    )


def wrapped(path, more=""):
    return f'with-errors,detector=({HARRIS}),model="{path.as_posix()}"{more}'


def test_a_model_of_warps_holds_on_views_in_depth(learnt):
    sheet, _ = learnt
    assert 0.7 < scale(sheet).value < 1.4 and scale(sheet).headline and scale(sheet).n == 2
    assert 0.8 < scale(sheet, "warped images").value < 1.25


def test_a_fitted_geometry_gives_the_scale_of_the_true_one(learnt, pairs):
    sheet, _ = check_kit_rules(wrapped(learnt[1]), "honesty", data=pairs[1], real_only=True)
    assert scale(sheet).value == pytest.approx(scale(learnt[0]).value, rel=0.1)
    assert one(sheet.verdicts).verdict != "refuted"


def test_rescaling_makes_the_scale_one_on_those_pairs(learnt, pairs):
    sheet = run_study(wrapped(learnt[1], ",rescale=true"), "honesty", data=pairs[0])
    assert scale(sheet).value == pytest.approx(1, abs=0.02)


def test_scatter_between_frames_is_too_small_for_views(learnt, pairs):
    sheet = run_study(wrapped(learnt[1], ",between=frames"), "honesty", data=pairs[1], real_only=True)
    assert scale(sheet).value > 1.25 * scale(learnt[0]).value and not sheet.verdicts


def test_frames_of_a_still_scene_are_no_pair(learnt, tmp_path):
    (tmp_path / "still").mkdir()
    image, rng = data.photographs().load("coins.png"), np.random.default_rng(0)
    for i in range(2):
        PIL.Image.fromarray(data.add_noise(image, 2, rng).pixels).save(tmp_path / "still" / f"{i}.png")
    sheet = run_study(wrapped(learnt[1]), "honesty", data=opened(tmp_path))
    assert not sheet.select("view_error_scale", data="real pairs") and scale(sheet, "warped images").headline


@pytest.mark.parametrize("other", ["(harris,sigma=3)", "random-points"])
def test_a_model_of_another_detector_is_refused(learnt, other):
    with pytest.raises(snellen.UsageError, match="was learnt for harris"):
        snellen.load(f'with-errors,detector={other},model="{learnt[1].as_posix()}"')


def test_more_points_are_the_same_detector(learnt):
    assert WithErrors(Harris(max_points=2000), str(learnt[1])).traits.error_between == "views"


def test_a_runs_folder_stands_for_its_model(learnt, tmp_path):
    (tmp_path / "error-model.json").write_bytes(learnt[1].read_bytes())
    assert snellen.load(wrapped(tmp_path)).between == "views"


def test_a_model_of_the_first_format_states_what_it_did(learnt, tmp_path):
    plain, path = json.loads(learnt[1].read_text()), tmp_path / "old.json"
    del plain["frames"]["pair_scale"]
    path.write_text(json.dumps(plain["frames"] | {"format": "snellen detector error model 1"}))
    old, new = WithErrors(Harris(), str(path)), WithErrors(Harris(), str(learnt[1]), between="frames")
    pixels = data.photographs().load("coins.png").pixels
    assert old.traits.error_between == "frames"
    assert np.array_equal(old.detect(pixels).covariance, new.detect(pixels).covariance)
    for asked, cause in (
        ({"between": "views"}, "no model of the error between views"),
        ({"rescale": True}, "no real pairs"),
    ):
        with pytest.raises(snellen.UsageError, match=cause):
            WithErrors(Harris(), str(path), **asked)


@pytest.mark.skipif("SNELLEN_DATA" not in os.environ, reason="It needs the stored runs beside SNELLEN_DATA.")
def test_a_released_model_is_of_frames():
    path = Path(os.environ["SNELLEN_DATA"]).parent / "released/format-1/detector/error-model.json"
    assert ErrorModel.from_plain(json.loads(path.read_bytes())).between == "frames"
