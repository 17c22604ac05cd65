"""An error model that never saw a pair, on Strecha's and Oxford's real pairs.

    python tests/benchmarks/view_errors.py (sift | aliked) FOLDER [--held-out] [--oxford] [--effort quick]

The model is learnt from the bare images of the two scenes on which it was developed. It prints the scale of the
epipolar residuals, and the error of a fit with the covariances as weights over that without. FOLDER keeps the model
and the features, which for ALIKED take some minutes the first time.
"""

import argparse
import json
import pickle
import shutil
from pathlib import Path

import attrs
import numpy as np
from strecha_pose import DATA, FEATURES, extracted

import snellen
from snellen import data, stats
from snellen.data.problems import RelativePose
from snellen.stats.descriptor_matches import paired_features
from snellen.stats.inputs import Undetermined

DEVELOPED_ON, SEEDS, PROBLEM = ("fountain-P11", "Herz-Jesus-P8"), 3, RelativePose()
SPLITS = 10
FOUND = 20  # degrees; a worse pose counts as this, and as not found


def learnt(name, folder, effort):
    if not (file := folder / f"{name}-{effort}" / "error-model.json").exists():
        for scene in DEVELOPED_ON:
            (folder / "images").mkdir(parents=True, exist_ok=True)
            for path in (DATA / "strecha" / scene).glob("*.png"):
                shutil.copyfile(path, folder / "images" / f"{scene}-{path.name}")
        options = {"study": "error-model", "effort": effort, "beside": "none", "jobs": 1, "out": file.parent}
        snellen.characterise(FEATURES[name][0], data=folder / "images", **options)
    return stats.ErrorModel.from_plain(json.loads(file.read_bytes()))  # not rescaled


def with_errors(name, model, paths, file):
    kept = pickle.loads(file.read_bytes()) if file.exists() else {}
    new = [path for path in paths if path not in kept]
    kept |= zip(new, extracted(name, new), strict=True)
    file.write_bytes(pickle.dumps(kept))
    for path in paths:
        found, grey = kept[path].strongest(), data.read_image(path).pixels / np.float32(255)
        yield path, attrs.evolve(found, covariance=model.covariances(grey, found))


def pose_errors(a, b, cameras, motion):
    """(seeds, 3) in degrees: plain and weighted, with inliers within 1 px; then trusting them, with no threshold."""
    focals = cameras[:, [0, 1], [0, 1]]
    rays = [(own.xy - camera[:2, 2]) / f for own, camera, f in zip((a, b), cameras, focals, strict=True)]
    stated = [own.covariance / np.outer(f, f) for own, f in zip((a, b), focals, strict=True)]
    errors = np.full((SEEDS, 3), float(FOUND))
    for seed, weighted in np.ndindex(errors.shape):
        sigma = (
            PROBLEM.arguments(*rays, 1 / focals.mean(), *stated[: 2 * weighted])[1] if weighted < 2 else 1.0
        )
        try:
            fit = stats.fit_pose(*rays, sigma, stated if weighted else None, seed)
        except Undetermined:
            continue
        errors[seed, weighted] = np.degrees(
            stats.pose_error(fit.rotation, fit.translation, motion[:3, :3], motion[:3, 3])
        )
    return np.minimum(errors, FOUND)


def ratio(errors, column=1):
    """The geometric mean of weighted over plain error, with an interval that takes pairs as independent."""
    logs = np.log(np.array(errors)[..., column] / np.array(errors)[..., 0]).mean(axis=1)
    return "{:.3f} ({:.3f} to {:.3f})".format(*np.exp(stats.mean_interval(logs)[:3]))


