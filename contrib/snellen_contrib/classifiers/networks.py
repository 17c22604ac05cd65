"""What the torch classifiers share: stacking images, the training loop, and the probabilities."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import PIL.Image
import torch
from numpy.typing import ArrayLike

from snellen import Array, Image, Traits

_PREDICTED_AT_ONCE = 50


class Network:
    """A classifier of RGB images, each resized to ``side`` × ``side``. A subclass builds the torch module."""

    traits = Traits(takes_images=True, colour=True, pixels="uint8")

    def __init__(self, side: int, epochs: int, batch: int, mirror: bool, device: str, seed: int) -> None:
        if side < 16 or epochs < 1 or batch < 2:
            raise ValueError("side must be 16 or more, epochs 1 or more, and batch 2 or more")
        self.side, self.epochs, self.batch, self.mirror = side, epochs, batch, mirror
        self.device, self.seed = device, seed

    def _build(self, classes: int) -> tuple[Any, list[dict[str, Any]]]:
        """The module, and its groups of parameters for AdamW, each with its peak ``lr``."""
        raise NotImplementedError

    def _logits(self, pixels: Any) -> Any:
        """(N, classes) from (N, 3, side, side) in 0–1."""
        raise NotImplementedError

    def fit(self, X: Sequence[Array], y: ArrayLike) -> Self:
        self.classes_, labels = np.unique(np.asarray(y), return_inverse=True)
        images, targets = self._stacked(X), torch.from_numpy(labels).to(self.device)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.module, groups = self._build(len(self.classes_))
            self.module.to(self.device).train()
            fused = self.device.startswith(("cpu", "cuda"))
            self._train(images, targets, torch.optim.AdamW(groups, weight_decay=0.05, fused=fused))
        self.module.eval()
        return self

    def _train(self, images: Any, targets: Any, optimiser: Any) -> None:
        batches = math.ceil(len(images) / self.batch)
        steps = self.epochs * batches

        def one_cycle(step: int) -> float:
            return min((step + 1) / (0.2 * steps + 1), (1 - step / steps) / 0.8)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, one_cycle)
        for _ in range(self.epochs):
            for rows in torch.randperm(len(images)).tensor_split(batches):
                pixels = images[rows]
                if self.mirror:
                    pixels[::2] = pixels[::2].flip(2)
                loss = torch.nn.functional.cross_entropy(self._forward(pixels), targets[rows])
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()

    def predict_proba(self, X: Sequence[Array]) -> Array:
        with torch.inference_mode():
            logits = [self._forward(part) for part in self._stacked(X).split(_PREDICTED_AT_ONCE)]
            return np.asarray(torch.cat(logits).double().softmax(dim=1).cpu())

    def predict(self, X: Sequence[Array]) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def _forward(self, pixels: Any) -> Any:
        # bfloat16 is about twice as fast on a CPU that has it, and far slower on one that has not.
        able: dict[str, Any] = getattr(
            torch.cpu, "get_capabilities", dict
        )()  # which an older torch cannot tell
        native = self.device == "cpu" and able.get("avx512_bf16", False)
        with torch.autocast("cpu", torch.bfloat16, enabled=native):
            return self._logits(pixels.to(self.device).permute(0, 3, 1, 2) / 255).float()

    def _stacked(self, images: Sequence[Array]) -> Any:
        stack = np.empty((len(images), self.side, self.side, 3), np.uint8)
        for place, image in zip(stack, map(np.asarray, images), strict=True):
            pixels = Image(image, 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max).convert(
                self.traits
            )
            if pixels.shape != place.shape:
                pixels = np.asarray(PIL.Image.fromarray(pixels).resize((self.side, self.side)))
            place[:] = pixels
        return torch.from_numpy(stack)
