import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import log_loss

import snellen
from snellen import data, stats
from snellen.data.layouts.pairs.middlebury import Middlebury
from snellen.data.pair_sets import load_pair
from snellen.data.sets.image_pairs import ImagePair
from snellen.data.synthetic.layered_scenes import planar_scene, stereo_scene
from snellen.stats.uniqueness import best_rivals
from snellen_plugins.detectors.harris import Harris
from snellen_plugins.matchers.corner_matcher import CornerMatcher
from snellen_plugins.matchers.descriptor_matcher import DescriptorMatcher

UNFILTERED = {"rho": -1, "delta": 0, "gradient_limit": 0}


@pytest.fixture(scope="module")
def stereo():
    return stereo_scene(np.random.default_rng(0))


def matched(matcher, pair):
    found = matcher.match(pair.a.pixels, pair.b.pixels)
    return found, pair.errors(found.xy_a, found.xy_b)


@pytest.mark.parametrize("prethreshold", [False, True])
def test_the_matches_are_the_candidates_that_pass_the_rule(stereo, prethreshold):
    rule = {"rho": 0.9, "delta": 0.05, "prethreshold": prethreshold}
    matcher = CornerMatcher(search="epipolar", gradient_limit=0, refine=False, **rule)
    every, expected = matcher.candidates(stereo.a.pixels, stereo.b.pixels), set()
    for k in np.flatnonzero(every.score >= 0.9):
        rivals = (every.xy_a == every.xy_a[k]).all(axis=1) ^ (every.xy_b == every.xy_b[k]).all(axis=1)
        rivals &= (every.score >= 0.9) | (not prethreshold)
        if (every.score[k] - every.score[rivals] > 0.05).all():
            expected.add((*every.xy_a[k], *every.xy_b[k]))
    found, _ = matched(matcher, stereo)
    assert {tuple(row) for row in np.hstack([found.xy_a, found.xy_b])} == expected and len(expected) > 200


@pytest.mark.parametrize(
    "search",
    [
        {"radius": 20},
        {"search": "epipolar", "min_disparity": 5, "max_disparity": 30},
        {"search": "epipolar", "radius": 40, "fundamental": [0, 0, 0, 0, 0, -3, 0, 3, 0]},
    ],
)
def test_the_candidates_are_all_the_pairs_in_the_region_of_like_strength(stereo, search):
    detector = Harris(max_points=300)
    a, b = detector.detect(stereo.a.pixels), detector.detect(stereo.b.pixels)
    dx, dy = np.moveaxis(a.xy[:, None] - b.xy, 2, 0)
    inside = np.abs(dx) <= search["radius"] if "radius" in search else (dx >= 4) & (dx <= 31)
    inside &= np.abs(dy) <= (1 if "search" in search else 20)
    alike = ((a.score[:, None] - b.score) / (a.score[:, None] + b.score)) ** 2 < 0.01
    found = CornerMatcher(detector, omega=0.01, **search).candidates(stereo.a.pixels, stereo.b.pixels)
    assert len(found) == np.sum(inside & alike) < inside.sum()


def test_the_gradient_filter_removes_mistakes_and_few_right_matches(stereo):
    plain, filtered = (
        matched(CornerMatcher(search="epipolar", gradient_limit=g), stereo)[1] for g in (0, None)
    )
    assert np.sum(filtered > 3) <= np.sum(plain > 3) / 2 and np.sum(filtered <= 1) > 0.8 * np.sum(plain <= 1)


@pytest.mark.parametrize("noise", [1, 6])
def test_refinement_is_precise_and_states_its_own_error(noise):
    pair = planar_scene(np.random.default_rng(noise), noise)
    (found, errors), (_, coarse) = matched(CornerMatcher(), pair), matched(CornerMatcher(refine=False), pair)
    pulls = stats.standardise(found.xy_b - pair.locate(found.xy_a), found.covariance)[errors <= 3]
    assert np.median(errors) < 0.8 * np.median(coarse)
    assert 0.8 < stats.error_scale([pulls]).value < 1.25


