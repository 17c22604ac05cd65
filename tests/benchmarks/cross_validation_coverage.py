"""How often the interval of a cross-validated accuracy holds the true accuracy of the folds' models.

python tests/benchmarks/cross_validation_coverage.py
"""

import numpy as np
from scipy import special

from snellen.data.features import LabelledFeatures
from snellen.stats.class_rates import case_rate
from snellen.studies.classifier.splits import cross_validation

LABELS = np.arange(200) % 2
FOLDS = cross_validation(LabelledFeatures.of(np.zeros((200, 1)), LABELS), np.arange(200), 5, 0)


def trial(rng, separation):
    """The nearest mean's true accuracy on two Gaussians in ten dimensions, and whether the interval holds it."""
    X, hits, truths = rng.normal(size=(len(LABELS), 10)), [], []
    X[:, 0] += separation * (LABELS - 0.5)
    for train, test in FOLDS:
        first, second = (X[train][LABELS[train] == label].mean(axis=0) for label in (0, 1))
        normal = (second - first) / np.linalg.norm(second - first)
        offset = normal @ (first + second) / 2
        hits.extend((X[test] @ normal > offset) == LABELS[test])
        truths.append(special.ndtr(np.array([-offset, offset]) + normal[0] * separation / 2))
    interval = case_rate(hits)
    return np.mean(truths), interval.low <= np.mean(truths) <= interval.high


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for separation in (0, 0.5, 1, 2):
        accuracy, coverage = np.mean([trial(rng, separation) for _ in range(1000)], axis=0)
        print(f"accuracy {accuracy:.1%}: covered {coverage:.1%}")
