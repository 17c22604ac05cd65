"""Robust fits of a homography, a rigid motion or a fundamental matrix to point pairs, with covariances.

All three share the method and the arguments of :func:`fit_homography`.
"""

import functools
import math
from typing import Any, TypedDict, Unpack

import numpy as np
import scipy  # whose parts load when first used
from attrs import frozen
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.stats import inputs
from snellen.stats.two_view.relations import FUNDAMENTAL, HOMOGRAPHY, RIGID
from snellen.stats.two_view.shared_error import shared_variance

_SIZES = ((4, 2, 8), (2, 2, 3), (8, 1, 7))  # pairs in a sample, residuals of a pair, and free parameters
_MODELS_TRIED = 10**5  # more than the samples drawn, as refining a sample's model also gathers pairs
_MOST_ZOOM = 4  # by which a homography may enlarge the errors of most of its inliers
_FALSE_FIT = 0.05  # the accepted chance of a fit to pairs that are all wrong
_UNIT, _EXACT = np.eye(2)[None], np.zeros((1, 2, 2))


class Options(TypedDict, total=False):
    covariance: ArrayLike | None
    covariance_a: ArrayLike | None
    robust: bool
    threshold: float
    seed: int | None


@frozen(eq=False)
class TwoViewFit:
    """A 3×3 ``matrix``, and the (9, 9) ``covariance`` of its entries, row by row.

    Attributes:
        inliers: (N,) which pairs were used.
        pulls: (N, 2), or (N, 1) for a fundamental matrix: each pair's residual over its own noise.
        sigma: The noise that was given or estimated.
    """

    matrix: Array
    covariance: Array
    inliers: Array
    pulls: Array
    sigma: float


def fit_homography(
    xy_a: ArrayLike, xy_b: ArrayLike, sigma: float | None = None, **options: Unpack[Options]
) -> TwoViewFit:
    """The homography from a to b, with its covariance, from point pairs of which many may be wrong.

    It draws up to 4,096 minimal samples, which is enough down to about 22% inliers. It then minimises
    Sampson's distance, which allows for noise in both images, over the pairs inside the 99.73% gate, and
    widens the covariance by the information that the gate costs. Its first use compiles it, and that is
    cached.

    Covariances without a ``sigma`` are only weights. They are evened out if neighbours' residuals show an error in
    common, as from lens distortion, since the most precise pairs suffer that as much as the rest.

    Args:
        xy_a, xy_b: (N, 2) each pair's position in the first and in the second image, in pixels.
        sigma: The noise of every coordinate, in pixels. None estimates it from the inliers.
        options: Any of the keywords below.
        covariance, covariance_a: (N, 2, 2) the error of each of ``xy_b`` and of ``xy_a``, which ``sigma``²
            then multiplies, so 1 trusts them. If only one of the two is given, the other image is exact.
        robust: Whether to find and leave out wrong pairs, as it does by default.
        threshold: Without ``sigma``, about how many pixels a right pair may be off; by default 3.
        seed: For the random samples; by default 0.

    Returns:
        A :class:`TwoViewFit`, whose ``matrix`` is scaled so that its last entry is 1.

    Raises:
        Undetermined: If there are fewer than 4 pairs; if at most half agree, and luck would give as many; or
            if the points lie exactly on one line. Noise hides that case, and the covariance cannot then be
            trusted.
    """
    rows = _side_by_side(xy_a, xy_b)
    fit = fit_pairs(HOMOGRAPHY, rows, sigma, **options)
    given = options.get("covariance_a"), options.get("covariance")
    if sigma is not None or all(own is None for own in given):
        return fit
    noises = [np.broadcast_to(_EXACT if own is None else own, (len(rows), 2, 2)) for own in given]
    if not (shared := shared_variance(fit.matrix, *(own[fit.inliers] for own in (rows, *noises)))):
        return fit
    usual = np.median(np.trace(sum(noises), axis1=1, axis2=2)) / 4  # which is kept, for sigma to multiply
    options["covariance_a"], options["covariance"] = (
        (own + shared * _UNIT) * (usual / (usual + shared)) for own in noises
    )
    return fit_pairs(HOMOGRAPHY, rows, None, **options)


def fit_rigid(
    xy_a: ArrayLike, xy_b: ArrayLike, sigma: float | None = None, **options: Unpack[Options]
) -> TwoViewFit:
    """The rotation and translation from a to b, as a :class:`TwoViewFit` whose ``matrix`` is a homography.

    ``xy_a``, ``xy_b``, ``sigma``, the ``options`` and the method are those of :func:`fit_homography`. It
    needs 2 pairs or more.
    """
    return fit_pairs(RIGID, _side_by_side(xy_a, xy_b), sigma, **options)


