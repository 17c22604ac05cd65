"""Covariances for any detector, from an error model."""

import functools
import json
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from snellen import Array, Detector, Features, Image, UsageError, data
from snellen.stats import ErrorModel
from snellen_plugins import inner

_DEEP = 2**16 - 1


class WithErrors:
    """Another detector's points, strongest first, each with the covariance that an error model predicts.

    That is a point's share of the error between different views, so a match's is the sum of its two ends'. It is
    not bias: Harris's corners still lie inside the true ones. Descriptors, scales and orientations pass through. A
    uint16 image is read at the depth of the model's own data, such as 12 bits.

    Args:
        detector: The detector, with the parameters that the model was learnt with. Another is refused.
        model: The ``error-model.json`` that its datasheet saved, or that run's folder. Without one, a model is
            learnt from the bundled photographs at the first call, which takes some seconds.
        noise: The images' noise as a fraction of full scale. If 0, it comes from the gain and read noise in
            the model, or else is estimated from each image.
        between: ``"views"``, or ``"frames"`` for the scatter that noise causes in a still scene. The default is
            views, unless the model is of frames alone, as those of Snellen 0.3 are.
        rescale: Whether to multiply the errors by the factor that the model's audit on real pairs gave.
    """

    def __init__(
        self,
        detector: Detector = "harris",  # type: ignore[assignment]
        model: str = "",
        noise: float = 0.0,
        between: str = "",
        rescale: bool = False,
    ) -> None:
        if not 0 <= noise <= 1:
            raise ValueError("noise must be from 0 to 1")
        if between not in ("", "views", "frames"):
            raise ValueError(f"between must be views or frames, not {between!r}")
        if rescale and not model:
            raise ValueError("rescale needs a model that was audited on real pairs")
        self.detector, self.noise = detector, noise
        self._saved = _read(Path(model), between, rescale, detector) if model else None
        stated: Any = self._saved.between if self._saved else between or "views"
        self.between, self.traits = stated, attrs.evolve(inner.traits_of(detector), error_between=stated)

    def detect(self, image: Array) -> Features:
        pixels = self._scaled(np.asarray(image))
        found = self.detector.detect(pixels).strongest()
        if not len(found):
            return found
        model = self._saved or self._learnt
        white = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
        grey = np.divide(pixels, white, dtype=np.float32)
        if grey.ndim == 3:
            grey = np.divide(Image(grey * _DEEP, _DEEP).grey().pixels, _DEEP, dtype=np.float32)
        return attrs.evolve(found, covariance=model.covariances(grey, found, self.noise))

    def _scaled(self, pixels: Array) -> Array:
        """A uint16 array holds counts of the model's depth, unless the model is of 8-bit images."""
        if pixels.dtype != np.uint16 or not self._saved or self._saved.white < 256:
            return pixels
        if pixels.max() > self._saved.white:
            raise UsageError(
                f"The image reaches {pixels.max()}, but the error model is of data up to {self._saved.white}."
            )
        return Image(pixels, self._saved.white).convert(self.traits)

    @functools.cached_property
    def _learnt(self) -> ErrorModel:
        photographs = data.photographs()
        images = (photographs.load(view.image, view.box) for view in photographs.views(12, 12, 0))
        detect, edges = functools.partial(inner.detect, self.detector), self.traits.finds == "edges"
        if (model := data.learn_error_model(detect, images, edges, self.between)) is None:
            raise UsageError("The detector finds too little in the bundled photographs: give it a model.")
        return model


def _read(path: Path, between: str, rescale: bool, detector: Detector) -> ErrorModel:
    path = path.expanduser()
    path = path / "error-model.json" if path.is_dir() else path
    try:
        plain = json.loads(path.read_bytes())
        model = ErrorModel.from_plain(plain, between)
        model = model.rescaled() if rescale else model
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"The error model {path} cannot be used: {error}") from None
    if not data.is_learnt_for(model, functools.partial(inner.detect, detector)):
        raise UsageError(
            f"The error model {path} was learnt for {plain.get('detector', 'another detector')}, which finds other "
            "points than this detector does. Give that one, with its parameters, or learn a model for this one."
        )
    return model
