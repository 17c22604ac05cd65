"""Other people's matchers."""

from snellen import Algorithm
from snellen_contrib.entries import opencv

ALGORITHMS: list[Algorithm] = [
    opencv(
        "sift-matcher",
        "matcher",
        "opencv_descriptors:SiftMatcher",
        "OpenCV's SIFT, with Snellen's search for mutual nearest neighbours, and the ratio test.",
        "Lowe, IJCV 2004",
    ),
    opencv(
        "orb-matcher",
        "matcher",
        "opencv_descriptors:OrbMatcher",
        "OpenCV's ORB, with Snellen's search for mutual nearest neighbours, and the ratio test.",
        "Rublee, Rabaud, Konolige & Bradski, ICCV 2011",
    ),
    Algorithm(
        name="stored-matches",
        kind="matcher",
        target=f"{__name__}.stored_matches:StoredMatches",
        summary="The features and matches in hloc's files, for the pose study.",
        requires=("h5py",),
        install="h5py",
    ),
]
