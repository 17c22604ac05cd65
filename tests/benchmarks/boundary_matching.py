"""The boundary benchmark's matching, for one drawing at 99 thresholds, against scipy's least-cost matching."""

import os
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from timing import race, restart_fairly, show

import snellen
from snellen.data import read_image
from snellen.data.layouts.boundary_drawings import read_drawings
from snellen.stats.boundary_benchmark import TOLERANCE
from snellen.stats.pixel_matching import match_sweep


def with_scipy(pixels, truth, radius):
    """Each drawn pixel has a costly stand-in of its own, so that a full matching exists."""
    costs = KDTree(truth).sparse_distance_matrix(KDTree(pixels), radius, output_type="coo_matrix")
    costs.data = np.rint(1000 * costs.data) + 1
    graph = sparse.hstack([costs, sparse.eye(len(truth)) * np.rint(2e5 * radius)], "csr")
    return int((sparse.csgraph.min_weight_full_bipartite_matching(graph)[1] < len(pixels)).sum())


if __name__ == "__main__":
    restart_fairly()
    folder = Path(os.environ["SNELLEN_DATA"]) / "bsds500" / "bench" / "data"
    image = snellen.Image(read_image(folder / "images" / "8068.jpg").pixels).grey()
    pixels = np.argwhere(snellen.load("canny").edge_map(image.pixels))
    pixels = np.random.default_rng(0).permutation(pixels)
    truth = np.argwhere(read_drawings(folder / "groundTruth" / "8068.mat")[0])
    present = np.arange(len(pixels)) < np.linspace(0.01, 1, 99)[:, None] ** 2 * len(pixels)
    radius, answers = TOLERANCE * np.hypot(*image.size), {}
    contenders = {
        "snellen": lambda: answers.update(ours=list(match_sweep(pixels, present, truth, radius).sum(axis=1))),
        "scipy": lambda: answers.update(peer=[with_scipy(pixels[there], truth, radius) for there in present]),
    }
    show("boundary matching", race(contenders, 1), 2)
    assert answers["ours"] == answers["peer"]
