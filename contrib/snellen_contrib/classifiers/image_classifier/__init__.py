"""A trained network as it ships: on the Hugging Face hub, in a folder, as an ONNX file or as a torch module."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from snellen import Array, ContractError, Traits, UsageError
from snellen_contrib.classifiers.image_classifier import descriptions, networks, preprocessing

_PROBE = 100.0  # times the input, at which logits leave 0–1 and a sigmoid's outputs do not


class ImageClassifier:
    """A trained classifier, with its own preprocessing and class names. No code is taken from the hub.

    An ONNX file is refused unless both are in its metadata, in files beside it, or in these parameters.

    Args:
        model: A name on the hub or a folder, with safetensors weights; an ``.onnx`` file; or a torch module.
        like: A name on the hub, or a folder, from which to take the preprocessing and the class names.
        classes: Their names in the order of the outputs, as a list or a file with one a line; or ``"data"`` for
            the data's classes, sorted as ``ImageFolder`` sorts them, but numbers by their values.
        mean, std: Subtracted from pixels of 0–1, and then their divisor: one number, or one for each channel.
        size: The side, or [height, width], of the input, where the network does not fix it.
        resize: ``"stretch"`` to that size; or the length of the shorter side, before the centre is cut out.
        interpolation: ``"bilinear"``, ``"bicubic"`` or ``"nearest"``.
        bgr: Whether the network takes blue first.
        batch: How many images go through it at once.
        device: Such as ``"cuda"``. Off the CPU, one worker holds the model.
    """

    def __init__(
        self,
        model: Any = "microsoft/resnet-50",
        like: str = "",
        classes: str | Sequence[Any] = "",
        mean: float | Sequence[float] | None = None,
        std: float | Sequence[float] | None = None,
        size: int | Sequence[int] | None = None,
        resize: int | str | None = None,
        interpolation: str | None = None,
        bgr: bool | None = None,
        batch: int = 16,
        device: str = "cpu",
    ) -> None:
        if batch < 1:
            raise UsageError("batch must be 1 or more.")
        self._network, self._batch = networks.load(model, device), batch
        own = descriptions.at(like) if like else self._network.description
        given = {"mean": mean, "std": std, "size": size, "resize": resize, "interpolation": interpolation}
        given = {name: value for name, value in (given | {"bgr": bgr}).items() if value is not None}
        self._prepare = preprocessing.chosen(self._network, own, given)
        self._names = descriptions.class_names(
            self._network, self._network.description.names or own.names, classes
        )
        self.assumed = self._prepare.assumed if self._prepare else ""
        self.answers_by_place = self._names is None
        self.channels_first = True  # where it is given images as rows of pixels
        self.traits = Traits(
            takes_images=self._prepare is not None,
            colour=self._network.channels != 1,
            pixels=self._prepare.pixels if self._prepare else "float",
            classes=self._names,
            most_workers=None if device == "cpu" else 1,
        )

    @staticmethod
    def suits(module: Any) -> bool:
        """Whether a torch module is taken for a classifier when no kind is named: it ends in a linear layer."""
        if isinstance(module, type):
            return False
        layers = [layer for layer in module.modules() if list(layer.parameters(recurse=False))]
        return bool(layers) and hasattr(layers[-1], "out_features")

    def predict_proba(self, X: Sequence[Array]) -> Array:
        parts = []
        for start in range(0, len(X), self._batch):
            inputs: Any = X[start : start + self._batch]
            inputs = map(self._prepare, inputs) if self._prepare else np.asarray(inputs, np.float32)
            parts += [self._probabilities(np.stack([*own])) for _, own in itertools.groupby(inputs, np.shape)]
        return np.concatenate(parts) if parts else np.empty((0, len(self._names or ())))

    def predict(self, X: Sequence[Array]) -> Array:
        places = self.predict_proba(X).argmax(axis=1) if len(X) else np.empty(0, int)
        return np.asarray(places if self._names is None else np.array(self._names)[places])

    def _outputs(self, inputs: Array) -> Array:
        outputs = np.asarray(self._network.run(inputs), float)
        if outputs.shape[:1] != inputs.shape[:1] or sum(side > 1 for side in outputs.shape[1:]) > 1:
            raise ContractError(
                f"For {len(inputs)} inputs it gives the shape {outputs.shape}, and not a row of class scores for each."
            )
        return outputs.reshape(len(inputs), -1)

    def _probabilities(self, inputs: Array) -> Array:
        """Its outputs may be logits, a softmax's, or a sigmoid's. A single one is for the second of two classes."""
        outputs = self._outputs(inputs)
        single = outputs.shape[1] == 1
        bounded = not self._network.gives_logits and _are_fractions(outputs)
        if bounded and (single or not np.allclose(outputs.sum(axis=1), 1, atol=5e-3)):
            extremes = _PROBE * np.concatenate([inputs[:1] + 1, -inputs[:1] - 1])
            bounded = _are_fractions(self._outputs(extremes))
        if single:
            outputs = np.c_[1 - outputs if bounded else 0 * outputs, outputs]
        if not bounded:
            return np.asarray(special.softmax(outputs, axis=1))
        outputs = np.maximum(outputs, np.finfo(float).tiny)
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))


def _are_fractions(values: Array) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1)
