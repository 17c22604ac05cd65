"""How often a planted slice is named, how often a false one is, and how often a promised threshold holds."""

import sys

import numpy as np

from snellen import stats

ROWS = 3000


def table(rng, size):
    """Columns that say nothing of the errors. With groups of ``size`` rows, the camera and site are a group's."""
    groups = np.arange(ROWS) // size
    return groups, {
        "camera": rng.choice(list("ABCDE"), ROWS)[groups],
        "time": rng.choice(["day", "night"], ROWS, p=[0.75, 0.25]),
        "site": rng.choice([f"site {i}" for i in range(20)], ROWS)[groups],
        "distance": rng.lognormal(size=ROWS),
        "age": rng.integers(18, 90, ROWS)[groups],
    }


PLACES = {
    "a pair": lambda c: (c["camera"] == "C") & (c["time"] == "night"),
    "one value": lambda c: c["site"] == "site 7",
    "a tail": lambda c: c["distance"] > np.exp(1.645),
}


def named(rng, place, error, size=1):
    """Whether the first slice named is the planted one: it has most of its rows, and few others."""
    groups, columns = table(rng, size)
    inside = PLACES[place](columns)
    found = stats.weak_slices(columns, rng.random(ROWS) < error + 0.3 * inside, groups=groups)
    return bool(found) and (found[0].inside & inside).sum() >= 0.5 * (found[0].inside | inside).sum()


def false_alarm(rng, size):
    groups, columns = table(rng, size)
    errors = np.where(rng.random(ROWS) < 0.06, 0.9, 0.05)[groups]
    return bool(stats.weak_slices(columns, rng.random(ROWS) < errors, groups=groups))


def promises(rng, size, spoilt, rows=2000):
    """Whether a promised error of 5%, and a recall of 90%, hold; and the share that the first accepts.

    A score s is uniform, and wrong with the chance 0.3 (1 − s), but always in the share ``spoilt`` of the groups.
    """
    groups = np.arange(rows) // size
    scores, bad = rng.random(rows), (rng.random(rows) < spoilt)[groups]
    error = stats.threshold_for_error(scores, bad | (rng.random(rows) < 0.3 * (1 - scores)), 0.05, groups)
    recall = stats.threshold_for_recall(np.where(bad, -np.inf, scores), 0.9, groups)
    return (
        error is None or spoilt + (1 - spoilt) * 0.15 * (1 - error.threshold) <= 0.05,
        recall is None or (1 - spoilt) * (1 - recall.threshold) >= 0.9,
        0 if error is None else 1 - error.threshold,
    )


if __name__ == "__main__":
    repeats, rng = int(sys.argv[1]) if sys.argv[1:] else 1000, np.random.default_rng(0)
    for place, error, size in [*((p, e, 1) for p in PLACES for e in (0.09, 0.3)), ("a pair", 0.09, 10)]:
        share = np.mean([named(rng, place, error, size) for _ in range(repeats // 10)])
        print(f"{place}, {error:.0%} wrong elsewhere, groups of {size}: named in {share:.1%}")
    for size in (1, 10, 50):
        share = np.mean([false_alarm(rng, size) for _ in range(repeats // 10)])
        print(f"nothing planted, groups of {size}: one is named in {share:.1%}")
    for size, spoilt in [(1, 0), (1, 0.02), (5, 0.02), (20, 0.052)]:
        error, recall, accepted = np.mean([promises(rng, size, spoilt) for _ in range(repeats)], axis=0)
        print(
            f"groups of {size}, {spoilt:.1%} wholly wrong: the error holds in {error:.1%}, accepting "
            f"{accepted:.0%}; the recall holds in {recall:.1%}"
        )
