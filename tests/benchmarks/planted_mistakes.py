"""Each mistake in three unlike algorithms, and pairs of them: is it named, and nothing else? Words choose rows."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import plantings
from plantings import FINDERS, MATCHERS, MISTAKES, MODELS, OF_CLASSES, OF_MATCHES, OF_POINTS

PAIRS = [
    (FINDERS, "takes 0-255", "swapped"),
    (FINDERS, "shrunk", "swapped"),
    (FINDERS, "takes colour", "cells of 8"),
    (FINDERS, "shrunk", "squared"),
    (FINDERS, "y up", "0 to 1"),
    (MATCHERS, "exchanged", "swapped"),
    (MATCHERS, "index -1", "shrunk"),
    (MODELS, "takes BGR", "takes 0-255"),
]
ROWS = [
    *((bases,) for bases in (FINDERS, MATCHERS, MODELS)),
    *((FINDERS, name) for name in OF_POINTS),
    # An offset in both images cancels, but for a matcher that survives a half turn.
    *((MATCHERS, name) for name in OF_POINTS if name != "from one"),
    (["sift", "orb"], "from one"),
    *((MATCHERS, name) for name in OF_MATCHES),
    *((MODELS, name) for name in OF_CLASSES),
    *PAIRS,
]


def judge(base, names):
    """The codes that are missing, and those that are extra. ORB's positions do lock, whatever is planted."""
    if base in MODELS:
        found, wanted = plantings.findings_of_classes(base, *names), {OF_CLASSES[name].code for name in names}
    else:
        found, wanted = plantings.findings_of_points(base, *names), {MISTAKES[name][0] for name in names}
    codes = {finding.code for finding in found} - ({"pixel-locking"} if base == "orb" else set())
    return wanted - codes, codes - wanted


if __name__ == "__main__":
    right = total = 0
    for bases, *names in ROWS:
        for base in bases:
            title = f"{base}: {' + '.join(names) or 'sound'}"
            if sys.argv[1:] and not any(word in title for word in sys.argv[1:]):
                continue
            missing, extra = judge(base, names)
            right, total = right + (not missing and not extra), total + 1
            if missing or extra:
                print(f"{title}: missed {sorted(missing)}, also {sorted(extra)}", flush=True)
    print(f"{right} of {total} named rightly, in {time.process_time():.0f} s of CPU")
