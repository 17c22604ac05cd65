"""The built-in problems of estimators. docs/estimators.md gives each one's layout and parameters."""

from snellen.contracts.errors import ContractError, unknown
from snellen.contracts.problems import Problem
from snellen.data.problems.camera_calibration import Calibration
from snellen.data.problems.image_pairs import ImagePair, images_of
from snellen.data.problems.line import Line
from snellen.data.problems.point_pairs import Fundamental, Homography, Rigid, Translation
from snellen.data.problems.relative_pose import RelativePose
from snellen.data.problems.stereo import Plane, Triangulation

__all__ = [
    "PROBLEMS",
    "Calibration",
    "Fundamental",
    "Homography",
    "ImagePair",
    "Line",
    "Plane",
    "RelativePose",
    "Rigid",
    "Translation",
    "Triangulation",
    "find_problem",
    "images_of",
]

_BUILT_IN: tuple[Problem, ...] = (
    Line(),
    Rigid(),
    Homography(),
    Fundamental(),
    RelativePose(),
    Triangulation(),
    Plane(),
    Calibration(),
    # Phase correlation weighs every frequency alike, so this texture has them all, as a sharp photograph does.
    ImagePair(Translation(), waves=400, shortest=2.2, blur=0.5),
    ImagePair(Rigid()),
    ImagePair(Homography()),
)
PROBLEMS = {problem.name: problem for problem in _BUILT_IN}


def find_problem(problem: object) -> Problem:
    """The problem that an estimator's ``problem`` attribute names, or is."""
    if isinstance(problem, str):
        if problem not in PROBLEMS:
            raise ContractError(str(unknown("problem", problem, PROBLEMS)))
        return PROBLEMS[problem]
    if isinstance(problem, type) or not isinstance(problem, Problem):
        raise ContractError(
            f"An estimator's problem must be one of {', '.join(PROBLEMS)}, or an instance with name, "
            f"parameters, units, draw() and residuals(); it is {problem!r}."
        )
    if len(problem.units) != len(problem.parameters):
        raise ContractError(f"The problem {problem.name} needs one unit for each of its parameters.")
    return problem
