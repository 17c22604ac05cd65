"""What an operator does to noise."""

from snellen.contracts.hooks import Dataset, Kind, Method, Study

KIND = Kind(
    name="operator",
    summary="Turns an image into an array.",
    methods=[
        Method("apply", "image", check=f"{__name__}.contract:finite_array", batched="apply_batch"),
        Method("variance", ("image", "sigma"), check=f"{__name__}.contract:finite_array"),
    ],
    checks=f"{__name__}.checks:OperatorExerciser",
    template=f"{__name__}:template.py.jinja",
    reference="gaussian-blur",
    protocol="Operator",
    stateless=True,
)

STUDIES = [
    Study(
        name="stability",
        title="Noise",
        kind="operator",
        target="snellen.kinds.operator.stability.study:Stability",
        summary="Does uniform noise stay uniform through it, and is its stated variance right?",
        follows=("camera",),
        version=3,
        headline=True,
    ),
    Study(
        name="cost",
        kind="operator",
        target="snellen.kinds.operator.cost:Cost",
        summary="How much time and memory does it take?",
        headline=True,
    ),
]
DATASETS: list[Dataset] = []
