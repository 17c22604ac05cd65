"""What the studies find about representations whose nature is known."""

import string
from pathlib import Path

import attrs
import harness
import numpy as np
import PIL.Image
import pytest
from harness import check_kit_rules, one, run_study
from scipy.spatial.distance import cdist
from sklearn.linear_model import RidgeCV

import snellen
from snellen.data.layouts.labelled.class_folders import ClassFolders
from snellen.data.sets.labelled import Arrays, LabelledImages
from snellen.kinds.representation.completeness.rebuilding import regressed
from snellen.kinds.representation.stability import redundancy


def verdicts(sheet):
    return {verdict.claim: verdict.verdict for verdict in sheet.verdicts}


def row(sheet, metric, **condition):
    return one(
        [m for m in sheet.measurements if m.metric == metric and condition.items() <= m.condition.items()]
    )


class Thumbnail:
    traits = snellen.Traits(invariant_to={"rotation", "contrast", "weather"})

    def encode(self, images):
        small = np.array([image[::4, ::4].ravel() for image in images])
        return (small - small.mean(axis=1, keepdims=True)) / small.std(axis=1, keepdims=True)


class Histogram:
    traits = snellen.Traits(invariant_to={"rotation", "translation", "mirroring"})

    def encode(self, images):
        return [np.sort(image.ravel())[::64] for image in images]


class Constant:
    traits = snellen.Traits(invariant_to={"rotation"})

    def encode(self, images):
        return np.ones((len(images), 3))


class Lossy:
    traits = snellen.Traits(pixels="uint8")

    def encode(self, images):
        return np.array([image[::4, ::4] for image in images])

    def decode(self, codes):
        return codes


def test_a_false_claim_is_refuted_and_a_true_one_supported():
    assert verdicts(run_study(Thumbnail, "invariance")) == {
        "invariant:rotation": "refuted",
        "invariant:contrast": "supported",
        "invariant:weather": "inconclusive",
    }
    assert set(verdicts(run_study(Histogram, "invariance")).values()) == {"supported"}


def negative(image, level, rng):
    return image.pixels + level * (image.white - 2.0 * image.pixels)


def test_a_plugins_perturbation_is_swept_and_its_claim_judged(monkeypatch):
    class Claimant(Thumbnail):
        traits = snellen.Traits(invariant_to={"negative", "gamma"})

    entry = snellen.Perturbation(name="negative", apply=f"{__name__}:negative", levels=[0.2, 0.4, 1])
    known = harness.installed()
    known = attrs.evolve(known, perturbations=[*known.perturbations, entry])
    monkeypatch.setattr(harness, "installed", lambda: known)
    sheet = run_study(Claimant, "invariance")
    assert verdicts(sheet)["invariant:negative"] == "refuted"
    assert row(sheet, "equivalent_blend", perturbation="negative", level=0.2).value < 0.05
    assert "gamma" in one([v for v in sheet.verdicts if v.claim == "invariant:gamma"]).reason
    assert row(sheet, "movement", perturbation="gamma", level=3).n == 6
    mild = run_study(Claimant, "invariance", perturbations={"negative": [0.3]})
    assert verdicts(mild)["invariant:negative"] == "supported"


def test_the_users_levels_are_measured_but_none_refutes_by_leaving_the_frame():
    levels = {"translation": [3, 40], "viewpoint": [0.5]}
    sheet = run_study("hu", "invariance", perturbations=levels)
    near, far = (row(sheet, "movement", perturbation="translation", level=px).value for px in (3, 40))
    assert near < 0.01 < far
    assert verdicts(sheet)["invariant:translation"] == "supported"
    assert row(sheet, "movement", perturbation="viewpoint").value < 0.5


def test_a_power_of_the_distance_changes_no_verdict():
    class Raised(Thumbnail):
        def distances(self, a, b):
            return cdist(a, b) ** 8

    levels = {"rotation": [np.radians(10)]}
    plain, raised = (
        run_study(algorithm, "invariance", perturbations=levels) for algorithm in (Thumbnail, Raised)
    )
    turn = {"perturbation": "rotation", "level": np.radians(10)}
    assert row(raised, "movement", **turn).value < 0.1 < 0.4 < row(plain, "movement", **turn).value
    assert row(raised, "equivalent_blend", **turn).value == pytest.approx(
        row(plain, "equivalent_blend", **turn).value, rel=1e-4
    )
    assert verdicts(raised) == verdicts(plain)


def test_a_constant_code_earns_nothing():
    sheet = run_study(Constant, "invariance")
    assert verdicts(sheet) == {"invariant:rotation": "inconclusive"}
    assert one(sheet.findings).code == "constant-code"
    accuracy = row(run_study(Constant, "retrieval"), "accuracy")
    assert accuracy.value == pytest.approx(accuracy.chance) == pytest.approx(7 / 95)


