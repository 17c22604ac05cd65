"""`relative-pose` against PoseLib on the same matches of Strecha's pairs: the area at 5°, and CPU time.

It needs SNELLEN_DATA, OpenCV, kornia and PoseLib. Its argument is a folder that keeps the matches, which take a
few minutes to find the first time.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
from timing import restart_fairly

import snellen
from snellen import stats
from snellen.data.problems import RelativePose

DATA, PROBLEM, SEEDS = Path(os.environ["SNELLEN_DATA"]), RelativePose(), 3
PAIRS = [line.split() for line in (DATA / "strecha/pairs.txt").read_text("utf-8").splitlines()]
DEVELOPED_ON = ("fountain-P11", "Herz-Jesus-P8")


def extract(feature, name):
    import cv2

    image = cv2.imread(str(DATA / "strecha" / name), cv2.IMREAD_GRAYSCALE)
    if feature == "aliked":
        detector = snellen.load(f"aliked,weights={DATA}/weights/aliked-n16.pth")
        found = detector.detect(np.dstack([image / np.float32(255)] * 3))
        return found.xy, found.descriptors
    points, descriptors = getattr(cv2, feature.upper()).create(2048).detectAndCompute(image, None)
    return cv2.KeyPoint_convert(points), descriptors


def match(feature):
    """Mutual nearest neighbours, with a ratio of 0.8 for SIFT and ORB, as (N, 4) pixels for each pair."""
    import cv2

    found = {name: extract(feature, name) for name in {name for pair in PAIRS for name in pair[:2]}}
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING if feature == "orb" else cv2.NORM_L2)
    for pair in PAIRS:
        (xy_a, a), (xy_b, b) = found[pair[0]], found[pair[1]]
        back, ratio = [own.trainIdx for own in matcher.match(b, a)], 1 if feature == "aliked" else 0.8
        yield [
            [*xy_a[own.queryIdx], *xy_b[own.trainIdx]]
            for own, second in matcher.knnMatch(a, b, 2)
            if back[own.trainIdx] == own.queryIdx and own.distance <= ratio * second.distance
        ]


def trials(feature, folder):
    """For each seed and pair: the pose error in degrees and the CPU seconds, of ours and of PoseLib's."""
    if not (file := folder / f"{feature}.npz").exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(file, *match(feature))
    matches = list(np.load(file).values())
    for seed in range(SEEDS):
        estimators = [snellen.load(f"{name},seed={seed}") for name in ("relative-pose", "poselib")]
        for pair, pixels in zip(PAIRS, matches, strict=True):
            cameras, motion = (
                np.array(pair[4:22], float).reshape(2, 9),
                np.array(pair[22:], float).reshape(4, 4),
            )
            focals = cameras[:, [0, 4]].ravel()
            rows = (pixels - cameras[:, [2, 5]].ravel()) / focals
            arguments = PROBLEM.arguments(rows[:, :2], rows[:, 2:], 1 / focals.mean())
            for estimator in estimators:
                started = time.process_time()
                value = estimator.estimate(*arguments).value
                seconds, truth = time.process_time() - started, (motion[:3, :3], motion[:3, 3])
                yield (
                    np.degrees(stats.pose_error(*PROBLEM.pose(value), *truth)) if value.size else np.inf,
                    seconds,
                )


def area(errors):
    within = np.append(0, np.sort(errors[errors < 5]))
    shares = np.arange(len(within)) / len(errors)
    return 100 * np.trapezoid(np.append(shares, shares[-1]), np.append(within, 5)) / 5


if __name__ == "__main__":
    restart_fairly()
    features = "sift", "orb", "aliked"
    seen = np.reshape([list(trials(own, Path(sys.argv[1]))) for own in features], (3, SEEDS, -1, 2, 2))
    developed = np.array([pair[0].startswith(DEVELOPED_ON) for pair in PAIRS])
    for title, pairs in ("Developed on", developed), ("Held out", ~developed), ("All", slice(None)):
        areas = np.apply_along_axis(area, 2, seen[..., 0][:, :, pairs]).mean(axis=1)
        times = 1000 * seen[..., 1][:, :, pairs].mean(axis=(1, 2))
        print(f"{title}: ours, then PoseLib (targets for the mean: within 0.5, and twice as fast)")
        rows = zip(
            [*features, "mean"], [*areas, areas.mean(axis=0)], [*times, times.mean(axis=0)], strict=True
        )
        for name, (ours, theirs), (own, peers) in rows:
            print(
                f"    {name:7}{ours:5.1f} {theirs:5.1f}   {own:5.2f} {peers:5.2f} ms, {peers / own:.1f} times as fast"
            )
