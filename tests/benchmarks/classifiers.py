"""The classifiers against their fastest peers, on one thread, with each one's accuracy beside its time.

    python tests/benchmarks/classifiers.py CIFAR10_FOLDER [forest] [svm] [knn] [roc] [mean] [--full]

--full takes 50,000 references for kNN, 9,999 resamples (scipy's default), and both of LinearSVC's solvers in full.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from timing import race, restart_fairly, show

import snellen
from snellen.data.layouts.cifar import Cifar
from snellen.stats.roc import roc_area, roc_interval

FULL = "--full" in sys.argv


def codes(name, train, test=2000):
    """Training codes and labels, then test codes and labels."""
    images, encoder = Cifar().open(snellen.DataRequest(Path(sys.argv[1]))), snellen.load(name)
    rows = np.r_[:train, 50_000 : 50_000 + test]
    pixels = [image.convert(encoder.traits) for image in images.source.read(rows)]
    if hasattr(encoder, "fit"):
        encoder.fit(pixels[:1000])
    X, y = encoder.encode(pixels), images.labels[rows]
    return X[:train], y[:train], X[train:], y[train:]


def fits(job, models, X, y, test, truth, target):
    """Each is fitted once, after a small fit that compiles it."""
    times = {}
    for name, model in models.items():
        model.fit(X[:100], y[:100])
        started = time.process_time()
        model.fit(X, y)
        seconds = time.process_time() - started
        times[f"{name} ({model.score(test, truth):.1%})"] = seconds
    show(f"{job}, {X.shape[0]:,} × {X.shape[1]:,}", times, target)


def forest():
    from sklearn.ensemble import RandomForestClassifier

    models = {
        "forest": snellen.load("forest,trees=50"),
        "scikit-learn": RandomForestClassifier(50, random_state=0),
    }
    fits("50 trees on HOG", models, *codes("hog", 10_000), 4)


def svm():
    """The peer gets standardised features, the same C, and its faster solver, stopped as early as accuracy allows."""
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    X, y, test, truth = codes("patch-words,words=250,descriptor=(patches,step=2)", 20_000)
    scaler = StandardScaler().fit(X)
    models = {
        "linear-svm": snellen.load("linear-svm,C=0.003"),
        "LinearSVC, dual, 10 passes": LinearSVC(C=0.003, dual=True, max_iter=10, random_state=0),
        "LinearSVC, dual, 25 passes": LinearSVC(C=0.003, dual=True, max_iter=25, random_state=0),
    }
    if FULL:
        models["LinearSVC, dual, converged"] = LinearSVC(C=0.003, dual=True, tol=1.0, random_state=0)
        models["LinearSVC, primal, 2 steps"] = LinearSVC(C=0.003, dual=False, max_iter=2)
        models["LinearSVC, primal"] = LinearSVC(C=0.003, dual=False, tol=0.03)
    fits("10 classes on patch words", models, scaler.transform(X), y, scaler.transform(test), truth, 3)


def knn():
    import faiss

    X, y, test, truth = codes("hog", 50_000 if FULL else 25_000, 10_000 if FULL else 4000)

    def peer():
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(X)
        votes = np.eye(10, dtype=np.int8)[y[index.search(test, 20)[1]]]
        return votes.sum(axis=1).argmax(axis=1)

    model = snellen.load("knn,k=20")
    calls = {"knn": lambda: model.fit(X, y).predict(test), "faiss": peer}
    named = {f"{name} ({np.mean(call() == truth):.1%})": call for name, call in calls.items()}
    show(f"20 neighbours, {len(test):,} × {len(X):,} × {X.shape[1]}", race(named, rounds=2), 1)


def roc():
    from scipy import stats

    rng, resamples = np.random.default_rng(0), 9999 if FULL else 1000
    positive = np.arange(100_000) % 2 == 0
    scores = rng.normal(size=len(positive)) + positive
    started = time.process_time()
    peer = stats.bootstrap(
        (scores[positive], scores[~positive]),
        lambda a, b: roc_area(np.sort(a), b),
        n_resamples=resamples,
        method="percentile",
        batch=50,
    ).confidence_interval
    seconds, own = time.process_time() - started, roc_interval(scores, positive)
    times = race({f"DeLong ({own.low:.4f} to {own.high:.4f})": lambda: roc_interval(scores, positive)})
    name = f"scipy.stats.bootstrap, {resamples:,} resamples ({peer.low:.4f} to {peer.high:.4f})"
    show("ROC area with its interval, 100,000 scores", times | {name: seconds}, 30)


def mean():
    from sklearn.neighbors import NearestCentroid

    models = {"nearest-mean": snellen.load("nearest-mean"), "NearestCentroid": NearestCentroid()}
    fits("class means of pixels", models, *codes("pixels", 10_000), 2)


if __name__ == "__main__":
    restart_fairly()
    warnings.simplefilter("ignore")
    jobs = {job.__name__: job for job in (forest, svm, knn, roc, mean)}
    for name in [name for name in jobs if name in sys.argv] or jobs:
        jobs[name]()
