"""Matching corners by the correlation of their patches.

The inequalities c < ρ and c₁ − c₂ < δ, often printed as the rule for accepting a pair, are those for rejecting it.
The defaults of ``patch`` and ``gradient_limit`` were chosen on synthetic scenes and on the bundled Motorcycle pair,
so the default datasheet's figure for that pair is not held out. ρ, δ and ω were not tuned.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snellen import Array, Detector, Features, Image, Matches, Traits
from snellen.stats import accepted, best_rivals
from snellen_plugins import inner
from snellen_plugins.detectors.harris import Harris
from snellen_plugins.matchers import neighbourhoods, patches, probabilities
from snellen_plugins.matchers.search_regions import Region

_CORNERS = 20_000  # the most that the default detector gives
_LEAST_RANGE, _RANGE_SHARE = 64.0, 0.27  # px, and of the width: Middlebury's widest range is 0.26 of it
_LEAST_SUPPORT = 0.5  # of a match's neighbours
_FURTHEST_MOVE = 3.0  # px; a refinement that goes further has lost its corner
_UNREFINED = 1.0  # px, the standard deviation that is stated for such a pair


class Extracted(NamedTuple):
    """An image, its corners, and a normalised patch about each."""

    spline: patches.Spline
    corners: Features
    patches: Array
    width: int


class _Scored(NamedTuple):
    """Both images and their corners; and each candidate pair's two indices and its correlation."""

    splines: list[patches.Spline]
    corners: list[Features]
    a: Array
    b: Array
    score: Array

    def positions(self, rows: Array | slice) -> tuple[Array, Array]:
        return self.corners[0].xy[self.a[rows]], self.corners[1].xy[self.b[rows]]


