import numpy as np
import pytest

from snellen.data import problems
from snellen_contrib.estimators.skimage_ransac import Ransac


def misfit(estimator):
    """The RMS residual of the noise-free pairs, from a fit to noisy ones of which a fifth are wrong."""
    rng, problem = np.random.default_rng(0), problems.find_problem(estimator.problem)
    clean = problem.draw(rng).measurements
    pairs = rng.normal(clean, 0.5)
    pairs[:20] = rng.uniform(0, 500, (20, 4))
    assert estimator.estimate(pairs[:1], 0.5).value.size == 0
    return np.sqrt(np.mean(problem.residuals(clean, estimator.estimate(pairs, 0.5).value) ** 2))


@pytest.mark.parametrize("problem", ["homography", "rigid", "fundamental"])
def test_scikit_image_fits_each_problem_to_within_the_noise(problem):
    assert misfit(Ransac(problem)) < 0.5


@pytest.mark.parametrize("method", ["ransac", "magsac", "lmeds"])
def test_opencv_fits_a_homography_to_within_the_noise(method):
    pytest.importorskip("cv2")
    from snellen_contrib.estimators.opencv_homography import FindHomography

    assert misfit(FindHomography(method)) < 0.5


def test_poselib_finds_a_pose_among_wrong_matches():
    pytest.importorskip("poselib")
    from snellen_contrib.estimators.poselib_pose import PoseLib

    rng, problem = np.random.default_rng(0), problems.RelativePose()
    case = problem.draw(rng)
    rows = rng.normal(case.measurements, problem.noise)
    rows[:30] = rng.uniform(-0.5, 0.5, (30, 4))
    assert PoseLib().estimate(rows, problem.noise).value == pytest.approx(case.truth, abs=0.01)
    assert PoseLib().estimate(rows[:4], problem.noise).value.size == 0