def fit_fundamental(
    xy_a: ArrayLike, xy_b: ArrayLike, sigma: float | None = None, **options: Unpack[Options]
) -> TwoViewFit:
    """The fundamental matrix F of rank 2 with bᵀFa = 0, as a :class:`TwoViewFit`. Its largest entry is 1.

    ``xy_a``, ``xy_b``, ``sigma``, the ``options`` and the method are those of :func:`fit_homography`. It
    needs 8 pairs or more, and about 47% inliers.

    Raises:
        Undetermined: If the pairs are too few, agree only as luck would have them, or lie exactly on one
            plane. Noise hides that case, and the covariance cannot then be trusted.
    """
    return fit_pairs(FUNDAMENTAL, _side_by_side(xy_a, xy_b), sigma, **options)


def transfer_covariance(matrix: ArrayLike, covariance: ArrayLike, xy: ArrayLike) -> Array:
    """The (N, 2, 2) covariance, in px², that a fitted mapping's own error gives to the points that it maps.

    Args:
        matrix, covariance: 3×3 and (9, 9), from :func:`fit_homography` or :func:`fit_rigid`.
        xy: (N, 2) any points of the first image.
    """
    points = _homogeneous(inputs.finite(xy, "xy", (None, 2)))
    mapped = points @ inputs.finite(matrix, "matrix", (3, 3)).T
    slopes = _transfer_rows(points, mapped[:, :2] / mapped[:, 2:]) / mapped[:, 2, None, None]
    return np.asarray(slopes @ inputs.finite(covariance, "covariance", (9, 9)) @ slopes.swapaxes(1, 2))


def sampson_residuals(fundamental: ArrayLike, xy_a: ArrayLike, xy_b: ArrayLike) -> Array:
    """(N,) each pair's signed distance, in pixels and to first order, from satisfying bᵀFa = 0.

    Args:
        fundamental: The 3×3 matrix F, at any scale.
        xy_a, xy_b: (N, 2) each pair's position in the first and in the second image.
    """
    errors, slopes = _epipolar(fundamental, xy_a, xy_b)
    return np.asarray(errors / np.sqrt((slopes**2).sum(axis=(0, 2))))


def sampson_deviations(
    fundamental: ArrayLike, xy_a: ArrayLike, xy_b: ArrayLike, covariance_a: ArrayLike, covariance_b: ArrayLike
) -> Array:
    """(N,) the standard deviation of each of :func:`sampson_residuals`, in pixels.

    Args:
        fundamental, xy_a, xy_b: As for that function.
        covariance_a, covariance_b: (N, 2, 2) the errors of the points in each image, in px².
    """
    errors, slopes = _epipolar(fundamental, xy_a, xy_b)
    shape = len(errors), 2, 2
    stated = [
        inputs.finite(covariance_a, "covariance_a", shape),
        inputs.finite(covariance_b, "covariance_b", shape),
    ]
    variances = np.einsum("vni,vnij,vnj->n", slopes, stated, slopes)
    return np.asarray(np.sqrt(variances / (slopes**2).sum(axis=(0, 2))))


def epipolar_distances(fundamental: ArrayLike, xy_a: ArrayLike, xy_b: ArrayLike) -> Array:
    """(N, 2) the distance in pixels of each of ``xy_a``, and of each of ``xy_b``, from its partner's epipolar line.

    The points are (N, 2), and ``fundamental`` is the 3×3 matrix F with bᵀFa = 0.
    """
    errors, slopes = _epipolar(fundamental, xy_a, xy_b)
    return np.asarray(np.abs(errors) / np.linalg.norm(slopes, axis=2)).T


def _epipolar(fundamental: ArrayLike, xy_a: ArrayLike, xy_b: ArrayLike) -> tuple[Array, Array]:
    """(N,) bᵀFa, and its (2, N, 2) derivatives by a and by b."""
    a = _homogeneous(inputs.finite(xy_a, "xy_a", (None, 2)))
    b = _homogeneous(inputs.finite(xy_b, "xy_b", (len(a), 2)))
    matrix = inputs.finite(fundamental, "fundamental", (3, 3))
    in_b, in_a = a @ matrix.T, b @ matrix
    return (b * in_b).sum(axis=1), np.stack([in_a[:, :2], in_b[:, :2]])


def linear_homography(xy_a: Array, xy_b: Array) -> Array:
    """The homography from a to b by the normalised linear method, at any scale: a start, with no covariance."""
    frame_a, frame_b = _frame(xy_a), _frame(xy_b)
    equations = _transfer_rows(_homogeneous(xy_a) @ frame_a.T, _homogeneous(xy_b) @ frame_b.T)
    rows = equations.reshape(-1, 9)
    return np.asarray(
        np.linalg.solve(frame_b, np.linalg.eigh(rows.T @ rows)[1][:, 0].reshape(3, 3) @ frame_a)
    )


