"""Planted faults in covariances and in claims of invariance are found."""

import pickle
import re

import attrs
import numpy as np
import pytest
from harness import one, run_study

import snellen
from snellen import data
from snellen_plugins.detectors.blob_fit import BlobFit
from snellen_plugins.detectors.harris import Harris

DRAWN = {}


def drawn_once(feature, rng, draw=data.feature_scene, **options):
    """Every planted detector is shown the same scenes."""
    key = pickle.dumps((feature, rng.bit_generator.state, options))
    if key not in DRAWN:
        DRAWN[key] = draw(feature, rng, **options)
    return DRAWN[key]


@pytest.fixture
def planted(monkeypatch):
    """Makes detectors that scatter about the synthetic truth by ``actual``, and state ``stated``."""
    scenes, draw, rng = [], drawn_once, np.random.default_rng(0)
    monkeypatch.setattr(data, "feature_scene", lambda *a, **k: scenes.append(draw(*a, **k)) or scenes[-1])

    def make(actual, stated, inwards=0):
        class Planted:
            def detect(self, image):
                if image.shape != scenes[-1].image.pixels.shape:
                    return snellen.Features([])
                errors = rng.normal(size=(24, 2)) * np.resize(actual, 24)[:, None]
                return snellen.Features(
                    scenes[-1].xy + errors + inwards * scenes[-1].axis,
                    None,
                    np.resize(stated, 24)[:, None, None] ** 2 * np.eye(2),
                )

        return run_study(Planted, "honesty", noise=[2, 5])

    return make


def overall(results):
    return one([row for row in results.select("error_scale") if row.headline])


@pytest.mark.parametrize(
    ("stated", "verdict", "codes"),
    [(0.2, "supported", []), (0.1, "refuted", ["overconfident"]), (0.4, "refuted", ["underconfident"])],
)
def test_the_planted_scale_is_found(planted, stated, verdict, codes):
    results = planted(0.2, stated)
    assert overall(results).value == pytest.approx(0.2 / stated, rel=0.06)
    assert one(results.verdicts).verdict == verdict
    assert [finding.code for finding in results.findings] == codes
    assert "Bias" not in one(results.verdicts).reason


def test_a_claim_that_fails_through_bias_says_so(planted):
    finding = one(planted(0.05, 0.05, inwards=1.5).findings)
    bias, unbiased = re.search(r"lie ([\d.]+) px inside.* would be ([\d.]+)", finding.message).groups()
    assert finding.code == "overconfident"
    assert (float(bias), float(unbiased)) == (pytest.approx(1.5, abs=0.015), pytest.approx(1, abs=0.15))


def test_opposite_faults_do_not_cancel(planted):
    results = planted([0.15, 0.25], [0.1, 0.4])
    assert 0.8 < overall(results).value < 1.25
    assert one(results.verdicts).verdict == "refuted"


def test_honest_errors_beyond_the_pairing_radius_are_not_called_underconfident(planted):
    assert one(planted(5.0, 5.0).verdicts).verdict == "inconclusive"


def test_photographs_alone_can_refute():
    class Cocky(BlobFit):
        def detect(self, image):
            found = super().detect(image)
            return attrs.evolve(
                found, covariance=found.covariance * (1 if image.shape == (288, 416) else 1e-3)
            )

    results = run_study(Cocky, "honesty", noise=[5])
    assert one(results.verdicts).verdict == "refuted" and "photographs" in one(results.findings).message


def test_a_detector_without_covariances_is_skipped():
    with pytest.raises(snellen.Skip, match="no covariances"):
        run_study("harris", "honesty")


def test_harris_is_invariant_to_rotation_but_not_to_scale():
    class Boastful(Harris):
        traits = snellen.Traits(invariant_to={"rotation", "scale", "contrast", "weather"})

    assert {v.claim: v.verdict for v in run_study(Boastful, "invariance", effort="standard").verdicts} == {
        "invariant:rotation": "supported",
        "invariant:contrast": "supported",
        "invariant:scale": "refuted",
        "invariant:weather": "inconclusive",
    }


def test_points_that_ignore_the_image_are_not_invariant():
    class Grid:
        traits = snellen.Traits(invariant_to="rotation")

        def detect(self, image):
            return snellen.Features(np.mgrid[0:380:4, 0:280:4].reshape(2, -1).T[::-3])

    assert one(run_study(Grid, "invariance").verdicts).verdict == "refuted"
