"""The familiar estimator of the same problem."""

from snellen import Context
from snellen.data.problems import PROBLEMS, find_problem

# Calibration, and registration by more than a shift, have no fast one.
_BY_PROBLEM = {
    "line": "line-fit",
    "rigid": "rigid",
    "homography": "homography",
    "fundamental": "epipolar",
    "relative-pose": "relative-pose",
    "triangulation": "triangulation",
    "plane": "plane-disparity",
    "translation-images": "intensity-registration,motion=translation",
}


def choose(context: Context, algorithm: object) -> str:
    problem = find_problem(context.options.get("problem") or getattr(algorithm, "problem", None))
    return _BY_PROBLEM.get(problem.name, "") if problem == PROBLEMS.get(problem.name) else ""