def test_pgh_ignores_rigid_motion_and_halves_the_errors_in_clutter():
    sheets = {name: run_study(name, "invariance") for name in ("fourier", "hu")}
    sheets["pgh"] = run_study("pgh", "invariance", perturbations={"scale": [0.8]})
    errors = {
        name: row(sheet, "recognition_error", perturbation="occlusion+clutter").value
        for name, sheet in sheets.items()
    }
    assert errors["pgh"] <= min(errors["fourier"], errors["hu"]) / 2
    assert row(sheets["pgh"], "equivalent_blend", perturbation="scale", level=0.8).low > 0.1
    for sheet in sheets.values():
        assert set(verdicts(sheet).values()) == {"supported"}


@pytest.mark.parametrize("name", ["fourier,phase=true", "gabor,pool=false", "wavelet,pool=false", "pixels"])
def test_a_complete_code_is_supported(name):
    assert verdicts(run_study(name, "completeness", noise=[2])) == {"complete": "supported"}


def test_pgh_rebuilds_an_outline():
    sheet = run_study("pgh,views=8", "completeness", noise=[0])
    assert (
        one(
            [m for m in sheet.measurements if m.metric == "outline_mass" and "terms" not in m.condition]
        ).value
        > 0.9
    )


def test_a_decoder_that_loses_detail_is_refuted():
    assert verdicts(run_study(Lossy, "completeness", noise=[0])) == {"complete": "refuted"}


@pytest.mark.parametrize(
    ("name", "effort"), [("fourier", "standard"), ("gabor", "quick"), ("wavelet", "quick")]
)
def test_magnitudes_are_shown_incomplete_by_a_pair(name, effort):
    sheet = run_study(name, "completeness", effort=effort)
    assert not sheet.verdicts  # as without a decoder it claims nothing
    assert one(sheet.findings).code == "incomplete"
    assert "twin" in sheet.sections[0].pictures[0].caption


def patches(count, side=8):
    rng = np.random.default_rng(0)
    pixels = rng.integers(64, 192, (count, side, side), np.uint8)
    return LabelledImages.of(Arrays(pixels), list(map(str, range(count))), [str(i % 4) for i in range(count)])


class Everything:
    def encode(self, images):
        return np.array([image.ravel() for image in images])


def test_a_lossless_code_without_a_decoder_has_no_twin_and_a_small_bound():
    sheet = run_study(Everything, "completeness", data=patches(60), effort="standard")
    assert not sheet.findings
    assert row(sheet, "learnt_decoder_error").value < 0.01


@pytest.mark.parametrize(("length", "noise"), [(5, 0.1), (80, 3)])
def test_the_learnt_decoder_is_scikit_learns_ridge_regression(length, noise):
    rng = np.random.default_rng(0)
    codes = rng.normal(3, 1, (50, length))
    pixels = codes[:40, :5] @ rng.normal(size=(5, 12)) + noise * rng.normal(size=(40, 12))
    peer = RidgeCV(alphas=codes[:40].var(axis=0).sum() * 10.0 ** np.arange(-4, 3, 2)).fit(codes[:40], pixels)
    np.testing.assert_allclose(regressed(codes, pixels), peer.predict(codes[40:]), atol=1e-7)


def test_a_nearly_blank_image_is_no_twin_of_its_own_shuffling():
    data = patches(24)
    data.source.pixels[:] = np.arange(24)[:, None, None] * 10 + data.source.pixels % 3
    assert not run_study(Everything, "completeness", data=data).findings


