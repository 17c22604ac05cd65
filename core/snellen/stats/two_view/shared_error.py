"""Error that neighbouring pairs share, as where a lens bends the image or the scene is not quite flat.

No point's covariance states it, and it does not average out. A fit that leans on the most precise pairs then bends
towards wherever they lie.
"""

import numpy as np
import scipy  # whose parts load when first used

from snellen.contracts.arrays import Array

_CELLS = 6  # along each side of the points' extent; 4 and 8 did as well on warped photographs
_FALSE_ALARM = 0.01
_FREEDOM = 8  # of a homography


def shared_variance(matrix: Array, rows: Array, noise_a: Array, noise_b: Array) -> float:
    """What to add to both ends' variances so that they weight a homography's pairs well, or 0 if none is shown.

    ``rows`` are the inliers (x_a, y_a, x_b, y_b), with (N, 2, 2) covariances that are right up to a factor. The
    residuals' variance between the cells of a grid is set against that within them. An error that n pairs share
    weighs as one of n times the variance in each.
    """
    once = np.unique(rows[:, :2], axis=0, return_index=True)[1]  # a repeated point is no neighbour of itself
    a, b, noise_a, noise_b = rows[once, :2], rows[once, 2:], noise_a[once], noise_b[once]
    depths = a @ matrix[2, :2] + matrix[2, 2]
    mapped = (a @ matrix[:2, :2].T + matrix[:2, 2]) / depths[:, None]
    slopes = (matrix[:2, :2] - mapped[:, :, None] * matrix[2, :2]) / depths[:, None, None]
    unit = (slopes**2).sum(axis=(1, 2)) + 2  # a residual's mean square, under unit noise at both ends
    weights = unit / np.trace(slopes @ noise_a @ slopes.swapaxes(1, 2) + noise_b, axis1=1, axis2=2)
    residuals = (b - mapped) / np.sqrt(unit)[:, None]

    places = np.minimum((a - a.min(axis=0)) / np.ptp(a, axis=0) * _CELLS, _CELLS - 1).astype(int)
    cells = np.unique(places @ [1, _CELLS], return_inverse=True)[1]
    totals = np.bincount(cells, weights)
    means = np.column_stack([np.bincount(cells, weights * own) / totals for own in residuals.T])
    between, within = 2 * len(totals) - _FREEDOM, 2 * (len(a) - len(totals))  # degrees of freedom
    scatter = weights @ ((residuals - means[cells]) ** 2).sum(axis=1)
    if between < 1 or within < 1 or not scatter > 0:
        return 0.0
    ratio = totals @ (means**2).sum(axis=1) / between / (scatter / within)
    chance = scipy.special.fdtrc(between, within, ratio)
    return float((ratio - 1) / weights.mean()) if chance < _FALSE_ALARM else 0.0
