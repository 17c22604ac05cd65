"""Detectors of corners, blobs and edges."""

from snellen import Algorithm

ALGORITHMS = [
    Algorithm(
        name="harris",
        kind="detector",
        target="snellen_plugins.detectors.harris:Harris",
        summary="Harris or Shi–Tomasi corners, with sub-pixel peaks.",
        citation="Harris & Stephens, Alvey Vision Conference 1988; Shi & Tomasi, CVPR 1994",
    ),
    Algorithm(
        name="random-points",
        kind="detector",
        target="snellen_plugins.detectors.random_points:RandomPoints",
        summary="Points that ignore the image: the floor for every other detector.",
    ),
]