@pytest.mark.parametrize("matcher", [CornerMatcher(), CornerMatcher(search="epipolar"), DescriptorMatcher()])
def test_blank_tiny_and_equal_images_are_no_trouble(matcher, stereo):
    blank, patch = np.zeros((40, 50), np.float32), stereo.a.pixels[:60, :80]
    assert len(matcher.match(blank, blank)) == len(matcher.match(patch, blank)) == 0
    assert len(matcher.match(blank[:1, :1], blank[:2, :2])) == 0
    same = matcher.match(patch, patch)
    assert len(same) > 5 and same.xy_b == pytest.approx(same.xy_a, abs=1e-3)


@pytest.mark.parametrize(
    "name",
    ["corner-matcher,search=row", "corner-matcher,fundamental=[1,2]", "descriptor-matcher,descriptor=pixels"],
)
def test_bad_parameters_are_refused(name):
    with pytest.raises(ValueError, match=name.split(",")[1].partition("=")[0]):
        snellen.load(name)


def test_descriptors_survive_a_turn(stereo):
    pair = ImagePair.planar(stereo.a, *data.perturb(stereo.a, "rotation", 1.0, np.random.default_rng(0)))
    errors = matched(snellen.load("descriptor-matcher,detector=harris,descriptor=sift"), pair)[1]
    assert len(errors) > 200 and np.mean(errors <= 3) > 0.9


def test_a_detector_gets_the_pixels_it_asks_for_and_keeps_its_own_bits():
    class Bits:
        traits = snellen.Traits(pixels="uint8", colour=True)

        def detect(self, image):
            assert image.dtype == np.uint8 and image.shape == (1, 2, 3)
            return snellen.Features([[0, 0], [1, 0]], covariance=[np.eye(2)] * 2, descriptors=image[0, :, :1])

    # 128 is nearest to 127 as a number, and to 192 in bits.
    a, b = (np.repeat(np.array([[row]]).swapaxes(1, 2), 3, axis=2) / 255 for row in ([128, 63], [127, 192]))
    found = DescriptorMatcher(Bits()).match(a, b)
    assert sorted(zip(found.xy_a[:, 0], found.xy_b[:, 0], strict=True)) == [(0, 1), (1, 0)]
    assert found.covariance[0] == pytest.approx(2 * np.eye(2))


@pytest.mark.parametrize(
    "matcher", [CornerMatcher(search="epipolar", **UNFILTERED), DescriptorMatcher(ratio=1)]
)
def test_probabilities_hold_on_middlebury_which_did_not_fit_them(public_data, matcher):
    images, rows = Middlebury().open(snellen.DataRequest(public_data / "middlebury")), []
    for listed in images.listed:
        found, errors = matched(matcher, load_pair(images, listed))
        known = ~np.isnan(errors)
        rows.append((found.probability[known], errors[known] <= 3, [listed.sequence] * known.sum()))
    stated, right, scenes = map(np.concatenate, zip(*rows, strict=True))
    assert stats.calibration_error(stated, right, scenes).value < 0.05
    assert log_loss(right, stated) < 0.8 * log_loss(right, np.full(len(right), right.mean()))


def test_the_manual_s_example_finds_more_correct_matches_in_the_band():
    page = (Path(__file__).parents[3] / "docs/matchers.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"## Worked example.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    first, inliers, second = (names["tally"](names[name]) for name in ("first", "inliers", "second"))
    assert second[0] > 1.1 * first[0] and inliers[1] < first[1]


def test_a_descriptor_matchers_unbeaten_candidates_are_its_mutual_matches(stereo):
    matcher = DescriptorMatcher(Harris(max_points=200), ratio=1, probability=False)
    every, found = (
        method(stereo.a.pixels, stereo.b.pixels) for method in (matcher.candidates, matcher.match)
    )
    a, b = (np.unique(xy, axis=0, return_inverse=True)[1] for xy in (every.xy_a, every.xy_b))
    lead = every.score - best_rivals(a, b, every.score)
    unbeaten = {
        tuple(row): own for row, own in zip(np.hstack([every.xy_a, every.xy_b]), lead, strict=True) if own > 0
    }
    leads = [unbeaten.pop(tuple(row)) for row in np.hstack([found.xy_a, found.xy_b])]
    assert not unbeaten and len(leads) > 50
    assert (
        leads <= 1e-4 - np.log(1 - found.score)
    ).all()  # the ratio test heeds the first image's rivals only
