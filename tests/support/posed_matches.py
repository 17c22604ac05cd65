"""Matches between two cameras, of scenes that settle the pose well, badly or not at all."""

import numpy as np

from snellen.data.problems import RelativePose

PROBLEM, SIGMA = RelativePose(), 0.001


def scene(rng, count=100, baseline=1.0, wrong=0.0, shape="deep"):
    """Noisy rows, of which the first are wrong, and the true parameters. The shape is deep, plane or line."""
    truth = PROBLEM.draw(rng).truth
    rotation, shift = PROBLEM.pose(truth)
    a = np.column_stack([rng.uniform(-1, 1, (count, 2)) * [0.64, 0.48], np.ones(count)])
    if shape == "line":
        a[:, 1] = 0.1 + 0.3 * a[:, 0]
    nearness = 1 / rng.uniform(2.5, 8, count) if shape == "deep" else a @ [*rng.uniform(-0.14, 0.14, 2), 0.2]
    b = a @ rotation.T + baseline * np.outer(nearness, shift)
    rows = rng.normal(np.column_stack([a[:, :2], b[:, :2] / b[:, 2:]]), SIGMA)
    spoilt = round(wrong * count)
    rows[:spoilt] = rng.uniform(rows.min(axis=0), rows.max(axis=0), (spoilt, 4))
    return rows, truth


def uneven(rng):
    """Points whose noise differs from each to the next and by direction, their covariances, and the truth."""
    case = PROBLEM.draw(rng)
    roots = SIGMA / 2 * rng.normal(size=(2, 100, 2, 2)) * np.exp(0.7 * rng.normal(size=(100, 1, 1)))
    noise = (roots @ rng.normal(size=(2, 100, 2, 1)))[..., 0]
    return (
        case.measurements.reshape(-1, 2, 2).swapaxes(0, 1) + noise,
        roots @ roots.swapaxes(2, 3),
        case.truth,
    )


def error(estimate, truth):
    return (estimate.value - truth + np.pi) % (2 * np.pi) - np.pi
