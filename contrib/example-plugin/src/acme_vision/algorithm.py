import numpy as np
from scipy import ndimage

import snellen


class AcmeVision:
    """The centroid of each spot that is brighter or darker than its surroundings.

    Args:
        threshold: The least contrast, as a fraction of full scale.
    """

    traits = snellen.Traits(finds="blobs", invariant_to={"rotation"})

    def __init__(self, threshold: float = 0.05):
        self.threshold = threshold

    def detect(self, image):
        contrast = np.abs(ndimage.gaussian_filter(image, 1.5) - ndimage.uniform_filter(image, 41))
        labels, _ = ndimage.label(contrast > self.threshold)
        rows, columns = np.nonzero(labels)
        spot, weight = labels[rows, columns] - 1, contrast[rows, columns] - self.threshold
        mass, x, y = (np.bincount(spot, weight * factor) for factor in (1, columns, rows))
        return snellen.Features(xy=np.column_stack([x, y]) / mass[:, None], score=mass)
