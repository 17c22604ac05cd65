"""The costly steps inside algorithms and studies, which are functions and not registered algorithms."""

import cv2
import faiss
import numpy as np
import variance_maps
from scipy import sparse
from scipy import stats as scipy_stats
from scipy.spatial import KDTree
from sklearn.metrics.pairwise import rbf_kernel

import snellen
from races import Race, row
from races.detectors import opencv_corners
from races.inputs import descriptors, photograph
from snellen import data, stats
from snellen.stats.matching.nearest_descriptors import mutual_neighbours
from snellen.stats.parzen import parzen
from snellen.stats.pixel_matching import match_sweep
from snellen.stats.probabilities.roc import roc_area, roc_interval
from snellen_plugins.representations.kmeans import kmeans


@row(
    "noise-trial",
    "add noise to 640×480, find 1,000 corners, pair them",
    "OpenCV `randn` and Harris, scipy `KDTree`",
)
def noise_trial(scale):
    image, rng = snellen.Image(photograph(scale)), np.random.default_rng(0)
    harris, corners = (
        snellen.load(f"harris,max_points={1000 * scale}"),
        opencv_corners(image.pixels, 1000 * scale),
    )
    reference, tree, noise = (
        harris.detect(image.pixels).xy,
        KDTree(corners()),
        np.empty(image.pixels.shape, np.int16),
    )

    def ours():
        found = harris.detect(data.add_noise(image, 5.0, rng).convert(harris.traits))
        return stats.associate(reference, found.xy, 3.0)

    def peer():
        cv2.randn(noise, 0, 5.0)
        return tree.query(corners(cv2.add(image.pixels, noise, dtype=cv2.CV_8U)), distance_upper_bound=3.0)

    return Race(ours, peer)


for _job, _binary in ("Hamming, 2,000 × 2,000 × 32 bytes", True), ("Euclidean, 2,000 × 2,000 × 128", False):

    @row("descriptor-search", _job, "faiss")
    def search(scale, binary=_binary):
        a, b = descriptors(2 * round(1000 * scale**0.5), binary)
        find, bound = (faiss.knn_hamming, 0.8) if binary else (faiss.knn, 0.8**2)

        def peer():
            (distance, best), (_, back) = find(a, b, 2), find(b, a, 1)
            return (back[best[:, 0], 0] == np.arange(len(a))) & (distance[:, 0] < bound * distance[:, 1])

        return Race(lambda: mutual_neighbours(a, b).ratio < 0.8, peer, lambda kept: f"{kept.sum():,} pairs")


@row("k-means", "1,000 centres for 10,000 SIFT descriptors, 2 rounds", "faiss, 10 iterations")
def k_means(scale):
    sift, photographs = snellen.load("sift,step=5"), data.photographs()
    dense = [sift.dense(photographs.load(name).pixels).reshape(-1, 128) for name in photographs.scenes]
    points = np.random.default_rng(0).permutation(np.concatenate(dense))[: 10_000 * scale]

    def peer():
        model = faiss.Kmeans(128, 1000, niter=10, seed=0, min_points_per_centroid=1)
        model.train(points)
        return model.centroids

    return Race(
        lambda: kmeans(points, 1000, 2).centres,
        peer,
        lambda centres: f"inertia {faiss.knn(points, centres, 1)[0].sum():,.0f}",
    )


@row("leave-one-out-parzen", "1,600 × 1,600 kernels of 64 values", "scikit-learn `rbf_kernel`, in float32")
def left_out(scale):
    rng, count = np.random.default_rng(0), round(1600 * scale**0.5)
    labels = rng.integers(0, 10, count)
    points = np.float32(rng.normal(size=(10, 64))[labels] * 0.1 + rng.normal(size=(count, 64)) / 2)

    def peer():
        kernels = rbf_kernel(points, gamma=0.5)
        np.fill_diagonal(kernels, 0)
        sums = kernels @ np.eye(10, dtype=np.float32)[labels]
        return sums / sums.sum(axis=1, keepdims=True)

    return Race(
        lambda: parzen(points, labels).left_out, peer, lambda p: f"{np.mean(p.argmax(axis=1) == labels):.1%}"
    )


@row("roc-interval", "10,000 scores", "scipy `bootstrap`, 200 resamples")
def roc(scale):
    positive = np.arange(10_000 * scale) % 2 == 0
    scores = np.random.default_rng(0).normal(size=len(positive)) + positive

    def peer():
        samples, options = (
            (scores[positive], scores[~positive]),
            {"batch": 50, "method": "percentile", "rng": 0},
        )
        found = scipy_stats.bootstrap(
            samples, lambda a, b: roc_area(np.sort(a), b), n_resamples=200, **options
        )
        return found.confidence_interval

    return Race(
        lambda: roc_interval(scores, positive), peer, lambda found: f"{found.low:.3f} to {found.high:.3f}"
    )


for _label, _peer in (
    ("Monte Carlo to 1%", variance_maps.by_monte_carlo),
    ("`uncertainties`", variance_maps.by_uncertainties),
):

    @row("variance-map", f"blur, gradient and magnitude of 20×20, against {_label.split(' to')[0]}", _label)
    def variance_map(scale, peer=_peer):
        image = variance_maps.scene(*[round(20.2 * scale**0.5)] * 2)
        return Race(
            lambda: variance_maps.by_snellen(image), lambda: peer(image), lambda v: f"mean {v.mean():.4f}"
        )


@row("boundary-matching", "two edge maps of 160×120, at 20 thresholds", "scipy's least-cost matching")
def boundaries(scale):
    image, radius = photograph(scale, 160), 3.0
    pixels, truth = (
        np.argwhere(snellen.load(f"canny,{p}").edge_map(image)) for p in ("sigma=2", "sigma=3,high=0.02")
    )
    pixels = np.random.default_rng(0).permutation(pixels)
    present = np.arange(len(pixels)) < np.linspace(0.05, 1, 20)[:, None] ** 2 * len(pixels)

    def matched(there):
        """Each drawn pixel has a costly stand-in of its own, so that a full matching exists."""
        costs = KDTree(truth).sparse_distance_matrix(KDTree(pixels[there]), radius, output_type="coo_matrix")
        costs.data = np.rint(1000 * costs.data) + 1
        graph = sparse.hstack([costs, sparse.eye(len(truth)) * np.rint(2e5 * radius)], "csr")
        return np.sum(sparse.csgraph.min_weight_full_bipartite_matching(graph)[1] < there.sum())

    return Race(
        lambda: match_sweep(pixels, present, truth, radius).sum(),
        lambda: sum(map(matched, present)),
        lambda count: f"{count:,} pairs",
    )
