"""Other people's detectors, with their own defaults and conventions left as they are."""

from snellen import Algorithm
from snellen_contrib.entries import opencv, scikit_image

ALGORITHMS: list[Algorithm] = [
    opencv("harris", "detector", "opencv_harris:Harris", "OpenCV's Harris corners, at whole pixels."),
    opencv("subpix", "detector", "opencv_subpix:SubPix", "OpenCV's Harris corners, refined by cornerSubPix."),
    opencv("sift", "detector", "opencv_sift:Sift", "OpenCV's SIFT blobs.", "Lowe, IJCV 2004"),
    opencv("canny", "detector", "opencv_canny:Canny", "OpenCV's Canny edges, at whole pixels."),
    scikit_image("canny", "detector", "skimage_canny:Canny", "scikit-image's Canny edges, at whole pixels."),
]