class CornerMatcher:
    """Pairs of corners whose patches correlate well, and better than any rival's.

    A corner's candidates are the other image's corners inside its search region whose strengths k agree:
    (k₁ − k₂)² / (k₁ + k₂)² < ω. A pair is accepted if its correlation is at least ρ, and beats that of every
    other candidate of both its corners by more than δ, which makes the matching one-to-one. The score is the
    correlation. The patches are neither turned nor scaled, so the two views must be alike.

    Args:
        detector: Finds the corners. The default is ``harris``.
        pixels_per_corner: An image keeps its strongest corners, at most one for this many pixels.
        search: ``"window"``, a square about the corner's own position; or ``"epipolar"``, a band along the
            row of a rectified pair, whose first image is the left one.
        radius: Half the side of the window, in pixels.
        min_disparity, max_disparity: The band's ends, as x in the first image less x in the second. The
            default maximum is 27% of the width, and at least 64.
        band: Half the height of the band, in pixels. It is added to both its ends too.
        fundamental: For an epipolar search in a pair that is not rectified, the nine entries of F, with
            bᵀFa = 0. The band then follows the epipolar line, as far as the window reaches.
        omega: ω. 1 passes every pair.
        rho, delta: ρ and δ. At −1 and 0, every pair of corners that prefer each other is accepted.
        prethreshold: Whether a rival that scores under ρ is ignored.
        patch: The side of the correlated patch, in pixels.
        gradient_limit: Drops a match unless half of its eight nearest have a disparity gradient within
            this. 0 keeps all. The default is 0.07 in a rectified pair, and otherwise 0.5.
        refine: Whether to align the patches, which places the partner between pixels and gives its
            covariance. Otherwise the positions and any covariances are the detector's.
        probability: Whether to state each match's chance of lying within 3 px of the truth.

    >>> left = np.random.default_rng(0).random((60, 90), np.float32)
    >>> found = CornerMatcher(search="epipolar").match(left, np.roll(left, -7, axis=1))
    >>> float(np.median(found.xy_a[:, 0] - found.xy_b[:, 0]).round(3))
    7.0
    """

    def __init__(
        self,
        detector: Detector | None = None,
        pixels_per_corner: float = 100.0,
        search: str = "window",
        radius: float = 64.0,
        min_disparity: float = 0.0,
        max_disparity: float | None = None,
        band: float = 1.0,
        fundamental: Sequence[float] | Array | None = None,
        omega: float = 0.25,
        rho: float = 0.8,
        delta: float = 0.02,
        prethreshold: bool = False,
        patch: int = 7,
        gradient_limit: float | None = None,
        refine: bool = True,
        probability: bool = True,
    ) -> None:
        if search not in ("window", "epipolar"):
            raise ValueError(f"search must be window or epipolar, not {search!r}")
        if not (radius > 0 and band > 0 and omega > 0 and pixels_per_corner > 0):
            raise ValueError("pixels_per_corner, radius, band and omega must be above 0")
        if max_disparity is not None and not (
            isinstance(max_disparity, int | float) and max_disparity >= min_disparity
        ):
            raise ValueError("max_disparity must be a number, and at least min_disparity")
        self.rectified = search == "epipolar" and fundamental is None
        if gradient_limit is None:
            gradient_limit = 0.07 if self.rectified else 0.5
        if not (-1 <= rho <= 1 and delta >= 0 and gradient_limit >= 0):
            raise ValueError("rho must be from −1 to 1, and delta and gradient_limit 0 or more")
        if not 5 <= patch <= 63:
            raise ValueError("patch must be from 5 to 63")
        self.fundamental = None if fundamental is None else np.array(fundamental, float)
        if self.fundamental is not None:
            if not (
                search == "epipolar"
                and self.fundamental.size == 9
                and 0 < np.abs(self.fundamental).sum() < np.inf
            ):
                raise ValueError("fundamental must be nine finite numbers, not all 0, with search=epipolar")
            self.fundamental = self.fundamental.reshape(3, 3)
        self.detector = Harris(max_points=_CORNERS) if detector is None else detector
        self.pixels_per_corner = pixels_per_corner
        self.search, self.radius, self.band = search, radius, band
        self.min_disparity, self.max_disparity = min_disparity, max_disparity
        self.omega, self.rho, self.delta, self.prethreshold = omega, rho, delta, prethreshold
        self.patch, self.gradient_limit, self.refine, self.probability = (
            patch,
            gradient_limit,
            refine,
            probability,
        )

    @property
    def traits(self) -> Traits:
        return inner.joint_traits(self.detector, rectified=self.rectified)

    def candidates(self, a: Array, b: Array) -> Matches:
        """Every pair that is in the search region and passes the strength test, at the detector's positions."""
        scored = self._score(self.extract(a), self.extract(b))
        return Matches(*scored.positions(slice(None)), scored.score)

    def match(self, a: Array, b: Array) -> Matches:
        return self.match_features(self.extract(a), self.extract(b))

    def extract(self, pixels: Array) -> Extracted:
        image = inner.as_image(pixels)
        corners, spline = self._corners(image), patches.Spline(inner.grey(image))
        around = spline.patches(corners.xy, patches.square(self.patch))
        return Extracted(spline, corners, patches.normalised(around)[0], image.size[0])

    def match_features(self, a: Extracted, b: Extracted) -> Matches:
        scored = self._score(a, b)
        rival = best_rivals(scored.a, scored.b, scored.score)
        mutual = np.flatnonzero(scored.score > rival)
        (xy_a, xy_b), score, rival = scored.positions(mutual), scored.score[mutual], rival[mutual]

        kept = np.flatnonzero(accepted(score, rival, self.rho, self.delta, prethreshold=self.prethreshold))
        partners, covariance = self._place(scored, mutual[kept])
        chance = None
        if self.probability:
            evidence = probabilities.corner_evidence(xy_a, xy_b, score, rival)
            chance = probabilities.probability(evidence[kept], probabilities.CORNER)
        found = Matches(xy_a[kept], partners, score[kept], probability=chance, covariance=covariance)
        if self.gradient_limit:
            gradients = neighbourhoods.disparity_gradients(found.xy_a, found.xy_b)
            found = found.take(neighbourhoods.support(gradients, self.gradient_limit) >= _LEAST_SUPPORT)
        return found.strongest()

    def region(self, width: int) -> Region:
        """Where a corner's partner is sought, in a pair of this width."""
        if not self.rectified:
            return Region(
                (-self.radius, self.radius), (-self.radius, self.radius), self.fundamental, self.band
            )
        most = self.max_disparity
        if most is None:
            most = max(self.min_disparity, 0) + max(_LEAST_RANGE, _RANGE_SHARE * width)
        return Region((-most - self.band, self.band - self.min_disparity), (-self.band, self.band))

    def _corners(self, image: Image) -> Features:
        """The strongest corners, and each position once, as a corner's copy would be its rival."""
        found = inner.detect(self.detector, image).strongest()
        first = np.sort(np.unique(found.xy[:, 0] + 1j * found.xy[:, 1], return_index=True)[1])
        return found.take(first[: math.ceil(math.prod(image.size) / self.pixels_per_corner)])

    def _score(self, a: Extracted, b: Extracted) -> _Scored:
        corners = [a.corners, b.corners]
        pairs, scores = [np.empty((2, 0), int)], [np.empty(0)]
        for rows, columns, within in self.region(a.width).blocks(corners[0].xy, corners[1].xy):
            row, column = np.nonzero(within)
            k1, k2 = corners[0].score[rows[row]], corners[1].score[columns[column]]
            alike = ((k1 - k2) ** 2 < self.omega * (k1 + k2) ** 2) | (k1 == k2) | (self.omega >= 1)
            row, column = row[alike], column[alike]
            pairs.append(np.array([rows[row], columns[column]]))
            scores.append((a.patches[rows] @ b.patches[columns].T)[row, column])
        i, j = np.concatenate(pairs, axis=1)
        return _Scored([a.spline, b.spline], corners, i, j, np.concatenate(scores).clip(-1, 1))

    def _place(self, scored: _Scored, rows: Array) -> tuple[Array, Array | None]:
        """The partners' positions and covariances."""
        xy_a, xy_b = scored.positions(rows)
        if not self.refine:
            first, second = (found.covariance for found in scored.corners)
            unstated = first is None or second is None
            return xy_b, None if unstated else first[scored.a[rows]] + second[scored.b[rows]]  # type: ignore[index]
        xy, covariance = patches.align(scored.splines[0], scored.splines[1], xy_a, xy_b, self.patch | 1)
        unsure = np.trace(covariance, axis1=1, axis2=2) > 2 * _UNREFINED**2
        lost = unsure | ~(np.linalg.norm(xy - xy_b, axis=1) <= _FURTHEST_MOVE)
        xy[lost], covariance[lost] = xy_b[lost], np.eye(2) * _UNREFINED**2
        return xy, covariance
