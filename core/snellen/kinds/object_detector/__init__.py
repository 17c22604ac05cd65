"""Which objects a detector of boxes finds, how well it places them, and where it fails."""

from typing import Any

from snellen.contracts.hooks import Dataset, Kind, Method, Study

KIND = Kind(
    name="object-detector",
    summary="Draws boxes round objects.",
    gives_way=True,
    methods=[
        Method(
            "find",
            "image",
            check="snellen:Boxes",
            empty=f"{__name__}.scoring.answers:no_boxes",
            batched="find_batch",
        ),
        Method("stored_boxes", "truth", batch=True),
    ],
    checks=f"{__name__}.checks:BoxExerciser",
    template=f"{__name__}:template.py.jinja",
    protocol="ObjectDetector",
    reference_for=f"{__name__}.stimuli:reference",
    stateless=True,
)


_TITLES = {"mistakes": "Wrong boxes", "honesty": "Confidence scores", "slices": "Where it fails"}


def _study(name: str, target: str, summary: str, headline: bool = False, **options: Any) -> Study:
    return Study(
        name=name,
        title=_TITLES.get(name, ""),
        kind=KIND.name,
        target=f"{__name__}.{target}",
        summary=summary,
        options={"rename": "", "ignore_classes": False} | options,
        follows=("gain", "camera") + ("perturbations",) * (name == "robustness"),
        real=name != "robustness",
        headline=headline,
    )


STUDIES = [
    _study(
        "accuracy", "accuracy:Accuracy", "What are its mAP and COCO's other figures, on a large set?", True
    ),
    _study(
        "operating-point",
        "operating_point:OperatingPoint",
        "What does it find at a threshold, and which threshold keeps a promise?",
        True,
        threshold=0.5,
        max_error=0.1,
        min_precision=0.0,
        min_recall=0.0,
    ),
    _study(
        "mistakes",
        "mistakes:Mistakes",
        "Which mistakes does it make, and how far off are its edges?",
        True,
        threshold=0.5,
    ),
    _study(
        "honesty", "honesty:Honesty", "Is a box right as often as its score says?", True, probabilities=False
    ),
    _study("slices", "slices:Slices", "Which objects does it miss, and in which images?", threshold=0.5),
    _study("robustness", "robustness:Robustness", "How bad may an image be before it fails?", threshold=0.5),
    Study(
        name="cost",
        kind=KIND.name,
        target=f"{__name__}.cost:Cost",
        summary="How much time and memory does an image take?",
        headline=True,
    ),
]

DATASETS = [
    Dataset(
        name="boxes",
        target="snellen.data.layouts.boxes.truth:BoxTruth",
        summary="Objects' boxes: a COCO JSON file, or a folder of YOLO text files or of Pascal VOC XML files.",
        kinds=(KIND.name,),
    )
]
