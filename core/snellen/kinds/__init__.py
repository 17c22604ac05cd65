"""The kinds of algorithm, their studies and the data layouts that feed them. All enter by the public hooks."""

from snellen.contracts.hooks import Dataset, Kind, Perturbation, Study, hookimpl
from snellen.data import perturbations
from snellen.kinds import (
    classifier,
    depth_labeller,
    detector,
    estimator,
    gauge,
    matcher,
    object_detector,
    operator,
    representation,
)
from snellen.study import diagnosis

_KINDS = (
    detector,
    object_detector,
    matcher,
    representation,
    classifier,
    depth_labeller,
    operator,
    estimator,
    gauge,
)


@hookimpl
def snellen_kinds() -> list[Kind]:
    return [kind.KIND for kind in _KINDS]


@hookimpl
def snellen_studies() -> list[Study]:
    return [study for kind in _KINDS for study in kind.STUDIES] + diagnosis.STUDIES


@hookimpl
def snellen_datasets() -> list[Dataset]:
    return [layout for kind in _KINDS for layout in kind.DATASETS]


@hookimpl
def snellen_perturbations() -> list[Perturbation]:
    return list(perturbations.BUILT_IN.values())
