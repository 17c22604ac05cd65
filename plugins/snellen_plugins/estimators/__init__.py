"""Estimators that state the covariance of their answers."""

from functools import partial

from snellen_plugins.entries import entry

_entry = partial(entry, "estimator")


_RANSAC = "Fischler & Bolles, CACM 1981"

ALGORITHMS = [
    _entry("line-fit", "line_fit:LineFit", "A line by the quadratic, truncated, absolute or Cauchy loss."),
    _entry(
        "hough-line", "line_fit:HoughLine", "A line by Hough voting, then refined.", "Duda & Hart, CACM 1972"
    ),
    _entry(
        "homography",
        "two_view:HomographyFit",
        "A homography from point pairs, robust to wrong ones.",
        _RANSAC,
    ),
    _entry(
        "homography-least-squares",
        "two_view:HomographyFit",
        "A homography from point pairs, all of them trusted.",
        robust=False,
    ),
    _entry("rigid", "two_view:RigidFit", "A rotation and translation from point pairs, robustly.", _RANSAC),
    _entry("epipolar", "two_view:EpipolarFit", "A fundamental matrix from point pairs, robustly.", _RANSAC),
    _entry(
        "relative-pose",
        "relative_pose:FivePoint",
        "The pose of one calibrated camera from another, robustly, weighing each match by its covariance.",
        "Nistér, TPAMI 2004",
    ),
    _entry(
        "intensity-registration",
        "intensity_registration:IntensityRegistration",
        "A shift, a rigid motion or a homography, directly from two images' grey levels.",
        "Lucas & Kanade, IJCAI 1981",
    ),
    _entry("triangulation", "stereo:Triangulate", "A point in space from a rectified stereo pair."),
    _entry(
        "plane-disparity", "stereo:DisparityPlane", "A plane from stereo pairs, fitted in disparity space."
    ),
    _entry("plane-3d", "stereo:Plane3D", "A plane from stereo pairs, fitted to the triangulated points."),
    _entry(
        "camera-calibration",
        "calibration:Calibrate",
        "A camera and its lens distortion from chessboard corners.",
        "Zhang, TPAMI 2000",
    ),
]
