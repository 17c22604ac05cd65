"""Our estimators, each on several problems in turn. Ours state a covariance, and most peers do not."""

import cv2
import numpy as np
from scipy import ndimage, optimize

import snellen
from races import Race, row
from races.inputs import photograph
from snellen import data
from snellen.data import problems

CASES = 20
_CAMERAS = [np.array([[500.0, 0, 0, shift], [0, 500, 0, 0], [0, 0, 1, 0]]) for shift in (25, -25)]


def against(name, problem, job, label, peer, wrong=0.0, cases=CASES, focal=1, optional=False):
    """``problem`` takes the scale, and ``peer`` the measurements and their noise, to the problem's parameters.

    The outcome is the RMS residual of the noise-free measurements under each answer. ``focal`` takes it to pixels.
    """

    @row(name.partition(",")[0], job, label, optional)
    def race(scale):
        posed, ours, rng = problem(scale), snellen.load(name), np.random.default_rng(2027)
        sigma, clean = getattr(posed, "noise", 1.0), [posed.draw(rng).measurements for _ in range(cases)]
        measured = np.setdiff1d(np.arange(clean[0].shape[1]), getattr(posed, "exact", ()))
        noisy = [rows.copy() for rows in clean]
        for rows in noisy:
            rows[:, measured] += rng.normal(0, sigma, (len(rows), len(measured)))
            spoilt = np.ix_(rng.permutation(len(rows))[: round(wrong * len(rows))], measured)
            rows[spoilt] = rng.uniform(
                rows.min(axis=0)[measured], rows.max(axis=0)[measured], rows[spoilt].shape
            )

        def error(values):
            residuals = [posed.residuals(*case) for case in zip(clean, values, strict=True)]
            return f"{focal * np.sqrt(np.mean(np.square(residuals))):.2g} px"

        return Race(
            lambda: [ours.estimate(rows, sigma).value for rows in noisy],
            peer and (lambda: [peer(rows, sigma) for rows in noisy]),
            error,
            each=cases,
        )


def halves(rows):
    return rows[:, :2].copy(), rows[:, 2:].copy()


def find_homography(method):
    def peer(rows, sigma):
        return cv2.findHomography(*halves(rows), method, 3.44 * 2**0.5 * sigma)[0].ravel()[:8]

    return peer


def similarity(rows, sigma):
    matrix = cv2.estimateAffinePartial2D(*halves(rows), ransacReprojThreshold=3.44 * 2**0.5 * sigma)[0]
    return np.arctan2(matrix[1, 0], matrix[0, 0]), matrix[0, 2], matrix[1, 2]


def fundamental(rows, sigma):
    return problems.Fundamental().value(
        cv2.findFundamentalMat(*halves(rows), cv2.USAC_MAGSAC, 3 * sigma, 0.999)[0]
    )


def polyfit(rows, sigma):
    return np.polyfit(*rows.T, 1, cov="unscaled")[0][::-1]


def cauchy(rows, sigma):
    design = np.column_stack([np.ones(len(rows)), rows[:, 0]])
    return optimize.least_squares(
        lambda at: design @ at - rows[:, 1],
        polyfit(rows, sigma),
        lambda _: design,
        loss="cauchy",
        f_scale=2.385 * sigma,
    ).x


def hough(rows, sigma):
    """The same cells as ours, and then a least-squares fit to the points near the line."""
    points, step = (rows - rows.mean(axis=0)).astype(np.float32), 1.5 * sigma
    reach = float(np.hypot(*points.T).max())
    _, rho, theta = cv2.HoughLinesPointSet(
        points[:, None], 1, 3, -reach, reach, step, 0, np.pi, step / 45
    ).ravel()
    return polyfit(rows[np.abs(points @ [np.cos(theta), np.sin(theta)] - rho) < 3 * sigma], sigma)


