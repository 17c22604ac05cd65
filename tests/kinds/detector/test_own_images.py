"""What is learnt from unlabelled images: the camera's blur and noise, and a detector's error model."""

import json

import attrs
import numpy as np
import PIL.Image
import pytest
from harness import one, run_study

import snellen
from snellen import data, stats
from snellen.data.layouts.folder import Folder
from snellen.data.perturbations import noise_trials
from snellen.stats import error_model
from snellen.stats.error_model import ErrorModel
from snellen.stats.local_structure import local_structure
from snellen_plugins.detectors.harris import Harris
from snellen_plugins.detectors.with_errors import WithErrors


def image_set(folder, images, **settings):
    for i, image in enumerate(images):
        PIL.Image.fromarray(image.pixels).save(folder / f"{i}.png")
    return Folder().open(snellen.DataRequest(folder, snellen.Settings(**settings)))


def test_matched_scenes_give_the_error_of_the_users_own(tmp_path):
    rng = np.random.default_rng(0)
    scenes = [data.feature_scene("edge", rng, contrast=60, optics=data.Optics(1.4)).image for _ in range(3)]
    images = image_set(tmp_path, [data.add_noise(scene, 4, rng) for scene in scenes])
    results = run_study("canny", "localisation", data=images, noise=[2])
    measured = [one(results.select(f"image_{name}")).value for name in ("blur", "contrast", "noise")]
    assert measured == pytest.approx([1.4, 60, 4], rel=0.06)
    direct = run_study("canny", "localisation", noise=[4], options={"blur": 1.4, "contrast": 60})
    matched = one(results.select("rms_error", scenes="matched"))
    assert matched.value == pytest.approx(one(direct.select("rms_error")).value, rel=0.2)


def test_a_burst_is_measured_unless_its_frames_are_kept_apart(tmp_path):
    rng, scene = np.random.default_rng(0), data.photographs().load("camera.png", (100, 50, 300, 220)).pixels
    frames = [
        snellen.Image.quantised(0.2 * rng.poisson((20 + 0.8 * scene) / 0.2) + rng.normal(0, 2, scene.shape))
        for _ in range(6)
    ]
    options = {"noise": [2], "options": {"burst": True}}
    found = run_study("canny", "localisation", data=image_set(tmp_path, frames), **options)
    assert one(found.select("gain")).value == pytest.approx(0.2, rel=0.1)
    assert one(found.select("read_noise")).value is None  # a black level could hide some of it
    (tmp_path / "dark").mkdir()
    image_set(tmp_path / "dark", [snellen.Image.quantised(rng.normal(12, 2, scene.shape)) for _ in range(4)])
    results = run_study(
        "canny", "localisation", data=image_set(tmp_path, frames, group_by="folder"), **options
    )
    assert [one(results.select(name)).value for name in ("gain", "read_noise")] == pytest.approx(
        [0.2, 2], rel=0.1
    )
    with pytest.raises(snellen.UsageError, match="--group-by"):
        run_study("canny", "localisation", data=image_set(tmp_path, frames, group_by=".*"), **options)


def test_the_model_holds_on_photographs_that_it_never_saw():
    results = run_study("harris", "error-model", data=data.photographs())
    scale, gap, gain = (
        one([row for row in results.select(metric, noise_is="added") if "noise" not in row.condition])
        for metric in ("error_scale", "repeatability_error", "log_likelihood_gain")
    )
    assert 0.8 < scale.value < 1.25 and gap.value < 0.06 and gain.low > 0 and scale.n == 6


def test_one_scene_gives_a_model_that_says_it_is_untested(tmp_path):
    images = image_set(tmp_path, [data.photographs().load("coins.png", (0, 0, 120, 100))])
    results = run_study("harris,max_points=60", "error-model", data=images, noise=[4])
    assert one(results.findings).code == "not-validated" and not results.measurements


def learn(detector, names):
    rng, photographs = np.random.default_rng(0), data.photographs()
    trials = [
        trial
        for name in names
        for trial in noise_trials.noise_trials(
            lambda image: detector(image.pixels), photographs.load(name, (60, 30, 300, 240)), (2, 5, 12), rng
        )
    ]
    return noise_trials.learn_from(trials, 6000, 60)


