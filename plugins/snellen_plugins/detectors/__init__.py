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
        name="corner-fit",
        kind="detector",
        target="snellen_plugins.detectors.corner_fit:CornerFit",
        summary="Corners and chessboard junctions by maximum likelihood, with covariances.",
    ),
    Algorithm(
        name="blob-fit",
        kind="detector",
        target="snellen_plugins.detectors.blob_fit:BlobFit",
        summary="Blobs at every scale by maximum likelihood, with covariances.",
    ),
    Algorithm(
        name="canny",
        kind="detector",
        target="snellen_plugins.detectors.canny:Canny",
        summary="Canny's edges, with sub-pixel position, orientation and the errors of both.",
        citation="Canny, TPAMI 1986; Devernay, INRIA report 2724, 1995",
    ),
    Algorithm(
        name="with-errors",
        kind="detector",
        target="snellen_plugins.detectors.with_errors:WithErrors",
        summary="Any detector, with covariances from a learnt error model.",
    ),
    Algorithm(
        name="random-points",
        kind="detector",
        target="snellen_plugins.detectors.random_points:RandomPoints",
        summary="Points that ignore the image: the floor for every other detector.",
    ),
]
