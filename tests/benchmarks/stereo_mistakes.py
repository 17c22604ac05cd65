"""Mistakes of corner-matcher and of SIFT on Middlebury's pairs, at equal numbers of matches.

    SNELLEN_DATA=... python tests/benchmarks/stereo_mistakes.py

SIFT's matches are mutual, pass a ratio of 0.8 and lie within 1 px of the epipolar line. That can be read in
two ways, and both are shown: it searches the band alone, or it searches the whole image and keeps what falls
in the band. In each scene the others give as many of their best. Only pixels that both views show are judged,
and a mistake is over 1 px.
"""

import os
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.distance import cdist

import snellen
from snellen.data.layouts.middlebury import Middlebury
from snellen.data.pair_sets import load_pair


def sift(image, upright):
    engine = cv2.SIFT.create()
    found = engine.detect(image.pixels, None)
    if upright:
        found = {k.pt: cv2.KeyPoint(*k.pt, k.size, 0, k.response, k.octave) for k in found}.values()
    found, descriptors = engine.compute(image.pixels, list(found))
    return cv2.KeyPoint.convert(found), descriptors


def sift_matches(pair, upright):
    """For each way of searching, the mutual matches in the band, scored by the ratio's negative."""
    (xy_a, first), (xy_b, second) = sift(pair.a, upright), sift(pair.b, upright)
    band, everywhere = np.abs(xy_a[:, 1, None] - xy_b[:, 1]) <= 1, cdist(first, second)
    found = {}
    for search, distance in {"band": np.where(band, everywhere, 1e9), "whole image": everywhere}.items():
        rows, best = np.arange(len(xy_a)), distance.argmin(axis=1)
        ratio = np.divide(*np.partition(distance, 1, axis=1)[:, :2].T)
        mutual = (distance.argmin(axis=0)[best] == rows) & band[rows, best]
        found[search] = snellen.Matches(xy_a, xy_b[best], -ratio).take(mutual)
    return found


def judged(pair, matches):
    """The errors where there is truth, best match first."""
    ordered = matches.strongest()
    errors = pair.errors(ordered.xy_a, ordered.xy_b)
    return errors[np.isfinite(errors)]


def main():
    images = Middlebury().open(snellen.DataRequest(Path(os.environ["SNELLEN_DATA"]) / "middlebury"))
    matcher, counts = snellen.load("corner-matcher,search=epipolar"), defaultdict(dict)
    for listed in {pair.sequence: pair for pair in images.listed}.values():
        pair = load_pair(images, listed)
        ours, upright = matcher.match(pair.a.pixels, pair.b.pixels), sift_matches(pair, upright=True)
        for search, default in sift_matches(pair, upright=False).items():
            passed = default.take(default.score > -0.8)
            for name, found in {
                "SIFT": passed,
                "upright SIFT": upright[search],
                "corner-matcher": ours,
            }.items():
                best = judged(pair, found)[: len(judged(pair, passed))]
                counts[search, name][listed.sequence] = (len(best), int(np.sum(best > 1)))
    for (search, name), scenes in counts.items():
        matches, mistakes = np.sum(list(scenes.values()), axis=0)
        each = ", ".join(f"{scene} {wrong}" for scene, (_, wrong) in scenes.items())
        print(f"SIFT searches the {search}: {name} makes {mistakes} mistakes in {matches} matches ({each})")


if __name__ == "__main__":
    main()