def strecha(name, model, folder, held_out):
    rows = [line.split() for line in (DATA / "strecha/pairs.txt").read_text("utf-8").splitlines()]
    rows = [row for row in rows if held_out or row[0].startswith(DEVELOPED_ON)]
    paths = sorted({DATA / "strecha" / own for row in rows for own in row[:2]})
    found, errors, residuals = dict(with_errors(name, model, paths, folder / f"{name}.pickle")), [], []
    for row in rows:
        a, b = paired_features(*(found[DATA / "strecha" / own] for own in row[:2]), FEATURES[name][1])
        cameras, motion = np.array(row[4:22], float).reshape(2, 3, 3), np.array(row[22:], float).reshape(4, 4)
        errors.append(pose_errors(a, b, cameras, motion))
        first, second = np.linalg.inv(cameras)
        matrix = second.T @ stats.essential_matrix(motion[:3, :3], motion[:3, 3]) @ first
        distances = np.abs(stats.sampson_residuals(matrix, a.xy, b.xy))
        stated = stats.sampson_deviations(matrix, a.xy, b.xy, a.covariance, b.covariance)
        residuals.append(np.c_[distances, stated][(distances <= 3) & (errors[-1][0, 0] < FOUND)])
    scenes = np.array([row[0].partition("/")[0] for row in rows])
    developed = np.isin(scenes, DEVELOPED_ON)
    groups = {own: scenes == own for own in dict.fromkeys(scenes)} | {"developed on": developed}
    groups |= {"held out": ~developed, "all": scenes != ""} if held_out else {}
    print(
        "scale (target: 0.7 to 1.4, and 0.5 to 2 in each part); by quarter; weighted, and trusted, over plain pose error"
    )
    for title, pairs in groups.items():
        distances, stated = np.concatenate([residuals[i] for i in np.flatnonzero(pairs)]).T
        pulls = (distances / stated)[np.argsort(stated)]
        whole, *quarters = (f"{1.4826 * np.median(own):.2f}" for own in (pulls, *np.array_split(pulls, 4)))
        print(
            f"  {title:16}{whole};", *quarters, ";", *(ratio(np.array(errors)[pairs], way) for way in (1, 2))
        )


def mapped_corners(a, b, corners, seed):
    """(2, 4, 2) under a homography fitted without weights, and with them."""
    ways = {}, {"covariance": b.covariance, "covariance_a": a.covariance}
    return np.array(
        [data.transform(stats.fit_homography(a.xy, b.xy, seed=seed, **own).matrix, corners) for own in ways]
    )


def oxford(name, model, folder):
    """Its truth is good only to about a pixel, so fits to two halves of the matches are set against each other too."""
    paths = sorted((DATA / "oxford-affine").glob("*/img*"))
    found, errors, gaps = dict(with_errors(name, model, paths, folder / f"{name}.pickle")), [], []
    for path in (path for path in paths if path.stem != "img1"):
        a, b = paired_features(found[path.with_stem("img1")], found[path], FEATURES[name][1])
        corners = (
            np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
            * data.read_image(path.with_stem("img1")).pixels.shape[::-1]
        )
        truth = data.transform(np.loadtxt(path.with_name(f"H1to{path.stem[-1]}p")), corners)
        splits = [
            np.array_split(np.random.default_rng(seed).permutation(len(a)), 2) for seed in range(SPLITS)
        ]
        try:
            errors.append([mapped_corners(a, b, corners, seed) - truth for seed in range(SEEDS)])
            halves = [
                [mapped_corners(a.take(rows), b.take(rows), corners, 0) for rows in own] for own in splits
            ]
            gaps.append([first - second for first, second in halves])
        except Undetermined:
            print(f"  a fit failed for {path.parent.name} {path.stem}")
    for title, moves in ("from the truth", errors), ("between halves", gaps):
        sizes = np.linalg.norm(moves, axis=-1).mean(axis=-1)
        medians = "{:.2f} px plain, {:.2f} weighted".format(*np.median(sizes, axis=(0, 1)))
        print(f"Oxford, corners {title}, {len(sizes)} pairs: ratio {ratio(sizes)}; median {medians}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--effort", default="standard")
    for flag in "--held-out", "--oxford":
        parser.add_argument(flag, action="store_true")
    given = parser.parse_args()
    model = learnt(given.name, given.folder, given.effort)
    strecha(given.name, model, given.folder, given.held_out)
    if given.oxford:
        oxford(given.name, model, given.folder)
