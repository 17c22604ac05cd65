"""A learnt model of how far a detector's points move between two images, and whether they are lost.

A point is found again with some probability. It then lies in a Gaussian core, or is an outlier anywhere
within the radius. A small network gives both probabilities and the core's covariance, whose logarithm is a
multiple of the identity plus multiples of the local matrices' anisotropies: so it turns with the image.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.contracts.values import Features
from snellen.stats.cameras.image_noise import SensorNoise, estimate_sensor
from snellen.stats.intervals.pulls import error_scale, standardise
from snellen.stats.local_structure import (
    AMONG_OTHERS,
    INPUTS,
    MATRICES,
    Structure,
    distinct_places,
    local_structure,
)

FORMAT, _FIRST_FORMAT = "snellen detector error model 2", "snellen detector error model 1"
BETWEEN = {
    "views": "The error between different views of a scene. It knows nothing of a bias that all views share.",
    "frames": "The scatter that noise causes between frames of a still scene. It knows nothing of bias.",
}
RADIUS = 3.0  # px
WHOLE_PIXEL_VARIANCE = 1 / 12
LEAST_POINTS = 50  # found again, to learn from

_HIDDEN, _OUTPUTS = 12, 3 + MATRICES
_SPLIT = INPUTS * _HIDDEN + _HIDDEN
_WEIGHTS = _SPLIT + (_HIDDEN + INPUTS + 1) * _OUTPUTS
_RIDGE = 3e-4  # for each point: the points of one image are far from independent, so it does not fade with N
_LEAST_RIDGE = 12.0  # over all the points, or a few hundred are learnt by heart; chosen on held-out scenes
_BATCH = 1000  # points for each step
_RATE, _WARM_UP = 0.07, 0.05  # Adam's peak step, and the share of the steps over which it rises to that
_MEMORY = (0.9, 0.99)  # of Adam's means of the gradient and of its square
_SAMPLE = 10_000  # points, for the inputs' ranges and for the median
_LOG_VARIANCE = (-14.0, math.log(RADIUS**2))
_MOST_STRETCH = 6.0  # the logarithm of the ratio of an ellipse's axes
_LOG_AREA = math.log(math.pi * RADIUS**2)
_MOST_WIDENING = 0.35  # the outliers' share up to which the covariance is widened for them


class Repeats(NamedTuple):
    """Points' inputs and axes, as :meth:`Structure.inputs` gives them, and (N, 2) their moves: NaN if lost."""

    inputs: Array
    axes: Array
    moves: Array

    @classmethod
    def joined(cls, parts: Sequence["Repeats"]) -> "Repeats":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array) -> "Repeats":
        return Repeats(*(column.take(rows, axis=0) for column in self))

    @property
    def found(self) -> Array:
        return ~np.isnan(self.moves[:, 0])


class Prediction(NamedTuple):
    """For each point, the chance that it is found again, the chance that it is then an outlier, and its scatter.

    ``covariance`` is the core's, widened so that its 50% ellipse holds half of all repeats, outliers included.
    """

    probability: Array
    outlier_share: Array
    covariance: Array


