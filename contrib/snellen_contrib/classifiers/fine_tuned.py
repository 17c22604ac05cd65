"""A pretrained Hugging Face vision model, fine-tuned with a new last layer."""

from typing import Any

import torch
import transformers

from snellen_contrib.classifiers.networks import Network
from snellen_contrib.pretrained import load, warn_of_random

# ImageNet's statistics, with which DINOv2 and the ResNets were trained.
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class FineTuned(Network):
    """Every weight is trained: the pretrained ones at ``rate``, and the new layer's at ``head_rate``.

    Args:
        model: A name on the Hugging Face hub, or a folder. Only safetensors are read, and none of its code is run.
        side: Every image is resized to this square, which some models need to be their own.
        mirror, device: As for ``convnet``.
    """

    def __init__(
        self,
        model: str = "facebook/dinov2-small",
        epochs: int = 3,
        side: int = 112,
        batch: int = 16,
        rate: float = 1e-5,
        head_rate: float = 1e-3,
        mirror: bool = False,
        device: str = "cpu",
        seed: int = 0,
    ) -> None:
        super().__init__(side, epochs, batch, mirror, device, seed)
        self.model, self.rate, self.head_rate = model, rate, head_rate

    def _build(self, classes: int) -> tuple[Any, list[dict[str, Any]]]:
        module, missing = load(
            transformers.AutoModelForImageClassification,
            self.model,
            num_labels=classes,
            ignore_mismatched_sizes=True,
        )
        body = f"{module.base_model_prefix}."  # the head is meant to be new
        warn_of_random(self.model, [name for name in missing if name.startswith(body)])
        settings = transformers.ImageProcessingMixin.get_image_processor_dict(self.model)[0]
        self.mean, self.deviation = (
            torch.tensor(settings.get(name, usual), device=self.device).reshape(-1, 1, 1)
            for name, usual in (("image_mean", _MEAN), ("image_std", _DEVIATION))
        )
        pretrained = list(module.base_model.parameters())
        known = set(map(id, pretrained))
        head = [parameter for parameter in module.parameters() if id(parameter) not in known]
        return module, [{"params": pretrained, "lr": self.rate}, {"params": head, "lr": self.head_rate}]

    def _logits(self, pixels: Any) -> Any:
        return self.module(pixel_values=(pixels - self.mean) / self.deviation).logits
