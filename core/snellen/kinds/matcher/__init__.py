"""How many of a matcher's pairs are right, what geometry they give, and what it will do on the next pair."""

from typing import Any

import attrs

from snellen.contracts.hooks import Dataset, Kind, Method, Study

_MATCHES: dict[str, Any] = {"check": "snellen:Matches", "empty": f"{__name__}.contract:no_matches"}

KIND = Kind(
    name="matcher",
    summary="Pairs points of two images.",
    methods=[
        Method("match", ("image", "image"), batched="match_batch", **_MATCHES),
        Method("candidates", ("image", "image"), **_MATCHES),
        Method("extract", "image", batched="extract_batch"),
        Method("match_features", ("extracted", "extracted"), stands_for="match", **_MATCHES),
    ],
    traits=f"{__name__}.traits:MatcherTraits",
    checks=f"{__name__}.checks:MatcherExerciser",
    template=f"{__name__}:template.py.jinja",
    reference="descriptor-matcher",
    protocol="Matcher",
    stateless=True,
)

# Those of the studies that match pairs, which share that work.
_FITTING: dict[str, Any] = {
    "options": {"estimator": "", "inlier_threshold": 0.0, "preset": ""},
    "tools": ("estimator",),
}

_MATCHING = Study(
    name="matching",
    kind="matcher",
    target=f"{__name__}.matching.study:Matching",
    real=True,
    summary="How many matches are right, on real pairs and as a photograph changes?",
    follows=("gain", "camera", "perturbations"),
    version=3,
    headline=True,
    **_FITTING,
)
_GEOMETRY = Study(
    name="geometry",
    kind="matcher",
    target=f"{__name__}.geometry:Geometry",
    real=True,
    summary="How accurate are the homographies and the depths that its matches give?",
    follows=("gain", "camera"),
    version=3,
    headline=True,
    **_FITTING,
)
_HONESTY = Study(
    name="honesty",
    kind="matcher",
    target=f"{__name__}.honesty:Honesty",
    real=True,
    title="Confidence in matches",
    summary="Do its matches' probabilities and covariances hold, as far as the fitted homography or depth?",
    follows=("gain", "camera"),
    version=3,
    headline=True,
    **_FITTING,
)
_POSE = Study(
    name="pose",
    kind="matcher",
    target=f"{__name__}.pose.study:Pose",
    title="Camera pose",
    real=True,
    summary="How accurately do its matches give the pose of one camera from another?",
    options=_FITTING["options"] | {"weighted": True, "camera_scale": 0.0, "camera_size": ""},
    tools=("estimator",),
    follows=("gain", "camera"),
    headline=True,
)

STUDIES = [
    _MATCHING,
    _GEOMETRY,
    _POSE,
    _HONESTY,
    Study(
        name="model",
        kind="matcher",
        target=f"{__name__}.model.study:Model",
        title="Choosing thresholds",
        summary="How many mismatches and rejections will it make on another pair, and which thresholds are best?",
        options={"required_share": 0.8},
        follows=("gain", "camera"),
        version=3,
        headline=True,
    ),
    Study(
        name="cost",
        kind="matcher",
        target=f"{__name__}.cost:Cost",
        summary="How much time and memory does a pair take?",
        headline=True,
    ),
    # A detector that returns descriptors is a matcher too.
    *(
        attrs.evolve(entry, name=name, kind="detector", options=entry.options | {"match_ratio": 0.8})
        for name, entry in (
            ("matching", _MATCHING),
            ("geometry", _GEOMETRY),
            ("pose", _POSE),
            ("matching-honesty", _HONESTY),
        )
    ),
]

DATASETS = [
    *(
        Dataset(
            name=name,
            target=f"snellen.data.layouts.posed.{target}",
            summary=summary,
            kinds=("matcher", "detector"),
        )
        for name, target, summary in (
            (
                "pose-list",
                "pose_list:PoseList",
                "Posed pairs, listed as by SuperGlue or glue-factory.",
            ),
            ("colmap", "colmap:Colmap", "A COLMAP model, as text or binary, with its images."),
            ("strecha", "strecha:Strecha", "Images that each have a .camera file, as in Strecha's sets."),
        )
    ),
    Dataset(
        name="middlebury",
        target="snellen.data.layouts.pairs.middlebury:Middlebury",
        summary="Middlebury's stereo pairs: version 2, 2005 and 2006, or MiddEval3.",
        kinds=("matcher", "detector"),
    ),
    Dataset(
        name="pair-list",
        target="snellen.data.layouts.pairs.pair_list:PairList",
        summary="A CSV file that lists pairs of images, with their homographies or disparities.",
        kinds=("matcher", "detector"),
    ),
]
