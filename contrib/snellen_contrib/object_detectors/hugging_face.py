"""Any object detector on the Hugging Face hub, or in a local folder."""

from typing import Any

import PIL.Image
import torch
from transformers import AutoConfig, AutoImageProcessor, AutoModelForObjectDetection, ResNetConfig

from snellen import Array, Boxes, Traits, UsageError
from snellen_contrib import pretrained

_RESNETS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}  # the blocks in each stage


def _without_timm(model: str) -> dict[str, Any]:
    """Options that load DETR's ResNet as transformers' own, which is the same network under other names.

    Its checkpoints ask for timm's, which would need timm and torchvision.
    """
    config = AutoConfig.from_pretrained(model, trust_remote_code=False)
    name = getattr(getattr(config, "backbone_config", None), "backbone", None)
    if config.model_type != "detr" or name not in _RESNETS or config.dilation:
        return {}
    config.backbone_config = ResNetConfig(depths=_RESNETS[name], out_features=["stage4"])
    names = {r"model\.conv1\.": "model.embedder.embedder.convolution."}
    names[r"model\.bn1\."] = "model.embedder.embedder.normalization."
    names |= {rf"model\.layer{n + 1}\.": f"model.encoder.stages.{n}.layers." for n in range(4)}
    for number, (old, new) in enumerate([("conv", "convolution"), ("bn", "normalization")]):
        names |= {rf"\.{old}{n + 1}\.": f".layer.{n}.{new}." for n in range(3)}
        names[rf"\.downsample\.{number}\."] = f".shortcut.{new}."
    return {"config": config, "key_mapping": names}


class HuggingFaceDetector:
    """A trained detector, with its own preprocessing and class names. No code is taken from the hub.

    Args:
        model: A name on the hub, or a folder. Its weights must be safetensors.
        size: If not 0, the shorter side to which images are resized, in place of the model's own.
        device: A torch device, such as ``"cuda"``. Off the CPU, one worker holds the model.
    """

    def __init__(self, model: str = "facebook/detr-resnet-50", size: int = 0, device: str = "cpu") -> None:
        if size < 0:
            raise UsageError("size must be 0 or more.")
        self.traits = Traits(pixels="uint8", colour=True, most_workers=None if device == "cpu" else 1)
        self.device = device
        # The longer side keeps the limit that is usual beside a shorter one of 800.
        self._resizing = (
            {"size": {"shortest_edge": size, "longest_edge": round(size * 1333 / 800)}} if size else {}
        )
        try:
            self._processor = AutoImageProcessor.from_pretrained(model, trust_remote_code=False)
            network, missing = pretrained.load(AutoModelForObjectDetection, model, **_without_timm(model))
        except (OSError, ValueError, ImportError) as error:
            raise UsageError(f"The object detector {model!r} cannot be loaded: {error}") from None
        if missing:
            raise UsageError(f"{model!r} is no trained object detector: it has no weights for {missing[0]}.")
        self._network = network.float().eval().to(device)
        self.classes = {int(number): name for number, name in network.config.id2label.items()}

    def find(self, image: Array) -> Boxes:
        """Every box, however low its score, as average precision needs. A batch's padding would change them."""
        inputs = self._processor(PIL.Image.fromarray(image), return_tensors="pt", **self._resizing)
        with torch.inference_mode():
            output = self._network(**inputs.to(self.device))
            (found,) = self._processor.post_process_object_detection(
                output, threshold=0, target_sizes=[image.shape[:2]]
            )
        return Boxes(*(found[name].cpu().numpy() for name in ("boxes", "scores", "labels")))
