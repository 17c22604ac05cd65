"""The studies of a classifier, and the layouts of their data."""

from typing import Any

from snellen.contracts.hooks import Dataset, Kind, Method, Study

KIND = Kind(
    name="classifier",
    summary="Labels samples, as in scikit-learn.",
    case="independent sample",
    methods=[
        Method("predict", "samples", check=f"{__name__}.contract:labels", batch=True),
        Method("fit", ("samples", "labels"), batch=True),
        Method("predict_proba", "samples", check=f"{__name__}.contract:class_probabilities", batch=True),
        Method("decision_function", "samples", check=f"{__name__}.contract:scores", batch=True),
        Method("explain", ("features", "classes", "categories")),
    ],
    traits=f"{__name__}.traits:ClassifierTraits",
    checks=f"{__name__}.diagnosis.checks:ClassifierExerciser",
    template=f"{__name__}:template.py.jinja",
    reference_for=f"{__name__}.reference:choose",
    takes_arrays=True,
    fitted="classes_",
    follows="representation",
    join=f"{__name__}.pipeline:Pipeline",
    protocol="Classifier",
    stateless=True,
)

DATA_OPTIONS = {
    "label": "",
    "group": "",
    "keep": "",
    "ignore": "",
    "unlabelled": "",
    "predicted": "",
    "probability": "",
    "probability_of": "",
    "scores": "",
    "id": "",
    "built_in": "",
    "trained": False,
    "shuffle_labels": False,
    "train_size": 0,
    "test_size": 0,
}


def _study(
    name: str, target: str, summary: str, options: dict[str, Any] = DATA_OPTIONS, **rest: Any
) -> Study:
    return Study(
        name=name,
        kind="classifier",
        target=f"{__name__}.{target}",
        summary=summary,
        options=options,
        real=name not in ("robustness", "cost"),
        version=3,
        headline=name in ("accuracy", "honesty", "cost"),
        **rest,
    )


def _layout(name: str, target: str, summary: str, *kinds: str) -> Dataset:
    return Dataset(
        name=name,
        target=f"snellen.data.layouts.labelled.{target}",
        summary=summary,
        kinds=("classifier", *kinds),
    )


STUDIES = [
    _study("accuracy", "accuracy.overall:Accuracy", "How often is it right, and how sure is that figure?"),
    _study("honesty", "honesty:Honesty", 'Does its "90%" mean nine times in ten?', title="Probabilities"),
    _study("slices", "slices:Slices", "On which part of your data does it fail?", title="Where it fails"),
    _study(
        "operating-point",
        "operating_point:OperatingPoint",
        "Which threshold can be promised to meet an error, a precision or a recall?",
        DATA_OPTIONS | {"max_error": 0.05, "min_precision": 0, "min_recall": 0, "positive": ""},
        title="Thresholds",
    ),
    _study("learning-curve", "learning_curve:LearningCurve", "How much would more training data help?"),
    _study(
        "capacity",
        "capacity:Capacity",
        "Does it underfit or overfit, as one of its parameters varies?",
        DATA_OPTIONS | {"parameter": "", "parameter_values": []},
        title="Overfitting",
    ),
    _study(
        "robustness",
        "robustness:Robustness",
        "What do worse images, wrong labels and changed priors do to it?",
        follows=("gain", "perturbations"),
    ),
    _study("cost", "cost:Cost", "How much time and memory does it take?"),
]

DATASETS = [
    _layout("cifar-10", "cifar:Cifar", "CIFAR-10's binary or Python batches.", "representation"),
    _layout("idx", "idx:Idx", "Images and labels in IDX files, as MNIST has them.", "representation"),
    _layout(
        "feature-table", "feature_tables:FeatureTables", "A table of labels with features or predictions."
    ),
    _layout(
        "one-of-each-class", "class_folders:OneOfEachClass", "A folder for each class, with one image in it."
    ),
    _layout("npz", "npz:Archives", "An .npz archive of labels with features, images or predictions."),
]
