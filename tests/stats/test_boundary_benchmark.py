import numpy as np
import PIL.Image
import pytest
from scipy import optimize, spatial
from skimage import morphology

from snellen.data.layouts.boundary_drawings import read_drawings
from snellen.stats import boundary_benchmark as benchmark
from snellen.stats.pixel_matching import match_sweep


def best_matching(a, b, radius):
    """The most pairs, and their least total distance."""
    distances = spatial.distance.cdist(a, b)
    paired = distances[optimize.linear_sum_assignment(np.where(distances <= radius, distances, 1e5))]
    return (paired <= radius).sum(), paired[paired <= radius].sum()


@pytest.mark.parametrize("seed", range(5))
def test_the_matching_stays_optimal_as_points_come_and_go(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.random((150, 2)) * 30, rng.random((70, 2)) * 30
    present = rng.random((12, 150)) < rng.random((12, 1))
    for there, matched in zip(present, match_sweep(a, present, b, 3.0), strict=True):
        pairs, cost = best_matching(a[there], b, 3.0)
        assert matched.sum() == pairs and not (matched & ~there).any()
        assert best_matching(a[matched], b, 3.0) == (pairs, pytest.approx(cost, abs=0.02))


def test_thinning_is_scikit_images():
    image = np.random.default_rng(0).random((60, 80)) < 0.6
    everywhere = np.argwhere(np.ones_like(image))
    assert (benchmark.thin(everywhere, image.ravel()) == morphology.thin(image).ravel()).all()


def test_the_official_scores_are_reproduced(public_data):
    folder = public_data / "bsds500" / "bench" / "data"
    counts = np.array(
        [
            benchmark.count_matches(
                np.asarray(PIL.Image.open(path)) / 255,
                read_drawings(folder / "groundTruth" / f"{path.stem}.mat"),
                np.arange(1, 6) / 6,
            )
            for path in folder.glob("png/*.png")
        ]
    )
    official = np.loadtxt(folder / "test_2" / "eval_bdry.txt")
    ois = benchmark.f_measure(*benchmark.recall_precision(benchmark.at_own_best(counts).sum(axis=0)))
    assert benchmark.best_f(counts.sum(axis=0)) == pytest.approx(official[3], abs=0.001)
    assert ois == pytest.approx(official[6], abs=0.001)
    assert benchmark.average_precision(counts.sum(axis=0)) == pytest.approx(official[7], abs=0.003)
