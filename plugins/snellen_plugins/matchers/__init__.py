"""Matchers, which pair the points of two images."""

from snellen import Algorithm

ALGORITHMS = [
    Algorithm(
        name="corner-matcher",
        kind="matcher",
        target="snellen_plugins.matchers.corner_matcher:CornerMatcher",
        summary="Corners paired by patch correlation, in a window or along epipolar lines, with covariances.",
        citation="Thacker & Courtney, BMVC 1992",
    ),
    Algorithm(
        name="descriptor-matcher",
        kind="matcher",
        target="snellen_plugins.matchers.descriptor_matcher:DescriptorMatcher",
        summary="Any detector with any descriptor: mutual nearest neighbours and the ratio test.",
        citation="Lowe, IJCV 2004",
    ),
]
