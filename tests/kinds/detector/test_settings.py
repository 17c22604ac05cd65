"""The data's depth, the gain and the user's own perturbations reach the algorithm."""

import functools

import numpy as np
import PIL.Image
import pytest
from harness import check_kit_rules, one, run_study

import snellen
from snellen.data.layouts.folder import Folder

POINTS = np.argwhere(np.ones((8, 8))) * [7.0, 5.0] + 5


def two_images(folder, bits):
    """Their whole range is a few steps of an 8-bit image."""
    for i in range(2):
        counts = np.random.default_rng(i).integers(0, 2 ** (bits - 6), (48, 64)) + 2**bits // 3
        PIL.Image.fromarray(counts.astype(np.uint16)).save(folder / f"{i}.png")
    return Folder().open(snellen.DataRequest(folder))


def spy(shown):
    class Spy:
        traits = snellen.Traits(finds="blobs", invariant_to={"noise", "rotation"})

        def detect(self, image):
            shown.append(image[:48, :64].astype(float))
            return snellen.Features(POINTS, covariance=np.tile(np.eye(2), (64, 1, 1)), descriptors=POINTS)

    return Spy


@pytest.mark.parametrize(
    ("study", "bits"),
    [
        ("repeatability", 16),
        ("localisation", 12),
        ("honesty", 16),
        ("invariance", 12),
        ("error-model", 16),
        ("cost", 16),
        ("matching", 12),
        ("geometry", 16),
    ],
)
def test_every_bit_reaches_the_detector(tmp_path, study, bits):
    shown, images, white = [], two_images(tmp_path, bits), 2**bits - 1
    # JPEG holds 8 bits, and black has no levels.
    levels = {"jpeg": [50], "brightness": [0.1]}
    run = (
        run_study
        if study in ("matching", "geometry")
        else functools.partial(check_kit_rules, unpooled=["envelope"])
    )
    run(spy(shown), study, data=images, noise=[2], perturbations=levels)
    assert images.white == white
    assert max(np.abs(image * white - np.rint(image * white)).max() for image in shown) < 0.01
    coarse = [image for image in shown if np.abs(image * 255 - np.rint(image * 255)).max() < 0.04]
    # An error model knows its detector by two looks at a bundled photograph.
    assert (
        len(coarse)
        <= {"repeatability": 2 + 1, "matching": 4, "error-model": 2}.get(study, 0)
        < len(shown) / 5
    )


@pytest.mark.parametrize("study", ["honesty", "invariance"])
def test_the_gain_adds_shot_noise_to_photographs(tmp_path, study):
    shown, images = [], two_images(tmp_path, 12)
    sheet = run_study(spy(shown), study, data=images, noise=[2], gain=50)
    noisiest = shown[-1] if study == "honesty" else max(shown, key=np.std)
    assert np.var(noisiest * 4095) == pytest.approx(50 * noisiest.mean() * 4095, rel=0.2) and sheet.verdicts


def test_the_users_own_levels_are_measured_but_do_not_decide_an_invariance():
    sheet = run_study("blob-fit,max_points=100", "invariance", perturbations={"rotation": [1e-3]})
    assert one(sheet.select("invariance", level=1e-3)).value == pytest.approx(1, abs=0.03)
    assert "45°" in one([v for v in sheet.verdicts if v.claim == "invariant:rotation"]).reason


def test_a_claim_that_names_any_perturbation_is_judged_at_its_middle_level(tmp_path):
    class Steady(spy([])):
        traits = snellen.Traits(invariant_to="poisson")

    sheet = run_study(Steady, "invariance", data=two_images(tmp_path, 12), perturbations={"poisson": [7]})
    assert [row.condition["level"] for row in sheet.select("invariance")] == [300, 7]
    assert "300 photons" in one(sheet.verdicts).reason


def test_a_quick_time_rests_on_enough_scenes_for_an_interval():
    sheet = run_study(spy([]), "cost")
    assert [(row.n, len(row.scenes)) for row in sheet.select("time")] == [(8, 8)]


def test_a_detector_in_another_process_gets_no_memory_figure():
    class Elsewhere:
        separate_process = True

        def detect(self, image):
            return snellen.Features([])

    assert {row.metric for row in run_study(Elsewhere, "cost").measurements} == {
        "time",
        "wall_time",
        "cpu_time",
    }
