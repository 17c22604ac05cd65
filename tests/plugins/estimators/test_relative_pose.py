import numpy as np
import pytest
from posed_matches import PROBLEM, SIGMA, error, scene, uneven
from scipy.spatial.transform import Rotation

from snellen import UsageError, stats
from snellen_plugins.estimators.relative_pose import FivePoint

estimate = FivePoint().estimate


@pytest.mark.parametrize("turn", [[0, 0, 0], [0.1, -0.2, 3]])
@pytest.mark.parametrize("shift", [*np.eye(3), [0, 0, -1]])
def test_exact_matches_give_the_pose_for_motion_along_any_axis(turn, shift):
    a = np.random.default_rng(0).uniform([-2, -2, 3], [2, 2, 8], (40, 3))
    rotation = Rotation.from_rotvec(turn).as_matrix()
    b = a @ rotation.T + shift
    found = estimate(np.hstack([a[:, :2] / a[:, 2:], b[:, :2] / b[:, 2:]]), SIGMA)
    for part, true in zip(PROBLEM.pose(found.value), (rotation, shift), strict=True):
        assert part == pytest.approx(true, abs=1e-7)


def test_covariances_as_weights_cut_the_error_and_give_an_honest_covariance():
    rng, pulls, gains = np.random.default_rng(1), [], []
    for _ in range(60):
        points, covariances, truth = uneven(rng)
        weighed = estimate(*PROBLEM.arguments(*points, None, *covariances))
        plain = estimate(*PROBLEM.arguments(*points, 3 * SIGMA))
        pulls.extend(stats.standardise(error(weighed, truth), weighed.covariance))
        gains.append(np.linalg.norm(error(plain, truth)) / np.linalg.norm(error(weighed, truth)))
    assert np.std(pulls) == pytest.approx(1, abs=3.5 / np.sqrt(2 * len(pulls)))
    assert np.median(gains) > 1.5


@pytest.mark.parametrize("how", [{"count": 5}, {"baseline": 0}, {"baseline": 0, "wrong": 0.3}, {"wrong": 1}])
def test_too_few_matches_a_pure_rotation_and_chance_give_no_estimate(how):
    rng = np.random.default_rng(2)
    assert not any(estimate(scene(rng, **how)[0], SIGMA).value.size for _ in range(10))


@pytest.mark.parametrize(
    "how",
    [{"shape": "plane", "wrong": 0.3}, {"shape": "line"}, {"count": 10}, {"baseline": 0.2, "wrong": 0.3}],
)
def test_a_doubtful_pose_is_never_confidently_wrong(how):
    rng = np.random.default_rng(3)
    answers = [(estimate(rows, SIGMA), truth) for rows, truth in (scene(rng, **how) for _ in range(40))]
    pulls = [
        error(own, truth) / np.sqrt(own.covariance.diagonal()) for own, truth in answers if own.value.size
    ]
    assert len(pulls) >= 38 or how == {"shape": "line"}  # moving straight at a plane settles no covariance
    assert np.abs(pulls).max(initial=0) < 5


def test_repeated_matches_and_a_point_with_many_partners_add_nothing():
    rng = np.random.default_rng(4)
    rows = scene(rng, wrong=0.2)[0]
    hub = np.column_stack([rng.uniform(-0.5, 0.5, (150, 2)), np.full((150, 2), 0.1)])
    plain, padded = (
        stats.fit_pose(own[:, :2], own[:, 2:], SIGMA) for own in (rows, np.vstack([rows, rows, hub]))
    )
    assert np.array_equal(plain.covariance, padded.covariance)
    assert padded.inliers.tolist() == 2 * plain.inliers.tolist() + 150 * [False]


def test_malformed_matches_are_named():
    rows = scene(np.random.default_rng(5))[0]
    with pytest.raises(UsageError, match="positive definite"):
        estimate(np.hstack([rows, np.zeros((100, 6))]), SIGMA)
    with pytest.raises(UsageError, match="sigma"):
        estimate(rows, 0)
    rows[7, 1] = np.nan
    with pytest.raises(UsageError, match="NaN"):
        estimate(rows, SIGMA)