def calibrate(rows, sigma):
    views = np.split(rows.astype(np.float32), len(rows) // 54)
    boards = [np.column_stack([view[:, 1:3], 0 * view[:, 0]]) for view in views]
    found = cv2.calibrateCameraExtended(
        boards, [view[:, 3:].copy() for view in views], (640, 480), None, None
    )
    return np.array([*found[1][[0, 1, 0, 1], [0, 1, 2, 2]], *found[2].ravel()])


def triangulate(rows):
    points = cv2.triangulatePoints(*_CAMERAS, rows[:, :2].T, rows[:, 2:].T)
    return (points[:3] / points[3]).T


def plane(rows, sigma):
    return np.linalg.lstsq(triangulate(rows), np.ones(len(rows)))[0]


def poselib_pose(rows, sigma):
    import poselib

    camera = {"model": "SIMPLE_PINHOLE", "width": 1, "height": 1, "params": [1.0, 0.0, 0.0]}
    options = {"min_iterations": 100, "max_iterations": 2000, "max_epipolar_error": 3 * sigma}
    pose, _ = poselib.estimate_relative_pose(*halves(rows), camera, camera, options)
    return problems.RelativePose().value(pose.R, pose.t)


def against_poselib(name, label):
    against(name, sized(problems.RelativePose), _SPOILT, label, poselib_pose, 0.3, focal=500, optional=True)


def sized(problem):
    return lambda scale: problem(points=100 * scale)


_SPOILT, _MAGSAC = "100 pairs, 30% wrong", cv2.USAC_MAGSAC
against("line-fit", sized(problems.Line), "100 points", "numpy `polyfit`", polyfit)
against(
    "line-fit,loss=cauchy",
    sized(problems.Line),
    "Cauchy loss, 100 points, 30% wrong",
    "scipy `least_squares`",
    cauchy,
    0.3,
    5,
)
against(
    "hough-line",
    sized(problems.Line),
    "100 points, 30% wrong",
    "OpenCV `HoughLinesPointSet`, `polyfit`",
    hough,
    0.3,
    5,
)
against("homography", sized(problems.Homography), _SPOILT, "OpenCV MAGSAC++", find_homography(_MAGSAC), 0.3)
against(
    "homography-least-squares",
    sized(problems.Homography),
    "100 pairs",
    "OpenCV `findHomography`",
    find_homography(0),
)
against("rigid", sized(problems.Rigid), _SPOILT, "OpenCV `estimateAffinePartial2D`", similarity, 0.3)
against("epipolar", sized(problems.Fundamental), _SPOILT, "OpenCV MAGSAC++", fundamental, 0.3)
against_poselib("relative-pose", "PoseLib")
for _name in "plane-disparity", "plane-3d":
    against(_name, sized(problems.Plane), "100 pairs", "OpenCV `triangulatePoints`, numpy `lstsq`", plane)
against(
    "camera-calibration",
    lambda scale: problems.Calibration(6 * scale),
    "6 views of 54 corners",
    "OpenCV `calibrateCameraExtended`",
    calibrate,
    cases=1,
)


@row("triangulation", "1,000 pairs in one call of `StereoRig.triangulate`", "OpenCV `triangulatePoints`")
def triangulations(scale):
    rig = snellen.load("triangulation").problem.rig
    pairs = problems.Plane(rig, 1000 * scale).draw(np.random.default_rng(2027)).measurements
    return Race(lambda: rig.triangulate(pairs, 0.2), lambda: triangulate(pairs))


@row("intensity-registration", "rigid, 160×120", "OpenCV `findTransformECC`")
def registration(scale):
    ours, rng = snellen.load("intensity-registration"), np.random.default_rng(2027)
    scene, truth = (
        ndimage.gaussian_filter(photograph(scale, 160) / 1.0, 1),
        problems.Rigid().matrix([0.004, 1.3, -0.8]),
    )
    xy = np.indices(scene.shape)[::-1].reshape(2, -1).T
    moved = ndimage.map_coordinates(scene, data.transform(np.linalg.inv(truth), xy).T[::-1], mode="nearest")
    a, b = (rng.normal(image.reshape(scene.shape), 2).astype(np.float32) for image in (scene, moved))

    def peer():
        criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)
        found = cv2.findTransformECC(a, b, np.eye(2, 3, dtype=np.float32), cv2.MOTION_EUCLIDEAN, criteria)[1]
        return np.vstack([found, [0, 0, 1]])

    return Race(
        lambda: ours.matrix(ours.register(a, b, 2)),
        peer,
        lambda matrix: (
            f"{np.sqrt(np.mean((data.transform(matrix, xy) - data.transform(truth, xy)) ** 2)):.2g} px"
        ),
    )
