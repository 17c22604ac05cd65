"""The protocol of each kind of algorithm. They are structural: an algorithm needs no base class.

Points are (x, y) = (column, row), and (0, 0) is the centre of the top-left pixel. Angles are radians.
A ``sigma`` is in the units of the array that comes with it.
"""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.contracts.problems import Problem
from snellen.contracts.values import Boxes, Estimate, Features, Matches


@runtime_checkable
class Detector(Protocol):
    """Finds corners, blobs or edge points."""

    def detect(self, image: Array) -> Features: ...


@runtime_checkable
class Matcher(Protocol):
    """Pairs points of two images.

    Optional: ``candidates(a, b) -> Matches``, every pair that it scored; and ``extract(image)`` with
    ``match_features(a, b) -> Matches``, the two halves of ``match``, so that each image is extracted once.
    """

    def match(self, a: Array, b: Array) -> Matches: ...


@runtime_checkable
class Representation(Protocol):
    """Turns each image into a code.

    Optional: ``fit(images)``, ``decode(codes)``, ``describe(image, features)``, and
    ``distances(a, b)``, which is required where the codes are not vectors.
    """

    def encode(self, images: Sequence[Array]) -> Any: ...


@runtime_checkable
class Classifier(Protocol):
    """Labels samples, as in scikit-learn.

    Optional: ``fit(X, y)``, without which the model counts as trained; ``predict_proba(X)``;
    ``decision_function(X)``; and ``explain(features, classes, categories)``, the fitted model as text.
    """

    def predict(self, X: Any) -> ArrayLike: ...


@runtime_checkable
class ObjectDetector(Protocol):
    """Draws boxes round objects. Optional: ``find_batch(images)``, and ``classes``, the names of numbered labels."""

    def find(self, image: Array) -> Boxes: ...


@runtime_checkable
class Operator(Protocol):
    """Turns an image into an array. Optional: ``variance(image, sigma)``, that of each output element."""

    def apply(self, image: Array) -> ArrayLike: ...


@runtime_checkable
class Gauge(Protocol):
    """Measures a length or an angle: a number, an :class:`Estimate` of it and its variance, or None."""

    def measure(self, image: Array) -> float | Estimate | None: ...


@runtime_checkable
class Estimator(Protocol):
    """Fits the parameters of ``problem``, which is a built-in problem's name or a :class:`Problem`."""

    @property
    def problem(self) -> str | Problem: ...

    def estimate(self, measurements: Array, sigma: float) -> Estimate: ...
