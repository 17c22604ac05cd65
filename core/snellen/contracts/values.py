"""What detectors, matchers and estimators return. Each takes any array-like and checks it at once."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import attrs
import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array, checked, covariances, probabilities, stable_order
from snellen.contracts.errors import ContractError


def _optional(check: Callable[..., Array], value: Any, *arguments: Any) -> Array | None:
    return None if value is None else check(value, *arguments)


def _are_keypoints(value: Any) -> bool:
    """Whether it is a list of ``cv2.KeyPoint``, told without importing OpenCV."""
    return isinstance(value, list | tuple) and bool(value) and hasattr(value[0], "pt")


def _before_edges(xy: Array, size: tuple[int, int]) -> Array:
    return np.asarray((xy <= np.subtract(size, 0.5)).all(axis=1))


class _PerPoint:
    """A value whose fields are arrays with one row for each point."""

    score: Array

    def __len__(self) -> int:
        return len(self.score)

    def take(self, rows: Array | slice) -> Self:
        """The chosen rows of every field."""
        chosen = object.__new__(type(self))  # the rows are checked already
        for name in attrs.fields_dict(type(self)):  # type: ignore[arg-type]
            column = getattr(self, name)
            object.__setattr__(chosen, name, None if column is None else column[rows])
        return chosen

    def strongest(self, count: int | None = None) -> Self:
        """The ``count`` highest scores, best first.

        Ties are shuffled, always in the same way: their order is often the raster's, which would bias any choice.
        """
        shuffled = np.random.default_rng(0).permutation(len(self))
        return self.take(shuffled[stable_order(-self.score[shuffled])[:count]])


@frozen(init=False, eq=False)
class Features(_PerPoint):
    """The N points that a detector found. Finding nothing is ``Features(xy=[])``.

    Attributes:
        xy: (N, 2) positions, as (column, row); (0, 0) is the centre of the top-left pixel. A list of
            ``cv2.KeyPoint`` also gives the score, the orientation and the scale.
        score: (N,) higher is stronger. All equal if not given.
        covariance: (N, 2, 2) each position's error, in px². Giving it is a claim.
        orientation: (N,) radians from +x towards +y. For an edge, the direction of its normal.
        orientation_variance: (N,) each orientation's error, in rad².
        scale: (N,) the radius of each feature, in pixels: r for a disc of radius r, and √2σ for a Gaussian blob.
        shape: (N, 2, 2) each region as an ellipse S: the points with (p − xy)ᵀ S⁻¹ (p − xy) ≤ 1.
        descriptors: (N, D) floats, or uint8 for packed bits.
        native_scale: (N,) the size that the detector's own scale space gives each feature, in pixels, if that is
            not its radius. The ``sift`` descriptor and error models size their windows by it, or else by ``scale``.
        ids: (N,) for a finder of a whole target, each point's number among the target's points, from 0. Without
            it, they are taken to be all of them, row by row.
    """

    xy: Array
    score: Array
    covariance: Array | None
    orientation: Array | None
    orientation_variance: Array | None
    scale: Array | None
    shape: Array | None
    descriptors: Array | None
    native_scale: Array | None
    ids: Array | None

    def __init__(
        self,
        xy: ArrayLike,
        score: ArrayLike | None = None,
        covariance: ArrayLike | None = None,
        *,
        orientation: ArrayLike | None = None,
        orientation_variance: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        shape: ArrayLike | None = None,
        descriptors: ArrayLike | None = None,
        native_scale: ArrayLike | None = None,
        ids: ArrayLike | None = None,
    ) -> None:
        if _are_keypoints(xy):
            keypoints: Any = xy
            response, size, angle = np.array([(own.response, own.size, own.angle) for own in keypoints]).T
            xy, score = [own.pt for own in keypoints], response if score is None else score
            scale = size / 2 if scale is None and size.all() else scale
            orientation = np.radians(angle) if orientation is None and (angle >= 0).all() else orientation
        points = checked([] if xy is None else xy, "Features.xy", (None, 2))
        n = len(points)
        self.__attrs_init__(  # type: ignore[attr-defined,unused-ignore]
            points,
            np.ones(n) if score is None else checked(score, "Features.score", (n,)),
            _optional(covariances, covariance, "Features.covariance", (n, 2, 2)),
            _optional(checked, orientation, "Features.orientation", (n,)),
            _optional(checked, orientation_variance, "Features.orientation_variance", (n,)),
            _optional(checked, scale, "Features.scale", (n,)),
            _optional(covariances, shape, "Features.shape", (n, 2, 2)),
            _optional(checked, descriptors, "Features.descriptors", (n, None), None),
            _optional(checked, native_scale, "Features.native_scale", (n,)),
            None if ids is None else checked(ids, "Features.ids", (n,)).astype(int),
        )

    @classmethod
    def recognised(cls, value: Any) -> Self | None:
        """The features in a result of OpenCV's, if it is one: keypoints, those with descriptors, or (N, 1, 2)."""
        if _are_keypoints(value) or (isinstance(value, np.ndarray) and value.shape[1:] == (1, 2)):
            return cls(value)
        if isinstance(value, np.ndarray) and value.shape[1:] == (2,):
            raise ContractError(
                "The points are a bare array, not snellen.Features, and so could be (x, y) or (row, column). "
                "Return snellen.Features(xy), with x first."
            )
        if isinstance(value, tuple) and len(value) == 2 and isinstance(keypoints := value[0], list | tuple):
            return (
                cls(keypoints, descriptors=value[1]) if not keypoints or _are_keypoints(keypoints) else None
            )
        return None

    @property
    def window_scale(self) -> Array | None:
        """``native_scale`` if there is one, and otherwise ``scale``."""
        return self.scale if self.native_scale is None else self.native_scale

    def within(self, size: tuple[int, int]) -> Self:
        """Those that are not beyond the right or the bottom edge of an image of that (width, height)."""
        return self.take(_before_edges(self.xy, size))


