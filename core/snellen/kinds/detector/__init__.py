"""What a detector finds, how precisely, how repeatably and at what cost."""

from snellen.contracts.hooks import Dataset, Kind, Method, Study

KIND = Kind(
    name="detector",
    summary="Finds corners, blobs or edge points.",
    methods=[
        Method(
            "detect",
            "image",
            check="snellen:Features",
            empty=f"{__name__}.contract:no_features",
            batched="detect_batch",
        )
    ],
    traits=f"{__name__}.traits:DetectorTraits",
    checks=f"{__name__}.checks:DetectorExerciser",
    template=f"{__name__}:template.py.jinja",
    reference_for=f"{__name__}.reference:choose",
    infers=f"{__name__}.target.recognising:inferred_traits",
    tested_on="finds",
    protocol="Detector",
    stateless=True,
)

_SCENES = {"blur": 1.0, "optics": "varied", "shading": 0.1}

STUDIES = [
    Study(
        name="truth",
        kind="detector",
        target="snellen.kinds.detector.real.truth:Truth",
        summary="How far are its points from the true ones in your table?",
        real=True,
        options={"within": 4.0, "axes": "", "origin": ""},
        headline=True,
    ),
    Study(
        name="burst",
        kind="detector",
        target="snellen.kinds.detector.real.burst:Burst",
        summary="How far do its points scatter over your frames of a still scene?",
        real=True,
        options={"burst": False},
        headline=True,
    ),
    Study(
        name="target",
        title="Whole targets",
        kind="detector",
        target="snellen.kinds.detector.target.study:WholeTarget",
        summary="How often does it find its whole target, and how good a calibration follows?",
        real=True,
        options=_SCENES,
        follows=("gain", "camera"),
        headline=True,
    ),
    Study(
        name="localisation",
        kind="detector",
        target="snellen.kinds.detector.localisation.study:Localisation",
        summary="How precisely does it place a feature, and how near is that to the physical limit?",
        options=_SCENES | {"contrast": 120.0, "burst": False},
        follows=("gain", "camera"),
        version=3,
        headline=True,
    ),
    Study(
        name="detection",
        kind="detector",
        target="snellen.kinds.detector.detection.study:Detection",
        summary="How many features does it find, for how many false alarms?",
        options=_SCENES | {"false_alarms": 100.0},
        follows=("gain", "camera"),
        version=2,
        headline=True,
    ),
    Study(
        name="repeatability",
        kind="detector",
        target="snellen.kinds.detector.repeatability.study:Repeatability",
        summary="Does it find the same points again when a photograph changes?",
        real=True,
        options={"protocol": "default"},
        follows=("gain", "perturbations"),
        version=3,
        headline=True,
    ),
    Study(
        name="honesty",
        title="Error bars",
        kind="detector",
        target="snellen.kinds.detector.honesty.study:Honesty",
        summary="Can its own covariances be believed?",
        options=_SCENES | {"contrast": 120.0},
        follows=("gain", "camera"),
        version=3,
        headline=True,
    ),
    Study(
        name="invariance",
        kind="detector",
        target="snellen.kinds.detector.invariance:Invariance",
        summary="Is it as invariant as it claims?",
        follows=("gain", "perturbations"),
        version=3,
    ),
    Study(
        name="boundaries",
        kind="detector",
        target="snellen.kinds.detector.boundaries:Boundaries",
        real=True,
        summary="Do its edges lie where people draw boundaries?",
        version=2,
        headline=True,
    ),
    Study(
        name="error-model",
        title="Predicted errors",
        kind="detector",
        target="snellen.kinds.detector.error_model.study:ErrorLearning",
        summary="Which of its points will be found again under noise, and how precisely?",
        options={"burst": False},
        version=4,
        headline=True,
    ),
    Study(
        name="cost",
        kind="detector",
        target="snellen.kinds.detector.cost:Cost",
        summary="How much time and memory does it take?",
        version=3,
        headline=True,
    ),
]

DATASETS = [
    Dataset(
        name="sequences",
        target="snellen.data.layouts.pairs.sequences:Sequences",
        summary="Oxford or HPatches sequences, with their homographies.",
        kinds=("detector", "matcher"),
    ),
    Dataset(
        name="bsds",
        target="snellen.data.layouts.boundary_drawings:BoundaryDrawings",
        summary="Images with drawn boundaries, as in BSDS500: images/ beside groundTruth/.",
        kinds=("detector", "matcher"),
    ),
    Dataset(
        name="points",
        target="snellen.data.layouts.points.table:PointTable",
        summary="A table of true points, with the columns image, x and y, or the folder that holds it.",
        kinds=("detector",),
    ),
    Dataset(
        name="images",
        target="snellen.data.layouts.folder:Folder",
        summary="An image, a video, or a folder of them without labels.",
        kinds=("detector", "matcher", "representation", "operator"),
        fallback=True,
    ),
]
