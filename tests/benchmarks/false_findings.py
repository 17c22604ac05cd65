"""The findings for the built-in algorithms, or for those named, over 20 seeds or over ``--seeds N``.

All of them take several minutes. ``pixel-locking`` is true of any that gives whole pixels, and of
``opencv-orb-matcher``, whose finest level does. So is ``constant-offset`` of ``opencv-sift`` and ``skimage-doh``.
"""

import argparse
import time
import unittest
from collections import Counter

import snellen
from snellen import testing
from snellen.registry.inventory import inventory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*")
parser.add_argument("--seeds", type=int, default=20)
parser.add_argument("--kinds", nargs="*")
given = parser.parse_args()

ours = [
    entry.name
    for entry in inventory().algorithms
    if "transformers" not in str(entry.requires) and entry.kind in (given.kinds or [entry.kind])
]
for name in given.names or ours:
    started = time.process_time()
    try:
        found = [testing.diagnose(name, seed=1001 * seed) for seed in range(given.seeds)]
    except (unittest.SkipTest, snellen.UsageError, AssertionError) as reason:
        print(f"{name}: not diagnosed: {reason}", flush=True)
    else:
        codes = Counter(finding.code for findings in found for finding in findings)
        each = (time.process_time() - started) / given.seeds
        print(f"{name}: {dict(codes) or 'none'} ({each:.2f} s each)", flush=True)
