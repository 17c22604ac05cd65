"""Relative pose on Strecha's 152 pairs, beside a script with OpenCV's BFMatcher and PoseLib.

    python tests/benchmarks/strecha_pose.py [sift | orb | aliked] [OPTION OF characterise ...]

It prints the areas of each, and their CPU time outside the extraction. For Snellen that is the whole command's,
with its start and its report. ALIKED's 48 extractions take over a minute; its features are kept in
$SNELLEN_FEATURES/aliked if that is set.
"""

import hashlib
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import snellen

DATA = Path(os.environ["SNELLEN_DATA"])
FEATURES = {
    "sift": ("opencv-sift,descriptors=true,max_points=2048", 0.8),
    "orb": ("opencv-orb,descriptors=true,max_points=2048", 0.8),
    "aliked": (f"aliked,weights={DATA}/weights/aliked-n16.pth", 1.0),
}


class Replay:
    """Gives the features that were extracted beforehand, and leaves a mark for each call."""

    traits = snellen.Traits(pixels="uint8")

    def detect(self, image):
        folder = Path(os.environ["REPLAYED"])
        with (folder / "calls").open("a") as calls:
            calls.write(".")
        return pickle.loads((folder / hashlib.sha1(image).hexdigest()).read_bytes())


def extracted(name, paths):
    detector, kept = None, os.environ.get("SNELLEN_FEATURES")
    for path in paths:
        file = Path(kept or "", name, f"{path.parent.name}-{path.stem}.npz")
        if kept and file.is_file():
            yield snellen.Features(**np.load(file))
            continue
        detector = detector or snellen.load(FEATURES[name][0])
        found = detector.detect(snellen.Image(snellen.data.read_image(path).pixels).convert(detector.traits))
        if kept and name == "aliked":
            file.parent.mkdir(exist_ok=True)
            np.savez(file, xy=found.xy, score=found.score, descriptors=found.descriptors)
        yield found


def script(rows, features, ratio):
    """Each pair's error in degrees."""
    import cv2
    import poselib

    cv2.setNumThreads(1)
    for row in rows:
        a, b = features[row[0]], features[row[1]]
        matcher = cv2.BFMatcher(cv2.NORM_HAMMING if a.descriptors.dtype == np.uint8 else cv2.NORM_L2)
        back = [own.trainIdx for own in matcher.match(b.descriptors, a.descriptors)]
        pairs = [
            (one.queryIdx, one.trainIdx)
            for one, two in matcher.knnMatch(a.descriptors, b.descriptors, 2)
            if back[one.trainIdx] == one.queryIdx and (ratio == 1 or one.distance < ratio * two.distance)
        ]
        values, (first, second) = np.array(row[4:], float), np.reshape(pairs, (-1, 2)).astype(int).T
        cameras = [
            {"model": "PINHOLE", "width": 768, "height": 512, "params": own[[0, 4, 2, 5]]}
            for own in (values[:9], values[9:18])
        ]
        options = {"max_epipolar_error": 1.0, "min_iterations": 100, "max_iterations": 2000}
        pose, _ = poselib.estimate_relative_pose(a.xy[first], b.xy[second], *cameras, options)
        truth = values[18:].reshape(4, 4)
        yield np.degrees(snellen.stats.pose_error(pose.R, pose.t, truth[:3, :3], truth[:3, 3]))


def main(name="sift", *options):
    from snellen.kinds.matcher.estimators import area_shares

    root, ratio = DATA / "strecha", FEATURES[name][1]
    rows = [line.split() for line in (root / "pairs.txt").read_text().splitlines()]
    names = sorted({own for row in rows for own in row[:2]})
    features = dict(zip(names, extracted(name, [root / own for own in names]), strict=True))
    started = time.process_time()
    errors = np.array(list(script(rows, features, ratio)))
    theirs = time.process_time() - started
    print(
        "script:", *(f"{100 * area_shares(errors, t).mean():.1f}" for t in (5, 10, 20)), f"in {theirs:.1f} s"
    )

    with tempfile.TemporaryDirectory() as folder:
        for own, found in features.items():
            digest = hashlib.sha1(snellen.data.read_image(root / own).pixels).hexdigest()
            Path(folder, digest).write_bytes(pickle.dumps(found))
        command = [
            "snellen",
            "characterise",
            f"{__file__}:Replay",
            "--data",
            root,
            "--real-only",
            "--jobs",
            "1",
        ]
        command += ["--beside", "none", "--set", f"match_ratio={ratio}", "--out", f"{folder}/run", *options]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, env=os.environ | {"REPLAYED": folder}, stdout=subprocess.DEVNULL)
        ours = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        sheet, calls = snellen.Datasheet.read(f"{folder}/run"), Path(folder, "calls").stat().st_size
    print("Snellen:", *(f"{100 * row.value:.1f}" for row in sheet.select("pose_area")), f"in {ours:.1f} s")
    print(f"{calls} extractions of {len(names)} images; {ours / theirs:.2f} of the script's time")
    for scene in dict.fromkeys(own.partition("/")[0] for own in names):
        print(scene, *(f"{100 * row.value:.1f}" for row in sheet.select("scene_pose_area", sequence=scene)))


if __name__ == "__main__":
    from timing import restart_fairly

    restart_fairly()
    main(*sys.argv[1:])
