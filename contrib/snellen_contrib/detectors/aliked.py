"""ALIKED's learned points and descriptors, through kornia."""

from pathlib import Path

import torch
from kornia.feature import ALIKED

from snellen import Array, Features, Traits

_MODELS = ("aliked-t16", "aliked-n16", "aliked-n32")  # n16rot has the shapes of n16


class Aliked:
    """``kornia.feature.ALIKED``: sub-pixel maxima of a learnt score map, with descriptors of unit length.

    Args:
        weights: A file of the authors', such as ``aliked-n16.pth`` from github.com/Shiaoming/ALIKED. Its shapes
            tell which network it is.
        max_points: How many of the strongest to return.
        threshold: The least score, from 0 to 1.
        nms_radius: A point is the maximum within so many pixels.
        device: As in torch, such as ``"cuda"``.
    """

    def __init__(
        self,
        weights: str,
        max_points: int = 2048,
        threshold: float = 0.2,
        nms_radius: int = 2,
        device: str = "cpu",
    ) -> None:
        if not (max_points >= 1 and 0 <= threshold < 1 and nms_radius >= 1):
            raise ValueError("max_points and nms_radius must be 1 or more, and threshold from 0 to 1")
        if not Path(weights).is_file():
            raise ValueError(f"there is no file {weights}")
        state = torch.load(weights, map_location="cpu", weights_only=True)
        shapes = {name: getattr(value, "shape", None) for name, value in state.items()}
        for name in _MODELS:
            network = ALIKED(name, max_points, threshold, nms_radius)
            if shapes == {name: value.shape for name, value in network.state_dict().items()}:
                break
        else:
            raise ValueError(f"{weights} holds the weights of none of {', '.join(_MODELS)}")
        network.load_state_dict(state)
        self._network, self.device = network.eval().to(device), device
        self.traits = Traits(colour=True, smallest_image=32, most_workers=None if device == "cpu" else 1)

    def detect(self, image: Array) -> Features:
        with torch.inference_mode():
            (found,) = self._network(torch.from_numpy(image).permute(2, 0, 1)[None].to(self.device))
        found = found.to("cpu")
        return Features(
            found.keypoints.numpy(), found.keypoint_scores.numpy(), descriptors=found.descriptors.numpy()
        )
