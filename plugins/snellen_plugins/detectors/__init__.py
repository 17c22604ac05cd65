"""Detectors of corners, blobs and edges."""

from functools import partial

from snellen_plugins.entries import entry

_entry = partial(entry, "detector")

ALGORITHMS = [
    _entry(
        "harris",
        "harris:Harris",
        "Harris or Shi–Tomasi corners, with sub-pixel peaks.",
        "Harris & Stephens, Alvey Vision Conference 1988; Shi & Tomasi, CVPR 1994",
    ),
    _entry(
        "corner-fit",
        "corner_fit:CornerFit",
        "Corners and chessboard junctions by maximum likelihood, with covariances.",
    ),
    _entry("hessian", "hessian:Hessian", "Blobs at every scale, by the determinant of the Hessian."),
    _entry("blob-fit", "blob_fit:BlobFit", "Blobs at every scale by maximum likelihood, with covariances."),
    _entry(
        "canny",
        "canny:Canny",
        "Canny's edges, with sub-pixel position, orientation and the errors of both.",
        "Canny, TPAMI 1986; Devernay, INRIA report 2724, 1995",
    ),
    _entry(
        "with-errors", "with_errors:WithErrors", "Any detector, with covariances from a learnt error model."
    ),
    _entry(
        "random-points",
        "random_points:RandomPoints",
        "Points that ignore the image: the floor for every other detector.",
    ),
]
