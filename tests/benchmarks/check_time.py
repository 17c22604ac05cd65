"""The calls and the CPU time that ``snellen check`` spends on a sound algorithm of each of three kinds.

To compare with another version, run this file in that version's checkout.
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import cv2
import numpy as np
from harness import run_study
from sklearn.naive_bayes import GaussianNB

import snellen

calls = []


class Corners:
    traits = snellen.Traits(pixels="uint8", smallest_image=16)

    def detect(self, image):
        calls.append(None)
        image = np.ascontiguousarray(image)
        if (xy := cv2.goodFeaturesToTrack(image, 200, 0.02, 4)) is None:
            return snellen.Features([])
        return snellen.Features(xy.reshape(-1, 2))


class Sift:
    traits = snellen.Traits(pixels="uint8", smallest_image=16)

    def match(self, a, b):
        calls.append(None)
        (p, d), (q, e) = (
            cv2.SIFT_create(200).detectAndCompute(np.ascontiguousarray(x), None) for x in (a, b)
        )
        pairs = cv2.BFMatcher(crossCheck=True).match(d, e) if p and q else []
        return snellen.Matches([p[m.queryIdx].pt for m in pairs], [q[m.trainIdx].pt for m in pairs])


class Bayes:
    def fit(self, X, y):
        self.model = GaussianNB().fit(X, y)

    def predict(self, X):
        calls.append(None)
        return self.model.predict(X)


for algorithm in Corners, Corners, Sift, Bayes:  # the first pays for the imports
    calls.clear()
    started = time.process_time()
    sheet = run_study(algorithm, "diagnosis", options={"all_checks": True})
    passed = sum(check.verdict == "supported" for check in sheet.verdicts)
    print(f"{algorithm.__name__}: {passed} passed, {len(calls)} calls, {time.process_time() - started:.2f} s")