@frozen(init=False, eq=False)
class Matches(_PerPoint):
    """The N pairs that a matcher found.

    Attributes:
        xy_a, xy_b: (N, 2) each pair's position in the first and the second image.
        score: (N,) higher is better. All equal if not given.
        probability: (N,) the chance that each pair is right. Giving it is a claim.
        covariance: (N, 2, 2) the error of ``xy_b`` as the partner of ``xy_a``, in px². Giving it is a claim.
    """

    xy_a: Array
    xy_b: Array
    score: Array
    probability: Array | None
    covariance: Array | None

    def __init__(
        self,
        xy_a: ArrayLike,
        xy_b: ArrayLike,
        score: ArrayLike | None = None,
        *,
        probability: ArrayLike | None = None,
        covariance: ArrayLike | None = None,
    ) -> None:
        first = checked([] if xy_a is None else xy_a, "Matches.xy_a", (None, 2))
        n = len(first)
        self.__attrs_init__(  # type: ignore[attr-defined,unused-ignore]
            first,
            checked([] if xy_b is None else xy_b, "Matches.xy_b", (n, 2)),
            np.ones(n) if score is None else checked(score, "Matches.score", (n,)),
            _optional(probabilities, probability, "Matches.probability", (n,)),
            _optional(covariances, covariance, "Matches.covariance", (n, 2, 2)),
        )

    def within(self, size_a: tuple[int, int], size_b: tuple[int, int]) -> Self:
        """Those that are beyond the right or the bottom edge of neither image, each given as (width, height)."""
        return self.take(np.flatnonzero(_before_edges(self.xy_a, size_a) & _before_edges(self.xy_b, size_b)))


@frozen(init=False, eq=False)
class Boxes(_PerPoint):
    """The N objects that an object detector found. Finding nothing is ``Boxes([])``.

    >>> len(Boxes([[10, 20, 50, 80]], [0.9], ["cat"]))
    1

    Attributes:
        xyxy: (N, 4) edges in pixels, as (left, top, right, bottom); (0, 0) is the image's top-left corner.
        score: (N,) higher is surer. All 1 if not given. Scores from 0 to 1 are audited as probabilities.
        label: (N,) each one's class: a name, or a whole number. A number indexes the detector's attribute
            ``classes`` if it has one, and is otherwise an id of the truth. Without labels, classes are ignored.
    """

    xyxy: Array
    score: Array
    label: Array | None

    def __init__(
        self, xyxy: ArrayLike, score: ArrayLike | None = None, label: ArrayLike | None = None
    ) -> None:
        edges = checked(xyxy, "Boxes.xyxy", (None, 4))
        n = len(edges)
        self.__attrs_init__(  # type: ignore[attr-defined,unused-ignore]
            edges,
            np.ones(n) if score is None else checked(score, "Boxes.score", (n,)),
            _optional(_labels, label, n),
        )

    @classmethod
    def recognised(cls, value: Any) -> Self | None:
        """The boxes in a result like torchvision's, if it is one: a dict of boxes, scores and labels."""
        if isinstance(value, list | tuple) and len(value) == 1:
            value = value[0]  # a batch of one
        if not isinstance(value, Mapping):
            return None
        if not {"boxes", "scores", "labels"} <= value.keys():  # or a misspelt one would be ignored
            raise ContractError(
                f"A dict of boxes needs the keys boxes, scores and labels, and this has {list(value)}. "
                "Or return snellen.Boxes(xyxy, score, label)."
            )
        return cls(value["boxes"], value["scores"], value["labels"])

    def within(self, size: tuple[int, int]) -> Self:
        """The boxes that start in an image of that (width, height), cut off at its right and bottom."""
        kept = self.take(np.flatnonzero((self.xyxy[:, :2] < size).all(axis=1)))
        return type(self)(np.minimum(kept.xyxy, np.tile(size, 2)), kept.score, kept.label)


def _labels(value: Any, count: int) -> Array:
    if isinstance(value, list | tuple | np.ndarray) and any(isinstance(one, str) for one in value):
        names = np.array(value, str)
        checked(np.zeros(names.shape), "Boxes.label", (count,))
        return names
    numbers = checked(value, "Boxes.label", (count,))
    if (numbers % 1).any():
        raise ContractError(
            "Boxes.label must hold names or whole numbers. Are the scores and the labels exchanged?"
        )
    return numbers.astype(np.int64)


@frozen(init=False, eq=False)
class Estimate:
    """An estimator's answer: the problem's (K,) parameters as ``value`` and, as a claim, their (K, K) ``covariance``.

    A gauge's is one number and its variance, as in ``Estimate(12.5, 0.01)``.
    """

    value: Array
    covariance: Array | None

    def __init__(self, value: ArrayLike, covariance: ArrayLike | None = None) -> None:
        if np.isscalar(value) or getattr(value, "ndim", None) == 0:
            value = [value]  # type: ignore[assignment,unused-ignore]
        parameters = checked(value, "Estimate.value", (None,))
        if len(parameters) == 1 and covariance is not None and np.size(covariance) == 1:
            covariance = np.reshape(covariance, (1, 1))
        matrix = _optional(covariances, covariance, "Estimate.covariance", 2 * parameters.shape)
        self.__attrs_init__(parameters, matrix)  # type: ignore[attr-defined,unused-ignore]
