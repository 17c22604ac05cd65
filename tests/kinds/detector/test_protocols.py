import numpy as np
import PIL.Image
import pytest
from harness import one, run_study

import snellen
from snellen import data
from snellen.data.layouts.pairs.sequences import Sequences
from snellen.kinds.detector.repeatability import protocols
from snellen.stats.region_overlap import intersection_over_union


def sighting(xy, **rest):
    return protocols.Sighting(snellen.Features(xy, **rest), (400, 300))


def test_superpoints_protocol_suppresses_and_is_not_one_to_one():
    first = sighting([[50, 50], [53, 53], [55, 50], [200, 200]])  # the second is suppressed
    score = protocols.superpoint(first, sighting([[52.5, 50]]), np.eye(3))
    assert (score.repeated, score.offered, score.kept) == (3, 4, 2)


@pytest.mark.parametrize(("apart", "pairs"), [(11.7, 1), (12.0, 0)])
def test_region_overlap_accepts_centres_almost_12_pixels_apart(apart, pairs):
    a, b = sighting([[100, 100]], scale=[2]), sighting([[100 + 0.6 * apart, 100 + 0.8 * apart]], scale=[2])
    assert protocols.overlap(a, b, np.eye(3)).repeated == pairs


@pytest.mark.parametrize(("scale", "pairs"), [(8, 1), (4, 0)])
def test_regions_must_grow_with_the_image(scale, pairs):
    a, b = sighting([[100, 100], [1, 50]], scale=[4, 4]), sighting([[200, 200]], scale=[scale])
    score = protocols.overlap(a, b, np.diag([2.0, 2, 1]))
    assert (score.repeated, score.original) == (pairs, 1)


def test_crossed_ellipses_overlap_as_in_closed_form():
    first, second = (
        np.array([[[2.5, 1.5], [1.5, 2.5]]]),
        np.array([[[2.5, -1.5], [-1.5, 2.5]]]),
    )  # half-axes 2 and 1
    common = 8 * np.arctan(0.5)
    assert intersection_over_union(np.zeros((1, 2)), first, second) == pytest.approx(
        common / (4 * np.pi - common), abs=2e-3
    )


def test_random_points_score_chance_at_every_count():
    results = run_study("random-points", "repeatability", noise=[5], options={"protocol": "superpoint"})
    assert one(results.select("repeatability", perturbation="noise")).chance == pytest.approx(
        0.105, abs=0.015
    )
    rows = results.select("repeatability_by_count", perturbation="noise")
    assert [row.condition["points"] for row in rows] == list(protocols.COUNTS)
    assert all(row.value == pytest.approx(row.chance, abs=0.03) for row in rows)


def test_resizing_carries_the_homography_along(tmp_path):
    photo = data.photographs().load("coffee.png").pixels
    PIL.Image.fromarray(photo).save(tmp_path / "img1.png")
    PIL.Image.fromarray(photo[20:380, 60:540]).save(tmp_path / "img2.png")
    (tmp_path / "H1to2p").write_text("1 0 -60\n0 1 -20\n0 0 1")
    images = Sequences().open(snellen.DataRequest(tmp_path))
    results = run_study("harris", "repeatability", data=images, options={"protocol": "superpoint"})
    assert one(results.select("repeatability", pair="1-2")).value > 0.7
    assert one(results.select("localisation_error", pair="1-2")).value < 0.8
