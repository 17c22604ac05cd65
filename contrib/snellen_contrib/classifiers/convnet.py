"""A small convolutional network, trained end to end."""

from typing import Any

import torch
from torch import nn

from snellen_contrib.classifiers.networks import Network


class ConvNet(Network):
    """Five 3×3 convolutions with batch normalisation, global pooling and a linear layer.

    Args:
        width: The first layer's channels. The others have 2, 4, 4 and 8 times as many.
        side: Every image is resized to this square.
        mirror: Whether half of the training images are mirrored, which suits objects but not writing.
        device: As torch names it, such as ``"cuda"``.
    """

    def __init__(
        self,
        width: int = 32,
        epochs: int = 4,
        side: int = 32,
        batch: int = 64,
        rate: float = 0.004,
        mirror: bool = False,
        device: str = "cpu",
        seed: int = 0,
    ) -> None:
        super().__init__(side, epochs, batch, mirror, device, seed)
        if width < 1 or rate <= 0:
            raise ValueError("width and rate must be above 0")
        self.width, self.rate = width, rate

    def _build(self, classes: int) -> tuple[Any, list[dict[str, Any]]]:
        layers, before = [], 3
        for multiple, pooled in ((1, True), (2, True), (4, False), (4, True), (8, False)):
            after = multiple * self.width
            layers += [
                nn.Conv2d(before, after, 3, padding=1, bias=False),
                *([nn.MaxPool2d(2)] if pooled else []),
            ]
            layers += [nn.BatchNorm2d(after, momentum=0.3), nn.ReLU(inplace=True)]
            before = after
        module = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(before, classes))
        return module.to(memory_format=torch.channels_last), [
            {"params": module.parameters(), "lr": self.rate}
        ]

    def _logits(self, pixels: Any) -> Any:
        return self.module(4 * pixels - 2)
