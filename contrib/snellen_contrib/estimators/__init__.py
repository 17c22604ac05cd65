"""Other people's estimators."""

from snellen import Algorithm
from snellen_contrib.entries import opencv, scikit_image

_RANSAC = "Fischler & Bolles, CACM 1981"
_FIND = "opencv_homography:FindHomography"

ALGORITHMS: list[Algorithm] = [
    opencv("ransac", "estimator", _FIND, "OpenCV's findHomography, by RANSAC.", _RANSAC),
    opencv(
        "magsac",
        "estimator",
        _FIND,
        "OpenCV's findHomography, by MAGSAC++.",
        "Barath, Noskova, Ivashechkin & Matas, CVPR 2020",
        parameters={"method": "magsac"},
    ),
    opencv(
        "match-template",
        "estimator",
        "opencv_shifts:MatchTemplate",
        "OpenCV's matchTemplate, with a parabola through the peak.",
        "Lewis, Vision Interface 1995",
    ),
    opencv(
        "phase-correlate",
        "estimator",
        "opencv_shifts:PhaseCorrelate",
        "OpenCV's phaseCorrelate, for the shift between two images.",
        "Kuglin & Hines, 1975",
    ),
    scikit_image(
        "match-template",
        "estimator",
        "skimage_shifts:MatchTemplate",
        "scikit-image's match_template, with a parabola through the peak.",
        "Lewis, Vision Interface 1995",
    ),
    scikit_image(
        "phase-correlation",
        "estimator",
        "skimage_shifts:PhaseCorrelation",
        "scikit-image's phase_cross_correlation, for the shift between two images.",
        "Guizar-Sicairos, Thurman & Fienup, Optics Letters 2008",
    ),
    scikit_image(
        "ransac",
        "estimator",
        "skimage_ransac:Ransac",
        "scikit-image's RANSAC, for a homography, a rigid motion or a fundamental matrix.",
        _RANSAC,
    ),
    Algorithm(
        name="poselib",
        kind="estimator",
        target="snellen_contrib.estimators.poselib_pose:PoseLib",
        summary="PoseLib's relative pose of two calibrated cameras, by locally optimised RANSAC.",
        citation="Larsson and contributors, PoseLib, 2020",
        requires=("poselib",),
        install="poselib",
        licence="BSD-3-Clause",
    ),
]