def test_one_small_image_does_not_set_the_frame():
    rng = np.random.default_rng(0)
    pixels = [rng.integers(0, 256, (4, 4) if i < 2 else (16, 16), np.uint8) for i in range(12)]
    names, test = list(map(str, range(12))), [i % 2 == 0 for i in range(12)]
    data = LabelledImages.of(Arrays(pixels), names, [str(i // 4) for i in range(12)], test=test)
    assert row(run_study(Everything, "stability", data=data), "usable_components", noise=8).limit == 256


def test_the_signal_to_noise_ratio_of_pixels_is_their_spread_over_the_noise():
    sheet = run_study(Everything, "stability", data=patches(200), effort="standard", noise=[4, 20])
    assert row(sheet, "snr", noise=4).value == pytest.approx(128 / 12**0.5 / 4, rel=0.05)
    assert [row(sheet, "usable_components", noise=noise).value for noise in (4, 20)] == [64, 0]
    assert [row(sheet, "usable_components", noise=4).low, row(sheet, "usable_components", noise=20).high] == [
        63,
        1,
    ]
    for name in ("correlation", "noise_correlation"):
        assert row(sheet, name).value == pytest.approx(row(sheet, name).chance, rel=0.1)
    assert row(sheet, "dependent_pairs").value < 0.08


def test_frames_of_one_scene_do_not_make_independent_components_look_related():
    rng, scenes = np.random.default_rng(0), np.arange(150) // 5
    samples = rng.normal(size=(30, 20))[scenes] + 0.05 * rng.normal(size=(150, 20))
    mean = redundancy.mean_correlation(samples, scenes)
    assert mean.value == pytest.approx(mean.chance, rel=0.15)
    assert redundancy.dependent_pairs(samples, scenes).value < 0.04
    assert redundancy.dependent_pairs(samples, np.arange(150)).value > 0.5


def test_high_moments_are_drowned():
    assert one(run_study("moments", "stability").findings).code == "components-drowned"


class Memory:
    """Knows the class of the images that it learnt from, and of no others."""

    def fit(self, images):
        self.seen = {image.tobytes() for image in images}

    def encode(self, images):
        return np.array([[image[0, 0] if image.tobytes() in self.seen else -1.0] for image in images])


def test_no_image_is_scored_by_a_model_that_learnt_from_it():
    data = patches(80)
    data.source.pixels[:, 0, 0] = data.labels * 50
    accuracy = row(run_study(Memory, "retrieval", data=data), "accuracy")
    assert accuracy.n == 80
    assert accuracy.value == pytest.approx(9 / 39)


class Learner(Everything):
    def fit(self, images):
        pass


@pytest.mark.parametrize(
    ("algorithm", "study"),
    [(Lossy, "completeness")]
    + [(Learner, name) for name in ("invariance", "completeness", "stability", "separability", "retrieval")],
)
def test_a_study_keeps_the_kits_rules_and_states_its_subsample(algorithm, study):
    learns_a_decoder = (algorithm, study) == (Learner, "completeness")  # which a quick run does not
    effort = "standard" if learns_a_decoder else "quick"
    sheet, prefixes = check_kit_rules(algorithm, study, data=patches(60), noise=[6], effort=effort)
    assert prefixes[-1].measurements
    assert ("of 60 images" in sheet.sections[0].subsample) == (study not in ("separability", "retrieval"))
    powers = {metric.name: metric.power for metric in sheet.sections[0].metrics}
    for figure in sheet.measurements:
        values = np.array(list(figure.scenes.values())) ** powers[figure.metric]
        mean = np.average(values, weights=list(figure.weights.values()) or None)
        assert mean == pytest.approx(figure.value ** powers[figure.metric])


def test_the_cost_is_that_of_one_image():
    sheet = run_study(Learner, "cost", data=patches(60))
    assert row(sheet, "time").headline == "Time to encode one image of 8×8"
    assert row(sheet, "memory").n == 3


def test_a_perfect_score_keeps_an_interval():
    data = patches(16)
    data.source.pixels[:] = data.source.pixels // 16 + data.labels[:, None, None] * 60
    bullseye = row(run_study(Everything, "retrieval", data=data), "bullseye")
    assert bullseye.low < 0.9 < bullseye.value == 1


def test_random_labels_are_inseparable_however_good_leave_all_in_looks():
    sheet = run_study(Everything, "separability", data=patches(200), noise=[8])
    left_out = row(sheet, "separability", protocol="leave-one-out")
    assert left_out.low < left_out.chance < left_out.high
    assert row(sheet, "separability", protocol="leave-all-in").value == pytest.approx(1)
    assert np.sum(sheet.sections[0].grids[0].values, axis=1) == pytest.approx(1, abs=1e-5)  # of float32


def test_copies_do_not_find_each_other():
    pixels, names = np.tile(patches(40).source.pixels, (2, 1, 1)), list(map(str, range(80)))
    data = LabelledImages.of(Arrays(pixels), names, [str(i % 4) for i in range(80)])
    sheet = run_study(Everything, "retrieval", data=data)
    assert row(sheet, "accuracy").n == 40
    assert row(sheet, "accuracy").value < 0.5
    assert one(sheet.findings).code == "duplicate-images"


def test_unlabelled_photographs_are_halved_by_scene():
    photographs = snellen.data.photographs()
    assert row(run_study("hog", "stability", data=photographs), "snr", noise=8).n == 6
    assert not run_study("pixels", "completeness", data=photographs, noise=[0]).findings


@pytest.mark.parametrize(("name", "least"), [("gabor", 0.98), ("wavelet", 0.94)])
def test_textures_of_kth_tips_are_recognised(public_data, name, least):
    data = ClassFolders().open(snellen.DataRequest(public_data / "kth-tips"))
    assert row(run_study(name, "retrieval", data=data), "accuracy").value >= least


class Counted:
    traits = snellen.Traits(invariant_to={"rotation", "scale", "contrast", "translation"})

    def __init__(self, path: str):
        self.path = Path(path)

    def encode(self, images):
        with self.path.open("a") as file:
            file.write("." * len(images))
        return np.array([image[:4, :4].ravel() for image in images])


def test_a_quick_datasheet_of_a_folder_encodes_few_images(tmp_path):
    (folder := tmp_path / "data").mkdir()
    for letter, pixels in zip(
        string.ascii_lowercase,
        np.random.default_rng(0).integers(0, 256, (26, 160, 160), np.uint8),
        strict=True,
    ):
        PIL.Image.fromarray(pixels).save(folder / f"{letter}.png")
    name = f"{__file__}:Counted,path={tmp_path / 'calls.log'}"
    sheet = snellen.characterise(name, data=folder, effort="quick", jobs=1, beside="none")
    assert not sheet.failures and {"invariance", "completeness"} <= {own.study for own in sheet.sections}
    assert len((tmp_path / "calls.log").read_text()) <= 400
