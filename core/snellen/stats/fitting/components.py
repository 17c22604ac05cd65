"""Principal components, by scikit-learn, and whitening."""

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.stats import inputs

_NEGLIGIBLE = 1e-13  # a variance below this share of the largest is rounding error
_MOST_DECOMPOSED = 2000  # rows and columns, beyond which a few components are found by iteration


@frozen(eq=False)
class Components:
    """The K principal components of samples with D features, the largest first.

    Attributes:
        mean: (D,).
        axes: (K, D) orthonormal rows, each with its largest entry positive.
        variances: (K,) along the axes.
        total_variance: Of all the features, whether or not their components were kept.
    """

    mean: Array
    axes: Array
    variances: Array
    total_variance: float

    def project(self, samples: ArrayLike) -> Array:
        """The (..., K) coordinates of (..., D) samples."""
        return np.asarray((np.asarray(samples) - self.mean) @ self.axes.T)

    def reconstruct(self, coordinates: ArrayLike) -> Array:
        return np.asarray(np.asarray(coordinates) @ self.axes + self.mean)

    def whitening(self, floor: float = 0.0, *, rotate_back: bool = False) -> Array:
        """The (D, K) matrix W for which (samples − mean) @ W has unit covariance.

        Args:
            floor: Added to each variance, so that the weakest components are not blown up. A
                component that still has no variance is set to 0.
            rotate_back: Return to the features' own axes (ZCA), which makes W (D, D).
        """
        variances = self.variances + inputs.positive(floor, "floor", or_zero=True)
        matrix = self.axes.T / np.sqrt(np.where(variances > 0, variances, np.inf))
        return np.asarray(matrix @ self.axes if rotate_back else matrix)

    def whiten(self, samples: ArrayLike, floor: float = 0.0, *, rotate_back: bool = False) -> Array:
        return np.asarray((np.asarray(samples) - self.mean) @ self.whitening(floor, rotate_back=rotate_back))


def pca(samples: ArrayLike, components: int | None = None) -> Components:
    """The principal components of (N, D) ``samples``: all min(N, D) of them, or at most ``components``.

    A component's variance is w²/(N − 1), where w is its singular value. The 1/w² that is often printed is a
    fit's parameter covariance.

    Returns:
        :class:`Components`, which can project, reconstruct and whiten.

    Raises:
        UsageError: If there are fewer than 2 samples, or a value is not finite.

    >>> pca([[1, 1], [-1, -1], [0, 0]]).variances.round(6)
    array([2., 0.])
    """
    from sklearn.decomposition import PCA  # which takes a second to import

    centred = inputs.finite(samples, "samples", (None, None))
    n, features = centred.shape
    if n < 2 or features < 1 or (components is not None and components < 1):
        raise UsageError("PCA needs at least 2 samples, 1 feature and 1 component.")
    mean = centred.mean(axis=0)
    centred -= mean  # as the covariance's solver would lose the digits of samples far from 0
    total, count = float(np.vdot(centred, centred)) / (n - 1), min(components or n, n, features)
    # All three are exact. Left to choose, scikit-learn may take a randomised one.
    solver = "covariance_eigh" if n >= features else "full"
    if total and min(n, features) > max(_MOST_DECOMPOSED, 10 * count):
        solver = "arpack"
    with np.errstate(invalid="ignore"):  # in its shares of the variance, if there is none
        found = PCA(count, svd_solver=solver, copy=False, random_state=0).fit(centred)
    variances = found.explained_variance_
    variances[variances <= _NEGLIGIBLE * variances[0]] = 0
    return Components(mean, found.components_, variances, total)


def whiten(samples: ArrayLike) -> Array:
    """The (N, min(N, D)) principal components of (N, D) ``samples``, each with unit variance.

    For ZCA whitening, or to treat other samples alike, use :meth:`Components.whiten` of :func:`pca`'s result.
    """
    return pca(samples).whiten(samples)
