"""Any vision model on the Hugging Face hub, or in a local folder, as a representation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import PIL.Image
import torch
from transformers import AutoImageProcessor, AutoModel

from snellen import Array, Traits, UsageError
from snellen_contrib import pretrained


class HuggingFace:
    """A pretrained model's pooled features, after its own preprocessing. No code is taken from the hub.

    Args:
        model: A name on the hub, or a folder. Its weights must be safetensors.
        pool: ``"own"`` is the model's pooled output or, if it has no trained one, the ``"mean"`` of its
            last layer over all places or tokens. ``"first"`` is the first token.
        size: If not 0, images are resized to this side, in place of the model's own resizing and cropping.
        unit: Whether to scale each code to unit length, so that distances rank as cosines do.
        batch: How many images go through the model at once.
        device: A torch device, such as ``"cuda"``. Off the CPU, one worker holds the model.
    """

    def __init__(
        self,
        model: str = "facebook/dinov2-small",
        pool: str = "own",
        size: int = 0,
        unit: bool = False,
        batch: int = 16,
        device: str = "cpu",
    ) -> None:
        if pool not in ("own", "mean", "first") or size < 0 or batch < 1:
            raise UsageError("pool must be own, mean or first; size 0 or more; and batch 1 or more.")
        self.traits = Traits(pixels="uint8", colour=True, most_workers=None if device == "cpu" else 1)
        self.pool, self.size, self.unit, self.batch, self.device = pool, size, unit, batch, device
        try:
            self._processor = AutoImageProcessor.from_pretrained(model, trust_remote_code=False)
            network, missing = pretrained.load(AutoModel, model)
        except (OSError, ValueError) as error:
            raise UsageError(f"The vision model {model!r} cannot be loaded: {error}") from None
        self._network = getattr(network, "vision_model", network).float().eval().to(device)
        # A classifier's checkpoint may lack the pooling layer, whose weights are then random.
        self._own_pool = not any("pooler" in name for name in missing)
        pretrained.warn_of_random(model, [name for name in missing if "pooler" not in name])

    def encode(self, images: Sequence[Array]) -> Array:
        parts = [
            self._batch(images[start : start + self.batch]) for start in range(0, len(images), self.batch)
        ]
        return np.concatenate(parts) if parts else np.empty((0, 0), np.float32)

    def _batch(self, images: Sequence[Array]) -> Array:
        pictures = [PIL.Image.fromarray(image).convert("RGB") for image in images]
        options: dict[str, Any] = {}
        if self.size:
            pictures = [
                picture.resize((self.size, self.size), PIL.Image.Resampling.BICUBIC) for picture in pictures
            ]
            options = {"do_resize": False, "do_center_crop": False}
        pixels = self._processor(pictures, return_tensors="pt", **options)["pixel_values"]
        with torch.inference_mode():
            output = self._network(pixel_values=pixels.to(self.device))
        states, pooled = output.last_hidden_state, getattr(output, "pooler_output", None)
        tokens = states.flatten(2).transpose(1, 2) if states.ndim == 4 else states
        if self.pool != "own" or pooled is None or not self._own_pool:
            pooled = tokens[:, 0] if self.pool == "first" else tokens.mean(dim=1)
        codes = pooled.flatten(1)
        return np.asarray((torch.nn.functional.normalize(codes) if self.unit else codes).cpu().numpy())
