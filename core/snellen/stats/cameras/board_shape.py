"""The true shape of a calibration board, fitted together with the camera.

A printed board bends smoothly, and its printer misplaces single rows and corners. So there are two shapes: a cubic
surface, and every corner free. Each is used only if a score test shows that the simpler one does not fit.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import linalg, special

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
        places: (N,) which of the board's corners each sighting is of.
        basis: (the board's corners, terms), orthonormal.
        rank: How many of the coefficients the views can tell apart from the poses.
        noise: That of the weighed residuals, against which the prior is set.
    """

    def __init__(self, views: BoardViews, places: Array, basis: Array, rank: int, noise: float) -> None:
        self.views, self.places, self.basis, self.unknowns = views, places, basis, views.unknowns + rank
        self._stiffness = (noise / (_LOOSE * np.ptp(views.board, axis=0).max())) ** 2

    def _coefficients(self, state: State) -> Array:
        shifts = np.zeros((len(self.basis), 3))
        shifts[self.places] = state.points - self.views.flat
        return np.asarray((self.basis.T @ shifts).ravel())

    def _cost(self, state: State) -> float:
        residuals = self.views.weighed(self.views.residuals(state))
        return float(np.sum(residuals**2) + self._stiffness * np.sum(self._coefficients(state) ** 2))

    def _sums(self, state: State, groups: Iterable[slice]) -> Iterator[tuple[Array, Array]]:
        """For each run of views, [J r]ᵀ[J r] with their poses unknown, and what gives each pose's step.

        J holds the slopes by the intrinsics and the shape. It is never formed, as a sighting moves with one corner.
        """
        views, terms = self.views, self.basis.shape[1]
        columns = views.weighed(np.dstack([views.slopes(state), views.residuals(state)]))
        by_place = columns[:, :, 12:15] @ state.rotations[views.view]
        turned = np.ascontiguousarray(by_place.transpose(0, 2, 1))
        mixed, squares = (turned @ columns).reshape(-1, 48), (turned @ by_place).reshape(-1, 9)
        shared, shape = np.r_[:_N, -1], slice(_N, -1)
        for group in groups:
            runs = views.slices[group]
            # Rows: the intrinsics, the shape and the residual. Columns: the intrinsics, the pose and the residual.
            cross, of_pose = np.empty((len(runs), _N + 3 * terms + 1, 16)), np.empty((len(runs), 6, 6))
            for i, own in enumerate(runs):
                plain = (rows := columns[own].reshape(-1, 16)).T @ rows
                cross[i, shared], of_pose[i] = plain[shared], plain[_N:-1, _N:-1]
                cross[i, shape] = (self.basis[self.places[own]].T @ mixed[own]).reshape(-1, 16)
            seen, at_place = slice(runs[0].start, runs[-1].stop), np.zeros((len(self.basis), 9))
            np.add.at(at_place, self.places[seen], squares[seen])
            blocks = (self.basis.T * at_place.T[:, None]) @ self.basis
            both = np.empty((cross.shape[1], cross.shape[1]))
            both[:, shared] = cross.sum(axis=0)[:, shared]
            both[shared] = both[:, shared].T
            both[shape, shape] = (
                blocks.reshape(3, 3, terms, terms).transpose(2, 0, 3, 1).reshape(3 * terms, -1)
            )
            with_pose = cross[:, :, _N:-1].transpose(0, 2, 1)
            poses = np.linalg.solve(of_pose + HELD, with_pose)
            yield both - with_pose.reshape(-1, len(both)).T @ poses.reshape(-1, len(both)), poses

    def by_view(self, state: State) -> Iterator[tuple[Array, Array]]:
        """Each view's share of the normal matrix and of the gradient, with its pose unknown."""
        for both, _ in self._sums(state, (slice(i, i + 1) for i in range(len(self.views.slices)))):
            yield both[:-1, :-1], both[:-1, -1]

    def equations(self, state: State) -> tuple[Array, Array, Array]:
        """The sums of :meth:`by_view` with the prior's share, and what gives the poses' step from theirs."""
        both, poses = next(self._sums(state, [slice(None)]))
        shape = np.arange(_N, len(both) - 1)
        both[shape, shape] += self._stiffness
        both[shape, -1] -= self._stiffness * self._coefficients(state)
        return both[:-1, :-1], both[:-1, -1], poses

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
                shifts = self.basis @ (share * step[_N:]).reshape(-1, 3)
                trial = trial._replace(points=state.points + shifts[self.places])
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
    for places, basis, rank in _shapes(views):
        extra, spare = views.unknowns + rank - model.unknowns, used - views.unknowns - rank
        if extra <= 0 or spare < max(rank, used / 4):
            continue
        shaped = ShapedBoard(views, places, basis, rank, max(np.sqrt(cost / (spare + extra)), least))
        try:
            normal, pull, _ = shaped.equations(state)
            gain = pull @ _solve(normal, pull)
        except np.linalg.LinAlgError:  # these views cannot tell that shape from the camera
            continue
        if special.fdtrc(extra, spare, gain / extra / max((cost - gain) / spare, least**2)) < _LEVEL:
            return shaped
    return None


def _shapes(views: BoardViews) -> list[tuple[Array, Array, int]]:
    """Each shape's places, basis and rank, the simpler first. A similarity of the board, 7 numbers, cannot be told."""
    places, which, sightings = np.unique(views.board @ [1, 1j], return_inverse=True, return_counts=True)
    centred = (places - places.mean()) / np.abs(places - places.mean()).max()
    powers = [centred.real**i * centred.imag**j for i in range(4) for j in range(4 - i)]
    cubic = linalg.orth(np.transpose(powers))
    shapes = [(which, cubic, 3 * cubic.shape[1] - 7)]
    if len(places) <= _MOST_FREE:
        shapes.append((which, np.eye(len(places)), int(np.minimum(2 * sightings, 3).sum()) - 7))
    return shapes