def _frame(xy: Array) -> Array:
    """The similarity that centres the points and brings them to order 1."""
    x, y = centre = xy.mean(axis=0)
    scale = 1 / (float(np.abs(xy - centre).mean()) or 1.0)
    return np.array([[scale, 0, -x * scale], [0, scale, -y * scale], [0, 0, 1]])


def _homogeneous(xy: Array) -> Array:
    return np.column_stack([xy, np.ones(len(xy))])


def _transfer_rows(a: Array, b: Array) -> Array:
    """(N, 2, 9) the linear equations in a homography's entries that taking ``a`` to ``b`` sets."""
    rows = np.zeros((len(a), 2, 9))
    rows[:, 0, :3] = rows[:, 1, 3:6] = a
    rows[:, :, 6:] = -b[:, :2, None] * a[:, None]
    return rows


def _side_by_side(xy_a: ArrayLike, xy_b: ArrayLike) -> Array:
    a = inputs.finite(xy_a, "xy_a", (None, 2))
    return np.concatenate([a, inputs.finite(xy_b, "xy_b", (len(a), 2))], axis=1)


@functools.cache
def compiled() -> tuple[Any, Any]:
    """The modules that fit. They import numba, and the first call may compile."""
    from snellen.stats.fitting import consensus
    from snellen.stats.two_view import fit as pair_fit

    return consensus, pair_fit


def fit_pairs(
    kind: int,
    pairs: ArrayLike,
    sigma: float | None,
    *,
    covariance: ArrayLike | None = None,
    covariance_a: ArrayLike | None = None,
    robust: bool = True,
    threshold: float = 3.0,
    seed: int | None = 0,
) -> TwoViewFit:
    """The fit of a HOMOGRAPHY, a RIGID motion or a FUNDAMENTAL matrix to rows of (x_a, y_a, x_b, y_b)."""
    consensus, pair_fit = compiled()
    rows = inputs.finite(pairs, "The pairs (x_a, y_a, x_b, y_b)", (None, 4))
    sample, _, freedom = _SIZES[kind]
    if len(rows) < sample:
        raise inputs.Undetermined(f"The fit needs at least {sample} pairs, and has {len(rows)}.")
    noise_a, noise_b, variance = _UNIT, _UNIT, 2.0
    if covariance is not None or covariance_a is not None:
        noise_a, noise_b = (
            _EXACT if given is None else inputs.positive_definite(given, name, (len(rows), 2, 2))
            for given, name in ((covariance_a, "covariance_a"), (covariance, "covariance"))
        )
        variance = np.median(np.trace(noise_a + noise_b, axis1=1, axis2=2)) / 2
    rough = float(inputs.positive(threshold, "threshold")) / 3 / math.sqrt(variance)
    plan = consensus.Plan.of(_SIZES[kind], sigma, rough, robust, seed)
    found = pair_fit.fit(kind, rows, noise_a, noise_b, tuple(plan))
    determined, fit = found[0], TwoViewFit(*found[1:])
    if not fit.sigma:
        raise inputs.Undetermined(consensus.TOO_FEW_AGREE)
    if not determined:
        raise inputs.Undetermined(f"The data do not determine all {freedom} parameters.")
    agreeing = int(np.count_nonzero(fit.inliers))
    if 2 * agreeing <= len(rows) and _lucky(kind, rows, fit, fit.sigma * math.sqrt(plan.gate * variance)):
        raise inputs.Undetermined(f"Only {agreeing} of the {len(rows)} pairs agree, as they would by chance.")
    return fit


def _lucky(kind: int, rows: Array, fit: TwoViewFit, reach: float) -> bool:
    """Whether as many would agree, to ``reach`` pixels, with one of the models tried if every pair were wrong."""
    sample, agreeing = _SIZES[kind][0], rows[fit.inliers]
    if kind == HOMOGRAPHY:  # near its horizon, Sampson's distance is small for pairs that lie far apart
        mapped = _homogeneous(agreeing[:, :2]) @ fit.matrix.T
        gaps = np.hypot(*(mapped[:, :2] - agreeing[:, 2:] * mapped[:, 2:]).T)
        agreeing = agreeing[gaps <= _MOST_ZOOM * reach * np.abs(mapped[:, 2])]
    width, height = np.maximum(np.ptp(rows[:, 2:], axis=0), 2 * reach)
    gate = 2 * reach * math.hypot(width, height) if kind == FUNDAMENTAL else math.pi * reach**2
    return is_lucky(sample, len(rows), len(agreeing), gate / (width * height))


def is_lucky(sample: int, rows: int, agreeing: int, chance: float) -> bool:
    """Whether some sample's model would gather as many rows, if each other row agreed with it by this ``chance``."""
    spare = agreeing - sample
    each = scipy.special.bdtrc(max(spare - 1, 0), rows - sample, min(chance, 1))
    return bool(spare < 1 or each * min(math.comb(rows, sample), _MODELS_TRIED) > _FALSE_FIT)
