"""scikit-image's ways to find the shift between two images."""

import numpy as np
from skimage import feature, registration

from snellen import Array, Estimate, UsageError
from snellen.data.problems import images_of
from snellen_contrib.estimators.template_search import TemplateSearch


class MatchTemplate(TemplateSearch):
    """``skimage.feature.match_template``, which states no covariance.

    Args:
        reach: The largest shift that is sought, in pixels.
        subpixel: Whether to put a parabola through the peak.
    """

    def scores(self, image: Array, template: Array) -> Array:
        return np.asarray(feature.match_template(image, template))


class PhaseCorrelation:
    """``skimage.registration.phase_cross_correlation``, which states no covariance.

    Args:
        upsample: The shift is found to one part in this many of a pixel.
        phase: Whether every frequency counts alike. False gives plain cross-correlation, which bears noise better.
        window: Whether to fade the borders with a Hann window, without which they pull the shift towards 0.
    """

    problem = "translation-images"

    def __init__(self, upsample: int = 100, phase: bool = True, window: bool = True) -> None:
        if upsample < 1:
            raise UsageError("upsample must be at least 1")
        self.upsample, self.phase, self.window = upsample, phase, window

    def estimate(self, measurements: Array, sigma: float | None = None) -> Estimate:
        a, b = (image - image.mean() for image in images_of(measurements))
        window = np.outer(*map(np.hanning, a.shape)) if self.window else 1
        shift, *_ = registration.phase_cross_correlation(
            b * window,
            a * window,
            upsample_factor=self.upsample,
            normalization="phase" if self.phase else None,
        )
        return Estimate(shift[::-1])
