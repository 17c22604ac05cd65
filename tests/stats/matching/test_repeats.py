import numpy as np
import pytest

import snellen
from snellen.stats.descriptor_matches import mutual_matches, passes_ratio
from snellen.stats.matching.repeats import HAIR, distinct_descriptions, unrepeated


@pytest.mark.parametrize("points", [1, 2])
def test_the_rows_that_stay_are_those_of_a_plain_search(points):
    rng = np.random.default_rng(0)
    rows = rng.uniform(-9, 9, (150, points, 2))[rng.integers(0, 150, 900)] + rng.normal(
        0, 0.2, (900, points, 2)
    )
    stayers = []
    for i, row in enumerate(rows):
        if (np.linalg.norm(rows[stayers] - row, axis=2).max(axis=1) >= HAIR).all():
            stayers.append(i)
    assert np.flatnonzero(unrepeated(rows.reshape(900, -1))).tolist() == stayers


def test_a_point_in_every_pixel_is_no_repeat():
    assert unrepeated(np.argwhere(np.ones((40, 30)))).all() and not len(unrepeated(np.empty((0, 4))))


def test_a_repeated_feature_is_not_its_own_rival():
    xy, descriptors = [[3, 3], [3, 3], [9, 4]], np.eye(3)  # one place under two orientations
    twice = distinct_descriptions(snellen.Features(xy * 2, descriptors=np.tile(descriptors, (2, 1))))
    assert passes_ratio(mutual_matches(twice, twice), 0.8).sum() == 3