@pytest.fixture(scope="module")
def model():
    return learn(Harris().detect, ["astronaut.png", "brick.png", "coins.png", "gravel.png"])


def wrap(detector, model, folder):
    (folder / "model.json").write_text(json.dumps(model.to_plain()))
    return WithErrors(detector, str(folder / "model.json"))


def test_twelve_bit_counts_are_read_at_the_models_depth(model, tmp_path):
    wrapped = wrap(Harris(), attrs.evolve(model, white=4095), tmp_path)
    counts = data.photographs(4095).load("coins.png").pixels
    expected = wrapped.detect(counts.astype(np.float32) / 4095)
    assert wrapped.detect(counts).covariance == pytest.approx(expected.covariance)
    with pytest.raises(snellen.UsageError, match="up to 4095"):
        wrapped.detect(counts * 16)


def test_repeating_a_position_does_not_change_its_covariance(model, tmp_path):
    class Twice(Harris):
        def detect(self, image):
            found = super().detect(image)
            return found.take(np.arange(len(found)).repeat(2))

    pixels = data.photographs().load("coins.png").pixels
    once, twice = (wrap(detector, model, tmp_path).detect(pixels) for detector in (Harris(), Twice()))
    assert twice.covariance[:200] == pytest.approx(once.covariance[:100].repeat(2, axis=0))


def test_a_saved_model_gives_a_detector_honest_scatter(model, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(model.to_plain()), encoding="utf-8-sig")
    wrapped = snellen.load(f'with-errors,detector=harris,model="{(tmp_path / "model.json").as_posix()}"')
    image = data.photographs().load("coffee.png")
    clean = Harris().detect(image.pixels)
    noisy = wrapped.detect(data.add_noise(image, 6, np.random.default_rng(1)).pixels).take(slice(400))
    i, j, _ = stats.associate(clean.xy, noisy.xy, 3)
    assert (
        0.8
        < stats.error_scale([stats.standardise(noisy.xy[j] - clean.xy[i], noisy.covariance[j])]).value
        < 1.25
    )


def test_whole_pixels_have_a_floor_of_one_twelfth():
    def detect(pixels):
        found = Harris().detect(pixels)
        return snellen.Features(np.rint(found.xy), found.score)

    image = data.photographs().load("camera.png")
    structure = local_structure(noise_trials.unit_grey(image), detect(image.pixels))
    predicted = ErrorModel.from_plain(learn(detect, ["coins.png"]).to_plain()).predict(structure, 1e-3, True)
    assert np.linalg.eigvalsh(predicted.covariance).min() == pytest.approx(1 / 12)


@pytest.mark.parametrize(
    "text", [None, "", "[1]", '{"format": 1}', json.dumps({"format": error_model.FORMAT})]
)
def test_a_bad_model_file_is_named(tmp_path, text):
    if text is not None:
        (tmp_path / "bad.json").write_text(text)
    with pytest.raises(snellen.UsageError, match=r"bad\.json cannot be used"):
        WithErrors(Harris(), str(tmp_path / "bad.json"))


def test_predict_foresees_an_unseen_images_repeatability(tmp_path):
    photographs = data.photographs()
    (tmp_path / "own").mkdir()
    names = ["astronaut.png", "coins.png", "chelsea.png", "ihc.png"]
    image_set(tmp_path / "own", [photographs.load(name, (40, 0, 340, 300)) for name in names])
    run = snellen.characterise("harris", data=tmp_path / "own", study="error-model", effort="quick", jobs=1)
    assert not run.failures
    image = photographs.load("coffee.png", (100, 50, 340, 300))
    PIL.Image.fromarray(image.pixels).save(tmp_path / "new.png")
    said = one(snellen.predict(run, tmp_path / "new.png", noise=10))
    noisy = Harris().detect(data.add_noise(image, 10, np.random.default_rng(0)).pixels).xy[:500]
    points = np.column_stack([said["points"]["x"], said["points"]["y"]])
    assert said["values"]["repeatability"] == pytest.approx(
        len(stats.associate(points, noisy, 3)[0]) / 500, abs=0.08
    )
    assert said["values"]["median_error"] > 0.1 and len(said["points"]["scatter"]) == len(points)
    assert "bias" in " ".join(said["sentences"])
