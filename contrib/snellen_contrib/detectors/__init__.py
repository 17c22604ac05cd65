"""Other people's detectors, with their own conventions left as they are."""

from snellen import Algorithm
from snellen_contrib.entries import opencv, scikit_image


def _corners(name: str, summary: str, **parameters: object) -> Algorithm:
    return scikit_image(
        name, "detector", "skimage_corners:Corners", f"scikit-image's {summary}.", parameters=parameters
    )


def _finder(name: str, target: str, summary: str, citation: str = "") -> Algorithm:
    return opencv(name, "detector", f"opencv_targets:{target}", f"OpenCV's {summary}.", citation)


def _blobs(method: str, response: str) -> Algorithm:
    summary = f"scikit-image's blobs, by the {response}."
    return scikit_image(method, "detector", "skimage_blobs:Blobs", summary, parameters={"method": method})


ALGORITHMS: list[Algorithm] = [
    opencv("harris", "detector", "opencv_harris:Harris", "OpenCV's Harris corners, at whole pixels."),
    opencv("subpix", "detector", "opencv_subpix:SubPix", "OpenCV's Harris corners, refined by cornerSubPix."),
    opencv("sift", "detector", "opencv_sift:Sift", "OpenCV's SIFT blobs.", "Lowe, IJCV 2004"),
    opencv("canny", "detector", "opencv_canny:Canny", "OpenCV's Canny edges, at whole pixels."),
    opencv("fast", "detector", "opencv_fast:Fast", "OpenCV's FAST corners.", "Rosten & Drummond, ECCV 2006"),
    opencv("orb", "detector", "opencv_orb:Orb", "OpenCV's ORB corners.", "Rublee et al., ICCV 2011"),
    opencv(
        "shi-tomasi",
        "detector",
        "opencv_harris:ShiTomasi",
        "OpenCV's Shi–Tomasi corners, at whole pixels.",
        "Shi & Tomasi, CVPR 1994",
    ),
    opencv(
        "mser",
        "detector",
        "opencv_mser:Mser",
        "OpenCV's MSER regions, as ellipses.",
        "Matas et al., BMVC 2002",
    ),
    opencv(
        "akaze", "detector", "opencv_akaze:Akaze", "OpenCV's AKAZE blobs.", "Alcantarilla et al., BMVC 2013"
    ),
    Algorithm(
        name="aliked",
        kind="detector",
        target=f"{__name__}.aliked:Aliked",
        summary="ALIKED's learned points and descriptors, through kornia.",
        requires=("torch", "kornia"),
        install="'torch>=2.5.1' 'kornia>=0.10'",
        citation="Zhao et al., IEEE TIM 2023",
        licence="BSD-3-Clause",
    ),
    _finder("chessboard", "Chessboard", "chessboard finder, refined by cornerSubPix"),
    _finder("chessboard-sb", "SectorChessboard", "sector-based chessboard finder", "Duda & Frese, BMVC 2018"),
    _finder("circles", "Circles", "finder of grids of dots"),
    _finder("aruco", "Aruco", "finder of ArUco boards", "Garrido-Jurado et al., Pattern Recognition 2014"),
    _finder("charuco", "Charuco", "finder of ChArUco boards"),
    _corners("harris", "Harris corners, at whole pixels", response="harris"),
    _corners("shi-tomasi", "Shi–Tomasi corners, at whole pixels", response="shi-tomasi"),
    _corners("foerstner", "Förstner corners, at whole pixels", response="foerstner"),
    _corners("fast", "FAST corners", response="fast"),
    _corners("subpix", "Harris corners, refined by corner_subpix", subpix=11),
    _blobs("log", "Laplacian of a Gaussian"),
    _blobs("dog", "difference of Gaussians"),
    _blobs("doh", "determinant of the Hessian"),
    scikit_image("canny", "detector", "skimage_canny:Canny", "scikit-image's Canny edges, at whole pixels."),
]
