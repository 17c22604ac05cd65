"""How true and how repeatable a measurement of a length or an angle is."""

from snellen.contracts.hooks import Dataset, Kind, Method, Study

KIND = Kind(
    name="gauge",
    summary="Measures a length or an angle in an image.",
    case="part",
    gives_way=True,
    methods=[
        Method("measure", "image", check=f"{__name__}.contract:reading", empty=f"{__name__}.contract:nothing")
    ],
    traits=f"{__name__}.traits:GaugeTraits",
    checks=f"{__name__}.checks:GaugeExerciser",
    template=f"{__name__}:template.py.jinja",
    reference_for=f"{__name__}.reference:choose",
    reference_by={
        "quantity": {
            "width": "caliper",
            "diameter": "circle-gauge",
            "radius": "circle-gauge,quantity=radius",
            "circumference": "circle-gauge,quantity=circumference",
        }
    },
    protocol="Gauge",
    stateless=True,
)

_READING = {"measures": "", "returns": "", "pixel_size": 0.0, "unit": ""}

STUDIES = [
    Study(
        name="capability",
        title="Gauge study of your parts",
        kind="gauge",
        target=f"{__name__}.capability.study:Capability",
        summary="On your own parts, is it true and repeatable enough for your tolerance?",
        options=_READING | {"tolerance": 0.0},
        real=True,
        headline=True,
    ),
    Study(
        name="accuracy",
        title="Accuracy in simulation",
        kind="gauge",
        target=f"{__name__}.accuracy:Accuracy",
        version=2,
        summary="How large are its bias and its scatter, beside the least possible, and do its error bars hold?",
        options=_READING,
        follows=("gain", "camera"),
        headline=True,
    ),
    Study(
        name="robustness",
        title="Poor images",
        kind="gauge",
        target=f"{__name__}.robustness:Robustness",
        summary="What do noise, blur and a change of lighting do to its readings?",
        options=_READING,
        follows=("gain", "camera", "perturbations"),
    ),
    Study(
        name="cost",
        kind="gauge",
        target=f"{__name__}.cost:Cost",
        summary="How much time and memory does it take?",
        options=_READING,
        headline=True,
    ),
]

DATASETS = [
    Dataset(
        name="parts",
        target=f"{__name__}.capability.table:PartTable",
        summary="A table of a gauge study: part, image or value, and perhaps operator and reference.",
        kinds=("gauge",),
    )
]
