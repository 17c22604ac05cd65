import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from snellen import UsageError, stats
from snellen.data.problems import RelativePose


def test_a_poses_error_is_the_larger_angle_and_ignores_the_translations_sign_and_length():
    true, turn = Rotation.from_rotvec([0.3, -1, 2]), Rotation.from_rotvec([0, 0.12, 0.16])
    for angle, expected in (0.1, 0.2), (0.3, 0.3), (math.pi - 0.3, 0.3):
        found = (turn * true).as_matrix(), [5 * math.cos(angle), 5 * math.sin(angle), 0]
        assert stats.pose_error(*found, true.as_matrix(), [1, 0, 0]) == pytest.approx(expected)
    assert stats.pose_error(*found, true.as_matrix(), [0, 0, 0]) == pytest.approx(0.2)
    assert stats.pose_error(np.eye(3), [0, 0, 0], np.eye(3), [1, 0, 0]) == math.inf


def test_side_by_side_cameras_have_rows_for_epipolar_lines():
    essential = stats.essential_matrix(np.eye(3), [2, 0, 0])
    assert stats.epipolar_distances(essential, [[1, 2]], [[7, 5]]) == pytest.approx(np.array([[3, 3]]))


def test_sampson_residuals_scatter_as_the_covariances_say():
    rng, problem = np.random.default_rng(0), RelativePose(4000)
    case, roots = problem.draw(rng), 1e-3 * rng.normal(size=(2, 4000, 2, 2))
    a, b = case.measurements.reshape(-1, 2, 2).swapaxes(0, 1) + np.einsum(
        "vnij,vnj->vni", roots, rng.normal(size=(2, 4000, 2))
    )
    essential = stats.essential_matrix(*problem.pose(case.truth))
    deviations = stats.sampson_deviations(essential, a, b, *(roots @ roots.swapaxes(2, 3)))
    assert np.std(stats.sampson_residuals(essential, a, b) / deviations) == pytest.approx(1, abs=0.04)


def test_pixels_are_refused_in_place_of_normalised_coordinates():
    pixels = np.random.default_rng(0).uniform(0, 480, (50, 2))
    with pytest.raises(UsageError, match="seems to be in pixels"):
        stats.fit_pose(pixels, pixels + 5, 1.0)
