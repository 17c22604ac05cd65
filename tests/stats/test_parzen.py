import numpy as np
import pytest
from scipy import spatial, special

from snellen.stats.parzen import parzen, parzen_from_distances

rng = np.random.default_rng(0)
POINTS, LABELS, GROUPS = rng.normal(size=(900, 5)), rng.integers(0, 4, 900), rng.integers(0, 400, 900)


@pytest.mark.parametrize("width", [2, 0.2, 0.01])
def test_posteriors_equal_the_plain_formula(width):
    distances = spatial.distance.cdist(POINTS, POINTS) / width
    apart = np.where(GROUPS[:, None] == GROUPS, np.inf, distances)
    expected = [special.softmax(-(d**2) / 2, axis=1) @ np.eye(4)[LABELS] for d in (apart, distances)]
    assert np.allclose(parzen(POINTS / width + 1000, LABELS, GROUPS), expected, atol=2e-4)
    assert np.allclose(parzen_from_distances(distances, LABELS, GROUPS), expected)


def test_a_narrow_kernel_is_the_nearest_neighbour():
    nearest = spatial.KDTree(POINTS).query(POINTS, 2)[1][:, 1]
    found = parzen(POINTS * 1e4, LABELS)
    assert np.allclose(found.left_out, np.eye(4)[LABELS[nearest]])
    assert np.allclose(found.all_in, np.eye(4)[LABELS])
