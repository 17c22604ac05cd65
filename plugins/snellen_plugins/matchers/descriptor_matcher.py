"""Matching any detector's features by their descriptors.

Its candidates are each feature's 16 nearest in the other image, both ways round, scored by −ln(distance). So an
advised δ is ``ratio`` = exp(−δ), except that the ratio test heeds only the rivals of the first image's feature.
"""

from typing import Any

import attrs
import numpy as np

from snellen import Array, Detector, Features, Matches, Representation, Traits
from snellen.stats import mutual_matches, near_pairs, passes_ratio
from snellen_plugins import inner
from snellen_plugins.detectors.harris import Harris
from snellen_plugins.matchers import probabilities
from snellen_plugins.representations.sift import Sift

_RIVALS = 16  # the further ones never decide a match
_NEAREST = 1e-3  # of the mean distance, so that equal descriptors have a finite score


class DescriptorMatcher:
    """Features whose descriptors are each other's nearest, and pass Lowe's ratio test.

    The score is 1 less the ratio. A detector's covariances pass through to the matches.

    Args:
        detector: Finds the features. The default is ``harris``.
        descriptor: A representation with ``describe``. The default is the detector's own descriptors if it
            returns any, and otherwise ``sift``.
        ratio: The distance to the nearest must be under this share of that to the second. 1 passes all.
        distance: ``"euclidean"``, ``"hamming"``, or ``"auto"``: Hamming for uint8, which is packed bits.
        probability: Whether to state each match's chance of lying within 3 px of the truth.

    >>> first = np.random.default_rng(0).random((60, 90), np.float32)
    >>> found = DescriptorMatcher().match(first, np.roll(first, 5, axis=0))
    >>> np.median(found.xy_b - found.xy_a, axis=0).round(3)
    array([0., 5.])
    """

    def __init__(
        self,
        detector: Detector | None = None,
        descriptor: Representation | None = None,
        ratio: float = 0.8,
        distance: str = "auto",
        probability: bool = True,
    ) -> None:
        if not 0 < ratio <= 1:
            raise ValueError("ratio must be above 0 and at most 1")
        if distance not in ("auto", "euclidean", "hamming"):
            raise ValueError(f"distance must be one of auto, euclidean, hamming, not {distance!r}")
        if descriptor is not None and not hasattr(descriptor, "describe"):
            raise ValueError(
                "descriptor must be a representation with describe(image, features), such as sift"
            )
        self.detector = Harris() if detector is None else detector
        self.descriptor, self.ratio, self.distance, self.probability = (
            descriptor,
            ratio,
            distance,
            probability,
        )
        self._describer: Any = Sift() if descriptor is None else descriptor

    @property
    def traits(self) -> Traits:
        return inner.joint_traits(self.detector, self._describer)

    def candidates(self, a: Array, b: Array) -> Matches:
        """Each feature with its 16 nearest, scored by −ln(distance), so that a ratio r is a lead of δ = −ln r."""
        first, second = self.extract(a), self.extract(b)
        if first.descriptors is None or second.descriptors is None or not (len(first) and len(second)):
            return Matches([], [])
        i, j, distances = near_pairs(first.descriptors, second.descriptors, _RIVALS, self.distance)
        return Matches(
            first.xy[i], second.xy[j], -np.log(np.maximum(distances, _NEAREST * distances.mean() or 1.0))
        )

    def match(self, a: Array, b: Array) -> Matches:
        return self.match_features(self.extract(a), self.extract(b))

    def match_features(self, a: Features, b: Features) -> Matches:
        found = mutual_matches(a, b, self.distance)
        if self.probability:
            evidence = probabilities.descriptor_evidence(found.xy_a, found.xy_b, 1 - found.score)
            found = attrs.evolve(
                found, probability=probabilities.probability(evidence, probabilities.DESCRIPTOR)
            )
        return found.take(passes_ratio(found, self.ratio)).strongest()

    def extract(self, pixels: Array) -> Features:
        """An image's features, with their descriptors."""
        image = inner.as_image(pixels)
        found = inner.detect(self.detector, image)
        if not len(found) or (self.descriptor is None and found.descriptors is not None):
            return found
        shown = image.convert(inner.traits_of(self._describer))
        return attrs.evolve(found, descriptors=self._describer.describe(shown, found))
