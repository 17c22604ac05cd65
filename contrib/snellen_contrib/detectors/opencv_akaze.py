"""OpenCV's AKAZE."""

import attrs
import cv2

from snellen import Array, Features, Traits, UsageError
from snellen_contrib.detectors.blob_radii import peak_radii
from snellen_contrib.detectors.opencv_keypoints import features

# A disc's radius over its keypoint's size: the geometric mean for radii of 3 to 20 px, which scatter by a third.
_RADIUS = 0.78


class Akaze:
    """``AKAZE``: maxima of the Hessian's determinant in a scale space made by non-linear diffusion.

    Args:
        threshold: The least response.
        octaves, layers: The scale space's octaves, and the scales in each.
        descriptors: Whether to compute the binary descriptors too.
    """

    traits = Traits(finds="blobs", pixels="uint8", invariant_to={"rotation", "scale"}, smallest_image=3)

    def __init__(
        self, threshold: float = 0.001, octaves: int = 4, layers: int = 4, descriptors: bool = False
    ) -> None:
        if not (threshold >= 0 and octaves >= 1 and layers >= 1):
            raise ValueError("threshold must be 0 or more, and octaves and layers 1 or more")
        # OpenCV 5 moved it to the contrib modules.
        create = getattr(cv2, "AKAZE_create", None) or getattr(
            getattr(cv2, "xfeatures2d", None), "AKAZE_create", None
        )
        if create is None:
            raise UsageError("This OpenCV has no AKAZE, which version 5 keeps in its contrib modules.")
        self.descriptors = descriptors
        self._akaze = create(threshold=threshold, nOctaves=octaves, nOctaveLayers=layers)

    def detect(self, image: Array) -> Features:
        if self.descriptors:
            found = features(*self._akaze.detectAndCompute(image, None), radius=_RADIUS)
        else:
            found = features(self._akaze.detect(image, None), radius=_RADIUS)
        return (
            found
            if found.scale is None
            else attrs.evolve(found, scale=peak_radii(image, found.xy, found.scale))
        )