@frozen(eq=False)
class ErrorModel:
    """How far a detector's points move between two images, as learnt from the image around each.

    ``ErrorModel.from_plain(json.loads(text))`` reads an ``error-model.json``, and :meth:`covariances` applies it.
    Noise is a fraction of full scale, except in ``sensor``, which is in counts up to ``white``.

    Attributes:
        weights: Those of its small network.
        scaling: (4, inputs) each input's mean, spread, least and greatest value in the training data.
        noise_range: The least and the most noise that it was learnt at.
        whole_pixels: Whether the detector returns whole pixels.
        median_factor: On the covariances, so that the median is right although no core is quite Gaussian.
        between: Whose error it states: that between different ``"views"``, or ``"frames"`` of a still scene.
        pair_scale: Actual over stated error on real pairs, if it was audited on some. See :meth:`rescaled`.
        fingerprint: (N, 3) the x, y and score of its detector's points in a fixed image, if they were recorded.
    """

    weights: Array
    scaling: Array
    noise_range: tuple[float, float]
    whole_pixels: bool
    median_factor: float = 1.0
    sensor: SensorNoise | None = None
    white: int = 255
    between: str = "frames"
    pair_scale: float | None = None
    fingerprint: Array | None = None

    @classmethod
    def learn(
        cls,
        repeats: Repeats,
        noise_range: tuple[float, float],
        whole_pixels: bool,
        points: int,
        steps: int,
        between: str = "frames",
    ) -> "ErrorModel":
        """Maximum likelihood, with a ridge, on a fixed sample of at most ``points``, a batch at each step."""
        rng = np.random.default_rng(0)
        rows = rng.permutation(len(repeats.moves))[:points]
        some = repeats.take(rows[:_SAMPLE])
        ordered = np.sort(some.inputs.T)
        low, high = ordered[:, [(tail := len(some.inputs) // 1000), -1 - tail]].T
        scaling = np.array([ordered.mean(axis=1), np.maximum(ordered.std(axis=1), 0.05), low, high], float)
        if between == "views":  # these depend on an image's size, and a real one is larger than a crop
            scaling[2:, AMONG_OTHERS] = scaling[0, AMONG_OTHERS]
        start = np.r_[rng.normal(0, 0.15, _SPLIT), np.zeros(_WEIGHTS - _SPLIT)]
        start[-_OUTPUTS + 1 : -_OUTPUTS + 3] = (
            -2.0,
            math.log(np.nanmedian(np.r_[some.moves.ravel() ** 2, 1]) + 1e-6),
        )
        parts = np.array_split(rows, max(1, len(rows) // _BATCH))[:steps]
        batches = [_batch(repeats.take(part), scaling) for part in parts]
        weights = _descend(start, batches, steps, max(_RIDGE, _LEAST_RIDGE / len(rows)))
        model = cls(weights, scaling, noise_range, whole_pixels, between=between)
        inputs, axes, moves = repeats.take(rows[repeats.found[rows]][:_SAMPLE])
        if (whole_pixels and between == "frames") or not len(moves):
            return model
        pulls = standardise(moves.astype(float), model.apply(inputs, axes).covariance)
        return attrs.evolve(model, median_factor=error_scale([pulls]).value ** 2)

    def covariances(self, image: Array, found: Features, noise: Array | float = 0.0) -> Array:
        """(N, 2, 2) for points that were ``found``, strongest first, on a grey image from 0 to 1.

        A ``noise`` of 0 is taken from the model's sensor, or else estimated from the image.
        """
        places, rows = distinct_places(found)
        structure = local_structure(image, places)
        noise = np.broadcast_to(noise, len(found))[np.unique(rows, return_index=True)[1]]
        if not np.any(noise):
            sensor = self.sensor or estimate_sensor(image * self.white, self.white)
            noise = sensor.at(structure.level * self.white) / self.white
        return np.asarray(self.predict(structure, noise, True).covariance[rows])

    def rescaled(self) -> "ErrorModel":
        """With its standard deviations multiplied by ``pair_scale``, so that they fit those real pairs."""
        if self.pair_scale is None:
            raise UsageError("It was audited on no real pairs, so it cannot be rescaled by them.")
        return attrs.evolve(self, median_factor=self.median_factor * self.pair_scale**2, pair_scale=1.0)

    def predict(self, structure: Structure, noise: Array | float, present: bool) -> Prediction:
        """Beyond the noise that it was learnt at, the scatter is taken to be proportional to the noise.

        The error between views does not fall below that at the least such noise, as little of it is noise's.
        """
        wanted = np.broadcast_to(noise, structure.level.shape)
        known = np.clip(wanted, *self.noise_range)
        factor = np.maximum(wanted / known, 1.0 if self.between == "views" else 0.01) ** 2
        return self.apply(*structure.inputs(known, present), factor)

    def apply(self, inputs: Array, axes: Array, factor: Array | float = 1.0) -> Prediction:
        out = _forward(self.weights, _standardised(inputs, self.scaling)).astype(float)
        p, q = (out[3:] * axes.T).sum(axis=1)
        outliers = _logistic(out[1])
        widening = -np.log2(1 - 0.5 / (1 - np.minimum(outliers, _MOST_WIDENING)))
        stretch = np.minimum(np.hypot(p, q), _MOST_STRETCH)
        variances = np.exp(np.clip(out[2], *_LOG_VARIANCE) + np.outer([1, -1], stretch))
        floor = WHOLE_PIXEL_VARIANCE if self.whole_pixels else 1e-8
        most, least = np.clip(variances * widening * factor * self.median_factor, floor, RADIUS**2)
        angle, mean, half = np.arctan2(q, p), (most + least) / 2, (most - least) / 2
        entries = [mean + half * np.cos(angle), *[half * np.sin(angle)] * 2, mean - half * np.cos(angle)]
        return Prediction(_logistic(out[0]), outliers, np.stack(entries, axis=-1).reshape(-1, 2, 2))

    def log_likelihood(self, repeats: Repeats) -> Array:
        """The log density of each move, given that the point was found again."""
        inputs, axes, moves = (column[repeats.found] for column in repeats)
        out = _forward(self.weights, _standardised(inputs, self.scaling))
        return _scatter(out, axes.T, moves.T)[0]

    def to_plain(self) -> dict[str, Any]:
        """One file holds a detector's model of each sort, joined by ``|``."""
        own = {
            "predicts": BETWEEN[self.between],
            "noise_range": list(self.noise_range),
            "whole_pixels": self.whole_pixels,
            "median_factor": self.median_factor,
            "pair_scale": self.pair_scale,
            "white": self.white,
            "sensor": self.sensor and self.sensor._asdict(),
            "scaling": self.scaling.tolist(),
            "weights": self.weights.tolist(),
        }
        points = None if self.fingerprint is None else self.fingerprint.tolist()
        return {"format": FORMAT, "fingerprint": points, self.between: own}

    @classmethod
    def from_plain(cls, plain: Any, between: str = "") -> "ErrorModel":
        """The model ``between`` views or frames. The default is that of views, if the file holds one."""
        if not isinstance(plain, Mapping) or plain.get("format") not in (FORMAT, _FIRST_FORMAT):
            raise UsageError(f"This is not a detector's error model, whose format is {FORMAT!r}.")
        held = {"frames": plain} if plain["format"] == _FIRST_FORMAT else plain
        between, points = between or ("views" if "views" in held else "frames"), plain.get("fingerprint")
        if held.get(between) is None:
            raise UsageError(f"It holds no model of the error between {between}.")
        try:
            plain, points = held[between], None if points is None else np.array(points, float).reshape(-1, 3)
            weights = np.array(plain["weights"], float).reshape(_WEIGHTS)
            scaling = np.array(plain["scaling"], float).reshape(4, INPUTS)
            least, most = map(float, plain["noise_range"])
            sensor = plain["sensor"] and SensorNoise(
                *(float(plain["sensor"][f]) for f in SensorNoise._fields)
            )
            whole, factor, white = (
                bool(plain["whole_pixels"]),
                float(plain["median_factor"]),
                float(plain["white"]),
            )
            scale = None if plain.get("pair_scale") is None else float(plain["pair_scale"])
        except (KeyError, TypeError, ValueError) as error:
            raise UsageError(f"The error model is damaged: {error!r}.") from None
        finite = np.isfinite(np.r_[weights, scaling.ravel(), most, factor, white, sensor or ()]).all()
        if not (finite and scaling[1].all() and 0 < least <= most and factor > 0 and white >= 1) or (
            scale is not None and not 0 < scale < math.inf
        ):
            raise UsageError("The error model is damaged: it holds impossible numbers.")
        return cls(
            weights, scaling, (least, most), whole, factor, sensor or None, int(white), between, scale, points
        )


def constant_log_likelihood(training: Array, moves: Array) -> Array:
    """The rival's log density of ``moves``: one covariance and one outlier share, fitted to ``training`` by EM."""
    # Its least variance is the model's, or moves of 0 would favour it.
    floor = np.array([1, 1, 0]) * math.exp(_LOG_VARIANCE[0])
    covariance, outliers = np.array([1, 1, 0]) * (np.median(training**2) * 2 + 1e-6), 0.1  # xx, yy and xy
    known, asked = (np.array([x * x, y * y, x * y]) for x, y in (training.T, moves.T))

    def densities(products: Array) -> tuple[Array, float]:
        xx, yy, xy = covariance
        determinant = xx * yy - xy * xy
        exponents = np.array([-yy / 2, -xx / 2, xy]) / determinant @ products
        core = np.exp(np.maximum(exponents, -100))  # numbers that underflow are slow
        return (1 - outliers) / (math.tau * math.sqrt(determinant)) * core, outliers * math.exp(-_LOG_AREA)

    for _ in range(40):
        core, flat = densities(known)
        weights = core / (core + flat)
        total = float(weights.sum())
        covariance, outliers = known @ weights / (total + 1e-9) + floor, max(1 - total / len(weights), 1e-4)
    return np.asarray(np.log(np.add(*densities(asked))))


def _standardised(inputs: Array, scaling: Array) -> Array:
    """The (units, N) room for the hidden units, then the inputs, then ones. Nothing is extrapolated."""
    mean, spread, low, high = scaling
    units = np.ones((_HIDDEN + INPUTS + 1, len(inputs)), np.float32)
    units[_HIDDEN:-1] = ((np.clip(inputs, low, high) - mean) / spread).T
    return units


def _forward(weights: Array, units: Array) -> Array:
    """Fill in the hidden units, and give the outputs, which see them and the inputs."""
    first, second = weights[:_SPLIT].astype(np.float32), weights[_SPLIT:].astype(np.float32)
    hidden = np.matmul(first.reshape(-1, _HIDDEN).T, units[_HIDDEN:], out=units[:_HIDDEN])
    np.tanh(hidden, out=hidden)
    return np.asarray(second.reshape(-1, _OUTPUTS).T @ units)


def _logistic(x: Array) -> Array:
    """As scipy's ``expit``, which is not vectorised."""
    return np.asarray(1 / (1 + np.exp(-np.maximum(x, -80))))


def _scatter(out: Array, axes: Array, moves: Array) -> tuple[Array, Array]:
    """Each move's log density, and its derivatives by the outputs from the second on.

    With ln C = s·I + [[p, q], [q, −p]] and r = ‖(p, q)‖, C⁻¹ = e⁻ˢ·(cosh r·I − sinh r / r·[[p, q], [q, −p]]).
    """
    (x, y), size, stretch = moves, out[2].clip(*_LOG_VARIANCE), (out[3:] * axes).sum(axis=1)
    asked = np.maximum(np.hypot(*stretch), 1e-2)
    r, inverse = np.minimum(asked, _MOST_STRETCH), np.exp(-size)
    p, q = stretch * (r / asked)
    cosh, ratio = np.cosh(r), np.sinh(r) / r
    whole, plus, cross = inverse * (x * x + y * y), inverse * (x * x - y * y), inverse * 2 * x * y
    aligned = p * plus + q * cross
    square = np.maximum(cosh * whole - ratio * aligned, 0)
    outliers = _logistic(out[1]).clip(1e-6, 1 - 1e-6)
    core = (1 - outliers) * inverse / math.tau * np.exp(-np.minimum(square / 2, 60))
    density = core + outliers * math.exp(-_LOG_AREA)
    share, by_r = core / density, ratio * whole - (cosh - ratio) / (r * r) * aligned
    by_axes = (by_r * p - ratio * plus) * axes[0] + (by_r * q - ratio * cross) * axes[1]
    by_size = share * (square / 2 - 1)
    by_size *= by_size * (size - out[2]) >= 0  # beyond a limit, only the way back counts
    return np.log(density), np.vstack([1 - share - outliers, by_size, -0.5 * share * by_axes])


def _batch(repeats: Repeats, scaling: Array) -> tuple[Array, Array, Array]:
    """The points' units, with those that were found first; and the axes and moves of those alone."""
    found = repeats.found
    units = _standardised(repeats.inputs[np.argsort(~found, kind="stable")], scaling)
    return units, repeats.axes[found].T.copy(), repeats.moves[found].T.copy()


def _descend(
    weights: Array, batches: Sequence[tuple[Array, Array, Array]], steps: int, ridge: float
) -> Array:
    """Adam (Kingma & Ba 2015), at a rate that falls to nothing."""
    mean, square = np.zeros((2, _WEIGHTS))
    for step in range(1, steps + 1):
        gradient = _gradient(weights, ridge, *batches[step % len(batches)])
        mean += (1 - _MEMORY[0]) * (gradient - mean)
        square += (1 - _MEMORY[1]) * (gradient**2 - square)
        rate = _RATE * min(step / (_WARM_UP * steps), 1 - (step - 1) / steps)
        unbiased = math.sqrt(1 - _MEMORY[1] ** step) / (1 - _MEMORY[0] ** step)
        weights = weights - rate * unbiased * mean / (np.sqrt(square) + 1e-8)
    return weights


def _gradient(weights: Array, ridge: float, units: Array, axes: Array, moves: Array) -> Array:
    """Of a batch's mean negative log likelihood, plus the ridge."""
    out, found, n = _forward(weights, units), moves.shape[1], units.shape[1]
    slopes = _scatter(out[:, :found], axes, moves)[1]
    out[0] = _logistic(out[0])  # from here on, the derivatives by the outputs
    out[0, :found] -= 1
    out[1:, :found], out[1:, found:] = -slopes, 0
    by_second, hidden = units @ out.T, units[:_HIDDEN]
    np.subtract(1, np.square(hidden, out=hidden), out=hidden)
    hidden *= weights[_SPLIT:].reshape(-1, _OUTPUTS)[:_HIDDEN].astype(np.float32) @ out
    gradient = np.concatenate([units[_HIDDEN:] @ hidden.T, by_second], axis=None, dtype=float) / n
    gradient[:-_OUTPUTS] += 2 * ridge * weights[:-_OUTPUTS]  # the last biases are free
    return np.asarray(gradient)
