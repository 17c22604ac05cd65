"""Finding light shapes by thresholding, and naming each by how much of its box it fills."""

import numpy as np
from scipy import ndimage

from snellen import Array, Boxes, UsageError

_FILLS = np.array([np.pi / 4, 1.0, 0.5])  # of each class's box
_FILL_SPREAD = 0.08
_CLEAR_OF_NOISE = 4  # standard deviations
_LEAST_PIXELS = 12


def _above_the_ground(image: Array) -> tuple[Array, float]:
    """The image less the plane of its ground, and the noise about that. The ground is sought in its darkest part."""
    y, x = np.indices(image.shape)
    terms, values = np.stack([np.ones(image.shape), x, y], axis=-1), image[::4, ::4].ravel()
    some, ground = terms[::4, ::4].reshape(-1, 3), values <= np.percentile(values, 30)
    noise = 1.05 * float(
        np.median(np.abs(np.diff(values, prepend=0)))
    )  # σ, from the median step between samples
    for _ in range(4):
        plane = np.linalg.lstsq(some[ground], values[ground])[0]
        ground = values - some @ plane <= 3 * noise + 0.005
    return image - terms @ plane, noise


class ShapeFinder:
    """Discs, upright rectangles and triangles that are lighter than a plain ground.

    Args:
        blur: The Gaussian's σ, in pixels, that quietens noise first.
        contrast: By how much a shape must be lighter than the ground, where white is 1.
    """

    classes = ("disc", "rectangle", "triangle")

    def __init__(self, blur: float = 1.0, contrast: float = 0.02) -> None:
        if blur < 0 or not 0 < contrast < 1:
            raise UsageError("blur must be 0 or more, and contrast between 0 and 1.")
        self.blur, self.contrast = blur, contrast

    def find(self, image: Array) -> Boxes:
        lift, noise = _above_the_ground(ndimage.gaussian_filter(image, self.blur))
        patches, _ = ndimage.label(lift > max(self.contrast, _CLEAR_OF_NOISE * noise))
        xyxy, scores, labels = [], [], []
        for number, (rows, columns) in enumerate(ndimage.find_objects(patches), 1):
            own = np.where(patches[rows, columns] == number, lift[rows, columns], 0)
            if np.count_nonzero(own) < _LEAST_PIXELS:
                continue
            # Blur leaves an edge where the shape has half of its contrast.
            y, x = np.nonzero(own >= np.percentile(own[own > 0], 75) / 2)
            misfit = np.abs(len(x) / ((np.ptp(x) + 1) * (np.ptp(y) + 1)) - _FILLS) / _FILL_SPREAD
            likelihoods = np.exp(-(misfit**2) / 2) + 0.02
            left, top = columns.start, rows.start
            xyxy.append((left + x.min(), top + y.min(), left + x.max() + 1, top + y.max() + 1))
            scores.append(likelihoods.max() / likelihoods.sum() * len(x) / (len(x) + _LEAST_PIXELS))
            labels.append(misfit.argmin())
        return Boxes(xyxy, scores, labels)
