"""The true shape of a calibration board, fitted together with the camera.

A printed board bends smoothly, and its printer misplaces single rows and corners. So there are two shapes: a cubic
surface, and every corner free. Each is used only if a score test shows that the simpler one does not fit.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse, special

from snellen.contracts.arrays import Array
from snellen.stats.cameras.board_calibration import HELD, INTRINSICS, BoardViews, State, moved

_LEVEL = 0.001  # of each test
_FEWEST_VIEWS = 3
_MOST_FREE = 400  # corners; the time grows as their cube
_LOOSE = (
    0.02  # of the board's size: a prior on the shifts, to fix the pose and the scale that no view can tell
)
_MOST_STEPS = 40
_N = len(INTRINSICS)


class ShapedBoard:
    """Views of a board whose corners are shifted by ``basis @ coefficients``, along each of the three axes.

    Args:
        basis: (corners seen, terms), sparse.
        rank: How many of the coefficients the views can tell apart from the poses.
        noise: That of the weighed residuals, against which the prior is set.
    """

    def __init__(self, views: BoardViews, basis: sparse.csr_array, rank: int, noise: float) -> None:
        self.views, self.basis, self.unknowns = views, basis, views.unknowns + rank
        self._by_axis = sparse.kron(basis, np.eye(3), format="csr")
        self._stiffness = (noise / (_LOOSE * np.ptp(views.board, axis=0).max())) ** 2 / len(views.slices)
        self._prior = self._stiffness * (self._by_axis.T @ self._by_axis).toarray()

    def _shifts(self, state: State) -> Array:
        return np.asarray((state.points - self.views.flat).ravel())

    def _cost(self, state: State) -> float:
        residuals = self.views.weighed(self.views.residuals(state))
        return float(np.sum(residuals**2) + self._stiffness * np.sum(self._shifts(state) ** 2))

    def _parts(self, state: State) -> tuple[sparse.csr_array, Array, Array]:
        """The slopes by intrinsics and shape, with the residuals as a last column; and for each view, their
        products with its pose's slopes, and the pose that best mimics each.
        """
        views, rows = self.views, np.arange(len(self.views.pixels) + 1)
        slopes, residuals = views.weighed(views.slopes(state)), views.weighed(views.residuals(state))
        by_point = sparse.bsr_array((slopes[:, :, 12:] @ state.rotations[views.view], rows[:-1], rows))
        columns = [slopes[:, :, :_N].reshape(-1, _N), by_point @ self._by_axis, residuals.reshape(-1, 1)]
        shared = sparse.hstack([sparse.csr_array(part) for part in columns], format="csr")
        by_pose = sparse.bsr_array((slopes[:, :, _N:], views.view, rows)).T.tocsr()
        blocks = np.add.reduceat(slopes[:, :, _N:].mT @ slopes[:, :, _N:], [s.start for s in views.slices])
        across = (by_pose @ shared).toarray().reshape(len(blocks), 6, -1)
        return shared, across, np.linalg.solve(blocks + HELD, across)

    def by_view(self, state: State) -> Iterator[tuple[Array, Array]]:
        """Each view's share of the normal matrix and of the gradient, with its pose unknown."""
        shared, across, solved = self._parts(state)
        for view, own in enumerate(self.views.slices):
            rows = shared[2 * own.start : 2 * own.stop]
            both = (rows.T @ rows).toarray() - across[view].T @ solved[view]
            yield both[:-1, :-1], both[:-1, -1]

    def equations(self, state: State) -> tuple[Array, Array, Array]:
        """The sums of :meth:`by_view` with the prior's share, and what gives the poses' step from theirs."""
        shared, across, solved = self._parts(state)
        both = ((shared.T @ shared).toarray() - np.vstack(across).T @ np.vstack(solved))[:-1]
        both[_N:, _N:-1] += self._prior
        both[_N:, -1] -= self._stiffness * (self._by_axis.T @ self._shifts(state))
        return both[:, :-1], both[:, -1], solved

    def information(self, state: State) -> Array:
        """The (9, 9) Fisher information about the intrinsics at unit noise, with poses and shape unknown."""
        normal = self.equations(state)[0]
        return np.asarray(normal[:_N, :_N] - normal[:_N, _N:] @ _solve(normal[_N:, _N:], normal[_N:, :_N]))

    def adjust(self, state: State) -> tuple[State, bool]:
        """Gauss–Newton from a state that is near, with each step halved until it helps; and whether it converged."""
        cost = self._cost(state)
        for _ in range(_MOST_STEPS):
            normal, pull, poses = self.equations(state)
            step = _solve(normal, pull)
            for share in 0.5 ** np.arange(12):
                trial = moved(state, share * step[:_N], share * poses @ np.append(-step, 1))
                trial = trial._replace(points=state.points + self.basis @ (share * step[_N:]).reshape(-1, 3))
                if (lower := self._cost(trial)) < cost:
                    break
            if not lower < cost * (1 - 1e-6):
                return trial if lower < cost else state, True
            state, cost = trial, lower
        return state, False


def _solve(normal: Array, right: Array) -> Array:
    return np.asarray(linalg.cho_solve(linalg.cho_factor(normal), right))


def shape_to_fit(
    views: BoardViews, model: BoardViews | ShapedBoard, state: State, least: float
) -> ShapedBoard | None:
    """The simplest shape that would fit surely better than ``model`` does at ``state``, if there is one.

    Args:
        least: The noise of the weighed residuals is taken to be no less.
    """
    if len(views.slices) < _FEWEST_VIEWS:
        return None
    used, cost = 2 * np.count_nonzero(views.weights == 1), np.sum(views.weighed(views.residuals(state)) ** 2)
    for basis, rank in _shapes(views):
        extra, spare = views.unknowns + rank - model.unknowns, used - views.unknowns - rank
        if extra <= 0 or spare < max(rank, used / 4):
            continue
        shaped = ShapedBoard(views, basis, rank, max(np.sqrt(cost / (spare + extra)), least))
        try:
            normal, pull, _ = shaped.equations(state)
            gain = pull @ _solve(normal, pull)
        except np.linalg.LinAlgError:  # these views cannot tell that shape from the camera
            continue
        if special.fdtrc(extra, spare, gain / extra / max((cost - gain) / spare, least**2)) < _LEVEL:
            return shaped
    return None


def _shapes(views: BoardViews) -> list[tuple[sparse.csr_array, int]]:
    """Each shape's basis and rank, the simpler first. A similarity of the board, 7 numbers, cannot be told."""
    places, which, sightings = np.unique(views.board @ [1, 1j], return_inverse=True, return_counts=True)
    centred = (places - places.mean()) / np.abs(places - places.mean()).max()
    powers = [centred.real**i * centred.imag**j for i in range(4) for j in range(4 - i)]
    cubic = linalg.orth(np.transpose(powers))
    shapes = [(sparse.csr_array(cubic[which]), 3 * cubic.shape[1] - 7)]
    if len(places) <= _MOST_FREE:
        free = sparse.eye_array(len(places), format="csr")[which]
        shapes.append((free, int(np.minimum(2 * sightings, 3).sum()) - 7))
    return shapes
